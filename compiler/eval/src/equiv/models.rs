//! Stand-ins for what the interpreter cannot run: textures, images, lowered inputs and outputs, and all else.
//!
//! Each result is a function of the instruction's arguments. Each effect is noted with them.

use nir_ir::analysis::Divergence;
use nir_ir::attribute::{IoFlags, Location, SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{AluType, Effect, Intrinsic, IntrinsicIndex, Kind, Memory, TexOp, TexSource};
use nir_ir::{Indices, Op, Role, Stage, Tex, float};

use super::trial::{Name, Trial};
use crate::alu::Components;
use crate::fingerprint;
use crate::interpreter::{Atomic, Site};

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
        let mask = self.op().indices().filter(|_| index == 0).and_then(|indices| indices.wrmask().known());
        let is_written = move |component| mask.is_none_or(|mask| mask.contains(component as u8));
        (0..16).zip(self.argument(index).iter().copied()).filter(move |&(component, _)| is_written(component))
    }

    /// The result, from `compute(site, component)`.
    fn result(self, mut compute: impl FnMut(Site<'a>, u64) -> u64) -> Components {
        let components = 0..self.site.body.shape(self.site.instr).components;
        components.map(|component| compute(Site { component, ..self.site }, component.into())).collect()
    }
}

/// What an instruction's text says about its stand-in. The numbers are fingerprints.
#[derive(Clone, Copy)]
pub(super) enum Model {
    Image(Image),
    Varying(Varying),
    Other { identity: u64, has_effects: bool, is_uniform: bool },
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    axes: usize,
    has_samples: bool,
    atomic: Option<Atomic>,
}

#[derive(Clone, Copy)]
pub(super) struct Varying {
    location: Location,
    /// The flags that pick one of several values in a slot.
    variant: IoFlags,
    first_component: u64,
    is_output: bool,
}

impl Model {
    fn of(op: &Op, stage: Option<Stage>) -> Self {
        let Op::Intrinsic(intrinsic, indices) = op else {
            let identity = if let Op::Tex(tex) = op { texture_identity(tex) } else { fingerprint::of(op.name()) };
            return Self::Other { identity, has_effects: !op.can_eliminate(), is_uniform: false };
        };
        if let Some(image) = Image::of(*intrinsic, indices) {
            return Self::Image(image);
        }
        if let Some(varying) = Varying::of(*intrinsic, indices) {
            return Self::Varying(varying);
        }
        // Passes may change the hints and the access flags, and the write mask is applied to the arguments.
        let counts = |key| !intrinsic.is_hint(key) && !matches!(key, IntrinsicIndex::access | IntrinsicIndex::wrmask);
        let indices: Vec<_> =
            indices.decoded().filter(|index| index.map_or(true, |index| counts(index.key()))).collect();
        // The text may be from any release, so one that may remove it is enough.
        let is_pure =
            intrinsic.signatures().iter().any(|signature| signature.can_eliminate && signature.result.is_some());
        Self::Other {
            identity: fingerprint::of((intrinsic.name(), indices)),
            has_effects: !is_pure,
            is_uniform: !Divergence::is_divergent_by_nature(op, stage),
        }
    }
}

fn texture_identity(tex: &Tex) -> u64 {
    // A bias of zero is as good as none.
    let op = if tex.op == TexOp::txb { TexOp::tex } else { tex.op };
    let Ok(attributes) = tex.decode() else { return fingerprint::of(tex) };
    let flags = attributes.flags - TexFlags::NON_UNIFORM - TexFlags::HINTS;
    fingerprint::of((op.name(), TexAttributes { flags, ..attributes }))
}

impl Image {
    fn of(intrinsic: Intrinsic, indices: &Indices) -> Option<Self> {
        let atomic = match intrinsic.on_indexed_image() {
            Intrinsic::image_load | Intrinsic::image_store => None,
            Intrinsic::image_atomic | Intrinsic::image_atomic_swap => {
                Some(Atomic::new(indices.operation_of(intrinsic).known()?)?)
            }
            _ => return None,
        };
        indices.check_understood().ok()?;
        let (dim, is_array) = (indices.image_dim().known()?, indices.image_array().known()?);
        // The third coordinate of a cube holds the layer with the face.
        let axes = usize::from(dim.coordinates()) + usize::from(is_array && dim != SamplerDim::Cube);
        Some(Self { axes, has_samples: dim.is_multisampled(), atomic })
    }
}

impl Varying {
    fn of(intrinsic: Intrinsic, indices: &Indices) -> Option<Self> {
        let (Effect::Load(memory @ (Memory::Input | Memory::Output)) | Effect::Store(memory @ Memory::Output)) =
            intrinsic.effect()
        else {
            return None;
        };
        indices.check_understood().ok()?;
        let io = indices.io_semantics().known()?;
        Some(Self {
            location: io.location,
            variant: io.flags & (IoFlags::HIGH_16_BITS | IoFlags::HIGH_DVEC2 | IoFlags::DUAL_SOURCE),
            first_component: indices.component().or_if_absent(0).ok()?.into(),
            is_output: memory == Memory::Output,
        })
    }
}

