//! The stand-in for a Mesa checkout, `tests/mesa`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::command_line::{Ended, run_command};

pub(crate) const NIR: &str = "src/compiler/nir";

/// A copy of the stand-in tree, with a cache of its own.
pub(crate) struct Tree {
    _folder: TempDir,
    pub(crate) home: PathBuf,
}

impl Tree {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tree = Self { home: folder.path().canonicalize().unwrap(), _folder: folder };
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/mesa");
        for file in files_in(&original) {
            tree.write(&format!("mesa/{}", file.display()), &fs::read_to_string(original.join(file)).unwrap());
        }
        tree
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.home.join(path).parent().unwrap()).unwrap();
        // A server must not see half of it.
        fs::write(self.home.join("draft"), text).unwrap();
        fs::rename(self.home.join("draft"), self.home.join(path)).unwrap();
    }

    /// Adds lines to a Python file, and gives the number of the last.
    pub(crate) fn append(&self, file: &str, lines: &str) -> usize {
        let path = format!("mesa/{NIR}/{file}");
        let text = fs::read_to_string(self.home.join(&path)).unwrap() + lines + "\n";
        self.write(&path, &text);
        text.lines().count()
    }

    pub(crate) fn add_build(&self, path: &str) {
        let info = json!({ "directories": { "source": self.home.join("mesa") } });
        self.write(&format!("{path}/meson-info/meson-info.json"), &info.to_string());
        self.write(&format!("{path}/compile_commands.json"), "[]");
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command.args(arguments.split_whitespace()).current_dir(&self.home);
        command.env("XDG_CACHE_HOME", self.home.join("cache"));
        command.env_remove("NIR_LSP_MESA").env_remove("PYTHONDONTWRITEBYTECODE");
        command
    }

    pub(crate) fn run(&self, arguments: &str, input: &str) -> Ended {
        run_command(&mut self.command(&format!("--mesa mesa {arguments}")), input)
    }

    /// What a call that must fail says.
    pub(crate) fn refusal(&self, command: &mut Command) -> String {
        let ended = run_command(command, "32 %0 = undefined\n");
        assert_eq!(ended.status, 2, "{ended:?}");
        ended.stderr.replace(self.home.to_str().unwrap(), "~")
    }

    pub(crate) fn server(&self, arguments: &str, settings: Value) -> Client {
        let mut client = Client::spawn_command(&mut self.command(arguments));
        let root = format!("file://{}", self.home.display());
        let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
        let params = json!({ "capabilities": capabilities, "rootUri": root, "initializationOptions": settings });
        client.request("initialize", params);
        client.notify("initialized", json!({}));
        client
    }
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|it| it.file_type().is_file()).map(|it| it.path().strip_prefix(folder).unwrap().into()).collect()
}
