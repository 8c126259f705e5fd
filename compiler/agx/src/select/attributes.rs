//! The indices and float modes that selection obeys. Any other that is not a hint is refused.

use nir_ir::attribute::{Access, AttributeError, Decoded, IoFlags, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::IntrinsicIndex::*;
use nir_ir::ops::{AluOp, Effect, Kind, Memory};
use nir_ir::{Handled, Indices};

use super::{Result, Selector};

/// Any of these makes an access bypass the caches.
pub(super) const COHERENT: Access = Access::COHERENT.union(Access::VOLATILE).union(Access::ATOMIC);

pub(super) fn handled(intrinsic: Intrinsic) -> Handled {
    let indices: &[_] = match intrinsic {
        load_agx | load_constant_agx | store_agx => &[base, format, sign_extend],
        global_atomic_agx | global_atomic_swap_agx => &[atomic_op, sign_extend],
        load_ssbo | load_ubo => &[offset_shift],
        store_ssbo => &[wrmask, offset_shift],
        ssbo_atomic | ssbo_atomic_swap => &[atomic_op, offset_shift],
        store_global | store_global_2x32 | store_scratch => &[wrmask],
        global_atomic | global_atomic_swap | global_atomic_2x32 | global_atomic_swap_2x32 => &[atomic_op],
        load_shared | load_push_constant | load_kernel_input | load_constant => &[base],
        load_ubo_vec4 => &[base, component],
        store_shared => &[base, wrmask],
        shared_atomic | shared_atomic_swap => &[base, atomic_op],
        _ if intrinsic.effect().memory() == Some(Memory::Image) => &[image_dim, image_array, atomic_op],

        load_preamble | export_agx | load_exported_agx | store_zs_agx => &[base],
        store_preamble => &[base, class],
        bindless_image_agx | bindless_sampler_agx => &[desc_set],
        load_input | load_per_primitive_input | load_per_vertex_input | load_output | load_per_vertex_output => {
            &[base, component, dest_type, io]
        }
        load_interpolated_input => &[component, io],
        load_coefficients_agx => &[component, io, interp_mode],
        load_barycentric_pixel
        | load_barycentric_centroid
        | load_barycentric_sample
        | load_barycentric_at_sample
        | load_barycentric_at_offset => &[interp_mode],
        emit_vertex | emit_vertex_with_counter | end_primitive | end_primitive_with_counter => &[stream_id],
        set_vertex_and_primitive_count => &[stream_id],
        store_output => &[wrmask, component, io],
        store_per_vertex_output => &[base, wrmask, component, src_type, io],
        load_local_pixel_agx => &[base, format],
        store_local_pixel_agx => &[base, format, wrmask],

        barrier => &[execution_scope, memory_scope, mem_semantics, mem_modes],
        reduce => &[reduction_op, cluster_size],
        exclusive_scan => &[reduction_op],
        _ => &[],
    };
    // Each thread has its own descriptor. A helper invocation loads and has its own stack, and stores nowhere else.
    let helpers = match intrinsic.effect() {
        Effect::Load(_) | Effect::Query(_) | Effect::Store(Memory::Scratch) => Access::INCLUDE_HELPERS,
        _ => Access::empty(),
    };
    // A value for the whole primitive is a flat one.
    let is_flat = matches!(intrinsic, load_input | load_per_primitive_input);
    let flat = if is_flat { IoFlags::PER_PRIMITIVE } else { IoFlags::empty() };
    Handled::new(indices).with_access(COHERENT | Access::NON_UNIFORM | helpers).with_io(flat | IoFlags::HIGH_16_BITS)
}

impl Selector<'_> {
    /// Gives a refusal the name and the line of the instruction at hand.
    pub(super) fn checked<T>(&self, outcome: std::result::Result<T, AttributeError>) -> Result<T> {
        outcome.map_err(|error| self.error(error))
    }

    pub(super) fn required<T>(&self, attribute: Decoded<T>) -> Result<T> {
        self.checked(attribute.required())
    }

    /// The `base` or `component` called `name`, which must fit a field of 8 bits. Left out, it adds nothing.
    pub(super) fn byte<T: From<u8> + TryInto<u8>>(&self, name: &str, index: Decoded<T>) -> Result<u8> {
        let number = self.checked(index.or_if_absent(0.into()))?;
        number.try_into().map_err(|_| self.error(format_args!("has its `{name}` out of range")))
    }

    /// The components of its first source that a store writes. Without a mask, that is all.
    pub(super) fn write_mask(&self, indices: &Indices) -> Result<WriteMask> {
        self.checked(indices.wrmask().or_if_absent(WriteMask::all(self.vector(0).len() as u8)))
    }

    /// The hardware flushes 32-bit denormals, keeps 16-bit ones, and rounds to nearest even, whatever the header asks.
    pub(super) fn require_float_mode(&self, op: AluOp, source_bits: u8) -> Result {
        let (signature, mode, result_bits) = (op.signature(), &self.nir.float_mode, self.result().bits);
        let gives_float = signature.output.ty.kind == Kind::Float;
        let takes_float = signature.inputs.iter().any(|input| input.ty.kind == Kind::Float);
        let is_on = |bits| takes_float && source_bits == bits || gives_float && result_bits == bits;
        let demand = if is_on(32) && mode.preserves_denormals.has(32) {
            "keep 32-bit denormals"
        } else if is_on(16) && mode.flushes_denormals.has(16) {
            "flush 16-bit denormals"
        } else if gives_float && mode.rounds_toward_zero.has(result_bits) && op != AluOp::f2f16_rtne {
            "round toward zero"
        } else {
            return Ok(());
        };
        Err(self.error(format_args!("cannot {demand} on this target, as `float_controls_execution_mode` demands")))
    }
}
