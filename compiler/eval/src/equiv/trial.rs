//! The world of one run of one shader: it makes up what the shader reads, and notes what it writes.

use nir_ir::attribute::Mode;
use nir_ir::ops::AluType;
use nir_ir::{Func, Instr, Modes, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{Effect, Effects, Location, show};
use super::freedom::Choice;
use super::inputs::{Inputs, Read};
use super::interface::Member;
use super::machine;
use super::models::Model;
use super::pipeline::Feed;
use super::subject::{Run, Subject};
use super::usage::Usage;
use crate::alu::{Components, FloatControls, Source};
use crate::fingerprint;
use crate::interpreter::{Address, Launch, Memory, Outcome, Place, Problem, RunError, Site, Words, World};

const MAX_WATCHED_INPUTS: usize = 12;
const MAX_READS: usize = 1 << 16;

/// Something with a name: its fingerprint, and how to say it.
#[derive(Clone, Copy)]
pub(super) struct Name<'a>(pub u64, pub &'a dyn Fn() -> String);

pub(super) struct Trial<'t, 'c> {
    pub subject: &'t Subject<'t>,
    pub stage: Option<Stage>,
    pub usage: &'t Usage,
    pub inputs: &'t mut Inputs<'c>,
    /// The outputs of the stage before, if that ran too.
    pub feed: Option<&'t Feed>,
    /// How often each thread has done each thing that has unknown effects.
    pub calls: FxHashMap<(u64, u64), u64>,
    /// How many vertices each thread has emitted.
    pub vertices: FxHashMap<u64, u64>,
    pub models: FxHashMap<(Func, Instr), Model>,
    pub choice: Choice,
    pub effects: Effects,
    pub machine: machine::State,
    controls: FloatControls,
    /// The thread whose inputs are listed.
    watched: Option<u64>,
    words: Words<Memory>,
    pub discarded: FxHashSet<u64>,
    /// What lowered stores wrote, which markers compare instead.
    unobserved: FxHashSet<Location>,
    writes: u64,
}

impl<'t, 'c> Trial<'t, 'c> {
    pub(super) fn new(
        subject: &'t Subject<'t>,
        inputs: &'t mut Inputs<'c>,
        (run, launch): (Run, Launch),
        feed: Option<&'t Feed>,
    ) -> Self {
        let (calls, vertices, models, words, discarded, unobserved, writes, effects) = Default::default();
        let mut choice = run.choice;
        choice.faces_code = subject.hardware.is_some();
        Self {
            subject,
            stage: subject.program.shader.header.stage(),
            usage: &subject.usage,
            inputs,
            feed,
            calls,
            vertices,
            models,
            choice,
            effects,
            machine: machine::State::new(launch),
            controls: subject.program.float_controls,
            watched: run.watched,
            words,
            discarded,
            unobserved,
            writes,
        }
    }

    /// The effects, without the outputs that go nowhere.
    pub(super) fn finish(mut self, steps: Result<u64, RunError>) -> Effects {
        self.effects.written.retain(|location, _| match *location {
            _ if self.unobserved.contains(location) => false,
            Location::Output { thread, vertex, .. } if self.stage == Some(Stage::Geometry) => {
                self.vertices.get(&thread).is_some_and(|&emitted| vertex < emitted)
            }
            Location::Output { thread, .. } | Location::Export { thread, .. } => {
                !self.discarded.contains(&thread) && !self.machine.launch.starts_as_helper(thread)
            }
            _ => true,
        });
        if let Some(outputs) = &mut self.effects.outputs {
            outputs.emitted = self.vertices;
        }
        let took_liberty = self.choice.took_liberty;
        Effects { steps: steps.clone().unwrap_or(0), endless: steps.err(), took_liberty, ..self.effects }
    }

    fn is_lowered_access(&self, site: Site<'_>) -> bool {
        self.subject.marks.is_some_and(|marks| marks.accesses.contains(&site.instr))
    }

    fn visit_address(&mut self, site: Site<'_>, address: Address, size: u8) {
        if self.is_lowered_access(site) {
            let visits = self.effects.visits.addresses.entry((site.instr, site.component, site.thread));
            visits.or_default().push((address, size));
        }
    }

    fn visit_member(&mut self, site: Site<'_>, place: &Place<'_>) {
        if self.is_lowered_access(site) && !place.modes.is(Mode::SHADER_IN | Mode::SHADER_OUT) {
            let visits = self.effects.visits.members.entry((site.instr, site.component, site.thread));
            visits.or_default().push(Member { route: (place.route)(), name: format!("`{}`", (place.name)()) });
        }
    }

