//! One sentence on what each instruction does.

use super::Opcode;
use super::{Atomic, EQ, Field, Form, Format, GT, Instruction, LT, NAN, Role, Trait, Type};

impl Instruction {
    pub(super) fn description(&self) -> String {
        let mut text = self.opcode.action();
        if let Some(partner) = &self.partner {
            text += &format!(", and at the same time {}", partner.opcode.action());
        }
        text += match self.modifiers.form {
            _ if self.modifiers.has(Field::WritesExec) => ", and turns off the lanes where that is false",
            Form::Sdwa => ", on bytes or halves of its registers",
            form if form.is_dpp16() || form.is_dpp8() => ", with the first source taken from another lane",
            _ => "",
        };
        format!("{}{}.", text[..1].to_uppercase(), &text[1..])
    }
}

fn noun(of: Type) -> String {
    let kind = match of {
        _ if of.is_float() => "float",
        _ if of.is_signed() => "signed integer",
        _ => "value",
    };
    if of.bits() == 0 { "texel".into() } else { format!("{}-bit {kind}", of.bits()) }
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with('8') { "an" } else { "a" })
}

impl Opcode {
    /// What it does, as a predicate.
    fn action(self) -> String {
        let [first, result] = [self.sources(), self.results()].map(|types| noun(*types.first().unwrap_or(&Type::U32)));
        if let Some(phrase) = super::phrases::phrase(self) {
            let text = phrase.replace("{as}", &with_article(&first)).replace("{ar}", &with_article(&result));
            return text.replace("{s}", &first);
        }
        match self.role() {
            Role::Packed(half) => format!("{}, in each half of a register", half.action()),
            Role::Scalar(vector) => format!("{}, once for the whole wave", vector.action()),
            Role::Compare(outcomes) => {
                let whose = if self.format() == Format::Vopc { "each lane's bit of a mask" } else { "SCC" };
                let second = if self.format() == Format::Sopk { "a constant" } else { "another" };
                format!("sets {whose} to whether {} is {}", with_article(&first), relation(outcomes, second))
            }
            _ if self.has(Trait::Samples) => self.sampling(),
            _ => self.access(),
        }
    }

    fn sampling(self) -> String {
        let extras = [
            (Trait::Compares, "a depth comparison"),
            (Trait::Bias, "a bias"),
            (Trait::Gradients, if self.has(Trait::HalfGradients) { "16-bit gradients" } else { "given gradients" }),
            (Trait::Lod, "a given level of detail"),
            (Trait::LodZero, "level of detail 0"),
            (Trait::LodClamp, "a minimum level of detail"),
            (Trait::Offset, "a texel offset"),
        ];
        let extras: Vec<_> = extras.iter().filter(|(fact, _)| self.has(*fact)).map(|(_, extra)| *extra).collect();
        let action = if self.has(Trait::Gathers) { "gathers one channel of four texels" } else { "samples a texture" };
        match extras.split_last() {
            None => action.into(),
            Some((only, [])) => format!("{action}, with {only}"),
            Some((last, others)) => format!("{action}, with {} and {last}", others.join(", ")),
        }
    }

    fn access(self) -> String {
        let place = match self.format() {
            Format::Smem if self.sources().first() == Some(&Type::B128) => "a buffer, once for the whole wave",
            Format::Smem => "memory, once for the whole wave",
            Format::Ds => "the local data share",
            Format::Global => "global memory",
            Format::Scratch => "the lane's scratch memory",
            Format::Mimg if self.has(Trait::Lod) => "a given level of an image",
            Format::Mimg => "an image",
            _ => "a buffer",
        };
        let moved = if self.role() == Role::Load { self.results().first() } else { self.sources().last() };
        let moved = *moved.unwrap_or(&Type::U32);
        let data = match (self.pair_stride(), self.channels()) {
            (Some(_), _) => "two values, each with an offset of its own,".into(),
            (_, 1) if self.has(Trait::Formatted) => "one channel, converted by the format,".into(),
            (_, count) if self.has(Trait::Formatted) => format!("{count} channels, converted by the format,"),
            _ if self.has(Trait::Unconverted) => "the bits of a texel".into(),
            _ if moved.bits() > 32 => format!("{} words", moved.bits() / 32),
            _ => with_article(&noun(moved)),
        };
        let half = match (self.has(Trait::Half), self.has(Trait::High)) {
            (_, true) => ", using the high half of a register",
            (true, _) if moved.bits() > 16 => ", using half a register for each",
            (true, _) => ", using the low half of a register",
            _ => "",
        };
        match self.role() {
            Role::Atomic(operation) => {
                let returns = match (self.format(), self.results()) {
                    (Format::Ds, []) => "",
                    (Format::Ds, _) => ", and returns the old value",
                    _ => ", and may return the old value",
                };
                format!("atomically {} {place}{returns}", atomic(operation))
            }
            Role::Store => format!("stores {data} to {place}{half}"),
            _ => format!("loads {data} from {place}{half}"),
        }
    }
}

fn relation(outcomes: u8, second: &str) -> String {
    const ORDERED: u8 = LT | EQ | GT;
    let ordering = match outcomes & ORDERED {
        0 => return format!("unordered with {second}: either is NaN"),
        ORDERED => return format!("ordered with {second}: neither is NaN"),
        LT => "less than",
        EQ => "equal to",
        GT => "greater than",
        both if both & EQ == 0 => "different from",
        both if both & LT != 0 => "at most",
        _ => "at least",
    };
    format!("{ordering} {second}{}", if outcomes & NAN != 0 { ", or either is NaN" } else { "" })
}

fn atomic(operation: Atomic) -> &'static str {
    match operation {
        Atomic::Swap => "replaces a value in",
        Atomic::CompareSwap => "replaces a value, if it is the expected one, in",
        Atomic::Add => "adds to a value in",
        Atomic::AddHalves => "adds to a pair of 16-bit floats in",
        Atomic::OrderedAdd => "adds, when it is this workgroup's turn, to a value in",
        Atomic::Sub => "subtracts from a value in",
        Atomic::Min => "keeps the lesser of its data and a value in",
        Atomic::Max => "keeps the greater of its data and a value in",
        Atomic::And => "takes the bitwise AND with a value in",
        Atomic::Or => "takes the bitwise OR with a value in",
        Atomic::Xor => "takes the bitwise XOR with a value in",
        Atomic::Increment => "counts up, wrapping at a limit, in",
        Atomic::Decrement => "counts down, wrapping to a limit, in",
    }
}
