//! Finds the names that Mesa prints verbatim: those of values, functions, parameters, structs and members.
//!
//! They come from the application, unquoted, and may hold what is punctuation elsewhere: `%5.loop::j`,
//! `call <f32 as Add>::add %0`, `mat4 (null);`. Only what follows a name tells where it ends, which a token of the
//! grammar cannot express. So the grammar gets the line with `_` for such characters, and every span stays in place.

use std::borrow::Cow;
use std::ops::Range;

pub(super) fn simplify(text: &str) -> Cow<'_, str> {
    let mut line = Cow::Borrowed(text);
    let (keyword, rest) = text.split_once(' ').unwrap_or((text, ""));
    let after_keyword = text.len() - rest.trim_start_matches(' ').len();
    match keyword {
        "struct" | "impl" if code(text).ends_with('{') => blank(&mut line, after_keyword..code(text).len() - 1),
        "preamble" => blank(&mut line, after_keyword..code(text).len()),
        "decl_function" => simplify_function(&mut line, after_keyword),
        "decl_var" => {}
        _ if is_member(keyword, text) => {
            let type_end = word_end(text, 0).min(text.rfind(' ').unwrap_or(0));
            blank(&mut line, 0..type_end);
            blank(&mut line, type_end + 1..text.len() - 1);
        }
        _ => {
            simplify_values(&mut line);
            if keyword == "call" || keyword.starts_with("cmat_call_") {
                simplify_call(&mut line, after_keyword);
            }
        }
    }
    line
}

/// Puts `_` for the punctuation and the inner spaces of a name. Dots stay, since a swizzle follows one.
fn blank(line: &mut Cow<str>, name: Range<usize>) {
    let Some(text) = line.get(name.clone()).map(str::trim_ascii_start) else { return };
    let (start, text) = (name.end - text.len(), text.trim_ascii_end());
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '\0') || !c.is_ascii();
    if !text.chars().all(is_plain) {
        let plain: String = text.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
        line.to_mut().replace_range(start..start + plain.len(), &plain);
    }
}

/// Likewise, where the name must not pass for a value or a number, as `r0` and `0` would.
fn blank_parameter(line: &mut Cow<str>, name: Range<usize>) {
    blank(line, name.clone());
    if line.get(name.clone()).is_some_and(|text| text.starts_with(|c: char| c.is_ascii_graphic())) {
        line.to_mut().replace_range(name.start..=name.start, "_");
    }
}

/// The line without its comment.
fn code(text: &str) -> &str {
    let comment = ["//", "/*"].iter().filter_map(|mark| text.find(mark)).min();
    text[..comment.unwrap_or(text.len())].trim_ascii_end()
}

fn is_member(first_word: &str, text: &str) -> bool {
    let is_other_statement = matches!(first_word, "call" | "goto" | "block" | "if" | "con" | "div" | "intrinsic")
        || first_word.ends_with(':')
        || first_word.starts_with("cmat_call_")
        || first_word.starts_with(|c: char| c.is_ascii_digit() || "@}/.".contains(c));
    text.ends_with(';') && first_word != text && !is_other_statement && !text.contains(['%', '='])
}

/// Where the word at `start` ends. A space between brackets doesn't end it.
fn word_end(text: &str, start: usize) -> usize {
    let mut at = start;
    while at < text.len() && text.as_bytes()[at] != b' ' {
        at += bracketed_length(&text.as_bytes()[at..]).unwrap_or(1);
    }
    at
}

