//! Reading indices, texture attributes and header values. One that is not understood is kept, with a warning.

use nir_syntax::{Index as IndexSyntax, Span, TextureAttribute};
use smol_str::SmolStr;

use super::Reader;
use crate::attribute::TexAttributes;
use crate::ops::{Intrinsic, IntrinsicIndex, Syntax};
use crate::source::Line;
use crate::{Code, Diagnostic, Index, Indices};

/// What stands for left-out text in a paste. It is not understood, but it is no mistake.
pub(super) const ELISION: &str = "...";

impl<'a> Reader<'a> {
    pub(super) fn read_header(&mut self, line: Line, key: Span, value: Span) {
        let (name, text) = (line.text(key), line.text(value));
        if let Err(noun) = self.shader.header.push(name, text)
            && !text.contains(ELISION)
        {
            self.findings.push(warning(line, value, format!("`{name}` takes {noun}, not `{text}`")));
        }
    }

    /// `intrinsic` is `None` for a cast.
    pub(super) fn read_indices(
        &mut self,
        line: Line<'a>,
        intrinsic: Option<Intrinsic>,
        syntax: &[IndexSyntax],
    ) -> Indices {
        let (Some(first), Some(last)) = (syntax.first(), syntax.last()) else { return Indices::default() };
        // A shader has few distinct lists, so most are neither decoded nor allocated again.
        let list = (intrinsic, line.text(first.span.to(last.span)));
        if let Some(indices) = self.clean_indices.get(&list) {
            return indices.clone();
        }
        let indices: Indices = syntax.iter().map(|index| SmolStr::new(line.text(index.span))).collect();
        let findings = self.findings.len();
        for (position, index) in syntax.iter().enumerate() {
            let is_repeated = syntax[..position].iter().any(|earlier| line.text(earlier.key) == line.text(index.key));
            let finding = self.check_index(line, intrinsic, index, is_repeated);
            self.findings.extend(finding);
        }
        if self.findings.len() == findings {
            self.clean_indices.insert(list, indices.clone());
        }
        indices
    }

    fn check_index(
        &self,
        line: Line,
        intrinsic: Option<Intrinsic>,
        syntax: &IndexSyntax,
        is_repeated: bool,
    ) -> Option<Diagnostic> {
        let (text, name) = (line.text(syntax.span), line.text(syntax.key));
        // Before 22.3 an index was a bare number, whose meaning depends on the release.
        if text.contains(ELISION) || name.is_empty() {
            return None;
        }
        let Some((index, _)) = Index::decode(text) else {
            return Some(match IntrinsicIndex::from_name(name) {
                Some(key) => self.malformed_value(line, key, syntax),
                None => self.unknown_key(line, intrinsic, syntax.key, format!("unknown index `{name}`")),
            });
        };
        match intrinsic {
            _ if index.key().syntax() == Syntax::Bare => None,
            _ if is_repeated => Some(warning(line, syntax.span, format!("`{name}` is given twice"))),
            Some(owner) if !may_have(owner, index.key()) => {
                Some(self.unknown_key(line, intrinsic, syntax.key, format!("`@{owner}` has no index `{name}`")))
            }
            _ => None,
        }
    }

    fn unknown_key(&self, line: Line, intrinsic: Option<Intrinsic>, key: Span, message: String) -> Diagnostic {
        let mut known: Vec<&str> = intrinsic.into_iter().flat_map(index_names).collect();
        if known.is_empty() {
            known.extend(IntrinsicIndex::ALL.iter().map(|index| index.name()).filter(|&name| name != line.text(key)));
        }
        self.suggest(warning(line, key, message), line.text(key), known)
    }

    /// Points at the word that is wrong, where the value is made of words.
    fn malformed_value(&self, line: Line, key: IntrinsicIndex, syntax: &IndexSyntax) -> Diagnostic {
        let (value, known) = (line.text(syntax.value), key.values().iter().map(|word| word.name));
        let separator = if key.syntax() == Syntax::Phrase { ' ' } else { '|' };
        let mut start = line.range(syntax.value).start;
        for word in value.split(separator) {
            let is_word = word.starts_with(char::is_alphabetic) && !word.contains(['=', '(']);
            if is_word && known.len() > 0 && known.clone().all(|name| name != word) {
                let message = format!("`{key}` has the unknown value `{word}`");
                let finding = Diagnostic::new(Code::UnknownAttribute, start..start + word.len(), message);
                return self.suggest(finding, word, known);
            }
            start += word.len() + 1;
        }
        warning(line, syntax.span, format!("`{key}` takes {}, not `{value}`", key.noun()))
    }

    pub(super) fn read_texture_attributes(&mut self, line: Line, syntax: &[TextureAttribute]) -> Vec<SmolStr> {
        let mut decoded = TexAttributes::default();
        for attribute in syntax {
            let text = line.text(attribute.span);
            if decoded.add(text).is_some() || text.contains(ELISION) {
                continue;
            }
            self.findings.push(if TexAttributes::default().add(text).is_some() {
                warning(line, attribute.span, format!("`{text}` contradicts an earlier attribute"))
            } else {
                let finding = warning(line, attribute.span, format!("unknown texture attribute `{text}`"));
                self.suggest(finding, text, TexAttributes::words())
            });
        }
        syntax.iter().map(|attribute| line.text(attribute.span).into()).collect()
    }

    /// Adds the known name that is nearest to `written`, if one is near.
    pub(super) fn suggest<'k>(
        &self,
        mut diagnostic: Diagnostic,
        written: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Diagnostic {
        // A search of all names on each of a huge number of lines would take minutes.
        const MOST_SUGGESTIONS: usize = 200;
        if self.findings.len() >= MOST_SUGGESTIONS {
            return diagnostic;
        }
        let most_edits = (written.len() / 3).clamp(1, 4);
        let similar =
            known.into_iter().filter(|name| name.len().abs_diff(written.len()) <= most_edits && name.len() <= 80);
        let nearest = similar.map(|name| (strsim::osa_distance(written, name), !name.starts_with(written), name)).min();
        let Some((.., name)) = nearest.filter(|&(edits, ..)| edits <= most_edits) else { return diagnostic };
        diagnostic.message += &format!("; did you mean `{name}`?");
        diagnostic.replace_with(name)
    }
}

fn warning(line: Line, span: Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::UnknownAttribute, line.range(span), message)
}

fn index_names(intrinsic: Intrinsic) -> impl Iterator<Item = &'static str> {
    intrinsic.signatures().iter().flat_map(|signature| signature.index_names).copied()
}

/// The tables don't have the names of every release, and drivers rename their own indices freely. So this says no only
/// for a common intrinsic whose newest indices are all known by name.
fn may_have(intrinsic: Intrinsic, key: IntrinsicIndex) -> bool {
    let newest = intrinsic.signature();
    let is_fully_known = intrinsic.vendor().is_none() && newest.index_names.len() == usize::from(newest.index_count);
    !is_fully_known || key.is_hint() || index_names(intrinsic).any(|name| name == key.name())
}
