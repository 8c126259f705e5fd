//! What cannot be compiled is named, with its line.

use expect_test::{Expect, expect};

use super::{shader, try_compile};

fn check(stage: &str, header: &str, body: &str, expected: Expect) {
    let text = shader(stage, header, &format!("32 %0 = load_const (0x0)\n32x2 %1 = load_const (0x0, 0x0)\n{body}"));
    let error = try_compile(&text).unwrap_err();
    // An error about an instruction is about the body's first.
    let first = text.lines().position(|line| body.starts_with(line) && !line.is_empty());
    assert_eq!(error.line.map(|line| line as usize), first);
    expected.assert_eq(&error.message);
}

const OUTPUT: &str = "@store_output (%2, %0) (base=0, wrmask=x, component=0, io location=FRAG_RESULT_DATA0 slots=1)";

#[test]
fn instructions_without_code() {
    check(
        "FRAGMENT",
        "",
        &format!("32 %2 = @load_btd_stack_id_intel\n{OUTPUT}"),
        expect!["`load_btd_stack_id_intel` is not supported on this target"],
    );
    let atomic = "32 %2 = @ssbo_atomic (%0, %0, %0) (access=none, atomic_op=fadd)";
    check("FRAGMENT", "", atomic, expect!["`ssbo_atomic` with `fadd` at 32 bits is not supported on this target"]);
}

#[test]
fn facts_that_the_text_lacks() {
    let sample = "32x4 %3 = (float32)tex %1 (coord), 0 (texture), 0 (sampler)\n32 %2 = mov %3.x";
    check(
        "FRAGMENT",
        "",
        &format!("{sample}\n{OUTPUT}"),
        expect!["`tex` needs the dimension of its texture, such as `2D`"],
    );
    check(
        "VERTEX",
        "",
        "@store_output (%0, %0) (base=0, wrmask=x, component=0)",
        expect!["`store_output` has no `io`"],
    );
    check("COMPUTE", "", "", expect!["the text gives no `workgroup_size`"]);
}

#[test]
fn shaders_that_the_hardware_cannot_launch() {
    check("RAYGEN", "", "", expect!["ray generation shaders are not supported on this target"]);
    check("COMPUTE", "workgroup_size: 64, 64, 1", "", expect!["a workgroup has 1 to 1024 invocations, not 64x64x1"]);
    check(
        "COMPUTE",
        "workgroup_size: 64, 1, 1\nshared_size: 70000",
        "",
        expect!["the shader needs 70000 bytes of shared memory, and the target has 65536"],
    );
}
