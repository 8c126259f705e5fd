//! Hover, definitions and references within a driver's listing.
//!
//! ```text
//! v_mul_f32_e32 v1, v2, v3       the definition
//! exp mrt0 v1, v4, off, off      of this `v1`
//! ```

use std::ops::Range;

use super::flow::{Flow, Register};
use crate::document::Document;
use crate::features::hover::Hover;
use crate::features::markdown;
use crate::features::navigation::{Access, Reference};

/// No instruction names more registers in one operand.
const MAX_TUPLE: u32 = 64;

struct Code<'a> {
    document: &'a Document,
    flow: Flow,
    first_line: usize,
}

/// An operand as it is written.
struct Mention {
    range: Range<usize>,
    registers: Vec<Register>,
    is_written: bool,
}

impl<'a> Code<'a> {
    /// With the step on the line of `offset`.
    fn at(document: &'a Document, offset: usize) -> Option<(Self, usize)> {
        let line = document.text().byte_to_line(offset);
        if document.index_at(offset).is_some() || !super::lists_instruction(document, line) {
            return None;
        }
        let above = document.entries().partition_point(|entry| entry.range.start <= offset).checked_sub(1)?;
        let (listing, first_line) = super::listing_at(document, line, above)?;
        let flow = Flow::new(&listing);
        let step = flow.steps.iter().position(|step| first_line + step.line == line)?;
        Some((Self { document, flow, first_line }, step))
    }

    /// Where the document has the instruction's text.
    fn range_of(&self, step: usize) -> Range<usize> {
        let (text, step) = (self.document.text(), &self.flow.steps[step]);
        let line = self.first_line + step.line;
        let column = text.line(line).to_string().find(&step.text);
        let start = text.line_to_byte(line) + column.unwrap_or(0);
        start..start + column.map_or(0, |_| step.text.len())
    }

    fn mentions(&self, index: usize) -> Vec<Mention> {
        let (step, range) = (&self.flow.steps[index], self.range_of(index));
        let (mut mentions, mut start, mut written) = (Vec::new(), range.start, Vec::new());
        let is_part = |character: char| character.is_ascii_alphanumeric() || "_[]:".contains(character);
        for piece in step.text[..range.len()].split_inclusive(|character| !is_part(character)) {
            let word = piece.trim_end_matches(|character| !is_part(character));
            let names = names_in(word);
            let is_named = |&register: &Register| {
                let own = &self.flow.registers[register].name;
                names.iter().any(|name| ["", "l", "h", "_lo", "_hi"].contains(&own.strip_prefix(name).unwrap_or("?")))
            };
            // A result stands before any source that names the same register.
            let results: Vec<_> =
                step.writes.iter().copied().filter(|it| is_named(it) && !written.contains(it)).collect();
            let is_written = !results.is_empty();
            written.extend(&results);
            let registers = if is_written { results } else { step.reads.iter().copied().filter(is_named).collect() };
            if !registers.is_empty() {
                mentions.push(Mention { range: start..start + word.len(), registers, is_written });
            }
            start += piece.len();
        }
        mentions
    }

    /// The operands of `step` that write or read `register`, or all of its text if it doesn't name that.
    fn places(&self, step: usize, register: Register, is_written: bool) -> Vec<Range<usize>> {
        let fits = |mention: &Mention| mention.is_written == is_written && mention.registers.contains(&register);
        let named: Vec<_> = self.mentions(step).into_iter().filter(fits).map(|mention| mention.range).collect();
        if named.is_empty() { vec![self.range_of(step)] } else { named }
    }
}

/// The registers of `v[4:5]`, `r4_r5`, Asahi's pair `dr4`, or a single name.
fn names_in(word: &str) -> Vec<String> {
    let tuple = || {
        let (file, numbers) = word.strip_suffix(']')?.split_once('[')?;
        let (first, last) = numbers.split_once(':')?;
        Some((file, first.parse::<u32>().ok()?, last.parse::<u32>().ok()?))
    };
    let pair = || {
        let (file, first) = word.strip_prefix('d')?.split_at_checked(1)?;
        first.parse::<u32>().ok().map(|first| (file, first, first.saturating_add(1)))
    };
    match tuple().or_else(pair) {
        Some((file, first, last)) => (first..=last).take(MAX_TUPLE as usize).map(|it| format!("{file}{it}")).collect(),
        None if word.starts_with('r') => word.split('_').map(String::from).collect(),
        None => Vec::from_iter((!word.is_empty()).then(|| word.into())),
    }
}

pub(crate) fn hover(document: &Document, offset: usize) -> Option<Hover> {
    let (code, index) = Code::at(document, offset)?;
    let (flow, range) = (&code.flow, Some(code.range_of(index)).filter(|range| range.contains(&offset))?);
    let step = &flow.steps[index];
    let mut paragraphs = vec![markdown::block("asm", &step.text)];
    paragraphs.push(step.description.clone().unwrap_or_else(|| "These bytes are not a known instruction.".into()));
    for (verb, registers) in [("Reads", &step.reads), ("Writes", &step.writes)] {
        let names: Vec<_> = registers.iter().map(|&it| markdown::code(&flow.registers[it].name)).collect();
        paragraphs.extend((!names.is_empty()).then(|| format!("{verb} {}.", names.join(", "))));
    }
    paragraphs.extend(step.target.map(|to| format!("Branches to line {}.", code.first_line + flow.steps[to].line + 1)));
    paragraphs.push(format!("At offset {:#x} of {} code.", step.offset, flow.generation.unwrap_or("unknown")));
    Some(Hover { range, markdown: paragraphs.join("\n\n") })
}

/// The writes that may reach the register at `offset`, as definitions, and the reads that those may reach.
pub(crate) fn references(document: &Document, offset: usize) -> Option<Vec<Reference>> {
    let (code, index) = Code::at(document, offset)?;
    let mention = code.mentions(index).into_iter().find(|mention| mention.range.contains(&offset))?;
    let mut references = Vec::new();
    let mut add = |step, register, access| {
        let places = code.places(step, register, access == Access::Definition).into_iter();
        references.extend(places.map(|range| Reference { range, access }));
    };
    for &register in &mention.registers {
        let definitions = if mention.is_written { vec![index] } else { code.flow.definitions(index, register) };
        // An argument has no definition.
        if definitions.is_empty() {
            add(index, register, Access::Read);
        }
        for definition in definitions {
            add(definition, register, Access::Definition);
            code.flow.uses(definition, register).into_iter().for_each(|user| add(user, register, Access::Read));
        }
    }
    references.sort_by_key(|reference| (reference.range.start, reference.access == Access::Read));
    references.dedup();
    Some(references)
}
