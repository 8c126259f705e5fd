//! Is a rule right? Both sides are evaluated at every choice of bit sizes that fits, and compared.
//!
//! `scalarize` makes a `program` of each choice, `search` runs it on `inputs`, and `leeway` says which differences the
//! rule's marks allow. `docs/reference/rules.md` states what that comes to.

mod inputs;
mod leeway;
mod program;
mod report;
mod rounding;
mod scalarize;
mod search;

use nir_eval::alu::FloatControls;
use nir_ir::AluFlags;
use nir_ir::attribute::{BitSizes, FloatMode};
use nir_ir::ops::AluOp;

use self::leeway::Run;
use self::program::{Program, Reading};
use self::report::Trial;
pub use self::report::{Report, Verdict};
use self::rounding::{Rounding, is_float_reduction, is_medium_precision, is_periodic, narrows_to_bits};
use self::scalarize::scalarize;
use self::search::{Outcome, search};
use crate::conditions::Test;
use crate::rule::{Error, Expr, Literal, Notation, PRESERVE_ALL, Precision, Rule, Switch};

/// How many choices of bit sizes a rule may have. Mesa's have at most a tenth of this.
const MOST_CHOICES: usize = 1024;

/// How many inputs are tried at each choice of bit sizes.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Up to so many inputs, all are tried.
    exhaustive: u64,
    /// Otherwise at most so many combinations of edges, and so many random inputs.
    samples: u64,
}

impl Effort {
    pub const FULL: Self = Self { exhaustive: 1 << 24, samples: 1 << 16 };
    /// For all the thousands of rules of a Mesa.
    pub const SWEEP: Self = Self { exhaustive: 1 << 16, samples: 1 << 14 };
    /// For a test that checks hundreds of rules.
    pub const QUICK: Self = Self { exhaustive: 1 << 10, samples: 1 << 10 };
}

/// Fails if a part of the rule has fewer components than are read of it.
pub(crate) fn validate_components(rule: &Rule) -> Result<(), Error> {
    let sizes: Vec<u8> = rule.classes.all.iter().filter_map(|class| class.sizes.iter().last()).collect();
    scalarize(rule, &sizes, Reading::of(rule.precision)).map(|_| ())
}

impl Reading {
    fn of(precision: Precision) -> Self {
        Self { precision, controls: FloatControls::default(), ignores: AluFlags::empty(), mixes_zeros: false }
    }
}

impl Rule {
    /// Whether the replacement gives what the pattern gives, as far as the rule's marks demand.
    pub fn check(&self, effort: Effort) -> Report {
        let Some(mut choices) = self.choices() else {
            return Report::undecided(format!(
                "it has more than {MOST_CHOICES} choices of bit sizes; fix some with `@32`"
            ));
        };
        let mut notes = Vec::new();
        if choices.iter().any(|sizes| self.can_match(sizes)) {
            choices.retain(|sizes| self.can_match(sizes));
        } else {
            notes.push("it never matches in Mesa: no float of that size equals its constant as a double".into());
        }
        if self.classes.are_narrowed && self.notation == Notation::Mesa {
            notes.push(
                "the replacement fits fewer bit sizes than the pattern, so Mesa's build wants an `@` size".into(),
            );
        }
        let is_medium = self.pattern.parts().filter_map(Expr::op).any(is_medium_precision);
        let mut reading = Reading::of(if is_medium { Precision::Inexact } else { self.precision });
        let mut trials = self.trials(&choices, reading, effort);
        if self.lowers_approximation() && trials.iter().any(Trial::differs) {
            reading = Reading::of(Precision::Inexact);
            trials = self.trials(&choices, reading, effort);
            notes.push("it is not exact, but a lowering of this opcode need not be, so it counts as marked `~`".into());
        }
        let has_reduction = self.pattern.parts().filter_map(Expr::op).any(is_float_reduction);
        if has_reduction
            && self.notation == Notation::Mesa
            && reading.precision == Precision::Exact
            && trials.iter().any(Trial::differs)
        {
            let reordered = self.trials(&choices, Reading::of(Precision::Contracted), effort);
            if !reordered.iter().any(Trial::differs) {
                (reading, trials) = (Reading::of(Precision::Contracted), reordered);
                notes.push("it is not exact, but a dot product may add in any order".into());
            }
        }
        if self.notation == Notation::Mesa {
            match report::telling(&trials) {
                Some(trial) => notes.extend(self.missing_mark(trial)),
                None => notes.extend(self.caveats(&choices, reading)),
            }
        }
        let excuse = self.unknown_condition().map(|condition| format!("{condition} rules that out"));
        Report::new(&trials, excuse.or_else(|| self.drivers_choice()), notes)
    }

    /// Whether no difference is found once signed zeros, infinities and NaNs are left out.
    pub fn holds_for_ordinary_floats(&self, effort: Effort) -> bool {
        let reading = Reading { ignores: PRESERVE_ALL, ..Reading::of(self.precision) };
        let choices: Vec<_> = self.choices().into_iter().flatten().filter(|sizes| self.can_match(sizes)).collect();
        Report::new(&self.trials(&choices, reading, effort), None, Vec::new()).verdict() == Verdict::Right
    }

