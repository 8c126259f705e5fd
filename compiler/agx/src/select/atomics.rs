//! Atomics on one word. Those that the hardware lacks are a loop around a compare-and-swap.

use nir_backend::Source;
use nir_ir::attribute::AtomicOp;
use nir_ir::ops::{Intrinsic, SourceRole, Vendor};
use nir_ir::{Indices, Stage};

use super::memory::{Access, Address};
use super::{Result, Selector};
use crate::builder::Builder;
use crate::isa::settings::IntegerCondition::{UnsignedGreater, UnsignedLess};
use crate::isa::settings::{Atomic, FloatCondition, SpecialRegister};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{constant, immediate};

/// What replaces the old value, given that, the data and the expected value.
type Update = fn(&mut Builder, [Source; 3]) -> Source;

enum Method {
    Native(Atomic),
    Loop(Update),
}

fn method(op: AtomicOp) -> Option<Method> {
    use Method::{Loop, Native};
    Some(match op {
        AtomicOp::Iadd => Native(Atomic::Add),
        AtomicOp::Isub => Native(Atomic::Subtract),
        AtomicOp::Imin => Native(Atomic::SignedMin),
        AtomicOp::Umin => Native(Atomic::UnsignedMin),
        AtomicOp::Imax => Native(Atomic::SignedMax),
        AtomicOp::Umax => Native(Atomic::UnsignedMax),
        AtomicOp::Iand => Native(Atomic::And),
        AtomicOp::Ior => Native(Atomic::Or),
        AtomicOp::Ixor => Native(Atomic::Xor),
        AtomicOp::Xchg => Native(Atomic::Exchange),
        AtomicOp::Cmpxchg => Native(Atomic::CompareExchange),
        AtomicOp::Fadd => Loop(|code, [old, data, _]| code.compute(Opcode::FloatAdd, 2, [old, data])),
        AtomicOp::Fmin => Loop(|code, [old, data, _]| code.float_extreme(true, true, [old, data])),
        AtomicOp::Fmax => Loop(|code, [old, data, _]| code.float_extreme(false, true, [old, data])),
        AtomicOp::Fcmpxchg => Loop(|code, [old, data, expected]| {
            code.choose_by_float(FloatCondition::Equal, [old, expected], [data, old])
        }),
        AtomicOp::IncWrap => Loop(|code, [old, limit, _]| {
            let next = code.add_constant(old, 1);
            code.choose(UnsignedLess, [old, limit], [next, constant(0, 2)])
        }),
        AtomicOp::DecWrap => Loop(|code, [old, limit, _]| {
            let next = code.compute(Opcode::Subtract, 2, [old, immediate(1)]);
            code.choose(UnsignedGreater, [limit, next], [next, limit])
        }),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, address: Address, intrinsic: Intrinsic, indices: &Indices) -> Result<Source> {
        self.require_bits(self.result().bits, &[32])?;
        let op = self.required(indices.atomic_op())?;
        let method = method(op).ok_or_else(|| self.error(format_args!("is not supported with `{op}`")))?;
        if self.result().components != 1 {
            return Err(self.error("is not supported on vectors"));
        }
        if let Some(alu) = op.alu() {
            self.require_float_mode(alu, 32)?;
        }
        let source = |role| intrinsic.source_with(role).map(|index| self.scalar(index));
        let data = source(SourceRole::Data).ok_or_else(|| self.unsupported())?;
        let expected = source(SourceRole::Expected).unwrap_or(data);
        let (operation, place) = self.locate(Access::Atomic, address, 4, 0);
        let issue = |code: &mut Builder, atomic: Atomic, data: &[Source]| {
            let operation: Operation = operation.with(Setting::Atomic, atomic).with(Setting::Returns, true);
            let data = code.collect(data);
            code.compute(operation.with(Setting::Wide, true), 2, [data].into_iter().chain(place.iter().copied()))
        };
        // The hardware drops a helper's stores, but not its atomics. Asahi's own NIR has this test already.
        let has_helpers = self.stage == Stage::Fragment
            && intrinsic.vendor() != Some(Vendor::Agx)
            && !matches!(address, Address::Threadgroup(_));
        let is_converged = self.is_at_top_level() && !has_helpers;
        let run = |code: &mut Builder| match method {
            Method::Native(Atomic::CompareExchange) => issue(code, Atomic::CompareExchange, &[data, expected]),
            Method::Native(atomic) => issue(code, atomic, &[data]),
            // The first guess may be wrong. A swap that fails tells the right one.
            Method::Loop(update) => code.repeat(is_converged, constant(0, 2), |code, guess| {
                let new = update(code, [guess, data, expected]);
                let old = issue(code, Atomic::CompareExchange, &[new, guess]);
                (old, code.equals(old, guess))
            }),
        };
        if !has_helpers {
            return Ok(run(&mut self.code));
        }
        let is_not_helper = self.code.special(SpecialRegister::IsNotHelper, 2);
        Ok(self.code.when(is_not_helper, run))
    }
}
