//! Marks each run of memory instructions that are likely to share cache lines with `s_clause`, so that no other wave's
//! come between them.

use super::{Additions, Code, Item};
use crate::isa::Opcode::s_clause;
use crate::isa::{Format, Generation, Instruction, Modifiers, Operand, Queue, Role};

/// Whether two memory instructions are best issued together: they go the same way, through the same descriptor or none.
pub(super) fn goes_with(first: &Instruction, second: &Instruction) -> bool {
    let route = |instruction: &Instruction| {
        let (format, descriptor) = match instruction.opcode.format() {
            _ if instruction.sources.is_empty() && instruction.results[0] == Operand::Off => return None,
            Format::Mubuf | Format::Mtbuf => (Format::Mubuf, instruction.source(1)),
            Format::Mimg => (Format::Mimg, instruction.source(0)),
            Format::Smem if instruction.source(0).registers().len() > 2 => (Format::Smem, instruction.source(0)),
            format @ (Format::Smem | Format::Global | Format::Scratch) => (format, Operand::Off),
            format @ (Format::Ds | Format::Ldsdir | Format::Exp) => (format, Operand::Off),
            _ => return None,
        };
        Some((format, descriptor, instruction.results[0] == Operand::Off))
    };
    route(first).is_some_and(|own| route(second) == Some(own))
}

fn can_be_in_clause(instruction: &Instruction) -> bool {
    let (opcode, is_store) = (instruction.opcode, instruction.results[0] == Operand::Off);
    let is_cached = opcode.format() == Format::Smem || opcode.format().is_vector_memory();
    is_cached && opcode.role() != Role::Control && !(is_store && instruction.generation == Generation::Rdna2)
}

/// After RDNA2, loads, samples and atomics each have clauses of their own.
fn is_of_same_kind(first: &Instruction, second: &Instruction) -> bool {
    let kind = |it: &Instruction| (Queue::of(it), matches!(it.opcode.role(), Role::Atomic(_)));
    first.generation == Generation::Rdna2 || kind(first) == kind(second)
}

pub(super) fn mark(code: &mut Code) {
    let (mut additions, mut next) = (Additions::new(), 0);
    for (index, step) in code.steps() {
        let first = &step.instruction;
        if index < next || !can_be_in_clause(first) {
            continue;
        }
        // The later generations allow 63 too, but fail beyond 32.
        let longest = if first.generation == Generation::Rdna2 { 63 } else { 32 };
        let following = code.0[index + 1..].iter().map_while(Item::step).map(|step| &step.instruction);
        let more =
            following.take(longest - 1).take_while(|it| goes_with(first, it) && is_of_same_kind(first, it)).count();
        if more > 0 {
            additions.push((index, Instruction::new(s_clause, &[], &[]).with(Modifiers::immediate(more as i32))));
        }
        next = index + 1 + more;
    }
    code.insert(additions);
}
