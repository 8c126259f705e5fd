//! The text of memory and image accesses and of exports.

use std::fmt::{Display, Formatter, Result};

use super::list;
use crate::isa::image::DIMENSIONS;
use crate::isa::{Field, Format, Generation, Instruction, NULL, Operand, Role, Trait};

/// RDNA4's temporal hints.
const LOAD_HINTS: [&str; 8] = ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"];
const STORE_HINTS: [&str; 8] = ["RT", "NT", "HT", "RT_WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
const ATOMIC_HINTS: [&str; 8] = ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "RESERVED", "CASCADE_NT", "RESERVED"];
const SCOPES: [&str; 4] = ["CU", "SE", "DEV", "SYS"];

fn nonzero(f: &mut Formatter, name: &str, value: i32) -> Result {
    if value == 0 { Ok(()) } else { write!(f, " {name}:{value}") }
}

fn present(operand: Operand) -> Option<Operand> {
    Some(operand).filter(|&operand| operand != Operand::Off)
}

impl Instruction {
    fn cache_policy(&self, f: &mut Formatter) -> Result {
        let modifiers = &self.modifiers;
        if self.generation < Generation::Rdna4 {
            return self.flags(f, &[(Field::Glc, "glc"), (Field::Slc, "slc"), (Field::Dlc, "dlc")]);
        }
        let hint = usize::from(modifiers[Field::Glc] | modifiers[Field::Slc] << 1 | modifiers[Field::Dlc] << 2);
        let scope = SCOPES[usize::from(modifiers[Field::Scope])];
        let bypasses = hint == 3 && modifiers[Field::Scope] == 3;
        match self.opcode.role() {
            _ if hint == 0 => {}
            Role::Atomic(_) => write!(f, " th:TH_ATOMIC_{}", ATOMIC_HINTS[hint])?,
            Role::Store => write!(f, " th:TH_STORE_{}", if bypasses { "BYPASS" } else { STORE_HINTS[hint] })?,
            _ => write!(f, " th:TH_LOAD_{}", if bypasses { "BYPASS" } else { LOAD_HINTS[hint] })?,
        }
        if modifiers.has(Field::Scope) { write!(f, " scope:SCOPE_{scope}") } else { Ok(()) }
    }

    pub(super) fn scalar_load(&self, f: &mut Formatter) -> Result {
        let offset = self.modifiers.immediate;
        let (sign, magnitude) = (if offset < 0 { "-" } else { "" }, offset.unsigned_abs());
        list(f, self.operands().filter(|&operand| !operand.registers().is_empty()))?;
        match self.source(1) {
            Operand::Scalar(NULL, _) => write!(f, ", {sign}{magnitude:#x}")?,
            _ if offset != 0 => write!(f, " offset:{sign}{magnitude:#x}")?,
            _ => {}
        }
        self.cache_policy(f)
    }

    pub(super) fn data_share(&self, f: &mut Formatter) -> Result {
        let offset = self.modifiers.immediate;
        let order = if self.has_data_exchanged() { [0, 2, 1] } else { [0, 1, 2] };
        list(f, [self.results[0]].into_iter().chain(order.map(|index| self.source(index))).filter_map(present))?;
        if self.opcode.pair_stride().is_some() {
            nonzero(f, "offset0", offset & 0xff)?;
            nonzero(f, "offset1", offset >> 8)?;
        } else {
            nonzero(f, "offset", offset)?;
        }
        self.flags(f, &[(Field::Gds, "gds")])
    }

    pub(super) fn vector_memory(&self, f: &mut Formatter) -> Result {
        let (result, address) = (self.results[0], self.source(0));
        match self.opcode.format() {
            _ if self.sources.is_empty() => {}
            Format::Global | Format::Scratch => {
                let base = if self.source(1).code() < NULL.into() { self.source(1) } else { Operand::Off };
                list(f, [present(result), Some(address), present(self.source(2)), Some(base)].into_iter().flatten())?;
            }
            format => {
                list(f, [present(self.source(3)).unwrap_or(result), address, self.source(1), self.source(2)])?;
                if format == Format::Mtbuf {
                    write!(f, " format:{}", self.modifiers[Field::BufferFormat])?;
                }
                self.flags(f, &[(Field::Idxen, "idxen"), (Field::Offen, "offen")])?;
            }
        }
        nonzero(f, "offset", self.modifiers.immediate)?;
        self.cache_policy(f)?;
        self.flags(f, &[(Field::Tfe, "tfe")])
    }

    pub(super) fn image(&self, f: &mut Formatter) -> Result {
        write!(f, " {}, ", present(self.source(2)).unwrap_or(self.results[0]))?;
        match &self.sources[Self::IMAGE_ADDRESS..] {
            [tuple] => tuple.fmt(f)?,
            scattered => write!(f, "[{}]", scattered.iter().map(Operand::to_string).collect::<Vec<_>>().join(", "))?,
        }
        self.sources[..2].iter().copied().filter_map(present).try_for_each(|source| write!(f, ", {source}"))?;
        // The other fields of a ray intersection are fixed.
        if self.opcode.has(Trait::Rays) {
            return self.flags(f, &[(Field::A16, "a16")]);
        }
        let (dimension, ..) = DIMENSIONS[usize::from(self.modifiers[Field::Dimension])];
        write!(f, " dmask:{:#x} dim:SQ_RSRC_IMG_{dimension}", self.modifiers[Field::Channels])?;
        self.flags(f, &[(Field::Unnormalized, "unorm")])?;
        self.cache_policy(f)?;
        self.flags(f, &[(Field::R128, "r128"), (Field::A16, "a16"), (Field::Tfe, "tfe"), (Field::Lwe, "lwe")])?;
        self.flags(f, &[(Field::D16, "d16")])
    }

    pub(super) fn export(&self, f: &mut Formatter) -> Result {
        match self.modifiers.immediate {
            target @ 0..8 => write!(f, " mrt{target}"),
            8 => f.write_str(" mrtz"),
            9 => f.write_str(" null"),
            target @ 12..17 => write!(f, " pos{}", target - 12),
            20 => f.write_str(" prim"),
            target @ 21..23 => write!(f, " dual_src_blend{}", target - 21),
            target @ 32.. => write!(f, " param{}", target - 32),
            target => write!(f, " invalid_target_{target}"),
        }?;
        list(f, (0..4).map(|channel| self.source(channel >> self.modifiers[Field::Compressed])))?;
        self.flags(f, &[(Field::Done, "done"), (Field::Compressed, "compr"), (Field::ValidMask, "vm")])?;
        self.flags(f, &[(Field::Row, "row_en")])
    }
}
