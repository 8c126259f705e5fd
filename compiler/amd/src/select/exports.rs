//! Exports: those that the driver has lowered, and those that generic NIR's outputs need at the end.

use std::collections::BTreeMap;

use nir_backend::{Kind, Operand, Source, Value};
use nir_ir::attribute::{FragResult, IoFlags, IoSemantics, Location, Varying, WriteMask};
use nir_ir::ops::Intrinsic;
use nir_ir::{Index, Indices, Instr, Stage};

use super::Selector;
use super::inputs::PARAMETER_COUNT;
use super::refusal::{Refusal, below};
use crate::abi::PARAMETER_BYTES;
use crate::builder::Visibility;
use crate::isa::Opcode::*;
use crate::isa::export::*;
use crate::isa::{Field, Generation, Modifiers};
use crate::machine::{Instruction, OFF, VGPR, constant};

/// The viewport's index shares the layer's channel, from this bit up. Until the export it has the next to itself.
const VIEWPORT_SHIFT: u32 = 16;
const LAYER_CHANNEL: usize = 2;
const VIEWPORT_CHANNEL: usize = 3;

/// What four channels are exported to, in the order of the exports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// With the stencil reference and the sample mask.
    Depth,
    Color(u8),
    Position,
    /// The point size, the layer and the viewport's index.
    Miscellaneous,
    ClipDistances(u8),
    /// By its `base`.
    Parameter(i32),
}

/// The channels of a target that an output has.
struct Place {
    target: Target,
    channels: std::ops::Range<usize>,
}

#[derive(Default)]
pub(super) struct Outputs {
    /// A variable for each channel that is stored.
    stored: BTreeMap<Target, [Option<Value>; 4]>,
    /// What each parameter holds, by its `base`.
    parameters: BTreeMap<i32, Location>,
    /// The location and the component that each stored channel has.
    origins: BTreeMap<(Target, u8), (Location, u8)>,
    pub has_exported: bool,
}

/// Where the fixed-function hardware reads an output, if it does.
fn fixed_function_place(stage: Stage, location: Location) -> Result<Option<Place>, Refusal> {
    let refusal = || Refusal::form(format_args!("to `{location}`"));
    let (target, channels) = match (stage, location) {
        (Stage::Fragment, Location::RenderTarget(number)) => (Target::Color(number), 0..4),
        (Stage::Fragment, Location::Result(FragResult::Depth)) => (Target::Depth, 0..1),
        (Stage::Fragment, Location::Result(FragResult::Stencil)) => (Target::Depth, 1..2),
        (Stage::Fragment, Location::Result(FragResult::SampleMask)) => (Target::Depth, 2..3),
        (Stage::Vertex, Location::Var(_) | Location::TexCoord(_)) => return Ok(None),
        (Stage::Vertex, Location::Varying(varying)) => match varying {
            Varying::Position => (Target::Position, 0..4),
            Varying::PointSize => (Target::Miscellaneous, 0..1),
            Varying::Layer => (Target::Miscellaneous, LAYER_CHANNEL..LAYER_CHANNEL + 1),
            Varying::Viewport => (Target::Miscellaneous, VIEWPORT_CHANNEL..VIEWPORT_CHANNEL + 1),
            Varying::ClipDistance0 => (Target::ClipDistances(0), 0..4),
            Varying::ClipDistance1 => (Target::ClipDistances(1), 0..4),
            Varying::Color0 | Varying::Color1 | Varying::BackColor0 | Varying::BackColor1 => return Ok(None),
            Varying::Fog | Varying::PrimitiveId => return Ok(None),
            // The others need state that only the driver has, such as the clip planes.
            _ => return Err(refusal()),
        },
        _ => return Err(refusal()),
    };
    Ok(Some(Place { target, channels }))
}

/// Whether a fragment shader may read this output of a vertex shader as an input.
fn is_parameter(stage: Stage, location: Location) -> bool {
    use Varying::*;
    stage == Stage::Vertex && !matches!(location, Location::Varying(Position | PointSize | Edge | ClipVertex))
}

