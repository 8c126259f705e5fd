//! Proves that each source is in exactly one use list, that of its value.
//!
//! Walking the lists sets one bit for each entry and counts it; walking the sources clears their bits and counts
//! down. A bit set twice, a bit missing or a count left over is a broken list. The bits are the check's own, so the
//! IR is only read.

use fixedbitset::FixedBitSet;

use crate::{Body, Instr, Src, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Corruption {
    /// The list of this value holds a source that reads another, or its links disagree.
    WrongEntry(Value),
    /// The list of this value holds a source twice.
    RepeatedEntry(Value),
    /// A source of this instruction is in no list.
    MissingEntry(Instr),
    /// The lists hold this many sources of instructions that are not in the function.
    StaleEntries(usize),
}

impl Body {
    /// The part of [`validate`](crate::validate) that checks use lists, alone, so that its cost can be measured.
    pub fn has_sound_use_lists(&self) -> bool {
        self.check_use_lists().is_ok()
    }

    pub(crate) fn check_use_lists(&self) -> Result<(), Corruption> {
        let bit = |src: Src| src.as_u32() as usize;
        let mut listed = FixedBitSet::with_capacity(self.srcs.len());
        let mut unclaimed = 0;
        for value in self.instrs.keys() {
            let mut previous = None;
            for src in self.uses(value) {
                if self[src].value != value {
                    return Err(Corruption::WrongEntry(value));
                }
                // This also ends the walk of a list that has become a cycle.
                if listed.put(bit(src)) {
                    return Err(Corruption::RepeatedEntry(value));
                }
                if self.srcs[src].previous_use.expand() != previous.replace(src) {
                    return Err(Corruption::WrongEntry(value));
                }
                unclaimed += 1;
            }
        }
        for instr in self.instrs() {
            for src in self.srcs(instr) {
                if !listed.contains(bit(src)) || self.user(src) != instr {
                    return Err(Corruption::MissingEntry(instr));
                }
                listed.remove(bit(src));
                unclaimed -= 1;
            }
        }
        if unclaimed == 0 { Ok(()) } else { Err(Corruption::StaleEntries(unclaimed)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::AluOp;
    use crate::{Builder, Cursor};

    /// `sum = iadd one, two` and `product = imul one, sum`.
    fn sample() -> (Body, [Value; 4]) {
        let mut body = Body::default();
        let mut b = Builder::at(Cursor::End(body.entry()), &mut body);
        let (one, two) = (b.int(32, 1), b.int(32, 2));
        let sum = b.alu(AluOp::iadd, [one, two]);
        let product = b.alu(AluOp::imul, [one, sum]);
        assert_eq!(body.check_use_lists(), Ok(()));
        (body, [one, two, sum, product])
    }

    #[test]
    fn a_source_changed_behind_the_list() {
        let (mut body, [one, two, sum, _]) = sample();
        let src = body.src(sum, 1);
        body.srcs[src].data.value = one;
        assert_eq!(body.check_use_lists(), Err(Corruption::WrongEntry(two)));
    }

    #[test]
    fn a_source_in_two_lists() {
        let (mut body, [_, _, sum, product]) = sample();
        body.instrs[product].flow.first_use = body.src(sum, 1).into();
        assert_eq!(body.check_use_lists(), Err(Corruption::WrongEntry(product)));
    }

    #[test]
    fn a_source_in_no_list() {
        let (mut body, [_, two, sum, _]) = sample();
        body.instrs[two].flow.first_use = None.into();
        assert_eq!(body.check_use_lists(), Err(Corruption::MissingEntry(sum)));
    }

    #[test]
    fn a_list_that_is_a_cycle() {
        let (mut body, [one, ..]) = sample();
        let uses: Vec<Src> = body.uses(one).collect();
        body.srcs[uses[1]].next_use = uses[0].into();
        assert_eq!(body.check_use_lists(), Err(Corruption::RepeatedEntry(one)));
    }

    #[test]
    fn a_wrong_backward_link() {
        let (mut body, [one, ..]) = sample();
        let second = body.uses(one).nth(1).unwrap();
        body.srcs[second].previous_use = None.into();
        assert_eq!(body.check_use_lists(), Err(Corruption::WrongEntry(one)));
    }

    #[test]
    fn an_instruction_dropped_without_its_uses() {
        let (mut body, [.., product]) = sample();
        body.detach(product);
        assert_eq!(body.check_use_lists(), Err(Corruption::StaleEntries(2)));
    }

    #[test]
    fn the_check_changes_nothing() {
        let (body, _) = sample();
        let before = format!("{body:?}");
        assert_eq!(body.check_use_lists(), Ok(()));
        assert_eq!(format!("{body:?}"), before);
    }
}
