//! Taking register tuples apart and putting them together.

use nir_backend::{Class, Source, Value};
use smallvec::{SmallVec, smallvec};

use super::reuse::Computation;
use super::{Builder, Sources};
use crate::isa::Opcode;
use crate::machine::{SGPR, VGPR, constant, shape};

impl Builder {
    /// The registers of `source`, one by one.
    pub(crate) fn words(&mut self, source: Source) -> Sources {
        let size = self.program.size_of(source);
        match source {
            _ if size == 1 => smallvec![source],
            Source::Constant { bits, .. } => smallvec![constant(bits as u32), constant((bits >> 32) as u32)],
            Source::Register(whole) if self.halves.contains_key(&whole) => Sources::from_slice(&self.halves[&whole]),
            Source::Register(whole) => {
                let class = self.program.values[whole].class;
                let parts: SmallVec<[Value; 4]> = (0..size).map(|_| self.new_value(class, 1)).collect();
                for (index, &part) in (0..).zip(&parts) {
                    self.facts[part].part_of = Some((whole, index));
                }
                self.program.split(parts.iter().copied(), whole);
                parts.into_iter().map(Source::from).collect()
            }
            _ => smallvec![Source::Undefined { size: 1 }; size.into()],
        }
    }

    pub(crate) fn halves(&mut self, source: Source) -> [Source; 2] {
        let words = self.words(source);
        [words[0], words[1]]
    }

    /// Single registers as one tuple, in VGPRs if any of them is.
    pub(crate) fn tuple(&mut self, words: &[Source]) -> Source {
        match *words {
            [word] => word,
            [Source::Constant { bits: low, .. }, Source::Constant { bits: high, .. }] => {
                Source::Constant { bits: high << 32 | low, size: 2 }
            }
            _ => self.tuple_in(if self.are_scalar(words) { SGPR } else { self.vector_class }, words),
        }
    }

    /// The data operand of a memory instruction.
    pub(crate) fn data(&mut self, words: &[Source]) -> Source {
        if let [word] = words { *word } else { self.tuple_in(VGPR, words) }
    }

    pub(crate) fn tuple_in(&mut self, class: Class, words: &[Source]) -> Source {
        let part_of = |word: &Source| self.facts[word.register()?].part_of;
        if let Some((whole, _)) = part_of(&words[0]) {
            let is_all_of_it = (0..).zip(words).all(|(index, word)| part_of(word) == Some((whole, index)));
            if is_all_of_it && self.program.values[whole] == shape(class, words.len() as u8) {
                return whole.into();
            }
        }
        let collect = |builder: &mut Self| {
            let tuple = builder.new_value(class, words.len() as u8);
            builder.program.collect(tuple, words.iter().copied());
            if let [low, high] = *words {
                builder.halves.insert(tuple, [low, high]);
            }
            tuple.into()
        };
        // Keeping a vector tuple for later would tie up its registers.
        if class == SGPR { self.reuse_or(Computation::Tuple, words, collect) } else { collect(self) }
    }

    /// A value that is the same in all active lanes, in scalar registers.
    pub(crate) fn uniform(&mut self, source: Source) -> Source {
        if !self.is_vector(source) {
            return source;
        }
        let words = self.words(source);
        self.scalar_tuple(&words)
    }

    /// A tuple of SGPRs, from words that are each the same in all active lanes.
    pub(crate) fn scalar_tuple(&mut self, words: &[Source]) -> Source {
        let read = |&word| if self.is_vector(word) { self.fresh(Opcode::v_readfirstlane_b32, &[word]) } else { word };
        let words: Sources = words.iter().map(read).collect();
        self.tuple(&words)
    }
}
