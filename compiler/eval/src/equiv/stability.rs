//! A last look at differences that rounding may still explain, before the code is accused.
//!
//! Machine code cannot be made to round otherwise, so only the NIR's runs sample what is open, and they can miss: by chance,
//! or because the code has met a rare outcome of a chaotic step, such as the fraction of a large product.

use nir_ir::float;
use nir_ir::ops::AluOp::*;
use nir_ir::ops::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::{Comparison, MAX_STEPS};
use super::computation::{is_periodic, packs_halves};
use super::effects::Suspect;
use super::freedom::{Choice, Freedom};
use super::inputs::Inputs;
use super::subject::Run;
use super::verdict::{Doubt, Side};
use crate::interpreter::{Executed, Observer};

/// Differences are rare if there is at most one in so many values. A common outcome of chaos would have been sampled.
const RARITY: usize = 8;
/// A step has tipped if rounding has moved its result by more than this.
const TIPPED: f64 = 1.0 / 64.0;
const MAX_LANES: u64 = 64;
/// Of one thread.
const MAX_STEPS_NOTED: usize = 1 << 14;

/// For some threads, the results of the steps that can make much of a small error.
struct Steps(FxHashMap<u64, Vec<f64>>);

impl Steps {
    fn of(threads: &[u64]) -> Self {
        Self(threads.iter().map(|&thread| (thread, Vec::new())).collect())
    }

    fn tipped_since(&self, usual: &Self) -> impl Iterator<Item = u64> {
        let has_tipped = |(thread, results): (&u64, &Vec<f64>)| {
            results.iter().zip(usual.0.get(thread)?).any(|(a, b)| (a - b).abs() > TIPPED).then_some(*thread)
        };
        self.0.iter().filter_map(has_tipped)
    }
}

impl Observer for Steps {
    fn executed(&mut self, at: &Executed<'_>) {
        let Some(op) = at.body.op(at.instr).alu() else { return };
        let (signature, shape) = (op.signature(), at.body.shape(at.instr));
        let wraps =
            matches!(op, ffract | ffloor | fceil | ftrunc | fround_even | fmod | frem | fsign) || is_periodic(op);
        let reads_float = signature.inputs.first().is_some_and(|input| input.ty.kind == Kind::Float);
        let decides = reads_float && signature.output.ty.kind != Kind::Float && !packs_halves(op);
        for thread in at.threads().filter(|_| wraps || decides) {
            let Some(results) = self.0.get_mut(&thread).filter(|it| it.len() < MAX_STEPS_NOTED) else { continue };
            let values = (0..shape.components).map(|component| at.get(at.instr, component, thread));
            results.extend(values.map(|value| if wraps { float::to_f64(shape.bits, value) } else { value as f64 }));
        }
    }
}

/// Removes the `suspects` that further choices excuse, and rare ones whose thread has a step that rounding tips. `values` is
/// how many were compared.
pub(super) fn excuse_unstable(
    comparison: &Comparison<'_>,
    (inputs, run): (&mut Inputs<'_>, Run),
    suspects: &mut Vec<Suspect>,
    values: usize,
) -> Result<(), Doubt> {
    // One primitive's culling moves the vertices of all the threads after it.
    let culls = comparison.subjects[0].hardware.is_some_and(|hardware| hardware.culls);
    let threads: Vec<u64> =
        if culls { (0..MAX_LANES).collect() } else { suspects.iter().map(|it| it.thread).collect() };
    let (mut usual, mut tipped) = (Steps::of(&threads), FxHashSet::default());
    let mut steps = comparison.run(Side::First, inputs, run, &mut [&mut usual])?.steps;
    for choice in Choice::further_variations(inputs.seed) {
        let mut noted = Steps::of(&threads);
        let varied = comparison.run(Side::First, inputs, Run { choice, ..run }, &mut [&mut noted])?;
        if varied.endless.is_some() {
            break;
        }
        suspects.retain(|suspect| !suspect.is_excused_by(&varied, Side::First, choice.freedom));
        let is_rounding = choice.freedom == Some(Freedom::Rounding);
        tipped.extend(noted.tipped_since(&usual).filter(|_| is_rounding));
        steps += varied.steps;
        if suspects.is_empty() || is_rounding && !varied.took_liberty || steps > MAX_STEPS {
            break;
        }
    }
    if culls && !tipped.is_empty() {
        suspects.clear();
    } else if suspects.len() * RARITY <= values {
        suspects.retain(|suspect| !tipped.contains(&suspect.thread));
    }
    Ok(())
}
