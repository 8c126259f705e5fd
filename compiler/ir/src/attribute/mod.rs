//! The types of all that `nir_print` writes besides opcodes and operands: indices, texture attributes, modes and header
//! values. Each type knows its spellings in every release, and nothing else does.
//!
//! A value is known, absent or not understood, which is what [`Decoded`] says. There is no default.

#[macro_use]
mod spelling;

mod control;
mod float_controls;
mod format;
mod io;
mod location;
mod memory;
mod scalars;
mod subgroup;
mod texture;
mod vendor;

use smol_str::SmolStr;

pub use control::{LoopControl, Primitive, SelectionControl};
pub(crate) use float_controls::Layout as FloatModeLayout;
pub use float_controls::{BitSizes, FloatMode};
pub use format::{Channel, ChannelKind, Format};
pub use io::{InterpMode, IoFlags, IoSemantics, Xfb, XfbOutput};
pub use location::{FragResult, Location, Varying, VertexAttribute};
pub use memory::{Access, AtomicOp, DescriptorType, MemorySemantics, Mode, ResourceType, Scope};
pub use scalars::{RoundingMode, ValueType, WriteMask};
pub(crate) use spelling::{Attribute, parse_number};
pub use subgroup::{ReductionOp, SwizzleMask};
pub use texture::{SamplerDim, TexAttributes, TexFlags};
pub use vendor::{MatrixLayout, MatrixSigns, PreambleClass, RayQueryValue, ResourceFlags};

/// What the text says of one attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Decoded<T> {
    Known(T),
    /// With the attribute's name.
    Absent(&'static str),
    /// With the text.
    NotUnderstood(SmolStr),
}

impl<T> Decoded<T> {
    /// For what cannot go on without the value.
    pub fn required(self) -> Result<T, AttributeError> {
        match self {
            Self::Known(value) => Ok(value),
            Self::Absent(name) => Err(AttributeError::Absent(name)),
            Self::NotUnderstood(text) => Err(AttributeError::NotUnderstood(text)),
        }
    }

    /// For an attribute that some releases or some instructions don't have.
    pub fn optional(self) -> Result<Option<T>, AttributeError> {
        match self {
            Self::Absent(_) => Ok(None),
            written => written.required().map(Some),
        }
    }

    /// Likewise, where leaving the attribute out has a meaning of its own.
    pub fn or_if_absent(self, meaning: T) -> Result<T, AttributeError> {
        Ok(self.optional()?.unwrap_or(meaning))
    }

    /// For checks and analyses, which stay silent or assume the worst without the value.
    pub fn known(self) -> Option<T> {
        self.required().ok()
    }
}

/// Why an instruction or a header is refused. The message goes on from its name, as in "`@load_ssbo` has no `access`".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AttributeError {
    #[error("has no `{0}`")]
    Absent(&'static str),
    #[error("has `{0}`, which is not understood")]
    NotUnderstood(SmolStr),
    #[error("has `{0}`, which is not supported here")]
    Unsupported(SmolStr),
}
