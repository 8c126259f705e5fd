//! The machine code that a driver prints after a shader. Any line may have a logger's prefix.
//!
//! ```text
//!     s_movk_i32 s3, 0x8000        ; b0038000                    ACO
//!    8: 2e0100002c060000       shl      r0, ^r0, 6               Asahi
//! ```

mod asahi;
pub(crate) mod radeonsi;

use std::collections::BTreeMap;
use std::ops::Range;

use nir_ir::ops::Vendor;

use crate::{log, statistics};

/// ACO pads with no more than a few cache lines.
const MAX_REPEATS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub vendor: Vendor,
    /// The shader's code, and then Asahi's preamble if it has one. None is empty.
    pub programs: Vec<Vec<ListedInstruction>>,
    /// What is left of `= p_startpgm` in ACO's own IR.
    pub arguments: Option<String>,
    pub constant_data: Option<Vec<u8>>,
    /// The statements of the first dump of Asahi's own IR for the main program.
    pub backend_ir: Vec<String>,
    /// Whether it is also the code of the shader before.
    pub is_merged: bool,
    /// Whether it is one of radeonsi's [variants](radeonsi::Variant).
    pub is_variant: bool,
    /// Whether it also has code that was compiled apart from the shader: a prolog, an epilog or the previous stage.
    pub has_other_parts: bool,
    /// The first line that belongs in a program but lacks its bytes, or follows a gap.
    pub broken_line: Option<usize>,
    /// The names of ACO's blocks and of radeonsi's parts, by their lines.
    labels: BTreeMap<usize, String>,
    /// What RADV calls the stage.
    pub(crate) title: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedInstruction {
    /// Counting from 0 in the text that was read.
    pub line: usize,
    /// In bytes. A preamble's follow those of the main program.
    pub offset: u32,
    pub text: String,
    pub bytes: Vec<u8>,
}

impl Listing {
    /// `text` is what a log has after a shader, up to the next one. `None` if it has no code with bytes.
    pub fn read(text: &str) -> Option<Self> {
        let mut listing = Self::empty();
        listing.arguments = log::arguments(text).map(String::from);
        listing.constant_data = log::constant_data(text);
        listing.read_radv(text);
        if listing.programs.is_empty() {
            (listing.vendor, listing.broken_line) = (Vendor::Agx, None);
            listing.read_asahi(text);
        }
        listing.finish()
    }

    fn empty() -> Self {
        Self {
            vendor: Vendor::Amd,
            programs: Vec::new(),
            arguments: None,
            constant_data: None,
            backend_ir: Vec::new(),
            is_merged: false,
            is_variant: false,
            has_other_parts: false,
            broken_line: None,
            labels: BTreeMap::new(),
            title: String::new(),
        }
    }

