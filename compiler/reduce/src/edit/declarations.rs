//! Removes functions and variables.

use cranelift_entity::EntitySet;
use nir_ir::attribute::Decoded;
use nir_ir::{Body, DerefKind, Func, Initializer, Instr, Op, Shader, Var};
use nir_passes::Pass;

use super::apply_pass;
use super::values::erase;
use crate::search::Chunk;

/// Removes functions with their calls. The entry point stays.
pub(crate) fn remove_functions(shader: &mut Shader, chunk: &mut Chunk) {
    let picked = chunk.pick(shader.functions.keys().filter(|&func| Some(func) != shader.entry_point()));
    remove_these_functions(shader, &picked);
}

/// One with neither a body nor a line is left out of the text.
pub(crate) fn remove_these_functions(shader: &mut Shader, functions: &[Func]) {
    let mut removed = EntitySet::new();
    for &func in functions {
        (shader.functions[func].body, shader.functions[func].line) = (None, None);
        removed.insert(func);
    }
    for body in shader.bodies_mut() {
        let is_call = |&instr: &Instr| matches!(body.op(instr), Op::Call { callee, .. } if removed.contains(*callee));
        let calls = body.instrs().filter(is_call).collect();
        erase(body, calls);
        body.preamble.take_if(|preamble| removed.contains(*preamble));
    }
}

/// For when what matters is in a function, and its call does too.
pub(crate) fn inline_functions(shader: &mut Shader, chunk: &mut Chunk) {
    if shader.bodies().all(|(_, body)| body.callees().next().is_none()) || !chunk.pick_whole() {
        return;
    }
    apply_pass(shader, &Pass::INLINE_FUNCTIONS);
    remove_uncalled_functions(shader, &mut Chunk::all());
}

pub(crate) fn remove_uncalled_functions(shader: &mut Shader, chunk: &mut Chunk) {
    let used = shader.bodies().flat_map(|(_, body)| body.callees().chain(body.preamble)).chain(shader.entry_point());
    let used: Vec<Func> = used.collect();
    let unused = chunk.pick(shader.functions.keys().filter(|func| !used.contains(func)));
    remove_these_functions(shader, &unused);
}

pub(crate) fn remove_unused_variables(shader: &mut Shader, chunk: &mut Chunk) {
    let mut used = EntitySet::new();
    for (_, body) in shader.bodies() {
        used.extend(body.instrs().filter_map(|instr| variable_of(body, instr)));
    }
    let locals = shader.bodies().flat_map(|(_, body)| &body.locals);
    let declared: Vec<Var> = shader.globals.iter().chain(locals).copied().collect();
    for &var in &declared {
        if let Decoded::Known(Initializer::Pointer(name)) = shader.variables[var].initial_value() {
            used.extend(declared.iter().copied().filter(|&target| shader.variables[target].name == name));
        }
    }
    let mut removed = EntitySet::new();
    removed.extend(chunk.pick(declared.into_iter().filter(|&var| !used.contains(var))));
    shader.globals.retain(|&var| !removed.contains(var));
    shader.bodies_mut().for_each(|body| body.locals.retain(|&var| !removed.contains(var)));
}

/// The variable of a `deref_var`.
pub(crate) fn variable_of(body: &Body, instr: Instr) -> Option<Var> {
    if let DerefKind::Var(var) = body.op(instr).deref()?.kind { Some(var) } else { None }
}
