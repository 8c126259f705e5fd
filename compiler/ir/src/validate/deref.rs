//! Deref chains: each link against its variable or its parent.

use super::{Checked, Checker, Problem};
use crate::attribute::Mode;
use crate::{
    Code, Deref, DerefKind, Indices, Instr, Member, Modes, Numeric, Op, Place, Shape, Src, Type, TypeKind, Var,
    Variable,
};

/// Where some release allows an array deref of a vector.
const INDEXABLE_VECTORS: Mode = Mode::GENERIC
    .union(Mode::UBO)
    .union(Mode::SSBO)
    .union(Mode::PUSH_CONST)
    .union(Mode::TASK_PAYLOAD)
    .union(Mode::SHADER_OUT)
    .union(Mode::SYSTEM_VALUE);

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
        let (code, message) = if variable.line.is_some() && !self.globals.contains(&var) && !self.locals.contains(&var)
        {
            (Code::UndefinedVariable, format!("`{name}` is not declared for this function"))
        } else if !self.may_have_mode(variable, &deref.modes) {
            (Code::Mode, format!("`{name}` has the mode `{}`, not `{}`", variable.mode, deref.modes))
        } else if !may_match(&deref.ty, &variable.ty) {
            (Code::Type, format!("`{name}` has the type `{}`, not `{}`", variable.ty, deref.ty))
        } else {
            return Ok(());
        };
        let problem = self.at_deref(code, instr, message);
        Err(Problem { related: vec![(Place::Var(var), format!("`{name}` is declared here"))], ..problem })
    }

    /// Whether the declaration says that the variable has these modes, or leaves it open.
    fn may_have_mode(&self, variable: &Variable, modes: &Modes) -> bool {
        if variable.mode.known().is_none() || !variable.has_known_mode() {
            return true;
        }
        // Temporaries print no mode. Only the `impl` around a declaration tells, and a fragment may lack that.
        variable.mode == *modes || self.body.is_fragment() && variable.mode.is_temporary() && modes.is_temporary()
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
            return Err(self.against_parent(Code::Mode, instr, message));
        }
        self.check_alignment(instr, indices, true)
    }

    fn check_step(&self, instr: Instr, deref: &Deref) -> Checked {
        let (src, pointer) = (self.body.src(instr, 0), self.body.source(instr, 0));
        let parent = self.deref_source(src)?;
        self.expect_result(instr, self.shape(pointer), || format!("like its parent, {} has", self.opcode(instr)))?;
        if let Some(index) = self.body.srcs(instr).nth(1) {
            self.expect_source(index, Shape::scalar(self.body.shape(instr).bits), || {
                format!("the index of this {} needs", self.opcode(instr))
            })?;
        }
        let Some(parent) = parent else { return Ok(()) };
        match &deref.kind {
            _ if parent.modes != deref.modes => {
                let (name, wanted, actual) = (self.name(pointer), &parent.modes, &deref.modes);
                let message = format!("{name} has the mode `{wanted}`, so this cannot have `{actual}`");
                Err(self.against_parent(Code::Mode, instr, message))
            }
            DerefKind::PtrAsArray => self.check_stride(instr, parent),
            _ if !parent.ty.is_understood() => Ok(()),
            DerefKind::Struct(name) => self.check_member(instr, name, &deref.ty, &parent.ty),
            _ => self.check_element(instr, deref, &parent.ty),
        }
    }

    fn check_stride(&self, instr: Instr, parent: &Deref) -> Checked {
        if matches!(parent.kind, DerefKind::Array | DerefKind::PtrAsArray | DerefKind::Cast(_)) {
            return Ok(());
        }
        let (opcode, name, kind) = (self.opcode(instr), self.name(self.body.source(instr, 0)), parent.kind.name());
        let message = format!("{opcode} needs a stride from an array deref or a cast, but {name} is a `{kind}`");
        Err(self.at_src(Code::Deref, self.body.src(instr, 0), message))
    }

    fn check_member(&self, instr: Instr, name: &str, ty: &Type, parent: &Type) -> Checked {
        if parent.is_array() || parent.numeric().is_some() {
            return Err(self.wrong_parent(instr, "a struct", parent));
        }
        let Some(members) = parent.members() else { return Ok(()) };
        // Members may share a name, or have none.
        let mut namesakes = members.iter().filter(|member| member.name == name);
        if namesakes.clone().any(|member| may_match(&member.ty, ty)) {
            return Ok(());
        }
        Err(match namesakes.next() {
            Some(Member { ty: declared, .. }) => {
                let message = format!("`{name}` of `{parent}` has the type `{declared}`, not `{ty}`");
                self.against_parent(Code::Type, instr, message)
            }
            None => self.at_src(Code::Deref, self.body.src(instr, 0), format!("`{parent}` has no member `{name}`")),
        })
    }

    fn check_element(&self, instr: Instr, deref: &Deref, parent: &Type) -> Checked {
        let Deref { modes, ty, .. } = deref;
        let is_vector = parent.numeric().is_some_and(Numeric::is_vector);
        match parent.element() {
            None if matches!(parent.kind(), TypeKind::CooperativeMatrix(_)) => Ok(()),
            None => Err(self.wrong_parent(instr, "an array, matrix or vector", parent)),
            _ if is_vector && modes.known().is_some_and(|modes| !modes.intersects(INDEXABLE_VECTORS)) => {
                Err(self.wrong_parent(instr, &format!("an array or matrix in `{modes}` memory"), parent))
            }
            Some((element, _)) if !may_match(&element, ty) => {
                let message = format!("an element of `{parent}` has the type `{element}`, not `{ty}`");
                Err(self.against_parent(Code::Type, instr, message))
            }
            Some(_) => Ok(()),
        }
    }

    fn wrong_parent(&self, instr: Instr, needed: &str, parent: &Type) -> Problem {
        let (opcode, name) = (self.opcode(instr), self.name(self.body.source(instr, 0)));
        let message = format!("{opcode} needs {needed}, but {name} has the type `{parent}`");
        self.at_src(Code::Deref, self.body.src(instr, 0), message)
    }

    fn against_parent(&self, code: Code, instr: Instr, message: String) -> Problem {
        self.with_definition(self.at_deref(code, instr, message), self.body.source(instr, 0))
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

pub(super) fn may_match(a: &Type, b: &Type) -> bool {
    a.matches(b) || !a.is_understood() || !b.is_understood()
}
