//! Turns allocated operations, moves and swaps into instructions, and places the classes that share the VGPR file.

use nir_backend::{Action, Allocated, Allocation, Class, RegisterCounts, Registers, Source};

use super::branches::writes_exec;
use super::shorten::shorten;
use super::{Code, Item, Step};
use crate::abi::{self, Launch};
use crate::isa::Opcode::*;
use crate::isa::{EXEC, Field, Format, Generation, Instruction, Modifiers, NULL, Operand, Role, Type};
use crate::machine::{Hardware, Op, SGPR, SGPR_SLOT, SPARE_SGPRS, VGPR, VGPR_SLOT, WHOLE_WAVE};

/// What on RDNA2 stands for the scalar base of a scratch access that has only an offset.
const NO_SCRATCH_BASE: Operand = Operand::Scalar(127, 1);
const LARGEST_SCRATCH_OFFSET: u32 = 2047;

/// The VGPR file holds the ordinary values, then the whole-wave ones, then the spilled SGPRs. Scratch memory holds
/// the shader's own data, then the spilled VGPRs.
pub(crate) struct Frame<'a> {
    pub launch: &'a Launch,
    first_whole_wave: u32,
    first_for_sgprs: u32,
    pub vgprs: u32,
    pub scratch_bytes: u32,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(registers_used: &[u32], launch: &'a Launch) -> Self {
        let used = |class: Class| registers_used[usize::from(class.0)];
        let first_for_sgprs = used(VGPR) + used(WHOLE_WAVE);
        let vgprs = (first_for_sgprs + used(SGPR_SLOT).div_ceil(launch.wave.lanes())).max(1);
        let scratch_bytes = launch.scratch_bytes + 4 * used(VGPR_SLOT);
        Self { launch, first_whole_wave: used(VGPR), first_for_sgprs, vgprs, scratch_bytes }
    }

    fn registers(&self, Registers { class, first, size }: Registers) -> Operand {
        match class {
            SGPR => Operand::Scalar(first as u8, size),
            WHOLE_WAVE => Operand::Vector((self.first_whole_wave + u32::from(first)) as u8, size),
            _ => Operand::Vector(first as u8, size),
        }
    }

    fn operand(&self, source: Source<Registers>, read_as: Type) -> Operand {
        match source {
            Source::Register(registers) => self.registers(registers),
            Source::Special { first, size } => Operand::Scalar(first as u8, size),
            Source::Constant { bits, .. } => Operand::constant(bits, read_as).expect("constants have been legalized"),
            Source::Undefined { size: 0 } => Operand::Off,
            Source::Undefined { size } => Operand::Vector(0, size),
        }
    }

    fn operation(&self, operation: Hardware, allocated: &Allocated<Op>) -> Instruction {
        let Hardware { opcode, modifiers, .. } = operation;
        let format = opcode.format();
        let mut instruction = Instruction::new(opcode, &[], &[]).with(modifiers);
        if operation.writes_exec() {
            instruction.results[0] = Operand::Scalar(EXEC, self.launch.wave.mask_size());
            instruction.modifiers[Field::WritesExec] = (format == Format::Vopc).into();
        } else {
            let results = instruction.results.iter_mut().zip(&allocated.results).take(opcode.results().len());
            results.for_each(|(result, &registers)| *result = self.registers(registers));
        }
        let encoded = if format == Format::Mimg { usize::MAX } else { opcode.sources().len() };
        for (index, operand) in allocated.operands.iter().enumerate().take(encoded) {
            let read_as = opcode.sources().get(index).copied().unwrap_or(Type::U32);
            instruction.sources.push(self.operand(operand.source, read_as));
            if format.is_vector_alu() {
                instruction.modifiers[Field::Negate] |= u8::from(operand.modifiers.negate) << index;
                instruction.modifiers[Field::Absolute] |= u8::from(operand.modifiers.absolute) << index;
            }
        }
        instruction
    }

    fn gap(&self, allocated: &Allocated<Op>) -> Instruction {
        let reads = allocated.operands.iter().filter_map(|operand| operand.register());
        let reads: Vec<_> = reads.map(|registers| self.registers(registers)).collect();
        super::gap::gap(allocated.results.first().map(|&registers| self.registers(registers)), &reads)
    }

    /// The VGPR and the lane of a spilled SGPR.
    fn lane(&self, slot: u16) -> [Operand; 2] {
        let lanes = self.launch.wave.lanes();
        [Operand::Vector((self.first_for_sgprs + u32::from(slot) / lanes) as u8, 1), word(u32::from(slot) % lanes)]
    }

    /// The scalar base and the offset of a spilled VGPR.
    fn slot(&self, slot: u16, emit: &mut impl FnMut(Instruction)) -> (Operand, Modifiers) {
        let offset = self.launch.scratch_bytes + 4 * u32::from(slot);
        if offset <= LARGEST_SCRATCH_OFFSET {
            return (Operand::Scalar(NULL, 1), Modifiers::immediate(offset as i32));
        }
        emit(Instruction::new(s_mov_b32, &[spare(0)], &[word(offset)]));
        (spare(0), Modifiers::default())
    }

    fn copy(&self, to: Registers, from: Source<Registers>, emit: &mut impl FnMut(Instruction)) {
        let spilled = from.register().filter(|from| matches!(from.class, SGPR_SLOT | VGPR_SLOT));
        let word_of =
            |whole: Registers, index| self.registers(Registers { first: whole.first + index, size: 1, ..whole });
        match (to.class, spilled, from) {
            (SGPR_SLOT, _, Source::Register(from)) => (0..to.size.into()).for_each(|index| {
                let [register, lane] = self.lane(to.first + index);
                emit(Instruction::new(v_writelane_b32, &[register], &[word_of(from, index), lane]));
            }),
            (VGPR_SLOT, _, Source::Register(from)) => {
                let (base, offset) = self.slot(to.first, emit);
                emit(
                    Instruction::new(scratch_store_dword, &[], &[Operand::Off, base, self.registers(from)])
                        .with(offset),
                );
            }
            (_, Some(from), _) if from.class == VGPR_SLOT => {
                let (base, offset) = self.slot(from.first, emit);
                emit(Instruction::new(scratch_load_dword, &[self.registers(to)], &[Operand::Off, base]).with(offset));
            }
            (SGPR, Some(from), _) => (0..to.size.into()).for_each(|index| {
                emit(Instruction::new(v_readlane_b32, &[word_of(to, index)], &self.lane(from.first + index)));
            }),
            (_, Some(from), _) => {
                emit(Instruction::new(v_readlane_b32, &[spare(0)], &self.lane(from.first)));
                emit(Instruction::new(v_mov_b32, &[self.registers(to)], &[spare(0)]));
            }
            (.., Source::Constant { bits, size: 2 }) if Operand::constant(bits, Type::U64).is_none() => {
                for (index, half) in [(0, bits as u32), (1, (bits >> 32) as u32)] {
                    emit(Instruction::new(s_mov_b32, &[word_of(to, index)], &[word(half)]));
                }
            }
            _ => {
                let opcode =
                    if to.class != SGPR { v_mov_b32 } else { [s_mov_b32, s_mov_b64][usize::from(to.size / 2)] };
                let source = self.operand(from, opcode.sources()[0]);
                emit(Instruction::new(opcode, &[self.registers(to)], &[source]));
            }
        }
    }

    fn swap(&self, a: Registers, b: Registers, emit: &mut impl FnMut(Instruction)) {
        if a.class != SGPR {
            return emit(Instruction::new(v_swap_b32, &[self.registers(a)], &[self.registers(b)]));
        }
        // Three moves, since `s_xor` would change SCC.
        let spare = Registers { first: SPARE_SGPRS.into(), ..a };
        [(spare, a), (a, b), (b, spare)].into_iter().for_each(|(to, from)| self.copy(to, Source::Register(from), emit));
    }

    /// Points the scratch base at this wave's part of the driver's scratch memory.
    fn scratch_setup(&self) -> [Instruction; 5] {
        let (table, offset) = (Operand::Scalar(abi::DRIVER_TABLE, 2), Operand::Scalar(self.launch.scratch_offset, 1));
        let set = |register: i32, half| {
            Instruction::new(s_setreg_b32, &[], &[spare(half)]).with(Modifiers::immediate(31 << 11 | register))
        };
        [
            Instruction::new(s_load_dwordx2, &[Operand::Scalar(SPARE_SGPRS, 2)], &[table, Operand::Scalar(NULL, 1)])
                .with(Modifiers::immediate(abi::table::SCRATCH_BASE as i32)),
            Instruction::new(s_add_u32, &[spare(0)], &[spare(0), offset]),
            Instruction::new(s_addc_u32, &[spare(1)], &[spare(1), word(0)]),
            set(20, 0),
            set(21, 1),
        ]
    }
}

