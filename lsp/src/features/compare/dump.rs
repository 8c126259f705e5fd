//! A file of a run, and the places of shaders in it.

use std::path::Path;
use std::sync::Arc;

use nir_ir::ops::Tables;
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::features::fingerprint::Fingerprint;

#[derive(Clone)]
pub(crate) struct Dump {
    pub(super) file: Arc<File>,
    pub(crate) document: Arc<Document>,
}

/// What stays known of a dump once its text is let go.
pub(super) struct File {
    path: Box<Path>,
    /// Its path within the run's folder. Empty if it is the whole run.
    pub(super) name: String,
    fingerprint: Fingerprint,
}

/// A shader of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) file: String,
    /// Counting from 1.
    pub(crate) shader: usize,
    /// Of the whole file, since a shader's code and figures may be anywhere in it.
    pub(crate) fingerprint: Fingerprint,
}

impl Dump {
    /// A file that is a whole run.
    pub(crate) fn new(path: &Path, document: Document) -> Self {
        Self::named(path, String::new(), document)
    }

    pub(crate) fn open(path: &Path, tables: Tables) -> Result<Self, String> {
        Ok(Self::new(path, load(path, tables)?))
    }

    pub(super) fn read(folder: &Path, name: &Path, tables: Tables) -> Result<Self, String> {
        let path = folder.join(name);
        Ok(Self::named(&path, name.display().to_string(), load(&path, tables)?))
    }

    fn named(path: &Path, name: String, document: Document) -> Self {
        let file = File { path: path.into(), name, fingerprint: Fingerprint::of_text(&document) };
        Self { file: file.into(), document: document.into() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.file.path
    }

    /// The shader's place among the document's entries, unless the file has changed since.
    pub(crate) fn find(&self, place: &Place) -> Option<usize> {
        let index = place.shader.checked_sub(1).filter(|&index| index < self.document.entries().len());
        index.filter(|_| self.file.fingerprint == place.fingerprint)
    }
}

impl File {
    pub(super) fn place(&self, index: usize) -> Place {
        Place { file: self.path.display().to_string(), shader: index + 1, fingerprint: self.fingerprint.clone() }
    }
}

fn load(path: &Path, tables: Tables) -> Result<Document, String> {
    crate::file::read_document(path, tables).map_err(|error| format!("cannot read {}: {error}", path.display()))
}
