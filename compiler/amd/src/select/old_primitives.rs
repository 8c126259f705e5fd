//! What older releases leave to ACO in a primitive (NGG) shader.

use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Instr, Stage};
use smallvec::smallvec;

use super::Selector;
use super::refusal::Refusal;
use crate::isa::Opcode::v_or_b32;
use crate::isa::export::PRIMITIVE;
use crate::isa::{Field, Modifiers};
use crate::machine::OFF;

/// The message that reserves room for exports. It has the number of primitives above that of the vertices.
const ALLOCATE: u32 = 9;
const PRIMITIVE_COUNT_SHIFT: u32 = 12;

impl Selector<'_> {
    pub(super) fn allocate_exports(&mut self, instr: Instr) -> Result<(), Refusal> {
        let [vertices, primitives] = [self.word(instr, 0)?, self.word(instr, 1)?].map(|count| self.code.uniform(count));
        let primitives = self.code.shift_left(primitives, PRIMITIVE_COUNT_SHIFT);
        let counts = self.code.int(v_or_b32, &[vertices, primitives]);
        self.send_message(ALLOCATE, counts);
        Ok(())
    }

    pub(super) fn export_primitive(&mut self, instr: Instr) -> Result<(), Refusal> {
        let modifiers = Modifiers::immediate(PRIMITIVE as i32).with(Field::Channels, 1).with(Field::Done, 1);
        self.emit_export(modifiers, &[self.word(instr, 0)?, OFF, OFF, OFF]);
        // What a mesh shader has stored since its vertex is the primitive's.
        if self.stage == Stage::Mesh {
            self.export_outputs();
        }
        Ok(())
    }

    /// Culling moves each vertex that is left to another lane, with the system values that it started from.
    pub(super) fn overwrite_arguments(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<(), Refusal> {
        if self.is_within_construct(instr) {
            return Err(Refusal::form("within control flow"));
        }
        let [first, second] = [self.word(instr, 0)?, self.word(instr, 1)?];
        if intrinsic == overwrite_vs_arguments_amd {
            self.abi.overwrite(load_vertex_id_zero_base, smallvec![first]);
            self.abi.overwrite(load_instance_id, smallvec![second]);
            return Ok(());
        }
        self.note("After culling, the third tessellation coordinate is taken to be a triangle's.".into());
        let third = self.remaining_weight([first, second]);
        self.abi.overwrite(load_tess_coord, smallvec![first, second, third]);
        self.abi.overwrite(load_tess_coord_xy, smallvec![first, second]);
        self.abi.overwrite(load_primitive_id, smallvec![self.word(instr, 2)?]);
        self.abi.overwrite(load_tess_rel_patch_id_amd, smallvec![self.word(instr, 3)?]);
        Ok(())
    }
}
