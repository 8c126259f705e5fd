//! One scalar in the thread that is followed, and in a few threads beside it.
//!
//! Two values that agree in one thread may do so by chance. If they agree in its neighbours too, they hardly do.

use nir_ir::float;

/// The threads of a row are the followed one, exclusive-or each of these. They share its subgroup.
const NEIGHBOURS: [u64; PLACES] = [0, 1, 2, 5, 7, 11, 12, 14];
pub(super) const PLACES: usize = 8;

#[derive(Clone, Copy, Default)]
pub(in crate::equiv) struct Row {
    pub values: [u64; PLACES],
    /// A bit for each place whose thread ran the instruction. The first always did.
    pub active: u8,
    pub bits: u8,
    /// Whether it is known to be a float, which may be rounded otherwise in the other shader.
    pub is_float: bool,
}

pub(super) fn thread_at(place: usize, followed: u64) -> u64 {
    followed ^ NEIGHBOURS[place]
}

pub(super) fn places(active: u8) -> impl Iterator<Item = usize> + Clone {
    (0..PLACES).filter(move |place| active >> place & 1 == 1)
}

impl Row {
    /// Of the threads for which `value` gives one.
    pub(in crate::equiv) fn of(followed: u64, bits: u8, value: impl Fn(u64) -> Option<u64>) -> Self {
        let mut row = Self { bits, ..Self::default() };
        for place in 0..PLACES {
            if let Some(value) = value(thread_at(place, followed)) {
                (row.values[place], row.active) = (value, row.active | 1 << place);
            }
        }
        row
    }

    /// So many bits of each value, from `shift` on.
    pub(in crate::equiv) fn part(&self, shift: u8, bits: u8) -> Self {
        let values = self.values.map(|value| crate::alu::truncate(value >> shift, bits));
        Self { values, active: self.active, bits, is_float: false }
    }

    pub(in crate::equiv) fn own(&self) -> u64 {
        self.values[0]
    }

    /// For looking up values that may agree in the followed thread. It leaves out the last bits of what may be a float.
    pub(super) fn key(&self) -> (u8, u64) {
        let is_large = self.bits >= 32 && float::to_f64(self.bits, self.own()).abs() >= 1e-20;
        (self.bits, if is_large { self.own() >> (self.bits / 8 * 3) } else { self.own() })
    }

    /// Whether they are equal at one place, but for rounding.
    pub(super) fn agrees_at(&self, other: &Self, place: usize) -> bool {
        let [own, others] = [self, other].map(|row| row.values[place]);
        if self.bits != other.bits || own == others || !(self.is_float || other.is_float) {
            return self.bits == other.bits && own == others;
        }
        let [own, others] = [own, others].map(|value| float::to_f64(self.bits, value));
        let (share, least) = if self.bits == 16 { (1e-2, 1e-3) } else { (1e-4, 1e-6) };
        own.is_nan() && others.is_nan() || (own - others).abs() <= share * own.abs().min(others.abs()) + least
    }

    /// Whether they agree in each thread that has both.
    pub(in crate::equiv) fn agrees(&self, other: &Self) -> bool {
        places(self.active & other.active).all(|place| self.agrees_at(other, place))
    }

    /// Whether another value would hardly agree with it by chance.
    pub(super) fn is_telling(&self) -> bool {
        let mut values: Vec<u64> = places(self.active).map(|place| self.values[place]).collect();
        values.sort_unstable();
        values.dedup();
        let (ones, is_nan) = (self.own().count_ones(), self.is_float && float::to_f64(self.bits, self.own()).is_nan());
        let is_irregular = ones >= 8 && ones + 6 <= self.bits.into() && self.own().trailing_zeros() < 12 && !is_nan;
        values.len() >= 3 || is_irregular
    }
}