    /// Notes that `site` read `value` from bit `shift` on of the input with that fingerprint.
    fn watch(&mut self, site: Site<'_>, Name(input, name): Name<'_>, shift: u8, (value, bits): (u64, u8)) {
        if self.watched != Some(site.thread) || self.effects.reads.len() == MAX_READS {
            return;
        }
        self.effects.reads.push(Read { func: site.func, instr: site.instr, component: site.component, input, shift });
        let listed = &mut self.effects.watched_inputs;
        if listed.len() < MAX_WATCHED_INPUTS {
            let name = name();
            if listed.iter().all(|(other, _)| *other != name) {
                listed.push((name, show(value, bits)));
            }
        }
    }

    /// An input that all threads share, or that each has for itself.
    pub(super) fn input(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType, is_shared: bool) -> u64 {
        self.input_of((!is_shared).then_some(site.thread), site, name, ty)
    }

    /// One that belongs to a thread, which need not be the one that reads it, or to all.
    pub(super) fn input_of(&mut self, owner: Option<u64>, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        let input = owner.map_or(name.0, |thread| fingerprint::of((name.0, thread)));
        self.inputs.give(input, name.1, ty);
        let value = self.inputs.get(input, ty);
        self.watch(site, Name(input, name.1), 0, (value, ty.bits));
        value
    }

    pub(super) fn note(&mut self, site: Site<'_>, location: Location, (value, bits): (u64, u8), initial: Option<u64>) {
        let (thread, line, order) = (site.thread, self.machine.offset.or(site.body[site.instr].line), self.writes);
        self.record_effect(location, thread);
        self.effects.written.insert(location, Effect { value, bits, initial, thread, line, order });
        self.writes += 1;
        if self.is_lowered_access(site) {
            self.unobserved.insert(location);
        }
    }

    pub(super) fn written(&self, location: Location) -> Option<u64> {
        self.effects.written.get(&location).map(|effect| effect.value)
    }

    pub(super) fn remember(&mut self, name: Name<'_>) -> u64 {
        self.effects.names.entry(name.0).or_insert_with(name.1);
        name.0
    }

    pub(super) fn read_named(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        self.written(Location::Named(name.0)).unwrap_or_else(|| self.input(site, name, ty, true))
    }

    pub(super) fn write_named(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType, value: u64) {
        self.inputs.give(name.0, name.1, ty);
        let (location, initial) = (Location::Named(self.remember(name)), self.inputs.get(name.0, ty));
        self.note(site, location, (value, ty.bits), Some(initial));
    }

    fn output(&self, site: Site<'_>, name: u64) -> Location {
        let vertex = self.vertices.get(&site.thread).copied().unwrap_or(0);
        Location::Output { name, thread: self.subject.owner_of(site.thread), vertex }
    }

    /// It is undefined, unless the caller can have written it.
    pub(super) fn unwritten_output(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        use Stage::{Fragment, Geometry, Mesh, TessControl, TessEvaluation, Vertex};
        match self.stage {
            Some(Vertex | TessControl | TessEvaluation | Geometry | Mesh | Fragment) => self.undefined(),
            _ => self.input(site, name, ty, false),
        }
    }

    pub(super) fn write_output(&mut self, site: Site<'_>, name: Name<'_>, bits: u8, value: u64) {
        let name = self.remember(name);
        self.note(site, self.output(site, name), (value, bits), None);
    }

    /// With no bits, the event is just that something happened.
    pub(super) fn event(&mut self, site: Site<'_>, name: Name<'_>, bits: u8, value: u64) {
        let location = Location::Event { name: self.remember(name), thread: site.thread };
        self.note(site, location, (value, bits), None);
    }

    fn exchange(&mut self, site: Site<'_>, Address { memory, offset }: Address, size: u8, new: Option<u64>) -> u64 {
        let ty = AluType { bits: size * 8, ..self.usage.result(site) };
        let fill = |offset| self.inputs.word_at(Address { memory, offset }, ty);
        self.words.exchange((memory, offset), size, new, fill)
    }

    pub(super) fn load_bytes(&mut self, site: Site<'_>, address: Address, size: u8) -> u64 {
        self.prepare_pointer(site, address, size);
        let constant = self.constant_data(site, address, size);
        constant.unwrap_or_else(|| self.read_as(site, address, size, &|| address.to_string()))
    }

