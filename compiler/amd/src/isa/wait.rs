//! The operand of `s_waitcnt`.

/// A count of operations in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    /// Vector memory loads.
    Vm,
    Export,
    /// The data share, scalar loads and messages.
    Lgkm,
}

impl Counter {
    pub(crate) const ALL: [Self; 3] = [Self::Vm, Self::Export, Self::Lgkm];

    pub(crate) fn name(self) -> &'static str {
        ["vmcnt", "expcnt", "lgkmcnt"][self as usize]
    }
}

/// How many operations of each [`Counter`] may still be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wait(pub [u8; 3]);

impl Wait {
    /// Each counter's largest value, which waits for nothing.
    pub(crate) const NONE: Self = Self([63, 7, 63]);

    pub(crate) fn from_immediate(bits: i32) -> Self {
        Self([bits & 0xf | bits >> 10 & 0x30, bits >> 4 & 7, bits >> 8 & 0x3f].map(|count| count as u8))
    }

    pub(crate) fn immediate(self) -> i32 {
        let [vm, export, lgkm] = self.0.map(i32::from);
        vm & 0xf | (vm & 0x30) << 10 | export << 4 | lgkm << 8
    }

    /// The counters that it waits for.
    pub(crate) fn limits(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().zip(self.0).filter(|&(counter, limit)| limit < Self::NONE.0[counter as usize])
    }
}
