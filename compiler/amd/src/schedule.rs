//! Moves each load up within its block, with what computes its address, so that its latency overlaps other work and
//! one wait serves several loads. Loads keep their order, and nothing moves past a side effect or a change of exec.

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Operation, Source, Value};
use smallvec::SmallVec;

use crate::isa::{Format, Role};
use crate::machine::{Instruction, Program, SCC, hardware};

/// The kinds of load, from the quickest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Load {
    Scalar,
    DataShare,
    Vector,
}

impl Load {
    fn of(instruction: &Instruction) -> Option<Self> {
        let opcode = hardware(instruction).filter(|operation| operation.opcode.role() == Role::Load)?.opcode;
        Some(match opcode.format() {
            Format::Smem => Self::Scalar,
            Format::Ds | Format::Ldsdir => Self::DataShare,
            _ => Self::Vector,
        })
    }

    /// How many instructions it may pass, and how many registers a group of such loads may fill.
    fn limits(self) -> (usize, u32) {
        match self {
            Self::Scalar => (96, 48),
            Self::DataShare => (16, 8),
            Self::Vector => (32, 12),
        }
    }
}

pub(crate) fn schedule(program: &mut Program) {
    let (variables, uses) = (program.variables(), program.use_counts());
    for block in program.layout.clone() {
        let mut instructions = std::mem::take(&mut program.blocks[block].instructions);
        let mut scheduler = Scheduler { program, variables: &variables, uses: &uses, group_registers: [0; 3] };
        for index in 0..instructions.len() {
            if let Some(load) = Load::of(&instructions[index]).filter(|_| !scheduler.is_barrier(&instructions[index])) {
                scheduler.hoist(&mut instructions[..=index], load);
            }
        }
        program.blocks[block].instructions = instructions;
    }
}

struct Scheduler<'a> {
    program: &'a Program,
    variables: &'a SecondaryMap<Value, bool>,
    uses: &'a SecondaryMap<Value, u32>,
    /// By kind: the registers that the latest run of loads fills.
    group_registers: [u32; 3],
}

impl Scheduler<'_> {
    fn is_barrier(&self, instruction: &Instruction) -> bool {
        matches!(instruction.kind, Kind::Phi(_))
            || instruction.operation().is_some_and(Operation::has_side_effects)
            || instruction.results.iter().any(|result| self.variables[result.value])
    }

    fn is_scc(&self, value: Value) -> bool {
        self.program.values[value].class == SCC && self.uses[value] > 0
    }

    /// Moves up the last of `instructions`.
    fn hoist(&mut self, instructions: &mut [Instruction], load: Load) {
        let (window, budget) = load.limits();
        let last = instructions.len() - 1;
        let size = self.program.size_of(Source::Register(instructions[last].results[0].value)).into();
        let group = std::mem::replace(&mut self.group_registers[load as usize], size);

        let mut needed: SmallVec<[Value; 16]> = instructions[last].uses().collect();
        let mut moving = SmallVec::<[usize; 16]>::from_slice(&[last]);
        let (mut destination, mut scc_is_live) = (last, false);
        for index in (last.saturating_sub(window)..last).rev() {
            let above = &instructions[index];
            let is_needed = above.results.iter().any(|result| needed.contains(&result.value));
            let (reads_scc, sets_scc) = (
                above.uses().any(|value| self.is_scc(value)),
                above.results.iter().any(|result| self.is_scc(result.value)),
            );
            match Load::of(above) {
                _ if self.is_barrier(above) => break,
                Some(other) if other >= load && is_needed => return,
                Some(other) if other == load && group + size > budget => return,
                Some(other) if other == load => self.group_registers[load as usize] += group,
                _ if is_needed && (reads_scc || sets_scc) => break,
                _ => {}
            }
            if Load::of(above).is_some_and(|other| other == load || is_needed) {
                break;
            }
            if is_needed {
                needed.extend(above.uses());
                moving.push(index);
            }
            scc_is_live = reads_scc || scc_is_live && !sets_scc;
            if !scc_is_live {
                destination = index;
            }
        }
        for (placed, &index) in moving.iter().rev().filter(|&&index| index >= destination).enumerate() {
            instructions[destination + placed..=index].rotate_right(1);
        }
    }
}
