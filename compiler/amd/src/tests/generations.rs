//! What differs between the generations.

use expect_test::{Expect, expect};
use nir_backend::{Stages, Target};
use nir_eval::equiv::Verdict;
use nir_eval::machine::{Part, verify};

use super::{compile_for, listing_for, shader, try_compile_for, try_parse};
use crate::Generation::{self, *};
use crate::{Chip, Listing, ListingLine};

const LATER: [Generation; 2] = [Rdna3, Rdna4];

fn text(stage: &str, body: &str) -> String {
    let header = if stage == "COMPUTE" { "workgroup_size: 16, 4, 2" } else { "" };
    shader(stage, header, &format!("32 %0 = load_const (0x0)\n{body}"))
}

/// The instructions that have `part` in them, a generation a line.
fn check_code(text: &str, part: &str, expected: Expect) {
    let line = |generation| {
        let code = listing_for(generation, text);
        code.lines().filter(|line| line.contains(part)).map(str::trim).collect::<Vec<_>>().join("; ") + "\n"
    };
    expected.assert_eq(&Generation::ALL.map(line).concat());
}

fn check_verified(generation: Generation, text: &str) {
    let (source, compilation) = (try_parse(text).unwrap(), compile_for(generation, text));
    let code = Chip::new(generation).load(source.shader(), &compilation).unwrap();
    let verdict = verify(&[Part { shader: source.shader(), first_line: 0 }], &*code, &|| false).verdict;
    assert!(matches!(verdict, Verdict::NoDifference { .. }), "{verdict:?} in\n{}", compilation.listing);
}

