//! What the text says, or is assumed, of where each input and output variable is.

use std::collections::BTreeSet;

use nir_ir::attribute::{InterpMode, IoFlags, Location, Mode, Varying};
use nir_ir::{Declaration, Member, Precision, Shader, Shape, Stage, Type, Var, Variable, VariableFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::Context;
use crate::structs::{MAX_DEPTH, Structs, has_struct, number_of};

/// More than any stage has.
const MAX_SLOTS: u32 = 255;
const TOO_LARGE: &str = "is into a variable that is too large";

/// The members of `gl_PerVertex` in their order, and then those of a mesh shader's primitives.
const BUILT_INS: [(&str, Varying); 9] = [
    ("gl_Position", Varying::Position),
    ("gl_PointSize", Varying::PointSize),
    ("gl_ClipDistance", Varying::ClipDistance0),
    ("gl_CullDistance", Varying::CullDistance0),
    ("gl_PrimitiveID", Varying::PrimitiveId),
    ("gl_Layer", Varying::Layer),
    ("gl_ViewportIndex", Varying::Viewport),
    ("gl_CullPrimitiveEXT", Varying::CullPrimitive),
    ("gl_PrimitiveShadingRateEXT", Varying::PrimitiveShadingRate),
];
const PER_VERTEX_MEMBERS: usize = 4;

pub(super) struct Interface {
    pub(super) is_output: bool,
    pub(super) declaration: Declaration,
    /// `None` for a block of built-ins, whose members have their own.
    pub(super) location: Option<Location>,
    /// Whether the outermost array is of vertices or primitives.
    pub(super) is_arrayed: bool,
    /// Without that array.
    pub(super) ty: Type,
    pub(super) flags: IoFlags,
}

/// The errors go on from the name of an access.
pub(super) type Interfaces = FxHashMap<Var, Result<Interface, String>>;

/// Only assumes anything of the variables that are `used`.
pub(super) fn describe(
    shader: &Shader,
    stage: Stage,
    used: &BTreeSet<Var>,
    structs: &Structs,
    context: &Context,
) -> Interfaces {
    // Of the variables in one place, Mesa prints the declaration of only the last.
    let undeclared = used.iter().filter(|&&var| shader.variables[var].line.is_none() && !shader.globals.contains(&var));
    let variables = undeclared.chain(&shader.globals).map(|&var| (var, &shader.variables[var]));
    let variables: Vec<_> = variables.filter(|(_, it)| it.mode.is(Mode::SHADER_IN | Mode::SHADER_OUT)).collect();
    let mut interfaces: Interfaces =
        variables.iter().map(|&(var, it)| (var, Interface::of(it, stage, structs))).collect();
    let mut free = FreeSlots::default();
    for interface in interfaces.values().flatten() {
        free.take(interface, structs);
    }
    let mut colours = FxHashSet::default();
    for (var, variable) in variables {
        let Some(Ok(interface)) = interfaces.get_mut(&var) else { continue };
        let mut assumptions = Vec::new();
        if let Some(location) = interface.location.filter(|_| interface.declaration.location.is_none()) {
            assumptions.push(format!("is at {location}, where another variable's declaration hides its own"));
        }
        if interface.location.is_none() {
            assumptions.extend(free.place_block(interface, structs));
        }
        if let Some(location) = interface.location.filter(|_| has_struct(&interface.ty)) {
            assumptions.push(describe_members(interface, location, stage, structs));
        }
        let first_component = interface.declaration.components.as_ref().map_or(0, |components| components.start);
        if interface.location == Some(Location::RenderTarget(0)) && !colours.insert(first_component) {
            interface.flags |= IoFlags::DUAL_SOURCE;
            assumptions.push("is the second colour of dual-source blending".into());
        }
        for assumption in assumptions.iter().filter(|_| used.contains(&var)) {
            context.assume(format!("`{}` {assumption}", variable.name));
        }
    }
    interfaces
}

impl Interface {
    fn of(variable: &Variable, stage: Stage, structs: &Structs) -> Result<Self, String> {
        let declaration = variable.declaration().map_err(|error| error.to_string())?;
        let mut unhandled = Declaration::default();
        unhandled.flags =
            declaration.flags & (VariableFlags::BINDLESS | VariableFlags::PER_VIEW | VariableFlags::RAY_QUERY);
        if let Some(qualifier) = unhandled.spell_qualifiers().first() {
            return Err(format!("is not supported on a variable that is `{qualifier}`"));
        } else if variable.has_initializer() {
            return Err("is not supported on a variable with an initializer".into());
        }
        let is_output = variable.mode.is(Mode::SHADER_OUT);
        let has_vertices = match stage {
            Stage::TessControl => true,
            Stage::TessEvaluation | Stage::Geometry => !is_output,
            Stage::Mesh => is_output,
            _ => declaration.flags.contains(VariableFlags::PER_VERTEX),
        };
        let is_arrayed = has_vertices && variable.ty.is_array() && !declaration.flags.contains(VariableFlags::PATCH);
        let ty =
            structs.element(&variable.ty).filter(|_| is_arrayed).map_or(variable.ty.clone(), |(element, _)| element);
        let location = match declaration.location.map(|location| location.named(stage, is_output)) {
            // A block whose members have the locations is printed with location 0.
            Some(Location::Varying(Varying::Position) | Location::Unassigned) if has_struct(&ty) => None,
            None if has_struct(&ty) => None,
            None if variable.line.is_none() && is_output && stage == Stage::Fragment => Some(Location::RenderTarget(0)),
            None if variable.line.is_none() && ty.shape() == Some(Shape::new(32, 4)) && (is_output || is_arrayed) => {
                Some(Location::Varying(Varying::Position))
            }
            None | Some(Location::Unassigned | Location::Unnamed) => {
                return Err("needs a variable with a location".into());
            }
            location => location,
        };
        let mut flags = IoFlags::empty();
        flags.set(IoFlags::MEDIUM_PRECISION, matches!(declaration.precision, Some(Precision::Medium | Precision::Low)));
        Ok(Self { is_output, declaration, location, is_arrayed, ty, flags })
    }

    pub(super) fn has(&self, flag: VariableFlags) -> bool {
        self.declaration.flags.contains(flag)
    }

    pub(super) fn interpolation(&self) -> InterpMode {
        self.declaration.interpolation.filter(|&mode| mode != InterpMode::Color).unwrap_or(InterpMode::None)
    }
}

/// The built-in that a member of a block is. Without names, the block is taken for `gl_PerVertex`.
pub(super) fn built_in(member: &Member) -> Option<Varying> {
    let numbered = number_of(member).and_then(|number| BUILT_INS[..PER_VERTEX_MEMBERS].get(number as usize));
    numbered.or_else(|| BUILT_INS.iter().find(|(name, _)| *name == member.name)).map(|&(_, varying)| varying)
}

fn fits_per_vertex(member: &Member) -> bool {
    let floats =
        member.ty.without_arrays().numeric().filter(|it| it.base == nir_ir::BaseType::Float && it.columns == 1);
    let form = floats.map(|floats| (floats.rows, member.ty.is_array()));
    matches!(
        (number_of(member), form),
        (Some(0), Some((4, false))) | (Some(1), Some((1, false))) | (Some(2 | 3), Some((1, true)))
    )
}

/// For inputs and outputs, of patches and not: the first generic slot after all that are taken.
#[derive(Default)]
struct FreeSlots {
    next: FxHashMap<(bool, Location), u32>,
    /// The directions in which some variable has the position.
    with_position: FxHashSet<bool>,
}

impl FreeSlots {
    fn take(&mut self, interface: &Interface, structs: &Structs) {
        let Some(location) = interface.location else { return };
        if location == Location::Varying(Varying::Position) {
            self.with_position.insert(interface.is_output);
        }
        let ((family, first), slots) = (location.in_family(), slot_count(&interface.ty, structs, 0).unwrap_or(1));
        let next = self.next.entry((interface.is_output, family)).or_default();
        *next = first.saturating_add(slots).max(*next);
    }

    /// Gives a location to a block that has none, unless it is one of built-ins. Tells what else that assumes.
    fn place_block(&mut self, block: &mut Interface, structs: &Structs) -> Option<String> {
        let members = structs.members(&block.ty);
        if block.ty.struct_name().is_some()
            && members.iter().all(|it| number_of(it).is_none() && built_in(it).is_some())
        {
            return None;
        }
        let is_per_vertex = !members.is_empty() && members.iter().all(fits_per_vertex);
        if is_per_vertex && (block.is_output || block.is_arrayed) && self.with_position.insert(block.is_output) {
            return Some("is `gl_PerVertex`".into());
        }
        let family = if block.has(VariableFlags::PATCH) { Location::Patch(0) } else { Location::Var(0) };
        let next = self.next.get(&(block.is_output, family)).copied().unwrap_or(0);
        block.location = Some(family.plus(next).unwrap_or(Location::Unassigned));
        self.take(block, structs);
        None
    }
}

fn describe_members(block: &Interface, first: Location, stage: Stage, structs: &Structs) -> String {
    let (mut places, mut slots) = (Vec::new(), 0u32);
    for member in structs.members(block.ty.without_arrays()) {
        places.extend(first.plus(slots).map(|location| format!("`{}` at {location}", member.name)));
        slots = slots.saturating_add(slot_count(&member.ty, structs, 0).unwrap_or(MAX_SLOTS));
    }
    let is_interpolated = stage == Stage::Fragment && !block.is_output;
    let interpolation = if is_interpolated { ", and no member has an interpolation of its own" } else { "" };
    format!("has {}{interpolation}", places.join(", "))
}

/// Each vector takes a slot, or two if it is wider than four words.
pub(super) fn slot_count(ty: &Type, structs: &Structs, depth: usize) -> Result<u32, String> {
    let count = match (ty.shape(), structs.element(ty)) {
        _ if depth == MAX_DEPTH => return Err(TOO_LARGE.into()),
        (Some(shape), _) => 1 + u32::from(shape.bits == 64 && shape.components > 2),
        (None, Some((element, length))) => slot_count(&element, structs, depth + 1)?.saturating_mul(length),
        (None, None) => slots_of(structs.members(ty), structs, depth + 1)?,
    };
    // Counting an empty struct as one slot bounds the walk.
    if count <= MAX_SLOTS { Ok(count.max(1)) } else { Err(TOO_LARGE.into()) }
}

pub(super) fn slots_of(members: &[Member], structs: &Structs, depth: usize) -> Result<u32, String> {
    members.iter().try_fold(0, |sum, member| match sum + slot_count(&member.ty, structs, depth)? {
        sum @ ..=MAX_SLOTS => Ok(sum),
        _ => Err(TOO_LARGE.into()),
    })
}
