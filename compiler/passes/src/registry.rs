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
    Pass::on_functions("opt_remove_phis", opt_remove_phis::run, "Removes phis that have only one value to choose").complete(),
    Pass::on_functions("opt_dead_cf", opt_dead_cf::run, "Removes constant branches, unreachable code, and useless ifs and loops").complete().structured(),
    Pass::on_functions("opt_if", opt_if::run, "Simplifies conditions, jumps and the first iteration of loops").complete().structured(),
    Pass::on_functions("opt_peephole_select", opt_peephole_select::run, "Turns small ifs into `bcsel`").complete().structured(),
    Pass::on_functions("opt_loop_unroll", opt_loop_unroll::run, "Unrolls small loops whose iterations can be counted").complete().structured(),
    Pass::on_functions("opt_licm", opt_licm::run, "Moves invariant instructions out of loops").complete().structured(),
    Pass::on_functions("opt_sink", opt_sink::run, "Moves cheap instructions down to their uses").complete().structured(),

    // Lowering
    Pass::on_shader("lower_vars_to_ssa", lower_vars_to_ssa::run, "Turns local variables into SSA values").complete(),
    Pass::on_functions("lower_returns", lower_returns::run, "Replaces `return` by ifs").complete().structured(),
    Pass::on_shader("inline_functions", inline_functions::run, "Replaces calls by the code of their functions").complete().structured(),
    Pass::on_functions("lower_continue_constructs", lower_continue_constructs::run, "Moves continue constructs into their loops").complete().structured(),
    Pass::on_functions("convert_to_lcssa", convert_to_lcssa::run, "Adds a phi for each value that leaves a loop").complete().structured(),
    Pass::on_functions("lower_alu_to_scalar", lower_alu_to_scalar::run, "Splits vector ALU instructions and dot products").local(),
    Pass::on_functions("lower_phis_to_scalar", lower_phis_to_scalar::run, "Splits vector phis").local(),
    Pass::on_functions("radv_lower_abi", radv_lower_abi::run, "Turns RADV's ABI intrinsics into loads of arguments").local(),

    // Registers
    Pass::on_shader("lower_locals_to_regs", lower_locals_to_regs::run, "Turns local variables into registers").complete(),
    Pass::on_functions("convert_from_ssa", convert_from_ssa::run, "Replaces each web of phis by a register").complete(),
    Pass::on_functions("trivialize_registers", trivialize_registers::run, "Adds copies until each register access folds into an instruction"),
    Pass::on_functions("lower_reg_intrinsics_to_ssa", lower_reg_intrinsics_to_ssa::run, "Turns registers into SSA values").complete(),

    // Whole shaders
    Pass::on_shader("optimize", optimize::run, "Repeats the optimizations until none finds more"),
    Pass::on_functions("renumber", renumber::run, "Numbers values and blocks in the order of the text").complete(),
];
