//! Mesa's white space for one line, and what it depends on.

use std::fmt::Write;
use std::iter::repeat_n;

use crate::{Broken, Def, Instruction, Kind, Salvage, Statement, Syntax};

/// All that decides the white space of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// The braces around the line: 1 directly in an `impl`.
    pub depth: usize,
    /// The digits of the function's count of values.
    pub number_width: usize,
    /// The function prints `con` and `div`.
    pub divergence: bool,
    /// The block has a def, so that instructions without one are padded.
    pub padded: bool,
    /// The `ssa_5` syntax: tabs, and no columns.
    pub old_syntax: bool,
    /// Mesa 23 sets 8-bit defs one column to the left.
    pub unaligned_bytes: bool,
}

/// Deeper lines are indented no further, so that the output cannot grow quadratically.
const DEEPEST: usize = 2048;
/// That of `32x16`.
const SIZE_WIDTH: usize = 5;

impl Layout {
    /// The layout of each line of a shader. A fragment is laid out as if an `impl` were around it.
    pub fn of_lines(text: &str, syntax: &Syntax) -> Vec<Layout> {
        let lines: Vec<_> =
            syntax.lines.iter().map(|line| (line.content(text), &syntax.statement(line).kind)).collect();
        let old_syntax = lines.iter().any(|&(content, kind)| is_old_syntax(content, kind));
        let is_mesa_23 = |&(content, kind): &(&str, &Kind)| match kind {
            Kind::Header { key, .. } => &content[*key] == "source_sha1",
            _ => false,
        };
        let unaligned_bytes = lines.iter().any(is_mesa_23);
        let mut layouts = Vec::with_capacity(lines.len());
        for function in lines.chunk_by(|_, (_, next)| !matches!(next, Kind::Impl { .. })) {
            let defs = || function.iter().filter_map(|&(content, kind)| Some((content, def(kind)?)));
            let largest = defs().filter_map(|(content, def)| def.value.name.number(content)).max();
            let number_width = (u64::from(largest.unwrap_or(0)) + 1).ilog10() as usize + 1;
            let divergence = defs().any(|(_, def)| def.divergence.is_some());
            let mut depth = initial_depth(function);
            for block in function.chunk_by(|(_, last), (_, next)| !starts_block(last, next)) {
                let padded = block.iter().any(|(_, kind)| def(kind).is_some());
                for (_, kind) in block {
                    depth = depth.saturating_sub(usize::from(kind.closes()));
                    layouts.push(Layout { depth, number_width, divergence, padded, old_syntax, unaligned_bytes });
                    depth += usize::from(kind.opens());
                }
            }
        }
        layouts
    }

    /// Appends a line's indentation and content, with no prefix and no line break.
    pub fn write(&self, content: &str, statement: &Statement, output: &mut String) {
        let (unit, levels) = match statement.kind {
            _ if content.is_empty() => return,
            Kind::Annotation | Kind::Header { .. } => ("", 0),
            Kind::Member { .. } => ("   ", 1),
            _ => (if self.old_syntax { "\t" } else { "    " }, self.depth.min(DEEPEST)),
        };
        output.extend(repeat_n(unit, levels));
        let rest = match &statement.kind {
            Kind::Instruction(Instruction { def: Some(def), .. })
            | Kind::Broken(Broken { salvage: Salvage::Instruction(Some(def)), .. })
                if is_plain(content, def) =>
            {
                self.write_def(content, def, output)
            }
            Kind::Instruction(Instruction { def: None, .. }) | Kind::Edges(_) => {
                pad(output, self.opcode_column());
                content
            }
            Kind::Block { name, edges, .. } => match statement.comment {
                Some(comment) if edges.predecessors.is_some() => {
                    // Mesa counts neither `con` nor `div` as part of the label.
                    let label_width = "block :".len() + name.range().len();
                    let is_empty = edges.successors.is_some();
                    output.push_str(content[..comment.span.start as usize].trim_ascii_end());
                    pad(output, if is_empty { 2 } else { self.opcode_column().saturating_sub(label_width) });
                    &content[comment.span.start as usize..]
                }
                _ => content,
            },
            _ => content,
        };
        output.push_str(rest);
    }

