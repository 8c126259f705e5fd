//! The texture unit: what it is asked, and the instructions that ask it.

use nir_eval::machine::{Lookup, LookupKind, Texel};
use nir_ir::float;
use smallvec::{SmallVec, smallvec};

use super::datum::Sources;
use super::device::Device;
use super::fault::Fault;
use super::pipeline::Pipeline;
use super::simd_group::{SimdGroup, lanes};
use crate::abi;
use crate::descriptor::ENTRY_BYTES;
use crate::isa::settings::{Dimension, Gather, LodMode};
use crate::isa::{Instruction, Opcode, Operand, Operation, Setting};

/// The component of a sparse access that says whether its texels are resident.
const RESIDENCY: usize = 4;
const OFFSET_BITS: u32 = 4;

type Words = SmallVec<[u32; 8]>;

#[derive(Clone, Copy)]
pub(crate) enum Texture {
    State(u32),
    /// So many bytes into the heap whose address is in the uniforms from that half on.
    Bindless {
        heap: u16,
        offset: u32,
    },
}

/// The operands that pick a level of detail. Those of 16 bits are floats, but for the level of a fetch.
#[derive(Clone, Default)]
pub(crate) struct Level {
    pub explicit: Option<u16>,
    pub bias: u16,
    pub minimum: u16,
    /// For each axis, along x and along y.
    pub gradients: Words,
}

/// One thread's access, in the hardware's terms.
#[derive(Clone)]
pub(crate) struct TextureAccess {
    pub thread: u64,
    /// `None` to name one texel.
    pub kind: Option<LookupKind>,
    pub dimension: Dimension,
    pub texture: Texture,
    pub sampler: u32,
    pub coordinates: Words,
    /// Those of the quad's first three threads, if they are known.
    pub neighbours: [Words; 3],
    pub level: Level,
    pub comparator: Option<u32>,
    pub offset: [i32; 3],
}

pub(crate) fn unpack_offset(packed: u32) -> [i32; 3] {
    [1, 2, 3].map(|axis| (packed << (u32::BITS - axis * OFFSET_BITS)).cast_signed() >> (u32::BITS - OFFSET_BITS))
}

impl TextureAccess {
    /// Of one texel in the first level.
    pub(crate) fn of_texel(thread: u64, dimension: Dimension, texture: Texture, coordinates: Words) -> Self {
        let (kind, sampler, neighbours, level, comparator, offset) = Default::default();
        Self { thread, kind, dimension, texture, sampler, coordinates, neighbours, level, comparator, offset }
    }

    fn image(&self, has_heaps: bool) -> Words {
        match self.texture {
            Texture::Bindless { offset, heap } if !has_heaps && heap == abi::TEXTURE_TABLE.first => {
                smallvec![offset / ENTRY_BYTES]
            }
            Texture::State(number) => smallvec![number],
            Texture::Bindless { heap, offset } => smallvec![heap.into(), offset, 0],
        }
    }

    /// A layer is an integer, and has no part in the level of detail.
    fn position(&self, words: &[u32]) -> [f64; 4] {
        let is_axis = |index| index < usize::from(self.dimension.axes());
        let value = |index, word| if is_axis(index) { f32::from_bits(word).into() } else { f64::from(word) };
        let counts = |index| is_axis(index) || self.kind != Some(LookupKind::Lod);
        std::array::from_fn(|index| words.get(index).filter(|_| counts(index)).map_or(0.0, |&word| value(index, word)))
    }
}

