//! Opcodes and keywords, with tab stops for their operands.

use nir_ir::Shape;
use nir_ir::ops::{Components, TexOp, TexSource};

use super::indices::Examples;
use super::{Completions, Context, Item, ItemKind, snippet, stops};
use crate::features::signature::{Signature, usual_sources};
use crate::features::typed::{Form, is_in_word};

/// The instructions with a result that are not in the opcode tables, each with the template of what follows it.
const DEFINING: [(&str, &str); 7] = [
    ("undefined", ""),
    ("phi", " «block»: «value», «block»: «value»"),
    ("deref_var", " &«variable»"),
    ("deref_array", " &(*«parent»)[«index»] («mode» «type»)"),
    ("deref_ptr_as_array", " &(*«parent»)[«index»] («mode» «type»)"),
    ("deref_struct", " &«parent»->«member» («mode» «type»)"),
    ("deref_cast", " («type» *)«pointer» («mode» «type»)  (ptr_stride=«0», align_mul=«0», align_offset=«0»)"),
];

impl Context<'_> {
    pub(super) fn opcodes(&self) -> Completions {
        let mut items = Vec::new();
        match (self.typed.form, self.typed.def) {
            (Form::Intrinsic, _) => items.extend(self.intrinsics()),
            (Form::Texture, _) => items.extend(self.textures()),
            (Form::Plain, None) => items.extend(self.statements().chain(self.intrinsics())),
            (Form::Plain, Some(shape)) => {
                items.push(self.keyword("load_const", &constant(shape)));
                items.extend(self.alu(shape).chain(DEFINING.map(|(name, operands)| self.keyword(name, operands))));
                items.extend(self.intrinsics().chain(self.textures()));
            }
        }
        self.offer(self.typed.opcode, items)
    }

    /// An opcode that replaces another keeps the operands that are there.
    fn opcode(&self, kind: ItemKind, name: &str, lead: &str, operands: &str) -> Item {
        let has_stops = self.rest_of_line().is_empty() && !operands.is_empty();
        Item {
            text: (!lead.is_empty()).then(|| format!("{}{name}", lead.replace(['«', '»'], ""))),
            snippet: has_stops.then(|| snippet(&format!("{lead}{name}{operands}"))),
            ..Item::new(kind, name, "")
        }
    }

    fn keyword(&self, name: &str, operands: &str) -> Item {
        self.opcode(ItemKind::Keyword, name, "", operands)
    }

    /// What can start a line, apart from intrinsics.
    fn statements(&self) -> impl Iterator<Item = Item> {
        let body = self.body;
        let place = self.caret.place(self.function);
        let may_be_in_loop = body.is_fragment() || place.is_some_and(|(block, _)| body.innermost_loop(block).is_some());
        let keywords = [
            ("call", " «function»", true),
            ("if", " «condition» {\n\t«»\n} else {\n}", body.is_structured()),
            ("loop", " {\n\t«»\n}", body.is_structured()),
            ("break", "", may_be_in_loop),
            ("continue", "", may_be_in_loop),
            ("return", "", body.is_structured()),
            ("halt", "", true),
            ("goto", " «block»", !body.is_structured() || body.is_fragment()),
        ];
        let keywords = keywords.into_iter().filter(|(.., is_allowed)| *is_allowed);
        self.whole_def().into_iter().chain(keywords.map(|(name, operands, _)| self.keyword(name, operands)))
    }

    /// `32 %9 = `
    fn whole_def(&self) -> Option<Item> {
        let (name, size) = (self.fresh_name(), if self.body.is_old_syntax() { "vec«1» «32»" } else { "«32»" });
        let item = self.opcode(ItemKind::Value, &format!("{name} ="), &format!("{size} "), " ");
        self.rest_of_line().is_empty().then(|| Item { detail: "a new value".into(), ..item })
    }

    /// Those that can give a result of this size come first.
    fn alu(&self, result: Shape) -> impl Iterator<Item = Item> {
        let mut ops: Vec<_> = self.document.tables().all_alu().collect();
        ops.sort_by_key(|op| {
            let output = op.signature().output;
            !super::values::agrees(Shape::new(output.ty.bits, output.components), result)
        });
        ops.into_iter().map(|op| {
            let signature = Signature::of_alu(op, op.signature());
            let item = self.opcode(ItemKind::Opcode, op.name, "", &format!(" {}", stops(signature.source_names())));
            Item { detail: signature.label, description: op.description, ..item }
        })
    }

    /// Those with a result after a def, and the others without one.
    fn intrinsics(&self) -> impl Iterator<Item = Item> {
        let lead = match self.typed.form {
            Form::Intrinsic => "",
            _ if self.body.is_old_syntax() => "intrinsic ",
            _ => "@",
        };
        let (examples, keeps_empty) = (Examples::around(self), self.prints_empty_lists());
        let fits = |result: Option<Components>| result.is_some() == self.typed.def.is_some();
        self.document.tables().all_intrinsics().filter_map(move |intrinsic| {
            let signature = Signature::of_intrinsic(intrinsic, intrinsic.signatures.iter().find(|s| fits(s.result))?);
            let lists = [stops(signature.source_names()), examples.template(intrinsic)];
            let lists = lists.iter().filter(|list| keeps_empty || !list.is_empty());
            let operands: String = lists.map(|list| format!(" ({list})")).collect();
            let item = self.opcode(ItemKind::Opcode, intrinsic.name, lead, &operands);
            Some(Item { detail: signature.label, description: intrinsic.description, ..item })
        })
    }

    fn textures(&self) -> impl Iterator<Item = Item> {
        // `tex_prefetch` is printed as a `tex`.
        TexOp::ALL.iter().filter(|&&op| op != TexOp::tex_prefetch).map(|&op| {
            let lead = match op {
                _ if self.typed.form == Form::Texture => "",
                TexOp::txs | TexOp::query_levels | TexOp::texture_samples => "(«int32»)",
                TexOp::samples_identical => "(«bool1»)",
                _ => "(«float32»)",
            };
            let sources: String = usual_sources(op).iter().map(|role| format!("«{role}» ({role}), ")).collect();
            let item =
                self.opcode(ItemKind::Opcode, op.name(), lead, &format!(" {sources}«0» (texture), «0» (sampler)"));
            Item { detail: Signature::of_texture(op).label, description: op.description(), ..item }
        })
    }

    /// The `coord` of `%1 (coord)`.
    pub(super) fn texture_labels(&self) -> Completions {
        let closer = if self.rest_of_line().starts_with(')') { "" } else { ")" };
        let unused = TexSource::ALL.iter().filter(|role| !self.typed.arguments.contains(&format!("({role})")));
        let items = unused.map(|role| Item {
            description: role.description(),
            text: Some(format!("{role}{closer}")),
            ..Item::new(ItemKind::Word, role.name(), "")
        });
        self.offer(self.word(is_in_word), items)
    }
}

/// The template of a zero of that size.
fn constant(shape: Shape) -> String {
    let zero = if shape.bits == 1 { "false".into() } else { format!("0x{:01$}", 0, usize::from(shape.bits / 4)) };
    format!(" ({})", stops(std::iter::repeat_n(zero.as_str(), shape.components.max(1).into())))
}
