//! Tells from a line's first few bytes what part of a shader it could be. The grammar has the last word.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::lines::trim_start;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Class {
    #[default]
    Blank,
    /// Lacks the shader's prefix.
    Unprefixed,
    Comment,
    Header,
    /// A variable, function, register or struct.
    Declaration,
    Impl,
    /// A block's label.
    Label,
    /// An instruction that nothing but NIR has.
    Instruction,
    /// `if %1 {` or `loop {`
    Open,
    /// `} else {` or `} continue {`
    Else,
    Close,
    Elision,
    /// A jump, a call, a half-typed instruction: NIR if it stands amid NIR.
    Plausible,
    /// Markdown's three backticks.
    Fence,
    Other,
}

/// Whether this content is part of a function beyond much doubt.
pub(crate) fn is_code(content: &[u8]) -> bool {
    matches!(classify(content), Class::Label | Class::Instruction)
}

/// Whether content that is not NIR has a value in it, as a mistyped instruction would, or is an `if` in words.
pub(super) fn resembles_code(content: &[u8]) -> bool {
    let has = |part| contains(content, part);
    let opens = content.ends_with(b"{");
    (has("%") || has("ssa_")) && (has(" = ") || has("@") || opens) || opens && content.starts_with(b"if ")
}

/// Whether these lines could have an elision or a fence among them.
pub(super) fn may_hold_interruption(lines: &[u8]) -> bool {
    static MARKS: LazyLock<[Finder; 5]> = LazyLock::new(|| ["...", "…", "snip", "```", "~~~"].map(Finder::new));
    MARKS.iter().any(|mark| mark.find(lines).is_some())
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

#[inline]
pub(super) fn classify(content: &[u8]) -> Class {
    let Some(first) = content.first() else { return Class::Blank };
    match first {
        b'0'..=b'9' => after_size(skip_size(content)).unwrap_or(Class::Other),
        b'@' => intrinsic(&content[1..]),
        b'}' => closer(trim_start(&content[1..])),
        b'/' => comment(content),
        b'%' | b's' if is_sizeless_def(content) => Class::Instruction,
        b'%' | b'*' if is_assigned(content.strip_prefix(b"*").unwrap_or(content)) => Class::Plausible,
        _ if content.starts_with(b"```") || content.starts_with(b"~~~") => Class::Fence,
        _ if is_elision(content) => Class::Elision,
        _ => by_first_word(content),
    }
}

fn by_first_word(content: &[u8]) -> Class {
    let (word, after) = split_word(content);
    let rest = trim_start(after);
    let is_spaced = rest.len() < after.len();
    match word {
        b"con" | b"div" if is_spaced && rest.first().is_some_and(u8::is_ascii_digit) => {
            after_size(skip_size(rest)).unwrap_or(Class::Plausible)
        }
        b"con" | b"div" if is_spaced && is_sizeless_def(rest) => Class::Instruction,
        b"con" | b"div" if is_spaced => statement(split_word(rest)).unwrap_or(Class::Plausible),
        b"con" | b"div" if rest.is_empty() => Class::Plausible,
        [b'v', b'e', b'c', b'0'..=b'9', ..] if is_spaced => {
            after_size(skip_size(rest).or(rest.starts_with(b"ssa_").then_some(rest))).unwrap_or(Class::Other)
        }
        b"decl_var" | b"decl_function" | b"decl_reg" => Class::Declaration,
        b"struct" if content.ends_with(b"{") => Class::Declaration,
        b"impl" if is_spaced || rest.is_empty() => Class::Impl,
        b"intrinsic" if is_spaced => intrinsic(rest),
        b"error" if after.starts_with(b": ") => Class::Plausible,
        b"spec" if after.starts_with(b"[") => Class::Header,
        b"Unhandled" if rest.starts_with(b"stage") => Class::Header,
        _ if is_header(word, after) => Class::Header,
        _ => statement((word, after)).unwrap_or(Class::Other),
    }
}

fn statement((word, after): (&[u8], &[u8])) -> Option<Class> {
    let rest = trim_start(after);
    let is_alone = rest.is_empty() || rest.starts_with(b"//") || rest.starts_with(b"/*");
    Some(match word {
        b"block" if matches!(split_word(rest), ([b'b', .., b'0'..=b'9'], [b':', ..])) => Class::Label,
        b"if" if skip_value(rest).is_some() => Class::Open,
        b"loop" if is_alone || rest == b"{" => Class::Open,
        b"break" | b"continue" | b"return" | b"halt" | b"abort" | b"if" if is_alone => Class::Plausible,
        b"block" | b"goto" if rest.is_empty() || rest.starts_with(b"b") => Class::Plausible,
        b"call" | b"preamble" if after.starts_with(b" ") => Class::Plausible,
        _ if word.starts_with(b"cmat_call_") => Class::Plausible,
        [b'r', b'0'..=b'9', ..] if assigns_nir(after) => Class::Plausible,
        _ => return None,
    })
}

/// Back ends also write `r0 = `, so this is no proof.
fn assigns_nir(after_register: &[u8]) -> bool {
    let has = |part| contains(after_register, part);
    has(" = ") && (has("ssa_") || has(" r") || has("intrinsic "))
}

fn is_header(word: &[u8], after: &[u8]) -> bool {
    let more = after.iter().take_while(|&&byte| byte.is_ascii_lowercase() || b"-_ ".contains(&byte)).count();
    let may_have_spaces = matches!(word, b"ray" | b"max" | b"input" | b"output" | b"vertices");
    word.first().is_some_and(u8::is_ascii_lowercase)
        && (may_have_spaces || !after[..more].contains(&b' '))
        && (after[more..].starts_with(b": ") || matches!(word, b"name" | b"label") && after == b":")
}

/// What follows `32` or `32x4`, if the bit size is one of NIR's.
#[inline]
fn skip_size(text: &[u8]) -> Option<&[u8]> {
    let rest = match text {
        [b'3', b'2', rest @ ..] | [b'1', b'6', rest @ ..] | [b'6', b'4', rest @ ..] | [b'1' | b'8', rest @ ..] => rest,
        _ => return None,
    };
    let rest = rest.strip_prefix(b"x").map_or(rest, skip_digits);
    let trimmed = trim_start(rest);
    (trimmed.len() < rest.len() || rest.is_empty()).then_some(trimmed)
}

#[inline]
fn after_size(rest: Option<&[u8]>) -> Option<Class> {
    let rest = rest?;
    let rest = rest.strip_prefix(b"con ").or(rest.strip_prefix(b"div ")).unwrap_or(rest);
    match rest {
        _ if is_assigned(rest) => Some(Class::Instruction),
        [] | [b'%', ..] | [b's', b's', b'a', ..] => Some(Class::Plausible),
        _ => None,
    }
}

/// Whether the text starts with `%5 =` or `%5.name =`.
#[inline]
fn is_assigned(text: &[u8]) -> bool {
    match skip_value(text) {
        Some(name @ [b'.', ..]) => name.ends_with(b" =") || contains(name, " = "),
        Some(rest) => trim_start(rest).starts_with(b"="),
        None => false,
    }
}

/// Whether the text is such as `%5 = iadd %1, %2`. After the opcode LLVM has a type, and SPIR-V's start with a capital.
fn is_sizeless_def(text: &[u8]) -> bool {
    let Some([b'=', b' ', operation @ ..]) = skip_value(text).map(trim_start) else { return false };
    match split_word(operation) {
        _ if text.starts_with(b"ssa_") => true,
        ([], [b'@', b'a'..=b'z', ..] | [b'.', b'.', b'.', ..]) | (b"load_const" | b"undefined", _) => true,
        ([b'a'..=b'z', ..], [b' ', sources @ ..]) => skip_value(sources).is_some() && !contains(sources, " : "),
        _ => false,
    }
}

#[inline]
fn skip_value(text: &[u8]) -> Option<&[u8]> {
    let number = text.strip_prefix(b"%").or_else(|| text.strip_prefix(b"ssa_"))?;
    number.first()?.is_ascii_digit().then(|| skip_digits(number))
}

fn intrinsic(text: &[u8]) -> Class {
    match split_word(text) {
        ([_, ..], [b' ', b'(', rest @ ..])
            if rest.starts_with(b")") || rest.starts_with(b"...") || skip_value(rest).is_some() =>
        {
            Class::Instruction
        }
        (_, [] | [b'(', ..] | [b' ', b'(' | b'/' | b'%', ..]) => Class::Plausible,
        _ => Class::Other,
    }
}

fn closer(rest: &[u8]) -> Class {
    if rest.starts_with(b"e") || rest.starts_with(b"c") || rest.ends_with(b"{") { Class::Else } else { Class::Close }
}

fn comment(content: &[u8]) -> Class {
    match content {
        b"// ..." | b"/* ... */" => Class::Elision,
        [b'/', b'/', ..] | [b'/', b'*', .., b'*', b'/'] => Class::Comment,
        _ => Class::Other,
    }
}

fn is_elision(content: &[u8]) -> bool {
    let rest = match content {
        [b'[' | b'(' | b'<', b' ', rest @ ..] | [b'[' | b'(' | b'<', rest @ ..] => rest,
        _ => content,
    };
    matches!(rest, [b'.', b'.', b'.', ..] | [b's', b'n', b'i', b'p', b']' | b')' | b'>', ..])
        || rest.starts_with("…".as_bytes())
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count())
}

#[inline]
fn skip_digits(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| byte.is_ascii_digit()).count()..]
}
