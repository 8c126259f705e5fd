//! Any sequence of passes leaves a random shader valid, and with the same result.

use fastrand::Rng;
use nir_eval::Dispatch;
use nir_ir::{Shader, Source, validate};
use nir_passes::{Options, PASSES};

const PASSES_PER_SHADER: usize = 10;

fn result(shader: &Shader, seed: u64) -> Result<Dispatch, nir_eval::RunError> {
    let mut dispatch = Dispatch { groups: nir_generator::GROUPS, buffers: nir_generator::buffers(seed) };
    nir_eval::run(shader, &mut dispatch).map(|()| dispatch)
}

/// Set `SHADERS` for a longer search.
#[test]
fn random_pass_sequences() {
    let shaders = std::env::var("SHADERS").map_or(24, |count| count.parse().unwrap());
    for seed in 0..shaders {
        let (mut rng, source) = (Rng::with_seed(seed), Source::parse(&nir_generator::shader(seed)).unwrap());
        let (mut shader, mut applied) = (source.shader().clone(), Vec::new());
        let expected = result(&shader, seed).unwrap();
        // Most passes have more to do once the calls and the variables are gone.
        let lowerings = ["lower_returns", "inline_functions", "lower_vars_to_ssa"].map(nir_passes::Pass::find);
        let lowerings: Vec<_> = lowerings.into_iter().flatten().filter(|_| rng.u32(..4) > 0).collect();
        let random = std::iter::repeat_with(|| &PASSES[rng.usize(..PASSES.len())]).take(PASSES_PER_SHADER);
        for pass in lowerings.into_iter().chain(random) {
            let Ok(Some(changed)) = pass.apply(&shader, &Options::default(), None) else { continue };
            applied.push(pass.name);
            let problems = validate(&changed);
            assert!(problems.is_empty(), "seed {seed}, {applied:?}: {problems:?}\n{}", source.print(&shader));
            assert!(
                result(&changed, seed).as_ref() == Ok(&expected),
                "seed {seed}, {applied:?}:\n{}",
                source.print(&shader)
            );
            shader = changed;
        }
    }
}
