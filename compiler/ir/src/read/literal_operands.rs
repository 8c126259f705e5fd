//! The fix for a number in place of a source.
//!
//! ```text
//! 32 %9 = iand %8, 0x3f      =>      32 %10 = load_const (0x0000003f)
//!                                    32 %9 = iand %8, %10
//! ```

use nir_syntax::{Cause, Entity, Instruction, Kind, Operation};

use super::body::BodyReader;
use super::{MAX_NUMBER, read_size};
use crate::literal::{self, Spelling};
use crate::ops::{self, AluOp, Components, Intrinsic};
use crate::source::{Line, SHAPES};
use crate::{Fix, Shape};

/// As many as `vec16` has sources.
const MOST_LITERALS: usize = 16;

/// How an instruction reads one source.
struct Reading {
    bits: u8,
    is_float: bool,
    lanes: u8,
}

impl BodyReader<'_, '_> {
    pub(super) fn define_literals(&self, line: Line) -> Option<Fix> {
        if line.statement.kind.cause() != Some(Cause::Shorthand) {
            return None;
        }
        let first_free = self.first_free_number()?;
        let (mut code, literals) = name_literals(line.content, first_free)?;
        let statement = SHAPES.statement(&code);
        let named = Line { content: &code, statement: &statement, ..line };
        let margin =
            &self.reader.text.string[self.reader.text.syntax.lines[line.index as usize].start as usize..line.offset];
        let line_break = self.reader.text.line_break();

        let (mut constants, mut swizzles) = (String::new(), Vec::new());
        for (position, operand) in named.operands().into_iter().enumerate() {
            let number = operand.value.name.number(&code).filter(|_| !operand.value.is_register);
            let Some(number) = number.filter(|&number| number >= first_free) else { continue };
            let written = *literals.get((number - first_free) as usize)?;
            let Reading { bits, is_float, lanes } = self.reading(named, position)?;
            let is_decimal = matches!(Spelling::of(written), Spelling::Signed | Spelling::Unsigned);
            let value = literal::parse(&format!("{written}{}", if is_float && is_decimal { ".0" } else { "" }), bits)?;
            let spelled = if bits == 1 { Spelling::Bool } else { Spelling::PaddedHex }.spell(bits, value);
            constants += &format!("{bits} %{number} = load_const ({spelled}){line_break}{margin}");
            if lanes > 1 {
                swizzles.push((operand.span.end as usize, format!(".{}", "x".repeat(lanes.into()))));
            }
        }
        for (end, swizzle) in swizzles.into_iter().rev() {
            code.insert_str(end, &swizzle);
        }
        let range = line.offset..line.offset + line.content.len();
        Some(Fix { title: "Define each number with `load_const`".into(), range, text: constants + &code })
    }

    fn first_free_number(&self) -> Option<u32> {
        let highest = *self.highest_number.get_or_init(|| {
            let mut highest = 0;
            for line in self.reader.text.lines(self.map.lines.clone()) {
                for mention in line.statement.mentions.iter().filter(|mention| mention.entity == Entity::Value) {
                    highest = highest.max(mention.span.number(line.content).unwrap_or(0));
                }
            }
            highest
        });
        (highest < MAX_NUMBER - MOST_LITERALS as u32).then(|| highest + 1)
    }

    fn reading(&self, line: Line, position: usize) -> Option<Reading> {
        let Instruction { def, opcode, operation } = line.instruction()?;
        let result = match def {
            Some(def) => read_size(line, def.size?)?,
            None => Shape::UNKNOWN,
        };
        let Operation::Alu(alu) = operation else {
            let intrinsic = Intrinsic::from_name(line.text(*opcode))?;
            let is_vector = matches!(intrinsic.signature().sources.get(position)?, Components::Fixed(2..));
            return (!is_vector).then_some(Reading { bits: 32, is_float: false, lanes: 1 });
        };
        let signature = AluOp::from_name(line.text(*opcode))?.signature();
        let input = signature.inputs.get(position)?;
        let mut shape = Shape::new(input.ty.bits, input.components);
        shape = shape.or(Shape::new(if signature.output.ty.bits == 0 { result.bits } else { 0 }, result.components));
        for (source, _) in alu.sources.iter().zip(signature.inputs).filter(|(_, input)| input.ty.bits == 0) {
            let value = source.value.name.number(line.content).and_then(|number| self.map.values.get(number));
            shape = shape.or(value.map_or(Shape::UNKNOWN, |value| self.body.shape(value)));
        }
        let Shape { bits, components } = shape.or(Shape::scalar(32));
        Some(Reading { bits, is_float: input.ty.kind == ops::Kind::Float, lanes: components })
    }
}

/// The line with a new name for each literal, and those literals, if nothing else is wrong with it.
fn name_literals(content: &str, first_free: u32) -> Option<(String, Vec<&str>)> {
    let (mut code, mut literals) = (content.to_owned(), Vec::new());
    while let Kind::Broken(broken) = &SHAPES.statement(&code).kind {
        // A minus sign reads as a modifier.
        let start = code[..broken.error.span.start as usize].trim_end_matches('-').len();
        // Names are put in from left to right, so the rest is still as written.
        let rest = content.get(content.len().checked_sub(code.len() - start)?..)?;
        let word = rest.split([' ', '\t', ',', ')']).next()?;
        if literals.len() == MOST_LITERALS || literal::parse(word, 64).is_none() {
            return None;
        }
        code.replace_range(start..start + word.len(), &format!("%{}", first_free + literals.len() as u32));
        literals.push(word);
    }
    Some((code, literals))
}
