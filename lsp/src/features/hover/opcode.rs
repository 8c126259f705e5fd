//! Hover on an opcode, an intrinsic, an index or a texture source.

use std::ops::Range;

use nir_ir::Line;
use nir_ir::ops::{AluOp, AluSignature, Intrinsic, IntrinsicIndex, IntrinsicSignature, Releases, TexOp, TexSource};
use nir_syntax::{Index, Kind, Operation, Span};

use super::markdown;
use crate::features::signature::Signature;

/// The instructions that are not in the opcode tables.
const KEYWORDS: [(&str, &str); 15] = [
    ("load_const", "A constant. The first spelling gives its bits; the others are the same bits read as other types."),
    ("undefined", "A value that the compiler may choose freely."),
    ("phi", "The source of the predecessor that control came from. A block's phis all read before any of them writes."),
    ("deref_var", "A pointer to a variable: the root of a deref chain."),
    (
        "deref_array",
        "A pointer to an element of an array, a column of a matrix or a component of a vector. `[*]` is every element, for copies.",
    ),
    ("deref_ptr_as_array", "The parent pointer, moved by a whole number of its strides."),
    ("deref_struct", "A pointer to a field of a struct."),
    ("deref_cast", "A value taken as a pointer of this type and mode: the root of a deref chain."),
    ("call", "Runs a function. It reads its arguments with `@load_param`."),
    ("break", "Leaves the innermost loop."),
    ("continue", "Goes on to the innermost loop's continue construct, or else to its next iteration."),
    ("return", "Leaves the function."),
    ("halt", "Ends the invocation, from any depth of calls."),
    ("abort", "Ends the invocation with a fault."),
    ("goto", "Jumps to a block, in a function without ifs and loops."),
];

pub(super) fn describe(line: Line, offset: usize) -> Option<(Range<usize>, Vec<String>)> {
    let Kind::Instruction(instruction) = &line.statement.kind else { return None };
    let is_at = |span: Span| (line.range(span).start..=line.range(span).end).contains(&offset);
    let name = line.text(instruction.opcode);
    let at_sign = Span { start: instruction.opcode.start.saturating_sub(1), ..instruction.opcode };
    let (span, paragraphs) = match &instruction.operation {
        Operation::Intrinsic { .. } if is_at(at_sign) => (instruction.opcode, intrinsic(Intrinsic::from_name(name)?)),
        Operation::Intrinsic { indices, .. } => index_at(line, indices, is_at)?,
        Operation::Alu { .. } if is_at(instruction.opcode) => (instruction.opcode, alu(AluOp::from_name(name)?)),
        Operation::Texture(_) if is_at(instruction.opcode) => {
            (instruction.opcode, entry("Texture operation", name, TexOp::from_name(name)?.description()))
        }
        Operation::Texture(texture) => {
            let label = texture.sources.iter().map(|source| source.label).find(|&label| is_at(label))?;
            (label, entry("Texture source", line.text(label), TexSource::from_name(line.text(label))?.description()))
        }
        _ if is_at(instruction.opcode) => {
            let (_, description) = KEYWORDS.iter().find(|(keyword, _)| *keyword == name)?;
            (instruction.opcode, entry("Instruction", name, Some(description)))
        }
        Operation::Deref(deref) => index_at(line, &deref.indices, is_at)?,
        _ => return None,
    };
    Some((line.range(span), paragraphs))
}

fn entry(kind: &str, name: &str, description: Option<&str>) -> Vec<String> {
    std::iter::once(format!("{kind} {}", markdown::code(name))).chain(description.map(String::from)).collect()
}

fn alu(op: AluOp) -> Vec<String> {
    let signature = |known: &AluSignature| (Signature::of_alu(op, known).label, known.releases);
    let properties = [
        (op.signature().output.components == 0, "per component"),
        (op.is_commutative() && op.signature().inputs.len() == 2, "commutative"),
        (op.is_commutative() && op.signature().inputs.len() > 2, "the first two sources commute"),
        (op.is_associative(), "associative"),
    ];
    describe_opcode(op.signatures().iter().map(signature), op.description(), "ALU", &properties)
}

fn intrinsic(intrinsic: Intrinsic) -> Vec<String> {
    let signature = |known: &IntrinsicSignature| (Signature::of_intrinsic(intrinsic, known).label, known.releases);
    let properties = [
        (intrinsic.can_eliminate(), "removed if unused"),
        (!intrinsic.can_eliminate(), "has side effects"),
        (intrinsic.can_reorder(), "can be reordered"),
    ];
    describe_opcode(intrinsic.signatures().iter().map(signature), intrinsic.description(), "Intrinsic", &properties)
}

fn describe_opcode(
    signatures: impl Iterator<Item = (String, Releases)>,
    description: Option<&str>,
    kind: &str,
    properties: &[(bool, &str)],
) -> Vec<String> {
    let mut signatures: Vec<(String, Releases)> = signatures.collect();
    // Releases also differ in what is not shown here.
    if signatures.iter().all(|(text, _)| *text == signatures[0].0) {
        signatures.truncate(1);
    }
    let lines: Vec<String> = match signatures.as_slice() {
        [(only, _)] => vec![only.clone()],
        several => several.iter().map(|(text, releases)| format!("{text}  // Mesa {releases}")).collect(),
    };
    let properties = properties.iter().filter(|(holds, _)| *holds).map(|(_, text)| *text);
    let properties = std::iter::once(kind).chain(properties).collect::<Vec<_>>().join(" · ");
    [Some(markdown::block("text", &lines.join("\n"))), description.map(String::from), Some(properties)]
        .into_iter()
        .flatten()
        .collect()
}

fn index_at(line: Line, indices: &[Index], is_at: impl Fn(Span) -> bool) -> Option<(Span, Vec<String>)> {
    let written = indices.iter().find(|index| is_at(index.span))?;
    let index = IntrinsicIndex::from_name(line.text(written.key))?;
    let mut paragraphs = entry("Index", index.name(), index.description());
    let words: Vec<&str> = line.text(written.value).split(['|', ' ', '=']).collect();
    let values = index.values().iter().filter(|value| words.contains(&value.name) && !value.description.is_empty());
    let values: Vec<String> = values.map(|value| format!("- `{}`: {}", value.name, value.description)).collect();
    paragraphs.extend((!values.is_empty()).then(|| values.join("\n")));
    Some((written.span, paragraphs))
}
