//! Mesa's passes, and their registry.
//!
//! Each pass is one file with a function `run`, and one entry of [`PASSES`]. See `docs/internals/passes.md`.

mod control_flow;
mod derefs;
mod locals;
mod marks;
mod motion;
mod options;
mod pass;
mod places;
mod registers;
mod registry;
mod rewrite;
mod set_aside;
mod ssa;
mod structs;

mod convert_from_ssa;
mod convert_to_lcssa;
mod copy_prop;
mod inline_functions;
mod lower_alu_to_scalar;
mod lower_continue_constructs;
mod lower_explicit_io;
mod lower_io;
mod lower_locals_to_regs;
mod lower_phis_to_scalar;
mod lower_reg_intrinsics_to_ssa;
mod lower_returns;
mod lower_system_values;
mod lower_var_copies;
mod lower_variable_initializers;
mod lower_vars_to_ssa;
mod opt_algebraic;
mod opt_constant_folding;
mod opt_copy_prop_vars;
mod opt_cse;
mod opt_dce;
mod opt_dead_cf;
mod opt_dead_write_vars;
mod opt_if;
mod opt_licm;
mod opt_loop_unroll;
mod opt_peephole_select;
mod opt_remove_phis;
mod opt_sink;
mod opt_undef;
mod optimize;
mod radv_lower_abi;
mod recompute_io_bases;
mod remove_dead_variables;
mod renumber;
mod trivialize_registers;

pub use options::{OptionError, OptionInfo, Options};
pub use pass::{Pass, Refusal, Trials};
pub use registry::PASSES;
pub use structs::Structs;
pub use trivialize_registers::{NontrivialAccess, nontrivial_accesses};

/// Parts of the lowering passes, for a compiler that chooses when to run each.
pub mod lowering {
    pub use crate::lower_explicit_io::{lay_out_blocks, lay_out_workgroup_memory};
    pub use crate::recompute_io_bases::has_clashing_io_bases;
}

/// The passes' own edits, for other crates that rewrite shaders.
pub mod surgery {
    pub use crate::control_flow::{erase_unreachable, forward_phis, replace_by_arm};
    pub use crate::marks::fill_in as fill_in_marks;
    pub use crate::ssa::repair;
}
