//! Instructions to bytes.

use super::frame::{DUAL, DUAL_OPCODES, Frame, PROMOTED, Words, writes_exec_bit};
use super::layout::{Content, Squeeze, slots};
use super::{Atomic, EXEC, Field, Form, Format, Generation, Instruction, M0, NULL, Opcode, Operand, Role, Type, VCC};

/// The bit of a VGPR's number that picks its high half in a short format.
pub(super) const HIGH_HALF: u8 = 0x80;

impl Instruction {
    /// # Panics
    /// If its generation has no such instruction.
    pub(crate) fn encode(&self, bytes: &mut Vec<u8>) {
        let (words, count) = self.words().expect("the generation has this instruction");
        let words = words.0.iter().zip(self.filler.0).take(count).map(|(word, filler)| word ^ filler);
        bytes.extend(words.chain(self.literal()).flat_map(u32::to_le_bytes));
    }

    pub(super) fn literal(&self) -> Option<u32> {
        let mut sources = self.halves().flat_map(|half| &half.sources);
        sources.find_map(|source| if let Operand::Literal(word) = source { Some(*word) } else { None })
    }

    /// The format of the bytes, and the code in it.
    pub(super) fn encoding(&self) -> Option<(Format, u16)> {
        if matches!(self.modifiers.form, Form::DualX | Form::DualY) {
            return Some((Format::Vopd, DUAL.iter().find(|(_, opcode)| *opcode == self.opcode)?.0 as u16));
        }
        let (format, mut code) = self.opcode.encoding(self.generation)?;
        if self.modifiers.has(Field::WritesExec) {
            code |= writes_exec_bit(self.generation);
        }
        let promoted = PROMOTED.iter().find(|(short, _)| *short == format && self.modifiers.form.is_long());
        Some(promoted.map_or((format, code), |(_, start)| (Format::Vop3, start + code)))
    }

    /// The words before the literal, and their count.
    pub(super) fn words(&self) -> Option<(Words, usize)> {
        let (format, mut code) = self.encoding()?;
        let frame = Frame::of(format, self.generation)?;
        let mut words = Words([frame.bits, 0, 0, 0, 0]);
        for &(position, width) in frame.opcode {
            words.put(position, width, code.into());
            code >>= width;
        }
        for (half, (position, width)) in self.halves().zip(DUAL_OPCODES) {
            if format == Format::Vopd {
                words.put(position, width, half.encoding()?.1.into());
            }
            half.fill_slots(format, &mut words);
        }
        let form = self.modifiers.form;
        let is_extended = form == Form::Sdwa || form.is_dpp16() || form.is_dpp8();
        Some((words, frame.words + usize::from(is_extended) + self.further_address_words()))
    }

    fn fill_slots(&self, format: Format, words: &mut Words) {
        for (content, position, width) in slots(self, format) {
            let value = match content {
                Content::Result(index, squeeze) => self.squeezed(self.results[index], squeeze, words),
                Content::Source(index, squeeze) => self.squeezed(self.source(index), squeeze, words),
                Content::Bits(field, first) => u32::from(self.modifiers[field] >> first),
                Content::Unsigned | Content::Signed => self.modifiers.immediate as u32,
                Content::Fixed(value) => value,
                Content::AddressWords => self.further_address_words() as u32,
                Content::Ignored => 0,
            };
            let is_high = self.half_selector(content, format).is_some_and(|bit| self.modifiers.bit(Field::OpSel, bit));
            words.put(position, width, value | if is_high { HIGH_HALF.into() } else { 0 });
        }
    }

    fn squeezed(&self, operand: Operand, squeeze: Squeeze, words: &mut Words) -> u32 {
        let code = u32::from(operand.code());
        match squeeze {
            _ if operand == Operand::Off => 0,
            Squeeze::Any => renumbered(code, self.generation),
            Squeeze::Vgpr => code,
            Squeeze::Aligned(dropped) => code >> dropped,
            Squeeze::OtherBank(_) => code >> 1,
            Squeeze::ScalarAt(position) => {
                words.put(position, 1, (!operand.is_vector()).into());
                code
            }
            Squeeze::MaskOrVcc if code == VCC.into() || code == EXEC.into() => 0,
            Squeeze::MaskOrVcc => code | 0x80,
        }
    }

    /// Before RDNA4, scattered addresses after the first take a byte each in further words.
    fn further_address_words(&self) -> usize {
        let is_counted = self.opcode.format() == Format::Mimg && self.generation < Generation::Rdna4;
        if is_counted { self.sources.len().saturating_sub(Self::IMAGE_ADDRESS + 1).div_ceil(4) } else { 0 }
    }

    /// After RDNA2, a short format names halves of VGPRs. If this slot does, its bit of [`Field::OpSel`].
    pub(super) fn half_selector(&self, content: Content, format: Format) -> Option<usize> {
        let is_packed = matches!(self.opcode.role(), Role::Packed(_));
        if self.generation == Generation::Rdna2 || !format.is_short() || is_packed {
            return None;
        }
        let (operand, declared, bit): (_, Option<&Type>, _) = match content {
            Content::Result(index, _) => (self.results[index], self.opcode.results().get(index), 3),
            Content::Source(index, _) => (self.source(index), self.opcode.sources().get(index), index),
            _ => return None,
        };
        (operand.is_vector() && declared?.bits() == 16).then_some(bit)
    }

    /// After RDNA2, the bytes and the text of `ds_cmpst_*` have the new value before the expected one.
    pub(super) fn has_data_exchanged(&self) -> bool {
        self.generation > Generation::Rdna2 && self.opcode.role() == Role::Atomic(Atomic::CompareSwap)
    }

    pub(super) fn is_returning_message(&self) -> bool {
        matches!(self.opcode, Opcode::s_sendmsg_rtn_b32 | Opcode::s_sendmsg_rtn_b64)
    }
}

/// After RDNA2, `m0` and `null` have each other's numbers.
pub(super) fn renumbered(code: u32, generation: Generation) -> u32 {
    let is_exchanged = generation > Generation::Rdna2 && (code == M0.into() || code == NULL.into());
    code ^ u32::from(is_exchanged)
}
