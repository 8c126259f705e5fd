//! Inputs and outputs that are narrow, wide or indirect, and interpolation away from the pixel's center.

use expect_test::expect;

use super::stages::{check_mnemonics, verified};
use super::{compile_for, shader};
use crate::Generation;

fn slot(base: u32, location: &str, rest: &str) -> String {
    format!("base={base}, io location={location} {rest}")
}

fn fragment(body: &str, result: &str) -> String {
    let start = "32 %0 = load_const (0x0)\n32x2 %1 = @load_barycentric_pixel (interp_mode=1)
        32 %2 = @load_subgroup_invocation\n32 %3 = load_const (0x3)\n32 %4 = umod %2, %3";
    let color = slot(0, "FRAG_RESULT_DATA0", "slots=1");
    shader("FRAGMENT", "", &format!("{start}\n{body}\n@store_output ({result}, %0) (component=0, {color})"))
}

#[test]
fn halves_are_interpolated_and_exported_as_such() {
    let [low, high] = ["slots=1", "slots=1 high_16bits"].map(|rest| slot(1, "VARYING_SLOT_VAR1", rest));
    let body = format!(
        "16 %5 = @load_interpolated_input (%1, %0) (component=1, dest_type=float16, {low})
         16 %6 = @load_interpolated_input (%1, %0) (component=1, dest_type=float16, {high})
         16 %7 = @load_input (%0) (component=2, dest_type=float16, {high})\n16x3 %8 = vec3 %5, %6, %7"
    );
    verified(&fragment(&body, "%8"));
    check_mnemonics(
        Generation::Rdna2,
        &fragment(&body, "%8"),
        &["v_interp", "exp "],
        expect![[r#"
            v_interp_p1ll_f16 attr1.y
            v_interp_p1ll_f16 attr1.y high
            v_interp_mov_f32_e32 p0, attr1.z
            v_interp_p2_f16 attr1.y,
            v_interp_p2_f16 attr1.y, high
            exp mrt0 done compr vm
        "#]],
    );
}

#[test]
fn an_indirect_input_is_chosen_among_its_slots() {
    let array = slot(2, "VARYING_SLOT_VAR4", "slots=3");
    verified(&fragment(&format!("32x2 %5 = @load_interpolated_input (%1, %4) (component=1, {array})"), "%5"));
}

#[test]
fn a_vertex_of_the_primitive_may_be_chosen_at_run_time() {
    let input = slot(0, "VARYING_SLOT_VAR0", "slots=1 explicit_strict");
    verified(&fragment(&format!("32 %5 = @load_input_vertex (%4, %0) (component=3, {input})"), "%5"));
}

#[test]
fn interpolation_at_a_sample_and_at_an_offset() {
    let input = slot(0, "VARYING_SLOT_VAR0", "slots=1");
    for weights in [
        "32x2 %6 = @load_barycentric_at_sample (%4) (interp_mode=1)",
        "32x2 %6 = @load_barycentric_at_sample (%3) (interp_mode=3)",
        "32x2 %5 = load_const (0x3e800000, 0xbec00000)\n32x2 %6 = @load_barycentric_at_offset (%5) (interp_mode=1)",
    ] {
        verified(&fragment(
            &format!("{weights}\n32 %7 = @load_interpolated_input (%6, %0) (component=0, {input})"),
            "%7",
        ));
    }
}

fn vertex(header: &str, body: &str) -> String {
    let [input, position] = [slot(0, "VERT_ATTRIB_GENERIC0", "slots=1"), slot(0, "VARYING_SLOT_POS", "slots=1")];
    let start = format!(
        "32 %0 = load_const (0x0)\n32x4 %1 = @load_input (%0) (component=0, {input})\n32 %2 = load_const (0x1)
         32 %3 = @load_subgroup_invocation\n32 %4 = iand %3, %2\n@store_output (%1, %0) (component=0, {position})"
    );
    shader("VERTEX", header, &format!("{start}\n{body}"))
}

#[test]
fn outputs_that_are_indirect_narrow_or_wide() {
    let output = |location, rest| slot(0, &format!("VARYING_SLOT_{location}"), rest);
    // All have the same `base`, as before RADV numbers them.
    let body = format!(
        "@store_output (%1, %0) (component=0, {})\n@store_output (%1, %0) (component=0, {})
         @store_output (%3, %4) (component=2, {})
         16x3 %5 = @load_input (%0) (component=0, {})\n@store_output (%5, %0) (component=1, {})",
        output("VAR0", "slots=1"),
        output("VAR1", "slots=1"),
        output("VAR0", "slots=2"),
        slot(0, "VERT_ATTRIB_GENERIC1", "slots=1"),
        output("VAR5", "slots=1"),
    );
    verified(&vertex("", &body));

    let wide = format!(
        "64 %5 = pack_64_2x32 %1.xy\n64x3 %6 = vec3 %5, %5, %5\n@store_output (%6, %0) (wrmask=yz, component=0, {})",
        output("VAR2", "slots=2")
    );
    check_mnemonics(
        Generation::Rdna2,
        &vertex("", &wide),
        &["exp param"],
        expect![[r#"
        exp param0 off, off,
        exp param1 off, off
    "#]],
    );
}

#[test]
fn the_shading_rate_and_cull_distances_go_with_the_position() {
    let store = |location| format!("@store_output (%3, %0) (component=0, {})", slot(1, location, "slots=1 no_varying"));
    let body = ["VARYING_SLOT_PRIMITIVE_SHADING_RATE", "VARYING_SLOT_CLIP_DIST0", "VARYING_SLOT_CULL_DIST0"].map(store);
    let text = vertex("clip_distance_array_size: 2\ncull_distance_array_size: 1", &body.join("\n"));
    verified(&text);
    check_mnemonics(
        Generation::Rdna2,
        &text,
        &["exp "],
        expect![[r#"
        exp pos0
        exp pos1 off, off, off
        exp pos2 off, off done
    "#]],
    );
    verified(&vertex("", &body.join("\n")));
    assert!(compile_for(Generation::Rdna2, &text).listing.to_string().contains("the hardware's encoding"));
}

#[test]
fn a_vertex_that_halts_still_exports() {
    let color = slot(1, "VARYING_SLOT_VAR0", "slots=1");
    let body = format!(
        "@store_output (%3, %0) (component=0, {color})\n1 %5 = ieq %4, %0\nif %5 {{\nblock b1:
         32 %6 = imul %3, %3\n@store_output (%6, %0) (component=0, {color})\nhalt\n}} else {{\nblock b2:\n}}\nblock b3:
         32 %7 = iadd %1.x, %3\n@store_output (%7, %0) (component=0, {color})"
    );
    verified(&vertex("", &body));
}

#[test]
fn helpers_perform_a_store_that_includes_them() {
    let runs_in_whole_quads = |access: &str| {
        let listing = super::listing(&fragment(&format!("@store_ssbo (%2, %0, %0) (access={access})"), "%2"));
        let before_store = listing.lines().take_while(|line| !line.contains("buffer_store"));
        before_store.filter(|line| line.contains(" exec,")).last().is_some_and(|line| line.contains("s_wqm"))
    };
    assert_eq!(["include-helpers", "none"].map(runs_in_whole_quads), [true, false]);
}

#[test]
fn overlapping_fragments_take_turns() {
    let body = "@begin_invocation_interlock\n@store_ssbo (%2, %0, %0) (access=coherent)\n@end_invocation_interlock";
    let (text, words) =
        (fragment(body, "%2"), ["pops", "s_sleep", "branch", "buffer_", "vscnt", "sendmsg ", "s_wait_event"]);
    check_mnemonics(
        Generation::Rdna2,
        &text,
        &words,
        expect![[r#"
        s_cbranch_scc1 BB3
        s_add_u32 src_pops_exiting_wave_id,
        s_cbranch_scc1 BB3
        s_sleep 0xffff
        s_branch BB2
        buffer_store_dword off, 0 glc
        s_waitcnt_vscnt null, 0x0
        s_sendmsg 0x7
    "#]],
    );
    check_mnemonics(
        Generation::Rdna3,
        &text,
        &words,
        expect![[r#"
        s_wait_event 0x0
        buffer_store_b32 off, 0
        s_waitcnt_vscnt null, 0x0
    "#]],
    );
}
