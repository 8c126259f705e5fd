//! From the tree of one line to its [`Statement`].
//!
//! The grammar accepts any beginning of a statement, so this is where a missing part becomes an error.

mod comment;
mod declaration;
mod deref;
mod instruction;
mod mention;
mod names;
mod operand;
mod salvage;
mod tree;

use crate::{Broken, Comment, Kind, Span, Statement};
use operand::{divergence, expect_operand};
use tree::{Cursor, Read, Tree, wrong};

/// The statement of a line with no prefix, indentation or line break.
pub(crate) fn statement(text: &str) -> Statement {
    let (text, appended) = comment::split_off_annotation(text);
    // `NIR_DEBUG=print_pass_flags` appends a pass's scratch data, even to comments.
    let text = text.split_once(" (pass_flags: ").map_or(text, |(code, _)| code.trim_ascii_end());
    let text = &*names::simplify(text);
    let tree = Tree::parse(text);
    let (comment, annotation) = comment::trailing(&tree);
    let annotation = appended.or(annotation);
    let mut kind = line(tree.cursor(), comment, annotation)
        .unwrap_or_else(|error| Kind::Broken(Broken { error, salvage: salvage::salvage(&tree) }));
    if let Kind::Instruction(instruction) = &mut kind {
        comment::complete_deref(text, comment, instruction);
    }
    Statement { mentions: mention::mentions(&tree, &kind), kind, comment, annotation }
}

fn line(mut line: Cursor, comment: Option<Comment>, annotation: Option<Span>) -> Read<Kind> {
    let text = line.tree.text;
    let kind = match line.next() {
        Some(first) => first_part(first, comment)?,
        None => comment::alone(text, comment, annotation),
    };
    let Some(rest) = line.accept_span("unexpected") else { return Ok(kind) };
    let is_source = matches!(kind, Kind::Instruction(_)) && text[rest].starts_with('%');
    Err(wrong(rest.first_word(text), if is_source { "expected `,` before `{}`" } else { "unexpected `{}`" }))
}

fn first_part(mut node: Cursor, comment: Option<Comment>) -> Read<Kind> {
    let text = node.tree.text;
    Ok(match node.kind {
        "header" => declaration::header(node)?,
        "struct" => declaration::structure(node)?,
        "member" => declaration::member(node),
        "variable" => Kind::Variable(Box::new(declaration::variable(node)?)),
        "function" => Kind::Function(declaration::function(node)?),
        "register_declaration" => declaration::register(node)?,
        "impl" => {
            let name = function_name(&mut node)?;
            node.expect("{", "expected `{` after the function's name")?;
            Kind::Impl { name }
        }
        "preamble" => Kind::Preamble { name: function_name(&mut node)? },
        "block" => {
            let divergence = divergence(&mut node);
            node.next();
            node.subject = node.expect("block_name", "expected a name such as `b0` after `block`")?.span;
            node.expect(":", "expected `:` after `block {}`")?;
            Kind::Block { divergence, name: node.subject, edges: comment::edges(text, comment) }
        }
        "if" => {
            node.next();
            let condition = expect_operand(&mut node, "expected a condition after `if`")?;
            node.expect("{", "expected `{` after the condition")?;
            Kind::If { condition }
        }
        "loop" => {
            let divergence = divergence(&mut node);
            node.next();
            node.expect("{", "expected `{` after `loop`")?;
            Kind::Loop { divergence }
        }
        "close" => close(node)?,
        "elision" => Kind::Elision,
        "annotation" => Kind::Annotation,
        "unhandled_stage" => Kind::Blank,
        "ERROR" => return Err(wrong(node.span, "this line holds a control character")),
        "other" | "unexpected" => {
            return Err(wrong(
                node.span.first_word(text),
                "expected an instruction, a block or a declaration, not `{}`",
            ));
        }
        _ => Kind::Instruction(instruction::instruction(node)?),
    })
}

/// The name after the keyword that comes next.
fn function_name(node: &mut Cursor) -> Read<Span> {
    node.subject = node.expect_any("expected a keyword")?.span;
    Ok(node.expect("function_name", "expected a function's name after `{}`")?.span)
}

fn close(mut node: Cursor) -> Read<Kind> {
    let Some(keyword) = node.nth(1) else { return Ok(Kind::Close) };
    node.subject = keyword.span;
    node.expect("{", "expected `{` after `{}`")?;
    Ok(if keyword.kind == "else" { Kind::Else } else { Kind::ContinueConstruct })
}
