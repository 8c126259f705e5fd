//! The loads and stores of slots that stand for an access to a variable.

use std::ops::Range;

use nir_ir::attribute::{InterpMode, IoFlags, IoSemantics, WriteMask, Xfb};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, AluType, Kind, Release};
use nir_ir::{Builder, Index, Instr, Operand, Shape, Stage, Value, VariableFlags};

use super::place::{Choice, Place, WORDS_PER_SLOT};
use super::variables::Interface;
use crate::derefs::{if_printed, is_at, select};

/// The errors go on from the name of the access.
pub(super) struct Emitter<'a> {
    pub(super) interface: &'a Interface,
    pub(super) stage: Stage,
    pub(super) release: Release,
    /// Of a scalar that is accessed.
    pub(super) ty: AluType,
    /// `load_deref`, `store_deref` or an `interp_deref_at_*`, and its second source.
    pub(super) access: Intrinsic,
    pub(super) argument: Option<Value>,
}

impl Emitter<'_> {
    /// Gives a new instruction.
    pub(super) fn load(&self, builder: &mut Builder, place: Place, shape: Shape) -> Result<Instr, String> {
        if let Some(Choice { index, count, stride }) = place.choice {
            let mut choices = Vec::new();
            for position in 0..count {
                let value = self.load(builder, Place { choice: None, ..place.plus(position * stride) }, shape)?;
                choices.push(builder.body.whole(value));
            }
            return Ok(select(builder, index, &choices));
        }
        let mut words = Vec::new();
        for piece in pieces(place, shape) {
            let value = self.load_slot(
                builder,
                place.plus(piece.start.into()),
                Shape::new(self.stored().bits, piece.len() as u8),
            )?;
            match shape.bits {
                1 => return Ok(builder.alu(AluOp::b2b1, [value])),
                ..=32 if piece.len() == usize::from(shape.components) => return Ok(value),
                _ => words.extend((0..piece.len() as u8).map(|word| Operand::component(value, word))),
            }
        }
        if shape.bits != 64 {
            return Ok(builder.vec(&words));
        }
        let scalars: Vec<Value> =
            words.chunks(2).map(|halves| builder.alu(AluOp::pack_64_2x32_split, halves.iter().copied())).collect();
        Ok(builder.vec(&scalars))
    }

    /// Gives the last store, if there is one and it is in the same block.
    pub(super) fn store(
        &self,
        builder: &mut Builder,
        place: Place,
        value: Value,
        written: WriteMask,
    ) -> Result<Option<Instr>, String> {
        if let Some(Choice { index, count, stride }) = place.choice {
            for position in 0..count {
                let (is_chosen, place) =
                    (is_at(builder, index, position as usize), Place { choice: None, ..place.plus(position * stride) });
                let [(_, stored), _] = builder.if_else(is_chosen, |builder, is_then| {
                    if is_then { self.store(builder, place, value, written) } else { Ok(None) }
                });
                stored?;
            }
            return Ok(None);
        }
        let shape = builder.body.shape(value);
        let value = if shape.bits == 1 { builder.alu(AluOp::b2b32, [value]) } else { value };
        let (words_per_scalar, mut last) = (shape.bits.div_ceil(32), None);
        for piece in pieces(place, shape) {
            let mask = piece
                .clone()
                .rev()
                .fold(0, |mask, word| mask << 1 | u16::from(written.contains(word / words_per_scalar)));
            if mask == 0 {
                continue;
            }
            let data = if shape.bits == 64 {
                let halves = [AluOp::unpack_64_2x32_split_x, AluOp::unpack_64_2x32_split_y];
                let half = |word: u8| builder.alu(halves[usize::from(word % 2)], [Operand::component(value, word / 2)]);
                let words: Vec<Value> = piece.clone().map(half).collect();
                builder.vec(&words)
            } else {
                builder.value_of(Operand { value, swizzle: piece.clone().collect() })
            };
            last = Some(self.store_slot(
                builder,
                place.plus(piece.start.into()),
                data,
                WriteMask::new(mask, piece.len() as u8),
            )?);
        }
        Ok(last)
    }

    /// What a slot holds of it: a boolean is a word, and a 64-bit scalar two.
    fn stored(&self) -> AluType {
        match self.ty.bits {
            1 => AluType { kind: Kind::Bool, bits: 32 },
            64 => AluType { kind: Kind::Uint, bits: 32 },
            _ => self.ty,
        }
    }

    fn load_slot(&self, builder: &mut Builder, place: Place, shape: Shape) -> Result<Instr, String> {
        let interface = self.interface;
        let (is_per_primitive, mut flags) = (interface.has(VariableFlags::PER_PRIMITIVE), interface.flags);
        let is_flat = self.stored().kind != Kind::Float
            || matches!(interface.interpolation(), InterpMode::Flat | InterpMode::Explicit);
        let (intrinsic, first) = match (interface.is_output, place.vertex) {
            (true, None) => (load_output, None),
            (true, vertex) => {
                (if is_per_primitive { load_per_primitive_output } else { load_per_vertex_output }, vertex)
            }
            (false, None) if self.stage != Stage::Fragment => (load_input, None),
            (false, vertex) if self.stage != Stage::Fragment => (load_per_vertex_input, vertex),
            (false, Some(vertex)) => {
                flags |= IoFlags::EXPLICIT_STRICT;
                (load_input_vertex, Some(vertex))
            }
            _ if self.access == interp_deref_at_vertex => (load_input_vertex, self.argument),
            _ if is_per_primitive => (load_per_primitive_input, None),
            _ if is_flat => (load_input, None),
            _ => (load_interpolated_input, Some(self.barycentrics(builder))),
        };
        flags.set(IoFlags::FB_FETCH, interface.has(VariableFlags::FB_FETCH_OUTPUT));
        let (offset, mut indices, io) = self.locate(builder, intrinsic, place, flags)?;
        indices.extend([component(place), Index::dest_type(self.stored().into()), io]);
        Ok(builder.push_intrinsic(intrinsic, Some(shape), &[first.as_slice(), &[offset]].concat(), indices))
    }

    fn barycentrics(&self, builder: &mut Builder) -> Value {
        let point = match self.access {
            interp_deref_at_centroid => load_barycentric_centroid,
            interp_deref_at_sample => load_barycentric_at_sample,
            interp_deref_at_offset => load_barycentric_at_offset,
            _ if self.interface.has(VariableFlags::SAMPLE) => load_barycentric_sample,
            _ if self.interface.has(VariableFlags::CENTROID) => load_barycentric_centroid,
            _ => load_barycentric_pixel,
        };
        let mode = Index::interp_mode(self.interface.interpolation());
        builder.push_intrinsic(point, Some(Shape::new(32, 2)), self.argument.as_slice(), [mode])
    }

    fn store_slot(
        &self,
        builder: &mut Builder,
        place: Place,
        data: Value,
        written: WriteMask,
    ) -> Result<Instr, String> {
        let intrinsic = match place.vertex {
            None => store_output,
            Some(_) if self.interface.has(VariableFlags::PER_PRIMITIVE) => store_per_primitive_output,
            Some(_) => store_per_vertex_output,
        };
        let (offset, mut indices, io) = self.locate(builder, intrinsic, place, self.interface.flags)?;
        indices.extend([Index::wrmask(written), component(place), Index::src_type(self.stored().into()), io]);
        let uncaptured = [Index::xfb(Xfb::default()), Index::xfb2(Xfb::default())];
        indices.extend(uncaptured.into_iter().filter_map(|index| if_printed(self.release, intrinsic, index)));
        Ok(builder.push_intrinsic(intrinsic, None, &[&[data], place.vertex.as_slice(), &[offset]].concat(), indices))
    }

    /// The offset in slots, the indices that come first, and the `io`. A constant offset becomes part of the location.
    fn locate(
        &self,
        builder: &mut Builder,
        intrinsic: Intrinsic,
        place: Place,
        flags: IoFlags,
    ) -> Result<(Value, Vec<Index>, Index), String> {
        let slot = place.word / WORDS_PER_SLOT;
        let (offset, skipped, slots) = match place.offset.filter(|_| place.slots > 1) {
            None => (builder.int(32, 0), slot, 1),
            Some(offset) if slot == 0 => (offset, 0, place.slots),
            Some(offset) => {
                let slot = builder.int(32, slot.into());
                (builder.alu(AluOp::iadd, [offset, slot]), 0, place.slots)
            }
        };
        let location = place.location.plus(skipped).filter(|&it| it != nir_ir::attribute::Location::Unassigned);
        let (location, slots) = location.zip(u8::try_from(slots).ok()).ok_or("reaches past the last slot")?;
        let base = self.interface.declaration.driver_location.unwrap_or(0).wrapping_add(skipped).cast_signed();
        let range = if_printed(self.release, intrinsic, Index::range(slots.into()));
        let io = Index::io(IoSemantics { flags, ..IoSemantics::new(location, slots) });
        Ok((offset, [Index::base(base)].into_iter().chain(range).collect(), io))
    }
}

fn component(place: Place) -> Index {
    Index::component(place.word % WORDS_PER_SLOT)
}

/// The words of a value that fall into each slot.
fn pieces(place: Place, shape: Shape) -> Vec<Range<u8>> {
    let (mut pieces, mut start, words) = (Vec::new(), 0, shape.components * shape.bits.div_ceil(32));
    while start < words {
        let room = WORDS_PER_SLOT - place.plus(start.into()).word % WORDS_PER_SLOT;
        let end = words.min(start + room as u8);
        pieces.push(std::mem::replace(&mut start, end)..end);
    }
    pieces
}
