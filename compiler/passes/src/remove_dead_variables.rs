//! Afterwards something may read each temporary variable. Those that are only written go, with their derefs and stores.
//! Variables of other modes are the shader's interface, and stay.
//!
//! ```text
//! decl_var uint x
//! %1 = deref_var &x          =>      (nothing)
//! @store_deref (%1, %0)
//! ```

use cranelift_entity::EntitySet;
use nir_ir::attribute::Decoded;
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, DerefKind, Initializer, Instr, Modes, Op, Shader, Var};
use rustc_hash::FxHashSet;

use crate::pass::{Context, Outcome};

pub(crate) fn run(shader: &mut Shader, _: &Context) -> Outcome {
    // Declarations alone are a paste that leaves out their uses.
    if shader.bodies().next().is_none() {
        return Ok(false);
    }
    let live = live_variables(shader);
    let declared =
        |shader: &Shader| shader.globals.len() + shader.bodies().map(|(_, body)| body.locals.len()).sum::<usize>();
    let declared_before = declared(shader);
    shader.globals.retain(|&var| live.contains(var));
    for body in shader.bodies_mut() {
        body.locals.retain(|&var| live.contains(var));
        let dead_roots = roots(body).filter(|&(_, var)| !live.contains(var));
        let dead: Vec<Instr> = dead_roots.filter_map(|(root, _)| only_writes(body, root)).flatten().collect();
        dead.into_iter().for_each(|instr| body.remove(instr));
    }
    Ok(declared(shader) < declared_before)
}

fn live_variables(shader: &Shader) -> EntitySet<Var> {
    let sees_every_function = shader.functions.values().all(|function| function.body.is_some());
    let mut pointed_to = FxHashSet::default();
    for variable in shader.variables.values() {
        if let Decoded::Known(Initializer::Pointer(name)) = variable.initial_value() {
            pointed_to.insert(name);
        }
    }
    let mut live = EntitySet::new();
    for (var, variable) in &shader.variables {
        let is_global_temporary = variable.mode == Modes::SHADER_TEMP && variable.has_known_mode();
        let is_private = variable.mode == Modes::FUNCTION_TEMP || is_global_temporary && sees_every_function;
        if !is_private || pointed_to.contains(&variable.name) {
            live.insert(var);
        }
    }
    for (_, body) in shader.bodies() {
        for (root, var) in roots(body) {
            if !live.contains(var) && only_writes(body, root).is_none() {
                live.insert(var);
            }
        }
    }
    live
}

/// Each `deref_var`.
fn roots(body: &Body) -> impl Iterator<Item = (Instr, Var)> {
    body.instrs().filter_map(|instr| match body.op(instr).deref()?.kind {
        DerefKind::Var(var) => Some((instr, var)),
        _ => None,
    })
}

/// The derefs that start at `root` and the stores through them, unless any of them has another use.
fn only_writes(body: &Body, root: Instr) -> Option<Vec<Instr>> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&instr) = found.get(next) {
        for src in body.uses(instr) {
            let extends_or_writes = match body.op(body.user(src)) {
                Op::Deref(_) => true,
                Op::Intrinsic(Intrinsic::store_deref | Intrinsic::copy_deref, indices) => !indices.may_be_volatile(),
                _ => false,
            };
            if !extends_or_writes || body.src_index(src) != 0 {
                return None;
            }
            found.push(body.user(src));
        }
        next += 1;
    }
    Some(found)
}
