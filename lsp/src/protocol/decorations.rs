//! Semantic tokens and inlay hints.

use lsp_types::{
    InlayHint, InlayHintLabel, Position, Range, SemanticToken, SemanticTokenModifier, SemanticTokenType,
    SemanticTokens, SemanticTokensLegend,
};

use super::session::Snapshot;
use crate::features::semantic_tokens::{self, Token};
use crate::features::{inlay_hints, trace};

/// In the order of [`semantic_tokens::TokenKind`].
const TYPES: [&str; 4] = ["variable", "label", "property", "function"];

type Modifier = (&'static str, fn(&Token) -> bool);

/// Themes know `readonly`, so constants stand out without any set-up.
const MODIFIERS: [Modifier; 5] = [
    ("declaration", |token| token.is_definition),
    ("readonly", |token| token.is_constant),
    ("constant", |token| token.is_constant),
    ("divergent", |token| token.is_divergent),
    ("unused", |token| token.is_unused),
];

pub(super) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.map(SemanticTokenType::new).into(),
        token_modifiers: MODIFIERS.map(|(name, _)| SemanticTokenModifier::new(name)).into(),
    }
}

pub(super) fn all_tokens(snapshot: &Snapshot) -> Option<SemanticTokens> {
    Some(encode(snapshot, semantic_tokens::all(&snapshot.document)?))
}

pub(super) fn tokens_in(snapshot: &Snapshot, range: Range) -> SemanticTokens {
    encode(snapshot, semantic_tokens::in_range(&snapshot.document, snapshot.byte_range(range)))
}

/// Each token's place is relative to the one before.
fn encode(snapshot: &Snapshot, tokens: Vec<Token>) -> SemanticTokens {
    let mut previous = Position::default();
    let encode_one = |token: Token| {
        let Range { start, end } = snapshot.range(token.range.clone());
        let before = std::mem::replace(&mut previous, start);
        SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character - if start.line == before.line { before.character } else { 0 },
            length: end.character - start.character,
            token_type: token.kind as u32,
            token_modifiers_bitset: MODIFIERS
                .iter()
                .zip(0..)
                .map(|((_, has), bit)| u32::from(has(&token)) << bit)
                .sum(),
        }
    };
    SemanticTokens { result_id: None, data: tokens.into_iter().map(encode_one).collect() }
}

pub(super) fn inlay_hints(snapshot: &Snapshot, range: Range) -> Vec<InlayHint> {
    let range = snapshot.byte_range(range);
    let mut hints = trace::hints(&snapshot.document, &range, &snapshot.traces);
    hints.extend(inlay_hints::hints(&snapshot.document, range, snapshot.settings.inlay_hints));
    let convert = |hint: inlay_hints::Hint| InlayHint {
        position: snapshot.position(hint.offset),
        label: InlayHintLabel::String(hint.label),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    hints.into_iter().map(convert).collect()
}
