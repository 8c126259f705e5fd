//! Inputs and outputs by location and component, so that variables and lowered intrinsics name them alike.

use std::fmt;

use nir_ir::attribute::{FragResult, InterpMode, IoFlags, Location, Mode, Varying as BuiltIn};
use nir_ir::ops::{Effect, Intrinsic, Kind, Memory};
use nir_ir::{Indices, Shader, Stage, Type, Var, VariableFlags};

use crate::fingerprint;

pub(super) const WORD_BITS: u8 = 32;
const COMPONENTS_PER_SLOT: u64 = 4;
/// No stage has as many components of inputs or outputs.
const MAX_SLOTS: usize = 1024;

/// One component of a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    /// The first location of its kind, and the number of components from there.
    pub family: Location,
    component: u64,
    /// The flags that pick one of several values in a location.
    variant: IoFlags,
    pub is_output: bool,
}

/// One scalar that a thread reads or writes.
#[derive(Clone, Copy, Hash)]
pub(super) struct Varying {
    pub slot: Slot,
    /// The vertex, primitive or view, if there is a value for each.
    pub vertex: Option<u64>,
    /// Where in the primitive an input is interpolated.
    pub barycentrics: Option<[u64; 2]>,
}

impl Slot {
    fn new(location: Location, component: u64, variant: IoFlags, is_output: bool) -> Self {
        let (family, slots) = location.in_family();
        Self { family, component, variant, is_output }.plus_slots(slots.into())
    }

    /// The first slot that a lowered load or store touches. `None` for any other intrinsic.
    pub(super) fn of_intrinsic(intrinsic: Intrinsic, indices: &Indices, stage: Option<Stage>) -> Option<Self> {
        let is_output = match intrinsic.effect() {
            Effect::Load(Memory::Input) => false,
            Effect::Load(Memory::Output) | Effect::Store(Memory::Output) => true,
            _ => return None,
        };
        indices.check_understood().ok()?;
        let io = indices.io_semantics().known()?;
        let location = stage.map_or(io.location, |stage| io.location.named(stage, is_output));
        let variant = io.flags & (IoFlags::HIGH_16_BITS | IoFlags::HIGH_DVEC2 | IoFlags::DUAL_SOURCE);
        Some(Self::new(location, indices.component().or_if_absent(0).ok()?.into(), variant, is_output))
    }

    pub(super) fn as_input(self) -> Self {
        Self { is_output: false, ..self }
    }

    pub(super) fn plus_slots(self, slots: u64) -> Self {
        Self { component: self.component.wrapping_add(slots.wrapping_mul(COMPONENTS_PER_SLOT)), ..self }
    }

    /// A 64-bit scalar takes two components.
    pub(super) fn plus_scalars(self, count: u64, bits: u8) -> Self {
        Self { component: self.component.wrapping_add(count << u8::from(bits == 64)), ..self }
    }

    /// Its location, if that has a name, and the component there.
    pub(super) fn place(self) -> (Option<Location>, u8) {
        let slots = u32::try_from(self.component / COMPONENTS_PER_SLOT).ok();
        (slots.and_then(|slots| self.family.plus(slots)), (self.component % COMPONENTS_PER_SLOT) as u8)
    }

    /// As machine code has it: a colour for all render targets goes to the first, and a second source counts as the second.
    pub(super) fn on_hardware(self) -> Self {
        let (location, component) = self.place();
        let target = match (location, self.variant.contains(IoFlags::DUAL_SOURCE)) {
            (Some(Location::Result(FragResult::DualSourceBlend)), _) | (_, true) => 1,
            (Some(Location::Result(FragResult::Color)), _) => 0,
            _ => return self,
        };
        Self::new(Location::RenderTarget(target), component.into(), self.variant - IoFlags::DUAL_SOURCE, self.is_output)
    }

    /// Whether it goes from one stage to `consumer` and nowhere else. Fixed functions see or make the others.
    pub(super) fn is_private_to(self, consumer: Stage) -> bool {
        use BuiltIn::*;
        match self.family {
            Location::Varying(PrimitiveId | TessLevelOuter | TessLevelInner) => false,
            Location::Varying(built_in) if consumer == Stage::Fragment => matches!(built_in, Color0 | Color1 | Fog),
            _ => true,
        }
    }
}

impl Varying {
    /// One that is neither arrayed nor interpolated.
    pub(super) fn plain(location: Location, component: u8, is_output: bool) -> Self {
        Self {
            slot: Slot::new(location, component.into(), IoFlags::empty(), is_output),
            vertex: None,
            barycentrics: None,
        }
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (location, component) = self.slot.place();
        write!(f, "component {component} of location {}", location.unwrap_or(self.slot.family))?;
        if location.is_none() {
            write!(f, " + {}", self.slot.component / COMPONENTS_PER_SLOT)?;
        }
        // An output's vertex is named with the effect.
        self.vertex.filter(|_| !self.slot.is_output).map_or(Ok(()), |vertex| write!(f, " of vertex {vertex}"))
    }
}

/// Where the scalars of an input or output variable are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub first: Slot,
    pub bits: u8,
    /// Whether the outermost array is of vertices, primitives or views.
    is_arrayed: bool,
    is_compact: bool,
    /// Without that array.
    ty: Type,
    /// The intrinsic that gives a plain load's barycentrics, and its mode. `None` if it is not interpolated.
    interpolation: Option<(Intrinsic, InterpMode)>,
}

impl Layout {
    /// `None` if it is no input or output, or if the text doesn't say, as for a struct.
    pub(super) fn of(shader: &Shader, var: Var) -> Option<Self> {
        let layout = Self::declared(shader, var)?;
        // The two sources of dual-source blending print alike.
        let is_twin =
            |&other: &Var| other != var && Self::declared(shader, other).is_some_and(|it| it.first == layout.first);
        let is_color = matches!(layout.first.family, Location::RenderTarget(_));
        (!is_color || !shader.globals.iter().any(is_twin)).then_some(layout)
    }

