//! Loads, stores and atomics on memory with byte addresses.
//!
//! The opcode table says which memory an intrinsic touches and what each source is for. So one that makes its address
//! of those parts needs no code here.

use nir_ir::attribute::{Access, ChannelKind};
use nir_ir::ops::{Effect, Intrinsic, IntrinsicIndex as Key, Memory as Space, SourceRole};
use nir_ir::{Handled, Index, Shape};
use smallvec::SmallVec;

use super::action::{Call, Decoding, unsupported};
use super::step::{Lanes, Step};
use super::{Address, Atomic, Descriptor, Memory, Outcome, Problem};

const VEC4_BYTES: u64 = 16;
/// What `st64` multiplies the two offsets of an AMD shared pair by.
const PAIR_STRIDE: u64 = 64;
/// The flags with which an AMD descriptor, and not the instruction, says where a buffer's bytes are.
const DESCRIBED: Access = Access::IS_SWIZZLED_AMD.union(Access::USES_FORMAT_AMD);

/// All that is the same for each lane of an access.
#[derive(Clone)]
pub(super) struct MemoryAccess {
    operation: Operation,
    region: Region,
    roles: &'static [SourceRole],
    /// The bytes of a component.
    size: u8,
    /// Each component's distance from the address in the sources.
    distances: [u64; 16],
    offset_shift: u32,
    /// The bytes for each step of an index from an address, and whether that index has a sign.
    element_size: u64,
    is_element_signed: bool,
    flags: Access,
}

#[derive(Clone, Copy)]
enum Operation {
    Load,
    Store(Lanes),
    Atomic(Atomic),
}

#[derive(Clone, Copy)]
enum Region {
    Fixed(Memory),
    /// A source names the buffer.
    Buffer(fn(u64) -> Memory),
}

impl Region {
    fn of(space: Space) -> Option<Self> {
        Some(match space {
            Space::Ssbo | Space::Buffer => Self::Buffer(Memory::Storage),
            Space::Ubo => Self::Buffer(Memory::Uniform),
            Space::Global => Self::Fixed(Memory::Global),
            Space::Shared => Self::Fixed(Memory::Shared),
            Space::Scratch => Self::Fixed(Memory::Scratch),
            Space::TaskPayload => Self::Fixed(Memory::TaskPayload),
            Space::PushConstant | Space::KernelInput => Self::Fixed(Memory::PushConstants),
            Space::Constant => Self::Fixed(Memory::ConstantData),
            _ => return None,
        })
    }
}

/// The memory that `intrinsic` loads from or stores to, if the interpreter knows at which address.
pub(crate) fn addressed_memory(intrinsic: Intrinsic) -> Option<Space> {
    let (Effect::Load(space) | Effect::Store(space) | Effect::Atomic(space)) = intrinsic.effect() else { return None };
    let has_address = !intrinsic.source_roles().is_empty() && intrinsic != Intrinsic::load_typed_buffer_amd;
    Region::of(space).filter(|_| has_address).and(Some(space))
}

impl MemoryAccess {
    /// `None` if it is not an access to memory that has a model.
    pub(super) fn decode(call: Call<'_>) -> Decoding<Option<Self>> {
        let (effect, roles) = (call.intrinsic.effect(), call.intrinsic.source_roles());
        let Some(region) = addressed_memory(call.intrinsic).and_then(Region::of) else { return Ok(None) };
        let operation = match effect {
            Effect::Load(_) => Operation::Load,
            Effect::Store(_) => Operation::Store(call.written()?),
            Effect::Atomic(_) => Operation::Atomic(call.atomic()?),
            _ => return Ok(None),
        };
        let shape = call.body.shape(call.source_with(SourceRole::Data).unwrap_or(call.instr));
        let mut access = Self {
            operation,
            region,
            roles,
            size: size_in_memory(shape.bits),
            distances: [0; 16],
            offset_shift: 0,
            element_size: 0,
            is_element_signed: false,
            flags: call.indices.access().or_if_absent(Access::empty())?,
        };
        let obeyed = match call.intrinsic {
            Intrinsic::load_shared2_amd | Intrinsic::store_shared2_amd => access.decode_pair(call)?,
            _ if roles.contains(&SourceRole::Address) && roles.contains(&SourceRole::Element) => {
                access.decode_indexed(call)?
            }
            _ if roles.contains(&SourceRole::Vec4Offset) => access.decode_vec4(call)?,
            _ => access.decode_bytes(call)?,
        };
        call.account(obeyed)?;
        Ok(Some(access))
    }

