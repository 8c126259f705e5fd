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

/// Made-up indices lie far outside the arrays, and the second array starts past a thousand descriptors.
#[test]
fn an_index_into_descriptors_is_no_reason_to_accuse_the_code() {
    let shader = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 4, 1, 1
        decl_var image INTERP_MODE_NONE none r32_uint uimage2D[1000] a (~0, 0, 0)
        decl_var image INTERP_MODE_NONE none r32_uint uimage2D[] b (~0, 0, 1)
        impl main {
        32 %0 = load_const (0x00000000)\n32x4 %1 = load_const (0x1, 0x2, 0x0, 0x0)
        32 %2 = @load_push_constant (%0) (base=0, range=4, align_mul=4, align_offset=0)
        32 %3 = deref_var &a (image uimage2D[1000])\n32 %4 = deref_array &(*%3)[%2] (image uimage2D)
        32 %5 = deref_var &b (image uimage2D[])\n32 %6 = deref_array &(*%5)[%2] (image uimage2D)
        32x4 %7 = @image_deref_load (%4, %1, %0, %0) (image_dim=2D, image_array=false, access=none, dest_type=uint32)
        32x4 %8 = @image_deref_load (%6, %1, %0, %0) (image_dim=2D, image_array=false, access=none, dest_type=uint32)
        32 %9 = isub %7.x, %8.x
        32x3 %10 = @vulkan_resource_index (%2) (desc_set=0, binding=2, desc_type=SSBO)
        32x3 %11 = @load_vulkan_descriptor (%10) (desc_type=SSBO)\n32x2 %12 = mov %11.xy
        @store_ssbo (%9, %12, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)\n}\n";
    for target in ["gfx1100", "g13"] {
        let verified = run(&["verify", "--target", target, "-"], shader);
        assert!(verified.status == 0 && verified.stdout.contains("stays within it"), "{target}: {}", verified.stdout);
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
