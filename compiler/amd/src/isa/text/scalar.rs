//! The text of the scalar instructions that hold an immediate.

use std::fmt::{Formatter, Result};

use crate::isa::Opcode::*;
use crate::isa::{Generation, Instruction, Role, Wait};

/// What an instruction after `s_delay_alu` depends on.
const DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

impl Instruction {
    pub(super) fn scalar_immediate(&self, f: &mut Formatter) -> Result {
        let immediate = self.modifiers.immediate & 0xffff;
        let (wait, number) = (Wait::of(self), || format!("{immediate:#x}"));
        match (self.opcode, self.operands().next()) {
            (s_endpgm | s_barrier | s_code_end | s_wait_idle | s_icache_inv | s_wakeup | s_ttracedata, _) => Ok(()),
            (s_waitcnt, _) if wait != Wait::NONE && self.generation < Generation::Rdna4 => {
                wait.limits().try_for_each(|(counter, limit)| write!(f, " {}({limit})", counter.name(self.generation)))
            }
            (s_delay_alu, _) => write!(f, " {}", delays(immediate as usize).unwrap_or_else(number)),
            (s_sendmsg, _) => write!(f, " {}", self.message().unwrap_or_else(number)),
            (s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64, Some(result)) => {
                write!(f, " {result}, {}", self.message().unwrap_or_else(number))
            }
            (s_setreg_b32 | s_setreg_imm32_b32, Some(source)) => write!(f, " {}, {source}", self.hardware_register()),
            (s_getreg_b32, Some(result)) => write!(f, " {result}, {}", self.hardware_register()),
            (_, Some(register)) => write!(f, " {register}, {immediate:#x}"),
            _ if self.opcode.role() == Role::Branch => write!(f, " {}", immediate as i16),
            _ => write!(f, " {immediate:#x}"),
        }
    }

    fn message(&self) -> Option<String> {
        let name = match (self.modifiers.immediate, self.generation) {
            (9, _) => "GS_ALLOC_REQ",
            (_, Generation::Rdna2) => return None,
            (2, _) => "HS_TESSFACTOR",
            (3, _) => "DEALLOC_VGPRS",
            (131, _) => "RTN_GET_REALTIME",
            _ => return None,
        };
        Some(format!("sendmsg(MSG_{name})"))
    }

    fn hardware_register(&self) -> String {
        match (self.hardware_field(), self.generation) {
            ((20, 0, 32), Generation::Rdna2) => "hwreg(HW_REG_FLAT_SCR_LO)".into(),
            ((21, 0, 32), Generation::Rdna2) => "hwreg(HW_REG_FLAT_SCR_HI)".into(),
            ((register, offset, size), _) => format!("hwreg({register}, {offset}, {size})"),
        }
    }

    /// The hardware register that `s_getreg_b32` or `s_setreg_b32` names, and the offset and the size of its bits.
    pub(crate) fn hardware_field(&self) -> (u32, u32, u32) {
        let immediate = self.modifiers.immediate as u32;
        (immediate & 0x3f, immediate >> 6 & 0x1f, (immediate >> 11 & 0x1f) + 1)
    }
}

fn delays(immediate: usize) -> Option<String> {
    let parts = [
        ("instid0", &DEPENDENCIES[..], immediate & 0xf),
        ("instskip", &SKIPS[..], immediate >> 4 & 7),
        ("instid1", &DEPENDENCIES[..], immediate >> 7),
    ];
    let parts = parts.into_iter().filter(|&(.., index)| index != 0);
    let parts = parts.map(|(part, names, index)| Some(format!("{part}({})", names.get(index)?)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(" | ")).filter(|text| !text.is_empty())
}
