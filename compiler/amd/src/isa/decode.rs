//! Bytes to instructions. Whatever decodes also encodes back to the same bytes.

use super::encode::{HIGH_HALF, renumbered};
use super::frame::{DUAL, DUAL_OPCODES, Frame, PROMOTED, Words, writes_exec_bit};
use super::layout::{Content, DPP8, DPP16, SDWA, Squeeze, slots};
use super::operand::LITERAL;
use super::{EXEC, Field, Form, Format, Generation, Instruction, NULL, Opcode, Operand, TTMP, Trait, Type, VCC, Wave};

/// Bytes that do not start an instruction that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecoded {
    /// How many bytes the instruction takes, if its format tells.
    pub length: Option<usize>,
    /// None if the bytes end too early.
    first_word: Option<u32>,
}

impl std::fmt::Display for Undecoded {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.first_word {
            Some(word) => write!(f, "{word:#010x} does not start a known instruction"),
            None => f.write_str("the last instruction is cut off"),
        }
    }
}

impl std::error::Error for Undecoded {}

/// The instruction at the start of `bytes`, and its length.
pub(crate) fn decode(bytes: &[u8], generation: Generation, wave: Wave) -> Result<(Instruction, usize), Undecoded> {
    const CUT_OFF: Undecoded = Undecoded { length: None, first_word: None };
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?));
    let first_word = Some(word(0).ok_or(CUT_OFF)?);
    let mut words = Words(std::array::from_fn(|index| word(index).unwrap_or(0)));
    let frame = Frame::starting_with(words.0[0], generation).ok_or(Undecoded { length: None, first_word })?;
    let count = frame.words + further_words(frame.format, generation, &words);
    word(count - 1).ok_or(CUT_OFF)?;
    words.0[count..].fill(0);

    let decoder = Decoder { generation, wave, frame, words, count, literal: word(count).unwrap_or(0) };
    let instruction = decoder.instruction().ok_or(Undecoded { length: decoder.length(), first_word })?;
    let length = 4 * (count + usize::from(instruction.literal().is_some()));
    if length > bytes.len() { Err(CUT_OFF) } else { Ok((instruction, length)) }
}

/// The positions and the width of the slots that may name the literal.
fn source_slots(format: Format) -> (&'static [u8], u8) {
    match format {
        Format::Sop1 => (&[0], 8),
        Format::Sop2 | Format::Sopc => (&[0, 8], 8),
        Format::Vop1 | Format::Vop2 | Format::Vopc => (&[0], 9),
        Format::Vop3 | Format::Vop3p => (&[32, 41, 50], 9),
        _ => (&[], 0),
    }
}

/// The form that the first source's slot announces, and whether it says to fetch inactive lanes.
fn extension(format: Format, generation: Generation, words: &Words) -> Option<(Form, bool)> {
    let is_rdna2 = generation == Generation::Rdna2;
    if !format.is_vector_alu() || is_rdna2 && !format.is_short() {
        return None;
    }
    match words.get(*source_slots(format).0.first()?, 9) {
        SDWA if is_rdna2 => Some((Form::Sdwa, false)),
        DPP16 => Some((Form::Dpp, false)),
        mark if mark == DPP8 || mark == DPP8 + 1 => Some((Form::Dpp8, mark != DPP8)),
        _ => None,
    }
}

fn further_words(format: Format, generation: Generation, words: &Words) -> usize {
    match (format, generation) {
        (Format::Mimg, Generation::Rdna2) => words.get(1, 2) as usize,
        (Format::Mimg, Generation::Rdna3) => words.get(0, 1) as usize,
        _ => extension(format, generation, words).is_some().into(),
    }
}

struct Decoder {
    generation: Generation,
    wave: Wave,
    frame: &'static Frame,
    words: Words,
    count: usize,
    literal: u32,
}

impl Decoder {
    /// The length by the format alone. In some formats an opcode may imply a literal.
    fn length(&self) -> Option<usize> {
        let format = self.frame.format;
        let (positions, width) = source_slots(format);
        let has_literal = positions.iter().any(|&position| self.words.get(position, width) == LITERAL.into());
        let may_imply_literal = matches!(format, Format::Sop2 | Format::Sopk | Format::Vop2 | Format::Vopd);
        (has_literal || !may_imply_literal).then_some(4 * (self.count + usize::from(has_literal)))
    }

