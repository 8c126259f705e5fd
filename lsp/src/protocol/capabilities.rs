//! What the client can do, and what we tell it that we can.

use lsp_types::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::{actions, commands};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    /// Positions count bytes, rather than UTF-16 code units.
    pub(super) utf8: bool,
    pub(super) progress: bool,
    /// It answers `workspace/configuration`.
    pub(super) configuration: bool,
    pub(super) registers_for_settings: bool,
    /// It answers `workspace/applyEdit`.
    pub(super) applies_edits: bool,
    /// An edit can name the version that it is for.
    pub(super) versioned_edits: bool,
    pub(super) code_actions: bool,
    /// A code action can be more than a command.
    pub(super) action_literals: bool,
    /// Whether it knows each of [`actions::KINDS`].
    pub(super) action_kinds: [bool; 3],
    /// It asks for a code action's edits only when the user picks it.
    pub(super) lazy_edits: bool,
    pub(super) disabled_actions: bool,
    pub(super) preferred_actions: bool,
    pub(super) prepares_rename: bool,
    pub(super) markdown_in_hover: bool,
    pub(super) markdown_in_completion: bool,
    pub(super) markdown_in_signatures: bool,
    pub(super) snippets: bool,
    pub(super) completion_kinds: Kinds,
    /// A signature's parameter can be given by its place in the label.
    pub(super) parameter_offsets: bool,
    pub(super) nested_symbols: bool,
    pub(super) document_symbol_kinds: Kinds,
    pub(super) workspace_symbol_kinds: Kinds,
    pub(super) most_folds: Option<usize>,
    pub(super) related_information: bool,
    pub(super) unnecessary_tag: bool,
    /// It asks for diagnostics, so it is sent none.
    pub(super) pulls_diagnostics: bool,
    pub(super) refreshes_diagnostics: bool,
    pub(super) refreshes_hints: bool,
    pub(super) refreshes_lenses: bool,
    pub(super) refreshes_tokens: bool,
    pub(super) show_document: bool,
    /// A message can have buttons.
    pub(super) message_actions: bool,
    /// It has a plugin that shows previews, graphs and diffs itself.
    pub(super) client_views: bool,
}

/// The numbers of the kinds that a client knows, as bits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Kinds(u64);

impl Kinds {
    /// A client that lists no kinds of symbols or completion items knows those of the protocol's first release.
    const FIRST_RELEASE: std::ops::RangeInclusive<u64> = 1..=18;

    fn of(value_set: &Value) -> Self {
        let numbers: Vec<u64> = match value_set.as_array() {
            Some(listed) => listed.iter().filter_map(Value::as_u64).collect(),
            None => Self::FIRST_RELEASE.collect(),
        };
        Self(numbers.into_iter().filter(|&number| number < 64).fold(0, |bits, number| bits | 1 << number))
    }

    /// The first of `choices` that the client knows.
    pub(super) fn pick<K: Copy + Serialize>(self, choices: &[K]) -> Option<K> {
        choices.iter().copied().find(|kind| json!(kind).as_u64().is_some_and(|number| self.0 >> number & 1 == 1))
    }
}

impl Abilities {
    /// From the parameters of `initialize`. What is missing, or not understood, is what the client cannot do.
    pub(super) fn of(params: &Value) -> Self {
        let get = |path: &str| params["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let has = |path: &str| !matches!(get(path), Value::Null | Value::Bool(false));
        let items = |path: &str| get(path).as_array().into_iter().flatten();
        let lists = |path: &str, item: Value| items(path).any(|listed| *listed == item);
        let prefers_markdown = |path: &str| {
            items(path).find(|&format| format == "markdown" || format == "plaintext") == Some(&"markdown".into())
        };
        let diagnostics = ["/textDocument/publishDiagnostics", "/textDocument/diagnostic"];
        let action_kinds: Vec<_> = items("/textDocument/codeAction/codeActionLiteralSupport/codeActionKind/valueSet")
            .filter_map(Value::as_str)
            .collect();
        Self {
            utf8: lists("/general/positionEncodings", "utf-8".into()),
            progress: has("/window/workDoneProgress"),
            configuration: has("/workspace/configuration"),
            registers_for_settings: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            applies_edits: has("/workspace/applyEdit"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            code_actions: has("/textDocument/codeAction"),
            action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            action_kinds: actions::KINDS.map(|kind| {
                action_kinds.is_empty() || action_kinds.iter().any(|known| actions::is_within(&kind, known))
            }),
            lazy_edits: has("/textDocument/codeAction/codeActionLiteralSupport")
                && has("/textDocument/codeAction/dataSupport")
                && lists("/textDocument/codeAction/resolveSupport/properties", "edit".into()),
            disabled_actions: has("/textDocument/codeAction/disabledSupport"),
            preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            prepares_rename: has("/textDocument/rename/prepareSupport"),
            markdown_in_hover: prefers_markdown("/textDocument/hover/contentFormat"),
            markdown_in_completion: prefers_markdown("/textDocument/completion/completionItem/documentationFormat"),
            markdown_in_signatures: prefers_markdown(
                "/textDocument/signatureHelp/signatureInformation/documentationFormat",
            ),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            completion_kinds: Kinds::of(get("/textDocument/completion/completionItemKind/valueSet")),
            parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            document_symbol_kinds: Kinds::of(get("/textDocument/documentSymbol/symbolKind/valueSet")),
            workspace_symbol_kinds: Kinds::of(get("/workspace/symbol/symbolKind/valueSet")),
            most_folds: get("/textDocument/foldingRange/rangeLimit").as_u64().map(|most| most as usize),
            related_information: diagnostics.iter().any(|path| has(&format!("{path}/relatedInformation"))),
            unnecessary_tag: diagnostics
                .iter()
                .any(|path| lists(&format!("{path}/tagSupport/valueSet"), json!(DiagnosticTag::UNNECESSARY))),
            pulls_diagnostics: has("/textDocument/diagnostic"),
            // Clients that are built on lsp-types 0.94 have the second spelling.
            refreshes_diagnostics: has("/workspace/diagnostics/refreshSupport")
                || has("/workspace/diagnostic/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            // Helix opens documents without saying so.
            show_document: has("/window/showDocument/support") || params["clientInfo"]["name"] == "helix",
            message_actions: has("/window/showMessage"),
            client_views: params["initializationOptions"]["clientViews"] == true,
        }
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
            trigger_characters: characters("%@.&(=|> "),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(, "),
            ..Default::default()
        }),
        rename_provider: Some(if abilities.prepares_rename {
            OneOf::Right(RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() })
        } else {
            OneOf::Left(true)
        }),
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
        code_action_provider: Some(if abilities.action_literals {
            let code_action_kinds = Some(actions::KINDS.into());
            CodeActionOptions { code_action_kinds, resolve_provider: Some(true), ..Default::default() }.into()
        } else {
            true.into()
        }),
        ..Default::default()
    }
}
