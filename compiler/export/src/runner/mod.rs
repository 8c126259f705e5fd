//! A small C program that builds a shader in Mesa's own library, validates it, and makes one call on it.
//!
//! The shader is the program's input, and no part of its source. So one executable serves every shader, and nothing
//! from a dump is ever compiled. `runner.c` lists the commands of that input, and says what it prints.

mod input;

use std::fmt::Write;

pub use self::input::{Input, input};
use crate::Headers;
use crate::c::Record;

const INITIALIZER: &str = include_str!("../initializer.c");
const RUNNER: &str = include_str!("runner.c");

/// Changes with our part of the program, for the key of a cache.
pub const FINGERPRINT: &str = concat!(include_str!("../initializer.c"), include_str!("runner.c"));

/// The part of the program that is the same for every call.
pub fn main_source(headers: &Headers) -> String {
    let mut source = String::from(Headers::INCLUDES);
    source += "\n#define ENUMERATORS(X) \\\n";
    for name in headers.enumerators() {
        _ = writeln!(source, "   X({name}) \\");
    }
    source += "\n#define RECORDS(X) \\\n";
    let records = || Record::ALL.into_iter().filter(|&record| headers.fields(record).next().is_some());
    for record in records() {
        _ = writeln!(source, "   X({}) \\", record.name());
    }
    for record in records() {
        _ = writeln!(source, "\n#define FIELDS_OF_{}(X) \\", record.name());
        for path in headers.fields(record) {
            source += &field(path).unwrap_or_default();
        }
    }
    if headers.has_function("nir_validate_ssa_dominance") {
        source += "\n#define HAS_DOMINANCE_CHECK\n";
    }
    if headers.has_member(Record::Parameter, "name") {
        source += "\n#define HAS_PARAMETER_NAMES\n";
    }
    source + "\n" + INITIALIZER + "#line 1 \"runner.c\"\n" + RUNNER
}

/// `X(name, whether the subscripts i and j are in bounds, the field)`. No field that is set has a third subscript.
fn field(path: &str) -> Option<String> {
    let mut pieces = path.split("[]");
    let (mut place, mut is_within) = (format!("it->{}", pieces.next()?), String::from("true"));
    for (position, piece) in pieces.enumerate() {
        let subscript = ["i", "j"].get(position)?;
        _ = write!(is_within, " && {subscript} < ARRAY_SIZE({place})");
        _ = write!(place, "[{subscript}]{piece}");
    }
    Some(format!("   X(\"{path}\", {is_within}, {place}) \\\n"))
}

/// The part that holds the user's own C: statements on `nir`, and values for fields of `nir_shader_compiler_options`.
/// The result has Mesa's `div` and `con` marks only if the call speaks of divergence.
pub fn call_source(call: &str, options: &[(String, String)]) -> String {
    let mut source = String::from(Headers::INCLUDES);
    source += "\nvoid set_options(nir_shader_compiler_options *options);\nvoid make_call(nir_shader *nir);\n";
    _ = writeln!(source, "const bool prints_divergence = {};", call.contains("divergence"));
    source += "\nvoid\nset_options(nir_shader_compiler_options *options)\n{\n";
    for (field, value) in options {
        _ = writeln!(source, "#line 1 \"option\"\noptions->{field} = {value};");
    }
    source + &format!("}}\n\nvoid\nmake_call(nir_shader *nir)\n{{\n#line 1 \"call\"\n{call}\n;}}\n")
}

/// What the program printed, as far as it came.
#[derive(Debug, PartialEq, Eq)]
pub enum Output<'a> {
    /// It stopped while it made the instructions.
    NotBuilt,
    /// It stopped in `nir_validate`, which printed that, before the call.
    NotValid {
        report: &'a str,
    },
    /// It stopped in the call.
    NotReturned,
    /// It stopped in `nir_validate`, after the call.
    MadeInvalid {
        report: &'a str,
    },
    Done {
        before: &'a str,
        after: &'a str,
    },
}

impl<'a> Output<'a> {
    pub fn read(printed: &'a str) -> Self {
        match printed.split('\0').collect::<Vec<_>>()[..] {
            [] | [_] => Self::NotBuilt,
            [_, report] => Self::NotValid { report },
            [_, _, _] => Self::NotReturned,
            [_, _, _, report] => Self::MadeInvalid { report },
            [_, before, _, after, ..] => Self::Done { before, after },
        }
    }
}
