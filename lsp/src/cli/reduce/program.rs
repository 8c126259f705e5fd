//! Runs the user's test on a candidate.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::mesa::process::{self, Ending, Finished};

pub(super) struct Program {
    pub(super) path: PathBuf,
    arguments: Vec<OsString>,
}

/// Why a test that ended so keeps no candidate.
pub(super) fn explain(ending: Ending) -> String {
    match ending {
        Ending::Exited(status) => match status.code() {
            Some(code) => format!("it exited with {code}, and 0 keeps a candidate"),
            None => format!("it was ended by {status}"),
        },
        Ending::TimedOut(limit) => format!("it was still running after {limit:?}; --timeout allows more"),
        Ending::Stopped => "it was interrupted".into(),
    }
}

impl Program {
    /// A bare name means the file here if there is one, and else a program on the `PATH`.
    pub(super) fn new(path: &Path, arguments: &[OsString]) -> Self {
        let is_here = path.parent() == Some(Path::new("")) && path.is_file();
        Self { path: if is_here { Path::new(".").join(path) } else { path.into() }, arguments: arguments.into() }
    }

    pub(super) fn run(&self, text: &str, limit: Duration, is_needless: &dyn Fn() -> bool) -> io::Result<Finished> {
        // A folder of its own lets the test write `$1.out` beside it.
        let folder = tempfile::Builder::new().prefix("nir-reduce-").tempdir()?;
        let candidate = folder.path().join("candidate.nir");
        std::fs::write(&candidate, text)?;
        process::run(Command::new(&self.path).args(&self.arguments).arg(candidate), &[], limit, is_needless)
    }
}
