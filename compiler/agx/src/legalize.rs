//! Leaves each instruction with operands that it can encode.
//!
//! An immediate has 8 bits. As in Asahi, the main program reads a larger constant from a uniform, and the preamble loads
//! it. Whatever else an instruction cannot read is moved to a register.

use cranelift_entity::SecondaryMap;
use half::f16;
use nir_backend::{Kind, Source, Value};
use rustc_hash::FxHashMap;

use crate::isa::Setting;
use crate::op::{self, Instruction, Op, Program, constant, constant_of, machine_operation};
use crate::uniforms::Uniforms;

/// A constant that was last used more instructions ago than this is loaded again, to free its register meanwhile.
const REUSE_DISTANCE: usize = 64;

/// `uniforms` takes the constants, if there is one.
pub(crate) fn legalize(program: &mut Program, mut uniforms: Option<&mut Uniforms>) {
    let uses = program.use_counts();
    for block in program.layout.clone() {
        let mut loaded = FxHashMap::<Source, (Value, usize)>::default();
        let mut code = Vec::new();
        for mut instruction in std::mem::take(&mut program.blocks[block].instructions) {
            drop_unused_old_value(&mut instruction, &uses);
            for index in 0..instruction.operands.len() {
                let can_read = |source| accepts(&instruction, index, source);
                if can_read(instruction.operands[index].source) {
                    continue;
                }
                let source = compacted(&instruction, index).unwrap_or(instruction.operands[index].source);
                if let Some(uniform) = uniforms.as_mut().and_then(|uniforms| uniforms.constant(source, can_read)) {
                    instruction.operands[index].source = uniform;
                    continue;
                }
                let recent = loaded.get(&source).filter(|(_, used)| code.len() - used <= REUSE_DISTANCE);
                let value = recent.map(|recent| recent.0).unwrap_or_else(|| {
                    let value = program.new_value(op::shape(program.size_of(source)));
                    code.push(Instruction::new(Kind::Copy, [value.into()], [source.into()], instruction.line));
                    value
                });
                // A uniform is moved anew for each use, since a move is cheaper than a register.
                if constant_of(source).is_some() {
                    loaded.insert(source, (value, code.len()));
                }
                instruction.operands[index].source = value.into();
            }
            code.push(instruction);
        }
        program.blocks[block].instructions = code;
    }
}

/// Whether `source` can be operand `index` of `instruction`.
fn accepts(instruction: &Instruction, index: usize, source: Source) -> bool {
    match instruction.operation() {
        _ if source.register().is_some() => true,
        Some(Op::Machine(operation)) => op::inline(operation, index, source).is_some(),
        Some(_) => false,
        None => true,
    }
}

/// A float constant in 16 bits, if that loses nothing. A float source widens it for free.
fn compacted(instruction: &Instruction, index: usize) -> Option<Source> {
    let Source::Constant { bits, size: 2 } = instruction.operands[index].source else { return None };
    let half = f16::from_f32(f32::from_bits(bits as u32));
    let is_exact = !half.is_nan() && u64::from(half.to_f32().to_bits()) == bits;
    (is_exact && machine_operation(instruction)?.reads_float(index)).then(|| constant(half.to_bits().into(), 1))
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
