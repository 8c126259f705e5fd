//! The constant indices of an intrinsic.

use nir_ir::attribute::{
    DescriptorType, IoFlags, IoSemantics, MatrixLayout, RayQueryValue, ResourceType, SwizzleMask, Xfb,
};
use nir_ir::ops::{IntrinsicIndex, Release};
use nir_ir::{Index, Indices, Type, TypeKind};

use super::{Reason, Translator, lacks, names, not_understood, unnamed};
use crate::c::{Constant, Record, Setting};

/// From then on NIR has its own enum of descriptors, in place of Vulkan's.
const OWN_DESCRIPTOR_TYPES: Release = Release(26, 1);

pub(crate) struct IndexSetting {
    /// As C has it: `write_mask`.
    pub(crate) name: String,
    pub(crate) value: IndexValue,
}

pub(crate) enum IndexValue {
    Integer(Constant),
    Record(Record, Vec<Setting>),
}

impl IndexSetting {
    pub(crate) fn is_zero(&self) -> bool {
        match &self.value {
            IndexValue::Integer(constant) => constant.is_zero(),
            IndexValue::Record(_, settings) => settings.is_empty(),
        }
    }

    pub(crate) fn enumerator(&self) -> String {
        format!("NIR_INTRINSIC_{}", self.name.to_uppercase())
    }
}

