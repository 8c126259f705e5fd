//! Resolves the branches, and writes the bytes and the listing side by side.

use cranelift_entity::SecondaryMap;
use nir_backend::{Binary, BlockId, Compilation, Listing};

use super::branches::opposite;
use super::lower::{spare, word};
use super::{Code, Item, Step, label, statistics};
use crate::abi::Launch;
use crate::isa::Opcode::*;
use crate::isa::{Instruction, Modifiers, Operand};
use crate::machine::SPARE_SGPRS;

/// The bytes of a jump through a register pair: read the program counter, add a literal and a carry, and set it.
const FAR_JUMP_BYTES: i64 = 20;

pub(super) fn assemble(code: Code, launch: &Launch) -> Compilation {
    let (labels, is_far) = lay_out(&code);
    let mut listing = Listing { register_names: vec!["sgpr", "vgpr"], ..Listing::default() };
    launch.notes.iter().for_each(|note| listing.push_text(format!("; {note}")));
    let (mut bytes, mut opcodes) = (Vec::new(), Vec::new());
    for (item, is_far) in code.0.into_iter().zip(is_far) {
        let mut step = match item {
            Item::Step(step) => step,
            Item::Label(block) => {
                listing.push_text(format!("{}:", label(block)));
                continue;
            }
        };
        let distance = step.target.map(|target| labels[target] - bytes.len() as i64);
        let mut emit = |step: Step| {
            if !super::gap::is_gap(&step.instruction) {
                step.instruction.encode(&mut bytes);
                opcodes.push(step.instruction.opcode);
            }
            listing.push_instruction(step.to_string(), step.line, step.live);
        };
        match distance {
            Some(distance) if is_far => {
                far_branch(&step, distance).for_each(|instruction| emit(step.with(instruction)))
            }
            Some(distance) => {
                step.instruction.modifiers.immediate = (distance / 4 - 1) as i32;
                emit(step);
            }
            None => emit(step),
        }
    }
    let statistics = statistics::code(&opcodes, bytes.len());
    let binary = Binary {
        code: bytes,
        local_size: launch.local_size,
        wave_size: Some(launch.wave.lanes()),
        ..Binary::default()
    };
    Compilation { listing, statistics, binary }
}

/// The offset of each label, and which items are branches that 16 bits cannot take to theirs.
fn lay_out(code: &Code) -> (SecondaryMap<BlockId, i64>, Vec<bool>) {
    let mut bytes = Vec::new();
    let mut size_of = |step: &Step| {
        bytes.clear();
        step.instruction.encode(&mut bytes);
        bytes.len() as i64
    };
    let mut sizes: Vec<_> = code.0.iter().map(|item| item.step().map_or(0, &mut size_of)).collect();
    let mut is_far = vec![false; sizes.len()];
    loop {
        let ends: Vec<_> = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size) + size)).collect();
        let mut labels = SecondaryMap::new();
        for (item, &end) in code.0.iter().zip(&ends) {
            if let Item::Label(block) = item {
                labels[*block] = end;
            }
        }
        let mut has_grown = false;
        for (index, item) in code.0.iter().enumerate() {
            let Some((target, opcode)) = item.step().and_then(|step| Some((step.target?, step.instruction.opcode)))
            else {
                continue;
            };
            if !is_far[index] && i16::try_from((labels[target] - ends[index]) / 4).is_err() {
                sizes[index] = FAR_JUMP_BYTES + if opcode == s_branch { 0 } else { 4 };
                (is_far[index], has_grown) = (true, true);
            }
        }
        if !has_grown {
            return (labels, is_far);
        }
    }
}

/// SCC is lost on the way, and no label expects it.
fn far_branch(branch: &Step, distance: i64) -> impl Iterator<Item = Instruction> {
    let around = opposite(branch.instruction.opcode)
        .map(|opposite| Instruction::new(opposite, &[], &[]).with(Modifiers::immediate(FAR_JUMP_BYTES as i32 / 4)));
    let distance = distance - 4 - if around.is_some() { 4 } else { 0 };
    let counter = Operand::Scalar(SPARE_SGPRS, 2);
    around.into_iter().chain([
        Instruction::new(s_getpc_b64, &[counter], &[]),
        Instruction::new(s_add_u32, &[spare(0)], &[spare(0), word(distance as u32)]),
        Instruction::new(s_addc_u32, &[spare(1)], &[spare(1), word((distance >> 32) as u32)]),
        Instruction::new(s_setpc_b64, &[], &[counter]),
    ])
}
