//! What must hold of any generated shader, as it is generated and in other forms.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

use nir_eval::equiv::{self, Given, Replay};
use nir_ir::Source;
use nir_passes::Pass;
use nir_reduce::{Candidate, Options, reduce, slice};

use crate::valid;

/// With variables and calls, as SSA, or with registers.
pub(crate) fn generated(seed: u64) -> Source {
    let passes = [&Pass::INLINE_FUNCTIONS, &Pass::OPTIMIZE, &Pass::CONVERT_FROM_SSA];
    after(&valid(&nir_generator::shader(seed)), &passes[..[0, 2, 3][seed as usize % 3]])
}

pub(crate) fn after(source: &Source, passes: &[&Pass]) -> Source {
    let mut shader = source.shader().clone();
    for pass in passes {
        pass.run_unchecked(&mut shader, &Default::default()).unwrap();
    }
    valid(&source.print(&shader))
}

/// Passes the original and a quarter of all else, so that each edit is tried on many shaders.
fn passes_by_chance(original: &Source, candidate: &Source) -> bool {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(candidate.text());
    let is_gradual = 8 * candidate.shader().instruction_count() >= original.shader().instruction_count();
    candidate.text() == original.text() || hash.is_multiple_of(4) && is_gradual
}

#[test]
fn every_candidate_is_valid_and_none_is_tested_twice() {
    for seed in 0..12 {
        let (source, seen) = (generated(seed), Mutex::new(HashSet::new()));
        let test = |candidate: &Candidate<'_>| {
            let text = candidate.source.text();
            let again = valid(text);
            assert_eq!(nir_ir::validate(again.shader()), [], "seed {seed}");
            assert!(!again.shader().is_fragment() && seen.lock().unwrap().insert(text.to_owned()), "seed {seed}");
            passes_by_chance(&source, candidate.source)
        };
        let progress = reduce(&source, &test, Options::default()).unwrap().progress;
        assert!(progress.instructions < progress.original, "seed {seed}");
    }
}

#[test]
fn the_result_does_not_depend_on_the_number_of_jobs() {
    for seed in 20..23 {
        let source = generated(seed);
        let [one, many] = [1, 5].map(|jobs| {
            let mut options = Options::default();
            options.jobs = jobs;
            reduce(&source, &|it| passes_by_chance(&source, it.source), options).unwrap().text
        });
        assert_eq!(one, many, "seed {seed}");
    }
}

/// Each value of the instruction that is spelled `content`, in one thread.
fn values_of(source: &Source, function: &str, content: &str) -> Vec<Vec<u64>> {
    let (replay, mut options) = (Replay::of_run(1), equiv::Options::default());
    let mut given = Given::default();
    given.buffers = nir_generator::buffers(0);
    (options.replay, options.given) = (Some(&replay), &given);
    let shader = source.shader();
    let steps = equiv::trace(shader, Some(5), options).map(|trace| trace.steps).unwrap_or_default().into_iter().filter(
        |step| {
            let line = shader.functions[step.func].body.as_ref().and_then(|body| source.line(body[step.instr].line?));
            shader.functions[step.func].name == function && line.is_some_and(|line| line.content == content)
        },
    );
    steps.map(|step| step.components.to_vec()).collect()
}

#[test]
fn a_line_computes_in_its_slice_what_it_did() {
    let mut compared = 0;
    for seed in 0..30 {
        let (source, mut random) = (generated(seed), fastrand::Rng::with_seed(seed));
        let lines: Vec<_> =
            source.lines().filter(|it| it.content.contains(" = ") && !it.content.contains(" = deref")).collect();
        for line in random.choose_multiple(lines, 4) {
            let sliced = valid(&slice(&source, line.index).unwrap().text);
            let name =
                |line: nir_ir::Line<'_>| line.content.split(" = ").next()?.split_whitespace().last().map(str::to_owned);
            let function = &source.shader().functions[source.function_at(line.index).unwrap()].name;
            let is_in_function =
                |it: u32| sliced.function_at(it).is_some_and(|it| sliced.shader().functions[it].name == *function);
            let kept = sliced.lines().find(|&it| name(it) == name(line) && is_in_function(it.index)).unwrap();
            let values = values_of(&source, function, line.content);
            assert_eq!(values_of(&sliced, function, kept.content), values, "seed {seed}: {}", line.content);
            compared += values.len();
        }
    }
    assert!(compared > 50);
}
