//! What the client can do, and what we tell it that we can.

use lsp_types::*;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    /// Positions count bytes, rather than UTF-16 code units.
    pub(super) utf8: bool,
    pub(super) progress: bool,
    /// It answers `workspace/configuration`.
    pub(super) configuration: bool,
    /// An edit can name the version that it is for.
    pub(super) versioned_edits: bool,
    pub(super) code_actions: bool,
    /// It asks for a code action's edits only when the user picks it.
    pub(super) lazy_edits: bool,
    pub(super) disabled_actions: bool,
}

impl Abilities {
    pub(super) fn of(client: &ClientCapabilities) -> Self {
        // Paths into JSON read better than the five options in a row that each would be.
        let json = serde_json::to_value(client).unwrap_or_default();
        let has = |path: &str| json.pointer(path).is_some_and(|value| *value != false);
        let lists = |path: &str, item: &str| {
            json.pointer(path).and_then(Value::as_array).is_some_and(|items| items.contains(&item.into()))
        };
        Self {
            utf8: lists("/general/positionEncodings", "utf-8"),
            progress: has("/window/workDoneProgress"),
            configuration: has("/workspace/configuration"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            code_actions: has("/textDocument/codeAction"),
            lazy_edits: has("/textDocument/codeAction/dataSupport")
                && lists("/textDocument/codeAction/resolveSupport/properties", "edit"),
            disabled_actions: has("/textDocument/codeAction/disabledSupport"),
        }
    }
}

pub(super) fn of_server(abilities: Abilities) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(if abilities.utf8 { PositionEncodingKind::UTF8 } else { PositionEncodingKind::UTF16 }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE]),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        ..Default::default()
    }
}
