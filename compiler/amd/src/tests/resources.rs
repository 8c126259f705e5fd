//! Resources that differ between lanes, typed buffers, and images with 16-bit operands.

use expect_test::expect;

use super::stages::{check_mnemonics, verified, verify_against};
use super::{Kernel, shader};
use crate::Generation;

const COLOR: &str = "base=0, component=0, io location=FRAG_RESULT_DATA0 slots=1";

/// `%2` has four floats, `%3` an image's descriptor and `%4` a sampler's or a buffer's. `%20` is exported.
fn fragment(body: &str) -> String {
    let start = "32 %0 = load_const (0x0)\n32x2 %1 = @load_barycentric_pixel (interp_mode=1)
        32x4 %2 = @load_interpolated_input (%1, %0) (base=0, component=0, io location=VARYING_SLOT_VAR0 slots=1)
        32 %5 = @load_subgroup_invocation";
    let descriptors = "32x8 %3 = @load_scalar_arg_amd (base=4)\n32x4 %4 = @load_scalar_arg_amd (base=5)";
    shader("FRAGMENT", "", &format!("{start}\n{descriptors}\n{body}\n@store_output (%20, %0) ({COLOR})"))
}

#[test]
fn each_lane_reads_its_own_buffer() {
    for wave in [32, 64] {
        let mut kernel = Kernel::new(wave, 96);
        let (random, access) = (kernel.input(32, 0, false), "access=non-uniform, align_mul=4, align_offset=0");
        let binding = kernel.define(32, format!("iand {random}, %1"));
        kernel.output(32, "%2", 1);
        let offset = kernel.offset(1, false);
        let loaded = kernel.define(32, format!("@load_ssbo ({binding}, {offset}) ({access})"));
        kernel.output(32, &loaded, 2);
        let old = kernel
            .define(32, format!("@ssbo_atomic ({binding}, {offset}, {random}) (access=non-uniform, atomic_op=iadd)"));
        kernel.output(32, &old, 3);
        kernel.check(wave.into());
    }
}

#[test]
fn a_quad_keeps_its_derivatives_over_different_textures() {
    verified(&fragment(
        "32 %6 = load_const (0x3)\n32 %7 = umod %5, %6\n32x2 %8 = mov %2.xy
         32x4 %20 = (float32)tex %8 (coord), %7 (texture_offset), %7 (sampler_offset), 0 (texture), 0 (sampler), \
         texture non-uniform, sampler non-uniform, 2D",
    ));
}

