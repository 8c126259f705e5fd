//! The address space of an emulated device.

use std::collections::BTreeMap;

/// Separate allocations at 64-bit addresses. An access must lie wholly inside one of them.
#[derive(Debug, Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Vec<u8>>,
}

impl Memory {
    /// Places `bytes` at `address`.
    pub fn map(&mut self, address: u64, bytes: Vec<u8>) {
        self.allocations.insert(address, bytes);
    }

    /// Takes back what was placed at `address`.
    pub fn unmap(&mut self, address: u64) -> Option<Vec<u8>> {
        self.allocations.remove(&address)
    }

    /// The `len` bytes at `address`, if they are all mapped.
    pub fn bytes(&mut self, address: u64, len: usize) -> Option<&mut [u8]> {
        let (base, bytes) = self.allocations.range_mut(..=address).next_back()?;
        let offset = usize::try_from(address - base).ok()?;
        bytes.get_mut(offset..offset.checked_add(len)?)
    }
}