/// The length of the `<...>`, `(...)`, `[...]` or `{...}` that `text` starts with, unless it holds a value.
fn bracketed_length(text: &[u8]) -> Option<usize> {
    // Without a bound, a long line of brackets that never close would take quadratic time.
    const LONGEST: usize = 512;
    let &[open, close] = [b"<>", b"()", b"[]", b"{}"].into_iter().find(|pair| text.first() == Some(&pair[0]))?;
    let mut depth = 0;
    for (at, &byte) in text.iter().enumerate().take(LONGEST) {
        match byte {
            b'%' => return None,
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 1 => return Some(at + 1),
            _ if byte == close => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The length of the `%5`, `ssa_5` or `r5` that `text` starts with.
fn value_length(text: &[u8]) -> Option<usize> {
    let number = [&b"%"[..], b"ssa_", b"r"].into_iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let digits = number.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(number.len());
    (digits > 0).then_some(text.len() - number.len() + digits)
}

/// The debug name in each `%5.name`.
fn simplify_values(line: &mut Cow<str>) {
    let end = code(line).len();
    let mut at = 0;
    while at < end {
        let rest = &line.as_bytes()[at..end];
        match value_length(rest).filter(|&length| rest[0] != b'r' && rest.get(length) == Some(&b'.')) {
            Some(length) => {
                let name = at + length..at + length + debug_name_length(&rest[length..]);
                at = name.end;
                blank(line, name);
            }
            None => at += 1,
        }
    }
}

fn debug_name_length(text: &[u8]) -> usize {
    let mut at = 0;
    loop {
        let rest = &text[at..];
        let is_word =
            |text: &[u8]| text.first().is_some_and(|&c| c.is_ascii_alphanumeric() || c == b'_' || !c.is_ascii());
        let goes_on = match rest {
            [] | [b')' | b']' | b'=' | b'%' | b'\t', ..] | [b'-', b'>', ..] | [b';', b' ', ..] | b"{" => false,
            _ if rest.starts_with(b" else b") || rest.starts_with(b" error: ") => false,
            [b' ' | b',', next @ ..] => is_word(next) && value_length(next).is_none(),
            _ => true,
        };
        if !goes_on {
            return at;
        }
        at += bracketed_length(rest).unwrap_or(1);
    }
}

/// `decl_function NAME (32 NAME, 32x4 NAME) (flag)`
fn simplify_function(line: &mut Cow<str>, name_start: usize) {
    let text = code(line).to_owned();
    let starts_list =
        |&at: &usize| at > name_start && text[at + 2..].starts_with(|c: char| c == ')' || c.is_ascii_digit());
    let Some(name_end) = text.match_indices(" (").map(|(at, _)| at).find(starts_list) else { return };
    blank(line, name_start..name_end);

    let mut start = name_end + " (".len();
    let list = text[start..].split_once(") (").map(|(list, _)| list).or(text[start..].strip_suffix(')'));
    let mut in_name = false;
    for piece in list.filter(|list| !is_old_count(list)).into_iter().flat_map(|list| list.split(", ")) {
        let has_size = piece.starts_with(|c: char| c.is_ascii_digit())
            && piece.split(' ').next().is_some_and(|size| size.chars().all(|c| c.is_ascii_digit() || c == 'x'));
        match piece.find(' ') {
            _ if !has_size && in_name => blank(line, start - ", ".len()..start + piece.len()),
            Some(space) if has_size => blank_parameter(line, start + space + 1..start + piece.len()),
            _ => {}
        }
        in_name = if has_size { piece.contains(' ') } else { in_name };
        start += piece.len() + ", ".len();
    }
}

/// The `2 params` of the releases before 25.0.
fn is_old_count(list: &str) -> bool {
    list.trim_start_matches(|c: char| c.is_ascii_digit()) == " params"
}

/// `call NAME (indirect %1) NAME %2, NAME %3`
fn simplify_call(line: &mut Cow<str>, callee_start: usize) {
    let text = code(line).to_owned();
    let is_value = |&at: &usize| {
        let rest = &text.as_bytes()[at..];
        // `r0` may also be the name of a function or of a parameter.
        let is_name = |after: &[u8]| at == callee_start || after.starts_with(b" ") && !after.starts_with(b" (");
        value_length(rest).is_some_and(|length| rest[0] == b'%' || at >= callee_start && !is_name(&rest[length..]))
    };
    let mut values = text.match_indices([' ', ',']).map(|(at, _)| at + 1).filter(is_value);
    let Some(first) = values.next() else { return blank(line, callee_start..text.len()) };
    let head = text.get(callee_start..first).unwrap_or_default();
    if let Some(callee) = head.strip_suffix(" (indirect ") {
        blank(line, callee_start..callee_start + callee.len());
    } else {
        // Nothing tells a callee with a space from a callee and a parameter, so this takes the latter.
        let callee_end = callee_start + word_end(head, 0);
        blank(line, callee_start..callee_end);
        blank_parameter(line, callee_end + 1..first);
    }
    let mut previous = first;
    for value in values {
        let between = &text[previous..value];
        let separator = if previous == first && head.ends_with("(indirect ") { ')' } else { ',' };
        if let Some(name) = after_operand(between, separator) {
            blank_parameter(line, value - name.trim_start().len()..value);
        }
        previous = value;
    }
}

/// What follows the first `separator` that is not in the operand's repeated constant.
fn after_operand(text: &str, separator: char) -> Option<&str> {
    let mut at = 0;
    while at < text.len() {
        if char::from(text.as_bytes()[at]) == separator {
            return Some(&text[at + 1..]);
        }
        at += bracketed_length(&text.as_bytes()[at..]).unwrap_or(1);
    }
    None
}
