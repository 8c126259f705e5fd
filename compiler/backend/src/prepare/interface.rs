//! Turns accesses to whole input, output and system variables into the intrinsics that targets select.
//!
//! ```text
//! %1 = deref_var &uv (shader_in vec2)    =>    %3 = @load_barycentric_pixel (interp_mode=INTERP_MODE_NONE)
//! %2 = @load_deref (%1)                        %2 = @load_interpolated_input (%3, 0) (base=1, component=0, …)
//! ```
//!
//! Arrays, matrices and reads of an output stay as they are, for the target to refuse.

use nir_ir::attribute::{Access, InterpMode, IoSemantics, Location, Mode, Varying, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluType, IntrinsicIndex, Kind};
use nir_ir::{Declaration, DerefKind, Handled, Index, Indices, Shader, Shape, Stage, Var, Variable, VariableFlags};
use rustc_hash::FxHashMap;

use super::rewriter::{Outcome, Rewrite, Rewriter, refuse, rewrite_intrinsics};
use crate::Error;

/// Only this invocation sees its inputs and outputs, so they are coherent anyway.
const ACCESS: Handled = Handled::new(&[IntrinsicIndex::wrmask]).with_access(Access::COHERENT);
/// The qualifiers that have a meaning here. `invariant` has already made the computation exact.
const QUALIFIERS: VariableFlags = VariableFlags::CENTROID.union(VariableFlags::SAMPLE).union(VariableFlags::INVARIANT);

pub(super) fn lower(shader: &mut Shader) -> Result<(), Error> {
    let stage = shader.header.stage();
    let mut slots = FxHashMap::default();
    if let Some(stage @ (Stage::Vertex | Stage::Fragment)) = stage {
        slots.extend(assign_slots(shader, stage, Mode::SHADER_IN));
        slots.extend(assign_slots(shader, stage, Mode::SHADER_OUT));
    }
    let globals: FxHashMap<Var, Variable> =
        shader.globals.iter().map(|&var| (var, shader.variables[var].clone())).collect();
    rewrite_intrinsics(shader, |rewriter, intrinsic, indices| {
        if !matches!(intrinsic, load_deref | store_deref) {
            return Ok(Rewrite::Keep);
        }
        let Some(&DerefKind::Var(var)) = rewriter.body().op(rewriter.source(0)).deref().map(|deref| &deref.kind) else {
            return Ok(Rewrite::Keep);
        };
        let Some(variable) = globals.get(&var) else { return Ok(Rewrite::Keep) };
        let is_in = |mode| variable.mode.is(mode);
        if !is_in(Mode::SYSTEM_VALUE | Mode::SHADER_IN | Mode::SHADER_OUT) {
            return Ok(Rewrite::Keep);
        }
        let declaration = variable.declaration()?;
        let Some(ty) = variable.ty.scalar() else { return Ok(Rewrite::Keep) };
        if let Some(qualifier) = unhandled_qualifier(&declaration) {
            return refuse(format!("is not supported on a variable that is `{qualifier}`"));
        }
        match (intrinsic, slots.get(&var)) {
            (load_deref, _) if is_in(Mode::SYSTEM_VALUE) => {
                load_system_value(rewriter, declaration.system_value.and_then(|value| value.intrinsic()))
            }
            (load_deref, Some(slot)) if is_in(Mode::SHADER_IN) && stage == Some(Stage::Fragment) => {
                slot.load_varying(rewriter, ty, &declaration)
            }
            (load_deref, Some(slot)) if is_in(Mode::SHADER_IN) => slot.load(rewriter, ty),
            (store_deref, Some(slot)) if is_in(Mode::SHADER_OUT) => slot.store(rewriter, ty, indices),
            _ => Ok(Rewrite::Keep),
        }
    })?;
    Ok(())
}

fn unhandled_qualifier(declaration: &Declaration) -> Option<String> {
    let mut unhandled = Declaration::default();
    unhandled.flags = declaration.flags - QUALIFIERS;
    unhandled.interpolation = declaration.interpolation.filter(|&mode| mode == InterpMode::Explicit);
    unhandled.spell_qualifiers().into_iter().next()
}

fn load_system_value(rewriter: &mut Rewriter, intrinsic: Option<Intrinsic>) -> Outcome {
    let Some(intrinsic) = intrinsic.filter(|intrinsic| intrinsic.signature().sources.is_empty()) else {
        return Ok(Rewrite::Keep);
    };
    // `gl_HelperInvocation` is volatile in a shader that can demote, and then must be read anew.
    let is_volatile = rewriter.op().indices().is_some_and(Indices::may_be_volatile);
    rewriter.account(ACCESS.with_access(Access::COHERENT | Access::VOLATILE))?;
    let intrinsic = if intrinsic == load_helper_invocation && is_volatile { is_helper_invocation } else { intrinsic };
    Ok(Rewrite::Replace(rewriter.intrinsic(intrinsic, rewriter.result(), &[])))
}

