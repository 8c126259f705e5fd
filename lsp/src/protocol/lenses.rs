//! Code lenses, and the code actions that offer the same views.

use lsp_types::{CodeAction, CodeActionKind, CodeLens, Command, Url};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};

use super::commands::{SHOW, parse};
use super::session::{Session, Snapshot};
use super::work::Lane;
use crate::document::Shader;
use crate::features::fingerprint::Fingerprint;
use crate::features::offers::{self, Offer, View};
use crate::features::{pressure, slice, trace};

pub(super) const VIEW_ACTION: CodeActionKind = CodeActionKind::new("source.nir");

/// The argument of [`SHOW`]. Without a view, it is what a lens is resolved from.
#[derive(Serialize, Deserialize)]
struct Show {
    uri: Url,
    shader: usize,
    #[serde(flatten, skip_deserializing)]
    view: Option<View>,
}

pub(super) fn lenses(snapshot: &Snapshot) -> Vec<CodeLens> {
    let (uri, fixed) = (&snapshot.uri, offers::fixed_lenses(&snapshot.document));
    let mut lenses = Vec::new();
    for (index, entry) in snapshot.document.entries().iter().enumerate() {
        let range = snapshot.range(entry.range.start..entry.range.start);
        let data = Some(json!(Show { uri: uri.clone(), shader: index + 1, view: None }));
        lenses.push(CodeLens { range, command: None, data });
        let tracing = (!fixed.is_empty()).then(|| trace::offers::switch(&snapshot.document, index, &snapshot.traces));
        let driver = if fixed.is_empty() { Vec::new() } else { offers::driver_lenses(&snapshot.document, index) };
        let commands = fixed.iter().cloned().chain(driver).chain(tracing).map(|offer| Some(command(uri, index, offer)));
        lenses.extend(commands.map(|command| CodeLens { range, command, data: None }));
    }
    lenses
}

pub(super) async fn resolve(session: &Session, lens: CodeLens) -> Result<CodeLens> {
    let Some(data) = &lens.data else { return Ok(lens) };
    let Show { uri, shader, .. } = parse(data)?;
    let resolved = session.compute(Lane::Long, &uri, move |Snapshot { uri, document, .. }, _| {
        let index = shader.checked_sub(1).filter(|&index| index < document.entries().len());
        let index = index.ok_or_else(Error::content_modified)?;
        Ok(command(uri, index, offers::size_lens(document, index)))
    });
    Ok(CodeLens { command: Some(resolved.await?), ..lens })
}

pub(super) fn actions(snapshot: &Snapshot, offset: usize) -> impl Iterator<Item = CodeAction> {
    let (document, index) = (&snapshot.document, snapshot.document.index_near(offset));
    let tracing = trace::offers::actions(document, offset, &snapshot.traces);
    offers::actions(document, index).into_iter().chain(tracing).map(move |offer| CodeAction {
        title: offer.title.clone(),
        kind: Some(VIEW_ACTION),
        command: Some(command(&snapshot.uri, index, offer)),
        ..Default::default()
    })
}

/// The actions that highlight what belongs to a line of the document.
pub(super) fn highlights(snapshot: &Snapshot, shader: &Shader, line: usize) -> Vec<CodeAction> {
    let offers = [
        (slice::is_offered(shader, line), "Highlight what feeds this line", View::Slice),
        (pressure::is_offered(shader, line), "Highlight the values that are live here", View::LiveValues),
    ];
    let action = |(_, title, view): (bool, &str, View)| {
        let mut show = json!(Show { uri: snapshot.uri.clone(), shader: shader.index + 1, view: Some(view) });
        show["line"] = json!(line);
        show["fingerprint"] = json!(Fingerprint::of_shader(&snapshot.document, shader.index));
        let command = Some(Command::new(title.into(), SHOW.into(), Some(vec![show])));
        CodeAction { title: title.into(), kind: Some(VIEW_ACTION), command, ..Default::default() }
    };
    offers.into_iter().filter(|&(is_offered, ..)| is_offered).map(action).collect()
}

fn command(uri: &Url, index: usize, Offer { title, view }: Offer) -> Command {
    match view {
        None => Command::new(title, String::new(), None),
        view => Command::new(title, SHOW.into(), Some(vec![json!(Show { uri: uri.clone(), shader: index + 1, view })])),
    }
}