impl Translator<'_> {
    /// In the order that this Mesa declares them. One that it doesn't have may only be zero.
    pub(super) fn indices(&mut self, intrinsic: &str, indices: &Indices) -> Result<Vec<IndexSetting>, Reason> {
        let mut settings = Vec::new();
        for index in indices.without_imported().decoded() {
            let index = index.map_err(not_understood)?;
            settings.push(IndexSetting { name: c_name(index.key()).into(), value: self.index(index)? });
        }
        for (info, number) in indices.imported() {
            let number = number.ok_or_else(|| format!("has a `{}` that is no number. Write its number", info.name))?;
            let value =
                Constant { cast: Some(info.c_type.into()).filter(|_| !info.is_numeric), ..Constant::number(number) };
            settings.push(IndexSetting { name: info.c_name.into(), value: IndexValue::Integer(value) });
        }
        // A conversion's two matrix types are both printed without a key.
        let mut matrices: Vec<_> =
            settings.iter_mut().filter(|it| it.name == IntrinsicIndex::cmat_desc.name()).collect();
        if let [result, source] = matrices.as_mut_slice() {
            result.name = IntrinsicIndex::dst_cmat_desc.name().into();
            source.name = IntrinsicIndex::src_cmat_desc.name().into();
        }
        let Some(declared) = self.declared_indices(intrinsic) else { return Ok(settings) };
        if let Some(extra) = settings.iter().find(|index| !index.is_zero() && !declared.contains(&index.name)) {
            return Err(lacks(&format!("_nir_{intrinsic}_indices::{}", extra.name)));
        }
        // The struct starts with a filler, and the printer leaves out the ordinary class.
        let is_printed = |name: &&String| *name != "_" && *name != c_name(IntrinsicIndex::class);
        for absent in declared.iter().filter(is_printed).filter(|&name| settings.iter().all(|it| it.name != *name)) {
            self.assume(format!("`{absent}` is 0 where `@{intrinsic}` has none"));
        }
        settings.retain(|index| declared.contains(&index.name));
        settings.sort_by_key(|index| declared.iter().position(|name| *name == index.name));
        Ok(settings)
    }

    /// Their names in C, by the build's headers or else by the checkout's tables.
    pub(crate) fn declared_indices(&self, intrinsic: &str) -> Option<Vec<String>> {
        if let Some(headers) = self.mesa.headers() {
            return Some(headers.indices(intrinsic).to_vec());
        }
        let tables = self.shader.tables();
        let printed = tables.intrinsic(intrinsic).filter(|info| info.line.is_some())?.index_names();
        printed.iter().map(|name| Some(tables.index(name)?.c_name.into())).collect()
    }

    fn index(&self, index: &Index) -> Result<IndexValue, Reason> {
        let constant = match index {
            Index::io(io) => return self.io_semantics(io),
            Index::xfb(xfb) => return self.xfb(xfb, 0),
            Index::xfb2(xfb) => return self.xfb(xfb, 2),
            Index::cmat_desc(ty) | Index::src_cmat_desc(ty) | Index::dst_cmat_desc(ty) => return self.matrix(ty),
            Index::access(flags) | Index::src_access(flags) | Index::dst_access(flags) => names::access(*flags)?,
            Index::alu_op(op) => Constant::named(format!("nir_op_{op}")),
            Index::atomic_op(op) => names::atomic_op(*op),
            Index::class(class) => Constant::named(format!("nir_preamble_class_{class}")),
            Index::cmat_signed(signs) => names::matrix_signs(*signs),
            Index::desc_type(ty) => self.descriptor_type(*ty)?,
            Index::dest_base_type(number) | Index::src_base_type(number) | Index::src_base_type2(number) => {
                Constant::number(*number).cast_to("glsl_base_type")
            }
            Index::dest_type(ty) | Index::src_type(ty) => names::value_type(*ty),
            Index::execution_scope(scope) | Index::memory_scope(scope) => names::scope(*scope),
            Index::format(format) => names::format(*format),
            Index::fp_math_ctrl(flags) => self.fp_math_ctrl(*flags),
            Index::image_dim(dim) => names::sampler_dim(*dim),
            Index::interp_mode(mode) => Constant::named(mode.to_string()),
            Index::location(location) => names::location(*location)?,
            Index::matrix_layout(MatrixLayout::RowMajor) => Constant::named("GLSL_MATRIX_LAYOUT_ROW_MAJOR"),
            Index::matrix_layout(MatrixLayout::ColumnMajor) => Constant::named("GLSL_MATRIX_LAYOUT_COLUMN_MAJOR"),
            Index::matrix_layout(MatrixLayout::Unnamed) => Constant::named("GLSL_MATRIX_LAYOUT_INHERITED"),
            Index::mem_modes(modes) => names::modes(*modes),
            Index::mem_semantics(semantics) => names::memory_semantics(*semantics),
            Index::ray_query_value(RayQueryValue::Unnamed) => return Err(unnamed("a `ray_query_value`")),
            Index::ray_query_value(value) => Constant::named(format!("nir_ray_query_value_{value}")),
            Index::reduction_op(op) => Constant::named(format!("nir_op_{op}")),
            Index::resource_intel(flags) => names::resource_flags(*flags),
            Index::resource_type(ty) => resource_type(*ty),
            Index::rounding_mode(mode) => Constant::named(format!("nir_rounding_mode_{mode}")),
            Index::swizzle_mask(mask) => Constant::mask(swizzle_bits(*mask)),
            Index::wrmask(mask) => Constant::mask(mask.bits),
            _ => plain(index).ok_or_else(|| not_understood(index))?,
        };
        self.known(constant).map(IndexValue::Integer)
    }

    fn io_semantics(&self, io: &IoSemantics) -> Result<IndexValue, Reason> {
        const STREAM_BITS: usize = 2;
        let streams = io.streams.unwrap_or_default().into_iter().enumerate();
        let streams: u32 = streams.map(|(component, stream)| u32::from(stream) << (STREAM_BITS * component)).sum();
        let mut fields = vec![
            ("location".to_owned(), names::location(io.location)?),
            ("num_slots".to_owned(), Constant::number(io.slots)),
            ("gs_streams".to_owned(), Constant::mask(streams)),
        ];
        for (name, flag) in io.flags.iter_names() {
            let field = match flag {
                IoFlags::EXPLICIT_STRICT => "interp_explicit_strict".into(),
                IoFlags::DUAL_SOURCE => "dual_source_blend_index".into(),
                IoFlags::FB_FETCH => "fb_fetch_output".into(),
                IoFlags::FB_FETCH_COHERENT => "fb_fetch_output_coherent".into(),
                IoFlags::HIGH_16_BITS => "high_16bits".into(),
                _ => name.to_lowercase(),
            };
            fields.push((field, Constant::number(1)));
        }
        Ok(IndexValue::Record(Record::IoSemantics, self.settings(Record::IoSemantics, fields)?))
    }

    /// `first` is the component that the index starts at.
    fn xfb(&self, xfb: &Xfb, first: u8) -> Result<IndexValue, Reason> {
        const WORD_BYTES: u16 = 4;
        let mut fields = Vec::new();
        for output in &xfb.0 {
            let malformed = || "has an `xfb` whose components are out of order".to_owned();
            let position = output.first_component.checked_sub(first).ok_or_else(malformed)?;
            let further = output.last_component.checked_sub(output.first_component).ok_or_else(malformed)?;
            fields.push((format!("out[{position}].num_components"), Constant::number(u32::from(further) + 1)));
            fields.push((format!("out[{position}].buffer"), Constant::number(output.buffer)));
            fields.push((format!("out[{position}].offset"), Constant::number(output.offset / WORD_BYTES)));
        }
        Ok(IndexValue::Record(Record::Xfb, self.settings(Record::Xfb, fields)?))
    }

    fn matrix(&self, ty: &Type) -> Result<IndexValue, Reason> {
        let TypeKind::CooperativeMatrix(matrix) = ty.kind() else { return Err(not_understood(ty)) };
        Ok(IndexValue::Record(Record::CooperativeMatrix, self.cooperative_matrix(*matrix)?))
    }

    fn descriptor_type(&self, ty: DescriptorType) -> Result<Constant, Reason> {
        // NIR's headers don't include Vulkan's, so those are numbers.
        let (name, vulkan) = match ty {
            DescriptorType::Sampler => ("sampler", 0),
            DescriptorType::TextureAndSampler => ("combined_image_sampler", 1),
            DescriptorType::Texture => ("sampled_image", 2),
            DescriptorType::Image => ("storage_image", 3),
            DescriptorType::TextureBuffer => ("uniform_texel_buffer", 4),
            DescriptorType::ImageBuffer => ("storage_texel_buffer", 5),
            DescriptorType::Ubo => ("uniform_buffer", 6),
            DescriptorType::Ssbo => ("storage_buffer", 7),
            DescriptorType::InputAttachment => ("input_attachment", 10),
            DescriptorType::InlineUbo => ("inline_uniform_block", 1_000_138_000),
            DescriptorType::AccelerationStructure => ("acceleration_structure", 1_000_150_000),
            DescriptorType::Unnamed => return Err(unnamed("a `desc_type`")),
        };
        let has_own = self.mesa.has(OWN_DESCRIPTOR_TYPES, |it| it.has_enumerator("nir_descriptor_type_uniform_buffer"));
        Ok(if has_own { Constant::named(format!("nir_descriptor_type_{name}")) } else { Constant::number(vulkan) })
    }
}

