//! Why machine code stops.

/// Why the code stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(in crate::equiv) kind: FaultKind,
    pub offset: Option<u32>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::equiv) enum FaultKind {
    Unsupported,
    Wrong,
    Endless,
}

impl Fault {
    /// The emulator cannot tell what the code does, so the verdict is undecided.
    pub fn unsupported(offset: impl Into<Option<u32>>, reason: impl Into<String>) -> Self {
        Self { kind: FaultKind::Unsupported, offset: offset.into(), reason: reason.into() }
    }

    /// The code breaks a rule of the hardware, as by a missing wait. That counts as a difference.
    pub fn wrong(offset: impl Into<Option<u32>>, reason: impl Into<String>) -> Self {
        Self { kind: FaultKind::Wrong, offset: offset.into(), reason: reason.into() }
    }
}