    /// Each way to give every class a size that fits. `None` if there are too many.
    fn choices(&self) -> Option<Vec<Vec<u8>>> {
        let mut choices = vec![Vec::new()];
        for class in &self.classes.all {
            // Mesa's rules take no care of one-bit arithmetic, which no shader has. Ours are right even there.
            let skips_one = class.is_numeric && self.notation == Notation::Mesa && class.sizes.only().is_none();
            let sizes = || class.sizes.iter().filter(move |&bits| bits > 1 || !skips_one);
            choices = choices.iter().flat_map(|choice| sizes().map(|bits| [&choice[..], &[bits]].concat())).collect();
            if choices.len() > MOST_CHOICES {
                return None;
            }
        }
        Some(choices)
    }

    /// Whether a constant of its size can equal each literal of the pattern.
    fn can_match(&self, sizes: &[u8]) -> bool {
        let exists = |literal: Literal, bits| literal.equals(bits, literal.encode(bits));
        self.pattern.parts().all(|part| part.literal().is_none_or(|literal| exists(literal, sizes[part.class])))
    }

    /// Whether it is a driver's way to compute an opcode that has no one right result. Mesa never marks those.
    fn lowers_approximation(&self) -> bool {
        let is_approximate = |op| Rounding::of(op) > Rounding::Once || matches!(op, AluOp::ffma | AluOp::ffmaz);
        self.lowered().is_some_and(is_approximate)
    }

    /// The opcode, if the rule is a driver's way to compute it.
    fn lowered(&self) -> Option<AluOp> {
        let is_general = self.pattern.arguments().iter().all(|argument| argument.variable().is_some());
        self.pattern.op().filter(|_| is_general && self.switch != Switch::Always)
    }

    /// What may excuse a lowering whose accuracy NIR leaves to the driver, and no bound of ours describes.
    fn drivers_choice(&self) -> Option<String> {
        let op = self.lowered()?;
        let is_sine = |op| is_periodic(op) && Rounding::of(op) == Rounding::Transcendental;
        let is_polynomial = is_sine(op) && !self.replacement.parts().filter_map(Expr::op).any(is_sine);
        (is_polynomial || narrows_to_bits(op)).then(|| format!("that is as accurate as the driver wants `{op}`"))
    }

    fn unknown_condition(&self) -> Option<String> {
        let mut conditions = self.pattern.parts().flat_map(|part| &part.conditions);
        let unknown = conditions.find(|condition| matches!(condition.test, Test::Unknown));
        let unknown = unknown.map(|condition| format!("the unknown condition `{}`", condition.name));
        unknown.or_else(|| (self.switch == Switch::FloatControls).then(|| "its condition on float controls".into()))
    }

    fn program(&self, sizes: &[u8], reading: Reading) -> Program {
        scalarize(self, sizes, reading).expect("reading a rule validates its components")
    }

    fn trials(&self, choices: &[Vec<u8>], reading: Reading, effort: Effort) -> Vec<Trial> {
        let trial = |sizes: &Vec<u8>| {
            let program = self.program(sizes, reading);
            Trial { label: self.label(sizes), sizes: sizes.clone(), outcome: search(&program, effort), program }
        };
        choices.iter().map(trial).collect()
    }

    /// `a@16 c@32`: the size of each class that has a variable or a choice, under the name of its first member.
    fn label(&self, sizes: &[u8]) -> String {
        let named = |(class, bits): (usize, &u8)| {
            let members = || self.pattern.parts().filter(|part| part.class == class);
            let has_choice = self.classes.all[class].sizes.only().is_none() || self.variables.is_empty();
            let member = members().find(|part| part.variable().is_some()).or(members().find(|_| has_choice))?;
            Some(format!("{}@{bits}", self.name_of(member)))
        };
        sizes.iter().enumerate().filter_map(named).collect::<Vec<_>>().join(" ")
    }

    /// The weakest mark that would allow the difference that `trial` found.
    fn missing_mark(&self, trial: &Trial) -> Option<String> {
        let Outcome::Differs(row) = &trial.outcome else { return None };
        let ignoring = |ignores| Reading { ignores, ..trial.program.reading };
        let marks = [
            ("nsz", ignoring(AluFlags::PRESERVE_SIGNED_ZERO)),
            ("nnan", ignoring(AluFlags::PRESERVE_NAN)),
            ("ninf", ignoring(AluFlags::PRESERVE_INF)),
            ("~", Reading::of(Precision::Inexact)),
        ];
        let allows = |&(_, reading): &(_, Reading)| {
            Run::new(&self.program(&trial.sizes, reading), row).is_some_and(|run| !run.is_counterexample())
        };
        let (mark, _) = marks.into_iter().find(allows)?;
        Some(format!("the mark `{mark}` would allow this one difference"))
    }

    /// Where a rule that is right as it is written fails as Mesa applies it.
    fn caveats(&self, choices: &[Vec<u8>], reading: Reading) -> Vec<String> {
        let flushing = FloatMode { flushes_denormals: BitSizes::all(), ..FloatMode::default() }.into();
        let variants = [
            ("on the other zero, which Mesa's matcher takes for the same", Reading { mixes_zeros: true, ..reading }),
            ("in a shader that flushes denormals", Reading { controls: flushing, ..reading }),
        ];
        let caveat = |(when, reading)| {
            let trials = self.trials(choices, reading, Effort::QUICK);
            Some(format!("it fails {when}:\n{}", report::telling(&trials)?.counterexample().trim_end()))
        };
        let is_exact = reading.precision == Precision::Exact && self.unknown_condition().is_none();
        variants.into_iter().filter(|_| is_exact).filter_map(caveat).collect()
    }
}
