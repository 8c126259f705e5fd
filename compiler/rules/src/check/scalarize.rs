//! Turning a rule into a [`Program`]: its vectors into scalars, and its conditions into limits on the inputs.

use nir_ir::ops::{AluOp, Kind};
use nir_ir::{AluFlags, Shape, Swizzle, count, float};

use super::program::{Action, Guard, Input, Operation, Program, Reading, Slot, Step};
use crate::conditions::{Number, Predicate, Test};
use crate::opcode;
use crate::rule::{Error, Expr, Literal, PRESERVE_ALL, Precision, Rule, Term};

/// `sizes` has the bit size of each class. Fails if a part has fewer components than are read of it.
pub(super) fn scalarize(rule: &Rule, sizes: &[u8], reading: Reading) -> Result<Program, Error> {
    let at_width = |width| Scalarizer::run(rule, sizes, reading, width);
    // `('u2u16', ('unpack_32_4x8', a))` may be meant for all four components, or just the first.
    let width = natural_width(&rule.pattern).unwrap_or(1);
    let is_fixed = rule.pattern.op().is_some_and(|op| op.signature().output.components != 0);
    at_width(width).or_else(|error| if is_fixed { Err(error) } else { at_width(1) })
}

/// How many components `expr` has, if something in it decides that.
fn natural_width(expr: &Expr) -> Option<u8> {
    let Term::Apply(opcode, arguments) = &expr.term else { return None };
    let following = opcode.signature().inputs.iter().zip(arguments).filter(|(input, _)| input.components == 0);
    match opcode.signature().output.components {
        _ if expr.swizzle.is_some() => Some(1),
        0 => following.filter_map(|(_, argument)| natural_width(argument)).min(),
        fixed => Some(fixed),
    }
}

struct Scalarizer<'a> {
    rule: &'a Rule,
    sizes: &'a [u8],
    program: Program,
    /// The components of each variable.
    variables: Vec<Vec<Slot>>,
    is_in_pattern: bool,
}

/// How its user reads a part.
#[derive(Clone, Copy)]
struct Use {
    width: u8,
    /// The type in the user's signature, by which conditions go.
    declared: Kind,
    /// What the value is in the end taken for: a selection passes on how it is itself read.
    meant: Kind,
    ignores: AluFlags,
}

impl<'a> Scalarizer<'a> {
    fn run(rule: &'a Rule, sizes: &'a [u8], reading: Reading, width: u8) -> Result<Program, Error> {
        let mut program = Program {
            reading,
            steps: Vec::new(),
            inputs: Vec::new(),
            guards: Vec::new(),
            results: Default::default(),
            used_bits: u64::MAX,
            is_used_as_float: false,
            literals: rule.parts().filter_map(Expr::literal).collect(),
        };
        for condition in &rule.pattern.conditions {
            match condition.test {
                Test::LowBitsUsed(bits) => program.used_bits = Shape::scalar(bits).mask(),
                Test::UsedAsFloat => program.is_used_as_float = sizes[rule.pattern.class] >= 16,
                _ => {}
            }
        }
        let is_inexact = reading.precision == Precision::Inexact;
        let is_float = program.is_used_as_float || is_inexact && result_kind(&rule.replacement) == Kind::Float;
        let meant = if is_float { Kind::Float } else { Kind::Uint };
        let root = Use { width, declared: result_kind(&rule.pattern), meant, ignores: AluFlags::empty() };

        let variables = vec![Vec::new(); rule.variables.len()];
        let mut scalarizer = Self { rule, sizes, program, variables, is_in_pattern: true };
        let pattern = scalarizer.part(&rule.pattern, root)?;
        scalarizer.is_in_pattern = false;
        scalarizer.program.results = [pattern, scalarizer.part(&rule.replacement, root)?];
        Ok(scalarizer.finish())
    }

