//! Which values can differ between the threads of a subgroup, and where threads can part ways.
//!
//! Every rule has the form "if this is divergent, so is that". So the analysis builds a graph of such rules
//! (`rules`), and floods it from the instructions that are divergent by nature (`intrinsics`). Whatever is not known
//! to be uniform is divergent. Stale after any edit.
//!
//! A value can be uniform where it is made and divergent where it is used, so uses have an answer of their own:
//!
//! ```text
//! loop {
//!     %1 = phi b0: %0, b3: %2      uniform: the threads still looping agree
//!     if %divergent { break }
//!     %2 = iadd %1, 1
//! }
//! %3 = mov %1                      divergent: each thread left with another count
//! ```

mod intrinsics;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::ops::Uniformity;
use crate::{Block, Body, Construct, Instr, Op, Shader, Src, Stage, Value, Var};

/// Something that is either uniform or divergent.
#[derive(Clone, Copy)]
enum Fact {
    Value(Value),
    /// Threads carry different iterations' values out of a loop to this use.
    Carried(Src),
    /// The contents of a local variable.
    Variable(Var),
    /// Some threads that began this iteration of the innermost loop, and are still in the loop, skip the block.
    Split(Block),
    /// Some threads that entered the shader skip the block.
    Masked(Block),
    /// Only some threads break out of this loop.
    Break(Construct),
    /// Only some threads take a `continue` of this loop, or one within this `if`.
    Continue(Construct),
    /// Only some threads leave the function from within this construct.
    Return(Construct),
}

/// A side table over facts.
#[derive(Clone, Debug)]
struct Facts<T>([Vec<T>; 8]);

impl Fact {
    fn place(self) -> (usize, usize) {
        match self {
            Fact::Value(value) => (0, value.index()),
            Fact::Carried(src) => (1, src.index()),
            Fact::Variable(var) => (2, var.index()),
            Fact::Split(block) => (3, block.index()),
            Fact::Masked(block) => (4, block.index()),
            Fact::Break(construct) => (5, construct.index()),
            Fact::Continue(construct) => (6, construct.index()),
            Fact::Return(construct) => (7, construct.index()),
        }
    }
}

impl<T: Copy + Default> Facts<T> {
    fn new() -> Self {
        Self(Default::default())
    }

    fn get(&self, fact: Fact) -> T {
        let (kind, index) = fact.place();
        self.0[kind].get(index).copied().unwrap_or_default()
    }

    fn replace(&mut self, fact: Fact, value: T) -> T {
        let (kind, index) = fact.place();
        if self.0[kind].len() <= index {
            self.0[kind].resize(index + 1, T::default());
        }
        std::mem::replace(&mut self.0[kind][index], value)
    }
}

/// The rules of one function.
struct Graph {
    /// The facts that are divergent by nature, each with the instruction to blame if there is one.
    seeds: VecDeque<(Fact, Option<Instr>)>,
    /// Each fact's consequences are a list, linked through `consequences`.
    first: Facts<Option<u32>>,
    consequences: Vec<(Fact, Option<u32>)>,
}

impl Graph {
    fn seed(&mut self, fact: Fact, cause: Option<Instr>) {
        self.seeds.push_back((fact, cause));
    }

    fn imply(&mut self, premise: Fact, consequence: Fact) {
        let next = self.first.replace(premise, Some(self.consequences.len() as u32));
        self.consequences.push((consequence, next));
    }
}

#[derive(Clone, Debug)]
pub struct Divergence {
    divergent: Facts<bool>,
    causes: SecondaryMap<Value, PackedOption<Instr>>,
}

impl Divergence {
    /// Analyses `body`, a function of `shader`.
    pub fn new(shader: &Shader, body: &Body) -> Self {
        let Graph { seeds: mut pending, first, consequences } = rules::graph(shader, body);
        let mut divergence = Self { divergent: Facts::new(), causes: SecondaryMap::new() };
        // Breadth first, so that each value blames its nearest cause.
        while let Some((fact, cause)) = pending.pop_front() {
            if divergence.divergent.replace(fact, true) {
                continue;
            }
            if let Fact::Value(value) = fact {
                divergence.causes[value] = cause.unwrap_or(value).into();
            }
            let links = std::iter::successors(first.get(fact), |&link| consequences[link as usize].1);
            pending.extend(links.map(|link| (consequences[link as usize].0, cause)));
        }
        divergence
    }

    /// A cause of divergence that reaches `value` through ALU instructions and phis alone, if one is near.
    /// It answers for most divergent values without analysing the whole function.
    pub fn nearby_cause(shader: &Shader, body: &Body, value: Value) -> Option<Instr> {
        const MOST_VISITED: usize = 2000;
        const USUALLY_VISITED: usize = 100;
        let stage = shader.header.stage();
        let is_divergent = |intrinsic, indices| intrinsics::uniformity(intrinsic, indices, stage) == Uniformity::Never;
        let mut pending = VecDeque::with_capacity(USUALLY_VISITED);
        let mut seen = FxHashSet::with_capacity_and_hasher(USUALLY_VISITED, Default::default());
        pending.push_back(value);
        seen.insert(value);
        while let Some(value) = pending.pop_front() {
            match body.op(value) {
                Op::Intrinsic(intrinsic, indices) if is_divergent(*intrinsic, indices) => return Some(value),
                Op::Alu(..) | Op::Phi => {
                    let room = MOST_VISITED.saturating_sub(seen.len());
                    pending.extend(body.sources(value).take(room).filter(|&source| seen.insert(source)));
                }
                _ => {}
            }
        }
        None
    }

    /// Whether the threads that compute `value` together can get different results.
    /// For an [`Op::If`] or a `goto`, whether they can go different ways.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent.get(Fact::Value(value))
    }

    /// Whether an intrinsic, a call or an unknown instruction can be divergent although its sources are uniform.
    pub fn is_divergent_by_nature(op: &Op, stage: Option<Stage>) -> bool {
        let Op::Intrinsic(intrinsic, indices) = op else { return true };
        intrinsics::uniformity(*intrinsic, indices, stage) == Uniformity::Never
    }

    /// Whether threads can read different things at `src`. Unlike its value's own answer, this allows for threads that
    /// left a loop in different iterations. In LCSSA form the two differ only at the phis after a loop.
    pub fn is_divergent_use(&self, body: &Body, src: Src) -> bool {
        self.is_divergent(body[src].value) || self.divergent.get(Fact::Carried(src))
    }

    /// The nearest instruction that is divergent by nature and that makes `value` so, through data or through a branch.
    /// It may be `value` itself. `None` for a uniform value.
    pub fn cause(&self, value: Value) -> Option<Instr> {
        self.causes[value].expand()
    }

    /// Whether a branch or a jump can have masked threads off in `block`. `terminate` and `demote` don't count.
    pub fn is_divergent_block(&self, block: Block) -> bool {
        self.divergent.get(Fact::Masked(block))
    }

    /// Whether some threads can break out of the loop while others stay in it.
    pub fn has_divergent_break(&self, of: Construct) -> bool {
        self.divergent.get(Fact::Break(of))
    }

    /// Whether some threads can `continue` the loop while others go on with its body.
    pub fn has_divergent_continue(&self, of: Construct) -> bool {
        self.divergent.get(Fact::Continue(of))
    }
}
