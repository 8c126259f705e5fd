//! The values that a `system` variable can stand for.

use std::fmt;

use crate::ops::Intrinsic::{self, *};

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
        let (name, intrinsic) = SYSTEM_VALUES[SYSTEM_VALUES.binary_search_by_key(&name, |row| row.0).ok()?];
        Some(Self { name, intrinsic })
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

/// Sorted by name.
const SYSTEM_VALUES: &[(&str, Option<Intrinsic>)] = &[
    ("AMPLIFICATION_ID_KK", Some(load_amplification_id_kk)),
    ("BARYCENTRIC_LINEAR_CENTROID", None),
    ("BARYCENTRIC_LINEAR_PIXEL", None),
    ("BARYCENTRIC_LINEAR_SAMPLE", None),
    ("BARYCENTRIC_PERSP_CENTER_RHW", None),
    ("BARYCENTRIC_PERSP_CENTROID", None),
    ("BARYCENTRIC_PERSP_PIXEL", None),
    ("BARYCENTRIC_PERSP_SAMPLE", None),
    ("BARYCENTRIC_PULL_MODEL", Some(load_barycentric_model)),
    ("BASE_GLOBAL_INVOCATION_ID", Some(load_base_global_invocation_id)),
    ("BASE_INSTANCE", Some(load_base_instance)),
    ("BASE_VERTEX", Some(load_base_vertex)),
    ("BASE_WORKGROUP_ID", Some(load_base_workgroup_id)),
    ("COALESCED_INPUT_COUNT", Some(load_coalesced_input_count)),
    ("COLOR0", Some(load_color0)),
    ("COLOR1", Some(load_color1)),
    ("CORE_COUNT_ARM", Some(load_core_count_arm)),
    ("CORE_ID", Some(load_core_id)),
    ("CORE_MAX_ID_ARM", Some(load_core_max_id_arm)),
    ("CULL_MASK", Some(load_cull_mask)),
    ("DEVICE_INDEX", None),
    ("DRAW_ID", Some(load_draw_id)),
    ("FIRST_VERTEX", Some(load_first_vertex)),
    ("FRAG_COORD", Some(load_frag_coord)),
    ("FRAG_COORD_W", Some(load_frag_coord_w)),
    ("FRAG_COORD_Z", Some(load_frag_coord_z)),
    ("FRAG_INVOCATION_COUNT", Some(load_frag_invocation_count)),
    ("FRAG_SHADING_RATE", Some(load_frag_shading_rate)),
    ("FRAG_SIZE", Some(load_frag_size)),
    ("FRONT_FACE", Some(load_front_face)),
    ("FRONT_FACE_FSIGN", Some(load_front_face_fsign)),
    ("FULLY_COVERED", Some(load_fully_covered)),
    ("GLOBAL_GROUP_SIZE", Some(load_global_size)),
    ("GLOBAL_INVOCATION_ID", Some(load_global_invocation_id)),
    ("GLOBAL_INVOCATION_INDEX", Some(load_global_invocation_index)),
    ("GS_HEADER_IR3", Some(load_gs_header_ir3)),
    ("HELPER_INVOCATION", Some(load_helper_invocation)),
    ("INSTANCE_ID", Some(load_instance_id)),
    ("INSTANCE_INDEX", None),
    ("INVOCATION_ID", Some(load_invocation_id)),
    ("IS_INDEXED_DRAW", Some(load_is_indexed_draw)),
    ("LAYER_ID", Some(load_layer_id)),
    ("LINE_COORD", Some(load_line_coord)),
    ("LOCAL_INVOCATION_ID", Some(load_local_invocation_id)),
    ("LOCAL_INVOCATION_INDEX", Some(load_local_invocation_index)),
    ("MESH_VIEW_COUNT", Some(load_mesh_view_count)),
    ("MESH_VIEW_INDICES", None),
    ("NUM_SUBGROUPS", Some(load_num_subgroups)),
    ("NUM_WORKGROUPS", Some(load_num_workgroups)),
    ("PIXEL_COORD", Some(load_pixel_coord)),
    ("POINT_COORD", Some(load_point_coord)),
    ("PRIMITIVE_ID", Some(load_primitive_id)),
    ("RAY_FLAGS", Some(load_ray_flags)),
    ("RAY_GEOMETRY_INDEX", Some(load_ray_geometry_index)),
    ("RAY_HIT_KIND", Some(load_ray_hit_kind)),
    ("RAY_INSTANCE_CUSTOM_INDEX", Some(load_ray_instance_custom_index)),
    ("RAY_LAUNCH_ID", Some(load_ray_launch_id)),
    ("RAY_LAUNCH_SIZE", Some(load_ray_launch_size)),
    ("RAY_LAUNCH_SIZE_ADDR_AMD", Some(load_ray_launch_size_addr_amd)),
    ("RAY_OBJECT_DIRECTION", Some(load_ray_object_direction)),
    ("RAY_OBJECT_ORIGIN", Some(load_ray_object_origin)),
    ("RAY_OBJECT_TO_WORLD", Some(load_ray_object_to_world)),
    ("RAY_TRIANGLE_VERTEX_POSITIONS", Some(load_ray_triangle_vertex_positions)),
    ("RAY_T_MAX", Some(load_ray_t_max)),
    ("RAY_T_MIN", Some(load_ray_t_min)),
    ("RAY_WORLD_DIRECTION", Some(load_ray_world_direction)),
    ("RAY_WORLD_ORIGIN", Some(load_ray_world_origin)),
    ("RAY_WORLD_TO_OBJECT", Some(load_ray_world_to_object)),
    ("REL_PATCH_ID_IR3", Some(load_rel_patch_id_ir3)),
    ("SAMPLE_ID", Some(load_sample_id)),
    ("SAMPLE_MASK_IN", Some(load_sample_mask_in)),
    ("SAMPLE_POS", Some(load_sample_pos)),
    ("SAMPLE_POS_OR_CENTER", Some(load_sample_pos_or_center)),
    ("SHADER_INDEX", Some(load_shader_index)),
    ("SM_COUNT_NV", Some(load_sm_count_nv)),
    ("SM_ID_NV", Some(load_sm_id_nv)),
    ("SUBGROUP_EQ_MASK", Some(load_subgroup_eq_mask)),
    ("SUBGROUP_GE_MASK", Some(load_subgroup_ge_mask)),
    ("SUBGROUP_GT_MASK", Some(load_subgroup_gt_mask)),
    ("SUBGROUP_ID", Some(load_subgroup_id)),
    ("SUBGROUP_INVOCATION", Some(load_subgroup_invocation)),
    ("SUBGROUP_LE_MASK", Some(load_subgroup_le_mask)),
    ("SUBGROUP_LT_MASK", Some(load_subgroup_lt_mask)),
    ("SUBGROUP_SIZE", Some(load_subgroup_size)),
    ("TCS_HEADER_IR3", Some(load_tcs_header_ir3)),
    ("TESS_COORD", Some(load_tess_coord)),
    ("TESS_LEVEL_INNER", Some(load_tess_level_inner)),
    ("TESS_LEVEL_INNER_DEFAULT", Some(load_tess_level_inner_default)),
    ("TESS_LEVEL_OUTER", Some(load_tess_level_outer)),
    ("TESS_LEVEL_OUTER_DEFAULT", Some(load_tess_level_outer_default)),
    ("USER_DATA_AMD", Some(load_user_data_amd)),
    ("VERTEX_CNT", None),
    ("VERTEX_ID", Some(load_vertex_id)),
    ("VERTEX_ID_ZERO_BASE", Some(load_vertex_id_zero_base)),
    ("VERTICES_IN", Some(load_patch_vertices_in)),
    ("VIEW_INDEX", Some(load_view_index)),
    ("WARPS_PER_SM_NV", Some(load_warps_per_sm_nv)),
    ("WARP_ID_ARM", Some(load_warp_id_arm)),
    ("WARP_ID_NV", Some(load_warp_id_nv)),
    ("WARP_MAX_ID_ARM", Some(load_warp_max_id_arm)),
    ("WORKGROUP_ID", Some(load_workgroup_id)),
    ("WORKGROUP_INDEX", Some(load_workgroup_index)),
    ("WORKGROUP_SIZE", Some(load_workgroup_size)),
    ("WORK_DIM", Some(load_work_dim)),
];

#[test]
fn the_table_is_sorted() {
    assert!(SYSTEM_VALUES.is_sorted_by_key(|row| row.0));
}
