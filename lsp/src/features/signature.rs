//! The signature of the instruction that is being typed, and which source the cursor is in.
//!
//! ```text
//! 32 %3 = ishl %1, ▏       ishl(int, «uint32») -> int
//! ```

use std::ops::Range;

use nir_ir::Shape;
use nir_ir::ops::{AluInfo, AluSignature, Components, IntrinsicInfo, IntrinsicSignature, ResultBits, TexOp, TexSource};

use super::typed::{Caret, Form, items, open_lists};
use crate::document::Document;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub(crate) label: String,
    /// Where each source is in `label`.
    pub(crate) parameters: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Help {
    /// Newest first, where releases differ. Never empty.
    pub(crate) signatures: Vec<Signature>,
    pub(crate) description: Option<&'static str>,
    /// The source that the cursor is in. It may be past the last.
    pub(crate) position: usize,
}

pub(crate) fn help(document: &Document, offset: usize) -> Option<Help> {
    let caret = Caret::at(document, offset)?;
    let typed = Some(caret.typed()).filter(|typed| !typed.arguments.is_empty())?;
    let mut position = items(typed.arguments).len() - 1;
    let (mut signatures, description): (Vec<_>, _) = match typed.form {
        Form::Intrinsic => {
            let intrinsic = document.tables().intrinsic(typed.opcode)?;
            let [sources] = open_lists(typed.arguments)?[..] else { return None };
            position = items(sources).len() - 1;
            let signatures = intrinsic.signatures.iter().map(|known| Signature::of_intrinsic(intrinsic, known));
            (signatures.collect(), intrinsic.description)
        }
        Form::Texture => {
            let op = TexOp::from_name(typed.opcode)?;
            (vec![Signature::of_texture(op)], op.description())
        }
        Form::Plain if typed.opcode == "call" => {
            let (name, _) = typed.arguments.trim_start().split_once(' ')?;
            let callee = caret.shader.ir().functions.values().find(|function| function.name == name)?;
            (vec![Signature::of_function(name, callee.params.as_ref()?)], None)
        }
        Form::Plain => {
            let op = document.tables().alu(typed.opcode)?;
            (op.signatures.iter().map(|known| Signature::of_alu(op, known)).collect(), op.description)
        }
    };
    let mut seen = std::collections::HashSet::new();
    signatures.retain(|signature| seen.insert(signature.label.clone()));
    Some(Help { signatures, description, position })
}

impl Signature {
    fn new(name: &str, sources: impl IntoIterator<Item = impl ToString>, result: Option<String>) -> Self {
        let (mut label, mut parameters) = (format!("{name}("), Vec::new());
        for source in sources {
            label += if parameters.is_empty() { "" } else { ", " };
            let start = label.len();
            label += &source.to_string();
            parameters.push(start..label.len());
        }
        label += &result.map_or(")".into(), |result| format!(") -> {result}"));
        Self { label, parameters }
    }

    pub(super) fn of_alu(op: AluInfo, signature: &AluSignature) -> Self {
        // The descriptions call the sources by these letters.
        let sources = ('a'..).zip(signature.inputs).map(|(name, input)| format!("{name}: {input}"));
        Self::new(op.name, sources, Some(signature.output.to_string()))
    }

    pub(super) fn of_intrinsic(intrinsic: IntrinsicInfo, signature: &IntrinsicSignature) -> Self {
        let components = |components: &Components| match components {
            Components::Fixed(1) => "scalar".into(),
            Components::Fixed(count) => format!("vec{count}"),
            Components::Variable => "vecN".into(),
            Components::Unchecked => "any".to_string(),
        };
        let bits = match signature.result_bits {
            ResultBits::Any => String::new(),
            ResultBits::OneOf(sizes) => {
                format!(", {}-bit", sizes.iter().map(u8::to_string).collect::<Vec<_>>().join("/"))
            }
            ResultBits::OfSource(position) => format!(", as wide as source {position}"),
        };
        let result = signature.result.map(|result| format!("{}{bits}", components(&result)));
        let mut sources: Vec<String> = signature.sources.iter().map(components).collect();
        for (source, name) in sources.iter_mut().zip(source_names(intrinsic, signature)) {
            *source = format!("{name}: {source}");
        }
        Self::new(&format!("@{}", intrinsic.name), sources, result)
    }

