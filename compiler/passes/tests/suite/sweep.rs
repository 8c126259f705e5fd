//! Every pass on every shader of the corpus gives valid text with the same effects or a stated refusal, and never panics.
//!
//! `SWEEP_PASS` and `SWEEP_PATH` narrow it to the passes and the files whose names have that text.
//! Running shaders is slow, so one result in `SWEEP_EQUIV` goes to `equiv`, by default one in 50.

use std::collections::BTreeMap;
use std::path::Path;

use nir_ir::Source;
use nir_passes::{Options, PASSES, Pass};
use rayon::prelude::*;

use crate::{confirm, is_bug, nir_files, read};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Changed,
    /// It changed the shader, and `equiv` found the same effects.
    Confirmed,
    /// It changed the shader, and `equiv` could not decide.
    Unconfirmed,
    Unchanged,
    Refused,
    Failed,
}

#[test]
#[ignore = "needs ../shared"]
fn every_pass_on_every_shader() {
    let is_chosen = |variable, name: &str| name.contains(&std::env::var(variable).unwrap_or_default());
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let mut files = ["dumps", "pasted"].map(|folder| nir_files(&corpus.join(folder))).concat();
    files.retain(|path| is_chosen("SWEEP_PATH", &path.to_string_lossy()));
    let passes: Vec<&Pass> = PASSES.iter().filter(|pass| is_chosen("SWEEP_PASS", pass.name)).collect();

    let stride = std::env::var("SWEEP_EQUIV").map_or(50, |stride| stride.parse().expect("a number"));

    let verdicts = files.par_iter().enumerate().flat_map_iter(|(index, path)| {
        let source = Source::parse(&std::fs::read_to_string(path).unwrap()).expect("a shader");
        (index..).zip(&passes).map(move |(index, pass)| {
            let outcome =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| judge(pass, &source, index % stride == 0)));
            let verdict = outcome.unwrap_or(Err("it panicked".into())).unwrap_or_else(|why| {
                println!("{} on {}: {why}", pass.name, path.file_name().unwrap().display());
                Verdict::Failed
            });
            (pass.name, verdict)
        })
    });
    let mut counts = BTreeMap::<&str, BTreeMap<Verdict, usize>>::new();
    for (name, verdict) in verdicts.collect::<Vec<_>>() {
        *counts.entry(name).or_default().entry(verdict).or_default() += 1;
    }
    counts.iter().for_each(|(name, counts)| println!("{name}: {counts:?}"));
    assert!(!counts.is_empty() && counts.values().all(|counts| !counts.contains_key(&Verdict::Failed)));
}

fn judge(pass: &Pass, source: &Source, compares: bool) -> Result<Verdict, String> {
    match pass.apply(source.shader(), &Options::default(), None) {
        Ok(Some(changed)) => {
            let after = read(&source.print(&changed))?;
            if pass.name == "optimize" && !matches!(pass.apply(&changed, &Options::default(), None), Ok(None)) {
                return Err("the result is not a fixed point".into());
            }
            Ok(match compares.then(|| confirm(pass, source, &after)).transpose()? {
                None => Verdict::Changed,
                Some(true) => Verdict::Confirmed,
                Some(false) => Verdict::Unconfirmed,
            })
        }
        Ok(None) => Ok(Verdict::Unchanged),
        Err(refusal) if is_bug(&refusal) => Err(refusal.reason),
        Err(_) => Ok(Verdict::Refused),
    }
}
