//! Finds the driver's machine code for a shader of a log.

pub(super) mod flow;
mod mentions;
#[cfg(test)]
mod tests;
mod view;

use std::ops::Range;

use nir_backend::{Binary, Error};
use nir_driver::{Figures, Listing};
use nir_ir::Stage;

use crate::document::Document;
pub(crate) use mentions::{hover, references};
pub(crate) use view::{DriverView, view};

/// What `--target` and a preview call it.
pub(crate) const TARGET: &str = "driver";
pub(crate) const NO_CODE: &str = "the log has no listing of this shader with its bytes. RADV_DEBUG=shaders, \
                                  AMD_DEBUG=vs,ps,cs,nir,aco,asm and AGX_MESA_DEBUG=shaders print one";
/// How many lines may follow a listing, as the statistics of a pipeline do.
const MAX_TRAILING_LINES: usize = 300;
/// RADV prints the statistics after all the stages of a pipeline.
const MAX_STAGES: usize = 8;
/// No line of a listing is longer, in bytes.
const MAX_LINE: usize = 1024;

pub(crate) struct DriverCode {
    pub(crate) listing: Listing,
    /// The places among the document's shaders of those that it was made of. Merged stages are two.
    pub(crate) shaders: Range<usize>,
    /// The line of the document from which the listing's count.
    pub(crate) first_line: usize,
}

impl DriverCode {
    /// The first in the log that fit the code, from its own place on.
    pub(crate) fn statistics(&self, document: &Document) -> Figures {
        self.statistics_of_stage(document, document.summary(&document.entries()[self.shaders.end - 1]).stage)
    }

    /// Likewise, for a caller that has read the last of its shaders.
    pub(crate) fn statistics_of_stage(&self, document: &Document, stage: Option<Stage>) -> Figures {
        let last = self.shaders.end - 1;
        let fitting = |text: String| self.listing.statistics_in(&text, stage);
        let found = if self.listing.is_variant {
            document.variants().of_shader(last).and_then(|lines| fitting(text_of(document, lines)))
        } else {
            (last..).take(MAX_STAGES).map_while(|index| document.text_after(index)).find_map(|(text, _)| fitting(text))
        };
        found.unwrap_or_default()
    }

    /// `None` if the listing is not known in full.
    pub(crate) fn binary(&self) -> Option<Binary> {
        let [code, preamble] = [0, 1].map(|program| self.listing.bytes(program));
        self.listing.broken_line.is_none().then(|| Binary { code, preamble, ..Binary::default() })
    }
}

/// The driver's figures for the shader at `index`, of which [`find`] finds no code.
pub(crate) fn statistics_without_listing(document: &Document, index: usize, stage: Option<Stage>) -> Figures {
    let own = document.text_after(index).map(|(text, _)| nir_driver::foreign_statistics(&text)).unwrap_or_default();
    let (Some(stage), true) = (stage, own.is_empty()) else { return own };
    // RADV's are for the last shader of each stage above them.
    let stage_of = |index: usize| &document.identity(&document.entries()[index]).stage;
    let following = (index + 1..document.entries().len()).take_while(|&later| stage_of(later) != stage_of(index));
    let texts = [index].into_iter().chain(following).take(MAX_STAGES).map_while(|index| document.text_after(index));
    texts.filter_map(|(text, _)| nir_driver::radv_statistics(&text, stage)).next().unwrap_or_default()
}

/// Whether any driver's code follows the shader at `index`, whether or not it can be read.
pub(crate) fn has_any_code(document: &Document, index: usize) -> bool {
    let is_foreign = |(text, _): (String, _)| nir_driver::foreign_listing(&text).is_some();
    is_listed(document, index) || document.text_after(index).is_some_and(is_foreign)
}

fn text_of(document: &Document, lines: Range<usize>) -> String {
    let text = document.text();
    document.log_text(text.line_to_byte(lines.start)..text.line_to_byte(lines.end.min(text.len_lines())))
}

/// The lines between the shader at `index` and the next one's title.
pub(crate) fn lines_after(document: &Document, index: usize) -> Range<usize> {
    let (entries, text) = (document.entries(), document.text());
    let top = entries.get(index + 1).map(|next| text.byte_to_line(next.title.as_ref().unwrap_or(&next.range).start));
    text.byte_to_line(entries[index].range.end)..top.unwrap_or(text.len_lines())
}

/// A quick look, for what is offered after each edit. It doesn't see the first of two merged stages.
pub(crate) fn is_listed(document: &Document, index: usize) -> bool {
    let mut last_lines = lines_after(document, index).rev().take(MAX_TRAILING_LINES);
    match last_lines.find(|&line| lists_instruction(document, line)) {
        Some(line) if document.variants().around(line).is_none() => true,
        _ => document.variants().of_shader(index).is_some(),
    }
}

/// Whether the shader at `index` shares the listing of the next one.
pub(crate) fn is_first_of_merged(document: &Document, index: usize) -> bool {
    let is_next_listed = index + 1 < document.entries().len() && is_listed(document, index + 1);
    is_next_listed && find_below(document, index).is_some()
}

fn lists_instruction(document: &Document, line: usize) -> bool {
    let line = document.text().line(line);
    line.len_bytes() <= MAX_LINE && Listing::is_instruction(&crate::lines::undecorated(&std::borrow::Cow::from(line)))
}

/// The code of the shader at `index`.
pub(crate) fn find(document: &Document, index: usize) -> Option<DriverCode> {
    find_below(document, index).or_else(|| {
        let lines = document.variants().of_shader(index)?;
        let listing = Listing::read_variant(&text_of(document, lines.clone()), &document.text_after(index)?.0)?;
        Some(DriverCode { listing, shaders: index..index + 1, first_line: lines.start })
    })
}

/// The listing that has that line, whoever's it is, and the line from which its own count.
fn listing_at(document: &Document, line: usize, shader_above: usize) -> Option<(Listing, usize)> {
    if let Some(code) = find_below(document, shader_above) {
        return Some((code.listing, code.first_line));
    }
    let lines = document.variants().around(line)?;
    Some((Listing::read_variant(&text_of(document, lines.clone()), "")?, lines.start))
}

/// The listing that follows the shader at `index`, or the stage that it is merged with.
fn find_below(document: &Document, index: usize) -> Option<DriverCode> {
    let read = |index| {
        let (text, first_line) = document.text_after(index)?;
        Some(DriverCode { listing: Listing::read(&text)?, shaders: index..index + 1, first_line })
    };
    let Some(own) = read(index) else {
        let next = read(index + 1).filter(|next| next.listing.is_merged)?;
        return Some(DriverCode { shaders: index..index + 2, ..next });
    };
    let has_first_stage = own.listing.is_merged && index > 0 && read(index - 1).is_none();
    Some(DriverCode { shaders: index - usize::from(has_first_stage)..index + 1, ..own })
}

/// ACO's listing, as the AMD emulator takes it.
pub(crate) fn for_amd(listing: &Listing) -> Result<nir_amd::Listing, Error> {
    let lack = || Error::new(None, "the log lacks ACO's `p_startpgm` line, which says where the arguments are");
    let instructions = listing.instructions();
    Ok(nir_amd::Listing {
        lines: instructions.map(|it| nir_amd::ListingLine { bytes: it.bytes.clone(), text: it.text.clone() }).collect(),
        arguments: listing.arguments.clone().ok_or_else(lack)?,
        constant_data: listing.constant_data.clone().unwrap_or_default(),
    })
}
