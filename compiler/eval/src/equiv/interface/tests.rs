//! Each test has a right lowering, and wrong ones that differ from it in one place.

use nir_ir::Source;

use crate::equiv::{Options, Verdict, examine};

/// `declarations` are lines above the function. `%0` is zero.
fn shader(stage: &str, declarations: &str, code: &str) -> String {
    let head = format!("shader: MESA_SHADER_{stage}\n{declarations}\ndecl_function main () (entrypoint)");
    format!("{head}\nimpl main {{\n32 %0 = load_const (0x00000000)\n{code}\n}}\n")
}

fn answer(first: &str, second: &str) -> String {
    let [first, second] = [first, second].map(|text| Source::parse(text).unwrap());
    let report = examine(first.shader(), second.shader(), Options::default());
    match report.verdict {
        Verdict::NoDifference { values: 0, .. } => "nothing compared".into(),
        Verdict::NoDifference { .. } if report.assumptions.is_empty() => "same".into(),
        Verdict::NoDifference { .. } => "same, assuming".into(),
        Verdict::Different(example) => format!("different: {}", example.observations[1].action),
        Verdict::Undecided(doubt) => format!("undecided: {}", doubt.reason),
    }
}

/// Each fault is a text to replace in `second`, its replacement, and a part of the answer.
#[track_caller]
fn check(first: &str, second: &str, expected: &str, faults: &[[&str; 3]]) {
    assert_eq!(answer(first, second), expected);
    for [old, new, expected] in faults {
        assert!(second.contains(old), "no `{old}`");
        let answer = answer(first, &second.replacen(old, new, 1));
        assert!(answer.contains(expected), "with `{new}`: {answer}");
    }
}

#[test]
fn variables_are_followed_to_their_locations() {
    let declarations = "decl_var centroid shader_in INTERP_MODE_NONE none vec2[2] uv (VARYING_SLOT_VAR1.zw, 0, 0)
        decl_var shader_out INTERP_MODE_NONE none vec2 color (FRAG_RESULT_DATA1.xy, 0, 0)";
    let variables = "32 %1 = deref_var &uv (shader_in vec2[2])
        32 %9 = load_const (0x00000001)
        32 %2 = deref_array &(*%1)[1] (shader_in vec2)
        32x2 %3 = @load_deref (%2) (access=none)
        32 %4 = deref_var &color (shader_out vec2)
        @store_deref (%4, %3) (wrmask=xy, access=none)";
    let lowered = "32x2 %1 = @load_barycentric_centroid (interp_mode=INTERP_MODE_SMOOTH)
        32x2 %2 = @load_interpolated_input (%1, %0) (component=2, io location=VARYING_SLOT_VAR2)
        @store_output (%2, %0) (wrmask=xy, component=0, io location=FRAG_RESULT_DATA1)";
    let [first, second] = [variables, lowered].map(|code| shader("FRAGMENT", declarations, code));
    let faults = [
        ["location=VARYING_SLOT_VAR2", "location=VARYING_SLOT_VAR1", "different"],
        ["component=2", "component=1", "different"],
        ["=INTERP_MODE_SMOOTH", "=INTERP_MODE_NOPERSPECTIVE", "different"],
        ["location=FRAG_RESULT_DATA1", "location=FRAG_RESULT_DATA0", "different: doesn't write it"],
        // A driver does that if there is one sample.
        ["barycentric_centroid", "barycentric_pixel", "undecided"],
    ];
    check(&first, &second, "same", &faults);
}

#[test]
fn a_lost_store_is_no_change_of_interface() {
    let code = "32 %1 = @load_sample_id
        @store_output (%0, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DATA0)";
    let store = "@store_output (%1, %0) (wrmask=x, component=1, io location=FRAG_RESULT_DATA0)";
    let both = shader("FRAGMENT", "", &format!("{code}\n{store}"));
    check(&both, &both, "same", &[[store, "", "different: doesn't write it"]]);
}

