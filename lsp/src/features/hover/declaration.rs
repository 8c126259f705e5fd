//! Hover on a variable or a function.

use nir_ir::attribute::Location;
use nir_ir::{Body, DerefKind, Func, Op, Var, count};

use super::{list_lines, markdown, quote};
use crate::document::Shader;

pub(super) fn describe_variable(shader: &Shader, var: Var) -> Vec<String> {
    let variable = &shader.ir().variables[var];
    let mut facts = vec![format!(
        "Variable of type {} in {}",
        markdown::code(variable.ty.name()),
        markdown::code(&variable.mode.to_string())
    )];
    if let Ok(declaration) = variable.declaration() {
        let places = ["location", "driver location", "binding"].into_iter().zip(declaration.spell_location());
        let is_assigned =
            |(what, _): &(&str, String)| *what != "location" || declaration.location != Some(Location::Unassigned);
        facts.extend(places.filter(is_assigned).map(|(what, value)| format!("{what} {}", markdown::code(&value))));
    }
    facts.extend(variable.line.is_none().then(|| "not declared in this text".into()));
    let derefs = lines_where(shader, |op| op.deref().is_some_and(|deref| deref.kind == DerefKind::Var(var)));
    quote(shader, variable.line).into_iter().chain([facts.join(" · "), list_lines(shader, "deref", derefs)]).collect()
}

pub(super) fn describe_function(shader: &Shader, func: Func) -> Vec<String> {
    let function = &shader.ir().functions[func];
    let size = |body: &Body| {
        format!("{} in {}", count(body.instruction_count(), "instruction"), count(body.blocks().count(), "block"))
    };
    let facts = [
        Some(if shader.ir().entry_point() == Some(func) { "Entry point" } else { "Function" }.into()),
        function.params.as_ref().map(|params| count(params.len(), "parameter")),
        Some(function.body.as_ref().map_or("no body in this text".into(), size)),
    ];
    let calls = lines_where(shader, |op| matches!(op, Op::Call { callee, .. } if *callee == func));
    let calls = (!calls.is_empty()).then(|| list_lines(shader, "call", calls));
    quote(shader, function.line)
        .into_iter()
        .chain([facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")])
        .chain(calls)
        .collect()
}

fn lines_where(shader: &Shader, is_wanted: impl Fn(&Op) -> bool + Copy) -> Vec<u32> {
    let bodies = shader.ir().bodies();
    bodies
        .flat_map(|(_, body)| {
            body.instrs().filter(move |&instr| is_wanted(body.op(instr))).filter_map(|instr| body[instr].line)
        })
        .collect()
}
