//! `nir-lsp opt`

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nir_eval::equiv::Verdict;
use nir_passes::{Options, PASSES, Pass};

use super::call::{self, CallFlags};
use super::choices::PassName;
use super::input::{Input, Pick};
use super::output::print_source;
use super::run::note_assumptions;
use super::{Failure, Outcome, Status, equiv, print};
use crate::document::Shader;
use crate::features::edits::{Diff, Edit};
use crate::features::passes;
use crate::features::real::{self, Called, Runner, USUAL_TIME_LIMIT};
use crate::mesa::{Checkout, Library, Program};

/// Apply passes, and print the result
#[derive(clap::Args)]
pub(super) struct Opt {
    /// Passes to apply in turn, by Mesa's names with or without `nir_`
    #[arg(short, long, value_name = "PASS,PASS", value_delimiter = ',', value_parser = PassName, hide_possible_values = true)]
    #[arg(conflicts_with = "call")]
    passes: Vec<&'static Pass>,
    /// Set a limit, or a part of the driver's state
    #[arg(long = "option", value_name = "K=V", conflicts_with = "call")]
    options: Vec<String>,
    #[command(flatten)]
    call: CallFlags,
    /// Stop a call after this long [default: 20]
    #[arg(long, value_name = "SECONDS", requires = "call", value_parser = call::seconds)]
    timeout: Option<Duration>,
    /// Print a unified diff instead
    #[arg(long)]
    diff: bool,
    /// Name the passes and the options
    #[arg(long, conflicts_with_all = ["passes", "options", "call", "diff", "shader", "file"])]
    list: bool,
    #[command(flatten)]
    pick: Pick,
    /// A dump, or a log whose shaders all get the passes; `-` is standard input
    #[arg(required_unless_present = "list")]
    file: Option<PathBuf>,
}

/// What became of one shader.
struct Applied {
    text: String,
    assumptions: Vec<String>,
    remarks: Vec<String>,
    /// It no longer does what it did.
    is_wrong: bool,
}

impl Opt {
    pub(super) fn run(self, mesa: Option<&Checkout>) -> Outcome {
        let Some(path) = &self.file else { return print(list(mesa)) };
        let (options, input) = (self.options()?, Input::read(path)?);
        let call = self.call.read();
        let library = call.as_ref().map(|_| call::open_library(mesa, "--call")).transpose()?;
        let program = library.as_ref().zip(call).map(|(library, call)| library.program(&call, &|| false));
        let program = program.transpose().map_err(Failure::BadCall)?;
        let results = input.for_each_shader(self.pick, |index| {
            let shader = input.document.shader(index).expect("a picked shader exists");
            let range = shader.in_document(0..shader.source.text().len());
            let applied = match &program {
                Some(program) => self.make_call(program, &input, shader),
                None => self.apply_passes(&options, &input, &shader),
            };
            Ok((range, applied?))
        })?;
        let (mut edits, mut seen, mut status) = (Vec::new(), HashSet::new(), Status::Fine);
        for (range, Applied { text, mut assumptions, remarks, is_wrong }) in results {
            edits.push(Edit { range, text });
            assumptions.retain(|assumption| seen.insert(assumption.clone()));
            note_assumptions(&input, &assumptions)?;
            remarks.iter().for_each(|remark| call::note(remark));
            status = if is_wrong { Status::Faulty } else { status };
        }
        if !self.diff {
            return print_source(&input.edited(self.pick, &edits)?).and(Ok(status));
        }
        let (before, after) = (input.document.text().to_string(), input.edited(Pick::ALL, &edits)?);
        print_source(&Diff::new(before, after, [input.name.clone(), input.name]).unified).and(Ok(status))
    }

    fn apply_passes(&self, options: &Options, input: &Input, shader: &Shader) -> Result<Applied, Failure> {
        let mut assumptions = Vec::new();
        let text = passes::apply(shader, &self.passes, options, None, &mut assumptions);
        let text = text.map_err(|refusal| input.refuse(shader, refusal.line, refusal.reason))?;
        Ok(Applied { text, assumptions, remarks: Vec::new(), is_wrong: false })
    }

    fn make_call(&self, program: &Program, input: &Input, shader: Shader) -> Result<Applied, Failure> {
        let runner = Runner { program, limit: self.timeout.unwrap_or(USUAL_TIME_LIMIT), is_needless: &|| false };
        let called = passes::require_valid(&shader).and_then(|()| runner.call(&shader.source));
        let Called { result, assumptions, printed } =
            called.map_err(|refusal| input.refuse(&shader, refusal.line, refusal.reason))?;
        // In a log, the line tells which shader it is.
        let start = (input.document.entries().len() > 1).then_some(0);
        let text = result.map_err(|fault| input.refuse(&shader, start, fault))?;
        let (place, mut is_wrong) = (input.place(&shader, start), false);
        let verdict = match real::read_result(&shader.source, &text) {
            Err(reason) => format!("undecided: {reason}"),
            Ok(after) => match real::compare(&shader.source, &after, &|| false) {
                None => "the call changed nothing".into(),
                Some(report) => {
                    is_wrong = matches!(report.verdict, Verdict::Different(_));
                    let result = Input::decode(Path::new("result"), text.as_bytes());
                    let after = result.shader(Pick::ALL)?;
                    equiv::describe(report, [input, &result], [shader, after])
                }
            },
        };
        let remarks = [printed, format!("{place}: {verdict}")].into_iter().filter(|it| !it.is_empty()).collect();
        Ok(Applied { text, assumptions, remarks, is_wrong })
    }

    fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        for option in &self.options {
            let Some((name, value)) = option.split_once('=') else {
                return Err(Failure::BadCall(format!("--option takes K=V, not `{option}`")));
            };
            let unknown = |error| Failure::BadCall(format!("{error}; `nir-lsp opt --list` names the options"));
            options.set(name, value).map_err(unknown)?;
        }
        Ok(options)
    }
}

fn list(mesa: Option<&Checkout>) -> String {
    let width = PASSES.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let mut text = String::from("Passes:\n");
    for pass in PASSES {
        _ = writeln!(text, "  {:width$}  {}", pass.name, pass.summary);
    }
    text += "\nOptions, with their defaults:\n";
    for option in Options::ALL {
        _ = writeln!(text, "  {:width$}  {}", format!("{}={}", option.name, option.default), option.description);
    }
    match mesa.map(|checkout| Library::open(checkout, &|| false)) {
        Some(Ok(library)) => {
            text += "\nMesa's own passes that take only the shader, for --call:\n";
            text.extend(library.passes().map(|name| format!("  {name}(nir)\n")));
        }
        Some(Err(reason)) => _ = writeln!(text, "\nMesa's own passes cannot be run: {reason}"),
        None => {}
    }
    text
}
