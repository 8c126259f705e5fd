//! A line on the terminal that says how far a command has come. It shows only while the user waits for output.

use std::fmt::Write;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(400);
const INTERVAL: Duration = Duration::from_millis(100);

/// One for the process, since files are worked on at once and share the terminal.
static LINE: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{state}").expect("the template is valid").with_key("state", describe);
    ProgressBar::new(0).with_style(style)
});

fn describe(state: &ProgressState, line: &mut dyn Write) {
    let seconds = state.elapsed().as_secs_f32();
    _ = match (state.pos(), state.len()) {
        _ if state.elapsed() < QUIET_START => Ok(()),
        (done, Some(total)) if done < total => write!(line, "working for {seconds:.1} s: {done} of {total} done"),
        _ => write!(line, "working for {seconds:.1} s{}", note()),
    };
}

pub(super) fn during<T>(command: impl FnOnce() -> T) -> T {
    if !LINE.is_hidden() {
        LINE.enable_steady_tick(INTERVAL);
    }
    let outcome = command();
    LINE.finish_and_clear();
    outcome
}

/// Leaves the terminal to `job`, which reads or writes a standard stream.
pub(super) fn paused<T>(job: impl FnOnce() -> T) -> T {
    LINE.reset_elapsed();
    LINE.suspend(job)
}

/// Adds to the shaders or rules that there are to do.
pub(super) fn expect(steps: usize) {
    LINE.inc_length(steps as u64);
}

pub(super) fn advance() {
    LINE.inc(1);
}

pub(super) fn set(done: usize, total: usize) {
    LINE.set_length(total as u64);
    LINE.set_position(done as u64);
}

/// For work that has no known number of steps.
pub(super) fn say(how_far: &str) {
    *note() = format!(": {how_far}");
}

fn note() -> MutexGuard<'static, String> {
    static NOTE: Mutex<String> = Mutex::new(String::new());
    crate::lock(&NOTE)
}
