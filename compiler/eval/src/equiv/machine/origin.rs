//! The first machine instruction whose value is wrong.
//!
//! Both sides are run again and recorded. From the effect that differs, the code's data flow is followed back through the
//! *strays*: values that the NIR has nowhere. The culprit is a stray whose operands are all right, and which has those
//! operands in common with a value that the code has *lost*. Where that ends in doubt, nothing is named.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::alu;
use crate::equiv::comparison::{Comparison, usual};
use crate::equiv::computation::packs_halves;
use crate::equiv::effects::{Effects, show};
use crate::equiv::location::Location;
use crate::equiv::origin::{History, Recorder, Row};
use crate::equiv::recording::{Recording, Written};
use crate::equiv::replay::Replay;
use crate::equiv::report::Report;
use crate::equiv::subject::Run;
use crate::equiv::verdict::{Counterexample, Side, Verdict};

/// How many threads a wrong value is followed through.
const MAX_THREADS: usize = 4;
/// How many values of either side are looked for in the other.
const MAX_SEARCHES: usize = 4096;
/// How many NIR instructions in a row one machine instruction is taken to stand for, at most.
const MAX_FUSED: usize = 3;

/// The first machine instruction whose value is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Culprit {
    pub offset: u32,
    /// Of the NIR instruction that it stands for.
    pub line: Option<u32>,
    /// It may have passed the value to the thread in which the difference shows.
    pub thread: u64,
    /// What the NIR and the code give.
    pub values: [String; 2],
}

pub(super) fn find(comparison: &Comparison<'_>, report: &Report) -> Option<Culprit> {
    let (Verdict::Different(example), Some(replay)) = (&report.verdict, &report.replay) else { return None };
    let mut inputs = comparison.inputs(replay);
    let nir = comparison.observe(Side::First, &mut inputs, &mut []).ok()?;
    let run = Run { watched: Some(example.thread), ..usual(&inputs) };
    let code = comparison.run(Side::Second, &mut inputs, run, &mut []).ok()?;
    let recording = code.recording.as_ref().filter(|it| code.fault.is_none() && !it.written.is_empty())?;
    let mut start = differing_effect(example, [&nir, &code], recording)?;
    for _ in 0..MAX_THREADS {
        let history = history_of(comparison, replay, start.1)?;
        let mut search = Search { history: &history, recording, is_right: FxHashMap::default() };
        let (suspects, elsewhere) = search.suspects(start.0);
        if let Some(culprit) = search.choose(&suspects) {
            return Some(culprit);
        }
        start = elsewhere?;
    }
    None
}

/// The execution that made the counterexample's effect, or else another that the NIR lacks, with its thread.
fn differing_effect(example: &Counterexample, runs: [&Effects; 2], recording: &Recording) -> Option<(usize, u64)> {
    let suspects = runs[0].differences(runs[1]);
    let suspects = suspects.iter().filter(|suspect| suspect.thread == example.thread);
    let made = suspects.filter_map(|suspect| Some((suspect.location, *recording.effects.get(&suspect.location)?)));
    let is_named = |location: &Location| location.describe(&runs) == example.place;
    let telling = made.filter(|(location, _)| is_named(location) || !runs[0].written.contains_key(location));
    telling.min_by_key(|(location, effect)| (!is_named(location), *effect)).map(|(_, effect)| effect)
}

fn history_of<'a>(comparison: &Comparison<'a>, replay: &Replay, thread: u64) -> Option<History<'a>> {
    let mut recorder = Recorder::new(comparison.shaders()[0], thread);
    comparison.observe(Side::First, &mut comparison.inputs(replay), &mut [&mut recorder]).ok()?;
    Some(recorder.history).filter(|history| !history.is_cut_off)
}

/// Within one thread. A node is a scalar of the NIR's history, and a value is one of [`Recording::written`].
struct Search<'a> {
    history: &'a History<'a>,
    recording: &'a Recording,
    is_right: FxHashMap<usize, bool>,
}

