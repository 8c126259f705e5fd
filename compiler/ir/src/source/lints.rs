//! Findings that only the text can have: derived spellings gone stale, Mesa's own errors, and unused values.

use nir_syntax::{Alu, BlockList, Edges, Kind, Operand, Operation, Span};
use smallvec::SmallVec;

use super::{BodyMap, Item, Line, Source};
use crate::analysis::Cfg;
use crate::attribute::SamplerDim;
use crate::literal::{self, Spelling};
use crate::ops::TexSource;
use crate::{Block, Body, Code, Diagnostic, Fix, Instr, Op, Place, Role, Tex, Value, count};

impl Source {
    pub(super) fn lint(&self, has_sure_edges: impl Fn(&BodyMap) -> bool, found: &mut Vec<Diagnostic>) {
        let syntax = &self.text.syntax;
        let by_shape: Vec<bool> = syntax.statements.iter().map(|it| may_be_stale(&it.kind)).collect();
        let may_be_stale = |index: u32| by_shape[syntax.lines[index as usize].shape as usize];
        for map in &self.map.bodies {
            let Some(body) = &self.shader.functions[map.func].body else { continue };
            let cfg = std::cell::LazyCell::new(|| Cfg::new(body));
            for index in map.lines.clone() {
                match self.map.items[index as usize] {
                    Item::Instr(instr) => {
                        if may_be_stale(index) {
                            let stale = stale_constants(self.text.line(index), body, instr);
                            found.extend(stale.filter(|_| !map.has_doubtful_source(body, instr)));
                        }
                        if let Op::Tex(tex) = body.op(instr) {
                            found.extend(self.unfit_coordinate(map, body, instr, tex));
                        }
                        if body.is_dead(instr) {
                            found.extend(self.unused(map, body, instr));
                        }
                    }
                    Item::Block(block) if may_be_stale(index) && !body.is_fragment() && has_sure_edges(map) => {
                        found.extend(stale_edges(self.text.line(index), body, &cfg, block));
                    }
                    _ => {}
                }
            }
        }
        if syntax.statements.iter().any(|statement| statement.annotation.is_some()) {
            self.attach_mesa_errors(found);
        }
    }

    fn unused(&self, map: &BodyMap, body: &Body, value: Value) -> Option<Diagnostic> {
        let is_certain = body[value].def.is_some() && map.redefined.binary_search(&value).is_err();
        let range = self.range(Place::Instr(map.func, value)).filter(|_| is_certain)?;
        Some(Diagnostic::new(Code::Unused, range, format!("{} is never used", body.value_name(value))))
    }

    /// Only a warning, since Mesa checks a coordinate against a count that it doesn't print, and a driver may have
    /// lowered the instruction and not the type.
    fn unfit_coordinate(&self, map: &BodyMap, body: &Body, instr: Instr, tex: &Tex) -> Option<Diagnostic> {
        let ty = &body.op(body.tex_source(instr, TexSource::texture_deref)?).deref()?.ty;
        let src = body.srcs(instr).find(|&src| body[src].role == Role::Tex(TexSource::coord))?;
        let (texture, actual) = (ty.resource()?, body.shape(body[src].value).components);
        let dim = texture.dim.filter(|dim| !matches!(dim, SamplerDim::Subpass | SamplerDim::SubpassMultisampled))?;
        let needed = dim.coordinates() + u8::from(texture.is_array);
        let is_lowered = tex.decode().ok()?.dim.is_some_and(|own| own != dim);
        // Some queries leave out the layer.
        if actual == 0
            || (dim.coordinates()..=needed).contains(&actual)
            || is_lowered
            || map.has_doubtful_source(body, instr)
        {
            return None;
        }
        let (needed, name) = (count(needed.into(), "component"), body.value_name(body[src].value));
        let message = format!("a coordinate of a `{ty}` has {needed}, but {name} has {actual}");
        Some(Diagnostic::new(Code::Coordinates, self.range(Place::Src(map.func, src))?, message))
    }

    /// `nir_validate` prints an error on the line of the faulty instruction, or on the next.
    fn attach_mesa_errors(&self, found: &mut Vec<Diagnostic>) {
        let mut subject = None;
        for line in self.text.lines(0..self.text.line_count()) {
            if !matches!(line.statement.kind, Kind::Annotation | Kind::Blank) {
                subject = Some(line);
            }
            // Amid pasted lines, any program may have written `error: `.
            let body = self.function_at(line.index).and_then(|func| self.shader.functions[func].body.as_ref());
            let is_mesas =
                |&text: &Span| line.text(text).contains("nir_validate") || !body.is_some_and(Body::is_fragment);
            if let Some(annotation) = line.statement.annotation.filter(is_mesas) {
                let message = format!("Mesa's validator failed here: {}", line.text(annotation));
                found.push(Diagnostic::new(Code::MesaError, subject.unwrap_or(line).code_range(), message));
            }
        }
    }
}

