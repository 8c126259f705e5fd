//! Reading an ALU instruction. Most lines are these, so what their shape decides is worked out once.

use nir_syntax::{Alu, Def, Span};

use super::body::BodyReader;
use super::informal::IS_UNKNOWN;
use super::instruction::{is_of_other_release, opaque};
use crate::ops::AluOp;
use crate::source::{Item, Line};
use crate::{AluFlags, Code, Diagnostic, Imported, Instr, Op, Operand, Shape};

/// What all ALU lines of one shape have in common.
#[derive(Clone, Copy)]
pub(super) struct AluForm {
    /// That of the shape's first line.
    op: Option<AluOp>,
    /// Digits vary within a shape, so another line may have another opcode.
    has_digits: bool,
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
            op: AluOp::from_name(name),
            has_digits: name.bytes().any(|byte| byte.is_ascii_digit()),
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
        let (name, tables) = (|| line.text(opcode), self.reader.shader.tables);
        let is_like_first = !form.has_digits || form.op.is_some_and(|op| op.name() == name());
        let known = if is_like_first { form.op } else { AluOp::from_name(name()) };
        let may_be_imported = known.is_none_or(|op| tables.redefines(op)) && !form.is_folded;
        let imported = may_be_imported.then(|| tables.checkout_alu(name())).flatten().filter(|info| {
            !is_of_other_release(info.signatures.iter().map(|signature| signature.inputs.len()), alu.sources.len())
        });
        let instr = match (known, form.flags, imported) {
            (_, Some(flags), Some(info)) => self.define(line, def, Imported::Alu(info, flags).into(), shape, []),
            (Some(op), Some(flags), _) if form.is_folded => {
                return self.read_folded_alu(line, def, (op, flags), shape, &alu.sources, form.saturates);
            }
            (Some(op), Some(flags), _) => self.define(line, def, Op::Alu(op, flags), shape, []),
            _ => {
                let is_known = known.is_some() || tables.checkout_alu(name()).is_some();
                return self.read_opaque_alu(line, (opcode, is_known), (def, shape), alu);
            }
        };
        let reads_ahead =
            self.read_alu_sources(line, &alu.sources, |reader, _, operand| reader.body.push_src(instr, operand.into()));
        self.finish_alu(line, instr, reads_ahead);
    }

    /// Gives `take` the position and the operand of each source. Returns whether one is yet to be defined.
    #[inline(always)]
    pub(super) fn read_alu_sources(
        &mut self,
        line: Line<'a>,
        sources: &[nir_syntax::Operand],
        mut take: impl FnMut(&mut Self, usize, Operand),
    ) -> bool {
        let mut reads_ahead = false;
        for (position, source) in sources.iter().enumerate() {
            let value = self.use_value(line, &source.value);
            reads_ahead |= matches!(self.body.op(value), Op::Input);
            let swizzle = self.swizzle(line, source, value);
            take(self, position, Operand { value, swizzle });
        }
        reads_ahead
    }

    #[inline(always)]
    pub(super) fn finish_alu(&mut self, line: Line<'a>, instr: Instr, reads_ahead: bool) {
        self.claim(line, Item::Instr(instr));
        if reads_ahead {
            self.forward.swizzles.push((line, instr));
        }
    }

    #[inline(never)]
    fn read_opaque_alu(&mut self, line: Line<'a>, (opcode, is_known): (Span, bool), def: (&Def, Shape), alu: &Alu) {
        let (name, tables) = (line.text(opcode), self.reader.shader.tables);
        let op = match (is_known, &*alu.suffixes) {
            (true, [first, .., last] | [first @ last]) => self.unknown(line, first.to(*last), "modifier", []),
            // It has a register or a modifier of the `ssa_5` syntax.
            (true, []) => opaque(line, name),
            _ if !self.reader.is_strict && tables.intrinsic(name).is_some() => {
                let message = format!("an intrinsic starts with `@`; {IS_UNKNOWN}");
                self.report(Diagnostic::new(Code::Informal, line.range(opcode), message));
                opaque(line, name)
            }
            _ => self.unknown(line, opcode, "opcode", tables.all_alu().map(|known| known.name)),
        };
        let srcs = self.use_operands(line, &op);
        self.finish_instruction(line, Some(def), op, srcs);
    }
}
