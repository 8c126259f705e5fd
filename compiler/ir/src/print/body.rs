//! The lines of one function, and which of them can stay as they are.

use cranelift_entity::SecondaryMap;
use nir_syntax::{Edges, Kind};

use super::instr::{Speller, mark};
use super::output::Piece;
use crate::analysis::Cfg;
use crate::source::{BodyMap, Item, Line, stale_constants, stale_edges};
use crate::{Block, Body, Construct, DerefKind, Instr, Jump, Op, Role, Src};

pub(super) struct BodyPrinter<'a> {
    speller: Speller<'a>,
    map: &'a BodyMap,
    /// The function as it was read. What a pass kept has the same id in both.
    old: &'a Body,
    new: &'a Body,
    cfg: Cfg,
    /// The blocks that a phi or a `goto` names.
    is_named: SecondaryMap<Block, bool>,
    reuse_lines: bool,
    pieces: &'a mut Vec<Piece>,
    depth: usize,
}

impl<'a> BodyPrinter<'a> {
    pub(super) fn new(
        speller: Speller<'a>,
        map: &'a BodyMap,
        old: &'a Body,
        reuse_lines: bool,
        pieces: &'a mut Vec<Piece>,
    ) -> Self {
        let new = speller.body;
        let mut is_named = SecondaryMap::new();
        for instr in new.instrs() {
            match *new.op(instr) {
                Op::Phi => new.incoming(instr).for_each(|(block, _)| is_named[block] = true),
                Op::Jump(Jump::Goto(target)) => is_named[target] = true,
                Op::Jump(Jump::GotoIf(then, otherwise)) => (is_named[then], is_named[otherwise]) = (true, true),
                _ => {}
            }
        }
        Self { speller, map, old, new, cfg: Cfg::new(new), is_named, reuse_lines, pieces, depth: 1 }
    }

    pub(super) fn print(mut self, locals: impl Iterator<Item = Piece>) {
        let (first, last) = (self.map.lines.start, self.map.lines.end - 1);
        let has_impl = self.item(first) == Item::Impl;
        self.pieces.extend(has_impl.then(|| Piece::kept(first, 0)));
        let mut heading = self
            .speller
            .source
            .text
            .lines(first..last + 1)
            .take_while(|line| !matches!(self.speller.source.map.items[line.index as usize], Item::Block(_)));
        let preamble = heading.find(|line| matches!(line.statement.kind, Kind::Preamble { .. }));
        self.pieces.extend(preamble.map(|line| Piece::kept(line.index, 1)));
        self.pieces.extend(locals);
        for block in self.new.blocks() {
            self.print_block(block);
            self.print_braces_after(block);
        }
        let end = self.new.end_block();
        if self.old[end].line.is_some() || self.is_named[end] {
            self.print_label(end, None);
        }
        if last > first && self.item(last) == Item::Impl {
            self.pieces.push(Piece::kept(last, 0));
        }
    }

    fn print_block(&mut self, block: Block) {
        let new = self.new;
        let is_shown = |instr: Instr| {
            !matches!(new.op(instr), Op::If)
                && (new[instr].def.is_none() || self.speller.numbers.values[instr].is_some())
        };
        let instrs: Vec<Instr> = new.instrs_of(block).filter(|&instr| is_shown(instr)).collect();
        let is_labelled = self.label_line(block).is_some() || self.is_named[block] || self.labels_every_block();
        if is_labelled {
            self.print_label(block, Some(&instrs));
        }
        let is_padded = instrs.iter().any(|&instr| new[instr].def.is_some());
        let first_piece = self.pieces.len().saturating_sub(is_labelled.into());
        for &instr in &instrs {
            let piece = self.instr_piece(instr, "");
            self.pieces.push(piece);
        }
        self.print_successors(block, instrs.is_empty());
        self.pieces[first_piece..].iter_mut().for_each(|piece| piece.is_padded = is_padded);
    }

    fn labels_every_block(&self) -> bool {
        !self.new.is_fragment() && self.old[self.old.entry()].line.is_some() && self.speller.style.lists_edges
    }

