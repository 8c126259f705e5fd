//! Texture operations, and the roles of their sources.

include!(concat!(env!("OUT_DIR"), "/tex_ops.rs"));
include!(concat!(env!("OUT_DIR"), "/tex_sources.rs"));
