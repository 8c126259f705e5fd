//! Growing a selection step by step.
//!
//! ```text
//! 32 %3 = iadd %1.x, %2      `%1`, `%1.x`, `iadd %1.x, %2`, the line, its block, each arm and construct, the shader
//! ```

use std::ops::Range;

use nir_ir::Line;
use nir_syntax::{Kind, Operation};

use super::folding::end_of;
use super::scopes::{bytes_of, scopes};
use crate::document::Document;

/// Clients read the steps recursively, and some stop at 128 levels of JSON.
const MOST_STEPS: usize = 64;

/// Ranges around `offset`, each within the next.
pub(crate) fn selections(document: &Document, offset: usize) -> Vec<Range<usize>> {
    let Some(shader) = document.shader_at(offset) else { return Vec::new() };
    let (source, offset) = (&shader.source, offset - shader.start);
    let Some(line) = source.line_at(offset) else { return Vec::new() };
    let mut ranges = within_line(line);
    for scope in scopes(source).iter().filter(|scope| (scope.first..=scope.last).contains(&line.index)) {
        ranges.push(bytes_of(source, scope.first, scope.last));
        let arms = scope.divider.into_iter().flat_map(|divider| [(scope.first, divider), (divider, scope.last)]);
        let arms = arms.filter(|(above, below)| above + 1 < *below);
        ranges.extend(arms.map(|(above, below)| bytes_of(source, above + 1, below - 1)));
    }
    ranges.push(0..end_of(document, &document.entries()[shader.index]) - shader.start);

    ranges.retain(|range| !range.is_empty() && (range.start..=range.end).contains(&offset));
    ranges.sort_by_key(Range::len);
    ranges.dedup_by(|outer, inner| outer == inner || inner.start < outer.start || outer.end < inner.end);
    ranges.into_iter().take(MOST_STEPS).map(|range| shader.in_document(range)).collect()
}

fn within_line(line: Line) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = line.statement.mentions.iter().map(|mention| mention.span).collect();
    spans.extend(line.operands().iter().map(|operand| operand.span));
    spans.extend(line.statement.comment.map(|comment| comment.span));
    let mut ranges = vec![line.code_range(), line.offset..line.offset + line.content.len()];
    if let Kind::Instruction(instruction) = &line.statement.kind {
        spans.push(instruction.opcode);
        match &instruction.operation {
            Operation::Intrinsic { indices, .. } => {
                spans.extend(indices.iter().flat_map(|index| [index.key, index.value, index.span]));
            }
            Operation::Phi { sources } => spans.extend(sources.iter().map(|from| from.block.to(from.operand.span))),
            _ => {}
        }
        if let Some(def) = &instruction.def {
            spans.push(def.span);
            let operation = line.content[def.span.end as usize..].trim_start_matches([' ', '=']);
            ranges.push(line.offset + line.content.len() - operation.len()..line.code_range().end);
        }
    }
    ranges.extend(spans.into_iter().map(|span| line.range(span)));
    ranges
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::{BRANCHING, with_cursor};

    fn show(snippet: &str) -> String {
        let (document, offset) = with_cursor(snippet);
        let show_one = |range: Range<usize>| {
            let text = document.text().byte_slice(range).to_string();
            format!("{}  ({})\n", text.lines().next().unwrap(), text.lines().count())
        };
        selections(&document, offset).into_iter().map(show_one).collect()
    }

    #[test]
    fn from_a_name_to_the_shader() {
        expect![[r#"
            %1  (1)
            %1.y  (1)
            iadd %1.y, %0  (1)
            32 %3 = iadd %1.y, %0  (1)
            block b1:  // preds: b0  (3)
            if %2 {  (9)
            impl main {  (21)
            shader: MESA_SHADER_COMPUTE  (27)
        "#]]
        .assert_eq(&show(&BRANCHING.replace("%1.y", "%$01.y")));
    }

    #[test]
    fn nothing_outside_a_shader() {
        assert_eq!(show("some $0prose\n"), "");
    }
}
