//! Lists the names in a line.

use super::tree::{Node, Tree};
use crate::{DerefStep, Entity, Initializer, Instruction, Kind, Mention, Operation, Role, Salvage, Span};

pub(super) fn mentions(tree: &Tree, kind: &Kind) -> Box<[Mention]> {
    let mut mentions = Vec::new();
    collect(tree.text, &tree.root, &mut mentions);
    if let Some(note) = super::informal::note(tree).filter(|_| kind.cause().is_none()) {
        for mention in mentions.iter_mut().filter(|mention| mention.span.start >= note.span.start) {
            mention.role = Role::Comment;
        }
    }
    let mut add = |span, entity, role| mentions.push(Mention { span, entity, role });
    // The grammar cannot tell a variable's name from its qualifiers, and does not look into comments.
    match kind {
        Kind::Variable(variable) => {
            add(variable.name, Entity::Variable, Role::Definition);
            if let Some(Initializer::Pointer { variable }) = variable.initializer {
                add(variable, Entity::Variable, Role::Use);
            }
        }
        Kind::Block { edges, .. } | Kind::Edges(edges) => {
            let blocks = edges.predecessors.iter().chain(&edges.successors).flat_map(|list| &list.blocks);
            blocks.for_each(|&block| add(block, Entity::Block, Role::Comment));
        }
        Kind::Instruction(Instruction { operation: Operation::Deref(deref), .. }) => {
            if let DerefStep::Variable { name } = deref.step {
                add(name, Entity::Variable, Role::Use);
            }
            let values = deref.path.into_iter().flat_map(|path| values_in(tree.text, path));
            values.for_each(|value| add(value, Entity::Value, Role::Comment));
        }
        Kind::Broken(broken) => {
            if let Salvage::Instruction(Some(def)) = &broken.salvage {
                let defined = mentions.iter_mut().filter(|mention| mention.span == def.value.name);
                defined.filter(|_| !def.value.is_register).for_each(|mention| mention.role = Role::Definition);
            }
        }
        _ => {}
    }
    mentions.sort_by_key(|mention| mention.span.start);
    mentions.into()
}

fn collect(text: &str, parent: &Node, mentions: &mut Vec<Mention>) {
    for node in &parent.children {
        let (entity, definers): (_, &[&str]) = match node.kind {
            "value" => (Entity::Value, &["def"]),
            "register" => (Entity::Register, &["register_declaration"]),
            "block_name" => (Entity::Block, &["block"]),
            "function_name" => (Entity::Function, &["function", "impl"]),
            "unexpected" => {
                let values = values_in(text, node.span);
                mentions.extend(values.map(|span| Mention { span, entity: Entity::Value, role: Role::Use }));
                continue;
            }
            _ => {
                collect(text, node, mentions);
                continue;
            }
        };
        let role = if definers.contains(&parent.kind) { Role::Definition } else { Role::Use };
        mentions.push(Mention { span: node.span, entity, role });
    }
}

/// Each `%5` and `ssa_5` in text that the grammar does not take apart.
pub(super) fn values_in(text: &str, span: Span) -> impl Iterator<Item = Span> {
    span.split(text, |c| !(c.is_ascii_alphanumeric() || c == '_')).filter_map(|word| {
        match text[word].trim_end_matches(|c: char| c.is_ascii_digit()) {
            "" if text[..word.start as usize].ends_with('%') => Some(Span { start: word.start - 1, ..word }),
            "ssa_" if word.range().len() > "ssa_".len() => Some(word),
            _ => None,
        }
    })
}
