//! An attribute is obeyed, or the instruction is refused by name and line.

use expect_test::{Expect, expect};

use super::{listing, shader, try_compile};

const START: &str = "32 %0 = load_const (0x0)\n32 %1 = @load_vector_arg_amd (base=4)
    32x2 %2 = vec2 %1, %1\n32x4 %3 = @load_scalar_arg_amd (base=1)\n64 %4 = pack_64_2x32 %3.xy";

/// A shader in which `instruction` defines `%9`, if it has a result, and that is used.
fn text(stage: &str, instruction: &str) -> String {
    let keep = if instruction.contains("%9 =") { "32 %10 = u2u32 %9.x\n@store_shared (%10, %0) (base=0)" } else { "" };
    shader(stage, "", &format!("{START}\n{instruction}\n{keep}"))
}

/// A line for each instruction, with its refusal.
fn check_refusals(stage: &str, instructions: &[&str], expected: Expect) {
    let mut messages = String::new();
    for instruction in instructions {
        let text = text(stage, instruction);
        let error = try_compile(&text).err().unwrap_or_else(|| panic!("{instruction} compiles"));
        assert_eq!(error.line.map(|line| line as usize), text.lines().position(|line| line == *instruction));
        messages += &format!("{error}\n");
    }
    expected.assert_eq(&messages);
}

/// The lines of the listing that have any of `words`.
fn check_code(instruction: &str, words: &[&str], expected: Expect) {
    let listing = listing(&text("FRAGMENT", instruction));
    let lines = listing.lines().filter(|line| words.iter().any(|word| line.contains(word)));
    expected.assert_eq(&lines.map(|line| format!("{line}\n")).collect::<String>());
}

