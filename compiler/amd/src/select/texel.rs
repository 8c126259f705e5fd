//! What storage images share with textures: descriptors, dimensions, and the channels of a texel.

use nir_backend::{Constraint, ImageShape, Source};
use nir_ir::attribute::SamplerDim;
use nir_ir::ops::Kind;
use nir_ir::{Instr, Role, Value};
use smallvec::smallvec;

use super::Selector;
use super::refusal::Refusal;
use crate::builder::Sources;
use crate::isa::Opcode::*;
use crate::isa::{Field, Generation, Modifiers};
use crate::machine::{Hardware, OFF, VGPR, constant};

const IDENTITY_FRAGMENT_MASK: u32 = 0x7654_3210;

/// In the order of the hardware's numbers, but for a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    Multisampled,
    MultisampledArray,
    Buffer,
}

impl Dimension {
    pub(super) fn of(ImageShape { dim, is_array, .. }: ImageShape) -> Result<Self, Refusal> {
        Ok(match (dim, is_array) {
            (SamplerDim::D1, false) => Self::D1,
            (SamplerDim::D1, true) => Self::D1Array,
            (SamplerDim::D2 | SamplerDim::Rect, false) => Self::D2,
            (SamplerDim::D2, true) => Self::D2Array,
            (SamplerDim::D3, false) => Self::D3,
            // The layer goes into the face's coordinate.
            (SamplerDim::Cube, _) => Self::Cube,
            (SamplerDim::Multisampled, false) => Self::Multisampled,
            (SamplerDim::Multisampled, true) => Self::MultisampledArray,
            (SamplerDim::Buffer, false) => Self::Buffer,
            _ => return Err(Refusal::attribute(dim)),
        })
    }

    /// The coordinates within a layer or a face.
    pub(super) fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array | Self::Buffer => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// With the layer or the face, and without the sample.
    pub(super) fn coordinates(self) -> usize {
        self.axes() + usize::from(matches!(self, Self::D1Array | Self::D2Array | Self::MultisampledArray | Self::Cube))
    }

    pub(super) fn is_multisampled(self) -> bool {
        matches!(self, Self::Multisampled | Self::MultisampledArray)
    }

    pub(super) fn has_levels(self) -> bool {
        !self.is_multisampled() && self != Self::Buffer
    }

