//! The world of a real dispatch: the buffers that the user gave, and nothing else.

use std::collections::BTreeMap;

use nir_ir::Indices;
use nir_ir::attribute::Mode;
use nir_ir::ops::Intrinsic;

use super::{Address, Descriptor, Memory, Outcome, Place, Problem, Site, World};
use crate::Dispatch;
use crate::alu::Components;

const NOT_A_BINDING: &str = "this buffer is named by a descriptor that is not the plain one of a given buffer";

pub(super) struct Buffers<'a>(pub &'a mut BTreeMap<u32, Vec<u8>>);

impl Buffers<'_> {
    fn given(&mut self, binding: u64) -> Outcome<&mut Vec<u8>> {
        let binding = u32::try_from(binding).map_err(|_| Problem::cannot(NOT_A_BINDING))?;
        self.0.get_mut(&binding).ok_or_else(|| Problem::cannot(Dispatch::missing(binding)))
    }

    fn bytes(&mut self, address: Address, size: u8) -> Outcome<&mut [u8]> {
        let Address { memory, offset } = match address.memory {
            Memory::Global => locate(address)?,
            _ => address,
        };
        let buffer = self.given(match memory {
            Memory::Storage(binding) | Memory::Uniform(binding) => binding,
            Memory::PushConstants => Dispatch::PUSH_CONSTANTS.into(),
            Memory::ConstantData => Dispatch::CONSTANT_DATA.into(),
            _ => return Err(Problem::cannot(format!("{memory} cannot be given to a run"))),
        })?;
        let length = buffer.len();
        let bytes = usize::try_from(offset).ok().and_then(|offset| buffer.get_mut(offset..)?.get_mut(..size.into()));
        bytes.ok_or_else(|| {
            Problem::OutOfBounds(format!("{size} bytes at byte {offset} of {memory}, which has {length}").into())
        })
    }
}

/// The place in a buffer that a global address stands for.
fn locate(global: Address) -> Outcome<Address> {
    let place = Dispatch::locate(global.offset);
    let (binding, offset) = place.ok_or_else(|| Problem::OutOfBounds(format!("{global} is in no buffer").into()))?;
    Ok(Address { memory: Memory::Storage(binding.into()), offset: offset.into() })
}

impl World for Buffers<'_> {
    /// Takes a binding number, or an AMD descriptor of all of a buffer: its address, with no stride above that.
    fn buffer(&mut self, descriptor: Descriptor<'_>) -> Outcome<u64> {
        let described = match descriptor {
            Descriptor { words: &[0, high @ ..=0xffff, _, _], element: 0, is_raw: true } => {
                Dispatch::locate(high << 32)
            }
            _ => None,
        };
        let binding = descriptor.binding().or(described.map(|(binding, _)| binding.into()));
        binding.ok_or_else(|| Problem::cannot(NOT_A_BINDING))
    }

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
        if let Some(Err(error)) = op.indices().map(Indices::check_understood) {
            return Err(Problem::cannot(format!("`{}` {error}", op.name())));
        }
        let words = arguments.first().map_or(&[][..], |words| words);
        let descriptor = Descriptor { words, element: 0, is_raw: true };
        let result = match op.intrinsic() {
            Some(Intrinsic::get_ssbo_size | Intrinsic::get_ubo_size) => {
                let binding = self.buffer(descriptor)?;
                self.given(binding)?.len() as u64
            }
            Some(Intrinsic::load_ssbo_address) => {
                // Before 26.2 it has no offset.
                let offset = arguments.get(1).and_then(|offset| offset.first()).unwrap_or(&0);
                Dispatch::address_of(self.buffer(descriptor)? as u32).wrapping_add(*offset)
            }
            _ => return Err(Problem::cannot(format!("`{}` needs more than a dispatch's buffers", op.name()))),
        };
        Ok(Components::from_slice(&[result]))
    }
}

fn out_of_reach(place: &Place<'_>) -> Problem {
    let name = (place.name)();
    Problem::cannot(if place.modes.is(Mode::SSBO | Mode::UBO | Mode::PUSH_CONST | Mode::GLOBAL | Mode::CONSTANT) {
        format!("the text doesn't say at which byte `{name}` is; use the shader from after nir_lower_explicit_io")
    } else {
        format!("`{name}` is in `{}` memory, which a dispatch doesn't have", place.modes)
    })
}
