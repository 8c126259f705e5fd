//! A prepared shader must be valid, have none of what was to go, and compute what the original does.

use nir_eval::Dispatch;
use nir_ir::{Op, Shader, Source};

use super::alu::tests::frugal_lacks;
use super::{Needs, Prepared, prepare, storage};
use crate::{Error, Stages};

fn prepared(text: &str) -> Result<Prepared, Error> {
    let source = Source::parse(text).unwrap();
    let needs = Needs { driver_suffix: "_amd", abi_passes: &[], lacks: frugal_lacks };
    prepare(source.shader(), &needs, &mut Stages::default())
}

fn check(text: &str) -> Prepared {
    let outcome = |shader: &Shader| {
        assert_eq!(nir_ir::validate(shader).first().map(|problem| &problem.message), None);
        let mut dispatch = Dispatch { groups: [1; 3], buffers: nir_generator::buffers(0) };
        nir_eval::run(shader, &mut dispatch).unwrap();
        dispatch
    };
    let nir = prepared(text).unwrap();
    assert!(!nir.has(|op| storage::is_storage(op) || matches!(op, Op::Call { .. })));
    assert!(outcome(&nir.shader) == outcome(Source::parse(text).unwrap().shader()), "{text}");
    nir
}

/// Each thread writes `lights[..].colour` at two indices, one of them its own, and reads a component back.
fn with_array(mode: &str, length: u32) -> String {
    let declaration = format!("decl_var {mode} INTERP_MODE_NONE none Light[{length}] lights");
    let (global, local) = if mode == "function_temp" { ("", &*declaration) } else { (&*declaration, "") };
    let last = length - 1;
    format!(
        "shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
{global}
decl_function main (0 params)
impl main {{
    {local}
    block b0:
    32    %0 = @load_local_invocation_index
    32    %1 = deref_var &lights ({mode} Light[{length}])
    32    %2 = deref_array &(*%1)[%0] ({mode} Light)
    32    %3 = deref_struct &%2->colour ({mode} uvec2)
    32x2  %4 = load_const (0x00000007, 0x00000009)
    32x2  %5 = imul %4, %0.xx
               @store_deref (%3, %5) (wrmask=xy, access=none)
    32    %6 = deref_array &(*%1)[{last}] ({mode} Light)
    32    %7 = deref_struct &%6->colour ({mode} uvec2)
               @store_deref (%7, %4) (wrmask=y, access=none)
    32    %8 = load_const (0x00000001)
    32    %9 = iand %0, %8
    32   %10 = deref_array &(*%3)[%9] ({mode} uint)
    32   %11 = @load_deref (%10) (access=none)
    32   %12 = load_const (0x00000002)
    32   %13 = ishl %0, %12
               @store_ssbo (%11, %8, %13) (wrmask=x, access=none, align_mul=4, align_offset=0)
    block b1:
}}
"
    )
}

#[test]
fn arrays_go_to_selects_or_to_memory() {
    let sizes = |mode, length| {
        let nir = check(&with_array(mode, length));
        (nir.scratch_bytes, nir.shared_bytes)
    };
    assert_eq!(sizes("function_temp", 4), (0, 0));
    assert_eq!(sizes("shader_temp", 5), (0, 0));
    assert_eq!(sizes("function_temp", 100), (800, 0));
    assert_eq!(sizes("shared", 5), (0, 40));
}

#[test]
fn what_is_lowered_keeps_its_line() {
    let text = with_array("function_temp", 100).replace("iand %0, %8", "umod %8, %0");
    let line = text.lines().position(|line| line.contains("umod")).map(|line| line as u32);
    let nir = prepared(&text).unwrap();
    let reciprocal = nir.main().instrs().find(|&instr| nir.main().op(instr).name() == "frcp").unwrap();
    assert_eq!(nir.main()[reciprocal].line, line);
}

#[test]
fn refusals_say_why() {
    let refusal = |text: &str| prepared(text).err().unwrap().message;
    assert_eq!(refusal(&with_array("function_temp", u32::MAX)), "this variable is too large");
    assert_eq!(refusal("32 %1 = iadd %0, %0\n"), "cannot compile a fragment, only a complete shader");
}

#[test]
fn random_shaders_keep_their_meaning() {
    for seed in 0..12 {
        check(&nir_generator::shader(seed));
    }
}

#[test]
fn code_after_an_endless_loop_goes() {
    let code = "32 %0 = @load_scalar_arg_amd (base=2)\nloop {\n@store_shared (%0, %0)\n}\n@store_scratch (%0, %0)";
    let nir = prepared(&format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\n{code}\n}}\n")).unwrap();
    assert!(nir.has(|op| op.name() == "store_shared") && !nir.has(|op| op.name() == "store_scratch"));
}

/// The optimizer runs after lowering, and may take liberties with any instruction that has no flags.
#[test]
fn a_rule_that_needs_strict_arithmetic_survives_the_optimizer() {
    let aligned = "access=none, align_mul=4, align_offset=0";
    for instruction in ["32 %5 = ldexp %4, %2", "16 %6 = f2f16 %4\n16 %5 = fquantize2f16 %6"] {
        check(&format!(
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nimpl main {{
             32 %0 = @load_local_invocation_index
             32 %1 = load_const (0x00000001)
             32 %2 = load_const (0x000000c8)
             32 %3 = load_const (0x80800000)
             32 %4 = iadd %0, %3
             {instruction}
             @store_ssbo (%5, %1, %0) (wrmask=x, {aligned})\n}}\n"
        ));
    }
}
