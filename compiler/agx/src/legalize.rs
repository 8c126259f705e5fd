//! Leaves each instruction with operands that it can encode.
//!
//! An immediate has 8 bits. A constant that needs more is worked around where another form of the instruction can, and
//! otherwise moved to a register, as is a uniform that the instruction cannot read.
//!
//! ```text
//! iadd x, -4          =>    isub x, 4
//! and x, 0xfffffff0   =>    bitop (a & ~b) x, 15
//! and x, 0x3fff       =>    bfeil 0, x, 0, mask 0x3fff
//! ```

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Operand, Source, Value};
use rustc_hash::FxHashMap;

use crate::isa::settings::truth_table::{self, A, B};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{self, Instruction, Op, Program, ZERO, constant, machine_operation, ones};

/// A constant that was last used more instructions ago than this is loaded again, to free its register meanwhile.
const REUSE_DISTANCE: usize = 64;

pub(crate) fn legalize(program: &mut Program) {
    let uses = program.use_counts();

    for block in program.layout.clone() {
        let mut loaded = FxHashMap::<Source, (Value, usize)>::default();
        let mut code = Vec::new();
        for mut instruction in std::mem::take(&mut program.blocks[block].instructions) {
            drop_unused_old_value(&mut instruction, &uses);
            shrink_constant(program, &mut instruction);
            for index in 0..instruction.operands.len() {
                let source = instruction.operands[index].source;
                if accepts(&instruction, index, source) {
                    continue;
                }
                let recent = loaded.get(&source).filter(|(_, used)| code.len() - used <= REUSE_DISTANCE);
                let value = recent.map(|recent| recent.0).unwrap_or_else(|| {
                    let value = program.new_value(op::shape(program.size_of(source)));
                    code.push(Instruction::new(Kind::Copy, [value.into()], [source.into()], instruction.line));
                    value
                });
                loaded.insert(source, (value, code.len()));
                instruction.operands[index].source = value.into();
            }
            code.push(instruction);
        }
        program.blocks[block].instructions = code;
    }
}

/// Whether `source` can be operand `index` of `instruction`.
pub(crate) fn accepts(instruction: &Instruction, index: usize, source: Source) -> bool {
    match instruction.operation() {
        _ if source.register().is_some() => true,
        Some(Op::Machine(operation)) => op::inline(operation, index, source).is_some(),
        Some(_) => false,
        None => true,
    }
}

/// An atomic is never dead, but one that returns nothing needs no register and no wait.
fn drop_unused_old_value(instruction: &mut Instruction, uses: &SecondaryMap<Value, u32>) {
    if let Kind::Target(Op::Machine(operation)) = &mut instruction.kind
        && operation.is(Setting::Returns)
        && instruction.results.iter().all(|result| uses[result.value] == 0)
    {
        *operation = operation.with(Setting::Returns, false).with(Setting::Wide, false);
        instruction.results.clear();
    }
}

fn shrink_constant(program: &Program, instruction: &mut Instruction) -> Option<()> {
    let operation = machine_operation(instruction).filter(|operation| !operation.is(Setting::Saturate))?;
    let halves = program.values[instruction.results.first()?.value].size;
    let is_large = |operand: &Operand| op::constant_of(*operand).is_some_and(|bits| bits > 0xff);
    let index = instruction.operands.iter().rposition(is_large)?;
    let (bits, size) =
        (op::constant_of(instruction.operands[index])?, program.size_of(instruction.operands[index].source));
    let small = |bits: u64| (size == halves && bits & ones(halves) <= 0xff).then(|| constant(bits, halves).into());
    let mut operands = instruction.operands.clone();
    let operation = if let Some(opcode) = operation.opcode.opposite_sum() {
        let last = operands.len() - 1;
        if index != last && operation != Opcode::Add.into() {
            return None;
        }
        operands[index] = small(bits.wrapping_neg())?;
        operands.swap(index, last);
        Operation::from(opcode).with(Setting::Shift, operation.get(Setting::Shift))
    } else if let Some(inverse) = small(!bits).filter(|_| operation.opcode == Opcode::Bitwise) {
        operands[index] = inverse;
        Operation::bitwise(truth_table::with_source_inverted(operation.get(Setting::TruthTable), index))
    } else if operation == Operation::bitwise(A & B) && bits & (bits + 1) == 0 {
        operands = [ZERO.into(), operands[1 - index], ZERO.into()].into();
        Operation::bit_field(Opcode::ExtractField, bits.count_ones() as u8)
    } else {
        return None;
    };
    (instruction.kind, instruction.operands) = (Kind::Target(operation.into()), operands);
    Some(())
}
