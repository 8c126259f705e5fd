//! The signs that a stage was linked with another between two of its copies.

use nir_ir::attribute::Mode;
use nir_ir::ops::{Effect, HeaderKey, Intrinsic, Memory, SourceRole};
use nir_ir::{Body, DerefKind, Instr, Op, Shader, Stage, Var};
use rustc_hash::FxHashSet;

use crate::equiv::varyings::{Layout, Slot, stored_bits};

#[derive(Default)]
pub(super) struct Change {
    /// Whether the second has outputs that the first lacks. By itself, it is then as good as the first.
    pub adds_outputs: bool,
    /// Whether the two use their varyings in other ways. A faulty pass may do that too.
    pub is_possible: bool,
    /// What makes linking the likelier cause. It completes "they differ, but …".
    pub sign: Option<&'static str>,
}

/// With the size of what is in it.
type Component = (Slot, u8);

/// The components through which a shader may reach a neighbouring stage.
#[derive(Default)]
struct Varyings {
    declared: FxHashSet<Component>,
    by_variable: FxHashSet<Component>,
    /// In the order of the text.
    by_intrinsic: Vec<Component>,
    has_outputs: bool,
    /// How many loads of an input have no use.
    idle_loads: usize,
}

impl Change {
    /// A driver lowers to its own intrinsics long after linking, so then only strong signs count.
    pub(super) fn between(shaders: [&Shader; 2], is_drivers_lowering: bool) -> Self {
        let [before, after] = shaders.map(Varyings::of);
        let has_new_declarations = before.declared != after.declared;
        // Lowering keeps the declarations, which linking would have changed.
        let was_lowered = !before.by_variable.is_empty() && after.by_intrinsic.len() > before.by_intrinsic.len();
        if was_lowered && !has_new_declarations {
            return Self::default();
        }
        let [old, new] = [&before, &after].map(Varyings::used);
        let gained: Vec<_> = new.difference(&old).map(|(slot, _)| slot).collect();
        // Outputs that became exports or memory are all gone.
        let lost = old.difference(&new).map(|(slot, _)| slot).filter(|slot| !slot.is_output || after.has_outputs);
        let (lost_outputs, lost_inputs): (Vec<&Slot>, Vec<_>) = lost.partition(|slot| slot.is_output);
        let [written, written_now] = shaders.map(|shader| shader.header.bits(HeaderKey::outputs_written));
        let sign = if !gained.is_empty() {
            Some("the second uses other varyings, as after linking")
        } else if !lost_inputs.is_empty() && !is_drivers_lowering {
            Some("the second reads fewer varyings, as after linking")
        } else if !lost_outputs.is_empty() && (has_new_declarations || written != written_now) {
            Some("the second declares fewer outputs, as after linking")
        } else {
            None
        };
        // Compaction may give each access another slot, and yet use the same ones in all.
        let mut earlier = before.by_intrinsic.iter();
        let is_shuffled = !after.by_intrinsic.iter().all(|slot| earlier.any(|it| it == slot));
        let is_new_key = |key| !shaders[0].header.has(key) && shaders[1].header.has(key);
        let has_new_neighbour = is_new_key(HeaderKey::prev_stage) || is_new_key(HeaderKey::next_stage);
        let has_weak_sign =
            !lost_outputs.is_empty() || is_shuffled || has_new_neighbour || after.idle_loads > before.idle_loads;
        let is_possible = sign.is_some() || has_weak_sign && !is_drivers_lowering;
        Self { adds_outputs: gained.iter().any(|slot| slot.is_output), is_possible, sign }
    }
}

impl Varyings {
    fn used(&self) -> FxHashSet<Component> {
        self.by_variable.iter().chain(&self.by_intrinsic).copied().collect()
    }

    fn of(shader: &Shader) -> Self {
        let (mut varyings, stage) = (Self::default(), shader.header.stage());
        varyings.declared = shader.globals.iter().flat_map(|&var| declared_by(shader, var)).collect();
        let mut used = FxHashSet::default();
        for (_, body) in shader.bodies() {
            for instr in body.instrs() {
                if let Some(&DerefKind::Var(var)) = body.op(instr).deref().map(|deref| &deref.kind) {
                    used.extend(body.has_uses(instr).then_some(var));
                }
                varyings.idle_loads += usize::from(loads_input(body, instr) && !body.has_uses(instr));
                varyings.by_intrinsic.extend(accessed_by(body, instr, stage).into_iter().flatten());
            }
        }
        varyings.by_variable = used.into_iter().flat_map(|var| declared_by(shader, var)).collect();
        varyings.has_outputs = varyings.used().iter().any(|(slot, _)| slot.is_output);
        let is_shared = |(slot, _): &Component| {
            !matches!((stage, slot.is_output), (Some(Stage::Vertex), false) | (Some(Stage::Fragment), true))
        };
        varyings.declared.retain(is_shared);
        varyings.by_variable.retain(is_shared);
        varyings.by_intrinsic.retain(is_shared);
        varyings
    }
}

fn loads_input(body: &Body, instr: Instr) -> bool {
    match body.op(instr).intrinsic().map(Intrinsic::effect) {
        Some(Effect::Load(Memory::Deref)) => body
            .sources(instr)
            .take(1)
            .any(|it| body.op(it).deref().is_some_and(|deref| deref.modes.is(Mode::SHADER_IN))),
        effect => effect == Some(Effect::Load(Memory::Input)),
    }
}

fn declared_by(shader: &Shader, var: Var) -> Vec<Component> {
    let Some(layout) = Layout::of(shader, var) else { return Vec::new() };
    layout.slots().into_iter().map(|slot| (slot, layout.bits)).collect()
}

fn accessed_by(body: &Body, instr: Instr, stage: Option<Stage>) -> Option<Vec<Component>> {
    let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return None };
    let first = Slot::of_intrinsic(*intrinsic, indices, stage)?;
    let source = |role| body.sources(instr).nth(intrinsic.source_with(role)?);
    let offsets = match source(SourceRole::Slot).and_then(|offset| body.constant(offset)?.first()) {
        Some(&offset) => offset..offset.saturating_add(1),
        None => 0..indices.io_semantics().known()?.slots.into(),
    };
    let (shape, mask) = (body.shape(source(SourceRole::Data).unwrap_or(instr)), indices.wrmask().known());
    let mut accessed = Vec::new();
    for offset in offsets {
        for component in (0..shape.components).filter(|&it| mask.is_none_or(|mask| mask.contains(it))) {
            let slot = first.plus_slots(offset).plus_scalars(component.into(), shape.bits);
            accessed.push((slot, stored_bits(shape.bits)));
        }
    }
    Some(accessed)
}
