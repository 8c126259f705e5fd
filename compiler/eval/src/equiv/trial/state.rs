//! What a trial keeps, and its plainest inputs and effects: those that go by a name.

use nir_ir::ops::AluType;
use nir_ir::{Func, Instr, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::Model;
use crate::alu::FloatControls;
use crate::equiv::effects::{Effect, Effects, show};
use crate::equiv::freedom::Choice;
use crate::equiv::hardware::Hardware;
use crate::equiv::inputs::{Inputs, Read};
use crate::equiv::location::Location;
use crate::equiv::pipeline::Feed;
use crate::equiv::recording::Recording;
use crate::equiv::subject::{Run, Subject};
use crate::equiv::usage::Usage;
use crate::equiv::varyings::Slot;
use crate::fingerprint;
use crate::interpreter::{Launch, Memory, RunError, Site, Words};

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
    pub machine: MachineState,
    pub controls: FloatControls,
    /// The thread whose inputs are listed.
    watched: Option<u64>,
    pub words: Words<Memory>,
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
            machine: MachineState::new(launch),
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

    pub(super) fn is_lowered_access(&self, site: Site<'_>) -> bool {
        self.subject.marks.is_some_and(|marks| marks.accesses.contains(&site.instr))
    }

    /// Notes that `site` read `value` from bit `shift` on of the input with that fingerprint.
    pub(super) fn watch(&mut self, site: Site<'_>, Name(input, name): Name<'_>, shift: u8, (value, bits): (u64, u8)) {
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

    pub(super) fn output(&self, site: Site<'_>, name: u64) -> Location {
        let vertex = self.vertices.get(&site.thread).copied().unwrap_or(0);
        Location::Output { name, thread: self.subject.owner_of(site.thread), vertex }
    }

    /// It is undefined, unless the caller can have written it.
    pub(super) fn unwritten_output(&mut self, site: Site<'_>, name: Name<'_>, ty: AluType) -> u64 {
        use Stage::{Fragment, Geometry, Mesh, TessControl, TessEvaluation, Vertex};
        match self.stage {
            Some(Vertex | TessControl | TessEvaluation | Geometry | Mesh | Fragment) => self.choice.undefined(),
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

    pub(super) fn discard_thread(&mut self, site: Site<'_>) {
        if self.machine.launch.starts_as_helper(site.thread) {
            return;
        }
        self.discarded.insert(site.thread);
        self.event(site, Name(fingerprint::of("discard"), &|| "discarding the fragment".into()), 0, 0);
    }

    pub(super) fn hardware(&self) -> &'t Hardware<'t> {
        self.subject.hardware.expect("only a trial on hardware gets here")
    }

    pub(super) fn with_ordinary_floats<T>(&mut self, is_ordinary: bool, draw: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.inputs.is_ordinary;
        self.inputs.is_ordinary |= is_ordinary;
        let drawn = draw(self);
        self.inputs.is_ordinary = before;
        drawn
    }

    /// Notes which machine instruction has the effect.
    fn record_effect(&mut self, location: Location, thread: u64) {
        if let Some(recording) = &mut self.machine.recording {
            recording.affect(location, thread);
        }
    }

    /// How often the thread has done this, counting from 1.
    pub(super) fn count_call(&mut self, site: Site<'_>, identity: u64) -> u64 {
        *self.calls.entry((site.thread, identity)).and_modify(|count| *count += 1).or_insert(1)
    }
}

/// What a trial keeps only on hardware.
pub(super) struct MachineState {
    pub launch: Launch,
    /// Of the machine instruction that is running.
    pub offset: Option<u32>,
    pub steps: u64,
    /// The code's shared memory, by workgroup.
    pub shared: Words<u64>,
    /// What the first of two merged stages leaves in each thread's registers.
    pub passed_on: FxHashMap<(Slot, u64), u64>,
    pub recording: Option<Recording>,
}

impl MachineState {
    pub(super) fn new(launch: Launch) -> Self {
        let (offset, steps, shared, passed_on, recording) = Default::default();
        Self { launch, offset, steps, shared, passed_on, recording }
    }
}
