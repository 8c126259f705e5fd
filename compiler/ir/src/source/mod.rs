//! A shader together with the text that it was read from, and the map between the two.

mod bare_body;
mod lints;
mod places;
mod symbols;
mod text;

use std::ops::Range;
use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use nir_syntax::{Cache, Syntax};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(crate) use lints::{stale_constants, stale_edges};
pub use places::Place;
pub use symbols::{Mention, Symbol};
pub use text::Line;
pub(crate) use text::Text;

use crate::ops::Tables;
use crate::read::{Numbered, Reread, Spare};
use crate::{Block, Body, Code, Construct, Diagnostic, Func, Instr, Shader, Value, Var};

/// The shapes of the lines that are parsed with no cache of the caller's.
pub(crate) static SHAPES: LazyLock<Cache> = LazyLock::new(Cache::default);

/// One shader as read. Reading never fails: what cannot be read becomes a diagnostic and an opaque instruction.
#[derive(Debug)]
pub struct Source {
    pub(crate) text: Text,
    pub(crate) shader: Shader,
    pub(crate) map: SourceMap,
    /// What reading found wrong. Validation adds to it in [`Source::diagnostics`].
    pub(crate) findings: Vec<Diagnostic>,
}

#[derive(Debug, Default)]
pub(crate) struct SourceMap {
    /// What each line is.
    pub(crate) items: Vec<Item>,
    /// In the order of the text.
    pub(crate) bodies: Vec<BodyMap>,
    pub(crate) body_indices: SecondaryMap<Func, Option<usize>>,
    pub(crate) globals: FxHashMap<SmolStr, Var>,
    pub(crate) functions: FxHashMap<SmolStr, Func>,
    /// Some line stands for several instructions, as with the `ssa_5` syntax, so lines cannot be reused one by one.
    pub(crate) is_desugared: bool,
    pub(crate) has_registers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    /// The IR has nothing for it: a comment, a blank line, a header.
    None,
    Instr(Instr),
    /// A parallel copy, which is several instructions.
    Copies,
    /// The rest of a wrapped instruction.
    Continuation,
    /// The label of a block, or a comment on its edges.
    Block(Block),
    /// `loop {`, or a brace of an `if` or loop.
    Construct(Construct),
    Var(Var),
    /// The first or last line of an `impl`.
    Impl,
}

#[derive(Debug)]
pub(crate) struct BodyMap {
    pub(crate) func: Func,
    pub(crate) lines: Range<u32>,
    pub(crate) values: Numbered<Value>,
    pub(crate) registers: Numbered<Value>,
    pub(crate) blocks: Numbered<Block>,
    pub(crate) locals: FxHashMap<SmolStr, Var>,
    /// The line of each block's `succs:` comment, where that has a line of its own.
    pub(crate) successor_lines: SecondaryMap<Block, Option<u32>>,
    /// Values with two definitions. What their uses seem to get wrong is not reported.
    pub(crate) redefined: Vec<Value>,
    /// The lines that are `...`, in order.
    pub(crate) elisions: Vec<u32>,
    /// A broken line may have been a jump or a label, so what follows from the edges is not reported.
    pub(crate) has_doubtful_flow: bool,
    /// It has no `impl`, but runs from the first block to the end block.
    pub(crate) is_bare: bool,
    /// Any two lines of this fragment may be from different shaders.
    pub(crate) mixes_shaders: bool,
}

impl Source {
    /// Reads a shader that [`nir_syntax::find_shaders`] found. `text` is that shader's range alone.
    pub fn read(text: String, found: &nir_syntax::Shader, cache: &Cache) -> Self {
        let syntax = nir_syntax::parse(&text, &found.prefix, cache);
        Self::from_syntax(text, syntax, found)
    }

    /// Likewise, for a `text` that is parsed already.
    pub fn from_syntax(text: String, syntax: Syntax, found: &nir_syntax::Shader) -> Self {
        Self::from_syntax_with(text, syntax, found, Tables::default(), Spare::default())
    }

    /// Likewise, with a checkout's opcodes, and into `spare` memory.
    pub fn from_syntax_with(
        text: String,
        syntax: Syntax,
        found: &nir_syntax::Shader,
        tables: Tables,
        spare: Spare,
    ) -> Self {
        Self::read_into(spare, Text { string: text, syntax }, found, tables)
    }

    /// What reading afresh gives once `replacement` is in place of `range`, where that text is `found` under the same
    /// prefix. Only ids may differ. It parses just the changed lines, and patches this shader or reuses its memory.
    pub fn edited(self, range: Range<usize>, replacement: &str, found: &nir_syntax::Shader, cache: &Cache) -> Self {
        let (range, replacement) = narrowed(self.text(), range, replacement);
        let reread = Reread::of(&self, range.clone(), replacement).filter(|_| !found.cut_off);
        let Self { mut text, mut shader, mut map, .. } = self;
        text.syntax.edit(&mut text.string, range, replacement, &found.prefix, cache);
        if let Some(findings) = reread.and_then(|reread| reread.run(&text, &mut shader, &mut map)) {
            return Self { text, shader, map, findings };
        }
        let tables = shader.tables;
        Self::read_into(Spare::of(shader, map), text, found, tables)
    }

    fn read_into(spare: Spare, text: Text, found: &nir_syntax::Shader, tables: Tables) -> Self {
        let (shader, map, findings) = crate::read::read(&text, found.cut_off, tables, spare);
        let mut source = Self { text, shader, map, findings };
        source.complete_bare_bodies();
        source
    }

