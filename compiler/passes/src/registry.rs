//! The table of passes. The command line, the code actions and the manual all derive from it.

use crate::*;

/// Every pass, in the order in which to list them.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    // Data flow
    Pass::on_functions("copy_prop", copy_prop::run, "Reads through `mov` and `vec` copies").local(),
    Pass::on_functions("opt_dce", opt_dce::run, "Removes instructions that no side effect depends on"),
    Pass::on_functions("opt_cse", opt_cse::run, "Replaces an instruction by a dominating twin"),

    // Control flow

    // Lowering

    // Registers

    // Whole shaders
];