#[test]
fn a_compact_array_takes_components_and_a_boolean_a_word() {
    let declarations =
        "decl_var shader_out INTERP_MODE_NONE none float[6] clip (VARYING_SLOT_CLIP_DIST0.x, 0, 0) compact
        decl_var shader_out INTERP_MODE_NONE none bool flag (VARYING_SLOT_VAR0.x, 0, 0)";
    let input = "32 %1 = @load_input (%0) (component=0, io location=VERT_ATTRIB_GENERIC0)\n1 %2 = flt %0, %1";
    let variables = "32 %3 = deref_var &clip (shader_out float[6])
        32 %9 = load_const (0x00000005)
        32 %4 = deref_array &(*%3)[5] (shader_out float)
        @store_deref (%4, %1) (wrmask=x, access=none)
        32 %5 = deref_var &flag (shader_out bool)
        @store_deref (%5, %2) (wrmask=x, access=none)";
    let lowered = "@store_output (%1, %0) (wrmask=x, component=1, io location=VARYING_SLOT_CLIP_DIST1)
        32 %3 = b2b32 %2
        @store_output (%3, %0) (wrmask=x, component=0, io location=VARYING_SLOT_VAR0)";
    let [first, second] = [variables, lowered].map(|code| shader("VERTEX", declarations, &format!("{input}\n{code}")));
    check(&first, &second, "same", &[["component=1", "component=2", "different"]]);
}

#[test]
fn system_values_that_follow_from_others_are_checked() {
    let store = "@store_output (%3, %0) (wrmask=x, component=0, io location=VARYING_SLOT_VAR0)";
    let parts = "32 %1 = @load_vertex_id_zero_base\n32 %2 = @load_first_vertex\n32 %3 = iadd %1, %2";
    let [first, second] =
        ["32 %3 = @load_vertex_id", parts].map(|code| shader("VERTEX", "", &format!("{code}\n{store}")));
    check(&first, &second, "same", &[["iadd", "isub", "different"]]);
}

#[test]
fn a_drivers_argument_is_taken_for_what_it_replaced() {
    let rest = "32 %4 = imul %3, %3\n@store_output (%4, %0) (wrmask=x, component=0, io location=VARYING_SLOT_VAR0)";
    let argument = "32 %1 = @load_scalar_arg_amd (base=3)\n32 %2 = load_const (0x00000010)\n32 %3 = ushr %1, %2";
    let [first, second] =
        ["32 %3 = @load_draw_id", argument].map(|code| shader("VERTEX", "", &format!("{code}\n{rest}")));
    check(&first, &second, "same, assuming", &[["imul", "iadd", "different"], ["imul %3, %3", "ineg %3", "undecided"]]);
    // An argument is lowered no further.
    assert!(answer(&second, &second.replace("base=3", "base=4")).starts_with("undecided"));
}

