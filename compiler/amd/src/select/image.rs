//! Storage images, and what they share with textures: descriptors, dimensions and channels.

use nir_backend::{Constraint, Error, Source};
use nir_ir::{Deref, DerefKind, Indices, Instr, Role, Value};

use super::Selector;
use super::memory::is_coherent;
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Modifiers};
use crate::machine::{Hardware, OFF, VGPR, constant};

/// In the order of the hardware's numbers, but for a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dimension {
    Line,
    Plane,
    Volume,
    Cube,
    LineArray,
    PlaneArray,
    Multisampled,
    MultisampledArray,
    Buffer,
}

impl Dimension {
    pub(super) fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "1D" => Self::Line,
            "2D" | "Rect" | "Subpass" | "External" => Self::Plane,
            "3D" => Self::Volume,
            "Cube" => Self::Cube,
            "2D-MSAA" | "Subpass-MSAA" => Self::Multisampled,
            "Buf" => Self::Buffer,
            _ => return None,
        })
    }

    pub(super) fn arrayed(self, is_array: bool) -> Self {
        match (self, is_array) {
            (Self::Line, true) => Self::LineArray,
            (Self::Plane, true) => Self::PlaneArray,
            (Self::Multisampled, true) => Self::MultisampledArray,
            _ => self,
        }
    }

    /// Without the sample.
    pub(super) fn coordinates(self) -> usize {
        match self {
            Self::Line | Self::Buffer => 1,
            Self::Plane | Self::LineArray | Self::Multisampled => 2,
            Self::Volume | Self::Cube | Self::PlaneArray | Self::MultisampledArray => 3,
        }
    }

    pub(super) fn is_multisampled(self) -> bool {
        matches!(self, Self::Multisampled | Self::MultisampledArray)
    }

    pub(super) fn modifiers(self) -> Modifiers {
        Modifiers::default().with(Field::Dimension, self as u8)
    }

    pub(super) fn descriptor_words(self) -> usize {
        if self == Self::Buffer { 4 } else { 8 }
    }
}

/// The operands of an image instruction.
pub(super) struct ImageAccess {
    pub operation: Hardware,
    pub image: Source,
    pub sampler: Source,
    pub address: Sources,
}

impl ImageAccess {
    fn operands(&self, data: Source) -> Sources {
        [self.image, self.sampler, data].into_iter().chain(self.address.iter().copied()).collect()
    }
}

pub(super) fn buffer_element(descriptor: Source, index: Source) -> Address {
    Address {
        space: Space::Buffer { descriptor, index: Some(index), scalar_offset: constant(0) },
        offset: constant(0),
        constant: 0,
    }
}

