//! Guesses what a broken line was meant to be.

use super::comment::is_block_name;
use super::mention::values_in;
use super::operand::def;
use super::tree::Tree;
use crate::{Def, Entity, Salvage, Span, Value};

pub(super) fn salvage(tree: &Tree) -> Salvage {
    let text = tree.text;
    let Some(mut node) = tree.cursor().next() else { return Salvage::Nothing };
    let opens = text.ends_with('{');
    match node.kind {
        "variable" => Salvage::Declaration(Entity::Variable),
        "function" => Salvage::Declaration(Entity::Function),
        "register_declaration" => Salvage::Declaration(Entity::Register),
        "impl" => Salvage::Impl(node.nth(1).map(|name| name.span)),
        "if" => Salvage::If,
        "loop" => Salvage::Loop,
        "close" if text.contains('{') || text[1..].trim_start().starts_with(['e', 'c']) => Salvage::Else,
        "close" => Salvage::Close,
        _ if opens && (text.contains("else") || text.contains("continue")) => Salvage::Else,
        _ if opens => Salvage::Open,
        "block" => Salvage::Block(node.find(|child| child.kind == "block_name").map(|name| name.span)),
        "intrinsic" | "call" | "jump" | "goto" | "parallel_copy" => Salvage::Instruction(None),
        kind => {
            match (node.accept("def").and_then(|node| def(node).ok()).or_else(|| assigned_value(text)), label(text)) {
                (Some(def), _) => Salvage::Instruction(Some(def)),
                (None, Some(name)) => Salvage::Block(Some(name)),
                _ if kind == "assignment" || text.contains(['=', '%', '@']) => Salvage::Instruction(None),
                _ => Salvage::Nothing,
            }
        }
    }
}

/// The `%5` of `3x %5 = ...`.
fn assigned_value(text: &str) -> Option<Def> {
    let (left, _) = Span::from(0..text.len()).split_once(text, " =").filter(|(left, _)| !text[*left].contains('('))?;
    let name = values_in(text, left).last()?;
    let value = Value { name, is_register: false, element: None };
    Some(Def { span: name, divergence: None, size: None, value, suffix: None })
}

/// The `b3` of `blok b3:`.
fn label(text: &str) -> Option<Span> {
    let (left, _) = Span::from(0..text.len()).split_once(text, ":").filter(|(left, _)| !text[*left].contains('='))?;
    left.split(text, char::is_whitespace).last().filter(|&word| is_block_name(&text[word]))
}
