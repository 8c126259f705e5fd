//! A line runs many times, and shows one value: that of one iteration of each loop, in one call of its function.

use std::collections::BTreeMap;

use nir_eval::equiv::{Sighting, Step, Trace};
use nir_ir::{Construct, Func, Instr, Op, Source};
use rustc_hash::FxHashMap;
use serde::Serialize;

pub(crate) struct Moment<'a> {
    source: &'a Source,
    steps: FxHashMap<(Func, Instr), &'a Step>,
    /// In the order of the text.
    pub(crate) loops: Vec<Loop>,
}

/// Its lines count from the start of the shader.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Loop {
    pub(crate) line: usize,
    pub(crate) end_line: usize,
    pub(crate) iterations: u32,
    pub(crate) iteration: u32,
}

fn loops(source: &Source) -> impl Iterator<Item = ((Func, Construct), Loop)> {
    source.shader().bodies().flat_map(|(func, body)| {
        body.constructs().filter(|&construct| body[construct].is_loop()).map(move |construct| {
            let [first, _, last] = body[construct].lines.map(|line| line.map(|line| line as usize));
            let (line, end_line) = (first.unwrap_or(0), last.or(first).map_or(0, |last| last + 1));
            ((func, construct), Loop { line, end_line, iterations: 0, iteration: 0 })
        })
    })
}

/// The place among the shader's loops of the innermost one that has this line of it.
pub(crate) fn loop_around(source: &Source, line: usize) -> Option<usize> {
    let around = loops(source).enumerate().filter(|(_, (_, it))| (it.line..it.end_line).contains(&line));
    around.last().map(|(place, _)| place)
}

impl<'a> Moment<'a> {
    /// `wanted` has an iteration for some of the loops, by their place in the text. Each function shows its first call.
    pub(crate) fn new(source: &'a Source, trace: &'a Trace, wanted: &BTreeMap<usize, u32>) -> Self {
        let wanted = loops(source).enumerate().filter_map(|(place, (key, _))| Some((key, *wanted.get(&place)?)));
        Self::choose(source, trace, &wanted.collect(), FxHashMap::default())
    }

    /// That in which the thread computed a certain value.
    pub(crate) fn of(source: &'a Source, trace: &'a Trace, sighting: Option<&Sighting>) -> Self {
        let step = sighting.and_then(|&Sighting { func, instr, occurrence, .. }| {
            trace.steps.iter().filter(|step| (step.func, step.instr) == (func, instr)).nth(occurrence as usize)
        });
        let around = step.into_iter().flat_map(|step| trace.iterations_of(step));
        let wanted = around.map(|it| ((it.func, it.construct), it.number)).collect();
        Self::choose(source, trace, &wanted, step.map(|step| (step.func, step.call)).into_iter().collect())
    }

    fn choose(
        source: &'a Source,
        trace: &'a Trace,
        wanted: &FxHashMap<(Func, Construct), u32>,
        mut calls: FxHashMap<Func, usize>,
    ) -> Self {
        let mut counts = vec![0; trace.iterations.len()];
        trace.iterations.iter().for_each(|iteration| counts[iteration.first] = iteration.number);
        let (mut is_shown, mut shown) = (Vec::<bool>::new(), FxHashMap::default());
        for iteration in &trace.iterations {
            let (key, count) = ((iteration.func, iteration.construct), counts[iteration.first]);
            let is_chosen = iteration.number == wanted.get(&key).map_or(1, |&number| number.min(count))
                && iteration.outer.is_none_or(|outer| is_shown[outer])
                && *calls.entry(iteration.func).or_insert(iteration.call) == iteration.call;
            is_shown.push(is_chosen);
            shown.extend(is_chosen.then_some((key, (iteration.number, count))));
        }
        let mut steps = FxHashMap::default();
        for step in trace.steps.iter().filter(|step| step.iteration.is_none_or(|iteration| is_shown[iteration])) {
            if *calls.entry(step.func).or_insert(step.call) == step.call {
                steps.entry((step.func, step.instr)).or_insert(step);
            }
        }
        let loops = loops(source).map(|(key, lines)| {
            let (iteration, iterations) = shown.get(&key).copied().unwrap_or_default();
            Loop { iteration, iterations, ..lines }
        });
        Self { source, steps, loops: loops.collect() }
    }

    pub(super) fn step(&self, func: Func, instr: Instr) -> Option<&'a Step> {
        self.steps.get(&(func, instr)).copied()
    }

    /// What to show after a line of the shader. A constant and a plain variable speak for themselves.
    pub(crate) fn label(&self, line: u32) -> Option<String> {
        if let Some(Loop { iteration, iterations, .. }) = self.loops.iter().find(|it| it.line == line as usize) {
            return (*iterations > 0).then(|| format!("iteration {iteration} of {iterations}"));
        }
        let (func, instr) = self.source.instr_at(line)?;
        let (step, body) = (self.step(func, instr)?, self.source.shader().functions[func].body.as_ref()?);
        match body.op(instr) {
            Op::Const(_) => None,
            Op::Deref(_) if body.sources(instr).next().is_none() => None,
            _ if step.value == instr => Some(format!("= {}", numbers(step))),
            Op::Intrinsic(..) => Some(format!("stores {}", numbers(step))),
            _ => Some(numbers(step)),
        }
    }
}

/// "0.82", "(1, 2)" or "&lights[2]"
fn numbers(step: &Step) -> String {
    let numbers = step.numbers();
    match (&step.pointee, &numbers[..]) {
        (Some(pointee), _) => format!("&{pointee}"),
        (None, [number]) => number.clone(),
        (None, _) => format!("({})", numbers.join(", ")),
    }
}
