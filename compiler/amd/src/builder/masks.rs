//! Booleans, which are lane masks.
//!
//! The bits of inactive lanes are arbitrary, unless the mask is known to be zero outside the current lanes. A boolean
//! made by the scalar ALU also has a [`Condition`], from which SCC is made again wherever it is needed.

use nir_backend::{Source, Value};

use super::Builder;
use super::reuse::Computation;
use crate::isa::Opcode::{self, *};
use crate::isa::{EQ, Format, GT, LT, Type};
use crate::machine::{Hardware, as_constant, constant};

/// A scalar comparison, which leaves its outcome in SCC.
#[derive(Clone, Copy)]
pub(crate) struct Condition {
    opcode: Opcode,
    operands: [Source; 2],
    pub inverted: bool,
}

impl Condition {
    pub(crate) fn new(opcode: Opcode, operands: [Source; 2]) -> Self {
        // Many instructions leave "not zero" in SCC, and none "zero".
        match (opcode, operands.map(as_constant)) {
            (s_cmp_eq_u32, [_, Some(0)]) => Self { opcode: s_cmp_lg_u32, operands, inverted: true },
            _ => Self { opcode, operands, inverted: false },
        }
    }
}

impl Builder {
    pub(crate) fn mask_constant(&self, bits: u64) -> Source {
        Source::Constant { bits: bits & u64::MAX >> (64 - self.wave.lanes()), size: self.wave.mask_size() }
    }

    pub(crate) fn boolean(&self, value: bool) -> Source {
        self.mask_constant(if value { u64::MAX } else { 0 })
    }

    fn as_boolean(&self, mask: Source) -> Option<bool> {
        [false, true].into_iter().find(|&value| mask == self.boolean(value))
    }

    fn is_zero_when_inactive(&self, mask: Source) -> bool {
        let is_known = mask.register().is_some_and(|mask| self.facts[mask].zero_outside == self.active.id);
        is_known || mask == self.active.mask || mask == self.boolean(false) || self.all_lanes_are_active()
    }

    fn known_condition(&self, mask: Source) -> Option<Condition> {
        self.conditions.get(&mask.register()?).copied()
    }

    /// Whether all of the mask's bits are the same, those of inactive lanes too.
    pub(crate) fn is_uniform_mask(&self, mask: Source) -> bool {
        self.as_boolean(mask).is_some() || self.known_condition(mask).is_some()
    }

    fn is_nonzero(&self, mask: Source) -> Condition {
        Condition::new(self.wave.pick(s_cmp_lg_u32, s_cmp_lg_u64), [mask, self.boolean(false)])
    }

    pub(crate) fn mark_uniform_mask(&mut self, mask: Value) {
        let condition = self.is_nonzero(mask.into());
        self.conditions.entry(mask).or_insert(condition);
    }

    /// Whether `mask` is set in any active lane.
    pub(crate) fn any(&mut self, mask: Source) -> Condition {
        self.known_condition(mask).unwrap_or_else(|| {
            let lanes = self.only_active(mask);
            self.is_nonzero(lanes)
        })
    }

    /// Whether `mask` is set in any active lane, or in all.
    pub(crate) fn vote(&mut self, mask: Source, needs_all: bool) -> Source {
        let witnesses = if needs_all { self.not(mask) } else { mask };
        let mut condition = self.any(witnesses);
        condition.inverted ^= needs_all;
        self.mask_of(condition)
    }

    /// The same for each quad.
    pub(crate) fn quad_vote(&mut self, mask: Source, needs_all: bool) -> Source {
        let witnesses = if needs_all { self.not(mask) } else { mask };
        let witnesses = self.only_active(witnesses);
        let quads = self.pure(self.wave.pick(s_wqm_b32, s_wqm_b64), &[witnesses]);
        if needs_all { self.not(quads) } else { quads }
    }

    /// SCC, which the very next instruction must use. It has still to be inverted if the condition says so.
    pub(crate) fn scc(&mut self, condition: Condition) -> Source {
        self.emit(condition.opcode, None, &condition.operands)[0]
    }

