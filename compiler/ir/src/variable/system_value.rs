//! The values that a `system` variable can stand for.

use std::fmt;

use crate::ops::Intrinsic::{self, *};
use crate::ops::{Release, Releases};

/// Such as `SYSTEM_VALUE_VERTEX_ID`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SystemValue {
    name: &'static str,
    intrinsic: Option<Intrinsic>,
}

const PREFIX: &str = "SYSTEM_VALUE_";

impl SystemValue {
    pub(super) fn decode(text: &str) -> Option<Self> {
        let name = text.strip_prefix(PREFIX)?;
        let (name, intrinsic) = *SYSTEM_VALUES.iter().find(|row| row.0 == name)?;
        Some(Self { name, intrinsic })
    }

    /// For each way in which some of `releases` number the system values, oldest first: the first of those releases,
    /// and the values in order. A header's `system_values_read` has a bit for each.
    pub fn numberings(releases: Releases) -> Vec<(Release, Vec<Self>)> {
        let later = CHANGES.iter().map(|&(release, ..)| release).filter(|&release| release > releases.first);
        let firsts = std::iter::once(releases.first).chain(later);
        let possible = firsts.filter(|&release| releases.last.is_none_or(|last| release <= last));
        possible.map(|release| (release, Self::of_release(release))).collect()
    }

    fn of_release(release: Release) -> Vec<Self> {
        let mut values: Vec<Self> = SYSTEM_VALUES.iter().map(|&(name, intrinsic)| Self { name, intrinsic }).collect();
        for (changed_in, added, removed) in CHANGES {
            let lacking = if changed_in > release { added } else { removed };
            values.retain(|value| !lacking.contains(&value.name));
        }
        values
    }

    /// The intrinsic that loads it, if one does so with no source and no index.
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.intrinsic
    }
}

impl fmt::Display for SystemValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.name)
    }
}

/// What each release added and removed. How 26.1 numbers them is not known.
const CHANGES: [(Release, &[&str], &[&str]); 13] = [
    (Release(22, 3), &[], &[]),
    (Release(23, 1), &["FULLY_COVERED", "FRAG_SIZE", "FRAG_INVOCATION_COUNT"], &[]),
    (Release(23, 2), &["BARYCENTRIC_PERSP_COORD", "BARYCENTRIC_LINEAR_COORD", "RAY_TRIANGLE_VERTEX_POSITIONS"], &[]),
    (Release(23, 3), &["SHADER_INDEX", "COALESCED_INPUT_COUNT"], &[]),
    (Release(24, 0), &["LAYER_ID"], &[]),
    (Release(24, 1), &["WARPS_PER_SM_NV", "SM_COUNT_NV", "WARP_ID_NV", "SM_ID_NV"], &["RAY_LAUNCH_SIZE_ADDR_AMD"]),
    (Release(24, 2), &["BASE_WORKGROUP_ID"], &[]),
    (Release(24, 3), &["PIXEL_COORD"], &[]),
    (Release(25, 0), &["FRONT_FACE_FSIGN"], &[]),
    (Release(25, 2), &["FRAG_COORD_Z", "FRAG_COORD_W"], &[]),
    (Release(25, 3), &["CORE_ID", "CORE_COUNT_ARM", "CORE_MAX_ID_ARM", "WARP_ID_ARM", "WARP_MAX_ID_ARM"], &[]),
    (Release(26, 0), &["AMPLIFICATION_ID_KK"], &[]),
    (Release(26, 2), &["FRAG_COORD_XY", "FRAG_COORD_W_RCP", "COLOR0_AMD", "COLOR1_AMD"], &["COLOR0", "COLOR1"]),
];

