//! Finds the driver's machine code for a shader of a log.

mod flow;
mod mentions;
#[cfg(test)]
mod tests;
mod view;

use std::ops::Range;

use nir_backend::Error;
use nir_driver::Listing;

use crate::document::Document;
pub(crate) use mentions::{hover, references};
pub(crate) use view::{DriverView, view};

/// What `--target` and a preview call it.
pub(crate) const TARGET: &str = "driver";
/// How many lines may follow a listing, as the statistics of a pipeline do.
const MAX_TRAILING_LINES: usize = 300;
/// No line of a listing is longer, in bytes.
const MAX_LINE: usize = 1024;

pub(crate) struct DriverCode {
    pub(crate) listing: Listing,
    /// The places among the document's shaders of those that it was made of. Merged stages are two.
    pub(crate) shaders: Range<usize>,
    /// The line of the document from which the listing's count.
    pub(crate) first_line: usize,
}

/// What the log has after the shader at `index` up to the next one, and the line on which that starts.
pub(crate) fn text_after(document: &Document, index: usize) -> Option<(String, usize)> {
    let (entries, text) = (document.entries(), document.text());
    let start = entries.get(index)?.range.end;
    let end = entries.get(index + 1).map_or(text.len_bytes(), |next| next.range.start);
    Some((text.byte_slice(start..end).to_string(), text.byte_to_line(start)))
}

/// The lines between the shader at `index` and the next one's title.
pub(crate) fn lines_after(document: &Document, index: usize) -> Range<usize> {
    let (entries, text) = (document.entries(), document.text());
    let top = entries.get(index + 1).map(|next| text.byte_to_line(next.title.as_ref().unwrap_or(&next.range).start));
    text.byte_to_line(entries[index].range.end)..top.unwrap_or(text.len_lines())
}

/// A quick look, for what is offered after each edit. It doesn't see the first of two merged stages.
pub(crate) fn is_listed(document: &Document, index: usize) -> bool {
    lines_after(document, index).rev().take(MAX_TRAILING_LINES).any(|line| lists_instruction(document, line))
}

fn lists_instruction(document: &Document, line: usize) -> bool {
    let line = document.text().line(line);
    line.len_bytes() <= MAX_LINE && Listing::is_instruction(&std::borrow::Cow::from(line))
}

/// The listing that follows the shader at `index`, or the stage that it is merged with.
pub(crate) fn find(document: &Document, index: usize) -> Option<DriverCode> {
    let read = |index| {
        let (text, first_line) = text_after(document, index)?;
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
    let instructions = listing.programs.iter().flatten();
    Ok(nir_amd::Listing {
        lines: instructions.map(|it| nir_amd::ListingLine { bytes: it.bytes.clone(), text: it.text.clone() }).collect(),
        arguments: listing.arguments.clone().ok_or_else(lack)?,
        constant_data: listing.constant_data.clone().unwrap_or_default(),
    })
}
