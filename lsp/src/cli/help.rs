//! `nir-lsp --help`, with the commands grouped by job. clap lists them only as one.

use std::fmt::Write;

use clap::builder::StyledStr;

const JOBS: [(&str, &[&str]); 6] = [
    ("Read a dump", &["check", "fmt", "pressure"]),
    ("Find the pass at fault", &["log", "equiv", "reduce", "run"]),
    ("Check the driver's code, or preview it", &["verify", "compile", "emulate"]),
    ("Compare two runs", &["diff"]),
    ("Work on a pass, ours or your Mesa's", &["opt", "rule", "export"]),
    ("Set up", &["completions"]),
];

pub(super) fn grouped(command: clap::Command) -> clap::Command {
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut template = StyledStr::from("{about}\n\n{usage-heading} {usage}\n");
    for (job, names) in JOBS {
        _ = writeln!(template, "\n{heading}{job}:{heading:#}");
        for name in names {
            let about = command.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
            _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[test]
fn each_command_has_one_job() {
    let mut listed: Vec<_> = JOBS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
    let command = <super::Arguments as clap::CommandFactory>::command();
    let mut all: Vec<_> = command.get_subcommands().map(clap::Command::get_name).collect();
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}
