//! A place in one of the three kinds of memory.

use std::fmt;

/// What memory holds before it is written.
pub(super) const GARBAGE: u8 = 0xa5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    Threadgroup,
    Stack,
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Device => "every buffer",
            Self::Threadgroup => "threadgroup memory",
            Self::Stack => "the stack",
        })
    }
}

/// Up to four bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub space: Space,
    pub address: u64,
    pub size: u8,
}