    /// `instrs` is `None` for the end block.
    fn print_label(&mut self, block: Block, instrs: Option<&[Instr]>) {
        let line = self.label_line(block);
        let is_empty = instrs.map(<[Instr]>::is_empty);
        let is_same = |line: &Line| {
            let has_successors = line.edges().is_some_and(|edges| edges.successors.is_some());
            let suits = !self.lists_edges(block)
                || is_empty.is_none_or(|is_empty| is_empty == has_successors || is_empty && self.was_empty(block));
            self.old[block] == self.new[block] && suits && self.has_right_edges(*line, block)
        };
        let piece = match line.filter(|line| self.reuse_lines && is_same(line) || self.is_informal(line.index)) {
            Some(line) => Piece::kept(line.index, self.depth),
            None => {
                let mut label = format!("{}block {}:", mark(self.new[block].divergent), self.speller.block(block));
                if let Some(is_empty) = is_empty.filter(|_| self.lists_edges(block)) {
                    label += &format!("  // preds:{}", self.names(self.cfg.predecessors(block)));
                    if is_empty {
                        let gap = if self.speller.style.is_23_3 && self.cfg.predecessors(block).is_empty() {
                            " "
                        } else {
                            ""
                        };
                        label += &format!("{gap}, succs:{}", self.names(&self.new.listed_successors(block)));
                    }
                }
                // A fragment's edges cannot be worked out again.
                if let Some(comment) = line.and_then(|line| line.comment()).filter(|_| self.new.is_fragment()) {
                    label += &format!("  // {comment}");
                }
                Piece::new(line.map(|line| line.index), label, self.depth)
            }
        };
        self.pieces.push(piece);
    }

    fn print_successors(&mut self, block: Block, is_empty: bool) {
        let line = self.map.successor_lines[block].map(|index| self.speller.source.text.line(index));
        let may_stay = self.new.is_fragment() || !is_empty || self.was_empty(block);
        match line.filter(|&line| {
            may_stay && (self.reuse_lines || self.new.is_fragment()) && self.has_right_edges(line, block)
        }) {
            Some(line) if self.reuse_lines => self.pieces.push(Piece::kept(line.index, self.depth)),
            Some(line) => self.pieces.push(Piece::new(Some(line.index), line.content.into(), self.depth)),
            None if !is_empty && self.lists_edges(block) && (line.is_some() || !self.was_labelled_with_code(block)) => {
                let content = format!("// succs:{}", self.names(&self.new.listed_successors(block)));
                self.pieces.push(Piece::new(line.map(|line| line.index), content, self.depth));
            }
            None => {}
        }
    }

    fn print_braces_after(&mut self, block: Block) {
        let new = self.new;
        if let Some(construct) = new.construct_after(block) {
            #[allow(clippy::disallowed_fields)]
            let hint = &new[construct].hint;
            let ending = if hint.is_empty() { " {".into() } else { format!("  // {hint} {{") };
            let piece = match new.branch(construct) {
                Some(branch) => self.instr_piece(branch, &ending),
                None => self.brace_piece(construct, 0, format!("{}loop{ending}", mark(new[construct].divergent))),
            };
            self.pieces.push(piece);
            self.depth += 1;
            return;
        }
        let arm = new.region_of(block);
        let Some(construct) = new.owner(arm).filter(|_| new.last_block(arm) == block) else { return };
        let lines = new[construct].lines;
        self.depth -= 1;
        match new[construct].second_arm().filter(|&second| second != arm).map(|second| new.first_block(second)) {
            Some(next) => {
                let has_content =
                    new.first_instr(next).is_some() || new.construct_after(next).is_some() || self.is_named[next];
                if lines[1].is_some() || has_content || self.labels_every_block() {
                    let text = if new[construct].is_loop() { "} continue {" } else { "} else {" };
                    self.pieces.push(self.brace_piece(construct, 1, text.into()));
                }
                self.depth += 1;
            }
            // A fragment may stop before the brace.
            None if lines[2].is_none() && lines[0].is_some() && new.is_fragment() => {}
            None => self.pieces.push(self.brace_piece(construct, 2, "}".into())),
        }
    }

    fn brace_piece(&self, construct: Construct, which: usize, content: String) -> Piece {
        let line = self.new[construct].lines[which].filter(|&line| self.item(line) == Item::Construct(construct));
        let is_same = || which > 0 || self.old[construct].divergent == self.new[construct].divergent;
        match line {
            Some(line) if self.reuse_lines && is_same() || self.is_informal(line) => Piece::kept(line, self.depth),
            _ => Piece::new(line, content, self.depth),
        }
    }

    /// Whether spelling the brace or label on this line anew would lose some of its text.
    fn is_informal(&self, line: u32) -> bool {
        self.speller.source.text.statement(line).kind.cause().is_some()
    }

    fn instr_piece(&self, instr: Instr, ending: &str) -> Piece {
        let line = self.new[instr].line.filter(|&line| self.item(line) == Item::Instr(instr));
        // Only a fragment with such a line takes passes, and there the values that it names all stay.
        let op = self.new.op(instr);
        let is_unread = |line: Line| matches!(op, Op::Gap) || op.is_unread() || line.statement.kind.cause().is_some();
        match line.map(|line| self.speller.source.text.line(line)) {
            Some(line) if is_unread(line) || self.reuse_lines && self.is_same(instr, line) => {
                Piece::kept(line.index, self.depth)
            }
            replaces => Piece::new(line, self.speller.instr(instr, replaces) + ending, self.depth),
        }
    }