#[test]
fn a_blocks_layout_is_inferred_and_must_be_consistent() {
    let descriptor = "32x3 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=SSBO)
        32x3 %2 = @load_vulkan_descriptor (%1) (desc_type=SSBO)
        32 %3 = @load_local_invocation_index";
    let members = "32x3 %4 = deref_cast (Data *)%2 (ssbo Data) (ptr_stride=0, align_mul=0, align_offset=0)
        32x3 %5 = deref_struct &%4->scale (ssbo float)
        32 %6 = @load_deref (%5) (access=none)
        32x3 %7 = deref_struct &%4->items (ssbo float[])
        32x3 %8 = deref_array &(*%7)[%3] (ssbo float)
        32 %9 = @load_deref (%8) (access=none)
        32 %10 = fmul %6, %9
        @store_deref (%8, %10) (wrmask=x, access=none)";
    let offsets = "32x2 %4 = mov %2.xy
        32 %6 = @load_ssbo (%4, %0) (access=none)
        32 %20 = load_const (0x00000004)
        32 %21 = load_const (0x00000010)
        32 %7 = imul %3, %20
        32 %8 = iadd %7, %21
        32 %9 = @load_ssbo (%4, %8) (access=none)
        32 %10 = fmul %6, %9
        @store_ssbo (%10, %4, %8) (wrmask=x, access=none)";
    let [first, second] =
        [members, offsets].map(|code| shader("COMPUTE", "workgroup_size: 8, 1, 1", &format!("{descriptor}\n{code}")));
    let faults = [
        ["0x00000010", "0x00000000", "where it also has `(Data at ssbo 1).scale`"],
        ["0x00000004", "0x00000002", "where it also has `(Data at ssbo 1).items[0]`"],
        ["imul %3, %20", "ishl %20, %3", "where its other accesses imply byte 28 of buffer 1"],
        ["(%10, %4, %8)", "(%10, %4, %7)", "where its other accesses imply byte 16 of buffer 1"],
        ["fmul", "fadd", "different"],
    ];
    check(&first, &second, "same, assuming", &faults);
}

#[test]
fn descriptors_are_followed_by_binding() {
    let declarations = "decl_var uniform INTERP_MODE_NONE none texture2D a (~0, 0, 0)
        decl_var uniform INTERP_MODE_NONE none texture2D b (~0, 0, 1)";
    let fetches = "32x2 %5 = @load_input (%0) (component=0, io location=VARYING_SLOT_VAR0)
        32x4 %6 = (float32)txf %1 (ROLE), %5 (coord), 2D
        32x4 %7 = (float32)txf %2 (ROLE), %5 (coord), 2D
        32x4 %8 = fsub %6, %7
        @store_output (%8, %0) (wrmask=xyzw, component=0, io location=FRAG_RESULT_DATA0)";
    let derefs = "32 %1 = deref_var &a (uniform texture2D)\n32 %2 = deref_var &b (uniform texture2D)";
    let handles = "64 %3 = @load_scalar_arg_amd (base=1)
        32x8 %1 = @load_global_amd (%3, %0) (base=0, access=readonly|reorderable)
        32x8 %2 = @load_global_amd (%3, %0) (base=32, access=readonly|reorderable)";
    let [first, second] = [(derefs, "texture_deref"), (handles, "texture_handle")]
        .map(|(code, role)| shader("FRAGMENT", declarations, &format!("{code}\n{}", fetches.replace("ROLE", role))));
    let faults = [["base=32", "base=0", "uses the descriptor of binding"], ["fsub", "fadd", "different"]];
    check(&first, &second, "same, assuming", &faults);
}

#[test]
fn exports_are_unpacked() {
    let input = "32x4 %1 = @load_input (%0) (component=0, io location=VARYING_SLOT_VAR0)\n32 %2 = fabs %1.z";
    let outputs = "@store_output (%1, %0) (wrmask=xyzw, component=0, io location=FRAG_RESULT_DATA2)
        @store_output (%2, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DEPTH)";
    let exports = "32 %3 = pack_half_2x16_rtz_split %1.x, %1.y
        32 %4 = pack_half_2x16_rtz_split %1.z, %1.w
        32x4 %5 = vec4 %3, %4, %0, %0
        32x4 %6 = vec4 %2, %0, %0, %0
        @export_amd (%6) (target=8, enabled_channels=1, flags=0)
        @export_amd (%5) (base=0, wrmask=xy, flags=6)";
    let [first, second] = [outputs, exports].map(|code| shader("FRAGMENT", "", &format!("{input}\n{code}")));
    let faults = [
        ["%1.x, %1.y", "%1.y, %1.x", "different"],
        ["vec4 %3, %4", "vec4 %4, %3", "different"],
        ["vec4 %2, %0", "vec4 %0, %2", "different"],
        ["base=0,", "base=1,", "undecided"],
    ];
    check(&first, &second, "same, assuming", &faults);
    // Mesa 23.3 packs otherwise, and a later release may again.
    let packed_by = |op: &str| {
        let packing = |pair| format!("{op} %1.{pair}");
        let second = second.replace("pack_half_2x16_rtz_split %1.x, %1.y", &packing("xy"));
        answer(
            &first,
            &second
                .replace("pack_half_2x16_rtz_split %1.z, %1.w", &packing("zw"))
                .replace("xy, flags=6", "xyzw, flags=7"),
        )
    };
    assert_eq!(packed_by("pack_half_2x16"), "same, assuming");
    assert!(packed_by("pack_uvec2_to_uint").starts_with("undecided"));
}

