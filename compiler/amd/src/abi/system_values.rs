//! The system values, which come from a shader's arguments.

use nir_backend::Source;
use nir_ir::attribute::InterpMode;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Shape, Stage};

use super::{Abi, Given, compute};
use crate::builder::{Builder, Sources};
use crate::isa::Opcode::v_rcp_f32;
use crate::isa::{GT, Generation, Type};
use crate::machine::{SGPR, VGPR, constant};

impl Abi {
    /// The pair of weights that `point` loads.
    pub(crate) fn barycentrics(&mut self, code: &mut Builder, point: Intrinsic, mode: InterpMode) -> Sources {
        self.argument(code, VGPR, Given::Barycentrics(point, mode), 2)
    }

    pub(crate) fn primitive_mask(&mut self, code: &mut Builder) -> Source {
        self.word_argument(code, SGPR, Given::PrimitiveMask)
    }

    pub(crate) fn overwrite_vertex_and_instance_ids(&mut self, ids: [Source; 2]) {
        self.overwritten_ids = Some(ids);
    }

    pub(crate) fn vertex_index(&mut self, code: &mut Builder) -> Source {
        let first = self.word_argument(code, SGPR, Given::SystemValue(load_first_vertex));
        let offset = self.vertex_or_instance(code, 0);
        code.add(first, offset)
    }

    fn vertex_or_instance(&mut self, code: &mut Builder, which: usize) -> Source {
        let overwritten = self.overwritten_ids.map(|ids| ids[which]);
        let id = Given::SystemValue([load_vertex_id_zero_base, load_instance_id][which]);
        overwritten.unwrap_or_else(|| self.word_argument(code, VGPR, id))
    }

    /// The components of a system value, or `None` if `intrinsic` is not one that this stage has.
    pub(crate) fn system_value(&mut self, code: &mut Builder, intrinsic: Intrinsic, shape: Shape) -> Option<Sources> {
        let own = Given::SystemValue(intrinsic);
        let word = match (intrinsic, self.stage) {
            (load_subgroup_size, _) => constant(self.launch.wave.lanes()),
            (load_subgroup_invocation, _) => code.lane_index(),
            (_, Stage::Compute) => {
                let words = self.compute_value(code, intrinsic)?.into_iter().take(shape.components.into());
                return Some(words.map(|word| code.resize(word, 32, shape.bits, false)).collect());
            }
            (load_view_index | load_draw_id | load_base_instance | load_base_vertex | load_first_vertex, _) => {
                return Some(self.argument(code, SGPR, own, 1));
            }
            (load_vertex_id_zero_base, Stage::Vertex) => self.vertex_or_instance(code, 0),
            (load_instance_id, Stage::Vertex) => self.vertex_or_instance(code, 1),
            (load_vertex_id, Stage::Vertex) => self.vertex_index(code),
            (load_subgroup_id | load_num_subgroups | load_local_invocation_index, Stage::Vertex) => {
                let info = self.argument(code, SGPR, Given::Numbered(super::MERGED_WAVE_INFO), 1)[0];
                let field = code.bit_field(info, if intrinsic == load_num_subgroups { 28 } else { 24 }, 4, false);
                if intrinsic == load_local_invocation_index { self.invocation_of_wave(code, field) } else { field }
            }
            (load_frag_coord, Stage::Fragment) => {
                let mut position = self.argument(code, VGPR, own, 4);
                position[3] = code.pure(v_rcp_f32, &[position[3]]);
                return Some(position);
            }
            (load_pixel_coord, Stage::Fragment) => {
                let packed = self.argument(code, VGPR, own, 1);
                return Some(code.repack(&packed, 32, 16));
            }
            (load_front_face, Stage::Fragment) => {
                let facing = self.argument(code, VGPR, own, 1)[0];
                code.compare(Type::F32, GT, facing, constant(0))?
            }
            (
                load_frag_coord_z | load_sample_id | load_sample_pos | load_sample_mask_in | load_layer_id
                | load_primitive_id,
                Stage::Fragment,
            ) => {
                return Some(self.argument(code, VGPR, own, shape.components));
            }
            _ => return None,
        };
        Some([word].into_iter().collect())
    }

