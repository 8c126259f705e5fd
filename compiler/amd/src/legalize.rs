//! Copies into registers the operands that an instruction cannot encode. Selection and combining leave this to us.
//!
//! ```text
//! %3:v1 = v_fma_f32 %0:s1, %1:s1, %2:s1    =>    %4:v1 = copy %2
//!                                                %3:v1 = v_fma_f32 %0, %1, %4
//! ```

use nir_backend::{Class, Kind, Operand, Source, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::isa::{self, Field, Form, Format, Generation, Opcode::*, Trait, Type};
use crate::machine::{
    Hardware, Instruction, NULL, Op, Program, SGPR, VGPR, WHOLE_WAVE, constant, hardware, is_vector, shape,
};

pub(crate) fn legalize(program: &mut Program, generation: Generation) {
    let mut copies = FxHashMap::<(Source, Class), Value>::default();
    for block in program.layout.clone() {
        let old = std::mem::take(&mut program.blocks[block].instructions);
        let mut new = Vec::with_capacity(old.len());
        copies.clear();
        for mut instruction in old {
            let Some(operation) = hardware(&instruction) else {
                new.push(instruction);
                continue;
            };
            // An undefined operand is read from any VGPR where one is demanded, and is otherwise zero.
            for (index, operand) in instruction.operands.iter_mut().enumerate().take(operation.opcode.sources().len()) {
                if let (Source::Undefined { size: size @ 1.. }, false) =
                    (operand.source, accepts(generation, operation, index) == Accepts::Vgpr)
                {
                    operand.source = Source::Constant { bits: 0, size };
                }
            }
            match (operation.opcode.format(), generation) {
                (Format::Mimg, Generation::Rdna3 | Generation::Rdna4) => {
                    group_addresses(program, generation, &mut instruction, &mut new);
                }
                (Format::Mubuf | Format::Mtbuf, Generation::Rdna4) if instruction.operands[2].source == constant(0) => {
                    instruction.operands[2].source = NULL;
                }
                _ => {}
            }
            for (index, class) in misplaced(program, generation, operation, &instruction.operands) {
                let class = if class == VGPR && is_whole_wave(program, &instruction) { WHOLE_WAVE } else { class };
                let operand = &mut instruction.operands[index];
                let copy = *copies.entry((operand.source, class)).or_insert_with(|| {
                    let copy = program.new_value(shape(class, program.size_of(operand.source)));
                    new.push(Instruction::new(Kind::Copy, [copy.into()], [operand.source.into()], instruction.line));
                    copy
                });
                operand.source = copy.into();
            }
            // A long-lived copy would cost more in registers than it saves in moves.
            if operation.writes_exec() || copies.len() > 16 {
                copies.clear();
            }
            new.push(instruction);
        }
        program.blocks[block].instructions = new;
    }
}

/// Each address of an image instruction has a slot to itself, until the slots run out. Then several make a tuple.
fn group_addresses(
    program: &mut Program,
    generation: Generation,
    image: &mut Instruction,
    code: &mut Vec<Instruction>,
) {
    let Kind::Target(Op::Hardware(operation)) = &mut image.kind else { return };
    let encoded = isa::Instruction::new(operation.opcode, &[], &[]).on(generation).with(operation.modifiers);
    // RDNA4 has the bit only where there is a sampler.
    if generation == Generation::Rdna4 && !operation.opcode.has(Trait::Samples) {
        operation.modifiers[Field::Unnormalized] = 0;
    }
    let groups = encoded.address_groups(true);
    if image.operands.len() == isa::Instruction::IMAGE_ADDRESS + groups.len() {
        return;
    }
    let words: SmallVec<[Operand; 12]> = image.operands.drain(isa::Instruction::IMAGE_ADDRESS..).collect();
    let mut words = words.into_iter();
    for size in groups {
        let group = words.by_ref().take(size.into());
        if size == 1 {
            image.operands.extend(group);
            continue;
        }
        let tuple = program.new_value(shape(VGPR, size));
        code.push(Instruction::new(Kind::Copy, [tuple.into()], group, image.line));
        image.operands.push(tuple.into());
    }
}

/// Whether the generation has `operation`, and it can take `operands` as they are.
pub(crate) fn is_legal(program: &Program, generation: Generation, operation: Hardware, operands: &[Operand]) -> bool {
    let has_form = operation.modifiers.form != Form::Sdwa || generation == Generation::Rdna2;
    operation.opcode.exists_on(generation) && has_form && misplaced(program, generation, operation, operands).is_empty()
}

fn is_whole_wave(program: &Program, instruction: &Instruction) -> bool {
    let mut values = instruction.uses().chain(instruction.results.iter().map(|result| result.value));
    values.any(|value| program.values[value].class == WHOLE_WAVE)
}

/// What may stand as an operand.
#[derive(Clone, Copy, PartialEq)]
enum Accepts {
    Anything,
    NoLiteral,
    Vgpr,
    Sgpr,
    /// An SGPR or a constant.
    Scalar,
}

fn accepts(generation: Generation, operation: Hardware, index: usize) -> Accepts {
    let opcode = operation.opcode;
    match (opcode.format(), index) {
        (Format::Smem, _)
        | (Format::Mubuf | Format::Mtbuf | Format::Global | Format::Scratch, 1)
        | (Format::Mimg, 0 | 1) => Accepts::Sgpr,
        (Format::Mubuf | Format::Mtbuf, 2) if generation == Generation::Rdna4 => Accepts::Sgpr,
        (Format::Mubuf | Format::Mtbuf, 2) => Accepts::NoLiteral,
        (Format::Vinterp, _) => Accepts::Vgpr,
        (format, _) if format.is_scalar_alu() => Accepts::Scalar,
        (format, _) if !format.is_vector_alu() || operation.modifiers.form == Form::Dpp => Accepts::Vgpr,
        _ if opcode.sources()[index] == Type::Mask => Accepts::Sgpr,
        _ if operation.modifiers.form == Form::Sdwa => Accepts::NoLiteral,
        (_, 0) if matches!(opcode, v_readlane_b32 | v_readfirstlane_b32 | v_permlane64_b32) => Accepts::Vgpr,
        (_, 0) if matches!(opcode, v_permlane16_b32 | v_permlanex16_b32) => Accepts::Vgpr,
        (_, 1) if matches!(opcode, v_readlane_b32 | v_writelane_b32) => Accepts::NoLiteral,
        _ if matches!(opcode, v_permlane16_b32 | v_permlanex16_b32 | v_writelane_b32) => Accepts::Scalar,
        _ => Accepts::Anything,
    }
}

/// The operands that must be copied, each with the class to copy it to.
fn misplaced(
    program: &Program,
    generation: Generation,
    operation: Hardware,
    operands: &[Operand],
) -> SmallVec<[(usize, Class); 4]> {
    let (opcode, format) = (operation.opcode, operation.opcode.format());
    let encoded = if format == Format::Mimg { operands.len() } else { opcode.sources().len() };
    // The scalar values that a vector instruction reads share one bus, which carries two, or one for a 64-bit shift.
    let bus_width = match opcode {
        v_lshlrev_b64 | v_lshrrev_b64 | v_ashrrev_i64 => 1,
        _ if format.is_vector_alu() => 2,
        _ => usize::MAX,
    };
    let mut bus = SmallVec::<[Source; 4]>::new();
    let mut literal = None;
    let mut moves = SmallVec::new();
    // A lane mask is always last and cannot leave the bus, so it goes first.
    for (index, operand) in operands[..encoded].iter().enumerate().rev() {
        let (accepted, source) = (accepts(generation, operation, index), operand.source);
        if is_vector(program, source) || matches!(source, Source::Undefined { .. }) {
            continue;
        }
        if accepted == Accepts::Vgpr {
            moves.push((index, VGPR));
            continue;
        }
        let mut fits = true;
        if let Source::Constant { bits, .. } = source {
            match isa::Operand::constant(bits, opcode.sources()[index]) {
                _ if accepted == Accepts::Sgpr => fits = false,
                Some(isa::Operand::Inline(_)) => continue,
                Some(word) if accepted != Accepts::NoLiteral => fits = *literal.get_or_insert(word) == word,
                _ => fits = false,
            }
        }
        if bus.len() == bus_width && !bus.contains(&source) {
            moves.push((index, VGPR));
            continue;
        }
        if !bus.contains(&source) {
            bus.push(source);
        }
        if !fits {
            moves.push((index, SGPR));
        }
    }
    moves
}
