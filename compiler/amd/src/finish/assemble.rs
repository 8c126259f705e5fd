//! Resolves the branches, and writes the bytes and the listing side by side.

use cranelift_entity::SecondaryMap;
use nir_backend::{Binary, BlockId, Compilation, Listing};

use super::branches::opposite;
use super::lower::{spare, word};
use super::{Code, Item, Step, label, statistics};
use crate::abi::Launch;
use crate::isa::Opcode::*;
use crate::isa::{Generation, Instruction, Modifiers, Operand, depctr};
use crate::machine::SPARE_SGPRS;

pub(super) fn assemble(code: Code, launch: &Launch) -> Compilation {
    let (labels, is_far) = lay_out(&code);
    let mut listing = Listing { register_names: vec!["sgpr", "vgpr"], ..Listing::default() };
    launch.notes.iter().for_each(|note| listing.push_text(format!("; {note}")));
    let (mut bytes, mut classes) = (Vec::new(), Vec::new());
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
                classes.push(statistics::class_of(&step.instruction));
            }
            listing.push_instruction(step.to_string(), step.line, step.live);
        };
        match distance {
            Some(distance) if is_far => {
                far_branch(&step, distance).into_iter().for_each(|instruction| emit(step.with(instruction)))
            }
            Some(distance) => {
                step.instruction.modifiers.immediate = (distance / 4 - 1) as i32;
                emit(step);
            }
            None => emit(step),
        }
    }
    let statistics = statistics::code(&classes, bytes.len());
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
    let mut size_of = |instruction: &Instruction| {
        bytes.clear();
        instruction.encode(&mut bytes);
        bytes.len() as i64
    };
    let mut sizes: Vec<_> = code.0.iter().map(|item| item.step().map_or(0, |it| size_of(&it.instruction))).collect();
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
            let Some((target, step)) = item.step().and_then(|step| Some((step.target?, step))) else { continue };
            if !is_far[index] && i16::try_from((labels[target] - ends[index]) / 4).is_err() {
                sizes[index] = far_branch(step, labels[target] - ends[index]).iter().map(&mut size_of).sum();
                (is_far[index], has_grown) = (true, true);
            }
        }
        if !has_grown {
            return (labels, is_far);
        }
    }
}

/// SCC is lost on the way, and no label expects it.
fn far_branch(branch: &Step, distance: i64) -> Vec<Instruction> {
    let (generation, opposite) = (branch.instruction.generation, opposite(branch.instruction.opcode));
    let distance = distance - 4 - if opposite.is_some() { 4 } else { 0 };
    let (counter, is_rdna4) = (Operand::Scalar(SPARE_SGPRS, 2), generation == Generation::Rdna4);
    let mut jump = vec![Instruction::new(s_getpc_b64, &[counter], &[])];
    // RDNA4 gives only the address's 48 bits, and may read a rewritten SGPR stale.
    let settle = is_rdna4.then(|| Instruction::awaiting(depctr::SA_SDST));
    jump.extend(settle.clone());
    jump.extend(is_rdna4.then(|| Instruction::new(s_sext_i32_i16, &[spare(1)], &[spare(1)])));
    jump.push(Instruction::new(s_add_u32, &[spare(0)], &[spare(0), word(distance as u32)]));
    jump.extend(settle.clone());
    jump.push(Instruction::new(s_addc_u32, &[spare(1)], &[spare(1), word((distance >> 32) as u32)]));
    jump.extend(settle);
    jump.push(Instruction::new(s_setpc_b64, &[], &[counter]));
    // Each is a word, and the distance is another.
    let words = Modifiers::immediate(jump.len() as i32 + 1);
    let around = opposite.map(|opposite| Instruction::new(opposite, &[], &[]).with(words));
    around.into_iter().chain(jump).map(|instruction| instruction.on(generation)).collect()
}
