//! How memory on hardware differs from that of two NIR shaders.

use nir_ir::attribute::{Channel, ChannelKind};
use nir_ir::{Indices, float};

use super::contact::Contact;
use super::{Address, Call, Memory, World};
use crate::alu::{self, Components};
use crate::equiv::inputs::Inputs;
use crate::equiv::trial::Trial;
use crate::interpreter::{Problem, RunError, Site, Words};

/// A compiler gains nothing from knowing of more alignment than this.
const WORD_BYTES: u64 = 4;

impl Trial<'_, '_> {
    /// The address as the code has it, which cannot tell a UBO from an SSBO. Checks the NIR's promise of alignment.
    pub(in crate::equiv) fn on_hardware(&mut self, site: Site<'_>, address: Address, size: u8) -> Address {
        if self.subject.hardware.is_none() {
            return address;
        }
        if site.component == 0 && !address.offset.is_multiple_of(WORD_BYTES) && !is_aligned(site, address, size) {
            let problem = Problem::cannot(format!("an access at {address} is not aligned as it promises"));
            self.effects.stray_store.get_or_insert(RunError { problem, line: site.body[site.instr].line });
        }
        match address.memory {
            Memory::Uniform(binding) => Address { memory: Memory::Storage(binding), ..address },
            _ => address,
        }
    }

    /// What the code's own constant data has at `address`, if that is where it points.
    pub(in crate::equiv) fn constant_data(&mut self, site: Site<'_>, address: Address, size: u8) -> Option<u64> {
        let data = self.subject.hardware.filter(|_| address.memory == Memory::ConstantData)?.code.constant_data()?;
        let indices = site.body.op(site.instr).indices();
        let range = indices.and_then(|it| it.base().known().zip(it.range().known()));
        let end =
            range.map_or(data.len(), |(base, range)| data.len().min((base as usize).saturating_add(range as usize)));
        let bytes = data[..end].get(address.offset as usize..).and_then(|rest| rest.get(..size.into()));
        Some(match bytes {
            Some(bytes) => bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
            None => alu::truncate(self.choice.undefined(), 8 * size),
        })
    }

    /// Makes up a pointer at `address`, if `site` loads one.
    pub(in crate::equiv) fn prepare_pointer(&mut self, site: Site<'_>, address: Address, size: u8) {
        if self.subject.hardware.is_some_and(|hardware| hardware.pointers.has(site)) {
            for offset in Words::<()>::covering(address.offset, size) {
                self.inputs.make_pointer(Inputs::word_holding(Address { offset, ..address }));
            }
        }
    }
}

impl Contact<'_, '_, '_> {
    /// `load_typed_buffer_amd`, which converts plain bytes. `None` for a format that has no model.
    pub(super) fn load_typed(&mut self, call: &Call<'_>, indices: &Indices) -> Option<Components> {
        let descriptor: Vec<u32> = call.arguments.first()?.iter().map(|&word| word as u32).collect();
        let memory = self.buffer(&descriptor, call.scalar(3) as u32);
        let start = (call.scalar(1) + call.scalar(2)).wrapping_add_signed(indices.base().known()?.into());
        let (shape, mut channels) = (call.body.shape(call.instr), indices.format().known()?.channels());
        let (mut result, mut first_bit) = (Components::new(), 0);
        for component in 0..shape.components {
            let channel = channels.next().filter(|channel| channel.bits <= 32)?;
            let address = Address { memory, offset: (start.wrapping_add(u64::from(first_bit / 8)) as u32).into() };
            let size = (first_bit % 8 + channel.bits).div_ceil(8).next_power_of_two();
            let bytes = self.trial.load_bytes(Site { component, ..self.site }, address, size);
            result.push(convert(alu::truncate(bytes >> (first_bit % 8), channel.bits), channel, shape.bits)?);
            first_bit += channel.bits;
        }
        Some(result)
    }
}

fn convert(raw: u64, channel: Channel, bits: u8) -> Option<u64> {
    let (signed, largest) = (alu::sign_extend(raw, channel.bits), |bits: u8| ((1_u64 << bits) - 1) as f64);
    let value = match channel.kind {
        ChannelKind::Uint => return Some(raw),
        ChannelKind::Sint => return Some(signed as u64),
        ChannelKind::Float if channel.bits == bits => return Some(raw),
        ChannelKind::Float if matches!(channel.bits, 16 | 32) => float::to_f64(channel.bits, raw),
        ChannelKind::Unorm => raw as f64 / largest(channel.bits),
        ChannelKind::Snorm => (signed as f64 / largest(channel.bits - 1)).max(-1.0),
        ChannelKind::Uscaled => raw as f64,
        ChannelKind::Sscaled => signed as f64,
        _ => return None,
    };
    Some(float::from_f64(bits, value))
}

fn is_aligned(site: Site<'_>, address: Address, size: u8) -> bool {
    let indices = site.body.op(site.instr).indices();
    let promise = indices.and_then(|it| it.align_mul().known().zip(it.align_offset().known()));
    let (multiple, offset) = promise.unwrap_or((size.into(), 0));
    let multiple = u64::from(multiple).clamp(1, WORD_BYTES);
    address.offset % multiple == u64::from(offset) % multiple
}
