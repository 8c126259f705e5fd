use expect_test::{Expect, expect};

use crate::features::testing::with_cursor;

const SHADER: &str = "shader: MESA_SHADER_COMPUTE
decl_var shared INTERP_MODE_NONE none uint[4] a`<b>
decl_function main () (entrypoint)
impl main {
    block b0:
    32x2 %1 = load_const (0xbf800000, 0x00000007)
    32   %2 = @load_subgroup_invocation
    32   %3 = deref_var &a`<b> (shared uint[4])
    32   %4 = @decl_reg (num_components=2, num_array_elems=3, bit_size=16, divergent=1)
    loop {
        block b1:
        32 %5 = fadd %1.x, %2
        32 %6 = @load_shared (%5) (access=coherent|volatile, align_mul=4)
        @store_shared (%5, %5)
        break
    }
    block b2:
}
";

/// Hovers the end of the first `before`.
fn check(before: &str, expected: Expect) {
    check_in(&SHADER.replacen(before, &format!("{before}$0"), 1), expected);
}

fn check_in(snippet: &str, expected: Expect) {
    let (document, offset) = with_cursor(snippet);
    expected.assert_eq(
        &super::hover(&document, offset).map_or("(none)".into(), |hover| hover.markdown).replace("  \n", " /\n"),
    );
}

#[test]
fn a_use_of_a_constant() {
    check("fadd %1", expect![[""]]);
}

#[test]
fn a_def_lists_its_uses() {
    check("32 %5", expect![[""]]);
}

#[test]
fn a_register() {
    check("%4", expect![[""]]);
}

#[test]
fn a_block() {
    check("block b1", expect![[""]]);
}

#[test]
fn a_variable_with_markup_in_its_name() {
    check("&a`", expect![[""]]);
}

#[test]
fn a_function() {
    check("impl ma", expect![[""]]);
}

#[test]
fn opcodes_and_indices() {
    check("fad", expect![[""]]);
    check("@load_sha", expect![[""]]);
    check("access=coh", expect![[""]]);
}

#[test]
fn an_input_of_a_fragment() {
    check_in("16 %2 = fneg %1$0\n", expect![[""]]);
}

#[test]
fn nothing_on_other_text() {
    check("MESA", expect![[""]]);
    check_in("32 %2 = not_an_op$0code %1\n", expect![[""]]);
}
