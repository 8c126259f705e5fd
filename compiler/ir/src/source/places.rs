//! From the IR to the text.

use std::ops::Range;

use nir_syntax::{Kind, Operation, Span};

use super::{BodyMap, Item, Line, Source};
use crate::ops::HeaderKey;
use crate::{Block, Code, Diagnostic, Fix, Func, Instr, Problem, Shader, Src, Var};

/// A part of a shader that a message can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    Instr(Func, Instr),
    Opcode(Func, Instr),
    /// The `%5` of a def.
    Def(Func, Instr),
    /// The `32x4` of a def.
    Size(Func, Instr),
    /// The modes of a deref.
    Modes(Func, Instr),
    /// The type of a deref.
    Type(Func, Instr),
    Src(Func, Src),
    /// The block that a phi's source names.
    Predecessor(Func, Src),
    /// An intrinsic's index, by its key.
    Index(Func, Instr, &'static str),
    Block(Func, Block),
    Var(Var),
    Function(Func),
    /// The value of a line of the header.
    Header(HeaderKey),
}

impl Place {
    /// The instruction of `shader` that this is a part of.
    pub fn instr(self, shader: &Shader) -> Option<(Func, Instr)> {
        match self {
            Place::Instr(func, instr)
            | Place::Opcode(func, instr)
            | Place::Def(func, instr)
            | Place::Size(func, instr)
            | Place::Modes(func, instr)
            | Place::Type(func, instr)
            | Place::Index(func, instr, _) => Some((func, instr)),
            Place::Src(func, src) | Place::Predecessor(func, src) => {
                Some((func, shader.functions[func].body.as_ref()?.user(src)))
            }
            Place::Block(..) | Place::Var(_) | Place::Function(_) | Place::Header(_) => None,
        }
    }
}

impl Source {
    /// Where `place` is in the text: as exactly as the text spells it, else its whole line.
    pub fn range(&self, place: Place) -> Option<Range<usize>> {
        let line = self.line(self.line_of(place)?)?;
        Some(self.span(place, line).map_or_else(|| line.code_range(), |span| line.range(span)))
    }

    fn line_of(&self, place: Place) -> Option<u32> {
        match place {
            Place::Header(wanted) => {
                let has_key = |line: &Line| matches!(line.statement.kind, Kind::Header { key, .. } if line.text(key) == wanted.name());
                Some(self.lines().find(has_key)?.index)
            }
            Place::Var(var) => self.shader.variables[var].line,
            Place::Function(func) => self.shader.functions[func].line.or_else(|| Some(self.lines_of(func)?.start)),
            Place::Block(func, block) => {
                let body = self.shader.functions[func].body.as_ref()?;
                body[block].line.or_else(|| body[body.first_instr(block)?].line)
            }
            _ => self.instr_of(place).and_then(|(func, instr)| self.shader.functions[func].body.as_ref()?[instr].line),
        }
    }

    fn instr_of(&self, place: Place) -> Option<(Func, Instr)> {
        place.instr(&self.shader)
    }

    fn span(&self, place: Place, line: Line) -> Option<Span> {
        if self.instr_of(place).is_some_and(|(_, instr)| self.map.items[line.index as usize] != Item::Instr(instr)) {
            return None;
        }
        let position = |func: Func, src| Some(self.shader.functions[func].body.as_ref()?.src_index(src));
        match (place, &line.statement.kind) {
            (Place::Src(func, src), _) => Some(line.operands().get(position(func, src)?)?.span),
            (Place::Header(_), Kind::Header { value, .. }) => Some(*value),
            (Place::Opcode(..), Kind::Instruction(instruction)) => Some(instruction.opcode),
            (Place::Size(..), Kind::Instruction(instruction)) => Some(instruction.def.as_ref()?.size?.span),
            (Place::Predecessor(func, src), Kind::Instruction(instruction)) => match &instruction.operation {
                Operation::Phi { sources } => Some(sources.get(position(func, src)?)?.block),
                _ => None,
            },
            (Place::Modes(..) | Place::Type(..), Kind::Instruction(instruction)) => {
                let Operation::Deref(deref) = &instruction.operation else { return None };
                Some(if let Place::Type(..) = place {
                    deref.type_name
                } else {
                    deref.modes.first()?.to(*deref.modes.last()?)
                })
            }
            (Place::Index(.., key), Kind::Instruction(instruction)) => {
                let indices = match &instruction.operation {
                    Operation::Intrinsic { indices, .. } => indices,
                    Operation::Deref(deref) => &deref.indices,
                    _ => return None,
                };
                Some(indices.iter().find(|index| line.text(index.key) == key)?.span)
            }
            (Place::Def(..) | Place::Block(..) | Place::Var(_) | Place::Function(_), _) => {
                Some(line.statement.mentions.iter().find(|mention| mention.role == nir_syntax::Role::Definition)?.span)
            }
            _ => None,
        }
    }

    pub(super) fn locate(&self, problem: Problem) -> Diagnostic {
        let Problem { code, message, place, related, right_shape, .. } = problem;
        let range = self.range(place).or_else(|| self.range(Place::Function(self.instr_of(place)?.0)));
        let related = related.into_iter().filter_map(|(place, note)| Some((self.range(place)?, note))).collect();
        let fix = right_shape.filter(|_| !self.map.is_desugared).and_then(|shape| {
            let (func, instr) = self.instr_of(place)?;
            let range = self.range(Place::Size(func, instr))?;
            Some(Fix { title: format!("Make the result `{shape}`"), range, text: shape.to_string() })
        });
        Diagnostic { code, message, range: range.unwrap_or_default(), related, fix }
    }

    pub(super) fn body_of(&self, place: Place) -> Option<&BodyMap> {
        self.map.body_at(self.line_of(place)?)
    }

    /// Whether another error, or missing text, could be the cause of `problem`.
    pub(super) fn may_be_a_cascade(&self, problem: &Problem, has_sure_edges: impl Fn(&BodyMap) -> bool) -> bool {
        let Some(line) = self.line_of(problem.place) else { return false };
        let Some(map) = self.map.body_at(line) else { return false };
        if self.may_mistake_a_name(problem, map, line) {
            return true;
        }
        match problem.code {
            Code::Dominance | Code::PhiSources => !has_sure_edges(map),
            Code::PhiPlacement | Code::Jump | Code::ControlFlow => map.has_doubtful_flow,
            // The tables have no signatures from before 22.3.
            Code::Signature => self.text.line(line).positional_indices().is_some(),
            _ => false,
        }
    }

    /// Whether `problem`, which is on `line`, may rest on a value or a parameter that is another function's.
    fn may_mistake_a_name(&self, problem: &Problem, map: &BodyMap, line: u32) -> bool {
        if problem.spans_a_fragment || problem.code == Code::Call && map.may_change_function(map.lines.start, line) {
            return true;
        }
        let Some((func, instr)) = self.instr_of(problem.place) else { return false };
        self.shader.functions[func].body.as_ref().is_some_and(|body| map.has_doubtful_source(body, instr))
    }
}
