//! Proves an allocation right, knowing nothing of how it was made.
//!
//! It runs the program and the allocated code side by side, on names in place of numbers. A name is one register's
//! worth of a value or of a constant, and each register holds a set of names:
//!
//! - An operation must find, in each register that it reads, the name of what the program reads there. Each register
//!   that it writes then holds only the name of its result.
//! - A move or a swap in the allocated code carries sets from register to register.
//! - A copy or a phi in the program changes no register. Its result becomes a second name wherever its source is.
//! - Where paths of a flow meet, a register keeps the names that it holds on all of them. A name that is undefined
//!   on a path counts as being everywhere on that path.
//!
//! This repeats until nothing changes, so it holds for every path, however often the loops run. Besides, each
//! operation must be the program's and meet its constraints, and no move may come after control has left its flow.

mod facts;
mod form;
mod placement;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use self::facts::{Facts, Name};
pub(crate) use self::form::well_formed;
use crate::{
    Action, Allocated, Allocation, BlockId, Error, Flow, Instruction, Kind, Operation, Program, Registers, Source,
    Value,
};

pub(crate) fn allocation<O: Operation>(program: &Program<O>, allocation: &Allocation<O>) -> Result<(), Error> {
    placement::check(program, allocation)?;
    let checker = Checker::new(program, allocation);
    let ranks = program.ranks();
    let mut entries: Vec<[Facts; 2]> = vec![Default::default(); program.layout.len()];
    let mut pending: BTreeSet<usize> = (0..program.layout.len()).collect();
    while let Some(rank) = pending.pop_first() {
        let (block, code) = &allocation.blocks[rank];
        let mut facts = Facts::union(&entries[rank]);
        checker.run_block(&mut facts, *block, code)?;
        for flow in Flow::BOTH {
            for &successor in program.blocks[*block].successors(flow) {
                let arriving = checker.cross_edge(facts.clone(), flow, *block, successor, ranks[successor]);
                if entries[ranks[successor]][flow as usize].meet(&arriving) {
                    pending.insert(ranks[successor]);
                }
            }
        }
    }
    Ok(())
}

struct Checker<'a, O> {
    program: &'a Program<O>,
    allocation: &'a Allocation<O>,
    /// For a value with one definition: the rank of its block, and whether an operation computes it.
    definitions: SecondaryMap<Value, Option<(usize, bool)>>,
}

impl<'a, O: Operation> Checker<'a, O> {
    fn new(program: &'a Program<O>, allocation: &'a Allocation<O>) -> Self {
        let (mut definitions, variables) = (SecondaryMap::new(), program.variables());
        for (rank, &block) in program.layout.iter().enumerate() {
            for instruction in &program.blocks[block].instructions {
                for result in instruction.results.iter().filter(|result| !variables[result.value]) {
                    definitions[result.value] = Some((rank, instruction.operation().is_some()));
                }
            }
        }
        Self { program, allocation, definitions }
    }

    /// Between two operations the moves run first, so that the copies find their sources wherever those have gone.
    fn run_block(&self, facts: &mut Facts, block: BlockId, code: &[Allocated<O>]) -> Result<(), Error> {
        let mut code = code.iter();
        let mut next_operation = self.run_moves(facts, &mut code);
        for instruction in &self.program.blocks[block].instructions {
            match (&instruction.kind, next_operation) {
                (Kind::Copy, _) => facts.rename(self.program.copied_parts(instruction)),
                (Kind::Target(_), Some(allocated)) => {
                    self.run_operation(facts, instruction, allocated)?;
                    next_operation = self.run_moves(facts, &mut code);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Runs `code` up to its next operation, and returns that.
    fn run_moves<'c>(
        &self,
        facts: &mut Facts,
        code: &mut std::slice::Iter<'c, Allocated<O>>,
    ) -> Option<&'c Allocated<O>> {
        for allocated in code {
            let mut sources: Vec<_> = allocated.operands.iter().map(|operand| operand.source).collect();
            match allocated.action {
                Action::Target(_) => return Some(allocated),
                Action::Move => {}
                Action::Swap => sources.reverse(),
            }
            let bits = self.program.classes[allocated.results[0].class.index()].bits;
            let sources = sources.into_iter().flat_map(|source| source.parts(bits, Registers::singles));
            facts.transfer(allocated.results.iter().flat_map(|&result| result.singles()).zip(sources));
        }
        None
    }

    fn run_operation(
        &self,
        facts: &mut Facts,
        instruction: &Instruction<O>,
        allocated: &Allocated<O>,
    ) -> Result<(), Error> {
        for (operand, placed) in instruction.operands.iter().zip(&allocated.operands) {
            let Some(registers) = placed.register() else { continue };
            let bits = self.program.classes[registers.class.index()].bits;
            for (name, register) in
                operand.source.parts(bits, |value| self.program.parts(value)).zip(registers.singles())
            {
                if let Some(fault) = self.fault(facts, name, register) {
                    return Err(Error::internal(instruction.line, fault));
                }
            }
        }
        for (result, &registers) in instruction.results.iter().zip(&allocated.results) {
            for (part, register) in self.program.parts(result.value).zip(registers.singles()) {
                facts.define(part, register);
            }
        }
        Ok(())
    }

    fn fault(&self, facts: &Facts, name: Name, register: Registers) -> Option<String> {
        let value = name.register().map(|part| part.value);
        if facts.is_defined(name) {
            let wanted = value.map_or("a constant".into(), |value| value.to_string());
            return (!facts.holds(register, name))
                .then(|| format!("{wanted} is not in {}", self.allocation.name(register)));
        }
        let computed = value.filter(|&value| matches!(self.definitions[value], Some((_, true))));
        computed.map(|value| format!("no path of its flow leads from the definition of {value} to this use"))
    }

    /// What `facts`, from the end of `from`, say about the registers of `flow` at the start of `to`.
    fn cross_edge(&self, mut facts: Facts, flow: Flow, from: BlockId, to: BlockId, rank: usize) -> Facts {
        let program = self.program;
        let mut renames = Vec::new();
        for phi in &program.blocks[to].instructions {
            let Kind::Phi(blocks) = &phi.kind else { break };
            let result = phi.results[0].value;
            let undefined = Source::Undefined { size: program.values[result].size };
            let source =
                blocks.iter().position(|&block| block == from).map_or(undefined, |index| phi.operands[index].source);
            let sources = source.parts(program.class_of(result).bits, |value| program.parts(value));
            renames.extend(program.parts(result).zip(sources));
        }
        let phis: BTreeSet<Value> = renames.iter().map(|(result, _)| result.value).collect();
        facts.rename(renames.into_iter());
        let is_above = |value: Value| self.definitions[value].is_none_or(|(defined, _)| defined < rank);
        facts.retain(
            |register| program.classes[register.class.index()].flow == flow,
            |value| program.class_of(value).flow == flow && (is_above(value) || phis.contains(&value)),
        );
        facts
    }
}
