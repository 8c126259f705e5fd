//! Image instructions: each comes down to the world's lookups and texels.

use nir_eval::machine::{Lookup, LookupKind, RESIDENCY, Texel};
use nir_ir::float;
use smallvec::SmallVec;

use super::atomic::Update;
use super::graphics::QUAD;
use super::hosted::Words;
use super::wavefront::{Wavefront, lanes_of};
use super::{Blame, Hosted, NOT_EMULATED};
use crate::isa::Opcode::*;
use crate::isa::{Atomic, DIMENSIONS, Field, Generation, Instruction, Operand, Role, Trait, Type};

const CHANNELS: u8 = 4;

/// One lane's address, taken apart in the order of its words.
#[derive(Default)]
struct Address {
    offset: u32,
    bias: f64,
    comparator: Option<f64>,
    gradients: Option<[[f64; 3]; 2]>,
    /// With the layer and the sample.
    coordinates: SmallVec<[u32; 4]>,
    /// The level, or the least one.
    level: u32,
    /// Of the last two.
    bits: u8,
}

impl Address {
    fn float_coordinates(&self) -> [f64; 4] {
        std::array::from_fn(|axis| {
            self.coordinates.get(axis).map_or(0.0, |&word| float::to_f64(self.bits, word.into()))
        })
    }
}

fn bits_if(is_half: bool) -> u8 {
    if is_half { 16 } else { 32 }
}

/// Takes `count` values of 16 or 32 bits, which start at a new word.
fn take(words: &mut impl Iterator<Item = u32>, count: u8, bits: u8) -> SmallVec<[u32; 4]> {
    if bits == 32 {
        return words.take(count.into()).collect();
    }
    words.take(count.div_ceil(2).into()).flat_map(|word| [word & 0xffff, word >> 16]).take(count.into()).collect()
}

fn channels_in(mask: u8) -> impl Iterator<Item = u8> {
    (0..CHANNELS).filter(move |channel| mask >> channel & 1 != 0)
}

impl Wavefront {
    fn image_address(&self, instruction: &Instruction, lane: usize) -> Address {
        let Instruction { opcode, ref modifiers, .. } = *instruction;
        let words = &mut instruction.addresses().map(|register| self.word(register, 0, lane));
        let (_, coordinates, axes) = DIMENSIONS[usize::from(modifiers[Field::Dimension])];
        let mut address = Address { bits: bits_if(modifiers.has(Field::A16)), ..Address::default() };
        let mut optional = |fact, bits| take(words, opcode.has(fact).into(), bits).first().copied();
        address.offset = optional(Trait::Offset, 32).unwrap_or(0);
        address.bias = float::to_f64(address.bits, optional(Trait::Bias, address.bits).unwrap_or(0).into());
        address.comparator = optional(Trait::Compares, 32).map(|word| float::to_f64(32, word.into()));
        if opcode.has(Trait::Gradients) {
            let bits = bits_if(opcode.has(Trait::HalfGradients));
            let slopes = [(); 2].map(|()| take(words, axes, bits));
            let slope = |along: &[u32], axis: usize| along.get(axis).map_or(0.0, |&it| float::to_f64(bits, it.into()));
            address.gradients = Some(slopes.map(|along| [0, 1, 2].map(|axis| slope(&along, axis))));
        }
        let coordinates = if opcode == image_get_resinfo { 0 } else { coordinates };
        let has_level = opcode.has(Trait::Lod) || opcode.has(Trait::LodClamp);
        address.coordinates = take(words, coordinates + u8::from(has_level), address.bits);
        if has_level {
            address.level = address.coordinates.pop().unwrap_or(0);
        }
        // A negative coordinate is outside the image at either size.
        if address.bits == 16 && !opcode.has(Trait::Samples) {
            address.coordinates.iter_mut().for_each(|coordinate| *coordinate = *coordinate as i16 as u32);
        }
        // The level of detail is the same in every layer.
        if opcode == image_get_lod {
            address.coordinates.truncate(axes.into());
        }
        address
    }

