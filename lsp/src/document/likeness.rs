//! What tells whose copy a shader in a log is. It comes from the syntax alone, so a whole log's is cheap.

use std::hash::{BuildHasher, Hash, Hasher};

use nir_syntax::{Kind, Operation, Syntax};
use rustc_hash::{FxBuildHasher, FxHasher};

const BUCKETS: usize = 128;

pub(super) struct Likeness {
    pub(super) identity: Identity,
    /// Of every line's content.
    pub(super) fingerprint: u64,
    /// How often each opcode, constant, declaration and header line occurs, by its hash. No value's number counts.
    census: [u16; BUCKETS],
}

/// What a header says of which shader this is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) stage: Box<str>,
    pub(crate) name: Box<str>,
    pub(crate) label: Box<str>,
    /// The first word of the hash of its source, unless that is zero.
    pub(crate) source_hash: Option<u32>,
}

impl Likeness {
    pub(super) fn new(text: &str, syntax: &Syntax) -> Self {
        let (mut identity, mut fingerprint, mut census) = (Identity::default(), FxHasher::default(), [0u16; BUCKETS]);
        for line in &syntax.lines {
            let (content, kind) = (line.content(text), &syntax.statement(line).kind);
            content.hash(&mut fingerprint);
            let feature = match kind {
                Kind::Instruction(instruction) => match &instruction.operation {
                    Operation::Constant { components, .. } if !components.is_empty() => &content[components[0]],
                    _ => &content[instruction.opcode],
                },
                Kind::Header { key, value } => {
                    identity.note(&content[*key], &content[*value]);
                    content
                }
                Kind::Variable(_) | Kind::Function(_) => content,
                _ => continue,
            };
            let count = &mut census[FxBuildHasher.hash_one(feature) as usize % BUCKETS];
            *count = count.saturating_add(1);
        }
        Self { identity, fingerprint: fingerprint.finish(), census }
    }

    /// The share of lines that the two have in common, in thousandths.
    pub(super) fn similarity(&self, other: &Self) -> u32 {
        let sum = |pick: fn(u16, u16) -> u16| -> u64 {
            self.census.iter().zip(&other.census).map(|(&a, &b)| u64::from(pick(a, b))).sum()
        };
        (1000 * sum(u16::min)).checked_div(sum(u16::max)).unwrap_or(0) as u32
    }
}

impl Identity {
    fn note(&mut self, key: &str, value: &str) {
        match key {
            "shader" => self.stage = value.into(),
            "name" => self.name = value.into(),
            "label" => self.label = value.into(),
            "source_sha1" | "source_blake3" => {
                let digits = value.trim_start_matches('{').trim_start_matches("0x").get(..8);
                self.source_hash =
                    digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).filter(|&hash| hash != 0);
            }
            _ => {}
        }
    }

    /// As it was before the driver filled in the hash.
    pub(super) fn without_hash(&self) -> Self {
        Self { source_hash: None, ..self.clone() }
    }
}
