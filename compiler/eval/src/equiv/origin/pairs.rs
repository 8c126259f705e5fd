//! What a value of the first shader and one of the second have in common.

use nir_ir::Op;

use super::history::{Id, Node};
use super::row::Row;
use super::survey::{Facts, Survey};

/// A node of the first shader's history, and one of the second's.
pub(super) type Pair = [Id; 2];

pub(super) struct Surveys<'a>(pub [Survey<'a>; 2]);

impl<'a> Surveys<'a> {
    pub(super) fn nodes(&self, pair: Pair) -> [&'a Node; 2] {
        [0, 1].map(|side| &self.0[side].history[pair[side]])
    }

    pub(super) fn ops(&self, pair: Pair) -> [&'a Op; 2] {
        [0, 1].map(|side| self.0[side].history.op(pair[side]))
    }

    pub(super) fn roots(&self, pair: Pair) -> Pair {
        [0, 1].map(|side| self.0[side].history.root(pair[side]))
    }

    pub(super) fn rows(&self, pair: Pair) -> [&'a Row; 2] {
        self.nodes(self.roots(pair)).map(|node| &node.row)
    }

    pub(super) fn facts(&self, pair: Pair) -> [&Facts; 2] {
        [0, 1].map(|side| self.0[side].of(pair[side]))
    }

    /// In the thread that is followed, and by more than rounding.
    pub(super) fn differ(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.rows(pair);
        !ours.agrees_at(theirs, 0)
    }

    /// In its neighbours too.
    pub(super) fn agree(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.rows(pair);
        ours.agrees(theirs)
    }

    pub(super) fn have_same_opcode(&self, pair: Pair) -> bool {
        let ([ours, theirs], nodes) = (self.ops(pair), self.nodes(pair));
        let is_same = match (ours, theirs) {
            (Op::Alu(ours, _), Op::Alu(theirs, _)) => ours == theirs,
            (Op::Intrinsic(ours, _), Op::Intrinsic(theirs, _)) => ours == theirs,
            (Op::Tex(ours), Op::Tex(theirs)) => ours.op == theirs.op,
            _ => std::mem::discriminant(ours) == std::mem::discriminant(theirs),
        };
        is_same && nodes[0].operands.len() == nodes[1].operands.len()
    }

    /// In any order.
    pub(super) fn have_same_operands(&self, pair: Pair) -> bool {
        let [ours, mut theirs] = self.nodes(pair).map(|node| node.operands.clone());
        let mut take = |&ours: &Id| theirs.iter().position(|&it| self.agree([ours, it])).map(|at| theirs.remove(at));
        ours.iter().all(|operand| take(operand).is_some()) && theirs.is_empty()
    }

    pub(super) fn have_same_support(&self, pair: Pair) -> bool {
        let [ours, theirs] = self.facts(pair).map(|facts| &facts.support);
        ours == theirs && ours.as_ref().is_some_and(|support| !support.is_empty())
    }

    /// Whether each fetches a value from outside that the other shader doesn't have, as after a wrong lowering.
    pub(super) fn are_other_loads(&self, pair: Pair) -> bool {
        self.ops(pair).iter().all(|op| op.intrinsic().is_some())
            && self.facts(pair).iter().all(|facts| !facts.is_shared)
    }

    /// Whether they are equal, or both may be what a fault has made of equal values.
    pub(super) fn may_correspond(&self, pair: Pair) -> bool {
        !self.differ(pair)
            || self.have_same_support(pair)
            || self.facts(pair).iter().all(|it| !it.is_settled && !it.is_constant)
                && self.have_same_opcode(self.roots(pair))
    }

    /// The operands of two nodes with one opcode, side by side. Those that commute are in the order that fits best.
    pub(super) fn operand_pairs(&self, pair: Pair) -> Vec<Pair> {
        let [ours, theirs] = self.nodes(pair).map(|node| &node.operands);
        let straight: Vec<Pair> = ours.iter().zip(theirs).map(|(&ours, &theirs)| [ours, theirs]).collect();
        let Some(op) = self.ops(pair)[1].alu().filter(|op| op.is_commutative()) else { return straight };
        let (mut crossed, width) = (straight.clone(), usize::from(op.signature().inputs[0].components.max(1)));
        for index in (0..width).filter(|_| straight.len() >= 2 * width) {
            (crossed[index][1], crossed[index + width][1]) = (straight[index + width][1], straight[index][1]);
        }
        let fit = |pair: &Pair| {
            [!self.differ(*pair), self.agree(*pair), self.have_same_support(*pair), self.may_correspond(*pair)]
        };
        let fit = |pairs: &[Pair]| pairs.iter().flat_map(fit).filter(|&fits| fits).count();
        if fit(&crossed) > fit(&straight) { crossed } else { straight }
    }
}