    /// Where the opcodes of the block start, counted from its indentation.
    fn opcode_column(&self) -> usize {
        let divergence = if self.divergence { "div ".len() } else { 0 };
        if self.padded && !self.old_syntax { divergence + SIZE_WIDTH + " % = ".len() + self.number_width } else { 0 }
    }

    /// Writes up to the opcode, and returns the rest of the line.
    fn write_def<'a>(&self, content: &'a str, def: &Def, output: &mut String) -> &'a str {
        let Some(size) = def.size else { return content };
        let divergence = def.divergence.map_or("", |divergence| if divergence.divergent { "div " } else { "con " });
        let name = &content[def.value.name.to(def.span)];
        // Writing to a string cannot fail.
        _ = if size.is_old_syntax() {
            let vector = &content[size.span.first_word(content)];
            write!(output, "{vector} {:>2} {divergence}{name} = ", &content[size.bits])
        } else {
            let digits = content[def.value.name].bytes().filter(u8::is_ascii_digit).count();
            let is_unaligned = self.unaligned_bytes && &content[size.bits] == "8";
            let width = (SIZE_WIDTH + self.number_width).saturating_sub(digits + usize::from(is_unaligned));
            write!(output, "{divergence}{:width$} {name} = ", &content[size.span])
        };
        content[def.span.end as usize..].trim_ascii_start()[1..].trim_ascii_start()
    }
}

/// Whether the def has its parts in Mesa's order, with no comment or colour code among them that a rewrite would lose.
fn is_plain(content: &str, def: &Def) -> bool {
    let Some(size) = def.size else { return false };
    let is_in_order = def.divergence.is_none_or(|word| (word.span.start > size.span.start) == size.is_old_syntax());
    let up_to_equals = content[def.span.end as usize..].split('=').next().unwrap_or_default();
    let is_assigned = content[def.span.end as usize..].trim_ascii_start().starts_with('=');
    is_in_order
        && is_assigned
        && !content[..def.span.end as usize + up_to_equals.len()].contains(['/', '\x1b', '\u{a0}', '\u{feff}'])
}

fn pad(output: &mut String, width: usize) {
    output.extend(repeat_n(' ', width));
}

fn def(kind: &Kind) -> Option<&Def> {
    match kind {
        Kind::Instruction(instruction) => instruction.def.as_ref(),
        Kind::Broken(Broken { salvage: Salvage::Instruction(def), .. }) => def.as_ref(),
        _ => None,
    }
}

fn is_old_syntax(content: &str, kind: &Kind) -> bool {
    match kind {
        Kind::Block { name, .. } => content[*name].starts_with("block_"),
        _ => def(kind).and_then(|def| def.size).is_some_and(|size| size.is_old_syntax()),
    }
}

fn starts_block(last: &Kind, next: &Kind) -> bool {
    matches!(next, Kind::Block { .. }) || last.opens() || last.closes()
}

/// The depth at which no brace closes the function, unless the lines start with its `impl`.
fn initial_depth(function: &[(&str, &Kind)]) -> usize {
    let is_code = |kind: &Kind| matches!(kind, Kind::Instruction(_) | Kind::Block { .. } | Kind::If { .. });
    let starts_outside = |kind: &Kind| matches!(kind, Kind::Impl { .. } | Kind::Header { .. });
    if function.first().is_some_and(|(_, kind)| starts_outside(kind)) || !function.iter().any(|(_, kind)| is_code(kind))
    {
        return 0;
    }
    // A brace after the end block's label is that of the `impl`.
    let code = match function {
        [code @ .., (_, Kind::Block { edges, .. }), (_, Kind::Close)] if edges.predecessors.is_none() => code,
        _ => function,
    };
    let (mut depth, mut lowest) = (0isize, 0);
    for (_, kind) in code {
        depth -= isize::from(kind.closes());
        lowest = lowest.min(depth);
        depth += isize::from(kind.opens());
    }
    lowest.unsigned_abs() + 1
}
