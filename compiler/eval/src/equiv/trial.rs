//! The world of one run of one shader: it makes up what the shader reads, and notes what it writes.

use nir_ir::attribute::Mode;
use nir_ir::ops::AluType;
use nir_ir::{Func, Instr, Modes, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{Effect, Effects, Location, show};
use super::freedom::Choice;
use super::inputs::{Inputs, Read};
use super::models::Model;
use super::usage::Usage;
use crate::alu::{Components, FloatControls, Source};
use crate::fingerprint;
use crate::interpreter::{Address, Memory, Outcome, Place, Problem, Program, RunError, Site, Words, World};

const MAX_WATCHED_INPUTS: usize = 12;
const MAX_READS: usize = 1 << 16;

/// Something with a name: its fingerprint, and how to say it.
#[derive(Clone, Copy)]
pub(super) struct Name<'a>(pub u64, pub &'a dyn Fn() -> String);

pub(super) struct Trial<'t, 'c> {
    pub stage: Option<Stage>,
    pub usage: &'t Usage,
    pub inputs: &'t mut Inputs<'c>,
    /// How often each thread has done each thing that has unknown effects.
    pub calls: FxHashMap<(u64, u64), u64>,
    /// How many vertices each thread has emitted.
    pub vertices: FxHashMap<u64, u64>,
    pub models: FxHashMap<(Func, Instr), Model>,
    choice: Choice,
    controls: FloatControls,
    /// The thread whose inputs are listed.
    watched: Option<u64>,
    words: Words<Memory>,
    discarded: FxHashSet<u64>,
    writes: u64,
    effects: Effects,
}

impl<'t, 'c> Trial<'t, 'c> {
    pub(super) fn new(
        program: &Program<'_>,
        usage: &'t Usage,
        inputs: &'t mut Inputs<'c>,
        choice: Choice,
        watched: Option<u64>,
    ) -> Self {
        let (calls, vertices, models, words, discarded, writes, effects) = Default::default();
        let (stage, controls) = (program.shader.header.stage(), program.float_controls);
        Self {
            stage,
            usage,
            inputs,
            calls,
            vertices,
            models,
            choice,
            controls,
            watched,
            words,
            discarded,
            writes,
            effects,
        }
    }

    /// The effects, without the outputs that go nowhere.
    pub(super) fn finish(mut self, steps: Result<u64, RunError>) -> Effects {
        self.effects.written.retain(|location, _| match *location {
            Location::Output { thread, vertex, .. } if self.stage == Some(Stage::Geometry) => {
                self.vertices.get(&thread).is_some_and(|&emitted| vertex < emitted)
            }
            Location::Output { thread, .. } => !self.discarded.contains(&thread),
            _ => true,
        });
        let took_liberty = self.choice.took_liberty;
        Effects { steps: steps.clone().unwrap_or(0), endless: steps.err(), took_liberty, ..self.effects }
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
        let input = if is_shared { name.0 } else { fingerprint::of((name.0, site.thread)) };
        self.inputs.give(input, name.1, ty.bits);
        let value = self.inputs.get(input, ty);
        self.watch(site, Name(input, name.1), 0, (value, ty.bits));
        value
    }

    fn note(&mut self, site: Site<'_>, location: Location, (value, bits): (u64, u8), initial: Option<u64>) {
        let (thread, line, order) = (site.thread, site.body[site.instr].line, self.writes);
        self.effects.written.insert(location, Effect { value, bits, initial, thread, line, order });
        self.writes += 1;
    }

    fn remember(&mut self, name: Name<'_>) -> u64 {
        self.effects.names.entry(name.0).or_insert_with(name.1);
        name.0
    }

    pub(super) fn read_named(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        let written = self.effects.written.get(&Location::Named(name.0)).map(|effect| effect.value);
        written.unwrap_or_else(|| self.input(site, name, ty, true))
    }

    pub(super) fn write_named(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType, value: u64) {
        self.inputs.give(name.0, name.1, ty.bits);
        let (location, initial) = (Location::Named(self.remember(name)), self.inputs.get(name.0, ty));
        self.note(site, location, (value, ty.bits), Some(initial));
    }

    fn output(&self, site: Site<'_>, name: u64) -> Location {
        Location::Output { name, thread: site.thread, vertex: self.vertices.get(&site.thread).copied().unwrap_or(0) }
    }

    /// What the thread has not written is undefined, unless other threads or the caller can have written it.
    pub(super) fn read_output(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        use Stage::{Fragment, Geometry, TessEvaluation, Vertex};
        match self.effects.written.get(&self.output(site, name.0)) {
            Some(effect) => effect.value,
            None if matches!(self.stage, Some(Vertex | TessEvaluation | Geometry | Fragment)) => self.undefined(),
            None => self.input(site, name, ty, false),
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
}

impl World for Trial<'_, '_> {
    fn read(&mut self, site: Site<'_>, address: Address, size: u8) -> Outcome<u64> {
        let value = self.exchange(site, address, size, None);
        let name = Name(Inputs::word_holding(address), &|| address.to_string());
        self.watch(site, name, (address.offset % 4 * 8) as u8, (value, size * 8));
        Ok(value)
    }

    fn write(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) -> Outcome {
        self.exchange(site, address, size, Some(value));
        for offset in Words::<()>::covering(address.offset, size) {
            let word = Address { offset, ..address };
            let initial = self.inputs.word_at(word, self.usage.result(site));
            let value = self.exchange(site, word, 4, None);
            self.note(site, Location::Word(word), (value, 32), Some(initial.into()));
        }
        Ok(())
    }

    fn load(&mut self, site: Site<'_>, place: &Place<'_>) -> Outcome<u64> {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        Ok(match place.modes {
            modes if modes.is(Mode::SHADER_IN | Mode::SYSTEM_VALUE) => self.input(site, name, place.ty, false),
            modes if is_per_thread(modes) => self.read_output(site, name, place.ty),
            _ => self.read_named(site, name, place.ty),
        })
    }

    fn store(&mut self, site: Site<'_>, place: &Place<'_>, value: u64) -> Outcome {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        if is_per_thread(place.modes) {
            self.write_output(site, name, place.ty.bits, value);
        } else {
            self.write_named(site, name, place.ty, value);
        }
        Ok(())
    }

    fn unmodelled(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Outcome<Components> {
        Ok(self.stand_in(site, arguments, is_helper))
    }

    fn undefined(&mut self) -> u64 {
        self.choice.undefined()
    }

    fn out_of_bounds(&mut self, is_store: bool, access: &dyn Fn() -> String) -> Outcome {
        if is_store {
            self.effects.stray_store.get_or_insert_with(|| Problem::OutOfBounds(access().into()).into());
        }
        Ok(())
    }

    fn discard(&mut self, site: Site<'_>) {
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
