//! Texture operations, and the roles of their sources.

use super::{Lanes, Vendor};

include!(concat!(env!("OUT_DIR"), "/tex_ops.rs"));
include!(concat!(env!("OUT_DIR"), "/tex_sources.rs"));

struct TexFacts {
    lanes: Lanes,
    vendor: Option<Vendor>,
}

impl TexOp {
    /// [`Lanes::Quad`] if it takes derivatives of its coordinate. A gather does so only with `implicit lod`.
    pub fn lanes(self) -> Lanes {
        FACTS[self as usize].lanes
    }

    /// Whose drivers alone have it.
    pub(crate) fn vendor(self) -> Option<Vendor> {
        FACTS[self as usize].vendor
    }
}
