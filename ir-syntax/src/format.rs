//! Lays out every shader of a text as Mesa would, changing only white space.

use crate::lines::Lines;
use crate::{Cache, Cause, Kind, Layout, Operation, Shader, find_shaders, parse};

/// Why a text was not formatted.
#[derive(Clone, Debug, PartialEq)]
pub struct BrokenLine {
    /// From 0.
    pub line: usize,
    pub message: String,
}

/// `text` with all of its shaders in Mesa's layout. Prefixes, line breaks and other output stay as they are.
pub fn format(text: &str, cache: &Cache) -> Result<String, BrokenLine> {
    let mut output = String::with_capacity(text.len());
    let mut position = 0;
    for shader in find_shaders(text) {
        output.push_str(&text[position..shader.range.start]);
        format_shader(&text[shader.range.clone()], &shader, cache, &mut output)?;
        position = shader.range.end;
    }
    output.push_str(&text[position..]);
    Ok(output)
}

fn format_shader(text: &str, shader: &Shader, cache: &Cache, output: &mut String) -> Result<(), BrokenLine> {
    let syntax = parse(text, &shader.prefix, cache);
    let layouts = Layout::of_lines(text, &syntax);
    let first_margin = syntax.lines.first().map_or("", |first| &text[..first.content_start as usize]);
    let spacing = spacing(first_margin, shader, layouts.first().is_some_and(|first| first.depth == 0));
    let mut ranges = Lines::new(text.as_bytes(), 0);
    let has = |is_wanted: fn(&Kind) -> bool| syntax.statements.iter().any(|statement| is_wanted(&statement.kind));
    let has_fragment = shader.elided
        || shader.cut_off
        || has(|kind| kind.cause() == Some(Cause::Ellipsis))
        || !has(|kind| matches!(kind, Kind::Impl { .. }));
    let mut wrapped = 0..0;
    for (number, (line, layout)) in syntax.lines.iter().zip(layouts).enumerate() {
        let (content, statement) = (line.content(text), syntax.statement(line));
        if has_fragment
            && !wrapped.contains(&number)
            && let Some((count, _)) = syntax.rejoin(text, number, cache)
        {
            wrapped = number..number + count;
        }
        let is_accepted = |cause: Cause| has_fragment && cause.is_informal() || wrapped.contains(&number);
        if let Kind::Broken(broken) = &statement.kind
            && !is_accepted(broken.error.cause)
        {
            return Err(BrokenLine { line: shader.first_line + number, message: broken.error.message(content) });
        }
        let Some(range) = ranges.next() else { break };
        let margin = &text[range.start..line.content_start as usize];
        let is_continuation = wrapped.contains(&number) && number > wrapped.start;
        if content.is_empty() || is_continuation || statement.kind.cause() == Some(Cause::Prose) {
            output.push_str(&text[range.clone()]);
        } else {
            let prefix = margin.trim_end_matches(char::is_whitespace);
            output.push_str(prefix);
            output.push_str(if prefix.is_empty() && !shader.prefix.is_empty() { "" } else { spacing });
            layout.write(content, statement, output);
            output.push_str(trailer(&text[line.content_end as usize..range.end], &statement.kind));
        }
        output.push_str(&text[range.end..ranges.position]);
    }
    Ok(())
}

/// The white space between the prefix and the indentation. A shader that is set into other text keeps its place.
fn spacing<'a>(first_margin: &'a str, shader: &Shader, starts_at_top_level: bool) -> &'a str {
    let spacing = &first_margin[first_margin.trim_end_matches(char::is_whitespace).len()..];
    match (shader.prefix.is_empty(), starts_at_top_level) {
        (true, true) if shader.range.start > 0 && shader.prefix.opening == 0 => spacing,
        (true, _) => "",
        (false, true) => spacing,
        (false, false) => " ",
    }
}

/// What stays of the blanks after a line: colour codes, a closing backtick or quote, and the one space that some releases end some lines with.
fn trailer<'a>(blanks: &'a str, kind: &Kind) -> &'a str {
    use Kind::*;
    let may_end_in_space = match kind {
        Instruction(instruction) => matches!(instruction.operation, Operation::Call { .. } | Operation::Deref(_)),
        _ => matches!(kind, Header { .. } | Variable(_) | Function(_) | Block { .. } | Edges(_)),
    };
    if may_end_in_space && blanks == " " { blanks } else { blanks.trim_ascii_end() }
}
