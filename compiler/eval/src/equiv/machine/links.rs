//! Which NIR instruction each machine instruction stands for, by the values that both compute on the same inputs.
//!
//! An instruction is linked to a line if that line, and no other, first computes what it writes in every run. One with
//! an effect is linked to the line with that effect. One whose result the NIR never has is a step towards its users.

use std::collections::{BTreeMap, BTreeSet};

use nir_ir::ops::AluOp::{pack_half_2x16_rtz_split, pack_half_2x16_split};
use rustc_hash::FxHashMap;

use super::origin::{holds, piece};
use crate::equiv::comparison::{Comparison, usual};
use crate::equiv::location::Location;
use crate::equiv::origin::{History, Recorder, Row};
use crate::equiv::recording::{Recording, Written};
use crate::equiv::replay::Replay;
use crate::equiv::subject::Run;
use crate::equiv::verdict::{Doubt, Side};

const RUNS: u32 = 16;
/// No run starts once the NIR has taken so many steps in all.
const ENOUGH_STEPS: u64 = 4_000_000;
/// How many threads of a run are followed, if each reaches code that the earlier ones did not.
const MAX_THREADS: usize = 4;
/// How many values that start alike are tried for agreement.
const MAX_NAMESAKES: usize = 256;

/// What the runs show of one machine instruction.
#[derive(Default)]
struct Evidence {
    /// The lines of what it stores or exports, and of its other effects. An export also tells who was discarded.
    stores: BTreeSet<u32>,
    events: BTreeSet<u32>,
    /// For each line, in how many threads it computed what the instruction did.
    votes: BTreeMap<u32, u32>,
    /// In how many threads it wrote a new value that would hardly agree with another by chance.
    sightings: u32,
    /// The offsets of the instructions that read what it wrote.
    users: BTreeSet<u32>,
}

/// The line for each offset that has one.
pub(super) fn find(comparison: &Comparison<'_>) -> Result<BTreeMap<u32, u32>, Doubt> {
    let (mut evidence, mut steps) = (BTreeMap::<u32, Evidence>::new(), 0);
    for replay in (1..=RUNS).map(Replay::of_run) {
        let mut inputs = comparison.inputs(&replay);
        let nir = comparison.observe(Side::First, &mut inputs, &mut [])?;
        let run = Run { watched: Some(0), ..usual(&inputs) };
        let code = comparison.run(Side::Second, &mut inputs, run, &mut [])?;
        let Some(recording) = code.recording.as_ref().filter(|_| nir.endless.is_none()) else { continue };
        for (location, &(execution, _)) in &recording.effects {
            let line = nir.written.get(location).and_then(|effect| effect.line);
            let Evidence { stores, events, .. } = evidence.entry(recording.executions[execution].offset).or_default();
            if matches!(location, Location::Event { .. }) { events } else { stores }.extend(line);
        }
        for execution in &recording.executions {
            for &(source, _) in &execution.sources {
                let writer = recording.executions[recording.written[source].execution].offset;
                evidence.entry(writer).or_default().users.insert(execution.offset);
            }
        }
        for thread in telling_threads(recording) {
            let mut recorder = Recorder::new(comparison.shaders()[0], thread);
            comparison.observe(Side::First, &mut comparison.inputs(&replay), &mut [&mut recorder])?;
            vote(&recorder.history, recording, &mut evidence);
            steps += nir.steps;
        }
        if steps > ENOUGH_STEPS {
            break;
        }
    }
    Ok(conclude(&evidence))
}

/// Threads that between them run most of the instructions that any does.
fn telling_threads(recording: &Recording) -> Vec<u64> {
    let mut threads: Vec<u64> = Vec::new();
    let mut unseen: Vec<&Written> = recording.written.iter().filter(|it| it.lanes != 0).collect();
    while let Some(first) = unseen.first().filter(|_| threads.len() < MAX_THREADS) {
        let thread = first.first_thread + u64::from(first.lanes.trailing_zeros());
        let offset = |written: &Written| recording.executions[written.execution].offset;
        let seen: BTreeSet<u32> =
            unseen.iter().filter(|it| piece(it, thread, 32, 0).is_some()).map(|it| offset(it)).collect();
        unseen.retain(|written| !seen.contains(&offset(written)));
        threads.push(thread);
    }
    threads
}

