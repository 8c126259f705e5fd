//! An intrinsic's indices and their values. The tables have one release's names, so the document's own come first.

#![expect(clippy::disallowed_methods, reason = "completion copies the spellings of other lines")]

use std::collections::{BTreeMap, HashSet};

use nir_ir::ops::{IntrinsicIndex, IntrinsicInfo};
use nir_ir::{Imported, Indices, Op, Swizzle};

use super::{Completions, Context, Item, ItemKind};
use crate::features::typed::{is_in_word, items};
use crate::features::view;

/// How far around the cursor other shaders are learnt from.
const REACH: usize = 256 << 10;

/// The different indices that each intrinsic has on other lines, those of the cursor's own shader first.
pub(super) struct Examples(BTreeMap<&'static str, Vec<Indices>>);

impl Examples {
    pub(super) fn around(context: &Context) -> Self {
        const MOST_EACH: usize = 32;
        let (own, entries) = (&context.caret.shader, context.document.entries());
        let near = view::entries_in(context.document, &(context.offset.saturating_sub(REACH)..context.offset + REACH));
        let others = near.filter(|&index| index != own.index && entries[index].range.len() <= REACH);
        let mut examples = BTreeMap::<&str, Vec<Indices>>::new();
        for shader in std::iter::once(own.index).chain(others).filter_map(|index| context.document.shader(index)) {
            let instrs = shader.ir().bodies().flat_map(|(_, body)| body.instrs().map(move |instr| &body[instr]));
            for instr in instrs.filter(|instr| shader.index != own.index || instr.line != Some(context.caret.line)) {
                let (name, indices) = match (&instr.op, instr.op.imported()) {
                    (Op::Intrinsic(intrinsic, indices), _) => (intrinsic.name(), indices),
                    (_, Some(Imported::Intrinsic(info, indices))) => (info.name, indices),
                    _ => continue,
                };
                let known = examples.entry(name).or_default();
                if known.len() < MOST_EACH && !known.contains(indices) {
                    known.push(indices.clone());
                }
            }
        }
        Self(examples)
    }

    fn of(&self, intrinsic: IntrinsicInfo) -> &[Indices] {
        self.0.get(intrinsic.name).map_or(&[], Vec::as_slice)
    }

    /// The indices of another use with a tab stop on each value, or else those of the tables.
    pub(super) fn template(&self, intrinsic: IntrinsicInfo) -> String {
        let indices: Vec<String> = match self.of(intrinsic).first() {
            Some(example) => example.iter().map(|(key, value)| index_template(key, Some(value))).collect(),
            None => intrinsic.index_names().iter().map(|key| index_template(key, None)).collect(),
        };
        indices.join(", ")
    }

    /// What `key` is set to, first on `intrinsic` and then on any.
    fn values<'a>(&'a self, intrinsic: IntrinsicInfo, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.of(intrinsic).iter().chain(self.0.values().flatten()).filter_map(move |indices| indices.get(key))
    }
}

fn index_template(key: &str, example: Option<&str>) -> String {
    match (key, example) {
        (_, Some("")) => key.into(),
        ("io", None) => "io location=«» slots=«1»".into(),
        ("xfb" | "xfb2", _) => format!("{key}{}", example.unwrap_or("()")),
        _ => format!("{key}{}«{}»", separator(key), example.unwrap_or_default()),
    }
}

/// What stands between a key and its value.
fn separator(key: &str) -> &'static str {
    match key {
        "io" => " ",
        "xfb" | "xfb2" => "",
        _ => "=",
    }
}

impl Context<'_> {
    /// `written` are the indices up to the cursor.
    pub(super) fn indices(&self, intrinsic: IntrinsicInfo, written: &[&str], sources: &str) -> Option<Completions> {
        let (examples, index) = (Examples::around(self), *written.last()?);
        let mut found = match (index.strip_prefix("io "), index.split_once('=')) {
            (Some(_), _) => {
                let words = examples.values(intrinsic, "io").flat_map(str::split_whitespace);
                self.offer(self.word(|character| character != ' '), words.chain(["location=", "slots="]).map(word))
            }
            (_, Some(("wrmask", typed))) => self.offer(typed, self.write_masks(intrinsic, sources)),
            (_, Some((key, typed))) => self.index_values(&examples, intrinsic, key, typed),
            _ if index.chars().all(is_in_word) => self.offer(index, self.keys(&examples, intrinsic, written)),
            _ => return None,
        };
        let mut seen = HashSet::new();
        found.items.retain(|item| seen.insert(item.label.clone()));
        Some(found)
    }

    fn keys(&self, examples: &Examples, intrinsic: IntrinsicInfo, written: &[&str]) -> Vec<Item> {
        let others = written[..written.len() - 1].iter().copied().chain(self.rest_of_line().split(", ").skip(1));
        let present: Vec<&str> = others.filter_map(|index| index.split(['=', ' ', '(', ')']).next()).collect();
        let learnt = examples.of(intrinsic).iter().flat_map(Indices::iter).map(|(key, value)| (key, !value.is_empty()));
        let keys = learnt.chain(intrinsic.index_names().iter().map(|&key| (key, true)));
        let item = |(key, has_value): (&str, bool)| Item {
            description: self.document.tables().describe_index(key),
            text: (has_value && !self.rest_of_line().starts_with('=')).then(|| format!("{key}{}", separator(key))),
            ..Item::new(ItemKind::Index, key, "")
        };
        keys.filter(|(key, _)| !present.contains(key)).map(item).collect()
    }

    /// A value, or one more of its flags.
    fn index_values(&self, examples: &Examples, intrinsic: IntrinsicInfo, key: &str, typed: &str) -> Completions {
        const TYPES: [&str; 7] = ["float32", "int32", "uint32", "float16", "int16", "uint16", "bool1"];
        let (set, typed) = typed.rsplit_once('|').unwrap_or(("", typed));
        let known = IntrinsicIndex::from_name(key).map_or(&[][..], IntrinsicIndex::values).iter().map(|value| Item {
            description: Some(value.description).filter(|text| !text.is_empty()),
            ..word(value.name)
        });
        let learnt = examples.values(intrinsic, key).flat_map(|value| value.split('|')).filter(|flag| !flag.is_empty());
        let types = TYPES.into_iter().filter(|_| matches!(key, "src_type" | "dest_type"));
        let all = known.chain(learnt.chain(types).map(word));
        self.offer(typed, all.filter(|item| !set.split('|').any(|flag| flag == item.label)))
    }

    /// Every component of the stored value, and then each alone.
    fn write_masks(&self, intrinsic: IntrinsicInfo, sources: &str) -> Vec<Item> {
        let stored = super::values::stored_source(intrinsic).and_then(|position| items(sources).get(position).copied());
        let stored = stored.and_then(|source| self.value_named(source));
        let components = stored.map(|value| self.body.shape(value).components).filter(|&count| count > 0).unwrap_or(4);
        let singles = (0..components.min(Swizzle::MAX_LANES)).map(|component| Swizzle::splat(component, 1));
        let masks = std::iter::once(Swizzle::identity(components)).chain(singles);
        masks.map(|mask| word(&mask.letters(components))).collect()
    }
}

fn word(text: &str) -> Item {
    Item::new(ItemKind::Word, text, "")
}
