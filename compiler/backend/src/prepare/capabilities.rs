//! What preparation asks of a target.

use nir_ir::Op;
use nir_ir::attribute::ReductionOp;
use nir_ir::ops::{AluOp, Intrinsic};
use nir_passes::Pass;

/// What a target can select, and so what must be lowered for it. What it lacks and no rule lowers stays, for it to refuse.
pub trait Capabilities {
    /// Whether only this target's driver emits `op`, which shows that the driver has optimized the shader.
    fn is_driver_op(&self, op: &Op) -> bool;

    /// The passes that replace generic intrinsics by the driver's. They run once calls and temporary variables are gone.
    fn abi_passes(&self) -> &[&'static Pass] {
        &[]
    }

    /// 32 or 64.
    fn subgroup_size(&self) -> u8;

    /// `bits` is the size of the unsized operands, or else of the result. So `ult` at 64 compares 64-bit values, and
    /// `u2f32` at 8 converts a byte.
    fn lacks_alu(&self, op: AluOp, bits: u8) -> bool;

    /// Only asked of the subgroup operations that are optional. `docs/internals/backend.md` lists them.
    fn lacks_intrinsic(&self, intrinsic: Intrinsic) -> bool;

    /// Whether a reduction or a scan must be built from shuffles.
    fn lacks_reduction(&self, _op: ReductionOp, _bits: u8) -> bool {
        false
    }
}
