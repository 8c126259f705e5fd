//! A texture instruction. The text leaves out whether it has layers, and before 26.0 its dimension. Both follow from
//! the texture's type or from the sizes of the operands.

use nir_ir::attribute::{SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{TexOp, TexSource};
use nir_ir::{Body, Instr, Resource, Role, Tex};

use super::{Operation, Reason, Translator, names};
use crate::c::{Constant, Record};

impl Translator<'_> {
    pub(super) fn texture(&mut self, body: &Body, instr: Instr, tex: &Tex) -> Result<Operation<'static>, Reason> {
        let TexAttributes {
            dim,
            gather_component,
            gather_offsets,
            texture_index,
            texture_array_size,
            sampler_index,
            second_sampler_index,
            backend_flags,
            flags,
        } = tex.decode().map_err(|error| error.to_string())?;
        let size_of = |role| body.tex_source(instr, role).map(|value| body.shape(value).components);
        let texture = body.tex_source(instr, TexSource::texture_deref).and_then(|it| body.op(it).deref());
        let resource = texture.and_then(|deref| deref.ty.resource());
        let results = body.shape(instr).components.saturating_sub(flags.contains(TexFlags::SPARSE).into());
        let sizes = Sizes {
            coordinates: size_of(TexSource::coord),
            without_layer: size_of(TexSource::offset).or(size_of(TexSource::ddx)),
            queried: (tex.op == TexOp::txs).then_some(results),
        };
        let dim = dim.or(resource.and_then(|it| it.dim)).unwrap_or_else(|| {
            let dim = sizes.likely_dim(tex.op, size_of(TexSource::ms_index).is_some(), results);
            self.assume(format!("{} reads a {dim} texture", body.value_name(instr)));
            dim
        });
        let is_array = sizes.is_array(dim, resource);
        let is_shadow = size_of(TexSource::comparator).is_some();
        let coordinates = sizes.coordinates.or(sizes.without_layer.map(|size| size + u8::from(is_array)));
        let mut fields: Vec<(String, Constant)> = [
            ("op", Constant::named(format!("nir_texop_{}", tex.op))),
            ("dest_type", names::value_type(tex.result.into())),
            ("sampler_dim", names::sampler_dim(dim)),
            ("coord_components", Constant::number(coordinates.unwrap_or(0))),
            ("is_array", Constant::bool(is_array)),
            ("is_shadow", Constant::bool(is_shadow)),
            ("is_new_style_shadow", Constant::bool(is_shadow && results == 1)),
            ("component", Constant::number(gather_component.unwrap_or(0))),
            ("texture_index", Constant::number(texture_index.unwrap_or(0))),
            ("texture_array_size", Constant::number(texture_array_size.unwrap_or(0))),
            ("sampler_index", Constant::number(sampler_index.unwrap_or(0))),
            ("sampler_2_index", Constant::number(second_sampler_index.unwrap_or(0))),
            ("backend_flags", Constant::mask(backend_flags)),
        ]
        .map(|(field, value)| (field.into(), value))
        .into();
        for (texel, offset) in gather_offsets.unwrap_or_default().into_iter().enumerate() {
            fields.extend((0..2).map(|axis| (format!("tg4_offsets[{texel}][{axis}]"), Constant::number(offset[axis]))));
        }
        for (name, flag) in flags.iter_names() {
            let field = match flag {
                TexFlags::IMPLICIT_LOD => "is_gather_implicit_lod".into(),
                TexFlags::SPARSE => "is_sparse".into(),
                _ => name.to_lowercase(),
            };
            fields.push((field, Constant::bool(true)));
        }
        let mut roles = Vec::new();
        for src in body.srcs(instr) {
            let Role::Tex(role) = body[src].role else { return Err("has a source of an unknown kind".into()) };
            roles.push(self.named(format!("nir_tex_src_{role}"))?);
        }
        Ok(Operation::Tex { roles, settings: self.settings(Record::Tex, fields)? })
    }
}

/// How many components some operands have.
struct Sizes {
    coordinates: Option<u8>,
    /// Of an offset or a derivative.
    without_layer: Option<u8>,
    /// Of the result of a `txs`.
    queried: Option<u8>,
}

impl Sizes {
    fn likely_dim(&self, op: TexOp, has_sample: bool, results: u8) -> SamplerDim {
        const BUFFER_DESCRIPTOR_WORDS: u8 = 4;
        match self.without_layer.or(self.coordinates).or(self.queried) {
            _ if has_sample || op == TexOp::txf_ms => SamplerDim::Multisampled,
            _ if op == TexOp::descriptor_amd && results == BUFFER_DESCRIPTOR_WORDS => SamplerDim::Buffer,
            Some(1) => SamplerDim::D1,
            Some(3) => SamplerDim::D3,
            Some(4) => SamplerDim::Cube,
            _ => SamplerDim::D2,
        }
    }

    /// The sizes come first, since lowering changes an instruction and leaves its texture's type.
    fn is_array(&self, dim: SamplerDim, resource: Option<Resource>) -> bool {
        let extents = if dim == SamplerDim::Cube { 2 } else { dim.coordinates() };
        match (self.queried, self.coordinates, self.without_layer) {
            (Some(queried), ..) => queried > extents,
            (_, Some(coordinates), Some(without_layer)) => coordinates > without_layer,
            (_, Some(coordinates), _) if coordinates > dim.coordinates() => true,
            _ => resource.is_some_and(|resource| resource.is_array),
        }
    }
}
