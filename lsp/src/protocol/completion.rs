//! Completion and signature help.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionResponse, CompletionTextEdit, InsertTextFormat,
    ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation, TextEdit,
};

use super::markup::documentation;
use super::session::Snapshot;
use crate::features::completion::{self, Item, ItemKind};
use crate::features::signature::{self, Signature};

/// `is_for_space` if the user only typed a space, and didn't ask.
pub(super) fn completion(snapshot: &Snapshot, offset: usize, is_for_space: bool) -> Option<CompletionResponse> {
    if is_for_space && !completion::opens_after_space(&snapshot.document, offset) {
        return None;
    }
    let found = completion::complete(&snapshot.document, offset)?;
    let range = snapshot.range(found.range);
    let item = |(rank, item): (usize, Item)| {
        let snippet = item.snippet.filter(|_| snapshot.abilities.snippets);
        CompletionItem {
            kind: snapshot.abilities.completion_kinds.pick(kinds(item.kind)),
            detail: Some(item.detail).filter(|detail| !detail.is_empty()),
            documentation: item.description.map(|text| documentation(text, snapshot.abilities.markdown_in_completion)),
            sort_text: Some(format!("{rank:05}")),
            insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
                range,
                snippet.or(item.text).unwrap_or_else(|| item.label.clone()),
            ))),
            // Without it, some clients match what is typed against the inserted text.
            filter_text: Some(item.label.clone()),
            label: item.label,
            ..Default::default()
        }
    };
    let items = found.items.into_iter().enumerate().map(item).collect();
    Some(CompletionList { is_incomplete: found.is_incomplete, items }.into())
}

/// The best first, and then one that the oldest clients know.
fn kinds(kind: ItemKind) -> &'static [CompletionItemKind] {
    match kind {
        ItemKind::Opcode => &[CompletionItemKind::OPERATOR, CompletionItemKind::FUNCTION],
        ItemKind::Keyword => &[CompletionItemKind::KEYWORD],
        ItemKind::Index => &[CompletionItemKind::PROPERTY],
        ItemKind::Word => &[CompletionItemKind::ENUM_MEMBER, CompletionItemKind::ENUM],
        ItemKind::Value => &[CompletionItemKind::VARIABLE],
        ItemKind::Constant => &[CompletionItemKind::CONSTANT, CompletionItemKind::VALUE],
        ItemKind::Block => &[CompletionItemKind::REFERENCE],
        ItemKind::Variable => &[CompletionItemKind::FIELD],
        ItemKind::Function => &[CompletionItemKind::FUNCTION],
    }
}

pub(super) fn signature_help(snapshot: &Snapshot, offset: usize) -> Option<SignatureHelp> {
    let help = signature::help(&snapshot.document, offset)?;
    let active = help.signatures.iter().position(|signature| help.position < signature.parameters.len());
    let information = |Signature { label, parameters }: Signature| {
        let column = |offset: usize| label[..offset].encode_utf16().count() as u32;
        let parameters = parameters.into_iter().map(|range| ParameterInformation {
            label: if snapshot.abilities.parameter_offsets {
                ParameterLabel::LabelOffsets([column(range.start), column(range.end)])
            } else {
                ParameterLabel::Simple(label[range].into())
            },
            documentation: None,
        });
        let parameters = Some(parameters.collect());
        let documentation = help.description.map(|text| documentation(text, snapshot.abilities.markdown_in_signatures));
        SignatureInformation { label, documentation, parameters, active_parameter: None }
    };
    Some(SignatureHelp {
        signatures: help.signatures.into_iter().map(information).collect(),
        active_signature: Some(active.unwrap_or(0) as u32),
        active_parameter: Some(help.position as u32),
    })
}
