//! Facts worked out from a [`Body`](crate::Body). Each is a snapshot, and says which edits make it stale.

mod cfg;
mod dominance;

pub use cfg::Cfg;
pub use dominance::Dominance;
