//! The coefficient registers, from which a fragment shader reads each component of a varying.
//!
//! They are numbered as Asahi does: W and Z if they are needed, then the components in use by location.

use std::collections::BTreeMap;
use std::fmt;

use nir_backend::{Error, Source};
use nir_ir::attribute::{AttributeError, InterpMode, IoFlags, IoSemantics, Location, Varying};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::Kind;
use nir_ir::{Body, Indices, Instr, Op, Stage, Value};

use super::Result;
use crate::op::immediate;

/// The location of a varying, ordered as Mesa numbers them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    /// The high halves that NIR packs into a location get a slot of their own.
    pub is_high: bool,
    /// The legacy texture coordinates come after the fog coordinate, and before the other built-in varyings.
    is_after_texture_coordinates: bool,
    pub location: Location,
}

impl Slot {
    pub(crate) const POSITION: Self =
        Self { is_high: false, is_after_texture_coordinates: false, location: Location::Varying(Varying::Position) };

    /// `None` if it is no varying between a vertex and a fragment shader.
    pub(crate) fn of(io: IoSemantics) -> Option<Self> {
        Self::at(io.location, io.flags.contains(IoFlags::HIGH_16_BITS))
    }

    fn at(location: Location, is_high: bool) -> Option<Self> {
        let is_after_texture_coordinates = match location {
            Location::Varying(varying) => varying > Varying::Fog,
            Location::TexCoord(_) => false,
            Location::Var(_) => true,
            _ => return None,
        };
        Some(Self { is_high, is_after_texture_coordinates, location })
    }

    pub(crate) fn plus(self, slots: u64) -> Option<Self> {
        Self::at(self.location.plus(slots.try_into().ok()?)?, self.is_high)
    }
}

/// An offset into these that is not constant counts scalars, not slots.
pub(crate) fn is_compact(location: Location) -> bool {
    use Varying::*;
    matches!(
        location,
        Location::Varying(
            ClipDistance0 | ClipDistance1 | CullDistance0 | CullDistance1 | TessLevelOuter | TessLevelInner
        )
    )
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.location {
            Location::Varying(varying) => varying.fmt(out),
            Location::TexCoord(number) => write!(out, "TEX{number}"),
            Location::Var(number) => write!(out, "VAR{number}"),
            other => other.fmt(out),
        }?;
        out.write_str(if self.is_high { "_HIGH" } else { "" })
    }
}

/// Without `io`, the `base` of an input or an output counts slots from `first`.
pub(crate) fn semantics(indices: &Indices, first: Location) -> std::result::Result<IoSemantics, AttributeError> {
    if let Some(io) = indices.io_semantics().optional()? {
        return Ok(io);
    }
    let location = first.plus(indices.base().or_if_absent(0)?.cast_unsigned());
    location.map(|location| IoSemantics::new(location, 1)).ok_or(AttributeError::Absent("io"))
}

/// That of an input or an output. Without a type it is a float.
pub(crate) fn kind_of(indices: &Indices) -> Kind {
    indices.dest_type().known().or(indices.src_type().known()).and_then(|ty| ty.kind).unwrap_or(Kind::Float)
}

/// Whether it reads an [`Input`], in a fragment shader.
pub(crate) fn is_varying(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        load_input
            | load_per_primitive_input
            | load_interpolated_input
            | load_coefficients_agx
            | load_primitive_id
            | load_point_coord
    )
}

/// How the driver must set up the coefficients of a varying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shading {
    Perspective,
    Linear,
    Flat,
}

/// A component of a slot.
pub(crate) type Scalar = (Slot, u8);

pub(crate) const Z: Scalar = (Slot::POSITION, 2);
pub(crate) const W: Scalar = (Slot::POSITION, 3);

/// What an instruction reads of the varyings.
pub(crate) struct Input {
    pub first: Scalar,
    pub components: u8,
    pub shading: Shading,
    /// The offset in slots, unless that is a constant and so is part of `first`.
    pub offset: Option<Value>,
    /// How many slots that offset may reach.
    slots: u8,
}

impl Input {
    pub(crate) fn of(body: &Body, instr: Instr, indices: &Indices) -> Result<Self> {
        let in_instruction = |error| Error::at(body, instr, error);
        let io = match body.op(instr).intrinsic() {
            Some(load_primitive_id) => IoSemantics::new(Location::Varying(Varying::PrimitiveId), 1),
            Some(load_point_coord) => IoSemantics::new(Location::Varying(Varying::PointCoord), 1),
            _ => semantics(indices, Location::Var(0)).map_err(in_instruction)?,
        };
        let component = indices.component().or_if_absent(0).map_err(in_instruction)?;
        let (components, shading) = match body.op(instr).intrinsic() {
            Some(load_coefficients_agx) => (1, shading(body, instr)?),
            Some(load_interpolated_input) => (body.shape(instr).components, shading(body, body.source(instr, 0))?),
            Some(load_point_coord) => (body.shape(instr).components, Shading::Linear),
            _ => (body.shape(instr).components, Shading::Flat),
        };

        let start = Slot::of(IoSemantics { location: io.location.named(Stage::Fragment, false), ..io });
        let offset = body.sources(instr).next_back();
        let (slot, offset) = match offset.map(|offset| body.constant(offset)) {
            None => (start, None),
            Some(Some(&[slots])) => (start.and_then(|start| start.plus(slots)), None),
            Some(_) => {
                let last = io.slots.saturating_sub(1).into();
                (start.filter(|start| start.plus(last).is_some()), offset)
            }
        };
        // Asahi interpolates at an offset by itself, from the plane of W.
        let is_plane = body.op(instr).intrinsic() == Some(load_coefficients_agx) && component >= Z.1.into();
        match slot
            .filter(|&slot| (slot != Slot::POSITION || is_plane) && component.saturating_add(components.into()) <= 4)
        {
            Some(slot) => Ok(Self { first: (slot, component as u8), components, shading, offset, slots: io.slots }),
            None => Err(Error::at(body, instr, format_args!("cannot read this part of `{}`", io.location))),
        }
    }

