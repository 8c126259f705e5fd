//! The code of vertex and fragment shaders.

use expect_test::{Expect, expect};

use super::{listing, shader};

fn check(stage: &str, body: &str, expected: Expect) {
    expected.assert_eq(&listing(&shader(stage, "", &format!("32 %0 = load_const (0x0)\n{body}"))));
}

const COORDINATES: &str = "32x2 %1 = @load_barycentric_pixel (interp_mode=0)
    32x2 %2 = @load_interpolated_input (%1, %0) (base=3, component=2, dest_type=float32)";
const COLOUR: &str = "@store_output (%9, %0) (base=0, wrmask=xyzw, component=0, io location=FRAG_RESULT_DATA1 slots=1)";

#[test]
fn a_generic_vertex_shader() {
    let body = "32x4 %1 = @load_input (%0) (base=2, component=0, dest_type=float32)
        32 %2 = @load_ubo (%0, %0) (access=none, align_mul=4, align_offset=0, range_base=0, range=4)
        32x4 %3 = fmul %1, %2.xxxx
        @store_output (%3, %0) (base=0, wrmask=xyzw, component=0, io location=VARYING_SLOT_POS slots=1)
        @store_output (%2, %0) (base=7, wrmask=x, component=1, io location=VARYING_SLOT_VAR4 slots=1)";
    check(
        "VERTEX",
        body,
        expect![[r#"
            s_setprio 0x3
            s_load_dword s0, s[0:1], 0x88
            s_movk_i32 s1, 0x8000
            s_waitcnt lgkmcnt(0)
            s_load_dwordx4 s[4:7], s[0:1], 0x20
            s_mov_b32 s0, s2
            s_movk_i32 s1, 0x8000
            s_load_dwordx4 s[8:11], s[0:1], 0x0
            v_add_nc_u32_e32 v0, s3, v0
            s_waitcnt lgkmcnt(0)
            buffer_load_format_xyzw v[0:3], v0, s[4:7], 0 idxen
            s_buffer_load_dword s8, s[8:11], 0x0
            s_waitcnt lgkmcnt(0)
            v_mov_b32_e32 v4, s8
            s_waitcnt vmcnt(0)
            v_mul_f32_e32 v0, s8, v0
            v_mul_f32_e32 v1, s8, v1
            v_mul_f32_e32 v2, s8, v2
            v_mul_f32_e32 v3, s8, v3
            exp pos0 v0, v1, v2, v3 done
            exp param0 off, v4, off, off
            s_endpgm
        "#]],
    );
}

#[test]
fn helpers_run_until_the_last_derivative_and_store_nothing() {
    let body = "32 %3 = mov %2.x
        1 %4 = flt %3, %0
        @demote_if (%4)
        @store_ssbo (%3, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)
        32x4 %9 = (float32)tex %2 (coord), 1 (texture), 1 (sampler), 2D";
    check(
        "FRAGMENT",
        &format!("{COORDINATES}\n{body}\n{COLOUR}"),
        expect![[r#"
            s_mov_b32 m0, s3
            s_movk_i32 s3, 0x8000
            s_load_dwordx4 s[8:11], s[2:3], 0x0
            s_mov_b64 s[4:5], exec
            s_wqm_b64 s[6:7], exec
            s_mov_b64 exec, s[6:7]
            v_interp_p1_f32_e32 v2, v0, attr3.z
            v_interp_p1_f32_e32 v0, v0, attr3.w
            v_interp_p2_f32_e32 v2, v1, attr3.z
            v_interp_p2_f32_e32 v0, v1, attr3.w
            v_cmp_gt_f32_e32 vcc, 0, v2
            s_andn2_b64 s[4:5], s[4:5], vcc
            s_and_b64 exec, s[4:5], s[6:7]
            s_waitcnt lgkmcnt(0)
            buffer_store_dword v2, off, s[8:11], 0
            s_load_dword s0, s[0:1], 0x84
            s_movk_i32 s1, 0x8000
            s_waitcnt lgkmcnt(0)
            s_clause 0x1
            s_load_dwordx8 s[8:15], s[0:1], 0x40
            s_load_dwordx4 s[0:3], s[0:1], 0x60
            s_mov_b64 exec, s[6:7]
            s_waitcnt lgkmcnt(0)
            image_sample v[0:3], [v2, v0], s[8:15], s[0:3] dmask:0xf dim:SQ_RSRC_IMG_2D
            s_mov_b64 exec, s[4:5]
            s_cbranch_execz BB2
            s_waitcnt vmcnt(0)
            exp mrt1 v0, v1, v2, v3 done vm
            s_endpgm
            BB2:
            exp null off, off, off, off done vm
            s_endpgm
        "#]],
    );
}

#[test]
fn a_terminated_wave_still_exports() {
    let body = "1 %4 = flt %2.x, %2.y
        @terminate_if (%4)
        32x2 %5 = load_const (0x1, 0xffffffff)
        32 %6 = mov %2.x
        32x3 %7 = mov %2.xyy
        32x4 %9 = (float32)txl %7 (coord), %6 (comparator), %5 (offset), %6 (lod), 0 (texture), 0 (sampler), 2D";
    check(
        "FRAGMENT",
        &format!("{COORDINATES}\n{body}\n{COLOUR}"),
        expect![[r#"
            s_mov_b32 m0, s2
            v_interp_p1_f32_e32 v2, v0, attr3.z
            v_interp_p1_f32_e32 v0, v0, attr3.w
            v_interp_p2_f32_e32 v2, v1, attr3.z
            v_interp_p2_f32_e32 v0, v1, attr3.w
            v_cmpx_nlt_f32_e32 v2, v0
            s_cbranch_execz BB2
            s_load_dword s0, s[0:1], 0x84
            s_movk_i32 s1, 0x8000
            s_waitcnt lgkmcnt(0)
            s_clause 0x1
            s_load_dwordx8 s[4:11], s[0:1], 0x0
            s_load_dwordx4 s[0:3], s[0:1], 0x20
            v_rndne_f32_e32 v1, v0
            v_mov_b32_e32 v3, 0x3f01
            s_waitcnt lgkmcnt(0)
            image_sample_c_l_o v[0:3], [v3, v2, v2, v0, v1, v2], s[4:11], s[0:3] dmask:0xf dim:SQ_RSRC_IMG_2D_ARRAY
            s_waitcnt vmcnt(0)
            exp mrt1 v0, v1, v2, v3 done vm
            s_endpgm
            BB2:
            exp null off, off, off, off done vm
            s_endpgm
        "#]],
    );
}

#[test]
fn an_atomic_outlives_the_null_export_of_its_result() {
    let body = "32x4 %1 = @load_scalar_arg_amd (base=1)
        32 %2 = @load_vector_arg_amd (base=5)
        32 %3 = @ssbo_atomic (%1, %0, %2) (access=none, atomic_op=iadd)
        32 %4 = @shared_atomic (%2, %2) (base=0, atomic_op=xchg)
        32 %5 = @load_shared (%2) (base=4, align_mul=4, align_offset=0)
        32 %6 = imul %3, %3
        32x4 %7 = vec4 %3, %4, %5, %6
        @export_amd (%7) (target=9, enabled_channels=0, flags=6)";
    check(
        "FRAGMENT",
        body,
        expect![[r#"
            s_mov_b64 s[0:1], s[2:3]
            s_mov_b64 s[2:3], s[4:5]
            buffer_atomic_add v0, off, s[0:3], 0
            ds_wrxchg_rtn_b32 v0, v0, v0
            exp null off, off, off, off done vm
            s_endpgm
        "#]],
    );
}

#[test]
fn input_and_output_variables() {
    let variables = "decl_var shader_in INTERP_MODE_FLAT none float level (VARYING_SLOT_VAR3.y, 0, 0)
        decl_var shader_in INTERP_MODE_NOPERSPECTIVE none float shade (VARYING_SLOT_VAR5.z, 0, 0)
        decl_var shader_out INTERP_MODE_NONE none float colour (FRAG_RESULT_DATA2.x, 0, 0)";
    let body = "32 %0 = deref_var &level (shader_in float)\n32 %1 = @load_deref (%0) (access=none)
        32 %2 = deref_var &shade (shader_in float)\n32 %3 = @load_deref (%2) (access=none)
        32 %4 = fsub %1, %3
        32 %5 = deref_var &colour (shader_out float)\n@store_deref (%5, %4) (wrmask=x, access=none)";
    expect![[r#"
        s_mov_b32 m0, s2
        v_interp_mov_f32_e32 v2, p0, attr0.y
        v_interp_p1_f32_e32 v0, v0, attr1.z
        v_interp_p2_f32_e32 v0, v1, attr1.z
        v_sub_f32_e32 v0, v2, v0
        exp mrt2 v0, off, off, off done vm
        s_endpgm
    "#]]
    .assert_eq(&listing(&shader("FRAGMENT", variables, body)));
}

#[test]
fn constant_data_indexed_by_a_per_primitive_input() {
    let body = "32 %1 = @load_per_primitive_input (%0) (base=2, component=1, dest_type=uint32)
        32x4 %9 = @load_constant (%1) (base=32, range=64, align_mul=16, align_offset=0)";
    check(
        "FRAGMENT",
        &format!("{body}\n{COLOUR}"),
        expect![[r#"
            s_load_dwordx2 s[0:1], s[0:1], 0x8
            s_mov_b32 m0, s2
            v_interp_mov_f32_e32 v0, p0, attr2.y
            s_waitcnt lgkmcnt(0)
            global_load_dwordx4 v[0:3], v0, s[0:1] offset:32
            s_waitcnt vmcnt(0)
            exp mrt1 v0, v1, v2, v3 done vm
            s_endpgm
        "#]],
    );
}

#[test]
fn the_viewport_shares_a_channel_with_the_layer() {
    let store = |value, base, slot| {
        format!("@store_output ({value}, %0) (base={base}, wrmask=x, component=0, io location=VARYING_SLOT_{slot})\n")
    };
    let start =
        "32 %1 = @load_instance_id\n32 %2 = @load_vertex_id_zero_base\n".to_owned() + &store("%0", 0, "POS slots=1");
    let viewport = store("%1", 1, "VIEWPORT slots=1 no_varying");
    check(
        "VERTEX",
        &format!("{start}{viewport}"),
        expect![[r#"
            s_setprio 0x3
            v_mov_b32_e32 v1, 0
            v_lshlrev_b32_e32 v0, 16, v0
            exp pos0 v1, off, off, off
            exp pos1 off, off, v0, off done
            s_endpgm
        "#]],
    );
    check(
        "VERTEX",
        &format!("{start}{viewport}{}", store("%2", 2, "LAYER slots=1")),
        expect![[r#"
            s_setprio 0x3
            v_mov_b32_e32 v5, 0
            v_mov_b32_e32 v6, 0
            v_mov_b32_e32 v2, 0
            v_mov_b32_e32 v6, v0
            v_mov_b32_e32 v5, v1
            v_lshl_or_b32 v5, v6, 16, v5
            exp pos0 v2, off, off, off
            exp pos1 off, off, v5, off done
            exp param0 v1, off, off, off
            s_endpgm
        "#]],
    );
}

#[test]
fn many_scattered_addresses_never_follow_a_write_of_exec() {
    let body = "32x4 %3 = (float32)txl %2 (coord), %0 (lod), 0 (texture), 0 (sampler), 2D
        32x2 %4 = mov %3.yx
        32x2 %5 = mov %3.wz
        1 %6 = flt %3.x, %3.y
        if %6 {
        block b1:
        @store_shared (%0, %0) (base=0)
        } else {
        block b2:
        }
        block b3:
        32x4 %9 = (float32)txd %2 (coord), %4 (ddx), %5 (ddy), 0 (texture), 0 (sampler), 2D";
    let listing =
        listing(&shader("FRAGMENT", "", &format!("32 %0 = load_const (0x0)\n{COORDINATES}\n{body}\n{COLOUR}")));
    let lines: Vec<_> = listing.lines().collect();
    let sample = lines.iter().position(|line| line.starts_with("image_sample_d")).unwrap();
    assert!(lines[sample].contains("], [v") && lines[sample - 2].starts_with("s_mov_b64 exec"), "{listing}");
    assert_eq!(lines[sample - 1], "s_nop 0x0");
}
