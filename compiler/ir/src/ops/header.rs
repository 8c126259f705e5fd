//! The keys of a shader's header.

include!(concat!(env!("OUT_DIR"), "/header.rs"));

/// What kind of value a key has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderForm {
    Text,
    Flag,
    Count,
    /// A set of small numbers: `0x60`, `0x00000840'00000000` or `15-16,18`.
    Bits,
    Stage,
    Primitive,
    Interpolation,
    /// `64, 1, 1`, perhaps with `(variable)`.
    Size,
    /// `{4, 0, 0, 0}`
    List,
    /// `{0xfd6b4751, 0xd104bb0c}`
    Hash,
}

impl HeaderKey {
    pub(crate) fn form(self) -> HeaderForm {
        FACTS[self as usize]
    }
}
