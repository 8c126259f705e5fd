//! Runs the tree-sitter parser on one line, and offers a cursor over the result that words what is missing.

use std::cell::RefCell;

use tree_sitter::{Parser, TreeCursor};
use tree_sitter_language::LanguageFn;

use crate::{Cause, Span, SyntaxError};

pub(super) type Read<T> = Result<T, SyntaxError>;

#[allow(unsafe_code, reason = "the generated parser is C")]
const LANGUAGE: LanguageFn = {
    unsafe extern "C" {
        fn tree_sitter_nir() -> *const ();
    }
    // SAFETY: tree-sitter generated this function, in parser.c.
    unsafe { LanguageFn::from_raw(tree_sitter_nir) }
};

thread_local! {
    static PARSER: RefCell<Parser> = {
        let mut parser = Parser::new();
        parser.set_language(&LANGUAGE.into()).expect("parser.c has an ABI that the tree-sitter crate supports");
        RefCell::new(parser)
    };
}

/// The tree of one line. Comments may stand anywhere, so they are kept apart.
pub(super) struct Tree<'a> {
    pub text: &'a str,
    pub root: Node,
    /// The leaves, in order.
    pub tokens: Vec<Span>,
    pub comments: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Node {
    /// A rule of grammar.js, or the text of a keyword or mark.
    pub kind: &'static str,
    pub span: Span,
    pub children: Vec<Node>,
}

impl<'a> Tree<'a> {
    pub(super) fn parse(text: &'a str) -> Tree<'a> {
        let mut tree = Tree { text, root: Node::default(), tokens: Vec::new(), comments: Vec::new() };
        match PARSER.with_borrow_mut(|parser| parser.parse(text, None)) {
            Some(parsed) if !parsed.root_node().has_error() => tree.root = tree.copy(&mut parsed.walk()),
            // A NUL is all that no rule matches.
            _ => tree.root.children.push(Node { kind: "ERROR", span: (0..text.len()).into(), children: vec![] }),
        }
        tree
    }

    /// No rule is recursive, so this goes only a few levels deep.
    fn copy(&mut self, cursor: &mut TreeCursor) -> Node {
        let mut node = Node { kind: cursor.node().kind(), span: cursor.node().byte_range().into(), children: vec![] };
        if !cursor.goto_first_child() {
            self.tokens.push(node.span);
            return node;
        }
        loop {
            match cursor.node().kind() {
                "comment" | "block_comment" => self.comments.push(cursor.node().byte_range().into()),
                _ => node.children.push(self.copy(cursor)),
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
        node
    }

    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor::at(self, &self.root, Span::default())
    }
}

/// A node, and how far its children have been read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub tree: &'a Tree<'a>,
    pub kind: &'static str,
    pub span: Span,
    /// What `{}` stands for in the messages of this node and its children.
    pub subject: Span,
    unread: &'a [Node],
    position: u32,
}

impl<'a> Cursor<'a> {
    fn at(tree: &'a Tree, node: &'a Node, subject: Span) -> Cursor<'a> {
        Cursor { tree, kind: node.kind, span: node.span, subject, unread: &node.children, position: node.span.start }
    }

    pub(super) fn text(&self) -> &'a str {
        &self.tree.text[self.span]
    }

    /// The empty span after the last child that was read.
    pub(super) fn here(&self) -> Span {
        Span { start: self.position, end: self.position }
    }

    pub(super) fn is_done(&self) -> bool {
        self.unread.is_empty()
    }

    pub(super) fn peek(&self) -> &'static str {
        self.unread.first().map_or("", |node| node.kind)
    }

    pub(super) fn accept(&mut self, kind: &str) -> Option<Cursor<'a>> {
        if self.peek() == kind { self.next() } else { None }
    }

    pub(super) fn accept_span(&mut self, kind: &str) -> Option<Span> {
        self.accept(kind).map(|child| child.span)
    }

    pub(super) fn eat(&mut self, kind: &str) -> bool {
        self.accept(kind).is_some()
    }

    pub(super) fn expect(&mut self, kind: &str, message: &'static str) -> Read<Cursor<'a>> {
        self.accept(kind).ok_or_else(|| self.missing(message))
    }

    /// Like `expect`, for a part in whose place people write a literal, a name or an expression.
    pub(super) fn expect_part(&mut self, kind: &str, message: &'static str) -> Read<Cursor<'a>> {
        self.accept(kind).ok_or_else(|| {
            let error = self.missing(message);
            let rest = self.tree.text[self.position as usize..].trim_ascii_start();
            let is_replaced = error.span.start >= self.position && !rest.starts_with([')', ']', '{', ',']);
            if is_replaced { error.by_shorthand() } else { error }
        })
    }

    pub(super) fn expect_any(&mut self, message: &'static str) -> Read<Cursor<'a>> {
        self.next().ok_or_else(|| self.missing(message))
    }

    /// Reads one or more items with commas between them.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Box<[T]>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items.into())
    }

    /// An error at the first word of the token that comes next, or at the last token of a line that ends here.
    pub(super) fn missing(&self, message: &'static str) -> SyntaxError {
        let tokens = &self.tree.tokens;
        let next = tokens.get(tokens.partition_point(|token| token.start < self.position));
        let span = next.map(|token| token.first_word(self.tree.text)).or(tokens.last().copied()).unwrap_or(self.span);
        SyntaxError { span, template: message, subject: self.subject, cause: Cause::Mistake }
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = Cursor<'a>;

    fn next(&mut self) -> Option<Cursor<'a>> {
        let node = self.unread.split_off_first()?;
        self.position = node.span.end;
        Some(Cursor::at(self.tree, node, self.subject))
    }
}

/// An error about the text of `span`.
pub(super) fn wrong(span: Span, message: &'static str) -> SyntaxError {
    SyntaxError { span, template: message, subject: span, cause: Cause::Mistake }
}

impl SyntaxError {
    pub(super) fn by_shorthand(self) -> SyntaxError {
        SyntaxError { cause: Cause::Shorthand, ..self }
    }
}
