//! Matching a rule's pattern against an instruction, trying both orders of commutative sources.
//!
//! Patterns have only opcodes that work per component, so a vector matches as a whole, through its swizzles.

use nir_eval::alu::FloatControls;
use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Body, Instr, Op, Operand};
use smallvec::SmallVec;

use super::rule::{Expr, Rule, Term, VARIABLES};

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub(super) variables: [Option<Operand>; VARIABLES],
    /// What any of the matched instructions demands.
    pub(super) demands: AluFlags,
}

pub(super) fn find(rule: &Rule, body: &Body, instr: Instr, controls: FloatControls) -> Option<Match> {
    let mut search = Search { rule, body, controls, goals: SmallVec::new(), found: Match::default() };
    search.attempt(&rule.pattern, body.whole(instr)).then_some(search.found)
}

struct Search<'a> {
    rule: &'a Rule,
    body: &'a Body,
    controls: FloatControls,
    /// The parts of the pattern that have yet to match.
    goals: SmallVec<[(&'a Expr, Operand); 8]>,
    found: Match,
}

/// Each method returns whether its part and then all other goals match. If not, it leaves the search as it was.
impl<'a> Search<'a> {
    fn finish(&mut self) -> bool {
        let Some((pattern, operand)) = self.goals.pop() else { return true };
        self.attempt(pattern, operand) || {
            self.goals.push((pattern, operand));
            false
        }
    }

    fn attempt(&mut self, pattern: &'a Expr, operand: Operand) -> bool {
        let body = self.body;
        let bits = body.shape(operand.value).bits;
        let qualifies = pattern.bits.is_none_or(|wanted| wanted == bits)
            && pattern.condition.is_none_or(|holds| holds(body, operand));
        qualifies
            && match &pattern.term {
                Term::Variable(variable) => self.bind(*variable, operand),
                Term::Literal(literal) => {
                    let lanes = body.constant_lanes(operand);
                    lanes.is_some_and(|lanes| lanes.iter().all(|&lane| lane == literal.encode(bits))) && self.finish()
                }
                Term::Apply(op, arguments) => self.descend(*op, arguments, operand),
            }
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

    fn descend(&mut self, op: AluOp, arguments: &'a [Expr], operand: Operand) -> bool {
        let (body, instr) = (self.body, operand.value);
        let flags = match *body.op(instr) {
            Op::Alu(actual, flags) if actual == op && self.allows(op, flags, instr) => flags,
            _ => return false,
        };
        let (goals, demands) = (self.goals.len(), self.found.demands);
        for swapped in 0..=usize::from(op.is_commutative()) {
            self.found.demands |= flags - AluFlags::NO_WRAP;
            for (index, argument) in arguments.iter().enumerate().rev() {
                let index = if index < 2 { index ^ swapped } else { index };
                self.goals.push((argument, body.operand(instr, index).then(operand.swizzle)));
            }
            if self.finish() {
                return true;
            }
            self.goals.truncate(goals);
        }
        self.found.demands = demands;
        false
    }

    /// Whether the rule may take `instr` apart. No rule is meant for floats that flush denormals, where even a product
    /// with 1.0 has an effect.
    fn allows(&self, op: AluOp, flags: AluFlags, instr: Instr) -> bool {
        let signature = op.signature();
        let typed = signature.inputs.iter().zip(self.body.sources(instr)).chain([(&signature.output, instr)]);
        let floats = typed.filter(|(operand, _)| operand.ty.kind == Kind::Float);
        !flags.intersects(self.rule.breaks)
            && floats.map(|(_, value)| self.body.shape(value).bits).all(|bits| {
                !self.controls.demands(bits).intersects(self.rule.breaks) && !self.controls.flushes_denormals(bits)
            })
    }
}

fn are_equal(body: &Body, a: Operand, b: Operand) -> bool {
    let constant = |operand: Operand| Some((body.shape(operand.value).bits, body.constant_lanes(operand)?));
    a == b || constant(a).is_some_and(|a| Some(a) == constant(b))
}