impl Search<'_> {
    fn lane(&self, value: usize) -> Option<u64> {
        let written = &self.recording.written[value];
        let lane = self.history.thread.checked_sub(written.first_thread).filter(|&lane| lane < u64::BITS.into())?;
        (written.lanes >> lane & 1 == 1).then_some(lane)
    }

    /// The values that an execution read in this thread.
    fn sources(&self, execution: usize) -> impl Iterator<Item = usize> + use<> {
        let sources = self.recording.executions[execution].sources.iter();
        let own = sources.filter(|&&(value, lanes)| self.lane(value).is_some_and(|lane| lanes >> lane & 1 == 1));
        own.map(|&(value, _)| value).collect::<Vec<_>>().into_iter()
    }

    fn are_same(&self, node: usize, value: usize) -> bool {
        let is_packed = || self.history.op(node).alu().is_some_and(packs_halves);
        let (row, written) = (&self.history[node].row, &self.recording.written[value]);
        self.lane(value).is_some() && holds(written, row, self.history.thread, is_packed)
    }

    /// Whether the NIR has the value too.
    fn is_right(&mut self, value: usize) -> bool {
        if let Some(&known) = self.is_right.get(&value) {
            return known;
        }
        let is_right = (0..self.history.nodes.len()).any(|node| self.are_same(node, value));
        *self.is_right.entry(value).or_insert(is_right)
    }

    /// The strays that lead to `effect` through other strays, and another thread's store that one of them loads.
    fn suspects(&mut self, effect: usize) -> (Vec<usize>, Option<(usize, u64)>) {
        let (mut pending, mut seen) = (vec![effect], FxHashSet::default());
        let (mut strays, mut elsewhere) = (Vec::new(), None);
        while let Some(execution) = pending.pop().filter(|_| seen.len() < MAX_SEARCHES) {
            let mut loads = self.recording.executions[execution].loads.iter();
            match loads.find(|(thread, _)| *thread == self.history.thread && execution != effect) {
                Some(&(own, (store, thread))) if thread == own => pending.push(store),
                Some(&(_, store)) => elsewhere = Some(store),
                None => {}
            }
            for source in self.sources(execution) {
                if seen.insert(source) && !self.is_right(source) {
                    strays.push(source);
                    pending.push(self.recording.written[source].execution);
                }
            }
        }
        strays.sort_unstable();
        (strays, elsewhere)
    }

    /// The nodes that lead to an effect, and that the code has nowhere.
    fn lost(&self) -> FxHashSet<usize> {
        let history = self.history;
        let mut pending: Vec<usize> = (0..history.nodes.len()).filter(|&node| !history.has_result(node)).collect();
        let (mut seen, mut lost) = (FxHashSet::default(), FxHashSet::default());
        while let Some(node) = pending.pop().filter(|_| seen.len() < MAX_SEARCHES) {
            for operand in history[node].operands.iter().copied().chain(history[node].source) {
                if seen.insert(operand) && !(0..self.recording.written.len()).any(|it| self.are_same(operand, it)) {
                    lost.insert(operand);
                    pending.push(operand);
                }
            }
        }
        lost
    }

    /// What a lost node is computed from: the values that the code has, up to `depth` lost nodes back, and how many lost
    /// ones remain beyond those.
    fn leaves(&self, node: usize, lost: &FxHashSet<usize>, depth: usize) -> (Vec<usize>, usize) {
        let (mut level, mut leaves) = (vec![node], Vec::new());
        for _ in 0..depth {
            let operands = level.iter().flat_map(|&node| &self.history[self.history.root(node)].operands).copied();
            let operands = operands.filter(|&operand| !self.is_constant(operand));
            let (inner, known): (Vec<_>, Vec<_>) = operands.partition(|operand| lost.contains(operand));
            leaves.extend(known.into_iter().map(|leaf| self.history.root(leaf)));
            level = inner;
        }
        leaves.sort_unstable();
        leaves.dedup();
        (leaves, level.len())
    }

    fn is_constant(&self, node: usize) -> bool {
        self.history.body(self.history.root(node)).constant(self.history[self.history.root(node)].instr).is_some()
    }

    /// The earliest of the `strays` that is computed from just what a lost node is.
    fn choose(&self, strays: &[usize]) -> Option<Culprit> {
        let lost = self.lost();
        let mut roots: Vec<usize> = lost.iter().copied().filter(|&node| self.history.root(node) == node).collect();
        roots.sort_unstable();
        let shapes = roots.iter().flat_map(|&node| (1..=MAX_FUSED).map(move |depth| (node, depth)));
        let shapes: Vec<_> = shapes.map(|(node, depth)| (node, self.leaves(node, &lost, depth))).collect();
        strays.iter().find_map(|&stray| {
            let sources: Vec<usize> = self.sources(self.recording.written[stray].execution).collect();
            // A scalar stray may be a mask of lanes, which the NIR has no need of.
            if sources.iter().any(|source| strays.contains(source) && self.recording.written[*source].values.len() > 1)
            {
                return None;
            }
            let is_read = |&leaf: &usize| sources.iter().any(|&source| self.are_same(leaf, source));
            let fitting = shapes
                .iter()
                .filter(|(_, (leaves, beyond))| *beyond == 0 && !leaves.is_empty() && leaves.iter().all(is_read));
            let &(node, _) = fitting.min_by_key(|(node, (leaves, _))| (Reverse(leaves.len()), *node))?;
            Some(self.culprit(stray, node))
        })
    }

    fn culprit(&self, stray: usize, node: usize) -> Culprit {
        let (written, right, thread) = (&self.recording.written[stray], &self.history[node], self.history.thread);
        let wrong = piece(written, thread, right.row.bits.min(32), 0).unwrap_or(0);
        Culprit {
            offset: self.recording.executions[written.execution].offset,
            line: self.history.body(node)[right.instr].line,
            thread,
            values: [show(right.row.own(), right.row.bits), show(wrong, right.row.bits.min(32))],
        }
    }
}

