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
        ("COMPUTE", "32 %9 = @load_ssbo (%0, %0) (access=none, align_mul=2, align_offset=0)"),
        ("COMPUTE", "32 %9 = @ssbo_atomic (%0, %0, %0) (access=none, atomic_op=fadd)"),
        ("COMPUTE", "32 %1 = @load_subgroup_invocation\n32 %9 = @reduce (%1) (reduction_op=imul, cluster_size=0)"),
        ("COMPUTE", "32 %9 = @load_scratch (%0) (align_mul=4, align_offset=0)"),
        ("FRAGMENT", "32x2 %1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)\n32 %9 = fneg %1.x"),
        ("FRAGMENT", "32x4 %1 = (float32)tex %0 (coord), 0 (texture), 0 (sampler)\n32 %9 = mov %1.x"),
        ("FRAGMENT", "32 %9 = (int32)txs %0 (lod), 0 (texture), 1D"),
        ("FRAGMENT", "32 %9 = @load_exported_agx (base=0)"),
        ("GEOMETRY", "32 %9 = inot %0"),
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
        Some(6): `load_ssbo` must be aligned to 4 bytes
        Some(6): `ssbo_atomic` is not supported with `fadd`
        Some(7): `reduce` is not supported with `imul`
        Some(6): `load_scratch` needs a `scratch:` size in the header, and cannot be in a preamble
        Some(6): `load_barycentric_pixel` cannot be used as a number
        Some(6): `tex` needs the dimension of its texture, such as `2D`, and not a buffer
        Some(6): `txs` is not supported on this target
        Some(6): `load_exported_agx` cannot arrive in the registers from r0
        None: cannot compile a geometry shader for this target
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
