//! `nir-lsp fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::input::{Input, Pick};
use super::{Failure, Outcome, for_each_file, print};
use crate::document::SHAPES;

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
        for_each_file(&self.files, |path| self.format(path))
    }

    fn format(&self, path: &Path) -> Result<bool, Failure> {
        let input = Input::read(path)?;
        let (text, picked) = (input.document.text(), input.picked(self.pick)?);
        let range = if self.pick.shader.is_some() {
            input.document.entries()[picked.start].range.clone()
        } else {
            0..text.len_bytes()
        };
        let before = String::from(text.byte_slice(range.clone()));
        let after = nir_syntax::format(&before, &SHAPES).map_err(|broken| {
            let line = text.byte_to_line(range.start) + broken.line + 1;
            Failure::Refused(format!("{}:{line}: {}", input.name, broken.message))
        })?;
        if self.check {
            if after != before {
                print(format!("{} is not formatted\n", input.name))?;
            }
            return Ok(after == before);
        }
        if !self.write || path == Path::new("-") {
            print(after)?;
        } else if after != before {
            if input.is_lossy {
                return Err(Failure::Refused(format!(
                    "{} has bytes that are not text, which writing it would lose",
                    input.name
                )));
            }
            let whole = format!("{}{after}{}", text.byte_slice(..range.start), text.byte_slice(range.end..));
            replace(path, &encode(&input, &whole))
                .map_err(|error| Failure::BadCall(format!("cannot write {}: {error}", input.name)))?;
        }
        Ok(true)
    }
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
    let permissions = path.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(contents)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
