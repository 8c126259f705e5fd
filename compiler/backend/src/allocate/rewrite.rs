//! Writes the program out with registers in place of values, and moves in place of copies.

use smallvec::smallvec;

use super::assign::Assignment;
use super::live_range::{Position, block_spans, positioned};
use super::liveness::PartCopy;
use super::parallel_copy::{Transfer, sequence};
use super::pressure::Pressure;
use super::spill::Spiller;
use crate::{
    Action, Allocated, Allocation, Class, Instruction, Line, Operand, Part, Program, RegisterCounts, Registers, Source,
    Value,
};

pub(super) fn rewrite<O: Clone>(
    program: &Program<&O>,
    copies: &[PartCopy],
    assignment: &Assignment,
    pressure: &Pressure,
    spiller: &Spiller,
) -> Allocation<O> {
    let rewriter = Rewriter { program, assignment, pressure, spiller };
    let mut copies = copies.chunk_by(|a, b| a.position == b.position).peekable();
    let mut blocks = Vec::new();
    for (block, span) in block_spans(program) {
        let mut code = Vec::with_capacity(program.blocks[block].instructions.len());
        for (position, instruction) in positioned(program, block, span.start) {
            if let Some(&operation) = instruction.operation() {
                code.push(rewriter.operation(operation, instruction, position));
            } else if let Some(copies) = copies.next_if(|copies| copies[0].position == position) {
                let transfers = rewriter.transfers(copies, position).into_iter();
                code.extend(transfers.map(|transfer| rewriter.transfer(transfer, instruction.line, position)));
            }
        }
        code.shrink_to_fit();
        blocks.push((block, code));
    }
    let pressure = (0..program.classes.len()).map(|class| pressure.peak(Class(class as u8))).collect();
    let registers_used = rewriter.registers_used(blocks.iter().flat_map(|(_, code)| code));
    Allocation { classes: program.classes.clone(), blocks, registers_used, pressure }
}

struct Rewriter<'a, O> {
    program: &'a Program<&'a O>,
    assignment: &'a Assignment,
    pressure: &'a Pressure,
    spiller: &'a Spiller,
}

impl<O: Clone> Rewriter<'_, O> {
    fn registers(&self, value: Value) -> Registers {
        let shape = self.program.values[value];
        Registers { class: shape.class, first: self.assignment.register(shape.class, value), size: shape.size }
    }

    fn register(&self, part: Part) -> Registers {
        let whole = self.registers(part.value);
        Registers { first: whole.first + u16::from(part.offset), size: 1, ..whole }
    }

    fn operation(&self, operation: &O, instruction: &Instruction<&O>, position: Position) -> Allocated<O> {
        let place = |&Operand { source, modifiers, fixed }| Operand {
            source: source.map(|value| self.registers(value)),
            modifiers,
            fixed,
        };
        Allocated {
            action: Action::Target(operation.clone()),
            results: instruction.results.iter().map(|result| self.registers(result.value)).collect(),
            operands: instruction.operands.iter().map(place).collect(),
            line: instruction.line,
            live: self.pressure.at(position),
        }
    }

    fn transfers(&self, copies: &[PartCopy], position: Position) -> Vec<Transfer> {
        let moves = copies.iter().map(|copy| (self.register(copy.result), copy.source.map(|part| self.register(part))));
        if moves.clone().all(|(result, source)| source == Source::Register(result)) {
            return Vec::new();
        }
        let transfers = sequence(moves.collect(), &self.program.classes, |like| self.find_free(like, position));
        let mut direct = Vec::new();
        for transfer in transfers {
            self.push_direct(transfer, &mut direct);
        }
        direct
    }

    fn find_free(&self, like: Registers, position: Position) -> Option<Registers> {
        let (general, size) = (&self.program.classes[like.class.index()].general, u16::from(like.size));
        let firsts = (general.start.next_multiple_of(size)..=general.end - size).step_by(size.into());
        let mut candidates = firsts.map(|first| Registers { first, ..like });
        candidates.find(|free| free.range().all(|register| self.assignment.is_free(like.class, register, position)))
    }

    /// Only a register of the class that spills can be stored to a slot, or loaded from one.
    fn push_direct(&self, transfer: Transfer, direct: &mut Vec<Transfer>) {
        let Transfer::Move(result, source) = transfer else { return direct.push(transfer) };
        let (to, from) = (Some(result.class), source.register().map(|source| source.class));
        let temporary_for = |slots: Option<Class>, other| {
            self.spiller.temporary(slots?).filter(|temporary| other != Some(temporary.class))
        };
        let Some(temporary) = temporary_for(to, from).or(temporary_for(from, to)) else { return direct.push(transfer) };
        let temporary = Registers { size: result.size, ..temporary };
        self.push_direct(Transfer::Move(temporary, source), direct);
        self.push_direct(Transfer::Move(result, Source::Register(temporary)), direct);
    }

    fn transfer(&self, transfer: Transfer, line: Line, position: Position) -> Allocated<O> {
        let read = |registers| Operand::from(Source::Register(registers));
        let (action, results, operands) = match transfer {
            Transfer::Move(result, source) => (Action::Move, smallvec![result], smallvec![source.into()]),
            Transfer::Swap(a, b) => (Action::Swap, smallvec![a, b], smallvec![read(a), read(b)]),
        };
        Allocated { action, results, operands, line, live: self.pressure.at(position) }
    }

    fn registers_used<'a>(&self, code: impl Iterator<Item = &'a Allocated<O>>) -> RegisterCounts
    where
        O: 'a,
    {
        let classes = &self.program.classes;
        let mut used: RegisterCounts = smallvec![0; classes.len()];
        for registers in code.flat_map(|instruction| instruction.writes_and_reads()) {
            let class = &classes[registers.class.index()];
            let is_spill_temporary = class
                .spills_to
                .and_then(|slots| self.spiller.temporary(slots))
                .is_some_and(|temporary| temporary.overlaps(registers));
            if registers.first < class.general.end || is_spill_temporary {
                used[registers.class.index()] = used[registers.class.index()].max(registers.range().end.into());
            }
        }
        used
    }
}
