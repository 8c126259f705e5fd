//! The table of passes. The command line, the code actions and the manual all derive from it.

use crate::*;

/// Every pass, in the order in which to list them.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    // Data flow
    Pass::on_functions("copy_prop", copy_prop::run, "Reads through `mov` and `vec` copies").local(),
    Pass::on_functions("opt_dce", opt_dce::run, "Removes instructions that no side effect depends on"),
    Pass::on_functions("opt_cse", opt_cse::run, "Replaces an instruction by a dominating twin"),
    Pass::on_functions("opt_constant_folding", opt_constant_folding::run, "Computes what has only constant sources").local(),
    Pass::on_functions("opt_algebraic", opt_algebraic::run, "Simplifies expressions by a table of identities").local(),
    Pass::on_functions("opt_algebraic_late", opt_algebraic::run_late, "Forms subtractions, and `ffma` if asked").local(),
    Pass::on_functions("opt_undef", opt_undef::run, "Drops selections, copies and stores of undefined values").local(),
    Pass::on_functions("opt_copy_prop_vars", opt_copy_prop_vars::run, "Replaces a load of a temporary or an output by what its block put there"),
    Pass::on_functions("opt_dead_write_vars", opt_dead_write_vars::run, "Removes a store to a temporary or an output that its block overwrites"),
    Pass::on_shader("remove_dead_variables", remove_dead_variables::run, "Removes temporary variables that are never read").complete(),

    // Control flow

    // Lowering
    Pass::on_functions("lower_alu_to_scalar", lower_alu_to_scalar::run, "Splits vector ALU instructions and dot products").local(),
    Pass::on_functions("lower_phis_to_scalar", lower_phis_to_scalar::run, "Splits vector phis").local(),
    Pass::on_functions("radv_lower_abi", radv_lower_abi::run, "Turns RADV's ABI intrinsics into loads of arguments").local(),

    // Registers

    // Whole shaders
    Pass::on_shader("optimize", optimize::run, "Repeats the optimizations until none finds more"),
    Pass::on_functions("renumber", renumber::run, "Numbers values and blocks in the order of the text").complete(),
];
