//! A prepared shader must be valid, have none of what was to go, and compute what the original does.

use nir_eval::Dispatch;
use nir_ir::attribute::ReductionOp;
use nir_ir::ops::{AluOp, Intrinsic, Vendor};
use nir_ir::{Op, Shader, Source};

use super::alu::tests::frugal_lacks;
use super::{Capabilities, Needs, Prepared, prepare, prepare_for, storage};
use crate::{Error, Stages};

/// A target that lacks all that it may.
pub(super) struct Frugal {
    pub(super) subgroup_size: u8,
}

impl Default for Frugal {
    fn default() -> Self {
        Self { subgroup_size: 32 }
    }
}

impl Capabilities for Frugal {
    fn is_driver_op(&self, op: &Op) -> bool {
        op.vendor() == Some(Vendor::Amd)
    }

    fn subgroup_size(&self) -> u8 {
        self.subgroup_size
    }

    fn lacks_alu(&self, op: AluOp, bits: u8) -> bool {
        frugal_lacks(op, bits)
    }

    fn lacks_intrinsic(&self, _: Intrinsic) -> bool {
        true
    }

    fn lacks_reduction(&self, _: ReductionOp, _: u8) -> bool {
        true
    }
}

pub(super) fn prepared_for(text: &str, target: &Frugal) -> Result<Prepared, Error> {
    prepare_for(Source::parse(text).unwrap().shader(), target, &mut Stages::default())
}

fn prepared(text: &str) -> Result<Prepared, Error> {
    prepared_for(text, &Frugal::default())
}

pub(super) fn check_for(text: &str, target: &Frugal) -> Prepared {
    let outcome = |shader: &Shader| {
        assert_eq!(nir_ir::validate(shader).first().map(|problem| &problem.message), None, "{text}");
        let mut dispatch = Dispatch { groups: [1; 3], buffers: nir_generator::buffers(0) };
        nir_eval::run(shader, &mut dispatch).unwrap();
        dispatch
    };
    let nir = prepared_for(text, target).unwrap();
    assert!(!nir.has(|op| storage::is_storage(op) || matches!(op, Op::Call { .. })));
    assert!(outcome(&nir.shader) == outcome(Source::parse(text).unwrap().shader()), "{text}");
    nir
}

fn check(text: &str) -> Prepared {
    check_for(text, &Frugal::default())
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
    let reciprocal = nir.main().instrs().find(|&instr| nir.main().op(instr).alu() == Some(AluOp::frcp)).unwrap();
    assert_eq!(nir.main()[reciprocal].line, line);
}

#[test]
fn refusals_say_why() {
    let refusal = |text: &str| prepared(text).err().unwrap().message;
    assert_eq!(refusal(&with_array("function_temp", u32::MAX)), "this variable is too large");
    assert_eq!(refusal("32 %1 = iadd %0, %0\n"), "cannot compile a fragment, only a complete shader");
}

#[test]
fn only_a_fragment_that_is_called_is_refused() {
    let shader = |code| format!("shader: MESA_SHADER_COMPUTE\nimpl cut {{\n32 %0 = ...\n}}\nimpl main {{\n{code}}}\n");
    assert!(prepared(&shader("block b0:\n")).is_ok());
    assert_eq!(prepared(&shader("call cut\n")).err().unwrap().line, Some(2));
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
    assert!(
        nir.has(|op| op.intrinsic() == Some(Intrinsic::store_shared))
            && !nir.has(|op| op.intrinsic() == Some(Intrinsic::store_scratch))
    );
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

/// Only the optimizer removes the double negation.
#[test]
fn only_a_driver_opcode_that_is_needed_turns_the_optimizer_off() {
    let is_optimized = |offset: &str| {
        let text = format!(
            "shader: MESA_SHADER_COMPUTE\nimpl main {{
             32 %0 = @load_local_invocation_index\n32 %1 = @load_scalar_arg_amd (base=2)\n32 %2 = iadd %1, %0
             32 %3 = inot %0\n32 %4 = inot %3\n@store_shared (%4, {offset}) (base=0, wrmask=x)\n}}\n"
        );
        let needs = Needs { driver_suffix: "_amd", abi_passes: &["opt_dce"], lacks: |op, _| op == AluOp::fdiv };
        let by_names = prepare(Source::parse(&text).unwrap().shader(), &needs, &mut Stages::default());
        let count = |nir: Prepared| nir.main().instrs().filter(|&instr| nir.main().op(instr).alu().is_some()).count();
        [prepared(&text), by_names].map(|nir| count(nir.unwrap()) == 0)
    };
    assert_eq!([is_optimized("%0"), is_optimized("%2")], [[true; 2], [false; 2]]);
}

#[test]
fn an_access_to_a_variable_accounts_for_its_flags() {
    let with_flags = |flags: &str| prepared(&with_array("shared", 5).replace("(%10) (access=none)", flags));
    let is_volatile = |op: &Op| op.indices().is_some_and(|indices| indices.may_be_volatile());
    assert!(with_flags("(%10) (access=volatile)").unwrap().has(is_volatile));
    assert_eq!(
        with_flags("(%10) (access=is-swizzled-amd)").err().unwrap().message,
        "`@load_deref` has `access=is-swizzled-amd`, which is not supported here"
    );
}

#[test]
fn a_header_value_that_is_not_understood_is_refused() {
    let refusal =
        |line: &str| prepared(&with_array("shared", 5).replace("workgroup_size: 4, 1, 1", line)).err().unwrap();
    assert_eq!(refusal("shared_size: 1o").message, "the header has `shared_size: 1o`, which is not understood");
    assert!(refusal("float_controls_execution_mode: 0x80000000").message.contains("float_controls_execution_mode"));
}
