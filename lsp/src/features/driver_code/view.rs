//! The driver's code of a shader as a preview: with its NIR lines, live registers and statistics.

use std::collections::{BTreeMap, BTreeSet};

use nir_backend::{Binary, Listing};
use nir_driver::Figures;

use super::flow::{Flow, Step};
use super::{DriverCode, find, text_after};
use crate::document::Document;
use crate::features::verify;

/// RADV prints the statistics after all the stages of a pipeline.
const MAX_STAGES: usize = 8;
const NO_CODE: &str = "no listing follows this shader. RADV_DEBUG=shaders and AGX_MESA_DEBUG=shaders print one";

/// The lines of its listing are those of the document.
#[derive(Default)]
pub(crate) struct DriverView {
    pub(crate) listing: Listing,
    pub(crate) statistics: Figures,
    /// `None` if the listing is not known in full.
    pub(crate) binary: Option<Binary>,
}

/// Of the shader at that place among [`Document::entries`].
pub(crate) fn view(
    document: &Document,
    index: usize,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<DriverView, &'static str> {
    let Some(code) = find(document, index) else {
        let (text, _) = text_after(document, index).ok_or(NO_CODE)?;
        let mut listing = Listing::default();
        listing.push_text("; This code is shown as the driver printed it, with no links to the NIR.");
        nir_driver::foreign_listing(&text).ok_or(NO_CODE)?.into_iter().for_each(|line| listing.push_text(line));
        return Ok(DriverView { listing, ..DriverView::default() });
    };
    let links = verify::links(document, index, is_cancelled);
    let [main, preamble] = [0, 1].map(|program| {
        code.listing.programs.get(program).into_iter().flatten().flat_map(|it| it.bytes.iter().copied()).collect()
    });
    let binary = code.listing.broken_line.is_none().then(|| Binary { code: main, preamble, ..Binary::default() });
    Ok(DriverView { listing: annotated(&code, links), statistics: statistics(document, &code), binary })
}

fn annotated(code: &DriverCode, links: Result<BTreeMap<u32, u32>, String>) -> Listing {
    let flow = Flow::new(&code.listing);
    let mut listing = Listing { register_names: flow.files.clone(), lines: Vec::new() };
    listing.push_text(format!("; The driver's code, for {}.", flow.generation.unwrap_or("a GPU that is not known")));
    let links = links.inspect_err(|reason| listing.push_text(format!("; It is not linked to the NIR: {reason}.")));
    let link = |step: &Step| links.as_ref().ok()?.get(&step.offset).copied();
    let last_export = flow.steps.iter().filter(|step| step.is_export).filter_map(link).next_back();
    let targets: BTreeSet<usize> = flow.steps.iter().filter_map(|step| step.target).collect();
    let preamble = code.listing.programs.first().map(Vec::len);
    for (index, (step, live)) in flow.steps.iter().zip(flow.live_counts()).enumerate() {
        if Some(index) == preamble {
            listing.push_text(".preamble");
        }
        if let Some(label) = code
            .listing
            .label_before(step.line)
            .filter(|_| flow.steps[..index].last().is_none_or(|it| it.line != step.line))
        {
            listing.push_text(format!("{label}:"));
        } else if targets.contains(&index) {
            listing.push_text(format!("at_{:x}:", step.offset));
        }
        let line = link(step).or(last_export.filter(|_| flow.is_empty_export(step)));
        listing.push_instruction(step.text.clone(), line, live.into());
    }
    listing
}

/// The first in the log that fit the code, from its own place on.
fn statistics(document: &Document, code: &DriverCode) -> Figures {
    let stage = document.summary(&document.entries()[code.shaders.end - 1]).stage;
    let mut texts = (code.shaders.end - 1..).take(MAX_STAGES).map_while(|index| text_after(document, index));
    texts.find_map(|(text, _)| code.listing.statistics_in(&text, stage)).unwrap_or_default()
}
