//! radeonsi prints a shader's NIR when it compiles it, and its code only when a draw needs it, often after other shaders.
//!
//! ```text
//! SHADER KEY
//!   source_blake3 = {0x90fd48a4, ...}      whose code it is
//!   opt.prefer_mono = 0                    whether it was compiled anew for this key
//! Pixel Shader:
//! Shader main disassembly:                 between a prolog or the previous stage, and an epilog
//! *** SHADER STATS ***
//! ```

use std::ops::Range;

use super::Listing;
use crate::{log, statistics};

pub(crate) const KEY_HEADING: &str = "SHADER KEY";
const MAIN_PART: &str = "main";

/// The code that radeonsi made of a shader for one state of the pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The first word of the hash in its shader's header.
    pub source_hash: u32,
    /// Whether its NIR was compiled and printed for it alone. Other variants share the NIR of one main part.
    pub is_monolithic: bool,
    /// From its key to the end of its statistics, counting from 0 in the text that was searched.
    pub lines: Range<usize>,
}

impl Variant {
    /// Those in what a log has between two shaders.
    pub fn all_in(text: &str) -> Vec<Self> {
        if !text.contains(KEY_HEADING) {
            return Vec::new();
        }
        let lines: Vec<_> = text.lines().collect();
        let starts: Vec<_> = (0..lines.len()).filter(|&number| lines[number].contains(KEY_HEADING)).collect();
        let ends = starts.iter().skip(1).copied().chain([lines.len()]);
        starts.iter().zip(ends).filter_map(|(&start, end)| Self::read(&lines[start..end], start)).collect()
    }

    fn read(lines: &[&str], start: usize) -> Option<Self> {
        let key = &lines[..lines.iter().position(|line| part_named(line).is_some())?];
        // A geometry shader's copy shader has its key, but other NIR.
        if key.last()?.contains("GS Copy Shader") {
            return None;
        }
        let hash =
            key.iter().find_map(|line| line.split_once(" = {0x").filter(|(name, _)| name.contains("source_")))?.1;
        let length = lines.iter().position(|line| line.contains(statistics::CLOSING)).map_or(lines.len(), |it| it + 1);
        Some(Self {
            source_hash: u32::from_str_radix(hash.split_once(',')?.0, 16).ok()?,
            is_monolithic: key.iter().any(|line| specializes(line)),
            lines: start..start + length,
        })
    }
}

/// Whether it sets one of the key's `mono` or `opt` fields.
fn specializes(line: &str) -> bool {
    let Some((name, value)) = line.split_once(" = ") else { return false };
    let group = name.split_whitespace().next_back().and_then(|field| field.split('.').next());
    matches!(group, Some("mono" | "opt")) && value.contains(|digit: char| digit.is_ascii_hexdigit() && digit != '0')
}

/// The part whose code follows this line.
pub(super) fn part_named(line: &str) -> Option<&str> {
    Some(line.trim_end().strip_suffix(" disassembly:")?.rsplit_once("Shader ")?.1)
}

impl Listing {
    /// Reads the text of a [`Variant`]. `after_nir` is what the log has after its shader, up to the next one.
    pub fn read_variant(text: &str, after_nir: &str) -> Option<Self> {
        let mut listing = Self::empty();
        listing.arguments = arguments(after_nir);
        listing.constant_data = log::constant_data(text);
        listing.is_variant = true;
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| part_named(line).is_none()).peekable();
        let title = text.lines().nth(lines.peek()?.0.checked_sub(1)?)?;
        // These always run in one program with the stage before.
        listing.is_merged = title.contains("Tessellation Control Shader") || title.contains("Geometry Shader");
        listing.has_other_parts = text.lines().filter_map(part_named).any(|part| part != MAIN_PART);
        listing.read_amd_code(lines);
        listing.finish()
    }
}

/// Several threads may print ACO's IR at once. Unless their arguments agree, it is not known which are this shader's.
fn arguments(after_nir: &str) -> Option<String> {
    let own_lines = after_nir.lines().take_while(|line| !line.contains(KEY_HEADING));
    let mut printed = own_lines.filter_map(log::arguments);
    let first = printed.next()?;
    printed.all(|other| other == first).then(|| first.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIANT: &str = "SHADER KEY\n  source_blake3 = {0x0000abcd, 0x00000001}\n  epilog.alpha_func = 7\n  \
        mono.vs.fix_fetch = {0, 0}\n  opt.kill_outputs = 0x0\n\nPixel Shader:\nShader main disassembly:\n BB0:\n\
        \ts_nop 0    ; bf800000\nShader epilog disassembly:\n BB0:\n\ts_endpgm    ; bf810000\n\n*** SHADER STATS ***\n\
        Code Size: 8 bytes\n********************\n\nAfter RA:\n\ts_endpgm\n";

    #[test]
    fn a_key_tells_the_shader_and_whether_it_was_compiled_anew() {
        let text = format!("other\n{VARIANT}{}", VARIANT.replace("0x0\n", "0xc0\n")).replace('\n', "\r\nE: ");
        let variant = |is_monolithic, lines| Variant { source_hash: 0xabcd, is_monolithic, lines };
        assert_eq!(Variant::all_in(&text), [variant(false, 1..18), variant(true, 21..38)]);
    }

    #[test]
    fn the_parts_are_one_program() {
        let listing = Listing::read_variant(VARIANT, "s1: %1:s[0] = p_startpgm\n").unwrap();
        assert_eq!((listing.bytes(0).len(), listing.broken_line, listing.has_other_parts), (8, None, true));
        assert_eq!(listing.labels_between(10..12).collect::<Vec<_>>(), ["epilog", "BB0"]);
        assert_eq!(listing.arguments.as_deref(), Some("s1: %1:s[0]"));
    }

    #[test]
    fn arguments_that_may_be_another_shaders_are_not_taken() {
        assert_eq!(arguments("s1: %1:s[0] = p_startpgm\nv1: %1:v[0] = p_startpgm\n"), None);
    }
}
