//! The outputs of generic NIR. Each channel is a variable, until the end exports it or leaves it to the next stage.

use std::collections::BTreeMap;

use nir_backend::{Kind, Source, Value};
use nir_ir::attribute::{FragResult, IoFlags, IoSemantics, Location, Varying, WriteMask};
use nir_ir::ops::{HeaderKey, Intrinsic};
use nir_ir::{Index, Indices, Instr, Stage};
use smallvec::SmallVec;

use super::Selector;
use super::inputs::PARAMETER_COUNT;
use super::refusal::Refusal;
use super::slots::{CHANNELS, Channels, Part, Slot};
use crate::abi::{Outlet, Output, PARAMETER_BYTES};
use crate::builder::Visibility;
use crate::isa::Opcode::*;
use crate::isa::export::*;
use crate::isa::{Field, Generation, Modifiers, Operand};
use crate::machine::{Instruction, OFF, Op, VGPR, VGPR_COUNT, constant};

/// The viewport's index shares the layer's channel, from this bit up. Until the export it has the next to itself.
const VIEWPORT_SHIFT: u32 = 16;
const SHADING_RATE_CHANNEL: u8 = 1;
const LAYER_CHANNEL: u8 = 2;
const VIEWPORT_CHANNEL: u8 = 3;
/// Clip and cull distances together.
const MOST_DISTANCES: u32 = 8;

/// What four channels go to, in the order of the exports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// With the stencil reference and the sample mask.
    Depth,
    Color(u8),
    Position,
    /// The point size, the shading rate, the layer and the viewport's index.
    Miscellaneous,
    Distances(u8),
    Parameter(Slot),
    /// Registers that the second half of a merged program reads.
    Passed(Location),
}

/// A channel's number, and what is meant of it.
type Channel = (u8, Part);

/// A channel or a half of one, with the location and the component that it has.
#[derive(Clone, Copy)]
struct Stored {
    variable: Value,
    location: Location,
    component: u8,
}

#[derive(Default)]
pub(super) struct Outputs {
    stored: BTreeMap<Target, BTreeMap<Channel, Stored>>,
    parameters_exported: u32,
    clip_distances: Option<u32>,
    /// Whether the first two colours are the sources of a dual-source blend, and are exported together.
    interleaves_colors: bool,
    pub has_exported: bool,
}

impl Outputs {
    pub(super) fn new(interleaves_colors: bool) -> Self {
        Self { interleaves_colors, ..Self::default() }
    }
}

/// Whether a fragment shader may read this output of an earlier stage as an input.
fn is_parameter(location: Location) -> bool {
    use Varying::*;
    !matches!(location, Location::Varying(Position | PointSize | Edge | ClipVertex | PrimitiveShadingRate))
}

