//! Instructions as LLVM's assembler spells them.

use std::fmt::{Display, Formatter, Result};

use super::{Field, Form, Format, Instruction, NULL, Opcode, Operand, Role, Wait, dpp};

const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
const PARTS: [&str; 8] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "RESERVED"];
const CACHE_FLAGS: [(Field, &str); 3] = [(Field::Glc, "glc"), (Field::Slc, "slc"), (Field::Dlc, "dlc")];

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let format = self.opcode.format();
        if format.is_vector_alu() {
            return self.vector_alu(f);
        }
        f.write_str(self.opcode.name())?;
        match format {
            Format::Sopk | Format::Sopp => self.scalar_immediate(f),
            Format::Smem => self.scalar_load(f),
            Format::Vintrp => self.interpolation(f),
            Format::Ds => self.data_share(f),
            Format::Mubuf | Format::Global | Format::Scratch => self.vector_memory(f),
            Format::Mimg => self.image(f),
            Format::Exp => self.export(f),
            _ => list(f, self.operands()),
        }
    }
}

fn list(f: &mut Formatter, items: impl IntoIterator<Item = impl Display>) -> Result {
    items
        .into_iter()
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { " " } else { ", " }))
}

fn nonzero(f: &mut Formatter, name: &str, value: i32) -> Result {
    if value == 0 { Ok(()) } else { write!(f, " {name}:{value}") }
}

/// An operand of a vector ALU instruction, and the modifiers around it from the inside out.
struct Modified {
    operand: Operand,
    sign_extend: bool,
    absolute: bool,
    negate: bool,
}

impl Display for Modified {
    fn fmt(&self, f: &mut Formatter) -> Result {
        // A minus sign would become part of a constant.
        let minus = if self.operand.registers().is_empty() { ("neg(", ")") } else { ("-", "") };
        let wraps = [(self.negate, minus), (self.absolute, ("|", "|")), (self.sign_extend, ("sext(", ")"))];
        let wraps = wraps.iter().filter(|(applies, _)| *applies);
        wraps.clone().try_for_each(|(_, (open, _))| f.write_str(open))?;
        self.operand.fmt(f)?;
        wraps.rev().try_for_each(|(_, (_, close))| f.write_str(close))
    }
}

impl Instruction {
    fn operands(&self) -> impl Iterator<Item = Operand> {
        self.results.iter().chain(&self.sources).copied().filter(|&operand| operand != Operand::Off)
    }

