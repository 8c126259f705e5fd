//! The indices and flags that selection obeys. An instruction with any other that is not a hint is refused.

use nir_ir::Handled;
use nir_ir::attribute::{Access, IoFlags};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::IntrinsicIndex as Key;

/// A load or a store bypasses the caches for the first three, and no access is merged with another.
const ORDERED: Access =
    Access::COHERENT.union(Access::VOLATILE).union(Access::CP_GE_COHERENT_AMD).union(Access::ATOMIC);
/// Helper invocations perform every load.
const LOAD: Access = ORDERED.union(Access::INCLUDE_HELPERS);
/// An older release's unprinted flag may be `non-uniform`, and is taken for that.
pub(super) const MAY_BE_NON_UNIFORM: Access = Access::NON_UNIFORM.union(Access::UNPRINTED);

pub(super) fn handled(intrinsic: Intrinsic) -> Handled {
    let access = |indices, flags| Handled::new(indices).with_access(flags);
    let resource = |indices, flags| access(indices, flags | MAY_BE_NON_UNIFORM);
    match intrinsic.on_indexed_image() {
        load_ubo | load_ssbo => resource(&[Key::offset_shift], LOAD),
        store_ssbo => resource(&[Key::offset_shift, Key::wrmask], ORDERED),
        ssbo_atomic | ssbo_atomic_swap => resource(&[Key::offset_shift, Key::atomic_op], ORDERED),
        get_ssbo_size | get_ubo_size => resource(&[], LOAD),

        load_global | load_global_constant | load_global_amd | load_smem_amd | load_push_constant | load_constant => {
            resource(&[Key::base], LOAD)
        }
        store_global | store_global_amd => resource(&[Key::base, Key::wrmask], ORDERED),
        global_atomic | global_atomic_swap | global_atomic_amd | global_atomic_swap_amd => {
            resource(&[Key::base, Key::atomic_op], ORDERED)
        }

        // Here an unprinted flag may change the address or the format.
        load_buffer_amd => access(
            &[Key::base, Key::dest_type],
            LOAD | Access::IS_SWIZZLED_AMD | Access::NON_UNIFORM | Access::USES_FORMAT_AMD,
        ),
        store_buffer_amd => access(&[Key::base, Key::wrmask], ORDERED | Access::IS_SWIZZLED_AMD | Access::NON_UNIFORM),

        load_shared | load_scratch => access(&[Key::base], LOAD),
        store_shared => access(&[Key::base, Key::wrmask], ORDERED),
        store_scratch => access(&[Key::base, Key::wrmask], ORDERED | Access::INCLUDE_HELPERS),
        shared_atomic | shared_atomic_swap => access(&[Key::base, Key::atomic_op], ORDERED),
        load_shared2_amd => access(&[Key::offset0, Key::offset1, Key::st64], LOAD),
        store_shared2_amd => access(&[Key::offset0, Key::offset1, Key::st64], ORDERED),

        image_size => resource(&[Key::image_dim, Key::image_array], LOAD),
        image_load | image_sparse_load => resource(&[Key::image_dim, Key::image_array, Key::dest_type], LOAD),
        image_store => resource(&[Key::image_dim, Key::image_array, Key::src_type], ORDERED),
        image_atomic | image_atomic_swap => resource(&[Key::image_dim, Key::image_array, Key::atomic_op], ORDERED),

        vulkan_resource_index => Handled::new(&[Key::desc_set, Key::binding, Key::desc_type]),
        load_vulkan_descriptor => Handled::new(&[Key::desc_type]),

        load_input | load_per_primitive_input => {
            Handled::new(&[Key::base, Key::component, Key::io]).with_io(IoFlags::PER_PRIMITIVE)
        }
        load_interpolated_input | load_input_vertex => Handled::new(&[Key::base, Key::component, Key::io]),
        load_barycentric_pixel | load_barycentric_centroid | load_barycentric_sample | load_barycentric_at_offset => {
            Handled::new(&[Key::interp_mode])
        }
        store_output => Handled::new(&[Key::base, Key::component, Key::wrmask, Key::io]),
        export_amd | export_row_amd => {
            Handled::new(&[Key::target, Key::base, Key::enabled_channels, Key::wrmask, Key::flags])
        }
        export_dual_src_blend_amd => Handled::new(&[Key::wrmask]),
        bvh_stack_rtn_amd => Handled::new(&[Key::stack_size]),

        barrier => Handled::new(&[Key::execution_scope, Key::memory_scope, Key::mem_semantics, Key::mem_modes]),
        reduce => Handled::new(&[Key::reduction_op, Key::cluster_size]),
        inclusive_scan | exclusive_scan => Handled::new(&[Key::reduction_op]),
        quad_swizzle_amd | masked_swizzle_amd => Handled::new(&[Key::swizzle_mask]),

        load_scalar_arg_amd
        | load_scalar_arg_wg_div_amd
        | load_vector_arg_amd
        | load_ttmp_register_amd
        | load_ttmp_register_wg_div_amd
        | shared_append_amd
        | shared_consume_amd
        | is_subgroup_invocation_lt_amd
        | dpp16_shift_amd
        | sendmsg_amd => Handled::new(&[Key::base]),
        _ => Handled::new(&[]),
    }
}
