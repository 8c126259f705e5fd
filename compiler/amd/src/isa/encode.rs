//! Instructions to bytes.

use super::layout::{Content, EXTENSIONS, FRAMES, PROMOTED, Squeeze, WRITES_EXEC, slots};
use super::{Field, Form, Format, Instruction, Operand, VCC};

impl Instruction {
    pub(crate) fn encode(&self, bytes: &mut Vec<u8>) {
        let (mut bits, mut words) = self.frame();
        for (content, position, width) in slots(self.opcode, self.modifiers.form) {
            let value = match content {
                Content::Result(index, squeeze) => squeezed(self.results[index], squeeze, &mut bits),
                Content::Source(index, squeeze) => squeezed(self.source(index), squeeze, &mut bits),
                Content::Bits(field, first) => u64::from(self.modifiers[field] >> first),
                Content::Unsigned | Content::Signed => self.modifiers.immediate as u64,
            };
            bits |= (value & ((1 << width) - 1)) << position;
        }
        if let Some(&(_, code)) = EXTENSIONS.iter().find(|(form, _)| *form == self.modifiers.form) {
            bits |= u64::from(code);
            words = 2;
        }

        // An image's addresses, if they are not one tuple, take a byte each.
        let image = self.opcode.format() == Format::Mimg;
        let addresses = if image { &self.sources[Self::IMAGE_ADDRESS..] } else { &[] };
        let mut addresses = addresses.iter().map(|address| address.code() as u8);
        bits |= u64::from(addresses.next().unwrap_or(0)) << 32;
        bits |= (addresses.len().div_ceil(4) as u64) << 1;
        bytes.extend_from_slice(&bits.to_le_bytes()[..4 * words]);
        bytes.extend(addresses);
        bytes.resize(bytes.len().next_multiple_of(4), 0);

        if let Some(Operand::Literal(word)) = self.sources.iter().find(|source| matches!(source, Operand::Literal(_))) {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
    }

    /// The bits of the format and the opcode, and the format's length in words.
    fn frame(&self) -> (u64, usize) {
        let (mut format, mut code) = (self.opcode.format(), self.opcode.code());
        if self.modifiers.has(Field::WritesExec) {
            code |= WRITES_EXEC;
        }
        if self.modifiers.form == Form::Long {
            code += PROMOTED.iter().find(|(short, _)| *short == format).map_or(0, |(_, start)| *start);
            format = Format::Vop3;
        }
        let frame = FRAMES.iter().find(|frame| frame.format == format).expect("every format has a frame");
        let (position, width) = frame.opcode;
        // Only an image opcode can be too wide for its slot. Its top bit is bit 0.
        let code = u64::from(code & ((1 << width) - 1)) << position | u64::from(code >> width);
        (u64::from(frame.bits) | code, frame.words)
    }
}

fn squeezed(operand: Operand, squeeze: Squeeze, bits: &mut u64) -> u64 {
    let code = u64::from(operand.code());
    match squeeze {
        Squeeze::Aligned(dropped) => code >> dropped,
        Squeeze::ScalarAt(position) => {
            *bits |= u64::from(!operand.is_vector()) << position;
            code
        }
        Squeeze::MaskOrVcc if code == VCC.into() || code == super::EXEC.into() => 0,
        Squeeze::MaskOrVcc => code | 0x80,
        Squeeze::Any | Squeeze::Vgpr | Squeeze::Vcc | Squeeze::Literal => code,
    }
}