fn c_name(key: IntrinsicIndex) -> &'static str {
    match key {
        IntrinsicIndex::class => "preamble_class",
        IntrinsicIndex::cmat_signed => "cmat_signed_mask",
        IntrinsicIndex::io => "io_semantics",
        IntrinsicIndex::mem_modes => "memory_modes",
        IntrinsicIndex::mem_semantics => "memory_semantics",
        IntrinsicIndex::resource_intel => "resource_access_intel",
        IntrinsicIndex::wrmask => "write_mask",
        IntrinsicIndex::xfb => "io_xfb",
        IntrinsicIndex::xfb2 => "io_xfb2",
        _ => key.name(),
    }
}

/// An index whose type is a number or a boolean.
fn plain(index: &Index) -> Option<Constant> {
    let value = index.value();
    let signed = value.downcast_ref::<i32>().map(|&number| Constant::number(number));
    let unsigned = value.downcast_ref::<u32>().map(|&number| Constant::number(number));
    signed.or(unsigned).or_else(|| value.downcast_ref().copied().map(Constant::bool))
}

fn resource_type(ty: ResourceType) -> Constant {
    let name = match ty {
        ResourceType::Sampler => "sampler",
        ResourceType::Texture => "sampled_image",
        ResourceType::ReadOnlyImage => "read_only_image",
        ResourceType::Image => "read_write_image",
        ResourceType::TextureAndSampler => "combined_sampled_image",
        ResourceType::Ubo => "uniform_buffer",
        ResourceType::ReadOnlySsbo => "read_only_storage_buffer",
        ResourceType::Ssbo => "read_write_storage_buffer",
        ResourceType::AccelerationStructure => "acceleration_structure",
        // What a driver leaves unset.
        ResourceType::Unnamed => return Constant::default().cast_to("nir_resource_type"),
    };
    Constant::named(format!("nir_resource_type_{name}"))
}

fn swizzle_bits(mask: SwizzleMask) -> u32 {
    let pack = |fields: &[u8], bits: usize| {
        fields.iter().enumerate().map(|(position, &field)| u32::from(field) << (bits * position)).sum()
    };
    match mask {
        SwizzleMask::Quad(lanes) => pack(&lanes, 2),
        SwizzleMask::Dpp8(lanes) => pack(&lanes, 3),
        SwizzleMask::Masked { and, or, xor } => pack(&[and, or, xor], 5),
    }
}
