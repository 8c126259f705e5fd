//! Compiling and linking our own C as the user's build does Mesa's.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::process::{self, Ending};

pub(super) const COMPILE_COMMANDS: &str = "compile_commands.json";
pub(super) const NINJA_FILE: &str = "build.ninja";
pub(super) const NIR_LIBRARY: &str = "src/compiler/nir/libnir.a";
const NIR_SOURCE: &str = "compiler/nir/nir.c";
/// Where the archives are that NIR needs. A link that uses NIR may name whole drivers too.
const SUPPORTING_FOLDERS: [&str; 4] = ["src/compiler", "src/util", "src/c11", "subprojects"];
const TIME_LIMIT: Duration = Duration::from_secs(300);
/// How much of the start of a compiler's complaint is shown.
const SHOWN_LINES: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Toolchain {
    /// The build folder, which the paths among the flags start from.
    folder: PathBuf,
    /// Each of these is a program, perhaps after a launcher such as `ccache`.
    compiler: Vec<String>,
    linker: Vec<String>,
    flags: Vec<String>,
    libraries: Vec<String>,
}

#[derive(Deserialize)]
struct CompileCommand {
    file: PathBuf,
    command: String,
}

impl Toolchain {
    pub(super) fn read(build: &Path) -> Result<Self, String> {
        let unreadable = |name: &str, reason: &dyn std::fmt::Display| {
            format!("cannot read {}: {reason}. Run `meson setup --reconfigure` there", build.join(name).display())
        };
        let read = |name: &str| fs::read_to_string(build.join(name)).map_err(|error| unreadable(name, &error));
        let commands: Vec<CompileCommand> =
            serde_json::from_str(&read(COMPILE_COMMANDS)?).map_err(|error| unreadable(COMPILE_COMMANDS, &error))?;
        let words_of = |is_wanted: &dyn Fn(&Path) -> bool| {
            let mut words = shlex::split(&commands.iter().find(|it| is_wanted(&it.file))?.command)?;
            let flags = words.split_off(words.iter().position(|word| word.starts_with('-')).filter(|&at| at > 0)?);
            Some((words, flags))
        };
        let (compiler, flags) = words_of(&|file| file.ends_with(NIR_SOURCE))
            .ok_or_else(|| unreadable(COMPILE_COMMANDS, &format!("it has no command for {NIR_SOURCE}")))?;
        // Parts of the libraries are C++.
        let linker = words_of(&|file| file.extension() == Some(OsStr::new("cpp"))).map_or(compiler.clone(), |it| it.0);
        let libraries = libraries(&read(NINJA_FILE)?).ok_or_else(|| {
            format!("nothing in {} links NIR. Configure it with a driver, or with -Dbuild-tests=true", build.display())
        })?;
        Ok(Self { folder: build.into(), compiler, linker, flags: without_files(flags), libraries })
    }

    /// Without them, `nir_validate` does nothing.
    pub(super) fn has_assertions(&self) -> bool {
        !self.flags.iter().any(|flag| flag == "-DNDEBUG")
    }

    pub(super) fn preprocess(&self, source: &str, is_cancelled: &dyn Fn() -> bool) -> Result<String, String> {
        self.run(self.command(&self.compiler).args(["-E", "-P", "-x", "c", "-"]), source, is_cancelled)
    }

    pub(super) fn compile(&self, source: &str, object: &Path, is_cancelled: &dyn Fn() -> bool) -> Result<(), String> {
        // The last of two flags counts. Our program is not worth the time to optimize.
        let flags =
            ["-O0", "-g0", "-fno-strict-aliasing", "-Werror=implicit-function-declaration", "-c", "-x", "c", "-"];
        self.run(self.command(&self.compiler).args(flags).arg("-o").arg(object), source, is_cancelled).map(drop)
    }

