//! A table of rules, one a line, in the notation that the top of `opt_algebraic/rules.txt` explains.

use nir_eval::alu::FloatControls;
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Builder, Instr, Op};
use smol_str::SmolStr;

use crate::conditions::Condition;
use crate::opcode::Opcode;
use crate::replacement::{self, Replacement};
use crate::rule::{Error, Expr, Literal, Notation, PRESERVE_ALL, Precision, Rule, Term};

pub struct Table {
    /// Each rule comes with what the sources of an instruction must have among them. That rules out most of them
    /// without a search.
    by_opcode: Vec<Vec<(Summary, Rule)>>,
}

/// A rough set of opcodes: several ALU opcodes share each bit, and `load_const` has its own.
type Summary = u128;

const CONSTANT: Summary = 1 << 127;

fn summary(op: AluOp) -> Summary {
    1 << (op as usize % 127)
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut by_opcode: Vec<Vec<_>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        for line in lines.flat_map(alternatives).flat_map(sizes) {
            let (op, rule) =
                read(&line).ok_or_else(|| Error::new(&(0..0), format!("cannot read the rule `{line}`")))?;
            let needs = rule.pattern.arguments().iter().fold(0, |needs, argument| match argument.term {
                Term::Literal(_) => needs | CONSTANT,
                _ => needs | argument.op().map_or(0, summary),
            });
            by_opcode[op as usize].push((needs, rule));
        }
        Ok(Self { by_opcode })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.by_opcode.iter().flatten().map(|(_, rule)| rule)
    }

    /// What the first rule that matches `instr` makes of it. The sources of that are built at the builder's cursor.
    pub fn rewrite(&self, builder: &mut Builder, instr: Instr, controls: FloatControls) -> Option<Replacement> {
        let body = &*builder.body;
        let rules = &self.by_opcode[body.op(instr).alu()? as usize];
        let present = body.sources(instr).fold(0, |present, source| match *body.op(source) {
            Op::Alu(op, _) => present | summary(op),
            Op::Const(_) => present | CONSTANT,
            _ => present,
        });
        rules.iter().filter(|(needs, _)| needs & !present == 0).find_map(|(_, rule)| {
            let found = rule.match_at(builder.body, instr, controls, false)?;
            replacement::build(rule, &found, builder, instr, controls)
        })
    }
}

/// The lines that a line with `{this|that}` stands for.
fn alternatives(line: &str) -> Vec<String> {
    // Every second part is a choice.
    let parts: Vec<&str> = line.split(['{', '}']).collect();
    let count = parts.get(1).map_or(1, |choices| choices.split('|').count());
    let choose = |choice| parts.iter().map(|part| part.split('|').nth(choice).unwrap_or(part)).collect();
    (0..count).map(choose).collect()
}

/// The lines that a line with `$` stands for.
fn sizes(line: String) -> Vec<String> {
    if line.contains('$') { ["16", "32", "64"].map(|bits| line.replace('$', bits)).into() } else { vec![line] }
}

/// A rule, and the opcode at the root of its pattern.
fn read(line: &str) -> Option<(AluOp, Rule)> {
    let mut reader = Reader { rest: line, variables: Vec::new() };
    let mut pattern = reader.expr()?;
    let bound = reader.variables.len();
    let replacement = reader.eat("=>").then(|| reader.expr())??;
    let (mut forbids, mut precision) = (AluFlags::empty(), Precision::Exact);
    while reader.eat("~") {
        forbids |= AluFlags::EXACT;
        match reader.word() {
            "sz" => forbids |= AluFlags::PRESERVE_SIGNED_ZERO,
            "inf" => forbids |= AluFlags::PRESERVE_INF,
            "nan" => forbids |= AluFlags::PRESERVE_NAN,
            "inexact" => (forbids, precision) = (forbids | PRESERVE_ALL, Precision::Inexact),
            _ => return None,
        }
    }
    // No rule is meant for floats that flush denormals, where even a product with 1.0 has an effect.
    pattern.visit_mut(&mut |part| (part.forbids, part.needs_denormals) = (forbids, true));
    let op = pattern.op().filter(|_| reader.rest.is_empty() && reader.variables.len() == bound)?;
    let rule = Rule::new(line, Notation::Table, [pattern, replacement], reader.variables).ok()?;
    Some((op, Rule { precision, ..rule }))
}

struct Reader<'a> {
    rest: &'a str,
    variables: Vec<SmolStr>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        let word;
        (word, self.rest) = text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()));
        word
    }

    fn expr(&mut self) -> Option<Expr> {
        let is_constant = self.eat("#");
        let mut expr = Expr::new(self.term()?, 0..0);
        if self.eat("@") {
            expr.bits = Some(self.word().parse().ok()?);
        }
        if self.eat(":") {
            expr.conditions.push(Condition::of_table(self.word())?);
        } else if is_constant {
            expr.conditions.push(Condition::CONSTANT);
        }
        Some(expr)
    }

    fn term(&mut self) -> Option<Term> {
        let word = self.word();
        if self.eat("(") {
            let mut arguments = vec![self.expr()?];
            while self.eat(",") {
                arguments.push(self.expr()?);
            }
            // A replacement is built for the components of the instruction that it replaces.
            let fits = |op: &AluOp| op.signature().inputs.len() == arguments.len() && op.signature().is_per_component();
            let op = AluOp::from_name(word).filter(fits)?;
            return self.eat(")").then_some(Term::Apply(Opcode::Fixed(op), arguments));
        }
        let literal = match word {
            "a" | "b" | "c" | "d" | "e" => return Some(Term::Variable(self.variable(word))),
            "true" => Literal::Int(-1),
            "false" => Literal::Int(0),
            _ if word.contains('.') => Literal::Float(word.parse().ok()?),
            _ => Literal::Int(word.strip_prefix("0x").map_or(word.parse(), |hex| i64::from_str_radix(hex, 16)).ok()?),
        };
        Some(Term::Literal(literal))
    }

    fn variable(&mut self, name: &str) -> usize {
        self.variables.iter().position(|known| known == name).unwrap_or_else(|| {
            self.variables.push(name.into());
            self.variables.len() - 1
        })
    }
}
