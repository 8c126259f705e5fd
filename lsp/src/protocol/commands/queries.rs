//! Each command's arguments and result, around its feature.

use lsp_types::WorkspaceEdit;
use nir_passes::Pass;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::call::Call;
use super::{merged, real};
use crate::document::Shader;
use crate::features::choice::Choice;
use crate::features::edits::{self, Diff};
use crate::features::log::Order;
use crate::features::log::search::{self, Counterexample, Fault, Lines, Search};
use crate::features::problem::Problem;
use crate::features::{code_actions, driver_code, graph, log, passes, pressure, preview, slice, verify};
use crate::protocol::session::request_failed;

pub(super) fn passes(call: &Call) -> Result<Value> {
    let shader = call.shader()?;
    let effects = code_actions::effects(&shader, &call.settings.pass_options, &call.cancel)?;
    let passes = effects.into_iter().map(|(pass, effect)| {
        let refusal = effect.as_ref().err().map(|refusal| Problem::refused(&shader, refusal));
        json!({ "name": pass.name, "summary": pass.summary, "effect": effect.ok().flatten(), "refusal": refusal })
    });
    call.shader_result(json!({ "passes": passes.chain(real::offers(call, &shader)).collect::<Vec<_>>() }))
}

#[derive(Deserialize)]
struct PassArguments {
    pass: String,
    version: Option<i32>,
}

/// What a pass made of a shader.
pub(super) struct Applied {
    pub(super) name: String,
    pub(super) after: String,
    pub(super) assumptions: Vec<String>,
    /// Of Mesa's build.
    pub(super) warnings: Vec<String>,
}

fn run_pass(call: &Call, shader: &Shader) -> Result<Applied> {
    let name = call.arguments::<PassArguments>()?.pass;
    if real::is_call(&name) {
        return real::run(call, shader, name);
    }
    let pass = Pass::find(&name).ok_or_else(|| Error::invalid_params(format!("there is no pass `{name}`")))?;
    let mut assumptions = Vec::new();
    let after = passes::apply(shader, &[pass], &call.settings.pass_options, None, &mut assumptions);
    let after = after.map_err(|refusal| request_failed(Problem::refused(shader, &refusal).to_string()))?;
    Ok(Applied { name: pass.name.into(), after, assumptions, warnings: Vec::new() })
}

/// The fields that `nir.passDiff` and `nir.applyPass` share. Only Mesa's passes are checked, since ours are tested.
fn remarks(call: &Call, shader: &Shader, applied: &Applied) -> Result<Value> {
    let check = if real::is_call(&applied.name) { real::check(call, shader, applied)? } else { Value::Null };
    Ok(json!({ "assumptions": applied.assumptions, "warnings": applied.warnings, "check": check }))
}

pub(super) fn pass_diff(call: &Call) -> Result<Value> {
    let shader = call.shader()?;
    let applied = run_pass(call, &shader)?;
    let remarks = remarks(call, &shader, &applied)?;
    let labels = ["before", "after"].map(|side| format!("{side} {}", applied.name));
    Ok(merged(call.shader_result(Diff::new(shader.source.text().into(), applied.after, labels))?, remarks))
}

/// The label, the edit unless nothing changes, and the fields of the result.
pub(super) fn pass_edit(call: &Call) -> Result<(String, Option<WorkspaceEdit>, Value)> {
    let open = call.snapshot.as_ref().ok_or_else(|| request_failed("open the document to apply a pass to it"))?;
    if call.arguments::<PassArguments>()?.version.is_some_and(|version| version != open.version) {
        return Err(Error { message: "the document has changed since that diff".into(), ..Error::content_modified() });
    }
    let shader = call.shader()?;
    let applied = run_pass(call, &shader)?;
    let edits = edits::between(shader.source.text(), &applied.after, shader.start);
    let result = call.shader_result(remarks(call, &shader, &applied)?)?;
    Ok((applied.name, (!edits.is_empty()).then(|| open.workspace_edit(edits)), result))
}

pub(super) fn preview(call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    struct Arguments {
        target: String,
        stages: Option<bool>,
    }
    let Arguments { target, stages } = call.arguments()?;
    if target == driver_code::TARGET {
        let preview = preview::driver_preview(&call.document, &call.shader()?, &|| call.cancel.check().is_err());
        call.cancel.check()?;
        return call.shader_result(preview);
    }
    let shader = call.shader()?;
    let (choice, with_stages) = (call.choose_target(&shader, &target)?, stages.unwrap_or(false));
    call.shader_result(preview::preview(&call.document, &call.originals(), &shader, &choice, with_stages))
}

pub(super) fn verify(call: &Call) -> Result<Value> {
    call.shader_result(run_verify(call)?)
}

pub(super) fn run_verify(call: &Call) -> Result<verify::Summary> {
    #[derive(Deserialize)]
    struct Arguments {
        target: Option<String>,
    }
    let target = call.arguments::<Arguments>()?.target.filter(|name| name != driver_code::TARGET);
    let choice = target.map(|name| call.choose_target(&call.shader()?, &name)).transpose()?;
    let index = call.index()?;
    let subject = verify::Subject::new(&call.document, index, choice.as_ref().map(Choice::target));
    let verification = verify::verify(&call.document, index, &subject, &|| call.cancel.check().is_err());
    call.cancel.check()?;
    let summary = verification.summary();
    Ok(verify::Summary { message: call.about_file(&summary.message), ..summary })
}

