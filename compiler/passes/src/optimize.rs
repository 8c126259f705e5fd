//! The optimizations, to a fixed point. Afterwards the code is scalar, and running this again changes nothing.
//!
//! A fragment or a function with `goto` gets those passes that can work on it.

use std::hash::{DefaultHasher, Hash, Hasher};

use nir_ir::Shader;

use crate::pass::{Context, Outcome, Refusal};
use crate::{Pass, opt_loop_unroll};

/// One round.
const SIMPLIFY: &[&str] = &[
    "lower_vars_to_ssa",
    "opt_copy_prop_vars",
    "opt_dead_write_vars",
    "remove_dead_variables",
    "lower_alu_to_scalar",
    "lower_phis_to_scalar",
    "copy_prop",
    "opt_constant_folding",
    "opt_remove_phis",
    "opt_dce",
    "opt_cse",
    "opt_dead_cf",
    "opt_if",
    "opt_peephole_select",
    "opt_algebraic",
    "opt_undef",
];

/// Ends a round. Whether a larger shader without the loop is better depends on the GPU, which the text doesn't name.
static UNROLL_FOR_SIZE: Pass =
    Pass::on_functions("opt_loop_unroll", opt_loop_unroll::run_for_size, "").complete().structured();

const FINISH: &[&str] = &["opt_algebraic_late", "copy_prop", "opt_dce", "opt_cse"];

/// Real shaders settle in a handful of rounds. This bounds the time, and ends passes that undo each other.
const MAX_ROUNDS: usize = 64;

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    // `opt_algebraic_late` restores what `opt_algebraic` took apart, so their progress may add up to none.
    let before = fingerprint(shader);
    repeat(named(SIMPLIFY).chain([&UNROLL_FOR_SIZE]), shader, context)?;
    repeat(named(FINISH), shader, context)?;
    Ok(fingerprint(shader) != before)
}

fn named(names: &[&str]) -> impl Iterator<Item = &'static Pass> {
    names.iter().map(|name| Pass::find(name).expect("the registry has each pass of the lists"))
}

/// Goes round the passes until each has seen the shader as it is.
fn repeat(passes: impl Iterator<Item = &'static Pass>, shader: &mut Shader, context: &Context) -> Result<(), Refusal> {
    let passes: Vec<&Pass> = passes.filter(|pass| pass.check_needs(shader).is_ok()).collect();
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
