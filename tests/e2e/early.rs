//! Whatever takes a shader straight from `spirv_to_nir` says what it assumed.

use serde_json::json;

use crate::client::{Client, Positions, actions_in};
use crate::command_line::run;

const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
decl_var system INTERP_MODE_NONE none uint id (SYSTEM_VALUE_LOCAL_INVOCATION_INDEX)
decl_function main () (entrypoint)
impl main {
    block b0:
    32    %0 = load_const (0x00000000)
    32    %1 = deref_var &id (system uint)
    32    %2 = @load_deref (%1) (access=none)
    32x3  %3 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=SSBO)
    32x3  %4 = @load_vulkan_descriptor (%3) (desc_type=SSBO)
    32x3  %5 = deref_cast (Data *)%4 (ssbo Data)  (ptr_stride=0, align_mul=0, align_offset=0)
    32x3  %6 = deref_struct &%5->ids (ssbo uint[])
    32x3  %7 = deref_array &(*%6)[%2] (ssbo uint)
               @store_deref (%7, %2) (wrmask=x, access=none)
    32x3  %8 = deref_struct &%5->sum (ssbo uint)
    32    %9 = @deref_atomic (%8, %2) (access=none, atomic_op=iadd)
}
";
const LAYOUT: &str = "`Data` has std430 layout, with just `sum` at 0, `ids` at 4";

#[test]
fn every_target_lists_runs_and_verifies_it_by_one_layout() {
    let words = ["run", "--buffer", "1=zeros:32", "-"];
    let interpreted = run(&words, SHADER);
    assert!(interpreted.stdout.contains("00000006 00000000 00000001 00000002"), "{}", interpreted.stdout);
    assert!(interpreted.stderr.contains(&format!("assuming that {LAYOUT}\n")), "{}", interpreted.stderr);
    for target in ["gfx1030", "gfx1100", "gfx1201", "g13"] {
        let listing = run(&["compile", "--target", target, "-"], SHADER).stdout;
        assert!(listing.contains(&format!("\n; Assuming that {LAYOUT}.\n")), "{listing}");
        assert!(listing.contains("binding 1 of set 0 at 1.\n"), "{listing}");
        let emulated = run(&[&words[..], &["--target", target]].concat(), SHADER);
        assert_eq!((&emulated.stdout, &emulated.stderr), (&interpreted.stdout, &interpreted.stderr), "{target}");
        let verified = run(&["verify", "--target", target, "-"], SHADER);
        assert!(verified.status == 0 && verified.stdout.contains(LAYOUT), "{target}: {}", verified.stdout);
    }
}

#[test]
fn a_pass_tells_what_it_assumed() {
    let lowered = run(&["opt", "-p", "lower_explicit_io", "-"], SHADER);
    assert!(lowered.stdout.contains("@ssbo_atomic") && lowered.stderr.contains(&format!("assuming that {LAYOUT}\n")));
    assert_eq!(run(&["opt", "-p", "lower_system_values", "-"], SHADER).stderr, "");

    let mut client = Client::opening(SHADER);
    let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(SHADER).range(0..0)));
    let mut titles = actions.as_array().unwrap().iter().map(|action| action["title"].as_str().unwrap());
    let title = titles.find(|title| title.starts_with("lower_explicit_io")).unwrap();
    assert!(title.ends_with(&format!(", assuming that {LAYOUT}")), "{title}");
    assert_eq!(client.command("nir.passDiff", json!({ "pass": "lower_explicit_io" }))["assumptions"], json!([LAYOUT]));
}
