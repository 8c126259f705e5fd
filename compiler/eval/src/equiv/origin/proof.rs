//! Testing a candidate: the second shader runs again with it repaired, or with its counterpart's values in its place.
//!
//! If it is the cause, the differences go away. If it only looks wrong, as `-x` does beside `x`, more of them appear.

use nir_ir::{Func, Instr};
use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use super::history::{History, Node, scalars_read};
use super::pairs::Surveys;
use super::recorder::Recorder;
use super::repair::Repair;
use crate::equiv::comparison::{self, Comparison, ENOUGH_STEPS};
use crate::equiv::effects::Effects;
use crate::equiv::replay::Replay;
use crate::equiv::subject::Run;
use crate::equiv::verdict::Side;
use crate::interpreter::{Executed, Observer, Replacement};

/// No candidate is tested once all runs have taken so many steps.
const MAX_STEPS: u64 = 40 * ENOUGH_STEPS;
/// The second shader is stopped after this many times the first one's steps.
const MAX_SLOWDOWN: u64 = 4;

/// Repeats the run of a counterexample.
pub(super) struct Rerun<'a> {
    comparison: &'a Comparison<'a>,
    replay: &'a Replay,
    steps: u64,
}

fn differences([first, second]: &[Effects; 2], ignores_rounding: bool) -> usize {
    first.differences(second).iter().filter(|it| !(ignores_rounding && it.is_slight())).count()
}

impl<'a> Rerun<'a> {
    pub(super) fn new(comparison: &'a Comparison<'a>, replay: &'a Replay) -> Self {
        Self { comparison, replay, steps: 0 }
    }

    /// Runs the first shader for `tap`. Then the second runs for `recorder`, with the patch that is made of that.
    fn run<T: Observer>(
        &mut self,
        tap: &mut T,
        patch: impl FnOnce(&mut T) -> Option<Patch>,
        recorder: Option<&mut Recorder<'_>>,
    ) -> Option<[Effects; 2]> {
        let mut inputs = Some(self.comparison.inputs(self.replay)).filter(|_| self.steps < MAX_STEPS)?;
        let first = self.comparison.observe(Side::First, &mut inputs, &mut [tap]).ok()?;
        let run = Run { max_steps: MAX_SLOWDOWN * first.steps + ENOUGH_STEPS / 8, ..comparison::usual(&inputs) };
        let mut patch = patch(tap);
        let mut observers: Vec<&mut dyn Observer> =
            patch.iter_mut().map(|it| it as _).chain(recorder.map(|it| it as _)).collect();
        let second = self.comparison.run(Side::Second, &mut inputs, run, &mut observers).ok()?;
        self.steps += first.steps + if second.endless.is_some() { run.max_steps } else { second.steps };
        Some([first, second])
    }

