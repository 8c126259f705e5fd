//! The system values that follow from the launch.

use nir_ir::ops::Intrinsic::{self, *};

use super::launch::{coordinates, flatten};
use super::step::Step;

impl Step<'_, '_> {
    /// `None` for one that is the world's to give.
    pub(super) fn system_value(&self, intrinsic: Intrinsic, lane: usize) -> Option<[u64; 3]> {
        let (launch, group) = (&self.machine.launch, &self.machine.group);
        let (index, lanes) = (self.local_index(lane), u64::from(launch.lanes));
        let [size, groups, group_id] = [launch.workgroup_size, launch.groups, group.id].map(|it| it.map(u64::from));
        let local_id = || coordinates(index, launch.workgroup_size).map(u64::from);
        let global_id = || [0, 1, 2].map(|axis| group_id[axis] * size[axis] + local_id()[axis]);
        let global_size = || [0, 1, 2].map(|axis| groups[axis] * size[axis]);
        let scalar = |value| Some([value, 0, 0]);
        match intrinsic {
            load_subgroup_invocation => scalar(lane as u64),
            load_subgroup_size => scalar(lanes),
            load_subgroup_id => scalar(index / lanes),
            load_num_subgroups => scalar(u64::from(launch.threads()).div_ceil(lanes)),
            load_local_invocation_index => scalar(index),
            is_helper_invocation => scalar(self.is_helper(lane).into()),
            load_helper_invocation => scalar(0),
            load_invocation_id => scalar(index % u64::from(self.machine.program.invocations)),
            load_local_invocation_id => Some(local_id()),
            load_workgroup_id | load_workgroup_id_zero_base => Some(group_id),
            load_workgroup_index => scalar(group.index),
            load_workgroup_size => Some(size),
            load_num_workgroups => Some(groups),
            load_global_invocation_id | load_global_invocation_id_zero_base => Some(global_id()),
            load_global_invocation_index => scalar(flatten(global_id(), global_size())),
            load_global_size => Some(global_size()),
            load_base_workgroup_id | load_base_global_invocation_id => Some([0; 3]),
            load_work_dim => scalar(global_size().iter().rposition(|&size| size > 1).unwrap_or(0) as u64 + 1),
            _ => None,
        }
    }
}
