//! What a user can open for a shader, and the lenses and actions that offer it.
//!
//! ```text
//! nir_opt_dce
//! 108 instructions (-12): show the diff | AMD code | AGX code | Graph | Trace this shader
//! shader: MESA_SHADER_COMPUTE
//! ```

use std::num::{NonZeroU32, NonZeroUsize};

use serde::{Deserialize, Serialize};

use super::driver_code;
use super::log::ShaderCopy;
use crate::document::Document;
use crate::targets::OFFERED;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "view", rename_all = "camelCase")]
pub(crate) enum View {
    Preview { target: String },
    Verify,
    Graph,
    Slice,
    Pressure,
    LiveValues,
    LogDiff,
    FirstInvalid,
    FirstBehaviourChange,
    Trace(TraceChange),
    StopTrace,
    LogValues,
    LogReduce,
    Export,
}

/// What to show from now on. All else stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TraceChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) thread: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) iteration: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) r#loop: Option<NonZeroUsize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Offer {
    pub(crate) title: String,
    pub(crate) view: Option<View>,
}

impl Offer {
    pub(super) fn new(title: impl Into<String>, view: View) -> Self {
        Self { title: title.into(), view: Some(view) }
    }
}

/// The lenses that follow each shader's [`size_lens`]. They need no look at the shader.
pub(crate) fn fixed_lenses(document: &Document) -> Vec<Offer> {
    // An editor asks for all lenses again after each edit. In a long log, the code actions are left to offer these.
    const MOST_SHADERS: usize = 500;
    if document.entries().len() > MOST_SHADERS {
        return Vec::new();
    }
    previews(|family| format!("{family} code")).chain([Offer::new("Graph", View::Graph)]).collect()
}

/// The lenses of a shader that a listing follows.
pub(crate) fn driver_lenses(document: &Document, index: usize) -> Vec<Offer> {
    if !driver_code::is_listed(document, index) {
        return Vec::new();
    }
    vec![Offer::new("Driver's code", driver_preview()), Offer::new("Verify", View::Verify)]
}

fn driver_preview() -> View {
    View::Preview { target: driver_code::TARGET.into() }
}

/// For the shader at that place among [`Document::entries`].
pub(crate) fn size_lens(document: &Document, index: usize) -> Offer {
    let copy = ShaderCopy::new(document, index);
    match copy.change {
        Some(_) => Offer::new(format!("{}: show the diff", copy.size()), View::LogDiff),
        None => Offer { title: copy.size(), view: None },
    }
}

/// Likewise.
pub(crate) fn actions(document: &Document, index: usize) -> Vec<Offer> {
    let mut offers: Vec<_> = previews(|family| format!("Show the {family} code")).collect();
    if driver_code::is_listed(document, index) || driver_code::is_first_of_merged(document, index) {
        offers.push(Offer::new("Show the driver's code", driver_preview()));
        offers.push(Offer::new("Verify the driver's code against the NIR", View::Verify));
    }
    offers.push(Offer::new("Show the control-flow graph", View::Graph));
    offers.push(Offer::new("Show the register pressure", View::Pressure));
    offers.push(Offer::new("Export as a unit test for Mesa", View::Export));
    if document.lineage().previous(index).is_some() && !document.entries()[index].is_cut_off() {
        offers.push(Offer::new("What did this pass change?", View::LogDiff));
        offers.push(Offer::new("If this pass changed behaviour, show the values", View::LogValues));
        offers.push(Offer::new("If this pass changed behaviour, reduce the pair", View::LogReduce));
    }
    if document.lineage().history_of(index).len() > 1 {
        offers.push(Offer::new("Go to the first invalid pass", View::FirstInvalid));
        offers.push(Offer::new("Find the first pass that changed behaviour", View::FirstBehaviourChange));
    }
    offers
}

fn previews(title: fn(&str) -> String) -> impl Iterator<Item = Offer> {
    OFFERED.iter().map(move |&(family, target)| Offer::new(title(family), View::Preview { target: target.into() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHADER: &str = "shader: MESA_SHADER_COMPUTE\nimpl main {\nblock b0:\n32 %0 = undefined\nblock b1:\n}\n";

    #[test]
    fn only_a_copy_with_a_predecessor_offers_a_diff() {
        let log =
            Document::new(&format!("nir_opt_if\n{SHADER}\nnir_opt_dce\n{}", SHADER.replace("32 %0 = undefined\n", "")));
        assert_eq!(size_lens(&log, 0), Offer { title: "1 instruction".into(), view: None });
        assert_eq!(size_lens(&log, 1), Offer::new("0 instructions (-1): show the diff", View::LogDiff));

        let views = |document: &Document, index| -> Vec<_> {
            actions(document, index).into_iter().skip(OFFERED.len()).filter_map(|offer| offer.view).collect()
        };
        assert_eq!(views(&Document::new(SHADER), 0), [View::Graph, View::Pressure, View::Export]);
        assert_eq!(
            views(&log, 0),
            [View::Graph, View::Pressure, View::Export, View::FirstInvalid, View::FirstBehaviourChange]
        );
        assert_eq!(views(&log, 1)[3], View::LogDiff);
    }
}
