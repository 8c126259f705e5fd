//! Reading a file, up to the limit on a document's size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use nir_ir::ops::Tables;

use crate::document::{Document, MAX_BYTES};
use crate::features::diagnostics;

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = usize::try_from(file.metadata()?.len()).ok().filter(|&length| length <= MAX_BYTES);
    read_from(file, length.ok_or_else(too_large)?)
}

/// Refuses a pipe or a device, whose reading might never end.
pub(crate) fn read_document(path: &Path, tables: Tables) -> io::Result<Document> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(Document::new(&encoding_rs::UTF_8.decode(&read(path)?).0).with_tables(tables))
}

pub(crate) fn read_from(reader: impl Read, expected_length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_length);
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> io::Error {
    io::Error::other(diagnostics::too_large())
}
