//! The hardware's numbers for the targets of an export, and the `flags` of NIR's `export_amd`.

/// The colours start at 0.
pub(crate) const DEPTH: u32 = 8;
/// Only RDNA2 has this and the parameters.
pub(crate) const NULL_TARGET: u32 = 9;
pub(crate) const FIRST_POSITION: u32 = 12;
pub(crate) const LAST_POSITION: u32 = 16;
pub(crate) const PRIMITIVE: u32 = 20;
/// After RDNA2, a dual-source blend has targets of its own.
pub(crate) const DUAL_SOURCES: [u32; 2] = [21, 22];
pub(crate) const FIRST_PARAMETER: u32 = 32;

pub(crate) const COMPRESSED: u32 = 1;
pub(crate) const DONE: u32 = 2;
pub(crate) const VALID_MASK: u32 = 4;
