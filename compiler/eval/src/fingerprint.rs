//! Well-mixed 64-bit hashes, which name things across two shaders and seed their made-up values.

use std::hash::{BuildHasher, Hash};

pub(crate) fn of(value: impl Hash) -> u64 {
    // The hasher is quick but mixes little, so SplitMix64's last step follows it.
    let hash = rustc_hash::FxBuildHasher.hash_one((0x9e37_79b9_7f4a_7c15_u64, value));
    let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ hash >> 31
}

/// A number from 0 to 1.
pub(crate) fn unit(fingerprint: u64) -> f64 {
    f64::from(fingerprint as u32) / f64::from(u32::MAX)
}
