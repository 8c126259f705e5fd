//! A shader as the driver finished it: its last NIR, its code and figures, and in a pass log the copies before it.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use nir_driver::Figures;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::dump::{Dump, File, Place};
use super::{code, figures};
use crate::document::{Document, Identity};
use crate::features::{driver_code, log};

pub(super) struct Finished {
    pub(super) file: Arc<File>,
    pub(super) identity: Identity,
    /// "fragment shader GLSL1 7054ea46"
    pub(super) name: String,
    pub(super) figures: Figures,
    pub(super) code: Code,
    /// Then its figures and hashes are of only a part of it.
    pub(super) is_cut_off: bool,
    /// In the order of the passes. The last is the shader itself.
    pub(super) copies: Vec<Printed>,
    dump: Option<Dump>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Code {
    Absent,
    /// It counts for the stage that this one is merged into.
    Merged,
    /// Listed without its bytes, or by a driver whose listing is not read. The hash is of the words, which may also have
    /// numbers that differ from run to run.
    Unread(u64),
    /// The hash of its bytes.
    Known(u64),
}

pub(super) struct Printed {
    /// Its place among its document's entries.
    pub(super) index: usize,
    pub(super) pass: Option<String>,
    text: u64,
    /// Most copies are told apart without it.
    without_numbers: OnceLock<u64>,
}

pub(super) fn all_in(dump: &Dump) -> Vec<Finished> {
    let document = &*dump.document;
    let mut is_last = vec![true; document.entries().len()];
    for index in 0..is_last.len() {
        if let Some(previous) = earlier_copy(document, index) {
            is_last[previous] = false;
        }
    }
    (0..is_last.len()).into_par_iter().filter(|&index| is_last[index]).map(|index| Finished::new(dump, index)).collect()
}

/// The copy that a pass made this one from. A shader that is compiled again for another pipeline looks like a later
/// copy too, but then the earlier has code, or neither is under the name of a pass.
fn earlier_copy(document: &Document, index: usize) -> Option<usize> {
    let previous = document.lineage().previous(index)?;
    let follows_pass = log::pass_of(document, previous).or_else(|| log::pass_of(document, index)).is_some();
    (follows_pass && !driver_code::has_any_code(document, previous)).then_some(previous)
}

impl Finished {
    /// The shader at that place among the dump's entries.
    pub(super) fn new(dump: &Dump, index: usize) -> Self {
        let document = &*dump.document;
        let entry = &document.entries()[index];
        let analysis = entry.read(document);
        let stage = analysis.ir().header.stage();
        let mut is_cut_off = entry.is_cut_off();
        let (code, mut figures) = match driver_code::find(document, index) {
            Some(code) if code.shaders.end > index + 1 => (Code::Merged, Figures::new()),
            Some(code) => {
                let listing = &code.listing;
                let hash = FxBuildHasher.hash_one((listing.bytes(0), listing.bytes(1), &listing.constant_data));
                let printed = Some(code.statistics_of_stage(document, stage)).filter(|figures| !figures.is_empty());
                is_cut_off |= listing.broken_line.is_some() || (printed.is_none() && code::lacks_end(listing));
                (Code::Known(hash), printed.unwrap_or_else(|| figures::of_listing(listing)))
            }
            None => {
                let text = code::unread_text(document, index);
                let hash = |text: String| FxBuildHasher.hash_one(text.split_whitespace().collect::<Vec<_>>());
                let code = text.map(hash).map_or(Code::Absent, Code::Unread);
                (code, driver_code::statistics_without_listing(document, index, stage))
            }
        };
        figures.extend(figures::of_nir(analysis.ir()));

        let indices = std::iter::successors(Some(index), |&later| earlier_copy(document, later));
        let mut copies: Vec<_> = indices.map(|index| Printed::new(document, index)).collect();
        copies.reverse();
        let identity = document.identity(entry).clone();
        let name = log::name_of_shader(stage, &identity);
        Self { file: dump.file.clone(), identity, name, figures, code, is_cut_off, copies, dump: Some(dump.clone()) }
    }

    pub(super) fn last(&self) -> &Printed {
        &self.copies[self.copies.len() - 1]
    }

    pub(super) fn index(&self) -> usize {
        self.last().index
    }

    pub(super) fn place(&self) -> Place {
        self.file.place(self.index())
    }

    /// With its file, if the run has several.
    pub(super) fn full_name(&self) -> String {
        if self.file.name.is_empty() { self.name.clone() } else { format!("{}: {}", self.file.name, self.name) }
    }

    /// Whether the text of both is the same to the letter, and so is their code.
    pub(super) fn is_identical_to(&self, other: &Self) -> bool {
        self.last().text == other.last().text && self.code == other.code
    }

    /// Whether its copy at that place has the NIR of `other`'s copy at `theirs`, up to numbering.
    pub(super) fn has_same_nir(&self, own: usize, other: &Self, theirs: usize) -> bool {
        let (own, theirs) = (&self.copies[own], &other.copies[theirs]);
        own.text == theirs.text || self.without_numbers(own) == other.without_numbers(theirs)
    }

    fn without_numbers(&self, copy: &Printed) -> u64 {
        *copy.without_numbers.get_or_init(|| {
            let document = &self.dump.as_ref().expect("the text is kept until all copies are hashed").document;
            log::diff::hash_without_numbers(&document.entries()[copy.index].read(document).source)
        })
    }

    pub(super) fn let_go_of_text(&mut self) {
        self.copies.par_iter().for_each(|copy| _ = self.without_numbers(copy));
        self.dump = None;
    }
}

impl Printed {
    fn new(document: &Document, index: usize) -> Self {
        let (pass, text) = (log::pass_of(document, index), document.fingerprint(&document.entries()[index]));
        Self { index, pass, text, without_numbers: OnceLock::new() }
    }
}