#[test]
fn indices_without_code() {
    let instructions = [
        "32 %9 = @load_shared (%1) (base=1o)",
        "32 %9 = @load_shared (%1) (base=0, stride=4)",
        "32 %9 = @load_ssbo (%3, %1) (access=atomic, align_mul=2, align_offset=0)",
        "@store_shared (%1, %1) (wrmask=x, access=include-helpers)",
        "8 %9 = @load_buffer_amd (%3, %1, %0, %0) (base=0, access=uses-format-amd)",
        "32 %9 = @load_scalar_arg_amd (arg_upper_bound_u32_amd=0)",
        "32 %9 = @masked_swizzle_amd (%1) (fetch_inactive=1)",
        "32 %9 = @load_input (%0) (base=0, component=0, io location=VARYING_SLOT_VAR0 slots=1 high_16bits)",
        "32x3 %9 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=accel-struct)",
        "@export_amd (%3) (target=0, enabled_channels=15, flags=8)",
        "@barrier (execution_scope=DEVICE, memory_scope=NONE, mem_semantics=NONE, mem_modes=0)",
    ];
    check_refusals(
        "FRAGMENT",
        &instructions,
        expect![[r#"
            `load_shared` has `base=1o`, which is not understood
            `load_shared` has `stride=4`, which is not understood
            `load_ssbo` that is `atomic` but not aligned is not supported on this target
            `store_shared` has `access=include-helpers`, which is not supported here
            `load_buffer_amd` with a result of size 8 is not supported on this target
            `load_scalar_arg_amd` has no `base`
            `masked_swizzle_amd` has no `swizzle_mask`
            `load_input` of size 32 with `high_16bits` is not supported on this target
            `vulkan_resource_index` has `desc_type=accel-struct`, which is not supported here
            `export_amd` has `flags=8`, which is not supported here
            `barrier` has `execution_scope=DEVICE`, which is not supported here
        "#]],
    );
}

#[test]
fn outputs_without_code() {
    let store = |rest| format!("@store_output (%1, %0) (base=0, wrmask=x, {rest})");
    let instructions = [
        store("component=0, io location=VARYING_SLOT_VAR0 slots=1, xfb(component=0 buffer=1 offset=0)"),
        store("component=0, io location=VARYING_SLOT_POS slots=1 perview"),
        store("component=0, io location=VARYING_SLOT_CLIP_VERTEX slots=1"),
        store("component=0, io location=VARYING_SLOT_EDGE slots=1"),
        store("component=1, io location=VARYING_SLOT_LAYER slots=1"),
    ];
    check_refusals(
        "VERTEX",
        &instructions.each_ref().map(String::as_str),
        expect![[r#"
            `store_output` has `xfb(component=0 buffer=1 offset=0)`, which is not supported here
            `store_output` has `perview`, which is not supported here
            `store_output` to `VARYING_SLOT_CLIP_VERTEX` is not supported on this target
            `store_output` to `VARYING_SLOT_EDGE` is not supported on this target
            `store_output` to this part of `VARYING_SLOT_LAYER` is not supported on this target
        "#]],
    );
}

#[test]
fn texture_attributes_and_sources_without_code() {
    let instructions = [
        "32x4 %9 = (float32)tex %2 (coord), 0 (texture), 0 (sampler), backend_flags=0x1, 2D",
        "32x4 %9 = (float32)tex %2 (coord), 0 (texture), input attachment, 0 (sampler), 2D",
        "32x4 %9 = (float32)tg4 %2 (coord), %1 (comparator), 1 (gather_component), 0 (texture), 0 (sampler), 2D",
        "32x4 %9 = (float32)txf %2 (coord), %1 (min_lod), 0 (texture), 2D",
        "16x2 %9 = (float16)txf %1 (coord), 0 (texture), sparse, Buf",
    ];
    check_refusals(
        "FRAGMENT",
        &instructions,
        expect![[r#"
            `tex` has `backend_flags=0x1`, which is not supported here
            `tex` has `input attachment`, which is not supported here
            `tg4` that compares component 1 is not supported on this target
            `txf` with a `min_lod` source is not supported on this target
            `txf` of a sparse buffer, with a result of size 16x2, is not supported on this target
        "#]],
    );
}

#[test]
fn a_coherent_load_bypasses_the_caches_on_every_path() {
    let load = "32 %9 = @load_ubo (%3, %0) (access=volatile|smem-amd, align_mul=4, align_offset=0)";
    check_code(
        load,
        &["load"],
        expect![[r#"
        buffer_load_dword v0, off, s[0:3], 0 glc dlc
    "#]],
    );
    let load = "32 %9 = @load_buffer_amd (%3, %0, %0, %1) (base=0, access=coherent|uses-format-amd)";
    check_code(
        load,
        &["load"],
        expect![[r#"
        buffer_load_format_x v0, v0, s[0:3], 0 idxen glc dlc
    "#]],
    );
}

#[test]
fn the_base_of_a_global_access_is_unsigned() {
    let load = "32 %9 = @load_global_amd (%4, %1) (base=-2147483644, access=none, align_mul=4, align_offset=0)";
    check_code(
        load,
        &["s_add", "load"],
        expect![[r#"
        s_add_u32 s0, s2, 0x80000000
        s_addc_u32 s1, s3, 0
        global_load_dword v0, v0, s[0:1] offset:4
    "#]],
    );
}

#[test]
fn a_residency_code_is_not_converted_with_its_texel() {
    let sample =
        "16x5 %8 = (float16)txl %2 (coord), %0 (lod), 0 (texture), 0 (sampler), sparse, 2D\n16 %9 = iadd %8.a, %8.e";
    check_code(
        sample,
        &["image", "cvt"],
        expect![[r#"
            image_sample_lz v[1:2], [v0, v0], s[4:11], s[0:3] dmask:0x1 dim:SQ_RSRC_IMG_2D tfe
            v_cvt_f16_f32_e32 v1, v1
        "#]],
    );
}

#[test]
fn each_texel_of_a_gather_has_its_own_offset() {
    let gather = "32x4 %8 = (uint32)tg4 %2 (coord), 2 (gather_component), { (-1, 0), (5, 0), (0, -8), (7, 1) } (offsets), \
        0 (texture), 0 (sampler), 2D\n@export_amd (%8) (target=0, enabled_channels=15, flags=6)";
    check_code(
        gather,
        &["v_mov", "image", "exp"],
        expect![[r#"
            v_mov_b32_e32 v1, 63
            image_gather4_lz_o v[1:4], [v1, v0, v0], s[4:11], s[0:3] dmask:0x4 dim:SQ_RSRC_IMG_2D
            v_mov_b32_e32 v2, 5
            v_mov_b32_e32 v3, 0x3800
            image_gather4_lz_o v[5:8], [v2, v0, v0], s[4:11], s[0:3] dmask:0x4 dim:SQ_RSRC_IMG_2D
            image_gather4_lz_o v[9:12], [v3, v0, v0], s[4:11], s[0:3] dmask:0x4 dim:SQ_RSRC_IMG_2D
            v_mov_b32_e32 v5, 0x107
            image_gather4_lz_o v[0:3], [v5, v0, v0], s[4:11], s[0:3] dmask:0x4 dim:SQ_RSRC_IMG_2D
            exp mrt0 v4, v8, v12, v3 done vm
        "#]],
    );
}

#[test]
fn the_float_modes_follow_each_release() {
    let modes = |flags: &str| {
        let text = shader("VERTEX", &format!("float_controls_execution_mode: {flags}"), "");
        try_compile(&text).map(|_| listing(&text)).map_err(|error| error.message)
    };
    // 32-bit denormals are kept.
    for flags in ["0x0002", "0x00000400\nsource_blake3: {0x0}", "0x00000002\nmin_subgroup_size: 64"] {
        assert_eq!(modes(flags).as_deref(), Ok("s_setprio 0x3\ns_denorm_mode 0xf\ns_endpgm\n"), "{flags}");
    }
    // 16-bit denormals are kept, and 64-bit ones flushed.
    expect!["the header asks for different float modes at 16 and 64 bits, and the target has one for both"]
        .assert_eq(&modes("0x0021").unwrap_err());
}
