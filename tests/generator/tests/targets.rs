//! Every target's code for random shaders does what the interpreter does.
//!
//! `SEEDS=0..20000 cargo test --release -p nir-generator` searches further. A seed is one shader, for all four targets.

use nir_amd::{Chip, Generation};
use nir_backend::{Stages, Target};
use nir_eval::Dispatch;
use nir_eval::equiv::{Doubt, Side, Verdict};
use nir_eval::machine::{self, Part};
use nir_generator::{Features, GROUPS, buffers, shader_with};
use nir_ir::{Shader, Source};
use rayon::prelude::*;

const AMD: [&dyn Target; 3] =
    [&Chip::new(Generation::Rdna2), &Chip::new(Generation::Rdna3), &Chip::new(Generation::Rdna4)];
const USUAL_SEEDS: &str = "0..40";

#[test]
fn random_shaders_run_as_they_are_interpreted() {
    let seeds = std::env::var("SEEDS").unwrap_or(USUAL_SEEDS.into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range");
    let failures: Vec<String> =
        (first.parse::<u64>().unwrap()..end.parse().unwrap()).into_par_iter().flat_map_iter(failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Every fourth seed is a fragment shader. For AMD, half of all have what only it has: doubles, and 64 lanes.
fn failures(seed: u64) -> Vec<String> {
    let is_fragment = seed % 4 == 3;
    let portable = Features { sized: true, lanes: (!is_fragment).then_some(32), fragment: is_fragment, doubles: false };
    let for_amd = match seed / 4 % 2 {
        0 => portable,
        _ => Features { lanes: portable.lanes.and(Some(64)), doubles: true, ..portable },
    };
    let mut failures = Vec::new();
    for (features, targets) in [(for_amd, &AMD[..]), (portable, &[&nir_agx::G13 as &dyn Target])] {
        let text = shader_with(seed, features);
        let source = Source::parse(&text).unwrap();
        assert_eq!(source.diagnostics().into_iter().find(|found| found.is_error()), None, "seed {seed}");
        for &target in targets {
            let shader = source.shader();
            if let Err(reason) = if is_fragment { verify(shader, target) } else { run(shader, target, seed) } {
                let path = format!("{}/{seed}.{}.nir", env!("CARGO_TARGET_TMPDIR"), target.name());
                std::fs::write(&path, &text).unwrap();
                failures.push(format!("{path}: {reason}"));
            }
        }
    }
    failures
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn run(shader: &Shader, target: &dyn Target, seed: u64) -> Outcome {
    let [mut interpreted, mut emulated] = [(); 2].map(|()| Dispatch { groups: GROUPS, buffers: buffers(seed) });
    nir_eval::run(shader, &mut interpreted)?;
    target.emulate(&target.compile(shader, &mut Stages::default())?.binary, &mut emulated)?;
    if emulated.buffers == interpreted.buffers { Ok(()) } else { Err("the buffers differ".into()) }
}

fn verify(shader: &Shader, target: &dyn Target) -> Outcome {
    let code = target.load(shader, &target.compile(shader, &mut Stages::default())?)?;
    let report = machine::verify(&[Part { shader, first_line: 0 }], &*code, &|| false);
    match report.verdict {
        Verdict::NoDifference { .. } => Ok(()),
        // The runs agreed. A random shader has branches that no input takes.
        Verdict::Undecided(Doubt { line: Some((Side::First, line)), .. }) if report.coverage.missed.contains(&line) => {
            Ok(())
        }
        Verdict::Different(example) => Err(format!("{} differs", example.place).into()),
        Verdict::Undecided(doubt) => Err(doubt.reason.into()),
    }
}
