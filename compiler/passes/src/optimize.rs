//! The optimizations, to a fixed point. Afterwards the code is scalar, and running this again changes nothing.
//!
//! A fragment or a function with `goto` gets those passes that can work on it.

use std::hash::{DefaultHasher, Hash, Hasher};

use nir_ir::Shader;

use crate::pass::{Context, Outcome, Refusal};
use crate::{Pass, opt_loop_unroll};

/// One round.
const SIMPLIFY: &[Pass] = &[
    Pass::LOWER_VARS_TO_SSA,
    Pass::OPT_COPY_PROP_VARS,
    Pass::OPT_DEAD_WRITE_VARS,
    Pass::REMOVE_DEAD_VARIABLES,
    Pass::LOWER_ALU_TO_SCALAR,
    Pass::LOWER_PHIS_TO_SCALAR,
    Pass::COPY_PROP,
    Pass::OPT_CONSTANT_FOLDING,
    Pass::OPT_REMOVE_PHIS,
    Pass::OPT_DCE,
    Pass::OPT_CSE,
    Pass::OPT_DEAD_CF,
    Pass::OPT_IF,
    Pass::OPT_PEEPHOLE_SELECT,
    Pass::OPT_ALGEBRAIC,
    Pass::OPT_UNDEF,
    UNROLL_FOR_SIZE,
];

/// Whether a larger shader without the loop is better depends on the GPU, which the text doesn't name.
const UNROLL_FOR_SIZE: Pass =
    Pass::on_functions(Pass::OPT_LOOP_UNROLL.name, opt_loop_unroll::run_for_size, "").complete().structured();

const FINISH: &[Pass] = &[Pass::OPT_ALGEBRAIC_LATE, Pass::COPY_PROP, Pass::OPT_DCE, Pass::OPT_CSE];

/// Real shaders settle in a handful of rounds. This bounds the time, and ends passes that undo each other.
const MAX_ROUNDS: usize = 64;

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    // `opt_algebraic_late` restores what `opt_algebraic` took apart, so their progress may add up to none.
    let before = fingerprint(shader);
    repeat(SIMPLIFY, shader, context)?;
    repeat(FINISH, shader, context)?;
    Ok(fingerprint(shader) != before)
}

/// Goes round the passes until each has seen the shader as it is.
fn repeat(passes: &[Pass], shader: &mut Shader, context: &Context) -> Result<(), Refusal> {
    let applies = |pass: &&Pass| shader.bodies().any(|(_, body)| pass.obstacle(body).is_none());
    let passes: Vec<&Pass> = passes.iter().filter(applies).collect();
    let mut idle = 0;
    for pass in passes.iter().cycle().take(MAX_ROUNDS * passes.len()) {
        idle = if pass.run(shader, context)? { 0 } else { idle + 1 };
        if idle == passes.len() {
            break;
        }
    }
    Ok(())
}

fn fingerprint(shader: &Shader) -> u64 {
    let mut hasher = DefaultHasher::new();
    shader.globals.hash(&mut hasher);
    for (_, body) in shader.bodies() {
        body.locals.hash(&mut hasher);
        for instr in body.instrs() {
            (instr, body.block_of(instr), body.op(instr)).hash(&mut hasher);
            body.srcs(instr).for_each(|src| body[src].hash(&mut hasher));
        }
        body.blocks().for_each(|block| block.hash(&mut hasher));
    }
    hasher.finish()
}
