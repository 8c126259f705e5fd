//! Which intrinsics and kinds of memory are uniform. Any that is not listed here is divergent.
//!
//! The text doesn't give the driver's options, so a subgroup may hold several primitives, patches and views.

use std::sync::OnceLock;

use crate::ops::Intrinsic;
use crate::{Indices, Modes, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    Uniform,
    /// Divergent if any source is.
    Sources,
    /// Divergent if the source at this position is.
    Source(u8),
    Divergent,
}

impl Nature {
    pub(super) fn follows(self, source: usize) -> bool {
        self == Nature::Sources || u8::try_from(source).is_ok_and(|source| self == Nature::Source(source))
    }
}

/// Uniform whatever their sources. A `*` stands for any text.
const UNIFORM: &str = "
    as_uniform ballot ballot_relaxed first_invocation last_invocation read_first_invocation read_getlast_ir3
    read_invocation_cond_ir3 vote_* load_smem_amd optimization_barrier_sgpr_amd";

/// Uniform if their sources are, and so always if they have none.
const FOLLOW_SOURCES: &str = "
    decl_reg load_reg* store_reg* load_deref store_deref copy_deref deref_buffer_* deref_mode_is addr_mode_is
    load_ubo* load_ssbo* load_shared load_shared2_amd load_shared_ir3 load_shared_nv load_push_constant* load_uniform
    load_constant* load_const_ir3 load_kernel_input load_task_payload load_preamble load_agx ldc_nv ldcx_nv
    load_global load_global_2x32 load_global_amd load_global_bounded load_global_constant* load_global_ir3
    load_global_nv load_global_offset load_global_base_ptr get_*_size load_uav_ir3 load_*_uniform_block_intel
    *image_load *image_deref_load *image_sparse_load image_deref_sparse_load *image*_size *image*_levels
    *image*_samples *image*_samples_identical *image*_descriptor_amd *image*_fragment_mask_load_amd
    *image*_texel_address is_sparse_texels_resident sparse_residency_code_and
    vulkan_resource_* load_vulkan_descriptor bindless_*_agx bindless_resource_ir3 ssbo_descriptor_amd resource_intel
    load_desc_set_* load_descriptor_set_agx load_root_agx load_sysval_agx load_*_handle_agx load_vbo_*
    ballot_bit_count_reduce ballot_bitfield_extract ballot_find_* ddx* ddy* convert_alu_types byte_permute_amd
    strict_wqm_coord_amd optimization_barrier_vgpr_amd bvh*_intersect_ray_amd cmat_length shader_clock
    quad_vote_* quad_swap_*

    load_work_dim load_num_workgroups load_workgroup_* load_base_* load_global_size load_num_subgroups load_subgroup_id
    load_subgroup_id_shift_ir3 load_subgroup_size load_simd_width_intel load_ray_launch_size* load_sbt_base_amd
    load_first_vertex load_draw_id load_is_indexed_draw load_num_vertices* load_provoking_* load_user_* load_xfb_*
    load_viewport_* load_blend_const_* load_*line_width* load_tess_level_*_default load_sample_pos_from_id
    load_sample_positions_* load_rasterization_* load_printf_* load_poly_line_smooth_enabled

    load_scalar_arg_* load_ttmp_register_* load_ring_* load_streamout_* load_cull_*_amd load_*_query_enabled_amd
    load_merged_wave_info_amd load_tcs_num_patches_amd load_tcs_mem_attrib_stride load_tcs_primitive_mode_amd
    load_tcs_tess_levels_to_tes_amd load_*_vertex_stride_amd load_hs_out_patch_data_offset_amd load_lds_ngg_*
    load_task_ring_entry_amd load_clamp_vertex_color_amd load_force_vrs_rates_amd load_ordered_id_amd
    load_gs_wave_id_amd load_alpha_reference_amd load_barycentric_optimize_amd load_resume_shader_address_amd
    load_rt_dynamic_callable_stack_base_amd load_*_stride_ir3 load_tess_*_base_ir3 load_primitive_location_ir3
    load_uvs_index_agx load_api_sample_mask_agx load_samples_log2_agx load_reloc_const_intel";

/// Listed by a pattern above, but divergent.
const EXCEPTIONS: &str = "load_cull_mask_and_flags_amd load_ssbo_block_intel";

fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(prefix).is_some_and(|name| (0..=name.len()).any(|skipped| matches(rest, &name[skipped..])))
}

fn listed_nature(intrinsic: Intrinsic) -> Nature {
    static NATURES: [OnceLock<Nature>; Intrinsic::ALL.len()] = [const { OnceLock::new() }; Intrinsic::ALL.len()];
    *NATURES[intrinsic as usize].get_or_init(|| {
        let lists = [(EXCEPTIONS, Nature::Divergent), (UNIFORM, Nature::Uniform), (FOLLOW_SOURCES, Nature::Sources)];
        let holds = |list: &str| list.split_whitespace().any(|pattern| matches(pattern, intrinsic.name()));
        lists.into_iter().find(|(list, _)| holds(list)).map_or(Nature::Divergent, |(_, nature)| nature)
    })
}

pub(super) fn nature(intrinsic: Intrinsic, indices: &Indices, stage: Option<Stage>) -> Nature {
    use Intrinsic::*;
    let follows_if = |condition| if condition { Nature::Sources } else { Nature::Divergent };
    let is_idempotent =
        || matches!(indices.get("reduction_op"), Some("iand" | "ior" | "imin" | "imax" | "umin" | "umax"));
    match intrinsic {
        reduce if indices.int("cluster_size").unwrap_or(0) == 0 => Nature::Uniform,
        reduce | inclusive_scan => follows_if(is_idempotent()),
        // The lane must be uniform, and the result of reading a lane that is masked off is undefined.
        read_invocation => Nature::Uniform,
        shuffle | shuffle_xor | shuffle_up | shuffle_down | rotate | quad_broadcast => Nature::Source(0),
        load_output | load_per_vertex_output | load_per_primitive_output => follows_if(shares_outputs(stage)),
        load_patch_vertices_in => follows_if(stage == Some(Stage::TessControl)),
        // A swizzled buffer adds the thread's number to the address.
        load_buffer_amd | load_typed_buffer_amd => {
            follows_if(!indices.has_access("is-swizzled-amd") && indices.int("is_swizzled").unwrap_or(0) == 0)
        }
        _ => listed_nature(intrinsic),
    }
}

/// A pointer counts as divergent if it leads each thread to memory of its own.
pub(super) fn nature_of_memory(modes: &Modes, stage: Option<Stage>) -> Nature {
    let is_shared = |mode| match mode {
        "uniform" | "ubo" | "ssbo" | "shared" | "global" | "constant" | "push_const" | "image" | "task_payload" => true,
        "shader_out" => shares_outputs(stage),
        _ => false,
    };
    if modes.iter().all(is_shared) { Nature::Sources } else { Nature::Divergent }
}

fn shares_outputs(stage: Option<Stage>) -> bool {
    matches!(stage, Some(Stage::Task | Stage::Mesh))
}

#[test]
fn every_pattern_names_an_intrinsic() {
    for pattern in [UNIFORM, FOLLOW_SOURCES, EXCEPTIONS].into_iter().flat_map(str::split_whitespace) {
        assert!(Intrinsic::ALL.iter().any(|intrinsic| matches(pattern, intrinsic.name())), "{pattern}");
    }
}
