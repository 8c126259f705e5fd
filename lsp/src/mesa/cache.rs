//! Where what was made from a checkout is kept. Anything there may be deleted at any time.

use std::io;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

/// `$XDG_CACHE_HOME/nir-lsp/NAME`, which is made if it is missing.
pub(crate) fn folder(name: &str) -> io::Result<PathBuf> {
    let folder = etcetera::choose_base_strategy().map_err(io::Error::other)?.cache_dir().join("nir-lsp").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// A file name that changes with any of `parts`.
pub(crate) fn key(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.as_ref().len().to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}
