//! Mesa's own passes among ours. Each is named by its C call, such as `nir_opt_loop(nir)`.

use nir_eval::equiv::Verdict;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;

use super::call::Call;
use super::queries::Applied;
use crate::document::Shader;
use crate::features::problem::Problem;
use crate::features::real::{self, Runner, USUAL_TIME_LIMIT};
use crate::features::{export, origin, passes};
use crate::mesa::{self, Library};
use crate::protocol::session::request_failed;

/// Stands for them all while they cannot be run, so that choosing it tells why.
const UNAVAILABLE: &str = "Mesa's passes (not available)";

pub(super) fn is_call(name: &str) -> bool {
    name.contains('(')
}

fn library(call: &Call) -> std::result::Result<Library, String> {
    let unnamed = "Mesa's own passes need your build of it. Name its folder in the setting `nir.mesa`";
    Library::open(call.checkout.as_ref().ok_or(unnamed)?, &|| call.cancel.check().is_err())
}

/// The entries for `nir.passes`. They are not tried, since each takes a compiler's run the first time.
pub(super) fn offers(call: &Call, shader: &Shader) -> Vec<Value> {
    if call.checkout.is_none() || passes::require_valid(shader).is_err() || shader.ir().is_fragment() {
        return Vec::new();
    }
    let offer = |name: &str, summary: &str| json!({ "name": name, "summary": summary, "effect": "Mesa's own", "refusal": null, "mesa": true });
    match library(call) {
        Err(reason) => vec![offer(UNAVAILABLE, &reason)],
        Ok(library) => {
            let own = call.settings.mesa_calls.iter().map(|code| offer(code, "From the setting `nir.mesaCalls`."));
            own.chain(library.passes().map(|name| offer(&format!("{name}(nir)"), ""))).collect()
        }
    }
}

pub(super) fn run(call: &Call, shader: &Shader, code: String) -> Result<Applied> {
    let refused = |refusal| request_failed(Problem::refused(shader, &refusal).to_string());
    let is_cancelled = || call.cancel.check().is_err();
    let failed = |reason: String| call.cancel.check().map_or_else(Into::into, |()| request_failed(reason));
    passes::require_valid(shader).map_err(refused)?;
    let library = library(call).map_err(failed)?;
    let wanted = mesa::Call { code: code.clone(), options: call.settings.mesa_options.clone() };
    let program = library.program(&wanted, &is_cancelled).map_err(failed)?;
    let called = Runner { program: &program, limit: USUAL_TIME_LIMIT, is_needless: &is_cancelled }.call(&shader.source);
    call.cancel.check()?;
    let called = called.map_err(refused)?;
    let warnings = library.warnings.iter().map(|warning| format!(" Note that {warning}.")).collect::<String>();
    let after = called.result.map_err(|fault| request_failed(format!("{code}: {fault}{warnings}")))?;
    Ok(Applied { name: code, after, assumptions: called.assumptions, warnings: library.warnings.clone() })
}

/// Whether the result does what the shader does. Null if it is the same text. The line is one of the result.
pub(super) fn check(call: &Call, shader: &Shader, Applied { name: code, after, .. }: &Applied) -> Result<Value> {
    let answer =
        |verdict, message: String, line: Option<usize>| json!({ "verdict": verdict, "message": message, "line": line });
    let undecided = |reason: &str| {
        answer("undecided", format!("Whether {code} keeps the shader's results is undecided: {reason}"), None)
    };
    let after = match real::read_result(&shader.source, after) {
        Ok(after) => after,
        Err(reason) => return Ok(undecided(&reason)),
    };
    let Some(report) = real::compare(&shader.source, &after, &|| call.cancel.check().is_err()) else {
        return Ok(Value::Null);
    };
    call.cancel.check()?;
    Ok(match &report.verdict {
        Verdict::Undecided(doubt) => undecided(&doubt.reason),
        Verdict::NoDifference { runs, .. } => {
            let assumptions = passes::describe_assumptions(&report.assumptions);
            answer(
                "same",
                format!("{code} made no difference in {}{assumptions}", nir_ir::count(*runs as usize, "run")),
                None,
            )
        }
        Verdict::Different(example) => {
            let (what, line) = match origin::of(&report, [&shader.source, &after], 0) {
                Some(origin) => (origin.message, Some(origin.line)),
                None => (format!("at {}", example.place), example.observations[1].line.map(|line| line as usize)),
            };
            answer("different", format!("{code} changes what the shader does: {what}"), line)
        }
    })
}

pub(super) fn export(call: &Call) -> Result<Value> {
    call.shader_result(json!({ "text": run_export(call)? }))
}

pub(super) fn run_export(call: &Call) -> Result<String> {
    let (shader, is_cancelled) = (call.shader()?, || call.cancel.check().is_err());
    let test = passes::require_valid(&shader)
        .and_then(|()| export::test(&shader.source, call.checkout.as_deref(), &call.file(), None, None, &is_cancelled));
    test.map_err(|refusal| request_failed(Problem::refused(&shader, &refusal).to_string()))
}
