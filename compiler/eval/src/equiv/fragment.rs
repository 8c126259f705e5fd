//! Makes two fragments runnable.
//!
//! Each value that a fragment uses and doesn't define becomes an input, by its name. Any value may be used later, but a
//! rewrite is free to change its own intermediate ones. So the *results* are compared along with the effects: the
//! values that both fragments define under one name, and that one of them doesn't use itself.

use std::collections::BTreeMap;

use nir_ir::attribute::Mode;
use nir_ir::ops::{Memory, SourceRole};
use nir_ir::{Body, Builder, Cursor, Instr, Jump, Op, Role, Shader, Shape, Value};

use super::instructions::is_decision;
use super::verdict::{Counterexample, Doubt, Side};

/// The size of an input whose uses leave that open.
const USUAL_BITS: u8 = 32;

pub(super) struct Completed {
    /// They keep their instructions' ids. An [`Op::Input`] with a source hands that on as a result.
    pub shaders: [Shader; 2],
    pub assumptions: Vec<String>,
    /// An input that only the second has, which could be any of the first one's values under another name.
    stranger: Option<(String, Option<u32>)>,
}

/// `None` if neither is a fragment.
pub(super) fn complete(shaders: [&Shader; 2]) -> Result<Option<Completed>, Doubt> {
    let bodies = match shaders.map(Shader::reachable_fragment) {
        [None, None] => return Ok(None),
        [Some(first), Some(second)] => [first, second],
        [first, _] => {
            let which = if first.is_some() { Side::First } else { Side::Second }.ordinal();
            return Err(Doubt::new(format!("the {which} shader is a fragment, and the other is complete")));
        }
    };
    for side in Side::BOTH {
        check(shaders[side as usize], bodies[side as usize]).map_err(|(reason, line)| Doubt {
            reason: format!("the {} fragment cannot be run: {reason}", side.ordinal()),
            line: line.map(|line| (side, line)),
        })?;
    }
    let mut assumptions = Vec::new();
    if bodies.iter().any(|body| body.first_unknown_line().is_some()) {
        assumptions.push("what is left out before and after the fragments is the same".into());
    }
    let (shapes, results) = (input_shapes(bodies, &mut assumptions), results(bodies, &mut assumptions));
    let known: Vec<_> = bodies[0].inputs().map(|input| bodies[0].value_name(input)).collect();
    let strangers = bodies[1].inputs().filter(|&input| !known.contains(&bodies[1].value_name(input)));
    let first_use = |input| bodies[1].users(input).filter_map(|user| bodies[1][user].line).min();
    let stranger = strangers.map(|input| (bodies[1].value_name(input), first_use(input))).next();
    let mut shaders = shaders.map(Shader::clone);
    for (side, shader) in shaders.iter_mut().enumerate() {
        let numbered = results.iter().map(|pair| (pair[side], bodies[0][pair[0]].number));
        let entry = shader.entry_point().and_then(|entry| shader.functions[entry].body.as_mut());
        entry.into_iter().for_each(|body| close(body, &shapes, numbered.clone()));
    }
    Ok(Some(Completed { shaders, assumptions, stranger }))
}

impl Completed {
    /// Why `counterexample` may show no more than that the fragments were cut or numbered differently.
    pub(super) fn doubt(&self, counterexample: &Counterexample) -> Option<Doubt> {
        let differ = format!("they differ at {}, but", counterexample.place);
        if let Some((name, line)) = &self.stranger {
            let reason = format!("{differ} only the second fragment takes {name} from outside");
            return Some(Doubt { reason, line: line.map(|line| (Side::Second, line)) });
        }
        let is_cut_off = self.shaders.iter().any(|shader| shader.header.stage().is_some());
        let is_missing = counterexample.observations.iter().any(|observation| observation.line.is_none());
        (is_cut_off && is_missing).then(|| Doubt::new(format!("{differ} that may be in the text that is left out")))
    }
}

/// Refuses what depends on text that is not there.
fn check(shader: &Shader, body: &Body) -> Result<(), (String, Option<u32>)> {
    if !shader.entry_point().and_then(|it| shader.functions[it].body.as_ref()).is_some_and(|it| std::ptr::eq(it, body))
    {
        return Err(("a function that it calls is incomplete".into(), body.first_unknown_line()));
    }
    if let Some((line, reason)) = body.ambiguity() {
        return Err((reason.into(), Some(line)));
    }
    let is_gap = |instr: &Instr| matches!(body.op(*instr), Op::Gap);
    let instrs: Vec<_> = body.instrs().skip_while(is_gap).collect();
    let end = instrs.iter().rposition(|instr| !is_gap(instr)).map_or(0, |last| last + 1);
    match instrs[..end].iter().find_map(|&instr| Some((obstacle(body, instr)?, body[instr].line))) {
        Some((reason, line)) => Err((reason.into(), line)),
        None => Ok(()),
    }
}