    fn start_at(&mut self, first: u64) {
        self.distances = std::array::from_fn(|component| first.wrapping_add(component as u64 * u64::from(self.size)));
    }

    /// `(offset + base) << offset_shift`, where many opcodes have neither index.
    fn decode_bytes(&mut self, call: Call<'_>) -> Decoding<Handled> {
        self.offset_shift = call.indices.offset_shift().or_if_absent(0)?;
        if self.offset_shift >= u32::BITS {
            return Err(unsupported(Index::offset_shift(self.offset_shift)));
        }
        self.start_at((call.indices.base().or_if_absent(0)? as u64) << self.offset_shift);
        Ok(if self.roles.contains(&SourceRole::Descriptor) {
            // The type is what the descriptor's format converts to, if that is used.
            Handled::new(&[Key::base, Key::wrmask, Key::dest_type]).with_access(DESCRIBED)
        } else {
            Handled::new(&[Key::base, Key::offset_shift, Key::wrmask, Key::atomic_op])
        })
    }

    fn decode_vec4(&mut self, call: Call<'_>) -> Decoding<Handled> {
        let base = call.indices.base().or_if_absent(0)? as u64;
        let component = u64::from(call.indices.component().or_if_absent(0)?);
        self.start_at(base.wrapping_mul(VEC4_BYTES).wrapping_add(component * u64::from(self.size)));
        Ok(Handled::new(&[Key::base, Key::component]))
    }

    /// Each of two components has its own offset.
    fn decode_pair(&mut self, call: Call<'_>) -> Decoding<Handled> {
        let unit = u64::from(self.size) * if call.indices.st64().or_if_absent(false)? { PAIR_STRIDE } else { 1 };
        self.distances[0] = unit * u64::from(call.indices.offset0().required()?);
        self.distances[1] = unit * u64::from(call.indices.offset1().required()?);
        Ok(Handled::new(&[Key::offset0, Key::offset1, Key::st64]))
    }

    /// AGX's `address + (index << base)`, in elements of `format`.
    fn decode_indexed(&mut self, call: Call<'_>) -> Decoding<Handled> {
        if let Some(format) = call.indices.format().optional()? {
            self.size = match format.as_rgba() {
                Some((1, bits @ (8 | 16 | 32), ChannelKind::Uint)) if bits / 8 <= self.size => bits / 8,
                _ => return Err(unsupported(Index::format(format))),
            };
        }
        self.element_size = match call.indices.base().or_if_absent(0)? {
            shift @ 0..32 => u64::from(self.size) << shift,
            shift => return Err(unsupported(Index::base(shift))),
        };
        self.is_element_signed = call.indices.sign_extend().required()?;
        self.start_at(0);
        Ok(Handled::new(&[Key::format, Key::base, Key::sign_extend, Key::atomic_op]))
    }

    fn source_with(&self, role: SourceRole) -> Option<usize> {
        self.roles.iter().position(|&own| own == role)
    }
}

