//! From typed syntax to the IR.
//!
//! `variables` and `functions` read the declarations, and `attributes` the header. `extent` finds where a body ends and
//! whether it is whole, `body` builds its blocks, `alu` and `instruction` its instructions, `values` resolves their names,
//! and `desugar` spells out what the `ssa_5` syntax folds into one line. `array_index`, `inputs` and `release` recover what
//! the text only implies. `informal`, `sizeless` and `literal_operands` are for text that people have edited. `spare` holds the
//! memory of the version before an edit, and `reread` patches that version where one line will do.

mod alu;
mod array_index;
mod attributes;
mod body;
mod desugar;
mod extent;
mod functions;
mod informal;
mod inputs;
mod instruction;
mod literal_operands;
mod numbered;
mod release;
mod reread;
mod sizeless;
mod spare;
mod values;
mod variables;

use std::cell::OnceCell;

pub use self::extent::MAX_NESTING;
use nir_syntax::{Broken, Kind, Salvage, Size};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(crate) use numbered::Numbered;
pub(crate) use release::OLDEST_KNOWN;
pub(crate) use reread::Reread;
pub use spare::Spare;

use crate::ops::{HeaderKey, Tables};
use crate::source::{Line, SourceMap, Text};
use crate::types::TypeTable;
use crate::{Diagnostic, Header, Indices, Modes, Shader, Shape};

/// The highest number of a value, register or block.
pub(crate) const MAX_NUMBER: u32 = i32::MAX as u32;

/// How many spaces are tried as the end of a name. With no bound, a long line would take quadratic time.
const MOST_WORDS: usize = 16;

struct Reader<'a> {
    text: &'a Text,
    shader: Shader,
    map: SourceMap,
    findings: Vec<Diagnostic>,
    spare: Spare,
    /// By the shape of the line.
    alu_forms: Vec<Option<alu::AluForm>>,
    /// The lists of indices that were read with no warning, by their intrinsic and their text.
    clean_indices: FxHashMap<(attributes::Owner, &'a str), Indices>,
    types: TypeTable,
    /// The name in each `decl_function`, which may come after a call. Few shaders need them.
    declared_functions: OnceCell<FxHashSet<SmolStr>>,
    /// The text stops inside a function.
    is_cut_off: bool,
    /// Some declarations may be missing or unreadable, so a name that lacks one is no error.
    may_lack_declarations: bool,
    has_broken_lines: bool,
    has_informal_lines: bool,
    /// Some line is `...`.
    has_elision: bool,
    /// What is being read claims to be complete, so it must be as Mesa prints it.
    is_strict: bool,
}

pub(crate) fn read(
    text: &Text,
    is_cut_off: bool,
    tables: Tables,
    spare: Spare,
) -> (Shader, SourceMap, Vec<Diagnostic>) {
    let mut reader = Reader::new(text, is_cut_off, tables, spare);
    reader.map.items = reader.spare.items(text.line_count() as usize);
    let mut index = 0;
    while index < text.line_count() {
        index = reader.read_top_level(text.line(index));
    }
    reader.resolve_namesakes();
    reader.report_undeclared_functions();
    reader.shader.entry_point = reader.shader.find_entry_point();
    (reader.shader, reader.map, reader.findings)
}

impl<'a> Reader<'a> {
    fn new(text: &'a Text, is_cut_off: bool, tables: Tables, spare: Spare) -> Self {
        let has =
            |is_wanted: fn(&Kind) -> bool| text.syntax.statements.iter().any(|statement| is_wanted(&statement.kind));
        let has_elision = has(|kind| matches!(kind, Kind::Elision));
        // Global variables come before the first `impl`, so only there can `...` hide one.
        let preface = text.lines(0..text.line_count()).map(|line| &line.statement.kind);
        let mut preface = preface.take_while(|kind| !matches!(kind, Kind::Impl { .. }));
        let may_lack_declarations = has_elision && preface.any(|kind| matches!(kind, Kind::Elision))
            || has(|kind| matches!(kind, Kind::Broken(Broken { salvage: Salvage::Declaration(_), .. })));
        let of_each_shape = text.line_of_each_shape();
        let header = Header::printed_by(release::possible_releases(&of_each_shape));
        Self {
            text,
            shader: Shader { header, tables, ..Shader::default() },
            map: SourceMap::default(),
            findings: Vec::new(),
            spare,
            alu_forms: vec![None; text.syntax.statements.len()],
            clean_indices: FxHashMap::default(),
            types: TypeTable::default(),
            declared_functions: OnceCell::new(),
            is_cut_off,
            may_lack_declarations,
            has_broken_lines: has(|kind| matches!(kind, Kind::Broken(_))),
            has_informal_lines: informal::has_informal_lines(&of_each_shape),
            has_elision,
            is_strict: has(|kind| matches!(kind, Kind::Header { .. })) && !has_elision && !is_cut_off,
        }
    }

    /// Reads what starts at `line`, and returns the line after it.
    fn read_top_level(&mut self, line: Line) -> u32 {
        match &line.statement.kind {
            Kind::Header { key, value } => self.read_header(line, *key, *value),
            Kind::Function(declaration) => self.declare_function(line, declaration),
            Kind::Struct { name } => return self.declare_struct(line, *name),
            _ if extent::starts_body(self.text, line) => return self.read_body(line),
            _ => {
                self.report_if_broken(line);
                if let Some(var) = self.declare_variable(line, Modes::SHADER_TEMP) {
                    self.map.globals.insert(self.shader.variables[var].name.clone(), var);
                    self.shader.globals.push(var);
                }
            }
        }
        self.report_note(line);
        line.index + 1
    }

    /// Whether the text claims to be a whole shader, so that all that it names must be declared.
    fn is_whole_shader(&self) -> bool {
        self.shader.header.has(HeaderKey::shader) && !self.may_lack_declarations
    }
}

/// The size, if NIR can have it.
#[inline(always)]
fn read_size(line: Line, size: Size) -> Option<Shape> {
    let bits = match line.content.as_bytes()[size.bits.range()] {
        [b'3', b'2'] => 32,
        [b'1'] => 1,
        [b'1', b'6'] => 16,
        [b'6', b'4'] => 64,
        [b'8'] => 8,
        _ => return None,
    };
    let components = size.components.map_or(Some(1), |components| components.number(line.content))?;
    matches!(components, 1..=5 | 8 | 16).then_some(Shape::new(bits, components as u8))
}