    pub(super) fn read_as(&mut self, site: Site<'_>, address: Address, size: u8, text: &dyn Fn() -> String) -> u64 {
        let value = self.exchange(site, address, size, None);
        self.watch(site, Name(Inputs::word_holding(address), text), (address.offset % 4 * 8) as u8, (value, size * 8));
        value
    }

    pub(super) fn store_bytes(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) {
        self.exchange(site, address, size, Some(value));
        for offset in Words::<()>::covering(address.offset, size) {
            let word = Address { offset, ..address };
            let initial = self.inputs.word_at(word, self.usage.result(site));
            let value = self.exchange(site, word, 4, None);
            self.note(site, Location::Word(word), (value, 32), Some(initial.into()));
        }
    }
}

impl World for Trial<'_, '_> {
    fn read(&mut self, site: Site<'_>, address: Address, size: u8) -> Outcome<u64> {
        self.visit_address(site, address, size);
        let address = self.on_hardware(site, address, size);
        Ok(self.load_bytes(site, address, size))
    }

    fn write(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) -> Outcome {
        self.visit_address(site, address, size);
        let address = self.on_hardware(site, address, size);
        self.store_bytes(site, address, size, value);
        Ok(())
    }

    fn load(&mut self, site: Site<'_>, place: &Place<'_>) -> Outcome<u64> {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        if let Some(varying) = self.varying_at(site, place) {
            return Ok(self.read_varying(site, varying, &text, place.ty));
        }
        let variable = place.variable.filter(|_| place.modes.is(Mode::SYSTEM_VALUE));
        if let Some(intrinsic) = variable.and_then(|var| self.subject.program.shader.variables[var].system_value()) {
            let component = (place.route)().indices.last().copied().unwrap_or(0);
            return Ok(self.system_value(site, intrinsic, component, place.ty));
        }
        self.visit_member(site, place);
        Ok(match place.modes {
            modes if modes.is(Mode::SHADER_IN | Mode::SYSTEM_VALUE) => self.input(site, name, place.ty, false),
            modes if is_per_thread(modes) => {
                self.written(self.output(site, name.0)).unwrap_or_else(|| self.unwritten_output(site, name, place.ty))
            }
            _ => self.read_named(site, name, place.ty),
        })
    }

    fn store(&mut self, site: Site<'_>, place: &Place<'_>, value: u64) -> Outcome {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        self.visit_member(site, place);
        if let Some(varying) = self.varying_at(site, place) {
            self.write_varying(site, varying, &text, place.ty.bits, value);
        } else if is_per_thread(place.modes) {
            self.write_output(site, name, place.ty.bits, value);
        } else {
            self.write_named(site, name, place.ty, value);
        }
        Ok(())
    }

    fn unmodelled(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Outcome<Components> {
        match self.subject.hardware {
            Some(_) => self.stand_in_on_hardware(site, arguments, is_helper),
            None => Ok(self.stand_in(site, arguments, is_helper)),
        }
    }

    fn needs_neighbours(&self) -> bool {
        self.subject.hardware.is_some_and(|hardware| hardware.has_whole_quads)
    }

    fn undefined(&mut self) -> u64 {
        self.choice.undefined()
    }

    fn inactive_lane(&mut self, value: u64) -> u64 {
        // A compiler keeps a value only in the lanes that need it.
        if self.subject.hardware.is_some() { self.choice.undefined() } else { value }
    }

    fn out_of_bounds(&mut self, is_store: bool, access: &dyn Fn() -> String) -> Outcome {
        if is_store {
            self.effects.stray_store.get_or_insert_with(|| Problem::OutOfBounds(access().into()).into());
        }
        Ok(())
    }

    fn discard(&mut self, site: Site<'_>) {
        if self.machine.launch.starts_as_helper(site.thread) {
            return;
        }
        self.discarded.insert(site.thread);
        self.event(site, Name(fingerprint::of("discard"), &|| "discarding the fragment".into()), 0, 0);
    }

    fn computed(&mut self, site: Site<'_>, sources: &[Source<'_>], results: &mut [u64]) {
        self.choice.vary(site, self.controls, sources, results);
    }

    fn printed_float(&mut self, value: f64) -> f64 {
        self.choice.printed_float(value)
    }
}

fn is_per_thread(modes: &Modes) -> bool {
    modes.is(Mode::SHADER_OUT | Mode::SHADER_CALL_DATA | Mode::RAY_HIT_ATTRIB)
}
