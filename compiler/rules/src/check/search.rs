//! Searching for an input on which a program's two sides disagree.
//!
//! Thousands of inputs are computed at a time, a column for each step. Only those rows whose results differ in their
//! bits get the slow look of [`Run`].

use fastrand::Rng;
use nir_eval::alu::{self, Source};
use nir_ir::ops::AluOp;
use smallvec::SmallVec;

use super::leeway::Run;
use super::program::{Action, Operation, Program, Slot};
use super::{Effort, inputs};
use crate::opcode;

const ROWS: usize = 2048;
/// The evaluator takes this many rows as the components of one vector.
const LANES: usize = 128;
/// In a long search, an operation whose sources have so few bits is looked up in a table of all its results.
const MOST_TABLE_BITS: u8 = 17;

pub(super) enum Outcome {
    Agrees {
        inputs: u64,
        is_exhaustive: bool,
    },
    /// A value for each input.
    Differs(Vec<u64>),
    /// No input that was tried meets the conditions and has a defined result.
    Untested,
    Unknown(AluOp),
}

pub(super) fn search(program: &Program, effort: Effort) -> Outcome {
    let edges: Vec<Vec<u64>> = program.inputs.iter().map(|input| inputs::edges(input, &program.literals)).collect();
    let mut search = Search::new(program);
    let ended = match all_inputs(program, effort) {
        Some(all) => search.grid(&all).map(|()| true),
        None if edges.iter().any(Vec::is_empty) => return Outcome::Untested,
        None => search.samples(&edges, effort.samples).map(|()| false),
    };
    match ended {
        Ok(is_exhaustive) if search.has_compared => Outcome::Agrees { inputs: search.tried, is_exhaustive },
        Ok(_) => Outcome::Untested,
        Err(Outcome::Differs(row)) => Outcome::Differs(simplify(program, &edges, row)),
        Err(outcome) => outcome,
    }
}

/// The values of each input, if there are few enough combinations.
fn all_inputs(program: &Program, effort: Effort) -> Option<Vec<Vec<u64>>> {
    let all: Vec<_> =
        program.inputs.iter().map(|input| inputs::all(input, effort.exhaustive)).collect::<Option<_>>()?;
    (combinations(&all) <= effort.exhaustive).then_some(all)
}

fn combinations(values: &[Vec<u64>]) -> u64 {
    values.iter().fold(1, |product, values| product.saturating_mul(values.len() as u64))
}

/// Gives each input the simplest edge with which the row is still a counterexample.
fn simplify(program: &Program, edges: &[Vec<u64>], mut row: Vec<u64>) -> Vec<u64> {
    for (index, edges) in edges.iter().enumerate() {
        let found = row[index];
        let fails = |&edge: &u64| {
            row[index] = edge;
            Run::new(program, &row).is_some_and(|run| run.is_counterexample())
        };
        row[index] = edges.iter().copied().find(fails).unwrap_or(found);
    }
    row
}

struct Search<'a> {
    program: &'a Program,
    columns: Vec<Vec<u64>>,
    tables: Vec<Option<Vec<u64>>>,
    /// How many inputs met the conditions.
    tried: u64,
    /// Some input had a result on both sides.
    has_compared: bool,
}

/// The methods that try inputs fail with what ends the search.
impl<'a> Search<'a> {
    fn new(program: &'a Program) -> Self {
        let column = |action: &Action| vec![if let Action::Constant(bits) = *action { bits } else { 0 }; ROWS];
        let columns = program.steps.iter().map(|step| column(&step.action)).collect();
        Self { program, columns, tables: vec![None; program.steps.len()], tried: 0, has_compared: false }
    }

    /// Every combination of as many edges as `count` allows, and then that many random inputs.
    fn samples(&mut self, edges: &[Vec<u64>], count: u64) -> Result<(), Outcome> {
        let first = |length: usize| edges.iter().map(|all| all[..length.min(all.len())].to_vec()).collect::<Vec<_>>();
        let lengths: Vec<usize> = (1..=edges.iter().map(Vec::len).max().unwrap_or(1)).collect();
        self.grid(&first(lengths.partition_point(|&length| combinations(&first(length)) <= count)))?;

        let (mut rng, mut values) = (Rng::with_seed(count), Vec::new());
        for start in (0..count).step_by(ROWS) {
            let rows = ROWS.min((count - start) as usize);
            for row in 0..rows {
                inputs::draw(&self.program.inputs, edges, &mut rng, &mut values);
                for (input, &value) in self.program.inputs.iter().zip(&values) {
                    self.columns[input.slot][row] = value;
                }
            }
            self.compare(rows)?;
        }
        Ok(())
    }

    /// Every combination of these values of the inputs.
    fn grid(&mut self, values: &[Vec<u64>]) -> Result<(), Outcome> {
        let count = combinations(values);
        if count > 2 << MOST_TABLE_BITS {
            for (slot, operation) in self.program.operations() {
                self.tables[slot] = self.tabulate(operation);
            }
        }
        for start in (0..count).step_by(ROWS) {
            let (rows, mut period) = (ROWS.min((count - start) as usize), 1);
            for (input, values) in self.program.inputs.iter().zip(values) {
                fill(&mut self.columns[input.slot][..rows], values, start as usize, period);
                period *= values.len();
            }
            self.compare(rows)?;
        }
        Ok(())
    }