    fn finish(mut self) -> Program {
        for slots in self.variables.iter().filter(|slots| slots.len() > 1) {
            let inputs = self.program.inputs.iter_mut().filter(|input| slots.contains(&input.slot));
            for (component, input) in (0..).zip(inputs) {
                input.name += &format!(".{}", Swizzle::splat(component, 1).letters(slots.len() as u8));
            }
        }
        // Only now is it known of every variable whether it is a float.
        for slot in 0..self.program.steps.len() {
            let steps = &mut self.program.steps;
            let Action::Apply(operation) = &steps[slot].action else { continue };
            steps[slot].is_float |= opcode::moves(operation.op) && operation.operands().any(|it| steps[it].is_float);
        }
        self.program
    }

    fn push(&mut self, bits: u8, is_float: bool, action: Action) -> Slot {
        self.program.steps.push(Step { bits, is_float, action });
        self.program.steps.len() - 1
    }

    fn input(&mut self, name: &str, bits: u8) -> Slot {
        let slot = self.push(bits, false, Action::Input);
        let input = Input { name: name.into(), slot, bits, kind: Kind::Uint, filters: Vec::new(), pair: None };
        self.program.inputs.push(input);
        slot
    }

    fn input_at(&mut self, slot: Slot) -> Option<&mut Input> {
        self.program.inputs.iter_mut().find(|input| input.slot == slot)
    }

    /// The components of `expr` that are read.
    fn part(&mut self, expr: &Expr, read: Use) -> Result<Vec<Slot>, Error> {
        let bits = self.sizes[expr.class];
        let wanted: Vec<u8> = match expr.swizzle {
            None => (0..read.width).collect(),
            Some(swizzle) if expr.variable().is_some() => (0..read.width).map(|lane| swizzle.get(lane)).collect(),
            Some(swizzle) => vec![swizzle.get(0); read.width.into()],
        };
        let width = wanted.iter().max().map_or(1, |last| last + 1);
        let all = match &expr.term {
            Term::Variable(variable) => self.variable(*variable, bits, width),
            Term::Literal(literal) => vec![self.literal(*literal, bits); width.into()],
            Term::Apply(opcode, _) => self.operation(expr, opcode.at(bits), Use { width, ..read })?,
        };
        if all.len() < width.into() {
            let message = format!("this has {}, but {width} are needed here", count(all.len(), "component"));
            return Err(Error::new(&expr.span, message));
        }
        let slots: Vec<Slot> = wanted.iter().map(|&lane| all[usize::from(lane)]).collect();
        slots.iter().for_each(|&slot| self.read_as(slot, read.meant));
        if self.is_in_pattern {
            self.constrain(expr, &slots, read.declared);
        }
        Ok(slots)
    }

    fn variable(&mut self, variable: usize, bits: u8, width: u8) -> Vec<Slot> {
        while self.is_in_pattern && self.variables[variable].len() < width.into() {
            let slot = self.input(&self.rule.variables[variable], bits);
            self.variables[variable].push(slot);
        }
        self.variables[variable].clone()
    }

    fn literal(&mut self, literal: Literal, bits: u8) -> Slot {
        if !(literal == Literal::Float(0.0) && self.is_in_pattern && self.program.reading.mixes_zeros) {
            return self.push(bits, matches!(literal, Literal::Float(_)), Action::Constant(literal.encode(bits)));
        }
        let slot = self.input("zero", bits);
        self.read_as(slot, Kind::Float);
        if let Some(input) = self.input_at(slot) {
            input.pair = Some([0.0, -0.0].map(|zero| float::from_f64(bits, zero)));
        }
        slot
    }

