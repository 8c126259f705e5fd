//! Shaders at the limits of nesting and of size.

use nir_ir::MAX_NESTING;
use nir_passes::{Options, PASSES, Pass};

use crate::read;

const CONDITION: &str = "32 %0 = @load_local_invocation_index () ()\n1 %1 = ieq %0, %0\n";

fn refusal(name: &str, text: &str) -> String {
    Pass::find(name).unwrap().apply(read(text).unwrap().shader(), &Options::default(), None).unwrap_err().reason
}

#[test]
fn every_pass_copes_with_the_deepest_nesting() {
    let levels = MAX_NESTING / 2 - 1;
    let (opening, closing) = ("loop {\nif %1 {\n".repeat(levels), "} else {\nbreak\n}\n}\n".repeat(levels));
    let header = "shader: MESA_SHADER_COMPUTE\n";
    let source = read(&format!("{header}impl main {{\n{CONDITION}{opening}return\n{closing}}}\n")).unwrap();
    for pass in PASSES {
        assert_eq!(pass.apply(source.shader(), &Options::default(), None).err(), None, "{}", pass.name);
    }
}

#[test]
fn a_result_that_could_not_be_read_back_is_refused() {
    let returns = "if %1 {\nreturn\n} else {\n}\n".repeat(MAX_NESTING + 1);
    let reason = refusal("lower_returns", &format!("impl main {{\n{CONDITION}{returns}}}\n"));
    assert_eq!(reason, "ifs and loops would nest more than 1024 deep");
}

#[test]
fn a_long_switch_is_optimized_without_nesting_it() {
    let case = |number| format!("1 %{number} = @elect\nif %{number} {{\n@store_ssbo (%0, %0, %0)\nbreak\n}}\n");
    let cases: String = (2..MAX_NESTING + 10).map(case).collect();
    let source = read(&format!("impl main {{\n{CONDITION}loop {{\n{cases}break\n}}\n}}\n")).unwrap();
    assert_eq!(Pass::find("optimize").unwrap().apply(source.shader(), &Options::default(), None).err(), None);
}

#[test]
fn inlining_does_not_grow_without_bound() {
    let function = |name: &str, code: String| format!("decl_function {name} (0 params)\nimpl {name} {{\n{code}}}\n");
    let mut text = function("leaf", "@nop () ()\n".repeat(100));
    text += &function("branch", "call leaf\n".repeat(100));
    text += &function("main", "call branch\n".repeat(100));
    assert_eq!(refusal("inline_functions", &text), "`call` would take the shader past 500000 instructions");
}
