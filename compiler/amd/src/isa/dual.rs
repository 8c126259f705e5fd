//! Which two vector ALU instructions can issue as one (VOPD), in wave32 after RDNA2.
//!
//! The halves share the register file's ports, so each source must be in another bank than its counterpart. RDNA4
//! excuses a register that both read, but LLVM 19 does not assemble that, so the rule here is RDNA3's.

use super::Opcode::v_fmaak_f32;
use super::frame::DUAL;
use super::{Access, Form, Generation, Instruction, Operand};

/// The codes from this one on fit only the second half.
const FIRST_ONLY_Y: u32 = 16;
/// By source.
const BANKS: [u8; 3] = [4, 4, 2];

impl Instruction {
    /// Its code as a half, if it can be one.
    fn dual_code(&self) -> Option<u32> {
        let is_scalar = |source: &&Operand| matches!(source, Operand::Scalar(..) | Operand::Literal(_));
        let fits = self.modifiers.form == Form::Native && self.sources.iter().filter(is_scalar).count() <= 1;
        DUAL.iter().find(|(_, opcode)| *opcode == self.opcode && fits).map(|&(code, _)| code)
    }

    pub(crate) fn can_be_half(&self) -> bool {
        self.dual_code().is_some()
    }

    /// The one instruction that does this one and then `next`.
    pub(crate) fn paired_with(&self, next: &Self) -> Option<Self> {
        let (first, second) = (Access::of(self), Access::of(next));
        let has_one_literal = self.literal().zip(next.literal()).is_none_or(|(a, b)| a == b);
        let writes_both_banks = (self.results[0].code() ^ next.results[0].code()) & 1 != 0;
        if !has_one_literal || !writes_both_banks || first.writes.meets(second.reads) {
            return None;
        }
        // On RDNA4, the first half must not overwrite a source of the second.
        let may_trade_places = self.generation < Generation::Rdna4 || !second.writes.meets(first.reads);
        let either_way = |a: &Self, b: &Self| pair(a, b).or_else(|| pair(b, a).filter(|_| may_trade_places));
        either_way(self, next)
            .or_else(|| either_way(&self.with_sources_exchanged()?, next))
            .or_else(|| either_way(self, &next.with_sources_exchanged()?))
    }

    fn with_sources_exchanged(&self) -> Option<Self> {
        let opcode = if self.opcode == v_fmaak_f32 { self.opcode } else { self.opcode.commuted()? };
        let mut exchanged = Self { opcode, ..self.clone() };
        exchanged.sources.swap(0, 1);
        self.source(0).is_vector().then_some(exchanged)
    }

    fn bank(&self, source: usize) -> Option<u8> {
        let operand = if source == 2 && self.opcode.accumulates() { self.results[0] } else { self.source(source) };
        if let Operand::Vector(register, _) = operand { Some(register % BANKS[source]) } else { None }
    }
}

fn pair(x: &Instruction, y: &Instruction) -> Option<Instruction> {
    let collides = |source| x.bank(source).is_some() && x.bank(source) == y.bank(source);
    if x.dual_code()? >= FIRST_ONLY_Y || !y.can_be_half() || (0..BANKS.len()).any(collides) {
        return None;
    }
    let (mut x, mut y) = (x.clone(), y.clone());
    (x.modifiers.form, y.modifiers.form) = (Form::DualX, Form::DualY);
    Some(Instruction { partner: Some(Box::new(y)), ..x })
}
