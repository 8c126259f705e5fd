//! The reference corpus beside the project, for the tests that are ignored by default.

use std::path::{Path, PathBuf};

fn path(within: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(within)
}

pub(crate) fn read(within: &str) -> Vec<u8> {
    std::fs::read(path(within)).unwrap_or_else(|error| panic!("{within}: {error}"))
}

/// The name and the bytes of each of ACO's programs.
pub(crate) fn aco_listings() -> Vec<(String, Vec<u8>)> {
    let files = std::fs::read_dir(path("codegen/amd")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = files.filter_map(|file| Some(file.to_str()?.strip_suffix(".txt")?.to_owned()));
    names.map(|name| (name.clone(), code_of(&read(&format!("codegen/amd/{name}.txt"))))).collect()
}

fn code_of(listing: &[u8]) -> Vec<u8> {
    let (mut code, mut last) = (Vec::new(), Vec::new());
    for line in String::from_utf8_lossy(listing).lines() {
        if let Some((_, words)) = line.split_once(';') {
            last = words
                .split_whitespace()
                .flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes())
                .collect();
            code.extend(&last);
        } else if let Some(count) = line.trim().strip_prefix("(then repeated ") {
            code.extend(last.repeat(count.trim_end_matches(" times)").parse().unwrap()));
        }
    }
    code
}
