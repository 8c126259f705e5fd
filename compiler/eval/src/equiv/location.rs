//! The places at which a run leaves something behind.

use crate::interpreter::Address;

/// The numbers are fingerprints of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Location {
    Word(Address),
    /// A texel, or a scalar in a block that has no layout yet.
    Named(u64),
    /// Undefined until written. A geometry shader has one for each vertex that it emits.
    Output {
        name: u64,
        thread: u64,
        vertex: u64,
    },
    /// A call of an intrinsic with unknown effects, or one of its arguments.
    Event {
        name: u64,
        thread: u64,
    },
    /// That the shader ends.
    End,
    /// An output on hardware, where writing one too many is a fault.
    Export {
        name: u64,
        thread: u64,
    },
}
