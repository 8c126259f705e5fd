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
            s_barrier | s_barrier_wait => self.status = Status::AtBarrier,
            s_denorm_mode => self.mode.denormals = immediate as u8 & 0xf,
            s_round_mode => self.mode.rounding = immediate as u8 & 0xf,
            // `admit` has done the waits.
            s_waitcnt | s_waitcnt_depctr | s_wait_idle | s_wait_loadcnt_dscnt | s_wait_storecnt_dscnt => {}
            s_wait_loadcnt | s_wait_storecnt | s_wait_samplecnt | s_wait_bvhcnt | s_wait_expcnt => {}
            s_wait_dscnt | s_wait_kmcnt | s_wait_event => {}
            s_nop | s_clause | s_delay_alu | s_inst_prefetch | s_icache_inv | s_setprio | s_sleep | s_wakeup => {}
            s_ttracedata | s_ttracedata_imm => {}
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
            (_, Role::Scalar(_)) => self.compute_once(instruction)?,
            (_, Role::Compare(outcomes)) if first_type.is_float() => {
                let [a, b] = [a, b].map(|bits| self.mode.read(bits as u64, first_type));
                self.scc = accepts(outcomes, a.partial_cmp(&b));
            }
            (_, Role::Compare(outcomes)) => self.scc = accepts(outcomes, a.partial_cmp(&b)),
            (_, Role::SetsExec) => self.change_exec(instruction, a as u64),
            (s_getpc_b64 | s_setpc_b64 | s_swappc_b64 | s_call_b64, _) => {
                self.write(result, 0, self.pc);
                self.pc = match opcode {
                    s_getpc_b64 => self.pc,
                    s_call_b64 => self.pc.wrapping_add_signed(4 * i64::from(b as i16)),
                    _ => a as u64,
                };
            }
            // A wave stops only when it waits for the barrier that it has signalled.
            (s_barrier_signal | s_version, _) => {}
            (s_waitcnt_vscnt | s_waitcnt_vmcnt | s_waitcnt_expcnt | s_waitcnt_lgkmcnt, _) => {}
            (s_setreg_b32 | s_setreg_imm32_b32, _) => self.set_hardware_register(instruction, a as u32)?,
            _ => {
                let (value, scc) = self.scalar_result(instruction, a, b, first_type.bits()).ok_or(NOT_EMULATED)?;
                self.write(result, 0, value as u64);
                if opcode.sets_scc() {
                    self.scc = scc.unwrap_or_else(|| integer(value as u64, opcode.results()[0]) != 0);
                }
            }
        }
        Ok(())
    }

    /// Of the hardware registers, only the float modes and the scratch base are emulated.
    fn set_hardware_register(&mut self, instruction: &Instruction, value: u32) -> Result<(), Fault> {
        const MODE: u32 = 1;
        const SATURATES: u32 = 23;
        match instruction.hardware_field() {
            (half @ (20 | 21), 0, 32) => self.scratch_base_set[half as usize % 2] = true,
            (MODE, SATURATES, 1) => self.mode.saturates = value & 1 != 0,
            (MODE, offset, size) if offset + size <= 8 => {
                let mask = ((1 << size) - 1) << offset;
                let modes = u32::from(self.mode.denormals << 4 | self.mode.rounding) & !mask | value << offset & mask;
                (self.mode.denormals, self.mode.rounding) = (modes as u8 >> 4, modes as u8 & 0xf);
            }
            _ => return Err(NOT_EMULATED.into()),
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
            s_cmov_b32 | s_cmov_b64 => [old, a][usize::from(self.scc)],
            s_cmovk_i32 => [old, b][usize::from(self.scc)],
            s_add_nc_u64 => a + b,
            s_sub_nc_u64 => a - b,
            s_absdiff_i32 => i128::from((a - b) as i32).abs(),
            s_mulk_i32 => old * b,
            s_mul_i32 | s_mul_u64 => a.wrapping_mul(b),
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
            s_pack_hl_b32_b16 => a >> 16 | b << 16,
            s_pack_hh_b32_b16 => a >> 16 | b & 0xffff_0000,
            s_brev_b32 | s_brev_b64 => ((a as u64).reverse_bits() >> (64 - width)).into(),
            s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => a.count_ones().into(),
            s_bcnt0_i32_b32 | s_bcnt0_i32_b64 => (width - a.count_ones()).into(),
            s_ff0_i32_b32 | s_ff0_i32_b64 => trailing_zeros(bit_field(!a, 0, width, false)),
            s_ff1_i32_b32 | s_ff1_i32_b64 => trailing_zeros(a),
            s_flbit_i32_b32 | s_flbit_i32_b64 | s_flbit_i32 | s_flbit_i32_i64 => leading_zeros(a, width),
            s_bitset0_b32 => old & !(1 << (a & 31)),
            s_bitset0_b64 => old & !(1 << (a & 63)),
            s_bitset1_b32 => old | 1 << (a & 31),
            s_bitset1_b64 => old | 1 << (a & 63),
            s_wqm_b32 | s_wqm_b64 => (0..16).map(|quad| 0xf << (4 * quad)).filter(|quad| a & quad != 0).sum(),
            s_quadmask_b32 | s_quadmask_b64 => (0..16).map(|quad| i128::from(a >> (4 * quad) & 0xf != 0) << quad).sum(),
            s_bitreplicate_b64_b32 => (0..32).map(|bit| (3 * (a >> bit & 1)) << (2 * bit)).sum(),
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
            s_orn1_saveexec_b32 | s_orn1_saveexec_b64 => (!source | old, true),
            s_nand_saveexec_b32 | s_nand_saveexec_b64 => (!(source & old), true),
            s_nor_saveexec_b32 | s_nor_saveexec_b64 => (!(source | old), true),
            s_xnor_saveexec_b32 | s_xnor_saveexec_b64 => (!(source ^ old), true),
            s_andn1_wrexec_b32 | s_andn1_wrexec_b64 => (!source & old, false),
            s_andn2_wrexec_b32 | s_andn2_wrexec_b64 => (source & !old, false),
            _ => (source & old, true),
        };
        self.write(instruction.results[0], 0, if saves_old { old } else { new });
        self.write(exec, 0, new);
        self.scc = self.read(exec, Type::U64, 0) != 0;
    }
}
