//! How memory on hardware differs from that of two NIR shaders.

use super::{Address, Memory};
use crate::alu;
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

fn is_aligned(site: Site<'_>, address: Address, size: u8) -> bool {
    let indices = site.body.op(site.instr).indices();
    let promise = indices.and_then(|it| it.align_mul().known().zip(it.align_offset().known()));
    let (multiple, offset) = promise.unwrap_or((size.into(), 0));
    let multiple = u64::from(multiple).clamp(1, WORD_BYTES);
    address.offset % multiple == u64::from(offset) % multiple
}
