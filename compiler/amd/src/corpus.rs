//! The reference corpus beside the project, for the tests that are ignored by default.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Generation;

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
    lines_of(&String::from_utf8_lossy(listing)).into_iter().flat_map(|(bytes, _)| bytes).collect()
}

/// The bytes and the text of an instruction.
pub(crate) type Line = (Vec<u8>, String);

fn lines_of(listing: &str) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for line in listing.lines() {
        if let Some((text, words)) = line.split_once(';') {
            let words = words.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap());
            lines.push((words.flat_map(u32::to_le_bytes).collect(), text.trim().to_owned()));
        } else if let Some(count) = line.trim().strip_prefix("(then repeated ") {
            lines.extend(vec![lines[lines.len() - 1].clone(); count.trim_end_matches(" times)").parse().unwrap()]);
        }
    }
    lines
}

/// The name and the instructions of every listing in the driver's logs for a generation.
pub(crate) fn driver_listings(generation: Generation) -> Vec<(String, Vec<Line>)> {
    let gpu = ["navi21", "navi31", "gfx1201"][generation as usize];
    let entries = |folder: &str| std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let features = entries("features").map(|kernel| kernel.join(format!("{gpu}.log.xz")));
    let mut logs: Vec<_> = entries(&format!("drivers/{gpu}")).chain(features).collect();
    // A test that draws from one seed must see them in the same order on every file system.
    logs.sort();
    let mut listings = Vec::new();
    for log in logs {
        let text = Command::new("xz").arg("-dc").arg(&log).output().expect("xz is on PATH").stdout;
        for (index, rest) in String::from_utf8_lossy(&text).split("\ndisasm:\n").skip(1).enumerate() {
            let listing = rest.split("\n\n").next().unwrap_or_default();
            listings.push((format!("listing {} of {}", index + 1, log.display()), lines_of(listing)));
        }
    }
    assert!(!listings.is_empty());
    listings
}
