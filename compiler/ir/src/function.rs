//! A function, and what its `decl_function` means.

use std::fmt;

use smol_str::SmolStr;

use crate::attribute::{Decoded, parse_number};
use crate::{Body, Shape};

#[derive(Clone, Debug, Default)]
#[allow(clippy::disallowed_fields)]
pub struct Function {
    pub name: SmolStr,
    /// `None` without a `decl_function`. Before 25.0 that gives only the count, so the shapes are unknown.
    pub params: Option<Vec<Shape>>,
    /// The words in parentheses after the parameters, as written. [`Function::decoded_flags`] gives their meaning.
    pub flags: Vec<SmolStr>,
    pub body: Option<Body>,
    /// The line of its `decl_function`, counting from 0.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionFlag {
    NoInline,
    Inline,
    Exported,
    EntryPoint,
    /// Of an OpenCL kernel: `8x8x1`.
    WorkgroupSize([u32; 3]),
}

const WORDS: [(FunctionFlag, &str); 4] = [
    (FunctionFlag::NoInline, "noinline"),
    (FunctionFlag::Inline, "inline"),
    (FunctionFlag::Exported, "exported"),
    (FunctionFlag::EntryPoint, "entrypoint"),
];

#[allow(clippy::disallowed_fields)]
impl Function {
    pub fn decoded_flags(&self) -> impl Iterator<Item = Decoded<FunctionFlag>> {
        let decode =
            |word: &SmolStr| FunctionFlag::decode(word).map_or(Decoded::NotUnderstood(word.clone()), Decoded::Known);
        self.flags.iter().map(decode)
    }

    pub fn has_flag(&self, flag: FunctionFlag) -> bool {
        self.decoded_flags().any(|decoded| decoded == Decoded::Known(flag))
    }
}

impl FunctionFlag {
    fn decode(text: &str) -> Option<Self> {
        if let Some(&(flag, _)) = WORDS.iter().find(|(_, word)| *word == text) {
            return Some(flag);
        }
        let sizes: Vec<u32> = text.split('x').map(parse_number).collect::<Option<_>>()?;
        sizes.try_into().ok().map(Self::WorkgroupSize)
    }
}

impl fmt::Display for FunctionFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WorkgroupSize([x, y, z]) => write!(f, "{x}x{y}x{z}"),
            _ => WORDS.iter().filter(|(flag, _)| flag == self).try_for_each(|(_, word)| f.write_str(word)),
        }
    }
}

#[test]
fn flags_print_as_they_read() {
    let source = crate::Source::parse("decl_function f () (inline) (entrypoint) (8x4x1) (novel)\n").unwrap();
    let flags = source.shader().functions.values().flat_map(Function::decoded_flags);
    let spelled: Vec<String> = flags.map(|flag| flag.known().map_or("?".into(), |flag| flag.to_string())).collect();
    assert_eq!(spelled, ["inline", "entrypoint", "8x4x1", "?"]);
}
