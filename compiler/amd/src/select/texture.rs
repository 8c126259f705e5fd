//! Texture instructions.
//!
//! With a descriptor for a handle, RADV has projected cube coordinates and rounded layers already. Without, we do.

use nir_backend::{Error, Source};
use nir_ir::ops::{AluOp, Kind, TexOp, TexSource};
use nir_ir::{Instr, Role, Stage, Tex};

use super::Selector;
use super::float::float_constant;
use super::image::{Dimension, ImageAccess, buffer_element};
use crate::builder::Sources;
use crate::isa::Field;
use crate::isa::Opcode::{self, *};
use crate::machine::{OFF, constant};

/// What a missing FMASK stands for: each sample is its own fragment.
const IDENTITY_FRAGMENT_MASK: u32 = 0x7654_3210;

const KNOWN_SOURCES: [TexSource; 17] = {
    use TexSource::*;
    [
        coord,
        backend1,
        projector,
        comparator,
        offset,
        bias,
        lod,
        min_lod,
        ms_index,
        ddx,
        ddy,
        texture_deref,
        sampler_deref,
        texture_offset,
        sampler_offset,
        texture_handle,
        sampler_handle,
    ]
};

/// The dimension in the name of a type such as `usampler2DArrayShadow[4]`, and whether it is an array.
fn dimension_of_type(name: &str) -> Option<(Dimension, bool)> {
    let rest = ["sampler", "texture", "subpassInput"].iter().find_map(|kind| Some(name.split_once(kind)?.1))?;
    let names = [
        ("2DMS", "2D-MSAA"),
        ("1D", "1D"),
        ("2D", "2D"),
        ("3D", "3D"),
        ("Cube", "Cube"),
        ("Buffer", "Buf"),
        ("MS", "2D-MSAA"),
    ];
    let is_subpass = name.contains("subpassInput");
    let written =
        names.iter().find(|(start, _)| rest.starts_with(start)).map(|name| name.1).or(is_subpass.then_some("2D"))?;
    Some((Dimension::parse(written)?, rest.contains("Array") || is_subpass))
}

