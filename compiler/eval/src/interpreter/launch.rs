//! How many threads run, and how they are grouped.

use nir_ir::ops::HeaderKey;
use nir_ir::{Shader, Stage};

use super::{Outcome, Problem};

const MAX_LANES: u32 = u64::BITS;
const MAX_WORKGROUP_THREADS: u64 = 4096;
const MAX_THREADS: u64 = 1 << 32;
/// How many threads stand in for a draw, in a stage that has no workgroups.
const DRAWN_THREADS: u32 = 16;
const SUBGROUP_SIZE_KEYS: [HeaderKey; 2] = [HeaderKey::max_subgroup_size, HeaderKey::subgroup_size];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    pub groups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// The size of a subgroup.
    pub lanes: u32,
    /// Whether the last workgroup and the last subgroup go first.
    pub is_reversed: bool,
    /// For one workgroup.
    pub max_steps: u64,
    /// The threads of a workgroup from this one on are left out.
    pub max_running: u32,
    /// Whether the last lane is the first to access memory.
    pub reverses_lanes: bool,
    /// The lanes of each subgroup that are helpers from the start.
    pub helpers: u64,
}

impl Launch {
    pub(super) const ONE_THREAD: Self = Self {
        groups: [1; 3],
        workgroup_size: [1; 3],
        lanes: 1,
        is_reversed: false,
        max_steps: 0,
        max_running: u32::MAX,
        reverses_lanes: false,
        helpers: 0,
    };

    pub(crate) fn new(shader: &Shader, groups: [u32; 3], max_steps: u64) -> Outcome<Self> {
        Self::with_open_size(shader, groups, max_steps, None)
    }

    /// Whether the header leaves the size of a workgroup to the dispatch.
    pub(crate) fn has_open_size(shader: &Shader) -> bool {
        let is_fixed = shader.header.workgroup_size().is_some_and(|size| !size.contains(&0));
        Self::has_workgroups(shader) && shader.header.has(HeaderKey::workgroup_size) && !is_fixed
    }

    /// `open_size` serves if the shader [has one](Self::has_open_size).
    pub(crate) fn with_open_size(
        shader: &Shader,
        groups: [u32; 3],
        max_steps: u64,
        open_size: Option<[u32; 3]>,
    ) -> Outcome<Self> {
        let open_size = open_size.filter(|_| Self::has_open_size(shader));
        let workgroup_size = match shader.header.workgroup_size().filter(|size| !size.contains(&0)).or(open_size) {
            Some(size) => size,
            None if !Self::has_workgroups(shader) || shader.is_fragment() => [DRAWN_THREADS, 1, 1],
            None if !shader.header.has(HeaderKey::workgroup_size) => [1; 3],
            None => {
                return Err(Problem::cannot("the header gives no fixed workgroup size; write the one to use there"));
            }
        };
        let count = |size: [u32; 3]| size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        if count(workgroup_size) > MAX_WORKGROUP_THREADS {
            return Err(Problem::cannot(format!("a workgroup may have at most {MAX_WORKGROUP_THREADS} threads")));
        }
        if count(workgroup_size).saturating_mul(count(groups)) > MAX_THREADS {
            return Err(Problem::cannot(format!("a dispatch may have at most {MAX_THREADS} threads")));
        }
        for key in SUBGROUP_SIZE_KEYS {
            shader.header.count(key).optional().map_err(Problem::in_header)?;
        }
        let lanes = Self::stated_lanes(shader).unwrap_or(MAX_LANES);
        Ok(Self { groups, workgroup_size, lanes, max_steps, ..Self::ONE_THREAD })
    }

    /// A shader with no stage in its header counts as a compute shader.
    pub(crate) fn has_workgroups(shader: &Shader) -> bool {
        matches!(shader.header.stage(), None | Some(Stage::Compute | Stage::Kernel | Stage::Task | Stage::Mesh))
    }

    /// The subgroup size that the header asks for. In `subgroup_size`, the numbers below 4 stand for policies.
    pub(crate) fn stated_lanes(shader: &Shader) -> Option<u32> {
        let sizes = SUBGROUP_SIZE_KEYS.into_iter().filter_map(|key| shader.header.count(key).known());
        sizes.filter(|size| size.is_power_of_two() && *size >= 4).map(|size| size.min(MAX_LANES)).next()
    }

    /// How many threads a workgroup has.
    pub(crate) fn threads(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    pub(crate) fn starts_as_helper(&self, thread: u64) -> bool {
        self.helpers >> (thread % u64::from(self.lanes)) & 1 == 1
    }

    pub(super) fn workgroups(self) -> impl Iterator<Item = [u32; 3]> {
        let count = self.groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        (0..count).map(move |turn| coordinates(if self.is_reversed { count - 1 - turn } else { turn }, self.groups))
    }
}

/// Where number `index` is in a box of that size, with x running fastest.
pub(crate) fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// The inverse of [`coordinates`].
pub(super) fn flatten(at: [u64; 3], size: [u64; 3]) -> u64 {
    (at[2] * size[1] + at[1]) * size[0] + at[0]
}