    /// Gives the instructions their offsets, if there are any.
    fn finish(mut self) -> Option<Self> {
        let mut offset = 0;
        for instruction in self.programs.iter_mut().flatten() {
            instruction.offset = offset;
            offset += instruction.bytes.len() as u32;
        }
        (!self.programs.is_empty()).then_some(self)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &ListedInstruction> {
        self.programs.iter().flatten()
    }

    /// Those of the program at that place among [`Self::programs`], or none.
    pub fn bytes(&self, program: usize) -> Vec<u8> {
        self.programs.get(program).into_iter().flatten().flat_map(|it| it.bytes.iter().copied()).collect()
    }

    /// The labels on those lines.
    pub fn labels_between(&self, lines: Range<usize>) -> impl Iterator<Item = &str> {
        self.labels.range(lines).map(|(_, label)| label.as_str())
    }

    /// Whether `line` is an instruction of a listing that [`Self::read`] takes.
    pub fn is_instruction(line: &str) -> bool {
        aco_instruction(0, line).is_some() || asahi::instruction(0, line).is_some()
    }

    fn read_radv(&mut self, text: &str) {
        let mut title = "";
        let mut lines = text.lines().enumerate();
        // The title names the stages: `Vertex Shader as LS + Tessellation Control Shader`.
        for (_, line) in lines.by_ref() {
            if let Some(prefix) = line.trim_end().strip_suffix("disasm:") {
                self.title = title.get(prefix.len()..).unwrap_or_default().into();
                break;
            }
            title = line;
        }
        self.is_merged = self.title.contains(" + ");
        self.read_amd_code(lines);
    }

    fn read_amd_code<'a>(&mut self, lines: impl Iterator<Item = (usize, &'a str)>) {
        let mut code = Vec::<ListedInstruction>::new();
        for (number, line) in lines.take_while(|(_, line)| !line.contains(statistics::OPENING)) {
            if let Some(instruction) = aco_instruction(number, line) {
                code.push(instruction);
            } else if let Some((count, last)) = repeats(line).zip(code.last().cloned()) {
                code.extend(std::iter::repeat_n(ListedInstruction { line: number, ..last }, count));
            } else if let Some(label) = label(line).or_else(|| radeonsi::part_named(line)) {
                self.labels.insert(number, label.into());
            } else if line.contains('\t') {
                self.broken_line.get_or_insert(number);
            }
        }
        self.programs.extend((!code.is_empty()).then_some(code));
    }
}

fn aco_instruction(number: usize, line: &str) -> Option<ListedInstruction> {
    let (text, words) = line.rsplit_once(';').filter(|(text, words)| text.ends_with(' ') && words.starts_with(' '))?;
    let mut bytes = Vec::new();
    for word in words.split_whitespace() {
        bytes.extend(u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 8)?.to_le_bytes());
    }
    let text = text.rsplit_once('\t').map_or(text, |(_, text)| text).trim().to_owned();
    (!bytes.is_empty()).then_some(ListedInstruction { line: number, offset: 0, text, bytes })
}

fn label(line: &str) -> Option<&str> {
    let label = line.split_whitespace().next_back()?.strip_suffix(':')?;
    label.strip_prefix("BB")?.parse::<u32>().ok().and(Some(label))
}

fn repeats(line: &str) -> Option<usize> {
    let (count, _) = line.split_once("(then repeated ")?.1.split_once(" times)")?;
    count.parse().ok().filter(|&count| count <= MAX_REPEATS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(listing: &Listing) -> Vec<Vec<usize>> {
        listing.programs.iter().map(|program| program.iter().map(|it| it.bytes.len()).collect()).collect()
    }

    #[test]
    fn acos_code_is_read_behind_a_prefix() {
        let text = "E: A as LS + B\r\nE: disasm:\r\nE: BB0:\r\nE: \ts_nop 0    ; bf800000\r\nE: \t(then repeated 2 times)\r\n\
            E: \ts_mov_b32 s0, 0x100   ; be8003ff 00000100\r\nE: \ts_endpgm  ; bf81";
        let listing = Listing::read(text).unwrap();
        assert_eq!((sizes(&listing), listing.is_merged, listing.broken_line), (vec![vec![4, 4, 4, 8]], true, Some(6)));
        assert_eq!((listing.programs[0][0].text.as_str(), listing.programs[0][0].bytes[3]), ("s_nop 0", 0xbf));
    }

    #[test]
    fn asahis_preamble_starts_at_zero_again() {
        let listing = Listing::read("   0: 3800     wait a\n   2: 8800   stop\nblock0 {\n   0: 8800   stop\n").unwrap();
        assert_eq!((listing.vendor, sizes(&listing)), (Vendor::Agx, vec![vec![2, 2], vec![2]]));
        assert_eq!(Listing::read("   0: 3800   wait a\n   4: 8800   stop\n").unwrap().broken_line, Some(1));
        assert_eq!(Listing::read("SGPRs: 108\nHash: 4136796295\n"), None);
    }
}
