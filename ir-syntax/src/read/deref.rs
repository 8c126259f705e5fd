//! Reads deref instructions.

use super::declaration::is_precision;
use super::operand::{expect_operand, indices};
use super::tree::{Cursor, Read};
use crate::{Deref, DerefStep, Operation, Span, Subscript, SyntaxError};

const NO_PARENT: &str = "expected the parent of {}, such as `%1`";

pub(super) fn deref(mut node: Cursor) -> Read<(Span, Operation)> {
    let text = node.tree.text;
    let mut step_node = node.expect_any("expected a deref")?;
    let opcode = step_node.expect_any("expected a deref")?;
    (node.subject, step_node.subject) = (opcode.span, opcode.span);
    let step = step(step_node, opcode.kind)?;

    let pointee = node.expect("pointee", "expected the mode and type of {}, such as `(ssbo vec4)`");
    let pointee = pointee.map_err(SyntaxError::by_shorthand)?.span.shrink(1, 1);
    let (modes, type_name) = pointee.split_once(text, " ").unwrap_or_default();
    let (precision, type_name) = match type_name.split_once(text, " ") {
        Some((precision, rest)) if is_precision(&text[precision]) => (Some(precision), rest),
        _ => (None, type_name),
    };
    let list = node.accept("arguments").map(|mut list| {
        list.next();
        indices(&mut list)
    });
    let deref = Deref {
        step,
        modes: modes.split(text, |c| c == '|').collect(),
        precision,
        type_name: type_name.trim(text),
        indices: list.transpose()?.unwrap_or_default(),
        path: None,
    };
    Ok((opcode.span, Operation::Deref(Box::new(deref))))
}

fn step(mut node: Cursor, opcode: &str) -> Read<DerefStep> {
    if opcode == "deref_cast" {
        let cast = node.expect("cast", "expected a type such as `(vec4 *)` after {}")?.span;
        let type_name = cast.shrink(1, 2).trim(node.tree.text);
        return Ok(DerefStep::Cast { type_name, parent: expect_operand(&mut node, NO_PARENT)? });
    }
    node.expect_part("&", "expected `&` after {}")?;
    let name = |mut node: Cursor| node.accept_span("words").unwrap_or(node.here());
    match opcode {
        "deref_var" => Ok(DerefStep::Variable { name: name(node) }),
        "deref_struct" => {
            let parent = expect_operand(&mut node, NO_PARENT)?;
            node.expect("->", "expected `->` and a member after the parent of {}")?;
            Ok(DerefStep::Member { parent, name: name(node) })
        }
        _ => element(node, opcode == "deref_array"),
    }
}

fn element(mut node: Cursor, is_array: bool) -> Read<DerefStep> {
    node.expect("(*", "expected `(*` before the parent of {}")?;
    let parent = expect_operand(&mut node, NO_PARENT)?;
    node.expect(")", "expected `)` after the parent of {}")?;
    node.expect("[", "expected `[` and an index after the parent of {}")?;
    let step = if is_array && node.eat("*") {
        DerefStep::Wildcard { parent }
    } else {
        let index = match node.accept_span("number") {
            Some(number) => Subscript::Literal(number),
            None => Subscript::Operand(expect_operand(&mut node, "expected the index of {}")?),
        };
        if is_array { DerefStep::Array { parent, index } } else { DerefStep::PointerAsArray { parent, index } }
    };
    node.expect("]", "expected `]` after the index of {}")?;
    Ok(step)
}