pub(super) fn graph(call: &Call) -> Result<Value> {
    call.shader_result(json!({ "functions": graph::graphs(&call.shader()?) }))
}

pub(super) fn slice(call: &Call) -> Result<Value> {
    call.shader_result(run_slice(call)?)
}

pub(super) fn run_slice(call: &Call) -> Result<slice::Slice> {
    #[derive(Deserialize)]
    struct Arguments {
        line: usize,
    }
    let Arguments { line } = call.arguments()?;
    slice::slice(&call.shader()?, line).map_err(|problem| request_failed(problem.to_string()))
}

pub(super) fn pressure(call: &Call) -> Result<Value> {
    let fields = match pressure::Levels::new(&call.shader()?) {
        Ok(levels) => {
            json!({ "peak": levels.peak(), "scalarPeak": levels.scalar_peak(), "lines": levels.bars(), "error": null })
        }
        Err(problem) => json!({ "peak": null, "scalarPeak": null, "lines": [], "error": problem }),
    };
    call.shader_result(fields)
}

pub(super) fn live_values(call: &Call) -> Result<Value> {
    call.shader_result(run_live_values(call)?.1)
}

/// At the line, or without one at the peak.
pub(super) fn run_live_values(call: &Call) -> Result<(pressure::Levels, pressure::Live)> {
    #[derive(Deserialize)]
    struct Arguments {
        line: Option<usize>,
    }
    let (shader, Arguments { line }) = (call.shader()?, call.arguments()?);
    pressure::explain(&shader, line).map_err(|problem| request_failed(call.about_file(&problem.to_string())))
}

pub(super) fn shader_text(call: &Call) -> Result<Value> {
    let (entry, text) = (&call.document.entries()[call.index()?], call.document.text());
    let slice = |range| text.byte_slice(range).to_string();
    call.shader_result(json!({ "title": entry.title.clone().map(slice), "text": slice(entry.range.clone()) }))
}

pub(super) fn log(call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    struct Arguments {
        order: Option<Order>,
    }
    let order = call.arguments::<Arguments>()?.order.unwrap_or_default();
    let on_progress = |done, total| call.progress.report(done, total);
    let histories = log::histories(&call.document, order, &call.cancel, &on_progress)?;
    Ok(call.log_result(json!({ "histories": histories, "note": call.lack_of_shaders() })))
}

pub(super) fn log_diff(call: &Call) -> Result<Value> {
    call.shader_result(run_log_diff(call)?)
}

pub(super) fn run_log_diff(call: &Call) -> Result<log::diff::PassDiff> {
    log::diff::of_pass(&call.document, call.index()?).map_err(|reason| request_failed(call.about_file(&reason)))
}

pub(super) fn log_values(call: &Call) -> Result<Value> {
    call.shader_result(run_log_values(call)?)
}

pub(super) fn run_log_values(call: &Call) -> Result<log::values::Values> {
    #[derive(Deserialize)]
    struct Arguments {
        counterexample: Option<Counterexample>,
    }
    let replay = call.arguments::<Arguments>()?.counterexample.map(|it| it.replay.parse()).transpose();
    let replay = replay.map_err(|_| Error::invalid_params("that is not the `counterexample` of a search"))?;
    let values = log::values::of_pass(&call.document, call.index()?, replay.as_ref(), &call.cancel);
    values.map_err(|reason| request_failed(call.about_file(&reason)))
}

pub(super) fn log_reduce(call: &Call) -> Result<Value> {
    call.shader_result(run_log_reduce(call)?)
}

pub(super) fn run_log_reduce(call: &Call) -> Result<log::reduce::Reduced> {
    let on_progress = |nir_reduce::Progress { tests, instructions, original, .. }| {
        let message = format!("{instructions} of {original} instructions left after {}", nir_ir::count(tests, "test"));
        call.progress.describe(original.saturating_sub(instructions), original, message);
    };
    let reduced = log::reduce::of_pass(&call.document, call.index()?, &call.cancel, &on_progress);
    call.cancel.check()?;
    reduced.map_err(|reason| request_failed(call.about_file(&reason)))
}

pub(super) fn search(call: &Call, fault: Fault) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Arguments {
        shader_lines: Option<bool>,
    }
    let lines = if call.arguments::<Arguments>()?.shader_lines == Some(true) { Lines::OfShader } else { Lines::OfLog };
    let search = run_search(call, fault, call.named_index()?, lines)?;
    Ok(call.log_result(Search { headline: call.about_file(&search.headline), ..search }))
}

pub(super) fn run_search(call: &Call, fault: Fault, within: Option<usize>, lines: Lines) -> Result<Search> {
    let on_progress = |done, total| call.progress.report(done, total);
    Ok(search::first(fault, &call.document, within, lines, &call.cancel, &on_progress)?)
}