    fn instruction(&self) -> Option<Instruction> {
        let mut unread = Words::default();
        let mut instruction = if self.frame.format == Format::Vopd {
            let partner = Some(Box::new(self.with_operands(self.dual_half(1)?, &mut unread)?));
            Instruction { partner, ..self.with_operands(self.dual_half(0)?, &mut unread)? }
        } else {
            self.with_operands(self.without_operands()?, &mut unread)?
        };
        // Any other bit that we would not write may mean something that we do not know.
        let (ours, count) = instruction.words()?;
        instruction.filler = Words(std::array::from_fn(|index| ours.0[index] ^ self.words.0[index]));
        let is_understood = instruction.filler.0.iter().zip(unread.0).all(|(filler, unread)| filler & !unread == 0);
        (is_understood && count == self.count).then_some(instruction)
    }

    fn blank(&self, opcode: Opcode, form: Form) -> Instruction {
        let mut instruction = Instruction::new(opcode, &[], &[]).on(self.generation);
        instruction.modifiers.form = form;
        instruction
    }

    fn dual_half(&self, index: usize) -> Option<Instruction> {
        let (position, width) = DUAL_OPCODES[index];
        let &(_, opcode) = DUAL.iter().find(|(code, _)| *code == self.words.get(position, width))?;
        Some(self.blank(opcode, [Form::DualX, Form::DualY][index]))
    }

    fn without_operands(&self) -> Option<Instruction> {
        let pieces = self.frame.opcode.iter().rev();
        let mut code =
            pieces.fold(0, |code, &(position, width)| code << width | self.words.get(position, width)) as u16;
        let mut format = self.frame.format;
        let is_long = format == Format::Vop3 && Opcode::with_encoding(self.generation, format, code).is_none();
        if is_long {
            let &(short, start) = PROMOTED.iter().find(|(_, start)| code >= *start)?;
            (format, code) = (short, code - start);
        }
        let exec_bit = if format == Format::Vopc { code & writes_exec_bit(self.generation) } else { 0 };
        let opcode = Opcode::with_encoding(self.generation, format, code - exec_bit)?;
        let (form, fetches_inactive) = extension(self.frame.format, self.generation, &self.words).unwrap_or_default();
        let form = match form {
            Form::Native if is_long => Form::Long,
            Form::Dpp if is_long => Form::LongDpp,
            Form::Dpp8 if is_long => Form::LongDpp8,
            _ => form,
        };
        if form != Form::Native && (opcode.has(Trait::LiteralFactor) || opcode.has(Trait::LiteralAddend)) {
            return None;
        }
        let mut instruction = self.blank(opcode, form);
        instruction.modifiers[Field::WritesExec] = (exec_bit != 0).into();
        instruction.modifiers[Field::FetchInactive] = fetches_inactive.into();
        Some(instruction)
    }

    /// Fills in the fields and the operands, and marks the slots that turn out to be `unread`.
    fn with_operands(&self, mut instruction: Instruction, unread: &mut Words) -> Option<Instruction> {
        let format = self.frame.format;
        for (content, position, width) in slots(&instruction, format) {
            let value = self.words.get(position, width);
            match content {
                Content::Bits(field, first) => instruction.modifiers[field] |= (value as u8) << first,
                Content::Unsigned => instruction.modifiers.immediate = value as i32,
                Content::Signed => instruction.modifiers.immediate = (value as i32) << (32 - width) >> (32 - width),
                _ => {}
            }
        }
        self.imply_operands(&mut instruction);
        for (content, position, width) in slots(&instruction, format) {
            let (Content::Result(_, squeeze) | Content::Source(_, squeeze)) = content else { continue };
            let Some(operand) = instruction.slotted(content) else { continue };
            *operand = self.operand(self.words.get(position, width), squeeze, *operand)?;
            if let Some(bit) = instruction.half_selector(content, format)
                && let Some(Operand::Vector(register @ HIGH_HALF.., _)) = instruction.slotted(content)
            {
                *register -= HIGH_HALF;
                instruction.modifiers.set_bit(Field::OpSel, bit, true);
            }
        }
        self.size_operands(&mut instruction)?;
        for (content, position, width) in slots(&instruction, format) {
            let is_operand = matches!(content, Content::Result(..) | Content::Source(..));
            if matches!(content, Content::Ignored) || is_operand && instruction.slotted(content).is_none() {
                unread.put(position, width, u32::MAX);
            }
        }
        Some(instruction)
    }

