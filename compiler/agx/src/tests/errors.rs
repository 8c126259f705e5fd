//! What cannot be compiled says so, with the instruction and its line.

use expect_test::expect;

use super::{shader, try_compile};

#[test]
fn refusals() {
    let store = "\n@store_ssbo (%9, %0, %0) (wrmask=x, access=none, align_mul=8, align_offset=0)";
    let cases = [
        ("COMPUTE", "32 %9 = @load_ray_flags"),
        ("COMPUTE", "32 %1 = @load_subgroup_invocation\n64 %9 = u2f64 %1"),
        ("COMPUTE", "32 %9 = @load_vertex_id"),
        ("COMPUTE", "32 %9 = @load_preamble (base=511)"),
        ("COMPUTE", "32 %9 = @load_ssbo (%0, %0) (access=atomic, align_mul=2, align_offset=0)"),
        ("COMPUTE", "64 %1 = undefined\n64 %9 = @ssbo_atomic (%0, %0, %1) (access=none, atomic_op=iadd)"),
        ("COMPUTE", "32 %9 = @load_shared (%0) (bas=4, align_mul=4, align_offset=0)"),
        ("COMPUTE", "32 %9 = @load_shared (%0) (base=0, offset_shift=2, align_mul=4, align_offset=0)"),
        ("COMPUTE", "32 %9 = @load_ssbo (%0, %0) (access=is-swizzled-amd, align_mul=4, align_offset=0)"),
        (
            "COMPUTE",
            "64 %1 = undefined\n32 %9 = @load_agx (%1, %0) (access=none, base=7, format=r32_uint, sign_extend=0)",
        ),
        (
            "VERTEX",
            "32 %9 = mov %0\n@store_output (%0, %0) (base=0, wrmask=x, component=0, io location=VARYING_SLOT_VAR0 slots=1, xfb(component=0 buffer=0 offset=0))",
        ),
        ("FRAGMENT", "32 %9 = @load_input (%0) (base=0, component=0, io location=VARYING_SLOT_VAR0 slots=1 perview)"),
        ("FRAGMENT", "32 %9 = (float32)tex %0 (coord), 0 (texture), 0 (sampler), backend_flags=0x2, 1D"),
        (
            "FRAGMENT",
            "32 %1 = load_const (0x8)\n32 %9 = (float32)tex %0 (coord), %1 (offset), 0 (texture), 0 (sampler), 1D",
        ),
        ("COMPUTE", "32 %9 = @load_scratch (%0) (align_mul=4, align_offset=0)"),
        ("FRAGMENT", "32x2 %1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)\n32 %9 = fneg %1.x"),
        ("FRAGMENT", "32x4 %1 = (float32)tex %0 (coord), 0 (texture), 0 (sampler)\n32 %9 = mov %1.x"),
        (
            "FRAGMENT",
            "32 %1 = @bindless_image_agx (%0) (desc_set=16)\n32 %9 = (int32)txs %0 (lod), %1 (texture_handle), 1D",
        ),
        ("FRAGMENT", "32 %9 = @load_exported_agx (base=0)"),
        ("MESH", "32 %9 = inot %0"),
    ];
    let refusal = |(stage, body)| {
        let error = try_compile(&shader(stage, "", &format!("32 %0 = load_const (0x0)\n{body}{store}"))).unwrap_err();
        format!("{:?}: {error}\n", error.line)
    };
    expect![[r#"
        Some(6): `load_ray_flags` is not supported on this target
        Some(7): `u2f64` on 32-bit values is not supported on this target
        Some(6): `load_vertex_id` needs a vertex shader
        Some(6): `load_preamble` has a base that is misaligned or past the last uniform
        Some(6): `load_ssbo` cannot be atomic without being aligned
        Some(7): `ssbo_atomic` is not supported on 64-bit values
        Some(6): `load_shared` has `bas=4`, which is not understood
        Some(6): `load_shared` has `offset_shift=2`, which is not supported here
        Some(6): `load_ssbo` has `access=is-swizzled-amd`, which is not supported here
        Some(7): `load_agx` has its `base` out of range
        Some(7): `store_output` has `xfb(component=0 buffer=0 offset=0)`, which is not supported here
        Some(6): `load_input` has `perview`, which is not supported here
        Some(6): `tex` is not supported with `backend_flags`
        Some(7): `tex` has an offset outside the hardware's -8 to 7
        Some(6): `load_scratch` needs a `scratch:` size in the header, and cannot be in a preamble
        Some(6): `load_barycentric_pixel` cannot be used as a number
        Some(6): `tex` needs the dimension of its texture, such as `2D`
        Some(7): `txs` needs a descriptor, which is out of reach once Asahi has placed the texture
        Some(6): `load_exported_agx` cannot arrive in the registers from r0
        None: mesh shaders are not supported on this target
    "#]]
    .assert_eq(&cases.map(refusal).concat());
}

#[test]
fn shaders_that_cannot_run() {
    let refusal = |stage, header, body| try_compile(&shader(stage, header, body)).unwrap_err().message;
    assert_eq!(
        refusal("COMPUTE", "workgroup_size: 64, 64, 1", ""),
        "a workgroup has at most 1024 threads, not 64x64x1"
    );
    assert_eq!(refusal("VERTEX", "", "halt"), "`halt` is not supported on this target");
}

#[test]
fn a_float_mode_that_the_hardware_lacks_is_refused_where_it_matters() {
    let outcome = |(mode, bits): (u32, u8)| {
        let body = format!(
            "32 %0 = load_const (0x0)\n{bits} %1 = @load_ssbo (%0, %0) (access=none, align_mul=4, align_offset=0)
             {bits} %2 = fmul %1, %1\n@store_ssbo (%2, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)"
        );
        let header = format!("min_subgroup_size: 32\nfloat_controls_execution_mode: {mode:#010x}");
        try_compile(&shader("COMPUTE", &header, &body)).map_or_else(|error| error.message, |_| "fine".into()) + "\n"
    };
    let (keep_32, flush_16, flush_32, truncate_32) = (0x2, 0x8, 0x10, 0x400);
    let cases = [(keep_32, 32), (keep_32, 16), (flush_16, 16), (flush_32, 32), (truncate_32, 32), (truncate_32, 16)];
    expect![[r#"
        `fmul` cannot keep 32-bit denormals on this target, as `float_controls_execution_mode` demands
        fine
        `fmul` cannot flush 16-bit denormals on this target, as `float_controls_execution_mode` demands
        fine
        `fmul` cannot round toward zero on this target, as `float_controls_execution_mode` demands
        fine
    "#]]
    .assert_eq(&cases.map(outcome).concat());
}
