//! The lowerings of intrinsics and textures that every target needs. Each file opens with what holds after it.

mod atomics;
mod ballots;
mod barriers;
mod dimensions;
mod gathers;
mod locations;
mod scans;
mod shuffles;
#[cfg(test)]
mod tests;
mod votes;

use nir_ir::Shader;

use super::Capabilities;
use super::rewriter::rewrite_intrinsics;
use crate::Error;
pub use barriers::Barrier;
pub use dimensions::ImageShape;
pub(super) use locations::has_second_source;

/// Replaces the opcodes of older releases, so that nothing after it need know them.
pub(super) fn modernize(shader: &mut Shader) -> Result<(), Error> {
    rewrite_intrinsics(shader, atomics::lower)?;
    rewrite_intrinsics(shader, barriers::lower)?;
    Ok(())
}

/// Runs once constants are folded. Tells whether it added any code.
pub(super) fn lower(shader: &mut Shader, target: &impl Capabilities) -> Result<bool, Error> {
    dimensions::lower(shader)?;
    let mut progress = gathers::lower(shader)?;
    progress |= locations::lower(shader)?;
    // Each of these may emit what a later one lowers.
    for lowering in [scans::lower, shuffles::lower, votes::lower, ballots::lower] {
        progress |=
            rewrite_intrinsics(shader, |rewriter, intrinsic, indices| lowering(rewriter, intrinsic, indices, target))?;
    }
    Ok(progress)
}
