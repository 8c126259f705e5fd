//! Buffer accesses that convert: from the format that the instruction names, or the one that the descriptor has.

use nir_backend::{Constraint, Source};
use nir_ir::attribute::{ChannelKind, Format};
use nir_ir::ops::Intrinsic;
use nir_ir::{Index, Indices, Instr};

use super::Selector;
use super::address::access_flags;
use super::float::float_constant;
use super::memory::{Alignment, visibility};
use super::refusal::Refusal;
use super::slots::CHANNELS;
use crate::builder::{Address, Sources, Visibility};
use crate::isa::{Field, Opcode, TypedFormat};
use crate::machine::{VGPR, constant};

/// What a load gives for a channel that its format lacks.
fn missing_channel(channel: u8, kind: ChannelKind, bits: u8) -> Source {
    let value = u8::from(channel == CHANNELS - 1);
    if matches!(kind, ChannelKind::Uint | ChannelKind::Sint) {
        constant(value.into())
    } else {
        float_constant(bits, value.into())
    }
}

impl Selector<'_> {
    pub(super) fn load_typed(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        let (shape, format) = (self.body.shape(instr), indices.format().required()?);
        let refusal = || Refusal::index(Index::format(format));
        let (first, channels) = (format.channels().next().ok_or_else(refusal)?, format.channels().count() as u8);
        let address = self.address(instr, Intrinsic::load_typed_buffer_amd, indices)?;
        let (alignment, visibility) = (Alignment::of(indices, first.bits.max(8))?, visibility(access_flags(indices)?));
        // Nothing converts 64-bit channels.
        if format.channels().all(|channel| channel.bits == 64) && shape.bits == 64 && shape.components <= channels {
            return self.vector_load(address, alignment, shape, access_flags(indices)?);
        }
        let (wanted, generation) = (self.formatted_shape(instr)?.min(channels), self.code.generation);
        let number = |format| TypedFormat::of(format)?.number(generation);
        let can_be_split = first.bits % 8 == 0 && format.channels().all(|channel| channel.bits == first.bits);

        let mut values = Sources::new();
        while values.len() < wanted.into() {
            let (left, offset) = (wanted - values.len() as u8, values.len() as u32 * u32::from(first.bits / 8));
            // The hardware lacks some formats of three channels, and wants a small element aligned to its size.
            let piece = |count: u8| {
                let is_aligned =
                    first.bits >= 32 || alignment.at(offset) >= u32::from(count * first.bits / 8) || count == 1;
                Some((count, number(Format::rgba(count.into(), first.bits, first.kind)).filter(|_| is_aligned)?))
            };
            let piece =
                if can_be_split { (1..=left).rev().find_map(piece) } else { number(format).map(|it| (left, it)) };
            let (count, number) = piece.ok_or_else(refusal)?;
            let (modifiers, operands) = self.code.vector_operands(address.plus(offset.into()));
            let load =
                Opcode::formatted("tbuffer_load", count, shape.bits).with(modifiers.with(Field::BufferFormat, number));
            let loaded = self.code.fresh(self.code.visible(load, visibility), &operands);
            values.extend(self.code.unpack_channels(loaded, count, shape.bits));
        }
        values.extend((wanted..shape.components).map(|channel| missing_channel(channel, first.kind, shape.bits)));
        Ok(values)
    }

    /// The number of channels that `instr` loads, if the hardware can convert to its size.
    fn formatted_shape(&self, instr: Instr) -> Result<u8, Refusal> {
        match self.body.shape(instr) {
            shape if matches!(shape.bits, 16 | 32) && shape.components <= CHANNELS => Ok(shape.components),
            shape => Err(Refusal::form(format_args!("with a result of size {shape}"))),
        }
    }

    /// An element of a buffer whose descriptor has the format. The last component of a sparse one tells its residency.
    pub(super) fn load_element(
        &mut self,
        instr: Instr,
        element: Address,
        is_sparse: bool,
        visibility: Visibility,
    ) -> Result<Sources, Refusal> {
        let shape = self.body.shape(instr);
        if !is_sparse {
            return Ok(self.code.formatted_load(element, self.formatted_shape(instr)?, shape.bits, visibility));
        } else if shape.bits != 32 || !(2..=CHANNELS + 1).contains(&shape.components) {
            return Err(Refusal::form(format_args!("of a sparse buffer, with a result of size {shape},")));
        }
        let (modifiers, mut operands) = self.code.vector_operands(element);
        // What is not resident is not written.
        operands.push(self.code.tuple_in(VGPR, &[constant(0); 5][..shape.components.into()]));
        let load = Opcode::formatted("buffer_load", shape.components - 1, 32).with(modifiers.with(Field::Tfe, 1));
        let texel = self.code.new_value(VGPR, shape.components);
        self.code.emit_with(self.code.visible(load, visibility), [texel.constrained(Constraint::Tied(3))], operands);
        Ok(self.code.words(texel.into()))
    }

    pub(super) fn store_element(
        &mut self,
        element: Address,
        (channels, bits): (&[Source], u8),
        visibility: Visibility,
    ) -> Result<(), Refusal> {
        if !matches!(bits, 16 | 32) || channels.len() > CHANNELS.into() {
            return Err(Refusal::form("of such a texel"));
        }
        let ((modifiers, mut operands), words) =
            (self.code.vector_operands(element), self.code.repack(channels, bits, 32));
        operands.push(self.code.data(&words));
        let store = Opcode::formatted("buffer_store", channels.len() as u8, bits).with(modifiers);
        self.emit_effect(self.code.visible(store, visibility), None, &operands);
        Ok(())
    }
}
