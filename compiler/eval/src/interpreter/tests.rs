use expect_test::expect;
use nir_ir::Source;

use super::{Launch, Program, buffers::Buffers, execute};

/// Runs `code` in 8 threads, in subgroups of 4, and gives each thread's `%99` or the error.
/// `%0` is the thread's index, and `%1` to `%4` are those numbers.
fn run_with(declarations: &str, code: &str, functions: &str) -> String {
    let constants: String = (1..=4).map(|number| format!("32 %{number} = load_const (0x{number:08x})\n")).collect();
    let text = format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 8, 1, 1\nmax_subgroup_size: 4\nshared_size: 32\n{declarations}
        impl main {{\nblock b0:\n32 %0 = @load_local_invocation_index\n{constants}{code}
        32 %98 = imul %0, %4\n@store_ssbo (%99, %1, %98) (wrmask=x)\n}}\n{functions}"
    );
    let source = Source::parse(&text).unwrap();
    let mut buffers = [(1, vec![0; 32]), (2, (0..16).collect()), (crate::Dispatch::PUSH_CONSTANTS, vec![7; 4])].into();
    let launch = Launch::new(source.shader(), [1; 3], 100_000).unwrap();
    match execute(&Program::new(source.shader(), None).unwrap(), launch, &mut Buffers(&mut buffers), &mut []) {
        Ok(_) => buffers[&1]
            .chunks(4)
            .map(|word| format!("{:x} ", u32::from_le_bytes(word.try_into().unwrap())))
            .collect::<String>()
            .trim()
            .into(),
        Err(error) => format!("{}: {error}", text.lines().nth(error.line.unwrap() as usize).unwrap().trim()),
    }
}

fn run(code: &str) -> String {
    run_with("", code, "")
}

#[test]
fn a_fragment_that_nothing_calls_is_no_obstacle() {
    assert_eq!(run_with("", "32 %99 = mov %0", "impl cut {\n32 %0 = ...\n}\n"), "0 1 2 3 4 5 6 7");
}

#[test]
fn subgroup_operations() {
    assert_eq!(run("32 %99 = @reduce (%0) (reduction_op=iadd, cluster_size=0)"), "6 6 6 6 16 16 16 16");
    assert_eq!(run("32 %99 = @reduce (%0) (reduction_op=umax, cluster_size=2)"), "1 1 3 3 5 5 7 7");
    assert_eq!(run("32 %99 = @exclusive_scan (%0) (reduction_op=iadd)"), "0 0 1 3 0 4 9 f");
    assert_eq!(run("32 %99 = @shuffle_xor (%0, %3)"), "3 2 1 0 7 6 5 4");
    assert_eq!(run("32 %99 = @read_invocation (%0, %2)"), "2 2 2 2 6 6 6 6");
    assert_eq!(run("1 %5 = ult %0, %3\n32 %99 = @ballot (%5)"), "7 7 7 7 0 0 0 0");
    assert_eq!(
        run("32 %5 = imul %0, %0\n32 %6 = u2f32 %5\n32 %7 = @ddy_fine (%6)\n32 %99 = f2u32 %7"),
        "4 8 4 8 14 18 14 18"
    );
}

#[test]
fn lanes_meet_again_in_a_continue_construct_and_after_the_loop() {
    let code = "1 %5 = load_const (true)
        loop {
            block b1:
            32 %6 = phi b0: %1, b8: %10
            1 %7 = ult %0, %6
            if %7 {\nblock b2:\nbreak\n} else {\nblock b3:\n}
            block b4:
            1 %8 = ieq %0, %3
            if %8 {\nblock b5:\ncontinue\n} else {\nblock b6:\n}
            block b7:
        } continue {
            block b8:
            32 %9 = @reduce (%1) (reduction_op=iadd, cluster_size=0)
            32 %10 = iadd %6, %9
        }
        block b9:
        32 %11 = @ballot (%5)
        32 %12 = ishl %6, %4
        32 %99 = ior %11, %12";
    assert_eq!(run(code), "1f 4f 4f 4f 5f 8f 8f 8f");
}

#[test]
fn goto() {
    let code = "goto b1
        block b1:
        32 %99 = phi b0: %1, b1: %5
        32 %5 = iadd %99, %99
        1 %6 = ult %99, %0
        goto b1 if %6 else b2
        block b2:";
    assert_eq!(run(code), "1 1 2 4 4 8 8 8");
}

#[test]
fn a_barrier_waits_for_the_other_subgroups() {
    let code = "32 %5 = imul %0, %4\n@store_shared (%0, %5) (base=0, wrmask=x)\n@barrier (execution_scope=WORKGROUP)
        32 %6 = ineg %5\n32 %99 = @load_shared (%6) (base=28)";
    assert_eq!(run(code), "7 6 5 4 3 2 1 0");
}

