//! Hover, definition, references and highlights.

use std::sync::Arc;

use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, GotoDefinitionResponse, Hover, HoverContents, Location, Position, Range,
    TextDocumentPositionParams, Url,
};
use tower_lsp::jsonrpc::Result;

use super::markup;
use super::session::{Session, Snapshot};
use super::work::Lane;
use crate::document::Shader;
use crate::features::choice::Choice;
use crate::features::navigation::{self, Access};
use crate::features::{driver_code, hover, mesa_names, preview, trace};

pub(super) fn hover(snapshot: &Snapshot, offset: usize) -> Option<Hover> {
    let hover = hover::hover(&snapshot.document, offset).or_else(|| driver_code::hover(&snapshot.document, offset));
    let (document, settings) = (&snapshot.document, &snapshot.settings);
    let chosen = (!settings.hover_targets.is_empty()).then_some(|shader: &Shader| {
        let choose = |name: &&str| Choice::named(document, shader, name, settings.amd_target());
        settings.hover_targets.iter().flat_map(choose).collect()
    });
    let hover = preview::add_to_hover(hover, document, offset, chosen)?;
    let hover = trace::add_to_hover(hover, &snapshot.document, offset, &snapshot.traces);
    let contents = HoverContents::Markup(markup::content(hover.markdown, snapshot.abilities.markdown_in_hover));
    Some(Hover { contents, range: Some(snapshot.range(hover.range)) })
}

pub(super) async fn definition(
    session: &Arc<Session>,
    at: TextDocumentPositionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let find = |snapshot: &Snapshot, offset| {
        let named = |checkout| Some((checkout, mesa_names::named_at(&snapshot.document, offset)?));
        definition_in_document(snapshot, offset).ok_or_else(|| snapshot.checkout.clone().and_then(named))
    };
    let (checkout, named) = match session.compute_at(at, find).await? {
        Ok(found) => return Ok(Some(found)),
        Err(None) => return Ok(None),
        Err(Some(in_checkout)) => in_checkout,
    };
    let found = Lane::Long.run(move |cancel| Ok(checkout.definitions(&named, cancel)?)).await?;
    let locations = found.into_iter().filter_map(|found| {
        let start = Position::new(found.line, 0);
        Some(Location::new(Url::from_file_path(found.path).ok()?, Range::new(start, start)))
    });
    Ok(Some(locations.collect::<Vec<_>>()).filter(|locations| !locations.is_empty()).map(Into::into))
}

fn definition_in_document(snapshot: &Snapshot, offset: usize) -> Option<GotoDefinitionResponse> {
    if let Some(definition) = navigation::definition(&snapshot.document, offset) {
        return Some(snapshot.location(definition).into());
    }
    // A machine register may have one for each way that leads to it.
    let writes =
        driver_code::references(&snapshot.document, offset)?.into_iter().filter(|it| it.access == Access::Definition);
    Some(writes.map(|found| snapshot.location(found.range)).collect::<Vec<_>>().into())
}

pub(super) fn references(snapshot: &Snapshot, offset: usize, with_definition: bool) -> Option<Vec<Location>> {
    let references = navigation::references(&snapshot.document, offset)?.into_iter();
    Some(
        references
            .filter(|found| with_definition || found.access != Access::Definition)
            .map(|found| snapshot.location(found.range))
            .collect(),
    )
}

pub(super) fn highlights(snapshot: &Snapshot, offset: usize) -> Option<Vec<DocumentHighlight>> {
    let highlights = navigation::references(&snapshot.document, offset)?.into_iter().map(|found| {
        let kind = match found.access {
            Access::Definition | Access::Write => DocumentHighlightKind::WRITE,
            Access::Read => DocumentHighlightKind::READ,
            Access::Comment => DocumentHighlightKind::TEXT,
        };
        DocumentHighlight { range: snapshot.range(found.range), kind: Some(kind) }
    });
    Some(highlights.collect())
}
