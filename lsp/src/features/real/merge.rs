//! Carries what a call changed over to the user's text.
//!
//! Mesa prints the shader before and after the call, with the user's numbers. A line that is in both keeps the user's
//! spelling and comment, and so does a line that only the user has.

use std::fmt::Write;

use imara_diff::{Algorithm, Diff, InternedInput};
use nir_ir::{Body, Instr, Line, Op, Source};

use crate::features::log::diff::renumbered;

/// `ours` with the changes from `before` to `after`. Where its labels are not those that Mesa would print, lines of the
/// two don't mix, and the result is all Mesa's.
pub(super) fn merge(ours: &Source, before: &str, after: &str) -> String {
    if before == after {
        return ours.text().into();
    }
    let (Some(base), Some(printed)) = (super::read_like(ours, before), super::read_like(ours, after)) else {
        return after.into();
    };
    // Many passes number the values anew, which would change every line.
    let Some(theirs) = super::read_like(ours, &renumbered(&printed, &base)) else { return after.into() };
    let layout = Layout::of(ours);
    let merged = mix(ours, &base, &theirs, &layout);
    let is_faithful = |merged: Source| {
        outline(&merged) == outline(&theirs)
            && !super::has_errors(&merged)
            && merged.shader().bodies().all(|(_, body)| !body.is_old_syntax())
    };
    if super::read_like(ours, &merged).is_some_and(is_faithful) {
        return merged;
    }
    theirs.lines().map(|line| layout.apply(&theirs, line)).collect()
}

fn mix(ours: &Source, base: &Source, theirs: &Source, layout: &Layout) -> String {
    let without_spaces = |line: Line| line.content.split_whitespace().collect::<String>();
    let in_theirs = partners(base.lines().map(without_spaces), theirs.lines().map(without_spaces));
    let in_ours = partners(base.lines().map(|it| identity(base, it)), ours.lines().map(|it| identity(ours, it)));
    let (mut text, mut our_lines, mut their_lines) =
        (String::new(), ours.lines().peekable(), theirs.lines().peekable());
    for (kept, own) in in_theirs.into_iter().zip(in_ours) {
        while let Some(line) = their_lines.next_if(|line| Some(line.index) < kept) {
            text += &layout.apply(theirs, line);
        }
        while let Some(line) = our_lines.next_if(|line| Some(line.index) < own) {
            text += whole_line(ours, line);
        }
        their_lines.next_if(|_| kept.is_some());
        text.extend(our_lines.next_if(|_| own.is_some()).filter(|_| kept.is_some()).map(|line| whole_line(ours, line)));
    }
    text.extend(their_lines.map(|line| layout.apply(theirs, line)));
    text.extend(our_lines.map(|line| whole_line(ours, line)));
    text
}

/// For each of `from`, its position in `to`.
fn partners(from: impl Iterator<Item = String>, to: impl Iterator<Item = String>) -> Vec<Option<u32>> {
    let mut input = InternedInput::default();
    input.update_before(from);
    input.update_after(to);
    let diff = Diff::compute(Algorithm::Histogram, &input);
    let mut kept = (0..input.after.len() as u32).filter(|&position| !diff.is_added(position));
    (0..input.before.len() as u32).map(|position| if diff.is_removed(position) { None } else { kept.next() }).collect()
}

/// The same for a line of the user's and Mesa's print of it.
fn identity(source: &Source, line: Line) -> String {
    let instr = source.instr_at(line.index);
    match instr.and_then(|(func, instr)| Some((source.shader().functions[func].body.as_ref()?, instr))) {
        Some((body, instr)) => describe(body, instr),
        None => {
            let words = source.text()[line.code_range()].split_whitespace();
            words.skip_while(|word| ["div", "con"].contains(word)).collect()
        }
    }
}

