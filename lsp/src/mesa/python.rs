//! Running `importer.py` on a checkout, and caching its answer by the content of the files that it may read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde::de::DeserializeOwned;

use super::process::{self, Ending};
use super::{Checkout, cache};

const IMPORTER: &str = include_str!("importer.py");
const USUAL_SECONDS: f64 = 30.0;
/// The importer ends itself in time, saying where it was. This much later, it is killed.
const GRACE: Duration = Duration::from_secs(10);
const SHOWN_BYTES: usize = 2_000;
/// Each saved version of a file leaves an answer behind.
const MOST_CACHED: usize = 32;

/// The Python files beside NIR's sources, in order.
pub(super) fn files(checkout: &Checkout) -> Vec<PathBuf> {
    let paths = fs::read_dir(checkout.nir()).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "py") && path.is_file()).collect();
    files.sort();
    files
}

/// The importer's answer to `job`. Without a usable cache folder it only takes longer.
pub(super) fn import<T: DeserializeOwned>(checkout: &Checkout, job: &str) -> Result<T, String> {
    let (folder, key) = (cache::folder("python").ok(), content_key(checkout, job));
    let cached = folder.as_ref().and_then(|folder| fs::read(folder.join(&key)).ok());
    if let Some(answer) = cached.and_then(|json| serde_json::from_slice(&json).ok()) {
        return Ok(answer);
    }
    let json = run(checkout, job)?;
    let answer = serde_json::from_slice(&json).map_err(|error| {
        let files = checkout.nir();
        format!(
            "the Python files of {} hold what no known release does ({error}). Mend them, or update nir-lsp",
            files.display()
        )
    })?;
    // A file may have been saved while Python ran.
    if let Some(folder) = folder.filter(|_| content_key(checkout, job) == key) {
        _ = store(&folder, &key, &json);
    }
    Ok(answer)
}

fn content_key(checkout: &Checkout, job: &str) -> String {
    let mut parts: Vec<Vec<u8>> = vec![IMPORTER.into(), job.into()];
    for path in files(checkout) {
        parts.push(path.file_name().unwrap_or_default().as_encoded_bytes().into());
        parts.push(fs::read(path).unwrap_or_default());
    }
    cache::key(parts)
}

fn store(folder: &Path, key: &str, json: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(json)?;
    file.persist(folder.join(key))?;
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().collect();
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
    entries.iter().rev().skip(MOST_CACHED).try_for_each(|entry| fs::remove_file(entry.path()))
}

fn time_limit() -> Result<Duration, String> {
    let Ok(written) = env::var("NIR_LSP_PYTHON_TIMEOUT") else { return Ok(Duration::from_secs_f64(USUAL_SECONDS)) };
    let limit = written.parse().ok().and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
    limit.ok_or_else(|| format!("NIR_LSP_PYTHON_TIMEOUT is `{written}`. Set it to a number of seconds"))
}

fn run(checkout: &Checkout, job: &str) -> Result<Vec<u8>, String> {
    // Python imports from its working folder first, which must not be one that came with a dump.
    let empty = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}. Set TMPDIR"))?;
    let (mut command, limit) = (Command::new("python3"), time_limit()?);
    command.args(["-B", "-", job]).arg(checkout.nir()).arg(limit.as_secs_f64().to_string()).current_dir(&empty);
    let finished = process::run(&mut command, IMPORTER.as_bytes(), limit.saturating_add(GRACE), &|| false)
        .map_err(|error| format!("cannot run python3: {error}. Install Python 3.8 or later, and put it on the PATH"))?;
    let (files, said) = (checkout.nir(), finished.stderr.tail(SHOWN_BYTES));
    match finished.ending {
        Ending::Exited(status) if status.success() => Ok(finished.stdout.bytes),
        Ending::Exited(status) if status.code().is_some() && !said.is_empty() => Err(said),
        Ending::Exited(status) => {
            Err(format!("python3 ended with {status} on the files of {}. Check that it runs them", files.display()))
        }
        Ending::TimedOut(_) | Ending::Stopped => Err(format!(
            "python3 was still running the files of {} after {limit:?}. Mend them, or allow more seconds with \
             NIR_LSP_PYTHON_TIMEOUT",
            files.display()
        )),
    }
}
