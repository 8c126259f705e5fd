//! Reads instructions.

use super::deref::deref;
use super::operand::{self, expect_operand, indices, positional_indices, sized_def};
use super::tree::{Cursor, Read};
use crate::{
    Argument, Instruction, MoveDestination, Operand, Operation, ParallelMove, PhiSource, Span, Texture,
    TextureAttribute, TextureSource,
};

const NO_SOURCE: &str = "expected a source of {}, such as `%1`";

pub(super) fn instruction(mut node: Cursor) -> Read<Instruction> {
    let mut def = None;
    if node.kind == "assignment" {
        let def_node = node.expect_any("expected a def")?;
        let defined = operand::def(def_node)?;
        node.subject = defined.value.name;
        node.expect("=", "expected `=` after {}")?;
        node = match node.next() {
            Some(operation) => operation,
            None => node.expect_part("alu", "expected an opcode after `=`")?,
        };
        if node.kind == "copied" {
            return parallel_copy(MoveDestination::Def(sized_def(def_node)?), node);
        }
        def = Some(defined);
    } else if node.kind == "parallel_copy" {
        let destination = move_destination(&mut node)?;
        return parallel_copy(destination, node.expect("copied", "expected the value to copy")?);
    }
    let (opcode, operation) = operation(node)?;
    Ok(Instruction { def, opcode, operation })
}

fn operation(mut node: Cursor) -> Read<(Span, Operation)> {
    match node.kind {
        "intrinsic" => return intrinsic(node),
        "texture" => return texture(node),
        "deref" => return deref(node),
        "undefined" => return Ok((node.span, Operation::Undefined)),
        _ => node.subject = node.expect_any("expected an opcode")?.span,
    }
    let operation = match node.kind {
        "alu" => alu(node)?,
        "load_const" => constant(node)?,
        // A phi in an unreachable block has no sources.
        "phi" if node.is_done() => Operation::Phi { sources: Box::default() },
        "phi" => Operation::Phi { sources: node.list(phi_source)? },
        "call" => call(node)?,
        "goto" => goto(node)?,
        _ => Operation::Jump,
    };
    Ok((node.subject, operation))
}

fn alu(mut node: Cursor) -> Read<Operation> {
    let exact = node.eat("!");
    let suffixes = std::iter::from_fn(|| node.accept_span("modifier")).map(|span| span.shrink(1, 0)).collect();
    Ok(Operation::Alu(crate::Alu { exact, suffixes, sources: node.list(|node| expect_operand(node, NO_SOURCE))? }))
}

fn constant(mut node: Cursor) -> Read<Operation> {
    let first = node.expect_part("literals", "expected a value in parentheses after `load_const`")?;
    let components = literals(first)?;
    while node.eat("=") {
        literals(node.expect("literals", "expected the same values in parentheses after `=`")?)?;
    }
    Ok(Operation::Constant { span: first.span.to(node.here()), components })
}

/// The literals up to the first `=`.
fn literals(mut node: Cursor) -> Read<Box<[Span]>> {
    let literal = |node: &mut Cursor| Ok(node.expect("literal", "expected a number, `true` or `false`")?.span);
    node.next();
    let first = node.list(literal)?;
    while node.eat("=") {
        node.list(literal)?;
    }
    node.expect(")", "expected `)` after the constant")?;
    Ok(first)
}

fn intrinsic(mut node: Cursor) -> Read<(Span, Operation)> {
    node.subject = node.expect_any("expected `@`")?.span;
    let is_old_syntax = &node.tree.text[node.subject] == "intrinsic";
    let name = node.expect("intrinsic_name", "expected an intrinsic's name after `{}`")?.span;
    node.subject = node.subject.to(name);
    let (mut sources, mut found_indices, mut lists) = (Box::default(), None, 0);
    while found_indices.is_none()
        && let Some(mut list) = node.accept("arguments")
    {
        list.next();
        lists += 1;
        if lists == 2 && is_old_syntax && list.peek() == "number" {
            found_indices = Some(positional_indices(&mut list)?);
        } else if lists == 2 || list.peek() == "index" {
            found_indices = Some(indices(&mut list)?);
        } else if !list.eat(")") {
            sources = list.list(|list| expect_operand(list, NO_SOURCE))?;
            let goes_on = list.tree.text[list.here().end as usize..].trim_start().starts_with('%');
            let message =
                if goes_on { "expected `,` between the sources of {}" } else { "expected `)` after the sources of {}" };
            list.expect(")", message)?;
        }
    }
    if !node.is_done() {
        return Err(node.missing("expected nothing after the indices of {}"));
    }
    Ok((name, Operation::Intrinsic { sources, indices: found_indices.unwrap_or_default(), lists }))
}

