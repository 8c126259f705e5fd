//! The registers that an instruction reads and writes, named or not, and where it jumps.

use smallvec::SmallVec;

use super::Opcode::*;
use super::{Atomic, EXEC, Field, Form, Format, Instruction, M0, Operand, Role, SCC, Trait, VCC, Wave};

pub(crate) type Operands = SmallVec<[Operand; 8]>;

/// `dst_unused:UNUSED_PRESERVE`
const KEEPS_REST: u8 = 2;

impl Instruction {
    /// The registers whose values it computes with. The rest of a result that it only [merges](Self::merges) is not.
    pub(crate) fn reads(&self, wave: Wave) -> Operands {
        let mut reads = self.named_reads();
        let (opcode, format) = (self.opcode, self.opcode.format());
        let is_uniform = format.is_scalar_alu()
            || matches!(format, Format::Sopp | Format::Smem)
            || matches!(opcode, v_readlane_b32 | v_writelane_b32 | v_nop)
            || matches!(opcode.role(), Role::Scalar(_));
        let tests_exec = opcode.role() == Role::SetsExec || matches!(opcode, s_cbranch_execz | s_cbranch_execnz);
        let reads_m0 = opcode.has(Trait::ReadsM0) || self.modifiers.has(Field::Gds) || self.modifiers.has(Field::Row);
        let implicit = [
            (!is_uniform || tests_exec, Operand::Scalar(EXEC, wave.mask_size())),
            (opcode.has(Trait::ReadsVcc), Operand::Scalar(VCC, wave.mask_size())),
            (opcode.has(Trait::ReadsScc), Operand::Scalar(SCC, 1)),
            (reads_m0, Operand::Scalar(M0, 1)),
        ];
        reads.extend(implicit.into_iter().filter_map(|(is_read, operand)| is_read.then_some(operand)));
        reads
    }

    /// Those of [`Self::reads`] that are operands.
    pub(crate) fn named_reads(&self) -> Operands {
        let mut reads = Operands::new();
        for half in self.halves() {
            // A scratch access without any base names `exec_hi` in its place.
            let is_placeholder = |source: &Operand| half.opcode.format() == Format::Scratch && source.code() == 127;
            reads.extend(half.sources.iter().copied().filter(|it| !it.registers().is_empty() && !is_placeholder(it)));
            if half.opcode.accumulates() || half.opcode.has(Trait::Updates) {
                reads.push(half.results[0]);
            }
        }
        reads
    }

    pub(crate) fn writes(&self) -> Operands {
        let opcode = self.opcode;
        let mut writes: Operands = self.halves().flat_map(|half| half.results).collect();
        let is_in_place = matches!(opcode.format(), Format::Mubuf | Format::Mimg);
        match (opcode, opcode.role(), writes[0]) {
            (v_swap_b32 | v_swap_b16, ..) => writes.push(self.source(0)),
            _ if opcode.has(Trait::Pushes) => writes.push(self.source(0)),
            // These move the ray into an instance's space.
            (image_bvh8_intersect_ray | image_bvh_dual_intersect_ray, ..) => {
                writes.extend([2, 3].map(|part| self.source(Self::IMAGE_ADDRESS + part)));
            }
            // The old value replaces only the new one, and leaves the expected one.
            (_, Role::Atomic(Atomic::CompareSwap), Operand::Vector(first, count)) if is_in_place => {
                writes[0] = Operand::Vector(first, count.div_ceil(2));
            }
            (_, Role::SetsExec, _) => writes.push(Operand::Scalar(EXEC, (opcode.sources()[0].bits() / 32) as u8)),
            _ => {}
        }
        if opcode.sets_scc() {
            writes.push(Operand::Scalar(SCC, 1));
        }
        writes.retain(|operand| !operand.registers().is_empty());
        writes
    }

    /// Whether it keeps a part of its first result: half of each lane's value, or some of the active lanes.
    pub(crate) fn merges(&self) -> bool {
        let (opcode, modifiers) = (self.opcode, &self.modifiers);
        let is_alu = opcode.format().is_vector_alu() || opcode.format() == Format::Vintrp;
        let is_narrow = opcode.results().first().is_some_and(|result| result.bits() <= 16);
        let writes_half = if is_alu { !matches!(opcode.role(), Role::Packed(_)) } else { opcode.has(Trait::Half) };
        let skips_lanes = modifiers.form.is_dpp16() && modifiers[Field::RowMask] & modifiers[Field::BankMask] != 0xf;
        self.results[0].is_vector()
            && match modifiers.form {
                Form::Sdwa => modifiers[Field::ResultRest] == KEEPS_REST,
                _ => is_narrow && writes_half || skips_lanes,
            }
    }

    /// Where a branch at `offset` leads when it is taken.
    pub(crate) fn branch_target(&self, offset: i64) -> Option<i64> {
        (self.opcode.role() == Role::Branch).then(|| offset + 4 + 4 * i64::from(self.modifiers.immediate as i16))
    }

    pub(crate) fn falls_through(&self) -> bool {
        !matches!(self.opcode, s_branch | s_endpgm | s_setpc_b64 | s_code_end)
    }
}
