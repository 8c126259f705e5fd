//! All that differs between two shaders: figures, opcodes, NIR and the driver's code.

use std::collections::BTreeMap;

use nir_ir::Op;
use serde::Serialize;

use super::dump::Dump;
use super::figures::{self, Figure};
use super::finished::Finished;
use crate::features::edits::Diff;
use crate::features::{brief, driver_code, log};

#[derive(Debug, Serialize)]
pub(crate) struct Details {
    /// "nir_opt_dce (shader 7) of before/a.log"
    pub(crate) names: [String; 2],
    /// Those that changed.
    pub(super) figures: Vec<Figure>,
    pub(super) nir: Changes,
    /// If both dumps have it.
    pub(super) code: Option<Changes>,
}

#[derive(Debug, Serialize)]
pub(super) struct Changes {
    /// The counts that changed, the largest change first.
    pub(super) opcodes: Vec<Figure>,
    #[serde(flatten)]
    pub(super) diff: Diff,
    /// What the diff doesn't show.
    pub(super) note: Option<&'static str>,
}

impl Details {
    /// Of the shaders at those places among their documents' entries.
    pub(crate) fn new(picked: [(&Dump, usize); 2]) -> Self {
        Self::of(picked.map(|(dump, _)| dump), &picked.map(|(dump, index)| Finished::new(dump, index)))
    }

    /// Of a shader from each of the dumps.
    pub(super) fn of(dumps: [&Dump; 2], shaders: &[Finished; 2]) -> Self {
        let picked = [0, 1].map(|side| (dumps[side], shaders[side].index()));
        let names = picked
            .map(|(dump, index)| format!("{} of {}", log::name_of_copy(&dump.document, index), dump.path().display()));
        let is_cut_off = shaders.iter().any(|shader| shader.is_cut_off);
        let mut figures = figures::shared(shaders.each_ref().map(|shader| &shader.figures));
        figures.retain(|figure| figure.has_changed() && !is_cut_off);
        let (mut nir, mut code) = (nir_changes(picked, &names), code_changes(picked, &names));
        for changes in [&mut nir].into_iter().chain(&mut code).filter(|_| is_cut_off) {
            (changes.opcodes, changes.note) = (Vec::new(), Some("A dump is cut off, so nothing is counted."));
        }
        Self { names, figures, nir, code }
    }

    /// All of it as two texts, for an editor's diff view.
    pub(crate) fn side_by_side(&self) -> Diff {
        let side = |side: usize| {
            let heading = |title: &str, figures: &[Figure]| {
                let items = figures.iter().map(|figure| format!("{}: {}", figure.name, figure.values[side]));
                if figures.is_empty() { String::new() } else { brief::paragraph("//", title, items).join("\n") + "\n" }
            };
            let body = |changes: &Changes| {
                let note = changes.note.map(|note| format!("// {note}\n")).unwrap_or_default();
                note + [&changes.diff.before, &changes.diff.after][side].trim_end() + "\n"
            };
            let mut text =
                heading("Figures that changed:", &self.figures) + &heading("NIR opcodes:", &self.nir.opcodes);
            text.extend(self.code.iter().map(|code| heading("The driver's opcodes:", &code.opcodes)));
            text += &body(&self.nir);
            text.extend(self.code.iter().map(|code| format!("\n// The driver's code:\n{}", body(code))));
            text
        };
        Diff::new(side(0), side(1), self.names.clone())
    }
}

fn nir_changes(picked: [(&Dump, usize); 2], names: &[String; 2]) -> Changes {
    let [before, after] = picked.map(|(dump, index)| dump.document.entries()[index].read(&dump.document));
    let opcodes = changed_counts([&before, &after].map(|shader| {
        let ops = shader.ir().bodies().flat_map(|(_, body)| body.instrs().map(|instr| body.op(instr)));
        ops.filter(|op| !matches!(op, Op::Gap) && !op.name().is_empty()).map(Op::written_name).collect()
    }));
    let renumbered = log::diff::renumbered(&before.source, &after.source);
    Changes { opcodes, diff: Diff::new(renumbered, after.source.text().into(), names.clone()), note: None }
}

fn code_changes(picked: [(&Dump, usize); 2], names: &[String; 2]) -> Option<Changes> {
    if let [Some(before), Some(after)] = picked.map(|(dump, index)| driver_code::find(&dump.document, index)) {
        let listings = [&before.listing, &after.listing];
        let opcodes = changed_counts(listings.map(super::code::opcodes));
        let [old, new] = super::code::texts(listings);
        let diff = Diff::new(old, new, names.clone());
        let has_other_bytes = (0..2).any(|program| before.listing.bytes(program) != after.listing.bytes(program));
        let note = match () {
            () if before.listing.constant_data != after.listing.constant_data => Some("The constant data differs."),
            () if has_other_bytes && diff.unified.is_empty() => Some("The bytes differ, as when only registers do."),
            () => None,
        };
        return Some(Changes { opcodes, diff, note });
    }
    let [before, after] = picked.map(|(dump, index)| super::code::unread_text(&dump.document, index));
    let note = Some("The listing is not AMD's or Asahi's with its bytes, so it is compared as plain text.");
    Some(Changes { opcodes: Vec::new(), diff: Diff::new(before?, after?, names.clone()), note })
}

fn changed_counts(opcodes: [Vec<String>; 2]) -> Vec<Figure> {
    let mut counts = BTreeMap::<String, [u64; 2]>::new();
    for (side, opcodes) in opcodes.into_iter().enumerate() {
        opcodes.into_iter().for_each(|opcode| counts.entry(opcode).or_default()[side] += 1);
    }
    let figures = counts.into_iter().map(|(name, values)| Figure { name, values });
    let mut changed: Vec<_> = figures.filter(Figure::has_changed).collect();
    changed.sort_by_key(|Figure { values: [before, after], .. }| std::cmp::Reverse(before.abs_diff(*after)));
    changed
}
