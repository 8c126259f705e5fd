//! Comparing two runs of a driver: which shaders a change helped and hurt, and how.
//!
//! ```text
//! dump → shaders as the driver finished them → pairs → a report → text or Markdown
//!                                              a pair → its details
//! ```
//!
//! Folders are read a few files at a time. Only a shader whose partner is in a file of another name is kept to the end.

mod code;
pub(crate) mod details;
mod dump;
mod figures;
mod finished;
mod pair;
pub(crate) mod print;
pub(crate) mod report;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nir_ir::ops::Tables;
use walkdir::WalkDir;

use super::log::OnProgress;
use crate::batches::in_batches;
use crate::cancel::Cancel;
use details::Details;
pub(crate) use dump::{Dump, Place};
use finished::Finished;
use pair::{Pair, Pairing};
use report::{Report, Tally};

pub(crate) enum Run {
    File(Dump),
    /// With every file below it.
    Folder(PathBuf),
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// The statistic by which a shader is helped or hurt, in place of its instructions.
    pub(crate) by: Option<&'a str>,
    /// The most shaders in each of the report's lists.
    pub(crate) most_listed: usize,
    pub(crate) tables: Tables,
    pub(crate) cancel: &'a Cancel,
    pub(crate) on_progress: OnProgress<'a>,
}

/// Fails if a file cannot be read, or a run has no shader.
pub(crate) fn runs(runs: [&Run; 2], options: Options) -> Result<Report, String> {
    let mut tally = Tally::new(options.by, options.most_listed);
    let mut strays = [Vec::new(), Vec::new()];
    if let [Run::File(first), Run::File(second)] = runs {
        let shaders = [first, second].map(finished::all_in);
        if shaders.iter().all(|shaders| shaders.len() == 1) {
            return one_pair([first, second], shaders.map(|mut shaders| shaders.remove(0)), options);
        }
        strays = pair::up(shaders, Pairing::WithinFile).into_tally(&mut tally);
    } else {
        let names: Vec<_> = files_by_name(runs)?.into_iter().collect();
        let batches = in_batches(&names, |(name, is_in)| pair_namesakes(runs, name, *is_in, options));
        for (done, paired) in (1..).zip(batches) {
            for (kept, more) in strays.iter_mut().zip(paired?.into_tally(&mut tally)) {
                kept.extend(more);
            }
            (options.on_progress)(done, names.len());
        }
        strays = pair::up(strays, Pairing::AcrossFiles).into_tally(&mut tally);
    }
    tally.add_unpaired(&strays);
    tally.finish(runs.map(Run::path))
}

/// Compares the shaders at those places among their documents' entries, whatever their hashes.
pub(crate) fn shaders_of(picked: [(&Dump, usize); 2], options: Options) -> Result<Report, String> {
    one_pair(picked.map(|(dump, _)| dump), picked.map(|(dump, index)| Finished::new(dump, index)), options)
}

fn one_pair(dumps: [&Dump; 2], shaders: [Finished; 2], options: Options) -> Result<Report, String> {
    let (pair, mut tally) = (Pair::new(shaders, false), Tally::new(options.by, options.most_listed));
    tally.add(&pair);
    let report = tally.finish(dumps.map(Dump::path))?;
    Ok(Report { pair: Some(Details::of(dumps, &pair.shaders)), ..report })
}

impl Run {
    fn path(&self) -> &Path {
        match self {
            Run::File(dump) => dump.path(),
            Run::Folder(folder) => folder,
        }
    }
}

/// Each file's path within its folder, and which of the runs have it. A run that is one file has the empty path.
fn files_by_name(runs: [&Run; 2]) -> Result<BTreeMap<PathBuf, [bool; 2]>, String> {
    let mut files = BTreeMap::<PathBuf, [bool; 2]>::new();
    for (side, run) in runs.into_iter().enumerate() {
        let Run::Folder(folder) = run else {
            files.entry(PathBuf::new()).or_default()[side] = true;
            continue;
        };
        let is_shown = |it: &walkdir::DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_shown) {
            let entry = entry.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
            if let Some(name) = entry.path().strip_prefix(folder).ok().filter(|_| entry.file_type().is_file()) {
                files.entry(name.into()).or_default()[side] = true;
            }
        }
    }
    Ok(files)
}

fn pair_namesakes(runs: [&Run; 2], name: &Path, is_in: [bool; 2], options: Options) -> Result<pair::Paired, String> {
    options.cancel.check().map_err(|_| "cancelled")?;
    let shaders_of = |side: usize| match runs[side] {
        _ if !is_in[side] => Ok(Vec::new()),
        Run::File(dump) => Ok(finished::all_in(dump)),
        Run::Folder(folder) => Dump::read(folder, name, options.tables).map(|dump| finished::all_in(&dump)),
    };
    let mut paired = pair::up([shaders_of(0)?, shaders_of(1)?], Pairing::WithinFile);
    paired.strays.iter_mut().flatten().for_each(Finished::let_go_of_text);
    Ok(paired)
}

impl pair::Paired {
    /// Gives back the strays.
    fn into_tally(self, tally: &mut Tally) -> [Vec<Finished>; 2] {
        self.pairs.iter().for_each(|pair| tally.add(pair));
        self.strays
    }
}
