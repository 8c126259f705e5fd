//! Running a program that may crash, hang, flood its output or leave others behind.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// How much of the end of standard output, and of standard error, is kept.
const MOST_BYTES: [usize; 2] = [64 << 20, 64 << 10];
const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_IN_FLIGHT: usize = 16;
/// The longest that a cancellation goes unnoticed. An ending is noticed at once, by the closing of the pipes.
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
/// How long to wait for a pipe that a process outside the group holds open.
const LONGEST_DRAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    /// Its answer was no longer wanted.
    Stopped,
}

impl Ending {
    pub(crate) fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) stdout: Captured,
    pub(crate) stderr: Captured,
}

/// The end of what a program wrote to one stream.
#[derive(Debug, Default)]
pub(crate) struct Captured {
    pub(crate) bytes: Vec<u8>,
    /// There was too much, and the start is lost.
    pub(crate) is_cut: bool,
}

impl Captured {
    /// At most so many bytes of its end, trimmed, for a message.
    pub(crate) fn tail(&self, bytes: usize) -> String {
        String::from_utf8_lossy(&self.bytes[self.bytes.len().saturating_sub(bytes)..]).trim().into()
    }

    fn push(&mut self, chunk: &[u8], most: usize) {
        self.bytes.extend_from_slice(chunk);
        if self.bytes.len() > 2 * most {
            self.bytes.drain(..self.bytes.len() - most);
            self.is_cut = true;
        }
    }
}

/// Runs `command` on `input` until it ends, `limit` has passed or it `is_needless`. Whatever it has started is killed
/// with it. An error means that it could not be started.
pub(crate) fn run(
    command: &mut Command,
    input: &[u8],
    limit: Duration,
    is_needless: &dyn Fn() -> bool,
) -> io::Result<Finished> {
    command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut group, start) = (Group(command.spawn()?), Instant::now());

    if let Some(mut stdin) = group.0.stdin.take() {
        let input = input.to_vec();
        thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    }
    let (sender, chunks) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
    forward(group.0.stdout.take(), 0, sender.clone())?;
    forward(group.0.stderr.take(), 1, sender)?;

    let mut streams = [Captured::default(), Captured::default()];
    let mut pause = SHORTEST_PAUSE;
    let ending = loop {
        let chunk = chunks.recv_timeout(LONGEST_PAUSE);
        if let Ok((stream, chunk)) = &chunk {
            streams[*stream].push(chunk, MOST_BYTES[*stream]);
        }
        match group.0.try_wait()? {
            Some(status) => break Ending::Exited(status),
            None if is_needless() => break Ending::Stopped,
            None if start.elapsed() >= limit => break Ending::TimedOut(limit),
            None if chunk == Err(RecvTimeoutError::Disconnected) => {
                thread::sleep(pause);
                pause = (2 * pause).min(LONGEST_PAUSE);
            }
            None => {}
        }
    };

    drop(group);
    let deadline = Instant::now() + LONGEST_DRAIN;
    while let Some(left) = deadline.checked_duration_since(Instant::now())
        && let Ok((stream, chunk)) = chunks.recv_timeout(left)
    {
        streams[stream].push(&chunk, MOST_BYTES[stream]);
    }
    let [stdout, stderr] = streams;
    Ok(Finished { ending, stdout, stderr })
}

/// Sends what comes through `pipe` until either side closes.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: usize,
    sender: SyncSender<(usize, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let copy = move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if sender.send((stream, buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    };
    thread::Builder::new().spawn(copy).map(drop)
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(300);

    fn shell(script: &str, input: &[u8], limit: Duration, is_needless: bool) -> Finished {
        run(Command::new("sh").args(["-c", script]), input, limit, &|| is_needless).unwrap()
    }

    #[test]
    fn more_than_a_pipe_holds_goes_in_and_out() {
        let input = vec![b'x'; 1 << 20];
        let finished = shell("cat; echo done >&2", &input, AMPLE, false);
        assert!(finished.ending.is_success() && finished.stdout.bytes == input && !finished.stdout.is_cut);
        assert_eq!(finished.stderr.tail(100), "done");
    }

    #[test]
    fn the_end_of_a_flood_is_kept() {
        let finished = shell("yes | head -c 1000000 >&2; echo last >&2", b"", AMPLE, false);
        assert!(finished.stderr.is_cut && finished.stderr.bytes.len() <= 2 * MOST_BYTES[1]);
        assert_eq!(finished.stderr.tail(5), "last");
    }

    #[test]
    fn a_hang_is_ended() {
        let short = Duration::from_millis(1);
        assert!(matches!(shell("sleep 1000", b"", short, false).ending, Ending::TimedOut(_)));
        assert!(matches!(shell("exec sleep 1000 >&- 2>&-", b"", short, false).ending, Ending::TimedOut(_)));
        assert!(matches!(shell("sleep 1000", b"", AMPLE, true).ending, Ending::Stopped));
        assert!(shell("sleep 1000 &", b"", AMPLE, false).ending.is_success());
    }
}