fn texture(mut node: Cursor) -> Read<(Span, Operation)> {
    node.next();
    let result_type = node.expect("type", "expected a result type such as `float32`")?.span;
    node.expect_part(")", "expected `)` after the result type")?;
    node.subject = node.expect("opcode", "expected a texture opcode after the result type")?.span;
    let prefetch = node.eat("(pre-dispatchable)");
    node.eat(",");
    let (mut sources, mut attributes) = (Vec::new(), Vec::new());
    let unwrap = |label: Span| label.shrink(1, 1);
    node.list(|node| {
        let mut item = node.expect_any(NO_SOURCE)?;
        if item.kind == "texture_source" {
            let operand = expect_operand(&mut item, NO_SOURCE)?;
            item.subject = operand.value.name;
            let label = item.expect("label", "expected a label such as `(coord)` after {}")?.span;
            sources.push(TextureSource { operand, label: unwrap(label) });
        } else {
            item.next();
            while item.eat("flag") {}
            let value = item.span.to(item.here());
            attributes.push(TextureAttribute { span: item.span, value, label: item.accept_span("label").map(unwrap) });
        }
        Ok(())
    })?;
    let texture = Texture { result_type, prefetch, sources: sources.into(), attributes: attributes.into() };
    Ok((node.subject, Operation::Texture(texture)))
}

fn phi_source(list: &mut Cursor) -> Read<PhiSource> {
    const NO_BLOCK: &str = "expected a predecessor and its value, such as `b1: %2`";
    let mut node = list.expect_part("phi_source", NO_BLOCK)?;
    node.subject = node.expect_any(NO_BLOCK)?.span;
    node.expect(":", "expected `:` after {}")?;
    Ok(PhiSource { block: node.subject, operand: expect_operand(&mut node, "expected the value that comes from {}")? })
}

fn call(mut node: Cursor) -> Read<Operation> {
    let callee = match &node.tree.text[node.subject] {
        "call" => node.expect("function_name", "expected a function's name after `call`")?.span,
        _ => node.accept_span("function_name").unwrap_or(node.here()),
    };
    let indirect = node.accept("indirect").map(indirect_callee).transpose()?.map(Box::new);
    let argument = |list: &mut Cursor| {
        const NO_ARGUMENT: &str = "expected an argument, such as `%1`";
        let mut node = list.expect_part("argument", NO_ARGUMENT)?;
        Ok(Argument { name: node.accept_span("parameter_name"), operand: expect_operand(&mut node, NO_ARGUMENT)? })
    };
    let arguments = if node.is_done() { Box::default() } else { node.list(argument)? };
    Ok(Operation::Call { callee, indirect, arguments })
}

fn indirect_callee(mut node: Cursor) -> Read<Operand> {
    node.next();
    let callee = expect_operand(&mut node, "expected a value after `indirect`")?;
    node.expect(")", "expected `)` after the indirect callee")?;
    Ok(callee)
}

fn goto(mut node: Cursor) -> Read<Operation> {
    let target = node.expect("block_name", "expected a block after `goto`")?.span;
    if !node.eat("if") {
        return Ok(Operation::Goto { target });
    }
    let condition = expect_operand(&mut node, "expected a condition after `if`")?;
    node.expect("else", "expected `else` after the condition")?;
    let else_target = node.expect("block_name", "expected a block after `else`")?.span;
    Ok(Operation::GotoIf { target, condition, else_target })
}

/// `rest` starts at the source of the first move.
fn parallel_copy(destination: MoveDestination, mut rest: Cursor) -> Read<Instruction> {
    let opcode = rest.here();
    let mut moves = vec![move_to(destination, &mut rest)?];
    for mut node in rest {
        node.next();
        moves.push(move_to(move_destination(&mut node)?, &mut node)?);
    }
    Ok(Instruction { def: None, opcode, operation: Operation::ParallelCopy(moves.into()) })
}

fn move_destination(node: &mut Cursor) -> Read<MoveDestination> {
    let destination = match node.eat("*") {
        true => MoveDestination::Register(expect_operand(node, "expected a register's value after `*`")?),
        false => MoveDestination::Def(sized_def(node.expect("def", "expected another copy after `;`")?)?),
    };
    node.expect("=", "expected `=` after the copy's destination")?;
    Ok(destination)
}

fn move_to(destination: MoveDestination, node: &mut Cursor) -> Read<ParallelMove> {
    let source_is_register = node.eat("*");
    Ok(ParallelMove { destination, source: expect_operand(node, "expected the value to copy")?, source_is_register })
}