    /// How many coefficient registers each step of the offset passes.
    pub(crate) fn stride(&self) -> u8 {
        if is_compact(self.first.0.location) { 1 } else { 4 }
    }

    /// What `offset` leads to from `component` of the first slot, if it is in bounds.
    pub(crate) fn reached(&self, component: u8, offset: u64) -> Option<Scalar> {
        let scalar =
            u64::from(component) + u64::from(self.stride()) * Some(offset).filter(|&it| it < self.slots.into())?;
        Some((self.first.0.plus(scalar / 4)?, (scalar % 4) as u8))
    }

    pub(crate) fn scalars(&self) -> Vec<Scalar> {
        let (first_slot, first_component) = self.first;
        if self.offset.is_none() {
            return (first_component..first_component + self.components).map(|it| (first_slot, it)).collect();
        }
        let first = if is_compact(first_slot.location) { u64::from(first_component) } else { 0 };
        let reached = first..first + u64::from(self.slots.max(1)) * u64::from(self.stride());
        reached.filter_map(|scalar| Some((first_slot.plus(scalar / 4)?, (scalar % 4) as u8))).collect()
    }
}

/// That of an instruction with an `interp_mode`.
fn shading(body: &Body, instr: Instr) -> Result<Shading> {
    let Op::Intrinsic(intrinsic, indices) = body.op(instr) else {
        return Err(Error::at(body, instr, "cannot give barycentric coordinates, which only a `load_barycentric` can"));
    };
    match indices.interp_mode().or_if_absent(InterpMode::None).map_err(|error| Error::at(body, instr, error))? {
        InterpMode::None | InterpMode::Smooth => Ok(Shading::Perspective),
        InterpMode::NoPerspective => Ok(Shading::Linear),
        InterpMode::Flat if *intrinsic == load_coefficients_agx => Ok(Shading::Flat),
        mode => Err(Error::at(body, instr, format_args!("is not supported with `interp_mode={mode}`"))),
    }
}

#[derive(Clone, Copy)]
struct Coefficient {
    register: u16,
    shading: Shading,
}

/// The coefficient register of each scalar that the shader reads.
#[derive(Default)]
pub(crate) struct Coefficients(BTreeMap<Scalar, Coefficient>);

impl Coefficients {
    pub(crate) fn assign(body: &Body) -> Result<Self> {
        let (mut reads_z, mut reads_w, mut read) = (false, false, BTreeMap::new());
        for instr in body.instrs() {
            let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { continue };
            reads_z |= matches!(intrinsic, load_frag_coord | load_frag_coord_z);
            reads_w |= matches!(intrinsic, load_frag_coord | load_frag_coord_w);
            if is_varying(*intrinsic) {
                // Selection refuses it.
                let Ok(input) = Input::of(body, instr, indices) else { continue };
                reads_w |= *intrinsic == load_interpolated_input && input.shading == Shading::Perspective;
                for scalar in input.scalars() {
                    if *read.entry(scalar).or_insert(input.shading) != input.shading {
                        let slot = scalar.0;
                        return Err(Error::at(body, instr, format_args!("interpolates {slot} in a second way")));
                    }
                }
            }
        }

        let mut coefficients = Self::default();
        for (scalar, is_read) in [(W, reads_w), (Z, reads_z)] {
            if read.remove(&scalar).is_some() || is_read {
                coefficients.push(scalar, Shading::Linear);
            }
        }
        let mut previous: Option<Scalar> = None;
        for ((slot, component), shading) in read {
            // The components between two that are read get registers too.
            let first = previous.filter(|previous| previous.0 == slot).map_or(component, |previous| previous.1 + 1);
            for component in first..=component {
                coefficients.push((slot, component), shading);
            }
            previous = Some((slot, component));
        }
        Ok(coefficients)
    }

    fn push(&mut self, scalar: Scalar, shading: Shading) {
        self.0.insert(scalar, Coefficient { register: self.0.len() as u16, shading });
    }

    /// Outside a fragment shader there are none, and the caller goes on to refuse the instruction.
    pub(crate) fn register(&self, scalar: Scalar) -> Source {
        self.0.get(&scalar).map_or(Source::Undefined { size: 1 }, |coefficient| immediate(coefficient.register))
    }

    /// In the order of their registers.
    pub(crate) fn scalars(&self) -> Vec<Scalar> {
        let mut scalars: Vec<Scalar> = self.0.keys().copied().collect();
        scalars.sort_by_key(|scalar| self.0[scalar].register);
        scalars
    }

    pub(crate) fn directives(&self) -> Vec<String> {
        let scalars: Vec<(Scalar, Coefficient)> = self.0.iter().map(|(&scalar, &it)| (scalar, it)).collect();
        let runs = scalars.chunk_by(|((slot, _), this), ((next_slot, _), next)| {
            slot == next_slot && this.shading == next.shading && this.register + 1 == next.register
        });
        let mut directives = Vec::new();
        for run in runs {
            let ((slot, _), first) = run[0];
            let letters: String = run.iter().map(|&((_, it), _)| char::from(b"xyzw"[usize::from(it)])).collect();
            let shading = match first.shading {
                Shading::Linear if slot != Slot::POSITION => ", linear",
                Shading::Flat => ", flat",
                _ => "",
            };
            directives.push(format!(".varying {slot}.{letters}, cf{}{shading}", first.register));
        }
        directives
    }
}
