//! The texture instructions that take a sampler. We project cube coordinates and round layers, unless RADV has.

use nir_backend::Source;
use nir_ir::Stage;
use nir_ir::attribute::TexFlags;
use nir_ir::ops::{HeaderKey, Kind, TexOp, TexSource};

use super::Selector;
use super::refusal::Refusal;
use super::texel::{Descriptor, Dimension, ImageAccess};
use super::texture::Lookup;
use crate::builder::Sources;
use crate::isa::Field;
use crate::isa::Opcode::{self, *};
use crate::machine::constant;

impl Selector<'_> {
    pub(super) fn sample(&mut self, lookup: Lookup) -> Result<Sources, Refusal> {
        let Lookup { instr, op, dimension, image, flags, .. } = lookup;
        use TexSource::{backend1, coord, ddx, ddy, lod, min_lod};
        let has_halves = self.are_halves(instr, &[coord, backend1, TexSource::bias, lod, min_lod]);
        let has_half_slopes = self.are_halves(instr, &[ddx, ddy]);
        let mut floats = |role, are_halves| self.address_source(instr, role, Kind::Float, are_halves);
        let mut coordinates: Sources =
            floats(coord, has_halves)?.into_iter().chain(floats(backend1, has_halves)?).collect();
        let mut slopes: Sources =
            floats(ddx, has_half_slopes)?.into_iter().chain(floats(ddy, has_half_slopes)?).collect();
        let mut float = |role, is_half| floats(role, is_half).map(|it| it.first().copied());
        let (mut reference, projector) = (float(TexSource::comparator, false)?, float(TexSource::projector, false)?);
        let (bias, level, min_level) =
            (float(TexSource::bias, has_halves)?, float(lod, has_halves)?, float(min_lod, has_halves)?);
        if coordinates.len() < dimension.coordinates() {
            return Err(Refusal::Missing("all the coordinates"));
        }
        if !self.nir.has_lowered_coordinates(instr) {
            if dimension == Dimension::Cube && !matches!(slopes.len(), 0 | 6) {
                return Err(Refusal::form("with such gradients"));
            }
            self.lower_coordinates(dimension, (&mut coordinates, &mut slopes), projector, &mut reference);
        } else if projector.is_some() {
            return Err(Refusal::form("with a `projector` on coordinates that the driver has lowered"));
        }
        if coordinates.len() != dimension.coordinates() || !slopes.is_empty() && slopes.len() != 2 * dimension.axes() {
            return Err(Refusal::form("with such coordinates"));
        }
        let offsets = self.texture_source(instr, TexSource::offset, Kind::Int)?;
        let offsets = (!offsets.is_empty()).then(|| self.pack_offsets(&offsets));

        let takes_derivatives =
            self.has_quads()? && (op != TexOp::tg4 || flags.contains(TexFlags::IMPLICIT_LOD) || bias.is_some());
        let (level_suffix, level) = match (level, bias) {
            _ if !slopes.is_empty() => ("_d", None),
            (Some(level), None) if level == constant(0) => ("_lz", None),
            (Some(level), None) => ("_l", Some(level)),
            (None, None) => (if takes_derivatives { "" } else { "_lz" }, None),
            (None, Some(_)) if takes_derivatives => ("_b", None),
            (_, Some(_)) => return Err(Refusal::form("with a `bias` but no implicit level")),
        };
        let suffix = |source: Option<Source>, suffix| if source.is_some() { suffix } else { "" };
        let suffixes = [
            suffix(reference, "_c"),
            level_suffix,
            suffix(min_level, "_cl"),
            suffix(offsets, "_o"),
            if has_half_slopes { "_g16" } else { "" },
        ]
        .concat();
        let opcode = match op {
            TexOp::lod => Some(image_get_lod),
            TexOp::tg4 => Opcode::named(&format!("image_gather4{suffixes}")),
            _ => Opcode::named(&format!("image_sample{suffixes}")),
        };
        let opcode = opcode.ok_or_else(|| Refusal::form("with this mix of sources"))?;
        let mut operation = opcode
            .with(dimension.modifiers().with(Field::Unnormalized, lookup.is_rectangle).with(Field::A16, has_halves));
        if op == TexOp::tg4 {
            // As in the shading languages, a gather that names no component takes the first.
            let component = lookup.gather_component.unwrap_or(0);
            if reference.is_some() && component != 0 {
                return Err(Refusal::form(format_args!("that compares component {component}")));
            }
            operation = operation.with(Field::Channels, 1u8 << component);
        }

        let mut address: Sources = [offsets, bias, reference].into_iter().flatten().collect();
        for slope in slopes.chunks(dimension.axes()) {
            address.extend(self.packed_address(slope, has_half_slopes));
        }
        coordinates.extend(level.into_iter().chain(min_level));
        address.extend(self.packed_address(&coordinates, has_halves));
        let sampler = self.texture_descriptor(instr, Descriptor::Sampler, lookup.sampler_index)?;
        self.read_texture(lookup, ImageAccess { operation, image, sampler, address })
    }

    /// Whether the lanes come in quads, across which a level of detail can be worked out.
    fn has_quads(&self) -> Result<bool, Refusal> {
        Ok(self.stage == Stage::Fragment || self.shader.header.count(HeaderKey::derivative_group).or_if_absent(0)? != 0)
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
        (coordinates, slopes): (&mut Sources, &mut Sources),
        divisor: Option<Source>,
        compared: &mut Option<Source>,
    ) {
        let has_layer = matches!(dimension, Dimension::D1Array | Dimension::D2Array) || coordinates.len() == 4;
        let layer = has_layer.then(|| coordinates.pop()).flatten().map(|layer| self.code.pure(v_rndne_f32, &[layer]));
        if let Some(divisor) = divisor {
            let scale = self.code.pure(v_rcp_f32, &[divisor]);
            coordinates
                .iter_mut()
                .chain(compared)
                .for_each(|value| *value = self.code.pure(v_mul_f32, &[*value, scale]));
        }
        if dimension == Dimension::Cube {
            *coordinates = self.project_onto_cube(&coordinates[..3], layer, slopes);
        } else {
            coordinates.extend(layer);
        }
    }
}
