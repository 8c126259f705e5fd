//! Reading indices, texture attributes and header values. One that is not understood is kept, with a warning.

use nir_syntax::{Index as IndexSyntax, Span, TextureAttribute};
use smol_str::SmolStr;

use super::Reader;
use crate::attribute::TexAttributes;
use crate::ops::{Intrinsic, IntrinsicIndex, IntrinsicInfo, IntrinsicSignature, Syntax};
use crate::source::Line;
use crate::{Code, Diagnostic, Index, Indices};

/// What stands for left-out text in a paste. It is not understood, but it is no mistake.
pub(super) const ELISION: &str = "...";

/// The instruction that a list of indices is on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Cast,
    BuiltIn(Intrinsic),
    Imported(&'static IntrinsicInfo),
}

impl<'a> Reader<'a> {
    pub(super) fn read_header(&mut self, line: Line, key: Span, value: Span) {
        let (name, text) = (line.text(key), line.text(value));
        if let Err(noun) = self.shader.header.push(name, text)
            && !text.contains(ELISION)
        {
            self.findings.push(warning(line, value, format!("`{name}` takes {noun}, not `{text}`")));
        }
    }

    pub(super) fn read_indices(&mut self, line: Line<'a>, owner: Owner, syntax: &[IndexSyntax]) -> Indices {
        let text = syntax.first().zip(syntax.last()).map_or("", |(first, last)| line.text(first.span.to(last.span)));
        // A shader has few distinct lists, so most are neither decoded nor allocated again.
        let list = (owner, text);
        if let Some(indices) = self.clean_indices.get(&list) {
            return indices.clone();
        }
        let spellings = syntax.iter().map(|index| SmolStr::new(line.text(index.span)));
        let indices = Indices::read(spellings, self.shader.tables, self.in_checkout(owner));
        let findings = self.findings.len();
        for (position, index) in syntax.iter().enumerate() {
            let is_repeated = syntax[..position].iter().any(|earlier| line.text(earlier.key) == line.text(index.key));
            let finding = self.check_index(line, owner, &indices, index, is_repeated);
            self.findings.extend(finding);
        }
        if self.findings.len() == findings {
            self.clean_indices.insert(list, indices.clone());
        }
        indices
    }

    fn in_checkout(&self, owner: Owner) -> Option<&'static IntrinsicInfo> {
        match owner {
            Owner::Cast => None,
            Owner::BuiltIn(intrinsic) => self.shader.tables.namesake_of(intrinsic),
            Owner::Imported(info) => Some(info),
        }
    }

    /// Its name and all of its signatures.
    fn signatures_of(&self, owner: Owner) -> (&'static str, &'static [IntrinsicSignature]) {
        match (self.in_checkout(owner), owner) {
            (Some(info), _) => (info.name, info.signatures),
            (None, Owner::BuiltIn(intrinsic)) => (intrinsic.name(), intrinsic.signatures()),
            (None, _) => ("", &[]),
        }
    }

    fn check_index(
        &self,
        line: Line,
        owner: Owner,
        indices: &Indices,
        syntax: &IndexSyntax,
        is_repeated: bool,
    ) -> Option<Diagnostic> {
        let (text, name) = (line.text(syntax.span), line.text(syntax.key));
        // Before 22.3 an index was a bare number, whose meaning depends on the release.
        if text.contains(ELISION) || name.is_empty() {
            return None;
        }
        let key = match (Index::decode(text), IntrinsicIndex::from_name(name), self.shader.tables.index(name)) {
            (Some((index, _)), ..) if index.key().syntax() == Syntax::Bare => return None,
            (Some((index, _)), ..) => Some(index.key()),
            (None, Some(key), _) => return Some(self.malformed_value(line, key, syntax)),
            (None, None, Some(info)) if indices.imported().any(|(read, _)| read == info) => None,
            (None, None, Some(_)) => {
                let message = format!("`{name}` takes a number, not `{}`", line.text(syntax.value));
                return Some(warning(line, syntax.span, message));
            }
            (None, None, None) => {
                return Some(self.unknown_key(line, owner, syntax.key, format!("unknown index `{name}`")));
            }
        };
        if is_repeated {
            return Some(warning(line, syntax.span, format!("`{name}` is given twice")));
        }
        let (opcode, signatures) = self.signatures_of(owner);
        let is_allowed = index_names(signatures).any(|known| known == name)
            || match (owner, key) {
                (Owner::Cast, key) => key.is_some(),
                (Owner::BuiltIn(intrinsic), Some(key)) => may_have_unlisted(intrinsic, key),
                (Owner::BuiltIn(_), None) | (Owner::Imported(_), _) => false,
            };
        let complaint = || match owner {
            Owner::Cast => format!("a cast has no index `{name}`"),
            _ => format!("`@{opcode}` has no index `{name}`"),
        };
        (!is_allowed).then(|| self.unknown_key(line, owner, syntax.key, complaint()))
    }

    fn unknown_key(&self, line: Line, owner: Owner, key: Span, message: String) -> Diagnostic {
        let mut known: Vec<&str> = index_names(self.signatures_of(owner).1).collect();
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

fn index_names(signatures: &'static [IntrinsicSignature]) -> impl Iterator<Item = &'static str> {
    signatures.iter().flat_map(|signature| signature.index_names).copied()
}

/// The tables don't have the names of every release, and drivers rename their own indices freely. So this says no only
/// for a common intrinsic whose newest indices are all known by name.
fn may_have_unlisted(intrinsic: Intrinsic, key: IntrinsicIndex) -> bool {
    let newest = intrinsic.signature();
    let is_fully_known = intrinsic.vendor().is_none() && newest.index_names.len() == usize::from(newest.index_count);
    !is_fully_known || key.is_hint()
}
