//! Reorders a block to need fewer registers. Like Asahi, it hides no latency: the hardware has other threads for that.
//!
//! It goes from the last instruction to the first, and each time takes the one that leaves the fewest registers live.
//! The new order is kept only if its peak is lower.

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::isa::{Opcode, Setting};
use crate::op::{Instruction, Op, Program, machine_operation};

/// A longer block is scheduled in pieces, since the time is quadratic.
const MOST_INSTRUCTIONS: usize = 512;

pub(crate) fn schedule(program: &mut Program) {
    let (last_uses, variables) = (last_uses(program), program.variables());
    let mut end = 0;
    for block in program.layout.clone() {
        let mut code = std::mem::take(&mut program.blocks[block].instructions);
        let runs = code.chunk_by_mut(|a, b| !is_pinned(a) && !is_pinned(b));
        for piece in runs.flat_map(|run| run.chunks_mut(MOST_INSTRUCTIONS)) {
            end += piece.len();
            let named = piece.iter().flat_map(|instruction| instruction.uses().chain(results(instruction)));
            let live = named.filter(|&value| last_uses[value] >= end).collect();
            reorder(piece, Pressure { program, live, now: 0, peak: 0 }, &variables);
        }
        program.blocks[block].instructions = code;
    }
}

fn results(instruction: &Instruction) -> impl Iterator<Item = Value> {
    instruction.results.iter().map(|result| result.value)
}

/// By place in the layout. A phi may read a value on the next trip of a loop, so that one lives on.
fn last_uses(program: &Program) -> SecondaryMap<Value, usize> {
    let mut last_uses = SecondaryMap::<Value, usize>::new();
    for (place, instruction) in program.instructions().enumerate() {
        let place = if matches!(instruction.kind, Kind::Phi(_)) { usize::MAX } else { place };
        for value in instruction.uses() {
            last_uses[value] = last_uses[value].max(place);
        }
    }
    last_uses
}

fn is_pinned(instruction: &Instruction) -> bool {
    match &instruction.kind {
        Kind::Target(op) => op.is_control_flow() || matches!(op, Op::Arguments | Op::Exports),
        kind => *kind != Kind::Copy,
    }
}

/// Whether its place among the others matters only through its operands.
fn is_pure(instruction: &Instruction) -> bool {
    let Some(operation) = machine_operation(instruction) else { return instruction.kind == Kind::Copy };
    let is_of_quad = matches!(operation.opcode, Opcode::DerivativeX | Opcode::DerivativeY | Opcode::TextureSample);
    operation.is_arithmetic() || is_of_quad || operation.opcode.has(Setting::Channels)
}

/// The half registers that are live, on the way up a piece of code. It counts from those at its end.
#[derive(Clone)]
struct Pressure<'a> {
    program: &'a Program,
    live: FxHashSet<Value>,
    now: i32,
    peak: i32,
}

impl Pressure<'_> {
    fn change(&self, instruction: &Instruction) -> i32 {
        let size = |value: Value| i32::from(self.program.values[value].size);
        let is_first = |&(index, value): &(usize, Value)| !instruction.uses().take(index).any(|other| other == value);
        let read = instruction.uses().enumerate().filter(is_first).map(|(_, value)| value);
        let born: i32 = read.filter(|value| !self.live.contains(value)).map(size).sum();
        born - results(instruction).filter(|value| self.live.contains(value)).map(size).sum::<i32>()
    }

    fn pass(&mut self, instruction: &Instruction) {
        self.now += self.change(instruction);
        self.peak = self.peak.max(self.now);
        for value in results(instruction) {
            self.live.remove(&value);
        }
        self.live.extend(instruction.uses());
    }
}

/// For each instruction, those that must come before it.
fn dependencies(piece: &[Instruction], variables: &SecondaryMap<Value, bool>) -> Vec<SmallVec<[usize; 4]>> {
    let (mut definitions, mut last_ordered) = (FxHashMap::default(), None);
    let mut dependencies = Vec::new();
    for (index, instruction) in piece.iter().enumerate() {
        let mut earlier: SmallVec<_> = instruction.uses().filter_map(|it| definitions.get(&it).copied()).collect();
        if !is_pure(instruction) || instruction.uses().chain(results(instruction)).any(|value| variables[value]) {
            earlier.extend(last_ordered.replace(index));
        }
        definitions.extend(results(instruction).map(|value| (value, index)));
        dependencies.push(earlier);
    }
    dependencies
}

fn reorder(piece: &mut [Instruction], mut pressure: Pressure, variables: &SecondaryMap<Value, bool>) {
    let mut as_written = pressure.clone();
    piece.iter().rev().for_each(|instruction| as_written.pass(instruction));

    let dependencies = dependencies(piece, variables);
    let mut followers = vec![0; piece.len()];
    dependencies.iter().flatten().for_each(|&earlier| followers[earlier] += 1);
    let mut ready: Vec<usize> = (0..piece.len()).filter(|&index| followers[index] == 0).collect();
    let mut order = Vec::new();
    while let Some(best) = (0..ready.len()).min_by_key(|&candidate| pressure.change(&piece[ready[candidate]])) {
        let index = ready.remove(best);
        pressure.pass(&piece[index]);
        if pressure.peak >= as_written.peak {
            return;
        }
        order.push(index);
        for &earlier in &dependencies[index] {
            followers[earlier] -= 1;
            ready.extend((followers[earlier] == 0).then_some(earlier));
        }
    }
    let scheduled: Vec<Instruction> = order.iter().rev().map(|&index| piece[index].clone()).collect();
    piece.clone_from_slice(&scheduled);
}
