//! Where a shader finds what the driver gives it, and leaves what the driver takes.
//! `docs/reference/agx.md` has the whole ABI.

use nir_ir::ops::Intrinsic::{self, *};

use crate::isa::Span;

/// `u0_u1`: the address of the root table.
pub(crate) const ROOT_TABLE: Span = Span { first: 0, halves: 4 };
/// `u2_u3`: the address of descriptor set 0.
pub(crate) const DESCRIPTOR_SET: Span = Span { first: 4, halves: 4 };

/// `u4_u5`: the address of the texture table, which has the [descriptors](crate::descriptor) of textures and images.
pub(crate) const TEXTURE_TABLE: Span = Span { first: 8, halves: 4 };
/// The first entries of that table are in state registers too.
pub(crate) const TEXTURE_STATES: u64 = 32;
/// In the root table: the address of the three workgroup counts, and then the base workgroup.
pub(crate) const ROOT_GROUP_COUNTS: u32 = 72;
pub(crate) const ROOT_FIRST_VERTEX: u32 = 96;
pub(crate) const ROOT_WORK_DIMENSIONS: u32 = 120;
pub(crate) const ROOT_PATCH_VERTICES: u32 = 124;
/// A byte for each sample, with x in the low half.
pub(crate) const ROOT_SAMPLE_POSITIONS: u32 = 128;
/// The system values that are a word of the root table.
pub(crate) const ROOT_VALUES: [(Intrinsic, u32); 9] = [
    (load_first_vertex, ROOT_FIRST_VERTEX),
    (load_base_instance, 100),
    (load_draw_id, 104),
    (load_base_vertex, 108),
    (load_is_indexed_draw, 112),
    (load_view_index, 116),
    (load_work_dim, ROOT_WORK_DIMENSIONS),
    (load_patch_vertices_in, ROOT_PATCH_VERTICES),
    (load_sample_positions_agx, ROOT_SAMPLE_POSITIONS),
];
/// In the root table: the address of the shader's constant data.
pub(crate) const ROOT_CONSTANT_DATA: u32 = 136;
/// In the root table: the addresses of the three buffers of [records](crate::records).
pub(crate) const ROOT_RECORDS: u32 = 144;
/// In the root table: the push constants, or a kernel's arguments.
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
/// Where the shader runs for each sample, it also starts with that sample's bit here.
pub(crate) const SAMPLE_MASK: u16 = 2;
pub(crate) const DEPTH: u16 = 4;
pub(crate) const STENCIL: u16 = 6;
const COLOURS: u16 = 8;

/// Sampler state 0 is for texel fetches, so sampler 0 of generic NIR comes after it.
pub(crate) const FIRST_SAMPLER_STATE: u32 = 1;

/// Each render target has four registers, in which its components of `halves` lie side by side.
pub(crate) fn colour(target: u16, component: u8, halves: u8) -> u16 {
    COLOURS + 8 * target + u16::from(halves * component)
}

pub(crate) fn root_offset_of(intrinsic: Intrinsic) -> Option<u32> {
    ROOT_VALUES.iter().find(|value| value.0 == intrinsic).map(|value| value.1)
}

/// What Asahi asks `stack_adjust` for, to have so many bytes of stack.
pub(crate) fn stack_words(bytes: u32) -> u32 {
    (bytes.div_ceil(4) + 10).next_multiple_of(4)
}
