//! The declarations of variables.

use super::Problem;
use crate::attribute::Mode;
use crate::ops::Kind;
use crate::{Code, Place, ResourceKind, Shader, Stage, Variable, VariableFlags, count};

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
    let mode = variable.mode.known()?;
    // Where a word is not understood, we may have taken the wrong word for the type.
    let flags = variable.declaration().ok().map(|declaration| declaration.flags);
    if let Some(message) = wrong_mode(mode, flags.unwrap_or_default(), is_local, stage) {
        return Some((Code::Mode, message));
    }
    let flags = flags.filter(|_| variable.ty.is_understood())?;
    Some((Code::Type, wrong_type(variable, mode, flags, stage).or_else(|| wrong_initializer(variable))?))
}

fn wrong_mode(mode: Mode, flags: VariableFlags, is_local: bool, stage: Option<Stage>) -> Option<String> {
    Some(match stage {
        _ if mode.iter().count() > 1 => "a variable has only one mode".into(),
        _ if is_local != (mode == Mode::FUNCTION_TEMP) => {
            format!("a `{mode}` variable is declared {} a function", if is_local { "outside" } else { "inside" })
        }
        _ if mode == Mode::IMAGE && flags.contains(VariableFlags::BINDLESS) => {
            "a `bindless` image is a handle, so its mode is `uniform` and not `image`".into()
        }
        Some(stage) if !stage_has_mode(stage, mode) => format!("the {} stage has no `{mode}` variables", stage.name()),
        Some(stage) if stage != Stage::Fragment && flags.contains(VariableFlags::PER_VERTEX) => {
            "only the fragment stage has `per_vertex` variables".into()
        }
        _ => return None,
    })
}

fn stage_has_mode(stage: Stage, mode: Mode) -> bool {
    use Stage::*;
    let is_callable = matches!(stage, AnyHit | ClosestHit | Miss | Intersection | Callable);
    match mode {
        Mode::SHADER_CALL_DATA | Mode::SHADER_CALL_DATA_IN => is_callable,
        Mode::SHADER_CALL_DATA_OUT => is_callable || stage == RayGeneration,
        Mode::RAY_HIT_ATTRIB => matches!(stage, AnyHit | ClosestHit | Intersection),
        Mode::TASK_PAYLOAD => matches!(stage, Task | Mesh),
        Mode::NODE_PAYLOAD | Mode::NODE_PAYLOAD_IN => stage == Compute,
        _ => true,
    }
}

fn wrong_type(variable: &Variable, mode: Mode, flags: VariableFlags, stage: Option<Stage>) -> Option<String> {
    let (ty, element) = (&variable.ty, variable.ty.without_arrays());
    if mode == Mode::IMAGE && element.resource().is_none_or(|resource| resource.kind != ResourceKind::Image) {
        Some(format!("an `image` variable cannot have the type `{ty}`"))
    } else if flags.contains(VariableFlags::PER_VIEW) && !ty.is_array() {
        Some(format!("a `per_view` variable is an array, not a `{ty}`"))
    } else if flags.contains(VariableFlags::COMPACT) && !(ty.is_array() && element.scalar_count() == Some(1)) {
        Some(format!("a `compact` variable is an array of scalars, not a `{ty}`"))
    } else if flags.contains(VariableFlags::COMPACT) {
        let dimensions = std::iter::successors(ty.element(), |(inner, _)| inner.element()).count();
        match (is_per_vertex(mode, flags, stage?)?, dimensions) {
            (true, 2) | (false, 1) => None,
            (true, _) => {
                Some(format!("here a `compact` variable has an array of scalars for each vertex, and is no `{ty}`"))
            }
            (false, _) => Some(format!("here a `compact` variable is one array of scalars, not a `{ty}`")),
        }
    } else {
        None
    }
}

/// Whether its outermost array has an element for each vertex or primitive. `None` where releases disagree, or where
/// that takes a flag that not all of them print.
fn is_per_vertex(mode: Mode, flags: VariableFlags, stage: Stage) -> Option<bool> {
    use Stage::*;
    match (mode, stage) {
        _ if flags.contains(VariableFlags::PATCH) => Some(false),
        _ if flags.contains(VariableFlags::PER_VIEW) => None,
        (Mode::SHADER_IN, Fragment) | (Mode::SHADER_OUT, Mesh) => None,
        (Mode::SHADER_IN, Geometry | TessControl | TessEvaluation) | (Mode::SHADER_OUT, TessControl) => Some(true),
        (Mode::SHADER_IN | Mode::SHADER_OUT, _) => Some(false),
        _ => None,
    }
}

fn wrong_initializer(variable: &Variable) -> Option<String> {
    let (ty, written) = (&variable.ty, variable.written_scalar_count()?);
    // Of a vector of 64-bit integers Mesa prints only the first, and a struct may hold such a vector.
    let is_printed_whole = ty.without_arrays().scalar().is_some_and(|it| it.bits < 64 || it.kind == Kind::Float);
    let expected = usize::try_from(ty.scalar_count()?).ok()?;
    (is_printed_whole && written != expected)
        .then(|| format!("a `{ty}` has {}, but the initializer has {written}", count(expected, "scalar")))
}
