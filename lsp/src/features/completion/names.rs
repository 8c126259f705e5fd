//! Blocks, variables, members and functions, and a number for a new value.

use nir_ir::{Block, DerefKind, Instr, Var, count};

use super::{Completions, Context, Item, ItemKind, snippet, stops};
use crate::features::brief::instructions_in;
use crate::features::signature::Signature;
use crate::features::typed::is_in_word;

impl Context<'_> {
    /// One more than the highest number on any other line.
    pub(super) fn fresh_name(&self) -> String {
        let body = self.body;
        let elsewhere = body.instrs().filter(|&instr| body[instr].line != Some(self.caret.line)).chain(self.inputs());
        let highest = elsewhere.filter_map(|value| body[value].number).max();
        format!("{}{}", self.sigil(), highest.map_or(0, |highest| u64::from(highest) + 1))
    }

    pub(super) fn fresh_def(&self) -> Completions {
        let name = self.fresh_name();
        let text = self.rest_of_line().is_empty().then(|| format!("{name} = "));
        let item = Item { text, ..Item::new(ItemKind::Value, name, "a new value") };
        self.offer(self.word(|character| character != ' '), [item])
    }

    /// Those that the phi has no source for. In a fragment, whose edges are not all known, any block may be one.
    pub(super) fn predecessors(&self, earlier: &[&str]) -> Option<Completions> {
        let (block, _) = self.caret.place(self.function)?;
        let mut blocks = self.function.cfg().predecessors(block).to_vec();
        if self.body.is_fragment() {
            let others: Vec<Block> = self.body.blocks().filter(|other| !blocks.contains(other)).collect();
            blocks.extend(others);
        }
        let others = earlier.iter().copied().chain(self.rest_of_line().split(", ").skip(1));
        let present: Vec<&str> = others.filter_map(|source| Some(source.split_once(':')?.0)).collect();
        let separator = if self.rest_of_line().starts_with(':') { "" } else { ": " };
        let missing = self.blocks(blocks).filter(|item| !present.contains(&item.label.as_str()));
        let items = missing.map(|item| Item { text: Some(format!("{}{separator}", item.label)), ..item });
        Some(self.offer(self.word(is_in_word), items))
    }

    pub(super) fn jump_targets(&self) -> Completions {
        let body = self.body;
        let blocks = body.blocks().filter(|&block| block != body.entry() || body.is_fragment());
        self.offer(self.word(is_in_word), self.blocks(blocks.chain([body.end_block()])))
    }

    fn blocks(&self, blocks: impl IntoIterator<Item = Block>) -> impl Iterator<Item = Item> {
        let body = self.body;
        blocks.into_iter().filter(|&block| body[block].number.is_some()).map(|block| {
            let size = count(instructions_in(body, block), "instruction");
            let detail = if block == body.end_block() { "the function's end".into() } else { size };
            Item::new(ItemKind::Block, body.block_name(block), detail)
        })
    }

    /// Locals first. At the end of a line, each brings its mode and type.
    pub(super) fn variables(&self, typed: &str) -> Option<Completions> {
        let shader = self.caret.shader.ir();
        let item = |&var: &Var| {
            let variable = &shader.variables[var];
            let pointee = format!("{} {}", variable.mode, variable.ty.name());
            let text = self.rest_of_line().is_empty().then(|| format!("{} ({pointee})", variable.name));
            (!variable.name.is_empty())
                .then(|| Item { text, ..Item::new(ItemKind::Variable, variable.name.as_str(), pointee) })
        };
        let declared = self.body.locals.iter().chain(&shader.globals);
        (!typed.contains(' ')).then(|| self.offer(typed, declared.filter_map(item)))
    }

    /// The text rarely declares a struct, so these are the members that other lines take from that type.
    pub(super) fn members(&self, parent: &str, typed: &str) -> Option<Completions> {
        let body = self.body;
        let parent = body.op(self.value_named(parent)?).deref()?;
        let member = |instr: Instr| {
            let deref = body.op(instr).deref().filter(|_| body[instr].line != Some(self.caret.line))?;
            let DerefKind::Struct(name) = &deref.kind else { return None };
            (body.op(body.sources(instr).next()?).deref()?.ty == parent.ty).then(|| (name, deref.ty.name()))
        };
        let members: std::collections::BTreeMap<_, _> = body.instrs().filter_map(member).collect();
        let items = members.into_iter().map(|(name, ty)| Item {
            text: self.rest_of_line().is_empty().then(|| format!("{name} ({} {ty})", parent.modes)),
            ..Item::new(ItemKind::Variable, name.as_str(), ty)
        });
        (!typed.contains(' ')).then(|| self.offer(typed, items))
    }

    /// The other functions that are declared or defined. NIR has no recursion.
    pub(super) fn functions(&self, typed: &str) -> Completions {
        let functions = self.caret.shader.ir().functions.iter().filter(|(func, function)| {
            *func != self.function.func && (function.line.is_some() || function.body.is_some())
        });
        let items = functions.map(|(_, function)| {
            let signature = Signature::of_function(&function.name, function.params.as_deref().unwrap_or_default());
            let has_stops = self.rest_of_line().is_empty() && !signature.parameters.is_empty();
            Item {
                snippet: has_stops.then(|| snippet(&format!("{} {}", function.name, stops(signature.sources())))),
                ..Item::new(ItemKind::Function, function.name.as_str(), signature.label)
            }
        });
        self.offer(typed, items)
    }
}
