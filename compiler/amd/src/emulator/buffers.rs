//! Real memory, in which descriptors have bounds and a stray address is an error.

use nir_backend::Memory;
use nir_eval::Dispatch;

use super::device::Place;
use super::{Fault, follows_code, launch};
use crate::abi;

pub(super) const JUNK_BYTE: u8 = 0xcd;

/// The fields of the first two words of a buffer's descriptor.
const BASE_BITS: u32 = 48;
const STRIDE_MASK: u64 = 0x3fff;
const SWIZZLE_SHIFT: u32 = 62;

/// The memory that the waves of a workgroup have in common.
pub(super) struct Buffers<'a> {
    memory: &'a mut Memory,
    data_share: Vec<u8>,
    steps: u32,
    step_limit: u32,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(memory: &'a mut Memory, step_limit: u32) -> Self {
        Self { memory, data_share: vec![JUNK_BYTE; abi::DATA_SHARE_BYTES as usize], steps: 0, step_limit }
    }

    pub(super) fn step(&mut self) -> Result<(), Fault> {
        self.steps += 1;
        if self.steps > self.step_limit {
            return Err(format!("the workgroup is still running after {} instructions", self.step_limit));
        }
        Ok(())
    }

    /// The bytes at a place, unless they are out of a buffer's bounds.
    pub(super) fn bytes(&mut self, place: Place, size: u8) -> Result<Option<&mut [u8]>, Fault> {
        let address = match place {
            Place::Global(address) => address,
            Place::Buffer { descriptor: [low, high, records, _], index, offset, scalar_offset } => {
                let fields = u64::from(high) << 32 | u64::from(low);
                if fields >> SWIZZLE_SHIFT != 0 {
                    return Err("a run on buffers has none that is swizzled".into());
                }
                let stride = fields >> BASE_BITS & STRIDE_MASK;
                let start = u64::from(index) * stride + u64::from(offset) + u64::from(scalar_offset);
                if start + u64::from(size) > u64::from(records) * stride.max(1) {
                    return Ok(None);
                }
                start + if follows_code(fields) { launch::CONSTANT_DATA } else { fields & ((1 << BASE_BITS) - 1) }
            }
            Place::DataShare(start) => {
                let bytes = self.data_share.get_mut(start as usize..).and_then(|rest| rest.get_mut(..size.into()));
                return bytes.map(Some).ok_or_else(|| format!("there is no data share memory at {start:#x}"));
            }
            Place::GlobalDataShare(_) | Place::Scratch(_) => return Err("a run on buffers has no such memory".into()),
        };
        if self.memory.bytes(address, size.into()).is_none()
            && let Some(buffer) = launch::missing_at(self.memory, address)
        {
            return Err(Dispatch::missing(buffer));
        }
        let bytes = self.memory.bytes(address, size.into());
        bytes.map(Some).ok_or_else(|| format!("there is no global memory at {address:#x}"))
    }
}
