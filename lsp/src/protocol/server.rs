//! Routing each method to its feature.
//!
//! Handlers start in the order of arrival. Each changes the session, or takes its snapshot, before its first `await`.

use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::{LanguageServer, LspService, LspServiceBuilder};

use super::capabilities::{self, Abilities};
use super::session::Session;
use super::work::Lane::{Long, Quick};
use super::{actions, commands, completion, decorations, editing, lenient, lenses, navigation, structure};

pub(super) struct Server(Arc<Session>);

impl Server {
    pub(super) fn builder(mesa_flag: Option<PathBuf>) -> LspServiceBuilder<Self> {
        LspService::build(|client| Self(Arc::new(Session::new(client, mesa_flag))))
            .custom_method("window/workDoneProgress/cancel", Self::cancel_progress)
    }

    /// Stops all work, and removes the temporary files.
    pub(super) fn clean_up(&self) {
        self.0.documents().clear();
        self.0.files.remove_views();
    }

    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.0.indicators.cancel(&params.token);
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let params = lenient::as_sent(params);
        let abilities = *self.0.abilities.get_or_init(|| Abilities::of(&params));
        self.0.mesa.note_workspace(&params);
        self.0.configure(self.0.initial_settings.get_or_init(|| params["initializationOptions"].clone()));
        self.0.follow_checkout().await;
        let server_info = Some(ServerInfo { name: "nir-lsp".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities: capabilities::of_server(abilities), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        futures::future::join(self.0.register_for_settings(), self.0.pull_settings()).await;
    }

    async fn shutdown(&self) -> Result<()> {
        self.clean_up();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.0.settings_changed(&params.settings).await;
    }

    async fn did_open(&self, DidOpenTextDocumentParams { text_document }: DidOpenTextDocumentParams) {
        self.0.open(text_document.uri, text_document.version, &text_document.text);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.0.change(&params.text_document.uri, params.text_document.version, params.content_changes);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.close(&params.text_document.uri);
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let (at, may_compile) = (params.text_document_position_params, !self.0.settings().hover_targets.is_empty());
        if may_compile || self.0.is_traced(&at.text_document.uri) {
            self.0.compute_at(at, navigation::hover).await
        } else {
            self.0.glance(at, navigation::hover).await
        }
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        navigation::definition(&self.0, params.text_document_position_params).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definition = params.context.include_declaration;
        self.0
            .compute_at(params.text_document_position, move |snapshot, offset| {
                navigation::references(snapshot, offset, with_definition)
            })
            .await
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.0.compute_at(params.text_document_position_params, navigation::highlights).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let is_for_space = params.context.is_some_and(|context| context.trigger_character.as_deref() == Some(" "));
        let complete = move |snapshot: &_, offset| completion::completion(snapshot, offset, is_for_space);
        self.0.compute_at(params.text_document_position, complete).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.0.compute_at(params.text_document_position_params, completion::signature_help).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.0.compute_at(params, editing::prepare_rename).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let (at, name) = (params.text_document_position, params.new_name);
        self.0.compute_at(at, move |snapshot, offset| editing::rename(snapshot, offset, &name)).await?
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.0
            .compute(Long, &params.text_document.uri, |snapshot, cancel| editing::format(snapshot, None, cancel))
            .await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        let (uri, range) = (params.text_document.uri, Some(params.range));
        self.0.compute(Long, &uri, move |snapshot, cancel| editing::format(snapshot, range, cancel)).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.0.compute(Long, &params.text_document.uri, structure::document_symbols).await.map(Some)
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        structure::workspace_symbols(&self.0, params.query).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.0
            .compute(Quick, &params.text_document.uri, |snapshot, _| Ok(Some(structure::folding_ranges(snapshot))))
            .await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        let (uri, positions) = (params.text_document.uri, params.positions);
        self.0
            .compute(Quick, &uri, move |snapshot, _| Ok(Some(structure::selection_ranges(snapshot, &positions))))
            .await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        let uri = params.text_document.uri;
        self.0.compute(Quick, &uri, |snapshot, _| Ok(decorations::all_tokens(snapshot).map(Into::into))).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let (uri, range) = (params.text_document.uri, params.range);
        self.0.compute(Quick, &uri, move |snapshot, _| Ok(Some(decorations::tokens_in(snapshot, range).into()))).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let (uri, range) = (params.text_document.uri, params.range);
        let lane = if self.0.is_traced(&uri) { Long } else { Quick };
        self.0.compute(lane, &uri, move |snapshot, _| Ok(Some(decorations::inlay_hints(snapshot, range)))).await
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        self.0.pull_diagnostics(params).await.map(Into::into)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.0.compute(Quick, &params.text_document.uri, |snapshot, _| Ok(Some(lenses::lenses(snapshot)))).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        lenses::resolve(&self.0, lens).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<serde_json::Value>> {
        commands::execute(&self.0, params).await.map(Some)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.0
            .compute(Long, &params.text_document.uri.clone(), move |snapshot, cancel| {
                actions::code_actions(snapshot, &params, cancel).map(Some)
            })
            .await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        actions::resolve(&self.0, action).await
    }
}
