//! The ids and the sizes of a shader that is dispatched in workgroups.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Shape, Stage};

use super::launch::MAX_WORKGROUP_SIZE;
use super::{Abi, Given, compute, table};
use crate::builder::{Builder, Sources};
use crate::isa::Generation;
use crate::machine::{SGPR, VGPR, constant};

/// The index of a place in a grid, with x varying fastest.
fn flatten(code: &mut Builder, place: &[Source], size: &[Source]) -> Source {
    place.iter().zip(size).rev().fold(constant(0), |outer, (&id, &count)| {
        let first = code.multiply(outer, count);
        code.add(first, id)
    })
}

impl Abi {
    pub(super) fn dispatch_value(&mut self, code: &mut Builder, intrinsic: Intrinsic, shape: Shape) -> Option<Sources> {
        let (values, bits) = match intrinsic {
            load_base_global_invocation_id if self.stage == Stage::Kernel => {
                let words = self.table_words(code, table::GLOBAL_OFFSET, 6);
                (code.repack(&words, 32, 64), 64)
            }
            _ => (self.compute_value(code, intrinsic)?, 32),
        };
        let values = values.into_iter().take(shape.components.into());
        Some(values.map(|value| code.resize(value, bits, shape.bits, false)).collect())
    }

    fn table_words(&mut self, code: &mut Builder, offset: u32, count: u32) -> Sources {
        let table = self.driver_table(code);
        code.scalar_words(table, constant(offset), count)
    }

    fn local_size(&mut self, code: &mut Builder) -> Sources {
        if self.launch.waves_per_workgroup().is_some() {
            return self.launch.local_size.into_iter().map(constant).collect();
        }
        let sizes = self.argument(code, SGPR, Given::SystemValue(load_workgroup_size), 3);
        sizes.into_iter().map(|size| code.with_leading_zeros(size, MAX_WORKGROUP_SIZE.leading_zeros())).collect()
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
        let sizes = self.launch.local_size.map(|size| if size == 0 { MAX_WORKGROUP_SIZE } else { size });
        let size = sizes[usize::from(axis)];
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

    fn index_in(&mut self, code: &mut Builder, id: Intrinsic, size: Intrinsic) -> Option<Source> {
        let (id, size) = (self.compute_value(code, id)?, self.compute_value(code, size)?);
        Some(flatten(code, &id, &size))
    }

    fn compute_value(&mut self, code: &mut Builder, intrinsic: Intrinsic) -> Option<Sources> {
        let waves = self.launch.waves_per_workgroup();
        let word = match intrinsic {
            load_workgroup_size => return Some(self.local_size(code)),
            load_base_workgroup_id | load_base_global_invocation_id => {
                return Some(Sources::from_slice(&[constant(0); 3]));
            }
            load_local_invocation_id => return Some((0..3).map(|axis| self.local_id(code, axis)).collect()),
            load_workgroup_id | load_workgroup_id_zero_base => {
                return Some((0..3).map(|axis| self.workgroup_id(code, axis)).collect());
            }
            load_num_workgroups => return Some(self.table_words(code, table::WORKGROUP_COUNT, 4)),
            load_global_size => {
                let (groups, size) = (self.compute_value(code, load_num_workgroups)?, self.local_size(code));
                return Some(groups.into_iter().zip(size).map(|(count, size)| code.multiply(count, size)).collect());
            }
            load_global_invocation_id | load_global_invocation_id_zero_base => {
                let size = self.local_size(code);
                let global = |axis| {
                    let (group, local) = (self.workgroup_id(code, axis), self.local_id(code, axis));
                    let first = code.multiply(group, size[usize::from(axis)]);
                    code.add(first, local)
                };
                return Some((0..3).map(global).collect());
            }
            load_local_invocation_index => self.index_in(code, load_local_invocation_id, load_workgroup_size)?,
            load_global_invocation_index => self.index_in(code, load_global_invocation_id, load_global_size)?,
            load_workgroup_index => self.index_in(code, load_workgroup_id, load_num_workgroups)?,
            load_work_dim => self.table_words(code, table::DIMENSIONS, 1)[0],
            load_num_subgroups => waves.map(constant).unwrap_or_else(|| {
                let info = self.word_argument(code, SGPR, Given::WaveInfo);
                code.bit_field(info, 0, compute::WAVE_COUNT_BITS, false)
            }),
            load_subgroup_id if waves == Some(1) => constant(0),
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