    /// Reads the first shader of `text`.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_with(text, Tables::default())
    }

    /// Likewise, with a checkout's opcodes.
    pub fn parse_with(text: &str, tables: Tables) -> Option<Self> {
        let found = nir_syntax::find_shaders(text).next()?;
        let text = &text[found.range.clone()];
        let syntax = nir_syntax::parse(text, &found.prefix, &SHAPES);
        Some(Self::from_syntax_with(text.into(), syntax, &found, tables, Spare::default()))
    }

    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    pub fn text(&self) -> &str {
        &self.text.string
    }

    pub fn syntax(&self) -> &Syntax {
        &self.text.syntax
    }

    pub fn line(&self, index: u32) -> Option<Line<'_>> {
        (index < self.text.line_count()).then(|| self.text.line(index))
    }

    /// Whether the text has a register intrinsic.
    pub fn has_registers(&self) -> bool {
        self.map.has_registers
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.text.lines(0..self.text.line_count())
    }

    /// The line that holds the byte at `offset`, or else the last.
    pub fn line_at(&self, offset: usize) -> Option<Line<'_>> {
        let following = self.text.syntax.lines.partition_point(|line| line.start as usize <= offset);
        self.line(following.saturating_sub(1) as u32)
    }

    /// The function whose body has this line.
    pub fn function_at(&self, line: u32) -> Option<Func> {
        Some(self.map.body_at(line)?.func)
    }

    /// The lines of a function's body.
    pub fn lines_of(&self, func: Func) -> Option<Range<u32>> {
        Some(self.map.bodies[self.map.body_indices[func]?].lines.clone())
    }

    /// The instruction that a line spells.
    pub fn instr_at(&self, line: u32) -> Option<(Func, Instr)> {
        let Item::Instr(instr) = *self.map.items.get(line as usize)? else { return None };
        Some((self.function_at(line)?, instr))
    }

    /// The `0x1` of `%15 (0x1)`, which is all that a fragment may say of a constant above it. Floats there are rounded.
    pub fn repeated_constant(&self, body: &Body, value: Value, bits: u8) -> Option<crate::Constant> {
        body.uses(value).find_map(|src| {
            let line = self.line(body[body.user(src)].line?)?;
            let written = line.operands().get(body.src_index(src))?.constant.as_ref()?;
            written.components.iter().map(|&span| crate::literal::parse(line.text(span), bits)).collect()
        })
    }

    /// Everything wrong with the shader, in the order of the text, with at most one error of ours on a line.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = self.findings.clone();
        let problems = crate::validate::validate_as_read(&self.shader);
        // A jump in the wrong place changes the edges, as a line that couldn't be read may.
        let wrong_jumps = problems.iter().filter(|problem| problem.code == Code::Jump);
        let wrong_jumps: FxHashSet<Func> =
            wrong_jumps.filter_map(|problem| Some(self.body_of(problem.place)?.func)).collect();
        let has_sure_edges = |body: &BodyMap| !body.has_doubtful_flow && !wrong_jumps.contains(&body.func);
        let problems = problems.into_iter().filter(|problem| !self.may_be_a_cascade(problem, has_sure_edges));
        all.extend(problems.map(|problem| self.locate(problem)));
        self.lint(has_sure_edges, &mut all);

        let line = |diagnostic: &Diagnostic| self.line_at(diagnostic.range.start).map(|line| line.index);
        let mut last_error = None;
        all.sort_by_cached_key(|diagnostic| (line(diagnostic), diagnostic.code.severity()));
        all.retain(|diagnostic| {
            let is_first = last_error != Some(line(diagnostic));
            if diagnostic.is_error() {
                last_error = Some(line(diagnostic));
            }
            is_first || diagnostic.code == Code::MesaError
        });
        all
    }
}

/// The same edit of `text`, without the characters at either end that it leaves as they are.
fn narrowed<'a>(text: &str, range: Range<usize>, replacement: &'a str) -> (Range<usize>, &'a str) {
    fn shared_bytes(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
    }
    let old = &text[range.clone()];
    let head = shared_bytes(old.chars(), replacement.chars());
    let tail = shared_bytes(old[head..].chars().rev(), replacement[head..].chars().rev());
    (range.start + head..range.end - tail, &replacement[head..replacement.len() - tail])
}

impl BodyMap {
    /// Whether text is left out between two lines. It may start another function, where names mean something else.
    pub(crate) fn may_change_function(&self, from: u32, to: u32) -> bool {
        let section = |line| self.elisions.partition_point(|&elision| elision < line);
        section(from) != section(to) || self.mixes_shaders && from != to
    }

    /// Whether a source of `instr` may not be the value that it seems to be.
    pub(crate) fn has_doubtful_source(&self, body: &Body, instr: Instr) -> bool {
        let is_far =
            |value: Value| body[value].line.zip(body[instr].line).is_some_and(|(a, b)| self.may_change_function(a, b));
        body.sources(instr).any(|value| self.redefined.binary_search(&value).is_ok() || is_far(value))
    }
}

impl SourceMap {
    pub(crate) fn body_at(&self, line: u32) -> Option<&BodyMap> {
        let body = self.bodies.get(self.bodies.partition_point(|body| body.lines.end <= line))?;
        body.lines.contains(&line).then_some(body)
    }
}