    fn operation(&mut self, expr: &Expr, op: AluOp, read: Use) -> Result<Vec<Slot>, Error> {
        let (signature, bits, reading) = (op.signature(), self.sizes[expr.class], self.program.reading);
        let marks = if reading.precision == Precision::Inexact { PRESERVE_ALL } else { expr.forbids & PRESERVE_ALL };
        let ignores = if self.is_in_pattern { marks | read.ignores | reading.ignores } else { AluFlags::empty() };
        // On a selection or a negation, `nnan` can only be meant for the floats behind it.
        let passed_on = if opcode::moves(op) || opcode::is_logic(op) { ignores } else { AluFlags::empty() };
        let mut arguments = Vec::new();
        for (input, argument) in signature.inputs.iter().zip(expr.arguments()) {
            let (declared, width) = (input.ty.kind, if input.components == 0 { read.width } else { input.components });
            let follows =
                opcode::moves(op) && declared != Kind::Bool || opcode::is_logic(op) && read.meant == Kind::Bool;
            let meant = if follows { read.meant } else { declared };
            arguments.push(self.part(argument, Use { width, declared, meant, ignores: passed_on })?);
        }
        if op.is_vec() {
            return Ok(arguments.concat());
        }
        let fixed = signature.output.components;
        let step = |lane: u8| {
            let source = |(input, slots): (&nir_ir::ops::AluOperand, &Vec<Slot>)| match input.components {
                0 => vec![slots[usize::from(lane).min(slots.len() - 1)]],
                _ => slots.clone(),
            };
            let sources = signature.inputs.iter().zip(&arguments).map(source).collect();
            let (shape, component) = (Shape::new(bits, fixed.max(1)), if fixed == 0 { 0 } else { lane });
            let operation = Operation { op, sources, shape, component, ignores, is_in_pattern: self.is_in_pattern };
            self.push(bits, signature.output.ty.kind == Kind::Float, Action::Apply(operation))
        };
        Ok((0..if fixed == 0 { read.width } else { fixed }).map(step).collect())
    }

    fn read_as(&mut self, slot: Slot, kind: Kind) {
        let (bits, is_in_pattern) = (self.program.steps[slot].bits, self.is_in_pattern);
        let is_boolean = kind == Kind::Bool && is_in_pattern;
        let Some(input) = self.input_at(slot) else {
            let is_true_or_false: Predicate = |n| matches!(n.signed(), 0 | -1);
            return self
                .program
                .guards
                .extend((is_boolean && bits > 1).then(|| Guard::Any(vec![slot], is_true_or_false, kind)));
        };
        if is_boolean {
            input.pair = Some([0, Shape::scalar(bits).mask()]);
        }
        if input.kind == Kind::Uint || kind == Kind::Float {
            input.kind = kind;
        }
        self.program.steps[slot].is_float |= kind == Kind::Float && is_in_pattern;
    }

    fn constrain(&mut self, expr: &Expr, slots: &[Slot], kind: Kind) {
        let is_constant = expr.conditions.iter().any(|condition| matches!(condition.test, Test::Constant(_)));
        for condition in &expr.conditions {
            if let Test::SomeComponent(passes) = condition.test {
                self.program.guards.push(Guard::Any(slots.into(), passes, kind));
            }
            for &slot in slots {
                match condition.test {
                    Test::Constant(passes) => self.filter(slot, passes, kind),
                    Test::IfConstant(passes) if is_constant => self.filter(slot, passes, kind),
                    Test::Proven(passes) => self.filter_by_range(slot, passes, kind),
                    Test::MadeAs(Kind::Bool) => self.read_as(slot, Kind::Bool),
                    Test::NoWrap(AluFlags::NO_SIGNED_WRAP) => self.program.guards.push(Guard::NoWrap(slot, Kind::Int)),
                    Test::NoWrap(_) => self.program.guards.push(Guard::NoWrap(slot, Kind::Uint)),
                    _ => {}
                }
            }
        }
    }

    fn filter(&mut self, slot: Slot, passes: Predicate, kind: Kind) {
        match self.input_at(slot) {
            Some(input) => input.filters.push((passes, kind)),
            None => self.program.guards.push(Guard::Any(vec![slot], passes, kind)),
        }
    }

    /// A range on one side of zero has only the zero of that side, unless the reading mixes them.
    fn filter_by_range(&mut self, slot: Slot, passes: Predicate, kind: Kind) {
        self.filter(slot, passes, kind);
        if kind != Kind::Float || self.program.reading.mixes_zeros {
            return;
        }
        match [-1.0, 0.0, 1.0].map(|value: f64| passes(Number { kind, bits: 64, value: value.to_bits() })) {
            [false, true, true] => self.filter(slot, |n| n.float() != 0.0 || n.value == 0, kind),
            [true, true, false] => self.filter(slot, |n| n.value != 0, kind),
            _ => {}
        }
    }
}

fn result_kind(expr: &Expr) -> Kind {
    match expr.term {
        Term::Apply(opcode, _) => opcode.signature().output.ty.kind,
        _ => Kind::Uint,
    }
}
