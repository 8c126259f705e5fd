//! `nir-lsp fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::input::{Input, Pick};
use super::output::print_source;
use super::{Failure, Outcome, Status, is_standard_stream, print, worst_of};
use crate::features::formatting;

/// Lay out shaders as Mesa does. Only white space changes
#[derive(clap::Args)]
pub(super) struct Fmt {
    /// Name the files that would change, and exit with 1 if there are any
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Change the files in place
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    pick: Pick,
    /// Dumps or logs; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Fmt {
    pub(super) fn run(self) -> Outcome {
        worst_of(self.files.iter().map(|path| self.format(path)))
    }

    fn format(&self, path: &Path) -> Outcome {
        let input = Input::read(path)?;
        let of_shaders = input.for_each_shader(self.pick, |index| {
            let edits = formatting::of_shader(&input.document, index);
            edits.map_err(|broken| Failure::Refused(format!("{}:{}: {}", input.name, broken.line + 1, broken.message)))
        })?;
        let edits: Vec<_> = of_shaders.into_iter().flatten().collect();
        let is_in_place = self.write && !is_standard_stream(path);
        if edits.is_empty() && (self.check || is_in_place) {
            Ok(Status::Fine)
        } else if self.check {
            print(format!("{} is not formatted\n", input.name)).and(Ok(Status::Faulty))
        } else if is_in_place {
            write(&input, path, &input.edited(Pick::ALL, &edits)?)
        } else {
            print_source(&input.edited(self.pick, &edits)?)
        }
    }
}

fn write(input: &Input, path: &Path, text: &str) -> Outcome {
    if input.is_lossy {
        return Err(Failure::Refused(format!(
            "{} has bytes that are not text, which writing it would lose",
            input.name
        )));
    }
    let written = replace(path, &encode(input, text)).map(|()| Status::Fine);
    written.map_err(|error| Failure::BadCall(format!("cannot write {}: {error}", input.name)))
}

/// `text` as the file was encoded.
fn encode(input: &Input, text: &str) -> Vec<u8> {
    let marked = || format!("\u{feff}{text}");
    match input.marked_as {
        None => text.into(),
        Some(encoding) if encoding == UTF_16LE => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(encoding) if encoding == UTF_16BE => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Some(_) => marked().into(),
    }
}

/// Replaces a file's contents all at once, keeping its permissions and any link to it.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(contents)?;
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
