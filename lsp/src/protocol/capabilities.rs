//! What the client can do, and what we tell it that we can.

use lsp_types::*;
use serde_json::Value;

use super::{commands, lenses};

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
    pub(super) snippets: bool,
    /// A signature's parameter can be given by its place in the label.
    pub(super) parameter_offsets: bool,
    pub(super) nested_symbols: bool,
    pub(super) most_folds: Option<usize>,
    /// It asks for diagnostics, so it is sent none.
    pub(super) pulls_diagnostics: bool,
    pub(super) refreshes_diagnostics: bool,
    pub(super) refreshes_hints: bool,
    pub(super) refreshes_lenses: bool,
    pub(super) refreshes_tokens: bool,
    pub(super) show_document: bool,
    /// It has a plugin that shows previews, graphs and diffs itself.
    pub(super) client_views: bool,
}

impl Abilities {
    pub(super) fn of(params: &InitializeParams) -> Self {
        // Paths into JSON read better than the five options in a row that each would be.
        let json = serde_json::to_value(&params.capabilities).unwrap_or_default();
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
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            most_folds: json
                .pointer("/textDocument/foldingRange/rangeLimit")
                .and_then(Value::as_u64)
                .map(|most| most as usize),
            pulls_diagnostics: has("/textDocument/diagnostic"),
            refreshes_diagnostics: has("/workspace/diagnostic/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            // Helix opens documents without saying so.
            show_document: has("/window/showDocument/support")
                || params.client_info.as_ref().is_some_and(|client| client.name == "helix"),
            client_views: params.initialization_options.as_ref().is_some_and(|options| options["clientViews"] == true),
        }
    }
}

/// lsp-types 0.94 reads the protocol's `workspace.diagnostics` under another name.
pub(super) fn mend_names(initialize: &mut Value) {
    if let Some(Value::Object(workspace)) = initialize.pointer_mut("/params/capabilities/workspace")
        && let Some(diagnostics) = workspace.remove("diagnostics")
    {
        workspace.insert("diagnostic".into(), diagnostics);
    }
}

pub(super) fn of_server(abilities: Abilities) -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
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
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters("%@.&(=|>"),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(, "),
            ..Default::default()
        }),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(SemanticTokensServerCapabilities::from(SemanticTokensOptions {
            legend: super::decorations::legend(),
            range: Some(true),
            full: Some(SemanticTokensFullOptions::Bool(true)),
            ..Default::default()
        })),
        diagnostic_provider: abilities
            .pulls_diagnostics
            .then(|| DiagnosticServerCapabilities::Options(Default::default())),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::names(abilities),
            ..Default::default()
        }),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(vec![
                CodeActionKind::QUICKFIX,
                CodeActionKind::REFACTOR_REWRITE,
                lenses::VIEW_ACTION,
            ]),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        ..Default::default()
    }
}
