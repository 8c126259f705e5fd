//! The declarations of variables.

use super::Problem;
use crate::{Code, Modes, Place, Shader, Stage, Type, Variable, count};

pub(super) fn check_declarations(shader: &Shader) -> Vec<Problem> {
    let globals = shader.globals.iter().map(|&var| (var, false));
    let locals = shader
        .bodies()
        .flat_map(|(_, body)| body.locals.iter().filter(|_| !body.is_fragment()).map(|&var| (var, true)));
    let stage = shader.header.stage();
    let checked = globals.chain(locals).filter_map(|(var, is_local)| {
        let (code, message) = complaint(&shader.variables[var], is_local, stage)?;
        Some(Problem::new(code, Place::Var(var), message))
    });
    checked.collect()
}

fn complaint(variable: &Variable, is_local: bool, stage: Option<Stage>) -> Option<(Code, String)> {
    let Variable { mode, ty, .. } = variable;
    let has = |qualifier: &str| variable.qualifiers.iter().any(|word| word == qualifier);
    // A qualifier newer than our list reads as the type, and the real type as part of the name.
    let is_type_sure = !variable.name.contains(' ');
    Some(if ty.name().is_empty() {
        return None;
    } else if is_local != (*mode == Modes::FUNCTION_TEMP) {
        (
            Code::Mode,
            format!("a `{mode}` variable is declared {} a function", if is_local { "outside" } else { "inside" }),
        )
    } else if let Some(stage) = stage.filter(|&stage| !stage_has_mode(stage, mode)) {
        (Code::Mode, format!("the {} stage has no `{mode}` variables", stage.name()))
    } else if !is_type_sure {
        return None;
    } else if mode.as_str() == "image" && !["image", "subpass"].iter().any(|kind| ty.name().contains(kind)) {
        (Code::Type, format!("an `image` variable cannot have the type `{ty}`"))
    } else if has("per_view") && !ty.is_array() {
        (Code::Type, format!("a `per_view` variable is an array, not a `{ty}`"))
    } else {
        let written = variable.initializer.as_ref().filter(|text| text.starts_with('{'))?.split(',').count();
        let expected = scalar_count(ty).filter(|&expected| expected != written)?;
        (Code::Type, format!("a `{ty}` has {}, but the initializer has {written}", count(expected, "scalar")))
    })
}

fn stage_has_mode(stage: Stage, mode: &Modes) -> bool {
    use Stage::*;
    match mode.as_str() {
        "shader_call_data" => matches!(stage, AnyHit | ClosestHit | Miss | Intersection | Callable),
        "ray_hit_attrib" => matches!(stage, AnyHit | ClosestHit | Intersection),
        "task_payload" => matches!(stage, Task | Mesh),
        "node_payload" | "node_payload_in" => stage == Compute,
        _ => true,
    }
}

/// How many scalars Mesa prints for a constant of this type.
fn scalar_count(ty: &Type) -> Option<usize> {
    let (mut count, mut ty) = (1usize, ty.clone());
    while let Some((element, length)) = ty.element() {
        (count, ty) = (count.checked_mul(length as usize)?, element);
    }
    // Of a vector of 64-bit integers it prints only the first.
    ty.scalar()
        .filter(|scalar| count > 0 && (scalar.bits < 64 || scalar.kind == crate::ops::Kind::Float))
        .map(|_| count)
}
