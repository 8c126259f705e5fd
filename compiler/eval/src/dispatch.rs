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
