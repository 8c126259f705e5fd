//! Delta debugging, with several kinds of edit.
//!
//! A step is one kind of edit, and its targets are the places where it could be made. A round of a step splits the
//! targets into chunks, and tries to edit each chunk as a whole, from the end of the shader to its start. Its next round
//! has two chunks for each that failed.
//!
//! The step with the fewest chunks goes next. So a step that works gets from coarse to fine before the others have
//! spent many tests, and a few needed instructions among n cost about log n tests each. The search ends when no step can
//! edit any single target.
//!
//! Chunks are tested ahead on other threads, as if those before them will fail, and the first in order that passes is
//! taken. So the result is the one that a single thread would find.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use crate::cost::Cost;
use crate::{Options, Progress};

/// Which of a step's targets to edit, by their places among all that the step offers.
pub(crate) struct Chunk {
    places: Range<usize>,
    offered: usize,
}

impl Chunk {
    pub(crate) fn all() -> Self {
        Self { places: 0..usize::MAX, offered: 0 }
    }

    /// Those of these targets that are in the chunk, the last one first.
    pub(crate) fn pick<T>(&mut self, targets: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut picked = Vec::new();
        for target in targets {
            picked.extend(self.places.contains(&self.offered).then_some(target));
            self.offered += 1;
        }
        picked.reverse();
        picked
    }

    /// Whether the chunk has the one target of an edit that is made whole or not at all.
    pub(crate) fn pick_whole(&mut self) -> bool {
        !self.pick([()]).is_empty()
    }

    /// An empty chunk only counts the targets.
    pub(crate) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }
}

/// What is being reduced. Those that hash alike get the same answer from the test.
pub(crate) trait Subject: Hash + Send + Sync + Sized {
    type Step: Sync;

    fn cost(&self) -> Cost;

    /// The subject with that chunk edited, if that is valid and costs less.
    fn edited(&self, step: &Self::Step, chunk: &mut Chunk) -> Option<Self>;
}

/// Says whether to keep a candidate. Once the function that it is given says so, its answer no longer matters.
pub(crate) type Test<'a, S> = &'a (dyn Fn(&S, &(dyn Fn() -> bool + Sync)) -> bool + Sync);

pub(crate) struct Search<'a, S> {
    pub(crate) best: S,
    test: Test<'a, S>,
    options: Options<'a>,
    /// The hashes of the candidates that failed. One that passed never comes again, since costs only fall.
    failures: Mutex<FxHashSet<u64>>,
    progress: Mutex<Progress>,
}

#[derive(Clone, Copy)]
struct Schedule {
    chunks: usize,
    /// It has tried each target of the best so far.
    is_exhausted: bool,
}

impl<'a, S: Subject> Search<'a, S> {
    /// `start` has passed the test, which took so many `tests`.
    pub(crate) fn new(start: S, tests: usize, test: Test<'a, S>, options: Options<'a>) -> Self {
        let instructions = start.cost().instructions;
        let progress = Mutex::new(Progress { tests, instructions, original: instructions });
        Self { best: start, test, options, failures: Mutex::default(), progress }
    }

    pub(crate) fn progress(&self) -> Progress {
        *lock(&self.progress)
    }

    /// Of steps with as many chunks, the earlier goes first.
    pub(crate) fn run(&mut self, steps: &[S::Step]) {
        self.report(|_| {});
        let mut schedules = vec![Schedule { chunks: 1, is_exhausted: false }; steps.len()];
        while !(self.options.is_cancelled)() {
            let waiting = (0..steps.len()).filter(|&step| !schedules[step].is_exhausted);
            let Some(step) = waiting.min_by_key(|&step| schedules[step].chunks) else { break };
            let (cost, chunks) = (self.best.cost(), schedules[step].chunks);
            let targets = self.count_targets(&steps[step]);
            let failures = self.round(&steps[step], targets, targets.div_ceil(chunks));
            if self.best.cost() < cost {
                schedules.iter_mut().for_each(|schedule| schedule.is_exhausted = false);
                schedules[step].chunks = (2 * failures).max(1);
            } else {
                let chunks = if targets == 0 { chunks } else { chunks.saturating_mul(2) };
                schedules[step] = Schedule { chunks, is_exhausted: failures == targets };
            }
        }
    }

    fn count_targets(&self, step: &S::Step) -> usize {
        let mut chunk = Chunk { places: 0..0, offered: 0 };
        self.best.edited(step, &mut chunk);
        chunk.offered
    }

    /// Tries the targets before `end` in chunks of `size`. Returns how many chunks failed.
    fn round(&mut self, step: &S::Step, mut end: usize, size: usize) -> usize {
        let mut failures = 0;
        while end > 0 {
            let ends = (1..=end).rev().step_by(size);
            let chunks: Vec<_> = ends.map(|end| end.saturating_sub(size)..end).collect();
            let Some((place, better)) = self.first_to_pass(step, &chunks) else { return failures + chunks.len() };
            self.accept(better);
            failures += place;
            end = chunks[place].start.min(self.count_targets(step));
        }
        failures
    }

    fn accept(&mut self, better: S) {
        self.report(|progress| progress.instructions = better.cost().instructions);
        self.best = better;
    }

    fn first_to_pass(&self, step: &S::Step, chunks: &[Range<usize>]) -> Option<(usize, S)> {
        let (next, first_passed, passed) =
            (AtomicUsize::new(0), AtomicUsize::new(chunks.len()), Mutex::new(Vec::new()));
        let work = || {
            loop {
                let place = next.fetch_add(1, Relaxed);
                let is_needless = || place >= first_passed.load(Relaxed) || (self.options.is_cancelled)();
                if is_needless() {
                    return;
                }
                let candidate = self.best.edited(step, &mut Chunk { places: chunks[place].clone(), offered: 0 });
                if let Some(candidate) = candidate.filter(|candidate| self.passes(candidate, &is_needless)) {
                    first_passed.fetch_min(place, Relaxed);
                    lock(&passed).push((place, candidate));
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.options.jobs.min(chunks.len()) {
                // Where the system has no more threads, fewer do the same work.
                _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        std::mem::take(&mut *lock(&passed)).into_iter().min_by_key(|&(place, _)| place)
    }

    fn passes(&self, candidate: &S, is_needless: &(dyn Fn() -> bool + Sync)) -> bool {
        let mut hasher = DefaultHasher::new();
        candidate.hash(&mut hasher);
        if is_needless() || lock(&self.failures).contains(&hasher.finish()) {
            return false;
        }
        let passes = (self.test)(candidate, is_needless);
        if !passes && !is_needless() {
            lock(&self.failures).insert(hasher.finish());
        }
        self.report(|progress| progress.tests += 1);
        passes
    }

    fn report(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = lock(&self.progress);
        change(&mut progress);
        (self.options.on_progress)(*progress);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