    pub(super) fn image_access(&mut self, instruction: &Instruction, hosted: &mut Hosted<'_>) -> Result<(), Blame> {
        let Instruction { generation, opcode, results: [result, _], ref modifiers, .. } = *instruction;
        if opcode.has(Trait::Rays) || opcode.has(Trait::Unconverted) || modifiers.has(Field::Lwe) {
            return Err(NOT_EMULATED.into());
        }
        let [image, sampler] = [0, 1].map(|source| {
            let registers = instruction.source(source);
            let words = (0..registers.registers().len() as u8).map(|index| self.word(registers, index, 0));
            hosted.resource(&words.collect::<Words>())
        });
        // A result may overwrite an address that another lane of the quad still needs.
        let addresses: Vec<_> =
            (0..self.size.lanes() as usize).map(|lane| self.image_address(instruction, lane)).collect();
        let (mask, bits) = (modifiers[Field::Channels], bits_if(modifiers.has(Field::D16)));
        for lane in lanes_of(self.exec()) {
            let (address, thread) = (&addresses[lane], hosted.thread(lane));
            let texel = Texel { image: &image, coordinates: &address.coordinates, level: address.level };
            match opcode.role() {
                Role::Store => {
                    let data = |index| self.element(instruction.source(2), bits, index, lane);
                    hosted.write_texel(lane, &texel, generation, mask, bits, data);
                    continue;
                }
                Role::Atomic(operation) => {
                    self.image_atomic(instruction, operation, lane, &texel, hosted);
                    continue;
                }
                _ => {}
            }
            let lookup =
                lookup(instruction, &addresses, lane).map(|it| Lookup { texture: &image, sampler: &sampler, ..it });
            let mut read = |component, bits| match &lookup {
                Some(lookup) => hosted.world.sample(lookup, component, bits),
                // This gives one channel of four samples, from a multiple of four on.
                None if opcode == image_msaa_load && component < RESIDENCY => {
                    let mut coordinates = address.coordinates.clone();
                    coordinates.last_mut().into_iter().for_each(|sample| *sample = *sample & !3 | u32::from(component));
                    let texel = Texel { coordinates: &coordinates, ..texel };
                    hosted.world.read_texel(thread, &texel, mask.trailing_zeros() as u8, bits)
                }
                None => hosted.world.read_texel(thread, &texel, component, bits),
            };
            for (index, component) in (0..).zip(channels_in(if opcode.has(Trait::Gathers) { 0xf } else { mask })) {
                self.set_element(result, bits, index, lane, read(component, bits) as u32);
            }
            if modifiers.has(Field::Tfe) {
                self.set_word(result, result.registers().len() as u8 - 1, lane, read(RESIDENCY, 32) as u32);
            }
        }
        Ok(())
    }

    fn image_atomic(
        &mut self,
        instruction: &Instruction,
        operation: Atomic,
        lane: usize,
        texel: &Texel<'_>,
        hosted: &mut Hosted<'_>,
    ) {
        let data = instruction.source(2);
        let is_wide = matches!(data, Operand::Vector(_, 2..));
        let declared = match instruction.opcode {
            image_atomic_smin | image_atomic_smax => [Type::I32, Type::I64],
            image_atomic_fmin | image_atomic_fmax | image_atomic_add_flt => [Type::F32, Type::F64],
            _ => [Type::U32, Type::U64],
        };
        let update = Update::packed(self, operation, declared[usize::from(is_wide)], data, lane);
        let old = hosted.world.read_texel(hosted.thread(lane), texel, 0, update.bits());
        hosted.world.write_texel(hosted.thread(lane), texel, 0, update.bits(), update.apply(old));
        update.give_back(self, instruction, lane, old);
    }
}

/// All of a lane's lookup but the descriptors, or `None` if the instruction names a texel.
fn lookup(instruction: &Instruction, addresses: &[Address], lane: usize) -> Option<Lookup<'static>> {
    let (opcode, address) = (instruction.opcode, &addresses[lane]);
    let kind = match opcode {
        image_get_resinfo => {
            return Some(Lookup { kind: LookupKind::Size, lod: address.level.into(), ..Lookup::default() });
        }
        _ if !opcode.has(Trait::Samples) => return None,
        image_get_lod => LookupKind::Lod,
        _ if opcode.has(Trait::Gathers) => {
            LookupKind::Gather(instruction.modifiers[Field::Channels].trailing_zeros() as u8)
        }
        _ => LookupKind::Sample,
    };
    let is_implicit = ![Trait::Lod, Trait::LodZero, Trait::Gradients].into_iter().any(|fact| opcode.has(fact));
    let level_if = |fact| if opcode.has(fact) { float::to_f64(address.bits, address.level.into()) } else { 0.0 };
    Some(Lookup {
        kind,
        coordinates: address.float_coordinates(),
        neighbours: is_implicit
            .then(|| [0, 1, 2].map(|index| addresses[lane / QUAD * QUAD + index].float_coordinates())),
        lod: level_if(Trait::Lod),
        min_lod: level_if(Trait::LodClamp),
        bias: address.bias,
        comparator: address.comparator,
        gradients: address.gradients,
        offset: [0, 1, 2].map(|axis| (address.offset >> (8 * axis)) as i32),
        ..Lookup::default()
    })
}

impl Hosted<'_> {
    /// Stores the channels of `mask`, whose values `data` gives in a row. The others get zero, or on RDNA4 the first value.
    pub(super) fn write_texel(
        &mut self,
        lane: usize,
        texel: &Texel<'_>,
        generation: Generation,
        mask: u8,
        bits: u8,
        data: impl Fn(u8) -> u32,
    ) {
        let mut values = [if generation == Generation::Rdna4 && mask != 0 { data(0) } else { 0 }; CHANNELS as usize];
        (0..).zip(channels_in(mask)).for_each(|(index, channel)| values[usize::from(channel)] = data(index));
        for (channel, value) in (0..).zip(values) {
            self.world.write_texel(self.thread(lane), texel, channel, bits, value.into());
        }
    }
}