#[test]
fn a_vertex_is_followed_to_the_attribute_ring() {
    let input = "32x4 %1 = @load_input (%0) (component=0, io location=VERT_ATTRIB_GENERIC0)\n32x4 %2 = fabs %1.wzyx";
    let outputs = "@store_output (%1, %0) (wrmask=xyzw, component=0, io location=VARYING_SLOT_POS)
        @store_output (%2, %0) (wrmask=xy, component=0, io location=VARYING_SLOT_VAR3)";
    let exports = "32 %3 = @load_merged_wave_info_amd
        1 %4 = @is_subgroup_invocation_lt_amd (%3) (base=0)
        32x4 %5 = @load_ring_attr_amd
        if %4 {
        @store_buffer_amd (%2, %5, %0, %0, %0) (base=0, wrmask=xyzw, mem_modes=shader_out, access=coherent)
        @export_amd (%1) (base=12, wrmask=xyzw, flags=2)
        } else {
        }";
    let [first, second] = [outputs, exports].map(|code| shader("VERTEX", "", &format!("{input}\n{code}")));
    check(
        &first,
        &second,
        "same, assuming",
        &[["_amd (%2,", "_amd (%1,", "different"], ["_amd (%1)", "_amd (%2)", "different"]],
    );
}

#[test]
fn textures_keep_their_meaning_in_other_forms() {
    let with = |code: &str| {
        let input = "32x3 %1 = @load_input (%0) (component=0, io location=VARYING_SLOT_VAR0)\n32x2 %2 = mov %1.xy";
        let output = "@store_output (%9, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DATA0)";
        shader("FRAGMENT", "", &format!("{input}\n{code}\n{output}"))
    };
    let on_face = "32x4 %3 = cube_amd %1
        32 %4 = fabs %3.z
        32 %5 = frcp %4
        32 %6 = load_const (0x3fc00000)
        32x2 %7 = ffma %3.yx, %5.xx, %6.xx
        32x3 %8 = vec3 %7.x, %7.y, %3.w
        32 %9 = (float32)tex %8 (coord), Cube";
    check(&with("32 %9 = (float32)tex %1 (coord), Cube"), &with(on_face), "same", &[["%3.yx", "%3.xy", "different"]]);

    let four = "32x4 %3 = (float32)tg4 %2 (coord), { (0, 0), (5, -2), (1, 1), (2, 2) } (offsets), 2D\n32 %9 = mov %3.y";
    let one = "32x2 %4 = load_const (0x00000005, 0xfffffffe)\n32x4 %3 = (float32)tg4 %2 (coord), %4 (offset), 2D\n32 %9 = mov %3.w";
    check(&with(four), &with(one), "same", &[["%3.w", "%3.y", "different"], ["0xfffffffe", "0x00000002", "different"]]);

    let projected = "32 %3 = mov %1.z\n32 %9 = (float32)tex %2 (coord), %3 (projector), 2D";
    let divided = "32 %3 = frcp %1.z\n32x2 %4 = fmul %2, %3.xx\n32 %9 = (float32)tex %4 (coord), 2D";
    check(&with(projected), &with(divided), "same", &[["frcp", "mov", "different"]]);
}
