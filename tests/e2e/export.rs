//! `nir-lsp export`, with no checkout.

use expect_test::{expect, expect_file};
use serde_json::json;

use crate::client::Client;
use crate::command_line::run;

/// The statements of the test, and what is assumed above them.
fn statements(fragment: &str) -> String {
    let ended = run(&["export", "-"], fragment);
    let Some((_, test)) = ended.stdout.split_once("/* namespace */\n\n") else { return ended.stderr };
    test.split_once("\n   nir_validate_shader").unwrap().0.into()
}

#[test]
fn every_kind_of_line_becomes_builder_calls() {
    let call = ["--call", "nir_opt_loop(nir)", "--compiler-option", "max_unroll_iterations=8"];
    let ended = run(&[&["export", "-"], &call[..]].concat(), include_str!("exported/every-kind.nir"));
    assert_eq!((ended.status, &*ended.stderr), (0, ""));
    expect_file!["exported/every-kind.cpp"].assert_eq(&ended.stdout);
}

#[test]
fn a_fragments_inputs_become_registers_constants_and_loads() {
    let fragment = "32 %5 = @load_reg (%1) (base=0, legacy_fabs=0, legacy_fneg=0)
32 %6 = iadd %5, %2 (0x10)
32 %7 = bcsel %8, %6, %3.z
...
32 %9 = deref_var &total (shared uint)
@store_deref (%9, %7) (wrmask=x, access=none)
@store_reg_indirect (%7, %4, %5) (base=2, wrmask=x, legacy_fsat=0)
";
    expect![[r#"
        /* Assumed: %1 is a register. */
        /* Assumed: %2 is the constant that follows its name. */
        /* Assumed: %8 is a push constant of size 1. */
        /* Assumed: %3 is a push constant of size 32x3. */
        /* Assumed: %4 is a register. */
        /* Assumed: the shader is a compute shader. */
        /* Assumed: `total` has no location and no qualifiers. */
        TEST_F(nir_exported_test, shader)
        {
           nir_variable *var0_total = nir_variable_create(b->shader, nir_var_mem_shared, glsl_scalar_type(GLSL_TYPE_UINT), "total");

           nir_def *v1 = nir_decl_reg(b, 1, 32, 0);
           nir_def *v2 = nir_imm_int(b, 16);
           nir_def *new14 = nir_imm_int(b, 0);
           nir_def *new15 = _nir_build_load_push_constant(b, 1, 32, new14, {.range = 128, .align_mul = 128});
           nir_def *new16 = nir_imm_int(b, 0);
           nir_def *v8 = nir_ine(b, new15, new16);
           nir_def *new18 = nir_imm_int(b, 0);
           nir_def *v3 = _nir_build_load_push_constant(b, 3, 32, new18, {.base = 128, .range = 128, .align_mul = 128});
           nir_def *v4 = nir_decl_reg(b, 1, 32, 6);
           nir_def *v5 = nir_load_reg(b, v1);
           nir_def *v6 = nir_iadd(b, v5, v2);
           nir_def *v7 = alu(nir_op_bcsel, 1, 32, {{v8, {0}}, {v6, {0}}, {v3, {2}}});
           /* ... */
           nir_deref_instr *v9 = nir_build_deref_var(b, var0_total);
           nir_store_deref(b, v9, v7, 0x1);
           _nir_build_store_reg_indirect(b, v7, v4, v5, {.base = 2, .write_mask = 0x1});
    "#]].assert_eq(&statements(fragment));
}

#[test]
fn blocks_with_goto_are_made_and_numbered_first() {
    let test = statements("impl main {\nblock b0:\ngoto b1\nblock b1:\ngoto b2\nblock b2:\n}\n");
    let order = ["nir_block_create(", "nir_index_blocks(", "nir_goto(b, block1)", "nir_goto(b, b->impl->end_block)"];
    assert!(order.map(|call| test.find(call).expect(call)).is_sorted(), "{test}");
}

#[test]
fn what_a_test_cannot_say_is_refused_by_name() {
    let fragments = [
        "32 %1 = @load_deref (%0) (access=none)\n",
        "32 %1 = ineg %0\nbreak\n",
        "32 %1 = fancy %0\n",
        "32 %1 = @load_shared (%0) (base=1o)\n",
    ];
    expect![[r#"
        error: -:1: `@load_deref` reads the deref %0, which the fragment leaves out. Paste that too
        error: -:2: `break` is of a loop that the fragment leaves out. Paste the whole loop
        error: -:1: `fancy` is not known. Name the Mesa that has it with --mesa or `nir.mesa`
        error: -:1: `@load_shared` has `base=1o`, which is not understood
    "#]]
    .assert_eq(&fragments.map(statements).concat());
}

#[test]
fn the_server_gives_the_same_test() {
    let mut client = Client::opening("32 %1 = ineg %0\n");
    let test = client.command("nir.export", json!({}))["text"].take();
    assert!(test.as_str().unwrap().contains(&statements("32 %1 = ineg %0\n").split_once("{\n").unwrap().1.to_owned()));
}