/// An instruction by the numbers in it. A constant goes by its value, since a literal index names none.
fn describe(body: &Body, instr: Instr) -> String {
    let mut text = format!("{:?} {}", body[instr].number, body.op(instr).name());
    let mut sources: Vec<_> = body.srcs(instr).map(|src| body[src]).collect();
    sources.sort_by_key(|src| src.predecessor().map(|block| body[block].number));
    for src in sources {
        let predecessor = src.predecessor().map(|block| body[block].number);
        _ = match body.constant(src.value) {
            Some(constant) => write!(text, " {predecessor:?} {constant:?}"),
            None => write!(text, " {predecessor:?} {:?}", body[src.value].number),
        };
    }
    text
}

/// What two texts must share to be the same shader, given that their lines come from the same shader.
fn outline(source: &Source) -> Vec<String> {
    let (shader, mut rows) = (source.shader(), Vec::new());
    let mut variables = shader.globals.clone();
    for (_, body) in shader.bodies() {
        variables.extend(&body.locals);
        for block in body.blocks() {
            rows.push(format!("{:?} {}", body[block].number, body.enclosing(block).count()));
            let instrs = body.instrs_of(block).filter(|&instr| !matches!(body.op(instr), Op::Const(_)));
            rows.extend(instrs.map(|instr| describe(body, instr)));
        }
    }
    let mut names: Vec<String> = variables.into_iter().map(|var| shader.variables[var].name.to_string()).collect();
    names.sort();
    [rows, names].concat()
}

fn whole_line<'a>(source: &'a Source, line: Line) -> &'a str {
    let start =
        |index: u32| source.syntax().lines.get(index as usize).map_or(source.text().len(), |it| it.start as usize);
    &source.text()[start(line.index)..start(line.index + 1)]
}

/// What the user's text has around each line.
struct Layout<'a> {
    /// A logger's, or that of a quotation.
    prefix: &'a str,
    line_break: &'a str,
}

impl<'a> Layout<'a> {
    fn of(source: &'a Source) -> Self {
        let first = source.line(0);
        let is_crlf = first.is_some_and(|line| whole_line(source, line).ends_with("\r\n"));
        Self {
            prefix: &source.text()[..first.map_or(0, |line| line.offset)],
            line_break: if is_crlf { "\r\n" } else { "\n" },
        }
    }

    fn apply(&self, source: &Source, line: Line) -> String {
        format!("{}{}{}", self.prefix, whole_line(source, line).trim_end_matches('\n'), self.line_break)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "shader: MESA_SHADER_COMPUTE\nmax_subgroup_size: 128\n\nimpl main {\n    block b0:  // preds:\n    \
        32    %7 = load_const (0x00000001)\n    32    %8 = mov %7 (0x1)\n    32    %9 = iadd %8, %8\n               // succs: b1\n    \
        block b1:\n}\n";

    fn merged(ours: &str) -> String {
        let after = BEFORE.replace("    32    %8 = mov %7 (0x1)\n", "").replace("%8, %8", "%7 (0x1), %7 (0x1)");
        merge(&Source::parse(ours).unwrap(), BEFORE, &after)
    }

    #[test]
    fn the_users_comments_prefix_and_line_breaks_stay() {
        let quoted = |text: &str| text.lines().map(|line| format!("> {line}\r\n")).collect::<String>();
        let start = "shader: MESA_SHADER_COMPUTE\nimpl main {\nblock b0:\n32 %7 = load_const (0x1) // one\n// mine\n";
        let ours = format!("{start}32 %8 = mov %7\n32 %9 = iadd %8, %8\nblock b1:\n}}\n");
        let expected = format!("{start}    32    %9 = iadd %7 (0x1), %7 (0x1)\nblock b1:\n}}\n");
        assert_eq!(merged(&quoted(&ours)), quoted(&expected));
    }

    #[test]
    fn text_with_other_labels_is_replaced_whole() {
        let ours =
            "impl main {\nblock b5:\n32 %7 = load_const (0x1)\n32 %8 = mov %7\n32 %9 = iadd %8, %8\nblock b6:\n}\n";
        assert!(merged(ours).starts_with("shader: MESA_SHADER_COMPUTE\nmax_subgroup_size: 128\n"));
    }
}
