//! Two listings, spelled so that a diff is blind to the choice of registers.
//!
//! ```text
//! v_mul_f32 v3, v0, v0       v_mul_f32 v5, v0, v0       v_mul_f32 v5, v0, v0
//! v_add_f32 v2, v3, v1       v_sub_f32 v4, v5, v1      -v_add_f32 v2, v3, v1
//!                                                      +v_sub_f32 v4, v5, v1
//! ```
//!
//! Lines are aligned with their registers left out. An aligned line of the first listing takes the spelling of its
//! partner if each of its sources comes from aligned lines too. Otherwise it keeps its own registers.

use std::hash::BuildHasher;

use nir_driver::{ListedInstruction, Listing};
use nir_ir::ops::Vendor;
use rustc_hash::FxBuildHasher;

use crate::document::Document;
use crate::features::driver_code::flow::{Flow, Step};
use crate::features::edits;

/// What ACO fills the cache lines after a program with.
const PADDING: &str = "s_code_end";
const ENDS: [&str; 3] = ["s_endpgm", "s_setpc_b64", "s_branch"];
/// How the names of registers and labels start.
const STEMS: [&str; 4] = ["v", "s", "r", "BB"];

pub(super) fn instructions(listing: &Listing) -> impl Iterator<Item = &ListedInstruction> {
    listing.instructions().filter(|instruction| instruction.text != PADDING)
}

/// Whether ACO's code stops short of an instruction that it could end with. Asahi's may go on into an epilogue.
pub(super) fn lacks_end(listing: &Listing) -> bool {
    let is_end = |last: &ListedInstruction| ENDS.iter().any(|end| last.text.starts_with(end));
    listing.vendor == Vendor::Amd && !instructions(listing).last().is_some_and(is_end)
}

/// The listing below the shader at `index` as plain text, whichever driver's it is.
pub(super) fn unread_text(document: &Document, index: usize) -> Option<String> {
    let (text, _) = document.text_after(index)?;
    Some(nir_driver::foreign_listing(&text)?.join("\n") + "\n")
}

/// A dual instruction has two.
pub(super) fn opcodes(listing: &Listing) -> Vec<String> {
    let halves = instructions(listing).flat_map(|instruction| instruction.text.split("::"));
    halves.filter_map(|half| half.split_whitespace().next()).map(String::from).collect()
}

pub(super) fn texts(listings: [&Listing; 2]) -> [String; 2] {
    let flows = listings.map(Flow::new);
    let sources = flows.each_ref().map(sources);
    let mut partners = flows.each_ref().map(|flow| vec![None; flow.steps.len()]);
    for (old, new) in edits::kept(flows.each_ref().map(|flow| flow.steps.iter().map(key).collect()).each_ref()) {
        (partners[0][old], partners[1][new]) = (Some(new), Some(old));
    }
    let corresponds = |pair: (&Source, &Source)| match pair {
        // What was replaced shows as one change, and not as one more at each use.
        (&Source::Step(old, _), &Source::Step(new, _)) if partners[0][old].or(partners[1][new]).is_none() => true,
        (&Source::Step(old, own), &Source::Step(new, theirs)) => partners[0][old] == Some(new) && own == theirs,
        (old, new) => old == new,
    };
    let has_same_sources = |old: usize, new: usize| {
        sources[0][old].len() == sources[1][new].len() && sources[0][old].iter().zip(&sources[1][new]).all(corresponds)
    };
    let before = |old: usize| match partners[0][old].filter(|&new| has_same_sources(old, new)) {
        Some(new) => &flows[1].steps[new].text,
        None => &flows[0].steps[old].text,
    };
    [
        spell(listings[0], &flows[0], &before, &|old| partners[0][old].map(|new| (listings[1], &flows[1], new))),
        spell(listings[1], &flows[1], &|new| &flows[1].steps[new].text, &|_| None),
    ]
}

/// Where a step gets a register from, or where it branches to.
#[derive(PartialEq)]
enum Source<'a> {
    /// The nearest step above that writes it, and which of that step's results it is.
    Step(usize, usize),
    /// No step above does, so it goes by its name.
    Argument(&'a str),
}

fn sources(flow: &Flow) -> Vec<Vec<Source<'_>>> {
    let mut writers = vec![None; flow.registers.len()];
    let mut all = Vec::new();
    for (index, step) in flow.steps.iter().enumerate() {
        let source = |&register: &usize| match writers[register] {
            Some((writer, result)) => Source::Step(writer, result),
            None => Source::Argument(&flow.registers[register].name),
        };
        all.push(step.reads.iter().map(source).chain(step.target.map(|target| Source::Step(target, 0))).collect());
        for (result, &register) in step.writes.iter().enumerate() {
            writers[register] = Some((index, result));
        }
    }
    all
}

/// A hash of the step without the numbers of its registers and its target. An unknown one keeps them.
fn key(step: &Step) -> u64 {
    if step.description.is_none() {
        return FxBuildHasher.hash_one(&step.text);
    }
    let (opcode, operands) = step.text.split_once(' ').unwrap_or((&step.text, ""));
    let words = operands.split([' ', ',', '_']).filter(|word| !word.is_empty() && step.target.is_none());
    FxBuildHasher.hash_one((opcode, words.map(without_number).collect::<Vec<_>>()))
}

/// `-v` and `.l` of `-v12.l`, or `s` of `s[4:7]`.
fn without_number(word: &str) -> [&str; 2] {
    let is_of_number = |character: char| character.is_ascii_digit() || matches!(character, '[' | ':' | ']');
    let (head, rest) = word.split_at(word.find(is_of_number).unwrap_or(word.len()));
    let stem = head.rsplit(|character: char| !character.is_ascii_alphabetic()).next().unwrap_or_default();
    if STEMS.contains(&stem) { [head, rest.trim_start_matches(is_of_number)] } else { [word, ""] }
}

/// A step under a label takes that of its `partner`, if that has one.
fn spell<'a>(
    listing: &'a Listing,
    flow: &'a Flow,
    text_of: &dyn Fn(usize) -> &'a String,
    partner: &dyn Fn(usize) -> Option<(&'a Listing, &'a Flow, usize)>,
) -> String {
    let label_of = |listing: &'a Listing, flow: &Flow, index: usize| {
        let previous_line = index.checked_sub(1).map_or(0, |previous| flow.steps[previous].line);
        listing.labels_between(previous_line..flow.steps[index].line).last()
    };
    let mut text = String::new();
    for index in (0..flow.steps.len()).filter(|&index| flow.steps[index].text != PADDING) {
        if listing.programs.first().map(Vec::len) == Some(index) {
            text += ".preamble\n";
        }
        if let Some(own) = label_of(listing, flow, index) {
            let partners = partner(index).and_then(|(listing, flow, index)| label_of(listing, flow, index));
            text.extend([partners.unwrap_or(own), ":\n"]);
        }
        text.extend(["    ", text_of(index), "\n"]);
    }
    text
}