/// Whether a line may repeat a constant or list edges. It spares most lines a look at their text.
fn may_be_stale(kind: &Kind) -> bool {
    let instruction = match kind {
        Kind::Instruction(instruction) => instruction,
        Kind::If { condition } => return condition.constant.is_some(),
        Kind::Block { edges, .. } => return *edges != Edges::default(),
        _ => return true,
    };
    match &instruction.operation {
        Operation::Alu(Alu { sources, .. }) | Operation::Intrinsic { sources, .. } => {
            sources.iter().any(|source| source.constant.is_some())
        }
        Operation::Phi { sources } => sources.iter().any(|source| source.operand.constant.is_some()),
        _ => true,
    }
}

pub(crate) fn stale_constants(line: Line, body: &Body, instr: Instr) -> impl Iterator<Item = Diagnostic> {
    let repeats = line.operands().into_iter().zip(body.sources(instr));
    let repeats = repeats.filter_map(move |(operand, value)| stale_repeat(line, operand, body, value));
    repeats.chain(stale_spelling(line, body, instr))
}

/// The `(0x2)` of `iadd %1, %4 (0x2)`.
fn stale_repeat(line: Line, operand: &Operand, body: &Body, value: Value) -> Option<Diagnostic> {
    let written = operand.constant.as_ref()?;
    let (range, bits) = (line.range(written.span), body.shape(value).bits);
    let texts = written.components.iter().map(|&span| line.text(span));
    match body.constant(value) {
        Some(components) if all_agree(texts.clone(), bits, components) => None,
        Some(components) => {
            let spelling = texts.clone().next().map_or(Spelling::Hex, Spelling::of);
            let right = format!("({})", spelling.spell_all(bits, components));
            let message = format!("{} is {right}, not {}", body.value_name(value), line.text(written.span));
            Some(Diagnostic::new(Code::StaleConstant, range, message).replace_with(right))
        }
        None if body.op(value).is_unknown() => None,
        None => {
            let after_name = line.offset + line.content[..written.span.start as usize].trim_end().len();
            let fix = Fix { title: "Remove the constant".into(), range: after_name..range.end, text: String::new() };
            let message = format!("{} is not a constant", body.value_name(value));
            Some(Diagnostic { fix: Some(fix), ..Diagnostic::new(Code::StaleConstant, range, message) })
        }
    }
}

/// The `2.000000` of `load_const (0x3f800000 = 2.000000)`.
fn stale_spelling(line: Line, body: &Body, constant: Value) -> Option<Diagnostic> {
    let Operation::Constant { span, .. } = line.instruction()?.operation else { return None };
    let (components, bits) = (body.constant(constant)?, body.shape(constant).bits);
    let mut start = span.start as usize;
    line.text(span).split('=').enumerate().find_map(|(position, part)| {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '(' | ')');
        let (written, offset) =
            (part.trim_matches(is_padding), start + part.len() - part.trim_start_matches(is_padding).len());
        start += part.len() + 1;
        let texts = written.split(',').map(str::trim);
        (position > 0 && !all_agree(texts.clone(), bits, components)).then(|| {
            let right = texts.clone().next().map_or(Spelling::Hex, Spelling::of).spell_all(bits, components);
            let message = format!("the first spelling gives the value, which is {right} and not {written}");
            let range = line.range(Span::from(offset..offset + written.len()));
            Diagnostic::new(Code::StaleConstant, range, message).replace_with(right)
        })
    })
}

fn all_agree<'a>(texts: impl Iterator<Item = &'a str> + Clone, bits: u8, components: &[u64]) -> bool {
    texts.clone().count() == components.len()
        && texts.zip(components).all(|(text, &component)| literal::agrees(text, bits, component))
}

pub(crate) fn stale_edges(line: Line, body: &Body, cfg: &Cfg, block: Block) -> impl Iterator<Item = Diagnostic> {
    let check = move |written: &Option<BlockList>, keyword: &str, noun: &str, actual: &[Block]| {
        let written = written.as_ref()?;
        let mut numbers: SmallVec<[_; 4]> = written.blocks.iter().map(|name| name.number(line.content)).collect();
        let mut actual_numbers: SmallVec<[_; 4]> = actual.iter().map(|&block| body[block].number).collect();
        numbers.sort_unstable();
        actual_numbers.sort_unstable();
        // A block that has no label cannot be listed, so there is nothing to compare.
        (numbers != actual_numbers && !actual_numbers.contains(&None)).then(|| {
            let names: String = actual.iter().map(|&block| format!(" {}", body.block_name(block))).collect();
            let list = if names.is_empty() { format!("no {noun}") } else { format!("the {noun}{names}") };
            let message = format!("{} has {list}", body.block_name(block));
            Diagnostic::new(Code::StaleEdges, line.range(written.span), message)
                .replace_with(format!("{keyword}:{names}"))
        })
    };
    line.edges().into_iter().flat_map(move |edges| {
        let predecessors = check(&edges.predecessors, "preds", "predecessors", cfg.predecessors(block));
        predecessors.into_iter().chain(check(&edges.successors, "succs", "successors", &body.listed_successors(block)))
    })
}

impl<'a> Line<'a> {
    pub(crate) fn edges(&self) -> Option<&'a Edges> {
        if let Kind::Block { edges, .. } | Kind::Edges(edges) = &self.statement.kind { Some(edges) } else { None }
    }
}
