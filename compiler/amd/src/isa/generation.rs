//! The generations of the instruction set, and how to tell which one a listing is for.

use super::{EXEC, Instruction, Role, TTMP, Type, Wave, decode};

/// A generation of AMD's graphics processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// `gfx1030`
    Rdna2,
    /// `gfx1100`
    Rdna3,
    /// `gfx1201`
    Rdna4,
}

/// So many instructions of a listing are enough to tell its generation.
const SAMPLE: usize = 256;

impl Generation {
    /// Oldest first.
    pub const ALL: [Self; 3] = [Self::Rdna2, Self::Rdna3, Self::Rdna4];

    /// The name of the target.
    pub fn name(self) -> &'static str {
        ["gfx1030", "gfx1100", "gfx1201"][self as usize]
    }

    /// The generation of the target with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|generation| generation.name() == name)
    }

    /// The generation of a listing, given the bytes and the text of each instruction. The text may be empty.
    ///
    /// It is the one that decodes the most, and spells them as the text does. Of equals it is the oldest.
    pub fn of(lines: &[(&[u8], &str)]) -> Option<Self> {
        let lines = &lines[..lines.len().min(SAMPLE)];
        let agreement = |generation| lines.iter().filter(|&&line| agrees(line, generation)).count();
        let (best, generation) =
            Self::ALL.into_iter().rev().map(|generation| (agreement(generation), generation)).max_by_key(|it| it.0)?;
        (2 * best > lines.len()).then_some(generation)
    }

    /// The lanes of a wave, if the listing shows it by its lane masks. See [`Self::of`] for `lines`.
    pub fn wave_size(self, lines: &[(&[u8], &str)]) -> Option<u32> {
        Wave::of(lines, self).map(Wave::lanes)
    }
}

/// Whether a line decodes, to what its text says.
fn agrees((bytes, text): (&[u8], &str), generation: Generation) -> bool {
    let Ok((instruction, length)) = decode(bytes, generation, Wave::W32) else { return false };
    let reads_ids = instruction.sources.iter().any(|source| source.registers().contains(&(u16::from(TTMP) + 9)));
    let is_form = |suffix| matches!(suffix, "" | "_e32" | "_e64" | "_sdwa" | "_dpp" | "_e64_dpp");
    let mnemonic = text.split_whitespace().next();
    let spelled_alike = mnemonic.is_none_or(|theirs| theirs.strip_prefix(&*instruction.name()).is_some_and(is_form));
    let plausible = length == bytes.len() && (generation == Generation::Rdna4 || !reads_ids);
    plausible && spelled_alike
}

impl Wave {
    pub(crate) fn of(lines: &[(&[u8], &str)], generation: Generation) -> Option<Self> {
        let certain = lines.iter().find_map(|&(bytes, text)| {
            let shows = |wave| decode(bytes, generation, wave).is_ok_and(|(it, _)| it.suits(wave, text));
            match [Self::W32, Self::W64].map(shows) {
                [true, false] => Some(Self::W32),
                [false, true] => Some(Self::W64),
                _ => None,
            }
        });
        // Otherwise, how much of exec the scalar ALU handles.
        certain.or_else(|| {
            let instructions = lines.iter().filter_map(|(bytes, _)| decode(bytes, generation, Self::W32).ok());
            let scalar = instructions.filter(|(it, _)| it.opcode.format().is_scalar_alu());
            let operands = scalar.flat_map(|(it, _)| [it.results[0], it.source(0), it.source(1)]);
            let end = operands.map(|it| it.registers().end).filter(|&end| end > EXEC.into() && end <= 128).max()?;
            Some(if end == 128 { Self::W64 } else { Self::W32 })
        })
    }
}

impl Instruction {
    /// Whether this instruction, with this text, is a sign of the wave size that it was decoded for.
    fn suits(&self, wave: Wave, text: &str) -> bool {
        if self.partner.is_some() {
            return wave == Wave::W32;
        }
        if self.opcode.role() == Role::SetsExec {
            return self.opcode.results()[0].bits() == wave.lanes();
        }
        let results = self.results.iter().zip(self.opcode.results());
        let mut operands = results.chain(self.sources.iter().zip(self.opcode.sources()));
        let mask = operands.find(|(_, declared)| **declared == Type::Mask).map(|(mask, _)| mask.to_string());
        mask.is_some_and(|mask| text.split([' ', '\t', ',']).any(|word| word == mask))
    }
}
