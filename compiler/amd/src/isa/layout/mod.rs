//! Where each part of an instruction lies in its words. The encoder and the decoder both walk these lists.

mod alu;
mod memory;

use super::{Field, Format, Instruction, Trait};

/// How an operand's number is squeezed into its slot.
#[derive(Clone, Copy)]
pub(super) enum Squeeze {
    /// The low bits of its number.
    Any,
    Vgpr,
    /// A scalar tuple's number without this many low bits.
    Aligned(u8),
    /// Eight bits, with a bit at this position that is set unless it is a VGPR.
    ScalarAt(u8),
    /// Seven bits and a set one, or all zeros for `vcc`.
    MaskOrVcc,
    /// A VGPR without its low bit, which is the opposite of the bit at this position.
    OtherBank(u8),
}

/// An operand that has no slot is implied: a mask is `vcc`, and anything else the literal.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Result(usize, Squeeze),
    Source(usize, Squeeze),
    /// A field's bits, from the given one on.
    Bits(Field, u8),
    Unsigned,
    Signed,
    Fixed(u32),
    /// How many further words hold an image's addresses.
    AddressWords,
    /// The hardware does not read these bits.
    Ignored,
}

/// What lies there, its lowest bit and its width.
pub(super) type Slot = (Content, u8, u8);
type Groups = [&'static [Slot]; 5];

const fn flag(field: Field, position: u8) -> Slot {
    (Content::Bits(field, 0), position, 1)
}

fn groups<const COUNT: usize>(groups: [&'static [Slot]; COUNT]) -> Groups {
    std::array::from_fn(|index| groups.get(index).copied().unwrap_or_default())
}

/// What stands for the first source when a further word extends the format. DPP8's next one fetches inactive lanes.
pub(super) const SDWA: u32 = 249;
pub(super) const DPP16: u32 = 250;
pub(super) const DPP8: u32 = 233;

/// The slots of an instruction whose bytes have the given format, also for operands that its opcode lacks.
pub(super) fn slots(instruction: &Instruction, format: Format) -> impl Iterator<Item = Slot> + use<> {
    let groups = memory::slots(instruction, format).unwrap_or_else(|| alu::slots(instruction, format));
    let opcode = instruction.opcode;
    let exchanges_data = opcode.format() == Format::Ds && instruction.has_data_exchanged();
    groups.into_iter().flatten().map(move |&(content, position, width)| match content {
        Content::Source(1, squeeze) if opcode.has(Trait::LiteralFactor) => {
            (Content::Source(2, squeeze), position, width)
        }
        Content::Source(index @ 1.., squeeze) if exchanges_data => {
            (Content::Source(3 - index, squeeze), position, width)
        }
        _ => (content, position, width),
    })
}
