//! Reading an ALU instruction. Most lines are these, so what their shape decides is worked out once.

use nir_syntax::{Alu, Def, Span};

use super::body::BodyReader;
use super::informal::IS_UNKNOWN;
use super::instruction::opaque;
use crate::ops::{AluOp, Intrinsic};
use crate::source::{Item, Line};
use crate::{AluFlags, Code, Diagnostic, Op, Operand};

/// What all ALU lines of one shape have in common.
#[derive(Clone, Copy)]
pub(super) struct AluForm {
    /// `None` if it is unknown, or has digits, which vary within a shape.
    op: Option<AluOp>,
    /// `None` if a suffix is unknown.
    flags: Option<AluFlags>,
    saturates: bool,
    /// It has a register or a modifier, and so stands for several instructions.
    is_folded: bool,
}

impl AluForm {
    fn of(line: Line, opcode: Span, def: &Def, alu: &Alu) -> Self {
        let (name, mut flags) = (line.text(opcode), AluFlags::from_comment(line.comment().unwrap_or_default()).0);
        flags |= if alu.exact { AluFlags::EXACT } else { AluFlags::empty() };
        let mut suffixes = alu.suffixes.iter().map(|&suffix| line.text(suffix));
        let saturates = suffixes.clone().any(|suffix| suffix == "sat");
        let flags = suffixes.try_fold(flags, |flags, suffix| match suffix {
            "nsw" => Some(flags | AluFlags::NO_SIGNED_WRAP),
            "nuw" => Some(flags | AluFlags::NO_UNSIGNED_WRAP),
            "sat" => Some(flags),
            _ => None,
        });
        let is_modified = |source: &nir_syntax::Operand| source.abs || source.negate || source.value.is_register;
        Self {
            op: AluOp::from_name(name).filter(|_| !name.bytes().any(|byte| byte.is_ascii_digit())),
            flags,
            saturates,
            is_folded: saturates || def.value.is_register || alu.sources.iter().any(is_modified),
        }
    }
}

impl<'a> BodyReader<'a, '_> {
    pub(super) fn read_alu(&mut self, line: Line<'a>, opcode: Span, def: &Def, alu: &Alu) {
        let line_shape = self.reader.text.syntax.lines[line.index as usize].shape as usize;
        let form = *self.reader.alu_forms[line_shape].get_or_insert_with(|| AluForm::of(line, opcode, def, alu));
        let shape = self.shape_of(line, def);
        let (Some(op), Some(flags)) = (form.op.or_else(|| AluOp::from_name(line.text(opcode))), form.flags) else {
            let op = match (AluOp::from_name(line.text(opcode)), &*alu.suffixes) {
                (Some(_), [first, .., last] | [first @ last]) => self.unknown(line, first.to(*last), "modifier", []),
                _ if !self.reader.is_strict && Intrinsic::from_name(line.text(opcode)).is_some() => {
                    let message = format!("an intrinsic starts with `@`; {IS_UNKNOWN}");
                    self.report(Diagnostic::new(Code::Informal, line.range(opcode), message));
                    opaque(line, line.text(opcode))
                }
                _ => self.unknown(line, opcode, "opcode", AluOp::ALL.iter().map(|op| op.name())),
            };
            let srcs = self.use_operands(line, &op);
            self.finish_instruction(line, Some((def, shape)), op, srcs);
            return;
        };
        if form.is_folded {
            return self.read_folded_alu(line, def, (op, flags), shape, &alu.sources, form.saturates);
        }
        let instr = self.define(line, def, Op::Alu(op, flags), shape, []);
        let mut reads_ahead = false;
        for source in &alu.sources {
            let value = self.use_name(line, source.value.name);
            reads_ahead |= matches!(self.body.op(value), Op::Input);
            let swizzle = self.swizzle(line, source, value);
            self.body.push_src(instr, Operand { value, swizzle }.into());
        }
        self.claim(line, Item::Instr(instr));
        if reads_ahead {
            self.forward.swizzles.push((line, instr));
        }
    }
}
