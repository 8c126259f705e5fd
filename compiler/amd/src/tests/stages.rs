//! Tessellation, geometry, task and mesh shaders, and OpenCL kernels.

use expect_test::{Expect, expect};
use nir_backend::Target;
use nir_eval::Dispatch;
use nir_eval::equiv::Verdict;
use nir_eval::machine::{Part, verify};

use super::{check, compile_for, listing_for, shader, try_compile_for, try_parse};
use crate::{Chip, Generation};

/// Checks on each generation that the code of `compiled` does what `meaning` does.
pub(super) fn verify_against(compiled: &str, meaning: &str) {
    let [source, meaning] = [compiled, meaning].map(|text| try_parse(text).unwrap());
    for generation in Generation::ALL {
        let compilation = compile_for(generation, compiled);
        let code = Chip::new(generation).load(source.shader(), &compilation).unwrap();
        let verdict = verify(&[Part { shader: meaning.shader(), first_line: 0 }], &*code, &|| false).verdict;
        assert!(matches!(verdict, Verdict::NoDifference { .. }), "{verdict:?} in\n{compiled}\n{}", compilation.listing);
    }
}

pub(super) fn verified(text: &str) {
    verify_against(text, text);
}

/// The lines of the listing that have any of `words`, without their registers.
pub(super) fn check_mnemonics(generation: Generation, text: &str, words: &[&str], expected: Expect) {
    let is_register = |word: &&str| {
        word.trim_start_matches('[')
            .strip_prefix(['v', 's'])
            .is_some_and(|rest| rest.starts_with(|it: char| it == '[' || it.is_numeric()))
    };
    let listing = listing_for(generation, text);
    let lines = listing.lines().filter(|line| words.iter().any(|word| line.contains(word)));
    let lines = lines
        .map(|line| line.split_whitespace().filter(|word| !is_register(word)).collect::<Vec<_>>().join(" ") + "\n");
    expected.assert_eq(&lines.collect::<String>());
}

const WAVE64: &str = "api_subgroup_size: 64\nmin_subgroup_size: 64\nmax_subgroup_size: 64";

/// It leaves one value in the data share and another in a register.
const FIRST_HALF: &str = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x2)\n32 %2 = @load_vector_arg_amd (base=12)
    32 %3 = @load_subgroup_invocation\n32 %4 = ishl %3, %1\n@store_shared (%2, %4) (base=0, align_mul=4, align_offset=0)
    32 %5 = imul %2, %2\n@store_output (%5, %0) (base=0, wrmask=x, component=2, io location=VARYING_SLOT_VAR3 slots=1)";
const SECOND_HALF: &str = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x2)\n32 %2 = @load_subgroup_invocation
    32 %3 = ixor %2, %1\n32 %4 = ishl %3, %1\n32 %5 = @load_shared (%4) (base=0, align_mul=4, align_offset=0)
    32 %6 = @load_per_vertex_input (%2, %0) (base=0, component=2, io location=VARYING_SLOT_VAR3 slots=1)
    32x4 %7 = @load_scalar_arg_amd (base=8)\n32 %8 = isub %5, %6
    @store_buffer_amd (%8, %7, %4, %0, %0) (base=0, wrmask=x, access=coherent)";

