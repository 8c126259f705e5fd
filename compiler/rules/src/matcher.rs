//! Matching a rule's pattern against an instruction, trying both orders of commutative sources.
//!
//! A vector matches as a whole, through its swizzles.

use nir_eval::alu::FloatControls;
use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Body, Instr, Op, Operand, Swizzle};
use smallvec::{SmallVec, smallvec};

use crate::conditions::Condition;
use crate::opcode::{self, Opcode};
use crate::rule::{Expr, Literal, Notation, Rule, Term};

/// A place where a rule's pattern matches.
#[non_exhaustive]
pub struct Occurrence<'a> {
    pub instr: Instr,
    /// Each variable, and what it stands for.
    pub variables: Vec<(&'a str, Operand)>,
    /// The conditions that the text doesn't settle, each with the value that must meet it.
    pub assumptions: Vec<(&'a str, Operand)>,
}

#[derive(Default)]
pub(crate) struct Match<'a> {
    pub(crate) variables: SmallVec<[Option<Operand>; 5]>,
    /// What any of the matched instructions demands.
    pub(crate) demands: AluFlags,
    assumptions: Vec<(&'a Condition, Operand)>,
}

impl Rule {
    /// Where the pattern matches, in the order of the text, whatever the driver's options are.
    pub fn find<'a>(&'a self, body: &Body, controls: FloatControls) -> Vec<Occurrence<'a>> {
        let occurrence = |instr| {
            let search = |may_assume| self.match_at(body, instr, controls, may_assume);
            // With its sources swapped, a match may need no assumption.
            let found = search(true).map(|found| search(false).unwrap_or(found))?;
            let names = self.variables.iter().map(|name| name.as_str());
            let assumptions = found.assumptions.iter().map(|(condition, operand)| (condition.name.as_str(), *operand));
            let variables = names.zip(found.variables.iter().flatten().copied()).collect();
            Some(Occurrence { instr, variables, assumptions: assumptions.collect() })
        };
        body.instrs().filter_map(occurrence).collect()
    }

    pub(crate) fn match_at(
        &self,
        body: &Body,
        instr: Instr,
        controls: FloatControls,
        may_assume: bool,
    ) -> Option<Match<'_>> {
        let kind = body.op(instr).alu()?.signature().output.ty.kind;
        let found = Match { variables: smallvec![None; self.variables.len()], ..Match::default() };
        let mut search = Search { notation: self.notation, body, controls, may_assume, goals: SmallVec::new(), found };
        search.attempt(Goal { pattern: &self.pattern, operand: body.whole(instr), kind }).then_some(search.found)
    }
}

struct Search<'a, 'b> {
    notation: Notation,
    body: &'b Body,
    controls: FloatControls,
    /// Whether a condition that cannot be settled counts as met.
    may_assume: bool,
    /// The parts of the pattern that have yet to match.
    goals: SmallVec<[Goal<'a>; 8]>,
    found: Match<'a>,
}

#[derive(Clone, Copy)]
struct Goal<'a> {
    pattern: &'a Expr,
    operand: Operand,
    /// How its user reads the operand.
    kind: Kind,
}

