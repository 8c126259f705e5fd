//! Inputs, outputs and exports.

use std::collections::BTreeMap;

use nir_backend::{Constraint, Error, Kind, Operand, Source, Value};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Instr, Stage};

use super::Selector;
use crate::abi::Barycentric;
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::*;
use crate::isa::{Field, Modifiers};
use crate::machine::{Instruction, OFF, VGPR, as_constant, constant};

/// Export targets.
const DEPTH: i32 = 8;
const NULL_TARGET: i32 = 9;
const POSITION: i32 = 12;
const PARAMETER: i32 = 32;

/// The outputs that have a place of their own: the location by name and by number, the target and the first channel.
const VERTEX_OUTPUTS: [(&str, &str, i32, u8); 6] = [
    ("VARYING_SLOT_POS", "0", POSITION, 0),
    ("VARYING_SLOT_PSIZ", "12", POSITION + 1, 0),
    ("VARYING_SLOT_LAYER", "22", POSITION + 1, 2),
    ("VARYING_SLOT_VIEWPORT", "23", POSITION + 1, 3),
    ("VARYING_SLOT_CLIP_DIST0", "17", POSITION + 2, 0),
    ("VARYING_SLOT_CLIP_DIST1", "18", POSITION + 3, 0),
];
const FRAGMENT_OUTPUTS: [(&str, &str, i32, u8); 4] = [
    ("FRAG_RESULT_DEPTH", "0", DEPTH, 0),
    ("FRAG_RESULT_STENCIL", "1", DEPTH, 1),
    ("FRAG_RESULT_COLOR", "2", 0, 0),
    ("FRAG_RESULT_SAMPLE_MASK", "3", DEPTH, 2),
];

#[derive(Default)]
pub(super) struct Outputs {
    /// By target: a variable for each channel that is stored. A parameter's target is `PARAMETER` plus its `base`.
    stored: BTreeMap<i32, [Option<Value>; 4]>,
    has_exported: bool,
}