/// Those of all releases, in the order that each release numbers its own.
const SYSTEM_VALUES: &[(&str, Option<Intrinsic>)] = &[
    ("SUBGROUP_SIZE", Some(load_subgroup_size)),
    ("SUBGROUP_INVOCATION", Some(load_subgroup_invocation)),
    ("SUBGROUP_EQ_MASK", Some(load_subgroup_eq_mask)),
    ("SUBGROUP_GE_MASK", Some(load_subgroup_ge_mask)),
    ("SUBGROUP_GT_MASK", Some(load_subgroup_gt_mask)),
    ("SUBGROUP_LE_MASK", Some(load_subgroup_le_mask)),
    ("SUBGROUP_LT_MASK", Some(load_subgroup_lt_mask)),
    ("NUM_SUBGROUPS", Some(load_num_subgroups)),
    ("SUBGROUP_ID", Some(load_subgroup_id)),
    ("VERTEX_ID", Some(load_vertex_id)),
    ("INSTANCE_ID", Some(load_instance_id)),
    ("INSTANCE_INDEX", None),
    ("VERTEX_ID_ZERO_BASE", Some(load_vertex_id_zero_base)),
    ("BASE_VERTEX", Some(load_base_vertex)),
    ("FIRST_VERTEX", Some(load_first_vertex)),
    ("IS_INDEXED_DRAW", Some(load_is_indexed_draw)),
    ("BASE_INSTANCE", Some(load_base_instance)),
    ("DRAW_ID", Some(load_draw_id)),
    ("INVOCATION_ID", Some(load_invocation_id)),
    ("FRAG_COORD", Some(load_frag_coord)),
    ("PIXEL_COORD", Some(load_pixel_coord)),
    ("FRAG_COORD_XY", Some(load_frag_coord_xy)),
    ("FRAG_COORD_Z", Some(load_frag_coord_z)),
    ("FRAG_COORD_W", Some(load_frag_coord_w)),
    ("FRAG_COORD_W_RCP", Some(load_frag_coord_w_rcp)),
    ("POINT_COORD", Some(load_point_coord)),
    ("LINE_COORD", Some(load_line_coord)),
    ("FRONT_FACE", Some(load_front_face)),
    ("FRONT_FACE_FSIGN", Some(load_front_face_fsign)),
    ("SAMPLE_ID", Some(load_sample_id)),
    ("SAMPLE_POS", Some(load_sample_pos)),
    ("SAMPLE_POS_OR_CENTER", Some(load_sample_pos_or_center)),
    ("SAMPLE_MASK_IN", Some(load_sample_mask_in)),
    ("LAYER_ID", Some(load_layer_id)),
    ("HELPER_INVOCATION", Some(load_helper_invocation)),
    ("COLOR0", Some(load_color0)),
    ("COLOR1", Some(load_color1)),
    ("TESS_COORD", Some(load_tess_coord)),
    ("VERTICES_IN", Some(load_patch_vertices_in)),
    ("PRIMITIVE_ID", Some(load_primitive_id)),
    ("TESS_LEVEL_OUTER", Some(load_tess_level_outer)),
    ("TESS_LEVEL_INNER", Some(load_tess_level_inner)),
    ("TESS_LEVEL_OUTER_DEFAULT", Some(load_tess_level_outer_default)),
    ("TESS_LEVEL_INNER_DEFAULT", Some(load_tess_level_inner_default)),
    ("LOCAL_INVOCATION_ID", Some(load_local_invocation_id)),
    ("LOCAL_INVOCATION_INDEX", Some(load_local_invocation_index)),
    ("GLOBAL_INVOCATION_ID", Some(load_global_invocation_id)),
    ("BASE_GLOBAL_INVOCATION_ID", Some(load_base_global_invocation_id)),
    ("GLOBAL_INVOCATION_INDEX", Some(load_global_invocation_index)),
    ("WORKGROUP_ID", Some(load_workgroup_id)),
    ("BASE_WORKGROUP_ID", Some(load_base_workgroup_id)),
    ("WORKGROUP_INDEX", Some(load_workgroup_index)),
    ("NUM_WORKGROUPS", Some(load_num_workgroups)),
    ("WORKGROUP_SIZE", Some(load_workgroup_size)),
    ("GLOBAL_GROUP_SIZE", Some(load_global_size)),
    ("WORK_DIM", Some(load_work_dim)),
    ("USER_DATA_AMD", Some(load_user_data_amd)),
    ("DEVICE_INDEX", None),
    ("VIEW_INDEX", Some(load_view_index)),
    ("AMPLIFICATION_ID_KK", Some(load_amplification_id_kk)),
    ("VERTEX_CNT", None),
    ("BARYCENTRIC_PERSP_PIXEL", None),
    ("BARYCENTRIC_PERSP_SAMPLE", None),
    ("BARYCENTRIC_PERSP_CENTROID", None),
    ("BARYCENTRIC_PERSP_CENTER_RHW", None),
    ("BARYCENTRIC_LINEAR_PIXEL", None),
    ("BARYCENTRIC_LINEAR_CENTROID", None),
    ("BARYCENTRIC_LINEAR_SAMPLE", None),
    ("BARYCENTRIC_PULL_MODEL", Some(load_barycentric_model)),
    ("BARYCENTRIC_PERSP_COORD", None),
    ("BARYCENTRIC_LINEAR_COORD", None),
    ("RAY_LAUNCH_ID", Some(load_ray_launch_id)),
    ("RAY_LAUNCH_SIZE", Some(load_ray_launch_size)),
    ("RAY_LAUNCH_SIZE_ADDR_AMD", Some(load_ray_launch_size_addr_amd)),
    ("RAY_WORLD_ORIGIN", Some(load_ray_world_origin)),
    ("RAY_WORLD_DIRECTION", Some(load_ray_world_direction)),
    ("RAY_OBJECT_ORIGIN", Some(load_ray_object_origin)),
    ("RAY_OBJECT_DIRECTION", Some(load_ray_object_direction)),
    ("RAY_T_MIN", Some(load_ray_t_min)),
    ("RAY_T_MAX", Some(load_ray_t_max)),
    ("RAY_OBJECT_TO_WORLD", Some(load_ray_object_to_world)),
    ("RAY_WORLD_TO_OBJECT", Some(load_ray_world_to_object)),
    ("RAY_HIT_KIND", Some(load_ray_hit_kind)),
    ("RAY_FLAGS", Some(load_ray_flags)),
    ("RAY_GEOMETRY_INDEX", Some(load_ray_geometry_index)),
    ("RAY_INSTANCE_CUSTOM_INDEX", Some(load_ray_instance_custom_index)),
    ("CULL_MASK", Some(load_cull_mask)),
    ("RAY_TRIANGLE_VERTEX_POSITIONS", Some(load_ray_triangle_vertex_positions)),
    ("MESH_VIEW_COUNT", Some(load_mesh_view_count)),
    ("MESH_VIEW_INDICES", None),
    ("GS_HEADER_IR3", Some(load_gs_header_ir3)),
    ("TCS_HEADER_IR3", Some(load_tcs_header_ir3)),
    ("REL_PATCH_ID_IR3", Some(load_rel_patch_id_ir3)),
    ("FRAG_SHADING_RATE", Some(load_frag_shading_rate)),
    ("FULLY_COVERED", Some(load_fully_covered)),
    ("FRAG_SIZE", Some(load_frag_size)),
    ("FRAG_INVOCATION_COUNT", Some(load_frag_invocation_count)),
    ("SHADER_INDEX", Some(load_shader_index)),
    ("COALESCED_INPUT_COUNT", Some(load_coalesced_input_count)),
    ("WARPS_PER_SM_NV", Some(load_warps_per_sm_nv)),
    ("SM_COUNT_NV", Some(load_sm_count_nv)),
    ("WARP_ID_NV", Some(load_warp_id_nv)),
    ("SM_ID_NV", Some(load_sm_id_nv)),
    ("CORE_ID", Some(load_core_id)),
    ("CORE_COUNT_ARM", Some(load_core_count_arm)),
    ("CORE_MAX_ID_ARM", Some(load_core_max_id_arm)),
    ("WARP_ID_ARM", Some(load_warp_id_arm)),
    ("WARP_MAX_ID_ARM", Some(load_warp_max_id_arm)),
    ("COLOR0_AMD", Some(load_color0_amd)),
    ("COLOR1_AMD", Some(load_color1_amd)),
];

#[test]
fn each_release_has_its_own_numbers() {
    let number = |release, name| SystemValue::of_release(release).iter().position(|value| value.name == name);
    let releases = [Release(22, 3), Release(25, 0), Release(26, 0), Release(26, 2)];
    assert_eq!(releases.map(|release| number(release, "FRONT_FACE")), [22, 23, 25, 27].map(Some));
    assert_eq!(releases.map(|release| number(release, "WORKGROUP_ID")), [42, 45, 47, 47].map(Some));
    assert_eq!(releases.map(|release| SystemValue::of_release(release).len()), [82, 97, 105, 107]);
}
