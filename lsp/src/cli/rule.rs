//! `nir-lsp rule`

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use encoding_rs::UTF_8;
use nir_eval::alu::FloatControls;
use nir_ir::{Body, Operand, count};
use nir_rules::{Effort, Occurrence, Verdict};

use super::input::{self, Input, Pick, read_bytes};
use super::output::{inert, print_to};
use super::{Failure, Outcome, Status, is_standard_stream, print, worst_of};
use crate::document::Shader;
use crate::mesa::Checkout;

/// Check a rule of nir_opt_algebraic.py, and find where it matches
#[derive(clap::Args)]
pub(super) struct Rule {
    /// Such as "(('iadd', a, 0), a)"; `-` is standard input
    #[arg(required_unless_present = "all")]
    rule: Option<String>,
    /// Check every rule of the nir_opt_algebraic.py of --mesa
    #[arg(long, conflicts_with_all = ["rule", "find", "shader"])]
    all: bool,
    /// Also list where the pattern matches in these dumps or logs
    #[arg(long, value_name = "FILE", num_args = 1..)]
    find: Vec<PathBuf>,
    #[command(flatten)]
    pick: Pick,
}

impl Rule {
    pub(super) fn run(self, mesa: Option<&Checkout>) -> Outcome {
        let Some(rule) = &self.rule else {
            let no_checkout =
                || Failure::BadCall("--all needs a checkout: give --mesa DIR, or set NIR_LSP_MESA".into());
            return super::all_rules::run(mesa.ok_or_else(no_checkout)?, input::tables());
        };
        if self.pick.shader.is_some() && self.find.is_empty() {
            return Err(Failure::BadCall("--shader picks from the files of --find".into()));
        }
        let text = self.text(rule)?;
        let rule = match nir_rules::Rule::parse_with(&text, input::tables()) {
            Ok(rule) => rule,
            Err(error) => {
                return print_to(anstream::stderr(), annotate(&text, &error).as_bytes()).and(Ok(Status::BadCall));
            }
        };
        let report = rule.check(Effort::FULL);
        print(report.to_string())?;
        let status = match report.verdict() {
            Verdict::Right => Status::Fine,
            Verdict::Wrong => Status::Faulty,
            Verdict::Undecided => Status::Undecided,
        };
        let searches = self.find.iter().map(|path| print(matches_in(&rule, &Input::read(path)?, self.pick)?));
        worst_of(searches.chain([Ok(status)]))
    }

    fn text(&self, rule: &str) -> Result<String, Failure> {
        let path = Path::new(rule);
        if !is_standard_stream(path) {
            return Ok(rule.into());
        }
        if self.find.iter().any(|path| is_standard_stream(path)) {
            return Err(Failure::BadCall("standard input cannot be both the rule and a dump".into()));
        }
        Ok(UTF_8.decode(&read_bytes(path)?).0.into_owned())
    }
}

fn annotate(text: &str, error: &nir_rules::Error) -> String {
    let shown = |offset: usize| inert(&text[..offset]).len();
    let place = AnnotationKind::Primary.span(shown(error.span.start)..shown(error.span.end));
    let group = Group::with_title(Level::ERROR.primary_title(inert(&error.message)));
    Renderer::styled().render(&[group.element(Snippet::source(inert(text)).annotation(place))]) + "\n"
}

/// A line for each match in a file, and their count.
fn matches_in(rule: &nir_rules::Rule, input: &Input, pick: Pick) -> Result<String, Failure> {
    let by_shader = input.for_each_shader(pick, |index| {
        let Some(shader) = input.document.shader(index) else { return Ok(Vec::new()) };
        let controls = FloatControls::decode(&shader.ir().header)
            .map_err(|error| input.refuse(&shader, Some(0), format!("the header {error}")))?;
        let mut lines = Vec::new();
        for (_, body) in shader.ir().bodies() {
            lines.extend(rule.find(body, controls).iter().map(|found| describe(input, &shader, body, found)));
        }
        Ok(lines)
    })?;
    let (lines, matching) = (by_shader.concat(), by_shader.iter().filter(|lines| !lines.is_empty()).count());
    let matches = format!("{} {}", lines.len(), if lines.len() == 1 { "match" } else { "matches" });
    Ok(format!("{}{}: {matches}, in {matching} of {}\n", lines.concat(), input.name, count(by_shader.len(), "shader")))
}

/// `a.nir:12: %7 with a = %3.x, b = %5, if is_finite(%5)`
fn describe(input: &Input, shader: &Shader, body: &Body, found: &Occurrence) -> String {
    let name = |Operand { value, swizzle }| match body.shape(value).components {
        components if components == 0 || swizzle.is_whole(components) => body.value_name(value),
        components => format!("{}.{}", body.value_name(value), swizzle.letters(components)),
    };
    let variables: Vec<_> =
        found.variables.iter().map(|&(variable, it)| format!("{variable} = {}", name(it))).collect();
    let assumed: Vec<_> = found.assumptions.iter().map(|&(test, it)| format!("{test}({})", name(it))).collect();
    let clause = |opening, parts: &[String], between| {
        parts.first().map_or(String::new(), |_| format!("{opening}{}", parts.join(between)))
    };
    let (place, value) = (input.place(shader, body[found.instr].line), body.value_name(found.instr));
    format!("{place}: {value}{}{}\n", clause(" with ", &variables, ", "), clause(", if ", &assumed, " and "))
}
