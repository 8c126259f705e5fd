//! Reading the blocks, ifs and loops of one function.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use nir_syntax::{Broken, Cause, Divergence, Instruction, Kind, Operation, Salvage, Span};

use super::extent::{Extent, MAX_NESTING};
use super::values::Forward;
use super::{Numbered, Reader, informal};
use crate::source::{BodyMap, Item, Line};
use crate::{Block, BlockData, Body, Code, Construct, Diagnostic, Instr, InstrData, Modes, Op, SrcData};

pub(super) struct BodyReader<'a, 'r> {
    pub(super) reader: &'r mut Reader<'a>,
    pub(super) body: Body,
    pub(super) map: BodyMap,
    pub(super) forward: Forward<'a>,
    /// Of the values that the body's text names.
    pub(super) highest_number: OnceCell<u32>,
    extent: Extent,
    /// Where the next instruction goes.
    block: Block,
    /// The constructs that are open, innermost last.
    open: Vec<Construct>,
}

impl Reader<'_> {
    /// Reads the body that starts at `first`, and returns the line after it.
    pub(super) fn read_body(&mut self, first: Line) -> u32 {
        let extent = Extent::of(self.text, first.index);
        let lines = extent.lines.clone();
        if let Some(line) = extent.too_deep {
            let message = format!("ifs and loops nest more than {MAX_NESTING} deep here, so the function was not read");
            self.findings.push(Diagnostic::new(Code::Limit, self.text.line(line).code_range(), message));
            return lines.end;
        }
        let name = match &first.statement.kind {
            Kind::Impl { name } | Kind::Broken(Broken { salvage: Salvage::Impl(Some(name)), .. }) => first.text(*name),
            _ => "",
        };
        let func = self.function_to_define(name, |function| function.body.is_none());
        let is_cut_off = self.is_cut_off && extent.is_unclosed && lines.end == self.text.line_count();
        let is_strict = extent.has_impl && !extent.has_elision && !is_cut_off;
        if is_strict && !extent.is_balanced {
            self.findings.push(extent.unmatched_brace(self.text));
        }

        let (mut body, values) = self.spare.body(lines.len());
        (body.is_fragment, body.is_structured) = (!extent.is_balanced || extent.has_elision, !extent.has_goto);
        let map = BodyMap {
            func,
            values,
            registers: Numbered::new(lines.len()),
            blocks: Numbered::new(lines.len()),
            lines: lines.clone(),
            locals: Default::default(),
            successor_lines: SecondaryMap::new(),
            redefined: Vec::new(),
            elisions: Vec::new(),
            has_doubtful_flow: false,
            is_bare: extent.bare_end.is_some(),
            mixes_shaders: matches!(first.statement.kind, Kind::Instruction(_))
                && informal::is_in_message(self.text, first),
        };
        let (text, block) = (self.text, body.entry());
        let is_strict_outside = std::mem::replace(&mut self.is_strict, is_strict);
        let mut reader = BodyReader::new(self, body, map, extent, block);
        if reader.reader.has_informal_lines {
            reader.read_informal_lines();
        } else {
            text.lines(lines.clone()).for_each(|line| reader.read_line(line));
        }
        reader.finish();
        self.is_strict = is_strict_outside;
        lines.end
    }
}

impl<'a, 'r> BodyReader<'a, 'r> {
    /// Instructions go to the end of `block`.
    pub(super) fn new(reader: &'r mut Reader<'a>, body: Body, map: BodyMap, extent: Extent, block: Block) -> Self {
        let (forward, highest_number) = Default::default();
        Self { reader, body, map, forward, highest_number, extent, block, open: Vec::new() }
    }

