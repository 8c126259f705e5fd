//! The text of the vector ALU and of interpolation.

use std::fmt::{Display, Formatter, Result};

use super::list;
use crate::isa::Opcode::*;
use crate::isa::{Field, Form, Format, Generation, Instruction, Operand, Trait, Type, dpp};

const PARTS: [&str; 8] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "RESERVED"];
/// The bit of [`Field::OpSel`] for the result.
const RESULT: usize = 3;

/// An operand of a vector ALU instruction, and the modifiers around it from the inside out.
struct Modified {
    operand: Operand,
    sign_extend: bool,
    absolute: bool,
    negate: bool,
    /// `.l`, `.h` or nothing.
    half: &'static str,
}

impl Display for Modified {
    fn fmt(&self, f: &mut Formatter) -> Result {
        // A minus sign would become part of a constant.
        let minus =
            if matches!(self.operand, Operand::Inline(_) | Operand::Literal(_)) { ("neg(", ")") } else { ("-", "") };
        let wraps = [(self.negate, minus), (self.absolute, ("|", "|")), (self.sign_extend, ("sext(", ")"))];
        let wraps = wraps.iter().filter(|(applies, _)| *applies);
        wraps.clone().try_for_each(|(_, (open, _))| f.write_str(open))?;
        write!(f, "{}{}", self.operand, self.half)?;
        wraps.rev().try_for_each(|(_, (_, close))| f.write_str(close))
    }
}