#[test]
fn kinds_of_memory() {
    assert_eq!(run("8 %5 = @load_ubo (%2, %0)\n32 %99 = u2u32 %5"), "0 1 2 3 4 5 6 7");
    assert_eq!(run("8 %5 = @load_push_constant (%1) (base=2)\n32 %99 = u2u32 %5"), "7 7 7 7 7 7 7 7");
    assert_eq!(
        run("64 %5 = pack_64_2x32_split %0, %3\n8 %6 = @load_global (%5)\n32 %99 = u2u32 %6"),
        "0 1 2 3 4 5 6 7"
    );
    assert_eq!(run("@store_scratch (%0, %4) (wrmask=x)\n32 %99 = @load_scratch (%4)"), "0 1 2 3 4 5 6 7");
    assert_eq!(run("32 %99 = @shared_atomic (%4, %2) (base=0, atomic_op=iadd)"), "0 2 4 6 8 a c e");
    assert_eq!(run("32 %99 = @shared_atomic_exchange (%4, %0) (base=0)"), "0 0 1 2 3 4 5 6");
}

#[test]
fn copies_follow_wildcards_fields_and_initializers() {
    let declarations = "decl_var shader_temp INTERP_MODE_NONE uint[2] table = { { 0x0000000a }, { 0x0000000b } }
        decl_var shader_temp INTERP_MODE_NONE Light[2] lights\ndecl_var shader_temp INTERP_MODE_NONE Light light";
    let code = "32 %5 = deref_var &table (shader_temp uint[2])
        32 %6 = deref_array &(*%5)[*] (shader_temp uint)
        32 %7 = deref_var &lights (shader_temp Light[2])
        32 %8 = deref_array &(*%7)[*] (shader_temp Light)
        32 %9 = deref_struct &%8->power (shader_temp uint)
        @copy_deref (%9, %6)
        32 %10 = iand %0, %1
        32 %11 = deref_array &(*%7)[%10] (shader_temp Light)
        32 %12 = deref_var &light (shader_temp Light)
        @copy_deref (%12, %11)
        32 %13 = deref_struct &%12->power (shader_temp uint)
        32 %99 = @load_deref (%13)";
    assert_eq!(run_with(declarations, code, ""), "a b a b a b a b");
}

#[test]
fn a_struct_starts_from_its_initializer_only_if_that_is_all_zeros() {
    let code = "32 %5 = deref_var &light (shader_temp Light)
        32 %6 = deref_struct &%5->power (shader_temp uint)
        32 %99 = @load_deref (%6)";
    let declare =
        |last| format!("decl_var shader_temp INTERP_MODE_NONE Light light = {{ {{ 0.000000 }}, {{ {last} }} }}");
    assert_eq!(run_with(&declare("0x00000000"), code, ""), "0 0 0 0 0 0 0 0");
    assert!(run_with(&declare("0x00000010"), code, "").contains("which part of its initializer `light.power` has"));
}