impl Selector<'_> {
    fn texture_source(&mut self, instr: Instr, role: TexSource, is_float: bool) -> Option<Sources> {
        Some(self.widened(self.body.tex_source(instr, role)?, is_float, true))
    }

    /// The text never says whether a texture is an array, but the count of coordinates does. Before 25.0 it has no
    /// dimension either, and then only a single fitting declaration will do.
    fn dimension(&self, instr: Instr, tex: &Tex, count: usize) -> Result<Dimension, Error> {
        let is_size = tex.op == TexOp::txs;
        let fitted = |plain: Dimension| {
            let usual = plain.coordinates() - usize::from(is_size && plain == Dimension::Cube);
            plain.arrayed(count > usual)
        };
        if let Some(written) = tex.attributes.iter().find_map(|attribute| Dimension::parse(attribute)) {
            return Ok(fitted(written));
        }
        let own =
            self.body.tex_source(instr, TexSource::texture_deref).and_then(|pointer| self.body.op(pointer).deref());
        if let Some((plain, is_array)) = own.and_then(|pointer| dimension_of_type(pointer.ty.name())) {
            return Ok(plain.arrayed(is_array));
        }
        let declared = self
            .shader
            .globals
            .iter()
            .filter_map(|&variable| dimension_of_type(self.shader.variables[variable].ty.name()));
        let is_cube = self.comes_from_cube(instr);
        let takes_sample =
            self.body.tex_source(instr, TexSource::ms_index).is_some() || tex.op == TexOp::fragment_mask_fetch_amd;
        let mut fitting = declared.map(|(plain, is_array)| plain.arrayed(is_array)).filter(|&dimension| {
            dimension.coordinates() == count
                && (dimension == Dimension::Cube) == is_cube
                && dimension.is_multisampled() == takes_sample
        });
        let first = fitting.next().filter(|&first| fitting.all(|other| other == first));
        first.ok_or_else(|| self.missing(instr, "the dimension"))
    }

    /// Whether the last coordinate is a cube's face.
    fn comes_from_cube(&self, instr: Instr) -> bool {
        let start = self.body.tex_source(instr, TexSource::coord).or(self.body.tex_source(instr, TexSource::backend1));
        let mut last_sources = std::iter::successors(start, |&value| self.body.sources(value).next_back()).take(5);
        last_sources.any(|value| self.body.op(value).alu() == Some(AluOp::cube_amd))
    }

    fn texture_descriptor(&mut self, instr: Instr, tex: &Tex, is_sampler: bool, words: usize) -> Result<Source, Error> {
        use TexSource::*;
        let (roles, label) = match is_sampler {
            true => ([sampler_handle, sampler_deref, sampler_offset], "sampler"),
            false => ([texture_handle, texture_deref, texture_offset], "texture"),
        };
        let [handle, pointer, added] = roles.map(|role| self.body.tex_source(instr, role));
        if let Some(handle) = handle.or(pointer).or(self.body.tex_source(instr, texture_deref)) {
            return self.image_descriptor(instr, handle, is_sampler, words);
        }
        let mut binding = constant(tex.number(label).ok_or_else(|| self.missing(instr, &format!("the {label}")))?);
        if let Some(added) = added {
            self.require_uniform_resource(instr, added)?;
            let added = self.widened(added, false, false)[0];
            binding = self.code.add(binding, added);
        }
        Ok(self.bound_descriptor(binding, is_sampler, words))
    }

    pub(super) fn texture(&mut self, instr: Instr, tex: &Tex) -> Result<Sources, Error> {
        use TexOp::{
            fragment_fetch_amd, fragment_mask_fetch_amd, lod, query_levels, tg4, txb, txd, txf, txf_ms, txl, txs,
        };
        for source in self.body.srcs(instr) {
            match self.body[source].role {
                Role::Tex(role) if !KNOWN_SOURCES.contains(&role) => {
                    return Err(self.unsupported_because(instr, format_args!("with a `{}` source", role.name())));
                }
                _ => {}
            }
        }
        self.require_image_sizes(instr, None)?;
        let fetches = matches!(tex.op, txf | txf_ms | fragment_fetch_amd | fragment_mask_fetch_amd);
        let coordinates = self.texture_source(instr, TexSource::coord, !fetches);
        let coordinates =
            coordinates.or_else(|| self.texture_source(instr, TexSource::backend1, true)).unwrap_or_default();
        let count = if tex.op == txs { self.body.shape(instr).components.into() } else { coordinates.len() };
        let dimension = self.dimension(instr, tex, count)?;
        let image = self.texture_descriptor(instr, tex, false, dimension.descriptor_words())?;
        match tex.op {
            txs => {
                let level = self.texture_source(instr, TexSource::lod, false).map_or(constant(0), |level| level[0]);
                Ok(self.image_size(instr, dimension, image, level))
            }
            query_levels if dimension != Dimension::Buffer => {
                let operation = image_get_resinfo.with(dimension.modifiers().with(Field::Channels, 8));
                Ok(self.read_texel(
                    instr,
                    &ImageAccess { operation, image, sampler: OFF, address: [constant(0)].into_iter().collect() },
                    1,
                    false,
                ))
            }
            _ if coordinates.len() < dimension.coordinates() => Err(self.missing(instr, "all the coordinates")),
            _ if fetches => self.fetch(instr, tex, dimension, image, coordinates),
            TexOp::tex | txb | txl | txd | tg4 | lod if dimension as u8 <= Dimension::PlaneArray as u8 => {
                self.sample(instr, tex, dimension, image, coordinates)
            }
            _ => Err(self.unsupported(instr)),
        }
    }

    fn finish_texture(&mut self, instr: Instr, tex: &Tex, mut access: ImageAccess) -> Sources {
        let is_sparse = tex.has("sparse");
        access.operation = access.operation.with(Field::Tfe, is_sparse);
        let channels = if tex.op == TexOp::tg4 {
            0xf
        } else {
            self.channels_read(instr, self.body.shape(instr).components - u8::from(is_sparse))
        };
        self.read_texel(instr, &access, channels, tex.result.kind == Kind::Float)
    }

    fn fetch(
        &mut self,
        instr: Instr,
        tex: &Tex,
        mut dimension: Dimension,
        image: Source,
        mut address: Sources,
    ) -> Result<Sources, Error> {
        address.truncate(dimension.coordinates());
        for (coordinate, offset) in
            address.iter_mut().zip(self.texture_source(instr, TexSource::offset, false).unwrap_or_default())
        {
            *coordinate = self.code.add(*coordinate, offset);
        }
        if dimension == Dimension::Buffer {
            let words = self.formatted_load(buffer_element(image, address[0]), self.body.shape(instr).components);
            return Ok(self.narrowed(instr, words, tex.result.kind == Kind::Float));
        }
        let reads_mask = tex.op == TexOp::fragment_mask_fetch_amd;
        if reads_mask {
            dimension = Dimension::Plane.arrayed(address.len() == 3);
        }
        let extra = self.texture_source(
            instr,
            if dimension.is_multisampled() { TexSource::ms_index } else { TexSource::lod },
            false,
        );
        let has_level = !dimension.is_multisampled() && extra.as_ref().is_some_and(|level| level[0] != constant(0));
        if has_level || dimension.is_multisampled() {
            address.push(extra.ok_or_else(|| self.missing(instr, "the sample"))?[0]);
        }
        let operation = if has_level { image_load_mip } else { image_load }
            .with(dimension.modifiers().with(Field::Unnormalized, 1));
        let mut texel = self.finish_texture(instr, tex, ImageAccess { operation, image, sampler: OFF, address });
        if reads_mask {
            let format = self.code.words(image)[1];
            let has_mask = self.code.is_not_zero(format);
            texel[0] = self.code.select(has_mask, texel[0], constant(IDENTITY_FRAGMENT_MASK));
        }
        Ok(texel)
    }

    fn sample(
        &mut self,
        instr: Instr,
        tex: &Tex,
        dimension: Dimension,
        image: Source,
        mut coordinates: Sources,
    ) -> Result<Sources, Error> {
        use TexSource::*;
        let mut float = |role| self.texture_source(instr, role, true);
        let [mut compared, added_bias, level, clamp, divisor] =
            [comparator, bias, lod, min_lod, projector].map(|role| Some(float(role)?[0]));
        let slopes: Sources = [ddx, ddy].into_iter().filter_map(float).flatten().collect();
        if self.body.tex_source(instr, texture_handle).is_none() {
            if dimension == Dimension::Cube && !slopes.is_empty() {
                return Err(self.unsupported_because(instr, "of a cube that has not been lowered"));
            }
            self.lower_coordinates(dimension, &mut coordinates, divisor, &mut compared);
        }
        let axes = if matches!(dimension, Dimension::Volume) {
            3
        } else {
            dimension.coordinates() - usize::from(dimension as u8 >= Dimension::Cube as u8)
        };
        if coordinates.len() != dimension.coordinates()
            || !slopes.is_empty() && slopes.len() != 2 * axes
            || tex.has("tg4_offsets")
        {
            return Err(self.unsupported_because(instr, "with such coordinates"));
        }
        let offsets = self.texture_source(instr, offset, false).map(|offsets| self.pack_offsets(&offsets));

        let has_quads = self.stage == Stage::Fragment || self.shader.header.get("derivative_group").is_some();
        let is_implicit = has_quads && (tex.op != TexOp::tg4 || tex.has("implicit lod") || added_bias.is_some());
        let level = level.filter(|&level| level != constant(0)).map(|level| ("_l", level));
        let detail = match (level, added_bias) {
            _ if !slopes.is_empty() => "_d",
            (Some((name, _)), _) => name,
            _ if self.body.tex_source(instr, lod).is_some() || !is_implicit => "_lz",
            (_, Some(_)) => "_b",
            _ => "",
        };
        let suffix = |source: Option<Source>, suffix| if source.is_some() { suffix } else { "" };
        let name = match tex.op {
            TexOp::lod
                if [compared, added_bias, clamp, offsets].iter().all(Option::is_none)
                    && level.is_none()
                    && slopes.is_empty() =>
            {
                "image_get_lod".to_owned()
            }
            TexOp::lod => return Err(self.unsupported_because(instr, "with more than coordinates")),
            op => {
                let action = if op == TexOp::tg4 { "gather4" } else { "sample" };
                format!(
                    "image_{action}{}{detail}{}{}",
                    suffix(compared, "_c"),
                    suffix(clamp, "_cl"),
                    suffix(offsets, "_o")
                )
            }
        };
        let opcode = Opcode::named(&name).ok_or_else(|| self.unsupported_because(instr, "with this mix of sources"))?;
        let leading = [offsets, added_bias.filter(|_| detail == "_b"), compared].into_iter().flatten();
        let address = leading.chain(slopes).chain(coordinates).chain(level.map(|level| level.1)).chain(clamp).collect();
        let mut operation = opcode.with(dimension.modifiers().with(Field::Unnormalized, tex.has("Rect")));
        if tex.op == TexOp::tg4 {
            let component = tex.number("gather_component").filter(|_| compared.is_none()).unwrap_or(0);
            operation = operation.with(Field::Channels, 1u8 << (component & 3));
        }
        let sampler = self.texture_descriptor(instr, tex, true, 4)?;
        Ok(self.finish_texture(instr, tex, ImageAccess { operation, image, sampler, address }))
    }

    /// Six bits of each offset, a byte apart.
    fn pack_offsets(&mut self, offsets: &[Source]) -> Source {
        offsets.iter().rev().fold(constant(0), |packed, &offset| {
            let parts = [self.code.shift_left(packed, 8), self.code.bit_field(offset, 0, 6, false)];
            self.code.int(v_or_b32, &parts)
        })
    }

    fn lower_coordinates(
        &mut self,
        dimension: Dimension,
        coordinates: &mut Sources,
        divisor: Option<Source>,
        compared: &mut Option<Source>,
    ) {
        let has_layer = matches!(dimension, Dimension::LineArray | Dimension::PlaneArray) || coordinates.len() == 4;
        let layer = has_layer.then(|| coordinates.pop()).flatten().map(|layer| self.code.pure(v_rndne_f32, &[layer]));
        if let Some(divisor) = divisor {
            let scale = self.code.pure(v_rcp_f32, &[divisor]);
            coordinates
                .iter_mut()
                .chain(compared)
                .for_each(|value| *value = self.code.pure(v_mul_f32, &[*value, scale]));
        }
        if dimension != Dimension::Cube {
            return coordinates.extend(layer);
        }
        // The hardware wants each face's coordinates between 1 and 2, and eight faces to a layer.
        let [t, s, major, mut face] = self.code.cube(&coordinates[..3]);
        let magnitude = self.code.int(v_and_b32, &[constant(!0 >> 1), major]);
        let scale = self.code.pure(v_rcp_f32, &[magnitude]);
        let [s, t] = [s, t].map(|along| self.code.pure(v_fma_f32, &[along, scale, float_constant(32, 1.5)]));
        if let Some(layer) = layer {
            let layer = self.code.pure(v_max_f32, &[constant(0), layer]);
            face = self.code.pure(v_fma_f32, &[layer, float_constant(32, 8.0), face]);
        }
        *coordinates = Sources::from_slice(&[s, t, face]);
    }
}