/// Tells which registers the address of a scratch access has.
fn with_scratch_mode(mut access: Instruction) -> Instruction {
    let has_vector = access.source(0) != Operand::Off;
    match (access.opcode.format(), access.generation) {
        (Format::Scratch, Generation::Rdna2) if !has_vector && access.source(1) == Operand::Scalar(NULL, 1) => {
            access.sources[1] = NO_SCRATCH_BASE;
        }
        (Format::Scratch, Generation::Rdna3 | Generation::Rdna4) => access.modifiers[Field::Offen] = has_vector.into(),
        _ => {}
    }
    access
}

pub(super) fn spare(index: u8) -> Operand {
    Operand::Scalar(SPARE_SGPRS + index, 1)
}

pub(super) fn word(value: u32) -> Operand {
    Operand::constant(value.into(), Type::U32).expect("a word always fits")
}

pub(super) fn lower(allocation: &Allocation<Op>, frame: &Frame) -> Code {
    let mut items = Vec::new();
    for (block, instructions) in &allocation.blocks {
        items.push(Item::Label(*block));
        for allocated in instructions {
            let count = |class: Class| allocated.live[usize::from(class.0)];
            let live = RegisterCounts::from_slice(&[count(SGPR), count(VGPR) + count(WHOLE_WAVE)]);
            let target = if let Action::Target(Op::Branch(_, target)) = allocated.action { Some(target) } else { None };
            let mut emit = |instruction: Instruction| {
                items.push(Item::Step(Step {
                    instruction: shorten(with_scratch_mode(instruction.on(frame.launch.generation))),
                    target,
                    line: allocated.line,
                    live: live.clone(),
                }));
            };
            match allocated.action {
                Action::Target(Op::Hardware(operation)) => emit(frame.operation(operation, allocated)),
                Action::Target(Op::Branch(opcode, _)) => emit(Instruction::new(opcode, &[], &[])),
                // Later generations start with the base set.
                Action::Target(Op::Arguments)
                    if frame.scratch_bytes > 0 && frame.launch.generation == Generation::Rdna2 =>
                {
                    frame.scratch_setup().into_iter().for_each(emit)
                }
                Action::Target(Op::Arguments | Op::Leave | Op::KeepAlive) => {}
                Action::Target(Op::Gap) => emit(frame.gap(allocated)),
                Action::Move => frame.copy(allocated.results[0], allocated.operands[0].source, &mut emit),
                Action::Swap => frame.swap(allocated.results[0], allocated.results[1], &mut emit),
            }
        }
    }
    show_waiting_vgprs(&mut items);
    Code(items)
}

/// No VGPR is live along the thread flow in the code that only switches exec, between the threads' own blocks.
/// Their values are still there, so it shows the count of the code that follows.
fn show_waiting_vgprs(items: &mut [Item]) {
    let mut following = 0;
    for item in items.iter_mut().rev() {
        let Item::Step(Step { instruction, live, .. }) = item else { continue };
        if live[1] == 0 && (writes_exec(instruction) || instruction.opcode.role() == Role::Branch) {
            live[1] = following;
        }
        following = live[1];
    }
}