    /// Whether `line`, which `instr` was read from, still says all about it.
    fn is_same(&self, instr: Instr, line: Line) -> bool {
        let (old, new) = (self.old, self.new);
        let same_names = match *new.op(instr) {
            Op::Jump(Jump::Goto(target)) => self.has_same_name(target, target),
            Op::Jump(Jump::GotoIf(then, otherwise)) => {
                self.has_same_name(then, then) && self.has_same_name(otherwise, otherwise)
            }
            Op::Deref(ref deref) => match deref.kind {
                DerefKind::Var(var) => self
                    .speller
                    .source
                    .shader
                    .variables
                    .get(var)
                    .is_some_and(|old| old.name == self.speller.variable_names[var]),
                _ => self.has_right_path(instr, line),
            },
            _ => true,
        };
        old[instr] == new[instr]
            && same_names
            && old.srcs(instr).len() == new.srcs(instr).len()
            && old.srcs(instr).zip(new.srcs(instr)).all(|(before, after)| self.looks_the_same(before, after, line))
            && (stale_constants(line, new, instr).next().is_none() || self.map.has_doubtful_source(old, instr))
    }

    fn looks_the_same(&self, before: Src, after: Src, line: Line) -> bool {
        let (old, new) = (self.old, self.new);
        let (was, is) = (old[before].value, new[after].value);
        let is_literal = new.src_index(after) == 1 && line.literal_index().is_some();
        let same_name =
            old[was].number == self.speller.numbers.values[is] && old.debug_names[was] == new.debug_names[is];
        let same_role = match (old[before].role, new[after].role) {
            (Role::Phi(was), Role::Phi(is)) => self.has_same_name(was, is),
            (was, is) => was == is,
        };
        let same_constant =
            old.constant(was) == new.constant(is) || !is_literal && !self.speller.style.repeats_constants;
        (is_literal || same_name) && same_role && same_constant && old.shape(was).components == new.shape(is).components
    }

    fn has_same_name(&self, was: Block, is: Block) -> bool {
        self.old[was].number == Some(self.speller.numbers.blocks[is])
    }

    fn has_right_path(&self, deref: Instr, line: Line) -> bool {
        let Some(nir_syntax::Operation::Deref(syntax)) = line.instruction().map(|instruction| &instruction.operation)
        else {
            return true;
        };
        // The repeated constant of a cast's pointer has more than one spelling, so only names are compared.
        let names = |path: &str| -> String {
            path.split_whitespace().filter(|word| !word.starts_with(['(', '0']) || word.contains('%')).collect()
        };
        syntax
            .path
            .zip(self.speller.path(deref))
            .is_none_or(|(written, path)| line.text(written) == path || names(line.text(written)) == names(&path))
    }

    fn has_right_edges(&self, line: Line, block: Block) -> bool {
        let Some(Edges { predecessors, successors }) = line.edges().filter(|_| !self.new.is_fragment()) else {
            return true;
        };
        let listed = [(predecessors, self.cfg.predecessors(block)), (successors, self.cfg.successors(block))];
        let lists_a_new_block = listed
            .iter()
            .any(|(written, actual)| written.is_some() && actual.iter().any(|&block| self.new[block].number.is_none()));
        !lists_a_new_block && stale_edges(line, self.new, &self.cfg, block).next().is_none()
    }

    fn lists_edges(&self, block: Block) -> bool {
        let has_comment = |line: Line| {
            line.edges().is_some_and(|edges| *edges != Edges::default()) || self.map.successor_lines[block].is_some()
        };
        !self.new.is_fragment() && self.label_line(block).map_or(self.labels_every_block(), has_comment)
    }

    fn was_empty(&self, block: Block) -> bool {
        self.label_line(block).is_some() && !self.was_labelled_with_code(block)
    }

    fn was_labelled_with_code(&self, block: Block) -> bool {
        self.label_line(block).is_some() && self.old.instrs_of(block).any(|instr| !matches!(self.old.op(instr), Op::If))
    }

    fn label_line(&self, block: Block) -> Option<Line<'a>> {
        let line = self.new[block].line.filter(|&line| self.item(line) == Item::Block(block))?;
        Some(self.speller.source.text.line(line))
    }

    /// What a line of this function is. An inlined instruction has a line of another.
    fn item(&self, line: u32) -> Item {
        if self.map.lines.contains(&line) { self.speller.source.map.items[line as usize] } else { Item::None }
    }

    fn names(&self, blocks: &[Block]) -> String {
        blocks.iter().map(|&block| format!(" {}", self.speller.block(block))).collect()
    }
}
