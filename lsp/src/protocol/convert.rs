//! Between the bytes and plain data of features and the protocol's positions and types.

use std::ops::Range;

use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, DocumentChanges, Location, NumberOrString, OneOf,
    OptionalVersionedTextDocumentIdentifier, Position, TextDocumentEdit, TextEdit, WorkspaceEdit,
};
use nir_ir::{Code, Diagnostic, Severity};

use super::session::Snapshot;
use crate::features::edits::Edit;

impl Snapshot {
    /// A position past the end of its line is that end, and one past the last line is the end of the text.
    pub(super) fn offset(&self, position: Position) -> usize {
        let text = self.document.text();
        let Some(line) = text.get_line(position.line as usize) else { return text.len_bytes() };
        let line_break =
            line.chars_at(line.len_chars()).reversed().take_while(|&last| last == '\n' || last == '\r').count();
        let (line, column) = (line.slice(..line.len_chars() - line_break), position.character as usize);
        let character = if self.abilities.utf8 {
            line.byte_to_char(column.min(line.len_bytes()))
        } else {
            line.utf16_cu_to_char(column.min(line.len_utf16_cu()))
        };
        text.line_to_byte(position.line as usize) + line.char_to_byte(character)
    }

    pub(super) fn byte_range(&self, range: lsp_types::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let text = self.document.text();
        let line = text.byte_to_line(offset);
        let start = text.line_to_byte(line);
        let column = if self.abilities.utf8 { offset - start } else { text.byte_slice(start..offset).len_utf16_cu() };
        Position::new(line as u32, column as u32)
    }

    pub(super) fn range(&self, range: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(range.start), self.position(range.end))
    }

    pub(super) fn location(&self, range: Range<usize>) -> Location {
        Location::new(self.uri.clone(), self.range(range))
    }

    pub(super) fn diagnostic(&self, found: &Diagnostic) -> lsp_types::Diagnostic {
        let related = found.related.iter().map(|(range, note)| DiagnosticRelatedInformation {
            location: self.location(range.clone()),
            message: note.clone(),
        });
        lsp_types::Diagnostic {
            range: self.range(found.range.clone()),
            severity: Some(match found.code.severity() {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Info => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(found.code.name().into())),
            source: Some("nir".into()),
            message: found.message.clone(),
            related_information: (self.abilities.related_information && !found.related.is_empty())
                .then(|| related.collect()),
            tags: (self.abilities.unnecessary_tag && found.code == Code::Unused)
                .then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Default::default()
        }
    }

    pub(super) fn text_edits(&self, edits: impl IntoIterator<Item = Edit>) -> Vec<TextEdit> {
        edits.into_iter().map(|edit| TextEdit::new(self.range(edit.range), edit.text)).collect()
    }

    /// Edits that a client applies only to this version, if it can tell.
    pub(super) fn workspace_edit(&self, edits: impl IntoIterator<Item = Edit>) -> WorkspaceEdit {
        let edits = self.text_edits(edits);
        if !self.abilities.versioned_edits {
            return WorkspaceEdit::new([(self.uri.clone(), edits)].into());
        }
        let text_document = OptionalVersionedTextDocumentIdentifier::new(self.uri.clone(), self.version);
        let changes = TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() };
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![changes])), ..Default::default() }
    }
}
