//! What compiling a shader gives, whatever the target.

use std::fmt;

use nir_ir::{Shader, Source};

use crate::gaps::Record;
use crate::{Line, RegisterCounts};

#[derive(Clone, Debug, Default)]
pub struct Compilation {
    pub listing: Listing,
    /// Figures by name, in the order to show them. Every target has `instructions` and `code bytes`.
    pub statistics: Vec<(&'static str, u32)>,
    pub binary: Binary,
}

/// Machine code, and what a launch must know about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binary {
    pub code: Vec<u8>,
    /// A program that runs once before `code`, or nothing.
    pub preamble: Vec<u8>,
    /// Threads in a workgroup, in x, y and z.
    pub local_size: [u32; 3],
    /// Threads in a wave, if not the target's default.
    pub wave_size: Option<u32>,
}

/// Assembly text that knows where each line came from.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// What to call each of the counts in [`ListingLine::live`], such as `sgpr`. Later counts are not shown.
    pub register_names: Vec<&'static str>,
    pub lines: Vec<ListingLine>,
}

#[derive(Clone, Debug, Default)]
pub struct ListingLine {
    /// An instruction without indentation, a label ending in `:`, a directive starting with `.`, or a `;` comment.
    pub text: String,
    pub line: Line,
    /// The registers in use at an instruction. Empty on any other line but a gap.
    pub live: RegisterCounts,
}

impl Listing {
    pub fn push_instruction(&mut self, text: String, line: Line, live: RegisterCounts) {
        self.lines.push(ListingLine { text, line, live });
    }

    /// This listing with the line numbers of a document in which the shader starts at `first_line`.
    pub fn starting_at(mut self, first_line: u32) -> Self {
        for line in self.lines.iter_mut().filter_map(|entry| entry.line.as_mut()) {
            *line += first_line;
        }
        self
    }

    /// Appends a label, a directive or a comment.
    pub fn push_text(&mut self, text: impl Into<String>) {
        self.lines.push(ListingLine { text: text.into(), ..Default::default() });
    }
}

impl ListingLine {
    pub fn is_instruction(&self) -> bool {
        !(self.text.is_empty() || self.text.ends_with(':') || self.text.starts_with(['.', ';']))
    }
}

/// One line of text for each of [`Listing::lines`], with the NIR line and the live registers as a comment.
impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for entry in &self.lines {
            let line = entry.line.map(|line| format!("line {}", line + 1));
            let live = entry.live.iter().zip(&self.register_names).map(|(count, name)| format!("{count} {name}"));
            let notes: Vec<_> = line.into_iter().chain(live).collect();
            let indent = if entry.is_instruction() { "    " } else { "" };
            if notes.is_empty() {
                writeln!(f, "{indent}{}", entry.text)?;
            } else {
                writeln!(f, "{indent}{:<59} ; {}", entry.text, notes.join(", "))?;
            }
        }
        Ok(())
    }
}

/// The program after each stage. The default keeps nothing, and so costs nothing.
#[derive(Clone, Debug, Default)]
pub struct Stages {
    kept: Option<Vec<(String, Stage)>>,
    /// Set only while [`compile_partially`](crate::compile_partially) runs.
    pub(crate) gaps: Option<Record>,
}

#[derive(Clone, Debug)]
enum Stage {
    Nir(Box<Shader>),
    Machine(String),
}

impl Stages {
    pub fn recording() -> Self {
        Self { kept: Some(Vec::new()), gaps: None }
    }

    /// Keeps `program` under the heading `name`.
    pub fn record(&mut self, name: &str, program: &dyn fmt::Display) {
        if let Some(stages) = &mut self.kept {
            stages.push((name.into(), Stage::Machine(program.to_string())));
        }
    }

    pub(crate) fn record_nir(&mut self, name: &str, shader: &Shader) {
        if let Some(stages) = &mut self.kept {
            stages.push((name.into(), Stage::Nir(shader.clone().into())));
        }
    }

    /// All of them, with NIR in the style of the `source` that was compiled.
    pub fn print(&self, source: &Source) -> String {
        let print = |(name, stage): &(String, Stage)| match stage {
            Stage::Nir(shader) => format!("; ==== {name} ====\n{}\n", source.print_afresh(shader)),
            Stage::Machine(text) => format!("; ==== {name} ====\n{text}\n"),
        };
        self.kept.iter().flatten().map(print).collect()
    }
}
