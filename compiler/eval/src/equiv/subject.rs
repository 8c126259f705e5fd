//! One side of a comparison, made ready to run.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::Effect;
use nir_ir::{Op, Shader, Stage, Var};

use super::effects::Effects;
use super::freedom::Choice;
use super::inputs::Inputs;
use super::interface::Marks;
use super::machine::Hardware;
use super::pipeline::{self, Feed, Outputs};
use super::replay::Scale;
use super::trial::Trial;
use super::usage::Usage;
use super::varyings::Layout;
use crate::interpreter::{self, Launch, Observer, Outcome, Problem, Program, RunError};

/// How many threads run a shader whose loops are long, if they need no others.
const SPARSE_THREADS: u32 = 4;

pub(super) struct Subject<'a> {
    pub program: Program<'a>,
    pub usage: Usage,
    pub launch: Launch,
    pub layouts: SecondaryMap<Var, Option<Layout>>,
    pub marks: Option<&'a Marks>,
    /// The other stages of its pipeline, if they are to run too.
    pub linked: Vec<Subject<'a>>,
    /// What it runs on, if it is compared with machine code or [is](Self::is_code) that.
    pub hardware: Option<&'a Hardware<'a>>,
    pub is_code: bool,
    /// Whether either shader could notice a change of the subgroup size.
    has_fixed_subgroups: bool,
    /// Whether a thread of either needs the others of its workgroup.
    cooperates: bool,
}

/// How to do one run.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub choice: Choice,
    /// For one workgroup.
    pub max_steps: u64,
    /// The thread whose inputs are listed.
    pub watched: Option<u64>,
}

impl<'a> Subject<'a> {
    /// `both` are the shaders of the comparison, in order. `shader` is one of them.
    pub(super) fn new(shader: &'a Shader, both: [&'a Shader; 2], open_size: Option<[u32; 3]>) -> Outcome<Self> {
        let sibling = both.into_iter().find(|&other| !std::ptr::eq(other, shader));
        let program = Program::new(shader, sibling)?;
        let mut launch = Launch::with_open_size(shader, [1; 3], 0, open_size)?;
        launch.lanes = both.into_iter().rev().find_map(Launch::stated_lanes).unwrap_or(launch.lanes);
        let mut bodies = both.into_iter().flat_map(Shader::bodies);
        let crosses_lanes = bodies.any(|(_, body)| body.instrs().any(|it| interpreter::crosses_lanes(body.op(it))));
        let is_barrier = |op: &Op| op.intrinsic().is_some_and(|intrinsic| intrinsic.effect() == Effect::Barrier);
        let mut bodies = both.into_iter().flat_map(Shader::bodies);
        let cooperates = crosses_lanes || bodies.any(|(_, body)| body.instrs().any(|it| is_barrier(body.op(it))));
        let mut layouts = SecondaryMap::new();
        shader.globals.iter().for_each(|&var| layouts[var] = Layout::of(shader, var));
        let (usage, linked) = (Usage::new(shader), Vec::new());
        Ok(Self {
            program,
            usage,
            launch,
            layouts,
            marks: None,
            linked,
            hardware: None,
            is_code: false,
            has_fixed_subgroups: crosses_lanes,
            cooperates,
        })
    }

    /// From now on it runs in whole waves of the hardware's size.
    pub(super) fn launch_on(&mut self, hardware: &'a Hardware<'a>, is_code: bool) {
        (self.hardware, self.is_code) = (Some(hardware), is_code);
        (self.has_fixed_subgroups, self.cooperates) = (true, true);
        self.launch.lanes = hardware.code.lanes().map_or(self.launch.lanes, |lanes| lanes.clamp(1, u64::BITS));
        if !Launch::has_workgroups(self.program.shader) {
            self.launch.workgroup_size = [self.launch.lanes, 1, 1];
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.program.shader.header.stage().unwrap_or(Stage::Compute)
    }

    /// The first of the threads that share their inputs and outputs with `thread`.
    pub(super) fn owner_of(&self, thread: u64) -> u64 {
        let sharing = match self.stage() {
            Stage::TessControl => self.program.invocations,
            Stage::Mesh => self.launch.threads(),
            _ => 1,
        };
        thread - thread % u64::from(sharing)
    }

    /// The observers see only this shader, and not the linked ones.
    pub(super) fn run(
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
