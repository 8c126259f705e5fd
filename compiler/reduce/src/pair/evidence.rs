//! Whether the first wrong value and the value that it is compared with really are counterparts.
//!
//! Where a pass has regrouped arithmetic, two values may be named that were never meant to be equal. They would differ
//! in an extract too, but for a reason of its own. So this is put to the test.

use nir_eval::equiv::{Origin, Sighting, Verdict};
use nir_ir::{Builder, Cursor, Op, Operand, Shader};

use super::Witness;
use super::agreement::{Fact, Side};
use super::history::Read;
use super::scalar::Scalar;
use crate::Options;

pub(super) struct Claim<'a> {
    pub(super) shaders: [&'a Shader; 2],
    pub(super) witness: &'a Witness,
    pub(super) origin: &'a Origin,
    pub(super) sightings: [Sighting; 2],
    pub(super) sides: &'a [Side<'a>; 2],
    pub(super) reads: [Read; 2],
}

impl Claim<'_> {
    pub(super) fn holds(&self, options: Options<'_>) -> bool {
        // Where a wrong term of a sum is zero, the constant beside it seems to stand for all that the term did.
        let varies = self.sides[0].fact(self.reads[0]).is_some_and(|fact| !fact.is_constant);
        if varies && self.is_of_literal() {
            return false;
        }
        // The step within was found by changing it, which made the two equal in several threads.
        let is_mended_within = self.origin.wrong != self.sightings[1];
        is_mended_within
            || self.is_plain_rewrite()
            || self.is_other_input()
            || self.is_cured(options)
            || self.agree_with_right_opcode(options)
            || self.agree_without_them(options)
    }

    /// Whether each is one instruction on values that both shaders have, and not by chance, and the other shader has
    /// neither result. No experiment shows this of a pass that goes wrong in many places.
    fn is_plain_rewrite(&self) -> bool {
        let [ours, theirs] = [0, 1].map(|side| self.operands(side));
        let [Some(right), Some(wrong)] = [0, 1].map(|side| self.sides[side].fact(self.reads[side])) else {
            return false;
        };
        let [old, new] = [0, 1].map(|side| self.sides[side].history.op(self.reads[side].0).alu());
        let is_shared = |it: &&Fact| {
            it.scalar.is_telling() && !it.is_constant && theirs.iter().any(|other| other.class == it.class)
        };
        old.is_some()
            && new.is_some()
            && (old != new || right.has_operands_of(wrong))
            && ours.iter().any(is_shared)
            && ours.iter().chain(&theirs).all(|operand| operand.is_common || operand.is_constant)
            && !self.sides[1].has_class(right.class)
            && !self.sides[0].has_class(wrong.class)
    }

    /// Whether both are inputs that the other shader doesn't have, as when a lowering moves them all.
    fn is_other_input(&self) -> bool {
        (0..2).all(|side| {
            let (history, (moment, _)) = (&self.sides[side].history, self.reads[side]);
            let is_lone = |fact: &Fact| fact.scalar.is_telling() && !self.sides[1 - side].has_class(fact.class);
            history.op(moment).intrinsic().is_some()
                && history.body(moment).can_reorder(history.steps[moment].instr)
                && self.sides[side].fact(self.reads[side]).is_some_and(is_lone)
        })
    }

    fn is_of_literal(&self) -> bool {
        matches!(self.sides[1].history.op(self.reads[1].0), Op::Const(_))
    }

    fn operands(&self, side: usize) -> Vec<&Fact> {
        self.sides[side].history.inputs(self.reads[side]).filter_map(|read| self.sides[side].fact(read)).collect()
    }

    /// Whether no difference is left once both are one constant.
    fn agree_without_them(&self, options: Options<'_>) -> bool {
        self.with_right_value(0)
            .zip(self.with_right_value(1))
            .is_some_and(|(first, second)| self.agree([&first, &second], options))
    }

    /// Whether none is left once the second shader has the first's opcode there.
    fn agree_with_right_opcode(&self, options: Options<'_>) -> bool {
        self.with_right_opcode().is_some_and(|second| self.agree([self.shaders[0], &second], options))
    }

    /// On the witness's inputs alone, a wrong mend may work by chance.
    fn agree(&self, pair: [&Shader; 2], options: Options<'_>) -> bool {
        matches!(self.witness.retry(pair, options), Verdict::NoDifference { .. })
            && !self.witness.is_found_anew(pair, options)
    }

    /// Whether a wrong write of the witness's thread comes out right once the second shader has the first's value.
    fn is_cured(&self, options: Options<'_>) -> bool {
        // Many a place would be cured by a zero, and a constant or a copy may be changed to make up for another term.
        let is_telling = self.sides[0].history.scalar(self.reads[0]).is_telling() && !self.is_of_literal();
        let is_copy = self.sides[1].history.copied(self.reads[1]).is_some();
        let mended = self.with_right_value(1).filter(|_| is_telling && !is_copy);
        let Some(mut writes) = mended.and_then(|it| self.witness.writes([self.shaders[0], &it], options)) else {
            return false;
        };
        writes.retain(Scalar::are_alike);
        let wrong_writes = self.witness.wrong_writes(self.shaders, options);
        wrong_writes.iter().any(|wrong| writes.iter().any(|it| (it.place, it.thread) == (wrong.place, wrong.thread)))
    }

    fn with_right_opcode(&self) -> Option<Shader> {
        let (right, Sighting { func, instr, .. }) = (self.sides[0].history.op(self.reads[0].0), self.sightings[1]);
        let mut shader = self.shaders[1].clone();
        let op = &mut shader.functions[func].body.as_mut()?[instr].op;
        (right.alu()? != op.alu()?).then(|| *op = right.clone())?;
        nir_ir::validate(&shader).is_empty().then_some(shader)
    }

    /// One shader with its value replaced by what the first shader's was.
    fn with_right_value(&self, side: usize) -> Option<Shader> {
        let (right, Sighting { func, instr, component, .. }) =
            (self.sides[0].history.scalar(self.reads[0]), self.sightings[side]);
        let mut shader = self.shaders[side].clone();
        let body = shader.functions[func].body.as_mut()?;
        let (uses, shape): (Vec<_>, _) = (body.uses(instr).collect(), body[instr].def?);
        let mut builder = Builder::at(Cursor::After(instr), body);
        let constant = Operand::component(builder.constant(right.bits, [right.value]), 0);
        let lane = |lane| if lane == component { constant } else { Operand::component(instr, lane) };
        let value = builder.vec(&(0..shape.components).map(lane).collect::<Vec<_>>());
        uses.into_iter().for_each(|src| body.set_value(src, value));
        nir_ir::validate(&shader).is_empty().then_some(shader)
    }
}
