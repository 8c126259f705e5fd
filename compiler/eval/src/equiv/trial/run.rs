//! Runs a subject once: alone, among its linked stages, or as machine code.

use super::contact::Contact;
use super::state::Trial;
use crate::equiv::effects::{Effects, Outputs};
use crate::equiv::hardware::{Fault, FaultKind};
use crate::equiv::inputs::Inputs;
use crate::equiv::pipeline::{self, Feed};
use crate::equiv::recording::Recording;
use crate::equiv::replay::Scale;
use crate::equiv::subject::{Run, Subject};
use crate::interpreter::{self, Launch, Observer, Problem, RunError, Site};

/// How many threads run a shader whose loops are long, if they need no others.
const SPARSE_THREADS: u32 = 4;

impl Subject<'_> {
    /// The observers see only this shader, and not the linked ones.
    pub(in crate::equiv) fn run(
        &self,
        inputs: &mut Inputs<'_>,
        run: Run,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, RunError> {
        if self.linked.is_empty() {
            return self.run_stage(inputs, run, None, None, observers);
        }
        let mut stages: Vec<_> = self.linked.iter().chain([self]).collect();
        stages.sort_by_key(|subject| pipeline::position_in_pipeline(subject.stage()));
        let (mut feed, mut own, mut others) = (None, Effects::default(), Vec::new());
        for (index, &subject) in stages.iter().enumerate() {
            let (is_own, consumer) = (std::ptr::eq(subject, self), stages.get(index + 1).map(|next| next.stage()));
            let outputs = consumer.map(|_| Outputs::default());
            let mut effects = if is_own {
                subject.run_stage(inputs, run, feed.as_ref(), outputs, observers)?
            } else {
                let effects = subject.run_stage(inputs, Run { watched: None, ..run }, feed.as_ref(), outputs, &mut []);
                effects.map_err(|error| error.problem)?
            };
            feed = consumer.map(|consumer| Feed::take(subject, &mut effects, consumer));
            if is_own {
                own = effects;
            } else {
                others.push((subject.stage(), effects));
            }
        }
        others.into_iter().for_each(|(stage, effects)| pipeline::merge(&mut own, stage, effects));
        Ok(own)
    }

    fn run_stage(
        &self,
        inputs: &mut Inputs<'_>,
        run: Run,
        feed: Option<&Feed>,
        outputs: Option<Outputs>,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, RunError> {
        let mut launch = Launch { max_steps: run.max_steps, ..self.launch };
        if Launch::has_workgroups(self.program.shader) {
            launch.groups = inputs.groups();
        }
        if inputs.scale == Scale::Sparse && !self.cooperates && feed.is_none() && outputs.is_none() {
            launch.max_running = SPARSE_THREADS;
        }
        run.choice.schedule(&mut launch, self.has_fixed_subgroups);
        self.hardware.inspect(|hardware| hardware.adjust(&mut launch, inputs));
        let mut trial = Trial::new(self, inputs, (run, launch), feed);
        if self.is_code {
            return trial.run_code(run.watched.is_some());
        }
        trial.effects.outputs = outputs;
        match interpreter::execute(&self.program, launch, &mut trial, observers) {
            Err(error @ RunError { problem: Problem::Endless(_) | Problem::TooDeep, .. }) => {
                Ok(trial.finish(Err(error)))
            }
            Err(error) => Err(error),
            Ok(steps) => Ok(trial.finish(Ok(steps))),
        }
    }
}

impl Trial<'_, '_> {
    /// Runs the machine code instead of the NIR.
    fn run_code(mut self, is_recorded: bool) -> Result<Effects, RunError> {
        let (program, code) = (&self.subject.program, self.hardware().code);
        let entry = program.shader.bodies().find(|&(func, _)| Some(func) == program.shader.entry_point());
        let site = entry.and_then(|(func, body)| {
            Some(Site { func, body, instr: body.first_instr(body.entry())?, thread: 0, component: 0 })
        });
        let site = site.ok_or_else(|| Problem::cannot("the NIR has no function to start in"))?;
        self.machine.recording = is_recorded.then(Recording::default);
        let outcome = code.run(&mut Contact { trial: &mut self, site, is_silent: false });
        let (steps, limit) = (self.machine.steps, self.machine.launch.max_steps);
        let idle = self.discarded.iter().fold(self.machine.launch.helpers, |idle, thread| idle | 1 << (thread % 64));
        self.effects.recording = self.machine.recording.take().map(|recording| recording.without_lanes(idle));
        let Err(Fault { kind, offset, reason }) = outcome else { return Ok(self.finish(Ok(steps))) };
        let error = |problem| RunError { problem, line: offset };
        match kind {
            FaultKind::Unsupported => Err(error(Problem::cannot(reason))),
            FaultKind::Endless => Ok(self.finish(Err(error(Problem::Endless(limit))))),
            FaultKind::Wrong => Ok(Effects { fault: Some(error(Problem::cannot(reason))), ..self.finish(Ok(steps)) }),
        }
    }
}
