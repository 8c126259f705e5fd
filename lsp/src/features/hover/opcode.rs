//! Hover on an opcode, an intrinsic, an index or a texture source.

use std::ops::Range;

use nir_ir::Line;
use nir_ir::ops::{
    AluInfo, AluSignature, IntrinsicIndex, IntrinsicInfo, IntrinsicSignature, OpcodeInfo, Releases, Tables, TexOp,
    TexSource,
};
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

pub(super) fn describe(tables: Tables, line: Line, offset: usize) -> Option<(Range<usize>, Vec<String>)> {
    let Kind::Instruction(instruction) = &line.statement.kind else { return None };
    let is_at = |span: Span| (line.range(span).start..=line.range(span).end).contains(&offset);
    let name = line.text(instruction.opcode);
    let at_sign = Span { start: instruction.opcode.start.saturating_sub(1), ..instruction.opcode };
    let (span, paragraphs) = match &instruction.operation {
        Operation::Intrinsic { .. } if is_at(at_sign) => (instruction.opcode, intrinsic(tables.intrinsic(name)?)),
        Operation::Intrinsic { indices, .. } => index_at(tables, line, indices, is_at)?,
        Operation::Alu { .. } if is_at(instruction.opcode) => (instruction.opcode, alu(tables.alu(name)?)),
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
        Operation::Deref(deref) => index_at(tables, line, &deref.indices, is_at)?,
        _ => return None,
    };
    Some((line.range(span), paragraphs))
}

fn entry(kind: &str, name: &str, description: Option<&str>) -> Vec<String> {
    std::iter::once(format!("{kind} {}", markdown::code(name))).chain(description.map(String::from)).collect()
}

fn alu(op: AluInfo) -> Vec<String> {
    let is_commutative = op.built_in.map_or(op.signature().commutative, |op| op.is_commutative());
    let signature = |known: &AluSignature| (Signature::of_alu(op, known).label, known.releases);
    let properties = [
        (op.signature().output.components == 0, "per component"),
        (is_commutative && op.signature().inputs.len() == 2, "commutative"),
        (is_commutative && op.signature().inputs.len() > 2, "the first two sources commute"),
        (op.built_in.map_or(op.signature().associative, |op| op.is_associative()), "associative"),
    ];
    describe_opcode(op, signature, "ALU", &properties)
}

fn intrinsic(intrinsic: IntrinsicInfo) -> Vec<String> {
    let signature = |known: &IntrinsicSignature| (Signature::of_intrinsic(intrinsic, known).label, known.releases);
    let properties = [
        (intrinsic.can_eliminate(), "removed if unused"),
        (!intrinsic.can_eliminate(), "has side effects"),
        (intrinsic.can_reorder(), "can be reordered"),
        (intrinsic.is_subgroup_operation, "a subgroup operation"),
    ];
    describe_opcode(intrinsic, signature, "Intrinsic", &properties)
}

fn describe_opcode<Op, S>(
    info: OpcodeInfo<Op, S>,
    signature: impl Fn(&S) -> (String, Releases),
    kind: &str,
    properties: &[(bool, &str)],
) -> Vec<String> {
    let spell = |(text, releases)| (text, format!("Mesa {releases}"));
    let mut signatures: Vec<(String, String)> = info.signatures.iter().map(signature).map(spell).collect();
    if info.line.is_some() {
        let (own, _) = signatures.remove(0);
        signatures.retain(|(text, _)| *text != own);
        signatures.insert(0, (own, "your checkout".into()));
    }
    // Releases also differ in what is not shown here.
    if signatures.iter().all(|(text, _)| *text == signatures[0].0) {
        signatures.truncate(1);
    }
    let lines: Vec<String> = match signatures.as_slice() {
        [(only, _)] => vec![only.clone()],
        several => several.iter().map(|(text, whose)| format!("{text}  // {whose}")).collect(),
    };
    let properties = properties.iter().filter(|(holds, _)| *holds).map(|(_, text)| *text);
    let origin = info.built_in.is_none().then_some("from your checkout");
    let properties = std::iter::once(kind).chain(properties).chain(origin).collect::<Vec<_>>().join(" · ");
    [Some(markdown::block("text", &lines.join("\n"))), info.description.map(String::from), Some(properties)]
        .into_iter()
        .flatten()
        .collect()
}

fn index_at(
    tables: Tables,
    line: Line,
    indices: &[Index],
    is_at: impl Fn(Span) -> bool,
) -> Option<(Span, Vec<String>)> {
    let written = indices.iter().find(|index| is_at(index.span))?;
    let name = line.text(written.key);
    let Some(index) = IntrinsicIndex::from_name(name) else {
        let index = tables.index(name)?;
        let mut paragraphs = entry("Index", name, index.description);
        paragraphs.push(format!("{} · from your checkout", markdown::code(index.c_type)));
        return Some((written.span, paragraphs));
    };
    let mut paragraphs = entry("Index", index.name(), index.description());
    let words: Vec<&str> = line.text(written.value).split(['|', ' ', '=']).collect();
    let values = index.values().iter().filter(|value| words.contains(&value.name) && !value.description.is_empty());
    let values: Vec<String> = values.map(|value| format!("- `{}`: {}", value.name, value.description)).collect();
    paragraphs.extend((!values.is_empty()).then(|| values.join("\n")));
    Some((written.span, paragraphs))
}
