//! What feeds a line, to highlight or to keep.
//!
//! ```text
//! 32 %2 = iadd %0, %1           32 %2 = iadd %0, %1
//! 32 %3 = imul %0, %0     =>    32 %4 = ineg %2
//! 32 %4 = ineg %2$0
//! ```

use std::fmt::Write;

use serde::Serialize;

use super::edits::{self, Edit};
use super::passes;
use super::problem::Problem;
use crate::document::Shader;

/// Its lines are the document's.
#[derive(Debug, Serialize)]
pub(crate) struct Slice {
    pub(crate) line: usize,
    pub(crate) lines: Vec<usize>,
    pub(crate) instructions: usize,
    pub(crate) text: String,
}

/// Whether to offer the slice of that line of the document. Working it out takes longer.
pub(crate) fn is_offered(shader: &Shader, line: usize) -> bool {
    nir_reduce::can_slice(&shader.source, line_within(shader, line)) && shader.errors().next().is_none()
}

pub(crate) fn slice(shader: &Shader, line: usize) -> Result<Slice, Problem> {
    passes::require_valid(shader).map_err(|refusal| Problem::refused(shader, &refusal))?;
    let slice = nir_reduce::slice(&shader.source, line_within(shader, line));
    let slice = slice.map_err(|error| Problem { message: error.to_string(), line: Some(line) })?;
    let lines = slice.lines.iter().map(|&line| shader.first_line + line as usize).collect();
    Ok(Slice { line, lines, instructions: slice.instructions, text: slice.text })
}

/// A line outside the shader becomes one that it doesn't have.
fn line_within(shader: &Shader, line: usize) -> u32 {
    line.checked_sub(shader.first_line).and_then(|line| line.try_into().ok()).unwrap_or(u32::MAX)
}

impl Slice {
    pub(crate) fn edits(&self, shader: &Shader) -> Vec<Edit> {
        edits::between(shader.source.text(), &self.text, shader.start)
    }

    /// For an editor that cannot highlight: the lines with their numbers, as `grep -n` lists them.
    pub(crate) fn listing(&self, shader: &Shader, file: &str) -> String {
        let mut listing = format!("What feeds line {} of {file}:\n\n", self.line + 1);
        let written: Vec<&str> = crate::lines::with_breaks(shader.source.text()).map(str::trim_end).collect();
        let width = self.lines.last().map_or(0, |last| (last + 1).to_string().len());
        for &line in &self.lines {
            let text = written.get(line - shader.first_line).copied().unwrap_or_default();
            _ = writeln!(listing, "{:width$}{} {text}", line + 1, if line == self.line { '>' } else { ':' });
        }
        listing
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::document::Document;
    use crate::features::testing::{BRANCHING, changed_lines};

    #[test]
    fn a_slice_of_a_logs_second_shader_has_the_documents_lines() {
        let document = Document::new(&format!("{BRANCHING}\nnir_opt_dce\n{BRANCHING}"));
        let shader = document.shader(1).unwrap();
        let line = shader.first_line + BRANCHING.lines().position(|line| line.contains("ineg")).unwrap();
        let slice = slice(&shader, line).unwrap();
        expect![[r#"
            What feeds line 47 of a.log:

            38:     32 %0 = load_const (0x00000001)
            39:     32x3 %1 = @load_local_invocation_id
            40:     1 %2 = ieq %1.x, %0
            41:     if %2 {
            45:     } else {
            47>         32 %4 = ineg %0
            49:     }
        "#]]
        .assert_eq(&slice.listing(&shader, "a.log"));
        expect![[r#"
            - decl_var shared INTERP_MODE_NONE none uint total
            - block b1:  // preds: b0
            - 32 %3 = iadd %1.y, %0
            - // succs: b3
            + block b1:  // preds: b0, succs: b3
            - block b3:  // preds: b1 b2
            - 32 %5 = phi b1: %3, b2: %4
            - 32 %6 = deref_var &total (shared uint)
            - @store_deref (%6, %5) (wrmask=x, access=none)
            - 16 %7 = u2u16 %5
            + block b3:  // preds: b1 b2, succs: b4
        "#]]
        .assert_eq(&changed_lines(&document, &slice.edits(&shader)));
    }

    #[test]
    fn only_the_instructions_of_a_valid_shader_are_offered() {
        let offered = |text: &str| {
            let shader = Document::new(text).shader(0).unwrap();
            (0..100).filter(|&line| is_offered(&shader, line)).count()
        };
        assert_eq!(offered(BRANCHING), 10);
        assert_eq!(offered(&BRANCHING.replace("ineg %0", "ineg %2")), 0);
    }
}
