//! The section of a fragment shader that overlapping fragments run in the order of their primitives.

use nir_backend::{Flow, Source};

use super::Selector;
use crate::builder::Builder;
use crate::isa::Opcode::*;
use crate::isa::{EXITING_WAVE, Generation, Wait};
use crate::machine::constant;

/// What `s_wait_event` takes on RDNA4 to wait until earlier waves have exported. On RDNA3 that is 0.
const EXPORT_READY: i32 = 2;

/// The fields of RDNA2's `pops_collision_wave_id`. The wave's own id is lowest.
const WAVE_ID_BITS: u32 = 10;
const NEWEST_OVERLAPPED_SHIFT: u32 = 16;
const PACKER_SHIFT: u32 = 28;
const OVERLAPS_BIT: u32 = 31;
/// What `s_setreg_b32` takes for the three bits that enable a packer and name it.
const PACKER_REGISTER: i32 = 2 << 11 | 25;
/// The wave is woken when another leaves its section.
const LONGEST_SLEEP: i32 = 0xffff;
const SECTION_DONE: i32 = 7;

impl Selector<'_> {
    pub(super) fn begin_interlock(&mut self) {
        let event = match self.code.generation {
            Generation::Rdna2 => return self.poll_overlapped_waves(),
            Generation::Rdna3 => 0,
            Generation::Rdna4 => EXPORT_READY,
        };
        self.code.emit(s_wait_event.immediate(event), None, &[]);
    }

    /// After RDNA2, the last export ends the section.
    pub(super) fn end_interlock(&mut self) {
        self.code.wait(Wait::MEMORY);
        if self.code.generation == Generation::Rdna2 {
            self.code.emit(s_sendmsg.immediate(SECTION_DONE), None, &[]);
        }
    }

    fn poll_overlapped_waves(&mut self) {
        let (overlap, code) = (self.abi.overlap(&mut self.code), &mut self.code);
        let ([poll, done], reuse) = ([(); 2].map(|()| code.program.new_block()), code.open_reuse_scope());
        let leave_if = |code: &mut Builder, comparison, operands: [Source; 2]| {
            let scc = code.emit(comparison, None, &operands)[0];
            code.edge(Flow::Thread, done);
            code.branch(s_cbranch_scc1, done, Some(scc));
            code.continue_in_new_block();
        };
        leave_if(code, s_bitcmp0_b32, [overlap, constant(OVERLAPS_BIT)]);
        let packer = code.bit_field(overlap, PACKER_SHIFT, 2, false);
        let enabled = code.pure(s_lshl1_add_u32, &[packer, constant(1)]);
        code.emit(s_setreg_b32.immediate(PACKER_REGISTER), None, &[enabled]);
        // The ids wrap around. With this added, the wave's own is the largest number, and earlier ones are in order.
        let bias = code.pure(s_nand_b32, &[overlap, constant((1 << WAVE_ID_BITS) - 1)]);
        let newest = code.bit_field(overlap, NEWEST_OVERLAPPED_SHIFT, WAVE_ID_BITS, false);
        let newest = code.add(newest, bias);

        code.continue_in(poll);
        let exiting = code.fresh(s_add_u32, &[Source::Special { first: EXITING_WAVE.into(), size: 1 }, bias]);
        leave_if(code, s_cmp_lt_u32, [newest, exiting]);
        code.emit(s_sleep.immediate(LONGEST_SLEEP), None, &[]);
        code.edge(Flow::Thread, poll);
        code.branch(s_branch, poll, None);
        code.close_reuse_scope(reuse);
        code.start(done);
    }
}
