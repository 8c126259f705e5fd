//! Listings that can only be shown.

use crate::listing::radeonsi::KEY_HEADING;

/// What ir3, NAK and Intel's compilers print before their code, and ACO before code that it has no bytes of.
const HEADINGS: [&str; 4] = ["Native code for ", "NAK IR", "disasm:", "After RA:"];

/// The code in `text` of a driver whose instructions are not known, without a logger's prefix.
pub fn foreign_listing(text: &str) -> Option<Vec<&str>> {
    // What follows one of radeonsi's keys may be any shader's.
    let text = text.split_once(KEY_HEADING).map_or(text, |(own, _)| own);
    let (start, prefix) = HEADINGS.iter().find_map(|heading| {
        text.lines().enumerate().find_map(|(number, line)| Some((number, line.split_once(heading)?.0)))
    })?;
    let lines = text.lines().skip(start).map(|line| line.strip_prefix(prefix).unwrap_or(line).trim_end());
    Some(lines.filter(|line| !line.is_empty()).collect())
}
