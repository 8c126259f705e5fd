//! Where a shader finds what the driver gives it, and leaves what the driver takes. `docs/agx.md` has the whole ABI.

use crate::isa::Span;

/// `u0_u1`: the address of the root table.
pub(crate) const ROOT_TABLE: Span = Span { first: 0, halves: 4 };
/// `u2_u3`: the address of descriptor set 0.
pub(crate) const DESCRIPTOR_SET: Span = Span { first: 4, halves: 4 };

/// In the root table: the address of the three workgroup counts, and then the base workgroup.
pub(crate) const ROOT_GROUP_COUNTS: u32 = 72;
/// In the root table: the first vertex of a draw, its base instance and its index.
pub(crate) const ROOT_FIRST_VERTEX: u32 = 96;
pub(crate) const ROOT_BASE_INSTANCE: u32 = 100;
pub(crate) const ROOT_DRAW_ID: u32 = 104;
/// In the root table: the push constants.
pub(crate) const ROOT_PUSH_CONSTANTS: u32 = 488;

/// The bytes of a buffer's descriptor: its address, then its size.
pub(crate) const BUFFER_DESCRIPTOR_BYTES: u32 = 16;
pub(crate) const BUFFER_SIZE_OFFSET: u32 = 8;

/// The bytes of memory that a threadgroup can share.
pub(crate) const THREADGROUP_MEMORY_BYTES: usize = 32 * 1024;
pub(crate) const MAX_THREADS_PER_GROUP: u32 = 1024;

/// The most that an immediate offset reaches.
pub(crate) const MAX_STACK_BYTES: u32 = 32 * 1024;
/// The compiler adds no uniforms below this half, whatever the shader reads.
pub(crate) const DRIVER_UNIFORM_HALVES: u16 = 16;

// The registers that a vertex shader starts with, by their first half.
pub(crate) const TESS_COORD: u16 = 4;
/// Only where Asahi runs a vertex shader as a compute shader.
pub(crate) const VERTEX_ID_ZERO_BASE: u16 = 8;
/// Or the patch, in an evaluation shader.
pub(crate) const VERTEX_ID: u16 = 10;
pub(crate) const INSTANCE_ID: u16 = 12;
/// Four registers for each attribute.
pub(crate) const ATTRIBUTES: u16 = 16;

// The registers that a fragment shader leaves to the epilog, by their first half.
pub(crate) const SAMPLE_MASK: u16 = 2;
pub(crate) const DEPTH: u16 = 4;
pub(crate) const STENCIL: u16 = 6;
/// Four registers for each render target.
pub(crate) const COLOURS: u16 = 8;

/// Sampler state 0 is for texel fetches, so sampler 0 of generic NIR comes after it.
pub(crate) const FIRST_SAMPLER_STATE: u32 = 1;

/// What Asahi asks `stack_adjust` for, to have so many bytes of stack.
pub(crate) fn stack_words(bytes: u32) -> u32 {
    (bytes.div_ceil(4) + 10).next_multiple_of(4)
}
