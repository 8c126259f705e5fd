//! Instructions that a mail program or an editor has wrapped.

use crate::{Cache, Cause, Kind, Salvage, Syntax};

/// Mesa's longest instructions take about so many lines of a commit message.
const MOST_LINES: usize = 6;

impl Syntax {
    /// If the line `first` and some after it are one instruction: how many lines that is, and their joined content.
    pub fn rejoin(&self, text: &str, first: usize, cache: &Cache) -> Option<(usize, String)> {
        let (head, rest) = self.lines.get(first..)?.split_first()?;
        let may_continue = |line: &&crate::Line| match &self.statement(line).kind {
            Kind::Broken(broken) => {
                matches!(broken.salvage, Salvage::Nothing | Salvage::Instruction(_))
                    && broken.error.cause != Cause::TooLong
            }
            kind => matches!(kind, Kind::Elision),
        };
        let next = rest.first().filter(may_continue)?.content(text);
        let lacks_its_end = match &self.statement(head).kind {
            Kind::Instruction(_) if next.starts_with(['(', ',']) => false,
            Kind::Broken(broken) if matches!(broken.salvage, Salvage::Instruction(_)) => {
                broken.error.cause == Cause::Mistake && head.content(text).ends_with(',')
            }
            _ => return None,
        };
        let (mut joined, mut longest) = (head.content(text).to_owned(), None);
        for (line, count) in rest.iter().take_while(may_continue).zip(2..=MOST_LINES) {
            if joined.contains("//") || line.content(text).contains(" = ") && !joined.contains("load_const") {
                break;
            }
            joined = format!("{joined} {}", line.content(text));
            let statement = cache.statement(&joined);
            let reads = match &statement.kind {
                Kind::Instruction(_) => statement.note(&joined).is_none(),
                Kind::Broken(broken) if lacks_its_end && longest.is_none() => {
                    matches!(broken.error.cause, Cause::Ellipsis | Cause::Shorthand)
                }
                _ => false,
            };
            if reads {
                longest = Some((count, joined.clone()));
            }
        }
        longest
    }
}