    #[inline]
    pub(super) fn read_line(&mut self, line: Line<'a>) {
        match &line.statement.kind {
            Kind::Instruction(Instruction { def: Some(def), opcode, operation: Operation::Alu(alu) }) => {
                self.read_alu(line, *opcode, def, alu)
            }
            Kind::Instruction(instruction) => self.read_instruction(line, instruction),
            Kind::Block { divergence, name, .. } => self.read_label(line, Some(*name), *divergence),
            Kind::Edges(edges) => {
                self.claim(line, Item::Block(self.block));
                if edges.successors.is_some() {
                    self.map.successor_lines[self.block] = Some(line.index);
                }
            }
            Kind::If { condition } => {
                let condition = self.use_value(line, &condition.value);
                self.open_if(line, [condition.into()]);
            }
            Kind::Loop { divergence } => self.open_loop(line, *divergence),
            Kind::Else => self.read_second_arm(line, Some(false)),
            Kind::ContinueConstruct => self.read_second_arm(line, Some(true)),
            Kind::Close => self.close(line),
            Kind::Elision => self.read_elision(line),
            Kind::Impl { .. } => self.claim(line, Item::Impl),
            Kind::Preamble { name } => self.body.preamble = Some(self.reader.function(line.text(*name))),
            Kind::Register { size, divergence, name, length } => {
                self.declare_register(line, *size, *divergence, *name, *length)
            }
            Kind::Variable(_) => self.declare_local(line),
            Kind::Broken(broken) => self.salvage(line, &broken.salvage),
            // Prose, or another program's message.
            Kind::Header { .. } | Kind::Member { .. } if !self.reader.is_strict => self.read_elision(line),
            Kind::Header { .. } | Kind::Member { .. } => {
                let error = Diagnostic::new(Code::Syntax, line.code_range(), "expected an instruction");
                self.report(Diagnostic { fix: Some(informal::comment_line(line)), ..error });
                self.map.has_doubtful_flow = true;
            }
            Kind::Blank | Kind::Annotation | Kind::Function(_) | Kind::Struct { .. } => {}
        }
    }

    /// Makes of a broken line what it was meant to be, so that its error causes no others.
    fn salvage(&mut self, line: Line<'a>, salvage: &Salvage) {
        let fix = self.define_literals(line);
        self.reader.report_broken(line, fix);
        let is_accepted = self.reader.accepts(line);
        if is_accepted && (*salvage == Salvage::Nothing || line.statement.kind.cause() == Some(Cause::Prose)) {
            return self.read_elision(line);
        }
        self.map.has_doubtful_flow |=
            !matches!(salvage, Salvage::Instruction(Some(_)) | Salvage::Declaration(_) | Salvage::Impl(_));
        match salvage {
            Salvage::Instruction(def) => _ = self.read_broken_instruction(line, def.as_ref(), is_accepted),
            Salvage::Nothing => _ = self.read_broken_instruction(line, None, false),
            Salvage::Block(name) => self.read_label(line, *name, None),
            Salvage::Declaration(_) => self.declare_local(line),
            Salvage::Impl(_) => self.claim(line, Item::Impl),
            Salvage::If | Salvage::Open => {
                // In `if %1 > 0 {`, the value is not the condition.
                let mentioned = self.use_mentioned_values(line).into_iter().filter(|_| !is_accepted);
                self.open_if(line, mentioned.map(|(_, value)| value.into()));
            }
            Salvage::Loop => self.open_loop(line, None),
            // The line above has closed the first arm, so this is another `if`, whose condition is unknown.
            Salvage::Else if is_accepted && !line.content.starts_with('}') && self.follows_brace(line) => {
                self.open_if(line, [])
            }
            Salvage::Else => self.read_second_arm(line, None),
            Salvage::Close => self.close(line),
        }
    }

    fn follows_brace(&self, line: Line) -> bool {
        line.index > 0 && self.reader.text.statement(line.index - 1).kind == Kind::Close
    }

    fn declare_local(&mut self, line: Line) {
        if let Some(var) = self.reader.declare_variable(line, Modes::FUNCTION_TEMP) {
            self.map.locals.insert(self.reader.shader.variables[var].name.clone(), var);
            self.body.locals.push(var);
        }
    }

    fn read_label(&mut self, line: Line, name: Option<Span>, divergence: Option<Divergence>) {
        let has_code = || self.body.last_instr(self.block).is_some_and(|last| !self.is_register_declaration(last));
        if self.body[self.block].line.is_some() || has_code() {
            self.block = if self.is_end_block(line) {
                self.body.end_block()
            } else {
                if self.body.is_structured
                    && !self.body.is_fragment
                    && !std::mem::replace(&mut self.map.has_doubtful_flow, true)
                {
                    let message = "two blocks in a row: without `goto`, an `if` or a `loop` must stand between them";
                    self.report(Diagnostic::new(Code::ControlFlow, line.code_range(), message));
                }
                self.body.append_block(self.block)
            };
        }
        let number = name.and_then(|name| self.number(line, name));
        let divergent = divergence.map(|mark| mark.divergent);
        self.body[self.block] = BlockData { number, divergent, line: Some(line.index) };
        self.claim(line, Item::Block(self.block));
        let (Some(name), Some(number)) = (name, number) else { return };
        if let Some(first) = self.map.blocks.get(number).and_then(|first| self.body[first].line) {
            self.report_redefinition(line, name, first);
            self.map.has_doubtful_flow = true;
        }
        self.map.blocks.set(number, self.block);
    }