/// What a thread finds in a register, as `bits` from `shift` on. A boolean in a scalar register is one of a lane mask.
pub(super) fn piece(written: &Written, thread: u64, bits: u8, shift: u8) -> Option<u64> {
    let lane =
        thread.checked_sub(written.first_thread).filter(|&lane| written.lanes.unbounded_shr(lane as u32) & 1 == 1)?;
    Some(match *written.values {
        [mask] if bits == 1 && shift == 0 => u64::from(mask) >> (lane % 32) & 1,
        [word] if bits == 1 => (word != 0).into(),
        [word] => alu::truncate(u64::from(word) >> shift, bits),
        _ if bits == 1 => (*written.values.get(lane as usize)? != 0).into(),
        _ => alu::truncate(u64::from(*written.values.get(lane as usize)?) >> shift, bits),
    })
}

/// Whether a register holds `row`, or a word of it, in each thread that has both.
pub(super) fn holds(written: &Written, row: &Row, thread: u64, is_packed: impl Fn() -> bool) -> bool {
    let agrees = |row: &Row, shift| row.agrees(&Row::of(thread, row.bits, |it| piece(written, it, row.bits, shift)));
    let halves = |shift| agrees(&Row { is_float: true, ..row.part(shift, 16) }, shift);
    match row.bits {
        0 => false,
        // Any value has some bits that are those of a boolean.
        1 => {
            (written.values.len() == 1 || written.values.iter().all(|&it| it <= 1))
                && (agrees(row, 0) || agrees(row, 1))
        }
        2..32 => agrees(row, 0) || agrees(row, 16),
        32 => agrees(row, 0) || halves(0) && halves(16) && is_packed(),
        _ => agrees(&row.part(0, 32), 0) || agrees(&row.part(32, 32), 0),
    }
}
