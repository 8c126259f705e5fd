//! Reads header lines and the declarations of structs, variables, functions and registers.

use super::function_name;
use super::operand::{divergence, size};
use super::tree::{Cursor, Read, wrong};
use crate::{Function, Initializer, Kind, Location, Parameter, Parameters, Span, Variable};

pub(super) fn header(mut node: Cursor) -> Read<Kind> {
    let text = node.tree.text;
    let key = node.expect_any("expected a key")?.span.shrink(0, 1).trim(text);
    let value = node.accept_span("header_value").unwrap_or(node.here());
    // Unknown keys are fine, but a shader must not lose its stage to a typo.
    match (&text[key], text[value].starts_with("MESA_SHADER_")) {
        ("shader", false) => Err(wrong(node.span, "expected a stage such as `MESA_SHADER_COMPUTE` after `shader:`")),
        (name, true) if !matches!(name, "shader" | "name" | "label") && !name.ends_with("stage") => {
            Err(wrong(key, "expected `shader` before the stage, not `{}`"))
        }
        _ => Ok(Kind::Header { key, value }),
    }
}

pub(super) fn structure(mut node: Cursor) -> Read<Kind> {
    node.next();
    let name = node.expect("type", "expected a name after `struct`")?.span;
    node.expect("{", "expected `{` after the struct's name")?;
    Ok(Kind::Struct { name })
}

pub(super) fn member(node: Cursor) -> Kind {
    let space = node.text().rfind(' ').unwrap_or_default();
    let type_name = Span { end: node.span.start + space as u32, ..node.span };
    Kind::Member { type_name, name: node.span.shrink(space + 1, 1) }
}

pub(super) fn variable(mut node: Cursor) -> Read<Variable> {
    const NO_TYPE: &str = "expected the variable's type and name";
    let text = node.tree.text;
    node.next();
    let words: Vec<Span> = node.expect("words", NO_TYPE)?.map(|word| word.span).collect();
    let spellings: Vec<&str> = words.iter().map(|&word| &text[word]).collect();
    let (qualifiers, rest) = words.split_at(count_qualifiers(&spellings));
    let (type_name, name) = match *rest {
        [] => return Err(node.missing(NO_TYPE)),
        [type_name] => (type_name, node.here()),
        [type_name, first, ..] => (type_name, first.to(node.here())),
    };
    let location = node.accept_span("location").map(|span| location(text, span, node.eat("compact")));
    // Otherwise parentheses are part of the name.
    let lacks_location = location.is_none() && qualifiers.iter().any(|&word| has_location(&text[word]));
    if lacks_location && let Some(&stray) = rest.iter().skip(2).find(|&&word| text[word].contains(['(', ')'])) {
        return Err(wrong(stray.to(name), "expected a location such as `(VARYING_SLOT_POS, 0, 0)`"));
    }
    let initializer = node.eat("=").then(|| initializer(&mut node)).transpose()?;
    Ok(Variable { qualifiers: qualifiers.into(), type_name, name, location, initializer })
}

fn has_location(mode: &str) -> bool {
    matches!(mode, "shader_in" | "shader_out" | "uniform" | "system" | "ubo" | "ssbo" | "image")
}

/// Nothing marks where the type starts: the name may be empty or have spaces, and Mesa adds qualifiers. So after the
/// interpolation come the qualifiers that we know, and then any words that look more like one than like a type.
fn count_qualifiers(words: &[&str]) -> usize {
    let before_type_and_name = words.len().saturating_sub(2);
    let Some(interpolation) = words.iter().position(|word| word.starts_with("INTERP_MODE_")) else {
        return before_type_and_name;
    };
    let is_qualifier = |at: &usize| match words[*at..] {
        [word, ..] if is_access(word) || is_precision(word) => true,
        [word, next, _, ..] => is_precision(next) || may_be_qualifier(word),
        _ => false,
    };
    (interpolation + 1..words.len()).find(|at| !is_qualifier(at)).unwrap_or(words.len())
}

fn is_access(word: &str) -> bool {
    const ACCESS: [&str; 10] = [
        "none",
        "coherent",
        "volatile",
        "restrict",
        "readonly",
        "writeonly",
        "reorderable",
        "speculatable",
        "atomic",
        "sparse",
    ];
    ACCESS.contains(&word) || word.contains('-') && may_be_qualifier(word)
}

fn may_be_qualifier(word: &str) -> bool {
    let is_lowercase = word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
    is_lowercase && !is_built_in(word)
}

/// Whether it is a scalar, vector or matrix, or another type whose name has no capital.
fn is_built_in(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
    matches!(word, "bool" | "int" | "uint" | "float" | "double" | "void" | "sampler" | "vbuffer" | "atomic_uint")
        || word.ends_with("_t")
        || stem != word && (stem.ends_with("vec") || stem.ends_with("mat"))
}

pub(super) fn is_precision(word: &str) -> bool {
    matches!(word, "highp" | "mediump" | "lowp")
}

fn location(text: &str, span: Span, compact: bool) -> Location {
    let mut fields = span.shrink(1, 1).split(text, |c| c == ',' || c == ' ');
    let slot = fields.next().unwrap_or(span);
    let (slot, components) = slot.split_once(text, ".").map_or((slot, None), |(slot, letters)| (slot, Some(letters)));
    Location { slot, components, driver_location: fields.next(), binding: fields.next(), compact }
}

fn initializer(node: &mut Cursor) -> Read<Initializer> {
    let mut value = node.expect_any("expected `null`, `{ ... }` or `&variable` after `=`")?;
    let (text, span) = (value.tree.text, value.span);
    match value.kind {
        "null" => Ok(Initializer::Null),
        "address" => Ok(Initializer::Pointer { variable: value.nth(1).map_or(value.here(), |name| name.span) }),
        _ if text[span].matches('{').count() != text[span].matches('}').count() => {
            Err(wrong(span, "the braces of this initializer do not match"))
        }
        _ => Ok(Initializer::Constant { span, literals: span.split(text, |c| "{}, \t".contains(c)).collect() }),
    }
}

pub(super) fn function(mut node: Cursor) -> Read<Function> {
    let name = function_name(&mut node)?;
    node.subject = name;
    let mut list = node.expect("parameters", "expected the parameters of `{}`, in parentheses")?;
    list.next();
    let parameters = match list.accept_span("parameter_count") {
        Some(count) => Parameters::Count(count.first_word(node.tree.text)),
        None if list.peek() == "parameter" => Parameters::List(list.list(parameter)?),
        None => Parameters::List(Box::default()),
    };
    list.expect(")", "expected `)` after the parameters of `{}`")?;
    Ok(Function { name, parameters, flags: node.map(|flag| flag.span.shrink(1, 1)).collect() })
}

fn parameter(list: &mut Cursor) -> Read<Parameter> {
    const NO_SIZE: &str = "expected a parameter's size, such as `32x4`";
    let mut node = list.expect("parameter", NO_SIZE)?;
    Ok(Parameter { size: size(node.expect("size", NO_SIZE)?)?, name: node.accept_span("parameter_name") })
}

pub(super) fn register(mut node: Cursor) -> Read<Kind> {
    node.next();
    let size = size(node.expect("size", "expected a size such as `vec4 32` after `decl_reg`")?)?;
    let divergence = divergence(&mut node);
    let name = node.expect("register", "expected a register such as `r0` after its size")?.span;
    let mut length = None;
    if node.eat("[") {
        length = Some(node.expect("number", "expected the array's length")?.span);
        node.expect("]", "expected `]` after the array's length")?;
    }
    Ok(Kind::Register { size, divergence, name, length })
}
