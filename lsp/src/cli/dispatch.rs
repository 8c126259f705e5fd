//! What `run` and `emulate` share: the workgroups and buffers that go in, and the buffers that come out.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use nir_eval::Dispatch;

use super::input::read_bytes;
use super::{Failure, Outcome, Status, output, print, write_file};
use crate::document::MAX_BYTES;

const BYTES_PER_ROW: usize = 32;
/// The buffers that have a name in place of a binding's number.
const NAMED_BUFFERS: [(&str, u32); 2] = [("push", Dispatch::PUSH_CONSTANTS), ("constants", Dispatch::CONSTANT_DATA)];

#[derive(clap::Args)]
pub(super) struct Launch {
    /// How many workgroups to run
    #[arg(long, value_name = "X[,Y,Z]", default_value = "1", value_parser = extent)]
    groups: [u32; 3],
    #[command(flatten)]
    pub(super) buffers: Buffers,
    /// Write buffer N to a file afterwards; `-` is standard output. With none, the rows that changed are printed
    #[arg(long = "save", value_name = "N=FILE", value_parser = binding)]
    saves: Vec<(u32, PathBuf)>,
}

#[derive(clap::Args)]
pub(super) struct Buffers {
    /// The buffer at binding N: a file's bytes, zeros, or 32-bit words. N may be `push`, for the push constants, or
    /// `constants`, for the constant data
    #[arg(long = "buffer", value_name = "N=FILE|N=zeros:BYTES|N=words:W,W", value_parser = binding)]
    buffers: Vec<(u32, PathBuf)>,
}

impl Buffers {
    pub(super) fn read(&self) -> Result<BTreeMap<u32, Vec<u8>>, Failure> {
        let mut buffers = BTreeMap::new();
        for (number, path) in &self.buffers {
            if buffers.insert(*number, contents(path)?).is_some() {
                return Err(Failure::BadCall(format!("buffer {} is given twice", name_of(*number))));
            }
        }
        Ok(buffers)
    }
}

/// Reads `X[,Y,Z]`.
pub(super) fn extent(text: &str) -> Result<[u32; 3], &'static str> {
    let sizes: Option<Vec<u32>> =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or("give up to three numbers from 1, with commas between")?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

fn binding(text: &str) -> Result<(u32, PathBuf), &'static str> {
    let number = |text: &str| {
        let named = NAMED_BUFFERS.into_iter().find(|&(name, _)| name == text);
        named.map(|(_, number)| number).or_else(|| text.parse().ok())
    };
    let parts = text.split_once('=').and_then(|(binding, path)| Some((number(binding)?, path.into())));
    parts.ok_or("give a binding's number, `=` and a file")
}

pub(super) fn name_of(binding: u32) -> String {
    let named = NAMED_BUFFERS.into_iter().find(|&(_, number)| number == binding);
    named.map_or_else(|| binding.to_string(), |(name, _)| name.into())
}

/// Reads an integer such as `-1` or `0xff`, or a float such as `1.0`.
fn word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if text.contains('.') => text.parse().ok().map(f32::to_bits),
        None => text.parse().ok().or_else(|| text.parse().ok().map(i32::cast_unsigned)),
    }
}

fn contents(path: &Path) -> Result<Vec<u8>, Failure> {
    if let Some(list) = path.to_str().and_then(|text| text.strip_prefix("words:")) {
        let words: Option<Vec<_>> = list.split(',').map(|text| word(text.trim()).map(u32::to_le_bytes)).collect();
        let advice = "`words:` takes 32-bit numbers such as 7, -1, 0xff or 1.5, with commas between";
        return words.map(|words| words.concat()).ok_or_else(|| Failure::BadCall(advice.into()));
    }
    let Some(size) = path.to_str().and_then(|text| text.strip_prefix("zeros:")) else { return read_bytes(path) };
    let size = size.parse().ok().filter(|&size| size <= MAX_BYTES);
    size.map(|size| vec![0; size]).ok_or_else(|| Failure::BadCall(format!("`zeros:` takes a number up to {MAX_BYTES}")))
}

impl Launch {
    /// Refuses to save a buffer over the shader or the code that is run.
    pub(super) fn protect(&self, program: &Path) -> Result<(), Failure> {
        self.saves.iter().try_for_each(|(_, path)| output::protect(program, path))
    }

    /// Reads the buffers, lets `execute` change them, and saves or prints them.
    pub(super) fn run(&self, execute: impl FnOnce(&mut Dispatch) -> Result<(), Failure>) -> Outcome {
        let mut dispatch = Dispatch { groups: self.groups, buffers: self.buffers.read()? };
        if let Some((number, _)) = self.saves.iter().find(|(number, _)| !dispatch.buffers.contains_key(number)) {
            return Err(Failure::BadCall(format!("there is no --buffer {} to save", name_of(*number))));
        }
        let before = self.saves.is_empty().then(|| dispatch.clone());
        execute(&mut dispatch)?;
        for (number, path) in &self.saves {
            write_file(path, &dispatch.buffers[number])?;
        }
        before.map_or(Ok(Status::Fine), |before| print(changes(&before, &dispatch)))
    }
}

/// The rows that differ, as little-endian words after their offset.
fn changes(before: &Dispatch, after: &Dispatch) -> String {
    let word = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
    let mut text = String::new();
    for ((number, old), new) in before.buffers.iter().zip(after.buffers.values()).filter(|((_, old), new)| old != new) {
        _ = writeln!(text, "buffer {number}:");
        let rows = old.chunks(BYTES_PER_ROW).zip(new.chunks(BYTES_PER_ROW)).enumerate();
        for (index, (_, row)) in rows.filter(|(_, (old, new))| old != new) {
            let words: Vec<String> = row.chunks(4).map(word).collect();
            _ = writeln!(text, "  {:06x}: {}", index * BYTES_PER_ROW, words.join(" "));
        }
    }
    if text.is_empty() { "no buffer changed\n".into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extents_have_up_to_three_positive_sizes() {
        assert_eq!([extent("2"), extent("2, 3,4")], [Ok([2, 1, 1]), Ok([2, 3, 4])]);
        assert!(["", "0", "1,2,3,4", "-1", "x"].into_iter().all(|text| extent(text).is_err()));
    }

    #[test]
    fn a_word_is_an_integer_or_a_float() {
        assert_eq!(["7", "-1", "0xff", "1.5"].map(word), [7, u32::MAX, 255, 0x3fc0_0000].map(Some));
        assert_eq!(["", "4294967296", "1e3", "x"].map(word), [None; 4]);
    }

    #[test]
    fn only_rows_that_changed_are_shown() {
        let before = Dispatch { groups: [1; 3], buffers: [(0, vec![0; 4]), (3, vec![0; 38])].into() };
        let mut after = before.clone();
        assert_eq!(changes(&before, &after), "no buffer changed\n");
        after.buffers.entry(3).and_modify(|bytes| bytes[33] = 0xab);
        assert_eq!(changes(&before, &after), "buffer 3:\n  000020: 0000ab00 0000\n");
    }
}
