//! Memory by address, and how it differs on hardware.

use nir_ir::ops::AluType;

use super::state::{Name, Trial};
use crate::alu;
use crate::equiv::inputs::Inputs;
use crate::equiv::location::Location;
use crate::interpreter::{Address, Memory, Problem, RunError, Site, Words};

/// The memory that stands for the uniform registers. On hardware, no buffer is of this kind.
const UNIFORM_REGISTERS: Memory = Memory::Uniform(0);
/// A compiler gains nothing from knowing of more alignment than this.
const WORD_BYTES: u64 = 4;

impl Trial<'_, '_> {
    /// The address as the code has it, which cannot tell a UBO from an SSBO. Checks the NIR's promise of alignment.
    pub(super) fn on_hardware(&mut self, site: Site<'_>, address: Address, size: u8) -> Address {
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
    fn constant_data(&mut self, site: Site<'_>, address: Address, size: u8) -> Option<u64> {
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
    fn prepare_pointer(&mut self, site: Site<'_>, address: Address, size: u8) {
        if self.subject.hardware.is_some_and(|hardware| hardware.pointers.has(site)) {
            for offset in Words::<()>::covering(address.offset, size) {
                self.inputs.make_pointer(Inputs::word_holding(Address { offset, ..address }));
            }
        }
    }

    fn exchange(&mut self, site: Site<'_>, Address { memory, offset }: Address, size: u8, new: Option<u64>) -> u64 {
        let ty = AluType { bits: size * 8, ..self.usage.result(site) };
        let fill = |offset| self.inputs.word_at(Address { memory, offset }, ty);
        self.words.exchange((memory, offset), size, new, fill)
    }

    pub(super) fn load_bytes(&mut self, site: Site<'_>, address: Address, size: u8) -> u64 {
        self.prepare_pointer(site, address, size);
        let constant = self.constant_data(site, address, size);
        constant.unwrap_or_else(|| self.read_as(site, address, size, &|| address.to_string()))
    }

    pub(super) fn read_as(&mut self, site: Site<'_>, address: Address, size: u8, text: &dyn Fn() -> String) -> u64 {
        let value = self.exchange(site, address, size, None);
        self.watch(site, Name(Inputs::word_holding(address), text), (address.offset % 4 * 8) as u8, (value, size * 8));
        value
    }

    pub(super) fn store_bytes(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) {
        self.exchange(site, address, size, Some(value));
        for offset in Words::<()>::covering(address.offset, size) {
            let word = Address { offset, ..address };
            let initial = self.inputs.word_at(word, self.usage.result(site));
            let value = self.exchange(site, word, 4, None);
            self.note(site, Location::Word(word), (value, 32), Some(initial.into()));
        }
    }

    /// Reads `size` bytes of the uniform registers, from a 16-bit one on.
    pub(super) fn uniforms(&mut self, site: Site<'_>, half: u32, size: u8) -> u64 {
        let address = Address { memory: UNIFORM_REGISTERS, offset: u64::from(half) * 2 };
        self.prepare_pointer(site, address, size);
        self.read_as(site, address, size, &|| format!("uniform u{}", half / 2))
    }
}

fn is_aligned(site: Site<'_>, address: Address, size: u8) -> bool {
    let indices = site.body.op(site.instr).indices();
    let promise = indices.and_then(|it| it.align_mul().known().zip(it.align_offset().known()));
    let (multiple, offset) = promise.unwrap_or((size.into(), 0));
    let multiple = u64::from(multiple).clamp(1, WORD_BYTES);
    address.offset % multiple == u64::from(offset) % multiple
}
