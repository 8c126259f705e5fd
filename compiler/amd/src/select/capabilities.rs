//! What `prepare` must lower, because selection has no rule for it.

use nir_backend::Capabilities;
use nir_ir::Op;
use nir_ir::ops::{AluOp, Intrinsic, Vendor};
use nir_passes::Pass;

use crate::isa::Wave;

pub(crate) struct Rdna {
    pub wave: Wave,
}

impl Capabilities for Rdna {
    fn is_driver_op(&self, op: &Op) -> bool {
        op.vendor() == Some(Vendor::Amd)
    }

    fn abi_passes(&self) -> &[&'static Pass] {
        &[&Pass::RADV_LOWER_ABI]
    }

    fn subgroup_size(&self) -> u8 {
        self.wave.lanes() as u8
    }

    fn lacks_alu(&self, op: AluOp, bits: u8) -> bool {
        super::alu::lacks(op, bits)
    }

    fn lacks_intrinsic(&self, intrinsic: Intrinsic) -> bool {
        matches!(intrinsic, Intrinsic::ballot_bit_count_inclusive | Intrinsic::last_invocation)
    }
}
