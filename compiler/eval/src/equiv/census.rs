//! Which run and which thread are worth tracing.

use nir_ir::{Func, Instr};
use rustc_hash::FxHashMap;

use super::comparison::{self, Comparison, ENOUGH_STEPS, MAX_STEPS};
use super::replay::{Replay, Scale};
use super::subject::Run;
use super::verdict::Side;
use crate::interpreter::{Executed, Observer};

const MAX_RUNS: u32 = 8;

struct Survey {
    replay: Replay,
    /// `None` if it didn't end.
    steps: Option<u64>,
    busiest: u64,
    work: Work,
}

/// The earliest run that reaches the most effects, and its busiest thread.
pub(super) fn choose(comparison: &Comparison<'_>) -> (Replay, u64) {
    let best = match comparison.options.replay {
        Some(replay) => survey(comparison, replay.clone(), MAX_STEPS),
        None => best_short_run(comparison).unwrap_or_else(|| long_run(comparison)),
    };
    (best.replay, best.busiest)
}

fn best_short_run(comparison: &Comparison<'_>) -> Option<Survey> {
    let (mut best, mut total) = (None::<Survey>, 0);
    for number in 1..=MAX_RUNS {
        let run = survey(comparison, Replay::of_run(number), ENOUGH_STEPS);
        let Some(steps) = run.steps else { continue };
        if best.as_ref().is_none_or(|best| run.work.effects > best.work.effects) {
            best = Some(run);
        }
        total += steps;
        if total >= ENOUGH_STEPS {
            break;
        }
    }
    best
}

/// With tiny integers, and if that is too long then with few threads too.
fn long_run(comparison: &Comparison<'_>) -> Survey {
    let tame = survey(comparison, Replay::of_run(1), MAX_STEPS);
    let sparse = || survey(comparison, Replay { scale: Scale::Sparse, ..Replay::of_run(1) }, MAX_STEPS);
    tame.steps.is_none().then(sparse).filter(|sparse| sparse.steps.is_some()).unwrap_or(tame)
}

fn survey(comparison: &Comparison<'_>, replay: Replay, max_steps: u64) -> Survey {
    let (mut inputs, mut census) = (comparison.inputs(&replay), Census::default());
    let run = Run { max_steps, ..comparison::usual(&inputs) };
    let effects = comparison.run(Side::First, &mut inputs, run, &mut [&mut census]).ok();
    let (busiest, work) = census.busiest();
    Survey { replay, steps: effects.filter(|it| it.endless.is_none()).map(|it| it.steps), busiest, work }
}

/// Counts the instructions that each thread runs at least once.
#[derive(Default)]
struct Census {
    reached: FxHashMap<(Func, Instr), Vec<bool>>,
    work: Vec<Work>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Work {
    effects: u32,
    instructions: u32,
}

impl Census {
    /// Of equals it is the first but for thread 0, whose ids are all zero and so show little.
    fn busiest(&self) -> (u64, Work) {
        let threads = self.work.iter().copied().enumerate().map(|(thread, work)| (thread as u64, work));
        threads.rev().max_by_key(|&(thread, work)| (work, thread > 0)).unwrap_or_default()
    }
}

impl Observer for Census {
    fn executed(&mut self, executed: &Executed<'_>) {
        let reached = self.reached.entry((executed.func, executed.instr)).or_default();
        let is_effect = executed.body.op(executed.instr).intrinsic().is_some_and(|it| !it.can_eliminate());
        for thread in executed.threads().map(|thread| thread as usize) {
            reached.resize(reached.len().max(thread + 1), false);
            self.work.resize(self.work.len().max(thread + 1), Work::default());
            if !std::mem::replace(&mut reached[thread], true) {
                self.work[thread].effects += u32::from(is_effect);
                self.work[thread].instructions += 1;
            }
        }
    }
}
