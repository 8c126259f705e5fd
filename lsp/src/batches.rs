//! Working on many files at once.

use rayon::prelude::*;

/// The results of `job` in the order of `items`. It runs on a batch at a time, so that many small files use all cores
/// and many large ones don't fill the memory.
pub(crate) fn in_batches<'a, T: Sync, R: Send>(
    items: &'a [T],
    job: impl Fn(&'a T) -> R + Sync + 'a,
) -> impl Iterator<Item = R> {
    let batches = items.chunks(4 * rayon::current_num_threads());
    batches.flat_map(move |batch| batch.par_iter().map(&job).collect::<Vec<_>>())
}
