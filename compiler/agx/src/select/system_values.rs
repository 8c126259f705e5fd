//! The system values of all stages but those that only a fragment has.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::{Result, Selector};
use crate::abi;
use crate::builder::{Parts, float, negated};
use crate::interface::has_triangle_domain;
use crate::isa::settings::SpecialRegister::{self, *};
use crate::isa::{LANES, Opcode};
use crate::op::{ZERO, constant, immediate};

const GROUP_ID: [SpecialRegister; 3] = [GroupX, GroupY, GroupZ];
const GLOBAL_ID: [SpecialRegister; 3] = [GlobalX, GlobalY, GlobalZ];
const GROUP_SIZE: [SpecialRegister; 3] = [GroupSizeX, GroupSizeY, GroupSizeZ];

impl Selector<'_> {
    /// Special registers as the components of the result.
    pub(super) fn specials(&mut self, registers: &[SpecialRegister]) -> Parts {
        let halves = self.result_halves();
        let mut read = |&register| {
            let value = self.code.special(register, halves.min(2));
            self.code.resize(value, halves)
        };
        registers.iter().map(&mut read).collect()
    }

    pub(super) fn system_value(&mut self, intrinsic: Intrinsic, _: &Indices) -> Result<Option<Parts>> {
        let components: Parts = match intrinsic {
            load_workgroup_id | load_workgroup_id_zero_base => self.specials(&GROUP_ID),
            load_local_invocation_id => self.specials(&[LocalX, LocalY, LocalZ]),
            load_global_invocation_id | load_global_invocation_id_zero_base => self.specials(&GLOBAL_ID),
            load_local_invocation_index => self.specials(&[LocalIndex]),
            load_workgroup_size => self.group_size(),
            load_base_workgroup_id | load_base_global_invocation_id => smallvec![ZERO; 3],
            load_num_workgroups => self.group_counts(),
            load_global_size => self.global_size(),
            load_workgroup_index => {
                let counts = self.group_counts();
                smallvec![self.flatten(GROUP_ID, &counts)]
            }
            load_global_invocation_index => {
                let size = self.global_size();
                smallvec![self.flatten(GLOBAL_ID, &size)]
            }
            load_subgroup_size => smallvec![constant(LANES as u64, 2)],
            load_subgroup_id => self.specials(&[SimdGroup]),
            load_subgroup_invocation => self.specials(&[Lane]),
            load_active_subgroup_invocation_agx => self.specials(&[ActiveLanesBelow]),
            load_active_subgroup_count_agx => self.specials(&[ActiveLanes]),
            load_num_subgroups => smallvec![self.simd_group_count()],
            load_constant_base_ptr => smallvec![self.root_entry(abi::ROOT_CONSTANT_DATA, 2)],
            load_tess_coord | load_tess_coord_xy => self.tess_coord()?,
            load_vertex_id | load_instance_id | load_vertex_id_zero_base => smallvec![self.vertex_value(intrinsic)?],
            _ => match abi::root_offset_of(intrinsic) {
                Some(offset) => smallvec![self.root_entry(offset, 1)],
                None => return Ok(None),
            },
        };
        Ok(Some(components.into_iter().map(|value| self.code.resize(value, self.result_halves())).collect()))
    }

    fn group_size(&mut self) -> Parts {
        match self.nir.shader.header.workgroup_size().filter(|size| !size.contains(&0)) {
            Some(size) => size.iter().map(|&size| constant(size.into(), 2)).collect(),
            None => GROUP_SIZE.iter().map(|&axis| self.code.special(axis, 2)).collect(),
        }
    }

    fn global_size(&mut self) -> Parts {
        let axes = self.group_counts().into_iter().zip(self.group_size());
        axes.map(|(count, size)| self.code.compute(Opcode::MultiplyAdd, 2, [count, size, ZERO])).collect()
    }

    /// The index of `position` in a grid of `size`. It may need 64 bits.
    fn flatten(&mut self, position: [SpecialRegister; 3], size: &[Source]) -> Source {
        let [x, y, z] = position.map(|axis| self.code.special(axis, 2));
        let row = self.code.compute(Opcode::MultiplyAdd, 2, [z, size[1], y]);
        self.code.compute(Opcode::MultiplyAdd, self.result_halves(), [row, size[0], x])
    }

    fn tess_coord(&mut self) -> Result<Parts> {
        if self.is_preamble || self.nir.shader.header.stage() != Some(Stage::TessEvaluation) {
            return Err(self.error("needs a tessellation evaluation shader"));
        }
        self.require_bits(self.result().bits, &[32])?;
        let [u, v] = [self.argument(abi::TESS_COORD, 2)?, self.argument(abi::TESS_COORD + 2, 2)?];
        let w = match has_triangle_domain(&self.nir.shader.header) {
            _ if self.components_read() < 0b100 => ZERO,
            None => return Err(self.error("needs `primitive_mode` in the header for its third component")),
            Some(false) => ZERO,
            Some(true) => {
                let rest = self.code.compute(Opcode::FloatAdd, 2, [float(1.0, 2).into(), negated(v)]);
                self.code.compute(Opcode::FloatAdd, 2, [rest.into(), negated(u)])
            }
        };
        Ok(smallvec![u, v, w])
    }

    fn vertex_value(&mut self, intrinsic: Intrinsic) -> Result<Source> {
        // Ahead of tessellation or geometry, Asahi runs a vertex shader as compute. Its prolog leaves the same registers.
        let runs_as_compute = !self.is_preamble && self.nir.shader.header.workgroup_size() == Some([0; 3]);
        if !runs_as_compute {
            self.require_stage(Stage::Vertex)?;
        }
        match intrinsic {
            load_vertex_id => self.argument(abi::VERTEX_ID, 2),
            load_instance_id => self.argument(abi::INSTANCE_ID, 2),
            _ if runs_as_compute => self.argument(abi::VERTEX_ID_ZERO_BASE, 2),
            _ => {
                let operands = [self.argument(abi::VERTEX_ID, 2)?, self.root_entry(abi::ROOT_FIRST_VERTEX, 1)];
                Ok(self.code.compute(Opcode::Subtract, 2, operands))
            }
        }
    }

    fn simd_group_count(&mut self) -> Source {
        let [x, y, z] = GROUP_SIZE.map(|axis| self.code.special(axis, 2));
        let area = self.code.compute(Opcode::MultiplyAdd, 2, [x, y, ZERO]);
        let rounded_up = self.code.compute(Opcode::MultiplyAdd, 2, [area, z, immediate(LANES as u16 - 1)]);
        self.code.shift_right(rounded_up, immediate(LANES.ilog2() as u16))
    }
}
