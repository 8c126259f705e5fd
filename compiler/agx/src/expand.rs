//! Turns the allocator's output into machine instructions, nested as the control flow is.

use nir_backend::{Action, Allocated, Allocation, Error, Registers, Source};

use crate::isa::settings::{Format, truth_table};
use crate::isa::{self, Instruction, Opcode, Operand, Operation, Setting, Span};
use crate::op::{self, Op, SPILL_SLOTS};
use crate::statement::Origin;
use crate::structure::{If, Loop, Node, Region};

/// `r0h`. It is zero except within a block that shuffles, so that masked threads do not disturb their quad's choice of lane.
pub(crate) const SHUFFLE_LANE: Span = Span { first: 1, halves: 1 };

/// A construct whose end has yet to come, and the region that it will go in.
enum Open {
    Then(Instruction, Origin),
    Else(Instruction, Origin, Region),
    Loop(bool, Origin),
}

struct Expander {
    open: Vec<(Open, Region)>,
    region: Region,
    origin: Origin,
    /// Where in the stack the spill slots start, in bytes.
    spill_base: u32,
    /// Whether a shuffle has left its lane in [`SHUFFLE_LANE`].
    holds_lane: bool,
}

pub(crate) fn expand(allocation: &Allocation<Op>, spill_base: u32) -> Result<Region, Error> {
    let mut expander = Expander {
        open: Vec::new(),
        region: Region::default(),
        origin: Origin::default(),
        spill_base,
        holds_lane: false,
    };
    let instructions = || allocation.blocks.iter().flat_map(|block| &block.1);
    if instructions().any(|instruction| instruction.action == Action::Target(Op::Shuffle)) {
        expander.push(move_immediate(SHUFFLE_LANE, 0));
    }
    for instruction in instructions() {
        expander.origin = Origin { line: instruction.line, live_halves: instruction.live[0] };
        let malformed = || Error::internal(instruction.line, format_args!("cannot expand {instruction:?}"));
        expander.expand(instruction).ok_or_else(malformed)?;
    }
    Ok(expander.region)
}

fn span(registers: Registers) -> Span {
    Span { first: registers.first, halves: registers.size.into() }
}

pub(crate) fn move_immediate(result: Span, bits: u32) -> Instruction {
    let opcode = if result.halves == 1 { Opcode::MoveImmediate16 } else { Opcode::MoveImmediate32 };
    Instruction::new(opcode, Operand::Register(result), &[Operand::Immediate(bits)])
}

fn bitwise(table: u8, result: Span, sources: [Operand; 2]) -> Instruction {
    Instruction::new(Operation::bitwise(table), Operand::Register(result), &sources)
}

fn copy(result: Span, source: Operand) -> Instruction {
    bitwise(truth_table::A, result, [source, Operand::Immediate(0)])
}

fn machine_instruction(mut operation: Operation, allocated: &Allocated<Op>) -> Option<Instruction> {
    for (modifiers, operand) in operation.modifiers.iter_mut().zip(&allocated.operands) {
        *modifiers = operand.modifiers;
    }
    let source = |(index, operand): (usize, &nir_backend::Operand<Registers>)| match operand.source {
        Source::Register(registers) => Some(Operand::Register(span(registers))),
        other => op::inline(&operation, index, other),
    };
    let sources = allocated.operands.iter().enumerate().map(source).collect::<Option<Vec<_>>>()?;
    let result = allocated.results.first().map_or(Operand::Absent, |&registers| {
        // A texture access is given room for all its components, whichever it writes.
        Operand::Register(Span {
            halves: operation.result_halves().unwrap_or(registers.size.into()),
            ..span(registers)
        })
    });
    Some(Instruction::new(operation, result, &sources))
}

impl Expander {
    fn push(&mut self, instruction: Instruction) {
        self.region.push(Node::Code(instruction, self.origin));
    }

    fn open(&mut self, construct: Open) {
        self.open.push((construct, std::mem::take(&mut self.region)));
    }

    /// Gives the innermost construct and what was gathered for it.
    fn close(&mut self) -> Option<(Open, Region)> {
        let (construct, outer) = self.open.pop()?;
        Some((construct, std::mem::replace(&mut self.region, outer)))
    }

