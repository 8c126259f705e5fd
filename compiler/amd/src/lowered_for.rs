//! What a driver's NIR shows of the generation that it was lowered for.

use std::ops::RangeInclusive;

use nir_ir::attribute::{Access, Mode};
use nir_ir::ops::Intrinsic::*;
use nir_ir::{Op, Shader};

use crate::Generation::{self, *};
use crate::isa::export;

impl Generation {
    /// The generations that a driver can have lowered `shader` for: all of them, if it shows nothing. Older GPUs count as
    /// RDNA2. Where instructions disagree, as after an edit, the first one counts.
    pub fn lowered_for(shader: &Shader) -> RangeInclusive<Self> {
        let mut possible = Rdna2..=Rdna4;
        for (_, body) in shader.bodies() {
            for own in body.instrs().filter_map(|instr| generations_with(body.op(instr))) {
                let both = *possible.start().max(own.start())..=*possible.end().min(own.end());
                if !both.is_empty() {
                    possible = both;
                }
            }
        }
        possible
    }
}

/// The generations for which the driver makes `op`, unless it does for all.
fn generations_with(op: &Op) -> Option<RangeInclusive<Generation>> {
    let Op::Intrinsic(intrinsic, indices) = op else { return None };
    Some(match intrinsic {
        load_ttmp_register_amd
        | load_ttmp_register_wg_div_amd
        | bvh8_intersect_ray_amd
        | ordered_add_loop_gfx12_amd => Rdna4..=Rdna4,
        ordered_xfb_counter_add_gfx11_amd | xfb_counter_sub_gfx11_amd => Rdna3..=Rdna3,
        export_row_amd | export_dual_src_blend_amd | bvh_stack_rtn_amd | load_ring_attr_amd => Rdna3..=Rdna4,
        // The attribute ring.
        store_buffer_amd
            if indices.access().known()?.contains(Access::IS_SWIZZLED_AMD | Access::COHERENT)
                && indices.mem_modes().known()? == Mode::SHADER_OUT =>
        {
            Rdna3..=Rdna4
        }
        export_amd => {
            let target = indices.target().known().or_else(|| Some(indices.base().known()?.cast_unsigned()))?;
            let is_compressed = indices.flags().known()? & export::COMPRESSED != 0;
            (is_compressed || target == export::NULL_TARGET || target >= export::FIRST_PARAMETER)
                .then_some(Rdna2..=Rdna2)?
        }
        _ => return None,
    })
}