    fn invocation_of_wave(&mut self, code: &mut Builder, wave: Source) -> Source {
        let (first, lane) = (code.multiply(wave, constant(self.launch.wave.lanes())), code.lane_index());
        code.add(first, lane)
    }

    fn workgroup_id(&mut self, code: &mut Builder, axis: u8) -> Source {
        match (code.generation, axis) {
            (Generation::Rdna4, 0) => self.trap_register(code, compute::TRAP_X),
            (Generation::Rdna4, _) => {
                let both = self.trap_register(code, compute::TRAP_Y_AND_Z);
                code.bit_field(both, u32::from(axis - 1) * compute::TRAP_Z_SHIFT, compute::TRAP_Z_SHIFT, false)
            }
            _ => self.word_argument(code, SGPR, Given::WorkgroupId(axis)),
        }
    }

    fn local_id(&mut self, code: &mut Builder, axis: u8) -> Source {
        let (sizes, size) = (self.launch.local_size, self.launch.local_size[usize::from(axis)]);
        let id = match code.generation {
            _ if size == 1 => return constant(0),
            Generation::Rdna2 => self.word_argument(code, VGPR, Given::LocalId(axis)),
            _ => {
                let packed = self.word_argument(code, VGPR, Given::PackedLocalId);
                let largest = sizes.iter().rfold(0, |packed, size| packed << compute::PACKED_ID_BITS | (size - 1));
                code.with_leading_zeros(packed, largest.leading_zeros());
                code.bit_field(packed, u32::from(axis) * compute::PACKED_ID_BITS, compute::PACKED_ID_BITS, false)
            }
        };
        code.with_leading_zeros(id, (size - 1).leading_zeros())
    }

    fn compute_value(&mut self, code: &mut Builder, intrinsic: Intrinsic) -> Option<Sources> {
        let (size, waves) = (self.launch.local_size.map(constant), self.launch.waves_per_workgroup()?);
        let word = match intrinsic {
            load_workgroup_size => return Some(Sources::from_slice(&size)),
            load_base_workgroup_id | load_base_global_invocation_id => {
                return Some(Sources::from_slice(&[constant(0); 3]));
            }
            load_local_invocation_id => return Some((0..3).map(|axis| self.local_id(code, axis)).collect()),
            load_workgroup_id | load_workgroup_id_zero_base => {
                return Some((0..3).map(|axis| self.workgroup_id(code, axis)).collect());
            }
            load_num_workgroups => {
                let table = self.driver_table(code);
                return Some(code.scalar_words(table, constant(super::table::WORKGROUP_COUNT), 4));
            }
            load_global_invocation_id | load_global_invocation_id_zero_base => {
                let global = |axis| {
                    let (group, local) = (self.workgroup_id(code, axis), self.local_id(code, axis));
                    let first = code.multiply(group, size[usize::from(axis)]);
                    code.add(first, local)
                };
                return Some((0..3).map(global).collect());
            }
            load_local_invocation_index => (0..3).rev().fold(constant(0), |outer, axis| {
                let (first, id) = (code.multiply(outer, size[usize::from(axis)]), self.local_id(code, axis));
                code.add(first, id)
            }),
            load_num_subgroups => constant(waves),
            load_subgroup_id if waves == 1 => constant(0),
            load_subgroup_id => {
                let (info, shift) = match code.generation {
                    Generation::Rdna4 => (Given::Trap(compute::TRAP_WAVE_INDEX), compute::TRAP_WAVE_INDEX_SHIFT),
                    _ => (Given::WaveInfo, compute::WAVE_INDEX_SHIFT),
                };
                let info = self.word_argument(code, SGPR, info);
                code.bit_field(info, shift, compute::WAVE_INDEX_BITS, false)
            }
            _ => return None,
        };
        Some([word].into_iter().collect())
    }
}
