//! Reading a rule in the notation of `nir_opt_algebraic.py`.
//!
//! ```text
//! (('~fadd@32(is_used_once)', 'a(is_not_const)', '#b'), ('fadd', b, a), 'options->swap')
//! ```

use std::ops::Range;

use nir_ir::ops::{AluType, Kind, Tables};
use nir_ir::{AluFlags, Swizzle, count};
use smol_str::SmolStr;

use crate::check;
use crate::conditions::{Condition, Test};
use crate::opcode::Opcode;
use crate::python::{self, Data, Value};
use crate::rule::{Error, Expr, Literal, Notation, PRESERVE_ALL, Precision, Rule, Switch, Term};

const SHAPE: &str = "a rule is `(pattern, replacement)` or `(pattern, replacement, 'options')`";

impl Rule {
    /// Reads one rule as it stands in Mesa's `nir_opt_algebraic.py`, or in a patch to it.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, Tables::default())
    }

    /// Likewise, but an opcode that a checkout has added or redefined is an error, since its meaning is not known.
    pub fn parse_with(text: &str, tables: Tables) -> Result<Self, Error> {
        let mut values = python::parse(&without_prefixes(text))?;
        if let [Value { data: Data::Tuple(inner), .. }] = &mut values[..] {
            values = std::mem::take(inner);
        }
        let (pattern, replacement) = match &values[..] {
            [first, second, ..] if is_rule(first) => return Err(Error::new(&second.span, "give one rule at a time")),
            [pattern, replacement] | [pattern, replacement, _] => (pattern, replacement),
            _ => return Err(Error::new(&values.get(3).map_or(0..text.trim_end().len(), |it| it.span.clone()), SHAPE)),
        };
        let mut reader = Reader { variables: Vec::new(), precision: Precision::Exact, is_pattern: true, tables };
        let mut pattern = reader.expr(pattern, true)?;
        if pattern.arguments().is_empty() {
            return Err(Error::new(&pattern.span, format!("{SHAPE}, and a pattern is a tuple like `('iadd', a, 0)`")));
        }
        if reader.precision == Precision::Exact {
            pattern.visit_mut(&mut |part| part.forbids -= AluFlags::EXACT);
        }
        reader.is_pattern = false;
        let sides = [pattern, reader.expr(replacement, false)?];
        let rule = Self::new(text, Notation::Mesa, sides, reader.variables)?;
        let switch = values.get(2).map_or(Ok(Switch::Always), switch)?;
        let rule = Self { precision: reader.precision, switch, ..rule };
        check::validate_components(&rule).map(|()| rule)
    }
}

/// Blanks the marks of a diff or a quoted mail, if the first line has them. Offsets stay the same.
fn without_prefixes(text: &str) -> String {
    const MARKS: [char; 3] = ['+', '-', '>'];
    if !text.trim_start().starts_with(MARKS) {
        return text.into();
    }
    let blank = |line: &str| {
        let unquoted = line.trim_start_matches(['>', ' ']);
        let quotes = line[..line.len() - unquoted.len()].trim_end().len();
        // Further in, a sign belongs to a number.
        let is_marked = unquoted.starts_with(MARKS) && line.len() - unquoted.len() <= quotes + usize::from(quotes > 0);
        let rest = &unquoted[usize::from(is_marked)..];
        " ".repeat(line.len() - rest.len()) + rest
    };
    text.split_inclusive('\n').map(blank).collect()
}

fn is_rule(value: &Value) -> bool {
    matches!(&value.data, Data::Tuple(parts) if matches!(parts.first(), Some(Value { data: Data::Tuple(_), .. })))
}

fn switch(value: &Value) -> Result<Switch, Error> {
    match &value.data {
        Data::Text(code) | Data::Name(code) if code.contains("float_controls") => Ok(Switch::FloatControls),
        Data::Text(code) if code == "true" => Ok(Switch::Always),
        Data::Text(_) | Data::Name(_) => Ok(Switch::Options),
        _ => Err(Error::new(&value.span, "the third element of a rule is a string, such as `'options->lower_fsat'`")),
    }
}

struct Reader {
    variables: Vec<SmolStr>,
    precision: Precision,
    is_pattern: bool,
    tables: Tables,
}

