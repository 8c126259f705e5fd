//! The outline of a document, and finding its names.
//!
//! ```text
//! shader: MESA_SHADER_COMPUTE      compute shader
//! decl_var shared uint total         total
//! impl main {                        main
//!     block b0:                        b0
//!     loop {                           loop
//! ```

use std::ops::Range;

use nir_ir::{Line, count};
use nir_syntax::{Kind, Role};

use super::scopes::{bytes_of, scopes};
use super::view;
use crate::document::{Document, Entry, Shader};

/// Clients read an outline recursively, and some stop at 128 levels of JSON.
const DEEPEST: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    /// Never blank.
    pub(crate) name: String,
    pub(crate) detail: String,
    pub(crate) kind: SymbolKind,
    pub(crate) range: Range<usize>,
    /// Where the cursor goes, within `range`.
    pub(crate) focus: Range<usize>,
    pub(crate) children: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Shader,
    Struct,
    Variable,
    Function,
    ControlFlow,
    Block,
}

/// Every shader. In a large log only the first few have their contents listed.
pub(crate) fn outline(document: &Document) -> Vec<Symbol> {
    let mut symbols: Vec<Symbol> = document.entries().iter().map(|entry| of_entry(document, entry)).collect();
    for shader in view::shaders_in(document, &view::whole(document)) {
        symbols[shader.index].children = contents(&shader);
    }
    symbols
}

/// The shaders, structs, variables and functions whose names have the letters of `query` in order, whatever their case.
/// Each comes with the name of what holds it.
pub(crate) fn search(document: &Document, query: &str) -> Vec<(Symbol, Option<String>)> {
    let query = query.to_lowercase();
    let mut found = flatten(outline(document));
    found.retain(|(symbol, _)| {
        let mut letters = symbol.name.chars().flat_map(char::to_lowercase);
        !matches!(symbol.kind, SymbolKind::ControlFlow | SymbolKind::Block)
            && query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    });
    found
}

/// Each symbol without its children, with the name of its parent.
pub(crate) fn flatten(symbols: Vec<Symbol>) -> Vec<(Symbol, Option<String>)> {
    let mut pending: Vec<_> = symbols.into_iter().rev().map(|symbol| (symbol, None)).collect();
    let mut flat = Vec::new();
    while let Some((mut symbol, parent)) = pending.pop() {
        pending.extend(symbol.children.drain(..).rev().map(|child| (child, Some(symbol.name.clone()))));
        flat.push((symbol, parent));
    }
    flat
}

/// A shader, from its first line and its title alone.
pub(super) fn of_entry(document: &Document, entry: &Entry) -> Symbol {
    const LONGEST: usize = 300;
    let start_of = |range: &Range<usize>| {
        let characters = document.text().byte_slice(range.clone()).chars().take(LONGEST);
        characters.take_while(|character| !matches!(character, '\n' | '\r')).collect::<String>()
    };
    let first_line = start_of(&entry.range);
    let stage = first_line
        .split_once("MESA_SHADER_")
        .and_then(|(_, rest)| rest.split(|character: char| !character.is_ascii_uppercase() && character != '_').next());
    Symbol {
        name: stage.map_or("NIR".into(), |stage| format!("{} shader", stage.to_lowercase().replace('_', " "))),
        detail: entry.title.as_ref().map(start_of).unwrap_or_default(),
        kind: SymbolKind::Shader,
        range: entry.range.start..super::folding::end_of(document, entry),
        focus: entry.range.start..entry.range.start + first_line.len(),
        children: Vec::new(),
    }
}

fn contents(shader: &Shader) -> Vec<Symbol> {
    let mut scopes = scopes(&shader.source).into_iter().peekable();
    let symbols = shader.source.lines().filter_map(|line| {
        let scope = scopes.next_if(|scope| scope.first == line.index);
        if scope.as_ref().is_some_and(|scope| scope.depth >= DEEPEST) {
            return None;
        }
        of_line(shader, line, scope.map_or(line.index, |scope| scope.last))
    });
    let mut outermost: Vec<Symbol> = Vec::new();
    symbols.for_each(|symbol| nest(&mut outermost, symbol));
    outermost
}

