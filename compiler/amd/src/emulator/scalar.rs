//! The scalar ALU and program control.

use super::arithmetic::{accepts, bit_field, leading_zeros, trailing_zeros};
use super::float::integer;
use super::wavefront::{Status, Wavefront};
use super::{Fault, NOT_EMULATED};
use crate::isa::Opcode::*;
use crate::isa::{EXEC, Format, Instruction, Operand, Role, Type, VCC};

impl Wavefront {
    pub(super) fn control(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let immediate = instruction.modifiers.immediate;
        let mut branch_if = |taken: fn(&Self) -> bool| {
            if taken(self) {
                self.pc = self.pc.wrapping_add_signed(4 * i64::from(immediate as i16));
            }
        };
        match instruction.opcode {
            s_branch => branch_if(|_| true),
            s_cbranch_scc0 => branch_if(|wave| !wave.scc),
            s_cbranch_scc1 => branch_if(|wave| wave.scc),
            s_cbranch_vccz => branch_if(|wave| wave.mask(VCC) == 0),
            s_cbranch_vccnz => branch_if(|wave| wave.mask(VCC) != 0),
            s_cbranch_execz => branch_if(|wave| wave.exec() == 0),
            s_cbranch_execnz => branch_if(|wave| wave.exec() != 0),
            s_endpgm => self.status = Status::Ended,
            s_barrier => self.status = Status::AtBarrier,
            s_waitcnt => {}
            s_denorm_mode => self.mode.denormals = immediate as u8,
            s_round_mode if matches!(immediate, 0 | 0xc) => self.mode.truncates_halves = immediate != 0,
            s_nop | s_clause | s_inst_prefetch | s_setprio | s_waitcnt_depctr => {}
            _ => return Err(NOT_EMULATED.into()),
        }
        Ok(())
    }

    pub(super) fn scalar_alu(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let Instruction { opcode, results: [result, _], modifiers, .. } = *instruction;
        let first_type = opcode.sources().first().or(opcode.results().first()).copied().unwrap_or(Type::U32);
        let [a, mut b] = [0, 1].map(|index| {
            let read_as = opcode.sources().get(index).copied().unwrap_or(first_type);
            integer(self.read(instruction.source(index), read_as, 0), read_as)
        });
        if opcode.format() == Format::Sopk {
            b = integer(modifiers.immediate as u64, if first_type.is_signed() { Type::I16 } else { Type::U16 });
        }
        match (opcode, opcode.role()) {
            (_, Role::Compare(outcomes)) => self.scc = accepts(outcomes, a.partial_cmp(&b)),
            (_, Role::SetsExec) => self.change_exec(instruction, a as u64),
            (s_getpc_b64, _) => self.write(result, 0, self.pc),
            (s_setpc_b64, _) => self.pc = a as u64,
            (s_waitcnt_vscnt, _) => {}
            (s_setreg_b32, _) => match modifiers.immediate {
                half @ (0xf814 | 0xf815) => self.scratch_base_set[half as usize & 1] = true,
                _ => return Err("only the scratch base is emulated among the hardware registers".into()),
            },
            _ => {
                let (value, scc) = self.scalar_result(instruction, a, b, first_type.bits()).ok_or(NOT_EMULATED)?;
                self.write(result, 0, value as u64);
                if opcode.sets_scc() {
                    self.scc = scc.unwrap_or_else(|| self.read(result, Type::U64, 0) != 0);
                }
            }
        }
        Ok(())
    }