    pub(super) fn modifiers(self) -> Modifiers {
        Modifiers::default().with(Field::Dimension, self as u8)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Descriptor {
    Image(Dimension),
    Sampler,
}

impl Descriptor {
    fn words(self) -> usize {
        if matches!(self, Self::Sampler | Self::Image(Dimension::Buffer)) { 4 } else { 8 }
    }
}

/// An image instruction with its operands, but for its data.
pub(super) struct ImageAccess {
    pub operation: Hardware,
    pub image: Source,
    pub sampler: Source,
    pub address: Sources,
}

impl ImageAccess {
    pub(super) fn operands(&self, data: Source) -> Sources {
        [self.image, self.sampler, data].into_iter().chain(self.address.iter().copied()).collect()
    }
}

impl Selector<'_> {
    /// Preparation has lowered the derefs that have a place. Any other has no value: what uses it is not supported.
    pub(super) fn deref(&self, instr: Instr) -> Sources {
        let shape = self.body.shape(instr);
        smallvec![Source::Undefined { size: self.size_of(shape) }; shape.components.into()]
    }

    /// The descriptor that a bindless handle is.
    pub(super) fn bindless_descriptor(&mut self, handle: Value, descriptor: Descriptor) -> Result<Source, Refusal> {
        let words = self.components(handle);
        if words.len() != descriptor.words() || self.body.shape(handle).bits != 32 {
            return Err(Refusal::form("with a handle that is not a descriptor"));
        }
        Ok(self.code.scalar_tuple(&words))
    }

    /// The binding that a deref or an index gives.
    pub(super) fn binding(&mut self, value: Value) -> Result<Source, Refusal> {
        match self.values[value][0] {
            Source::Undefined { .. } => Err(Refusal::Missing("the binding")),
            binding => Ok(self.code.resize(binding, self.body.shape(value).bits, 32, false)),
        }
    }

    pub(super) fn bound_descriptor(&mut self, binding: Source, descriptor: Descriptor) -> Source {
        match descriptor {
            Descriptor::Sampler => self.abi.sampler_descriptor(&mut self.code, binding),
            Descriptor::Image(_) => self.abi.image_descriptor(&mut self.code, binding, descriptor.words() as u32),
        }
    }

    /// The components of an address or a texel, at 32 bits.
    pub(super) fn widened(&mut self, value: Value, kind: Option<Kind>) -> Result<Sources, Refusal> {
        let components = self.components(value).into_iter();
        Ok(match (self.body.shape(value).bits, kind) {
            (32, _) => components.collect(),
            (16, Some(Kind::Float)) => components.map(|half| self.code.pure(v_cvt_f32_f16, &[half])).collect(),
            (16, Some(kind)) => components.map(|half| self.code.extend(half, 16, kind == Kind::Int)).collect(),
            (16, None) => return Err(Refusal::Missing("the type")),
            (bits, _) => return Err(Refusal::form(format_args!("with a {bits}-bit operand"))),
        })
    }

    /// Channels of 32 bits, at the size of the instruction's result.
    fn narrowed(&mut self, instr: Instr, words: Sources, kind: Option<Kind>) -> Result<Sources, Refusal> {
        match (self.body.shape(instr).bits, kind) {
            (16, Some(Kind::Float)) => {
                Ok(words.into_iter().map(|word| self.code.pure(v_cvt_f16_f32, &[word])).collect())
            }
            (32, _) | (16, Some(_)) => Ok(words),
            (16, None) => Err(Refusal::Missing("the type")),
            (bits, _) => Err(Refusal::form(format_args!("with a {bits}-bit result"))),
        }
    }

    /// Which of the first four components of `value` are read, and at least one. A residency code is not among them.
    pub(super) fn channels_read(&self, value: Value, is_sparse: bool) -> u8 {
        let mut read = 0u32;
        for source in self.body.uses(value) {
            match self.body[source].role {
                Role::Alu(swizzle) => swizzle.iter().for_each(|component| read |= 1 << component),
                _ => read = !0,
            }
        }
        let count = (self.body.shape(value).components - u8::from(is_sparse)).min(4);
        (read as u8 & ((1 << count) - 1)).max(1)
    }

    /// Reads the given channels, which arrive packed, and spreads them over the instruction's components. The operation
    /// may have a channel mask of its own, as a gather does to choose its component.
    pub(super) fn read_texel(
        &mut self,
        instr: Instr,
        access: &ImageAccess,
        channels: u8,
        kind: Option<Kind>,
    ) -> Result<Sources, Refusal> {
        let mut operation = access.operation;
        if !operation.modifiers.has(Field::Channels) {
            operation = operation.with(Field::Channels, channels);
        }
        let is_sparse = operation.modifiers.has(Field::Tfe);
        let converts = !is_sparse && !matches!(operation.opcode, image_get_resinfo | image_get_lod);
        let (count, has_halves) = (channels.count_ones() as u8, converts && self.body.shape(instr).bits == 16);
        operation = operation.with(Field::D16, has_halves);
        let size = if has_halves { count.div_ceil(2) } else { count + u8::from(is_sparse) };
        let texel = self.code.new_value(VGPR, size);
        if is_sparse {
            // What is not resident is not written.
            let zeros = self.code.tuple_in(VGPR, &[constant(0); 5][..size.into()]);
            self.code.emit_with(operation, [texel.constrained(Constraint::Tied(2))], access.operands(zeros));
        } else {
            self.code.emit(operation, Some(texel), &access.operands(OFF));
        }

        let mut words = self.code.words(texel.into());
        let residency = if is_sparse { words.pop() } else { None };
        let mut packed =
            if has_halves { self.code.repack(&words, 32, 16) } else { self.narrowed(instr, words, kind)? }.into_iter();
        let mut components = Sources::new();
        for component in 0..self.body.shape(instr).components - u8::from(is_sparse) {
            let word = if u32::from(channels) >> component & 1 != 0 { packed.next() } else { None };
            components.push(word.unwrap_or(Source::Undefined { size: 1 }));
        }
        components.extend(residency);
        Ok(components)
    }

    /// The words of the part of an address that may have 16 bits.
    pub(super) fn packed_address(&mut self, parts: &[Source], has_halves: bool) -> Sources {
        self.code.repack(parts, if has_halves { 16 } else { 32 }, 32)
    }

    pub(super) fn image_levels(
        &mut self,
        instr: Instr,
        dimension: Dimension,
        image: Source,
    ) -> Result<Sources, Refusal> {
        if dimension == Dimension::Buffer {
            return Err(Refusal::form("of a buffer"));
        }
        let operation = image_get_resinfo.with(dimension.modifiers().with(Field::Channels, 0b1000));
        let access = ImageAccess { operation, image, sampler: OFF, address: smallvec![constant(0)] };
        self.read_texel(instr, &access, 1, Some(Kind::Uint))
    }

    /// A multisampled image has their logarithm in place of its last level. A null descriptor has no samples.
    pub(super) fn image_samples(&mut self, dimension: Dimension, image: Source) -> Source {
        let (words, mut samples) = (self.code.words(image), constant(1));
        if dimension.is_multisampled() {
            let (offset, width) = if self.code.generation == Generation::Rdna4 { (15, 5) } else { (16, 4) };
            let logarithm = self.code.bit_field(words[3], offset, width, false);
            samples = self.code.int(v_lshlrev_b32, &[logarithm, samples]);
        }
        let exists = self.code.is_not_zero(words[1]);
        self.code.select(exists, samples, constant(0))
    }

    /// Which fragment each sample of a texel has. Without an FMASK, that is its own.
    pub(super) fn fragment_mask_or_identity(&mut self, fmask: Source, loaded: Source) -> Source {
        let format = self.code.words(fmask)[1];
        let has_mask = self.code.is_not_zero(format);
        self.code.select(has_mask, loaded, constant(IDENTITY_FRAGMENT_MASK))
    }

    /// The size of an image at a level, or of a buffer in elements.
    pub(super) fn image_size(
        &mut self,
        instr: Instr,
        dimension: Dimension,
        image: Source,
        level: Source,
    ) -> Result<Sources, Refusal> {
        if dimension == Dimension::Buffer {
            return Ok(smallvec![self.code.words(image)[2]]);
        }
        let operation = image_get_resinfo.with(dimension.modifiers());
        let access = ImageAccess { operation, image, sampler: OFF, address: smallvec![level] };
        let channels = (1 << self.body.shape(instr).components.min(3)) - 1;
        let mut size = self.read_texel(instr, &access, channels, Some(Kind::Uint))?;
        if let (Dimension::Cube, Some(faces)) = (dimension, size.get_mut(2)) {
            *faces = self.code.int(v_mul_hi_u32, &[constant(u32::MAX / 6 + 1), *faces]);
        }
        Ok(size)
    }
}
