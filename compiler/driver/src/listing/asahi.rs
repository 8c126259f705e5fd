//! What Asahi prints for the main program and then for the preamble: three dumps of its own IR, and the code.

use std::borrow::Cow;

use super::{ListedInstruction, Listing};

const DUMP_START: &str = "block0 {";
const STATEMENT_INDENT: &str = "   ";

impl Listing {
    pub(super) fn read_asahi(&mut self, text: &str) {
        // The width of a logger's prefix, and the number of instructions that the last dump announces.
        let (mut dumps, mut margin, mut announced) = (0, 0, 0_usize);
        let (mut length, mut last_line) = (0, None);
        for (number, line) in without_statistics(text) {
            if let Some((offset, instruction)) = instruction(number, &line) {
                if offset == 0 || self.programs.is_empty() {
                    self.programs.push(Vec::new());
                    length = 0;
                }
                if offset != length {
                    self.broken_line.get_or_insert(number);
                }
                (length, last_line) = (length + instruction.bytes.len(), Some(number));
                announced = announced.saturating_sub(1);
                self.programs.last_mut().into_iter().for_each(|program| program.push(instruction.clone()));
            } else if let Some(prefix) = line.trim_end().strip_suffix(DUMP_START) {
                self.require_announced(announced, last_line.take());
                (dumps, margin, announced) = (dumps + 1, prefix.len(), 0);
            } else if let Some(statement) = line.get(margin..).and_then(|it| it.strip_prefix(STATEMENT_INDENT))
                && dumps > 0
                && last_line.is_none()
                && !statement.trim().is_empty()
            {
                self.backend_ir.extend((dumps == 1).then(|| statement.trim().to_owned()));
                announced += usize::from(!statement.starts_with("export "));
            }
        }
        self.require_announced(announced, last_line);
    }

    /// A fragment shader has no `stop`, so only the dump before it tells that its code is whole.
    fn require_announced(&mut self, missing: usize, last_line: Option<usize>) {
        self.broken_line = self.broken_line.or(last_line.filter(|_| missing > 0));
    }
}

/// The lines with their numbers. Statistics go to standard error, and land wherever standard output was last flushed.
fn without_statistics(text: &str) -> Vec<(usize, Cow<'_, str>)> {
    let (mut lines, mut start) = (Vec::new(), None::<(usize, String)>);
    for (number, line) in text.lines().enumerate() {
        let statistics = line.split_once(" shader: ").filter(|(_, figures)| figures.contains(" instrs, "));
        match statistics.map(|(before, _)| before.trim_end_matches(|it: char| it.is_ascii_uppercase())) {
            Some("") => {}
            Some(before) => drop(start.get_or_insert_with(|| (number, before.to_owned()))),
            None => lines.push(match start.take() {
                Some((first, before)) => (first, Cow::Owned(before + line)),
                None => (number, Cow::Borrowed(line)),
            }),
        }
    }
    lines.extend(start.map(|(number, before)| (number, Cow::Owned(before))));
    lines
}

/// With its offset in its program.
pub(super) fn instruction(number: usize, line: &str) -> Option<(usize, ListedInstruction)> {
    line.match_indices(": ").find_map(|(colon, separator)| {
        let offset = usize::from_str_radix(line[..colon].split_whitespace().next_back()?, 16).ok()?;
        let (digits, text) = line[colon + separator.len()..].split_once(' ')?;
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let bytes: Vec<u8> = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?;
        let text = text.trim().to_owned();
        (bytes.len() >= 2 && text.starts_with(char::is_alphabetic))
            .then_some((offset, ListedInstruction { line: number, offset: 0, text, bytes }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMPS: &str = "block0 {\n   5 = fmul u15, 78\n   export 5, #0x8\n}\n\nblock0 {\n   wait #0x0\n   stop \n   export r4, #0x8\n}\n\n";
    const CODE: &str = "   0: 3800     wait a\n   2: 8800     stop\n";

    fn summary(text: &str) -> (Vec<Vec<u8>>, Vec<String>, Option<usize>) {
        let listing = Listing::read(text).unwrap();
        (listing.programs.concat().into_iter().map(|it| it.bytes).collect(), listing.backend_ir, listing.broken_line)
    }

    #[test]
    fn statistics_may_land_anywhere() {
        let whole = [DUMPS, CODE].concat();
        let statements = vec!["5 = fmul u15, 78".into(), "export 5, #0x8".into()];
        assert_eq!(summary(&whole), (vec![vec![0x38, 0], vec![0x88, 0]], statements, None));
        for at in 0..=whole.len() {
            let statistics = "TCS shader: 8 instrs, 1 alu\nFS shader: 2 instrs, 0 alu\n";
            assert_eq!(summary(&[&whole[..at], statistics, &whole[at..]].concat()), summary(&whole), "{at}");
        }
    }

    #[test]
    fn a_prefix_changes_nothing() {
        let whole = [DUMPS, CODE].concat();
        assert_eq!(
            summary(&whole.lines().map(|line| format!("I MESA: {line}\r\n")).collect::<String>()),
            summary(&whole)
        );
    }

    #[test]
    fn code_that_is_shorter_than_its_dump_is_broken() {
        assert_eq!(summary(&[DUMPS, "   0: 3800     wait a\n"].concat()).2, Some(11));
        assert_eq!(summary(&[DUMPS, "   0: 3800     wait a\n", DUMPS, CODE].concat()).2, Some(11));
    }
}
