//! Leaves only the first wrong value and its counterpart, each stored to the same place.
//!
//! ```text
//! %435 = @load_push_constant (…)       %435 = @load_push_constant (…)
//! %579 = fsat %435                     %579 = fabs %435
//! @store_ssbo (%579, …)                @store_ssbo (%579, …)
//! ```

use nir_ir::attribute::{IoSemantics, Location, WriteMask};
use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Builder, Cursor, Index, Instr, Operand, Shader, Source, Stage, Value};
use nir_passes::Pass;

use super::agreement::{self, Side};
use super::emit::{Emitter, Givens};
use super::evidence::Claim;
use super::expression::{self, Expression};
use super::scalar::Scalar;
use super::{Witness, instruction_count, shaders};
use crate::edit::apply_pass;
use crate::{Options, slice, text};

/// Where the value goes.
#[derive(Clone, Copy)]
enum Sink {
    /// For a value that all threads share.
    Buffer,
    Output(Location),
}

pub(super) fn first_wrong_value(sources: &[Source; 2], witness: &Witness, options: Options<'_>) -> Option<[Source; 2]> {
    let (origin, shaders) = (witness.origin.as_ref()?, shaders(sources));
    let sightings = [origin.counterpart?, origin.compared?];
    let suspects = [sightings[0], origin.wrong].map(|it| Some((it.func, it.instr)));
    let sides = &agreement::compare(shaders, witness, origin.thread, suspects, options)?;
    let reads = [sides[0].history.find(sightings[0])?, sides[1].history.find(sightings[1])?];
    let expressions = expression::explain(sides, reads).or_else(|| expression::shortest(sides, reads))?;
    Claim { shaders, witness, origin, sightings, sides, reads }.holds(options).then_some(())?;
    extract(sources, witness, origin.thread, sides, expressions, options)
}

fn extract(
    sources: &[Source; 2],
    witness: &Witness,
    thread: u64,
    sides: &[Side<'_>; 2],
    mut expressions: [Expression; 2],
    options: Options<'_>,
) -> Option<[Source; 2]> {
    // On other inputs, a load in one shader would not give the constant that stands for it in the other.
    let loads = [0, 1].map(|side| expressions[side].loads(&sides[side].history).len());
    if loads[0] != loads[1] {
        expressions.iter_mut().zip(sides).try_for_each(|(expression, side)| expression.close_loads(side))?;
    }
    let has_loads = loads[0] == loads[1] && loads[0] > 0;
    let scalars = [0, 1].map(|side| sides[side].history.scalar(expressions[side].read));
    let [ours, theirs] = [0, 1].map(|side| expressions[side].inputs(&sides[side]));
    let have_same_inputs = ours.len() == theirs.len() && ours.iter().all(|input| theirs.contains(input));
    if scalars[0].bits != scalars[1].bits || shaders(sources).iter().any(|shader| shader.is_fragment()) {
        return None;
    }

    let has_same_operands = sides[0].fact(expressions[0].read)?.has_operands_of(sides[1].fact(expressions[1].read)?);
    let takes_any_input = have_same_inputs
        && [0, 1].iter().all(|&side| expressions[side].takes_any_input(&sides[side], has_same_operands));
    let as_constants = if have_same_inputs { Givens::Inputs(&[]) } else { Givens::Vectors };
    let forms = takes_any_input.then_some(Givens::Inputs(&ours)).into_iter().chain([as_constants]);
    let attempts = forms.flat_map(|givens| sinks(sources[0].shader()).map(move |sink| (givens, sink)));
    let bodies = shaders(sources).into_iter().flat_map(Shader::bodies);
    let numbers = bodies.flat_map(|(_, body)| body.instrs().filter_map(|instr| body[instr].number));
    let free_number = numbers.max().map_or(0, |highest| highest.saturating_add(1));
    for (givens, sink) in attempts {
        let rebuilt = |side: usize| {
            let shader = rebuild(sources[side].shader(), &sides[side], &expressions[side], givens, sink)?;
            text::reprint(&sources[side], numbered(shader, free_number))
        };
        let Some(pair) = rebuilt(0).zip(rebuilt(1)).map(<[Source; 2]>::from) else { continue };
        let is_smaller = instruction_count(&pair) < instruction_count(sources);
        let is_faithful = || !has_loads || stores(&pair, witness, thread, scalars, options);
        if is_smaller && is_faithful() && witness.is_found_anew(shaders(&pair), options) {
            return Some(pair);
        }
    }
    None
}

/// Whether the extracted values are what they were. A load may have read what the rest of the shader had stored.
fn stores(pair: &[Source; 2], witness: &Witness, thread: u64, scalars: [Scalar; 2], options: Options<'_>) -> bool {
    witness.traces(shaders(pair), thread, options).is_some_and(|traces| {
        let stored = |side: usize| traces[side].steps.last()?.components.first().copied();
        [0, 1].into_iter().all(|side| stored(side).is_some_and(|value| scalars[side].is_near(value)))
    })
}

fn sinks(shader: &Shader) -> impl Iterator<Item = Sink> + use<> {
    let output = match shader.header.stage() {
        Some(Stage::Fragment) => Some(Location::RenderTarget(0)),
        Some(Stage::Vertex | Stage::TessEvaluation) => Some(Location::Var(0)),
        _ => None,
    };
    [Sink::Buffer].into_iter().chain(output.map(Sink::Output))
}

/// The shader with only that expression, and a store of it.
fn rebuild(
    original: &Shader,
    side: &Side<'_>,
    expression: &Expression,
    givens: Givens<'_>,
    sink: Sink,
) -> Option<Shader> {
    let mut shader = original.clone();
    let entry = shader.entry_point()?;
    let body = shader.functions[entry].body.as_mut()?;
    let builder = Builder::at(Cursor::Start(body.entry()), body);
    let mut emitter = Emitter { side, givens, builder, numbers: Default::default() };
    let result = emitter.emit(expression);
    let store = store(&mut emitter.builder, result, sink);
    let (mut shader, _) = slice::keep_only(&shader, vec![(entry, store)]);
    apply_pass(&mut shader, &Pass::OPT_CSE);
    Some(shader)
}

/// What is new gets the same numbers in both shaders, so that their diff shows only the fault.
fn numbered(mut shader: Shader, first: u32) -> Shader {
    for body in shader.bodies_mut() {
        let new: Vec<Value> = body.instrs().filter(|&it| body[it].def.is_some() && body[it].number.is_none()).collect();
        new.into_iter().zip(first..u32::MAX).for_each(|(value, number)| body[value].number = Some(number));
    }
    shader
}

fn store(builder: &mut Builder<'_>, result: Operand, sink: Sink) -> Instr {
    let is_boolean = builder.body.shape(result.value).bits == 1;
    let value: Value = if is_boolean { builder.alu(AluOp::b2i32, [result]) } else { builder.value_of(result) };
    let (zero, mask) = (builder.int(32, 0), Index::wrmask(WriteMask::new(1, 1)));
    match sink {
        Sink::Buffer => {
            let bytes = builder.body.shape(value).bits / 8;
            let indices = [mask, Index::align_mul(bytes.into()), Index::align_offset(0)];
            builder.push_intrinsic(Intrinsic::store_ssbo, None, &[value, zero, zero], indices)
        }
        Sink::Output(location) => {
            let indices = [Index::base(0), mask, Index::component(0), Index::io(IoSemantics::new(location, 1))];
            builder.push_intrinsic(Intrinsic::store_output, None, &[value, zero], indices)
        }
    }
}