impl Step<'_, '_> {
    pub(super) fn access_memory(&mut self, access: &MemoryAccess) -> Outcome {
        let (bits, components) = (self.shape().bits, Lanes::below(self.shape().components.into()));
        let data = access.source_with(SourceRole::Data).unwrap_or(0);
        let operand = access.source_with(SourceRole::Expected).unwrap_or(data);
        let mut lanes: SmallVec<[usize; u64::BITS as usize]> = self.lanes.collect();
        if self.machine.launch.reverses_lanes {
            lanes.reverse();
        }
        for lane in lanes {
            let (memory, start) = (self.memory(access, lane)?, self.start(access, lane));
            let offset_mask = match (memory, access.source_with(SourceRole::Offset)) {
                (Memory::Global, _) => u64::MAX,
                // AGX's offsets into shared memory have 16 bits, and wrap there.
                (Memory::Shared, Some(offset)) if self.source_shape(offset).bits == 16 => u16::MAX.into(),
                _ => u32::MAX.into(),
            };
            let is_in_bounds = self.is_within_bound(access, lane);
            let touched = if let Operation::Store(written) = access.operation { written } else { components };
            for component in touched {
                let offset = start.wrapping_add(access.distances[component % 16]) & offset_mask;
                let (address, at) = (Address { memory, offset }, (component, lane));
                let result = match access.operation {
                    _ if !is_in_bounds => 0,
                    Operation::Load => match self.exchange(address, access.size, at, None) {
                        // The compiler has moved it to where its result may go unused.
                        Err(Problem::OutOfBounds(_))
                            if access.flags.contains(Access::SPECULATABLE) && memory != Memory::PushConstants =>
                        {
                            self.machine.world.undefined()
                        }
                        loaded => loaded?,
                    },
                    Operation::Store(_) => {
                        self.exchange(address, access.size, at, Some(self.get(data, component, lane)))?
                    }
                    Operation::Atomic(atomic) => {
                        let old = self.exchange(address, access.size, at, None)?;
                        let operands = [operand, data].map(|source| self.get(source, component, lane));
                        self.exchange(address, access.size, at, Some(atomic.apply(bits, old, operands)))?;
                        old
                    }
                };
                self.set(component, lane, result);
            }
        }
        Ok(())
    }

    fn memory(&mut self, access: &MemoryAccess, lane: usize) -> Outcome<Memory> {
        let kind = match access.region {
            Region::Fixed(memory) => return Ok(memory),
            Region::Buffer(kind) => kind,
        };
        let source = access.source_with(SourceRole::Buffer).or(access.source_with(SourceRole::Descriptor));
        let descriptor = Descriptor {
            words: &self.vector(source.unwrap_or(0), lane),
            element: access.source_with(SourceRole::Element).map_or(0, |element| self.get(element, 0, lane)),
            is_raw: !access.flags.intersects(DESCRIBED),
        };
        self.machine.world.buffer(descriptor).map(kind)
    }

    /// The sum of the sources that make up the address.
    fn start(&self, access: &MemoryAccess, lane: usize) -> u64 {
        let mut sum = 0u64;
        for (source, role) in access.roles.iter().enumerate() {
            let value = self.get(source, 0, lane);
            sum = sum.wrapping_add(match role {
                SourceRole::Address => value | self.get(source, 1, lane) << 32,
                SourceRole::Offset => value << access.offset_shift,
                SourceRole::ScalarOffset => value,
                SourceRole::Vec4Offset => value.wrapping_mul(VEC4_BYTES),
                SourceRole::Element if access.is_element_signed => {
                    (self.source_shape(source).signed(value) as u64).wrapping_mul(access.element_size)
                }
                SourceRole::Element => value.wrapping_mul(access.element_size),
                _ => 0,
            });
        }
        sum
    }

    /// An access with a bound reads zeros unless all of it is within that.
    fn is_within_bound(&self, access: &MemoryAccess, lane: usize) -> bool {
        let Some((offset, bound)) = access.source_with(SourceRole::Offset).zip(access.source_with(SourceRole::Bound))
        else {
            return true;
        };
        let bytes = u64::from(self.shape().components) * u64::from(access.size);
        self.get(offset, 0, lane).saturating_add(bytes) <= self.get(bound, 0, lane)
    }

    /// Adds `step` to a word of shared memory for each active lane, and gives them all the word as it was before.
    pub(super) fn count_lanes(&mut self, offset: u32, step: i64) -> Outcome {
        let (address, word) = (Address { memory: Memory::Shared, offset: offset.into() }, Shape::scalar(32));
        let (at, size) = ((0, self.lanes.0.trailing_zeros() as usize), size_in_memory(word.bits));
        let old = self.exchange(address, size, at, None)?;
        let new = old.wrapping_add_signed(step * i64::from(self.lanes.0.count_ones())) & word.mask();
        self.exchange(address, size, at, Some(new))?;
        self.define(|_, _, _| Ok(old))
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
        let private = (address.memory == Memory::Scratch).then_some(site.thread);
        let bytes = (0..size.into()).map(|byte| (address.memory, private, address.offset.wrapping_add(byte)));
        self.note_access(bytes, (component, lane), new.is_some());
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

/// The bytes that a component takes. A boolean takes a word.
pub(super) fn size_in_memory(bits: u8) -> u8 {
    if bits < 8 { 4 } else { bits.min(64) / 8 }
}
