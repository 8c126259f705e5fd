//! Notices when two shaders reach the outside in different ways, as after a lowering or linking.
//!
//! The text doesn't say that `inPos` became `@load_input (base=15)`, so the two get unrelated values, and a difference
//! in their results proves nothing.

use std::collections::BTreeMap;

use nir_ir::attribute::Mode;
use nir_ir::ops::{HeaderKey, Intrinsic, Memory};
use nir_ir::{Body, DerefKind, Instr, Op, Role, Shader};

use super::{Counterexample, Doubt, Side};
use crate::interpreter::identity;

/// One way in which a shader reaches the outside.
struct Contact {
    line: Option<u32>,
    /// A driver may replace it by something it knows, and a linker by the other stage's constant or by nothing.
    can_be_resolved: bool,
}

/// The change that may account for `counterexample`, if there is one.
pub(super) fn change([first, second]: [&Shader; 2], counterexample: &Counterexample) -> Option<Doubt> {
    let [before, after] = [first, second].map(contacts);
    let declared: Vec<_> = second.globals.iter().map(|&var| variable(second, var)).collect();
    let added = after.iter().filter(|(name, _)| !before.contains_key(*name)).map(|it| (Side::Second, "second", it));
    let gone =
        before.iter().filter(|(name, it)| it.can_be_resolved && !after.contains_key(*name) && !declared.contains(name));
    let mut changes = added.chain(gone.map(|it| (Side::First, "first", it)));
    let differ = format!("they differ at {}, but", counterexample.place);
    if let Some((side, which, (name, contact))) = changes.next() {
        let reason = format!("{differ} the interface changed: only the {which} shader uses {name}");
        return Some(Doubt { reason, line: contact.line.map(|line| (side, line)) });
    }
    let is_unwritten = counterexample.observations[1].line.is_none();
    let [outputs, fewer] = [first, second].map(|shader| shader.header.bits(HeaderKey::outputs_written));
    (is_unwritten && outputs != fewer).then(|| Doubt::new(format!("{differ} so do their headers' `outputs_written`")))
}

fn contacts(shader: &Shader) -> BTreeMap<String, Contact> {
    let mut contacts = BTreeMap::new();
    for (_, body) in shader.bodies() {
        for instr in body.instrs() {
            if let Some(name) = contact(shader, body, instr) {
                let can_be_resolved = body.srcs(instr).len() == 0 && body[instr].def.is_some();
                contacts.entry(name).or_insert(Contact { line: body[instr].line, can_be_resolved });
            }
        }
    }
    contacts
}

fn contact(shader: &Shader, body: &Body, instr: Instr) -> Option<String> {
    match body.op(instr) {
        Op::Intrinsic(intrinsic, _) if stays_inside(*intrinsic) => None,
        Op::Intrinsic(intrinsic, indices) => {
            Some(match indices.base().known().filter(|_| body.srcs(instr).len() == 0) {
                Some(base) => format!("`@{intrinsic} (base={base})`"),
                None => format!("`@{intrinsic}`"),
            })
        }
        Op::Tex(tex) => {
            let role = |src: nir_ir::Src| if let Role::Tex(role) = body[src].role { role.name() } else { "" };
            let mut roles: Vec<_> = body.srcs(instr).map(role).collect();
            roles.sort_unstable();
            Some(format!("`{}` with {}", tex.op, roles.join(", ")))
        }
        Op::Deref(deref) if deref.modes.is(Mode::TEMPORARY | Mode::SHARED) => None,
        Op::Deref(deref) => match deref.kind {
            DerefKind::Var(var) => Some(variable(shader, var)),
            _ => None,
        },
        Op::Opaque(opaque) => Some(format!("`{}`", opaque.name)),
        _ => None,
    }
}

/// An access through a deref reaches the outside by its variable, if at all.
fn stays_inside(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, load_deref | store_deref | copy_deref | decl_reg | barrier)
        || matches!(intrinsic.effect().memory(), Some(Memory::Register | Memory::Parameter | Memory::Scratch))
}

fn variable(shader: &Shader, var: nir_ir::Var) -> String {
    format!("the variable `{}`", identity(&shader.variables[var]))
}