    fn scalar_select(&mut self, condition: Condition, mut choices: [Source; 2]) -> Source {
        if condition.inverted {
            choices.reverse();
        }
        let key = [condition.operands, choices];
        self.reuse_or(Computation::ScalarSelect(condition.opcode), key.as_flattened(), |builder| {
            let opcode = if builder.program.size_of(choices[0]) == 1 { s_cselect_b32 } else { s_cselect_b64 };
            let scc = builder.scc(condition);
            builder.fresh(opcode, &[choices[0], choices[1], scc])
        })
    }

    pub(crate) fn mask_of(&mut self, condition: Condition) -> Source {
        let mask = self.scalar_select(condition, [self.boolean(true), self.boolean(false)]);
        self.conditions.extend(mask.register().map(|mask| (mask, condition)));
        mask
    }

    fn logic(&mut self, opcodes: [Opcode; 2], operands: &[Source], is_zero_when_inactive: bool) -> Source {
        let opcode = self.wave.pick(opcodes[0], opcodes[1]);
        let mask =
            if operands.contains(&self.exec()) { self.fresh(opcode, operands) } else { self.pure(opcode, operands) };
        let Some(value) = mask.register() else { return mask };
        if is_zero_when_inactive {
            self.facts[value].zero_outside = self.active.id;
        }
        if operands.iter().all(|&operand| self.is_uniform_mask(operand)) {
            self.mark_uniform_mask(value);
        }
        mask
    }

    pub(crate) fn not(&mut self, mask: Source) -> Source {
        match (as_constant(mask), self.known_condition(mask)) {
            (Some(bits), _) => self.mask_constant(!bits),
            (_, Some(condition)) => self.mask_of(Condition { inverted: !condition.inverted, ..condition }),
            _ => self.negated(mask).unwrap_or_else(|| self.logic([s_not_b32, s_not_b64], &[mask], false)),
        }
    }

    /// What `mask` is the negation of.
    fn negated(&self, mask: Source) -> Option<Source> {
        self.definition(mask)
            .and_then(|(not, operands)| matches!(not.opcode, s_not_b32 | s_not_b64).then(|| operands[0]))
    }