fn obstacle(body: &Body, instr: Instr) -> Option<&'static str> {
    let block = body.block_of(instr)?;
    let leads_here = |from| body.blocks().any(|it| it == from) && body.successors(from).contains(&block);
    let is_temporary = |source| body.op(source).deref().is_some_and(|deref| deref.modes.is(Mode::TEMPORARY));
    match body.op(instr) {
        Op::Gap => Some("text is left out in the middle of it"),
        Op::Opaque(opaque) if opaque.name.is_empty() => Some("this line could not be read"),
        Op::Phi if !body.incoming(instr).all(|(from, _)| leads_here(from)) => {
            Some("this phi names a block that is left out")
        }
        Op::Jump(Jump::Break | Jump::Continue) if body.innermost_loop(block).is_some() => None,
        Op::Jump(_) => Some("this jump leads out of it"),
        Op::Intrinsic(intrinsic, _)
            if matches!(intrinsic.effect().memory(), Some(Memory::Register | Memory::Scratch))
                || body.sources(instr).any(is_temporary) =>
        {
            Some("it shares this variable or register with the text that is left out")
        }
        _ => None,
    }
}

/// The size of each input, from its uses in both fragments.
fn input_shapes(bodies: [&Body; 2], assumptions: &mut Vec<String>) -> BTreeMap<String, Shape> {
    let mut shapes = BTreeMap::<String, Shape>::new();
    for (body, input) in bodies.into_iter().flat_map(|body| body.inputs().map(move |input| (body, input))) {
        let (shape, own) = (shapes.entry(body.value_name(input)).or_default(), body.shape(input));
        (shape.bits, shape.components) = (shape.bits.max(own.bits), shape.components.max(own.components).max(1));
        for src in body.uses(input) {
            let user = body.op(body.user(src));
            let needed = match body[src].role {
                Role::Alu(swizzle) => swizzle.iter().max().map(|last| last + 1),
                _ => user
                    .indices()
                    .and_then(|it| it.wrmask().known())
                    .filter(|_| is_data(user, body.src_index(src)))
                    .map(|mask| mask.bits.checked_ilog2().unwrap_or(0) as u8 + 1),
            };
            shape.components = shape.components.max(needed.unwrap_or(0));
            if shape.bits == 0 && is_decision(user) {
                shape.bits = Shape::BOOL.bits;
            }
        }
    }
    let unsized_names: Vec<_> = shapes.iter().filter(|(_, it)| it.bits == 0).map(|(name, _)| name.as_str()).collect();
    if !unsized_names.is_empty() {
        assumptions.push(format!("there are {USUAL_BITS} bits in {}", unsized_names.join(", ")));
    }
    shapes.values_mut().filter(|shape| shape.bits == 0).for_each(|shape| shape.bits = USUAL_BITS);
    shapes
}

fn is_data(op: &Op, source: usize) -> bool {
    op.intrinsic().and_then(|intrinsic| intrinsic.source_with(SourceRole::Data)) == Some(source)
}

/// The values to compare, in the first fragment and in the second.
fn results(bodies: [&Body; 2], assumptions: &mut Vec<String>) -> Vec<[Value; 2]> {
    let values = bodies.map(|body| {
        let is_value = |&instr: &Instr| body[instr].number.is_some() && body.op(instr).deref().is_none();
        body.instrs().filter(is_value).collect::<Vec<_>>()
    });
    let is_unused = |side: usize, value| !bodies[side].has_uses(value);
    let by_number: BTreeMap<_, _> = values[1].iter().map(|&value| (bodies[1][value].number, value)).collect();
    let namesakes = values[0].iter().filter_map(|&value| Some([value, *by_number.get(&bodies[0][value].number)?]));
    let mut results: Vec<_> = namesakes.collect();
    let has_namesake = |results: &[[Value; 2]], side: usize, value| results.iter().any(|pair| pair[side] == value);
    // A rewrite's result has a new number, and in a fragment that is numbered afresh the old one may be in use.
    let lasts = [0, 1].map(|side| values[side].last().copied().filter(|&last| is_unused(side, last)));
    if let [Some(first), Some(second)] = lasts
        && !results.contains(&[first, second])
        && bodies[0].shape(first) == bodies[1].shape(second)
        && !results.iter().any(|&[a, b]| (a == first || b == second) && is_unused(0, a) && is_unused(1, b))
    {
        results.retain(|&[a, b]| a != first && b != second);
        results.push([first, second]);
        assumptions.push(format!("{} stands for {}", bodies[1].value_name(second), bodies[0].value_name(first)));
    }
    results.retain(|&[a, b]| (is_unused(0, a) || is_unused(1, b)) && bodies[0].shape(a) == bodies[1].shape(b));
    let others = values[0].iter().filter(|&&value| !has_namesake(&results, 0, value));
    let others: Vec<_> =
        others.filter(|&&it| bodies[0].constant(it).is_none()).map(|&it| bodies[0].value_name(it)).collect();
    match &others[..] {
        [] => {}
        [.., _, _, _, _, _, _] => assumptions.push("nothing later uses the fragments' intermediate values".into()),
        few => assumptions.push(format!("nothing later uses {}", few.join(", "))),
    }
    results
}

/// Defines the inputs, hands each result on under that number, and drops the gaps at the ends.
fn close(body: &mut Body, shapes: &BTreeMap<String, Shape>, results: impl Iterator<Item = (Value, Option<u32>)>) {
    for gap in body.instrs().filter(|&instr| matches!(body.op(instr), Op::Gap)).collect::<Vec<_>>() {
        body.remove(gap);
    }
    for input in body.inputs().collect::<Vec<_>>().into_iter().rev() {
        body[input].def = shapes.get(&body.value_name(input)).copied();
        body.place(input, Cursor::Start(body.entry()));
    }
    for (value, number) in results {
        let result = Builder::at(Cursor::After(value), body).push(Op::Input, None, [value.into()]);
        body[result].number = number;
    }
}
