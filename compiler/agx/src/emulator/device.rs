//! What all threads share, and the host behind it.

use super::fault::Fault;
use super::pipeline::Pipeline;
use super::place::Place;
use crate::isa::{Span, UNIFORM_HALVES};

pub(crate) trait Host {
    /// Precedes each instruction, with the lanes that have a thread.
    fn step(&mut self, offset: usize, lanes: u32) -> Result<(), Fault>;

    /// What the driver has put in a uniform.
    fn uniform(&mut self, half: usize) -> Result<u16, Fault>;

    /// Reads device or threadgroup memory, or writes `new` there.
    fn exchange(&mut self, thread: u64, place: Place, new: Option<u32>) -> Result<u32, Fault>;

    fn start_workgroup(&mut self) {}

    /// The fixed functions, if there are any.
    fn pipeline(&mut self) -> Option<Pipeline<'_>> {
        None
    }
}

/// What all threads share.
pub(crate) struct Device<'a> {
    pub host: &'a mut dyn Host,
    /// Those that the preamble has stored, or the host has given.
    pub uniforms: [Option<u16>; UNIFORM_HALVES],
    pub group: [u32; 3],
    pub local_size: [u32; 3],
}

impl<'a> Device<'a> {
    pub(crate) fn new(host: &'a mut dyn Host, local_size: [u32; 3]) -> Self {
        Device { host, uniforms: [None; UNIFORM_HALVES], group: [0; 3], local_size }
    }

    pub(super) fn threads(&self) -> u32 {
        self.local_size.iter().product()
    }

    pub(super) fn uniform(&mut self, span: Span) -> Result<u64, Fault> {
        span.range().rev().try_fold(0, |bits, half| {
            let value = self.uniforms[half].map_or_else(|| self.host.uniform(half), Ok)?;
            Ok(bits << 16 | u64::from(*self.uniforms[half].insert(value)))
        })
    }

    pub(super) fn set_uniform(&mut self, span: Span, value: u64) {
        for (index, half) in span.range().enumerate() {
            self.uniforms[half] = Some((value >> (16 * index)) as u16);
        }
    }
}

impl Place {
    /// As [`Host::exchange`], in memory that starts at address 0.
    pub(super) fn exchange_in(self, memory: &mut [u8], new: Option<u32>) -> Result<u32, Fault> {
        let rest = usize::try_from(self.address).ok().and_then(|start| memory.get_mut(start..));
        let bytes = rest.and_then(|rest| rest.get_mut(..self.size.into()));
        self.exchange_bytes(bytes.ok_or(Fault::OutOfBounds(self))?, new)
    }

    pub(super) fn exchange_bytes(self, bytes: &mut [u8], new: Option<u32>) -> Result<u32, Fault> {
        if !self.address.is_multiple_of(self.size.into()) {
            return Err(Fault::Misaligned(self.address));
        }
        let old = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        bytes.copy_from_slice(&new.unwrap_or(old).to_le_bytes()[..bytes.len()]);
        Ok(old)
    }
}