    pub(super) fn of_texture(op: TexOp) -> Self {
        let usual = usual_sources(op).iter().map(|source| source.name());
        Self::new(op.name(), usual.chain(["…"]), None)
    }

    pub(super) fn of_function(name: &str, parameters: &[Shape]) -> Self {
        Self::new(
            name,
            parameters.iter().map(|size| if size.is_known() { size.to_string() } else { "any".into() }),
            None,
        )
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|range| &self.label[range.clone()])
    }

    /// The name of each source, or its type if it has none.
    pub(super) fn source_names(&self) -> impl Iterator<Item = &str> {
        self.sources().map(|source| source.split_once(": ").map_or(source, |(name, _)| name))
    }
}

/// As the description lists them, in the form `(value, lane)`, or else by their roles. Empty if the table has neither.
/// A checkout's comment lists them as `src[] = { value, lane }`.
fn source_names(info: IntrinsicInfo, signature: &IntrinsicSignature) -> Vec<&'static str> {
    let Some(intrinsic) = info.built_in else {
        let list = info.description.and_then(|text| Some(text.split_once("src[] = {")?.1.split_once('}')?.0));
        let names = list.map(|list| list.split(',').map(str::trim).collect::<Vec<_>>());
        return names.filter(|names| names.len() == signature.sources.len()).unwrap_or_default();
    };
    let lists = intrinsic.description().unwrap_or_default().split(" (").skip(1);
    let mut lists = lists.filter_map(|rest| Some(rest.split_once(").")?.0.split(", ").collect::<Vec<_>>()));
    let described = lists.find(|names| names.len() == signature.sources.len());
    described.unwrap_or_else(|| intrinsic.source_roles().iter().map(|role| role.name()).collect())
}

/// What a texture operation reads, besides the texture and the sampler. It may have others, in any order.
pub(super) fn usual_sources(op: TexOp) -> &'static [TexSource] {
    use TexSource::{bias, coord, ddx, ddy, lod, ms_index};
    match op {
        TexOp::tex | TexOp::tg4 | TexOp::lod | TexOp::samples_identical => &[coord],
        TexOp::txb => &[coord, bias],
        TexOp::txl | TexOp::txf => &[coord, lod],
        TexOp::txd => &[coord, ddx, ddy],
        TexOp::txf_ms => &[coord, ms_index],
        TexOp::txs => &[lod],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::with_cursor;

    fn show(line: &str) -> String {
        let (document, offset) =
            with_cursor(&format!("decl_function f (32x2, 1)\nimpl main {{\nblock b0:\n{line}\nblock b1:\n}}\n"));
        let Some(Help { signatures, position, .. }) = help(&document, offset) else { return "none".into() };
        let show_one = |signature: &Signature| format!("{} {:?}", signature.label, signature.sources().nth(position));
        signatures.iter().map(show_one).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn the_source_under_the_cursor_is_marked() {
        let lines = [
            "32 %3 = ishl %1 (0x1, 0x2).x, $0",
            "vec1 32 ssa_3 = ishl ssa$0_1, ssa_2",
            "32 %3 = @ssbo_atomic (%0 (0x0), %1, $0",
            "intrinsic store_deref (ssa_1, $0) (wrmask=x /*1*/)",
            "32x4 %3 = (float32)txl %1 (coord), $0",
            "call f %1, $0",
        ];
        expect![[r#"
            ishl(a: int, b: uint32) -> int Some("b: uint32")
            ishl(a: int, b: uint32) -> int Some("a: int")
            @ssbo_atomic(buffer: any, offset: scalar, value: vecN) -> vecN Some("value: vecN") | @ssbo_atomic(buffer: any, offset: scalar, value: scalar) -> scalar Some("value: scalar")
            @store_deref(deref: any, value: vecN) Some("value: vecN")
            txl(coord, lod, …) Some("lod")
            f(32x2, 1) Some("1")"#]].assert_eq(&lines.map(show).join("\n"));
    }

    #[test]
    fn nothing_elsewhere() {
        for line in ["32 %3 = ishl$0", "32 %3 = unheard_of $0", "@store_deref (%1, %2) ($0", "32 %3 = ineg %1 // $0"] {
            assert_eq!(show(line), "none", "{line}");
        }
    }
}
