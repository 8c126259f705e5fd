//! The world of a real dispatch: the buffers that the user gave, and nothing else.

use std::collections::BTreeMap;

use nir_ir::ops::Intrinsic;

use super::{Address, Memory, Outcome, Place, Problem, Site, World};
use crate::Dispatch;
use crate::alu::Components;

pub(super) struct Buffers<'a>(pub &'a mut BTreeMap<u32, Vec<u8>>);

impl Buffers<'_> {
    fn buffer(&mut self, memory: Memory) -> Outcome<&mut Vec<u8>> {
        let binding = match memory {
            Memory::Storage(id) | Memory::Uniform(id) => u32::try_from(id).map_err(|_| {
                Problem::cannot("this buffer is named by a driver's descriptor, not by a binding number")
            })?,
            Memory::PushConstants => Dispatch::PUSH_CONSTANTS,
            _ => return Err(Problem::cannot(format!("{memory} cannot be given to a run"))),
        };
        self.0
            .get_mut(&binding)
            .ok_or_else(|| Problem::cannot(format!("the shader needs {memory}, but none was given")))
    }

    fn bytes(&mut self, address: Address, size: u8) -> Outcome<&mut [u8]> {
        let Address { memory, offset } = match address.memory {
            Memory::Global => self.locate(address)?,
            _ => address,
        };
        let buffer = self.buffer(memory)?;
        let length = buffer.len();
        let bytes = usize::try_from(offset).ok().and_then(|offset| buffer.get_mut(offset..)?.get_mut(..size.into()));
        bytes.ok_or_else(|| {
            Problem::OutOfBounds(format!("{size} bytes at byte {offset} of {memory}, which has {length}").into())
        })
    }

    /// The place in a buffer that a global address stands for.
    fn locate(&self, global: Address) -> Outcome<Address> {
        let offset_in = |binding| global.offset.checked_sub(Dispatch::address_of(binding));
        let found = self.0.keys().rev().filter(|&&binding| binding != Dispatch::PUSH_CONSTANTS).find_map(|&binding| {
            let offset = offset_in(binding).filter(|&offset| offset <= u32::MAX.into())?;
            Some(Address { memory: Memory::Storage(binding.into()), offset })
        });
        found.ok_or_else(|| Problem::OutOfBounds(format!("{global} is in no buffer").into()))
    }
}

impl World for Buffers<'_> {
    fn read(&mut self, _: Site<'_>, address: Address, size: u8) -> Outcome<u64> {
        Ok(self.bytes(address, size)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn write(&mut self, _: Site<'_>, address: Address, size: u8, value: u64) -> Outcome {
        self.bytes(address, size)?.copy_from_slice(&value.to_le_bytes()[..size.into()]);
        Ok(())
    }

    fn load(&mut self, _: Site<'_>, place: &Place<'_>) -> Outcome<u64> {
        Err(out_of_reach(place))
    }

    fn store(&mut self, _: Site<'_>, place: &Place<'_>, _: u64) -> Outcome {
        Err(out_of_reach(place))
    }

    fn unmodelled(&mut self, site: Site<'_>, arguments: &[Components], _: bool) -> Outcome<Components> {
        let op = site.body.op(site.instr);
        let argument = |index: usize| arguments.get(index).and_then(|argument| argument.first().copied()).unwrap_or(0);
        let result = match op.intrinsic() {
            Some(Intrinsic::get_ssbo_size | Intrinsic::get_ubo_size) => {
                self.buffer(Memory::Storage(argument(0)))?.len() as u64
            }
            Some(Intrinsic::load_ssbo_address) => Dispatch::address_of(argument(0) as u32).wrapping_add(argument(1)),
            _ => return Err(Problem::cannot(format!("`{}` needs more than a dispatch's buffers", op.name()))),
        };
        Ok(Components::from_slice(&[result]))
    }
}

fn out_of_reach(place: &Place<'_>) -> Problem {
    let name = (place.name)();
    Problem::cannot(match place.modes.as_str() {
        "ssbo" | "ubo" | "push_const" | "global" | "constant" => {
            format!("the text doesn't say at which byte `{name}` is; use the shader from after nir_lower_explicit_io")
        }
        modes => format!("`{name}` is in `{modes}` memory, which a dispatch doesn't have"),
    })
}
