//! Stand-ins for what the interpreter cannot run: images, lowered inputs and outputs, and all else.
//!
//! Each result is a function of the instruction's arguments. Each effect is noted with them.

use nir_ir::Op;
use nir_ir::ops::{AluSignature, AluType, Effect, Intrinsic, Kind, SourceRole};

use super::local_ids::local_id;
use super::model::{Image, Model};
use super::state::{Name, Trial};
use crate::alu::Components;
use crate::equiv::varyings::{self, Slot, Varying};
use crate::fingerprint;
use crate::interpreter::Site;

/// The identity under which a thread's calls of a checkout's intrinsics with effects are counted.
const IMPORTED_EFFECTS: u64 = 0;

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
        let mask = self.op().any_indices().filter(|_| index == 0).and_then(|indices| indices.wrmask().known());
        let is_written = move |component| mask.is_none_or(|mask| mask.contains(component as u8));
        (0..16).zip(self.argument(index).iter().copied()).filter(move |&(component, _)| is_written(component))
    }

    /// The result, from `compute(site, component)`.
    fn result(self, mut compute: impl FnMut(Site<'a>, u64) -> u64) -> Components {
        let components = 0..self.site.body.shape(self.site.instr).components;
        components.map(|component| compute(Site { component, ..self.site }, component.into())).collect()
    }
}

impl Trial<'_, '_> {
    pub(super) fn model(&mut self, site: Site<'_>) -> Model {
        *self.models.entry((site.func, site.instr)).or_insert_with(|| {
            let marker = self.subject.marks.and_then(|marks| marks.markers.get(&site.instr));
            marker.map_or_else(|| Model::of(site.body.op(site.instr), self.stage), |&marker| Model::Marker(marker))
        })
    }

    pub(super) fn stand_in(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Components {
        let call = Call { site, arguments, is_helper };
        match (self.model(site), call.op()) {
            (_, Op::Input) => self.cross_boundary(site, arguments),
            (Model::Image(image), _) => self.image(call, image),
            (Model::Texture(texture), Op::Tex(tex)) => self.texture(site, arguments, tex, texture),
            (Model::Texture(_), _) => Components::new(),
            (Model::Varying(intrinsic, slot), _) => self.varying(call, intrinsic, slot),
            (Model::Barycentrics(point, mode), _) => {
                let weights = varyings::barycentrics((point, mode), call.argument(0), site.thread);
                call.result(|_, axis| weights[axis as usize % weights.len()])
            }
            (Model::SystemValue(intrinsic), _) => {
                call.result(|site, component| self.system_value(site, intrinsic, component, self.usage.result(site)))
            }
            (Model::Marker(marker), _) => self.pass_marker(site, marker, call.argument(0), is_helper),
            (Model::Formula { identity, signature }, _) => self.formula(call, identity, signature),
            (Model::Load { identity }, _) => {
                let writes = self.calls.get(&(site.thread, IMPORTED_EFFECTS)).copied();
                self.unknown_result(call, fingerprint::of((identity, writes)), false)
            }
            (Model::Other { identity, has_effects, is_uniform }, op) => {
                if has_effects && op.imported().is_some() {
                    self.count_call(site, IMPORTED_EFFECTS);
                }
                let identity = if has_effects { self.note_call(call, identity) } else { identity };
                self.unknown_result(call, identity, is_uniform)
            }
        }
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

    /// An input or output, by its location.
    fn varying(&mut self, call: Call<'_>, intrinsic: Intrinsic, first: Slot) -> Components {
        let source = |role| intrinsic.source_with(role).map(|index| call.argument(index));
        let scalar = |role| source(role).and_then(|argument| argument.first().copied());
        let first = first.plus_slots(scalar(SourceRole::Slot).unwrap_or(0));
        let vertex = [SourceRole::Vertex, SourceRole::Primitive, SourceRole::View].into_iter().find_map(scalar);
        let barycentrics = source(SourceRole::Barycentrics).and_then(|weights| weights.first_chunk().copied());
        let varying = |component, bits| Varying { slot: first.plus_scalars(component, bits), vertex, barycentrics };
        for (component, value) in call.stored(0).filter(|_| matches!(intrinsic.effect(), Effect::Store(_))) {
            let (site, bits) = (Site { component: component as u8, ..call.site }, call.argument_bits(0));
            let output = varying(component, bits);
            self.write_varying(site, output, &|| output.to_string(), bits, value);
        }
        call.result(|site, component| {
            let ty = self.usage.result(site);
            let input = varying(component, ty.bits);
            self.read_varying(site, input, &|| input.to_string(), ty)
        })
    }

    /// The same function however it is split into scalars, and in either order of commutative sources.
    fn formula(&mut self, call: Call<'_>, identity: u64, signature: &AluSignature) -> Components {
        let is_per_component = signature.is_per_component();
        call.result(|site, component| {
            let read = |index| match call.argument(index).get(component as usize) {
                Some(scalar) if is_per_component => std::slice::from_ref(scalar),
                _ => call.argument(index),
            };
            let mut sources: Vec<_> = (0..call.arguments.len()).map(|it| (call.argument_bits(it), read(it))).collect();
            if let Some(pair) = sources.get_mut(..2).filter(|_| signature.commutative) {
                pair.sort_unstable();
            }
            let ty = AluType { bits: site.body.shape(site.instr).bits, ..signature.output.ty };
            let name = fingerprint::of((identity, sources, ty.bits, (!is_per_component).then_some(component)));
            self.input(site, Name(name, &|| format!("a result of `{}`", call.op().name())), ty, true)
        })
    }

    fn unknown_result(&mut self, call: Call<'_>, identity: u64, is_uniform: bool) -> Components {
        let identity = fingerprint::of((identity, call.arguments));
        call.result(|site, component| {
            let text = || match call.op().indices().and_then(|indices| indices.base().known()) {
                Some(base) => format!("component {component} of `{} (base={base})`", call.op().name()),
                None => format!("component {component} of `{}`", call.op().name()),
            };
            let name = Name(fingerprint::of((identity, component)), &text);
            let local_id = local_id(self.subject, site);
            local_id.unwrap_or_else(|| self.input(site, name, self.usage.result(site), is_uniform))
        })
    }

    /// Notes the call and its arguments as effects. Returns what tells it from the thread's earlier calls.
    fn note_call(&mut self, call: Call<'_>, identity: u64) -> u64 {
        let count = self.count_call(call.site, identity);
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
