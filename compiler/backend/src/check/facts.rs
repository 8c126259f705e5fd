//! What the checker knows at one point: which names each register holds.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use crate::{Part, Registers, Source, Value};

pub(super) type Name = Source<Part>;

#[derive(Clone, Default)]
pub(super) struct Facts {
    names: BTreeMap<Registers, Vec<Name>>,
    /// By offset, then by value: the parts that are defined on some path to here.
    defined: Vec<FixedBitSet>,
}

impl Facts {
    /// Joins facts about different registers and values.
    pub(super) fn union([first, second]: &[Self; 2]) -> Self {
        let mut both = first.clone();
        both.names.extend(second.names.clone());
        both.add_defined(second);
        both
    }

    pub(super) fn holds(&self, register: Registers, name: Name) -> bool {
        self.names.get(&register).is_some_and(|names| names.contains(&name))
    }

    pub(super) fn is_defined(&self, name: Name) -> bool {
        match name {
            Source::Register(Part { value, offset }) => {
                self.defined.get(usize::from(offset)).is_some_and(|values| values.contains(value.index()))
            }
            Source::Constant { .. } | Source::Special { .. } => true,
            Source::Undefined { .. } => false,
        }
    }

    /// `part` gets new contents, which only `register` holds.
    pub(super) fn define(&mut self, part: Part, register: Registers) {
        self.redefine(part, true);
        self.names.insert(register, vec![Source::Register(part)]);
    }

    /// Copies between registers, all at once.
    pub(super) fn transfer(&mut self, moves: impl Iterator<Item = (Registers, Source<Registers>)>) {
        let read = |source: Source<Registers>| match source {
            Source::Register(register) => self.names.get(&register).cloned().unwrap_or_default(),
            Source::Constant { bits, size } => vec![Source::Constant { bits, size }],
            Source::Special { first, size } => vec![Source::Special { first, size }],
            Source::Undefined { .. } => Vec::new(),
        };
        let written: Vec<_> = moves.map(|(result, source)| (result, read(source))).collect();
        self.names.extend(written);
    }

    /// Makes each part a name for what its source names now, all at once.
    pub(super) fn rename(&mut self, copies: impl Iterator<Item = (Part, Name)>) {
        let holders =
            |name| self.names.iter().filter(move |(_, names)| names.contains(&name)).map(|(&holder, _)| holder);
        let copies: Vec<(_, _, Vec<_>)> =
            copies.map(|(part, source)| (part, self.is_defined(source), holders(source).collect())).collect();
        for (part, is_defined, holders) in copies {
            self.redefine(part, is_defined);
            for holder in holders {
                self.names.entry(holder).or_default().push(Source::Register(part));
            }
        }
    }

    /// Forgets all but some registers and values.
    pub(super) fn retain(&mut self, register: impl Fn(Registers) -> bool, value: impl Fn(Value) -> bool) {
        self.names.retain(|&holder, names| {
            names.retain(|name| name.register().is_some_and(|part| value(part.value)));
            register(holder) && !names.is_empty()
        });
        for values in &mut self.defined {
            let forgotten: Vec<_> = values.ones().filter(|&index| !value(Value::new(index))).collect();
            for index in forgotten {
                values.remove(index);
            }
        }
    }

    /// Keeps what is also true of `other`. Tells whether that changed anything.
    pub(super) fn meet(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (&register, names) in &mut self.names {
            let before = names.len();
            names.retain(|&name| !other.is_defined(name) || other.holds(register, name));
            changed |= names.len() != before;
        }
        for (&register, names) in &other.names {
            let new: Vec<_> = names.iter().copied().filter(|&name| !self.is_defined(name)).collect();
            self.names.entry(register).or_default().extend(new);
        }
        self.add_defined(other) || changed
    }

    fn add_defined(&mut self, other: &Self) -> bool {
        self.defined.resize_with(self.defined.len().max(other.defined.len()), FixedBitSet::new);
        let mut changed = false;
        for (ours, theirs) in self.defined.iter_mut().zip(&other.defined) {
            changed |= !theirs.is_subset(ours);
            ours.union_with(theirs);
        }
        changed
    }

    fn redefine(&mut self, part: Part, is_defined: bool) {
        if self.is_defined(Source::Register(part)) {
            for names in self.names.values_mut() {
                names.retain(|&name| name != Source::Register(part));
            }
        }
        let offset = usize::from(part.offset);
        self.defined.resize_with(self.defined.len().max(offset + 1), FixedBitSet::new);
        self.defined[offset].grow(part.value.index() + 1);
        self.defined[offset].set(part.value.index(), is_defined);
    }
}
