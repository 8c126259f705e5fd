//! The command line, one file a command.

mod check;
mod compile;
mod dispatch;
mod emulate;
mod equiv;
mod fmt;
mod input;
mod log;
mod opt;
mod run;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A language server and command line for Mesa's NIR. With no command, it serves LSP.
#[derive(Parser)]
#[command(name = "nir-lsp", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 fine; 1 errors, a difference, or cannot be done for this shader; \
                        2 bad call or unreadable file; 3 `equiv` cannot decide.")]
struct Arguments {
    /// Serve LSP on standard input and output
    #[arg(long)]
    stdio: bool,
    /// The editor's process, which some clients pass. The server ends when its input does
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<u32>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Fmt(fmt::Fmt),
    Opt(opt::Opt),
    Run(run::Run),
    Equiv(equiv::Equiv),
    Compile(compile::Compile),
    Emulate(emulate::Emulate),
    Log(log::Log),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Why a command stopped. Each has its exit status.
#[derive(Debug)]
enum Failure {
    /// The shader has errors, or the job cannot be done for it.
    Refused(String),
    /// A bad call, or a file that cannot be read or written.
    BadCall(String),
    Output(io::Error),
}

type Outcome = Result<ExitCode, Failure>;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Output(error)
    }
}

impl Failure {
    /// Prints the failure, and returns its exit status.
    fn report(self) -> u8 {
        let (status, message) = match self {
            // The reader has what it wanted, as with `| head`.
            Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
            Failure::Output(error) => (2, format!("cannot write the output: {error}")),
            Failure::Refused(message) => (1, message),
            Failure::BadCall(message) => (2, message),
        };
        _ = writeln!(io::stderr(), "error: {message}");
        status
    }
}

pub(crate) fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        None => return crate::protocol::serve(),
        Some(Command::Check(command)) => command.run(),
        Some(Command::Fmt(command)) => command.run(),
        Some(Command::Opt(command)) => command.run(),
        Some(Command::Run(command)) => command.run(),
        Some(Command::Equiv(command)) => command.run(),
        Some(Command::Compile(command)) => command.run(),
        Some(Command::Emulate(command)) => command.run(),
        Some(Command::Log(command)) => command.run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "nir-lsp", &mut script);
            print(script)
        }
    };
    outcome.unwrap_or_else(|failure| failure.report().into())
}

/// Writes a command's result.
fn print(output: impl AsRef<[u8]>) -> Outcome {
    io::stdout().write_all(output.as_ref())?;
    Ok(ExitCode::SUCCESS)
}

/// Writes a result to the file that the call names.
fn write_file(path: &Path, contents: &[u8]) -> Outcome {
    let written = std::fs::write(path, contents).map(|()| ExitCode::SUCCESS);
    written.map_err(|error| Failure::BadCall(format!("cannot write {}: {error}", path.display())))
}

/// A bar on standard error, which shows only on a terminal and only for many steps.
fn progress_bar(steps: usize, what: &str) -> indicatif::ProgressBar {
    const FEW_STEPS: usize = 200;
    let bar =
        if steps > FEW_STEPS { indicatif::ProgressBar::new(steps as u64) } else { indicatif::ProgressBar::hidden() };
    let style = indicatif::ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is valid");
    bar.with_style(style).with_message(what.to_owned()).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Runs `job` on each file, and goes on after one fails. The exit status is the worst.
fn for_each_file<T>(files: impl IntoIterator<Item = T>, mut job: impl FnMut(T) -> Result<bool, Failure>) -> Outcome {
    let mut worst = 0;
    for file in files {
        worst = worst.max(match job(file) {
            Ok(is_fine) => u8::from(!is_fine),
            Err(failure @ Failure::Output(_)) => return Ok(worst.max(failure.report()).into()),
            Err(failure) => failure.report(),
        });
    }
    Ok(worst.into())
}