impl Trial<'_, '_> {
    pub(super) fn stand_in(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Components {
        let call = Call { site, arguments, is_helper };
        let model = *self.models.entry((site.func, site.instr)).or_insert_with(|| Model::of(call.op(), self.stage));
        match (model, call.op()) {
            (Model::Image(image), _) => self.image(call, image),
            (Model::Varying(varying), _) => self.varying(call, varying),
            (Model::Other { identity, .. }, Op::Tex(tex)) => self.texture(call, tex, identity),
            (Model::Other { identity, has_effects, is_uniform }, _) => {
                let identity = if has_effects { self.note_call(call, identity) } else { identity };
                self.unknown_result(call, identity, is_uniform)
            }
        }
    }

    /// A smooth wave in the float arguments, so that rounding them otherwise changes the result but little.
    fn texture(&mut self, call: Call<'_>, tex: &Tex, identity: u64) -> Components {
        let Site { body, instr, .. } = call.site;
        let (op, mut texture, mut phase) = (tex.op, identity, 0.0);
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
    fn image(&mut self, call: Call<'_>, Image { axes, has_samples, atomic }: Image) -> Components {
        let coordinates = &call.argument(1)[..axes.min(call.argument(1).len())];
        let is_store = call.site.body[call.site.instr].def.is_none();
        let sample = if has_samples { call.argument(2) } else { &[] };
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
            let text = || text(component);
            let (name, ty) = (Name(fingerprint::of((texel, component)), &text), self.usage.result(site));
            let old = self.read_named(site, name, ty);
            if let Some(atomic) = atomic.filter(|_| !call.is_helper) {
                let data = [3, 4].map(|index| call.argument(index).first().copied().unwrap_or(0));
                self.write_named(site, name, ty, atomic.apply(ty.bits, old, data));
            }
            old
        })
    }

    /// An input or output, by its location. The last argument is a number of slots to add to that.
    fn varying(
        &mut self,
        call: Call<'_>,
        Varying { location, variant, first_component, is_output }: Varying,
    ) -> Components {
        let (is_store, last) = (call.site.body[call.site.instr].def.is_none(), call.arguments.len().saturating_sub(1));
        let offset = call.argument(last).first().copied().unwrap_or(0);
        let vertex_or_barycentrics = call.arguments.get(usize::from(is_store)..last).unwrap_or(&[]);
        let (family, slot) = location.in_family();
        let varying =
            fingerprint::of((is_output, family, variant, offset.wrapping_add(slot.into()), vertex_or_barycentrics));
        let name = |component: u64| fingerprint::of((varying, first_component.wrapping_add(component)));
        let text = |component: u64| {
            let further = if offset == 0 { String::new() } else { format!(" + {offset}") };
            format!("component {} of location {location}{further}", first_component.wrapping_add(component))
        };
        for (component, value) in call.stored(0).filter(|_| is_store) {
            self.write_output(call.site, Name(name(component), &|| text(component)), call.argument_bits(0), value);
        }
        call.result(|site, component| {
            let text = || text(component);
            let (name, ty) = (Name(name(component), &text), self.usage.result(site));
            if is_output { self.read_output(site, name, ty) } else { self.input(site, name, ty, false) }
        })
    }

    fn unknown_result(&mut self, call: Call<'_>, identity: u64, is_uniform: bool) -> Components {
        let identity = fingerprint::of((identity, call.arguments));
        call.result(|site, component| {
            let text = || match call.op().indices().and_then(|indices| indices.base().known()) {
                Some(base) => format!("component {component} of `{} (base={base})`", call.op().name()),
                None => format!("component {component} of `{}`", call.op().name()),
            };
            self.input(site, Name(fingerprint::of((identity, component)), &text), self.usage.result(site), is_uniform)
        })
    }

    /// Notes the call and its arguments as effects. Returns what tells it from the thread's earlier calls.
    fn note_call(&mut self, call: Call<'_>, identity: u64) -> u64 {
        let count = *self.calls.entry((call.site.thread, identity)).and_modify(|count| *count += 1).or_insert(1);
        let (identity, text) =
            (fingerprint::of((identity, count)), || format!("call {count} of `{}`", call.op().name()));
        use Intrinsic::{emit_vertex, emit_vertex_nv, emit_vertex_with_counter};
        if matches!(call.op().intrinsic(), Some(emit_vertex | emit_vertex_nv | emit_vertex_with_counter)) {
            *self.vertices.entry(call.site.thread).or_default() += 1;
        }
        if call.is_helper {
            return identity;
        }
        self.event(call.site, Name(identity, &text), 0, 0);
        for index in 0..call.arguments.len() {
            for (component, value) in call.stored(index) {
                let text = || format!("component {component} of source {index} in {}", text());
                let name = Name(fingerprint::of((identity, index, component)), &text);
                self.event(call.site, name, call.argument_bits(index), value);
            }
        }
        identity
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