fn vote(history: &History<'_>, recording: &Recording, evidence: &mut BTreeMap<u32, Evidence>) {
    let (thread, sources) = (history.thread, first_computed(history));
    let row_of = |written: &Written, bits, shift| Row::of(thread, bits, |it| piece(written, it, bits, shift));
    let mut seen = BTreeMap::<u32, BTreeSet<u32>>::new();
    for written in recording.written.iter().filter(|it| piece(it, thread, 32, 0).is_some()) {
        let (execution, row) = (&recording.executions[written.execution], row_of(written, 32, 0));
        let is_copy = |&(source, _): &(usize, u64)| {
            let source = row_of(&recording.written[source], 32, 0);
            source.active & 1 == 1 && source.values == row.values
        };
        if !row.is_telling() || execution.sources.iter().any(is_copy) {
            continue;
        }
        let lines = seen.entry(execution.offset).or_default();
        let keys = [row, row_of(written, 16, 0), row_of(written, 16, 16)].map(|row| row.key());
        for &node in keys.iter().filter_map(|key| sources.get(key)).flatten() {
            let is_packed = || matches!(history.op(node).alu(), Some(pack_half_2x16_rtz_split | pack_half_2x16_split));
            if holds(written, &history[node].row, thread, is_packed) {
                lines.extend(history.body(node)[history[node].instr].line);
            }
        }
    }
    for (offset, lines) in seen {
        let evidence = evidence.entry(offset).or_default();
        evidence.sightings += 1;
        lines.into_iter().for_each(|line| *evidence.votes.entry(line).or_default() += 1);
    }
}

/// The nodes whose value is telling, and is not that of an operand. A 64-bit one is found by either half.
fn first_computed(history: &History<'_>) -> FxHashMap<(u8, u64), Vec<usize>> {
    let mut nodes = FxHashMap::<_, Vec<usize>>::default();
    for (id, node) in history.nodes.iter().enumerate() {
        let is_loaded = node.source.is_some_and(|_| history.op(id).intrinsic().is_some());
        let repeats = node.operands.iter().any(|&operand| history[operand].row.values == node.row.values);
        if !history.has_result(id) || history.root(id) != id && !is_loaded || repeats || !node.row.is_telling() {
            continue;
        }
        let parts =
            if node.row.bits == 64 { vec![node.row.part(0, 32), node.row.part(32, 32)] } else { vec![node.row] };
        for part in parts {
            let namesakes = nodes.entry(part.key()).or_default();
            namesakes.extend((namesakes.len() < MAX_NAMESAKES).then_some(id));
        }
    }
    nodes
}

fn conclude(evidence: &BTreeMap<u32, Evidence>) -> BTreeMap<u32, u32> {
    let mut links = BTreeMap::new();
    for (&offset, evidence) in evidence.iter().rev() {
        let most = evidence.votes.values().copied().max().filter(|&most| 2 * most > evidence.sightings);
        let lines: BTreeSet<Option<u32>> = match most {
            _ if !evidence.stores.is_empty() => evidence.stores.iter().copied().map(Some).collect(),
            _ if !evidence.events.is_empty() => evidence.events.iter().copied().map(Some).collect(),
            Some(most) => {
                evidence.votes.iter().filter(|(_, votes)| **votes == most).map(|(&line, _)| Some(line)).collect()
            }
            None if evidence.votes.is_empty() && evidence.sightings > 0 => {
                evidence.users.iter().map(|user| links.get(user).copied()).collect()
            }
            None => BTreeSet::new(),
        };
        if let (1, Some(&Some(line))) = (lines.len(), lines.first()) {
            links.insert(offset, line);
        }
    }
    links
}
