//! Why an instruction cannot be selected.

use std::fmt::Display;

use nir_backend::Error;
use nir_ir::attribute::AttributeError;
use nir_ir::{Body, Index, Instr};

pub(super) enum Refusal {
    /// The target has no code for the opcode.
    Opcode,
    /// It has none for this form of the opcode, such as "at 8 bits".
    Form(String),
    /// A fact that the text doesn't give, such as "the binding".
    Missing(&'static str),
    Attribute(AttributeError),
    /// Shared code has named the instruction already.
    Named(Error),
}

impl Refusal {
    pub(super) fn form(how: impl Display) -> Self {
        Self::Form(how.to_string())
    }

    /// What the instruction uses is on other generations only.
    pub(super) fn lowered_for(generations: &str) -> Self {
        Self::form(format_args!("as lowered for {generations}"))
    }

    /// The target has no code for this value of an index.
    pub(super) fn index(index: Index) -> Self {
        Self::attribute(index)
    }

    pub(super) fn attribute(spelling: impl Display) -> Self {
        Self::Attribute(AttributeError::Unsupported(spelling.to_string().into()))
    }

    /// The error that names `instr` and its line.
    pub(super) fn at(self, body: &Body, instr: Instr) -> Error {
        let (name, line) = (body.op(instr).name(), body[instr].line);
        match self {
            Self::Opcode => Error::unsupported(line, name),
            Self::Form(how) => Error::at(body, instr, format_args!("{how} is not supported on this target")),
            Self::Missing(fact) => Error::new(line, format!("the text does not give {fact} of this `{name}`")),
            Self::Attribute(why) => Error::at(body, instr, why),
            Self::Named(error) => error,
        }
    }
}

impl From<AttributeError> for Refusal {
    fn from(why: AttributeError) -> Self {
        Self::Attribute(why)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Named(error)
    }
}

/// The `value` of an `index`, if it is from 0 to just below `limit`.
pub(super) fn below<T: Copy + TryInto<u32>>(limit: u32, index: fn(T) -> Index, value: T) -> Result<u32, Refusal> {
    match value.try_into() {
        Ok(number) if number < limit => Ok(number),
        _ => Err(Refusal::index(index(value))),
    }
}
