//! Stand-ins for what the interpreter cannot run: textures, images, lowered inputs and outputs, and all else.
//!
//! Each result is a function of the instruction's arguments. Each effect is noted with them.

use nir_ir::analysis::Divergence;
use nir_ir::ops::{AluType, Kind, TexOp, TexSource};
use nir_ir::{Indices, Op, Role, Tex, float};

use super::trial::{Name, Trial};
use crate::alu::Components;
use crate::fingerprint;
use crate::interpreter::{Atomic, Site};

/// The indices that only inform the optimizer, which passes may change.
const HINTS: [&str; 8] = [
    "access",
    "align_mul",
    "align_offset",
    "range",
    "range_base",
    "wrmask",
    "arg_upper_bound_u32_amd",
    "arg_num_lsb_zero",
];

/// One thread's execution of an instruction.
#[derive(Clone, Copy)]
struct Call<'a> {
    site: Site<'a>,
    arguments: &'a [Components],
    is_helper: bool,
}

impl<'a> Call<'a> {
    fn op(self) -> &'a Op {
        self.site.body.op(self.site.instr)
    }

    fn argument(self, index: usize) -> &'a [u64] {
        self.arguments.get(index).map_or(&[], |argument| argument)
    }

    fn argument_bits(self, index: usize) -> u8 {
        self.site.body.sources(self.site.instr).nth(index).map_or(32, |source| self.site.body.shape(source).bits)
    }

    /// The components of an argument, with their numbers. Those of the first are under the write mask.
    fn stored(self, index: usize) -> impl Iterator<Item = (u64, u64)> {
        let mask = self.op().indices().and_then(Indices::write_mask).filter(|_| index == 0).unwrap_or(u16::MAX);
        (0..16).zip(self.argument(index).iter().copied()).filter(move |(component, _)| mask >> component & 1 == 1)
    }

    /// The result, from `compute(site, component)`.
    fn result(self, mut compute: impl FnMut(Site<'a>, u64) -> u64) -> Components {
        let components = 0..self.site.body.shape(self.site.instr).components;
        components.map(|component| compute(Site { component, ..self.site }, component.into())).collect()
    }
}

