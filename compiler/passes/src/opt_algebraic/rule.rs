//! Reading a table of rules. The top of `rules.txt` explains the notation.
//!
//! The tables are part of the program, so a line that cannot be read is a bug, and panics in the tests.

use nir_ir::AluFlags;
use nir_ir::ops::AluOp;

use super::conditions::{self, Condition};

/// A rule names its variables `a` to `e`.
pub(super) const VARIABLES: usize = 5;

pub(super) struct Table {
    by_opcode: Vec<Vec<Rule>>,
}

pub(super) struct Rule {
    pub(super) pattern: Expr,
    pub(super) replacement: Expr,
    /// The flags of a matched instruction that forbid the rule.
    pub(super) breaks: AluFlags,
    /// What the sources of an instruction must have among them. It rules out most rules without a search.
    pub(super) needs: Summary,
    #[cfg(test)]
    pub(super) text: String,
}

/// A rough set of opcodes: several ALU opcodes share each bit, and `load_const` has its own.
pub(super) type Summary = u128;

pub(super) const CONSTANT: Summary = 1 << 127;

pub(super) fn summary(op: AluOp) -> Summary {
    1 << (op as usize % 127)
}

pub(super) struct Expr {
    pub(super) term: Term,
    pub(super) bits: Option<u8>,
    pub(super) condition: Option<Condition>,
}

pub(super) enum Term {
    Variable(usize),
    Literal(Literal),
    Apply(AluOp, Vec<Expr>),
}

#[derive(Clone, Copy)]
pub(super) enum Literal {
    Int(i64),
    Float(f64),
}

impl Literal {
    pub(super) fn encode(self, bits: u8) -> u64 {
        match self {
            Self::Int(value) => value as u64 & nir_ir::Shape::scalar(bits).mask(),
            Self::Float(value) => nir_ir::float::from_f64(bits, value),
        }
    }
}

impl Table {
    pub(super) fn parse(text: &str) -> Self {
        let mut by_opcode: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        for line in lines.flat_map(alternatives).flat_map(sizes) {
            match Rule::parse(&line) {
                Some(rule @ Rule { pattern: Expr { term: Term::Apply(op, _), .. }, .. }) => {
                    by_opcode[op as usize].push(rule)
                }
                _ => panic!("cannot read the rule `{line}`"),
            }
        }
        Self { by_opcode }
    }

    /// In the order of the table.
    pub(super) fn rules_for(&self, op: AluOp) -> &[Rule] {
        &self.by_opcode[op as usize]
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

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        let mut reader = Reader(line);
        let pattern = reader.expr()?;
        let replacement = reader.eat("=>").then(|| reader.expr())??;
        let mut breaks = AluFlags::empty();
        while reader.eat("~") {
            breaks |= AluFlags::EXACT;
            breaks |= match reader.word() {
                "sz" => AluFlags::PRESERVE_SIGNED_ZERO,
                "inf" => AluFlags::PRESERVE_INF,
                "nan" => AluFlags::PRESERVE_NAN,
                "inexact" => AluFlags::PRESERVE_SIGNED_ZERO | AluFlags::PRESERVE_INF | AluFlags::PRESERVE_NAN,
                _ => return None,
            };
        }
        let Term::Apply(_, arguments) = &pattern.term else { return None };
        let needs = arguments.iter().fold(0, |needs, argument| match argument.term {
            Term::Variable(_) => needs,
            Term::Literal(_) => needs | CONSTANT,
            Term::Apply(op, _) => needs | summary(op),
        });
        reader.0.is_empty().then_some(Self {
            needs,
            pattern,
            replacement,
            breaks,
            #[cfg(test)]
            text: line.into(),
        })
    }
}

/// The rest of a line.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        let word;
        (word, self.0) = text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()));
        word
    }

    fn expr(&mut self) -> Option<Expr> {
        let is_constant = self.eat("#");
        let term = self.term()?;
        let bits = if self.eat("@") { Some(self.word().parse().ok()?) } else { None };
        let condition = if self.eat(":") { Some(self.word()) } else { is_constant.then_some("constant") };
        let condition = if let Some(name) = condition { Some(conditions::named(name)?) } else { None };
        Some(Expr { term, bits, condition })
    }

    fn term(&mut self) -> Option<Term> {
        let word = self.word();
        if self.eat("(") {
            let mut arguments = vec![self.expr()?];
            while self.eat(",") {
                arguments.push(self.expr()?);
            }
            let op = AluOp::from_name(word).filter(|op| op.signature().inputs.len() == arguments.len())?;
            return self.eat(")").then_some(Term::Apply(op, arguments));
        }
        let literal = match word {
            "a" | "b" | "c" | "d" | "e" => return Some(Term::Variable(usize::from(word.as_bytes()[0] - b'a'))),
            "true" => Literal::Int(-1),
            "false" => Literal::Int(0),
            _ if word.contains('.') => Literal::Float(word.parse().ok()?),
            _ => Literal::Int(word.strip_prefix("0x").map_or(word.parse(), |hex| i64::from_str_radix(hex, 16)).ok()?),
        };
        Some(Term::Literal(literal))
    }
}