#[test]
fn addresses_gradients_and_texels_stay_halves() {
    let (halves, handles) = (
        "16x4 %6 = f2f16 %2\n16x3 %7 = mov %6.xyz\n16x3 %8 = mov %6.wzy\n16 %9 = mov %6.w",
        "%3 (texture_handle), %4 (sampler_handle)",
    );
    let integers = "16 %6 = u2u16 %5\n16x4 %7 = vec4 %6, %6, %6, %6\n16x3 %8 = mov %7.xyz\n16x4 %9 = f2f16 %2";
    let image = "image_dim=3D, image_array=false, format=none, access=none, range_base=0";
    let texts = [
        format!("{halves}\n16x4 %20 = (float16)txb {handles}, %7 (coord), %9 (bias), 0 (texture), 0 (sampler), 3D"),
        format!(
            "{halves}\n32x4 %20 = (float32)txd {handles}, %7 (coord), %8 (ddx), %7 (ddy), %9 (min_lod), 0 (texture), 0 (sampler), 3D"
        ),
        format!("{integers}\n16x4 %20 = (uint16)txf %3 (texture_handle), %8 (coord), %6 (lod), 0 (texture), 3D"),
        format!("{integers}\n16x4 %20 = (float16)txf %4 (texture_handle), %5 (coord), 0 (texture), Buf"),
        format!("{integers}\n@bindless_image_store (%3, %7, %6, %9, %6) ({image}, src_type=float16)\n32 %20 = mov %5"),
    ];
    texts.iter().for_each(|body| verified(&fragment(body)));
    let all = texts.map(|body| super::listing(&fragment(&body))).concat();
    let suffixes = |line: &str| {
        line.split_whitespace()
            .filter(|word| word.contains("16") && !word.contains(['[', ',']))
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    expect![[r#"
        a16 d16
        image_sample_d_cl_g16 a16
        a16 d16
        buffer_load_format_d16_xyzw
        a16 d16
    "#]]
    .assert_eq(
        &all.lines()
            .filter(|line| line.contains("image_") || line.contains("buffer_"))
            .map(suffixes)
            .collect::<String>(),
    );
}

#[test]
fn gradients_follow_a_direction_onto_each_face_of_a_cube() {
    // Vulkan's table: for each face, the major axis, its sign, and the coordinates with their signs.
    let faces = [
        ('x', 1.0, [('z', -1.0), ('y', -1.0)]),
        ('x', -1.0, [('z', 1.0), ('y', -1.0)]),
        ('y', 1.0, [('x', 1.0), ('z', 1.0)]),
        ('y', -1.0, [('x', 1.0), ('z', -1.0)]),
        ('z', 1.0, [('x', 1.0), ('y', -1.0)]),
        ('z', -1.0, [('x', -1.0), ('y', -1.0)]),
    ];
    let vector = |number: u32, parts: &[f32]| {
        let words: Vec<_> = parts.iter().map(|part| format!("{:#x}", part.to_bits())).collect();
        format!("32x{} %{number} = load_const ({})\n", parts.len(), words.join(", "))
    };
    let sample = |dimension| {
        format!("32x4 %20 = (float32)txd %6 (coord), %7 (ddx), %8 (ddy), 0 (texture), 0 (sampler), {dimension}")
    };
    let slopes = [[0.5, 0.25, -1.0], [-0.125, 2.0, 0.75]];
    for (face, (major, sign, across)) in (0u8..).zip(faces) {
        let axis = |name: char| name as usize - 'x' as usize;
        let mut direction = [0.5, -1.0, 1.5];
        direction[axis(major)] = 4.0 * sign;
        let [s, t] = across.map(|(name, sign)| sign * direction[axis(name)] / 8.0);
        let [ddx, ddy] = slopes.map(|slope| {
            let [along_s, along_t] = across.map(|(name, sign)| sign * slope[axis(name)] / 8.0);
            let growth = sign * slope[axis(major)] / 4.0;
            [along_s - s * growth, along_t - t * growth, 0.0]
        });
        let cube = [vector(6, &direction), vector(7, &slopes[0]), vector(8, &slopes[1]), sample("Cube")];
        let flat = [vector(6, &[s + 1.5, t + 1.5, face.into()]), vector(7, &ddx), vector(8, &ddy), sample("3D")];
        verify_against(&fragment(&cube.concat()), &fragment(&flat.concat()));
    }
}

#[test]
fn typed_loads_are_split_where_the_hardware_needs_it() {
    let load = |shape, format, alignment| {
        fragment(&format!(
            "{shape} %20 = @load_typed_buffer_amd (%4, %0, %0, %5) (base=8, mem_modes=shader_in, access=none, format={format}, align_mul={alignment}, align_offset=0)"
        ))
    };
    let texts = [load("32x4", "r8g8b8_snorm", 4), load("16x2", "r16g16_float", 2), load("32x3", "r10g10b10a2_uint", 4)];
    texts.iter().for_each(|text| verified(text));
    assert!(super::listing(&load("64x2", "r64g64_float", 8)).contains("buffer_load_dwordx4"));
    check_mnemonics(
        Generation::Rdna2,
        &texts[0],
        &["tbuffer"],
        expect![[r#"
        tbuffer_load_format_xy 0 format:15 idxen offset:8
        tbuffer_load_format_x 0 format:2 idxen offset:10
    "#]],
    );
    check_mnemonics(
        Generation::Rdna3,
        &texts[1],
        &["tbuffer"],
        expect![[r#"
        tbuffer_load_d16_format_x 0 format:13 idxen offset:8
        tbuffer_load_d16_format_x 0 format:13 idxen offset:10
    "#]],
    );
}

#[test]
fn a_cube_is_projected_once_in_every_release() {
    let sample = "32x3 %6 = mov %2.xyz\n32x4 %20 = (float32)txl %3 (texture_handle), %4 (sampler_handle), %6 (coord), %0 (lod), 0 (texture), 0 (sampler)";
    let old = "source_sha1: {0x0, 0x0, 0x0, 0x0, 0x0}\ndecl_var uniform INTERP_MODE_NONE restrict samplerCube sky (~0, 0, 1)\n";
    let by_index = "32x3 %6 = mov %2.xyz\n32x4 %7 = cube_amd %6\n32x3 %8 = vec3 %7.y, %7.x, %7.w
        32x4 %20 = (float32)txl %8 (coord), %0 (lod), 0 (texture), 0 (sampler), Cube";
    let texts = [
        fragment(sample).replacen("\n\n", &format!("\n{old}"), 1),
        fragment(by_index),
        fragment(&format!("{sample}, Cube")),
    ];
    assert_eq!(texts.map(|text| super::listing(&text).matches("v_cubeid").count()), [1, 1, 0]);
}

#[test]
fn a_pointer_of_the_driver_may_lead_anywhere() {
    for low in [0x7000_0100u32, 0x7100_0000, 0x7200_0000] {
        let address = u64::from(crate::abi::ADDRESS_HIGH) << 32 | u64::from(low);
        verified(&fragment(&format!(
            "64 %6 = load_const ({address:#x})\n32 %20 = @load_global_amd (%6, %0) (base=0, access=none, align_mul=4, align_offset=0)"
        )));
    }
}

#[test]
fn matrices_are_multiplied_in_place() {
    let product = |sums: &str, factor: &str| {
        format!(
            "@cmat_muladd_amd ({factor}, {factor}, {sums}) (saturate=0, neg_lo_amd=1, neg_hi_amd=0, src_base_type=3, src_base_type2=3)"
        )
    };
    let body = format!("16x4 %6 = f2f16 %2\n16x4 %7 = {}\n32x4 %20 = {}", product("%6", "%6"), product("%2", "%7"));
    check_mnemonics(
        Generation::Rdna4,
        &fragment(&body),
        &["wmma"],
        expect![[r#"
        v_wmma_f16_16x16x16_f16 neg_lo:[1,0,0]
        v_wmma_f32_16x16x16_f16 neg_lo:[1,0,0]
    "#]],
    );
}

#[test]
fn queries_and_rarer_accesses() {
    let samples = fragment("32 %20 = (uint32)texture_samples %3 (texture_handle), 0 (texture), 2D-MSAA");
    check_mnemonics(
        Generation::Rdna2,
        &samples,
        &["s_bfe", "s_lshl", "s_cselect"],
        expect![[r#"
        s_bfe_u32 0x40010
        s_lshl_b32 1,
        s_cselect_b32 0
    "#]],
    );
    check_mnemonics(
        Generation::Rdna4,
        &samples,
        &["s_bfe"],
        expect![[r#"
        s_bfe_u32 0x5000f
    "#]],
    );
    let descriptor = fragment("32x8 %6 = (int32)descriptor_amd 2 (texture), 2D\n32 %20 = mov %6.d");
    assert!(super::listing(&descriptor).lines().any(|line| line.contains("s_load_dwordx8") && line.ends_with("0x80")));
    let sparse =
        "32x5 %6 = (float32)txf %4 (texture_handle), %5 (coord), 0 (texture), sparse, Buf\n32x2 %20 = mov %6.ae";
    check_mnemonics(
        Generation::Rdna2,
        &fragment(sparse),
        &["buffer_"],
        expect![[r#"
        buffer_load_format_xyzw 0 idxen tfe
    "#]],
    );
    verified(&fragment(
        "@store_buffer_amd (%2, %4, %0, %0, %5) (base=0, wrmask=xyzw, access=uses-format-amd)\n32 %20 = mov %5",
    ));
    let clock = fragment("32x2 %20 = @shader_clock (memory_scope=DEVICE)");
    check_mnemonics(
        Generation::Rdna3,
        &clock,
        &["sendmsg_rtn", "lgkm"],
        expect![[r#"
        s_sendmsg_rtn_b64 sendmsg(MSG_RTN_GET_REALTIME)
        s_waitcnt lgkmcnt(0)
    "#]],
    );
}
