//! The user's test as a predicate: how long each run may take, and what to say if the first one fails.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use nir_reduce::Candidate;

use super::program::{Program, explain};
use crate::mesa::process::{Ending, Finished};

/// Without `--timeout`, the original shader gets this long,
const FIRST_LIMIT: Duration = Duration::from_secs(60);
/// and a candidate so many times what the original took,
const SLOWDOWN: u32 = 10;
/// but at least this.
const LEAST_LIMIT: Duration = Duration::from_secs(3);
/// How much of the end of a failing test's output is shown.
const SHOWN_BYTES: usize = 2_000;

/// How long a candidate may take, if the original took so long.
pub(super) fn later_limit(original: Duration) -> Duration {
    (SLOWDOWN * original).max(LEAST_LIMIT)
}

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
                let limit = self.timeout.unwrap_or(later_limit(original.time));
                self.program.run(candidate.source.text(), limit, candidate.is_needless).map(|finished| finished.ending)
            }
        };
        self.timeouts.fetch_add(matches!(ending, Ok(Ending::TimedOut(_))).into(), Ordering::Relaxed);
        ending.map_err(|error| self.breakdown.set(error)).is_ok_and(Ending::is_success)
    }

    fn run_original(&self, candidate: &Candidate<'_>) -> io::Result<Ending> {
        let (limit, start) = (self.timeout.unwrap_or(FIRST_LIMIT), Instant::now());
        let Finished { ending, stdout, stderr } =
            self.program.run(candidate.source.text(), limit, candidate.is_needless)?;
        let output = format!("{}\n{}", stdout.tail(SHOWN_BYTES), stderr.tail(SHOWN_BYTES));
        _ = self.original.set(Original { ending, time: start.elapsed(), output: output.trim().into() });
        Ok(ending)
    }

    pub(super) fn timeouts(&self) -> usize {
        self.timeouts.load(Ordering::Relaxed)
    }

    /// How the test ended on the original shader, with the last that it printed.
    pub(super) fn first_ending(&self) -> String {
        match self.original.get() {
            Some(Original { ending, output, .. }) if output.is_empty() => explain(*ending),
            Some(Original { ending, output, .. }) => format!("{}. Its output ends:\n{output}", explain(*ending)),
            None => String::new(),
        }
    }
}
