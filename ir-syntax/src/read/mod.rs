//! From the tree of one line to its [`Statement`].
//!
//! The grammar accepts any beginning of a statement, so this is where a missing part becomes an error.

mod comment;
mod declaration;
mod deref;
mod informal;
mod instruction;
mod mention;
mod names;
mod operand;
mod salvage;
mod tree;

use crate::{Broken, Cause, Comment, Kind, Span, Statement, SyntaxError};
use operand::{divergence, expect_operand};
use tree::{Cursor, Read, Tree, wrong};

/// Parsing takes about a microsecond a byte. No instruction comes near this, and an initializer doesn't count.
const LONGEST_LINE: usize = 256 << 10;

/// The statement of a line with no prefix, indentation or line break.
pub(crate) fn statement(text: &str) -> Statement {
    if let Some(statement) = too_long(text) {
        return statement;
    }
    let (text, appended) = comment::split_off_annotation(text);
    // `NIR_DEBUG=print_pass_flags` appends a pass's scratch data, even to comments.
    let text = text.split_once(" (pass_flags: ").map_or(text, |(code, _)| code.trim_ascii_end());
    let text = &*names::simplify(text);
    let tree = Tree::parse(text);
    let (mut comment, annotation) = comment::trailing(&tree);
    let (annotation, note) = (appended.or(annotation), informal::note(&tree));
    let kind = match line(tree.cursor(), comment, annotation, note.is_some()) {
        Ok(mut kind) => {
            if let Kind::Instruction(instruction) = &mut kind {
                comment::complete_deref(text, comment, instruction);
            }
            comment = note.or(comment);
            kind
        }
        Err(error) => Kind::Broken(informal::explain(&tree, error, salvage::salvage(&tree))),
    };
    Statement { mentions: mention::mentions(&tree, &kind), kind, comment, annotation }
}

/// The statement of a line that is past the limit. Its start tells which name it defines.
fn too_long(text: &str) -> Option<Statement> {
    const START: usize = 60;
    if text.len() <= LONGEST_LINE || text.starts_with("//") {
        return None;
    }
    let start = &text[..text.char_indices().nth(START)?.0];
    let has_initializer = text.starts_with("decl_var") && text.ends_with('}');
    if has_initializer && text.find(" = {").is_some_and(|end| end <= LONGEST_LINE) {
        return None;
    }
    let tree = Tree::parse(start);
    let error = wrong((0..start.len()).into(), "this line is longer than 256 KiB, so it was not read");
    let error = SyntaxError { cause: Cause::TooLong, ..error };
    let kind = Kind::Broken(Broken { error, salvage: salvage::salvage(&tree) });
    let mut mentions = mention::mentions(&tree, &kind).into_vec();
    // The last name may be cut short.
    mentions.retain(|mention| (mention.span.end as usize) < start.len());
    Some(Statement { mentions: mentions.into(), kind, comment: None, annotation: None })
}

fn line(mut line: Cursor, comment: Option<Comment>, annotation: Option<Span>, has_note: bool) -> Read<Kind> {
    let text = line.tree.text;
    let kind = match line.next() {
        Some(first) => first_part(first, comment)?,
        None => comment::alone(text, comment, annotation),
    };
    let is_instruction = matches!(kind, Kind::Instruction(_));
    if is_instruction && let Some(error) = informal::hidden_damage(line.tree) {
        return Err(error);
    }
    let Some(rest) = line.accept_span("unexpected").filter(|_| !has_note) else { return Ok(kind) };
    let is_source = is_instruction && text[rest].starts_with('%');
    let error = wrong(rest.first_word(text), if is_source { "expected `,` before `{}`" } else { "unexpected `{}`" });
    // Long ago a texture instruction had no type, so it starts like an ALU one.
    Err(if is_instruction && text[rest].starts_with('(') { error.by_shorthand() } else { error })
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
            node.expect_part("{", "expected `{` after the condition")?;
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
