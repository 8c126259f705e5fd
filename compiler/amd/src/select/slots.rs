//! The slots and the channels that an input or an output of generic NIR names.

use nir_backend::Source;
use nir_ir::attribute::{IoFlags, IoSemantics, Location};
use nir_ir::ops::{Intrinsic, SourceRole};
use nir_ir::{Index, Indices, Instr, Shape};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use super::address::position;
use super::refusal::{Refusal, below};
use crate::builder::Sources;
use crate::machine::constant;

pub(super) const CHANNELS: u8 = 4;

/// What a value takes of its channel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Whole,
    Low,
    High,
}

impl Part {
    pub(super) fn bits(self) -> u8 {
        if self == Self::Whole { 32 } else { 16 }
    }

    pub(super) fn shift(self) -> u8 {
        if self == Self::High { 16 } else { 0 }
    }
}

/// The channels of an access, counted from the start of its slot. Only 64-bit values reach into the next.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    pub first: u8,
    pub count: u8,
    pub part: Part,
    shape: Shape,
}

impl Channels {
    pub(super) fn of(indices: &Indices, shape: Shape) -> Result<Self, Refusal> {
        let is_high = indices.io_semantics().optional()?.is_some_and(|io| io.flags.contains(IoFlags::HIGH_16_BITS));
        let (part, each) = match (shape.bits, is_high) {
            _ if shape.components > CHANNELS => return Err(Refusal::form(format_args!("of size {shape}"))),
            (16, false) => (Part::Low, 1),
            (16, true) => (Part::High, 1),
            (1 | 32, false) => (Part::Whole, 1),
            (64, false) => (Part::Whole, 2),
            (_, false) => return Err(Refusal::form(format_args!("of size {shape}"))),
            (_, true) => return Err(Refusal::form(format_args!("of size {shape} with `high_16bits`"))),
        };
        let count = each * shape.components;
        let room = u32::from(each * CHANNELS - count);
        let first = below(room + 1, Index::component, indices.component().or_if_absent(0)?)? as u8;
        Ok(Self { first, count, part, shape })
    }

    /// The component of the value that the channel at `index` among these belongs to.
    pub(super) fn component_of(self, index: u8) -> u8 {
        index * self.shape.components / self.count
    }
}

/// One slot, by both of its names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub base: i32,
    pub location: Option<Location>,
}

impl Slot {
    pub(super) fn plus(self, slots: u8) -> Result<Self, Refusal> {
        let after = |location: Location| {
            location.plus(slots.into()).ok_or_else(|| Refusal::form(format_args!("past the end of `{location}`")))
        };
        Ok(Self { base: self.base.saturating_add(slots.into()), location: self.location.map(after).transpose()? })
    }
}

impl Selector<'_> {
    /// Each slot that an access may start in, with the lanes in which it does. An instruction names its attribute or its
    /// export's target, so an indirect access is one for each slot.
    pub(super) fn candidate_slots(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<SmallVec<[(Slot, Source); 1]>, Refusal> {
        let location = indices.io_semantics().optional()?.map(|io| io.location);
        // An output's `base` only orders the parameters.
        let base = if intrinsic == Intrinsic::store_output {
            indices.base().or_if_absent(0)?
        } else {
            indices.base().required()?
        };
        let first = Slot { base, location };
        let offset = self.word(instr, position(intrinsic, SourceRole::Slot)?)?;
        if offset == constant(0) {
            return Ok(smallvec![(first, self.code.boolean(true))]);
        }
        let IoSemantics { slots, .. } = indices.io_semantics().required()?;
        (0..slots.max(1))
            .map(|slot| Ok((first.plus(slot)?, self.code.is_equal(offset, constant(slot.into())))))
            .collect()
    }

    /// The first source of a store, with a register for each channel.
    pub(super) fn stored_channels(&mut self, instr: Instr) -> Sources {
        let components = self.source_components(instr, 0);
        match self.source_bits(instr, 0) {
            1 => components.into_iter().map(|mask| self.code.select(mask, constant(1), constant(0))).collect(),
            64 => self.code.repack(&components, 64, 32),
            _ => components,
        }
    }

    /// The result of a load, from a register for each channel.
    pub(super) fn loaded_channels(&mut self, instr: Instr, channels: Sources) -> Sources {
        match self.body.shape(instr).bits {
            1 => channels.into_iter().map(|word| self.code.is_not_zero(word)).collect(),
            64 => self.code.repack(&channels, 32, 64),
            _ => channels,
        }
    }
}
