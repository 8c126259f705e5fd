//! The tokens of preprocessed C that bear on what it declares.

/// Each of these is left out together with the parentheses after it.
const ANNOTATIONS: [&str; 7] =
    ["__attribute__", "__asm__", "__asm", "_Alignas", "_Static_assert", "static_assert", "__declspec"];

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
}

/// Words, numbers, literals and single marks.
pub(super) fn split(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => literal_length(rest, first),
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.extend(Some(&rest[..length]).filter(|_| first != '#'));
        rest = rest[length..].trim_start();
    }
    without_annotations(&tokens)
}

fn literal_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((position, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            _ if character == quote => return position + 1,
            _ => {}
        }
    }
    text.len()
}

fn without_annotations<'a>(mut tokens: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::with_capacity(tokens.len());
    while let [first, rest @ ..] = tokens {
        let is_annotation = ANNOTATIONS.contains(first);
        kept.extend(Some(first).filter(|_| !is_annotation));
        tokens = if is_annotation { split_group(rest).1 } else { rest };
    }
    kept
}

/// What is within the brackets that `tokens` start with, and what follows them. Any other first token is a group
/// with nothing in it.
pub(super) fn split_group<'t, 'a>(tokens: &'t [&'a str]) -> (&'t [&'a str], &'t [&'a str]) {
    let mut depth = 0;
    for (position, &token) in tokens.iter().enumerate() {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return (&tokens[position.min(1)..position], &tokens[position + 1..]);
        }
    }
    (&[], &[])
}

/// The parts between the commas that are in no brackets.
pub(super) fn split_list<'t, 'a>(tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let (mut parts, mut start, mut rest) = (Vec::new(), tokens, tokens);
    while let [first, after @ ..] = rest {
        if *first == "," {
            parts.push(&start[..start.len() - rest.len()]);
            start = after;
        }
        rest = split_group(rest).1;
    }
    parts.extend(Some(start).filter(|last| !last.is_empty()));
    parts
}
