//! What a pass changed, whatever it did to the numbering.
//!
//! ```text
//! 32 %4 = mov %3                                      -32 %4 = mov %1
//! 32 %5 = fneg %4       32 %2 = fneg %1               -32 %2 = fneg %4
//! 32 %6 = fabs %5       32 %3 = fabs %2               +32 %2 = fneg %1
//!                                                      32 %3 = fabs %2
//! ```
//!
//! The earlier copy takes the names of the later one, one for one. So two lines read the same only if they are.

use std::hash::{Hash, Hasher};

use nir_ir::Source;
use nir_syntax::{Kind, Role};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use serde::Serialize;

use super::skeleton::{self, Definition, Name, Skeleton};
use super::{ShaderCopy, align};
use crate::document::{Document, Shader};
use crate::features::edits::Diff;

#[derive(Debug, Serialize)]
pub(crate) struct PassDiff {
    pub(crate) copy: ShaderCopy,
    #[serde(flatten)]
    pub(crate) diff: Diff,
}

/// A copy after its predecessor.
pub(super) struct Pair {
    pub(super) copy: ShaderCopy,
    pub(super) shaders: [Shader; 2],
    pub(super) labels: [String; 2],
}

/// From the predecessor of the shader at that place among [`Document::entries`], or why there is none.
pub(crate) fn of_pass(document: &Document, index: usize) -> Result<PassDiff, String> {
    let Pair { copy, shaders: [before, after], labels } = pair(document, index)?;
    let diff = Diff::new(renumbered(&before.source, &after.source), after.source.text().into(), labels);
    Ok(PassDiff { copy, diff })
}

/// A pair that can be run.
pub(super) fn valid_pair(document: &Document, index: usize) -> Result<Pair, String> {
    let pair = pair(document, index)?;
    match pair.shaders.iter().position(|shader| shader.errors().next().is_some()) {
        Some(side) => Err(format!("{} has errors", pair.labels[side])),
        None => Ok(pair),
    }
}

fn pair(document: &Document, index: usize) -> Result<Pair, String> {
    let copy = ShaderCopy::new(document, index);
    let shaders = document.lineage().previous(index).and_then(|it| document.shader(it).zip(document.shader(index)));
    let (before, after) = shaders
        .ok_or_else(|| format!("{copy} is the first copy of its shader, so there is none to compare it with"))?;
    let copies = [&ShaderCopy::new(document, before.index), &copy];
    if let Some(partial) = copies.iter().find(|copy| copy.cut_off) {
        return Err(format!("{partial} is cut off, so what {} changed is unknown", copy.pass));
    }
    let labels = copies.map(ShaderCopy::to_string);
    Ok(Pair { copy, shaders: [before, after], labels })
}

/// The text of `before` with the names of `after`. A line that didn't change has the spacing that it has there too.
pub(in crate::features) fn renumbered(before: &Source, after: &Source) -> String {
    let (old, new) = (skeleton::of_lines(before), skeleton::of_lines(after));
    let partners = align::partners(&old, &new);
    let counterpart = |(line, place): Definition| {
        let partner = partners[line]?;
        new[partner].names.get(place).filter(|name| name.role == Role::Definition).map(|_| (partner, place))
    };
    let mut spare = SpareNames::new([(before, &old), (after, &new)]);
    let mut text = String::with_capacity(before.text().len());
    for (skeleton, partner) in old.iter().zip(&partners) {
        let is_unchanged = |partner: &&Skeleton| {
            let ours = skeleton.names.iter().map(|name| counterpart(name.definition));
            skeleton.whole == partner.whole && ours.eq(partner.names.iter().map(|name| Some(name.definition)))
        };
        match partner.map(|partner| &new[partner]).filter(is_unchanged) {
            Some(partner) => text.extend(whole_line(after, partner)),
            None => write_renamed(&mut text, whole_line(before, skeleton), skeleton, |definition| {
                let name = counterpart(definition).map(|counterpart| spelling(&new, counterpart).into());
                name.unwrap_or_else(|| spare.name(before, &old, definition))
            }),
        }
        // Only the very last line of a log may lack its line break.
        if !text.ends_with(['\n', '\r']) && skeleton.line.index as usize + 1 < old.len() {
            text.push('\n');
        }
    }
    text
}

