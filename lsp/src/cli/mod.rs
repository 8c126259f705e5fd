//! The command line, one file a command.

mod all_rules;
mod call;
mod check;
mod choices;
mod compile;
mod diff;
mod dispatch;
mod emulate;
mod equiv;
mod export;
mod fmt;
mod given;
mod help;
mod input;
mod log;
mod opt;
mod output;
mod pressure;
mod progress;
mod reduce;
mod rule;
mod run;
mod trace;
mod verify;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::{inert, print, write_file};
use crate::mesa::Checkout;

/// A language server and command line for Mesa's NIR. With no command, it serves LSP.
#[derive(Parser)]
#[command(name = "nir-lsp", version)]
#[command(after_help = "Exit status: 0 fine; 1 errors, a difference, or cannot be done for this shader; \
                        2 bad call or unreadable file; 3 cannot decide.")]
struct Arguments {
    /// Serve LSP on standard input and output
    #[arg(long)]
    stdio: bool,
    /// The editor's process, which some clients pass. The server ends when its input does
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<u32>,
    /// A Mesa checkout or its build folder, whose code is then run [default: $NIR_LSP_MESA]
    #[arg(long, global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    mesa: Option<PathBuf>,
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
    Verify(verify::Verify),
    Log(log::Log),
    Reduce(reduce::Reduce),
    Rule(rule::Rule),
    Export(export::Export),
    Diff(diff::Diff),
    Pressure(pressure::Pressure),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// A line of JSON a file
    Json,
}

/// How a command ended, which is its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// Errors, a difference, or a job that cannot be done for this shader.
    Faulty = 1,
    BadCall = 2,
    Undecided = 3,
}

/// Why a command stopped.
#[derive(Debug)]
enum Failure {
    /// The shader has errors, or the job cannot be done for it.
    Refused(String),
    /// A bad call, or a file that cannot be read or written.
    BadCall(String),
}

type Outcome = Result<Status, Failure>;

impl Failure {
    fn report(self) -> Status {
        let (status, message) = match self {
            Failure::Refused(message) => (Status::Faulty, message),
            Failure::BadCall(message) => (Status::BadCall, message),
        };
        _ = progress::paused(|| writeln!(io::stderr(), "error: {}", inert(&message)));
        status
    }
}

pub(crate) fn main() -> ExitCode {
    // This is how editors start it. clap's code would stay in the server's memory.
    if std::env::args_os().len() == 1 {
        return crate::protocol::serve(None);
    }
    let matches = help::grouped(Arguments::command()).get_matches();
    let Arguments { stdio, client_process_id, mesa, command } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let Some(command) = command else { return crate::protocol::serve(mesa) };
    if stdio || client_process_id.is_some() {
        let conflict = clap::error::ErrorKind::ArgumentConflict;
        Arguments::command().error(conflict, "the server's flags cannot be used with a command").exit();
    }
    let run = || match command {
        // A shell runs this as it starts, whatever state the checkout is in.
        Command::Completions { .. } => command.run(None),
        _ => command.run(open_checkout(mesa)?.as_ref()),
    };
    ExitCode::from(progress::during(|| run().unwrap_or_else(Failure::report)) as u8)
}

fn open_checkout(flag: Option<PathBuf>) -> Result<Option<Checkout>, Failure> {
    let Some(folder) = flag.or_else(Checkout::named_by_environment) else { return Ok(None) };
    let checkout = Checkout::open(&folder).map_err(Failure::BadCall)?;
    input::read_with(checkout.tables().map_err(Failure::BadCall)?);
    Ok(Some(checkout))
}

impl Command {
    fn run(self, mesa: Option<&Checkout>) -> Outcome {
        match self {
            Command::Check(command) => command.run(mesa),
            Command::Fmt(command) => command.run(),
            Command::Opt(command) => command.run(mesa),
            Command::Run(command) => command.run(),
            Command::Equiv(command) => command.run(),
            Command::Compile(command) => command.run(),
            Command::Emulate(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Log(command) => command.run(),
            Command::Reduce(command) => command.run(mesa),
            Command::Rule(command) => command.run(mesa),
            Command::Export(command) => command.run(mesa),
            Command::Diff(command) => command.run(),
            Command::Pressure(command) => command.run(),
            Command::Completions { shell } => print(completions(shell)),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "nir-lsp", &mut script);
    // For bash, `clap_complete` spells the hyphen of our name in two ways, and then completes no command's flags.
    String::from_utf8_lossy(&script).replace("nir__subcmd__lsp", "nir__lsp")
}

/// Whether a call names standard input or output.
fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reports each failure and goes on, as a command does that takes several files.
fn worst_of(outcomes: impl Iterator<Item = Outcome>) -> Outcome {
    Ok(outcomes.map(|outcome| outcome.unwrap_or_else(Failure::report)).max().unwrap_or(Status::Fine))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_flag_beside_its_command() {
        let manual = include_str!("../../../docs/reference/command-line.md");
        for command in Arguments::command().get_subcommands() {
            let heading = format!("\n### {}\n", command.get_name());
            let section = manual.split_once(&heading).expect(&heading).1.split("\n#").next().unwrap();
            for flag in command.get_arguments().filter_map(clap::Arg::get_long) {
                assert!(section.contains(&format!("--{flag}")), "{heading} lacks --{flag}");
            }
        }
    }
}