impl Pipeline<'_> {
    /// One component of the result. If there is a `new` one, that is written instead.
    pub(crate) fn access_texture(&mut self, access: &TextureAccess, component: u8, bits: u8, new: Option<u64>) -> u64 {
        let (image, level) = (access.image(self.interface.has_heaps), &access.level);
        let Some(kind) = access.kind else {
            let mut coordinates = access.coordinates.clone();
            coordinates.iter_mut().zip(access.offset).for_each(|(it, offset)| *it = it.wrapping_add_signed(offset));
            let texel = Texel { image: &image, coordinates: &coordinates, level: level.explicit.unwrap_or(0).into() };
            let Some(value) = new else { return self.world.read_texel(access.thread, &texel, component, bits) };
            self.world.write_texel(access.thread, &texel, component, bits, value);
            return value;
        };
        let (half, single) = (|bits: u16| float::to_f64(16, bits.into()), |bits| f64::from(f32::from_bits(bits)));
        let slope = |index: usize| level.gradients.get(index).map_or(0.0, |&bits| single(bits));
        let is_cube = matches!(access.dimension, Dimension::Cube | Dimension::CubeArray);
        let has_gradients = !level.gradients.is_empty();
        // In other stages, and for a gather, the automatic level is the first.
        let is_implicit = self.interface.is_fragment
            && !self.interface.has_projectors
            && !matches!(kind, LookupKind::Gather(_))
            && level.explicit.is_none()
            && !has_gradients;
        let lookup = Lookup {
            kind,
            texture: &image,
            sampler: &[access.sampler, access.dimension.axes().into(), is_cube.into()],
            coordinates: access.position(&access.coordinates),
            neighbours: is_implicit.then(|| access.neighbours.each_ref().map(|words| access.position(words))),
            lod: half(level.explicit.unwrap_or(0)),
            min_lod: half(level.minimum),
            bias: half(level.bias),
            comparator: access.comparator.map(single),
            gradients: has_gradients.then(|| [0, 1].map(|along| [0, 1, 2].map(|axis| slope(2 * axis + along)))),
            offset: access.offset,
        };
        self.world.sample(&lookup, component, bits)
    }
}

impl SimdGroup {
    fn words(&self, operand: Operand, lane: usize) -> Words {
        let Operand::Register(span) = operand else { return Words::new() };
        (0..span.halves / 2).map(|index| self.read(span.element(index, 2), lane) as u32).collect()
    }

    pub(super) fn access_texture(
        &mut self,
        instruction: &Instruction,
        sources: &Sources,
        device: &mut Device,
    ) -> Result<(), Fault> {
        let operation = &instruction.operation;
        if operation.opcode == Opcode::ImageWrite {
            return self.write_image(instruction, sources, device);
        }
        let uniform_level = match instruction.sources[4] {
            Operand::Uniform(span) if self.active != 0 => Some(device.uniform(span)?),
            _ => None,
        };
        let mut pipeline = device.host.pipeline().ok_or(Fault::NoPipeline)?;
        let mask = u32::from(operation.get(Setting::Mask)) | u32::from(operation.is(Setting::Sparse)) << RESIDENCY;
        let bits = 16 * operation.element_halves() as u8;
        // A result may replace the coordinates that a neighbour still needs.
        let mut results = Vec::new();
        for lane in lanes(self.active) {
            let access = self.read_access(instruction, sources, uniform_level, lane).ok_or(Fault::Unsupported)?;
            let texel = lanes(mask).map(|component| pipeline.access_texture(&access, component as u8, bits, None));
            results.push((lane, texel.collect::<SmallVec<[u64; 5]>>()));
        }
        results.into_iter().for_each(|(lane, texel)| self.write_elements(instruction, lane, &texel));
        Ok(())
    }

