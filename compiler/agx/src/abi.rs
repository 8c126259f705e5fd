//! Where a shader finds what the driver gives it, and leaves what the driver takes. `docs/agx.md` has the whole ABI.

use crate::isa::Span;

/// `u0_u1`: the address of the root table.
pub(crate) const ROOT_TABLE: Span = Span { first: 0, halves: 4 };
/// `u2_u3`: the address of descriptor set 0.
pub(crate) const DESCRIPTOR_SET: Span = Span { first: 4, halves: 4 };

/// In the root table: the address of the three workgroup counts.
pub(crate) const ROOT_GROUP_COUNTS: u32 = 72;
/// In the root table: the three coordinates of the first workgroup.
pub(crate) const ROOT_BASE_GROUP: u32 = 80;

/// The bytes of a buffer's descriptor: its address, then its size.
pub(crate) const BUFFER_DESCRIPTOR_BYTES: u32 = 16;
pub(crate) const BUFFER_SIZE_OFFSET: u32 = 8;

/// The bytes of memory that a threadgroup can share.
pub(crate) const THREADGROUP_MEMORY_BYTES: usize = 32 * 1024;
pub(crate) const MAX_THREADS_PER_GROUP: u32 = 1024;
