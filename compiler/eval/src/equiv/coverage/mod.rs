//! What the runs reached.
//!
//! Runs that agree say nothing about an effect that none of them got to. So each effect must be [`reach`]ed, or be
//! provably [`dead`], or be provably the same in both shaders ([`numbering`]).

mod dead;
mod numbering;
mod reach;

use std::cell::OnceCell;
use std::fmt;

use nir_ir::{Body, Func, Instr, Op, Shader, count};

use super::verdict::{Doubt, Side};
use dead::Feasible;
use numbering::Unchanged;
pub(super) use reach::{Reach, Visit};

/// How much of one shader the runs tried. An effect is a store, an atomic, a discard, or any other instruction that
/// can be seen from outside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    pub effects: usize,
    pub reached: usize,
    /// Of the others, those that no input can reach.
    pub unreachable: usize,
    /// Of the others, those that are the same in both shaders, with all that feeds and controls them.
    pub unchanged: usize,
    /// The lines of the rest.
    pub missed: Vec<u32>,
    /// Each `if` has two.
    pub branches: usize,
    pub branches_taken: usize,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.reached, count(self.effects, "effect"))?;
        let excuses = [(self.unreachable, "unreachable"), (self.unchanged, "unchanged")];
        let excuses: Vec<_> =
            excuses.iter().filter(|it| it.0 > 0).map(|(count, why)| format!("{count} {why}")).collect();
        if !excuses.is_empty() {
            write!(f, " ({})", excuses.join(", "))?;
        }
        if self.branches > 0 {
            write!(f, " and {} of {} branches", self.branches_taken, self.branches)?;
        }
        Ok(())
    }
}

/// What is known of each effect of both shaders.
pub(super) struct Ledger<'a> {
    pub shaders: [&'a Shader; 2],
    pub reach: [Reach; 2],
    unchanged: Unchanged,
    feasible: [OnceCell<Feasible>; 2],
}

#[derive(PartialEq)]
enum Standing {
    Reached,
    Unreachable,
    Unchanged,
    Missed,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(shaders: [&'a Shader; 2]) -> Self {
        let unchanged = Unchanged::between(shaders);
        let reach = [0, 1].map(|side| Reach::new(shaders[side], &unchanged.edits[side]));
        Self { shaders, reach, unchanged, feasible: Default::default() }
    }

    /// For a comparison with machine code, of which nothing is proved and no coverage is known.
    pub(super) fn of_first(shader: &'a Shader) -> Self {
        let (unchanged, feasible) = Default::default();
        Self { shaders: [shader; 2], reach: [Reach::new(shader, &[]), Reach::default()], unchanged, feasible }
    }

    /// Whether each effect of either shader is provably the same in the other.
    pub(super) fn is_all_unchanged(&self) -> bool {
        self.unchanged.is_all
    }

    /// The instructions at which the shaders part.
    pub(super) fn edits(&self, side: Side) -> &[(Func, Instr)] {
        &self.unchanged.edits[side as usize]
    }

    pub(super) fn body(&self, side: Side, func: Func) -> &'a Body {
        self.shaders[side as usize].functions[func].body.as_ref().expect("a function with instructions has a body")
    }

    fn is_feasible(&self, side: Side, func: Func, instr: Instr) -> bool {
        let find = || Feasible::of(self.shaders[side as usize], &self.reach[side as usize]);
        self.feasible[side as usize].get_or_init(find).has(func, instr)
    }

    fn standing(&self, side: Side, func: Func, effect: Instr) -> Standing {
        if self.reach[side as usize].has_gone(func, effect, true) {
            Standing::Reached
        } else if !self.is_feasible(side, func, effect) {
            Standing::Unreachable
        } else if self.unchanged.has(side, func, effect) {
            Standing::Unchanged
        } else {
            Standing::Missed
        }
    }

    /// The effects that the verdict cannot speak for.
    pub(super) fn missed(&self, side: Side) -> impl Iterator<Item = (Func, Instr)> {
        let effects = self.reach[side as usize].effects();
        effects.filter(move |&(func, effect)| self.standing(side, func, effect) == Standing::Missed)
    }

    pub(super) fn coverage(&self, side: Side) -> Coverage {
        let (reach, mut coverage) = (&self.reach[side as usize], Coverage::default());
        for (func, effect) in reach.effects() {
            coverage.effects += 1;
            match self.standing(side, func, effect) {
                Standing::Reached => coverage.reached += 1,
                Standing::Unreachable => coverage.unreachable += 1,
                Standing::Unchanged => coverage.unchanged += 1,
                Standing::Missed => coverage.missed.extend(self.body(side, func)[effect].line),
            }
        }
        for (func, branch) in reach.decisions().filter(|&(func, it)| self.body(side, func).op(it).ends_block()) {
            coverage.branches += 2;
            coverage.branches_taken += [false, true].iter().filter(|&&way| reach.has_gone(func, branch, way)).count();
        }
        coverage
    }

    /// Why agreement proves too little, if it does.
    pub(super) fn doubt(&self) -> Option<Doubt> {
        self.missed_effect().or_else(|| self.missed_edits())
    }

    /// The effects may all be reached by ways that pass round whatever changed.
    fn missed_edits(&self) -> Option<Doubt> {
        let edits = |side| self.edits(side).iter().map(move |&(func, instr)| (side, func, instr));
        let mut edits = edits(Side::Second).chain(edits(Side::First));
        if self.is_all_unchanged() || edits.clone().any(|(side, func, it)| self.reach[side as usize].has_run(func, it))
        {
            return None;
        }
        let (side, func, edit) = edits.find(|&(side, func, edit)| self.is_feasible(side, func, edit))?;
        let line = self.body(side, func)[edit].line.map(|line| (side, line));
        Some(Doubt { reason: "no run reached any of the instructions that changed".into(), line })
    }

    fn missed_effect(&self) -> Option<Doubt> {
        let (side, (func, effect)) = Side::BOTH.into_iter().rev().find_map(|it| Some((it, self.missed(it).next()?)))?;
        let body = self.body(side, func);
        let name = match body.op(effect) {
            Op::Input => body.value_name(effect),
            op => format!("`{}`", op.written_name()),
        };
        let reason = match self.missed(side).count() - 1 {
            0 => format!("no run reached the {} shader's {name}", side.ordinal()),
            more => {
                format!("no run reached the {} shader's {name}, nor {}", side.ordinal(), count(more, "other effect"))
            }
        };
        Some(Doubt { reason, line: body[effect].line.map(|line| (side, line)) })
    }
}