/// The parts of `name@size(conditions).swizzle`.
struct Word<'a> {
    name: &'a str,
    kind: Option<Kind>,
    bits: Option<u8>,
    conditions: Vec<&'a str>,
    swizzle: Option<Swizzle>,
}

impl Reader {
    fn expr(&mut self, value: &Value, is_root: bool) -> Result<Expr, Error> {
        let span = &value.span;
        let literal = |literal| Expr::new(Term::Literal(literal), span.clone());
        match &value.data {
            Data::Tuple(parts) => self.operation(parts, span, is_root),
            Data::IgnoringExact(parts) => {
                self.operation(parts, span, is_root).map(|it| Expr { forbids: it.forbids - AluFlags::EXACT, ..it })
            }
            Data::Name(name) if name.len() > 1 => Err(Error::new(
                span,
                format!("write out what `{name}` stands for, or put it in quotes to make it a variable"),
            )),
            Data::Text(text) | Data::Name(text) => self.variable(text, span),
            &Data::Bool(value) => Ok(Expr { bits: Some(1), ..literal(Literal::Int(-i64::from(value))) }),
            &Data::Float(value) => Ok(literal(Literal::Float(value))),
            &Data::Int(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => {
                Ok(literal(Literal::Int(value as i64)))
            }
            Data::Int(_) => Err(Error::new(span, "this number has more than 64 bits")),
        }
    }

    fn operation(&mut self, parts: &[Value], span: &Range<usize>, is_root: bool) -> Result<Expr, Error> {
        let [Value { data: Data::Text(text), span: head }, arguments @ ..] = parts else {
            let first = parts.first().map_or(span, |first| &first.span);
            return Err(Error::new(first, "an operation starts with its opcode in quotes, as in `('iadd', a, b)`"));
        };
        let word = Word::parse(text.strip_prefix(['~', '!']).unwrap_or(text), head)?;
        if self.tables.alu(word.name).is_some_and(|info| info.built_in.is_none()) {
            return Err(Error::new(head, format!("the meaning of the checkout's `{}` is not known", word.name)));
        }
        let opcode = Opcode::from_name(word.name).ok_or_else(|| Error::new(head, unknown_opcode(word.name)))?;
        let sources = opcode.signature().inputs.len();
        if arguments.len() != sources {
            let message = format!("`{}` takes {}, not {}", word.name, count(sources, "source"), arguments.len());
            return Err(Error::new(span, message));
        }
        if word.kind.is_some() || word.swizzle.is_some_and(|swizzle| swizzle.lanes() > 1) {
            return Err(Error::new(head, "an opcode takes only a size and one component, as in `'vec2@32.y'`"));
        }
        let mut arguments =
            arguments.iter().map(|argument| self.expr(argument, false)).collect::<Result<Vec<_>, _>>()?;
        // A later release may allow sizes that the checkout doesn't, and that its rules therefore take no care of.
        if let Some(info) = self.tables.alu(word.name).filter(|info| info.line.is_some()) {
            for (argument, input) in arguments.iter_mut().zip(info.signature().inputs) {
                argument.bits = argument.bits.or(Some(input.ty.bits).filter(|&bits| bits != 0));
            }
        }
        let mut expr =
            Expr { bits: word.bits, swizzle: word.swizzle, ..Expr::new(Term::Apply(opcode, arguments), span.clone()) };
        if self.is_pattern {
            self.mark(&mut expr, text.starts_with('~'), &word.conditions, is_root);
        }
        Ok(expr)
    }

    fn mark(&mut self, expr: &mut Expr, is_inexact: bool, conditions: &[&str], is_root: bool) {
        // It stays if any part turns out to be inexact.
        expr.forbids = AluFlags::EXACT;
        if is_inexact {
            self.precision = Precision::Inexact;
        }
        if is_inexact && is_root {
            (expr.forbids, expr.needs_denormals) = (expr.forbids | PRESERVE_ALL, true);
        }
        for &name in conditions {
            match name {
                "nsz" => expr.forbids |= AluFlags::PRESERVE_SIGNED_ZERO,
                "ninf" => expr.forbids |= AluFlags::PRESERVE_INF,
                "nnan" => expr.forbids |= AluFlags::PRESERVE_NAN,
                "contract" => self.precision = self.precision.max(Precision::Contracted),
                "many-comm-expr" => {}
                _ => expr.conditions.push(Condition::of_mesa(name)),
            }
        }
    }

    fn variable(&mut self, text: &str, span: &Range<usize>) -> Result<Expr, Error> {
        let word = Word::parse(text.strip_prefix('#').unwrap_or(text), span)?;
        if !word.name.chars().all(char::is_alphabetic) || matches!(word.name, "" | "True" | "False") {
            return Err(Error::new(span, "a variable's name is made of letters, and a constant has no quotes"));
        }
        let mut conditions: Vec<Condition> = text.starts_with('#').then_some(Condition::CONSTANT).into_iter().collect();
        conditions.extend(word.conditions.iter().map(|name| Condition::of_mesa(name)));
        conditions.extend(word.kind.map(|kind| {
            let test = Test::MadeAs(if kind == Kind::Uint { Kind::Int } else { kind });
            Condition { name: format!("@{}", kind.name()).into(), test }
        }));
        let known = self.variables.iter().position(|name| name == word.name);
        let fault = match self.is_pattern {
            true if word.swizzle.is_some() => Some("only the replacement can take components of a variable"),
            false if known.is_none() => Some("the pattern has no such variable"),
            false if !conditions.is_empty() => {
                Some("only the pattern can give a variable a `#`, a type or a condition")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::new(span, fault));
        }
        let term = Term::Variable(known.unwrap_or(self.variables.len()));
        self.variables.extend(known.is_none().then(|| word.name.into()));
        let bits = word.bits.or((word.kind == Some(Kind::Bool)).then_some(1));
        Ok(Expr { bits, conditions, swizzle: word.swizzle, ..Expr::new(term, span.clone()) })
    }
}

impl<'a> Word<'a> {
    fn parse(text: &'a str, span: &Range<usize>) -> Result<Self, Error> {
        let split = |text: &'a str, mark| text.split_once(mark).map_or((text, None), |(a, b)| (a, Some(b)));
        let (text, letters) = split(text, '.');
        let (text, list) = split(text, '(');
        let (name, size) = split(text, '@');
        let mut word = Self { name, kind: None, bits: None, conditions: Vec::new(), swizzle: None };
        if let Some(size) = size {
            let typed = AluType::from_name(size);
            let ty = typed.or_else(|| AluType::from_name(&format!("int{size}")).filter(|ty| ty.bits != 0));
            let ty = ty.ok_or_else(|| Error::new(span, "after `@` comes 1, 8, 16, 32, 64, or a type like `bool32`"))?;
            (word.kind, word.bits) = (typed.map(|ty| ty.kind), (ty.bits != 0).then_some(ty.bits));
        }
        if let Some(list) = list {
            let list = list.strip_suffix(')').filter(|list| !list.is_empty());
            let list = list.ok_or_else(|| Error::new(span, "the order is `name@size(conditions).components`"))?;
            word.conditions = list.split(',').map(str::trim).collect();
        }
        if let Some(letters) = letters {
            let component = |letter| "xyzw".find(letter).or("abcdefghijklmnop".find(letter)).map(|index| index as u8);
            let fits = (1..=Swizzle::MAX_LANES.into()).contains(&letters.len());
            let swizzle = letters.chars().map(component).collect::<Option<_>>().filter(|_| fits);
            word.swizzle = Some(swizzle.ok_or_else(|| Error::new(span, "components are `xyzw`, or `a` to `p`"))?);
        }
        Ok(word)
    }
}

fn unknown_opcode(name: &str) -> String {
    const MOST_EDITS: usize = 2;
    let similar = Opcode::names().filter(|known| known.len().abs_diff(name.len()) <= MOST_EDITS);
    match similar.map(|known| (strsim::osa_distance(name, known), !known.starts_with(name), known)).min() {
        Some((..=MOST_EDITS, _, known)) => format!("unknown opcode `{name}`; did you mean `{known}`?"),
        _ => format!("unknown opcode `{name}`"),
    }
}
