//! Reads the parts that many statements share: defs, operands and indices.

use super::tree::{Cursor, Read, wrong};
use crate::{Def, Divergence, Element, Index, Operand, RepeatedConstant, Size, Span, Value};

pub(super) fn divergence(parent: &mut Cursor) -> Option<Divergence> {
    parent.accept("divergence").map(|node| Divergence { span: node.span, divergent: node.text() == "div" })
}

pub(super) fn size(mut node: Cursor) -> Read<Size> {
    let span = node.span;
    if let Some(vector) = node.accept_span("vector") {
        node.subject = vector;
        let bits = node.expect_part("number", "expected a bit size after `{}`")?.span;
        return Ok(Size { span, bits, components: Some(vector.shrink("vec".len(), 0)) });
    }
    Ok(match span.split_once(node.tree.text, "x") {
        Some((bits, components)) => Size { span, bits, components: Some(components) },
        None => Size { span, bits: span, components: None },
    })
}

/// A def, which may lack its size.
pub(super) fn def(mut node: Cursor) -> Read<Def> {
    let first = divergence(&mut node);
    let size = node.accept("size").map(size).transpose()?;
    let divergence = first.or(divergence(&mut node));
    node.subject = node.span;
    let value = value(&mut node)?;
    Ok(Def { span: node.span, divergence, size, value, suffix: suffix(&mut node) })
}

/// The def of a parallel copy. Without a size, `%3 = %1 + %2` would start like one.
pub(super) fn sized_def(mut node: Cursor) -> Read<Def> {
    let def = def(node)?;
    if def.size.is_none() && !def.value.is_register {
        node.subject = def.value.name;
        return Err(node.missing("expected a size such as `32` or `32x4` before {}").by_shorthand());
    }
    Ok(def)
}

fn value(parent: &mut Cursor) -> Read<Value> {
    let text = parent.tree.text;
    let mut node = parent.expect_any("expected a value such as `%1` after `{}`").map_err(|error| {
        // `con %sum = iadd %1, %2`
        if text[error.span.start as usize..].starts_with('%') && text.contains(" = ") {
            error.by_shorthand()
        } else {
            error
        }
    })?;
    if node.kind != "element" {
        return Ok(Value { name: node.span, is_register: node.kind == "register", element: None });
    }
    let register = value(&mut node)?;
    node.subject = register.name;
    node.next();
    let offset = node.expect("number", "expected an offset after `{}[`")?.span;
    node.subject = Span { end: node.here().end, ..node.span };
    let indirect = match node.eat("+") {
        true if matches!(node.peek(), "value" | "register") => Some(value(&mut node)?),
        true => return Err(node.missing("expected a value after `+`")),
        false => None,
    };
    node.expect("]", "expected `]` to close `{}`")?;
    Ok(Value { element: Some(Box::new(Element { offset, indirect })), ..register })
}

fn suffix(parent: &mut Cursor) -> Option<Span> {
    parent.accept_span("suffix").map(|span| span.shrink(1, 0))
}

pub(super) fn expect_operand(parent: &mut Cursor, message: &'static str) -> Read<Operand> {
    match parent.accept("modified") {
        Some(node) => modified(node),
        None => operand(parent.expect_part("operand", message)?),
    }
}

fn operand(mut node: Cursor) -> Read<Operand> {
    let text = node.tree.text;
    let value = value(&mut node)?;
    let value_suffix = suffix(&mut node);
    let constant = node.accept_span("constant").map(|span| {
        let components = span.shrink(1, 1).split(text, |c| c == ',' || c == ' ').collect();
        Box::new(RepeatedConstant { span, components, swizzle: suffix(&mut node) })
    });
    Ok(Operand { span: node.span, value, suffix: value_suffix, constant, negate: false, abs: false })
}

fn modified(mut node: Cursor) -> Read<Operand> {
    let (negate, abs) = (node.eat("-"), node.eat("abs("));
    let operand = expect_operand(&mut node, "expected a source of {}")?;
    if abs {
        node.expect(")", "expected `)` to close `abs(`")?;
    }
    Ok(Operand { span: node.span, negate, abs, ..operand })
}

/// The indices that come next, and the `)` after them.
pub(super) fn indices(list: &mut Cursor) -> Read<Box<[Index]>> {
    indices_with(list, index)
}

/// Likewise, for the bare numbers that Mesa printed before 22.3.
pub(super) fn positional_indices(list: &mut Cursor) -> Read<Box<[Index]>> {
    indices_with(list, |list| {
        let span = list.expect("number", "expected a number as an index of {}")?.span;
        Ok(Index { span, key: Span { end: span.start, ..span }, value: span })
    })
}

fn indices_with(list: &mut Cursor, index: fn(&mut Cursor) -> Read<Index>) -> Read<Box<[Index]>> {
    // Each index is compared with those before it.
    const MOST_INDICES: usize = 256;
    let indices = if list.peek() == ")" { Box::default() } else { list.list(index)? };
    if let Some(index) = indices.get(MOST_INDICES) {
        return Err(wrong(index.span, "an instruction has at most 256 indices"));
    }
    list.expect(")", "expected `,` or `)` after an index of {}")?;
    Ok(indices)
}

fn index(list: &mut Cursor) -> Read<Index> {
    const NO_INDEX: &str = "expected an index of {}, such as `base=0`";
    let mut node = list.expect_part("index", NO_INDEX)?;
    let key = node.expect_any(NO_INDEX)?.span;
    node.eat("=");
    let value = match node.next() {
        Some(phrase) if phrase.text().starts_with([':', ' ']) => phrase.span.shrink(1, 0),
        Some(value) => value.span,
        None => node.here(),
    };
    Ok(Index { span: key.to(value), key, value })
}
