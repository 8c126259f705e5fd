//! From the text to the IR: what a name stands for, and where else it stands.

use std::ops::Range;

use nir_syntax::{DerefStep, Entity, Operation, Span, Subscript};

use super::{Item, Line, Source};
use crate::{Block, Func, Op, Value, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A value, or a register by its `decl_reg`.
    Value(Func, Value),
    Block(Func, Block),
    Var(Var),
    Function(Func),
}

/// A name in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub symbol: Symbol,
    pub range: Range<usize>,
    pub role: nir_syntax::Role,
    /// It is the `0` of `deref_array &(*%4)[0]`, which stands for a `load_const` without naming it.
    pub is_literal: bool,
}

impl Source {
    /// The name that `offset` is in or touches.
    pub fn mention_at(&self, offset: usize) -> Option<Mention> {
        self.mentions_on(self.line_at(offset)?)
            .find(|mention| (mention.range.start..=mention.range.end).contains(&offset))
    }

    /// Every name on a line.
    pub fn mentions_on<'a>(&'a self, line: Line<'a>) -> impl Iterator<Item = Mention> + 'a {
        let named = line.statement.mentions.iter().filter_map(move |mention| {
            let (symbol, mut range) = (self.resolve(line, mention)?, line.range(mention.span));
            // The syntax of a call has only the first word of a name with spaces.
            if let Symbol::Function(func) = symbol {
                range.end = range.start + self.shader.functions[func].name.len();
            }
            Some(Mention { symbol, range, role: mention.role, is_literal: false })
        });
        named.chain(self.literal_index(line))
    }

    /// Every place that names `symbol`, in the order of the text.
    pub fn mentions_of(&self, symbol: Symbol) -> impl Iterator<Item = Mention> {
        let lines = match symbol {
            Symbol::Value(func, _) | Symbol::Block(func, _) => self.lines_of(func).unwrap_or_default(),
            Symbol::Var(_) | Symbol::Function(_) => 0..self.text.line_count(),
        };
        self.text.lines(lines).flat_map(|line| self.mentions_on(line)).filter(move |mention| mention.symbol == symbol)
    }

    fn resolve(&self, line: Line, mention: &nir_syntax::Mention) -> Option<Symbol> {
        let body = self.map.body_at(line.index);
        let (name, number) = (line.text(mention.span), || mention.span.number(line.content));
        // A definition stands for itself, even where another has taken its name.
        let defined = (mention.role == nir_syntax::Role::Definition).then(|| self.map.items[line.index as usize]);
        Some(match (mention.entity, defined) {
            (Entity::Value, Some(Item::Instr(value))) if !self.map.is_desugared => Symbol::Value(body?.func, value),
            (Entity::Block, Some(Item::Block(block))) => Symbol::Block(body?.func, block),
            (Entity::Variable, Some(Item::Var(var))) => Symbol::Var(var),
            (Entity::Value, _) => Symbol::Value(body?.func, body?.values.get(number()?)?),
            (Entity::Register, _) => Symbol::Value(body?.func, body?.registers.get(number()?)?),
            (Entity::Block, _) => Symbol::Block(body?.func, body?.blocks.get(number()?)?),
            (Entity::Variable, _) => {
                Symbol::Var(*body.and_then(|body| body.locals.get(name)).or(self.map.globals.get(name))?)
            }
            (Entity::Function, _) => Symbol::Function(self.callee_at(line).or(self.map.functions.get(name).copied())?),
        })
    }

    /// Reading has settled which function a call means, where the name alone doesn't tell.
    fn callee_at(&self, line: Line) -> Option<Func> {
        let (func, instr) = self.instr_at(line.index)?;
        let Op::Call { callee, .. } = self.shader.functions[func].body.as_ref()?.op(instr) else { return None };
        Some(*callee)
    }

    fn literal_index(&self, line: Line) -> Option<Mention> {
        let range = line.range(line.literal_index()?);
        let (func, deref) = self.instr_at(line.index)?;
        let constant = self.shader.functions[func].body.as_ref()?.sources(deref).nth(1)?;
        Some(Mention { symbol: Symbol::Value(func, constant), range, role: nir_syntax::Role::Use, is_literal: true })
    }
}

impl Line<'_> {
    /// The `0` of `deref_array &(*%4)[0]`.
    pub(crate) fn literal_index(&self) -> Option<Span> {
        let Operation::Deref(deref) = &self.instruction()?.operation else { return None };
        let (DerefStep::Array { index, .. } | DerefStep::PointerAsArray { index, .. }) = &deref.step else {
            return None;
        };
        if let Subscript::Literal(span) = index { Some(*span) } else { None }
    }
}
