//! The system values that follow from the launch.

use nir_ir::ops::Intrinsic::{self, *};

use super::Launch;
use super::launch::{coordinates, flatten};
use super::step::Step;

/// A thread's place in a launch.
struct Thread {
    lane: u64,
    /// In its workgroup.
    index: u64,
    group_index: u64,
    group_id: [u32; 3],
    is_helper: bool,
}

impl Step<'_, '_> {
    /// `None` for one that is the world's to give.
    pub(super) fn system_value(&self, intrinsic: Intrinsic, lane: usize) -> Option<[u64; 3]> {
        let (group, index, is_helper) = (&self.machine.group, self.local_index(lane), self.is_helper(lane));
        let thread = Thread { lane: lane as u64, index, group_index: group.index, group_id: group.id, is_helper };
        thread.system_value(intrinsic, &self.machine.launch, self.machine.program.invocations)
    }
}

pub(crate) fn follows_from_launch(intrinsic: Intrinsic) -> bool {
    Launch::ONE_THREAD.system_value(intrinsic, 0, 1).is_some()
}

impl Launch {
    /// As a thread has it at its start. `None` for one that is the world's to give.
    pub(crate) fn system_value(&self, intrinsic: Intrinsic, thread: u64, invocations: u32) -> Option<[u64; 3]> {
        let (group_index, index) = (thread / u64::from(self.threads()), thread % u64::from(self.threads()));
        let (lane, group_id) = (index % u64::from(self.lanes), coordinates(group_index, self.groups));
        let thread = Thread { lane, index, group_index, group_id, is_helper: self.starts_as_helper(index) };
        thread.system_value(intrinsic, self, invocations)
    }
}

impl Thread {
    fn system_value(&self, intrinsic: Intrinsic, launch: &Launch, invocations: u32) -> Option<[u64; 3]> {
        let (index, lanes) = (self.index, u64::from(launch.lanes));
        let [size, groups, group_id] =
            [launch.workgroup_size, launch.groups, self.group_id].map(|it| it.map(u64::from));
        let local_id = || coordinates(index, launch.workgroup_size).map(u64::from);
        let global_id = || [0, 1, 2].map(|axis| group_id[axis] * size[axis] + local_id()[axis]);
        let global_size = || [0, 1, 2].map(|axis| groups[axis] * size[axis]);
        let scalar = |value| Some([value, 0, 0]);
        match intrinsic {
            load_subgroup_invocation => scalar(self.lane),
            load_subgroup_size => scalar(lanes),
            load_subgroup_id => scalar(index / lanes),
            load_num_subgroups => scalar(u64::from(launch.threads()).div_ceil(lanes)),
            load_local_invocation_index => scalar(index),
            is_helper_invocation => scalar(self.is_helper.into()),
            load_helper_invocation => scalar(launch.starts_as_helper(index).into()),
            load_invocation_id => scalar(index % u64::from(invocations)),
            load_local_invocation_id => Some(local_id()),
            load_workgroup_id | load_workgroup_id_zero_base => Some(group_id),
            load_workgroup_index => scalar(self.group_index),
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
