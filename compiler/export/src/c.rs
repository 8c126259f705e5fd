//! The few pieces of C that a shader is described with.

use std::fmt::{self, Write};

/// An integer constant: enumerators and a number, joined by `|`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub(crate) names: Vec<String>,
    pub(crate) number: i128,
    /// The enum to cast to. C++ takes nothing but a single enumerator without one.
    pub(crate) cast: Option<String>,
    pub(crate) style: Style,
}

/// How a test spells a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Style {
    #[default]
    Decimal,
    Hex,
    Bool,
}

impl Constant {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { names: vec![name.into()], ..Self::default() }
    }

    pub(crate) fn flags(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn number(number: impl Into<i128>) -> Self {
        Self { number: number.into(), ..Self::default() }
    }

    pub(crate) fn mask(bits: impl Into<i128>) -> Self {
        Self { style: Style::Hex, ..Self::number(bits) }
    }

    pub(crate) fn bool(value: bool) -> Self {
        Self { style: Style::Bool, ..Self::number(value) }
    }

    pub(crate) fn cast_to(self, enumeration: impl Into<String>) -> Self {
        Self { cast: Some(enumeration.into()), ..self }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.names.is_empty() && self.number == 0
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = self.names.clone();
        if terms.is_empty() || self.number != 0 {
            terms.push(match self.style {
                Style::Bool => (self.number != 0).to_string(),
                Style::Decimal if self.number <= i32::MAX.into() => self.number.to_string(),
                Style::Decimal | Style::Hex => format!("{:#x}", self.number),
            });
        }
        match (&self.cast, terms.as_slice()) {
            (Some(enumeration), [number]) if self.names.is_empty() => write!(f, "({enumeration}){number}"),
            (Some(enumeration), [_, _, ..]) => write!(f, "({enumeration})({})", terms.join(" | ")),
            _ => f.write_str(&terms.join(" | ")),
        }
    }
}

/// The assignment of a constant to a field, which may be a path such as `info.workgroup_size[0]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Setting {
    pub(crate) field: String,
    pub(crate) value: Constant,
}

/// The structs whose fields are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Record {
    Shader,
    Variable,
    Function,
    Parameter,
    Block,
    Loop,
    Alu,
    Tex,
    Deref,
    IoSemantics,
    Xfb,
    CooperativeMatrix,
}

impl Record {
    pub(crate) const ALL: [Self; 12] = [
        Self::Shader,
        Self::Variable,
        Self::Function,
        Self::Parameter,
        Self::Block,
        Self::Loop,
        Self::Alu,
        Self::Tex,
        Self::Deref,
        Self::IoSemantics,
        Self::Xfb,
        Self::CooperativeMatrix,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Shader => "nir_shader",
            Self::Variable => "nir_variable",
            Self::Function => "nir_function",
            Self::Parameter => "nir_parameter",
            Self::Block => "nir_block",
            Self::Loop => "nir_loop",
            Self::Alu => "nir_alu_instr",
            Self::Tex => "nir_tex_instr",
            Self::Deref => "nir_deref_instr",
            Self::IoSemantics => "nir_io_semantics",
            Self::Xfb => "nir_io_xfb",
            Self::CooperativeMatrix => "glsl_cmat_description",
        }
    }
}

/// A string literal that holds just `text`, whatever is in it.
pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            // Two question marks could start a trigraph.
            b'"' | b'\\' | b'?' => _ = write!(literal, "\\{}", char::from(byte)),
            b' '..=b'~' => literal.push(byte.into()),
            // An octal escape ends after three digits, where a hexadecimal one would take the next letter in.
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// A comment that holds `text` on one line, and that nothing in it can end.
pub(crate) fn comment(text: &str) -> String {
    let printable: String = text.chars().map(|it| if matches!(it, ' '..='~') { it } else { '?' }).collect();
    format!("/* {} */", printable.replace("*/", "* /").replace("/*", "/ *"))
}

/// The ASCII letters and digits of `text`, with one `_` for each run of anything else between them.
pub(crate) fn word(text: &str) -> String {
    let parts = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_dump_stays_text() {
        assert_eq!(string("a\"); exit(1); //\\\né1??/"), r#""a\"); exit(1); //\\\012\303\2511\?\?/""#);
        assert_eq!(comment("*/ exit(1); /*\\\n"), "/* * / exit(1); / *\\? */");
        assert_eq!(word("__conv(f1[9];é#0"), "conv_f1_9_0");
    }

    #[test]
    fn only_a_single_enumerator_needs_no_cast() {
        let spell = |names: &[&str]| Constant::flags(names.iter().map(|&it| it.into())).cast_to("e").to_string();
        assert_eq!([spell(&[]), spell(&["A"]), spell(&["A", "B"])], ["(e)0", "A", "(e)(A | B)"]);
    }
}