impl Selector<'_> {
    pub(super) fn store_output(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        let shape = self.body.shape(self.body.source(instr, 0));
        let (channels, values) = (Channels::of(indices, shape)?, self.stored_channels(instr));
        let written = indices.wrmask().or_if_absent(WriteMask::all(shape.components))?;
        let io @ IoSemantics { location: _, slots: _, flags, streams } = indices.io_semantics().required()?;
        if streams.is_some_and(|streams| streams != [0; 4]) {
            return Err(Refusal::index(Index::io(io)));
        }
        if channels.part == Part::High {
            self.abi.launch.interface.incomparable = Some("an output with `high_16bits`");
        }
        for (first_slot, lanes) in self.candidate_slots(instr, Intrinsic::store_output, indices)? {
            for (index, &value) in
                (0..).zip(&values).filter(|&(index, _)| written.contains(channels.component_of(index)))
            {
                let (slot, component) =
                    (first_slot.plus((channels.first + index) / CHANNELS)?, (channels.first + index) % CHANNELS);
                let location = slot.location.ok_or(Refusal::Missing("the location"))?;
                for (target, place) in self.places(slot, location, flags, (component, channels.part))? {
                    let variable = self.output_variable(target, place, location, component)?;
                    let old = self.code.copy_to(VGPR, variable.into());
                    let new = self.code.select(lanes, value, old.into());
                    self.code.program.copy(variable, new);
                }
            }
        }
        Ok(())
    }

    /// Each target and channel that a component of an output goes to.
    fn places(
        &mut self,
        slot: Slot,
        location: Location,
        flags: IoFlags,
        component: Channel,
    ) -> Result<SmallVec<[(Target, Channel); 2]>, Refusal> {
        let mut places = SmallVec::new();
        if self.abi.launch.duties.outlet == Outlet::Registers {
            places.push((Target::Passed(location), component));
            return Ok(places);
        }
        if !flags.contains(IoFlags::NO_SYSVAL_OUTPUT) {
            places.extend(self.fixed_function_place(location, component)?);
        }
        if !flags.contains(IoFlags::NO_VARYING) && self.stage != Stage::Fragment && is_parameter(location) {
            // Where `base` is left out, an element of an array may be stored under two different ones.
            let is_same =
                |&target: &Target| matches!(target, Target::Parameter(other) if other.location == slot.location);
            let earlier = self.outputs.stored.keys().copied().find(is_same);
            places.push((earlier.unwrap_or(Target::Parameter(slot)), component));
        }
        Ok(places)
    }

    /// Where the fixed-function hardware reads a component, if it does.
    fn fixed_function_place(
        &mut self,
        location: Location,
        (component, part): Channel,
    ) -> Result<Option<(Target, Channel)>, Refusal> {
        use Varying::*;
        let refusal = || Refusal::form(format_args!("to `{location}`"));
        let (target, channels) = match (self.stage == Stage::Fragment, location) {
            (true, Location::RenderTarget(2..)) if self.outputs.interleaves_colors => {
                return Err(Refusal::form(format_args!("to `{location}` beside a dual-source blend")));
            }
            // Halves are exported two to a register.
            (true, Location::RenderTarget(number)) if part == Part::Low => {
                let half = [Part::Low, Part::High][usize::from(component % 2)];
                return Ok(Some((Target::Color(number), (component / 2, half))));
            }
            (true, Location::RenderTarget(number)) => (Target::Color(number), 0..CHANNELS),
            (true, Location::Result(FragResult::Depth)) => (Target::Depth, 0..1),
            (true, Location::Result(FragResult::Stencil)) => (Target::Depth, 1..2),
            (true, Location::Result(FragResult::SampleMask)) => (Target::Depth, 2..3),
            (false, Location::Var(_) | Location::Var16(_) | Location::TexCoord(_)) => return Ok(None),
            (false, Location::Varying(varying)) => match varying {
                Position => (Target::Position, 0..CHANNELS),
                PointSize => (Target::Miscellaneous, 0..1),
                PrimitiveShadingRate => {
                    self.note("The shading rate is taken to be in the hardware's encoding, as RADV leaves it.".into());
                    (Target::Miscellaneous, SHADING_RATE_CHANNEL..SHADING_RATE_CHANNEL + 1)
                }
                Layer => (Target::Miscellaneous, LAYER_CHANNEL..LAYER_CHANNEL + 1),
                Viewport => (Target::Miscellaneous, VIEWPORT_CHANNEL..VIEWPORT_CHANNEL + 1),
                ClipDistance0 => (Target::Distances(0), 0..CHANNELS),
                ClipDistance1 => (Target::Distances(1), 0..CHANNELS),
                CullDistance0 | CullDistance1 if part == Part::Whole => {
                    let clip_distances = self.clip_distances()?;
                    let own = u32::from(u8::from(varying == CullDistance1) * CHANNELS + component);
                    let index = Some(clip_distances.saturating_add(own)).filter(|&index| index < MOST_DISTANCES);
                    let index = index.ok_or_else(refusal)? as u8;
                    return Ok(Some((Target::Distances(index / CHANNELS), (index % CHANNELS, part))));
                }
                Color0 | Color1 | BackColor0 | BackColor1 | Fog | PrimitiveId => return Ok(None),
                // The others need state that only the driver has, such as the clip planes.
                _ => return Err(refusal()),
            },
            _ => return Err(refusal()),
        };
        let channel = Some(channels.start + component).filter(|it| channels.contains(it) && part == Part::Whole);
        let channel = channel.ok_or_else(|| Refusal::form(format_args!("to this part of `{location}`")))?;
        Ok(Some((target, (channel, part))))
    }

    /// The earliest copies of a shader have no count in their header, but they store each distance.
    fn clip_distances(&mut self) -> Result<u32, Refusal> {
        let given = self.shader.header.count(HeaderKey::clip_distance_array_size).optional()?;
        let body = self.body;
        let end_of = |instr| {
            let indices =
                body.op(instr).indices().filter(|_| body.op(instr).intrinsic() == Some(Intrinsic::store_output))?;
            let (family, slot) = indices.io_semantics().known()?.location.in_family();
            let Channels { first, count, .. } = Channels::of(indices, body.shape(body.source(instr, 0))).ok()?;
            (family == Location::Varying(Varying::ClipDistance0))
                .then(|| slot * u32::from(CHANNELS) + u32::from(first + count))
        };
        let stored = || body.instrs().filter_map(end_of).max().unwrap_or(0);
        Ok(*self.outputs.clip_distances.get_or_insert_with(|| given.unwrap_or_else(stored)))
    }

    fn output_variable(
        &mut self,
        target: Target,
        place: Channel,
        location: Location,
        component: u8,
    ) -> Result<Value, Refusal> {
        let stored = self.outputs.stored.entry(target).or_default();
        let overlaps = |&(channel, part): &Channel| {
            part.bits() != place.1.bits() && (channel == place.0 || matches!(target, Target::Color(_)))
        };
        if stored.keys().any(overlaps) {
            return Err(Refusal::form(format_args!("of both 16 and 32 bits to `{location}`")));
        }
        let new = || Stored { variable: self.code.new_value(VGPR, 1), location, component };
        let own = *stored.entry(place).or_insert_with(new);
        if (own.location, own.component) != (location, component) {
            return Err(Refusal::form(format_args!("to `{location}`, which overlaps `{}`,", own.location)));
        }
        let targets = self.outputs.stored.keys();
        let parameters = targets.clone().filter(|target| matches!(target, Target::Parameter(_))).count() as u32;
        if self.outputs.parameters_exported + parameters > PARAMETER_COUNT {
            return Err(Refusal::form(format_args!("of more than {PARAMETER_COUNT} parameters")));
        } else if targets.len() * usize::from(CHANNELS) > VGPR_COUNT.into() {
            return Err(Refusal::form("of more outputs than the registers hold"));
        }
        Ok(own.variable)
    }

    /// Hands on what `store_output` has left. The positions after the first, and the parameters, are numbered without gaps.
    pub(super) fn export_outputs(&mut self) {
        let stored = std::mem::take(&mut self.outputs.stored);
        let last = stored.keys().copied().rfind(|target| !matches!(target, Target::Parameter(_)));
        let (mut positions, mut passed) = (0, Vec::new());
        let mut sources = [[OFF; 4]; 2];
        for (target, parts) in stored {
            let values = self.final_values(target, &parts);
            let number = match target {
                Target::Depth => DEPTH,
                Target::Color(number) => number.into(),
                Target::Position => FIRST_POSITION,
                Target::Miscellaneous | Target::Distances(_) => {
                    positions += 1;
                    FIRST_POSITION + positions
                }
                Target::Parameter(Slot { base, location }) => {
                    let parameter = self.outputs.parameters_exported;
                    self.outputs.parameters_exported += 1;
                    location.into_iter().for_each(|it| self.note(format!("param{parameter} = output {base}, {it}")));
                    FIRST_PARAMETER + parameter
                }
                Target::Passed(location) => {
                    passed
                        .extend((0..).zip(values).filter(|&(_, value)| value != OFF).map(|it| (location, it.0, it.1)));
                    continue;
                }
            };
            for (&(channel, part), &Stored { location, component, .. }) in &parts {
                let output = Output { location, component, shift: part.shift(), bits: part.bits() };
                self.abi.launch.interface.outputs.entry((number, channel)).or_default().push(output);
            }
            if number >= FIRST_PARAMETER && self.code.generation > Generation::Rdna2 {
                self.store_parameter(number - FIRST_PARAMETER, values);
                continue;
            }
            if let (Target::Color(source @ (0 | 1)), true) = (target, self.outputs.interleaves_colors) {
                sources[usize::from(source)] = values;
                continue;
            }
            let is_compressed =
                matches!(target, Target::Color(_)) && parts.keys().any(|&(_, part)| part != Part::Whole);
            let (width, ones) = if is_compressed { (2, 0b11) } else { (1, 1) };
            let enabled =
                values.iter().rev().fold(0u8, |mask, &value| mask << width | if value == OFF { 0 } else { ones });
            let is_last = Some(target) == last;
            let modifiers = Modifiers::immediate(number as i32)
                .with(Field::Channels, enabled)
                .with(Field::Compressed, is_compressed)
                .with(Field::Done, is_last)
                .with(Field::ValidMask, is_last && self.stage == Stage::Fragment);
            self.emit_export(modifiers, &values);
        }
        if sources != [[OFF; 4]; 2] {
            self.export_both_colors(sources);
        }
        self.pass_on(&passed);
    }

    /// Leaves channels in the first VGPRs, for the second half.
    fn pass_on(&mut self, channels: &[(Location, u8, Source)]) {
        let mut operands = Vec::new();
        for (register, &(location, channel, value)) in (0..).zip(channels) {
            operands.push(self.code.copy_to(VGPR, value).fixed(register));
            let registers = Operand::Vector(register as u8, 1);
            self.note(format!("At the end, {registers} = {location}.{}", ['x', 'y', 'z', 'w'][usize::from(channel)]));
            self.abi.launch.interface.passed.insert((location, channel), registers);
        }
        if !operands.is_empty() {
            self.code.program.emit(Op::KeepAlive, [], operands);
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
    fn final_values(&mut self, target: Target, parts: &BTreeMap<Channel, Stored>) -> [Source; 4] {
        let has = |channel| target == Target::Miscellaneous && parts.contains_key(&(channel, Part::Whole));
        // Where only one of the layer and the viewport is stored, the other must not spoil their channel.
        let shares_channel = has(VIEWPORT_CHANNEL) && has(LAYER_CHANNEL);
        let undefined = Source::Undefined { size: 1 };
        let (initial, entry) = (if shares_channel { constant(0) } else { undefined }, self.code.program.layout[0]);
        let mut values = [OFF; 4];
        for (&(channel, part), &Stored { variable, .. }) in parts {
            let declaration = Instruction::new(Kind::Copy, [variable.into()], [initial.into()], None);
            self.code.program.blocks[entry].instructions.push(declaration);
            let (value, own) = (&mut values[usize::from(channel)], self.code.copy_to(VGPR, variable.into()).into());
            *value = match part {
                Part::High if *value == OFF => self.code.shift_left(own, part.shift().into()),
                Part::High => self.code.repack(&[*value, own], 16, 32)[0],
                Part::Whole | Part::Low => own,
            };
        }
        if has(VIEWPORT_CHANNEL) {
            self.abi.launch.interface.incomparable = Some("a viewport index that is packed with the layer");
            let [.., layer, viewport] = values;
            let viewport = self.code.shift_left(viewport, VIEWPORT_SHIFT);
            let both = self.code.int(v_or_b32, &[if shares_channel { layer } else { constant(0) }, viewport]);
            values[LAYER_CHANNEL.into()..].copy_from_slice(&[both, OFF]);
        }
        values
    }
}