    fn flags(&self, f: &mut Formatter, flags: &[(Field, &str)]) -> Result {
        flags.iter().filter(|(field, _)| self.modifiers.has(*field)).try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn scalar_immediate(&self, f: &mut Formatter) -> Result {
        use Opcode::*;
        let immediate = self.modifiers.immediate & 0xffff;
        match (self.opcode, self.operands().next()) {
            (s_endpgm | s_barrier | s_code_end, _) => Ok(()),
            (s_waitcnt, _) if Wait::from_immediate(immediate) != Wait::NONE => Wait::from_immediate(immediate)
                .limits()
                .try_for_each(|(counter, n)| write!(f, " {}({n})", counter.name())),
            (s_sendmsg, _) if immediate == 9 => f.write_str(" sendmsg(MSG_GS_ALLOC_REQ)"),
            (s_setreg_b32, Some(source)) => {
                let (register, offset, size) = (immediate & 0x3f, immediate >> 6 & 0x1f, (immediate >> 11) + 1);
                match (register, size) {
                    (20, 32) => write!(f, " hwreg(HW_REG_FLAT_SCR_LO), {source}"),
                    (21, 32) => write!(f, " hwreg(HW_REG_FLAT_SCR_HI), {source}"),
                    _ => write!(f, " hwreg({register}, {offset}, {size}), {source}"),
                }
            }
            (_, Some(register)) => write!(f, " {register}, {immediate:#x}"),
            _ if self.opcode.role() == Role::Branch => write!(f, " {}", immediate as i16),
            _ => write!(f, " {immediate:#x}"),
        }
    }

    fn scalar_load(&self, f: &mut Formatter) -> Result {
        let offset = self.modifiers.immediate;
        let (sign, magnitude) = (if offset < 0 { "-" } else { "" }, offset.unsigned_abs());
        list(f, self.operands().filter(|&operand| !operand.registers().is_empty()))?;
        match self.source(1) {
            Operand::Scalar(NULL, _) => write!(f, ", {sign}{magnitude:#x}")?,
            _ if offset != 0 => write!(f, " offset:{sign}{magnitude:#x}")?,
            _ => {}
        }
        self.flags(f, &CACHE_FLAGS)
    }

    fn vector_alu(&self, f: &mut Formatter) -> Result {
        use Opcode::*;
        let modifiers = &self.modifiers;
        let writes_exec = modifiers.has(Field::WritesExec);
        match self.opcode.name().strip_prefix("v_cmp") {
            Some(rest) if writes_exec => write!(f, "v_cmpx{rest}")?,
            _ => f.write_str(self.opcode.name())?,
        }
        let one_form = matches!(self.opcode.format(), Format::Vop3 | Format::Vop3p)
            || matches!(self.opcode, v_readfirstlane_b32 | v_swap_b32 | v_fmaak_f32 | v_fmamk_f32);
        f.write_str(if one_form { "" } else { ["_e32", "_e64", "_sdwa", "_dpp"][modifiers.form as usize] })?;

        let packed = matches!(self.opcode.role(), Role::Packed(_));
        let results = self.results.iter().filter(|&&result| result != Operand::Off && !writes_exec);
        let results = results.map(|&operand| Modified { operand, sign_extend: false, absolute: false, negate: false });
        let sources = self.sources.iter().enumerate().map(|(index, &operand)| Modified {
            operand,
            sign_extend: modifiers.bit(Field::SignExtend, index),
            absolute: !packed && modifiers.bit(Field::Absolute, index),
            negate: !packed && modifiers.bit(Field::Negate, index),
        });
        list(f, results.chain(sources))?;
        self.half_selectors(f, packed)?;
        self.flags(f, &[(Field::Clamp, "clamp")])?;
        f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(modifiers[Field::Scale])])?;
        match modifiers.form {
            Form::Sdwa => self.sdwa_controls(f),
            Form::Dpp => self.dpp_controls(f),
            Form::Native | Form::Long => Ok(()),
        }
    }

    fn half_selectors(&self, f: &mut Formatter, packed: bool) -> Result {
        let sources = 0..self.sources.len();
        let mut bits = |name: &str, field: Field, usual: u8, indices: &mut dyn Iterator<Item = usize>| {
            if self.modifiers[field] == usual {
                return Ok(());
            }
            let bits: Vec<_> = indices.map(|index| if self.modifiers.bit(field, index) { "1" } else { "0" }).collect();
            write!(f, " {name}:[{}]", bits.join(","))
        };
        if matches!(self.opcode, Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32) {
            return bits("op_sel", Field::OpSel, 0, &mut (0..2));
        }
        if self.opcode.format() != Format::Vop3p {
            return bits("op_sel", Field::OpSel, 0, &mut sources.chain([3]));
        }
        let mixed = self.opcode.sources()[0] == super::Type::F32;
        bits("op_sel", Field::OpSel, 0, &mut sources.clone())?;
        bits("op_sel_hi", Field::OpSelHi, if mixed { 0 } else { 7 }, &mut sources.clone())?;
        if packed {
            bits("neg_lo", Field::Negate, 0, &mut sources.clone())?;
            bits("neg_hi", Field::Absolute, 0, &mut sources.clone())?;
        }
        Ok(())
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

    fn interpolation(&self, f: &mut Formatter) -> Result {
        write!(f, "_e32 {}, ", self.results[0])?;
        match self.sources.first() {
            Some(weight) => weight.fmt(f)?,
            None => f.write_str(["p10", "p20", "p0", "reserved"][usize::from(self.modifiers[Field::Vertex])])?,
        }
        let channel = ["x", "y", "z", "w"][usize::from(self.modifiers[Field::Channels])];
        write!(f, ", attr{}.{channel}", self.modifiers.immediate)
    }

    fn data_share(&self, f: &mut Formatter) -> Result {
        let offset = self.modifiers.immediate;
        list(f, self.operands())?;
        if self.opcode.pair_stride().is_none() {
            return nonzero(f, "offset", offset);
        }
        nonzero(f, "offset0", offset & 0xff)?;
        nonzero(f, "offset1", offset >> 8)
    }

    fn vector_memory(&self, f: &mut Formatter) -> Result {
        let (result, address) = (self.results[0], self.source(0));
        let present = |operand| Some(operand).filter(|&operand| operand != Operand::Off);
        if self.opcode.format() != Format::Mubuf {
            let base = if self.source(1).code() < NULL.into() { self.source(1) } else { Operand::Off };
            list(f, [present(result), Some(address), present(self.source(2)), Some(base)].into_iter().flatten())?;
        } else if !self.sources.is_empty() {
            list(f, [present(self.source(3)).unwrap_or(result), address, self.source(1), self.source(2)])?;
        }
        self.flags(f, &[(Field::Idxen, "idxen"), (Field::Offen, "offen")])?;
        nonzero(f, "offset", self.modifiers.immediate)?;
        self.flags(f, &CACHE_FLAGS)
    }

    fn image(&self, f: &mut Formatter) -> Result {
        write!(f, " {}, ", if self.source(2) == Operand::Off { self.results[0] } else { self.source(2) })?;
        match &self.sources[Self::IMAGE_ADDRESS..] {
            [tuple] => tuple.fmt(f)?,
            scattered => write!(f, "[{}]", scattered.iter().map(Operand::to_string).collect::<Vec<_>>().join(", "))?,
        }
        self.sources[..2]
            .iter()
            .filter(|&&source| source != Operand::Off)
            .try_for_each(|source| write!(f, ", {source}"))?;
        // Only the ray intersections have such a resource, and their other fields are fixed.
        if self.modifiers.has(Field::R128) {
            return Ok(());
        }
        let dimension = DIMENSIONS[usize::from(self.modifiers[Field::Dimension])];
        write!(f, " dmask:{:#x} dim:SQ_RSRC_IMG_{dimension}", self.modifiers[Field::Channels])?;
        self.flags(f, &[(Field::Unnormalized, "unorm")])?;
        self.flags(f, &CACHE_FLAGS)?;
        self.flags(f, &[(Field::A16, "a16"), (Field::Tfe, "tfe"), (Field::D16, "d16")])
    }

    fn export(&self, f: &mut Formatter) -> Result {
        match self.modifiers.immediate {
            target @ 0..8 => write!(f, " mrt{target}"),
            8 => f.write_str(" mrtz"),
            9 => f.write_str(" null"),
            target @ 12..17 => write!(f, " pos{}", target - 12),
            20 => f.write_str(" prim"),
            target @ 32.. => write!(f, " param{}", target - 32),
            target => write!(f, " invalid_target_{target}"),
        }?;
        list(f, (0..4).map(|channel| self.source(channel >> self.modifiers[Field::Compressed])))?;
        self.flags(f, &[(Field::Done, "done"), (Field::Compressed, "compr"), (Field::ValidMask, "vm")])
    }
}
