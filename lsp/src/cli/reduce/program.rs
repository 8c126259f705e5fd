//! Runs the user's test on a candidate.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// The longest that a finished test goes unnoticed. A quick one is looked at more often.
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);

pub(super) struct Program {
    pub(super) path: PathBuf,
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    /// Its answer was no longer wanted.
    Stopped,
}

impl Ending {
    pub(super) fn is_pass(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) => match status.code() {
                Some(code) => write!(formatter, "it exited with {code}, and 0 keeps a candidate"),
                None => write!(formatter, "it was ended by {status}"),
            },
            Self::TimedOut(limit) => write!(formatter, "it was still running after {limit:?}; --timeout allows more"),
            Self::Stopped => formatter.write_str("it was interrupted"),
        }
    }
}

impl Program {
    /// A bare name means the file here if there is one, and else a program on the `PATH`.
    pub(super) fn new(path: &Path, arguments: &[OsString]) -> Self {
        let is_here = path.parent() == Some(Path::new("")) && path.is_file();
        Self { path: if is_here { Path::new(".").join(path) } else { path.into() }, arguments: arguments.into() }
    }

    /// What it prints goes to `output`, or nowhere. Whatever it has started is killed with it.
    pub(super) fn run(
        &self,
        text: &str,
        output: Option<&File>,
        limit: Duration,
        is_needless: &dyn Fn() -> bool,
    ) -> io::Result<Ending> {
        // A folder of its own lets the test write `$1.out` beside it.
        let folder = tempfile::Builder::new().prefix("nir-reduce-").tempdir()?;
        let candidate = folder.path().join("candidate.nir");
        std::fs::write(&candidate, text)?;
        let stream = || output.map_or(Ok(Stdio::null()), |file| file.try_clone().map(Stdio::from));
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).arg(candidate).stdin(Stdio::null()).stdout(stream()?).stderr(stream()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut group, start) = (Group(command.spawn()?), Instant::now());
        loop {
            match group.0.try_wait()? {
                Some(status) => return Ok(Ending::Exited(status)),
                None if is_needless() => return Ok(Ending::Stopped),
                None if start.elapsed() >= limit => return Ok(Ending::TimedOut(limit)),
                None => std::thread::sleep((start.elapsed() / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)),
            }
        }
    }
}

/// A process and those that it starts, which end when this is dropped.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
