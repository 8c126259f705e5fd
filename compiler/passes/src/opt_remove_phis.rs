//! Afterwards no phi has just one value to choose, not counting itself, undefined values and unreachable edges.
//!
//! ```text
//! %1 = phi b0: %0, b3: %1    =>      %2 = fneg %0
//! %2 = fneg %1
//! ```

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::ops::AluOp;
use nir_ir::{Body, Instr, Op, SrcData, Value};

use crate::pass::{Context, Outcome};
use crate::rewrite::{redefine, replace};

enum Choice {
    Undefined,
    Value(Value),
    /// The sources are twins of this instruction, which none of them can stand in for.
    CopyOf(Value),
}

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let dominance = Dominance::new(&Cfg::new(body));
    let mut queue: VecDeque<Instr> = body.blocks().flat_map(|block| body.phis(block)).collect();
    let mut is_settled = SecondaryMap::<Instr, bool>::new();
    let mut progress = false;
    while let Some(phi) = queue.pop_front() {
        let Some(choice) = only_choice(body, &dominance, phi) else {
            is_settled[phi] = true;
            continue;
        };
        queue.extend(body.users(phi).filter(|&user| std::mem::take(&mut is_settled[user])));
        match choice {
            Choice::Undefined => redefine(body, phi, Op::Undef, []),
            Choice::Value(value) => replace(body, phi, value),
            Choice::CopyOf(twin) => {
                let srcs: Vec<SrcData> = body.srcs(twin).map(|src| body[src]).collect();
                redefine(body, phi, body.op(twin).clone(), srcs);
            }
        }
        progress = true;
    }
    Ok(progress)
}

fn only_choice(body: &Body, dominance: &Dominance, phi: Instr) -> Option<Choice> {
    let block = body.block_of(phi)?;
    let is_above = |value| body.block_of(value).is_none_or(|it| it != block && dominance.dominates(it, block));
    let reachable = body.incoming(phi).filter(|&(from, _)| dominance.is_reachable(from)).map(|(_, value)| value);
    let values = reachable.clone().filter(|&value| value != phi && *body.op(value) != Op::Undef);
    let Some(first) = values.clone().next() else {
        return Some(reachable.clone().find(|&value| is_above(value)).map_or(Choice::Undefined, Choice::Value));
    };
    let srcs = |value| body.srcs(value).map(|src| body[src]);
    let is_cheap = matches!(body.op(first), Op::Const(_) | Op::Alu(AluOp::mov, _));
    let is_twin = |value| is_cheap && body.op(value) == body.op(first) && srcs(value).eq(srcs(first));
    if !values.clone().all(|value| value == first || is_twin(value)) {
        return None;
    }
    let copy = || (is_cheap && body.sources(first).all(is_above)).then_some(Choice::CopyOf(first));
    values.clone().find(|&value| is_above(value)).map(Choice::Value).or_else(copy)
}
