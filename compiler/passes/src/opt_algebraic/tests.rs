//! Tests every rule: builds its pattern on sample values, applies it, and evaluates the result before and after.

use fastrand::Rng;
use nir_eval::alu::{FloatControls, Source, is_undefined};
use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Body, Builder, Constant, Cursor, Op, Shape, Value, float};

use super::replacement::Sizes;
use super::rule::{Expr, Rule, Term, VARIABLES};
use super::*;
use crate::opt_constant_folding::evaluate;

const SAMPLES: usize = 100;

fn rules() -> impl Iterator<Item = &'static Rule> {
    [&RULES, &LATE, &FUSING].into_iter().flat_map(|table| AluOp::ALL.iter().flat_map(|&op| table.rules_for(op)))
}

fn opcodes(expr: &Expr) -> Vec<AluOp> {
    let Term::Apply(op, arguments) = &expr.term else { return Vec::new() };
    arguments.iter().flat_map(opcodes).chain([*op]).collect()
}

#[test]
fn rules_use_only_what_the_shader_can_have() {
    let is_everywhere = |op: &AluOp| {
        let (newest, oldest) = (op.signature().releases, op.signatures().last().unwrap().releases);
        newest.last.is_none() && oldest.first == AluOp::mov.signature().releases.first
    };
    let has_boolean =
        |op: &AluOp| op.signature().inputs.iter().chain([&op.signature().output]).any(|each| each.ty.bits == 1);
    for rule in rules() {
        let (old, new) = (opcodes(&rule.pattern), opcodes(&rule.replacement));
        assert!(new.iter().all(|op| old.contains(op) || is_everywhere(op)), "{}", rule.text);
        assert!(
            !new.iter().any(has_boolean) || old.iter().any(has_boolean) || rule.text.contains("@1"),
            "{}",
            rule.text
        );
        let mut inputs = old.iter().chain(&new).flat_map(|op| op.signature().inputs);
        assert!(inputs.all(|input| input.components == 0), "{}", rule.text);
    }
}

/// The parts of `expr` that a GPU only approximates, as text. The evaluator rounds these correctly, or as NIR's folding does.
fn approximations(expr: &Expr) -> Vec<String> {
    use AluOp::*;
    let Term::Apply(op, arguments) = &expr.term else { return Vec::new() };
    let mut found: Vec<String> = arguments.iter().flat_map(approximations).collect();
    if matches!(op, ffract | frcp | frsq | fsqrt | fexp2 | flog2 | fpow | fsin | fcos | flrp) {
        found.push(format!("{:?}", opcodes(expr)));
    }
    found
}

#[test]
fn a_rule_that_approximates_anew_is_marked() {
    for rule in rules().filter(|rule| !rule.text.contains("~inexact")) {
        let old = approximations(&rule.pattern);
        assert!(approximations(&rule.replacement).iter().all(|new| old.contains(new)), "{}", rule.text);
    }
}

