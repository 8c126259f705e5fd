//! Hover on the comment that holds an instruction's float flags: `// exact, preserve:inf,nan`.

use std::ops::Range;

use nir_ir::{AluFlags, Line};

use crate::document::Shader;

const MEANINGS: [(AluFlags, &str); 7] = [
    (AluFlags::EXACT, "`exact`: no rewrite may change how it rounds."),
    (AluFlags::NO_CONTRACT, "`no-contract`: it may not be fused with another operation, as into `ffma`."),
    (AluFlags::NO_REASSOC, "`no-reassoc`: it may not be regrouped with its neighbours."),
    (AluFlags::NO_TRANSFORM, "`no-transform`: it may not be rewritten by a rule that holds only for real numbers."),
    (AluFlags::PRESERVE_SIGNED_ZERO, "`sz`: the sign of a zero must be kept."),
    (AluFlags::PRESERVE_INF, "`inf`: no rewrite may assume that there is no infinity."),
    (AluFlags::PRESERVE_NAN, "`nan`: no rewrite may assume that there is no NaN."),
];

pub(super) fn describe(shader: &Shader, line: Line, offset: usize) -> Option<(Range<usize>, Vec<String>)> {
    let comment =
        Some(line.range(line.statement.comment?.text)).filter(|text| (text.start..=text.end).contains(&offset))?;
    let (func, instr) = shader.source.instr_at(line.index)?;
    let mut flags = shader.function(func)?.body.op(instr).alu_flags()?;
    let mut meanings = Vec::new();
    for (flag, meaning) in MEANINGS {
        if flags.contains(flag) {
            flags -= flag;
            meanings.push(format!("- {meaning}"));
        }
    }
    (!meanings.is_empty())
        .then(|| (comment, vec!["What this instruction demands of optimizations:".into(), meanings.join("\n")]))
}
