//! Vertex attributes, a fragment's inputs, and what the first half of a merged program has left in registers.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::SourceRole;
use nir_ir::{Index, Indices, Instr, Stage};

use super::Selector;
use super::refusal::{Refusal, below};
use super::slots::{CHANNELS, Channels, Part, Slot};
use crate::abi::Half;
use crate::builder::{Address, Sources, Visibility};
use crate::isa::{Field, Modifiers};
use crate::machine::{as_constant, constant};

/// How many slots a vertex shader can pass to a fragment shader.
pub(super) const PARAMETER_COUNT: u32 = 32;
const VERTEX_BUFFER_COUNT: u32 = 1 << 16;
const TRIANGLE_VERTICES: u8 = 3;

impl Selector<'_> {
    pub(super) fn input(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let is_passed = self.abi.launch.duties.half == Some(Half::Second) && self.stage == Stage::TessControl;
        match (self.stage, intrinsic) {
            (Stage::Vertex, load_input) | (Stage::Fragment, _) => {}
            (_, load_per_vertex_input) if is_passed => {}
            (Stage::TessControl | Stage::TessEvaluation | Stage::Geometry, load_input | load_per_vertex_input) => {
                return self.load_from_ring(instr, intrinsic, indices);
            }
            _ => return Err(Refusal::form(format_args!("in a {} shader", self.stage.name()))),
        }
        let channels = Channels::of(indices, self.body.shape(instr))?;
        let mut chosen: Option<Sources> = None;
        for (slot, lanes) in self.candidate_slots(instr, intrinsic, indices)? {
            let mut values = Sources::new();
            let end = channels.first + channels.count;
            for further in channels.first / CHANNELS..end.div_ceil(CHANNELS) {
                let start = further * CHANNELS;
                let within = channels.first.saturating_sub(start)..(end - start).min(CHANNELS);
                values.extend(self.read_slot(instr, intrinsic, slot.plus(further)?, within, channels.part)?);
            }
            for (value, &other) in values.iter_mut().zip(chosen.iter().flatten()) {
                *value = self.code.select(lanes, *value, other);
            }
            chosen = Some(values);
        }
        Ok(self.loaded_channels(instr, chosen.unwrap_or_default()))
    }

    fn read_slot(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        slot: Slot,
        channels: std::ops::Range<u8>,
        part: Part,
    ) -> Result<Sources, Refusal> {
        match self.stage {
            Stage::Vertex if part == Part::High => Err(Refusal::form("of a vertex attribute with `high_16bits`")),
            Stage::Vertex => {
                let attribute = self.attribute_of(slot, VERTEX_BUFFER_COUNT)?;
                let descriptor = self.abi.vertex_buffer_descriptor(&mut self.code, attribute);
                let element = Address::of_element(descriptor, self.abi.vertex_index(&mut self.code));
                let loaded = self.code.formatted_load(element, channels.end, part.bits(), Visibility::ComputeUnit);
                Ok(Sources::from_slice(&loaded[channels.start.into()..]))
            }
            Stage::Fragment => {
                let attribute = Modifiers::immediate(self.attribute_of(slot, PARAMETER_COUNT)? as i32);
                let read =
                    |channel| self.fragment_input(instr, intrinsic, attribute.with(Field::Channels, channel), part);
                channels.map(read).collect()
            }
            // The driver leaves only those that are of the invocation's own vertex.
            _ => {
                let location = slot.location.ok_or(Refusal::Missing("the location"))?;
                let read = |channel| {
                    let word = self.abi.passed_input(&mut self.code, location, channel);
                    self.part_of(word, part)
                };
                Ok(channels.map(read).collect())
            }
        }
    }

    fn attribute_of(&mut self, Slot { base, location }: Slot, count: u32) -> Result<u32, Refusal> {
        let attribute = below(count, Index::base, base)?;
        if let Some(location) = location {
            self.note(format!("attr{attribute} = {location}"));
            self.abi.launch.interface.inputs.insert(attribute, location);
        }
        Ok(attribute)
    }

    fn part_of(&mut self, word: Source, part: Part) -> Source {
        if part == Part::High { self.code.repack(&[word], 32, 16)[1] } else { word }
    }

    fn fragment_input(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        attribute: Modifiers,
        part: Part,
    ) -> Result<Source, Refusal> {
        if intrinsic == load_interpolated_input {
            let (weights, bits) = (self.words(instr, 0)?, self.body.shape(instr).bits);
            if bits != part.bits() {
                return Err(Refusal::form(format_args!("at {bits} bits")));
            }
            let attribute = attribute.with(Field::HighAttribute, part == Part::High);
            return Ok(self.interpolate(instr, attribute, [weights[0], weights[1]], bits));
        }
        // Without a vertex, it is the provoking one.
        let vertex =
            intrinsic.source_with(SourceRole::Vertex).map_or(Ok(constant(0)), |index| self.word(instr, index))?;
        let word = match as_constant(vertex).map(u8::try_from) {
            Some(Ok(vertex @ ..TRIANGLE_VERTICES)) => self.flat_input(instr, attribute, vertex),
            Some(_) => return Err(Refusal::form("of a vertex that is not 0, 1 or 2")),
            None => {
                let first = self.flat_input(instr, attribute, 0);
                (1..TRIANGLE_VERTICES).fold(first, |earlier, later| {
                    let word = self.flat_input(instr, attribute, later);
                    let lanes = self.code.is_equal(vertex, constant(later.into()));
                    self.code.select(lanes, word, earlier)
                })
            }
        };
        Ok(self.part_of(word, part))
    }
}