    pub(crate) fn and(&mut self, a: Source, b: Source) -> Source {
        let is_masked = self.is_zero_when_inactive(a) || self.is_zero_when_inactive(b);
        match (self.as_boolean(a), self.as_boolean(b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (Some(false), _) | (_, Some(true)) => a,
            _ if self.is_uniform_mask(a) && !self.is_uniform_mask(b) => self.select_mask(a, b, self.boolean(false)),
            _ if self.is_uniform_mask(b) && !self.is_uniform_mask(a) => self.select_mask(b, a, self.boolean(false)),
            _ => self.logic([s_and_b32, s_and_b64], &[a, b], is_masked),
        }
    }

    pub(crate) fn and_not(&mut self, a: Source, b: Source) -> Source {
        match self.as_boolean(b) {
            Some(b) => self.and(a, self.boolean(!b)),
            None => self.logic([s_andn2_b32, s_andn2_b64], &[a, b], self.is_zero_when_inactive(a)),
        }
    }

    pub(crate) fn or(&mut self, a: Source, b: Source) -> Source {
        match (self.as_boolean(a), self.as_boolean(b)) {
            (Some(false), _) | (_, Some(true)) => b,
            (Some(true), _) | (_, Some(false)) => a,
            _ if self.is_uniform_mask(a) && !self.is_uniform_mask(b) => self.select_mask(a, self.boolean(true), b),
            _ if self.is_uniform_mask(b) && !self.is_uniform_mask(a) => self.select_mask(b, self.boolean(true), a),
            _ => self.logic(
                [s_or_b32, s_or_b64],
                &[a, b],
                self.is_zero_when_inactive(a) && self.is_zero_when_inactive(b),
            ),
        }
    }

    pub(crate) fn xor(&mut self, a: Source, b: Source) -> Source {
        self.logic([s_xor_b32, s_xor_b64], &[a, b], self.is_zero_when_inactive(a) && self.is_zero_when_inactive(b))
    }

    /// The active lanes in which `mask` is set.
    pub(crate) fn only_active(&mut self, mask: Source) -> Source {
        let opposite = self
            .negated(mask)
            .filter(|&inner| self.is_zero_when_inactive(inner))
            .and_then(|inner| self.definition(inner));
        let comparison = opposite.and_then(|(compare, operands)| {
            Some((Hardware { opcode: compare.opcode.inverted()?, ..compare }, operands))
        });
        match comparison {
            Some((compare, operands)) => self.fresh(compare, &operands),
            None if self.is_zero_when_inactive(mask) => mask,
            None => self.and(mask, self.active.mask),
        }
    }

    pub(crate) fn select_mask(&mut self, mask: Source, yes: Source, no: Source) -> Source {
        let is_undefined = |source| matches!(source, Source::Undefined { .. });
        match (self.known_condition(mask), self.as_boolean(yes), self.as_boolean(no)) {
            _ if is_undefined(yes) || yes == no => no,
            _ if is_undefined(no) => yes,
            (Some(condition), ..) => {
                let chosen = self.scalar_select(condition, [yes, no]);
                let Some(value) = chosen.register() else { return chosen };
                if self.is_zero_when_inactive(yes) && self.is_zero_when_inactive(no) {
                    self.facts[value].zero_outside = self.active.id;
                }
                if self.is_uniform_mask(yes) && self.is_uniform_mask(no) {
                    self.mark_uniform_mask(value);
                }
                chosen
            }
            (_, Some(true), _) => self.or(mask, no),
            (_, _, Some(true)) => {
                let other = self.not(mask);
                self.or(other, yes)
            }
            _ => {
                let (yes, no) =
                    (self.and(mask, yes), if no == self.boolean(false) { no } else { self.and_not(no, mask) });
                self.or(yes, no)
            }
        }
    }

    /// `yes` where `mask` is set, and `no` elsewhere.
    pub(crate) fn select(&mut self, mask: Source, yes: Source, no: Source) -> Source {
        if let Some(inner) = self.negated(mask) {
            return self.select(inner, no, yes);
        }
        let chosen = match (self.as_boolean(mask), self.known_condition(mask)) {
            (Some(is_set), _) => return if is_set { yes } else { no },
            (_, Some(condition)) if self.are_scalar(&[yes, no]) => self.scalar_select(condition, [yes, no]),
            _ if self.program.size_of(yes) == 1 => self.pure(v_cndmask_b32, &[no, yes, mask]),
            _ => return self.by_halves([yes, no], |builder, [yes, no]| builder.select(mask, yes, no)),
        };
        self.with_leading_zeros(chosen, self.leading_zeros(yes).min(self.leading_zeros(no)))
    }

    /// Compares two values whose unused upper bits have been dealt with.
    pub(crate) fn compare(&mut self, compared: Type, outcomes: u8, a: Source, b: Source) -> Option<Source> {
        let scalar = Opcode::comparison(Format::Sopc, compared, outcomes)
            .filter(|opcode| opcode.exists_on(self.generation) && self.are_scalar(&[a, b]));
        Some(match scalar {
            Some(opcode) => self.mask_of(Condition::new(
                opcode,
                if a == constant(0) && outcomes & LT == (outcomes & GT) >> 2 { [b, a] } else { [a, b] },
            )),
            None => self.pure(Opcode::comparison(Format::Vopc, compared, outcomes)?, &[a, b]),
        })
    }

    pub(crate) fn is_not_zero(&mut self, word: Source) -> Source {
        self.compare(Type::U32, LT | GT, word, constant(0)).expect("both units compare words")
    }

    pub(crate) fn is_equal(&mut self, a: Source, b: Source) -> Source {
        self.compare(Type::U32, EQ, a, b).expect("both units compare words")
    }
}