    fn expand(&mut self, allocated: &Allocated<Op>) -> Option<()> {
        let register = |index: usize| allocated.operands.get(index)?.register().map(span);
        if matches!(allocated.action, Action::Target(op) if op.is_control_flow())
            && std::mem::take(&mut self.holds_lane)
        {
            self.push(move_immediate(SHUFFLE_LANE, 0));
        }
        match allocated.action {
            Action::Move => self.expand_move(*allocated.results.first()?, allocated.operands.first()?.source)?,
            Action::Swap => self.swap(register(0)?, register(1)?),
            Action::Target(op @ Op::Machine(operation)) if op.is_if() => {
                self.open(Open::Then(machine_instruction(operation, allocated)?, self.origin));
            }
            Action::Target(Op::Machine(operation)) => self.push(machine_instruction(operation, allocated)?),
            Action::Target(Op::Arguments | Op::Exports) => {}
            Action::Target(Op::StoreUniform(first)) => {
                let data = register(0)?;
                let operation = Operation::from(Opcode::UniformStore).with(Setting::Mask, (1u8 << data.halves) - 1);
                self.push(Instruction::new(
                    operation,
                    Operand::Uniform(Span { first, ..data }),
                    &[Operand::Register(data)],
                ));
            }
            Action::Target(Op::Shuffle) => {
                let sources = [register(0)?, SHUFFLE_LANE].map(Operand::Register);
                self.push(copy(SHUFFLE_LANE, Operand::Register(register(1)?)));
                self.push(Instruction::new(
                    Opcode::Shuffle,
                    Operand::Register(span(*allocated.results.first()?)),
                    &sources,
                ));
                self.holds_lane = true;
            }
            Action::Target(Op::Gap) => {
                let reads = (0..allocated.operands.len()).filter_map(register);
                self.push(Instruction::gap(allocated.results.first().copied().map(span), reads));
            }
            Action::Target(Op::Leave(exit)) => self.region.push(Node::Leave(exit, self.origin)),
            Action::Target(Op::Loop { converged }) => self.open(Open::Loop(converged, self.origin)),
            Action::Target(Op::Else | Op::EndIf | Op::EndLoop) => match self.close()? {
                (Open::Then(test, origin), then) => self.open(Open::Else(test, origin, then)),
                (Open::Else(test, origin, then), otherwise) => {
                    self.region.push_if(If { test, origin, then, otherwise })
                }
                (Open::Loop(converged, origin), body) => {
                    self.region.push(Node::Loop(Box::new(Loop { converged, origin, body })));
                }
            },
        }
        Some(())
    }

    fn expand_move(&mut self, result: Registers, source: Source<Registers>) -> Option<()> {
        let stack_access = |opcode: Opcode, slot: Registers| {
            let format = if slot.size == 1 { Format::I16 } else { Format::I32 };
            let operation = Operation::from(opcode).with(Setting::Format, format).with(Setting::Mask, 1);
            (
                operation.with(Setting::Wide, slot.size == 2),
                Operand::Immediate(self.spill_base + 2 * u32::from(slot.first)),
            )
        };
        let instruction = match source {
            Source::Register(data) if result.class == SPILL_SLOTS => {
                let (store, offset) = stack_access(Opcode::StackStore, result);
                Instruction::new(store, Operand::Absent, &[Operand::Register(span(data)), offset])
            }
            _ if result.class == SPILL_SLOTS => return None,
            Source::Register(slot) if slot.class == SPILL_SLOTS => {
                let (load, offset) = stack_access(Opcode::StackLoad, slot);
                Instruction::new(load, Operand::Register(span(result)), &[offset])
            }
            Source::Register(registers) => copy(span(result), Operand::Register(span(registers))),
            Source::Special { first, size } => {
                copy(span(result), Operand::Uniform(isa::Span { first, halves: size.into() }))
            }
            Source::Constant { bits, .. } => move_immediate(span(result), bits as u32),
            Source::Undefined { .. } => return None,
        };
        self.push(instruction);
        Some(())
    }

    fn swap(&mut self, a: Span, b: Span) {
        for result in [a, b, a] {
            self.push(bitwise(truth_table::A ^ truth_table::B, result, [a, b].map(Operand::Register)));
        }
    }
}
