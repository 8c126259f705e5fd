//! Which Mesa releases have a signature.

use std::fmt;

/// A Mesa release: `Release(23, 3)` is 23.3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u8, pub u8);

/// A run of releases. Only some are sampled, so the true run may reach a little further at either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Releases {
    pub first: Release,
    /// `None` if the run reaches the newest known release.
    pub last: Option<Release>,
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            None => write!(formatter, "{} and later", self.first),
            Some(last) if last == self.first => write!(formatter, "{last}"),
            Some(last) => write!(formatter, "{} to {last}", self.first),
        }
    }
}
