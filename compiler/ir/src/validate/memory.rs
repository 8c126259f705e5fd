//! Deref chains, access through them, and registers.

use super::{Checked, Checker, Problem};
use crate::attribute::Mode;
use crate::ops::{Intrinsic, IntrinsicIndex, Kind};
use crate::{Code, Deref, DerefKind, Indices, Instr, Op, Place, Shape, Src, Type, TypeKind, Var};

impl<'a> Checker<'a> {
    pub(super) fn check_deref(&self, instr: Instr, deref: &Deref) -> Checked {
        let expected_sources = match deref.kind {
            DerefKind::Var(_) => 0,
            DerefKind::Array | DerefKind::PtrAsArray => 2,
            _ => 1,
        };
        self.expect_source_count(instr, expected_sources)?;
        match &deref.kind {
            DerefKind::Var(var) => self.check_deref_of_variable(instr, deref, *var),
            DerefKind::Cast(indices) => self.check_cast(instr, deref, indices),
            _ => self.check_step(instr, deref),
        }
    }

    fn check_deref_of_variable(&self, instr: Instr, deref: &Deref, var: Var) -> Checked {
        let variable = &self.shader.variables[var];
        let name = &variable.name;
        // Temporaries print no mode. Only the `impl` around a declaration tells, and a fragment may lack that.
        let is_either = || variable.mode.is_temporary() && deref.modes.is_temporary() && self.shader.is_fragment();
        let (code, message) = if variable.line.is_some() && !self.globals.contains(&var) && !self.locals.contains(&var)
        {
            (Code::UndefinedVariable, format!("`{name}` is not declared for this function"))
        } else if variable.mode.known().is_none() {
            return Ok(());
        } else if deref.modes != variable.mode && variable.has_known_mode() && !is_either() {
            (Code::Mode, format!("`{name}` has the mode `{}`, not `{}`", variable.mode, deref.modes))
        } else if !may_match(&deref.ty, &variable.ty) {
            (Code::Type, format!("`{name}` has the type `{}`, not `{}`", variable.ty, deref.ty))
        } else {
            return Ok(());
        };
        let problem = self.at_deref(code, instr, message);
        Err(Problem { related: vec![(Place::Var(var), format!("`{name}` is declared here"))], ..problem })
    }

    fn check_cast(&self, instr: Instr, cast: &Deref, indices: &Indices) -> Checked {
        let Some(modes) = cast.modes.known() else { return self.check_alignment(instr, indices, true) };
        if modes.iter().count() > 1 && !Mode::GENERIC.contains(modes) {
            let message = format!("only a generic pointer may have several modes, and `{}` is not one", cast.modes);
            return Err(self.at_deref(Code::Mode, instr, message));
        }
        let pointer = self.body.source(instr, 0);
        if let Some(Op::Deref(parent)) = self.definition(pointer)
            && parent.modes.known().is_some_and(|parent| !modes_of_a_cast(parent).intersects(modes))
        {
            let (name, from, to) = (self.name(pointer), &parent.modes, &cast.modes);
            let message = format!("a cast cannot turn the mode `{from}` of {name} into `{to}`");
            return Err(self.with_definition(self.at_deref(Code::Mode, instr, message), pointer));
        }
        self.check_alignment(instr, indices, true)
    }

    fn check_step(&self, instr: Instr, deref: &Deref) -> Checked {
        let (src, pointer, opcode) = (self.body.src(instr, 0), self.body.source(instr, 0), self.opcode(instr));
        let parent = self.deref_source(src)?;
        self.expect_result(instr, self.shape(pointer), || format!("like its parent, {opcode} has"))?;
        if let Some(index) = self.body.srcs(instr).nth(1) {
            self.expect_source(index, Shape::scalar(self.body.shape(instr).bits), || {
                format!("the index of this {opcode} needs")
            })?;
        }
        let Some(parent) = parent else { return Ok(()) };
        let (name, element) = (self.name(pointer), parent.ty.element());
        let wrong_parent = |needed| {
            Err(self.at_src(
                Code::Deref,
                src,
                format!("{opcode} needs {needed}, but {name} has the type `{}`", parent.ty),
            ))
        };
        let (code, message) = match (&deref.kind, element) {
            _ if parent.modes != deref.modes => {
                (Code::Mode, format!("{name} has the mode `{}`, so this cannot have `{}`", parent.modes, deref.modes))
            }
            (DerefKind::Struct(_), _) if parent.ty.is_array() || parent.ty.scalar().is_some() => {
                return wrong_parent("a struct");
            }
            _ if !parent.ty.is_understood() || !deref.ty.is_understood() => return Ok(()),
            (DerefKind::Array | DerefKind::Wildcard, None)
                if !matches!(parent.ty.kind(), TypeKind::CooperativeMatrix(_)) =>
            {
                return wrong_parent("an array, matrix or vector");
            }
            (DerefKind::Array | DerefKind::Wildcard, Some((element, _))) if !element.matches(&deref.ty) => {
                (Code::Type, format!("an element of `{}` has the type `{element}`, not `{}`", parent.ty, deref.ty))
            }
            (DerefKind::PtrAsArray, _)
                if !matches!(parent.kind, DerefKind::Array | DerefKind::PtrAsArray | DerefKind::Cast(_)) =>
            {
                let message = format!(
                    "{opcode} needs a stride from an array deref or a cast, but {name} is a `{}`",
                    parent.kind.name()
                );
                return Err(self.at_src(Code::Deref, src, message));
            }
            _ => return Ok(()),
        };
        Err(self.with_definition(self.at_deref(code, instr, message), pointer))
    }

    /// The deref that `src` must read. `None` if the text doesn't show it.
    pub(super) fn deref_source(&self, src: Src) -> Result<Option<&'a Deref>, Problem> {
        let value = self.body[src].value;
        match self.definition(value) {
            None => Ok(None),
            Some(Op::Deref(deref)) => Ok(Some(deref)),
            Some(_) => {
                let message = format!(
                    "{} needs a deref here, but {} comes from {}",
                    self.opcode(self.body.user(src)),
                    self.name(value),
                    self.opcode(value)
                );
                Err(self.at_src(Code::Deref, src, message))
            }
        }
    }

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
            return if is_opaque { Ok(()) } else { Err(self.at_src(Code::Type, pointer, message)) };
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

    fn at_deref(&self, code: Code, instr: Instr, message: String) -> Problem {
        Problem::new(
            code,
            if code == Code::Mode { Place::Modes(self.func, instr) } else { Place::Type(self.func, instr) },
            message,
        )
    }
}

/// A cast keeps some of its parent's modes, unless it takes a descriptor from a heap.
fn modes_of_a_cast(parent: Mode) -> Mode {
    match parent {
        Mode::RESOURCE_HEAP => parent | Mode::IMAGE | Mode::UNIFORM | Mode::UBO | Mode::SSBO,
        Mode::SAMPLER_HEAP => parent | Mode::UNIFORM,
        _ => parent,
    }
}

fn may_match(a: &Type, b: &Type) -> bool {
    a.matches(b) || !a.is_understood() || !b.is_understood()
}