#[test]
fn ids_come_from_each_generations_registers() {
    let body = "32x3 %1 = @load_global_invocation_id
        32 %2 = @load_subgroup_id
        32x4 %3 = vec4 %1.x, %1.y, %1.z, %2
        32 %4 = @load_local_invocation_index
        32 %5 = load_const (0x4)
        32 %6 = ishl %4, %5
        @store_ssbo (%3, %0, %6) (wrmask=xyzw, access=none, align_mul=16, align_offset=0)";
    let text = text("COMPUTE", body);
    let notes = Generation::ALL.map(|generation| {
        check_verified(generation, &text);
        let listing = compile_for(generation, &text).listing.to_string();
        listing.lines().filter(|line| line.starts_with("; ") && line.contains(" = ")).collect::<Vec<_>>().join(" ")
            + "\n"
    });
    expect![[r#"
        ; s2 = argument 1 ; s3 = workgroup id x ; s4 = workgroup id y ; s5 = workgroup id z ; s6 = wave info ; v0 = local id x ; v1 = local id y ; v2 = local id z
        ; s0 = descriptor set 0 ; s1 = workgroup id x ; s2 = workgroup id y ; s3 = workgroup id z ; s4 = wave info ; v0 = local id x, y and z
        ; s0 = descriptor set 0 ; ttmp8 = wave info ; ttmp9 = workgroup id x ; ttmp7 = workgroup id y and z ; v0 = local id x, y and z
    "#]].assert_eq(&notes.concat());
}

#[test]
fn an_atomic_with_an_unused_result_stays() {
    let body = "32 %1 = @load_local_invocation_index
        32 %2 = @ssbo_atomic (%0, %0, %1) (access=none, atomic_op=iadd)
        64 %3 = load_const (0x1000)
        32 %4 = @global_atomic (%3, %1) (atomic_op=umax)";
    check_code(
        &text("COMPUTE", body),
        "atomic",
        expect![[r#"
            buffer_atomic_add v0, off, s[0:3], 0; global_atomic_umax v1, v0, s[0:1]
            buffer_atomic_add_u32 v0, off, s[0:3], 0; global_atomic_max_u32 v3, v0, s[0:1]
            buffer_atomic_add_u32 v0, off, s[0:3], null scope:SCOPE_DEV; global_atomic_max_u32 v3, v0, s[0:1] scope:SCOPE_DEV
        "#]],
    );
}

#[test]
fn coherent_accesses_pass_the_caches() {
    let body = "32 %1 = @load_ssbo (%0, %0) (access=coherent, align_mul=4, align_offset=0)
        32 %2 = @load_ssbo (%0, %1) (access=volatile, align_mul=4, align_offset=0)
        @store_ssbo (%1, %0, %0) (wrmask=x, access=coherent|cp-ge-coherent-amd, align_mul=4, align_offset=0)";
    check_code(
        &text("COMPUTE", body),
        "buffer_",
        expect![[r#"
        buffer_load_dword v0, off, s[0:3], 0 glc dlc; buffer_load_dword v1, v0, s[0:3], 0 offen glc dlc; buffer_store_dword v0, off, s[0:3], 0 glc
        buffer_load_b32 v0, off, s[0:3], 0 glc; buffer_load_b32 v1, v0, s[0:3], 0 offen glc; buffer_store_b32 v0, off, s[0:3], 0
        buffer_load_b32 v0, off, s[0:3], null scope:SCOPE_DEV; buffer_load_b32 v1, v0, s[0:3], null offen scope:SCOPE_DEV; buffer_store_b32 v0, off, s[0:3], null scope:SCOPE_SYS
    "#]],
    );
}

#[test]
fn barriers_are_split_on_rdna4() {
    let barrier = "@barrier (execution_scope=WORKGROUP, memory_scope=DEVICE, mem_semantics=ACQ|REL, mem_modes=ssbo)";
    check_code(
        &text("COMPUTE", barrier),
        "barrier",
        expect![[r#"
        s_barrier
        s_barrier
        s_barrier_signal -1; s_barrier_wait 0xffff
    "#]],
    );
    check_code(
        &text("COMPUTE", barrier),
        "_inv",
        expect![[r#"
        buffer_gl1_inv; buffer_gl0_inv
        buffer_gl1_inv; buffer_gl0_inv
        global_inv scope:SCOPE_DEV
    "#]],
    );
}

#[test]
fn uniform_floats_are_scalar_on_rdna4() {
    let body = "32x3 %1 = @load_ubo (%0, %0) (access=none, align_mul=16, align_offset=0, range_base=0, range=12)
        32 %2 = fmul %1.x, %1.y
        32 %3 = fadd %2, %1.z
        32 %4 = frcp %3
        @store_ssbo (%4, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)";
    check_code(
        &text("COMPUTE", body),
        "_f32",
        expect![[r#"
            v_mul_f32_e64 v0, s4, s5; v_add_f32_e32 v0, s6, v0; v_rcp_f32_e32 v0, v0
            v_mul_f32_e64 v0, s4, s5; v_add_f32_e32 v0, s6, v0; v_rcp_f32_e32 v0, v0
            s_fmac_f32 s6, s4, s5; v_s_rcp_f32 s6, s6
        "#]],
    );
}

const INPUTS: &str = "32x2 %1 = @load_barycentric_pixel (interp_mode=0)
    32x2 %2 = @load_interpolated_input (%1, %0) (base=3, component=2, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)
    32 %3 = @load_input (%0) (base=1, component=1, dest_type=float32, io location=VARYING_SLOT_VAR1 slots=1)";

/// The terms of an attribute go to inactive lanes too, which still need their own values.
#[test]
fn inputs_are_interpolated_in_any_control_flow() {
    let input = "@load_interpolated_input (%1, %0) (base=2, component=0, dest_type=float32, io location=VARYING_SLOT_VAR2 slots=1)";
    let body = format!(
        "{INPUTS}
        1 %4 = flt %2.x, %2.y
        if %4 {{
        block b1:
        32 %5 = {input}
        }} else {{
        block b2:
        32 %6 = fmul %2.x, %3
        }}
        block b3:
        32 %7 = phi b1: %5, b2: %6
        1 %8 = flt %3, %2.y
        @terminate_if (%8)
        32 %9 = {}
        32x2 %10 = vec2 %7, %9
        @store_output (%10, %0) (base=0, wrmask=xy, component=0, io location=FRAG_RESULT_DATA0 slots=1)",
        input.replace("component=0", "component=1")
    );
    Generation::ALL.into_iter().for_each(|generation| check_verified(generation, &text("FRAGMENT", &body)));
}

#[test]
fn parameters_go_through_the_attribute_ring() {
    let body =
        "32x4 %1 = @load_input (%0) (base=0, component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC0 slots=1)
        @store_output (%1, %0) (base=0, wrmask=xyzw, component=0, io location=VARYING_SLOT_POS slots=1)
        @store_output (%1, %0) (base=1, wrmask=xz, component=0, io location=VARYING_SLOT_VAR0 slots=1)
        @store_output (%1, %0) (base=2, wrmask=xyzw, component=0, io location=VARYING_SLOT_VAR3 slots=1)";
    let text = text("VERTEX", body);
    for generation in LATER {
        check_verified(generation, &text);
        let code = listing_for(generation, &text);
        assert!(code.matches("buffer_store_b128").count() == 2 && !code.contains("param"), "{code}");
    }
}

#[test]
fn two_colours_are_interleaved() {
    for channels in ["wrmask=xyw", "enabled_channels=11"] {
        let body = format!(
            "{INPUTS}
            32x4 %4 = vec4 %2.x, %2.y, %0, %3
            32x4 %5 = vec4 %3, %0, %2.y, %2.x
            @export_dual_src_blend_amd (%4, %5) ({channels})"
        );
        LATER.into_iter().for_each(|generation| check_verified(generation, &text("FRAGMENT", &body)));
    }
}

#[test]
fn a_second_source_is_verified_however_it_is_named() {
    for (first, second) in [("DATA0", "DATA0 slots=1 dualsrc"), ("COLOR", "DUAL_SRC_BLEND slots=1")] {
        let body = format!(
            "{INPUTS}
            1 %4 = flt %3, %2.y
            @demote_if (%4)
            @store_output (%2, %0) (base=0, wrmask=xy, component=0, io location=FRAG_RESULT_{first} slots=1)
            @store_output (%2, %0) (base=1, wrmask=xy, component=1, io location=FRAG_RESULT_{second})"
        );
        let text = text("FRAGMENT", &body);
        for generation in Generation::ALL {
            check_verified(generation, &text);
            assert_eq!(listing_for(generation, &text).contains("dual_src_blend1"), generation > Rdna2);
        }
    }
}

#[test]
fn colours_are_computed_into_their_halves_unless_a_half_is_rounded() {
    for (alpha, is_mixed) in [("32 %8 = mov %3", true), ("16 %7 = f2f16 %3\n32 %8 = u2u32 %7", false)] {
        let body = format!(
            "{INPUTS}
            32 %4 = fmul %2.x, %2.y
            32 %5 = ffma %2.x, %3, %2.y
            32 %6 = pack_half_2x16_rtz_split %4, %5
            {alpha}
            32x4 %9 = vec4 %6, %8, %0, %0
            @export_amd (%9) (target=0, enabled_channels=3, flags=6)"
        );
        let text =
            text("FRAGMENT", &body).replace("@load_barycentric_pixel (interp_mode=0)", "@load_vector_arg_amd (base=4)");
        for generation in Generation::ALL {
            check_verified(generation, &text);
            assert_eq!(listing_for(generation, &text).contains("v_fma_mixhi_f16"), is_mixed);
        }
    }
}

const COMPRESSED: &str = "32x4 %9 = vec4 %3, %3, %0, %0\n@export_amd (%9) (target=0, enabled_channels=15, flags=7)";
const PARAMETER: &str = "32x4 %9 = vec4 %0, %0, %0, %0\n@export_amd (%9) (target=32, enabled_channels=15, flags=0)";
const TRAP: &str = "32 %1 = @load_ttmp_register_amd (base=9)
    @store_ssbo (%1, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)";
const RING: &str = "32x4 %1 = @load_scalar_arg_amd (base=1)
    @store_buffer_amd (%1, %1, %0, %0, %0) (base=0, wrmask=xyzw, mem_modes=shader_out, access=coherent|is-swizzled-amd, align_mul=16, align_offset=0)";

#[test]
fn another_generations_nir_is_named_or_refused() {
    let cases = [
        (text("FRAGMENT", INPUTS), Rdna2..=Rdna4),
        (text("FRAGMENT", &format!("{INPUTS}\n{COMPRESSED}")), Rdna2..=Rdna2),
        (text("VERTEX", PARAMETER), Rdna2..=Rdna2),
        (text("VERTEX", RING), Rdna3..=Rdna4),
        (text("COMPUTE", TRAP), Rdna4..=Rdna4),
    ];
    let mut said = String::new();
    for (text, own) in &cases {
        assert_eq!(Generation::lowered_for(try_parse(text).unwrap().shader()), *own);
        for generation in Generation::ALL {
            let remark = match try_compile_for(generation, text) {
                Ok(it) => it.listing.lines.into_iter().map(|line| line.text).find(|line| line.contains("lowered")),
                Err(error) => Some(error.message),
            };
            assert_eq!(remark.is_none(), own.contains(&generation));
            said.extend(remark.map(|remark| remark + "\n"));
        }
    }
    expect![[r#"
        ; This NIR was lowered for gfx1030. On gfx1100 the driver would lower the shader differently.
        ; This NIR was lowered for gfx1030. On gfx1201 the driver would lower the shader differently.
        `export_amd` as lowered for gfx1030, to a parameter, is not supported on this target
        `export_amd` as lowered for gfx1030, to a parameter, is not supported on this target
        ; This NIR was lowered for gfx1100 or gfx1201. On gfx1030 the driver would lower the shader differently.
        `load_ttmp_register_amd` as lowered for gfx1201 is not supported on this target
        `load_ttmp_register_amd` as lowered for gfx1201 is not supported on this target
    "#]]
    .assert_eq(&said);
    check_verified(Rdna4, &cases[1].0);
}

#[test]
fn the_dump_places_the_arguments() {
    let body = "32 %1 = @load_scalar_arg_amd (base=2)
        32 %2 = @load_vector_arg_amd (base=4)
        32x4 %3 = vec4 %1, %2, %0, %0
        @export_amd (%3) (target=12, enabled_channels=15, flags=2)";
    let source = try_parse(&text("VERTEX", body)).unwrap();
    let end = ListingLine { bytes: 0xbfb0_0000u32.to_le_bytes().into(), text: "s_endpgm".into() };
    let arguments = "s2: %1:s[0-1], s4: %2:s[4-7], s1: %3:s[8], v2: %4:v[0-1], v1: %5:v[2]".into();
    let dump = Listing { lines: vec![end], arguments, ..Listing::default() };
    let notes = [Rdna3, Rdna2].map(|generation| {
        let listing = Chip::beside(generation, &dump).compile(source.shader(), &mut Stages::default()).unwrap().listing;
        listing
            .lines
            .iter()
            .skip(1)
            .filter(|line| line.text.starts_with(';'))
            .map(|it| it.text.clone() + "\n")
            .collect::<String>()
    });
    expect![[r#"
        ; The numbered arguments are where the dump's `p_startpgm` has them:
        ; s8 = argument 2
        ; v2 = argument 4
        ; This NIR was lowered for gfx1100. On gfx1030 the driver would lower the shader differently.
        ; The text does not fix the argument registers. This is our assignment:
        ; s3 = argument 2
        ; v0 = argument 4
    "#]]
    .assert_eq(&notes.concat());
}

#[test]
fn rays_and_their_stack() {
    let body = "32x4 %1 = @load_scalar_arg_amd (base=1)
        32x3 %2 = @load_vector_arg_amd (base=2)
        32x3 %3 = @load_vector_arg_amd (base=3)
        32x2 %4 = @load_vector_arg_amd (base=4)
        32 %5 = @load_vector_arg_amd (base=5)
        32x16 %6 = @bvh8_intersect_ray_amd (%1, %4, %0, %5, %2, %3, %5)
        32x8 %7 = mov %6.abcdefgh
        32x2 %8 = @bvh_stack_rtn_amd (%5, %0, %7) (stack_size=16)
        32x4 %9 = vec4 %6.k, %2.x, %8.x, %5
        @export_amd (%9) (target=12, enabled_channels=15, flags=2)";
    // LLVM 19 lacks these, so the listing is not kept for it.
    let source = try_parse(&text("VERTEX", body)).unwrap();
    let listing = Chip::new(Rdna4).compile(source.shader(), &mut Stages::default()).unwrap().listing;
    let code: String =
        listing.lines.iter().filter(|line| line.text.contains("_bvh")).map(|line| line.text.clone() + "\n").collect();
    expect![[r#"
        image_bvh8_intersect_ray v[13:22], [v[6:7], v[8:9], v[10:12], v[3:5], v8], s[0:3]
        s_wait_bvhcnt 0x0
        ds_bvh_stack_push8_pop1_rtn_b32 v1, v2, v1, v[13:20] offset:16
    "#]]
    .assert_eq(&code);
    let error = try_compile_for(Rdna3, &text("VERTEX", body)).unwrap_err();
    expect!["`bvh8_intersect_ray_amd` in a form that needs `image_bvh8_intersect_ray` is not supported on this target"]
        .assert_eq(&error.message);
}
