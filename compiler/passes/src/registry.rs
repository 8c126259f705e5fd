//! The table of passes. The command line, the code actions and the manual all derive from it.

use crate::*;

/// Makes each row a constant of [`Pass`], for code that calls it, and an entry of [`PASSES`], for users who name it.
macro_rules! registry {
    ($($constant:ident = $pass:expr;)*) => {
        impl Pass {
            $(pub const $constant: Self = $pass;)*
        }

        /// Every pass, in the order in which to list them.
        pub static PASSES: &[Pass] = &[$(Pass::$constant),*];
    };
}

/// What Mesa calls some of the passes today.
pub(crate) const OTHER_NAMES: [(&str, &Pass); 3] = [
    ("opt_copy_prop", &Pass::COPY_PROP),
    ("lower_all_phis_to_scalar", &Pass::LOWER_PHIS_TO_SCALAR),
    ("radv_nir_lower_abi", &Pass::RADV_LOWER_ABI),
];

registry! {
    // Data flow
    COPY_PROP = Pass::on_functions("copy_prop", copy_prop::run, "Reads through `mov` and `vec` copies").local();
    OPT_DCE = Pass::on_functions("opt_dce", opt_dce::run, "Removes instructions that no side effect depends on");
    OPT_CSE = Pass::on_functions("opt_cse", opt_cse::run, "Replaces an instruction by a dominating twin");
    OPT_CONSTANT_FOLDING = Pass::on_functions("opt_constant_folding", opt_constant_folding::run, "Computes what has only constant sources").local();
    OPT_ALGEBRAIC = Pass::on_functions("opt_algebraic", opt_algebraic::run, "Simplifies expressions by a table of identities").local();
    OPT_ALGEBRAIC_LATE = Pass::on_functions("opt_algebraic_late", opt_algebraic::run_late, "Forms subtractions, and `ffma` if asked").local();
    OPT_UNDEF = Pass::on_functions("opt_undef", opt_undef::run, "Drops selections, copies and stores of undefined values").local();
    OPT_COPY_PROP_VARS = Pass::on_functions("opt_copy_prop_vars", opt_copy_prop_vars::run, "Replaces a load of a temporary or an output by what its block put there");
    OPT_DEAD_WRITE_VARS = Pass::on_functions("opt_dead_write_vars", opt_dead_write_vars::run, "Removes a store to a temporary or an output that its block overwrites");
    REMOVE_DEAD_VARIABLES = Pass::on_shader("remove_dead_variables", remove_dead_variables::run, "Removes temporary variables that are never read").complete();

    // Control flow
    OPT_REMOVE_PHIS = Pass::on_functions("opt_remove_phis", opt_remove_phis::run, "Removes phis that have only one value to choose").complete();
    OPT_DEAD_CF = Pass::on_functions("opt_dead_cf", opt_dead_cf::run, "Removes constant branches, unreachable code, and useless ifs and loops").complete().structured();
    OPT_IF = Pass::on_functions("opt_if", opt_if::run, "Simplifies conditions, jumps and the first iteration of loops").complete().structured();
    OPT_PEEPHOLE_SELECT = Pass::on_functions("opt_peephole_select", opt_peephole_select::run, "Turns small ifs into `bcsel`").complete().structured();
    OPT_LOOP_UNROLL = Pass::on_functions("opt_loop_unroll", opt_loop_unroll::run, "Unrolls small loops whose iterations can be counted").complete().structured();
    OPT_LICM = Pass::on_functions("opt_licm", opt_licm::run, "Moves invariant instructions out of loops").complete().structured();
    OPT_SINK = Pass::on_functions("opt_sink", opt_sink::run, "Moves cheap instructions down to their uses").complete().structured();

    // Lowering
    LOWER_VARS_TO_SSA = Pass::on_shader("lower_vars_to_ssa", lower_vars_to_ssa::run, "Turns local variables into SSA values").complete();
    LOWER_VARIABLE_INITIALIZERS = Pass::on_shader("lower_variable_initializers", lower_variable_initializers::run, "Turns the initializers of temporaries and outputs into stores").complete();
    LOWER_VAR_COPIES = Pass::on_shader("lower_var_copies", lower_var_copies::run, "Turns `copy_deref` into loads and stores").complete();
    LOWER_SYSTEM_VALUES = Pass::on_shader("lower_system_values", lower_system_values::run, "Turns loads of system variables into their intrinsics").complete();
    LOWER_IO = Pass::on_shader("lower_io", lower_io::run, "Turns accesses to input and output variables into those to slots").complete().structured();
    RECOMPUTE_IO_BASES = Pass::on_shader("recompute_io_bases", recompute_io_bases::run, "Numbers lowered inputs and outputs in the order of their locations").complete();
    LOWER_EXPLICIT_IO = Pass::on_shader("lower_explicit_io", lower_explicit_io::run, "Turns derefs into buffers, push constants and other memory into offsets").complete().structured();
    LOWER_RETURNS = Pass::on_functions("lower_returns", lower_returns::run, "Replaces `return` by ifs").complete().structured();
    INLINE_FUNCTIONS = Pass::on_shader("inline_functions", inline_functions::run, "Replaces calls by the code of their functions").complete().structured();
    LOWER_CONTINUE_CONSTRUCTS = Pass::on_functions("lower_continue_constructs", lower_continue_constructs::run, "Moves continue constructs into their loops").complete().structured();
    CONVERT_TO_LCSSA = Pass::on_functions("convert_to_lcssa", convert_to_lcssa::run, "Adds a phi for each value that leaves a loop").complete().structured();
    LOWER_ALU_TO_SCALAR = Pass::on_functions("lower_alu_to_scalar", lower_alu_to_scalar::run, "Splits vector ALU instructions and dot products").local();
    LOWER_PHIS_TO_SCALAR = Pass::on_functions("lower_phis_to_scalar", lower_phis_to_scalar::run, "Splits vector phis").local();
    RADV_LOWER_ABI = Pass::on_functions("radv_lower_abi", radv_lower_abi::run, "Turns RADV's ABI intrinsics into loads of arguments").local();

    // Registers
    LOWER_LOCALS_TO_REGS = Pass::on_shader("lower_locals_to_regs", lower_locals_to_regs::run, "Turns local variables into registers").complete();
    CONVERT_FROM_SSA = Pass::on_functions("convert_from_ssa", convert_from_ssa::run, "Replaces each web of phis by a register").complete();
    TRIVIALIZE_REGISTERS = Pass::on_functions("trivialize_registers", trivialize_registers::run, "Adds copies until each register access folds into an instruction");
    LOWER_REG_INTRINSICS_TO_SSA = Pass::on_functions("lower_reg_intrinsics_to_ssa", lower_reg_intrinsics_to_ssa::run, "Turns registers into SSA values").complete();

    // Whole shaders
    OPTIMIZE = Pass::on_shader("optimize", optimize::run, "Repeats the optimizations until none finds more");
    RENUMBER = Pass::on_functions("renumber", renumber::run, "Numbers values and blocks in the order of the text").complete();
}
