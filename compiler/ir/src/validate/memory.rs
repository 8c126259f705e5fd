//! Access through derefs, and registers.

use super::deref::may_match;
use super::{Checked, Checker, Problem};
use crate::attribute::Mode;
use crate::ops::{Intrinsic, IntrinsicIndex, Kind};
use crate::{Code, Deref, Indices, Instr, Place, Src};

impl Checker<'_> {
    /// `@load_deref` and `@store_deref`.
    pub(super) fn check_deref_access(&self, instr: Instr) -> Checked {
        let (pointer, stored) = (self.body.src(instr, 0), self.body.srcs(instr).nth(1));
        let Some(Deref { ty, .. }) = self.deref_source(pointer)? else { return Ok(()) };
        let Some(mut shape) = ty.shape() else {
            // GL loads subroutine handles and bindless samplers whole, and the text shows only their type's name.
            let is_opaque = !ty.is_array() && ty.scalar().is_none() && self.may_be_opaque(self.body[pointer].value);
            let message = format!(
                "{} needs a scalar or vector, but {} has the type `{ty}`",
                self.opcode(instr),
                self.name(self.body[pointer].value)
            );
            return if is_opaque || !ty.is_understood() {
                stored.map_or(Ok(()), |_| self.check_writable(pointer))
            } else {
                Err(self.at_src(Code::Type, pointer, message))
            };
        };
        // A boolean may have been lowered to 32 bits.
        if ty.scalar().is_some_and(|scalar| scalar.kind == Kind::Bool)
            && self.body.shape(stored.map_or(instr, |src| self.body[src].value)).bits == 32
        {
            shape.bits = 32;
        }
        let Some(stored) = stored else {
            return self.expect_result(instr, shape, || format!("a load of `{ty}` gives"));
        };
        self.expect_source(stored, shape, || format!("a store of `{ty}` needs"))?;
        self.check_writable(pointer)
    }

    fn may_be_opaque(&self, pointer: crate::Value) -> bool {
        self.body.op(pointer).deref().is_some_and(|deref| {
            deref.modes.is(Mode::UNIFORM) && deref.ty.members().is_none() || deref.ty.resource().is_some()
        })
    }

    pub(super) fn check_deref_copy(&self, instr: Instr) -> Checked {
        let (to, from) = (self.body.src(instr, 0), self.body.src(instr, 1));
        if let (Some(destination), Some(source)) = (self.deref_source(to)?, self.deref_source(from)?)
            && !may_match(&destination.ty, &source.ty)
        {
            let message =
                format!("`@copy_deref` needs one type on both sides, not `{}` and `{}`", destination.ty, source.ty);
            return Err(self.with_definition(self.at_src(Code::Type, from, message), self.body[to].value));
        }
        self.check_writable(to)
    }

    fn check_writable(&self, pointer: Src) -> Checked {
        // Mesa doesn't count push constants among the read-only modes.
        match self
            .deref_source(pointer)?
            .filter(|deref| deref.modes.is_read_only() && !deref.modes.is(Mode::PUSH_CONST))
        {
            Some(deref) => Err(self.at_src(Code::Mode, pointer, format!("`{}` memory is read-only", deref.modes))),
            None => Ok(()),
        }
    }

    pub(super) fn check_register_declaration(&self, instr: Instr, indices: &Indices) -> Checked {
        if self.body.block_of(instr) != Some(self.body.entry()) && !self.body.is_fragment() {
            return Err(Problem::new(
                Code::Register,
                Place::Opcode(self.func, instr),
                "`@decl_reg` belongs in the function's first block",
            ));
        }
        match indices.num_array_elems().known().map(u32::cast_signed) {
            Some(..0) => Err(self.at_index(
                Code::Register,
                instr,
                IntrinsicIndex::num_array_elems,
                "a register's length cannot be negative",
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn check_register_access(&self, instr: Instr) -> Checked {
        let is_load = self.body[instr].def.is_some();
        let handle = self.body.src(instr, usize::from(!is_load));
        let register = self.body[handle].value;
        if self.definition(register).is_some_and(|op| op.intrinsic() != Some(Intrinsic::decl_reg)) {
            let message = format!(
                "{} needs a `@decl_reg` here, but {} comes from {}",
                self.opcode(instr),
                self.name(register),
                self.opcode(register)
            );
            return Err(self.at_src(Code::Register, handle, message));
        }
        let shape = self.body.register_shape(register).unwrap_or_default();
        let holds = || format!("the register {} holds", self.name(register));
        let checked = if is_load {
            self.expect_result(instr, shape, holds)
        } else {
            self.expect_source(self.body.src(instr, 0), shape, holds)
        };
        checked.map_err(|problem| self.with_definition(Problem { code: Code::Register, ..problem }, register))
    }
}
