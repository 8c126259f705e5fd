//! Real inputs, which take the place of generated ones in every run.

use std::collections::{BTreeMap, BTreeSet};

use nir_ir::float;
use nir_ir::ops::{AluType, Kind};

use crate::interpreter::{Address, Memory};
use crate::{Dispatch, alu};

/// The inputs that the user supplies. All others are still generated, as is what lies past a buffer's end.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Given {
    /// Numbered as in a [`Dispatch`].
    pub buffers: BTreeMap<u32, Vec<u8>>,
    /// By the name that a counterexample lists, with or without its backticks. Every thread gets the value.
    pub values: Vec<(String, Number)>,
}

/// A value for an input of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bits(u64),
    /// A float of that value for an input that is one, and else an integer.
    Whole(i64),
    Float(f64),
}

/// The inputs that the runs asked for. They are noted only if some were [`Given`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Asked {
    pub buffers: BTreeSet<u32>,
    /// Without backticks.
    pub names: BTreeSet<String>,
}

impl Asked {
    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(&plain(name))
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.buffers.extend(other.buffers);
        self.names.extend(other.names);
    }
}

impl Given {
    pub(super) const NONE: &Self = &Self { buffers: BTreeMap::new(), values: Vec::new() };

    pub(super) fn is_empty(&self) -> bool {
        self.buffers.is_empty() && self.values.is_empty()
    }

    pub(super) fn value(&self, name: &str, AluType { kind, bits }: AluType, asked: &mut Asked) -> Option<u64> {
        let name = plain(name);
        let given = self.values.iter().rfind(|(given, _)| plain(given) == name);
        asked.names.insert(name);
        Some(match given?.1 {
            Number::Float(value) if bits >= 16 => float::from_f64(bits, value),
            Number::Float(value) => alu::truncate(value as i64 as u64, bits),
            Number::Whole(value) if kind == Kind::Float && bits >= 16 => float::from_f64(bits, value as f64),
            Number::Whole(value) => alu::truncate(value as u64, bits),
            Number::Bits(value) => alu::truncate(value, bits),
        })
    }

    /// The word of a given buffer that starts at `address`. A last word that is cut short ends in zeros.
    pub(super) fn word(&self, Address { memory, offset }: Address, asked: &mut Asked) -> Option<u64> {
        let (number, offset) = match memory {
            Memory::Storage(binding) | Memory::Uniform(binding) => (u32::try_from(binding).ok()?, offset),
            Memory::PushConstants => (Dispatch::PUSH_CONSTANTS, offset),
            Memory::ConstantData => (Dispatch::CONSTANT_DATA, offset),
            Memory::Global => {
                let place = Dispatch::locate(offset).filter(|(number, _)| self.buffers.contains_key(number));
                place.map(|(number, offset)| (number, offset.into()))?
            }
            _ => return None,
        };
        asked.buffers.insert(number);
        let bytes = self.buffers.get(&number)?.get(usize::try_from(offset).ok()?..)?.chunks(4).next()?;
        Some(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)))
    }
}

/// A shell would take the backticks for its own.
fn plain(name: &str) -> String {
    name.trim().replace('`', "")
}