/// Each method returns whether its part and then all other goals match. If not, it leaves the search as it was.
impl<'a> Search<'a, '_> {
    fn finish(&mut self) -> bool {
        let Some(goal) = self.goals.pop() else { return true };
        self.attempt(goal) || {
            self.goals.push(goal);
            false
        }
    }

    fn attempt(&mut self, Goal { pattern, operand, kind }: Goal<'a>) -> bool {
        let assumed = self.found.assumptions.len();
        let matches = pattern.bits.is_none_or(|wanted| wanted == self.body.shape(operand.value).bits)
            && pattern.conditions.iter().all(|condition| self.meets(condition, operand, kind))
            && match &pattern.term {
                Term::Variable(variable) => self.bind(*variable, operand),
                Term::Literal(literal) => self.is_literal(*literal, operand) && self.finish(),
                Term::Apply(opcode, _) => self.descend(pattern, *opcode, operand),
            };
        if !matches {
            self.found.assumptions.truncate(assumed);
        }
        matches
    }

    fn bind(&mut self, variable: usize, operand: Operand) -> bool {
        if let Some(bound) = self.found.variables[variable] {
            return are_equal(self.body, bound, operand) && self.finish();
        }
        self.found.variables[variable] = Some(operand);
        self.finish() || {
            self.found.variables[variable] = None;
            false
        }
    }

    fn descend(&mut self, pattern: &'a Expr, opcode: Opcode, operand: Operand) -> bool {
        let (body, instr, arguments) = (self.body, operand.value, pattern.arguments());
        let Op::Alu(op, flags) = *body.op(instr) else { return false };
        let fits = opcode.members().contains(&op) && body.sources(instr).len() == arguments.len();
        if !(fits && has_components(pattern, op, operand.swizzle) && self.allows(pattern, op, flags, instr)) {
            return false;
        }
        let (goals, demands) = (self.goals.len(), self.found.demands);
        for swapped in 0..=usize::from(pattern.swaps) {
            self.found.demands |= flags - AluFlags::NO_WRAP;
            for (index, argument) in arguments.iter().enumerate().rev() {
                let index = if index < 2 { index ^ swapped } else { index };
                let (input, source) = (op.signature().inputs[index], body.operand(instr, index));
                let operand = if input.components == 0 { source.then(operand.swizzle) } else { source };
                self.goals.push(Goal { pattern: argument, operand, kind: input.ty.kind });
            }
            if self.finish() {
                return true;
            }
            self.goals.truncate(goals);
        }
        self.found.demands = demands;
        false
    }
}

impl<'a> Search<'a, '_> {
    fn meets(&mut self, condition: &'a Condition, operand: Operand, kind: Kind) -> bool {
        condition.test.holds(self.body, operand, kind).unwrap_or_else(|| {
            self.found.assumptions.extend(self.may_assume.then_some((condition, operand)));
            self.may_assume
        })
    }

    fn is_literal(&self, literal: Literal, operand: Operand) -> bool {
        let bits = self.body.shape(operand.value).bits;
        let is_equal = |lane| match self.notation {
            Notation::Mesa => literal.equals(bits, lane),
            Notation::Table => literal.encode(bits) == lane,
        };
        self.body.constant_lanes(operand).is_some_and(|lanes| lanes.into_iter().all(is_equal))
    }

    /// Whether the flags of `instr` and the shader's float controls let `pattern` take it apart.
    fn allows(&self, pattern: &Expr, op: AluOp, flags: AluFlags, instr: Instr) -> bool {
        let signature = op.signature();
        let typed = signature.inputs.iter().zip(self.body.sources(instr)).chain([(&signature.output, instr)]);
        // What a rule with a mark selects is a float too.
        let has_floats = !pattern.forbids.is_empty() && opcode::selects(op);
        let floats = typed.filter(|(operand, _)| has_floats || operand.ty.kind == Kind::Float);
        !flags.intersects(pattern.forbids)
            && floats.map(|(_, value)| self.body.shape(value).bits).all(|bits| {
                let loses_denormals = pattern.needs_denormals && self.controls.flushes_denormals(bits);
                !loses_denormals && !self.controls.demands(bits).intersects(pattern.forbids)
            })
    }
}

/// Whether `read` are the components of the result of `op` that `pattern` stands for.
fn has_components(pattern: &Expr, op: AluOp, read: Swizzle) -> bool {
    match pattern.swizzle {
        Some(wanted) => read == wanted,
        None => op.signature().output.components == 0 || read.is_whole(read.lanes()),
    }
}

fn are_equal(body: &Body, a: Operand, b: Operand) -> bool {
    let constant = |operand: Operand| Some((body.shape(operand.value).bits, body.constant_lanes(operand)?));
    let is_same = a.value == b.value && a.swizzle.iter().zip(b.swizzle.iter()).all(|(a, b)| a == b);
    is_same || constant(a).is_some_and(|a| Some(a) == constant(b))
}
