//! Which line of a shader became which line of its next copy, judged without looking at any number.
//!
//! Each round gives every unpaired line a key, and pairs the lines whose keys line up in a diff, then those that moved.
//! The first key covers all that a value is computed from. Later ones look less far back, and so find the lines that
//! follow a change. The last is the opcode alone, for lines that were rewritten in place. Any pairing gives a true
//! diff; a better one gives a clearer diff.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::skeleton::Skeleton;
use crate::features::edits;

/// For each line of `before`, its line in `after`.
pub(super) fn partners(before: &[Skeleton], after: &[Skeleton]) -> Vec<Option<usize>> {
    let sides = [before, after].map(|lines| Side { lines, partners: vec![None; lines.len()] });
    let mut alignment = Alignment(sides);
    for depth in [None, Some(3), Some(2), Some(1), Some(0)] {
        let keys = [0, 1].map(|side| alignment.keys(side, depth));
        alignment.pair_in_order(&keys, |line| !line.is_scaffolding());
        if depth != Some(0) {
            alignment.pair_moved(&keys);
        }
    }
    alignment.pair_in_order(&[0, 1].map(|side| alignment.own_keys(side, |line| line.operation)), |line| {
        line.computes_value()
    });
    alignment.pair_sources();
    alignment.pair_labels();
    alignment.pair_in_order(&[0, 1].map(|side| alignment.keys(side, Some(0))), |_| true);
    let [before, _] = alignment.0;
    before.partners
}

struct Alignment<'a>([Side<'a>; 2]);

struct Side<'a> {
    lines: &'a [Skeleton<'a>],
    partners: Vec<Option<usize>>,
}

impl Alignment<'_> {
    /// The `hash` of each line alone. A pair has a key of its own.
    fn own_keys(&self, side: usize, hash: fn(&Skeleton) -> u64) -> Vec<u64> {
        let Side { lines, partners } = &self.0[side];
        let pair_key = |index: usize| partners[index].map(|partner| [index, partner][side] as u64);
        lines.iter().enumerate().map(|(index, line)| pair_key(index).unwrap_or_else(|| hash(line))).collect()
    }

    /// Hashes each unpaired line with its sources, so many levels back or else all the way.
    fn keys(&self, side: usize, depth: Option<usize>) -> Vec<u64> {
        let Side { lines, partners } = &self.0[side];
        let key = |index: usize, known: &[u64]| {
            let sources = lines[index].sources().map(|source| known[source]);
            sources.fold(lines[index].code, |key, source| FxBuildHasher.hash_one((key, source)))
        };
        let mut keys = self.own_keys(side, |line| line.code);
        let unpaired = || (0..lines.len()).filter(|&index| partners[index].is_none());
        match depth {
            None => unpaired().for_each(|index| keys[index] = key(index, &keys)),
            Some(depth) => (0..depth).for_each(|_| {
                let shallower = keys.clone();
                unpaired().for_each(|index| keys[index] = key(index, &shallower));
            }),
        }
        keys
    }

    fn pair(&mut self, before: usize, after: usize) {
        if self.0[0].partners[before].is_none() && self.0[1].partners[after].is_none() {
            (self.0[0].partners[before], self.0[1].partners[after]) = (Some(after), Some(before));
        }
    }

    fn pair_in_order(&mut self, keys: &[Vec<u64>; 2], is_wanted: fn(&Skeleton) -> bool) {
        for (before, after) in edits::kept(keys.each_ref()) {
            if is_wanted(&self.0[0].lines[before]) {
                self.pair(before, after);
            }
        }
    }

    /// Pairs the lines whose key is left just once on each side.
    fn pair_moved(&mut self, keys: &[Vec<u64>; 2]) {
        let [before, after] = [0, 1].map(|side| {
            let Side { lines, partners } = &self.0[side];
            let mut only = FxHashMap::default();
            for index in (0..lines.len()).filter(|&index| partners[index].is_none() && !lines[index].is_scaffolding()) {
                only.entry(keys[side][index]).and_modify(|only| *only = None).or_insert(Some(index));
            }
            only
        });
        for (key, before) in before {
            if let (Some(before), Some(&Some(after))) = (before, after.get(&key)) {
                self.pair(before, after);
            }
        }
    }

    /// Pairs the blocks that start with the same instruction.
    fn pair_labels(&mut self) {
        let [before, after] = [self.0[0].lines, self.0[1].lines];
        let label_above =
            |lines: &[Skeleton], index: usize| index.checked_sub(1).filter(|&above| lines[above].is_label());
        for index in 0..before.len() {
            let partner = self.0[0].partners[index];
            if let Some((old, new)) = label_above(before, index).zip(partner.and_then(|it| label_above(after, it))) {
                self.pair(old, new);
            }
        }
    }

    /// Where a line's source is gone and a new one stands in its place, pairs the two. So an instruction that was
    /// replaced shows as one change, and not as one more at each use.
    fn pair_sources(&mut self) {
        let [before, after] = [self.0[0].lines, self.0[1].lines];
        for index in (0..before.len()).rev() {
            let Some(partner) = self.0[0].partners[index] else { continue };
            for (old, new) in before[index].sources().zip(after[partner].sources()) {
                let is_same = before[old].code == after[new].code && !before[old].is_scaffolding();
                if is_same || before[old].computes_value() && after[new].computes_value() {
                    self.pair(old, new);
                }
            }
        }
    }
}