    pub(super) fn record(&mut self, thread: u64) -> Option<([History<'a>; 2], [Effects; 2])> {
        let [mut first, mut second] = self.comparison.shaders().map(|shader| Recorder::new(shader, thread));
        let effects = self.run(&mut first, |_| None, Some(&mut second))?;
        Some(([first.history, second.history], effects))
    }

    /// The share of the differences in `before` that go when the candidate is put right, less those that come.
    pub(super) fn cure(&mut self, surveys: &Surveys<'_>, candidate: &Candidate, before: &[Effects; 2]) -> Option<f64> {
        let after = self.put_right(surveys, candidate, None)?;
        // If nothing but the last bits differ, those are the fault.
        let ignores_rounding = differences(before, true) > 0;
        let [had, has] = [before, &after].map(|effects| differences(effects, ignores_rounding) as f64);
        Some(if after[1].endless.is_some() { -1.0 } else { 1.0 - has / had.max(1.0) })
    }

    /// Whether with the candidate put right, the thread does more of what it does in the first shader.
    pub(super) fn mends_users(&mut self, surveys: &Surveys<'_>, candidate: &Candidate) -> bool {
        let second = &surveys.0[1];
        let mut recorder = Recorder::new(second.history.shader, second.history.thread);
        self.put_right(surveys, candidate, Some(&mut recorder)).is_some()
            && second.twins_in(&recorder.history) > second.twins_in(second.history)
    }

    fn put_right(
        &mut self,
        surveys: &Surveys<'_>,
        candidate: &Candidate,
        recorder: Option<&mut Recorder<'_>>,
    ) -> Option<[Effects; 2]> {
        let [first, second] = surveys.0.each_ref().map(|survey| survey.history);
        let (wrong, mut tap) = (&second[candidate.wrong()], Tap::default());
        if let (Some(counterpart), None) = (candidate.counterpart, candidate.repair) {
            tap.counter = Some(Counter::new(&first[counterpart]));
        }
        let remedy = |tap: &mut Tap| match (candidate.repair, candidate.counterpart) {
            (Some(repair), _) => Remedy::Repair(repair),
            (None, None) => Remedy::Turn,
            (None, Some(right)) => {
                let (values, components) = (std::mem::take(&mut tap.values), [first[right].component, wrong.component]);
                let is_whole = components[0] == components[1] && first.shape(right) == second.shape(candidate.wrong());
                Remedy::Values(values, (!is_whole).then_some(components))
            }
        };
        self.run(&mut tap, |tap| Some(Patch { counter: Counter::new(wrong), remedy: remedy(tap) }), recorder)
    }
}

/// Numbers each thread's executions of one instruction, so that a node's own is 0.
struct Counter {
    instr: (Func, Instr),
    first: i64,
    counts: FxHashMap<u64, i64>,
}

impl Counter {
    fn new(node: &Node) -> Self {
        let first = -i64::from(node.occurrence);
        Self { instr: (node.func, node.instr), first, counts: FxHashMap::default() }
    }

    /// Each thread that has just run the instruction, with that number.
    fn count(&mut self, executed: &Executed<'_>) -> Vec<(u64, i64)> {
        if (executed.func, executed.instr) != self.instr {
            return Vec::new();
        }
        let number =
            |thread| (thread, *self.counts.entry(thread).and_modify(|count| *count += 1).or_insert(self.first));
        executed.threads().map(number).collect()
    }
}

/// By thread, number of the execution, and component.
type Values = FxHashMap<(u64, i64, u8), u64>;

/// Notes the counterpart's values.
#[derive(Default)]
struct Tap {
    counter: Option<Counter>,
    values: Values,
}

impl Observer for Tap {
    fn executed(&mut self, executed: &Executed<'_>) {
        for (thread, number) in self.counter.as_mut().map(|counter| counter.count(executed)).unwrap_or_default() {
            for component in 0..executed.body.shape(executed.instr).components {
                self.values.insert((thread, number, component), executed.get(executed.instr, component, thread));
            }
        }
    }
}

/// Puts the candidate right, each time that it runs.
struct Patch {
    counter: Counter,
    remedy: Remedy,
}

enum Remedy {
    Repair(Repair),
    /// With the one component of each that corresponds to the other's, unless all do.
    Values(Values, Option<[u8; 2]>),
    /// A branch goes the other way.
    Turn,
}

impl Observer for Patch {
    fn executed(&mut self, _: &Executed<'_>) {}

    fn replacements(&mut self, executed: &Executed<'_>) -> Vec<Replacement> {
        let (&Executed { body, instr, .. }, mut replacements) = (executed, Vec::new());
        for (thread, number) in self.counter.count(executed) {
            let value = if body[instr].def.is_some() { instr } else { body.source(instr, 0) };
            for component in 0..body.shape(value).components {
                let bits = match &self.remedy {
                    Remedy::Repair(repair) => {
                        let read = |(source, part)| (body.shape(source).bits, executed.get(source, part, thread));
                        let scalars: Vec<_> = scalars_read(body, instr, repair.op, component).map(read).collect();
                        repair.apply(body.shape(value).bits, component, &scalars)
                    }
                    Remedy::Values(values, only) => {
                        let [right, wrong] = only.unwrap_or([component; 2]);
                        values.get(&(thread, number, right)).copied().filter(|_| wrong == component)
                    }
                    Remedy::Turn => Some(u64::from(executed.get(value, component, thread) == 0)),
                };
                replacements.extend(bits.map(|bits| Replacement { value, component, thread, bits }));
            }
        }
        replacements
    }
}
