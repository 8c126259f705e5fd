//! `nir-lsp reduce`

mod call;
mod interrupt;
mod program;
mod tester;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nir_ir::{Source, count};
use nir_reduce::{Error, Options, Progress};

use self::call::CallTester;
use self::interrupt::Interrupt;
use self::program::Program;
use self::tester::Tester;
use super::call::{CallFlags, note, open_library, seconds};
use super::input::{Input, Inputs, Pick, PickPair};
use super::output::{print_source, protect, write_file};
use super::{Failure, Outcome, Status, progress};
use crate::features::log::search::Found;
use crate::features::{export, real, slice};
use crate::mesa::{Call, Checkout};

/// Print a smaller shader that still passes a test, or feeds a line, or a smaller pair that still differs
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tested").args(["test", "call"]).conflicts_with_all(["keep", "b"]))]
pub(super) struct Reduce {
    /// Shrink the shader while `PROGRAM CANDIDATE_FILE` exits with 0
    #[arg(long, value_name = "PROGRAM")]
    test: Option<PathBuf>,
    /// An argument for the test, before the candidate's file
    #[arg(long, value_name = "ARGUMENT", requires = "test", allow_hyphen_values = true)]
    test_arg: Vec<OsString>,
    #[command(flatten)]
    call: CallFlags,
    /// Kill a test after this long, and count it as failed [default: 10 times what the original took, and at least 3]
    #[arg(long, value_name = "SECONDS", requires = "tested", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many candidates to test at once. The result is the same [default: one a core]
    #[arg(short, long, value_name = "N", conflicts_with = "keep")]
    jobs: Option<NonZeroUsize>,
    /// Leave only what feeds this line of the file, counting from 1
    #[arg(long, value_name = "LINE", conflicts_with = "b")]
    keep: Option<NonZeroUsize>,
    /// Also write the result to this file, as a unit test for Mesa
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    #[command(flatten)]
    pick: PickPair,
    /// The shader, or the original of a pair; `-` is standard input
    #[arg(value_name = "FILE")]
    a: PathBuf,
    /// A shader that differs from the first. Both are shrunk, and printed as a log of two
    b: Option<PathBuf>,
}

impl Reduce {
    pub(super) fn run(self, mesa: Option<&Checkout>) -> Outcome {
        let bad_call = |message: &str| Err(Failure::BadCall(message.into()));
        if let Some(test) = &self.export {
            [&self.a].into_iter().chain(&self.b).try_for_each(|input| protect(input, test))?;
        }
        match (&self.test, self.call.read(), self.keep, self.pick.shader.len()) {
            (Some(program), .., ..=1) => self.by_test(program, mesa),
            (_, Some(call), _, ..=1) => self.by_call(&call, mesa),
            (.., Some(line), ..=1) => self.to_line(line, mesa),
            (Some(_), ..) | (_, Some(_), ..) | (.., Some(_), _) => {
                bad_call("with --test, --call or --keep, --shader takes one number")
            }
            (.., ..=1) if self.b.is_none() => {
                bad_call("say what to keep: --test PROGRAM, --call C, --keep LINE, or a second shader that differs")
            }
            _ => self.pair(mesa),
        }
    }

    /// The last step, if it was asked for. `text` is what `original` was reduced to.
    fn export(&self, original: &Source, text: &str, mesa: Option<&Checkout>, remark: Option<&str>) -> Outcome {
        let Some(path) = &self.export else { return Ok(Status::Fine) };
        let (name, call) = (path.to_string_lossy(), self.call.read());
        let test = real::read_result(original, text).and_then(|reduced| {
            export::test(&reduced, mesa, &name, call.as_ref(), remark, &|| false).map_err(|refusal| refusal.reason)
        });
        write_file(
            path,
            test.map_err(|reason| Failure::Refused(format!("cannot export the result: {reason}")))?.as_bytes(),
        )
    }

    fn pick(&self) -> Pick {
        Pick { shader: self.pick.shader.first().copied() }
    }

    fn options<'a>(&self, is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Options<'a> {
        let mut options = Options::default();
        options.jobs = self.jobs.map_or_else(rayon::current_num_threads, NonZeroUsize::get);
        options.is_cancelled = is_cancelled;
        options.on_progress = &|now| progress::say(&describe(now));
        options
    }

