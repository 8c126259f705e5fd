//! Symbols, folding ranges and selection ranges.

use lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, FoldingRange, Position, Range, SelectionRange, SymbolInformation,
};
use tower_lsp::jsonrpc::Result;

use super::capabilities::Kinds;
use super::session::{Session, Snapshot};
use super::work::Lane;
use crate::cancel::Cancel;
use crate::features::symbols::{self, Symbol, SymbolKind};
use crate::features::{folding, log, selection};

pub(super) fn document_symbols(snapshot: &Snapshot, cancel: &Cancel) -> Result<DocumentSymbolResponse> {
    let outline = log::outline(&snapshot.document, cancel)?.unwrap_or_else(|| symbols::outline(&snapshot.document));
    Ok(if snapshot.abilities.nested_symbols {
        DocumentSymbolResponse::Nested(nested(snapshot, outline))
    } else {
        let known = snapshot.abilities.document_symbol_kinds;
        DocumentSymbolResponse::Flat(
            symbols::flatten(outline).into_iter().map(|found| flat(snapshot, found, known)).collect(),
        )
    })
}

pub(super) async fn workspace_symbols(session: &Session, query: String) -> Result<Option<Vec<SymbolInformation>>> {
    const MOST_FOUND: usize = 1000;
    let mut uris: Vec<_> = session.documents().keys().cloned().collect();
    uris.sort();
    let snapshots: Vec<Snapshot> = uris.iter().filter_map(|uri| session.snapshot(uri).ok()).collect();
    Lane::Long
        .run(move |cancel| {
            let mut found = Vec::new();
            for snapshot in &snapshots {
                cancel.check()?;
                let symbols = symbols::search(&snapshot.document, &query).into_iter().take(MOST_FOUND);
                found.extend(symbols.map(|symbol| flat(snapshot, symbol, snapshot.abilities.workspace_symbol_kinds)));
            }
            Ok(Some(found))
        })
        .await
}

#[expect(deprecated, reason = "the field must be given")]
fn nested(snapshot: &Snapshot, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let convert = |symbol: Symbol| DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: kind(symbol.kind, snapshot.abilities.document_symbol_kinds),
        tags: None,
        deprecated: None,
        range: snapshot.range(symbol.range),
        selection_range: snapshot.range(symbol.focus),
        children: Some(nested(snapshot, symbol.children)).filter(|children| !children.is_empty()),
    };
    symbols.into_iter().map(convert).collect()
}

#[expect(deprecated, reason = "the field must be given")]
fn flat(snapshot: &Snapshot, (symbol, container_name): (Symbol, Option<String>), known: Kinds) -> SymbolInformation {
    let (kind, location) = (kind(symbol.kind, known), snapshot.location(symbol.range));
    SymbolInformation { name: symbol.name, kind, tags: None, deprecated: None, location, container_name }
}

fn kind(kind: SymbolKind, known: Kinds) -> lsp_types::SymbolKind {
    use lsp_types::SymbolKind as Kind;
    let choices: &[Kind] = match kind {
        SymbolKind::Shader => &[Kind::MODULE],
        SymbolKind::Struct => &[Kind::STRUCT, Kind::CLASS],
        SymbolKind::Variable => &[Kind::VARIABLE],
        SymbolKind::Function => &[Kind::FUNCTION],
        SymbolKind::ControlFlow => &[Kind::OPERATOR, Kind::NAMESPACE],
        SymbolKind::Block => &[Kind::NAMESPACE],
    };
    // A symbol must have a kind, and a client that lists its kinds promises to bear with others.
    known.pick(choices).or_else(|| known.pick(&[Kind::VARIABLE, Kind::FUNCTION])).unwrap_or(choices[0])
}

pub(super) fn folding_ranges(snapshot: &Snapshot) -> Vec<FoldingRange> {
    let folds =
        folding::folds(&snapshot.document).into_iter().take(snapshot.abilities.most_folds.unwrap_or(usize::MAX));
    let convert =
        |(first, last)| FoldingRange { start_line: first as u32, end_line: last as u32, ..Default::default() };
    folds.map(std::ops::RangeInclusive::into_inner).map(convert).collect()
}

/// One for each position, even if there is nothing around it.
pub(super) fn selection_ranges(snapshot: &Snapshot, positions: &[Position]) -> Vec<SelectionRange> {
    let around = |&position: &Position| {
        let outermost_first = selection::selections(&snapshot.document, snapshot.offset(position)).into_iter().rev();
        let innermost = outermost_first.fold(None, |parent, range| {
            Some(SelectionRange { range: snapshot.range(range), parent: parent.map(Box::new) })
        });
        innermost.unwrap_or(SelectionRange { range: Range::new(position, position), parent: None })
    };
    positions.iter().map(around).collect()
}
