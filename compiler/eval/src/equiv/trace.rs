//! One thread's values, in the order in which it computes them, on the inputs that a comparison makes up.

use nir_ir::ops::{Intrinsic, Kind, SourceRole};
use nir_ir::{Body, Construct, Func, Instr, Op, Shader, Value, count};
use smallvec::SmallVec;

use super::census;
use super::comparison::{Comparison, with_comparison};
use super::given::Asked;
use super::instructions::is_written;
use super::options::Options;
use super::replay::Replay;
use super::verdict::{Doubt, Side};
use crate::interpreter::{Entered, Executed, Observer};
use crate::number;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The inputs.
    pub replay: Replay,
    pub thread: u64,
    /// How many ran.
    pub threads: u64,
    pub steps: Vec<Step>,
    /// In the order in which they began.
    pub iterations: Vec<Iteration>,
    /// The place among `steps` from which on some are left out: see [`Trace::MAX_STEPS`].
    pub thinned_from: Option<usize>,
    /// Why the run didn't get to its end.
    pub stop: Option<Doubt>,
    pub asked: Asked,
}

/// One execution of an instruction that has a result, stores something, or branches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    pub func: Func,
    pub instr: Instr,
    /// The instruction itself, or else what it stores, or its condition.
    pub value: Value,
    pub components: SmallVec<[u64; 2]>,
    /// Of a component. A fragment's text may not say.
    pub bits: u8,
    kind: Option<Kind>,
    /// What a deref points to, as in "lights[2].color". Then its components mean nothing.
    pub pointee: Option<Box<str>>,
    /// The innermost one that it is in, which may be a caller's, by its place in [`Trace::iterations`].
    pub iteration: Option<usize>,
    /// Tells one call of the function from another.
    pub call: usize,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Iteration {
    pub func: Func,
    pub construct: Construct,
    /// As [`Step::call`].
    pub call: usize,
    /// From 1.
    pub number: u32,
    /// The places in [`Trace::iterations`] of the first since the loop was entered, and of the one around the loop.
    pub first: usize,
    pub outer: Option<usize>,
}

impl Step {
    /// What each component stands for, as in "0.82", "-3" or "true".
    pub fn numbers(&self) -> Vec<String> {
        self.components.iter().map(|&component| number::spell(component, self.bits, self.kind)).collect()
    }
}

impl Trace {
    /// After so many steps only those in the first iteration of each loop are kept, and at most as many again.
    pub const MAX_STEPS: usize = 100_000;

    /// Those that `step` is in, from the inside out.
    pub fn iterations_of(&self, step: &Step) -> impl Iterator<Item = &Iteration> {
        let at = |place: Option<usize>| self.iterations.get(place?);
        std::iter::successors(at(step.iteration), move |iteration| at(iteration.outer))
    }
}

/// Runs a valid shader of any stage. Without a `thread` or `options.replay`, it picks those that reach the most.
pub fn trace(shader: &Shader, thread: Option<u64>, options: Options<'_>) -> Result<Trace, Doubt> {
    let traced = with_comparison([shader; 2], options, |comparison| {
        let (replay, thread) = match options.replay.zip(thread) {
            Some((replay, thread)) => (replay.clone(), thread),
            None => {
                let (replay, busiest) = census::choose(comparison);
                (replay, thread.unwrap_or(busiest))
            }
        };
        let [trace] = record(comparison, [shader], &replay, thread)?;
        Ok(Trace { stop: trace.stop.map(Doubt::of_only_shader), ..trace })
    });
    traced.map_err(Doubt::of_only_shader)
}

/// Runs both shaders of a comparison on the inputs of one of its runs.
pub fn trace_both(
    shaders: [&Shader; 2],
    replay: &Replay,
    thread: u64,
    options: Options<'_>,
) -> Result<[Trace; 2], Doubt> {
    with_comparison(shaders, options, |comparison| record(comparison, shaders, replay, thread))
}

fn record<const N: usize>(
    comparison: &Comparison<'_>,
    shaders: [&Shader; N],
    replay: &Replay,
    thread: u64,
) -> Result<[Trace; N], Doubt> {
    let mut inputs = comparison.inputs(replay);
    let traces: [Trace; N] = std::array::from_fn(|place| {
        let side = [Side::First, Side::Second][place];
        let mut tracer = Tracer::new(shaders[place], replay.clone(), thread);
        tracer.trace.stop = match comparison.observe(side, &mut inputs, &mut [&mut tracer]) {
            Ok(effects) => effects.endless.map(|endless| Doubt::of(side, &endless)),
            Err(doubt) => Some(doubt),
        };
        Trace { asked: inputs.asked.clone(), ..tracer.trace }
    });
    let first = &traces[0];
    match &first.stop {
        Some(stop) if first.steps.is_empty() => Err(stop.clone()),
        None if thread >= first.threads.max(1) => {
            let threads = count(first.threads as usize, "thread");
            Err(Doubt::new(format!("the run has {threads}, counting from 0, so there is no thread {thread}")))
        }
        _ => Ok(traces),
    }
}

