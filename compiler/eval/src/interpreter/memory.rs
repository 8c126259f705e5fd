//! Loads, stores and atomics on memory with byte addresses.

use nir_ir::Indices;
use nir_ir::ops::Intrinsic;

use super::step::Step;
use super::{Address, Atomic, Memory, Outcome};

/// How an intrinsic's sources make an address.
#[derive(Clone, Copy)]
enum Addressing {
    /// An offset.
    Flat(Memory),
    /// A buffer and an offset.
    Storage,
    Uniform,
    /// A buffer and an offset in units of 16 bytes.
    UniformVec4,
    /// A 64-bit address, perhaps as two halves.
    Global,
    /// A 64-bit address and a 32-bit offset.
    GlobalOffset,
    /// A descriptor, two offsets and an index.
    AmdBuffer,
    /// An offset, from which each of two components has its own.
    AmdSharedPair,
}

impl Addressing {
    /// From what follows `load_` or `store_` in an intrinsic's name.
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ssbo" => Self::Storage,
            "ubo" => Self::Uniform,
            "ubo_vec4" => Self::UniformVec4,
            "push_constant" | "kernel_input" => Self::Flat(Memory::PushConstants),
            "constant" => Self::Flat(Memory::ConstantData),
            "shared" => Self::Flat(Memory::Shared),
            "scratch" => Self::Flat(Memory::Scratch),
            "task_payload" => Self::Flat(Memory::TaskPayload),
            "global" | "global_2x32" | "global_constant" => Self::Global,
            "global_amd" | "global_constant_offset" | "global_offset" | "smem_amd" => Self::GlobalOffset,
            "buffer_amd" => Self::AmdBuffer,
            "shared2_amd" => Self::AmdSharedPair,
            _ => return None,
        })
    }
}

/// All that is the same for each lane of an access.
struct Access {
    addressing: Addressing,
    /// The source that starts the address, and the one that holds the offset if that is another.
    sources: [usize; 2],
    /// Each component's distance from the address in the sources.
    distances: [u64; 16],
    offset_shift: u32,
    size: u8,
}

