//! The counters outside a workgroup: those of queries and of transform feedback, and the clocks.

use nir_backend::{Operand, Source};
use nir_ir::attribute::Scope;
use nir_ir::{Index, Indices, Instr, Shape};
use smallvec::smallvec;

use super::Selector;
use super::refusal::{Refusal, below};
use crate::builder::Sources;
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Generation, Modifiers};
use crate::machine::{OFF, VGPR, constant};

/// The offsets of `ds_ordered_count` that wait for this workgroup's turn, and that hand it to the next.
const TAKE_TURN: i32 = 0;
const END_TURN: i32 = 0b11 << 8;

/// What `s_getreg_b32` takes for the cycle counter: 20 bits before RDNA4, and then two whole registers.
const CYCLES: i32 = 19 << 11 | 29;
const CYCLES_LOW: i32 = 31 << 11 | 29;
const CYCLES_HIGH: i32 = 31 << 11 | 30;
/// The message that asks for the device's clock.
const GET_REAL_TIME: i32 = 0x83;

fn in_global_data_share(offset: i32) -> Modifiers {
    Modifiers::immediate(offset).with(Field::Gds, 1)
}

impl Selector<'_> {
    /// Its sources are the addend, the address, and the bounds that go in `m0`.
    pub(super) fn add_in_global_data_share(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        if self.code.generation == Generation::Rdna4 {
            return Err(Refusal::Opcode);
        }
        let base = below(1 << 16, Index::base, indices.base().or_if_absent(0)?)?;
        let bounds = self.code.uniform(self.word(instr, 2)?);
        let operands = [self.word(instr, 1)?.into(), self.word(instr, 0)?.into(), self.code.in_m0(bounds)];
        let old = self.code.new_value(VGPR, 1);
        self.code.emit_with(ds_add_rtn_u32.with(in_global_data_share(base as i32)), [old.into()], operands);
        Ok(smallvec![old.into()])
    }

    /// Adds to the offsets of the transform feedback buffers, in the order of the workgroups.
    pub(super) fn add_to_stream_offsets(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        let order = self.code.uniform(self.word(instr, 0)?);
        self.ordered_count(order, TAKE_TURN);
        let offsets = self.update_stream_offsets(ds_add_gs_reg_rtn, &self.words(instr, 1)?, indices);
        self.ordered_count(order, END_TURN);
        offsets
    }

    /// Gives the old offset of each buffer that is written.
    pub(super) fn update_stream_offsets(
        &mut self,
        opcode: Opcode,
        amounts: &[Source],
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let written = indices.wrmask().required()?;
        let update = |(buffer, &amount): (u8, _)| {
            if !written.contains(buffer) {
                return constant(0);
            }
            let old = self.code.fresh(opcode.with(in_global_data_share(4 * i32::from(buffer))), &[OFF, amount]);
            self.code.halves(old)[0]
        };
        Ok((0..).zip(amounts).map(update).collect())
    }

    fn ordered_count(&mut self, order: Source, control: i32) {
        let (m0, count) = (self.code.in_m0(order), self.code.new_value(VGPR, 1));
        let operands = [Operand::from(constant(0)), m0];
        self.code.emit_with(ds_ordered_count.with(in_global_data_share(control)), [count.into()], operands);
    }

    pub(super) fn clock(&mut self, shape: Shape, indices: &Indices) -> Result<Sources, Refusal> {
        let scope = indices.memory_scope().required()?;
        let mut read = |register| self.code.fresh(s_getreg_b32.immediate(register), &[]);
        let halves = match (scope, self.abi.launch.generation) {
            (Scope::Subgroup, Generation::Rdna4) => {
                let [earlier, low, high] = [CYCLES_HIGH, CYCLES_LOW, CYCLES_HIGH].map(read);
                // If the low half has wrapped meanwhile, it was 0 at some moment between the reads.
                let has_not_wrapped = self.code.is_equal(earlier, high);
                [self.code.select(has_not_wrapped, low, constant(0)), high]
            }
            (Scope::Subgroup, _) => [read(CYCLES), constant(0)],
            (Scope::Device, generation) => {
                let has_message = generation != Generation::Rdna2;
                let read = if has_message { s_sendmsg_rtn_b64.immediate(GET_REAL_TIME) } else { s_memrealtime.into() };
                let time = self.code.fresh(read, &[]);
                self.code.halves(time)
            }
            _ => return Err(Refusal::index(Index::memory_scope(scope))),
        };
        Ok(self.code.repack(&halves, 32, shape.bits))
    }
}
