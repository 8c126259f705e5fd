//! Shaders that go past the register files, the reach of a branch, and the usual nesting.

use super::{Kernel, compile_for, figure};
use crate::Generation;

/// Loads `count` values, and only then starts to use them, last first.
fn crowded(count: u64, is_uniform: bool) -> Kernel {
    let mut kernel = Kernel::new(64, 40);
    let mut chain = vec![kernel.input(32, 0, is_uniform)];
    for step in 0..count {
        let factor = kernel.number(32, 2 * step + 77);
        let product = kernel.define(32, format!("imul {}, {factor}", chain[step as usize]));
        chain.push(kernel.define(32, format!("iadd {product}, %1")));
    }
    let total = kernel.define(32, format!("@reduce ({}) (reduction_op=iadd, cluster_size=0)", chain[count as usize]));
    let total = chain.iter().rev().fold(total, |total, value| kernel.define(32, format!("isub {value}, {total}")));
    kernel.output(32, &total, 0);
    kernel
}

#[test]
fn scalars_spill_to_lanes() {
    assert!(figure(&crowded(200, true).check(0), "spilled SGPRs") >= 96);
}

#[test]
fn vectors_spill_to_scratch() {
    let compilation = crowded(800, false).check(0);
    assert!(figure(&compilation, "spilled VGPRs") >= 800 - 256 && figure(&compilation, "VGPRs") <= 256);
    assert_eq!(figure(&compilation, "waves per SIMD"), 2);
}

#[test]
fn registers_are_spread_only_as_far_as_costs_no_wave() {
    // The VGPRs that are set aside, and the waves, on each generation.
    let figures = |live| {
        let text = crowded(live, false).text().replace("shared_size: 16384", "");
        let compilations = Generation::ALL.map(|generation| compile_for(generation, &text));
        compilations.map(|it| (figure(&it, "allocated VGPRs"), figure(&it, "waves per SIMD")))
    };
    assert_eq!(figures(20), [(24, 16); 3]);
    assert_eq!(figures(100), [(104, 4), (108, 7), (108, 7)]);
}

#[test]
fn branches_reach_past_128_kilobytes() {
    let mut kernel = Kernel::new(32, 2);
    let mut value = kernel.input(32, 0, false);
    // So many that each stays a literal.
    let factors: Vec<_> = (0..32).map(|step| kernel.number(32, 0x1234_5677 + 2 * step)).collect();
    for is_taken in ["ine", "ieq"] {
        let condition = kernel.define(1, format!("{is_taken} %2, %4"));
        kernel.brace(format!("if {condition} {{"));
        let start = value.clone();
        factors
            .iter()
            .cycle()
            .take(11_000)
            .for_each(|factor| value = kernel.define(32, format!("imul {value}, {factor}")));
        kernel.output(32, &std::mem::replace(&mut value, start), is_taken.len() + usize::from(is_taken == "ieq"));
        kernel.brace("} else {");
        kernel.brace("}");
    }
    assert!(kernel.check(0).listing.to_string().contains("s_setpc_b64"));
}

#[test]
fn a_thousand_nested_ifs() {
    let mut kernel = Kernel::new(32, 2);
    let condition = kernel.define(1, "ieq %2, %1");
    (0..1000).for_each(|_| kernel.brace(format!("if {condition} {{")));
    kernel.output(32, "%4", 0);
    for _ in 0..1000 {
        kernel.brace("} else {");
        kernel.brace("}");
    }
    kernel.check(0);
}
