//! What a grammar cannot know of a name: whether it is defined, and whether a value is divergent, constant or unused.
//!
//! ```text
//! 32 %0 = load_const (0x1)                  `%0`: a value, definition, constant
//! 32 %1 = @load_subgroup_invocation         `%1`: a value, definition, divergent, unused
//! ```

use std::ops::Range;

use nir_ir::{Mention, Symbol};
use nir_syntax::Role;

use super::view;
use crate::document::{Document, Shader};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub(crate) range: Range<usize>,
    pub(crate) kind: TokenKind,
    pub(crate) is_definition: bool,
    pub(crate) is_constant: bool,
    pub(crate) is_divergent: bool,
    pub(crate) is_unused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Value,
    Block,
    Variable,
    Function,
}

/// More than any screen shows, and a few megabytes of JSON.
const MOST_TOKENS: usize = 300_000;

/// Every token, or `None` if the document is so large that the editor should ask for what is in view.
pub(crate) fn all(document: &Document) -> Option<Vec<Token>> {
    let whole = view::whole(document);
    (whole.len() <= view::MOST_READ).then(|| in_range(document, whole)).filter(|tokens| tokens.len() < MOST_TOKENS)
}

/// The tokens of the lines that `range` touches, in order.
pub(crate) fn in_range(document: &Document, range: Range<usize>) -> Vec<Token> {
    let mut tokens = Vec::new();
    for shader in view::shaders_in(document, &range) {
        let is_valid = shader.errors().next().is_none();
        let mentions = view::lines_in(&shader, &range).flat_map(|line| shader.source.mentions_on(line));
        let names = mentions.filter(|name| !name.is_literal && name.role != Role::Comment && !name.range.is_empty());
        tokens.extend(names.map(|name| token(&shader, name, is_valid)).take(MOST_TOKENS - tokens.len()));
    }
    tokens
}

fn token(shader: &Shader, mention: Mention, is_valid: bool) -> Token {
    let (kind, value) = match mention.symbol {
        Symbol::Value(func, value) => (TokenKind::Value, shader.function(func).map(|function| (function, value))),
        Symbol::Block(..) => (TokenKind::Block, None),
        Symbol::Var(_) => (TokenKind::Variable, None),
        Symbol::Function(_) => (TokenKind::Function, None),
    };
    Token {
        range: shader.in_document(mention.range),
        kind,
        is_definition: mention.role == Role::Definition,
        is_constant: value.is_some_and(|(function, value)| function.body.constant(value).is_some()),
        // Mesa's own mark counts for more than our analysis, which a broken line would mislead.
        is_divergent: value.is_some_and(|(function, value)| {
            let is_shown = is_valid && function.body.block_of(value).is_some();
            function.body[value].divergent.unwrap_or_else(|| is_shown && function.divergence().is_divergent(value))
        }),
        is_unused: value.is_some_and(|(function, value)| function.body.is_dead(value)),
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::{BRANCHING, with_cursor};

    fn show(document: &Document, tokens: Vec<Token>) -> String {
        let show_one = |token: Token| {
            let marks = [token.is_definition, token.is_constant, token.is_divergent, token.is_unused];
            let marks = [" definition", " constant", " divergent", " unused"].into_iter().zip(marks);
            let marks: String = marks.filter_map(|(name, is_set)| is_set.then_some(name)).collect();
            format!("{} {:?}{marks}\n", document.text().byte_slice(token.range), token.kind)
        };
        tokens.into_iter().map(show_one).collect()
    }

    #[test]
    fn values_are_marked() {
        let document = Document::new(BRANCHING);
        expect![[r#"
            total Variable definition
            main Function definition
            main Function definition
            b0 Block definition
            %0 Value definition constant
            %1 Value definition divergent
            %2 Value definition divergent
            %1 Value divergent
            %0 Value constant
            %2 Value divergent
            b1 Block definition
            %3 Value definition divergent
            %1 Value divergent
            %0 Value constant
            b2 Block definition
            %4 Value definition
            %0 Value constant
            b3 Block definition
            %5 Value definition divergent
            b1 Block
            %3 Value divergent
            b2 Block
            %4 Value
            %6 Value definition
            total Variable
            %6 Value
            %5 Value divergent
            %7 Value definition divergent unused
            %5 Value divergent
            b4 Block definition
        "#]]
        .assert_eq(&show(&document, all(&document).unwrap()));
    }

    #[test]
    fn mesas_marks_count_and_a_range_keeps_to_its_lines() {
        let (document, offset) = with_cursor("con 32 %1 = @load_subgroup_invocation\ndiv 32 %2 = $0iadd %1, %0\n");
        expect![[r#"
            %2 Value definition divergent
            %1 Value
            %0 Value
        "#]]
        .assert_eq(&show(&document, in_range(&document, offset..offset)));
    }

    #[test]
    fn a_huge_log_has_tokens_only_by_range() {
        let document = Document::new(&BRANCHING.repeat(view::MOST_READ / BRANCHING.len() + 1));
        assert_eq!(all(&document), None);
        assert_eq!(in_range(&document, 0..BRANCHING.len()), all(&Document::new(BRANCHING)).unwrap());
    }
}