    /// Gives each operand what it is if it has no slot.
    fn imply_operands(&self, instruction: &mut Instruction) {
        let implied = |declared: &Type| match declared {
            Type::Absent => Operand::Off,
            Type::Mask => Operand::Scalar(VCC, 1),
            _ => Operand::Literal(self.literal),
        };
        let opcode = instruction.opcode;
        instruction.results = [0, 1].map(|index| opcode.results().get(index).map_or(Operand::Off, implied));
        instruction.sources.extend(opcode.sources().iter().map(implied));
        if opcode.format() == Format::Mimg {
            let groups = instruction.address_groups(self.count > 2);
            instruction.sources.extend(groups.into_iter().map(|count| Operand::Vector(0, count)));
        }
    }

    fn operand(&self, value: u32, squeeze: Squeeze, implied: Operand) -> Option<Operand> {
        const VGPRS: u32 = 256;
        let code = match squeeze {
            Squeeze::Any => renumbered(value, self.generation),
            Squeeze::Vgpr => VGPRS + value,
            Squeeze::Aligned(dropped) => value << dropped,
            Squeeze::ScalarAt(position) => value + VGPRS * (1 - self.words.get(position, 1)),
            Squeeze::OtherBank(position) => VGPRS + 2 * value + 1 - self.words.get(position, 1),
            Squeeze::MaskOrVcc => value.checked_sub(0x80).unwrap_or(VCC.into()),
        };
        match (Operand::with_code(code as u16)?, implied) {
            (Operand::Literal(_), _) if !self.frame.format.is_scalar_alu() && !self.takes_vector_literal() => None,
            (Operand::Literal(_), _) => Some(Operand::Literal(self.literal)),
            (Operand::Vector(first, _), Operand::Vector(_, count)) => sized(Operand::Vector(first, 1), count),
            (operand, _) => Some(operand),
        }
    }

    fn takes_vector_literal(&self) -> bool {
        let format = self.frame.format;
        let has_room = format.is_short() || matches!(format, Format::Vop3 | Format::Vop3p | Format::Vopd);
        has_room && self.count == self.frame.words
    }

    /// Gives each register operand its count, and turns off those that the modifiers leave unused.
    fn size_operands(&self, instruction: &mut Instruction) -> Option<()> {
        let (opcode, modifiers) = (instruction.opcode, instruction.modifiers);
        let wave = if self.frame.format == Format::Vopd { Wave::W32 } else { self.wave };
        if modifiers.has(Field::WritesExec) {
            instruction.results[0] = Operand::Scalar(EXEC, 1);
        }
        for index in 0..opcode.results().len() {
            instruction.results[index] = sized(instruction.results[index], instruction.result_size(index, wave))?;
            if matches!(instruction.results[index], Operand::Inline(_) | Operand::Literal(_)) {
                return None;
            }
        }
        for (index, &source) in opcode.sources().iter().enumerate() {
            let channels = if modifiers.has(Field::Compressed) { 3 << (2 * index) } else { 1 << index };
            let unused = opcode == Opcode::exp && modifiers[Field::Channels] & channels == 0;
            let size = if unused { 0 } else { instruction.size_of(source, wave) };
            instruction.sources[index] = sized(instruction.sources[index], size)?;
        }
        Some(())
    }
}

impl Instruction {
    /// The operand that a slot holds, unless it is off.
    fn slotted(&mut self, content: Content) -> Option<&mut Operand> {
        let operand = match content {
            Content::Result(index, _) => self.results.get_mut(index),
            Content::Source(index, _) => self.sources.get_mut(index),
            _ => None,
        };
        operand.filter(|operand| **operand != Operand::Off)
    }
}

/// Fails if the registers would run past the end of their file.
fn sized(operand: Operand, size: u8) -> Option<Operand> {
    match operand {
        _ if size == 0 => Some(Operand::Off),
        Operand::Scalar(special @ (NULL | 127..), _) if size <= 2 => Some(Operand::Scalar(special, 1)),
        Operand::Scalar(first, _) => {
            let end = [VCC, TTMP, super::M0, NULL, 128].into_iter().find(|&end| first < end)?;
            (first + size <= end).then_some(Operand::Scalar(first, size))
        }
        Operand::Vector(first, _) => first.checked_add(size - 1).map(|_| Operand::Vector(first, size)),
        constant => Some(constant),
    }
}
