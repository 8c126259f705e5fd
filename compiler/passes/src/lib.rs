//! Mesa's passes, and their registry.
//!
//! Each pass is one file with a function `run`, and one entry of [`PASSES`]. See `docs/passes.md`.

mod floats;
mod marks;
mod options;
mod pass;
mod places;
mod registry;
mod rewrite;

mod copy_prop;
mod lower_alu_to_scalar;
mod lower_phis_to_scalar;
mod opt_algebraic;
mod opt_constant_folding;
mod opt_copy_prop_vars;
mod opt_cse;
mod opt_dce;
mod opt_dead_write_vars;
mod opt_undef;
mod optimize;
mod radv_lower_abi;
mod remove_dead_variables;
mod renumber;

pub use options::{OptionError, OptionInfo, Options};
pub use pass::{Pass, Refusal};
pub use registry::PASSES;