#[test]
fn every_rule_keeps_the_value() {
    let failures: Vec<String> =
        rules().filter_map(|rule| Some(format!("{}: {}", rule.text, check(rule).err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_wrong_rule_or_a_missing_mark_is_caught() {
    for (op, text) in [
        (AluOp::fadd, "fadd(a, 0.0) => a"),
        (AluOp::fmul, "fmul(a, 0.0) => 0.0 ~sz ~inf"),
        (AluOp::fadd, "fadd(fmul(a, b), c) => ffma(a, b, b) ~inexact"),
        (AluOp::idiv, "idiv(a, #b:power_of_two) => ishr(a, find_lsb(b))"),
    ] {
        assert!(check(&Table::parse(text).rules_for(op)[0]).is_err(), "{text}");
    }
}

fn check(rule: &Rule) -> Result<(), String> {
    let mut rng = Rng::with_seed(1);
    let verdicts = std::iter::repeat_with(|| try_sample(rule, &mut rng)).take(400 * SAMPLES).flatten();
    match verdicts.take(SAMPLES).collect::<Result<Vec<()>, _>>()?.len() {
        SAMPLES => Ok(()),
        few => Err(format!("it applied to only {few} samples")),
    }
}

/// `None` if the rule doesn't apply to the sample, or promises nothing for it.
fn try_sample(rule: &Rule, rng: &mut Rng) -> Option<Result<(), String>> {
    let size = |rng: &mut Rng| [1, 8, 16, 32, 32, 64][rng.usize(..6)];
    let usual = size(rng);
    let sizes = Sizes(std::array::from_fn(|_| if rng.u8(..3) == 0 { size(rng) } else { usual }));
    let bits = Some(sizes.own(&rule.pattern).unwrap_or(usual)).filter(|&bits| sizes.fit(&rule.pattern, bits))?;
    let is_inexact = rule.text.contains("~inexact");

    let mut body = Body::default();
    let builder = Builder::at(Cursor::End(body.entry()), &mut body);
    let mut sample = Sample { builder, rng, sizes, variables: [None; VARIABLES], is_tame: is_inexact };
    let root = sample.build(&rule.pattern, bits, Kind::Uint);
    let holder = sample.builder.alu(AluOp::mov, [root]);
    let inputs = sample.variables.map(|variable| variable.and_then(|value| value_of(&body, value, rule)));
    let before = value_of(&body, holder, rule)?;
    let is_float = matches!(body.op(root), Op::Alu(op, _) if op.signature().output.ty.kind == Kind::Float)
        || opcodes(&rule.replacement).last().is_some_and(|op| op.signature().output.ty.kind == Kind::Float);
    apply(rule, &mut Builder::at(Cursor::Before(root), &mut body), root, FloatControls::default())?;
    let after = value_of(&body, holder, rule)?;

    let (old, new) = (float::to_f64(bits, before), float::to_f64(bits, after));
    let is_close = is_inexact && (old - new).abs() <= 0.02 * (1.0 + old.abs());
    let differs_in_sign_of_zero = rule.breaks.contains(AluFlags::PRESERVE_SIGNED_ZERO) && old == new;
    let agrees = before == after || is_float && (is_close || differs_in_sign_of_zero || old.is_nan() && new.is_nan());
    Some(if agrees { Ok(()) } else { Err(format!("{before:#x} became {after:#x} at {bits} bits for {inputs:x?}")) })
}

/// `None` if the value is undefined, or involves what `rule` assumes away.
fn value_of(body: &Body, value: Value, rule: &Rule) -> Option<u64> {
    let &Op::Alu(op, _) = body.op(value) else { return Some(body.constant(value)?[0]) };
    let source = |source| Some((body.shape(source).bits, Constant::from_slice(&[value_of(body, source, rule)?])));
    let sources: Vec<_> = body.sources(value).map(source).collect::<Option<_>>()?;
    let shape = body.shape(value);
    let result = (shape.bits, evaluate(FloatControls::default(), op, shape, &sources)?);

    let typed = op.signature().inputs.iter().zip(&sources).chain([(&op.signature().output, &result)]);
    let mut floats = typed.filter(|(operand, _)| operand.ty.kind == Kind::Float);
    let is_assumed_away = floats.any(|(_, (bits, lanes))| match float::to_f64(*bits, lanes[0]) {
        float if float.is_infinite() => rule.breaks.contains(AluFlags::PRESERVE_INF),
        float => float.is_nan() && rule.breaks.contains(AluFlags::PRESERVE_NAN),
    });
    let sources: Vec<_> = sources.iter().map(|(bits, components)| Source { bits: *bits, components }).collect();
    (!is_assumed_away && !is_undefined(op, (shape.bits, 1), &sources)).then(|| result.1[0])
}

/// Builds a pattern, with sample values for its variables.
struct Sample<'a> {
    builder: Builder<'a>,
    rng: &'a mut Rng,
    sizes: Sizes,
    variables: [Option<Value>; VARIABLES],
    /// Floats stay near 1, so that another rounding moves a result only a little.
    is_tame: bool,
}

impl Sample<'_> {
    fn build(&mut self, pattern: &Expr, bits: u8, kind: Kind) -> Value {
        match &pattern.term {
            Term::Literal(literal) => self.builder.constant(bits, [literal.encode(bits)]),
            Term::Variable(variable) => self.variables[*variable].unwrap_or_else(|| {
                let number = self.number(bits, kind);
                let mut value = self.builder.constant(bits, [number]);
                // Behind a `mov` the value is not a constant, so that the replacement is built and not just folded.
                if pattern.condition.is_none_or(|holds| !holds(self.builder.body, self.builder.body.whole(value))) {
                    value = self.builder.alu(AluOp::mov, [value]);
                }
                *self.variables[*variable].insert(value)
            }),
            Term::Apply(op, arguments) => {
                let typed = self.sizes.arguments(*op, arguments, bits).zip(op.signature().inputs);
                let kind_of = |input: Kind| if *op == AluOp::inot { kind } else { input };
                let sources: Vec<_> =
                    typed.map(|((each, bits), input)| self.build(each, bits, kind_of(input.ty.kind))).collect();
                self.builder.alu(*op, sources)
            }
        }
    }

    fn number(&mut self, bits: u8, kind: Kind) -> u64 {
        const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-40, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let (rng, mask) = (&mut *self.rng, Shape::scalar(bits).mask());
        match (kind, rng.u8(..4)) {
            (Kind::Bool, choice) => mask * u64::from(choice % 2),
            (Kind::Float, choice) if self.is_tame || choice == 0 => float::from_f64(bits, rng.f64() * 6.0 - 3.0),
            (Kind::Float, 1 | 2) => float::from_f64(bits, FLOATS[rng.usize(..FLOATS.len())]),
            (_, 0) => rng.i64(-2..4) as u64,
            (_, 1) => 1 << rng.u8(..bits),
            (_, 2) => [mask / 2, mask / 2 + 1, rng.u64(..70)][rng.usize(..3)],
            _ => rng.u64(..),
        }
    }
}
