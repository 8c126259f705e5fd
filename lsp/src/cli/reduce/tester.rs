//! The user's test as a predicate: how long each run may take, and what to say if the first one fails.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nir_reduce::Candidate;

use super::program::{Ending, Program};

/// Without `--timeout`, the original shader gets this long,
const FIRST_LIMIT: Duration = Duration::from_secs(60);
/// and a candidate so many times what the original took,
const SLOWDOWN: u32 = 10;
/// but at least this.
const LEAST_LIMIT: Duration = Duration::from_secs(3);
/// How much of the end of a failing test's output is shown.
const SHOWN_BYTES: u64 = 2_000;

pub(super) struct Tester {
    pub(super) program: Program,
    timeout: Option<Duration>,
    original: OnceLock<Original>,
    /// Why the program could not be run. That ends the search.
    pub(super) breakdown: OnceLock<io::Error>,
    timeouts: AtomicUsize,
}

/// The run on the original shader.
struct Original {
    ending: Ending,
    time: Duration,
    output: String,
}

impl Tester {
    pub(super) fn new(program: Program, timeout: Option<Duration>) -> Self {
        let (original, breakdown, timeouts) = Default::default();
        Self { program, timeout, original, breakdown, timeouts }
    }

    pub(super) fn passes(&self, candidate: &Candidate<'_>) -> bool {
        let ending = match self.original.get() {
            None => self.run_original(candidate),
            Some(original) => {
                let limit = self.timeout.unwrap_or((SLOWDOWN * original.time).max(LEAST_LIMIT));
                self.program.run(candidate.source.text(), None, limit, candidate.is_needless)
            }
        };
        self.timeouts.fetch_add(matches!(ending, Ok(Ending::TimedOut(_))).into(), Ordering::Relaxed);
        ending.map_err(|error| self.breakdown.set(error)).is_ok_and(Ending::is_pass)
    }

    fn run_original(&self, candidate: &Candidate<'_>) -> io::Result<Ending> {
        let (mut file, limit, start) = (tempfile::tempfile()?, self.timeout.unwrap_or(FIRST_LIMIT), Instant::now());
        let ending = self.program.run(candidate.source.text(), Some(&file), limit, candidate.is_needless)?;
        let (time, mut output) = (start.elapsed(), Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
        file.take(SHOWN_BYTES).read_to_end(&mut output)?;
        _ = self.original.set(Original { ending, time, output: String::from_utf8_lossy(&output).trim().into() });
        Ok(ending)
    }

    pub(super) fn timeouts(&self) -> usize {
        self.timeouts.load(Ordering::Relaxed)
    }

    /// How the test ended on the original shader, with the last that it printed.
    pub(super) fn first_ending(&self) -> String {
        match self.original.get() {
            Some(Original { ending, output, .. }) if output.is_empty() => ending.to_string(),
            Some(Original { ending, output, .. }) => format!("{ending}. Its output ends:\n{output}"),
            None => String::new(),
        }
    }
}
