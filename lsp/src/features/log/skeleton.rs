//! A line with its numbering taken out, and where each name that it had is defined.
//!
//! ```text
//! div 32 %7 = iadd %5, %2 (0x1)  // exact      32 = iadd,       the lines of %7, %5 and %2
//! ```

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use nir_ir::{Line, Source, Symbol};
use nir_syntax::{Kind, Operation, Role, Span};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

pub(super) struct Skeleton<'a> {
    pub(super) line: Line<'a>,
    /// The hash of all but the numbers of names, white space, and the constants that Mesa repeats.
    pub(super) whole: u64,
    /// Likewise, without comments and divergence marks either.
    pub(super) code: u64,
    /// Of an instruction that computes a value, only its size and opcode. Of any other line, its `code`.
    pub(super) operation: u64,
    pub(super) names: Vec<Name>,
}

/// The mention of a value, block or variable that the shader defines.
pub(super) struct Name {
    /// In the line's content.
    pub(super) range: Range<usize>,
    pub(super) role: Role,
    pub(super) definition: Definition,
}

/// A line, and a place among its names.
pub(super) type Definition = (usize, usize);

impl Skeleton<'_> {
    /// The lines that define what this one uses.
    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        self.names.iter().filter(|name| name.role == Role::Use).map(|name| name.definition.0)
    }

    /// An instruction with a result that is not repeated at its uses, as a constant is.
    pub(super) fn computes_value(&self) -> bool {
        matches!(&self.line.statement.kind, Kind::Instruction(instruction)
            if instruction.def.is_some() && !matches!(instruction.operation, Operation::Constant { .. }))
    }

    pub(super) fn is_label(&self) -> bool {
        matches!(self.line.statement.kind, Kind::Block { .. })
    }

    /// A label or a brace, which looks like every other and is known only by its place.
    pub(super) fn is_scaffolding(&self) -> bool {
        let kind = &self.line.statement.kind;
        kind.closes() || matches!(kind, Kind::Block { .. } | Kind::Edges(_) | Kind::Loop { .. } | Kind::Blank)
    }
}

pub(super) fn of_lines(source: &Source) -> Vec<Skeleton<'_>> {
    let lines = || (0..).map_while(|index| source.line(index));
    let mentions =
        |line| source.mentions_on(line).filter(|it| !it.is_literal && !matches!(it.symbol, Symbol::Function(_)));
    let mut definitions = FxHashMap::default();
    for line in lines() {
        let defined = mentions(line).filter(|mention| mention.role == Role::Definition);
        definitions.extend(defined.map(|mention| (mention.symbol, (line.index as usize, 0))));
    }
    // Names that nothing defines stay in the text, so a definition's place is known only once they all are.
    let known: Vec<Vec<_>> =
        lines().map(|line| mentions(line).filter(|it| definitions.contains_key(&it.symbol)).collect()).collect();
    for (index, mentions) in known.iter().enumerate() {
        let defined = mentions.iter().enumerate().filter(|(_, mention)| mention.role == Role::Definition);
        definitions.extend(defined.map(|(place, mention)| (mention.symbol, (index, place))));
    }
    let skeletons = lines().zip(known).map(|(line, mentions)| {
        let names = mentions.into_iter().map(|mention| Name {
            range: mention.range.start - line.offset..mention.range.end - line.offset,
            role: mention.role,
            definition: definitions[&mention.symbol],
        });
        skeleton(line, names.collect())
    });
    skeletons.collect()
}

fn skeleton(line: Line<'_>, names: Vec<Name>) -> Skeleton<'_> {
    let number = |name: &Name| name.range.start + stem(&line.content[name.range.clone()]).len()..name.range.end;
    let repeated = line.operands().into_iter().filter_map(|operand| Some(operand.constant.as_ref()?.span.range()));
    let mut holes: Vec<Range<usize>> = names.iter().map(number).chain(repeated).collect();
    let mark = match &line.statement.kind {
        Kind::Instruction(instruction) => {
            // A constant is spelled again in the types of its uses, so that changes with them.
            if let Operation::Constant { span, components } = &instruction.operation {
                let starts = [span.start].into_iter().chain(components.iter().map(|component| component.end));
                let ends = components.iter().map(|component| component.start).chain([span.end]);
                holes.extend(starts.zip(ends).map(|(start, end)| Span { start, end }.range()));
            }
            instruction.def.as_ref().and_then(|def| def.divergence)
        }
        Kind::Block { divergence, .. } | Kind::Loop { divergence } => *divergence,
        _ => None,
    };
    let whole = hash_without(line.content, &mut holes);
    let comment = line.statement.comment.map(|comment| comment.span);
    holes.extend(comment.into_iter().chain(mark.map(|mark| mark.span)).map(Span::range));
    let code = hash_without(line.content, &mut holes);
    Skeleton { line, whole, code, operation: operation(line).unwrap_or(code), names }
}

fn operation(line: Line) -> Option<u64> {
    let Kind::Instruction(instruction) = &line.statement.kind else { return None };
    let size = instruction.def.as_ref()?.size?.span;
    let is_constant = matches!(instruction.operation, Operation::Constant { .. });
    (!is_constant).then(|| FxBuildHasher.hash_one([size, instruction.opcode].map(|span| line.text(span))))
}

/// A name without the number that the printer gave it: `%` of `%5`, `b` of `b2`, `color` of `color#3` or `color@3`.
pub(super) fn stem(name: &str) -> &str {
    let bare = name.trim_end_matches(|character: char| character.is_ascii_digit());
    match bare.strip_suffix(['#', '@']) {
        Some(variable) => variable,
        None if matches!(bare, "%" | "b" | "r" | "ssa_" | "block_") => bare,
        None => name,
    }
}

fn hash_without(content: &str, holes: &mut [Range<usize>]) -> u64 {
    holes.sort_unstable_by_key(|hole| hole.start);
    let (mut hasher, mut position) = (FxHasher::default(), 0);
    for hole in holes.iter().chain([&(content.len()..content.len())]) {
        let kept = crate::lines::undecorated(content.get(position..hole.start).unwrap_or_default());
        kept.bytes().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| byte.hash(&mut hasher));
        position = position.max(hole.end);
    }
    hasher.finish()
}
