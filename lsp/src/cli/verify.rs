//! `nir-lsp verify`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use nir_backend::Target;
use nir_eval::equiv::{Counterexample, Doubt, Side, Verdict};
use nir_ir::count;
use serde_json::{Value, json};

use super::equiv::{coverage_json, inputs_json, outcome, write_inputs};
use super::input::{Input, Pick};
use super::output::json_line;
use super::{Failure, Format, Outcome, Status, choices, print};
use crate::batches::in_batches;
use crate::features::choice::Choice;
use crate::features::verify::{self, Instruction, Subject, Verification};

/// Run the driver's machine code and the NIR on generated inputs, and compare their effects
#[derive(clap::Args)]
pub(super) struct Verify {
    /// Check the code that we compile for this GPU, instead of the driver's
    #[arg(long, value_parser = choices::target())]
    target: Option<&'static dyn Target>,
    #[command(flatten)]
    pick: Pick,
    /// How to print the answers
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Dumps or logs; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// A verification, with the name of the file that its lines are in.
struct Answer<'a> {
    file: &'a str,
    verification: Verification,
}

impl Verify {
    pub(super) fn run(self) -> Outcome {
        let mut statuses = Vec::new();
        for report in in_batches(&self.files, |path| self.report(path)) {
            match report {
                Ok((text, found)) => print(text).map(|_| statuses.extend(found))?,
                Err(failure) => statuses.push(failure.report()),
            }
        }
        if self.format == Format::Text && statuses.len() > 1 {
            print(summary(&statuses))?;
        }
        Ok(statuses.into_iter().max_by_key(|&status| gravity(status)).unwrap_or(Status::Fine))
    }

    /// What to print for a file, and the status of each of its programs.
    fn report(&self, path: &Path) -> Result<(String, Vec<Status>), Failure> {
        let input = Input::read(path)?;
        let picked = input.picked(self.pick).map_err(|failure| match failure {
            // Status 1 would accuse the code.
            Failure::Refused(message) => Failure::BadCall(message),
            failure => failure,
        })?;
        let verifications = input.for_each_shader(self.pick, |index| {
            // Merged stages are verified once.
            let choice = self.target.map(|target| Choice::new(&input.document, index, target));
            let subject = Subject::new(&input.document, index, choice.as_ref().map(Choice::target));
            let is_due = index == subject.shaders(index).start.max(picked.start);
            Ok(is_due.then(|| verify::verify(&input.document, index, &subject, &|| false)))
        })?;
        let answer = |verification| Answer { file: &input.name, verification };
        let answers: Vec<_> = verifications.into_iter().flatten().map(answer).collect();
        let text = match self.format {
            Format::Text => answers.iter().map(Answer::text).collect(),
            Format::Json => json_line(&file_json(&input.name, &answers)),
        };
        Ok((text, answers.iter().map(Answer::status).collect()))
    }
}

/// A difference among many programs must not hide behind one that is undecided.
fn gravity(status: Status) -> Option<usize> {
    [Status::Fine, Status::Undecided, Status::Faulty, Status::BadCall].iter().position(|&it| it == status)
}

fn summary(statuses: &[Status]) -> String {
    let [same, different, undecided] = [Status::Fine, Status::Faulty, Status::Undecided]
        .map(|wanted| statuses.iter().filter(|&&status| status == wanted).count());
    let programs = count(same + different + undecided, "program");
    format!("{programs}: {same} with no difference, {different} different, {undecided} undecided\n")
}

