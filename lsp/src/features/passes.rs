//! Applying passes to a shader's text.

use std::ops::Range;

use nir_ir::{Source, count};
use nir_passes::{Options, Pass, Refusal};

use crate::document::Analysis;

/// The text of the shader after each of `passes` in turn. `selection` is in lines of the shader. What the result rests on
/// is added to `assumptions`.
pub(crate) fn apply(
    shader: &Analysis,
    passes: &[&Pass],
    options: &Options,
    selection: Option<Range<u32>>,
    assumptions: &mut Vec<String>,
) -> Result<String, Refusal> {
    require_valid(shader)?;
    let mut changed = None;
    for pass in passes {
        let outcome =
            pass.apply_noting(changed.as_ref().unwrap_or(shader.ir()), options, selection.clone(), assumptions);
        let named = |refusal: Refusal| Refusal { reason: format!("{}: {}", pass.name, refusal.reason), ..refusal };
        changed = outcome.map_err(named)?.or(changed);
    }
    let text = shader.source.print(changed.as_ref().unwrap_or(shader.ir()));
    // What the user gets is the text, so that must be valid too, and not just the IR.
    if changed.is_some()
        && let Some(error) = Source::parse_with(&text, shader.ir().tables())
            .and_then(|again| again.diagnostics().into_iter().find(|found| found.is_error()))
    {
        return Err(Refusal {
            reason: format!("the result doesn't read back, which is a bug in nir-lsp: {}", error.message),
            line: None,
        });
    }
    Ok(text)
}

pub(crate) fn require_valid(shader: &Analysis) -> Result<(), Refusal> {
    if let Some(first) = shader.errors().next() {
        let errors = count(shader.errors().count(), "error");
        let reason = format!("the shader has {errors} to mend first: {}", first.message);
        return Err(Refusal { reason, line: shader.source.line_at(first.range.start).map(|line| line.index) });
    }
    Ok(())
}

/// What ends the title of a pass's action. It has room for only the start of the first assumption.
pub(crate) fn describe_assumptions(assumptions: &[String]) -> String {
    const MOST_CHARACTERS: usize = 100;
    let Some((first, others)) = assumptions.split_first() else { return String::new() };
    let (start, is_cut) =
        first.char_indices().nth(MOST_CHARACTERS).map_or((&**first, false), |(end, _)| (&first[..end], true));
    let more =
        if others.is_empty() { String::new() } else { format!(" (and {})", count(others.len(), "more assumption")) };
    format!(", assuming that {start}{}{more}", if is_cut { "…" } else { "" })
}

/// "12 fewer instructions"
pub(crate) fn describe_effect(before: &nir_ir::Shader, after: &nir_ir::Shader) -> String {
    let variables = |shader: &nir_ir::Shader| {
        shader.globals.len() + shader.bodies().map(|(_, body)| body.locals.len()).sum::<usize>()
    };
    let blocks = |shader: &nir_ir::Shader| shader.bodies().map(|(_, body)| body.blocks().count()).sum::<usize>();
    let measures = [
        ("instruction", before.instruction_count(), after.instruction_count()),
        ("block", blocks(before), blocks(after)),
        ("variable", variables(before), variables(after)),
    ];
    let changes = measures.into_iter().filter(|(_, before, after)| before != after).map(|(noun, before, after)| {
        count(before.abs_diff(after), &format!("{} {noun}", if after < before { "fewer" } else { "more" }))
    });
    let changes: Vec<String> = changes.collect();
    if changes.is_empty() { "as many instructions, rewritten".into() } else { changes.join(", ") }
}
