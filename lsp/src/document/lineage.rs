//! Which earlier copy each shader of a log was made from, although stages and pipelines interleave.
//!
//! The copies of one shader are a history. A copy continues a history with the same [`Identity`]. Several may have it,
//! for two pipelines can share a shader and some drivers leave the hash zero. Then it continues the one that ends in
//! the text from which the same pass gave the same result before, or else the one whose end it resembles most.

use std::ops::Range;

use rayon::prelude::*;
use ropey::RopeSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Document;
use super::likeness::{Identity, Likeness};

/// How many histories of one identity may be under way at once.
const MOST_RIVALS: usize = 64;
/// Similarities, in thousandths.
const UNRELATED: u32 = 100;
const RELATED: u32 = 500;
const CLEARLY_CLOSER: u32 = 250;

/// Shaders are named by their place among [`Document::entries`].
#[derive(Default)]
pub(crate) struct Lineage {
    /// Each in the order of the log, and they in the order of their first copies.
    pub(crate) histories: Vec<Vec<usize>>,
    places: Vec<(usize, usize)>,
}

impl Lineage {
    pub(super) fn new(document: &Document) -> Self {
        let (entries, text) = (document.entries(), document.text());
        if entries.len() == 1 {
            return Self { histories: vec![vec![0]], places: vec![(0, 0)] };
        }
        let title = |range: Option<Range<usize>>| text.byte_slice(range.unwrap_or_default());
        let copies = entries
            .par_iter()
            .map(|entry| Printed { title: title(entry.title.clone()), likeness: entry.likeness(text) });
        let mut tracer = Tracer { copies: copies.collect(), ..Default::default() };
        (0..entries.len()).for_each(|index| tracer.place(index));
        tracer.lineage
    }

    /// The copies of the same shader.
    pub(crate) fn history_of(&self, index: usize) -> &[usize] {
        &self.histories[self.places[index].0]
    }

    pub(crate) fn previous(&self, index: usize) -> Option<usize> {
        Some(self.history_of(index)[self.places[index].1.checked_sub(1)?])
    }
}

#[derive(Clone, Copy)]
struct Printed<'a> {
    title: RopeSlice<'a>,
    likeness: &'a Likeness,
}

