//! The files that commands touch: one that the editor has not opened, and views for an editor with no plugin.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use lsp_types::Url;
use nir_ir::ops::Tables;
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tower_lsp::jsonrpc::{Error, Result};

use super::call::file_name;
use crate::document::Document;
use crate::lock;
use crate::protocol::session::request_failed;
use crate::protocol::work::spawn_blocking;

#[derive(Default)]
pub(in crate::protocol) struct Files {
    /// Only the latest, since these are the largest logs.
    read: Mutex<Option<(Stamp, Arc<Document>)>>,
    /// The timer that lets go of it.
    expiry: Mutex<Option<JoinHandle<()>>>,
    /// With the number of views in it.
    folder: Mutex<Option<(TempDir, usize)>>,
}

type Stamp = (PathBuf, u64, Option<SystemTime>);

/// A smaller file is read each time, so it neither waits for a large log nor takes its place.
const SMALL_BYTES: u64 = 1 << 20;

impl Files {
    pub(super) fn read(&self, uri: &Url, tables: Tables) -> Result<Arc<Document>> {
        let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
        let path = path.ok_or_else(|| Error::invalid_params(format!("{uri} is not open, and not a file")))?;
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => request_failed(format!("{} does not exist any more", file_name(uri))),
            _ => request_failed(format!("cannot read {}: {error}", path.display())),
        };
        let metadata = fs::metadata(&path).map_err(unreadable)?;
        let load = || crate::file::read_document(&path, tables).map(Arc::new).map_err(unreadable);
        if metadata.len() < SMALL_BYTES {
            return load();
        }
        let stamp = (path.clone(), metadata.len(), metadata.modified().ok());
        let mut read = lock(&self.read);
        read.take_if(|(known, document)| *known != stamp || document.tables() != tables);
        if let Some((_, document)) = &*read {
            return Ok(document.clone());
        }
        let document = load()?;
        *read = Some((stamp, document.clone()));
        Ok(document)
    }

    /// A small file that has not been written since `time`.
    pub(super) fn read_if_older(&self, uri: &Url, time: SystemTime, tables: Tables) -> Option<Arc<Document>> {
        let is_older = || {
            let metadata = fs::metadata(uri.to_file_path().ok()?).ok()?;
            Some(metadata.len() < SMALL_BYTES && metadata.modified().ok()? < time)
        };
        // It may be written while it is read.
        is_older()?.then(|| self.read(uri, tables).ok())?.filter(|_| is_older() == Some(true))
    }

    /// Keeps the file that was read for a while longer. No client says when it is done with a file that it never opened.
    pub(super) fn postpone_expiry(self: &Arc<Self>) {
        const KEPT: Duration = Duration::from_secs(60);
        let files = self.clone();
        let timer = tokio::spawn(async move {
            tokio::time::sleep(KEPT).await;
            spawn_blocking(move || drop(lock(&files.read).take()));
        });
        if let Some(earlier) = lock(&self.expiry).replace(timer) {
            earlier.abort();
        }
    }

    /// Lets go of that file, if it is the one that was read.
    pub(in crate::protocol) fn forget(&self, uri: &Url) {
        lock(&self.read).take_if(|((path, ..), _)| uri.to_file_path().is_ok_and(|closed| closed == *path));
    }

    /// Each view gets a path of its own, because an editor would not read one again that it has open.
    pub(super) fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let mut held = lock(&self.folder);
        let (folder, views) = match &mut *held {
            Some(folder) => folder,
            none => none.insert((private_folder()?, 0)),
        };
        *views += 1;
        let path = folder.path().join(format!("{views}-{name}"));
        fs::write(&path, text).map(|()| path)
    }

    pub(in crate::protocol) fn remove_views(&self) {
        lock(&self.folder).take();
    }
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("nir-lsp-").tempdir()
}
