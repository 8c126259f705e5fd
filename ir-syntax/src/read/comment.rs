//! Reads what Mesa says in comments: a block's edges, a deref's path, and the validator's annotations.

use super::tree::Tree;
use crate::{BlockList, Comment, DerefStep, Edges, Index, Instruction, Kind, Operation, Span};

/// Today's `nir_validate` appends its error to the line, whatever that ends with.
pub(super) fn split_off_annotation(text: &str) -> (&str, Option<Span>) {
    match Span::from(0..text.len()).split_once(text, " error: ") {
        Some((code, error)) if text[error].contains("nir_validate") => {
            (text[code].trim_ascii_end(), Some(error.trim(text)))
        }
        _ => (text, None),
    }
}

/// The comment and the annotation that end the line.
pub(super) fn trailing(tree: &Tree) -> (Option<Comment>, Option<Span>) {
    let text = tree.text;
    let annotation = tree.root.children.last().filter(|node| node.kind == "annotation").map(|node| node.span);
    let last_code = tree.tokens.iter().rfind(|&&token| Some(token) != annotation && &text[token] != "{");
    let comment = tree.comments.last().filter(|comment| last_code.is_none_or(|code| code.end <= comment.start));
    let comment = comment.map(|&span| {
        if text[span].starts_with("/*") {
            return Comment { span, text: span.shrink(2, 2).trim(text) };
        }
        Comment { span: span.trim(text), text: span.shrink(2, 0).trim(text) }
    });
    (comment, annotation.map(|span| span.shrink("error:".len(), 0).trim(text)))
}

/// What a line with no code means.
pub(super) fn alone(text: &str, comment: Option<Comment>, annotation: Option<Span>) -> Kind {
    match edges(text, comment) {
        _ if annotation.is_some() => Kind::Annotation,
        edges if edges != Edges::default() => Kind::Edges(edges),
        _ if comment.is_some_and(|comment| matches!(&text[comment.text], "..." | "…")) => Kind::Elision,
        _ => Kind::Blank,
    }
}

pub(super) fn edges(text: &str, comment: Option<Comment>) -> Edges {
    let parts = || comment.into_iter().flat_map(|comment| comment.text.split(text, |c| c == ','));
    let list = |keyword| parts().find_map(|part| block_list(text, part.trim(text), keyword));
    Edges { predecessors: list("preds:"), successors: list("succs:") }
}

fn block_list(text: &str, part: Span, keyword: &str) -> Option<BlockList> {
    text[part].strip_prefix(keyword)?;
    let words = part.shrink(keyword.len(), 0).split(text, char::is_whitespace);
    let blocks: Box<[Span]> = words.take_while(|&word| is_block_name(&text[word])).collect();
    let end = blocks.last().map_or(part.start + keyword.len() as u32, |last| last.end);
    Some(BlockList { span: Span { end, ..part }, blocks })
}

pub(super) fn is_block_name(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    stem != word && matches!(stem, "b" | "block_")
}

/// Adds what the comment holds: `// &ubo.lights[%4]`, or a cast's `/* ptr_stride=0, align_mul=0 */`.
pub(super) fn complete_deref(text: &str, comment: Option<Comment>, instruction: &mut Instruction) {
    let (Operation::Deref(deref), Some(comment)) = (&mut instruction.operation, comment) else { return };
    if text[comment.text].starts_with('&') {
        deref.path = Some(comment.text.shrink(1, 0));
    } else if matches!(deref.step, DerefStep::Cast { .. }) && text[comment.text].starts_with("ptr_stride=") {
        let index = |span: Span| span.split_once(text, "=").map(|(key, value)| Index { span, key, value });
        deref.indices = comment.text.split(text, |c| c == ',' || c == ' ').filter_map(index).collect();
    }
}
