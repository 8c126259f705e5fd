//! One side of a comparison, made ready to run.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::Effect;
use nir_ir::{Op, Shader, Stage, Var};

use super::freedom::Choice;
use super::hardware::Hardware;
use super::interface::Marks;
use super::usage::Usage;
use super::varyings::Layout;
use crate::interpreter::{self, Launch, Outcome, Program};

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
    pub has_fixed_subgroups: bool,
    /// Whether a thread of either needs the others of its workgroup.
    pub cooperates: bool,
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
        let crosses_lanes = both.into_iter().flat_map(Shader::ops).any(interpreter::crosses_lanes);
        let is_barrier = |op: &Op| op.intrinsic().is_some_and(|intrinsic| intrinsic.effect() == Effect::Barrier);
        let cooperates = crosses_lanes || both.into_iter().flat_map(Shader::ops).any(is_barrier);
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
}
