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
    /// The number of the buffer that `load_constant` reads.
    pub const CONSTANT_DATA: u32 = u32::MAX - 1;
    /// The number of the buffer with a driver's own tables, which is where RADV's 32-bit addresses point.
    pub const DRIVER_TABLES: u32 = 0xffff_7fff;

    /// The number of a descriptor's buffer is its binding, plus this for each set before it.
    pub const BUFFERS_PER_SET: u32 = 1000;
    /// And this for each array element before it.
    pub const BUFFERS_PER_ELEMENT: u32 = 1_000_000;

    /// What `load_work_dim` gives: the axes up to the last that has more than one thread.
    pub fn dimensions(&self, local_size: [u32; 3]) -> u32 {
        (0..3).rfind(|&axis| self.groups[axis] > 1 || local_size[axis] > 1).unwrap_or(0) as u32 + 1
    }

    /// Where the interpreter has a buffer in global memory.
    pub fn address_of(binding: u32) -> u64 {
        u64::from(binding.wrapping_add(1)) << 32
    }

    /// The inverse of [`Self::address_of`]: the buffer that a global address would be in, and the offset there.
    pub fn locate(address: u64) -> Option<(u32, u32)> {
        Some((((address >> 32) as u32).checked_sub(1)?, address as u32))
    }

    /// Why a run stops that needs a buffer which it lacks. That is no fault of the shader's.
    pub fn missing(binding: u32) -> String {
        match binding {
            Self::PUSH_CONSTANTS => "the shader needs push constants, but none were given".into(),
            Self::CONSTANT_DATA => "the shader needs its constant data, which NIR's text does not hold".into(),
            Self::DRIVER_TABLES => "the shader needs its driver's tables, and the text doesn't say which".into(),
            _ => format!("the shader needs buffer {binding}, but none was given"),
        }
    }
}
