//! Which lines of two shaders write the same places.

use nir_ir::Shader;

use super::comparison::with_comparison;
use super::location::Location;
use super::options::Options;
use super::replay::Replay;
use super::verdict::{Doubt, Side};
use crate::fingerprint;

/// What one run leaves in one place that either shader writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Write {
    /// A fingerprint. An output has the same one in every thread.
    pub place: u64,
    /// The thread that wrote it last, and the size of what it wrote, in the first shader that did.
    pub thread: u64,
    pub bits: u8,
    /// The last to write it in each shader.
    pub lines: [Option<u32>; 2],
    pub values: [Option<u64>; 2],
}

/// Does one run of both shaders. The writes are in no particular order.
pub fn writes(shaders: [&Shader; 2], replay: &Replay, options: Options<'_>) -> Result<Vec<Write>, Doubt> {
    with_comparison(shaders, options, |comparison| {
        let mut inputs = comparison.inputs(replay);
        let first = comparison.observe(Side::First, &mut inputs, &mut [])?.written;
        let second = comparison.observe(Side::Second, &mut inputs, &mut [])?.written;
        let locations = first.keys().chain(second.keys().filter(|location| !first.contains_key(location)));
        let write = |location: &Location| {
            let effects = [first.get(location), second.get(location)];
            let place = match *location {
                Location::Output { name, vertex, .. } => fingerprint::of((name, vertex)),
                Location::Event { name, .. } => name,
                shared => fingerprint::of(shared),
            };
            let (thread, bits) = effects[0].or(effects[1]).map_or((0, 0), |it| (it.thread, it.bits));
            Write { place, thread, bits, lines: effects.map(|it| it?.line), values: effects.map(|it| Some(it?.value)) }
        };
        Ok(locations.map(write).collect())
    })
}
