//! The uniforms that the compiler adds to the driver's: what the preamble loads, and then the constants.

use nir_backend::Source;
use rustc_hash::FxHashMap;

use crate::constant_table::ConstantTable;
use crate::isa::{Span, UNIFORM_HALVES};
use crate::op;

/// Memory instructions only reach the first half of the uniform file.
const ADDRESSABLE_HALVES: u16 = 256;

/// Words of one of the driver's tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entry {
    /// The uniforms with the table's address.
    pub table: Span,
    pub offset: u32,
    pub words: u8,
}

pub(crate) struct Uniforms {
    /// The first half that is free.
    end: u16,
    /// What the preamble must load.
    pub entries: Vec<(Span, Entry)>,
    constants: Vec<(Span, u64)>,
    homes: FxHashMap<Source, Span>,
}

impl Uniforms {
    /// With the halves before `end` taken.
    pub(crate) fn after(end: u16) -> Self {
        Uniforms { end, entries: Vec::new(), constants: Vec::new(), homes: FxHashMap::default() }
    }

    fn next(&self, halves: u16, limit: u16) -> Option<Span> {
        Some(Span { first: self.end.next_multiple_of(halves), halves }).filter(|span| span.first + halves <= limit)
    }

    /// `None` if there is no room.
    pub(crate) fn entry(&mut self, entry: Entry) -> Option<Source> {
        if let Some(&(span, _)) = self.entries.iter().find(|known| known.1 == entry) {
            return Some(op::uniform(span));
        }
        let span = self.next(2 * u16::from(entry.words), ADDRESSABLE_HALVES)?;
        self.end = span.first + span.halves;
        self.entries.push((span, entry));
        Some(op::uniform(span))
    }

    /// The uniform with `constant`, if there is room for it where its user `can_read` it.
    pub(crate) fn constant(&mut self, constant: Source, can_read: impl Fn(Source) -> bool) -> Option<Source> {
        let Source::Constant { bits, size } = constant else { return None };
        let known = self.homes.get(&constant).copied();
        let span = known.or(self.next(size.into(), UNIFORM_HALVES as u16)).filter(|&it| can_read(op::uniform(it)))?;
        if known.is_none() {
            self.end = span.first + span.halves;
            self.homes.insert(constant, span);
            self.constants.push((span, bits));
        }
        Some(op::uniform(span))
    }

    pub(crate) fn constant_table(&self) -> ConstantTable {
        let mut table = ConstantTable::default();
        for &(span, bits) in &self.constants {
            table.push(span, bits);
        }
        table
    }

    /// What the listing says of the constants.
    pub(crate) fn directives(&self) -> impl Iterator<Item = String> {
        self.constants.iter().map(|(span, bits)| format!(".uniform {}, {bits:#x}", span.uniform_name()))
    }
}
