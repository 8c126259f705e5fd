//! Random sequences of passes keep a random shader valid, and keep its result. `SEEDS=N` tries more of them.

use fastrand::Rng;
use nir_eval::Dispatch;
use nir_ir::Shader;
use nir_passes::{Options, PASSES, Pass};

use crate::{read, tangle};

#[test]
fn on_shaders_as_a_front_end_writes_them() {
    check(16, nir_generator::shader, &["inline_functions", "lower_vars_to_ssa", "copy_prop"]);
}

#[test]
fn on_tangled_control_flow() {
    check(60, tangle::shader, &["lower_reg_intrinsics_to_ssa", "lower_continue_constructs", "opt_if"]);
}

/// Each sequence starts with some of `opening`, so that the other passes find work.
fn check(seeds: u64, generate: fn(u64) -> String, opening: &[&str]) {
    let passes: Vec<&Pass> = PASSES.iter().filter(|pass| pass.name != "radv_lower_abi").collect();
    for seed in 0..std::env::var("SEEDS").map_or(seeds, |seeds| seeds.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let mut source = read(&generate(seed)).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        let expected = result(source.shader(), seed);
        let opening = opening[..rng.usize(..=opening.len())].iter().map(|name| Pass::find(name).unwrap());
        for pass in opening.chain((0..10).map(|_| passes[rng.usize(..passes.len())])) {
            let fail = |why: String| -> ! { panic!("seed {seed}, {}: {why}\n{}", pass.name, source.text()) };
            let changed = pass.apply(source.shader(), &Options::default(), None);
            let Some(changed) = changed.unwrap_or_else(|refusal| fail(refusal.reason)) else { continue };
            if result(&changed, seed) != expected {
                fail("the result differs".into());
            }
            source = read(&source.print(&changed)).unwrap_or_else(|fault| fail(fault));
        }
    }
}

fn result(shader: &Shader, seed: u64) -> Dispatch {
    let mut dispatch = Dispatch { groups: nir_generator::GROUPS, buffers: nir_generator::buffers(seed) };
    nir_eval::run(shader, &mut dispatch).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    dispatch
}