impl Step<'_, '_> {
    /// `None` if it is not an access to memory that has a model.
    pub(super) fn access_memory(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Option<Outcome> {
        if let Some((atomic, memory, vendor)) = Atomic::of(intrinsic, indices) {
            if (memory, vendor) == ("deref", "") {
                return Some(self.deref_atomic(atomic));
            }
            return Some(self.atomic(atomic, Addressing::named(&format!("{memory}{vendor}"))?, indices));
        }
        if let Some(name) = intrinsic.name().strip_prefix("load_") {
            let access = Access::new(Addressing::named(name)?, 0, self.shape().bits, indices);
            return Some(self.define(|step, component, lane| {
                step.exchange(step.address(&access, component, lane), access.size, (component, lane), None)
            }));
        }
        let addressing = Addressing::named(intrinsic.name().strip_prefix("store_")?)?;
        let access = Access::new(addressing, 1, self.source_shape(0).bits, indices);
        let written = self.written(0, indices);
        let mut stores = self.lanes.flat_map(|lane| written.map(move |component| (component, lane)));
        Some(stores.try_for_each(|(component, lane)| {
            let value = Some(self.get(0, component, lane));
            self.exchange(self.address(&access, component, lane), access.size, (component, lane), value).map(drop)
        }))
    }

    fn atomic(&mut self, atomic: Atomic, addressing: Addressing, indices: &Indices) -> Outcome {
        let bits = self.shape().bits;
        let mut access = Access::new(addressing, 0, bits, indices);
        let data = if matches!(addressing, Addressing::Storage) { 2 } else { 1 };
        if matches!(addressing, Addressing::GlobalOffset) {
            access.sources[1] = data + atomic.operands();
        }
        self.define(|step, component, lane| {
            let address = step.address(&access, component, lane);
            let old = step.exchange(address, access.size, (component, lane), None)?;
            let new = atomic.apply(bits, old, [data, data + 1].map(|source| step.get(source, component, lane)));
            step.exchange(address, access.size, (component, lane), Some(new)).and(Ok(old))
        })
    }

    fn address(&self, access: &Access, component: usize, lane: usize) -> Address {
        let [first, second] = access.sources;
        let scalar = |source| self.get(source, 0, lane);
        let (memory, offset) = match access.addressing {
            Addressing::Flat(memory) => (memory, scalar(first)),
            Addressing::AmdSharedPair => (Memory::Shared, scalar(first)),
            Addressing::Storage => {
                (Memory::Storage(self.buffer(first, 0, lane)), scalar(second) << access.offset_shift)
            }
            Addressing::Uniform => (Memory::Uniform(self.buffer(first, 0, lane)), scalar(second)),
            Addressing::UniformVec4 => (Memory::Uniform(self.buffer(first, 0, lane)), scalar(second) << 4),
            Addressing::Global => (Memory::Global, scalar(first) | self.get(first, 1, lane) << 32),
            Addressing::GlobalOffset => (Memory::Global, scalar(first).wrapping_add(scalar(second))),
            Addressing::AmdBuffer => {
                let buffer = self.buffer(first, scalar(first + 3), lane);
                (Memory::Storage(buffer), scalar(second).wrapping_add(scalar(first + 2)))
            }
        };
        let offset = offset.wrapping_add(access.distances[component % 16]);
        Address { memory, offset: if memory == Memory::Global { offset } else { u64::from(offset as u32) } }
    }

    /// A binding number, or for a descriptor a fingerprint that is too large to be one.
    fn buffer(&self, source: usize, element: u64, lane: usize) -> u64 {
        let descriptor = self.vector(source, lane);
        match &descriptor[..] {
            [binding, rest @ ..] if element == 0 && rest.iter().all(|&part| part == 0) => *binding,
            parts => crate::fingerprint::of((parts, element)) | 1 << 63,
        }
    }

    /// Reads `size` bytes, or writes `new` to them.
    pub(super) fn exchange(
        &mut self,
        address: Address,
        size: u8,
        (component, lane): (usize, usize),
        new: Option<u64>,
    ) -> Outcome<u64> {
        let (site, program) = (self.site(lane, component), self.machine.program);
        let (owner, length) = match (address.memory, new) {
            (Memory::Scratch, _) => (Some(site.thread), program.scratch_size),
            // In other stages it passes data from one shader to the next.
            (Memory::Shared, _) if program.has_workgroups => (None, program.shared_size),
            (_, None) => return self.machine.world.read(site, address, size),
            (_, Some(_)) if self.is_helper(lane) => return Ok(0),
            (_, Some(value)) => return self.machine.world.write(site, address, size, value).and(Ok(0)),
        };
        let world = &mut *self.machine.world;
        if address.offset.saturating_add(size.into()) > length {
            world.out_of_bounds(new.is_some(), &|| format!("{size} bytes at {address}, which has {length}"))?;
            return Ok(world.undefined());
        }
        Ok(self.machine.group.words.exchange((owner, address.offset), size, new, |_| world.undefined() as u32))
    }
}

impl Access {
    fn new(addressing: Addressing, first_source: usize, bits: u8, indices: &Indices) -> Self {
        let number = |key| indices.int(key).unwrap_or(0) as u64;
        let size = size_in_memory(bits);
        let base = match addressing {
            Addressing::UniformVec4 => {
                (number("base") << 4).wrapping_add(number("component").wrapping_mul(size.into()))
            }
            _ => number("base"),
        };
        let mut distances = std::array::from_fn(|component| base.wrapping_add(component as u64 * u64::from(size)));
        if matches!(addressing, Addressing::AmdSharedPair) {
            let unit = u64::from(size) * if matches!(indices.get("st64"), Some("1" | "true")) { 64 } else { 1 };
            distances[..2].copy_from_slice(&["offset0", "offset1"].map(|key| number(key).wrapping_mul(unit)));
        }
        let offset_shift = number("offset_shift") as u32 % 32;
        Self { addressing, sources: [first_source, first_source + 1], distances, offset_shift, size }
    }
}

/// The bytes that a component takes. A boolean takes a word.
pub(super) fn size_in_memory(bits: u8) -> u8 {
    if bits < 8 { 4 } else { bits.min(64) / 8 }
}