    pub(super) fn link(
        &self,
        objects: [&Path; 2],
        program: &Path,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(), String> {
        let is_built = |word: &&String| !word.ends_with(".a") || self.folder.join(word).exists();
        let (built, unbuilt): (Vec<_>, Vec<_>) = self.libraries.iter().partition(is_built);
        let mut command = self.command(&self.linker);
        command.args(objects).arg("-o").arg(program).args(["-Wl,--as-needed", "-Wl,--gc-sections", "-Wl,-S"]);
        command.arg("-Wl,--start-group").args(built).arg("-Wl,--end-group");
        self.run(&mut command, "", is_cancelled).map(drop).map_err(|complaint| match unbuilt.first() {
            Some(library) => format!("{complaint}\n{library} is not built. Run `ninja -C {}`", self.folder.display()),
            None => complaint,
        })
    }

    fn command(&self, program: &[String]) -> Command {
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).args(&self.flags).arg("-fdiagnostics-color=never").current_dir(&self.folder);
        command
    }

    /// Gives the standard output.
    fn run(&self, command: &mut Command, input: &str, is_cancelled: &dyn Fn() -> bool) -> Result<String, String> {
        let name = command.get_program().to_string_lossy().into_owned();
        let finished = process::run(command, input.as_bytes(), TIME_LIMIT, is_cancelled).map_err(|error| {
            let folder = self.folder.display();
            format!("cannot run `{name}`, the compiler of {folder}: {error}. Install it, or put it on PATH")
        })?;
        match finished.ending {
            ending if ending.is_success() => Ok(String::from_utf8_lossy(&finished.stdout.bytes).into()),
            Ending::Exited(_) => {
                let complaint = String::from_utf8_lossy(&finished.stderr.bytes);
                Err(format!("`{name}` failed:\n{}", complaint.lines().take(SHOWN_LINES).collect::<Vec<_>>().join("\n")))
            }
            Ending::TimedOut(limit) => Err(format!("`{name}` did not finish in {} seconds", limit.as_secs())),
            Ending::Stopped => Err("cancelled".into()),
        }
    }
}

/// Leaves out the source, what would write into the build folder, and the warnings, which are for Mesa's own code.
fn without_files(flags: Vec<String>) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), flags.into_iter());
    while let Some(word) = words.next() {
        match word.as_str() {
            "-o" | "-c" | "-MF" | "-MQ" | "-MT" => _ = words.next(),
            "-MD" | "-MMD" | "-save-temps" => {}
            _ if word.starts_with("-W") && !word.starts_with("-Wp,") => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// Those of the shortest link that has NIR's library, since that has the least besides.
fn libraries(ninja_file: &str) -> Option<Vec<String>> {
    let links = ninja_file.lines().filter_map(|line| line.trim_start().strip_prefix("LINK_ARGS = "));
    let link = links.filter(|link| link.contains(NIR_LIBRARY)).min_by_key(|link| link.len())?;
    let is_needed = |word: &String| match word.as_str() {
        "-pthread" => true,
        _ if word.starts_with('-') => word.starts_with("-l") || word.starts_with("-L"),
        _ if word.ends_with(".a") && SUPPORTING_FOLDERS.iter().any(|folder| word.starts_with(folder)) => true,
        _ => Path::new(word).is_absolute() && (word.ends_with(".a") || word.contains(".so")),
    };
    let (words, mut seen) = (shlex::split(&link.replace("$ ", " ").replace("$:", ":"))?, BTreeSet::new());
    Some(words.into_iter().filter(|word| is_needed(word) && seen.insert(word.clone())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_into_the_build_folder() {
        let flags = shlex::split("-Isrc '-DA=\"b c\"' -Werror=vla -MD -MQ n.o -MF n.o.d -o n.o -c ../nir.c").unwrap();
        assert_eq!(without_files(flags), ["-Isrc", "-DA=\"b c\""]);
    }

    #[test]
    fn a_driver_is_left_out_of_the_link() {
        let ninja_file = " LINK_ARGS = -lother\n LINK_ARGS = -shared -Wl,-soname,a.so src/amd/libamd.a src/compiler/nir/libnir.a \
            src/util/libutil.a -lm '/usr/my$ libs/libz.so' src/egl/libEGL.so -Wl,--version-script /mesa/a.sym -lm -pthread\n";
        let needed = [NIR_LIBRARY, "src/util/libutil.a", "-lm", "/usr/my libs/libz.so", "-pthread"];
        assert_eq!(libraries(ninja_file).unwrap(), needed);
    }
}
