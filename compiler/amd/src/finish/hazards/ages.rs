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

    /// Merges, and keeps only each register's youngest age. That settles much sooner in a loop.
    pub(super) fn merge_youngest(&mut self, other: &Self) {
        self.merge(other);
        let mut younger = Registers::NONE;
        for own in &mut self.0 {
            (*own, younger) = (*own & !younger, younger | *own);
        }
        self.trim();
    }

    /// Makes everything one instruction older.
    pub(super) fn push(&mut self, newest: Registers) {
        self.0.truncate(LIMIT - 1);
        self.0.push_front(newest);
        self.trim();
    }

    fn trim(&mut self) {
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