impl Trial<'_, '_> {
    pub(super) fn stand_in(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Components {
        let call = Call { site, arguments, is_helper };
        match call.op() {
            Op::Tex(tex) => self.texture(call, tex),
            Op::Intrinsic(intrinsic, indices) => {
                let (name, atomic) = (intrinsic.name(), Atomic::of(*intrinsic, indices).map(|(atomic, ..)| atomic));
                let accesses_texel = atomic.is_some()
                    || name.ends_with("_store")
                    || (name.ends_with("_load") && !name.contains("sparse"));
                if name.contains("image") && accesses_texel {
                    self.image(call, indices, atomic)
                } else if let Some(location) = indices.io("location").filter(|_| name.contains("put")) {
                    self.varying(call, indices, location)
                } else {
                    self.unknown(call)
                }
            }
            _ => self.unknown(call),
        }
    }

    fn result_type(&self, site: Site<'_>) -> AluType {
        let stated =
            site.body.op(site.instr).indices().and_then(|indices| AluType::from_name(indices.get("dest_type")?));
        let guessed = self.usage.result(site);
        AluType { kind: stated.unwrap_or(guessed).kind, ..guessed }
    }

    /// A smooth wave in the float arguments, so that rounding them otherwise changes the result but little.
    fn texture(&mut self, call: Call<'_>, tex: &Tex) -> Components {
        let Site { body, instr, .. } = call.site;
        // A bias or an offset of zero is as good as none.
        let op = if tex.op == TexOp::txb { TexOp::tex } else { tex.op };
        let attributes: Vec<_> =
            tex.attributes.iter().filter(|it| !it.contains("uniform") && !it.contains("specul")).collect();
        let (mut texture, mut phase) = (fingerprint::of((op, attributes)), 0.0);
        for (src, argument) in body.srcs(instr).zip(call.arguments) {
            let Role::Tex(role) = body[src].role else { continue };
            for (component, &value) in argument.iter().enumerate().filter(|&(_, &value)| value != 0) {
                if is_float_source(op, role) {
                    let frequency = 1.0 + unit(fingerprint::of((role, component)));
                    phase += frequency * float::to_f64(body.shape(body[src].value).bits, value);
                } else {
                    texture = texture.wrapping_add(fingerprint::of((role, component, value)));
                }
            }
        }
        let ty = AluType { bits: body.shape(instr).bits, ..tex.result };
        call.result(|_, component| {
            let name = fingerprint::of((texture, component));
            let wave =
                0.5 + 0.5 * (phase + std::f64::consts::TAU * unit(fingerprint::of((name, self.inputs.seed)))).sin();
            match ty.kind {
                Kind::Float => float::from_f64(ty.bits, wave),
                _ if op == TexOp::txs => self.inputs.get(name, ty) % 1024 + 1,
                _ => self.inputs.get(fingerprint::of((name, (wave * 8.0) as u64)), ty),
            }
        })
    }

    /// An image is memory, addressed by the coordinates that its dimensions use.
    fn image(&mut self, call: Call<'_>, indices: &Indices, atomic: Option<Atomic>) -> Components {
        let dimension = indices.get("image_dim").unwrap_or("");
        let axes = match dimension {
            "1D" | "Buf" => 1,
            "3D" | "Cube" => 3,
            _ => 2,
        } + usize::from(indices.get("image_array") == Some("true") && dimension != "Cube");
        let coordinates = &call.argument(1)[..axes.min(call.argument(1).len())];
        let is_store = call.site.body[call.site.instr].def.is_none();
        let sample = if dimension.contains("MS") { call.argument(2) } else { &[] };
        let level = call.argument(3 + usize::from(is_store)).first().filter(|_| atomic.is_none()).unwrap_or(&0);
        let texel = fingerprint::of((call.argument(0), coordinates, sample, level));
        let text = |component| {
            format!(
                "component {component} of texel {coordinates:?} of image #{:04x}",
                fingerprint::of(call.argument(0)) as u16
            )
        };
        for (component, value) in call.stored(3).filter(|_| is_store && !call.is_helper) {
            let ty = AluType { kind: Kind::Float, bits: call.argument_bits(3) };
            self.write_named(call.site, Name(fingerprint::of((texel, component)), &|| text(component)), ty, value);
        }
        call.result(|site, component| {
            let (name, ty) = (Name(fingerprint::of((texel, component)), &|| text(component)), self.result_type(site));
            let old = self.read_named(site, name, ty);
            if let Some(atomic) = atomic.filter(|_| !call.is_helper) {
                let data = [3, 4].map(|index| call.argument(index).first().copied().unwrap_or(0));
                self.write_named(site, name, ty, atomic.apply(ty.bits, old, data));
            }
            old
        })
    }

    /// An input or output, by its location. The last argument is a number of slots to add to that.
    fn varying(&mut self, call: Call<'_>, indices: &Indices, location: &str) -> Components {
        let (is_store, is_output) = (call.op().name().starts_with("store"), call.op().name().contains("output"));
        let last = call.arguments.len().saturating_sub(1);
        let family = location.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let offset = call.argument(last).first().copied().unwrap_or(0);
        let slot = location[family.len()..].parse().unwrap_or(0_u64).wrapping_add(offset);
        let vertex_or_barycentrics = call.arguments.get(usize::from(is_store)..last).unwrap_or(&[]);
        let variants = ["high_16bits", "high_dvec2", "dualsrc"].map(|flag| indices.io(flag));
        let varying = fingerprint::of((is_output, family, slot, vertex_or_barycentrics, variants));
        let first = indices.int("component").unwrap_or(0) as u64;
        let name = |component: u64| fingerprint::of((varying, first.wrapping_add(component)));
        let text = |component: u64| {
            let further = if offset == 0 { String::new() } else { format!(" + {offset}") };
            format!("component {} of {location}{further}", first.wrapping_add(component))
        };
        for (component, value) in call.stored(0).filter(|_| is_store) {
            self.write_output(call.site, Name(name(component), &|| text(component)), call.argument_bits(0), value);
        }
        call.result(|site, component| {
            let (name, ty) = (Name(name(component), &|| text(component)), self.result_type(site));
            if is_output { self.read_output(site, name, ty) } else { self.input(site, name, ty, false) }
        })
    }

    fn unknown(&mut self, call: Call<'_>) -> Components {
        let (op, site) = (call.op(), call.site);
        let indices: Vec<_> =
            op.indices().into_iter().flat_map(Indices::iter).filter(|(key, _)| !HINTS.contains(key)).collect();
        let mut identity = fingerprint::of((op.name(), indices));
        if !op.can_eliminate() {
            let count = self.calls.entry((site.thread, identity)).or_default();
            *count += 1;
            let count = *count;
            identity = fingerprint::of((identity, count));
            if !call.is_helper {
                self.note_call(call, identity, &|| format!("call {count} of `{}`", op.name()));
            }
        }
        if op.name().starts_with("emit_vertex") {
            *self.vertices.entry(site.thread).or_default() += 1;
        }
        let is_shared = !Divergence::is_divergent_by_nature(op, self.stage);
        let identity = fingerprint::of((identity, call.arguments));
        call.result(|site, component| {
            let text = || format!("component {component} of `{}`", op.name());
            self.input(site, Name(fingerprint::of((identity, component)), &text), self.result_type(site), is_shared)
        })
    }

    fn note_call(&mut self, call: Call<'_>, identity: u64, text: &dyn Fn() -> String) {
        self.event(call.site, Name(identity, text), 0, 0);
        for index in 0..call.arguments.len() {
            for (component, value) in call.stored(index) {
                let text = || format!("component {component} of source {index} in {}", text());
                let name = Name(fingerprint::of((identity, index, component)), &text);
                self.event(call.site, name, call.argument_bits(index), value);
            }
        }
    }
}

pub(super) fn is_float_source(op: TexOp, role: TexSource) -> bool {
    use TexSource::*;
    let samples =
        matches!(op, TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd | TexOp::tg4 | TexOp::lod | TexOp::tex_prefetch);
    samples && matches!(role, coord | projector | comparator | bias | lod | min_lod | ddx | ddy)
}

/// A number from 0 to 1.
fn unit(fingerprint: u64) -> f64 {
    f64::from(fingerprint as u32) / f64::from(u32::MAX)
}