/// The verdict and the origin are those of the first of the gravest answers.
fn file_json(file: &str, answers: &[Answer<'_>]) -> Value {
    let gravest = answers.iter().rev().max_by_key(|answer| gravity(answer.status()));
    json!({
        "file": file,
        "verdict": gravest.map(|answer| outcome(&answer.verification.verdict).0),
        "origin": gravest.and_then(Answer::origin_json),
        "programs": answers.iter().map(Answer::json).collect::<Value>(),
    })
}

impl Answer<'_> {
    fn status(&self) -> Status {
        outcome(&self.verification.verdict).1
    }

    /// `file:line`
    fn place(&self, line: Option<u32>) -> String {
        line.map_or_else(|| self.file.into(), |line| format!("{}:{}", self.file, line + 1))
    }

    fn instruction(&self, offset: Option<u32>) -> Option<&Instruction> {
        self.verification.instruction(offset?)
    }

    fn headline(&self) -> String {
        let at = match self.verification.verdict {
            Verdict::Undecided(Doubt { line: Some((Side::First, line)), .. }) => Some(self.place(Some(line))),
            Verdict::Undecided(Doubt { line: Some((Side::Second, offset)), .. }) => {
                self.instruction(Some(offset)).map(|it| format!("{}: {it}", self.place(it.line)))
            }
            _ => None,
        };
        self.verification.headline() + &at.map(|at| format!(" ({at})")).unwrap_or_default()
    }

    fn text(&self) -> String {
        let Verification { shaders, verdict, coverage, assumptions, .. } = &self.verification;
        let numbers = match shaders.len() {
            1 => format!("shader {}", shaders.end),
            _ => format!("shaders {} and {}", shaders.start + 1, shaders.end),
        };
        let mut details = String::new();
        match verdict {
            Verdict::Different(example) => self.write_difference(&mut details, example),
            _ if coverage.reached > 0 => _ = writeln!(details, "the runs reached {coverage} in the NIR"),
            _ => {}
        }
        assumptions.iter().for_each(|assumption| _ = writeln!(details, "assuming that {assumption}"));
        let details: String = details.lines().map(|line| format!("  {line}\n")).collect();
        format!("{}, {numbers}: {}\n{details}", self.file, self.headline())
    }

    fn write_difference(&self, text: &mut String, example: &Counterexample) {
        let [nir, code] = &example.observations;
        _ = writeln!(text, "  {}: the NIR {}", self.place(nir.line), nir.action);
        _ = match self.instruction(code.line) {
            Some(instruction) => writeln!(text, "  {}: {instruction} {}", self.place(instruction.line), code.action),
            None => writeln!(text, "  {}: the code {}", self.file, code.action),
        };
        if let Some((culprit, accusation)) = self.verification.culprit.as_ref().zip(self.verification.accusation()) {
            let (wrong, right) = (self.instruction(Some(culprit.offset)).and_then(|it| it.line), culprit.line);
            _ = writeln!(text, "the first wrong instruction, in thread {}:", culprit.thread);
            _ = writeln!(text, "  {}: {accusation} ({})", self.place(wrong), self.place(right));
        }
        write_inputs(text, example);
    }

    fn origin_json(&self) -> Option<Value> {
        let culprit = self.verification.culprit.as_ref()?;
        Some(json!({
            "line": culprit.line.map(|line| line + 1),
            "instruction": self.instruction(Some(culprit.offset)).map(instruction_json),
            "message": self.verification.accusation(),
            "thread": culprit.thread,
        }))
    }

    fn json(&self) -> Value {
        let Verification { shaders, verdict, coverage, assumptions, .. } = &self.verification;
        json!({
            "shaders": shaders.clone().map(|index| index + 1).collect::<Value>(),
            "verdict": outcome(verdict).0,
            "origin": self.origin_json(),
            "message": self.headline(),
            "counterexample": if let Verdict::Different(example) = verdict { self.example_json(example) } else { Value::Null },
            "coverage": coverage_json(coverage, |line| line as usize + 1),
            "assumptions": assumptions,
        })
    }

    fn example_json(&self, example: &Counterexample) -> Value {
        let [nir, code] = &example.observations;
        json!({
            "place": example.place,
            "run": example.run,
            "thread": example.thread,
            "nir": { "action": nir.action, "line": nir.line.map(|line| line + 1) },
            "code": { "action": code.action, "instruction": self.instruction(code.line).map(instruction_json) },
            "inputs": inputs_json(example),
            "others": example.others,
        })
    }
}

fn instruction_json(instruction: &Instruction) -> Value {
    json!({ "offset": instruction.offset, "text": instruction.text, "line": instruction.line.map(|line| line + 1) })
}
