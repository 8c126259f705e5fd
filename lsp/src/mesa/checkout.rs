//! Finding a checkout and its build folder, from either of them.

use std::fs;
use std::path::{Path, PathBuf};

use nir_ir::ops::Release;

/// The first release whose text and Python files we know.
const OLDEST_RELEASE: Release = Release(22, 3);
const NIR_FOLDER: &str = "src/compiler/nir";
const BUILD_INFO: &str = "meson-info/meson-info.json";
const WHAT_TO_NAME: &str = "Name the top folder of a Mesa checkout, or its meson build folder";

/// Both paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkout {
    pub(crate) source: PathBuf,
    pub(crate) build: Option<PathBuf>,
    pub(crate) release: Release,
}

impl Checkout {
    /// `folder` is a checkout or a build folder. A checkout with just one build folder directly inside it has that one.
    pub(crate) fn open(folder: &Path) -> Result<Self, String> {
        let folder = fs::canonicalize(folder)
            .map_err(|error| format!("cannot open {}: {error}. {WHAT_TO_NAME}", folder.display()))?;
        let (source, build) = if is_source(&folder) {
            let build = only_build_in(&folder);
            (folder, build)
        } else if is_build(&folder) {
            (source_of(&folder)?, Some(folder))
        } else {
            return Err(format!(
                "{} is not Mesa: it has neither {NIR_FOLDER}/nir_opcodes.py nor compile_commands.json and \
                 {BUILD_INFO}. {WHAT_TO_NAME}",
                folder.display()
            ));
        };
        Ok(Self { release: release_of(&source)?, source, build })
    }

    pub(crate) fn named_by_environment() -> Option<PathBuf> {
        std::env::var_os("NIR_LSP_MESA").filter(|folder| !folder.is_empty()).map(PathBuf::from)
    }

    /// The folder of NIR's sources.
    pub(crate) fn nir(&self) -> PathBuf {
        self.source.join(NIR_FOLDER)
    }
}

fn is_source(folder: &Path) -> bool {
    folder.join(NIR_FOLDER).join("nir_opcodes.py").is_file()
}

fn is_build(folder: &Path) -> bool {
    folder.join("compile_commands.json").is_file() && folder.join(BUILD_INFO).is_file()
}

fn only_build_in(source: &Path) -> Option<PathBuf> {
    let inside = fs::read_dir(source).ok()?.flatten().map(|entry| entry.path());
    let mut builds = inside.filter(|folder| is_build(folder) && source_of(folder).is_ok_and(|own| own == source));
    builds.next().filter(|_| builds.next().is_none())
}

fn source_of(build: &Path) -> Result<PathBuf, String> {
    let path = build.join(BUILD_INFO);
    let info: Option<serde_json::Value> = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Some(source) = info.as_ref().and_then(|info| info["directories"]["source"].as_str()) else {
        return Err(format!("{} names no source folder. Run `meson setup --reconfigure` there", path.display()));
    };
    fs::canonicalize(build.join(source)).ok().filter(|source| is_source(source)).ok_or_else(|| {
        format!(
            "{} is a build of {source}, which is not a Mesa checkout, or has moved. {WHAT_TO_NAME}",
            build.display()
        )
    })
}

fn release_of(source: &Path) -> Result<Release, String> {
    let path = source.join("VERSION");
    let Some(release) = fs::read_to_string(&path).ok().and_then(|text| parse_release(&text)) else {
        return Err(format!("{} does not hold a release, such as `26.0.0-devel`. Restore it", path.display()));
    };
    if release < OLDEST_RELEASE {
        return Err(format!("{} is Mesa {release}. Name a checkout of {OLDEST_RELEASE} or later", source.display()));
    }
    Ok(release)
}

fn parse_release(version: &str) -> Option<Release> {
    let mut numbers = version.trim().split(['.', '-']).map(str::parse);
    Some(Release(numbers.next()?.ok()?, numbers.next()?.ok()?))
}
