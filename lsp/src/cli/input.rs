//! Reading a file that a command names, and picking a shader from it.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use nir_ir::count;
use nir_ir::ops::Tables;
use rayon::prelude::*;

use super::{Failure, is_standard_stream, progress};
use crate::document::{Document, Shader};
use crate::features::edits::{self, Edit};
use crate::features::problem::Problem;
use crate::features::{diagnostics, passes};
use crate::file;

/// Those of `--mesa`, which holds for every file of the call.
static TABLES: OnceLock<Tables> = OnceLock::new();

pub(super) fn read_with(tables: Tables) {
    _ = TABLES.set(tables);
}

pub(super) fn tables() -> Tables {
    TABLES.get().copied().unwrap_or_default()
}

pub(super) struct Input {
    /// How messages name the file.
    pub(super) name: String,
    pub(super) document: Document,
    /// The encoding that a byte-order mark gave.
    pub(super) marked_as: Option<&'static Encoding>,
    /// Some bytes were not text, and stand as U+FFFD.
    pub(super) is_lossy: bool,
}

/// The flag of the commands that can work on one shader of a log.
#[derive(clap::Args, Clone, Copy)]
pub(super) struct Pick {
    /// The shader of a log to work on, counting from 1
    #[arg(long, value_name = "N")]
    pub(super) shader: Option<NonZeroUsize>,
}

impl Pick {
    pub(super) const ALL: Self = Self { shader: None };
}

/// The flag of the commands that compare two shaders.
#[derive(clap::Args)]
pub(super) struct PickPair {
    /// The shader of a log to work on, counting from 1. Give two numbers to pick another in B than in A
    #[arg(long, value_name = "N[,M]", value_delimiter = ',')]
    pub(super) shader: Vec<NonZeroUsize>,
}

impl PickPair {
    pub(super) fn sides(&self) -> Result<[Pick; 2], Failure> {
        if self.shader.len() > 2 {
            return Err(Failure::BadCall("--shader takes one or two numbers".into()));
        }
        Ok([self.shader.first(), self.shader.last()].map(|number| Pick { shader: number.copied() }))
    }
}

/// Two files, which are read once if they are the same.
pub(super) struct Inputs(Input, Option<Input>);

impl Inputs {
    pub(super) fn read(a: &Path, b: &Path) -> Result<Self, Failure> {
        Ok(Self(Input::read(a)?, (b != a).then(|| Input::read(b)).transpose()?))
    }

    pub(super) fn sides(&self) -> [&Input; 2] {
        [&self.0, self.1.as_ref().unwrap_or(&self.0)]
    }

    pub(super) fn valid_shaders(&self, pick: &PickPair) -> Result<[Shader; 2], Failure> {
        let ([first, second], [a, b]) = (self.sides(), pick.sides()?);
        Ok([first.valid_shader(a)?, second.valid_shader(b)?])
    }
}

/// The place among the entries of that file's shader `number`.
pub(super) fn index_of(file: &str, document: &Document, number: NonZeroUsize) -> Result<usize, Failure> {
    match document.entries().len() {
        shaders if number.get() <= shaders => Ok(number.get() - 1),
        shaders => {
            Err(Failure::BadCall(format!("{file} has {}, so there is no shader {number}", count(shaders, "shader"))))
        }
    }
}

/// The bytes of a file, or of standard input for `-`.
pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = if is_standard_stream(path) {
        progress::paused(|| file::read_from(std::io::stdin(), 0))
    } else {
        file::read(path)
    };
    read.map_err(|error| Failure::BadCall(format!("cannot read {}: {error}", path.display())))
}

impl Input {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        Ok(Self::decode(path, &read_bytes(path)?))
    }

    pub(super) fn decode(path: &Path, bytes: &[u8]) -> Self {
        let (text, _, is_lossy) = UTF_8.decode(bytes);
        let marked_as = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Self {
            name: path.display().to_string(),
            document: Document::new(&text).with_tables(tables()),
            marked_as,
            is_lossy,
        }
    }

    /// The places among the document's entries of the picked shader, or else of all. There is at least one.
    pub(super) fn picked(&self, pick: Pick) -> Result<Range<usize>, Failure> {
        if let Some(none) = diagnostics::without_shaders(&self.document) {
            return Err(Failure::Refused(format!("{}: {}", self.name, none.message)));
        }
        match pick.shader {
            None => Ok(0..self.document.entries().len()),
            Some(number) => index_of(&self.name, &self.document, number).map(|index| index..index + 1),
        }
    }

    /// Runs `job` on the place of each picked shader, on all cores. Of several failures, the first in the text counts.
    pub(super) fn for_each_shader<T: Send>(
        &self,
        pick: Pick,
        job: impl Fn(usize) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let picked = self.picked(pick)?;
        progress::expect(picked.len());
        let results: Vec<_> = picked.into_par_iter().map(&job).inspect(|_| progress::advance()).collect();
        results.into_iter().collect()
    }

    /// The picked shader, or else the whole text, after `edits` within it.
    pub(super) fn edited(&self, pick: Pick, edits: &[Edit]) -> Result<String, Failure> {
        let text = self.document.text();
        let range = match pick.shader {
            Some(_) => self.document.entries()[self.picked(pick)?.start].range.clone(),
            None => 0..text.len_bytes(),
        };
        Ok(edits::apply(text, range, edits))
    }

    /// The one shader to work on.
    pub(super) fn shader(&self, pick: Pick) -> Result<Shader, Failure> {
        let picked = self.picked(pick)?;
        let shader = self.document.shader(picked.start).filter(|_| picked.len() == 1);
        shader.ok_or_else(|| {
            Failure::BadCall(format!("{} has {} shaders: pick one with --shader N", self.name, picked.len()))
        })
    }

    /// Likewise, if it has no errors.
    pub(super) fn valid_shader(&self, pick: Pick) -> Result<Shader, Failure> {
        let shader = self.shader(pick)?;
        passes::require_valid(&shader).map_err(|refusal| self.refuse(&shader, refusal.line, refusal.reason))?;
        Ok(shader)
    }

    /// The shader that has that line of the file, counting from 1. It must be among those picked.
    pub(super) fn shader_with_line(&self, pick: Pick, line: NonZeroUsize) -> Result<Shader, Failure> {
        let (picked, text) = (self.picked(pick)?, self.document.text());
        let start = text.try_line_to_byte(line.get() - 1).ok().filter(|&start| start < text.len_bytes());
        let start = start.ok_or_else(|| Failure::BadCall(format!("{} has no line {line}", self.name)))?;
        self.document.shader_at(start).filter(|shader| picked.contains(&shader.index)).ok_or_else(|| {
            let which = pick.shader.map_or("any shader".into(), |number| format!("shader {number}"));
            Failure::BadCall(format!("line {line} of {} is not in {which}", self.name))
        })
    }

    pub(super) fn refuse_for(&self, Problem { message, line }: Problem) -> Failure {
        let line = line.map(|line| format!(":{}", line + 1)).unwrap_or_default();
        Failure::Refused(format!("{}{line}: {message}", self.name))
    }

    /// A failure at a line of `shader`, counted from its start.
    pub(super) fn refuse(&self, shader: &Shader, line: Option<u32>, reason: impl std::fmt::Display) -> Failure {
        Failure::Refused(format!("{}: {reason}", self.place(shader, line)))
    }

    /// `file:line`
    pub(super) fn place(&self, shader: &Shader, line: Option<u32>) -> String {
        line.map_or_else(
            || self.name.clone(),
            |line| format!("{}:{}", self.name, shader.first_line + line as usize + 1),
        )
    }
}
