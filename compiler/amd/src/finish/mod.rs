//! From allocated registers to bytes and a listing.

mod assemble;
mod branches;
mod clauses;
mod delays;
mod gap;
mod hazards;
mod hints;
mod lower;
mod occupancy;
mod redundant;
mod reorder;
mod shorten;
mod statistics;
#[cfg(test)]
mod tests;
mod waits;

use std::fmt;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use nir_backend::{Allocation, BlockId, Compilation, Line, RegisterCounts, Stages};
use nir_ir::Stage;

use crate::abi::Launch;
use crate::isa::{Generation, Instruction};
use crate::machine::Op;
pub(crate) use lower::Frame;

/// The code in order, with branches that still name their targets.
struct Code(Vec<Item>);

enum Item {
    Label(BlockId),
    Step(Step),
}

#[derive(Clone)]
struct Step {
    instruction: Instruction,
    target: Option<BlockId>,
    line: Line,
    live: RegisterCounts,
}

/// Instructions to insert, each with the index of the item that it goes before, in order.
type Additions = Vec<(usize, Instruction)>;

struct Loop {
    header: BlockId,
    /// From the header's label to the last branch back to it.
    items: Range<usize>,
}

impl Code {
    fn steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.0.iter().enumerate().filter_map(|(index, item)| Some((index, item.step()?)))
    }

    fn instructions(&self, items: Range<usize>) -> impl Iterator<Item = &Instruction> {
        self.0[items].iter().filter_map(|item| Some(&item.step()?.instruction))
    }

    /// In the order of their headers.
    fn loops(&self) -> Vec<Loop> {
        let mut ends = SecondaryMap::<BlockId, usize>::new();
        self.steps()
            .filter_map(|(index, step)| Some((step.target?, index)))
            .for_each(|(to, index)| ends[to] = index + 1);
        let starting_at = |(start, item): (usize, &Item)| match *item {
            Item::Label(header) if ends[header] > start => Some(Loop { header, items: start..ends[header] }),
            _ => None,
        };
        self.0.iter().enumerate().filter_map(starting_at).collect()
    }

    /// Each addition gets the line of the next instruction.
    fn insert(&mut self, additions: Additions) {
        let mut end = self.0.len();
        let next_step = |index: usize| self.0[index..].iter().find_map(Item::step);
        let added: Vec<_> =
            additions.into_iter().filter_map(|(at, new)| Some((at, next_step(at)?.with(new)))).collect();
        // In place and from the back, so that a large shader is not held twice.
        self.0.resize_with(end + added.len(), || Item::Label(BlockId::from_u32(0)));
        for (earlier, (at, step)) in added.into_iter().enumerate().rev() {
            (at..end).rev().for_each(|index| self.0.swap(index, index + earlier + 1));
            self.0[at + earlier] = Item::Step(step);
            end = at;
        }
    }
}

impl Item {
    fn step(&self) -> Option<&Step> {
        if let Item::Step(step) = self { Some(step) } else { None }
    }
}

impl Step {
    /// Another instruction for the same line.
    fn with(&self, instruction: Instruction) -> Self {
        Self {
            instruction: instruction.on(self.instruction.generation),
            target: None,
            line: self.line,
            live: self.live.clone(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            Some(target) => write!(f, "{} {}", self.instruction.opcode.name(), label(target)),
            None if gap::is_gap(&self.instruction) => f.write_str(&gap::text(&self.instruction)),
            None => self.instruction.fmt(f),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|item| match item {
            Item::Label(block) => writeln!(f, "{}:", label(*block)),
            Item::Step(step) => writeln!(f, "    {step}"),
        })
    }
}

fn label(block: BlockId) -> String {
    format!("BB{}", block.as_u32())
}

pub(crate) fn finish(
    allocation: Allocation<Op>,
    launch: &Launch,
    stage: Option<Stage>,
    stages: &mut Stages,
) -> Compilation {
    let (frame, &Launch { generation, wave, .. }) = (Frame::new(&allocation.registers_used, launch), launch);
    let mut code = lower::lower(&allocation, &frame);
    let resources = statistics::resources(&allocation, &frame);
    drop(allocation);
    stages.record("lowered", &code);
    // Each of these makes room for the other.
    for _ in 0..2 {
        branches::simplify(&mut code);
        redundant::remove_exec_writes(&mut code);
    }
    branches::simplify(&mut code);
    redundant::remove_comparisons(&mut code);
    reorder::reorder(&mut code, generation, wave);
    stages.record("reordered", &code);
    waits::insert(&mut code, frame.gains_from_freeing_vgprs());
    hazards::separate(&mut code, generation, wave);
    stages.record("with waits", &code);
    clauses::mark(&mut code);
    if generation > Generation::Rdna2 {
        delays::announce(&mut code, wave);
    }
    hints::raise_priority(&mut code, stage);
    if generation < Generation::Rdna4 {
        hints::keep_small_loops_fetched(&mut code);
    }
    let mut compilation = assemble::assemble(code, launch);
    compilation.statistics.extend(resources);
    compilation
}
