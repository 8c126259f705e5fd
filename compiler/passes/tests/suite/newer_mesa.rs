//! What a newer Mesa prints, and we don't understand, survives every pass.

use nir_ir::Source;
use nir_passes::{Options, PASSES, Pass};

/// Each pass has something to do near each of the words that start with `new`.
const SHADER: &str = "shader: MESA_SHADER_COMPUTE
new_key: 3
decl_function main () (entrypoint)

impl main {
    decl_var INTERP_MODE_NONE none uint local
    32    %0 = load_const (0x00000000)
    32    %1 = iadd %0, %0
    32    %2 = deref_var &local (function_temp uint)
               @store_deref (%2, %1) (wrmask=x, access=new-flag)
               @store_deref (%2, %0) (wrmask=x, access=none)
    32    %3 = @load_ssbo (%1, %1) (access=reorderable, new_index=7)
    32    %4 = undefined
               @store_ssbo (%4, %1, %1) (wrmask=x, access=none, new_store_index=1)
    32x4  %5 = (float32)txf %1 (coord), 0 (texture), new attribute
               @store_ssbo (%5, %1, %1) (wrmask=new_mask)
}
";

#[test]
fn every_pass_keeps_what_is_not_understood() {
    let source = Source::parse(SHADER).unwrap();
    let mut changed = 0;
    for pass in PASSES {
        let Some(after) = pass.apply(source.shader(), &Options::default(), None).unwrap() else { continue };
        let text = source.print(&after);
        for word in ["new_key: 3", "new-flag", "new_index=7", "new_store_index=1", "new attribute", "new_mask"] {
            assert!(text.contains(word), "{} lost `{word}`:\n{text}", pass.name);
        }
        changed += 1;
    }
    assert!(changed >= 3);
}

#[test]
fn a_pass_that_needs_such_a_value_refuses() {
    let refusal = |pass: Pass, text: &str| {
        let refusal = pass.apply(Source::parse(text).unwrap().shader(), &Options::default(), None).unwrap_err();
        (refusal.line, refusal.reason)
    };
    let register =
        "impl main {\n32 %0 = @decl_reg (num_components=1, bit_size=32)\n32 %1 = @load_reg (%0) (base=1o)\n}\n";
    for pass in [Pass::LOWER_REG_INTRINSICS_TO_SSA, Pass::TRIVIALIZE_REGISTERS] {
        assert_eq!(refusal(pass, register), (Some(2), "`@load_reg` has `base=1o`, which is not understood".into()));
    }
    let reason = "the header has `float_controls_execution_mode: 0x80000000`, which is not understood";
    let unknown_mode = SHADER.replace("new_key: 3", "float_controls_execution_mode: 0x80000000");
    assert_eq!(refusal(Pass::OPT_CONSTANT_FOLDING, &unknown_mode), (None, reason.into()));
}

#[test]
fn a_pass_goes_by_its_newer_name_too() {
    let names = ["nir_opt_copy_prop", "opt_copy_prop", "nir_copy_prop", "nir_opt_copy_prop_vars", "radv_nir_lower_abi"];
    let found = names.map(|name| nir_passes::Pass::find(name).unwrap().name);
    assert_eq!(found, ["copy_prop", "copy_prop", "copy_prop", "opt_copy_prop_vars", "radv_lower_abi"]);
}
