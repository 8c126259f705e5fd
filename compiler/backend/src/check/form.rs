//! Checks that a target has built a program that the allocator can make sense of.

use cranelift_entity::SecondaryMap;

use crate::{BlockId, Constraint, Error, Flow, Instruction, Kind, Modifiers, Program, Value};

pub(crate) fn well_formed<O>(program: &Program<O>) -> Result<(), Error> {
    let (ranks, mut defined) = (program.ranks(), program.variables());
    for &block in &program.layout {
        let mut successors = Flow::BOTH.into_iter().flat_map(|flow| program.blocks[block].successors(flow));
        if let Some(missing) = successors.find(|&&successor| program.layout[ranks[successor]] != successor) {
            return Err(Error::internal(None, format!("{block} leads to {missing}, which was never started")));
        }
        let mut may_be_phi = true;
        for instruction in &program.blocks[block].instructions {
            may_be_phi &= matches!(instruction.kind, Kind::Phi(_));
            let fault = match &instruction.kind {
                Kind::Phi(_) if !may_be_phi => Some("a phi is not at the start of its block".into()),
                Kind::Phi(incoming) => phi_fault(program, instruction, incoming, block),
                Kind::Copy => copy_fault(program, instruction).or_else(|| early_use(instruction, &defined)),
                Kind::Target(_) => early_use(instruction, &defined),
            };
            if let Some(fault) = fault {
                return Err(Error::internal(instruction.line, format!("in {block}, {fault}")));
            }
            for result in &instruction.results {
                defined[result.value] = true;
            }
        }
    }
    Ok(())
}

fn early_use<O>(instruction: &Instruction<O>, defined: &SecondaryMap<Value, bool>) -> Option<String> {
    instruction.uses().find(|&value| !defined[value]).map(|value| format!("{value} is used before it is defined"))
}

fn phi_fault<O>(program: &Program<O>, phi: &Instruction<O>, incoming: &[BlockId], block: BlockId) -> Option<String> {
    let result = phi.results[0].value;
    let flow = program.class_of(result).flow;
    if let Some(source) = incoming.iter().find(|&&from| !program.blocks[from].successors(flow).contains(&block)) {
        return Some(format!("the phi {result} has a source from {source}, with no {flow:?} edge"));
    }
    let is_misfit = phi.operands.iter().any(|operand| program.size_of(operand.source) != program.values[result].size);
    is_misfit.then(|| format!("the phi {result} has a source of another size")).or_else(|| decoration_fault(phi))
}

fn copy_fault<O>(program: &Program<O>, copy: &Instruction<O>) -> Option<String> {
    let written: usize = copy.results.iter().map(|result| usize::from(program.values[result.value].size)).sum();
    let read: usize = copy.operands.iter().map(|operand| usize::from(program.size_of(operand.source))).sum();
    (written != read)
        .then(|| format!("a copy reads {read} registers and writes {written}"))
        .or_else(|| decoration_fault(copy))
}

fn decoration_fault<O>(instruction: &Instruction<O>) -> Option<String> {
    let is_plain = instruction.results.iter().all(|result| result.constraint == Constraint::Any)
        && instruction
            .operands
            .iter()
            .all(|operand| operand.fixed.is_none() && operand.modifiers == Modifiers::default());
    (!is_plain).then(|| "a copy or a phi has a modifier or a constraint".into())
}
