//! Preparation for a target that names its passes, and selects every intrinsic as it is written.

use nir_ir::Shader;
use nir_ir::ops::AluOp;
use nir_passes::Pass;

use super::Prepared;
use crate::{Error, Stages};

/// How a target wants its NIR. [`Capabilities`](super::Capabilities) can say more.
#[derive(Clone, Copy)]
pub struct Needs {
    /// How the driver's own opcodes end, such as `_amd`. A shader that uses one has been optimized already.
    pub driver_suffix: &'static str,
    /// The passes that replace generic intrinsics by the driver's. They run once calls and temporary variables are gone.
    pub abi_passes: &'static [&'static str],
    /// As [`Capabilities::lacks_alu`](super::Capabilities::lacks_alu).
    pub lacks: fn(AluOp, u8) -> bool,
}

/// As [`prepare_for`](super::prepare_for), without the lowering of intrinsics and textures.
// The caller speaks in names, so this must.
#[allow(clippy::disallowed_methods)]
pub fn prepare(shader: &Shader, needs: &Needs, stages: &mut Stages) -> Result<Prepared, Error> {
    let find =
        |name: &&str| Pass::find(name).ok_or_else(|| Error::internal(None, format!("there is no pass `{name}`")));
    let abi_passes = needs.abi_passes.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let mut nir = Prepared::accept(shader)?;
    nir.simplify(|op| op.name().ends_with(needs.driver_suffix), &abi_passes)?;
    nir.finish(needs.lacks, stages)
}
