//! Building a rule's replacement. Its constant parts are folded on the way.

use nir_eval::alu::FloatControls;
use nir_ir::ops::AluOp;
use nir_ir::{Builder, Constant, Instr, Op, Operand, Shape, SrcData, Swizzle};
use smallvec::SmallVec;

use super::matcher::Match;
use super::rule::{Expr, Term, VARIABLES};
use crate::opt_constant_folding::evaluate;
use crate::rewrite::{forward, redefine};

/// Makes `instr` compute `replacement`. Changes nothing and returns false if the bit sizes don't work out.
pub(super) fn build(
    replacement: &Expr,
    found: &Match,
    builder: &mut Builder,
    instr: Instr,
    controls: FloatControls,
) -> bool {
    let Shape { bits, components } = builder.body.shape(instr);
    let sizes = Sizes(found.variables.map(|bound| bound.map_or(0, |operand| builder.body.shape(operand.value).bits)));
    if !sizes.fit(replacement, bits) {
        return false;
    }
    match (Emitter { builder, found, sizes, components, controls }).part(replacement, bits) {
        Part::Existing(operand) => forward(builder.body, instr, operand),
        Part::Constant(lanes) => redefine(builder.body, instr, Op::Const(lanes), []),
        Part::Pending(op, srcs) => redefine(builder.body, instr, op, srcs),
    }
    true
}

/// The bit size of each variable, or 0 if a fragment doesn't show it.
pub(super) struct Sizes(pub(super) [u8; VARIABLES]);

impl Sizes {
    /// The size that `expr` has wherever it stands.
    pub(super) fn own(&self, expr: &Expr) -> Option<u8> {
        let inferred = || match &expr.term {
            Term::Variable(variable) => Some(self.0[*variable]).filter(|&bits| bits != 0),
            Term::Literal(_) => None,
            Term::Apply(op, arguments) => match op.signature().output.ty.bits {
                0 => self.shared(*op, arguments),
                fixed => Some(fixed),
            },
        };
        inferred().or(expr.bits)
    }

    /// The size of the arguments for which the opcode fixes none.
    fn shared(&self, op: AluOp, arguments: &[Expr]) -> Option<u8> {
        let inputs = op.signature().inputs.iter().zip(arguments);
        inputs.filter(|(input, _)| input.ty.bits == 0).find_map(|(_, argument)| self.own(argument))
    }

    /// Each argument with its size, for a result of `bits`. A size that nothing decides is 0.
    pub(super) fn arguments<'e>(
        &self,
        op: AluOp,
        arguments: &'e [Expr],
        bits: u8,
    ) -> impl Iterator<Item = (&'e Expr, u8)> + use<'e> {
        let signature = op.signature();
        let shared = if signature.output.ty.bits == 0 { bits } else { self.shared(op, arguments).unwrap_or(0) };
        let sizes = signature.inputs.iter().map(move |input| if input.ty.bits == 0 { shared } else { input.ty.bits });
        arguments.iter().zip(sizes)
    }

    pub(super) fn fit(&self, expr: &Expr, bits: u8) -> bool {
        let arguments_fit = || match &expr.term {
            Term::Apply(op, arguments) => self.arguments(*op, arguments, bits).all(|(each, bits)| self.fit(each, bits)),
            _ => true,
        };
        bits != 0 && self.own(expr).is_none_or(|own| own == bits) && arguments_fit()
    }
}

/// A piece of the replacement that has no instruction of its own yet.
enum Part {
    Existing(Operand),
    Constant(Constant),
    Pending(Op, SmallVec<[SrcData; 4]>),
}

struct Emitter<'a, 'b> {
    builder: &'a mut Builder<'b>,
    found: &'a Match,
    sizes: Sizes,
    components: u8,
    controls: FloatControls,
}

impl Emitter<'_, '_> {
    fn part(&mut self, expr: &Expr, bits: u8) -> Part {
        match &expr.term {
            Term::Variable(variable) => {
                Part::Existing(self.found.variables[*variable].expect("a replacement uses its pattern's variables"))
            }
            Term::Literal(literal) => Part::Constant(Constant::from_elem(literal.encode(bits), self.components.into())),
            Term::Apply(op, arguments) => {
                let arguments = self.sizes.arguments(*op, arguments, bits);
                let parts: Vec<(Part, u8)> = arguments.map(|(each, bits)| (self.part(each, bits), bits)).collect();
                self.fold(*op, &parts, bits).map(Part::Constant).unwrap_or_else(|| {
                    let srcs = parts.into_iter().map(|(part, bits)| self.emit(part, bits).into()).collect();
                    Part::Pending(Op::Alu(*op, self.found.demands), srcs)
                })
            }
        }
    }

    fn fold(&self, op: AluOp, parts: &[(Part, u8)], bits: u8) -> Option<Constant> {
        let constant = |(part, bits): &(Part, u8)| match part {
            Part::Existing(operand) => Some((*bits, self.builder.body.constant_lanes(*operand)?)),
            Part::Constant(lanes) => Some((*bits, lanes.clone())),
            Part::Pending(..) => None,
        };
        let sources: Vec<_> = parts.iter().map(constant).collect::<Option<_>>()?;
        evaluate(self.controls, op, Shape::new(bits, self.components), &sources)
    }

    fn emit(&mut self, part: Part, bits: u8) -> Operand {
        let value = match part {
            Part::Existing(operand) => return operand,
            Part::Constant(lanes) if lanes.iter().all(|&lane| lane == lanes[0]) => {
                let value = self.builder.constant(bits, lanes.into_iter().take(1));
                return Operand { value, swizzle: Swizzle::splat(0, self.components) };
            }
            Part::Constant(lanes) => self.builder.constant(bits, lanes),
            Part::Pending(op, srcs) => self.builder.push(op, Some(Shape::new(bits, self.components)), srcs),
        };
        self.builder.body.whole(value)
    }
}
