//! The inputs of vertex and fragment shaders.
//!
//! A fragment shader reads each component of a varying from a coefficient register. They are numbered as Asahi does:
//! W and Z if they are needed, then the components in use by location.

use std::collections::BTreeMap;
use std::fmt;

use nir_backend::{Error, Source};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Indices, Instr, Stage};

use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::settings::Interpolation;
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{ABSENT, constant_of, immediate};

/// The locations before `VAR0`, in order.
const BUILT_IN_LOCATIONS: [&str; 32] = [
    "POS",
    "COL0",
    "COL1",
    "FOGC",
    "TEX0",
    "TEX1",
    "TEX2",
    "TEX3",
    "TEX4",
    "TEX5",
    "TEX6",
    "TEX7",
    "PSIZ",
    "BFC0",
    "BFC1",
    "EDGE",
    "CLIP_VERTEX",
    "CLIP_DIST0",
    "CLIP_DIST1",
    "CULL_DIST0",
    "CULL_DIST1",
    "PRIMITIVE_ID",
    "LAYER",
    "VIEWPORT",
    "FACE",
    "PNTC",
    "TESS_LEVEL_OUTER",
    "TESS_LEVEL_INNER",
    "BOUNDING_BOX0",
    "BOUNDING_BOX1",
    "VIEW_INDEX",
    "VIEWPORT_MASK",
];
const FIRST_GENERIC: u16 = BUILT_IN_LOCATIONS.len() as u16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location(u16);

impl Location {
    pub(super) const POSITION: Self = Location(0);

    /// Without I/O semantics, `base` numbers the generic varyings.
    pub(super) fn of(indices: &Indices) -> Option<Self> {
        let Some(name) = indices.io("location").map(|name| name.trim_start_matches("VARYING_SLOT_")) else {
            return Some(Location(FIRST_GENERIC).plus(u8::try_from(indices.int("base").unwrap_or(0)).ok()?.into()));
        };
        let number = |text: &str| text.parse::<u8>().ok().map(u16::from);
        let built_in = BUILT_IN_LOCATIONS.iter().position(|&known| known == name).map(|position| position as u16);
        built_in.or(number(name)).or_else(|| Some(FIRST_GENERIC + number(name.strip_prefix("VAR")?)?)).map(Location)
    }

    pub(super) fn plus(self, slots: u16) -> Self {
        Location(self.0 + slots)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match BUILT_IN_LOCATIONS.get(usize::from(self.0)) {
            Some(name) => out.write_str(name),
            None => write!(out, "VAR{}", self.0 - FIRST_GENERIC),
        }
    }
}

/// A component of a location.
type Scalar = (Location, u8);

const Z: Scalar = (Location::POSITION, 2);
const W: Scalar = (Location::POSITION, 3);

/// The coefficient register of each scalar that the shader reads.
#[derive(Default)]
pub(super) struct Coefficients(BTreeMap<Scalar, u16>);

fn is_perspective(body: &Body, interpolation: Instr) -> bool {
    let mode = body.op(body.source(interpolation, 0)).indices().and_then(|indices| indices.get("interp_mode"));
    !matches!(mode, Some("INTERP_MODE_NOPERSPECTIVE" | "3"))
}

/// The first scalar that `instr` reads, and the offset that is added to it unless that is a constant.
fn first_scalar(body: &Body, instr: Instr) -> Option<(Scalar, Option<nir_ir::Value>)> {
    let (indices, offset) = (body.op(instr).indices()?, body.sources(instr).last()?);
    let component = u8::try_from(indices.int("component").unwrap_or(0)).ok().filter(|&component| component < 4)?;
    let location = Location::of(indices)?;
    match body.constant(offset) {
        Some(&[slots]) => Some(((location.plus(u8::try_from(slots).ok()?.into()), component), None)),
        // The offset into a clip or cull distance counts scalars, not slots.
        _ if location.to_string().contains("_DIST") => None,
        _ => Some(((location, component), Some(offset))),
    }
}

impl Coefficients {
    pub(super) fn assign(body: &Body) -> Result<Self> {
        let mut read = BTreeMap::<Location, u8>::new();
        let mut note = |(location, first): Scalar, count: u8| {
            *read.entry(location).or_default() |= ((1 << count.min(4)) - 1) << first
        };
        for instr in body.instrs() {
            let count = match body.op(instr).intrinsic() {
                Some(load_coefficients_agx) => 1,
                Some(load_input | load_interpolated_input) => body.shape(instr).components,
                Some(load_frag_coord_z | load_frag_coord_w | load_frag_coord) => {
                    let intrinsic = body.op(instr).intrinsic();
                    note(Z, (intrinsic != Some(load_frag_coord_w)).into());
                    note(W, (intrinsic != Some(load_frag_coord_z)).into());
                    continue;
                }
                _ => continue,
            };
            let unknown = || {
                Error::new(body[instr].line, format!("`{}` has a location that cannot be read", body.op(instr).name()))
            };
            let (scalar, offset) = first_scalar(body, instr)
                .filter(|(scalar, _)| scalar.0 != Location::POSITION && scalar.1 + count <= 4)
                .ok_or_else(unknown)?;
            note(
                W,
                (body.op(instr).intrinsic() == Some(load_interpolated_input) && is_perspective(body, instr)).into(),
            );
            note(scalar, count);
            let slots =
                body.op(instr).indices().and_then(|indices| indices.io("slots")?.parse::<u8>().ok()).unwrap_or(1);
            (0..slots).filter(|_| offset.is_some()).for_each(|slot| note((scalar.0.plus(slot.into()), 0), 4));
        }
        let position = read.remove(&Location::POSITION).unwrap_or(0);
        let special = [W, Z].into_iter().filter(|scalar| position >> scalar.1 & 1 != 0);
        let spans = read.into_iter().flat_map(|(location, mask)| {
            (mask.trailing_zeros() as u8..8 - mask.leading_zeros() as u8).map(move |component| (location, component))
        });
        Ok(Coefficients(special.chain(spans).zip(0..).collect()))
    }

