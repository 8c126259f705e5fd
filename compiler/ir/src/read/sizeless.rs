//! Defs that lack their size, as in `%5 = ineg %4`. It is known only where the opcode and the sources settle it.

use nir_syntax::{Def, Operation};

use super::body::BodyReader;
use crate::ops::{AluSignature, Components, Intrinsic, IntrinsicSignature, ResultBits};
use crate::source::Line;
use crate::validate::result_components;
use crate::{Body, Code, DerefKind, Diagnostic, Fix, Instr, Op, Shape};

impl BodyReader<'_, '_> {
    /// Follows the reading of `line`.
    pub(super) fn settle_size(&mut self, line: Line) {
        let is_sizeless = |def: &&Def| def.size.is_none() && !def.value.is_register;
        let Some(def) = line.instruction().and_then(|it| it.def.as_ref()).filter(is_sizeless) else { return };
        let Some(value) = def.value.name.number(line.content).and_then(|it| self.map.values.get(it)) else { return };
        let (shape, name, range) = (settled(&self.body, value), line.text(def.value.name), line.range(def.value.name));
        self.body[value].def = Some(shape);
        if self.reader.is_strict {
            let size = match shape.or(likely(line, self.body.op(value))).or(Shape::scalar(32)) {
                Shape { bits, components } if name.starts_with("ssa_") => format!("vec{components} {bits}"),
                shape => shape.to_string(),
            };
            let (title, text) = (format!("Make the result `{size}`"), size + " ");
            let fix = Fix { title, range: range.start..range.start, text };
            let message = format!("expected a size such as `32` or `32x4` before {name}");
            self.report(Diagnostic { fix: Some(fix), ..Diagnostic::new(Code::Syntax, range, message) });
        } else if !shape.is_known() {
            let reason =
                format!("the size of {name}, the result of `{}`, is unknown", self.body.op(value).written_name());
            self.report(Diagnostic::new(Code::Informal, range, &reason));
            self.note_ambiguity(line, || reason);
        }
    }
}

/// As much of the result's size as every release agrees on.
fn settled(body: &Body, instr: Instr) -> Shape {
    let first_source = || body.sources(instr).next();
    match body.op(instr) {
        Op::Alu(op, _) => agreed(op.signatures().iter().map(|signature| of_alu(body, instr, signature))),
        Op::Intrinsic(Intrinsic::load_deref, _) => {
            first_source().and_then(|pointer| body.op(pointer).deref()?.ty.shape()).unwrap_or_default()
        }
        Op::Intrinsic(Intrinsic::load_reg | Intrinsic::load_reg_indirect, _) => {
            first_source().and_then(|register| body.register_shape(register)).unwrap_or_default()
        }
        Op::Intrinsic(intrinsic, _) => agreed(intrinsic.signatures().iter().map(|it| of_intrinsic(body, instr, it))),
        Op::Phi => body.sources(instr).map(|value| body.shape(value)).fold(Shape::UNKNOWN, Shape::or),
        Op::Tex(tex) => Shape::new(tex.result.bits, 0),
        Op::Deref(deref) if !matches!(deref.kind, DerefKind::Cast(_)) => {
            first_source().map_or(Shape::UNKNOWN, |parent| body.shape(parent))
        }
        _ => Shape::UNKNOWN,
    }
}

fn agreed(shapes: impl Iterator<Item = Shape>) -> Shape {
    let same = |a: u8, b: u8| if a == b { a } else { 0 };
    shapes.reduce(|a, b| Shape::new(same(a.bits, b.bits), same(a.components, b.components))).unwrap_or_default()
}

fn of_alu(body: &Body, instr: Instr, signature: &AluSignature) -> Shape {
    let mut shape = Shape::new(signature.output.ty.bits, signature.output.components);
    for (operand, input) in body.operands(instr).zip(signature.inputs) {
        let bits = if input.ty.bits == 0 { body.shape(operand.value).bits } else { 0 };
        shape = shape.or(Shape::new(bits, if input.components == 0 { operand.swizzle.lanes() } else { 0 }));
    }
    shape
}

fn of_intrinsic(body: &Body, instr: Instr, signature: &IntrinsicSignature) -> Shape {
    let bits = match signature.result_bits {
        ResultBits::OneOf(&[only]) => only,
        ResultBits::OfSource(position) => body.sources(instr).nth(position.into()).map_or(0, |it| body.shape(it).bits),
        _ => 0,
    };
    let variable = body.sources(instr).zip(signature.sources).find(|(_, count)| **count == Components::Variable);
    match signature.result {
        Some(Components::Fixed(components)) => Shape::new(bits, components),
        _ => Shape::new(bits, variable.map_or(0, |(value, _)| body.shape(value).components)),
    }
}

/// A size that the instruction allows, for a fix to offer.
fn likely(line: Line, op: &Op) -> Shape {
    match (op, line.instruction().map(|instruction| &instruction.operation)) {
        (_, Some(Operation::Constant { components, .. })) => {
            let bits = |text: &str| match text.strip_prefix("0x").map(str::len) {
                _ if matches!(text, "true" | "false") => 1,
                Some(9..) => 64,
                _ => 32,
            };
            Shape::new(components.iter().map(|&span| bits(line.text(span))).max().unwrap_or(0), components.len() as u8)
        }
        (Op::Tex(tex), _) => Shape::new(0, result_components(tex.op).last().copied().unwrap_or(0)),
        (Op::Intrinsic(intrinsic, _), _) => {
            let signature = intrinsic.signature();
            let bits = match signature.result_bits {
                ResultBits::OneOf(sizes @ [first, ..]) if !sizes.contains(&32) => *first,
                _ => 0,
            };
            Shape::new(bits, if let Some(Components::Fixed(components)) = signature.result { components } else { 0 })
        }
        _ => Shape::UNKNOWN,
    }
}
