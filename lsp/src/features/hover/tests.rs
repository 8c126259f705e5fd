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
    check(
        "fadd %1",
        expect![[r#"
        ```nir
        32x2 %1 = load_const (0xbf800000, 0x00000007)
        ```

        2 × 32-bit · block `b0` · loop depth 0 · line 6

        .x: hex `0xbf800000` · integer `-1082130432`, unsigned `3212836864` · float `-1.0` /
        .y: hex `0x00000007` · integer `7` · float `1e-44`"#]],
    );
}

#[test]
fn a_def_lists_its_uses() {
    check(
        "32 %5",
        expect![[r#"
        ```nir
        32 %5 = fadd %1.x, %2
        ```

        32-bit float · block `b1` · loop depth 1 · line 12

        Divergent: it depends on `@load_subgroup_invocation` on line 7.

        3 uses:
        ```nir
        32 %6 = @load_shared (%5) (access=coherent|volatile, align_mul=4)  // line 13
        @store_shared (%5, %5)  // line 14
        ```"#]],
    );
}

#[test]
fn a_register() {
    check(
        "%4",
        expect![[r#"
        ```nir
        32 %4 = @decl_reg (num_components=2, num_array_elems=3, bit_size=16, divergent=1)
        ```

        Register array, 3 of 2 × 16-bit · block `b0` · loop depth 0 · line 9

        No uses."#]],
    );
}

#[test]
fn a_block() {
    check(
        "block b1",
        expect![[r#"
        Loop header `b1` · 4 instructions · loop depth 1 · line 11

        Predecessors: `b0` /
        Successors: `b2` /
        Immediate dominator: `b0`"#]],
    );
}

#[test]
fn a_variable_with_markup_in_its_name() {
    check(
        "&a`",
        expect![[r#"
        ```nir
        decl_var shared INTERP_MODE_NONE none uint[4] a`<b>
        ```

        Variable of type `uint[4]` in `shared`

        1 deref:
        ```nir
        32 %3 = deref_var &a`<b> (shared uint[4])  // line 8
        ```"#]],
    );
}

#[test]
fn a_function() {
    check(
        "impl ma",
        expect![[r#"
        ```nir
        decl_function main () (entrypoint)
        ```

        Entry point · 0 parameters · 8 instructions in 3 blocks"#]],
    );
}

#[test]
fn opcodes_and_indices() {
    check(
        "fad",
        expect![[r#"
            ```text
            fadd(a: float, b: float) -> float
            ```

            `a + b` on floats.

            ALU · per component · commutative"#]],
    );
    check(
        "@load_sha",
        expect![[r#"
            ```text
            @load_shared(offset: scalar) -> vecN
            ```

            Reads the workgroup's shared memory at `base` plus a byte offset.

            Intrinsic · removed if unused"#]],
    );
    check(
        "access=coh",
        expect![[r#"
        Index `access`

        What is known of a memory access, as flags joined by `|`.

        - `coherent`: Other invocations may see it, or be seen by it, so it must not linger in a private cache.
        - `volatile`: It must happen exactly as written: never removed, merged or repeated."#]],
    );
}

#[test]
fn an_input_of_a_fragment() {
    check_in("16 %2 = fneg %1$0\n", expect!["`%1` is an input of this fragment: 16-bit"]);
}

#[test]
fn mesas_mark_is_never_contradicted() {
    let verdict = |snippet: &str| {
        let (document, offset) = with_cursor(snippet);
        let markdown = super::hover(&document, offset).unwrap().markdown;
        markdown.split("\n\n").nth(2).unwrap().to_owned()
    };
    expect!["Mesa marks it divergent, which the text alone doesn't show."]
        .assert_eq(&verdict("div 32x3 %$01 = @load_num_workgroups\n"));
    expect!["Mesa marks it uniform, which the text alone doesn't show: `@load_subgroup_invocation` can differ between invocations."]
        .assert_eq(&verdict("con 32 %$01 = @load_subgroup_invocation\n"));
}

#[test]
fn nothing_on_an_undefined_value_or_on_other_text() {
    check_in(&SHADER.replace("%1.x, %2", "%1.x, %9$09"), expect!["(none)"]);
    check(
        "MESA",
        expect![[r#"
        Header field `shader`

        The stage."#]],
    );
    check_in("32 %2 = not_an_op$0code %1\n", expect!["(none)"]);
}

#[test]
fn the_range_and_bits_that_the_instructions_above_show() {
    let known = |text: &str| {
        let (document, offset) = with_cursor(text);
        super::hover(&document, offset).unwrap().markdown.split_once("Known:").map(|(_, known)| known.to_string())
    };
    let chain: String = (3..1000).map(|number| format!("32 %{number} = imul %{}, %0\n", number - 1)).collect();
    let head = format!("32 %1 = load_const (0x0000000c)\n32 %2 = mov %0\n{chain}");
    assert_eq!(
        known(&format!("{head}32 %1000 = iand %999, %1\n32 %1001 = mov %10$000\n")).unwrap(),
        " 0 to 12, bits 0…0??00"
    );
    assert_eq!(known(&format!("{head}32 %1000 = mov %99$09\n")), None);
}

#[test]
fn the_header_is_decoded() {
    let markdown = |snippet: &str| {
        let (document, offset) = with_cursor(&format!("shader: MESA_SHADER_FRAGMENT\n{snippet}\nimpl main {{\n}}\n"));
        format!("{}\n====\n", super::hover(&document, offset).unwrap().markdown)
    };
    let snippets = [
        "inputs_read: 0,32-$034",
        "outputs_$0written: 0,4",
        "system_values_read: $00x00000000'00000000'00000000'00080001\nmax_subgroup_size: 64",
        "system_values_read: $00x00000000'00000000'00000000'08000000\nmax_subgroup_size: 64",
        "float_controls_execution_mode: $00x00000411\nmax_subgroup_size: 64",
        "bit_sizes_int: $00x21",
        "textures_used: $00x00000005",
    ];
    expect![[r#"
        Header field `inputs_read`

        The input slots that the shader reads.

        - 0: `VARYING_SLOT_POS`
        - 32: `VARYING_SLOT_VAR0`
        - 33: `VARYING_SLOT_VAR1`
        - 34: `VARYING_SLOT_VAR2`
        ====
        Header field `outputs_written`

        The output slots that the shader writes.

        - 0: `FRAG_RESULT_DEPTH`
        - 4: `FRAG_RESULT_DATA0`
        ====
        Header field `system_values_read`

        The system values that the shader reads.

        - `SYSTEM_VALUE_SUBGROUP_SIZE`
        - `SYSTEM_VALUE_FRAG_COORD`
        ====
        Header field `system_values_read`

        The system values that the shader reads.

        The bits have moved between releases, and the text doesn't show which printed it.

        - From Mesa 26.2: `SYSTEM_VALUE_FRONT_FACE`
        - From Mesa 25.3: `SYSTEM_VALUE_SAMPLE_ID`
        ====
        Header field `float_controls_execution_mode`

        What the shader demands of its float arithmetic.

        - Keep denormals: 16-bit
        - Flush denormals to zero: 32-bit
        - Round toward zero: 32-bit
        ====
        Header field `bit_sizes_int`

        The sizes of the integers and booleans that its ALU instructions use.

        1-bit, 32-bit
        ====
        Header field `textures_used`

        The textures that the shader uses, by index.

        Set: 0, 2
        ====
    "#]]
    .assert_eq(&snippets.map(markdown).concat());
}

#[test]
fn float_flags_are_explained() {
    check_in(
        "32 %2 = fadd %0, %1 // exact, pre$0serve:inf,nan\n",
        expect![[r#"
        What this instruction demands of optimizations:

        - `exact`: no rewrite may change how it rounds.
        - `inf`: no rewrite may assume that there is no infinity.
        - `nan`: no rewrite may assume that there is no NaN."#]],
    );
}

#[test]
fn what_a_fragment_leaves_out_has_unknown_divergence() {
    check_in(
        "32 %2$0 = fadd %0, %1\n",
        expect![[r#"
        ```nir
        32 %2 = fadd %0, %1
        ```

        32-bit float · loop depth 0 · line 1

        Its divergence is unknown: `%0` is not shown.

        No uses."#]],
    );
}

#[test]
fn a_nan_is_called_so() {
    check_in(
        "32 %0 = load_const (0x7fc00000)\n32 %1$0 = fabs %0\n",
        expect![[r#"
        ```nir
        32 %1 = fabs %0
        ```

        32-bit float · loop depth 0 · line 2

        Uniform across the subgroup.

        Known: always NaN (0x7fc00000)

        No uses."#]],
    );
}
