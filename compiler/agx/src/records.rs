//! The inputs and outputs of tessellation and geometry shaders that Asahi has not lowered.
//!
//! The hardware has no such stages, so they pass records through memory. A record has four words for each slot in use.

use std::collections::BTreeSet;

use nir_backend::Error;
use nir_ir::attribute::{IoFlags, IoSemantics, Location, Varying};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{HeaderKey, Memory, SourceRole};
use nir_ir::{Body, Header, Instr, Op, Stage};

use crate::select::coefficients::is_compact;

/// A vertex that a geometry shader emits starts with these two words, which the driver has cleared.
pub(crate) const STREAM_PLUS_ONE: u32 = 0;
pub(crate) const STARTS_STRIP: u32 = 1;
const SLOT_WORDS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Buffer {
    /// A record for each vertex of each primitive.
    Inputs,
    Outputs,
    /// A record for each primitive.
    Patches,
}

impl Buffer {
    pub(crate) const ALL: [Self; 3] = [Self::Inputs, Self::Outputs, Self::Patches];

    /// Where its address is in the root table.
    pub(crate) fn root_offset(self) -> u32 {
        crate::abi::ROOT_RECORDS + 8 * self as u32
    }
}

/// What a load or a store names, less its vertex.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub buffer: Buffer,
    pub io: IoSemantics,
    pub component: u32,
    /// Which source has an offset in slots that is not constant.
    pub offset: Option<usize>,
}

impl Access {
    /// `None` if `instr` is no such access in that stage.
    pub(crate) fn of(stage: Stage, body: &Body, instr: Instr) -> Result<Option<Self>, Error> {
        let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return Ok(None) };
        if let load_tess_level_outer | load_tess_level_inner = intrinsic {
            let level =
                if *intrinsic == load_tess_level_outer { Varying::TessLevelOuter } else { Varying::TessLevelInner };
            let io = IoSemantics::new(Location::Varying(level), 1);
            return Ok(Some(Self { buffer: Buffer::Patches, io, component: 0, offset: None }));
        }
        let buffer = match (intrinsic, stage) {
            (load_per_vertex_input, _) => Buffer::Inputs,
            (load_per_vertex_output | store_per_vertex_output, Stage::TessControl) => Buffer::Outputs,
            (store_output, Stage::Geometry) => Buffer::Outputs,
            (load_output | store_output, Stage::TessControl) | (load_input, _) => Buffer::Patches,
            _ => return Ok(None),
        };
        let in_instruction = |error| Error::at(body, instr, error);
        let mut io = indices.io_semantics().required().map_err(in_instruction)?;
        io.location = io.location.named(stage, intrinsic.effect().memory() == Some(Memory::Output));
        let component = indices.component().or_if_absent(0).map_err(in_instruction)?;
        let offset = intrinsic.source_with(SourceRole::Slot);
        let access = Self { buffer, io, component, offset };
        let access = match offset.and_then(|source| body.constant(body.source(instr, source))) {
            Some(&[slots]) => access.plus(slots),
            _ => access.plus(io.slots.saturating_sub(1).into()).and(Some(access)).filter(|_| !is_compact(io.location)),
        };
        let access = access.filter(|_| component < SLOT_WORDS);
        access
            .map(Some)
            .ok_or_else(|| Error::at(body, instr, format_args!("cannot reach this part of `{}`", io.location)))
    }

    /// With an offset that is known.
    pub(crate) fn plus(self, slots: u64) -> Option<Self> {
        let location = self.io.location.plus(slots.try_into().ok()?)?;
        Some(Self { io: IoSemantics { location, slots: 1, ..self.io }, offset: None, ..self })
    }

    fn slot(self) -> Slot {
        (self.buffer, self.io.flags.contains(IoFlags::HIGH_16_BITS), self.io.location)
    }
}

/// With whether it is for the high halves.
type Slot = (Buffer, bool, Location);

pub(crate) struct Records {
    pub stage: Stage,
    /// The threads for each primitive.
    pub invocations: u32,
    /// Of a geometry shader: the vertices that it takes, and the most that a thread emits.
    pub vertices_in: u32,
    pub vertices_out: u32,
    slots: BTreeSet<Slot>,
}

/// Whether it is in a tessellation or a geometry shader only until Asahi lowers the stage.
fn is_of_stage(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, load_invocation_id | load_primitive_id | emit_vertex | emit_vertex_with_counter)
        || matches!(intrinsic, end_primitive | end_primitive_with_counter | set_vertex_and_primitive_count)
}

impl Records {
    /// `None` for another stage, and for one that Asahi has lowered.
    pub(crate) fn of(body: &Body, header: &Header) -> Result<Option<Self>, Error> {
        let Some(stage @ (Stage::TessControl | Stage::TessEvaluation | Stage::Geometry)) = header.stage() else {
            return Ok(None);
        };
        let (mut slots, mut is_generic) = (BTreeSet::new(), false);
        for instr in body.instrs() {
            is_generic |= body.op(instr).intrinsic().is_some_and(is_of_stage);
            // Selection refuses an access that is at fault.
            let Ok(Some(access)) = Access::of(stage, body, instr) else { continue };
            slots.extend((0..access.io.slots.max(1)).filter_map(|slot| access.plus(slot.into())).map(Access::slot));
        }
        if !is_generic && slots.is_empty() {
            return Ok(None);
        }
        let count =
            |key| header.count(key).or_if_absent(0).map_err(|error| Error::new(None, format!("the header {error}")));
        let threads = if stage == Stage::TessControl { HeaderKey::tcs_vertices_out } else { HeaderKey::invocations };
        let (vertices_in, vertices_out) = (count(HeaderKey::vertices_in)?, count(HeaderKey::vertices_out)?);
        Ok(Some(Self { stage, invocations: count(threads)?, vertices_in, vertices_out, slots }))
    }

    fn slots_of(&self, buffer: Buffer) -> impl Iterator<Item = (u32, Slot)> {
        let first = if (self.stage, buffer) == (Stage::Geometry, Buffer::Outputs) { SLOT_WORDS } else { 0 };
        (first..).step_by(SLOT_WORDS as usize).zip(self.slots.iter().copied().filter(move |slot| slot.0 == buffer))
    }

    /// The words of a record.
    pub(crate) fn stride(&self, buffer: Buffer) -> u32 {
        self.slots_of(buffer).last().map_or(0, |(word, _)| word) + SLOT_WORDS
    }

    /// Where in its record `access` starts, before any offset.
    pub(crate) fn word(&self, access: Access) -> Option<u32> {
        self.slots_of(access.buffer).find(|&(_, slot)| slot == access.slot()).map(|(word, _)| word + access.component)
    }

    pub(crate) fn directives(&self) -> Vec<String> {
        let directive = |(word, (buffer, is_high, location)): (u32, Slot)| {
            let name = ["input", "output", "patch"][buffer as usize];
            format!(".{name} {location}{}, {word}", if is_high { "_HIGH" } else { "" })
        };
        Buffer::ALL.into_iter().flat_map(|buffer| self.slots_of(buffer)).map(directive).collect()
    }
}
