//! Runs a shader.
//!
//! Workgroups run one after another. A workgroup's subgroups take turns, each up to its next barrier. A subgroup's
//! threads are its lanes, and run each instruction together, so subgroup operations and derivatives see what they
//! would on a GPU. All that is outside the shader is behind [`World`].

mod action;
mod arithmetic;
mod atomic;
mod buffers;
mod cross_lane;
mod error;
mod flow;
mod initializer;
mod intrinsics;
mod launch;
mod memory;
mod observer;
mod paths;
mod program;
mod registers;
mod step;
mod system_values;
#[cfg(test)]
mod tests;
mod variables;
mod words;
mod world;

use nir_ir::{Func, Shader};
use rustc_hash::FxHashMap;

use crate::Dispatch;
pub use action::ALWAYS_MET;
pub(crate) use action::is_modelled;
pub(crate) use atomic::Atomic;
pub(crate) use cross_lane::{crosses_lanes, takes_derivatives};
pub use error::RunError;
pub(crate) use error::{Outcome, Problem};
use flow::Subgroup;
pub(crate) use launch::{Launch, coordinates};
pub(crate) use memory::addressed_memory;
pub(crate) use observer::{Entered, Executed, Observer, Replacement};
use paths::Paths;
pub(crate) use paths::{Route, identity};
pub(crate) use program::Program;
pub(crate) use system_values::follows_from_launch;
pub(crate) use words::Words;
pub use world::{Address, Memory};
pub(crate) use world::{Descriptor, Place, Site, World};

/// The most instructions that the threads of one workgroup may run between them.
const MAX_STEPS: u64 = 200_000_000;
const MAX_CALL_DEPTH: usize = 256;
/// The most bytes of values and variables that one workgroup may hold.
const MAX_MEMORY: u64 = 1 << 30;
/// About what one entry of a sparse table takes.
const ENTRY_BYTES: u64 = 64;
/// Likewise for a path, with its entry in the table that finds it.
const PATH_BYTES: u64 = 256;

/// Runs a compute shader on the buffers of `dispatch`. Undefined values are zero.
pub fn run(shader: &Shader, dispatch: &mut Dispatch) -> Result<(), RunError> {
    let launch = Launch::new(shader, dispatch.groups, MAX_STEPS)?;
    if let Some(fragment) = shader.reachable_fragment() {
        return Err(
            Problem::cannot("this is a fragment, and only a complete shader can run").at(fragment.first_unknown_line())
        );
    }
    let program = Program::new(shader, None)?;
    execute(&program, launch, &mut buffers::Buffers(&mut dispatch.buffers), &mut []).map(drop)
}

/// Runs every workgroup of `launch`, and counts the steps.
pub(crate) fn execute(
    program: &Program<'_>,
    launch: Launch,
    world: &mut dyn World,
    observers: &mut [&mut dyn Observer],
) -> Result<u64, RunError> {
    let (paths, preamble, group) = Default::default();
    let accesses = observers.iter().any(|observer| observer.follows_memory()).then(Vec::new);
    let observers = observers.iter_mut().map(|observer| &mut **observer as &mut dyn Observer).collect();
    let mut machine = Machine { program, launch, world, observers, accesses, paths, preamble, group };
    if let Some(preamble) = program.plan(program.entry)?.body.preamble {
        machine.run_workgroup(preamble, 1)?;
    }
    let mut steps = 0;
    for id in launch.workgroups() {
        let index = launch::flatten(id.map(u64::from), launch.groups.map(u64::from));
        machine.group = Workgroup { index, id, ..Workgroup::default() };
        machine.run_workgroup(program.entry, launch.threads().min(launch.max_running))?;
        steps += machine.group.steps;
    }
    Ok(steps)
}

struct Machine<'a> {
    program: &'a Program<'a>,
    launch: Launch,
    world: &'a mut dyn World,
    observers: Vec<&'a mut dyn Observer>,
    /// Those of the running instruction, if an observer follows memory.
    accesses: Option<Vec<observer::Access>>,
    paths: Paths,
    /// What `store_preamble` has stored, by slot.
    preamble: FxHashMap<action::PreambleSlot, u64>,
    group: Workgroup,
}

#[derive(Default)]
struct Workgroup {
    index: u64,
    id: [u32; 3],
    /// The variables that outlive a call.
    cells: variables::Cells,
    /// Shared memory, and each thread's scratch memory.
    words: Words<Option<u64>>,
    steps: u64,
    /// The bytes that the subgroups' frames take.
    frame_bytes: u64,
}

impl Machine<'_> {
    fn run_workgroup(&mut self, func: Func, threads: u32) -> Result<(), RunError> {
        let mut firsts: Vec<u32> = (0..threads).step_by(self.launch.lanes as usize).collect();
        if self.launch.is_reversed {
            firsts.reverse();
        }
        let mut waiting = std::collections::VecDeque::new();
        let mut unstarted = firsts.into_iter();
        loop {
            let next = match unstarted.next() {
                Some(first) => Some(Subgroup::new(self, func, first, self.launch.lanes.min(threads - first))?),
                None => waiting.pop_front(),
            };
            let Some(mut subgroup) = next else { return Ok(()) };
            if subgroup.run_to_barrier(self)? {
                waiting.push_back(subgroup);
            }
        }
    }

    /// The number through all workgroups of the thread that has this place in the running one.
    fn thread(&self, local_index: u64) -> u64 {
        self.group.index * u64::from(self.launch.threads()) + local_index
    }

    /// Counts work, and checks the limits.
    fn spend(&mut self, steps: u64) -> Outcome {
        self.group.steps += steps;
        let entries = (self.group.cells.len() + self.group.words.len()) as u64;
        let table_bytes = entries * ENTRY_BYTES + self.paths.len() as u64 * PATH_BYTES;
        if self.group.frame_bytes.saturating_add(table_bytes) > MAX_MEMORY {
            Err(Problem::OutOfMemory)
        } else if self.group.steps > self.launch.max_steps {
            Err(Problem::Endless(self.launch.max_steps))
        } else {
            Ok(())
        }
    }
}
