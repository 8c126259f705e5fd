//! What a client asks for by itself: diagnostics, and telling it when an answer that it holds has gone stale.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use lsp_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, Request, SemanticTokensRefresh, WorkspaceDiagnosticRefresh,
};
use lsp_types::{
    DocumentDiagnosticParams, DocumentDiagnosticReport, FullDocumentDiagnosticReport,
    RelatedFullDocumentDiagnosticReport, RelatedUnchangedDocumentDiagnosticReport, UnchangedDocumentDiagnosticReport,
};
use tower_lsp::jsonrpc::Result;

use super::session::Session;

impl Session {
    pub(super) async fn pull_diagnostics(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReport> {
        let uri = params.text_document.uri;
        let focus = self.documents().get(&uri).map_or(0, |open| open.focus);
        let found = self.diagnostics(self.snapshot(&uri)?, focus, None).await?;
        Ok(report(found, params.previous_result_id))
    }

    pub(super) fn refresh_diagnostics(&self) {
        self.refresh::<WorkspaceDiagnosticRefresh>(self.abilities().refreshes_diagnostics);
    }

    /// For when the settings have changed.
    pub(super) fn refresh_decorations(&self) {
        let abilities = self.abilities();
        self.refresh::<InlayHintRefreshRequest>(abilities.refreshes_hints);
        self.refresh::<CodeLensRefresh>(abilities.refreshes_lenses);
        self.refresh::<SemanticTokensRefresh>(abilities.refreshes_tokens);
    }

    fn refresh<R: Request<Params = (), Result = ()> + 'static>(&self, is_supported: bool) {
        if is_supported && !self.documents().is_empty() {
            let client = self.client.clone();
            tokio::spawn(async move { client.send_request::<R>(()).await });
        }
    }
}

/// A result's id is a hash of its contents, so an edit that changes no diagnostic sends none.
fn report(items: Vec<lsp_types::Diagnostic>, previous_id: Option<String>) -> DocumentDiagnosticReport {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(serde_json::to_vec(&items).ok());
    let result_id = format!("{hash:x}");
    if previous_id.as_ref() == Some(&result_id) {
        let unchanged_document_diagnostic_report = UnchangedDocumentDiagnosticReport { result_id };
        RelatedUnchangedDocumentDiagnosticReport { related_documents: None, unchanged_document_diagnostic_report }
            .into()
    } else {
        let full_document_diagnostic_report = FullDocumentDiagnosticReport { result_id: Some(result_id), items };
        RelatedFullDocumentDiagnosticReport { related_documents: None, full_document_diagnostic_report }.into()
    }
}