    fn compare(&mut self, rows: usize) -> Result<(), Outcome> {
        let program = self.program;
        for (slot, operation) in program.operations() {
            let mut column = std::mem::take(&mut self.columns[slot]);
            match &self.tables[slot] {
                Some(table) => self.look_up(operation, table, &mut column[..rows]),
                None => {
                    let operands: Vec<&[u64]> = operation.operands().map(|source| &self.columns[source][..]).collect();
                    compute(program, operation, &operands, &mut column[..rows])
                        .ok_or(Outcome::Unknown(operation.op))?;
                }
            }
            self.columns[slot] = column;
        }
        let results =
            || program.results[0].iter().zip(&program.results[1]).map(|(&a, &b)| (&self.columns[a], &self.columns[b]));
        if self.has_compared && program.guards.is_empty() && results().all(|(a, b)| a[..rows] == b[..rows]) {
            self.tried += rows as u64;
            return Ok(());
        }
        // Then an undefined step leaves the result open, which is quicker to see than by a run.
        let uses_every_step = program.results[0].len() == 1
            && !program.operations().any(|(_, operation)| operation.is_in_pattern && opcode::selects(operation.op));
        for row in (0..rows).filter(|&row| program.admits(|slot| self.columns[slot][row])) {
            self.tried += 1;
            if self.has_compared && results().all(|(a, b)| (a[row] ^ b[row]) & program.used_bits == 0) {
                continue;
            }
            if uses_every_step && program.has_undefined(|slot| self.columns[slot][row]) {
                continue;
            }
            let values: Vec<u64> = program.inputs.iter().map(|input| self.columns[input.slot][row]).collect();
            let run = Run::new(program, &values).ok_or(Outcome::Untested)?;
            if run.is_counterexample() {
                return Err(Outcome::Differs(values));
            }
            self.has_compared |= !run.is_open();
        }
        Ok(())
    }

    /// The operands that are not constants, each with its bit size. The first is the highest in a table's index.
    fn varying(&self, operation: &'a Operation) -> impl Iterator<Item = (Slot, u8)> {
        let steps = &self.program.steps;
        let varies = |&slot: &Slot| !matches!(steps[slot].action, Action::Constant(_));
        operation.operands().filter(varies).map(|slot| (slot, steps[slot].bits))
    }

    fn tabulate(&self, operation: &'a Operation) -> Option<Vec<u64>> {
        let mut below = self.varying(operation).try_fold(0_u8, |sum, (_, bits)| sum.checked_add(bits))?;
        let mut table = vec![0; 1 << Some(below).filter(|&bits| bits <= MOST_TABLE_BITS)?];
        let column = |slot: Slot| match self.program.steps[slot].action {
            Action::Constant(bits) => vec![bits; table.len()],
            _ => {
                let bits = self.program.steps[slot].bits;
                below -= bits;
                (0..table.len() as u64).map(|index| (index >> below) % (1 << bits)).collect()
            }
        };
        let columns: Vec<Vec<u64>> = operation.operands().map(column).collect();
        compute(self.program, operation, &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut table)?;
        Some(table)
    }

    fn look_up(&self, operation: &'a Operation, table: &[u64], results: &mut [u64]) {
        results.fill(0);
        for (slot, bits) in self.varying(operation) {
            results.iter_mut().zip(&self.columns[slot]).for_each(|(index, value)| *index = *index << bits | value);
        }
        results.iter_mut().for_each(|result| *result = table[*result as usize]);
    }
}

/// Writes a piece, from `start` on, of the endless list that has each of `values` in turn, `period` times.
fn fill(mut column: &mut [u64], values: &[u64], start: usize, period: usize) {
    let (mut index, mut run) = (start / period % values.len(), period - start % period);
    while !column.is_empty() {
        let same;
        (same, column) = column.split_at_mut(run.min(column.len()));
        same.fill(values[index]);
        (index, run) = (if index + 1 == values.len() { 0 } else { index + 1 }, period);
    }
}

/// Computes a column from those of the operands. `None` if the meaning of the opcode is not known.
fn compute(program: &Program, operation: &Operation, operands: &[&[u64]], results: &mut [u64]) -> Option<()> {
    let op = Some(operation.op).filter(|op| !op.is_derivative())?;
    for (start, results) in (0..).step_by(LANES).zip(results.chunks_mut(LANES)) {
        let rows = start..start + results.len();
        if op.signature().is_per_component() {
            let sized = operation.operands().map(|slot| program.steps[slot].bits).zip(operands);
            let sources: SmallVec<[_; 4]> =
                sized.map(|(bits, column)| Source { bits, components: &column[rows.clone()] }).collect();
            let shape = (operation.shape.bits, results.len() as u8);
            if operation.is_in_pattern || !alu::is_undefined(op, shape, &sources) {
                results.copy_from_slice(&alu::evaluate_with(program.reading.controls, op, shape, &sources)?);
                continue;
            }
        }
        for (row, result) in rows.zip(results) {
            let values: SmallVec<[u64; 8]> = operands.iter().map(|column| column[row]).collect();
            *result = program.evaluate(operation, &values)?.0;
        }
    }
    Some(())
}