#[test]
fn two_halves_do_what_the_merged_stages_do() {
    let first = shader("VERTEX", &format!("next_stage: MESA_SHADER_TESS_CTRL\n{WAVE64}"), FIRST_HALF);
    let texts = [first, shader("TESS_CTRL", &format!("tcs_vertices_out: 4\n{WAVE64}"), SECOND_HALF)];
    let sources = texts.each_ref().map(|text| try_parse(text).unwrap());
    for generation in Generation::ALL {
        let (chip, compilations) = (Chip::new(generation), texts.each_ref().map(|text| compile_for(generation, text)));
        let code = chip.load_merged([0, 1].map(|half| (sources[half].shader(), &compilations[half]))).unwrap();
        let parts = sources.each_ref().map(|source| Part { shader: source.shader(), first_line: 0 });
        let verdict = verify(&parts, &*code, &|| false).verdict;
        assert!(matches!(verdict, Verdict::NoDifference { .. }), "{verdict:?}");
        assert!(chip.load(sources[0].shader(), &compilations[0]).is_err(), "half a program proves nothing");
    }
    let control = ["exec", "s_barrier", "ds_", "s_waitcnt", "s_sendmsg"];
    check_mnemonics(
        Generation::Rdna3,
        &texts[0],
        &control,
        expect![[r#"
        s_bfe_u64 exec, -1,
        s_cbranch_execz BB2
        ds_store_b32
        s_waitcnt lgkmcnt(0)
    "#]],
    );
    check_mnemonics(
        Generation::Rdna3,
        &texts[1],
        &control,
        expect![[r#"
        s_barrier
        s_bfe_u64 exec, -1,
        s_cbranch_execz BB2
        ds_load_b32
        s_waitcnt lgkmcnt(0)
    "#]],
    );
}

#[test]
fn an_atomic_with_an_unused_result_stays_in_every_stage() {
    let generic = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %2 = @ssbo_atomic (%0, %0, %1) (access=none, atomic_op=iadd)";
    let lowered = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32x4 %3 = @load_scalar_arg_amd (base=8)
        32 %4 = @load_scalar_arg_amd (base=2)\n1 %5 = @is_subgroup_invocation_lt_amd (%4) (base=0)\nif %5 {\nblock b1:
        32 %2 = @ssbo_atomic (%3, %0, %1) (access=none, atomic_op=iadd)\n} else {\nblock b2:\n}\nblock b3:";
    for stage in ["VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "TASK", "MESH", "KERNEL"] {
        for (generation, body) in Generation::ALL.into_iter().flat_map(|it| [(it, generic), (it, lowered)]) {
            let listing = listing_for(generation, &shader(stage, "workgroup_size: 32, 1, 1", body));
            let atomics: Vec<_> = listing.lines().filter(|line| line.contains("buffer_atomic_add")).collect();
            let returns = |line: &str| line.contains("glc") || line.contains("RETURN");
            assert!(matches!(atomics[..], [only] if !returns(only)), "{stage}:\n{listing}");
        }
    }
    let payload = "32 %0 = load_const (0x4)\n32 %1 = @task_payload_atomic (%0, %0) (base=8, atomic_op=umax)";
    check_mnemonics(
        Generation::Rdna2,
        &shader("TASK", "workgroup_size: 8, 1, 1", payload),
        &["atomic"],
        expect![[r#"
        buffer_atomic_umax 0 idxen offset:12
    "#]],
    );
    let count = "32 %0 = load_const (0x4)\n@atomic_add_xfb_prim_count_amd (%0) (stream_id=1)";
    check_mnemonics(
        Generation::Rdna4,
        &shader("GEOMETRY", "", count),
        &["atomic"],
        expect![[r#"
        buffer_atomic_add_u32 null idxen offset:28 scope:SCOPE_DEV
    "#]],
    );
    let query =
        "32 %0 = load_const (0x4)\n32 %1 = load_const (0x100)\n32 %2 = @gds_atomic_add_amd (%0, %0, %1) (base=0)";
    check_mnemonics(
        Generation::Rdna2,
        &shader("GEOMETRY", "", query),
        &["m0", "ds_"],
        expect![[r#"
        s_movk_i32 m0, 0x100
        ds_add_u32 gds
    "#]],
    );
}

#[test]
fn stages_that_no_driver_has_lowered_use_the_rings() {
    let body = "32 %0 = load_const (0x0)\n32 %1 = @load_invocation_id
        32x3 %2 = @load_per_vertex_input (%1, %0) (base=0, component=1, io location=VARYING_SLOT_VAR1 slots=1)
        @store_per_vertex_output (%2, %1, %0) (base=0, wrmask=xz, component=0, io location=VARYING_SLOT_POS slots=1)
        @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shader_out)
        16 %3 = @load_per_vertex_output (%0, %0) (base=0, component=3, io location=VARYING_SLOT_VAR0 slots=1 high_16bits)
        @store_output (%3, %1) (base=0, wrmask=x, component=0, io location=VARYING_SLOT_PATCH0 slots=4)";
    check_mnemonics(
        Generation::Rdna2,
        &shader("TESS_CTRL", "", body),
        &["buffer_", "s_barrier", "vscnt"],
        expect![[r#"
            buffer_load_dwordx3 0 idxen offset:532
            buffer_store_dword 0 idxen
            buffer_store_dword 0 idxen offset:8
            s_waitcnt_vscnt null, 0x0
            s_barrier
            buffer_load_ushort 0 idxen offset:526
            buffer_store_short 0 idxen offen offset:1024
        "#]],
    );

    let body = "32 %0 = load_const (0x0)\n32 %1 = @load_primitive_id
        @store_output (%1, %0) (base=0, wrmask=x, component=0, io location=VARYING_SLOT_LAYER slots=1)
        @emit_vertex (stream_id=1)\n@end_primitive (stream_id=1)\n@emit_vertex (stream_id=0)";
    check_mnemonics(
        Generation::Rdna2,
        &shader("GEOMETRY", "", body),
        &["buffer_"],
        expect![[r#"
        buffer_store_dword 0 idxen offset:352
        buffer_store_dword 0 idxen offset:1792
        buffer_store_dword 0 idxen offset:32
        buffer_store_dword 0 idxen offset:1792
        buffer_store_dword 0 idxen offset:32
    "#]],
    );

    let body = "32x3 %0 = @load_workgroup_id\n32 %1 = load_const (0x0)
        @store_task_payload (%0, %1) (base=16, wrmask=xyz, align_mul=4, align_offset=0)
        @launch_mesh_workgroups (%0) (base=0, range=32)";
    let task = shader("TASK", "workgroup_size: 1, 1, 1", body);
    check_mnemonics(
        Generation::Rdna2,
        &task,
        &["buffer_", "exec"],
        expect![[r#"
        buffer_store_dwordx3 0 idxen offset:16
        buffer_store_dwordx4 0 idxen
    "#]],
    );
}

#[test]
fn an_evaluation_shader_exports_as_a_vertex_shader_does() {
    let body = "32 %0 = load_const (0x0)\n32x3 %1 = @load_tess_coord\n32 %2 = @load_primitive_id\n32x4 %3 = vec4 %1.x, %1.y, %1.z, %2
        @store_output (%3, %0) (base=0, wrmask=xyzw, component=0, io location=VARYING_SLOT_POS slots=1)";
    verified(&shader("TESS_EVAL", "", body));
}

#[test]
fn the_primitive_shaders_of_old_releases() {
    let body = "32 %0 = load_const (0x0)\n32 %1 = @load_vector_arg_amd (base=12)\n32 %2 = load_const (0x3)\n32 %3 = load_const (0x1)
        @alloc_vertices_and_primitives_amd (%2, %3)\n@export_primitive_amd (%1)
        1 %4 = @is_subgroup_invocation_lt_amd (%2)\nif %4 {\nblock b1:
        @store_output (%1, %0) (base=0, wrmask=x, component=0, io location=VARYING_SLOT_POS slots=1)
        @export_vertex_amd\n} else {\nblock b2:\n}\nblock b3:";
    check_mnemonics(
        Generation::Rdna2,
        &shader("VERTEX", "", body),
        &["m0", "sendmsg", "exp", "BB"],
        expect![[r#"
        s_movk_i32 m0, 0x1003
        s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
        exp prim off, off, off done
        s_waitcnt expcnt(0)
        s_cbranch_execz BB3
        exp pos0 off, off, off done
        BB3:
    "#]],
    );
}

#[test]
fn transform_feedback_takes_its_turn_on_rdna3() {
    let body = "32 %0 = @load_scalar_arg_amd (base=1)\n32x2 %1 = @load_vector_arg_amd (base=12)
        32x2 %2 = @ordered_xfb_counter_add_gfx11_amd (%0, %1) (wrmask=y)\n@xfb_counter_sub_gfx11_amd (%2) (wrmask=y)";
    check_mnemonics(
        Generation::Rdna3,
        &shader("VERTEX", "", body),
        &["ds_"],
        expect![[r#"
        ds_ordered_count gds
        ds_add_gs_reg_rtn offset:4 gds
        ds_ordered_count offset:768 gds
        ds_sub_gs_reg_rtn offset:4 gds
    "#]],
    );
    assert!(try_compile_for(Generation::Rdna4, &shader("VERTEX", "", body)).is_err());
}

/// Each thread stores a hash of its ids and sizes.
fn kernel_with_ids(size: &str) -> String {
    let body = "64 %0 = load_const (0x0)\n64 %1 = @load_kernel_input (%0) (base=8, range=8, align_mul=8, align_offset=0)
        64x3 %2 = @load_global_invocation_id\n64x3 %3 = @load_base_global_invocation_id\n64x3 %4 = @load_global_size
        32 %5 = @load_work_dim\n32 %6 = @load_num_subgroups\n32 %7 = @load_local_invocation_index\n32x3 %8 = @load_workgroup_size
        64 %9 = @load_global_invocation_index\n64 %10 = iadd %2.y, %3.x\n64 %11 = imul %10, %4.x\n32 %12 = u2u32 %11
        32x4 %13 = vec4 %12, %5, %6, %7\n32x4 %14 = iadd %13, %8.xyzx\n32 %15 = load_const (0x4)\n64 %16 = ishl %9, %15
        64 %17 = iadd %1, %16\n@store_global (%14, %17) (wrmask=xyzw, access=none, align_mul=4, align_offset=0)";
    shader("KERNEL", &format!("workgroup_size: {size}\n{WAVE64}"), body)
}

#[test]
fn a_kernel_finds_its_arguments_and_its_ids() {
    let arguments = [0, Dispatch::address_of(1)].map(u64::to_le_bytes).concat();
    let buffers = [(1, vec![0; 16 * 6 * 80]), (Dispatch::PUSH_CONSTANTS, arguments)].into();
    check(&kernel_with_ids("16, 5, 1"), Dispatch { groups: [3, 2, 1], buffers });
}

#[test]
fn a_workgroup_size_may_vary() {
    verified(&kernel_with_ids("0, 0, 0 (variable)"));
}
