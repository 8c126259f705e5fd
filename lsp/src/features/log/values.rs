//! The values before and after a pass, on inputs that show what it broke.
//!
//! ```text
//!  32 %435 = fmul %433, %434  // = -0.82
//! -32 %579 = fsat %435  // = 0.0
//! +32 %579 = fabs %435  // = 0.82
//! ```

use nir_eval::equiv::{self, Options, Replay, Verdict};
use serde::Serialize;

use super::ShaderCopy;
use super::diff::{self, Pair};
use crate::cancel::Cancel;
use crate::document::Document;
use crate::features::edits::Diff;
use crate::features::origin;
use crate::features::trace::Moment;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Values {
    pub(crate) copy: ShaderCopy,
    #[serde(flatten)]
    pub(crate) diff: Diff,
    pub(crate) thread: u64,
    pub(crate) before_line: u32,
    pub(crate) after_line: u32,
    pub(crate) summary: String,
}

/// Of the shader at that place among [`Document::entries`] and its predecessor. Without `replay`, it looks for inputs.
pub(crate) fn of_pass(
    document: &Document,
    index: usize,
    replay: Option<&Replay>,
    cancel: &Cancel,
) -> Result<Values, String> {
    let Pair { copy, shaders: [before, after], labels } = diff::valid_pair(document, index)?;
    let (is_cancelled, mut options) = (|| cancel.check().is_err(), Options::default());
    (options.is_cancelled, options.replay, options.finds_origin) = (&is_cancelled, replay, true);
    let report = equiv::examine(before.ir(), after.ir(), options);
    let (example, replay) = match (&report.verdict, &report.replay) {
        (Verdict::Different(example), Some(replay)) => (example, replay),
        (Verdict::Undecided(doubt), _) => return Err(format!("cannot compare {copy}: {}", doubt.reason)),
        _ => return Err(format!("{copy} is not found to differ from its predecessor")),
    };
    let thread = report.origin.as_ref().map_or(example.thread, |origin| origin.thread);
    let traces = equiv::trace_both([before.ir(), after.ir()], replay, thread, options).map_err(|doubt| doubt.reason)?;
    let sightings =
        report.origin.as_ref().map_or([None; 2], |origin| [origin.counterpart.as_ref(), Some(&origin.wrong)]);
    let sources = [&before.source, &after.source];
    let texts = [&diff::renumbered(&before.source, &after.source), after.source.text()];
    let [old, new] =
        [0, 1].map(|side| annotated(texts[side], &Moment::of(sources[side], &traces[side], sightings[side])));
    let [before_line, after_line] =
        [0, 1].map(|side| sightings[side].map_or(example.observations[side].line, |it| it.line).unwrap_or(0));
    let finding = origin::of(&report, sources, 0).map_or_else(|| format!("{} differs", example.place), |it| it.message);
    let summary = format!("{copy}, thread {thread}: {finding}.");
    Ok(Values { copy, diff: Diff::new(old, new, labels), thread, before_line, after_line, summary })
}

/// `text` has the lines of the moment's shader.
fn annotated(text: &str, moment: &Moment<'_>) -> String {
    let mut annotated = String::with_capacity(2 * text.len());
    for (index, line) in (0..).zip(crate::lines::with_breaks(text)) {
        let (content, end) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
        annotated.extend([content, &moment.label(index).map(|label| format!("  // {label}")).unwrap_or_default(), end]);
    }
    annotated
}
