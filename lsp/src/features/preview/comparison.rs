//! What a preview's figures stand beside: the driver's while the shader is as it was dumped, and else ours before that.
//!
//! ```text
//! ; The driver's figures, from the dump:        ; Changed since it was dumped or opened. Ours, before and after:
//! ;   SGPRs: 108 · VGPRs: 12 · Code size: 324   ;   instructions: 68 → 71 (+3) · VALU: 19 → 22 (+3)
//! ```

use nir_backend::Partial;
use nir_ir::count;
use serde::Serialize;

use super::{Statistic, compiled};
use crate::document::{Document, Shader};
use crate::features::brief;
use crate::features::choice::Choice;
use crate::features::originals::{Originals, Provenance};

/// Those of a headline, by our names and the drivers'.
const CHIEF_FIGURES: [&str; 10] = [
    "instructions",
    "instrs",
    "VGPRs",
    "SGPRs",
    "half registers",
    "gprs",
    "waves per SIMD",
    "subgroups per SIMD",
    "threads per core",
    "threads",
];

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison {
    driver_statistics: Option<Vec<Statistic>>,
    statistics_before: Option<Vec<Statistic>>,
    /// The same as comments.
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

impl Comparison {
    pub(super) fn new(
        document: &Document,
        originals: &Originals,
        shader: &Shader,
        choice: &Choice,
        now: &Partial,
    ) -> Self {
        match originals.provenance(document, shader.index, choice.listing()) {
            Provenance::AsListed => Self::with_driver(document, originals, shader, choice).unwrap_or_default(),
            Provenance::Changed(before) => Self::with_earlier(&before, choice, now),
            Provenance::Other => Self::default(),
        }
    }

    /// `gfx1100: 71 instructions (+3), 12 VGPRs, 16 waves per SIMD`
    pub(super) fn headline(&self, target: &str, gaps: usize, statistics: &[Statistic]) -> String {
        let named = |figures: &Option<Vec<Statistic>>, name: &str| {
            figures.iter().flatten().find(|other| other.name.eq_ignore_ascii_case(name)).map(|other| other.value)
        };
        let describe = |Statistic { name, value }: &Statistic| {
            // The drivers count registers as they are allotted, and not as they are used.
            let drivers = named(&self.driver_statistics, name).filter(|_| name == "instructions");
            match (named(&self.statistics_before, name).filter(|before| before != value), drivers) {
                (Some(before), _) => format!("{value} {name} ({:+})", i64::from(*value) - i64::from(before)),
                (None, Some(drivers)) => format!("{value} {name} (driver: {drivers})"),
                (None, None) => format!("{value} {name}"),
            }
        };
        let chief =
            CHIEF_FIGURES.iter().filter_map(|name| statistics.iter().find(|it| it.name.eq_ignore_ascii_case(name)));
        let incomplete = (gaps > 0).then(|| format!("INCOMPLETE, {}", count(gaps, "gap")));
        let parts: Vec<_> = incomplete.into_iter().chain(chief.map(describe)).collect();
        if parts.is_empty() { target.into() } else { format!("{target}: {}", parts.join(", ")) }
    }

    fn with_driver(document: &Document, originals: &Originals, shader: &Shader, choice: &Choice) -> Option<Self> {
        let code = choice.drivers_code()?;
        let is_as_listed = |index| {
            index == shader.index
                || matches!(originals.provenance(document, index, Some(&code.listing)), Provenance::AsListed)
        };
        let figures = code.statistics(document);
        if figures.is_empty() || !code.shaders.clone().all(is_as_listed) {
            return None;
        }
        let items = figures.iter().filter(|(_, value)| *value != 0).map(|(name, value)| format!("{name}: {value}"));
        if code.listing.is_merged {
            // No client may take these for the figures of this shader alone.
            let title = "The driver's figures for BOTH of the stages that it merged:";
            return Some(Self { notes: paragraph(title, items), ..Self::default() });
        }
        let notes = paragraph("The driver's figures, from the dump:", items);
        Some(Self { driver_statistics: Some(Statistic::all(&figures)), notes, ..Self::default() })
    }

    fn with_earlier(before: &Shader, choice: &Choice, now: &Partial) -> Self {
        const CHANGED: &str = "Changed since it was dumped or opened.";
        let Ok(before) = compiled(before, choice) else {
            return Self { notes: vec![format!("; {CHANGED} It did not compile then.")], ..Self::default() };
        };
        let mut items = Vec::from_iter(change("gaps", before.gaps().len() as u32, now.gaps().len() as u32));
        for &(name, value) in now.statistics().iter().filter(|(name, _)| *name != "gaps") {
            let earlier = before.statistics().iter().find(|(other, _)| *other == name);
            items.extend(earlier.and_then(|&(_, earlier)| change(name, earlier, value)));
        }
        let outcome = if items.is_empty() { "Our figures are the same." } else { "Ours, before and after:" };
        let notes = paragraph(&format!("{CHANGED} {outcome}"), items);
        Self { statistics_before: Some(Statistic::all(before.statistics())), notes, ..Self::default() }
    }
}

fn change(name: &str, before: u32, after: u32) -> Option<String> {
    (before != after).then(|| format!("{name}: {before} → {after} ({:+})", i64::from(after) - i64::from(before)))
}

fn paragraph(title: &str, items: impl IntoIterator<Item = String>) -> Vec<String> {
    brief::paragraph(";", title, items)
}
