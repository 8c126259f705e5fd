//! Tells what people write on purpose, or paste by accident, from a typing mistake.

use super::tree::{Node, Tree};
use crate::{Broken, Cause, Comment, Salvage, Span, SyntaxError};

const NOTE_MARKS: [&str; 12] = [";", "#", "<-", "<=", "<<", "--", "->", "=>", "←", "→", "!!", "*/"];

/// What a shell or the C library writes into the line at which a program died. Each starts with a capital.
const CRASH_PHRASES: [&str; 8] = [
    "Segmentation fault",
    "Aborted (core dumped)",
    "Bus error",
    "Illegal instruction",
    "Floating point exception",
    "Trace/breakpoint trap",
    "Assertion `",
    "Program received signal",
];
/// Likewise, but a name could end in these.
const CRASH_WORDS: [&str; 4] = ["Aborted", "Killed", "Terminated", "^C"];

/// The remark that follows a whole statement, as in `iadd %1, %2  <- wraps`.
pub(super) fn note(tree: &Tree) -> Option<Comment> {
    let text = tree.text;
    let [_, .., Node { kind: "unexpected", span, .. }] = tree.root.children[..] else { return None };
    let (before, rest) = (&text[..span.start as usize], &text[span]);
    let is_set_off = before.ends_with("  ") || before.ends_with('\t') || before.ends_with(") ");
    let is_bracketed = rest.starts_with(['(', '[']) && rest.find([')', ']']) == Some(rest.len() - 1);
    let is_apart =
        if rest.starts_with(['(', '[']) { is_bracketed && (is_set_off || rest.contains(' ')) } else { is_set_off };
    let is_worded = is_word(rest.trim_start_matches(['(', '['])) && !rest.contains('=');
    let is_note = NOTE_MARKS.iter().any(|mark| rest.starts_with(mark)) || is_worded && is_apart;
    let mark = usize::from(rest.starts_with([';', '#']));
    is_note.then(|| Comment { span, text: span.shrink(mark, 0).trim(text) })
}

/// What is wrong with an instruction that reads only because a name or a note can be anything.
pub(super) fn hidden_damage(tree: &Tree) -> Option<SyntaxError> {
    let is_dots = |token: &&Span| tree.text[**token].starts_with('.') && tree.text[**token].ends_with("..");
    let span = crash_text(code(tree)).or(tree.tokens.iter().find(is_dots).copied())?;
    Some(super::tree::wrong(span, "unexpected `{}`"))
}

/// Settles the [`Cause`] of `error`.
pub(super) fn explain(tree: &Tree, error: SyntaxError, salvage: Salvage) -> Broken {
    let code = code(tree);
    let kind = tree.cursor().peek();
    let is_whole_construct = matches!(kind, "if" | "loop") && code.contains('{') && code.ends_with('}');
    let is_balanced = code.matches('(').count() == code.matches(')').count();
    let is_prose = is_prose(code, kind, &salvage);
    let cause = match error.cause {
        _ if is_prose => Cause::Prose,
        _ if crash_text(code).is_some() || is_interrupted(code, error.span) => Cause::Interrupted,
        _ if code.contains("..") || code.contains('…') => Cause::Ellipsis,
        _ if is_whole_construct => Cause::Prose,
        Cause::Shorthand if is_balanced && (salvage != Salvage::If || code.ends_with('{')) => Cause::Shorthand,
        _ if is_balanced && is_sketch(tree, code) => Cause::Shorthand,
        _ => Cause::Mistake,
    };
    let salvage = match salvage {
        Salvage::Instruction(None) => salvage,
        _ if is_prose || is_whole_construct => Salvage::Nothing,
        _ => salvage,
    };
    Broken { error: SyntaxError { cause, ..error }, salvage }
}

/// Whether the line was written from scratch, and is not a slip in one of Mesa's: `%2 = undef`, `32 %3 = phi %1, %2`.
fn is_sketch(tree: &Tree, code: &str) -> bool {
    let first = tree.cursor().next().and_then(|mut statement| statement.accept("def"));
    let lacks_size = first.is_some_and(|mut def| def.all(|part| matches!(part.kind, "divergence" | "value")));
    let names_no_blocks = code.contains("= phi ") && !code.contains(':') && !code.contains("= phi b");
    (lacks_size && code.contains(" = ") || names_no_blocks) && !code.ends_with(',') || code == "else {"
}

/// The line without a `//` comment.
fn code<'a>(tree: &Tree<'a>) -> &'a str {
    tree.text.split_once("//").map_or(tree.text, |(code, _)| code.trim_ascii_end())
}

/// `kind` is the grammar's rule that the line starts like.
fn is_prose(code: &str, kind: &str, salvage: &Salvage) -> bool {
    let mut words = code.split_ascii_whitespace().skip(1);
    let goes_on_in_words = words.next().is_some_and(is_word) && !code.contains('=') && !code.ends_with('{');
    match (kind, salvage) {
        ("other" | "unexpected", Salvage::Nothing | Salvage::Instruction(None)) => true,
        // A message that quotes an instruction.
        ("other" | "unexpected", Salvage::Instruction(Some(def))) => {
            let before = code.get(..def.span.start as usize).unwrap_or(code);
            before.contains([':', '`']) || before.split(' ').filter(|word| is_word(word)).count() > 1
        }
        ("assignment" | "jump", _) => goes_on_in_words,
        ("if" | "loop" | "block" | "goto" | "struct", _) => goes_on_in_words && words.next().is_some(),
        _ => false,
    }
}

/// Whether `text` starts with a word that is none of NIR's marks or names.
fn is_word(text: &str) -> bool {
    let word = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    !word.is_empty() && word.chars().all(char::is_alphabetic) && !matches!(word, "con" | "div" | "block" | "loop")
}

fn crash_text(code: &str) -> Option<Span> {
    let starts_phrase = |at: usize| CRASH_PHRASES.iter().any(|phrase| code[at..].starts_with(phrase));
    let (start, _) = code.bytes().enumerate().find(|&(at, byte)| byte.is_ascii_uppercase() && starts_phrase(at))?;
    Some(Span::from(start..code.len()))
}

/// Whether another program's words start right after a number or a bracket, as in `%43app: out of memory`.
fn is_interrupted(code: &str, error: Span) -> bool {
    let Some((before, rest)) = code.split_at_checked(error.start as usize) else { return false };
    let is_glued = before.ends_with(|c: char| c.is_ascii_digit() || c == ')') && rest.starts_with(char::is_alphabetic);
    is_glued && rest.split(' ').filter(|word| is_word(word)).count() > 2
        || CRASH_WORDS.iter().any(|word| code.ends_with(word))
}
