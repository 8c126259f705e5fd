//! The stand-in for a texture: a smooth wave in the float sources, so that rounding them otherwise changes it little.

use nir_ir::ops::{AluType, Kind, TexOp, TexSource};
use nir_ir::{Role, Tex, float};

use super::model::Texture;
use super::state::Trial;
use crate::alu::{self, Components};
use crate::equiv::instructions::{as_handle, is_float_source};
use crate::fingerprint::{self, unit};
use crate::interpreter::Site;

/// Where each result of a gather is, from the texel that its offset names.
pub(super) const GATHER_CORNERS: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];
const MAX_SIZE: u64 = 1024;
/// How many values an integer texture has.
const INTEGER_LEVELS: f64 = 8.0;

impl Texture {
    /// The texel that one result of a gather is.
    fn gathered(self, component: usize, offset: [i64; 2]) -> [i64; 2] {
        let corner = match self.gather_offsets {
            Some(offsets) => offsets[component % 4].map(i64::from),
            None => GATHER_CORNERS[component % 4],
        };
        [0, 1].map(|axis| offset[axis].wrapping_add(corner[axis]))
    }
}

impl Trial<'_, '_> {
    pub(super) fn texture(
        &mut self,
        site: Site<'_>,
        arguments: &[Components],
        tex: &Tex,
        model: Texture,
    ) -> Components {
        let Site { body, instr, .. } = site;
        let (mut texture, mut phase, mut gather_offset) = (model.identity, 0.0, [0; 2]);
        let mut sources = body.srcs(instr).zip(arguments);
        let projector = sources.find(|&(src, _)| body[src].role == Role::Tex(TexSource::projector));
        let projector =
            projector.and_then(|(src, it)| Some(float::to_f64(body.shape(body[src].value).bits, *it.first()?)));
        let scale = f64::from(1.0 / projector.unwrap_or(1.0) as f32);
        for (src, argument) in body.srcs(instr).zip(arguments) {
            let Role::Tex(role) = body[src].role else { continue };
            let shape = body.shape(body[src].value);
            for (component, &value) in argument.iter().enumerate() {
                if is_float_source(tex.op, role) {
                    let (frequency, value) = (frequency(role, component), float::to_f64(shape.bits, value));
                    phase += match role {
                        TexSource::projector => 0.0,
                        TexSource::coord | TexSource::comparator => frequency * f64::from((value * scale) as f32),
                        _ => frequency * value,
                    };
                } else if (tex.op, role) == (TexOp::tg4, TexSource::offset) {
                    gather_offset[component % 2] = shape.signed(value);
                } else if value != 0 {
                    texture = texture.wrapping_add(fingerprint::of((as_handle(role), component, value)));
                }
            }
        }
        let ty = AluType { bits: body.shape(instr).bits, ..tex.result };
        let mut results = Components::new();
        for component in 0..usize::from(body.shape(instr).components) {
            let name = match tex.op {
                TexOp::tg4 if component < 4 => fingerprint::of((texture, model.gathered(component, gather_offset))),
                _ => fingerprint::of((texture, component)),
            };
            let is_size = tex.op == TexOp::txs && ty.kind != Kind::Float;
            results.push(if is_size { self.size_of_texture(name, ty.bits) } else { self.wave_at(name, phase, ty) });
        }
        results
    }

    /// The value of the wave with that name.
    pub(super) fn wave_at(&mut self, name: u64, phase: f64, ty: AluType) -> u64 {
        let start = std::f64::consts::TAU * unit(fingerprint::of((name, self.inputs.seed)));
        let wave = 0.5 + 0.5 * (phase + start).sin();
        match ty.kind {
            _ if !phase.is_finite() => alu::truncate(self.choice.undefined(), ty.bits),
            Kind::Float => float::from_f64(ty.bits, self.inputs.texel(wave)),
            _ => self.inputs.get(fingerprint::of((name, (wave * INTEGER_LEVELS) as u64)), ty),
        }
    }

    pub(super) fn size_of_texture(&mut self, name: u64, bits: u8) -> u64 {
        self.inputs.get(name, AluType { kind: Kind::Uint, bits }) % MAX_SIZE + 1
    }
}

/// How fast the wave moves with one component of a source.
pub(super) fn frequency(role: TexSource, component: usize) -> f64 {
    1.0 + unit(fingerprint::of((role, component)))
}