impl Selector<'_> {
    /// The binding of an image or a sampler. Any other pointer has no value: what uses it is not supported.
    pub(super) fn deref(&mut self, instr: Instr, deref: &Deref) -> Sources {
        let shape = self.body.shape(instr);
        let binding = match deref.kind {
            DerefKind::Var(variable) => self.shader.variables[variable].binding().map(constant),
            DerefKind::Array if !deref.ty.is_array() && self.body.sources(instr).len() == 2 => {
                let parts = [0, 1].map(|index| self.code.words(self.source(instr, index))[0]);
                (!matches!(parts[0], Source::Undefined { .. })).then(|| self.code.add(parts[0], parts[1]))
            }
            _ => None,
        };
        let pointer = binding.map(|binding| self.code.resize(binding, 32, shape.bits, false));
        (0..shape.components).map(|_| pointer.unwrap_or(Source::Undefined { size: self.size_of(shape) })).collect()
    }

    /// The descriptor that `handle` is, or that its binding leads to.
    pub(super) fn image_descriptor(
        &mut self,
        instr: Instr,
        handle: Value,
        is_sampler: bool,
        words: usize,
    ) -> Result<Source, Error> {
        self.require_uniform_resource(instr, handle)?;
        let components = self.components(handle);
        let is_bindless = self.body.op(instr).name().starts_with("bindless")
            || self.body.op(handle).deref().is_none() && matches!(self.body.op(instr), nir_ir::Op::Tex(_));
        match components[0] {
            _ if is_bindless && components.len() == words && self.body.shape(handle).bits == 32 => {
                Ok(self.code.scalar_tuple(&components))
            }
            _ if is_bindless => Err(self.unsupported_because(instr, "with a handle that is not a descriptor")),
            Source::Undefined { .. } => Err(self.missing(instr, "the binding")),
            binding => {
                let binding = self.code.words(binding)[0];
                Ok(self.bound_descriptor(binding, is_sampler, words))
            }
        }
    }

    pub(super) fn bound_descriptor(&mut self, binding: Source, is_sampler: bool, words: usize) -> Source {
        if is_sampler {
            self.abi.sampler_descriptor(&mut self.code, binding)
        } else {
            self.abi.image_descriptor(&mut self.code, binding, words as u32)
        }
    }

    /// Addresses and texels are 16 or 32 bits wide. Only pointers and an atomic's data, from source `data`, differ.
    pub(super) fn require_image_sizes(&self, instr: Instr, data: Option<usize>) -> Result<(), Error> {
        let sources = self.body.sources(instr).take(data.unwrap_or(usize::MAX));
        let values =
            sources.filter(|&source| self.body.op(source).deref().is_none()).chain(data.is_none().then_some(instr));
        match values.map(|value| self.body.shape(value).bits).find(|bits| !matches!(bits, 0 | 16 | 32)) {
            Some(bits) => Err(self.unsupported_because(instr, format_args!("with a {bits}-bit operand"))),
            None => Ok(()),
        }
    }

    /// The components of `value` as 32-bit floats or integers.
    pub(super) fn widened(&mut self, value: Value, is_float: bool, is_signed: bool) -> Sources {
        let bits = self.body.shape(value).bits;
        let widen = |component| match bits {
            16 if is_float => self.code.pure(v_cvt_f32_f16, &[component]),
            _ => self.code.resize(component, bits, 32, is_signed),
        };
        Sources::from_slice(&self.values[value]).into_iter().map(widen).collect()
    }

    /// Which of the first four components of `value` are read, and at least one.
    pub(super) fn channels_read(&self, value: Value, count: u8) -> u8 {
        let read = self.body.uses(value).fold(0u32, |read, source| match self.body[source].role {
            Role::Alu(swizzle) => swizzle.iter().fold(read, |read, component| read | 1 << component),
            _ => !0,
        });
        (read as u8 & ((1 << count.min(4)) - 1)).max(1)
    }

    /// Reads the given channels, which arrive packed, and spreads them over the instruction's components.
    pub(super) fn read_texel(&mut self, instr: Instr, access: &ImageAccess, channels: u8, is_float: bool) -> Sources {
        let (shape, modifiers) = (self.body.shape(instr), access.operation.modifiers);
        let is_sparse = modifiers.has(Field::Tfe);
        let size = channels.count_ones() as u8 + u8::from(is_sparse);
        let operation = if modifiers.has(Field::Channels) {
            access.operation
        } else {
            access.operation.with(Field::Channels, channels)
        };
        let texel = self.code.new_value(VGPR, size);
        if is_sparse {
            // What is not resident is not written.
            let zeros = self.code.tuple_in(VGPR, &[constant(0); 5][..size.into()]);
            self.code.emit_with(operation, [texel.constrained(Constraint::Tied(2))], access.operands(zeros));
        } else {
            self.code.emit(operation, Some(texel), &access.operands(OFF));
        }
        let mut words = self.code.words(texel.into()).into_iter();
        let is_read = |component: u8| {
            channels.checked_shr(component.into()).unwrap_or(0) & 1 != 0
                || is_sparse && component + 1 == shape.components
        };
        let spread = (0..shape.components).map(|component| is_read(component).then(|| words.next()).flatten());
        let spread: Sources = spread.map(|word| word.unwrap_or(Source::Undefined { size: 1 })).collect();
        self.narrowed(instr, spread, is_float)
    }

    pub(super) fn narrowed(&mut self, instr: Instr, words: Sources, is_float: bool) -> Sources {
        let converts = is_float && self.body.shape(instr).bits == 16;
        words.into_iter().map(|word| if converts { self.code.pure(v_cvt_f16_f32, &[word]) } else { word }).collect()
    }

    /// The size of an image at a level, or of a buffer in elements.
    pub(super) fn image_size(&mut self, instr: Instr, dimension: Dimension, image: Source, level: Source) -> Sources {
        if dimension == Dimension::Buffer {
            return [self.code.words(image)[2]].into_iter().collect();
        }
        let access = ImageAccess {
            operation: image_get_resinfo.with(dimension.modifiers()),
            image,
            sampler: OFF,
            address: [level].into_iter().collect(),
        };
        let mut size = self.read_texel(instr, &access, (1 << self.body.shape(instr).components.min(3)) - 1, false);
        if let (Dimension::Cube, Some(faces)) = (dimension, size.get_mut(2)) {
            *faces = self.code.int(v_mul_hi_u32, &[constant(u32::MAX / 6 + 1), *faces]);
        }
        size
    }

    pub(super) fn image(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Error> {
        let name = self.body.op(instr).name();
        let action = name.trim_start_matches("bindless_").trim_start_matches("image_").trim_start_matches("deref_");
        let dimension =
            indices.get("image_dim").and_then(Dimension::parse).ok_or_else(|| self.missing(instr, "the dimension"))?;
        let dimension = dimension.arrayed(matches!(indices.get("image_array"), Some("true" | "1")));
        if !matches!(action, "size" | "load" | "sparse_load" | "store" | "atomic" | "atomic_swap") {
            return Err(self.unsupported(instr));
        }
        self.require_image_sizes(instr, action.starts_with("atomic").then_some(3))?;
        let image = self.image_descriptor(instr, self.body.source(instr, 0), false, dimension.descriptor_words())?;
        let integers = |selector: &mut Self, index| selector.widened(selector.body.source(instr, index), false, true);
        if action == "size" {
            let level = integers(self, 1)[0];
            return Ok(self.image_size(instr, dimension, image, level));
        }

        let mut address = integers(self, 1);
        address.truncate(dimension.coordinates());
        if dimension.is_multisampled() {
            address.push(integers(self, 2)[0]);
        }
        let has_level = !action.starts_with("atomic") && !dimension.is_multisampled() && dimension != Dimension::Buffer;
        let level = has_level
            .then(|| integers(self, if action == "store" { 4 } else { 3 })[0])
            .filter(|&level| level != constant(0));
        address.extend(level);
        // A storage image's cube is an array of faces.
        let layout = if dimension == Dimension::Cube { Dimension::PlaneArray } else { dimension };
        let modifiers = layout.modifiers().with(Field::Unnormalized, 1).with(Field::Glc, is_coherent(indices));
        let access = |opcode: Opcode| ImageAccess {
            operation: opcode.with(modifiers),
            image,
            sampler: OFF,
            address: address.clone(),
        };
        let data_type = indices.get("dest_type").or(indices.get("src_type")).unwrap_or_default();
        let element = (dimension == Dimension::Buffer).then(|| buffer_element(image, address[0]));
        match (action, element) {
            ("store", _) => self.store_texel(
                instr,
                access(if level.is_some() { image_store_mip } else { image_store }),
                element,
                data_type,
            ),
            ("atomic" | "atomic_swap", _) => self.image_atomic(instr, access(image_load), element),
            ("load", Some(element)) if !is_coherent(indices) => {
                let words = self.formatted_load(element, self.body.shape(instr).components);
                Ok(self.narrowed(instr, words, data_type.starts_with("float")))
            }
            (_, Some(_)) => Err(self.unsupported_because(instr, "of a sparse or coherent buffer")),
            _ => {
                let (mut load, is_sparse) =
                    (access(if level.is_some() { image_load_mip } else { image_load }), action == "sparse_load");
                load.operation = load.operation.with(Field::Dlc, is_coherent(indices)).with(Field::Tfe, is_sparse);
                let channels = self.channels_read(instr, self.body.shape(instr).components - u8::from(is_sparse));
                Ok(self.read_texel(instr, &load, channels, data_type.starts_with("float")))
            }
        }
    }

    fn store_texel(
        &mut self,
        instr: Instr,
        access: ImageAccess,
        element: Option<Address>,
        data_type: &str,
    ) -> Result<Sources, Error> {
        let words =
            self.widened(self.body.source(instr, 3), data_type.starts_with("float"), data_type.starts_with("int"));
        if words.len() > 4 {
            return Err(self.unsupported_because(instr, "of such a wide texel"));
        }
        let data = self.code.data(&words);
        match element {
            Some(element) => {
                let opcodes =
                    [buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz, buffer_store_format_xyzw];
                let (modifiers, mut operands) = self.code.vector_operands(element);
                operands.push(data);
                let modifiers = modifiers.with(Field::Glc, access.operation.modifiers[Field::Glc]);
                self.emit_effect(opcodes[words.len() - 1].with(modifiers), None, &operands)
            }
            None => self.emit_effect(
                access.operation.with(Field::Channels, (1u8 << words.len()) - 1),
                None,
                &access.operands(data),
            ),
        };
        Ok(Sources::new())
    }

    fn image_atomic(&mut self, instr: Instr, access: ImageAccess, element: Option<Address>) -> Result<Sources, Error> {
        let bits = self.body.shape(instr).bits;
        let opcode = self.atomic_opcode(instr, if element.is_some() { "buffer" } else { "image" }, bits)?;
        let (modifiers, operands, place) = match element {
            Some(element) => {
                let (modifiers, operands) = self.code.vector_operands(element);
                (modifiers, operands, 3)
            }
            None => {
                let words = bits / 32 * (1 + u8::from(opcode == image_atomic_cmpswap));
                let operands = [access.image, OFF].into_iter().chain(access.address).collect();
                (access.operation.modifiers.with(Field::Channels, (1u8 << words) - 1), operands, 2)
            }
        };
        self.perform_atomic(instr, opcode.with(modifiers.with(Field::Glc, 1)), operands, 3, place)
    }

    pub(super) fn intersect_ray(&mut self, instr: Instr) -> Result<Sources, Error> {
        let descriptor = self.components(self.body.source(instr, 0));
        let address: Sources = self.body.sources(instr).skip(1).flat_map(|source| self.components(source)).collect();
        if address.len() != 12 || (0..6).any(|index| self.source_bits(instr, index) != 32) {
            return Err(self.unsupported_because(instr, "with sources of these sizes"));
        }
        let operation =
            image_bvh64_intersect_ray.with(Modifiers::default().with(Field::Unnormalized, 1).with(Field::R128, 1));
        let access = ImageAccess { operation, image: self.code.scalar_tuple(&descriptor), sampler: OFF, address };
        Ok(self.read_texel(instr, &access, 0xf, false))
    }
}
