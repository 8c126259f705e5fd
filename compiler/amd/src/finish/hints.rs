//! The hints to the instruction front end that ACO gives by rule.

use std::ops::Range;

use nir_ir::Stage;

use super::{Additions, Code, Item, Loop};
use crate::isa::Opcode::{s_inst_prefetch, s_setprio};
use crate::isa::{Instruction, Modifiers};

const HIGHEST_PRIORITY: i32 = 3;
const CACHE_LINE_BYTES: usize = 64;
/// The prefetcher keeps four lines: the current one, so many after it, and the rest before it.
const USUAL_LINES_AHEAD: usize = 3;

/// The waves that make vertices go first, since all the later stages wait for them.
pub(super) fn raise_priority(code: &mut Code, stage: Option<Stage>) {
    if matches!(stage, Some(Stage::Vertex | Stage::TessEvaluation)) {
        code.insert(vec![(0, Instruction::new(s_setprio, &[], &[]).with(Modifiers::immediate(HIGHEST_PRIORITY)))]);
    }
}

/// Lets an innermost loop of two or three cache lines stay in the prefetcher, by fetching less far ahead meanwhile.
pub(super) fn keep_small_loops_fetched(code: &mut Code) {
    let prefetch = |lines: usize| Instruction::new(s_inst_prefetch, &[], &[]).with(Modifiers::immediate(lines as i32));
    let (loops, mut additions) = (code.loops(), Additions::new());
    for (index, Loop { items, .. }) in loops.iter().enumerate() {
        let next_loop = loops.get(index + 1).map_or(code.0.len(), |next| next.items.start);
        if next_loop < items.end {
            continue;
        }
        let mut bytes = Vec::new();
        code.instructions(items.clone()).for_each(|instruction| instruction.encode(&mut bytes));
        let lines = bytes.len().div_ceil(CACHE_LINE_BYTES);
        let exits = code.0[items.end..next_loop].iter().take_while(|item| matches!(item, Item::Label(_))).count();
        if (2..=USUAL_LINES_AHEAD).contains(&lines) && stays_within(code, items.start..items.end + exits) {
            additions.push((items.start, prefetch(USUAL_LINES_AHEAD + 1 - lines)));
            additions.push((items.end + exits, prefetch(USUAL_LINES_AHEAD)));
        }
    }
    code.insert(additions);
}

/// Whether every branch among `items` leads to one of them.
fn stays_within(code: &Code, items: Range<usize>) -> bool {
    let items = &code.0[items];
    let mut targets = items.iter().filter_map(|item| item.step()?.target);
    targets.all(|target| items.iter().any(|item| matches!(item, Item::Label(block) if *block == target)))
}
