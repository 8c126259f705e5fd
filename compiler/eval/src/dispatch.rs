//! One launch of a compute shader, as the interpreter and the emulators all take it.

use std::collections::BTreeMap;

/// How many workgroups to run, and the memory that they work on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dispatch {
    /// Workgroups in x, y and z.
    pub groups: [u32; 3],
    /// Buffer contents by binding number, changed in place.
    pub buffers: BTreeMap<u32, Vec<u8>>,
}

impl Dispatch {
    /// The number of the buffer that holds the push constants, or an OpenCL kernel's arguments.
    pub const PUSH_CONSTANTS: u32 = u32::MAX;

    /// Where the interpreter has a buffer in global memory.
    pub fn address_of(binding: u32) -> u64 {
        u64::from(binding.wrapping_add(1)) << 32
    }
}
