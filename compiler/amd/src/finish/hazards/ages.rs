//! Registers by how many instructions ago they were touched.

use std::collections::VecDeque;

use crate::isa::Registers;

/// Newest first. What is `LIMIT` instructions old is forgotten.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Ages<const LIMIT: usize>(VecDeque<Registers>);

impl<const LIMIT: usize> Ages<LIMIT> {
    pub(super) fn anything() -> Self {
        Self([!Registers::NONE; LIMIT].into())
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), Registers::NONE);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own |= other);
    }

    /// Makes everything one instruction older.
    pub(super) fn push(&mut self, newest: Registers) {
        self.0.truncate(LIMIT - 1);
        self.0.push_front(newest);
        while self.0.back() == Some(&Registers::NONE) {
            self.0.pop_back();
        }
    }

    pub(super) fn forget(&mut self, registers: Registers) {
        self.0.iter_mut().for_each(|own| *own = *own & !registers);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn all(&self) -> Registers {
        self.0.iter().fold(Registers::NONE, |all, &some| all | some)
    }

    /// The ages at which any of `registers` was touched, youngest first.
    pub(super) fn of(&self, registers: Registers) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().filter(move |(_, own)| own.meets(registers)).map(|(age, _)| age)
    }
}
