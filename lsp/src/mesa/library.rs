//! The NIR library of the user's build, and our programs that are linked with it.
//!
//! The cache has a folder for each build, which holds one for the state that the build is in. That has what the
//! headers declare, the main part of the program, and an executable for each call. A rebuild starts it anew.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use nir_export::{Headers, Mesa, runner};
use nir_ir::ops::Release;
use serde::{Deserialize, Serialize};

use super::process::{self, Finished};
use super::toolchain::{COMPILE_COMMANDS, NINJA_FILE, NIR_LIBRARY, Toolchain};
use super::{Checkout, cache};

/// The first release with `nir_def`, and with registers as intrinsics.
const OLDEST_RELEASE: Release = Release(23, 3);
/// An executable is out of date when one of these is written.
const INGREDIENTS: [&str; 5] =
    [COMPILE_COMMANDS, NINJA_FILE, NIR_LIBRARY, "src/compiler/libcompiler.a", "src/util/libmesa_util.a"];
/// How long after its time limit a program ends by itself, in case we are no longer there to end it.
const GRACE_SECONDS: u64 = 5;

/// The user's own C.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    /// Statements on the shader, `nir`.
    pub(crate) code: String,
    /// Fields of `nir_shader_compiler_options`, and their values.
    pub(crate) options: Vec<(String, String)>,
}

pub(crate) struct Library {
    release: Release,
    folder: PathBuf,
    known: Known,
    /// What the user should know of every result.
    pub(crate) warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    toolchain: Toolchain,
    headers: Headers,
}

/// An executable that makes one call.
pub(crate) struct Program<'a> {
    pub(crate) library: &'a Library,
    path: PathBuf,
}

impl Library {
    pub(crate) fn open(checkout: &Checkout, is_cancelled: &dyn Fn() -> bool) -> Result<Self, String> {
        let (source, release) = (checkout.source.display(), checkout.release);
        if release < OLDEST_RELEASE {
            return Err(format!("{source} is Mesa {release}. Its own passes can be run from {OLDEST_RELEASE} on"));
        }
        let unnamed = || format!("{source} has no build folder in it, or several. Name the one to use in its place");
        let build = checkout.build.as_ref().ok_or_else(unnamed)?;
        let rebuild = format!("Run `ninja -C {}`", build.display());
        let built =
            modified(&build.join(NIR_LIBRARY)).ok_or_else(|| format!("{NIR_LIBRARY} is not built. {rebuild}"))?;
        let folder = folder_for(build).map_err(unwritable)?;
        let known = Known::cached(&folder.join("known.json"), build, is_cancelled)?;
        let mut warnings = Vec::new();
        if let Some(file) = newer_source(&checkout.nir(), built) {
            warnings.push(format!("{file} has changed since NIR was built. {rebuild}"));
        }
        if !known.toolchain.has_assertions() {
            warnings.push("the build has no assertions, so `nir_validate` does nothing. Set -Db_ndebug=false".into());
        }
        Ok(Self { release, folder, known, warnings })
    }

    pub(crate) fn mesa(&self) -> Mesa<'_> {
        Mesa::Built(self.release, &self.known.headers)
    }

    pub(crate) fn validates(&self) -> bool {
        self.known.toolchain.has_assertions()
    }

    /// The functions that take only the shader.
    pub(crate) fn passes(&self) -> impl Iterator<Item = &str> {
        self.known.headers.passes()
    }

    pub(crate) fn program(&self, call: &Call, is_cancelled: &dyn Fn() -> bool) -> Result<Program<'_>, String> {
        let (toolchain, source) = (&self.known.toolchain, runner::call_source(&call.code, &call.options));
        let (path, main) = (self.folder.join(cache::key([&source])), self.folder.join("main.o"));
        make_once(&main, |object| {
            let compiled = toolchain.compile(&runner::main_source(&self.known.headers), object, is_cancelled);
            compiled.map_err(|reason| format!("our program cannot be compiled with Mesa {}. {reason}", self.release))
        })?;
        make_once(&path, |program| {
            let object = program.with_extension("o");
            let linked = toolchain.compile(&source, &object, is_cancelled);
            let linked = linked.and_then(|()| toolchain.link([&main, &object], program, is_cancelled));
            linked.map_err(|reason| format!("the call cannot be built. It is C on `nir_shader *nir`. {reason}"))
        })?;
        Ok(Program { library: self, path })
    }
}

impl Program<'_> {
    pub(crate) fn run(&self, input: &str, limit: Duration, is_needless: &dyn Fn() -> bool) -> Result<Finished, String> {
        let mut command = Command::new(&self.path);
        // A `novalidate` that is meant for a driver would pass every shader.
        command.arg(limit.as_secs().saturating_add(GRACE_SECONDS).to_string()).env_remove("NIR_DEBUG");
        process::run(command.current_dir(&self.library.folder), input.as_bytes(), limit, is_needless)
            .map_err(|error| format!("cannot run {}: {error}. Was Mesa rebuilt just now?", self.path.display()))
    }
}

impl Known {
    fn cached(path: &Path, build: &Path, is_cancelled: &dyn Fn() -> bool) -> Result<Self, String> {
        if let Some(known) = fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        let toolchain = Toolchain::read(build)?;
        let text = toolchain.preprocess(Headers::INCLUDES, is_cancelled);
        let text = text.map_err(|reason| format!("cannot read NIR's headers. {reason}"))?;
        let known = Self { headers: Headers::parse(&text), toolchain };
        // Whoever reads it half written only does this work again.
        fs::write(path, serde_json::to_vec(&known).map_err(|error| error.to_string())?).map_err(unwritable)?;
        Ok(known)
    }
}

/// The folder for the build as it is now. Those for its earlier states are deleted.
fn folder_for(build: &Path) -> io::Result<PathBuf> {
    let stamps = INGREDIENTS.map(|name| format!("{:?}", modified(&build.join(name))));
    let ours = [env!("CARGO_PKG_VERSION"), runner::FINGERPRINT];
    let all_states = cache::folder("programs")?.join(cache::key([build.as_os_str().as_encoded_bytes()]));
    let folder = all_states.join(cache::key(stamps.iter().map(String::as_str).chain(ours)));
    if !folder.exists() {
        let earlier = fs::read_dir(&all_states).into_iter().flatten().flatten().map(|entry| entry.path());
        earlier.filter(|earlier| *earlier != folder).for_each(|earlier| _ = fs::remove_dir_all(earlier));
        fs::create_dir_all(&folder)?;
    }
    Ok(folder)
}

/// Has `make` write the file elsewhere and then moves it, so that nobody finds it unfinished.
fn make_once(path: &Path, make: impl FnOnce(&Path) -> Result<(), String>) -> Result<(), String> {
    if path.exists() {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(path.parent().unwrap_or(path)).map_err(unwritable)?;
    let draft = scratch.path().join("draft");
    make(&draft)?;
    fs::rename(draft, path).map_err(unwritable)
}

fn unwritable(error: io::Error) -> String {
    format!("cannot write to the cache: {error}. Set XDG_CACHE_HOME to a folder that can be written")
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// The name of a source in `folder` that was written after `built`.
fn newer_source(folder: &Path, built: SystemTime) -> Option<String> {
    let is_source = |path: &PathBuf| path.extension().is_some_and(|it| ["c", "h", "py"].iter().any(|own| it == *own));
    let mut sources = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).filter(is_source);
    Some(sources.find(|path| modified(path) > Some(built))?.file_name()?.to_string_lossy().into())
}