fn nest(siblings: &mut Vec<Symbol>, symbol: Symbol) {
    match siblings.last_mut() {
        Some(last) if symbol.range.end <= last.range.end => nest(&mut last.children, symbol),
        _ => siblings.push(symbol),
    }
}

fn of_line(shader: &Shader, line: Line, last_line: u32) -> Option<Symbol> {
    let defined = || shader.source.mentions_on(line).find(|mention| mention.role == Role::Definition);
    let body = || match defined()?.symbol {
        nir_ir::Symbol::Function(func) => Some(shader.function(func)?.body),
        _ => None,
    };
    let whole_line = nir_syntax::Span::from(0..line.code_range().len());
    let (kind, name, detail) = match &line.statement.kind {
        Kind::Struct { name } => (SymbolKind::Struct, *name, String::new()),
        Kind::Variable(variable) => {
            let nir_ir::Symbol::Var(var) = defined()?.symbol else { return None };
            let declared = &shader.ir().variables[var];
            (SymbolKind::Variable, variable.name, format!("{} {}", declared.mode, declared.ty.name()))
        }
        Kind::Function(function) if body().is_none() => (SymbolKind::Function, function.name, "no body".into()),
        Kind::Impl { name } => {
            let size = body().map(|body| count(body.instruction_count(), "instruction"));
            (SymbolKind::Function, *name, size.unwrap_or_default())
        }
        Kind::If { .. } | Kind::Loop { .. } => {
            (SymbolKind::ControlFlow, whole_line, line.statement.comment.map_or("", |hint| line.text(hint.text)).into())
        }
        Kind::Block { name, .. } => (SymbolKind::Block, *name, String::new()),
        _ => return None,
    };
    let written = line.text(name).trim_end_matches('{').trim();
    Some(Symbol {
        name: if written.is_empty() { "(unnamed)" } else { written }.into(),
        detail,
        kind,
        range: shader.in_document(bytes_of(&shader.source, line.index, last_line)),
        focus: shader.in_document(line.range(name)),
        children: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::BRANCHING;

    fn show(symbols: &[Symbol], depth: usize) -> String {
        let show_one = |symbol: &Symbol| {
            assert!(symbol.range.start <= symbol.focus.start && symbol.focus.end <= symbol.range.end);
            let line = format!("{}{:?} {}  {}", "  ".repeat(depth), symbol.kind, symbol.name, symbol.detail);
            format!("{}\n{}", line.trim_end(), show(&symbol.children, depth + 1))
        };
        symbols.iter().map(show_one).collect()
    }

    #[test]
    fn shaders_hold_declarations_and_control_flow() {
        let document = Document::new(&format!("after linking\n{BRANCHING}"));
        expect![[r#"
            Shader compute shader  after linking
              Variable total  shared uint
              Function main  9 instructions
                Block b0
                ControlFlow if %2
                  Block b1
                  Block b2
                Block b3
                Block b4
        "#]]
        .assert_eq(&show(&outline(&document), 0));
    }

    #[test]
    fn a_cut_off_fragment_has_an_outline_and_prose_has_none() {
        let document = Document::new("> loop {\n>     block b1:\n>     32 %1 = iadd %0, %0\n>     if %1 {\n");
        expect![[r#"
            Shader NIR
              ControlFlow loop
                Block b1
                ControlFlow if %1
        "#]]
        .assert_eq(&show(&outline(&document), 0));
        assert_eq!(outline(&Document::new("no shader here\n")), []);
    }

    #[test]
    fn deep_nesting_is_cut_short() {
        let text = format!("impl main {{\n{}{}}}\n", "loop {\n".repeat(1000), "}\n".repeat(1000));
        assert_eq!(flatten(outline(&Document::new(&text))).len(), 1 + DEEPEST);
    }

    #[test]
    fn search_matches_letters_in_order() {
        let names = |query| {
            let found = search(&Document::new(BRANCHING), query).into_iter();
            found.map(|(symbol, parent)| format!("{} in {}", symbol.name, parent.unwrap())).collect::<Vec<_>>()
        };
        assert_eq!(names("TTL"), ["total in compute shader"]);
        assert_eq!(names("b1"), [""; 0]);
    }
}
