//! What surrounds a workgroup: real buffers, or the world of a verification.

use nir_eval::machine::Fault as Stop;

use super::buffers::Buffers;
use super::{Fault, Hosted};

/// Where one lane's access starts.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Global(u64),
    Buffer { descriptor: [u32; 4], index: u32, offset: u32, scalar_offset: u32 },
    DataShare(u32),
    GlobalDataShare(u32),
    Scratch(u32),
}

impl Place {
    pub(super) fn plus(mut self, bytes: u32) -> Self {
        match &mut self {
            Self::Global(address) => *address = address.wrapping_add(bytes.into()),
            Self::Buffer { offset, .. }
            | Self::DataShare(offset)
            | Self::GlobalDataShare(offset)
            | Self::Scratch(offset) => *offset = offset.wrapping_add(bytes),
        }
        self
    }
}

pub(super) enum Device<'a> {
    Buffers(Buffers<'a>),
    World(Hosted<'a>),
}

impl<'a> Device<'a> {
    /// Another wave runs from now on.
    pub(super) fn switch_to(&mut self, first_thread: u64) {
        if let Self::World(hosted) = self {
            hosted.first_thread = first_thread;
        }
    }

    /// Precedes each instruction, and fails once the code has run for too long.
    pub(super) fn step(&mut self, offset: u32) -> Result<(), Stop> {
        match self {
            Self::Buffers(buffers) => buffers.step().map_err(|reason| Stop::unsupported(offset, reason)),
            Self::World(hosted) => hosted.world.step(offset),
        }
    }

    pub(super) fn hosted(&mut self) -> Result<&mut Hosted<'a>, Fault> {
        match self {
            Self::Buffers(_) => Err("a run on buffers has no images and no graphics pipeline, as `verify` has".into()),
            Self::World(hosted) => Ok(hosted),
        }
    }

    /// Up to eight bytes of any memory but scratch.
    pub(super) fn read(&mut self, lane: usize, place: Place, size: u8) -> Result<u64, Fault> {
        match self {
            Self::Buffers(buffers) => Ok(little_endian(buffers.bytes(place, size)?.unwrap_or_default())),
            Self::World(hosted) => hosted.read(lane, place, size),
        }
    }

    pub(super) fn write(&mut self, lane: usize, place: Place, size: u8, value: u64) -> Result<(), Fault> {
        match self {
            Self::Buffers(buffers) => buffers.bytes(place, size).map(|bytes| fill(bytes.unwrap_or_default(), value)),
            Self::World(hosted) => hosted.write(lane, place, size, value),
        }
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub(super) fn fill(bytes: &mut [u8], value: u64) {
    bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}