struct Tracer<'a> {
    shader: &'a Shader,
    trace: Trace,
    /// The thread's calls that are under way.
    frames: Vec<Frame>,
    calls: usize,
    /// The iteration of the running block, and whether it and those around it are each their loop's first.
    current: Place,
}

type Place = (Option<usize>, bool);

struct Frame {
    call: usize,
    /// Where the call is, and then the iteration of each loop that it is in, from the outside in.
    places: Vec<Place>,
}

impl<'a> Tracer<'a> {
    fn new(shader: &'a Shader, replay: Replay, thread: u64) -> Self {
        let (steps, iterations, thinned_from, stop, asked) = Default::default();
        let trace = Trace { replay, thread, threads: 0, steps, iterations, thinned_from, stop, asked };
        Self { shader, trace, frames: Vec::new(), calls: 0, current: (None, true) }
    }

    /// After a lowering, the first shader's value is put in place of the second's. That is the one to show.
    fn follow_handover(&mut self, executed: &Executed<'_>) -> Option<()> {
        let &Executed { func, body, instr: marker, .. } = executed;
        let shape = body[marker].def.filter(|shape| shape.components == 1 && body.op(marker).intrinsic().is_some())?;
        let mut replaced = body.operands(marker).next()?;
        if !is_written(self.shader, func, replaced.value) {
            replaced = body.operands(replaced.value).next()?;
        }
        let step = self.trace.steps.iter_mut().rfind(|step| (step.func, step.instr) == (func, replaced.value))?;
        let component =
            step.components.get_mut(usize::from(replaced.swizzle.get(0))).filter(|_| step.bits == shape.bits)?;
        *component = executed.get(marker, 0, self.trace.thread);
        Some(())
    }

    /// Leaves the calls that have returned.
    fn return_to(&mut self, depth: usize) {
        self.frames.truncate(depth + 1);
        self.current = self.frames.last().and_then(|frame| frame.places.last().copied()).unwrap_or((None, true));
    }
}

impl Observer for Tracer<'_> {
    fn entered(&mut self, entered: &Entered<'_>) {
        let Entered { func, body, block, depth, .. } = *entered;
        if !entered.has(self.trace.thread) {
            return;
        }
        if block == body.entry() {
            self.frames.truncate(depth);
            self.return_to(depth);
            self.frames.push(Frame { call: self.calls, places: vec![self.current] });
            self.calls += 1;
        }
        let Some(Frame { places, call }) = self.frames.get_mut(depth) else { return };
        let loops = body.loop_depth(block);
        places.truncate(loops + 1);
        if let Some(construct) =
            body.innermost_loop(block).filter(|&it| body.first_block(body[it].first_arm()) == block)
        {
            let (place, iterations) = (self.trace.iterations.len(), &mut self.trace.iterations);
            let previous = places.drain(loops.min(places.len())..).next().and_then(|(previous, _)| previous);
            let (outer, is_first) = places.last().copied().unwrap_or((None, true));
            let (number, first) = previous.map_or((1, place), |it| (iterations[it].number + 1, iterations[it].first));
            iterations.push(Iteration { func, construct, call: *call, number, first, outer });
            places.push((Some(place), is_first && number == 1));
        }
    }

    fn executed(&mut self, executed: &Executed<'_>) {
        let (&Executed { func, body, instr, depth, .. }, thread) = (executed, self.trace.thread);
        self.trace.threads = self.trace.threads.max(executed.threads().last().map_or(0, |last| last + 1));
        if executed.has(thread) && !is_written(self.shader, func, instr) {
            self.follow_handover(executed);
        }
        let is_written = |instr: &Instr| is_written(self.shader, func, *instr);
        let value = shown_value(body, instr).filter(is_written);
        let Some(value) = value.filter(|_| executed.has(thread) && is_written(&instr)) else { return };
        self.return_to(depth);
        let (steps, (iteration, is_first)) = (&mut self.trace.steps, self.current);
        if steps.len() >= Trace::MAX_STEPS * if is_first { 2 } else { 1 } {
            self.trace.thinned_from.get_or_insert(steps.len());
            return;
        }
        let components: SmallVec<_> =
            (0..body.shape(value).components).map(|it| executed.get(value, it, thread)).collect();
        let pointee = body.op(value).deref().and_then(|_| executed.pointee(*components.first()?)).map(Into::into);
        let call = self.frames.last().map_or(0, |frame| frame.call);
        let (bits, kind) = (body.shape(value).bits, number::kind_of(body, value));
        steps.push(Step { func, instr, value, components, bits, kind, pointee, iteration, call });
    }
}

fn shown_value(body: &Body, instr: Instr) -> Option<Value> {
    match body.op(instr) {
        Op::Intrinsic(Intrinsic::decl_reg, _) => None,
        _ if body[instr].def.is_some() => Some(instr),
        Op::If | Op::Jump(_) => body.sources(instr).next(),
        Op::Intrinsic(intrinsic, _) => body.sources(instr).nth(intrinsic.source_with(SourceRole::Data)?),
        _ => None,
    }
}
