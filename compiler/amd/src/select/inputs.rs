//! Vertex attributes, and the interpolation of a fragment's inputs.

use nir_backend::Source;
use nir_ir::attribute::InterpMode;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Derivative, SourceRole};
use nir_ir::{Index, Indices, Instr, Shape, Stage};

use super::Selector;
use super::address::position;
use super::refusal::{Refusal, below};
use crate::builder::{Address, Sources, Visibility};
use crate::isa::Opcode::*;
use crate::isa::{Field, Modifiers};
use crate::machine::{as_constant, constant};

/// How many slots a vertex shader can pass to a fragment shader.
pub(super) const PARAMETER_COUNT: u32 = 32;

impl Selector<'_> {
    /// The first channel that an input or an output of this shape takes in its slot, which `base` must give alone.
    pub(super) fn first_channel(
        &self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
        shape: Shape,
    ) -> Result<u8, Refusal> {
        if self.source(instr, position(intrinsic, SourceRole::Slot)?) != constant(0) {
            return Err(Refusal::form("with an indirect offset"));
        }
        if shape.bits != 32 || shape.components > 4 {
            return Err(Refusal::form(format_args!("of size {shape}")));
        }
        Ok(below(5 - u32::from(shape.components), Index::component, indices.component().or_if_absent(0)?)? as u8)
    }

    pub(super) fn barycentrics(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let point = match intrinsic {
            _ if self.stage != Stage::Fragment => return Err(Refusal::form("outside a fragment shader")),
            load_barycentric_centroid | load_barycentric_sample => intrinsic,
            _ => load_barycentric_pixel,
        };
        let mode = match indices.interp_mode().or_if_absent(InterpMode::None)? {
            InterpMode::None | InterpMode::Smooth => InterpMode::Smooth,
            InterpMode::NoPerspective => InterpMode::NoPerspective,
            other => return Err(Refusal::index(Index::interp_mode(other))),
        };
        let mut weights = self.abi.barycentrics(&mut self.code, point, mode);
        if intrinsic == load_barycentric_at_offset {
            let offset = self.words(instr, 0)?;
            for weight in &mut weights {
                let at_center = *weight;
                for (axis, &distance) in [Derivative::X, Derivative::Y].into_iter().zip(&offset) {
                    let slope = self.code.derivative(axis, at_center, 32).ok_or(Refusal::Opcode)?;
                    *weight = self.code.pure(v_fma_f32, &[slope, distance, *weight]);
                }
            }
        }
        Ok(weights)
    }

    pub(super) fn input(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let (shape, base) = (self.body.shape(instr), indices.base().required()?);
        let first = self.first_channel(instr, intrinsic, indices, shape)?;
        if let Some(io) = indices.io_semantics().optional()? {
            self.note(format!("attr{base} = {}", io.location));
            self.abi.launch.interface.inputs.insert(base.cast_unsigned(), io.location);
        }
        match (self.stage, intrinsic) {
            (Stage::Vertex, load_input) => {
                let descriptor = self.abi.vertex_buffer_descriptor(&mut self.code, below(1 << 16, Index::base, base)?);
                let element = Address::of_element(descriptor, self.abi.vertex_index(&mut self.code));
                let channels = self.code.formatted_load(element, first + shape.components, Visibility::ComputeUnit);
                Ok(Sources::from_slice(&channels[first.into()..]))
            }
            (Stage::Fragment, _) => {
                let attribute = Modifiers::immediate(below(PARAMETER_COUNT, Index::base, base)? as i32);
                let channels = first..first + shape.components;
                channels
                    .map(|channel| self.fragment_input(instr, intrinsic, attribute.with(Field::Channels, channel)))
                    .collect()
            }
            _ => Err(Refusal::form(format_args!("in a {} shader", self.stage.name()))),
        }
    }

    fn fragment_input(&mut self, instr: Instr, intrinsic: Intrinsic, attribute: Modifiers) -> Result<Source, Refusal> {
        if intrinsic == load_interpolated_input {
            let weights = self.words(instr, 0)?;
            return Ok(self.interpolate(instr, attribute, [weights[0], weights[1]], 32));
        }
        let vertex = match intrinsic.source_with(SourceRole::Vertex).map(|index| as_constant(self.source(instr, index)))
        {
            // The provoking vertex.
            None => 0,
            Some(Some(vertex @ 0..3)) => vertex as u8,
            Some(_) => return Err(Refusal::form("of a vertex that is not 0, 1 or 2")),
        };
        Ok(self.flat_input(instr, attribute, vertex))
    }
}
