//! The dump of Asahi's own IR, as far as it tells where constants went.
//!
//! ```text
//!    5 = fmul u15, 78
//!    if_icmp 18, u11, #0x555590c4b100, n=1
//! ```
//!
//! In the first dump the instructions are still in the NIR's order, and a value that the NIR has keeps its number.

use crate::isa::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Value(u32),
    Uniform(Span),
    Immediate(Option<u32>),
    Other,
}

/// What an instruction is, where that decides how its sources line up with the NIR's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Add,
    Collect,
    Split,
    Export,
    If,
    Texture,
    ImageLoad,
    ImageWrite,
    DeviceStore,
    LocalStore,
    StackStore,
    Other,
}

pub(super) struct Statement {
    pub results: Vec<u32>,
    pub kind: Kind,
    pub saturates: bool,
    pub sources: Vec<Source>,
}

impl Statement {
    pub(super) fn parse(line: &str) -> Self {
        let (results, rest) = line.trim().split_once(" = ").unwrap_or(("", line.trim()));
        let (name, sources) = rest.split_once(' ').unwrap_or((rest, ""));
        let sources: Vec<_> = sources.split(", ").map(Source::parse).collect();
        let kind = match name {
            "iadd" => Kind::Add,
            "collect" => Kind::Collect,
            "split" => Kind::Split,
            "export" => Kind::Export,
            // A loop starts with one that always holds.
            "if_fcmp" if matches!(sources[..], [Source::Immediate(_), Source::Immediate(_), ..]) => Kind::Other,
            "if_icmp" | "if_fcmp" => Kind::If,
            "texture_sample" | "texture_load" => Kind::Texture,
            "image_load" => Kind::ImageLoad,
            "image_write" => Kind::ImageWrite,
            "device_store" => Kind::DeviceStore,
            "local_store" => Kind::LocalStore,
            "stack_store" => Kind::StackStore,
            _ => Kind::Other,
        };
        Self {
            results: results.split(", ").filter_map(value).collect(),
            kind,
            saturates: name.ends_with(".sat"),
            sources,
        }
    }
}

/// A letter after the number gives its size.
fn value(text: &str) -> Option<u32> {
    text.trim_end_matches(['h', 'd']).parse().ok()
}

impl Source {
    fn parse(text: &str) -> Self {
        let (name, _modifiers) = text.split_once('.').unwrap_or((text, ""));
        if let Some(number) = name.strip_prefix('#') {
            return Self::Immediate(number.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()));
        }
        uniform(name).map(Self::Uniform).or(value(name).map(Self::Value)).unwrap_or(Self::Other)
    }
}

/// `u4`, `u4l`, `u4h` or `u4:u5`.
fn uniform(text: &str) -> Option<Span> {
    let text = text.strip_prefix('u')?;
    let (number, suffix) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let first = 2 * u16::from(number.parse::<u8>().ok()?);
    Some(match suffix {
        "" => Span { first, halves: 2 },
        "l" => Span { first, halves: 1 },
        "h" => Span { first: first + 1, halves: 1 },
        _ => suffix.starts_with(":u").then_some(Span { first, halves: 4 })?,
    })
}