#[derive(Default)]
struct Tracer<'a> {
    copies: Vec<Printed<'a>>,
    lineage: Lineage,
    /// The histories that may go on, the latest to do so last.
    open: FxHashMap<Identity, Vec<usize>>,
    /// The changes seen so far: from a fingerprint, through a pass, to a fingerprint.
    steps: FxHashSet<(u64, RopeSlice<'a>, u64)>,
    /// The copies that some history went on from, by title and fingerprint.
    passed: FxHashSet<(RopeSlice<'a>, u64)>,
}

impl<'a> Tracer<'a> {
    fn place(&mut self, index: usize) {
        let copy = self.copies[index];
        let history = self.take_history(copy).unwrap_or(self.lineage.histories.len());
        if history == self.lineage.histories.len() {
            self.lineage.histories.push(Vec::new());
        } else {
            let last = self.last(history);
            self.steps.insert((last.likeness.fingerprint, copy.title, copy.likeness.fingerprint));
            self.passed.insert((last.title, last.likeness.fingerprint));
        }
        self.lineage.places.push((history, self.lineage.histories[history].len()));
        self.lineage.histories[history].push(index);
        let rivals = self.open.entry(copy.likeness.identity.clone()).or_default();
        rivals.push(history);
        rivals.drain(..rivals.len().saturating_sub(MOST_RIVALS));
    }

    /// Takes the history that `copy` continues out of the open ones.
    fn take_history(&mut self, copy: Printed<'a>) -> Option<usize> {
        let own = &copy.likeness.identity;
        let is_new = !self.open.contains_key(own);
        let identity = if is_new { &own.without_hash() } else { own };
        let rivals = self.open.get(identity)?;
        let (position, &history) = rivals.iter().enumerate().max_by_key(|&(_, &history)| self.fit(copy, history))?;
        let similarity = copy.likeness.similarity(self.last(history).likeness);
        if is_new && similarity < RELATED + CLEARLY_CLOSER || self.starts_anew(copy, rivals, similarity) {
            return None;
        }
        Some(self.open.get_mut(identity)?.remove(position))
    }

    fn fit(&self, copy: Printed<'a>, history: usize) -> impl Ord + use<> {
        let Printed { title, likeness: last } = self.last(history);
        let was_seen = self.steps.contains(&(last.fingerprint, copy.title, copy.likeness.fingerprint));
        // A step that was not seen before is most likely taken by the history that is ahead.
        let is_ahead = !self.passed.contains(&(title, last.fingerprint));
        (was_seen, copy.likeness.similarity(last), is_ahead)
    }

    /// Whether `copy` is the first of another compilation. `similarity` is to the end of the best of `rivals`.
    fn starts_anew(&self, copy: Printed<'a>, rivals: &[usize], similarity: u32) -> bool {
        let is_anonymous = copy.likeness.identity.source_hash.is_none();
        let firsts = rivals.iter().map(|&history| self.copies[self.lineage.histories[history][0]]);
        let starts_like = |first: Printed| {
            first.likeness.fingerprint == copy.likeness.fingerprint
                || copy.likeness.similarity(first.likeness) > similarity + CLEARLY_CLOSER
                || is_anonymous && similarity < RELATED
        };
        is_anonymous && similarity < UNRELATED || firsts.filter(|first| first.title == copy.title).any(starts_like)
    }

    fn last(&self, history: usize) -> Printed<'a> {
        let copies = &self.lineage.histories[history];
        self.copies[copies[copies.len() - 1]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A copy with one instruction for each of `opcodes`.
    fn copy(pass: &str, stage: &str, hash: u32, opcodes: &str) -> String {
        let code = opcodes.split(' ').zip(1..).map(|(opcode, number)| format!("    32 %{number} = {opcode} %0\n"));
        let code: String = code.collect();
        let header = format!("shader: MESA_SHADER_{stage}\nsource_sha1: {{{hash:#010x}, 0x00000000}}");
        format!("{pass}\n{header}\nimpl main {{\n    block b0:\n    32 %0 = undefined\n{code}    block b1:\n}}\n\n")
    }

    fn histories(copies: &[(&str, &str, u32, &str)]) -> Vec<Vec<usize>> {
        let log: String = copies.iter().map(|&(pass, stage, hash, code)| copy(pass, stage, hash, code)).collect();
        Document::new(&log).lineage().histories.clone()
    }

    #[test]
    fn stages_and_hashes_keep_shaders_apart() {
        let found = histories(&[
            ("a", "VERTEX", 1, "fneg"),
            ("a", "FRAGMENT", 1, "fneg"),
            ("a", "VERTEX", 2, "fneg"),
            ("b", "FRAGMENT", 1, "fabs"),
            ("b", "VERTEX", 1, "fabs"),
            ("b", "VERTEX", 2, "fabs"),
        ]);
        assert_eq!(found, [[0, 4], [1, 3], [2, 5]]);
    }

    #[test]
    fn two_pipelines_that_share_a_shader_interleave() {
        let found = histories(&[
            ("a", "VERTEX", 1, "fneg fneg fabs mov"),
            ("b", "VERTEX", 1, "fneg fneg fabs"),
            ("a", "VERTEX", 1, "fneg fneg fabs mov"),
            ("c", "VERTEX", 1, "fneg fabs"),
            ("b", "VERTEX", 1, "fneg fneg fabs"),
            ("d", "VERTEX", 1, "fabs"),
            ("link", "VERTEX", 1, "fneg fneg fabs fsin"),
        ]);
        assert_eq!(found, [vec![0, 1, 3, 5], vec![2, 4, 6]]);
    }

    #[test]
    fn shaders_without_a_hash_are_told_apart_by_their_code() {
        let (floats, integers) = ("fneg fabs fsin fcos fsqrt frcp", "ineg iabs inot isign bit_count ufind_msb");
        let found = histories(&[
            ("a", "COMPUTE", 0, floats),
            ("a", "COMPUTE", 0, integers),
            ("b", "COMPUTE", 0, &floats[5..]),
            ("b", "COMPUTE", 0, &integers[5..]),
        ]);
        assert_eq!(found, [[0, 2], [1, 3]]);
    }

    #[test]
    fn a_pass_may_run_again_and_a_hash_may_come_late() {
        let found = histories(&[
            ("dce", "COMPUTE", 0, "fneg fabs fsin fcos fsqrt frcp mov"),
            ("cse", "COMPUTE", 7, "fneg fabs fsin fcos fsqrt frcp mov"),
            ("dce", "COMPUTE", 7, "fneg"),
        ]);
        assert_eq!(found, [[0, 1, 2]]);
    }
}