/// Where an input or output variable is.
struct Slot {
    location: Location,
    base: u32,
    component: u8,
}

/// Before a driver assigns its locations they are all 0. The slots are then numbered as they are declared.
fn assign_slots(shader: &Shader, stage: Stage, mode: Mode) -> Vec<(Var, Slot)> {
    let mut slots = Vec::new();
    let (mut ranks, mut owners, mut sharers) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut is_assigned = true;
    for &var in shader.globals.iter().filter(|&&var| shader.variables[var].mode.is(mode)) {
        let Ok(Declaration { location: Some(location), components, driver_location, .. }) =
            shader.variables[var].declaration()
        else {
            continue;
        };
        let location = location.named(stage, mode == Mode::SHADER_OUT);
        let (component, rank) = (components.map_or(0, |components| components.start), ranks.len() as u32);
        let rank = *ranks.entry(location).or_insert(rank);
        *sharers.entry((location, component)).or_insert(0) += 1;
        is_assigned &= driver_location.is_some_and(|base| *owners.entry(base).or_insert(location) == location);
        slots.push((var, Slot { location, base: driver_location.unwrap_or(rank), component }));
    }
    // The text doesn't tell apart two variables in one place, such as the sources of a dual blend.
    slots.retain(|(_, slot)| sharers[&(slot.location, slot.component)] == 1);
    if !is_assigned {
        for (_, slot) in &mut slots {
            slot.base = ranks[&slot.location];
        }
    }
    slots
}

impl Slot {
    /// The indices of an access, which has `others` too.
    fn indices<const N: usize>(&self, others: [Index; N]) -> impl Iterator<Item = Index> + use<N> {
        let place = [Index::base(self.base as i32), Index::component(self.component.into())];
        place.into_iter().chain(others).chain([Index::io(IoSemantics::new(self.location, 1))])
    }

    fn load(&self, rewriter: &mut Rewriter, ty: AluType) -> Outcome {
        rewriter.account(ACCESS)?;
        let (shape, offset) = (Some(rewriter.result()), rewriter.builder.int(32, 0));
        let indices = self.indices([Index::dest_type(ty.into())]);
        Ok(Rewrite::Replace(rewriter.builder.push_intrinsic(load_input, shape, &[offset], indices)))
    }

    fn load_varying(&self, rewriter: &mut Rewriter, ty: AluType, declaration: &Declaration) -> Outcome {
        let mode = declaration.interpolation.unwrap_or(InterpMode::None);
        match self.location {
            Location::Varying(Varying::Position) => return load_system_value(rewriter, Some(load_frag_coord)),
            Location::Varying(Varying::Face) => return load_system_value(rewriter, Some(load_front_face)),
            _ if ty.kind != Kind::Float || mode == InterpMode::Flat => return self.load(rewriter, ty),
            _ => rewriter.account(ACCESS)?,
        }
        let point = match declaration.flags {
            flags if flags.contains(VariableFlags::SAMPLE) => load_barycentric_sample,
            flags if flags.contains(VariableFlags::CENTROID) => load_barycentric_centroid,
            _ => load_barycentric_pixel,
        };
        let (shape, builder) = (Some(rewriter.result()), &mut rewriter.builder);
        let weights = builder.push_intrinsic(point, Some(Shape::new(32, 2)), &[], [Index::interp_mode(mode)]);
        let (offset, indices) = (builder.int(32, 0), self.indices([Index::dest_type(ty.into())]));
        Ok(Rewrite::Replace(builder.push_intrinsic(load_interpolated_input, shape, &[weights, offset], indices)))
    }

    fn store(&self, rewriter: &mut Rewriter, ty: AluType, old: &Indices) -> Outcome {
        rewriter.account(ACCESS)?;
        let all = WriteMask::all(rewriter.body().shape(rewriter.source(1)).components);
        let indices = self.indices([Index::wrmask(old.wrmask().or_if_absent(all)?), Index::src_type(ty.into())]);
        let sources = [rewriter.source(1), rewriter.builder.int(32, 0)];
        Ok(Rewrite::Replace(rewriter.builder.push_intrinsic(store_output, None, &sources, indices)))
    }
}
