//! The indices and flags that selection obeys. An instruction with any other that is not a hint is refused.

use nir_ir::Handled;
use nir_ir::attribute::{Access, IoFlags};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, IntrinsicIndex as Key, Memory};

use crate::abi::Outlet;

/// A load or a store bypasses the caches for the first three, and no access is merged with another.
const ORDERED: Access =
    Access::COHERENT.union(Access::VOLATILE).union(Access::CP_GE_COHERENT_AMD).union(Access::ATOMIC);
/// Helper invocations perform every load.
const LOAD: Access = ORDERED.union(Access::INCLUDE_HELPERS);
/// They perform a store too if it says so.
const STORE: Access = LOAD;
/// An older release's unprinted flag may be `non-uniform`, and is taken for that.
pub(super) const MAY_BE_NON_UNIFORM: Access = Access::NON_UNIFORM.union(Access::UNPRINTED);

const SLOT: &[Key] = &[Key::base, Key::component, Key::wrmask, Key::io, Key::src_type, Key::dest_type];

pub(super) fn handled(intrinsic: Intrinsic, outlet: Outlet) -> Handled {
    let access = |indices, flags| Handled::new(indices).with_access(flags);
    let resource = |indices, flags| access(indices, flags | MAY_BE_NON_UNIFORM);
    let slot = |flags| Handled::new(SLOT).with_io(flags | IoFlags::HIGH_16_BITS);
    match intrinsic.on_indexed_image() {
        load_ubo | load_ssbo => resource(&[Key::offset_shift], LOAD),
        store_ssbo => resource(&[Key::offset_shift, Key::wrmask], STORE),
        ssbo_atomic | ssbo_atomic_swap => resource(&[Key::offset_shift, Key::atomic_op], ORDERED),
        get_ssbo_size | get_ubo_size | ssbo_descriptor_amd => resource(&[], LOAD),

        load_global
        | load_global_2x32
        | load_global_constant
        | load_global_constant_offset
        | load_global_amd
        | load_smem_amd
        | load_push_constant
        | load_kernel_input
        | load_constant => resource(&[Key::base], LOAD),
        store_global | store_global_2x32 | store_global_amd => resource(&[Key::base, Key::wrmask], STORE),
        global_atomic | global_atomic_swap | global_atomic_amd | global_atomic_swap_amd => {
            resource(&[Key::base, Key::atomic_op], ORDERED)
        }

        // Here an unprinted flag may change the address or the format.
        load_buffer_amd => access(
            &[Key::base, Key::dest_type, Key::is_swizzled],
            LOAD | Access::IS_SWIZZLED_AMD | Access::NON_UNIFORM | Access::USES_FORMAT_AMD,
        ),
        store_buffer_amd => access(
            &[Key::base, Key::wrmask, Key::is_swizzled],
            ORDERED | Access::IS_SWIZZLED_AMD | Access::NON_UNIFORM | Access::USES_FORMAT_AMD,
        ),
        load_typed_buffer_amd => access(&[Key::base, Key::format, Key::mem_modes], LOAD | Access::NON_UNIFORM),

        load_shared | load_scratch | load_task_payload => access(&[Key::base], LOAD),
        store_shared | store_task_payload => access(&[Key::base, Key::wrmask], ORDERED),
        store_scratch => access(&[Key::base, Key::wrmask], STORE),
        shared_atomic | shared_atomic_swap | task_payload_atomic | task_payload_atomic_swap => {
            access(&[Key::base, Key::atomic_op], ORDERED)
        }
        load_shared2_amd => access(&[Key::offset0, Key::offset1, Key::st64], LOAD),
        store_shared2_amd => access(&[Key::offset0, Key::offset1, Key::st64], ORDERED),

        image_descriptor_amd
        | image_size
        | image_samples
        | image_levels
        | image_samples_identical
        | image_fragment_mask_load_amd => resource(&[Key::image_dim, Key::image_array], LOAD),
        image_load | image_sparse_load => resource(&[Key::image_dim, Key::image_array, Key::dest_type], LOAD),
        image_store => resource(&[Key::image_dim, Key::image_array, Key::src_type], ORDERED),
        image_atomic | image_atomic_swap => resource(&[Key::image_dim, Key::image_array, Key::atomic_op], ORDERED),

        // A ring has every output, so transform feedback is for whoever reads it.
        store_output if outlet == Outlet::Rings => {
            Handled::new(&[Key::base, Key::component, Key::wrmask, Key::io, Key::xfb, Key::xfb2])
                .with_io(IoFlags::HIGH_16_BITS)
        }
        // It is for the driver to have the hardware keep one value for a primitive, or the order of the vertices.
        load_input | load_per_primitive_input | load_per_primitive_output | store_per_primitive_output => {
            slot(IoFlags::PER_PRIMITIVE)
        }
        load_input_vertex => slot(IoFlags::EXPLICIT_STRICT),
        _ if matches!(intrinsic.effect().memory(), Some(Memory::Input | Memory::Output)) => slot(IoFlags::empty()),
        export_amd | export_row_amd => {
            Handled::new(&[Key::target, Key::base, Key::enabled_channels, Key::wrmask, Key::flags])
        }
        export_dual_src_blend_amd => Handled::new(&[Key::enabled_channels, Key::wrmask]),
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
        | gds_atomic_add_amd
        | launch_mesh_workgroups
        | nop_amd
        | sleep_amd
        | sendmsg_amd => Handled::new(&[Key::base]),
        ordered_xfb_counter_add_gfx11_amd | xfb_counter_sub_gfx11_amd => Handled::new(&[Key::wrmask]),
        cmat_muladd_amd => {
            Handled::new(&[Key::saturate, Key::neg_lo_amd, Key::neg_hi_amd, Key::src_base_type, Key::src_base_type2])
        }
        shader_clock => Handled::new(&[Key::memory_scope]),
        emit_vertex
        | emit_vertex_with_counter
        | end_primitive
        | end_primitive_with_counter
        | atomic_add_gen_prim_count_amd
        | atomic_add_xfb_prim_count_amd
        | set_vertex_and_primitive_count => Handled::new(&[Key::stream_id]),
        // These tell apart the system values of one kind.
        _ if intrinsic.effect() == Effect::Load(Memory::SystemValue) => {
            Handled::new(&[Key::base, Key::ucp_id, Key::interp_mode])
        }
        _ => Handled::new(&[]),
    }
}
