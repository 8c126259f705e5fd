//! One side of a comparison, made ready to run.

use nir_ir::Shader;

use super::effects::Effects;
use super::freedom::Choice;
use super::inputs::Inputs;
use super::trial::Trial;
use super::usage::Usage;
use crate::interpreter::{self, Launch, Observer, Outcome, Problem, Program, RunError};

pub(super) struct Subject<'a> {
    pub program: Program<'a>,
    pub usage: Usage,
    pub launch: Launch,
    /// Whether either shader could notice a change of the subgroup size.
    has_fixed_subgroups: bool,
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
    pub(super) fn new(shader: &'a Shader, both: [&'a Shader; 2]) -> Outcome<Self> {
        let sibling = both.into_iter().find(|&other| !std::ptr::eq(other, shader));
        let program = Program::new(shader, sibling)?;
        let mut launch = Launch::new(shader, [1; 3], 0)?;
        launch.lanes = both.into_iter().rev().find_map(Launch::stated_lanes).unwrap_or(launch.lanes);
        let mut bodies = both.into_iter().flat_map(Shader::bodies);
        let crosses_lanes = bodies.any(|(_, body)| body.instrs().any(|it| interpreter::crosses_lanes(body.op(it))));
        Ok(Self { program, usage: Usage::new(shader), launch, has_fixed_subgroups: crosses_lanes })
    }

    pub(super) fn run(
        &self,
        inputs: &mut Inputs<'_>,
        Run { choice, max_steps, watched }: Run,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, RunError> {
        let mut launch = Launch { max_steps, ..self.launch };
        if Launch::has_workgroups(self.program.shader) {
            launch.groups = inputs.groups();
        }
        choice.schedule(&mut launch, self.has_fixed_subgroups);
        let mut trial = Trial::new(&self.program, &self.usage, inputs, choice, watched);
        match interpreter::execute(&self.program, launch, &mut trial, observers) {
            Err(error @ RunError { problem: Problem::Endless(_) | Problem::TooDeep, .. }) => {
                Ok(trial.finish(Err(error)))
            }
            Err(error) => Err(error),
            Ok(steps) => Ok(trial.finish(Ok(steps))),
        }
    }
}
