//! Steers inputs toward the ways that no condition has gone yet.
//!
//! A thread that got to the condition is run again, to record how it computed that from its inputs. The [`formula`] is
//! then solved for the other way by changing one input at a time ([`guesses`]). The answer is only a proposal: it is
//! run like any other inputs.

mod formula;
mod guesses;

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Func, Instr};
use rustc_hash::FxHashMap;

use super::comparison::{Comparison, usual};
use super::coverage::{Ledger, Visit};
use super::inputs::{Inputs, Read};
use super::origin::{History, Recorder};
use super::replay::Replay;
use super::subject::Run;
use super::verdict::{Doubt, Side};
use crate::fingerprint;
use formula::Formula;

/// How often a way is tried, by its [`Stake`].
const MAX_TRIES: [u32; 3] = [1, 2, 4];

/// A way that a condition has not gone, though a thread got there.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    side: Side,
    func: Func,
    instr: Instr,
    way: bool,
    pub stake: Stake,
}

/// The most that is behind a way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stake {
    Code,
    /// An instruction at which the shaders part.
    Edit,
    /// An effect that the verdict cannot do without.
    Effect,
}

/// One thread's run, recorded.
struct Probe<'a> {
    side: Side,
    visit: Visit,
    history: History<'a>,
    reads: Vec<Read>,
    inputs: Inputs<'a>,
}

pub(super) struct Steering<'a> {
    comparison: &'a Comparison<'a>,
    tries: FxHashMap<(usize, Func, Instr), u32>,
    dominance: FxHashMap<(usize, Func), (Dominance, SecondaryMap<Block, usize>)>,
    /// The latest, which often serves the next goal too.
    probe: Option<Probe<'a>>,
}

impl<'a> Steering<'a> {
    pub(super) fn new(comparison: &'a Comparison<'a>) -> Self {
        let (tries, dominance) = Default::default();
        Self { comparison, tries, dominance, probe: None }
    }

    /// The one with the most at stake, and of those the one that most instructions are behind.
    pub(super) fn next_goal(&mut self, ledger: &Ledger<'_>) -> Option<Goal> {
        let mut best = None;
        for side in Side::BOTH {
            let (reach, missed) = (&ledger.reach[side as usize], ledger.missed(side).collect::<Vec<_>>());
            for (func, instr) in reach.decisions() {
                let way = reach.has_gone(func, instr, false);
                if way == reach.has_gone(func, instr, true) {
                    continue;
                }
                let mut goal = Goal {
                    side,
                    func,
                    instr,
                    way,
                    stake: if missed.contains(&(func, instr)) { Stake::Effect } else { Stake::Code },
                };
                let size = self.weigh(&mut goal, ledger, &missed);
                let tries = self.tries.get(&(side as usize, func, instr)).copied().unwrap_or(0);
                let rank = (goal.stake, Reverse(tries), size);
                if tries < MAX_TRIES[goal.stake as usize] && best.is_none_or(|(best, _)| rank > best) {
                    best = Some((rank, goal));
                }
            }
        }
        best.map(|(_, goal)| goal)
    }

    /// Counts the instructions that only this way leads to, and notes what is at stake there.
    fn weigh(&mut self, goal: &mut Goal, ledger: &Ledger<'_>, missed: &[(Func, Instr)]) -> usize {
        let body = ledger.body(goal.side, goal.func);
        let block = body.block_of(goal.instr).filter(|_| body.op(goal.instr).ends_block());
        let Some(target) = block.and_then(|it| body.successors(it).get(usize::from(!goal.way)).copied()) else {
            return 0;
        };
        let (dominance, sizes) = self.dominance.entry((goal.side as usize, goal.func)).or_insert_with(|| {
            let (dominance, mut sizes) = (Dominance::new(&Cfg::new(body)), SecondaryMap::new());
            for &block in dominance.preorder().iter().rev() {
                sizes[block] += 1 + body.instrs_of(block).count();
                dominance.parent(block).inspect(|&parent| sizes[parent] += sizes[block]);
            }
            (dominance, sizes)
        });
        let is_behind = |instr| body.block_of(instr).is_some_and(|block| dominance.dominates(target, block));
        if missed.iter().any(|&(func, effect)| func != goal.func || is_behind(effect)) {
            goal.stake = Stake::Effect;
        } else if ledger.edits(goal.side).iter().any(|&(func, edit)| func == goal.func && is_behind(edit)) {
            goal.stake = Stake::Edit;
        }
        sizes[target]
    }

    /// Inputs that should reach `goal`. `runs` are those that counted, and `steps` takes the cost.
    pub(super) fn propose(
        &mut self,
        goal: Goal,
        ledger: &Ledger<'_>,
        runs: &[Replay],
        steps: &mut u64,
    ) -> Result<Option<Replay>, Doubt> {
        let Goal { side, func, instr, way, .. } = goal;
        let tries = *self.tries.entry((side as usize, func, instr)).and_modify(|tries| *tries += 1).or_insert(1);
        let Some(visits) = ledger.reach[side as usize].visits(func, instr) else { return Ok(None) };
        let visit = visits[usize::from(tries.is_multiple_of(2))];
        let probe = match self.probe.take().filter(|probe| (probe.side, probe.visit) == (side, visit)) {
            Some(probe) => probe,
            None => self.record(side, visit, &runs[visit.run], steps)?,
        };
        let Probe { history, reads, inputs, .. } = &*self.probe.insert(probe);
        let mut executions = (0..history.nodes.len())
            .filter(|&id| (history[id].func, history[id].instr, history[id].component) == (func, instr, 0));
        let execution = if tries <= 2 { executions.next() } else { executions.next_back() };
        let formula = execution.and_then(|execution| Formula::new(history, execution, way, reads, inputs));
        let Some(pins) = formula.and_then(|formula| formula.solve(fingerprint::of((instr, tries)))) else {
            return Ok(None);
        };
        let mut replay = runs[visit.run].clone();
        replay.pinned.extend(pins);
        Ok(Some(replay))
    }

    fn record(&mut self, side: Side, visit: Visit, replay: &Replay, steps: &mut u64) -> Result<Probe<'a>, Doubt> {
        let mut inputs = self.comparison.inputs(replay);
        if side == Side::Second {
            self.comparison.observe(Side::First, &mut inputs, &mut [])?;
        }
        let mut recorder = Recorder::new(self.comparison.shaders()[side as usize], visit.thread);
        let run = Run { watched: Some(visit.thread), ..usual(&inputs) };
        let effects = self.comparison.run(side, &mut inputs, run, &mut [&mut recorder])?;
        *steps += effects.steps;
        Ok(Probe { side, visit, history: recorder.history, reads: effects.reads, inputs })
    }
}