    /// Whether nothing but the `impl`'s closing brace follows this label.
    fn is_end_block(&self, label: Line) -> bool {
        let rest = label.index + 1..self.extent.lines.end;
        let mut code = rest.clone().filter(|&index| {
            !matches!(self.reader.text.statement(index).kind, Kind::Blank | Kind::Annotation | Kind::Edges(_))
        });
        let closes_impl = |index| index + 1 == rest.end && self.reader.text.statement(index).kind.closes();
        let ends_impl = self.extent.has_impl && code.next().is_some_and(closes_impl);
        self.open.is_empty() && (ends_impl || self.extent.bare_end == Some(label.index))
    }

    fn open_if(&mut self, line: Line, condition: impl IntoIterator<Item = SrcData>) {
        let branch = self.append(line, Op::If, None, condition);
        let after = self.body.append_block(self.block);
        let construct = self.body.put_if_between(self.block, after);
        self.enter(line, construct);
        self.claim(line, Item::Instr(branch));
    }

    fn open_loop(&mut self, line: Line, divergence: Option<Divergence>) {
        let after = self.body.append_block(self.block);
        let construct = self.body.put_loop_between(self.block, after);
        self.body[construct].divergent = divergence.map(|mark| mark.divergent);
        self.enter(line, construct);
        self.claim(line, Item::Construct(construct));
    }

    #[allow(clippy::disallowed_fields)]
    fn enter(&mut self, line: Line, construct: Construct) {
        self.body[construct].hint = line.comment().unwrap_or_default().into();
        self.body[construct].lines[0] = Some(line.index);
        self.block = self.body.first_block(self.body[construct].first_arm());
        self.open.push(construct);
    }

    /// Reads `} else {`, or for a loop `} continue {`. A broken line doesn't say which.
    fn read_second_arm(&mut self, line: Line, for_loop: Option<bool>) {
        let fits = |construct: &Construct| {
            let data = &self.body[*construct];
            data.lines[1].is_none() && for_loop.is_none_or(|for_loop| for_loop == data.is_loop())
        };
        let Some(construct) = self.open.last().copied().filter(fits) else {
            if !self.body.is_fragment && !std::mem::replace(&mut self.map.has_doubtful_flow, true) {
                let what = if for_loop == Some(true) { "the body of a `loop`" } else { "the first arm of an `if`" };
                self.report(Diagnostic::new(Code::ControlFlow, line.code_range(), format!("this must end {what}")));
            }
            return self.read_gap(line);
        };
        let arm = self.body.ensure_second_arm(construct);
        self.body[construct].lines[1] = Some(line.index);
        self.block = self.body.first_block(arm);
        self.claim(line, Item::Construct(construct));
    }

    fn close(&mut self, line: Line) {
        if let Some(construct) = self.open.pop() {
            self.body[construct].lines[2] = Some(line.index);
            self.block = self.body[construct].after();
            self.claim(line, Item::Construct(construct));
        } else if (self.extent.has_impl || self.map.is_bare) && line.index + 1 == self.extent.lines.end {
            self.claim(line, Item::Impl);
        } else {
            self.read_gap(line);
        }
    }

    fn read_elision(&mut self, line: Line) {
        self.map.elisions.push(line.index);
        self.read_gap(line)
    }

    fn read_gap(&mut self, line: Line) {
        let gap = self.append(line, Op::Gap, None, []);
        self.claim(line, Item::Instr(gap));
        self.block = self.body.append_block(self.block);
    }

    fn finish(mut self) {
        self.resolve_forward_references();
        self.bind_array_indices();
        if self.body.is_fragment {
            super::inputs::infer_shapes(&mut self.body);
        }
        self.resolve_forward_swizzles();
        self.map.redefined.sort_unstable();
        self.reader.shader.functions[self.map.func].body = Some(self.body);
        self.reader.map.body_indices[self.map.func] = Some(self.reader.map.bodies.len());
        self.reader.map.bodies.push(self.map);
    }

    /// Adds an instruction that defines no name.
    pub(super) fn append(
        &mut self,
        line: Line,
        op: Op,
        def: Option<crate::Shape>,
        srcs: impl IntoIterator<Item = SrcData>,
    ) -> Instr {
        let instr = self.body.create(InstrData { line: Some(line.index), ..InstrData::new(op, def) }, srcs);
        self.attach(instr);
        instr
    }

    #[inline(always)]
    pub(super) fn attach(&mut self, instr: Instr) {
        self.body.attach(instr, self.block, None);
    }

    /// Records what `line` is.
    pub(super) fn claim(&mut self, line: Line, item: Item) {
        self.reader.map.items[line.index as usize] = item;
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.reader.findings.push(diagnostic);
    }
}
