//! Building the replacement of a table's rule. Its constant parts are folded on the way.

use nir_eval::alu::{FloatControls, Source, evaluate_with};
use nir_ir::ops::AluOp;
use nir_ir::{Body, Builder, Constant, Instr, Op, Operand, Shape, SrcData, Swizzle};
use smallvec::SmallVec;

use crate::matcher::Match;
use crate::rule::{Expr, Rule, Term};

/// A replacement, or a part of one, that has no instruction of its own yet.
pub enum Replacement {
    Existing(Operand),
    Constant(Constant),
    Pending(Op, SmallVec<[SrcData; 4]>),
}

/// Builds nothing if the bit sizes don't work out.
pub(crate) fn build(
    rule: &Rule,
    found: &Match,
    builder: &mut Builder,
    instr: Instr,
    controls: FloatControls,
) -> Option<Replacement> {
    let sizes = sizes(rule, found, builder.body, instr)?;
    let components = builder.body.shape(instr).components;
    Some(Emitter { builder, found, sizes, components, controls }.part(&rule.replacement))
}

/// The size of each class in this match, if the replacement fits them. A fragment may not show them all.
fn sizes(rule: &Rule, found: &Match, body: &Body, instr: Instr) -> Option<SmallVec<[u8; 8]>> {
    let classes = &rule.classes;
    let mut sizes: SmallVec<[u8; 8]> = classes.all.iter().map(|class| class.sizes.only().unwrap_or(0)).collect();
    let values = found.variables.iter().flatten().map(|operand| operand.value);
    for (class, value) in classes.of_variables.iter().copied().zip(values).chain([(rule.pattern.class, instr)]) {
        match body.shape(value).bits {
            0 if value != instr => {}
            bits if classes.all[class].sizes.has(bits) && [0, bits].contains(&sizes[class]) => sizes[class] = bits,
            _ => return None,
        }
    }
    rule.replacement.parts().all(|part| sizes[part.class] != 0).then_some(sizes)
}

struct Emitter<'a, 'b> {
    builder: &'a mut Builder<'b>,
    found: &'a Match<'a>,
    sizes: SmallVec<[u8; 8]>,
    components: u8,
    controls: FloatControls,
}

impl Emitter<'_, '_> {
    fn part(&mut self, expr: &Expr) -> Replacement {
        let bits = self.sizes[expr.class];
        match &expr.term {
            Term::Variable(variable) => {
                Replacement::Existing(self.found.variables[*variable].expect("a match binds every variable"))
            }
            Term::Literal(literal) => {
                Replacement::Constant(Constant::from_elem(literal.encode(bits), self.components.into()))
            }
            Term::Apply(opcode, arguments) => {
                let op = opcode.at(bits);
                let parts: Vec<_> = arguments.iter().map(|each| (self.part(each), self.sizes[each.class])).collect();
                self.fold(op, &parts, bits).map(Replacement::Constant).unwrap_or_else(|| {
                    let srcs = parts.into_iter().map(|(part, bits)| self.emit(part, bits).into()).collect();
                    Replacement::Pending(Op::Alu(op, self.found.demands), srcs)
                })
            }
        }
    }

    fn fold(&self, op: AluOp, parts: &[(Replacement, u8)], bits: u8) -> Option<Constant> {
        let lanes = |(part, _): &(Replacement, u8)| match part {
            Replacement::Existing(operand) => self.builder.body.constant_lanes(*operand),
            Replacement::Constant(lanes) => Some(lanes.clone()),
            Replacement::Pending(..) => None,
        };
        let lanes: Vec<Constant> = parts.iter().map(lanes).collect::<Option<_>>()?;
        let sources: Vec<_> =
            parts.iter().zip(&lanes).map(|(part, components)| Source { bits: part.1, components }).collect();
        Some(evaluate_with(self.controls, op, (bits, self.components), &sources)?.into_iter().collect())
    }

    fn emit(&mut self, part: Replacement, bits: u8) -> Operand {
        let value = match part {
            Replacement::Existing(operand) => return operand,
            Replacement::Constant(lanes) if lanes.iter().all(|&lane| lane == lanes[0]) => {
                let value = self.builder.constant(bits, lanes.into_iter().take(1));
                return Operand { value, swizzle: Swizzle::splat(0, self.components) };
            }
            Replacement::Constant(lanes) => self.builder.constant(bits, lanes),
            Replacement::Pending(op, srcs) => self.builder.push(op, Some(Shape::new(bits, self.components)), srcs),
        };
        self.builder.body.whole(value)
    }
}
