//! Sorts intrinsics by kind, and selects system values.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::attributes::handled;
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::SpecialRegister;
use crate::isa::{LANES, Opcode};
use crate::op::{constant, immediate};

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Parts> {
        // Each gives `None` for an intrinsic of another kind.
        let kinds = [
            Self::preamble_intrinsic,
            Self::memory_intrinsic,
            Self::output_intrinsic,
            Self::varying_intrinsic,
            Self::fragment_intrinsic,
            Self::image_intrinsic,
            Self::subgroup_intrinsic,
            Self::system_value,
            Self::barrier_intrinsic,
        ];
        for kind in kinds {
            if let Some(result) = kind(self, intrinsic, indices)? {
                self.checked(indices.account(intrinsic, &handled(intrinsic)))?;
                return Ok(result);
            }
        }
        Err(self.unsupported())
    }

    /// Special registers as the components of the result.
    pub(super) fn specials(&mut self, registers: &[SpecialRegister]) -> Parts {
        let halves = self.result_halves();
        let mut read = |&register| {
            let value = self.code.special(register, halves.min(2));
            self.code.resize(value, halves)
        };
        registers.iter().map(&mut read).collect()
    }

    fn system_value(&mut self, intrinsic: Intrinsic, _: &Indices) -> Result<Option<Parts>> {
        use SpecialRegister::*;
        let halves = self.result_halves();
        let size = self.nir.shader.header.workgroup_size();
        Ok(Some(match intrinsic {
            load_workgroup_id | load_workgroup_id_zero_base => self.specials(&[GroupX, GroupY, GroupZ]),
            load_local_invocation_id => self.specials(&[LocalX, LocalY, LocalZ]),
            load_global_invocation_id | load_global_invocation_id_zero_base => {
                self.specials(&[GlobalX, GlobalY, GlobalZ])
            }
            load_local_invocation_index => self.specials(&[LocalIndex]),
            load_workgroup_size => match size {
                Some(size) => size.iter().map(|&size| constant(size.into(), halves)).collect(),
                None => self.specials(&[GroupSizeX, GroupSizeY, GroupSizeZ]),
            },
            load_base_workgroup_id | load_base_global_invocation_id => smallvec![constant(0, halves); 3],
            load_num_workgroups => self.group_counts().iter().map(|&count| self.code.resize(count, halves)).collect(),
            load_subgroup_size => smallvec![constant(LANES as u64, halves)],
            load_subgroup_id => self.specials(&[SimdGroup]),
            load_subgroup_invocation => self.specials(&[Lane]),
            load_active_subgroup_invocation_agx => self.specials(&[ActiveLanesBelow]),
            load_active_subgroup_count_agx => self.specials(&[ActiveLanes]),
            load_num_subgroups => smallvec![self.simd_group_count()],
            _ => return Ok(self.vertex_value(intrinsic)?.map(|value| smallvec![self.code.resize(value, halves)])),
        }))
    }

    fn vertex_value(&mut self, intrinsic: Intrinsic) -> Result<Option<Source>> {
        // Ahead of tessellation or geometry, Asahi runs a vertex shader as compute. Its prolog leaves the same registers.
        let runs_as_compute = !self.is_preamble && self.nir.shader.header.workgroup_size() == Some([0; 3]);
        let value = match intrinsic {
            load_vertex_id if runs_as_compute => return self.argument(abi::VERTEX_ID, 2).map(Some),
            load_instance_id if runs_as_compute => return self.argument(abi::INSTANCE_ID, 2).map(Some),
            load_vertex_id_zero_base if runs_as_compute => return self.argument(abi::VERTEX_ID_ZERO_BASE, 2).map(Some),
            load_vertex_id => self.argument(abi::VERTEX_ID, 2)?,
            load_instance_id => self.argument(abi::INSTANCE_ID, 2)?,
            load_first_vertex => self.load_from_root(abi::ROOT_FIRST_VERTEX, 1),
            load_base_instance => self.load_from_root(abi::ROOT_BASE_INSTANCE, 1),
            load_draw_id => self.load_from_root(abi::ROOT_DRAW_ID, 1),
            load_vertex_id_zero_base => {
                let operands = [self.argument(abi::VERTEX_ID, 2)?, self.load_from_root(abi::ROOT_FIRST_VERTEX, 1)];
                self.code.compute(Opcode::Subtract, 2, operands)
            }
            _ => return Ok(None),
        };
        self.require_stage(Stage::Vertex).map(|()| Some(value))
    }

    fn simd_group_count(&mut self) -> Source {
        use SpecialRegister::{GroupSizeX, GroupSizeY, GroupSizeZ};
        let [x, y, z] = [GroupSizeX, GroupSizeY, GroupSizeZ].map(|axis| self.code.special(axis, 2));
        let area = self.code.compute(Opcode::MultiplyAdd, 2, [x, y, immediate(0)]);
        let rounded_up = self.code.compute(Opcode::MultiplyAdd, 2, [area, z, immediate(LANES as u16 - 1)]);
        self.code.shift_right(rounded_up, immediate(LANES.ilog2() as u16))
    }
}