    /// The result, and SCC where it means something else than that the result is not zero.
    fn scalar_result(&self, instruction: &Instruction, a: i128, b: i128, width: u32) -> Option<(i128, Option<bool>)> {
        let old = integer(self.read(instruction.results[0], Type::U64, 0), Type::U64);
        let carry = i128::from(self.scc);
        let unsigned = |sum: i128| Some((sum, Some(sum >> 32 != 0)));
        let signed = |sum: i128| Some((sum, Some(i32::try_from(sum).is_err())));
        let shift = b as u32 % width;
        let value = match instruction.opcode {
            s_add_u32 => return unsigned(a + b),
            s_addc_u32 => return unsigned(a + b + carry),
            s_sub_u32 => return unsigned(a - b),
            s_subb_u32 => return unsigned(a - b - carry),
            s_lshl1_add_u32 => return unsigned(2 * a + b),
            s_lshl2_add_u32 => return unsigned(4 * a + b),
            s_lshl3_add_u32 => return unsigned(8 * a + b),
            s_lshl4_add_u32 => return unsigned(16 * a + b),
            s_add_i32 => return signed(a + b),
            s_sub_i32 => return signed(a - b),
            s_addk_i32 => return signed(i128::from(old as i32) + b),
            s_min_i32 | s_min_u32 => return Some((a.min(b), Some(a < b))),
            s_max_i32 | s_max_u32 => return Some((a.max(b), Some(a > b))),
            s_bitcmp0_b32 | s_bitcmp0_b64 => return Some((0, Some(a >> shift & 1 == 0))),
            s_bitcmp1_b32 | s_bitcmp1_b64 => return Some((0, Some(a >> shift & 1 == 1))),
            s_mov_b32 | s_mov_b64 | s_sext_i32_i8 | s_sext_i32_i16 => a,
            s_movk_i32 => b,
            s_mulk_i32 => old * b,
            s_mul_i32 => a * b,
            s_mul_hi_u32 | s_mul_hi_i32 => (a * b) >> 32,
            s_abs_i32 => a.abs(),
            s_cselect_b32 | s_cselect_b64 => [b, a][usize::from(self.scc)],
            s_not_b32 | s_not_b64 => !a,
            s_and_b32 | s_and_b64 => a & b,
            s_or_b32 | s_or_b64 => a | b,
            s_xor_b32 | s_xor_b64 => a ^ b,
            s_andn2_b32 | s_andn2_b64 => a & !b,
            s_orn2_b32 | s_orn2_b64 => a | !b,
            s_nand_b32 | s_nand_b64 => !(a & b),
            s_nor_b32 | s_nor_b64 => !(a | b),
            s_xnor_b32 | s_xnor_b64 => !(a ^ b),
            s_lshl_b32 | s_lshl_b64 => a << shift,
            s_lshr_b32 | s_lshr_b64 | s_ashr_i32 | s_ashr_i64 => a >> shift,
            s_bfm_b32 => ((1 << (a & 31)) - 1) << (b & 31),
            s_bfm_b64 => ((1 << (a & 63)) - 1) << (b & 63),
            s_bfe_u32 | s_bfe_u64 => bit_field(a, shift, (b >> 16) as u32 & 0x7f, false),
            s_bfe_i32 | s_bfe_i64 => bit_field(a, shift, (b >> 16) as u32 & 0x7f, true),
            s_pack_ll_b32_b16 => a & 0xffff | b << 16,
            s_pack_lh_b32_b16 => a & 0xffff | b & 0xffff_0000,
            s_pack_hh_b32_b16 => a >> 16 | b & 0xffff_0000,
            s_brev_b32 | s_brev_b64 => ((a as u64).reverse_bits() >> (64 - width)).into(),
            s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => a.count_ones().into(),
            s_ff1_i32_b32 | s_ff1_i32_b64 => trailing_zeros(a),
            s_flbit_i32_b32 | s_flbit_i32_b64 | s_flbit_i32 => leading_zeros(a, width),
            s_bitset0_b32 => old & !(1 << (a & 31)),
            s_bitset0_b64 => old & !(1 << (a & 63)),
            s_bitset1_b32 => old | 1 << (a & 31),
            s_bitset1_b64 => old | 1 << (a & 63),
            s_wqm_b32 | s_wqm_b64 => (0..16).map(|quad| 0xf << (4 * quad)).filter(|quad| a & quad != 0).sum(),
            _ => return None,
        };
        Some((value, None))
    }

    fn change_exec(&mut self, instruction: &Instruction, source: u64) {
        let exec = Operand::Scalar(EXEC, (instruction.opcode.sources()[0].bits() / 32) as u8);
        let old = self.read(exec, Type::U64, 0);
        let (new, saves_old) = match instruction.opcode {
            s_or_saveexec_b32 | s_or_saveexec_b64 => (source | old, true),
            s_xor_saveexec_b32 | s_xor_saveexec_b64 => (source ^ old, true),
            s_andn1_saveexec_b32 | s_andn1_saveexec_b64 => (!source & old, true),
            s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => (source & !old, true),
            s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => (source | !old, true),
            s_andn1_wrexec_b32 | s_andn1_wrexec_b64 => (!source & old, false),
            s_andn2_wrexec_b32 | s_andn2_wrexec_b64 => (source & !old, false),
            _ => (source & old, true),
        };
        self.write(instruction.results[0], 0, if saves_old { old } else { new });
        self.write(exec, 0, new);
        self.scc = self.read(exec, Type::U64, 0) != 0;
    }
}