    fn declared(shader: &Shader, var: Var) -> Option<Self> {
        let (variable, stage) = (&shader.variables[var], shader.header.stage()?);
        if !variable.mode.is(Mode::SHADER_IN | Mode::SHADER_OUT) {
            return None;
        }
        let (is_output, declared) = (variable.mode.is(Mode::SHADER_OUT), variable.declaration().ok()?);
        let location = declared.location.filter(|it| !matches!(it, Location::Unassigned | Location::Unnamed))?;
        let scalar = variable.ty.without_arrays().numeric()?.base.alu_type();
        let has_vertices = match stage {
            Stage::TessControl => true,
            Stage::TessEvaluation | Stage::Geometry => !is_output,
            Stage::Mesh => is_output,
            _ => declared.flags.intersects(VariableFlags::PER_VERTEX | VariableFlags::PER_VIEW),
        };
        let is_arrayed = has_vertices && variable.ty.is_array() && !declared.flags.contains(VariableFlags::PATCH);
        let mode = declared.interpolation.unwrap_or(InterpMode::None);
        let is_interpolated = stage == Stage::Fragment
            && !is_output
            && scalar.kind == Kind::Float
            && !matches!(mode, InterpMode::Flat | InterpMode::Explicit)
            && !declared.flags.intersects(VariableFlags::PER_PRIMITIVE | VariableFlags::PER_VERTEX);
        let point = match declared.flags {
            flags if flags.contains(VariableFlags::SAMPLE) => Intrinsic::load_barycentric_sample,
            flags if flags.contains(VariableFlags::CENTROID) => Intrinsic::load_barycentric_centroid,
            _ => Intrinsic::load_barycentric_pixel,
        };
        let component = declared.components.map_or(0, |components| components.start);
        Some(Self {
            first: Slot::new(location.named(stage, is_output), component.into(), IoFlags::empty(), is_output),
            bits: stored_bits(scalar.bits),
            is_arrayed,
            is_compact: declared.flags.contains(VariableFlags::COMPACT),
            ty: if is_arrayed { variable.ty.element()?.0 } else { variable.ty.clone() },
            interpolation: is_interpolated.then_some((point, mode)),
        })
    }

    /// The intrinsic that gives the barycentrics of `load_deref` or of an `interp_deref_at_*`, and its mode.
    pub(super) fn interpolation_by(&self, access: Intrinsic) -> Option<(Intrinsic, InterpMode)> {
        let (declared, mode) = self.interpolation?;
        let point = match access {
            Intrinsic::interp_deref_at_centroid => Intrinsic::load_barycentric_centroid,
            Intrinsic::interp_deref_at_sample => Intrinsic::load_barycentric_at_sample,
            Intrinsic::interp_deref_at_offset => Intrinsic::load_barycentric_at_offset,
            _ => declared,
        };
        Some((point, mode))
    }

    /// Those of one vertex.
    pub(super) fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        let mut pending = vec![(self.ty.clone(), vec![0; usize::from(self.is_arrayed)])];
        while let Some((ty, indices)) = pending.pop().filter(|_| slots.len() < MAX_SLOTS) {
            let Some((element, length)) = ty.element() else {
                slots.push(self.locate(&indices).slot);
                continue;
            };
            let elements = (0..length.into()).take(MAX_SLOTS);
            pending.extend(elements.map(|index| (element.clone(), [&indices[..], &[index]].concat())));
        }
        slots
    }

    /// The scalar that `indices` lead to, from the outermost array down to the vector's component.
    pub(super) fn locate(&self, indices: &[u64]) -> Varying {
        let mut indices = indices.iter().copied();
        let vertex = if self.is_arrayed { indices.next() } else { None };
        let (mut slot, mut ty) = (self.first, self.ty.clone());
        for index in indices {
            let Some((element, _)) = ty.element() else { break };
            slot = match element.scalar() {
                Some(scalar) if self.is_compact || ty.shape().is_some() => slot.plus_scalars(index, scalar.bits),
                _ => slot.plus_slots(index.wrapping_mul(slot_count(&element))),
            };
            ty = element;
        }
        Varying { slot, vertex, barycentrics: None }
    }
}

/// A boolean takes a word.
pub(super) fn stored_bits(bits: u8) -> u8 {
    if bits == 1 { WORD_BITS } else { bits }
}

fn slot_count(ty: &Type) -> u64 {
    let (mut count, mut ty) = (1u64, ty.clone());
    loop {
        match (ty.shape(), ty.element()) {
            (Some(shape), _) if shape.bits == 64 && shape.components > 2 => return count.wrapping_mul(2),
            (None, Some((element, length))) => (count, ty) = (count.wrapping_mul(length.into()), element),
            _ => return count,
        }
    }
}

/// What `load_barycentric_pixel` or one of its kin gives: two floats that tell that point from the others.
pub(super) fn barycentrics((point, mode): (Intrinsic, InterpMode), argument: &[u64], thread: u64) -> [u64; 2] {
    let mode = if mode == InterpMode::None { InterpMode::Smooth } else { mode };
    [0, 1].map(|axis| {
        let share = fingerprint::unit(fingerprint::of((point.name(), mode, argument, thread, axis)));
        nir_ir::float::from_f64(32, share / 2.0)
    })
}

pub(super) fn gives_barycentrics(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, load_barycentric_pixel | load_barycentric_centroid | load_barycentric_sample)
        || matches!(intrinsic, load_barycentric_at_sample | load_barycentric_at_offset)
}
