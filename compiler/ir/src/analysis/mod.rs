//! Facts worked out from a [`Body`](crate::Body). Each is a snapshot, and says which edits make it stale.

mod cfg;
mod divergence;
mod dominance;
mod liveness;
mod needed;
mod pressure;
mod value_set;

pub use cfg::Cfg;
pub use divergence::Divergence;
pub use dominance::Dominance;
pub use liveness::Liveness;
pub use needed::needed;
pub use pressure::{LiveValue, Pressure, RegisterFile};
