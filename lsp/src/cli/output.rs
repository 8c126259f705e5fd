//! Writing results. Text from a file must not be able to command the terminal that shows it.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Failure, Outcome, Status, is_standard_stream, progress};

/// Whether a terminal would obey the character, or reorder the line by it, and not just show it.
fn commands_terminal(character: char) -> bool {
    let is_bidirectional =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_bidirectional || character.is_control() && !matches!(character, '\n' | '\t')
}

/// The text with each such character spelled out as `\u001b`. Within a string of JSON, that keeps its meaning.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(commands_terminal) {
        return text.into();
    }
    let mut spelled = String::new();
    for (offset, character) in text.char_indices() {
        if commands_terminal(character) && !text[offset..].starts_with("\r\n") {
            _ = write!(spelled, "\\u{:04x}", u32::from(character));
        } else {
            spelled.push(character);
        }
    }
    spelled.into()
}

/// Writes a report.
pub(super) fn print(report: impl AsRef<str>) -> Outcome {
    print_to(io::stdout(), inert(report.as_ref()).as_bytes())
}

/// What `--format json` prints for one file or answer.
pub(super) fn json_line(answer: &impl Serialize) -> String {
    inert(&serde_json::to_string(answer).expect("strings and numbers serialize")).into_owned() + "\n"
}

/// Features count each `line` from 0, as LSP does.
pub(super) fn with_lines_from_one(json: Value) -> Value {
    let field = |(name, value): (String, Value)| match value.as_u64() {
        Some(line) if name == "line" => (name, json!(line + 1)),
        _ => (name, with_lines_from_one(value)),
    };
    match json {
        Value::Array(items) => items.into_iter().map(with_lines_from_one).collect(),
        Value::Object(fields) => fields.into_iter().map(field).collect(),
        other => other,
    }
}

/// Writes the user's own text. A file or a pipe gets every character of it.
pub(super) fn print_source(text: &str) -> Outcome {
    if io::stdout().is_terminal() { print(text) } else { print_to(io::stdout(), text.as_bytes()) }
}

pub(super) fn print_to(mut stream: impl Write, output: &[u8]) -> Outcome {
    match progress::paused(|| stream.write_all(output).and_then(|()| stream.flush())) {
        // After a broken pipe the reader has what it wanted, as with `| head`, and the exit status must still be true.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::BadCall(format!("cannot write the output: {error}")))
        }
        _ => Ok(Status::Fine),
    }
}

/// Writes a result to the file that the call names.
pub(super) fn write_file(path: &Path, contents: &[u8]) -> Outcome {
    if is_standard_stream(path) {
        return print_to(io::stdout(), contents);
    }
    let written = std::fs::write(path, contents).map(|()| Status::Fine);
    written.map_err(|error| Failure::BadCall(format!("cannot write {}: {error}", path.display())))
}

/// Refuses an `output` that is the file `input`, by any name.
pub(super) fn protect(input: &Path, output: &Path) -> Result<(), Failure> {
    // Opening a pipe to compare it would wait for its other end.
    if is_standard_stream(output) || !output.is_file() {
        return Ok(());
    }
    let input = match input {
        _ if is_standard_stream(input) => same_file::Handle::stdin(),
        _ if input.is_file() => same_file::Handle::from_path(input),
        _ => return Ok(()),
    };
    match (input, same_file::Handle::from_path(output)) {
        (Ok(read), Ok(written)) if read == written => {
            Err(Failure::BadCall(format!("{} is the input, and writing to it would lose it", output.display())))
        }
        _ => Ok(()),
    }
}

#[test]
fn only_what_commands_a_terminal_is_spelled_out() {
    assert_eq!(inert("a\u{1b}[2J\u{9b}\u{202e}\u{7f}\ré\t\r\n"), "a\\u001b[2J\\u009b\\u202e\\u007f\\u000dé\t\r\n");
}
