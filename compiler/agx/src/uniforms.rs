//! The uniforms that the compiler adds to the driver's, and what the preamble must put in them.

use nir_backend::Source;

use crate::isa::{Span, UNIFORM_HALVES};

/// Memory instructions only reach the first half of the uniform file.
const ADDRESSABLE_HALVES: u16 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Constant(Source),
    /// The address of the buffer with this binding.
    Buffer(u32),
}

pub(crate) struct Uniforms {
    /// The first half that is free.
    end: u16,
    pub added: Vec<(Span, Content)>,
}

impl Uniforms {
    /// With the halves before `end` taken.
    pub(crate) fn after(end: u16) -> Self {
        Uniforms { end, added: Vec::new() }
    }

    fn add(&mut self, content: Content, halves: u16, limit: u16) -> Option<Span> {
        let span = Span { first: self.end.next_multiple_of(halves), halves };
        (span.first + halves <= limit).then(|| {
            self.end = span.first + halves;
            self.added.push((span, content));
            span
        })
    }

    /// `None` if there is no room.
    pub(crate) fn add_constant(&mut self, constant: Source) -> Option<Span> {
        let Source::Constant { size, .. } = constant else { return None };
        self.add(Content::Constant(constant), size.into(), UNIFORM_HALVES as u16)
    }

    pub(crate) fn buffer_address(&mut self, binding: u32) -> Option<Span> {
        let known = self.added.iter().find(|added| added.1 == Content::Buffer(binding)).map(|added| added.0);
        known.or_else(|| self.add(Content::Buffer(binding), 4, ADDRESSABLE_HALVES))
    }
}
