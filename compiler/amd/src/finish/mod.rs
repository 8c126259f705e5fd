//! From allocated registers to bytes and a listing.

mod assemble;
mod branches;
mod gap;
mod hazards;
mod lower;
mod redundant;
mod shorten;
mod statistics;
mod waits;

use std::fmt;

use nir_backend::{Allocation, BlockId, Compilation, Line, RegisterCounts, Stages};

use crate::abi::Launch;
use crate::isa::Instruction;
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

pub(crate) fn finish(allocation: &Allocation<Op>, launch: &Launch, stages: &mut Stages) -> Compilation {
    let frame = Frame::new(allocation, launch);
    let mut code = lower::lower(allocation, &frame);
    stages.record("lowered", &code);
    // Each of these makes room for the other.
    for _ in 0..2 {
        branches::simplify(&mut code);
        redundant::remove_exec_writes(&mut code);
    }
    branches::simplify(&mut code);
    redundant::remove_comparisons(&mut code);
    waits::insert(&mut code);
    hazards::separate(&mut code);
    stages.record("with waits", &code);
    let mut compilation = assemble::assemble(code, launch);
    compilation.statistics.extend(statistics::resources(allocation, &frame));
    compilation
}