#[test]
fn errors_name_their_line() {
    let recursion = "decl_function again (0 params)\nimpl again {\ncall again\n}";
    let errors = [
        run("32 %99 = @load_ssbo (%3, %0)"),
        run("32 %5 = imul %0, %4\n32 %99 = @load_ssbo (%2, %5)"),
        run("32 %99 = @load_shared (%0) (base=28)"),
        run("loop {\n32 %99 = mov %0\n}"),
        run("32 %99 = @load_vertex_id"),
        run(
            "32 %5 = @decl_reg (num_components=1, num_array_elems=4, bit_size=32)\n32 %99 = @load_reg_indirect (%5, %0) (base=0)",
        ),
        run_with("", "32 %99 = mov %0\ncall again", recursion),
    ];
    expect![[r#"
        32 %99 = @load_ssbo (%3, %0): the shader needs buffer 3, but none was given
        32 %99 = @load_ssbo (%2, %5): out of bounds: 4 bytes at byte 16 of buffer 2, which has 16
        32 %99 = @load_shared (%0) (base=28): out of bounds: 4 bytes at byte 29 of shared memory, which has 32
        loop {: a workgroup is still running after 100000 steps; is this loop endless?
        32 %99 = @load_vertex_id: `load_vertex_id` needs more than a dispatch's buffers
        32 %99 = @load_reg_indirect (%5, %0) (base=0): out of bounds: element 4 of a register with 4
        call again: calls nest more than 256 deep"#]]
    .assert_eq(&errors.join("\n"));
}

/// These runs may take 100,000 steps, so a copy that set to work would be stopped as endless.
#[test]
fn a_copy_that_cannot_fit_is_refused_before_it_starts() {
    let copy = |ty: &str, derefs: &str, operands: &str| {
        let declarations = ["a", "b"].map(|name| format!("decl_var  INTERP_MODE_NONE none {ty} {name}\n")).concat();
        let roots = format!("32 %5 = deref_var &a (shader_temp {ty})\n32 %6 = deref_var &b (shader_temp {ty})");
        run_with(&declarations, &format!("{roots}\n{derefs}\n@copy_deref ({operands})\n32 %99 = mov %1"), "")
    };
    let wildcards = "32 %7 = deref_array &(*%5)[*] (shader_temp uint[30000])
        32 %8 = deref_array &(*%6)[*] (shader_temp uint[30000])
        32 %9 = deref_array &(*%7)[*] (shader_temp uint)
        32 %10 = deref_array &(*%8)[*] (shader_temp uint)";
    for outcome in [
        copy("uint[1000000000]", "", "%5, %6"),
        copy("vec4[1000][1000]", "", "%5, %6"),
        copy("uint[30000][30000]", wildcards, "%9, %10"),
    ] {
        assert!(outcome.ends_with("needs more than 1024 MiB for its values and variables"), "{outcome}");
    }
    assert_eq!(copy("uint[1000]", "", "%5, %6"), "1 1 1 1 1 1 1 1");
}

#[test]
fn a_wide_instruction_takes_more_steps() {
    let repeated = |size: &str| {
        let lines: String = (100..3100).map(|number| format!("{size} %{number} = undefined\n")).collect();
        run(&format!("{lines}32 %99 = mov %1"))
    };
    assert_eq!(repeated("32x4"), "1 1 1 1 1 1 1 1");
    assert!(repeated("32x16").contains("still running after 100000 steps"));
}

#[test]
fn an_attribute_is_obeyed_or_refused() {
    let errors = [
        run("32 %99 = @load_shared (%4) (base=1o)"),
        run("32 %99 = @load_shared (%4) (base=0, component=1)"),
        run("32 %99 = @load_ssbo (%2, %4) (access=sparse)"),
        run("32 %99 = @reduce (%0) (reduction_op=iadd, cluster_size=3)"),
        run("32 %99 = @shared_atomic (%4, %2) (atomic_op=cmpxchg)"),
        run("32 %99 = @shared_atomic (%4, %2)"),
        run("32 %99 = @ballot (%0) (future=1)"),
    ];
    expect![[r#"
        32 %99 = @load_shared (%4) (base=1o): `load_shared` has `base=1o`, which is not understood
        32 %99 = @load_shared (%4) (base=0, component=1): `load_shared` has `component=1`, which is not supported here
        32 %99 = @load_ssbo (%2, %4) (access=sparse): `load_ssbo` has `access=sparse`, which is not supported here
        32 %99 = @reduce (%0) (reduction_op=iadd, cluster_size=3): `reduce` has `cluster_size=3`, which is not supported here
        32 %99 = @shared_atomic (%4, %2) (atomic_op=cmpxchg): `shared_atomic` has `atomic_op=cmpxchg`, which is not supported here
        32 %99 = @shared_atomic (%4, %2): `shared_atomic` has no `atomic_op`
        32 %99 = @ballot (%0) (future=1): `ballot` has `future=1`, which is not understood"#]].assert_eq(&errors.join("\n"));
    assert_eq!(
        run("8 %5 = @load_ssbo (%2, %1) (access=coherent, offset_shift=2)\n32 %99 = u2u32 %5"),
        "4 4 4 4 4 4 4 4"
    );
}

#[test]
fn the_drivers_own_intrinsics() {
    let swizzle = "32 %99 = @masked_swizzle_amd (%0) (swizzle_mask=((id & 31) | 0) ^ 1, fetch_inactive=0)";
    assert_eq!(run(swizzle), "1 0 3 2 5 4 7 6");
    assert_eq!(run("32 %99 = @quad_swizzle_amd (%0) (swizzle_mask=3300)"), "3 3 0 0 7 7 4 4");
    assert_eq!(run("32 %99 = @shared_append_amd (base=4)"), "0 0 0 0 4 4 4 4");
    assert_eq!(run("1 %5 = ult %2, %0\n32 %99 = @quad_ballot_agx (%5)"), "8 8 8 8 f f f f");
    let indexed = "32 %5 = load_const (0x0000000e)\n64 %6 = pack_64_2x32_split %5, %3\n32 %7 = ineg %0
        32 %99 = @load_agx (%6, %7) (base=1, format=r8_uint, sign_extend=1)";
    assert_eq!(run(indexed), "e c a 8 6 4 2 0");
    let bounded = "32 %5 = load_const (0x00000000)\n64 %6 = pack_64_2x32_split %5, %3
        8 %7 = @load_global_bounded (%6, %0, %4)\n32 %99 = u2u32 %7";
    assert_eq!(run(bounded), "0 1 2 3 0 0 0 0");
}

#[test]
fn a_huge_register_is_refused_before_it_is_allocated() {
    let source =
        Source::parse("impl main {\n32 %0 = @decl_reg (num_components=4, num_array_elems=4000000000, bit_size=32)\n}");
    let error = crate::run(source.unwrap().shader(), &mut crate::Dispatch { groups: [1; 3], ..Default::default() });
    assert_eq!(error.unwrap_err().problem, super::Problem::OutOfMemory);
}
