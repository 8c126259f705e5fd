//! Routing each method to its feature.
//!
//! Handlers start in the order of arrival. Each changes the session, or takes its snapshot, before its first `await`.

use std::sync::Arc;

use lsp_types::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::{Client, LanguageServer};

use super::capabilities::{self, Abilities};
use super::session::Session;
use super::{actions, navigation};

pub(super) struct Server(Arc<Session>);

impl Server {
    pub(super) fn new(client: Client) -> Self {
        Self(Arc::new(Session::new(client)))
    }

    async fn pull_settings(&self) {
        if self.0.abilities().configuration {
            let section = ConfigurationItem { scope_uri: None, section: Some("nir".into()) };
            let answer = self.0.client.configuration(vec![section]).await.unwrap_or_default();
            answer.iter().filter(|settings| !settings.is_null()).for_each(|settings| self.0.configure(settings));
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = *self.0.abilities.get_or_init(|| Abilities::of(&params.capabilities));
        self.0.configure(&params.initialization_options.unwrap_or_default());
        let server_info = Some(ServerInfo { name: "nir-lsp".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities: capabilities::of_server(abilities), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.pull_settings().await;
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.documents().clear();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        // A client either sends the settings, or only says that they changed.
        if params.settings.is_null() { self.pull_settings().await } else { self.0.configure(&params.settings) }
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
        self.0.glance(params.text_document_position_params, navigation::hover).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.0.compute_at(params.text_document_position_params, navigation::definition).await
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

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.0
            .compute(&params.text_document.uri.clone(), move |snapshot, cancel| {
                actions::code_actions(snapshot, &params, cancel).map(Some)
            })
            .await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        actions::resolve(&self.0, action).await
    }
}
