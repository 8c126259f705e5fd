//! The passes whose job is to change what a shader does, as state that is not in the text demands.

const PASSES: [&str; 24] = [
    "ac_nir_lower_ps_early",
    "nir_lower_alpha_test",
    "nir_lower_clamp_color_outputs",
    "nir_lower_clip_disable",
    "nir_lower_clip_halfz",
    "nir_lower_flatshade",
    "nir_lower_fragcolor",
    "nir_lower_fragcoord_wtrans",
    "nir_lower_point_size",
    "nir_lower_poly_line_smooth",
    "nir_lower_single_sampled",
    "nir_lower_two_sided_color",
    "nir_lower_wpos_center",
    "nir_merge_clip_cull_distance_vars",
    "nir_remove_tex_shadow",
    "nir_vk_lower_ycbcr_tex",
    "radv_nir_lower_fs_barycentric",
    "radv_nir_lower_fs_intrinsics",
    "radv_nir_lower_primitive_shading_rate",
    "radv_nir_lower_viewport_to_zero",
    "radv_nir_opt_fs_builtins",
    "radv_nir_optimize_vs_inputs_to_const",
    "radv_nir_remap_color_attachment",
    "radv_nir_trim_fs_color_exports",
];

pub(super) fn applies_state(pass: &str) -> bool {
    PASSES.contains(&pass)
}