impl Instruction {
    /// What follows the opcode's name to tell its form.
    pub(super) fn form_suffix(&self) -> &'static str {
        let opcode = self.opcode;
        let format = opcode.encoding(self.generation).map_or(opcode.format(), |(format, _)| format);
        let has_one_form = opcode.has(Trait::LiteralFactor)
            || opcode.has(Trait::LiteralAddend)
            || matches!(opcode, v_readfirstlane_b32 | v_swap_b32 | v_swap_b16 | v_permlane64_b32 | v_nop)
            || opcode == v_pk_fmac_f16;
        match self.modifiers.form {
            Form::Native if (format.is_short() || format == Format::Vintrp) && !has_one_form => "_e32",
            Form::Native | Form::DualX | Form::DualY => "",
            Form::Long => "_e64",
            Form::Sdwa => "_sdwa",
            Form::Dpp | Form::Dpp8 if format.is_short() => "_dpp",
            _ => "_e64_dpp",
        }
    }

    /// Whether halves are picked by `.l` and `.h`. An opcode that is only long takes `op_sel`, as older LLVM wants.
    fn names_halves(&self) -> bool {
        let needs_names = self.modifiers.has(Field::OpSel) || matches!(self.opcode, v_mov_b16 | v_swap_b16);
        self.generation > Generation::Rdna2 && self.opcode.format().is_short() && needs_names
    }

    pub(super) fn vector_alu(&self, f: &mut Formatter) -> Result {
        let (opcode, modifiers) = (self.opcode, &self.modifiers);
        let has_sign_lists = opcode.format() == Format::Vop3p && !opcode.has(Trait::Mixed);
        let modified = |operand: Operand, declared: &Type, index: usize| {
            let has = |field| index != RESULT && !has_sign_lists && modifiers.bit(field, index);
            let is_half = self.names_halves() && operand.is_vector() && declared.bits() == 16;
            let half = if is_half { [".l", ".h"][usize::from(modifiers.bit(Field::OpSel, index))] } else { "" };
            let (sign_extend, absolute, negate) = (has(Field::SignExtend), has(Field::Absolute), has(Field::Negate));
            Modified { operand, sign_extend, absolute, negate, half }
        };
        let results = self.results.iter().zip(opcode.results()).filter(|_| !modifiers.has(Field::WritesExec));
        let is_dual = matches!(modifiers.form, Form::DualX | Form::DualY);
        let sources = self.sources.iter().zip(opcode.sources()).filter(|(_, it)| !is_dual || **it != Type::Mask);
        let results = results.map(|(&operand, declared)| modified(operand, declared, RESULT));
        list(f, results.chain(sources.enumerate().map(|(index, (&it, declared))| modified(it, declared, index))))?;
        if let Some(partner) = &self.partner {
            return write!(f, " :: {partner}");
        }

        if opcode.format() == Format::Vinterp {
            self.flags(f, &[(Field::Clamp, "clamp")])?;
            self.half_selectors(f, has_sign_lists)?;
            return write!(f, " wait_exp:{}", modifiers[Field::WaitExport]);
        }
        self.half_selectors(f, has_sign_lists)?;
        self.flags(f, &[(Field::Clamp, "clamp")])?;
        f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(modifiers[Field::Scale])])?;
        match modifiers.form {
            Form::Sdwa => self.sdwa_controls(f),
            form if form.is_dpp16() => self.dpp_controls(f),
            form if form.is_dpp8() => {
                let lanes: Vec<_> = (0..8).map(|lane| (modifiers.immediate >> (3 * lane) & 7).to_string()).collect();
                write!(f, " dpp8:[{}]", lanes.join(","))?;
                self.flags(f, &[(Field::FetchInactive, "fi:1")])
            }
            _ => Ok(()),
        }
    }

    fn half_selectors(&self, f: &mut Formatter, has_sign_lists: bool) -> Result {
        let mut bits = |name: &str, field: Field, usual: bool, indices: &[usize]| {
            if indices.iter().all(|&index| self.modifiers.bit(field, index) == usual) {
                return Ok(());
            }
            let bits: Vec<_> =
                indices.iter().map(|&it| if self.modifiers.bit(field, it) { "1" } else { "0" }).collect();
            write!(f, " {name}:[{}]", bits.join(","))
        };
        let sources = &[0, 1, 2][..self.sources.len()];
        match self.opcode {
            _ if self.names_halves() => Ok(()),
            v_permlane16_b32 | v_permlanex16_b32 | v_permlane16_var_b32 | v_permlanex16_var_b32 => {
                bits("op_sel", Field::OpSel, false, &[0, 1])
            }
            opcode if opcode.format() != Format::Vop3p => {
                bits("op_sel", Field::OpSel, false, &[sources, &[RESULT]].concat())
            }
            opcode => {
                bits("op_sel", Field::OpSel, false, sources)?;
                bits("op_sel_hi", Field::OpSelHi, !opcode.has(Trait::Mixed), sources)?;
                let signs = if has_sign_lists { sources } else { &[] };
                bits("neg_lo", Field::Negate, false, signs)?;
                bits("neg_hi", Field::Absolute, false, signs)
            }
        }
    }

    fn sdwa_controls(&self, f: &mut Formatter) -> Result {
        let part = |field| PARTS[usize::from(self.modifiers[field])];
        if self.opcode.format() != Format::Vopc {
            let rest = ["PAD", "SEXT", "PRESERVE", "RESERVED"][usize::from(self.modifiers[Field::ResultRest])];
            write!(f, " dst_sel:{} dst_unused:UNUSED_{rest}", part(Field::ResultPart))?;
        }
        write!(f, " src0_sel:{}", part(Field::Source0Part))?;
        if self.sources.len() > 1 {
            write!(f, " src1_sel:{}", part(Field::Source1Part))?;
        }
        Ok(())
    }

    fn dpp_controls(&self, f: &mut Formatter) -> Result {
        let pattern = self.modifiers.immediate;
        let lane = |index: i32| pattern >> (2 * index) & 3;
        match (pattern, pattern & !0xf, pattern & 0xf) {
            (..dpp::SHIFT_LEFT, ..) => write!(f, " quad_perm:[{},{},{},{}]", lane(0), lane(1), lane(2), lane(3)),
            (dpp::MIRROR, ..) => f.write_str(" row_mirror"),
            (dpp::HALF_MIRROR, ..) => f.write_str(" row_half_mirror"),
            (_, dpp::SHIFT_LEFT, count) => write!(f, " row_shl:{count}"),
            (_, dpp::SHIFT_RIGHT, count) => write!(f, " row_shr:{count}"),
            (_, dpp::ROTATE_RIGHT, count) => write!(f, " row_ror:{count}"),
            (_, dpp::SHARE, count) => write!(f, " row_share:{count}"),
            (_, dpp::XOR, count) => write!(f, " row_xmask:{count}"),
            _ => write!(f, " dpp_ctrl:{pattern:#x}"),
        }?;
        write!(f, " row_mask:{:#x} bank_mask:{:#x}", self.modifiers[Field::RowMask], self.modifiers[Field::BankMask])?;
        self.flags(f, &[(Field::BoundControl, "bound_ctrl:1"), (Field::FetchInactive, "fi:1")])
    }

    pub(super) fn interpolation(&self, f: &mut Formatter) -> Result {
        let modifiers = &self.modifiers;
        write!(f, " {}", self.results[0])?;
        match (self.opcode, self.sources.first()) {
            (v_interp_mov_f32, _) => {
                write!(f, ", {}", ["p10", "p20", "p0", "p3"][usize::from(modifiers[Field::Vertex])])?
            }
            (_, Some(weight)) => write!(f, ", {weight}")?,
            _ => {}
        }
        if self.opcode != lds_direct_load {
            write!(
                f,
                ", attr{}.{}",
                modifiers.immediate,
                ["x", "y", "z", "w"][usize::from(modifiers[Field::Channels])]
            )?;
        }
        self.sources.iter().skip(1).try_for_each(|partial| write!(f, ", {partial}"))?;
        self.flags(f, &[(Field::HighAttribute, "high"), (Field::OpSel, "op_sel:[0,0,0,1]")])?;
        let (results, sources) = (modifiers[Field::WaitResults], modifiers[Field::WaitSources]);
        match self.generation {
            Generation::Rdna2 => Ok(()),
            Generation::Rdna3 => write!(f, " wait_vdst:{results}"),
            Generation::Rdna4 => write!(f, " wait_va_vdst:{results} wait_vm_vsrc:{sources}"),
        }
    }
}