impl Selector<'_> {
    pub(super) fn store_output(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        let (values, shape) = (self.source_components(instr, 0), self.body.shape(self.body.source(instr, 0)));
        let first = usize::from(self.first_channel(instr, Intrinsic::store_output, indices, shape)?);
        let written = indices.wrmask().or_if_absent(WriteMask::all(shape.components))?;
        let io @ IoSemantics { location, slots: _, flags, streams } = indices.io_semantics().required()?;
        if streams.is_some_and(|streams| streams != [0; 4]) {
            return Err(Refusal::index(Index::io(io)));
        }

        let mut places = Vec::new();
        if !flags.contains(IoFlags::NO_SYSVAL_OUTPUT) {
            places.extend(fixed_function_place(self.stage, location)?);
        }
        if !flags.contains(IoFlags::NO_VARYING) && is_parameter(self.stage, location) {
            let base = indices.base().required()?;
            if *self.outputs.parameters.entry(base).or_insert(location) != location {
                return Err(Refusal::form(format_args!(
                    "to `{location}`, which shares `base={base}` with another output,"
                )));
            }
            if self.outputs.parameters.len() > PARAMETER_COUNT as usize {
                return Err(Refusal::form(format_args!("of more than {PARAMETER_COUNT} parameters")));
            }
            places.push(Place { target: Target::Parameter(base), channels: 0..4 });
        }
        for Place { target, channels } in places {
            for (component, &value) in values.iter().enumerate() {
                let channel = channels.start + first + component;
                if !written.contains(component as u8) {
                    continue;
                } else if !channels.contains(&channel) {
                    return Err(Refusal::form(format_args!("to this part of `{location}`")));
                }
                self.outputs.origins.insert((target, channel as u8), (location, (first + component) as u8));
                let variable = &mut self.outputs.stored.entry(target).or_default()[channel];
                let variable = *variable.get_or_insert_with(|| self.code.new_value(VGPR, 1));
                self.code.program.copy(variable, value);
            }
        }
        Ok(())
    }

    /// Exports what `store_output` has left. The positions after the first, and the parameters, are numbered without gaps.
    pub(super) fn export_outputs(&mut self) {
        let stored = std::mem::take(&mut self.outputs.stored);
        let last = stored.keys().copied().rfind(|target| !matches!(target, Target::Parameter(_)));
        let (mut positions, mut parameters) = (0, 0);
        for (target, variables) in stored {
            let number = match target {
                Target::Depth => DEPTH,
                Target::Color(number) => number.into(),
                Target::Position => FIRST_POSITION,
                Target::Miscellaneous | Target::ClipDistances(_) => {
                    positions += 1;
                    FIRST_POSITION + positions
                }
                Target::Parameter(base) => {
                    self.note(format!("param{parameters} = output {base}, {}", self.outputs.parameters[&base]));
                    parameters += 1;
                    FIRST_PARAMETER + parameters - 1
                }
            };
            for (&(_, channel), &origin) in self.outputs.origins.range((target, 0)..=(target, u8::MAX)) {
                self.abi.launch.interface.outputs.insert((number, channel), origin);
            }
            let values = self.final_values(target, variables);
            if number >= FIRST_PARAMETER && self.code.generation > Generation::Rdna2 {
                self.store_parameter(number - FIRST_PARAMETER, values);
                continue;
            }
            let enabled = values.iter().rev().fold(0, |mask, &value| mask << 1 | u8::from(value != OFF));
            let is_last = Some(target) == last;
            let modifiers =
                Modifiers::immediate(number as i32).with(Field::Channels, enabled).with(Field::Done, is_last);
            self.emit_export(modifiers.with(Field::ValidMask, is_last && self.stage == Stage::Fragment), &values);
        }
        if !self.outputs.has_exported && self.may_have_discarded() {
            self.export_nothing();
        }
    }

    /// After RDNA2, parameters go through memory. It is quickest to store all four channels.
    fn store_parameter(&mut self, parameter: u32, values: [Source; 4]) {
        let place = self.abi.attribute_ring(&mut self.code).plus((PARAMETER_BYTES * parameter).into());
        let (modifiers, mut operands) = self.code.vector_operands(place);
        operands.push(
            self.code.data(&values.map(|value| if value == OFF { Source::Undefined { size: 1 } } else { value })),
        );
        self.code.emit(self.code.visible(buffer_store_dwordx4.with(modifiers), Visibility::Device), None, &operands);
    }

    /// Defines the variables of a target at the shader's start, and reads them here.
    fn final_values(&mut self, target: Target, variables: [Option<Value>; 4]) -> [Source; 4] {
        let has_viewport = target == Target::Miscellaneous && variables[VIEWPORT_CHANNEL].is_some();
        // Where only one of the layer and the viewport is stored, the other must not spoil their channel.
        let shares_channel = has_viewport && variables[LAYER_CHANNEL].is_some();
        let initial = if shares_channel { constant(0) } else { Source::Undefined { size: 1 } };
        let entry = self.code.program.layout[0];
        let mut values = [OFF; 4];
        for (value, variable) in values.iter_mut().zip(variables) {
            let Some(variable) = variable else { continue };
            let declaration = Instruction::new(Kind::Copy, [variable.into()], [initial.into()], None);
            self.code.program.blocks[entry].instructions.push(declaration);
            *value = self.code.copy_to(VGPR, variable.into()).into();
        }
        if has_viewport {
            self.abi.launch.interface.packs_viewport = true;
            let viewport = self.code.shift_left(values[VIEWPORT_CHANNEL], VIEWPORT_SHIFT);
            let layer = if shares_channel { values[LAYER_CHANNEL] } else { constant(0) };
            values[LAYER_CHANNEL] = self.code.int(v_or_b32, &[layer, viewport]);
            values[VIEWPORT_CHANNEL] = OFF;
        }
        values
    }

    /// A fragment shader that discards must end with an export, to tell which pixels are left.
    pub(super) fn export_nothing(&mut self) {
        if self.stage == Stage::Fragment {
            let modifiers = Modifiers::immediate(NULL_TARGET as i32).with(Field::Done, 1).with(Field::ValidMask, 1);
            self.code.emit(exp.with(self.for_generation(modifiers)), None, &[OFF; 4]);
        }
    }

    /// Older releases have `base` for `target`, and `wrmask` for `enabled_channels`.
    pub(super) fn export(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let target = match (indices.target().optional()?, indices.base().optional()?) {
            (None, Some(base)) => base.cast_unsigned(),
            (_, None) => indices.target().required()?,
            (Some(_), Some(base)) => return Err(Refusal::index(Index::base(base))),
        };
        let enabled = match (indices.enabled_channels().optional()?, indices.wrmask().optional()?) {
            (None, Some(mask)) => mask.bits.into(),
            (_, None) => indices.enabled_channels().required()?,
            (Some(_), Some(mask)) => return Err(Refusal::index(Index::wrmask(mask))),
        };
        let mut enabled = below(1 << 4, Index::enabled_channels, enabled)? as u8;
        let flags = below(2 * VALID_MASK, Index::flags, indices.flags().or_if_absent(0)?)?;
        match target {
            NULL_TARGET => enabled = 0,
            0..=DEPTH | FIRST_POSITION..=LAST_POSITION | PRIMITIVE => {}
            _ if (FIRST_PARAMETER..FIRST_PARAMETER + PARAMETER_COUNT).contains(&target) => {
                if self.code.generation > Generation::Rdna2 {
                    return Err(Refusal::lowered_for("gfx1030, to a parameter,"));
                }
            }
            _ => return Err(Refusal::form(format_args!("to target {target}"))),
        }
        if flags & COMPRESSED != 0 {
            // Each register holds two channels, and they are enabled together.
            enabled = [0b0011, 0b1100].into_iter().filter(|pair| enabled & pair != 0).sum();
        }
        let modifiers = Modifiers::immediate(target as i32)
            .with(Field::Channels, enabled)
            .with(Field::Compressed, flags & COMPRESSED != 0)
            .with(Field::Done, flags & DONE != 0)
            .with(Field::ValidMask, flags & VALID_MASK != 0);
        let mut values = self.words(instr, 0)?;
        values.resize(4, Source::Undefined { size: 1 });
        if intrinsic == Intrinsic::export_amd {
            self.emit_export(modifiers, &values);
        } else if self.code.generation == Generation::Rdna2 {
            return Err(Refusal::lowered_for("gfx1100 or gfx1201"));
        } else {
            let row = self.code.uniform(self.word(instr, 1)?);
            let operands = values.into_iter().map(Operand::from).chain([self.code.in_m0(row)]);
            self.code.emit_with(exp.with(self.for_generation(modifiers).with(Field::Row, 1)), [], operands);
        }
        Ok(())
    }

    /// Later generations enable whole registers, tell the coverage with `done`, and have no null target.
    fn for_generation(&self, mut export: Modifiers) -> Modifiers {
        if self.code.generation == Generation::Rdna2 {
            return export;
        }
        if export.immediate == NULL_TARGET as i32 {
            export.immediate = 0;
        }
        if export.has(Field::Compressed) {
            export[Field::Channels] = export[Field::Channels] >> 1 & 0b11;
        }
        export.with(Field::Compressed, 0).with(Field::ValidMask, 0)
    }

    fn emit_export(&mut self, modifiers: Modifiers, values: &[Source]) {
        self.outputs.has_exported = true;
        self.emit_effect(exp.with(self.for_generation(modifiers)), None, values);
    }
}