    fn by_test(&self, program: &Path, mesa: Option<&Checkout>) -> Outcome {
        let input = Input::read(&self.a)?;
        let shader = input.valid_shader(self.pick())?;
        let (tester, interrupt) =
            (Tester::new(Program::new(program, &self.test_arg), self.timeout), Interrupt::catch());
        let is_cancelled = || interrupt.has_come() || tester.breakdown.get().is_some();
        let reduced = nir_reduce::reduce(&shader.source, &|it| tester.passes(it), self.options(&is_cancelled));
        if let Ok(reduction) = &reduced {
            print_source(&reduction.text)?;
            let mut summary = summarize(reduction.progress, &interrupt);
            if tester.timeouts() > 0 {
                summary += &format!(", of which {} timed out", tester.timeouts());
            }
            if reduction.progress.instructions == 0 {
                summary += ". The test passes on an empty shader: does it read the file that it is given?";
            }
            note(&summary);
        }
        interrupt.deliver();
        if let Some(error) = tester.breakdown.get() {
            return Err(Failure::BadCall(format!("cannot run the test {}: {error}", tester.program.path.display())));
        }
        match reduced {
            Ok(reduction) => self.export(&shader.source, &reduction.text, mesa, None),
            Err(error @ Error::TestFails) => {
                Err(input.refuse(&shader, None, format!("{error}: {}", tester.first_ending())))
            }
            Err(error) => Err(input.refuse(&shader, None, error)),
        }
    }

    fn by_call(&self, call: &Call, mesa: Option<&Checkout>) -> Outcome {
        let input = Input::read(&self.a)?;
        let (shader, library) = (input.valid_shader(self.pick())?, open_library(mesa, "--call")?);
        let program = library.program(call, &|| false).map_err(Failure::BadCall)?;
        let (tester, interrupt) = (CallTester::new(&program, self.timeout), Interrupt::catch());
        let reduced =
            nir_reduce::reduce(&shader.source, &|it| tester.passes(it), self.options(&|| interrupt.has_come()));
        if let Ok(reduction) = &reduced {
            print_source(&reduction.text)?;
            note(&summarize(reduction.progress, &interrupt));
        }
        interrupt.deliver();
        let text = reduced.map(|reduction| reduction.text).map_err(|error| match error {
            Error::TestFails => input.refuse(&shader, None, format!("nothing to reduce: {}", tester.first_ending())),
            error => input.refuse(&shader, None, error),
        })?;
        let symptom = real::read_result(&shader.source, &text).ok().and_then(|reduced| tester.describe(&reduced));
        symptom.iter().for_each(|symptom| note(symptom));
        self.export(&shader.source, &text, mesa, symptom.as_deref())
    }

    fn to_line(&self, line: NonZeroUsize, mesa: Option<&Checkout>) -> Outcome {
        let input = Input::read(&self.a)?;
        let shader = input.shader_with_line(self.pick(), line)?;
        let slice = slice::slice(&shader, line.get() - 1).map_err(|problem| input.refuse_for(problem))?;
        print_source(&slice.text)?;
        self.export(&shader.source, &slice.text, mesa, None)
    }

    fn pair(&self, mesa: Option<&Checkout>) -> Outcome {
        let shaders = Inputs::read(&self.a, self.b.as_ref().unwrap_or(&self.a))?.valid_shaders(&self.pick)?;
        let interrupt = Interrupt::catch();
        let is_cancelled = || interrupt.has_come();
        let reduced = nir_reduce::reduce_pair(shaders.each_ref().map(|it| &it.source), self.options(&is_cancelled));
        if let Ok(pair) = &reduced {
            print_source(&pair.log(["before", "after"]))?;
            note(&summarize(pair.progress, &interrupt));
        }
        interrupt.deliver();
        match reduced {
            Ok(pair) => self.export(&shaders[0].source, &pair.texts[0], mesa, None),
            Err(error @ Error::Undecided(_)) => {
                Failure::Refused(error.to_string()).report();
                Ok(Status::Undecided)
            }
            Err(error) => Err(Failure::Refused(error.to_string())),
        }
    }
}

/// The command that shrinks the pair that a search has found, if the two differ by themselves.
pub(super) fn offer(log: &Path, found: &Found) -> Option<String> {
    let previous = found.copy.previous.filter(|_| found.evidence.counterexample.is_some())?;
    let file = shlex::try_quote(log.to_str()?).ok()?;
    let end_of_flags = if file.len() > 1 && log.to_str()?.starts_with('-') { "-- " } else { "" };
    Some(format!("To shrink the pair: nir-lsp reduce --shader {previous},{} {end_of_flags}{file}\n", found.copy.shader))
}

/// "12 of 340 instructions left after 57 tests"
fn describe(Progress { tests, instructions, original, .. }: Progress) -> String {
    format!("{instructions} of {} left after {}", count(original, "instruction"), count(tests, "test"))
}

fn summarize(progress: Progress, interrupt: &Interrupt) -> String {
    format!("{}{}", if interrupt.has_come() { "interrupted: " } else { "" }, describe(progress))
}