impl Selector<'_> {
    /// The slot that an input or output instruction addresses, counting from its `base`, and the first channel.
    fn slot(&self, instr: Instr, bits: u8, channels: u8) -> Result<(i32, u8), Error> {
        let offset = as_constant(self.source(instr, self.body.sources(instr).len() - 1)).filter(|offset| *offset < 32);
        let offset = offset.ok_or_else(|| self.unsupported_because(instr, "with an indirect offset"))?;
        if bits != 32 {
            return Err(self.unsupported_because(instr, format_args!("at {bits} bits")));
        }
        Ok((offset as i32, self.index_below(instr, "component", 5 - i64::from(channels))? as u8))
    }

    pub(super) fn barycentrics(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Error> {
        let mode = self.indices(instr).and_then(|indices| indices.get("interp_mode"));
        let place = match intrinsic {
            _ if self.stage != Stage::Fragment => {
                return Err(self.unsupported_because(instr, "outside a fragment shader"));
            }
            load_barycentric_centroid => Barycentric::Centroid,
            load_barycentric_sample => Barycentric::Sample,
            _ => Barycentric::Center,
        };
        let is_linear = mode.is_some_and(|mode| mode == "3" || mode.to_ascii_lowercase().ends_with("noperspective"));
        let mut weights = self.abi.barycentrics(&mut self.code, place, is_linear);
        if intrinsic == load_barycentric_at_offset {
            self.word(instr, 0)?;
            let offset = self.components(self.body.source(instr, 0));
            for weight in &mut weights {
                let slopes = ["ddx", "ddy"].map(|axis| self.code.derivative(axis, *weight, 32));
                let terms = slopes.into_iter().flatten().zip(offset.iter().copied());
                *weight =
                    terms.fold(*weight, |sum, (slope, distance)| self.code.pure(v_fma_f32, &[slope, distance, sum]));
            }
        }
        Ok(weights)
    }

    pub(super) fn input(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Error> {
        let shape = self.body.shape(instr);
        let (offset, first) = self.slot(instr, shape.bits, shape.components)?;
        let channels = first..first + shape.components;
        match (self.stage, intrinsic) {
            (Stage::Vertex, load_input) => {
                let attribute = self.index_below(instr, "base", 1 << 16)? + offset;
                Ok(self.vertex_attribute(attribute as u32, channels.end).into_iter().skip(first.into()).collect())
            }
            (Stage::Fragment, _) => {
                let attribute = self.index_below(instr, "base", (32 - offset).into())? + offset;
                channels
                    .map(|channel| {
                        self.interpolate(
                            instr,
                            intrinsic,
                            Modifiers::immediate(attribute).with(Field::Channels, channel),
                        )
                    })
                    .collect()
            }
            _ => Err(self.unsupported_because(instr, format_args!("in a {} shader", self.stage.name()))),
        }
    }

    fn vertex_attribute(&mut self, attribute: u32, channels: u8) -> Sources {
        let descriptor = self.abi.vertex_buffer_descriptor(&mut self.code, attribute);
        let space = Space::Buffer {
            descriptor,
            index: Some(self.abi.vertex_index(&mut self.code)),
            scalar_offset: constant(0),
        };
        self.formatted_load(Address { space, offset: constant(0), constant: 0 }, channels)
    }

    /// The first channels of an element, converted from the format that the buffer's descriptor gives.
    pub(super) fn formatted_load(&mut self, address: Address, channels: u8) -> Sources {
        let opcodes = [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw];
        let (modifiers, operands) = self.code.vector_operands(address);
        let element = self.code.fresh(opcodes[usize::from(channels.clamp(1, 4) - 1)].with(modifiers), &operands);
        self.code.words(element)
    }

    fn interpolate(&mut self, instr: Instr, intrinsic: Intrinsic, attribute: Modifiers) -> Result<Source, Error> {
        let primitives = self.abi.primitive_mask(&mut self.code);
        let (m0, result) = (self.code.in_m0(primitives), self.code.new_value(VGPR, 1));
        if intrinsic == load_interpolated_input {
            self.word(instr, 0)?;
            let weights = self.components(self.body.source(instr, 0));
            let partial = self.code.new_value(VGPR, 1);
            self.code.emit_with(v_interp_p1_f32.with(attribute), [partial.into()], [weights[0].into(), m0]);
            let operands = [weights[1].into(), m0, Operand::from(partial)];
            self.code.emit_with(v_interp_p2_f32.with(attribute), [result.constrained(Constraint::Tied(2))], operands);
            return Ok(result.into());
        }
        let vertex = if intrinsic != load_input_vertex {
            Some(0)
        } else {
            as_constant(self.source(instr, 0)).filter(|vertex| *vertex < 3)
        };
        let vertex = vertex.ok_or_else(|| self.unsupported_because(instr, "of a vertex that is not a constant"))?;
        // The hardware numbers the vertices 1, 2, 0.
        self.code.emit_with(
            v_interp_mov_f32.with(attribute.with(Field::Vertex, (vertex as u8 + 2) % 3)),
            [result.into()],
            [m0],
        );
        Ok(result.into())
    }

    pub(super) fn store_output(&mut self, instr: Instr, indices: &Indices) -> Result<(), Error> {
        let values = self.components(self.body.source(instr, 0));
        let (offset, component) = self.slot(instr, self.source_bits(instr, 0), values.len() as u8)?;
        let location = indices.io("location").ok_or_else(|| self.missing(instr, "the `io location`"))?;
        let special = if self.stage == Stage::Vertex { &VERTEX_OUTPUTS[..] } else { &FRAGMENT_OUTPUTS[..] };
        let special = special.iter().find(|(name, number, ..)| location == *name || location == *number);
        let colour = location
            .strip_prefix("FRAG_RESULT_DATA")
            .map_or_else(|| location.parse().map(|slot: u8| slot.wrapping_sub(4)), str::parse);
        let (target, first, last_target) = match (special, colour) {
            (Some(&(.., target, channel)), _) => {
                (target, channel, if target >= POSITION + 2 { POSITION + 3 } else { target })
            }
            _ if self.stage == Stage::Vertex => (PARAMETER + self.index_below(instr, "base", 1 << 16)?, 0, i32::MAX),
            (_, Ok(colour)) => (i32::from(colour) + i32::from(indices.io("dualsrc").is_some()), 0, DEPTH - 1),
            _ => (0, 0, -1),
        };
        let first = usize::from(first + component);
        if target + offset > last_target || first + values.len() > 4 {
            return Err(self.unsupported_because(instr, format_args!("to this part of `{location}`")));
        }
        let channels = &mut self.outputs.stored.entry(target + offset).or_default()[first..];
        for (index, (channel, value)) in channels.iter_mut().zip(values).enumerate() {
            if indices.write_mask().unwrap_or(!0) >> index & 1 != 0 {
                let variable = *channel.get_or_insert_with(|| self.code.new_value(VGPR, 1));
                self.code.program.copy(variable, value);
            }
        }
        if self.outputs.stored.range(PARAMETER..).count() > 32 {
            return Err(self.unsupported_because(instr, "of more than 32 parameters"));
        }
        Ok(())
    }

    /// Exports what `store_output` has left, with the positions and the parameters each numbered without gaps.
    pub(super) fn export_outputs(&mut self) {
        let stored = std::mem::take(&mut self.outputs.stored);
        // Depth goes before the colours.
        let mut targets: Vec<_> = stored.keys().copied().collect();
        targets.sort_by_key(|&target| target != DEPTH);
        let last = targets.iter().copied().rfind(|&target| target < PARAMETER);
        for target in targets {
            let rank = |first| first + stored.range(first..target).count() as i32;
            let number = match target {
                PARAMETER.. => rank(PARAMETER),
                POSITION.. => rank(POSITION),
                _ => target,
            };
            if target >= PARAMETER {
                self.abi.launch.notes.push(format!("param{} = output {}", number - PARAMETER, target - PARAMETER));
            }
            let variables = stored[&target];
            let entry = self.code.program.layout[0];
            let declare = |&variable: &Value| {
                Instruction::new(Kind::Copy, [variable.into()], [Source::Undefined { size: 1 }.into()], None)
            };
            self.code.program.blocks[entry].instructions.extend(variables.iter().flatten().map(declare));
            let enabled = variables.iter().rev().fold(0, |mask, variable| mask << 1 | u8::from(variable.is_some()));
            let is_last = Some(target) == last;
            let modifiers = Modifiers::immediate(number).with(Field::Channels, enabled).with(Field::Done, is_last);
            let values = variables
                .map(|variable| variable.map_or(OFF, |variable| self.code.copy_to(VGPR, variable.into()).into()));
            self.emit_export(modifiers.with(Field::ValidMask, is_last && target < POSITION), &values);
        }
        if !self.outputs.has_exported && self.may_have_discarded() {
            self.export_nothing();
        }
    }

    /// A fragment shader that discards must end with an export, to tell which pixels are left.
    pub(super) fn export_nothing(&mut self) {
        if self.stage == Stage::Fragment {
            let modifiers = Modifiers::immediate(NULL_TARGET).with(Field::Done, 1).with(Field::ValidMask, 1);
            self.code.emit(exp.with(modifiers), None, &[OFF; 4]);
        }
    }

    pub(super) fn export(&mut self, instr: Instr, indices: &Indices) -> Result<(), Error> {
        self.word(instr, 0)?;
        let mut values = self.components(self.body.source(instr, 0));
        values.resize(4, Source::Undefined { size: 1 });
        let target = self.index_below(instr, if indices.get("target").is_some() { "target" } else { "base" }, 64)?;
        if matches!(target, 10 | 11 | 17..=19 | 21..PARAMETER) {
            return Err(self.unsupported_because(instr, format_args!("to target {target}")));
        }
        let flag = |bit: i64| self.index(instr, "flags") & bit != 0;
        let mut enabled =
            indices.write_mask().map_or(self.index(instr, "enabled_channels") as u8, |mask| mask as u8) & 0xf;
        if flag(1) {
            // Each register holds two channels, and they are enabled together.
            enabled = [0b0011, 0b1100].into_iter().filter(|pair| enabled & pair != 0).sum();
        }
        let modifiers =
            Modifiers::immediate(target).with(Field::Channels, if target == NULL_TARGET { 0 } else { enabled });
        self.emit_export(
            modifiers.with(Field::Compressed, flag(1)).with(Field::Done, flag(2)).with(Field::ValidMask, flag(4)),
            &values,
        );
        Ok(())
    }

    fn emit_export(&mut self, modifiers: Modifiers, values: &[Source]) {
        self.outputs.has_exported = true;
        self.emit_effect(exp.with(modifiers), None, values);
    }
}
