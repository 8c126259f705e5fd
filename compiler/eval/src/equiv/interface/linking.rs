//! The signs that a stage was linked with another between two of its copies.

use nir_ir::ops::{HeaderKey, SourceRole};
use nir_ir::{Body, DerefKind, Instr, Op, Shader, Stage};
use rustc_hash::FxHashSet;

use crate::equiv::varyings::{Layout, Slot};

pub(super) struct Change {
    /// Whether the two use other varyings. A faulty pass may do that too.
    pub is_possible: bool,
    /// What makes linking the likelier cause. It completes "they differ, but …".
    pub sign: Option<&'static str>,
}

/// The slots through which a shader may reach a neighbouring stage.
#[derive(Default)]
struct Varyings {
    declared: FxHashSet<Slot>,
    by_variable: FxHashSet<Slot>,
    by_intrinsic: FxHashSet<Slot>,
    has_outputs: bool,
}

impl Change {
    pub(super) fn between(shaders: [&Shader; 2]) -> Self {
        let [before, after] = shaders.map(Varyings::of);
        let has_new_declarations = before.declared != after.declared;
        // Lowering keeps the declarations, which linking would have changed.
        if !has_new_declarations
            && !before.by_variable.is_empty()
            && after.by_intrinsic.len() > before.by_intrinsic.len()
        {
            return Self { is_possible: false, sign: None };
        }
        let [old, new] = [&before, &after].map(|it| &it.by_variable | &it.by_intrinsic);
        // Outputs that became exports or memory are all gone.
        let lost: Vec<_> = old.difference(&new).filter(|slot| !slot.is_output || after.has_outputs).collect();
        let masks = |key| shaders.map(|shader| shader.header.bits(key));
        let [written, written_now] = masks(HeaderKey::outputs_written);
        let sign = if new.difference(&old).next().is_some() {
            Some("the second uses other varyings, as after linking")
        } else if lost.iter().any(|slot| !slot.is_output) {
            Some("the second reads fewer varyings, as after linking")
        } else if !lost.is_empty() && (has_new_declarations || written != written_now) {
            Some("the second declares fewer outputs, as after linking")
        } else {
            None
        };
        Self { is_possible: sign.is_some() || !lost.is_empty(), sign }
    }
}

impl Varyings {
    fn of(shader: &Shader) -> Self {
        let (mut varyings, stage) = (Self::default(), shader.header.stage());
        let slots_of = |var| Layout::of(shader, var).map_or_else(Vec::new, |layout| layout.slots());
        varyings.declared = shader.globals.iter().flat_map(|&var| slots_of(var)).collect();
        let mut used = FxHashSet::default();
        for (_, body) in shader.bodies() {
            for instr in body.instrs() {
                if let Some(&DerefKind::Var(var)) = body.op(instr).deref().map(|deref| &deref.kind) {
                    used.extend(body.has_uses(instr).then_some(var));
                }
                varyings.by_intrinsic.extend(accessed_by(body, instr, stage).into_iter().flatten());
            }
        }
        varyings.by_variable = used.into_iter().flat_map(slots_of).collect();
        varyings.has_outputs = varyings.by_variable.iter().chain(&varyings.by_intrinsic).any(|slot| slot.is_output);
        let is_shared = |slot: &Slot| {
            !matches!((stage, slot.is_output), (Some(Stage::Vertex), false) | (Some(Stage::Fragment), true))
        };
        for slots in [&mut varyings.declared, &mut varyings.by_variable, &mut varyings.by_intrinsic] {
            slots.retain(is_shared);
        }
        varyings
    }
}

fn accessed_by(body: &Body, instr: Instr, stage: Option<Stage>) -> Option<Vec<Slot>> {
    let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return None };
    let first = Slot::of_intrinsic(*intrinsic, indices, stage)?;
    let source = |role| body.sources(instr).nth(intrinsic.source_with(role)?);
    let offsets = match source(SourceRole::Slot).and_then(|offset| body.constant(offset)?.first()) {
        Some(&offset) => offset..offset.saturating_add(1),
        None => 0..indices.io_semantics().known()?.slots.into(),
    };
    let (shape, mask) = (body.shape(source(SourceRole::Data).unwrap_or(instr)), indices.wrmask().known());
    let mut slots = Vec::new();
    for offset in offsets {
        let components = (0..shape.components).filter(|&it| mask.is_none_or(|mask| mask.contains(it)));
        slots.extend(components.map(|it| first.plus_slots(offset).plus_scalars(it.into(), shape.bits)));
    }
    Some(slots)
}
