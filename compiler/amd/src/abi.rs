//! What a shader finds in its registers and in memory when it starts. `docs/amd.md` describes it in full.

/// The high half of every 32-bit address.
pub(crate) const ADDRESS_HIGH: u32 = 0xffff_8000;
pub(crate) const BUFFER_DESCRIPTOR_BYTES: u32 = 16;
/// The last word of the descriptor of a plain buffer, whose bounds are in bytes.
pub(crate) const RAW_BUFFER: u32 = 0x3101_6fac;

/// The SGPR pair that points to the driver's [`table`].
pub(crate) const DRIVER_TABLE: u8 = 0;
/// The SGPR with the 32-bit address of descriptor set 0.
pub(crate) const DESCRIPTOR_SET: u8 = 2;

/// Offsets into the driver's table.
pub(crate) mod table {
    pub(crate) const SCRATCH_BASE: u32 = 0;
    pub(crate) const WORKGROUP_COUNT: u32 = 16;
    /// The 32-bit address of each set.
    pub(crate) const DESCRIPTOR_SETS: u32 = 128;
    pub(crate) const PUSH_CONSTANTS: u32 = 256;
    pub(crate) const BYTES: u32 = 1024;
}

/// The SGPRs of a compute shader. Its local id is in the first three VGPRs.
pub(crate) mod compute {
    pub(crate) const WORKGROUP_ID: u8 = 3;
    /// The workgroup's count of waves in the low six bits, and this wave's index in five more.
    pub(crate) const WAVE_INFO: u8 = 6;
    pub(crate) const WAVE_INDEX_SHIFT: u32 = 20;
    pub(crate) const SCRATCH_OFFSET: u8 = 7;
}
