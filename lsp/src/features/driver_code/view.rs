//! The driver's code of a shader as a preview: with its NIR lines, live registers and statistics.

use std::collections::{BTreeMap, BTreeSet};

use nir_backend::Listing;
use nir_driver::Figures;

use super::flow::{Flow, Step};
use super::{DriverCode, NO_CODE, find};
use crate::document::Document;
use crate::features::verify;

/// The lines of its listing are those of the document.
#[derive(Default)]
pub(crate) struct DriverView {
    pub(crate) listing: Listing,
    pub(crate) statistics: Figures,
}

/// Of the shader at that place among [`Document::entries`].
pub(crate) fn view(
    document: &Document,
    index: usize,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<DriverView, &'static str> {
    let Some(code) = find(document, index) else {
        let (text, _) = document.text_after(index).ok_or(NO_CODE)?;
        let mut listing = Listing::default();
        listing.push_text("; This code is shown as the driver printed it, with no links to the NIR.");
        nir_driver::foreign_listing(&text).ok_or(NO_CODE)?.into_iter().for_each(|line| listing.push_text(line));
        return Ok(DriverView { listing, ..DriverView::default() });
    };
    let links = verify::links(document, &code, is_cancelled);
    Ok(DriverView { listing: annotated(&code, links), statistics: code.statistics(document) })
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
    let mut previous_line = 0;
    for (index, (step, live)) in flow.steps.iter().zip(flow.live_counts()).enumerate() {
        if Some(index) == preamble {
            listing.push_text(".preamble");
        }
        let labels: Vec<_> = code.listing.labels_between(previous_line..step.line).collect();
        labels.iter().for_each(|label| listing.push_text(format!("{label}:")));
        if labels.is_empty() && targets.contains(&index) {
            listing.push_text(format!("at_{:x}:", step.offset));
        }
        previous_line = step.line;
        let line = link(step).or(last_export.filter(|_| flow.is_empty_export(step)));
        listing.push_instruction(step.text.clone(), line, live.into());
    }
    listing
}