    fn read_access(
        &self,
        instruction: &Instruction,
        sources: &Sources,
        uniform_level: Option<u64>,
        lane: usize,
    ) -> Option<TextureAccess> {
        let operation = &instruction.operation;
        let &[heap, _, _, coordinates, level, extras] = &instruction.sources[..] else { return None };
        let level_bits =
            if let Operand::Register(span) = level { self.read(span, lane) } else { uniform_level.unwrap_or(0) };
        let extras = self.words(extras, lane);
        let mut own = self.words(coordinates, lane);
        if operation.is(Setting::NarrowCoordinates) {
            let (Opcode::TextureLoad, &[both]) = (operation.opcode, &own[..]) else { return None };
            own = smallvec![both & 0xffff, both >> 16];
        }
        Some(TextureAccess {
            thread: self.thread(lane),
            kind: (operation.opcode == Opcode::TextureSample).then(|| lookup_kind(operation)),
            dimension: Dimension::from_bits(operation.get(Setting::Dimension))?,
            texture: texture(heap, sources[lane][1].bits),
            sampler: sources[lane][2].bits as u32,
            coordinates: own,
            neighbours: [0, 1, 2].map(|neighbour| self.words(coordinates, lane & !3 | neighbour)),
            level: level_of(LodMode::from_bits(operation.get(Setting::LodMode))?, level_bits, self.words(level, lane)),
            comparator: extras.first().copied().filter(|_| operation.is(Setting::Shadow)),
            offset: unpack_offset(extras.last().copied().filter(|_| operation.is(Setting::Offset)).unwrap_or(0)),
        })
    }

    fn write_image(&self, instruction: &Instruction, sources: &Sources, device: &mut Device) -> Result<(), Fault> {
        let mut pipeline = device.host.pipeline().ok_or(Fault::NoPipeline)?;
        let (operation, halves) = (&instruction.operation, instruction.operation.element_halves());
        let &[Operand::Register(data), coordinates, _, heap, state] = &instruction.sources[..] else {
            return Err(Fault::Unsupported);
        };
        let dimension = Dimension::from_bits(operation.get(Setting::Dimension)).ok_or(Fault::Unsupported)?;
        for lane in lanes(self.active & !self.helpers) {
            let state = match state {
                Operand::Register(span) => self.read(span, lane),
                Operand::Immediate(number) => number.into(),
                _ => return Err(Fault::Unsupported),
            };
            let access = TextureAccess {
                level: Level { explicit: Some(sources[lane][2].bits as u16), ..Level::default() },
                ..TextureAccess::of_texel(
                    self.thread(lane),
                    dimension,
                    texture(heap, state),
                    self.words(coordinates, lane),
                )
            };
            for component in 0..4 {
                let value = self.read(data.element(component, halves), lane);
                pipeline.access_texture(&access, component as u8, 16 * halves as u8, Some(value));
            }
        }
        Ok(())
    }
}

fn texture(heap: Operand, number: u64) -> Texture {
    match heap {
        Operand::Uniform(span) => Texture::Bindless { heap: span.first, offset: number as u32 },
        _ => Texture::State(number as u32),
    }
}

fn lookup_kind(operation: &Operation) -> LookupKind {
    match Gather::from_bits(operation.get(Setting::Gather)) {
        _ if operation.is(Setting::QueryLod) => LookupKind::Lod,
        None | Some(Gather::None) => LookupKind::Sample,
        Some(Gather::Red) => LookupKind::Gather(0),
        Some(Gather::Green) => LookupKind::Gather(1),
        Some(Gather::Blue) => LookupKind::Gather(2),
        Some(Gather::Alpha) => LookupKind::Gather(3),
    }
}

/// The operand is given as its first `bits`, and as its `words`.
fn level_of(mode: LodMode, bits: u64, mut words: Words) -> Level {
    let none = Level::default();
    match mode {
        LodMode::Automatic => none,
        LodMode::Bias | LodMode::UniformBias => Level { bias: bits as u16, ..none },
        LodMode::Level | LodMode::UniformLevel => Level { explicit: Some(bits as u16), ..none },
        LodMode::BiasAndMinimum => Level { bias: bits as u16, minimum: (bits >> 16) as u16, ..none },
        LodMode::Gradients => Level { gradients: words, ..none },
        LodMode::GradientsAndMinimum => Level { minimum: words.pop().unwrap_or(0) as u16, gradients: words, ..none },
    }
}