    fn register(&self, scalar: Scalar) -> Source {
        immediate(self.0.get(&scalar).copied().unwrap_or_default())
    }

    pub(super) fn directives(&self) -> Vec<String> {
        let scalars: Vec<_> = self.0.iter().collect();
        let directive = |run: &[(&Scalar, &u16)]| {
            let letters: String = run.iter().map(|(scalar, _)| char::from(b"xyzw"[usize::from(scalar.1)])).collect();
            format!(".varying {}.{letters}, cf{}", run[0].0.0, run[0].1)
        };
        scalars.chunk_by(|a, b| a.0.0 == b.0.0 && a.1 + 1 == *b.1).map(directive).collect()
    }
}

fn reading(opcode: Opcode, channels: u8, halves: u8) -> Operation {
    Operation::from(opcode).with(Setting::Channels, channels % 4).with(Setting::Wide, halves == 2)
}

impl Selector<'_> {
    pub(super) fn varying_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        if intrinsic == load_input && self.stage == Stage::Vertex {
            return self.attribute(indices).map(Some);
        }
        let components = match intrinsic {
            load_barycentric_pixel | load_barycentric_centroid | load_barycentric_at_sample => {
                self.only_names_something(|user| user.intrinsic() == Some(load_interpolated_input))?
            }
            load_interpolated_input => self.interpolate()?,
            load_coefficients_agx => self.load_coefficients(0)?,
            // A flat varying is a plane with only a constant term.
            load_input => (0..self.result().components)
                .map(|position| Ok(self.load_coefficients(position)?[2]))
                .collect::<Result<_>>()?,
            load_frag_coord_z => [self.depth_coordinate(false)].into_iter().collect(),
            load_frag_coord_w => [self.depth_coordinate(true)].into_iter().collect(),
            _ => return Ok(None),
        };
        self.require_stage(Stage::Fragment).map(|()| Some(components))
    }

    fn attribute(&mut self, indices: &Indices) -> Result<Parts> {
        self.require_bits(self.result().bits, &[32])?;
        let slot = u64::from(self.index::<u8>(indices, "base")?).saturating_add(self.constant(0)?).min(0xff) as u16;
        let first = abi::ATTRIBUTES + 8 * slot + 2 * u16::from(self.index::<u8>(indices, "component")?);
        (0..u16::from(self.result().components)).map(|position| self.argument(first + 2 * position, 2)).collect()
    }

    /// The coefficient register of the component at `position` of the input at hand.
    fn coefficient_register(&mut self, position: u8) -> Result<Source> {
        let first = self.instr.and_then(|instr| first_scalar(self.body, instr));
        let ((location, component), offset) = first.ok_or_else(|| self.unsupported())?;
        let register = self.coefficients.register((location, component + position));
        let Some(offset) = offset else { return Ok(register) };
        let slots = self.code.resize(self.component(offset, 0), 1);
        Ok(self.code.compute(Operation::from(Opcode::Add).with(Setting::Shift, 2), 1, [register, slots]))
    }

    fn load_coefficients(&mut self, position: u8) -> Result<Parts> {
        self.require_bits(self.result().bits, &[32])?;
        let register = self.coefficient_register(position)?;
        let plane = self.code.compute(reading(Opcode::LoadCoefficients, 1, 2), 6, [register]);
        Ok(self.code.split(plane, 2))
    }

    fn interpolate(&mut self) -> Result<Parts> {
        self.require_bits(self.result().bits, &[16, 32])?;
        let (Some(instr), Some(barycentric)) = (self.instr, self.source(0)) else { return Err(self.unsupported()) };
        let (interpolation, sample) = match self.body.op(barycentric).intrinsic() {
            Some(load_barycentric_pixel) => (Interpolation::Center, ABSENT),
            Some(load_barycentric_centroid) => (Interpolation::Centroid, ABSENT),
            Some(load_barycentric_at_sample) => {
                let sample = self.code.resize(self.component(self.body.source(barycentric, 0), 0), 1);
                let is_small = constant_of(sample).is_some_and(|sample| sample <= 0xff);
                (if is_small { Interpolation::ConstantSample } else { Interpolation::Sample }, sample)
            }
            _ => return Err(self.error("needs its barycentric coordinates straight from a `load_barycentric`")),
        };
        let (halves, count) = (self.result_halves(), self.result().components.min(4));
        let mut operands = vec![self.coefficient_register(0)?, sample];
        let opcode = if is_perspective(self.body, instr) {
            operands.insert(1, self.coefficients.register(W));
            Opcode::InterpolatePerspective
        } else {
            Opcode::Interpolate
        };
        let vector = self.code.compute(
            reading(opcode, count, halves).with(Setting::Interpolation, interpolation),
            count * halves,
            operands,
        );
        Ok(self.code.split(vector, halves))
    }

    /// The fragment's Z, or its W.
    pub(super) fn depth_coordinate(&mut self, is_w: bool) -> Source {
        let register = self.coefficients.register(if is_w { W } else { Z });
        self.code.compute(reading(Opcode::Interpolate, 1, 2), 2, [register, ABSENT])
    }
}