/// The same for two shaders that differ only in their numbering and white space.
pub(in crate::features) fn hash_without_numbers(source: &Source) -> u64 {
    let lines = skeleton::of_lines(source);
    let is_written = |skeleton: &&Skeleton| !skeleton.line.content.trim().is_empty();
    let mut ranks = vec![0; lines.len()];
    for (rank, skeleton) in lines.iter().filter(is_written).enumerate() {
        ranks[skeleton.line.index as usize] = rank;
    }
    let mut hasher = FxHasher::default();
    for skeleton in lines.iter().filter(is_written) {
        skeleton.whole.hash(&mut hasher);
        for &Name { definition: (line, place), .. } in &skeleton.names {
            (ranks[line], place).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// The margin, the content and the end of a line.
fn whole_line<'a>(source: &'a Source, Skeleton { line, .. }: &Skeleton<'a>) -> [&'a str; 3] {
    let (text, lines, index) = (source.text(), &source.syntax().lines, line.index as usize);
    let end = lines.get(index + 1).map_or(text.len(), |next| next.start as usize);
    [&text[lines[index].start as usize..line.offset], line.content, &text[line.offset + line.content.len()..end]]
}

fn spelling<'a>(lines: &[Skeleton<'a>], (line, place): Definition) -> &'a str {
    &lines[line].line.content[lines[line].names[place].range.clone()]
}

fn write_renamed(
    text: &mut String,
    [margin, content, end]: [&str; 3],
    skeleton: &Skeleton,
    mut rename: impl FnMut(Definition) -> String,
) {
    text.push_str(margin);
    let mut position = 0;
    for Name { range, role, definition } in &skeleton.names {
        let Some(between) = content.get(position..range.start) else { continue };
        let name = rename(*definition);
        if *role == Role::Definition && name.starts_with('%') {
            // Mesa sets a value's name flush right.
            let width = (between.len() + range.len()).saturating_sub(name.len() + 1);
            text.push_str(&format!("{:width$} ", between.trim_end()));
        } else {
            text.push_str(between);
        }
        text.push_str(&name);
        position = range.end;
    }
    text.extend([&content[position..], end]);
}

/// Names for what the pass removed. Each keeps its own, unless the later copy has given that to something else.
struct SpareNames<'a> {
    /// With the function that each is in, for the earlier and the later copy.
    defined: [FxHashSet<(&'a str, &'a str)>; 2],
    /// The last number tried for each stem.
    numbers: FxHashMap<&'a str, usize>,
    given: FxHashMap<Definition, String>,
}

impl<'a> SpareNames<'a> {
    fn new(copies: [(&'a Source, &[Skeleton<'a>]); 2]) -> Self {
        let defined = copies.map(|(source, lines)| {
            let names = lines.iter().flat_map(|line| &line.names).filter(|name| name.role == Role::Definition);
            names.map(|name| Self::scoped(source, lines, name.definition)).collect()
        });
        Self { defined, numbers: FxHashMap::default(), given: FxHashMap::default() }
    }

    fn scoped(source: &'a Source, lines: &[Skeleton<'a>], definition: Definition) -> (&'a str, &'a str) {
        let function = source.function_at(definition.0 as u32).map(|func| &source.shader().functions[func]);
        (function.map_or("", |function| &function.name), spelling(lines, definition))
    }

    fn name(&mut self, source: &'a Source, lines: &[Skeleton<'a>], definition: Definition) -> String {
        let (function, own) = Self::scoped(source, lines, definition);
        if !self.defined[1].contains(&(function, own)) {
            return own.into();
        }
        let is_variable = matches!(lines[definition.0].line.statement.kind, Kind::Variable(_));
        let (stem, separator) = (skeleton::stem(own), if is_variable { "#" } else { "" });
        let number = self.numbers.entry(stem).or_default();
        let unused = || loop {
            *number += 1;
            let name = format!("{stem}{separator}{number}");
            if !self.defined.iter().any(|defined| defined.contains(&(function, name.as_str()))) {
                break name;
            }
        };
        self.given.entry(definition).or_insert_with(unused).clone()
    }
}
