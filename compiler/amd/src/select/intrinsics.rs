//! Hands each intrinsic to the file that selects it.

use nir_backend::{Barrier, Class, Source};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, Lanes, Memory, SourceRole, Vendor};
use nir_ir::{Index, Indices, Instr, Stage};
use smallvec::smallvec;

use super::Selector;
use super::handled::handled;
use super::refusal::{Refusal, below};
use crate::abi::Outlet;
use crate::builder::Sources;
use crate::isa::Opcode::{ds_add_rtn_u32, ds_sub_gs_reg_rtn, ds_sub_rtn_u32, s_nop, s_sendmsg, s_sleep, v_or_b32};
use crate::isa::{Generation, TRAP_REGISTERS};
use crate::machine::{SGPR, VGPR, constant};

/// Whether the result is selected as a lane mask, whatever size the text gives it.
fn gives_boolean(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, elect | inverse_ballot | vote_any | vote_all | quad_vote_any | quad_vote_all)
        || matches!(intrinsic, load_front_face | load_helper_invocation | is_helper_invocation)
        || matches!(intrinsic, is_subgroup_invocation_lt_amd | is_sparse_texels_resident)
}

impl Selector<'_> {
    pub(super) fn intrinsic(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let components = match (intrinsic.effect().memory(), self.body[instr].def) {
            (Some(Memory::Deref), _) => return Err(self.unlowered_access(instr, intrinsic)),
            (Some(Memory::Image), _) => self.image(instr, intrinsic, indices)?,
            (_, Some(shape)) if gives_boolean(intrinsic) && shape.bits != 1 => {
                return Err(Refusal::form("with a wide boolean result"));
            }
            (_, Some(_)) => self.with_result(instr, intrinsic, indices)?,
            (_, None) => {
                self.without_result(instr, intrinsic, indices)?;
                Sources::new()
            }
        };
        // Last, so that an opcode with no code at all is refused as such.
        indices.account(intrinsic, &handled(intrinsic, self.abi.launch.duties.outlet))?;
        Ok(components)
    }

    fn unlowered_access(&self, instr: Instr, intrinsic: Intrinsic) -> Refusal {
        let pointer = intrinsic.source_with(SourceRole::Deref).map(|index| self.body.source(instr, index));
        match pointer.and_then(|pointer| self.body.op(pointer).deref()) {
            Some(deref) => Refusal::form(format_args!("of {} memory, not yet lowered to offsets,", deref.modes)),
            None => Refusal::Opcode,
        }
    }

    fn with_result(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let shape = self.body.shape(instr);
        if let Some(derivative) = intrinsic.derivative().filter(|_| self.source_bits(instr, 0) == shape.bits) {
            let values = self.source_components(instr, 0).into_iter();
            let slopes: Option<_> = values.map(|value| self.code.derivative(derivative, value, shape.bits)).collect();
            return slopes.ok_or_else(|| Refusal::form(format_args!("at {} bits", shape.bits)));
        }
        Ok(match intrinsic {
            load_scalar_arg_amd | load_scalar_arg_wg_div_amd => self.numbered_argument(instr, indices, SGPR)?,
            load_vector_arg_amd => self.numbered_argument(instr, indices, VGPR)?,
            load_ttmp_register_amd | load_ttmp_register_wg_div_amd => self.trap_register(indices)?,
            load_ubo
            | load_ssbo
            | load_push_constant
            | load_kernel_input
            | load_constant
            | load_global
            | load_global_2x32
            | load_global_constant
            | load_global_constant_offset
            | load_global_amd
            | load_smem_amd
            | load_buffer_amd
            | load_shared
            | load_scratch
            | load_task_payload => self.load(instr, intrinsic, indices)?,
            load_typed_buffer_amd => self.load_typed(instr, indices)?,
            gds_atomic_add_amd => self.add_in_global_data_share(instr, indices)?,
            ordered_xfb_counter_add_gfx11_amd => self.add_to_stream_offsets(instr, indices)?,
            cmat_muladd_amd => self.multiply_matrices(instr, indices)?,
            shader_clock => self.clock(shape, indices)?,
            load_shared2_amd => self.load_shared_pair(instr, indices)?,
            ssbo_atomic
            | ssbo_atomic_swap
            | shared_atomic
            | shared_atomic_swap
            | task_payload_atomic
            | task_payload_atomic_swap => self.atomic(instr, intrinsic, indices)?,
            global_atomic | global_atomic_swap | global_atomic_amd | global_atomic_swap_amd => {
                self.atomic(instr, intrinsic, indices)?
            }
            shared_append_amd => smallvec![self.count_lanes_atomically(indices, ds_add_rtn_u32)?],
            shared_consume_amd => smallvec![self.count_lanes_atomically(indices, ds_sub_rtn_u32)?],
            get_ssbo_size | get_ubo_size => {
                let descriptor = self.buffer_descriptor(instr, 0)?;
                smallvec![self.code.words(descriptor)[2]]
            }
            ssbo_descriptor_amd => self.buffer_descriptor(instr, 0).map(|descriptor| self.code.words(descriptor))?,
            optimization_barrier_vgpr_amd | optimization_barrier_sgpr_amd => self.source_components(instr, 0),
            load_input
            | load_per_primitive_input
            | load_per_vertex_input
            | load_interpolated_input
            | load_input_vertex => self.input(instr, intrinsic, indices)?,
            load_output | load_per_vertex_output | load_per_primitive_output
                if self.abi.launch.duties.outlet == Outlet::Rings =>
            {
                self.load_from_ring(instr, intrinsic, indices)?
            }
            load_sample_pos_from_id | load_sample_positions_amd => self.sample_position(instr)?,
            load_barycentric_coord_pixel
            | load_barycentric_coord_centroid
            | load_barycentric_coord_sample
            | load_barycentric_coord_at_sample
            | load_barycentric_coord_at_offset
            | load_barycentric_at_sample
            | load_barycentric_pixel
            | load_barycentric_centroid
            | load_barycentric_sample
            | load_barycentric_at_offset => self.barycentrics(instr, intrinsic, indices)?,
            is_helper_invocation | load_helper_invocation => smallvec![self.is_helper()],
            strict_wqm_coord_amd => {
                self.source_components(instr, 0).into_iter().map(|word| self.strict_coordinate(word)).collect()
            }
            is_subgroup_invocation_lt_amd => {
                // The count starts at this bit of the source. Mesa 23.3 has no such index.
                let offset = below(32, Index::base, indices.base().or_if_absent(0)?)?;
                smallvec![self.code.first_lanes(self.word(instr, 0)?, offset)]
            }
            is_sparse_texels_resident => smallvec![self.code.is_equal(self.word(instr, 0)?, constant(0))],
            sparse_residency_code_and => {
                smallvec![self.code.int(v_or_b32, &[self.word(instr, 0)?, self.word(instr, 1)?])]
            }
            bvh8_intersect_ray_amd => self.intersect_eight_boxes(instr)?,
            bvh_stack_rtn_amd => self.push_nodes(instr, indices)?,
            bvh64_intersect_ray_amd => self.intersect_ray(instr)?,
            _ => match self.abi.system_value(&mut self.code, intrinsic, shape) {
                Some(components) => components,
                None if intrinsic.lanes() == Lanes::Own => self.named_argument(instr, intrinsic, indices)?,
                None => self.subgroup(instr, intrinsic, indices)?,
            },
        })
    }

    fn without_result(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let always = self.code.boolean(true);
        match (intrinsic, self.stage) {
            (
                store_ssbo | store_global | store_global_2x32 | store_global_amd | store_buffer_amd | store_shared
                | store_scratch | store_task_payload,
                _,
            ) => {
                self.store(instr, intrinsic, indices)?;
            }
            (store_shared2_amd, _) => self.store_shared_pair(instr, indices)?,
            (barrier, _) => self.barrier(Barrier::of(indices)?)?,
            (store_output | store_per_vertex_output | store_per_primitive_output, _)
                if self.abi.launch.duties.outlet == Outlet::Rings =>
            {
                self.store_to_ring(instr, intrinsic, indices)?;
            }
            (store_output, _) if !self.abi.launch.is_dispatched => self.store_output(instr, indices)?,
            (emit_vertex | emit_vertex_with_counter | end_primitive | end_primitive_with_counter, _) => {
                self.emit_or_end(intrinsic, indices)?
            }
            (set_vertex_and_primitive_count, Stage::Geometry | Stage::Mesh) => self.set_counts(instr, indices)?,
            (
                atomic_add_gs_emit_prim_count_amd
                | atomic_add_shader_invocation_count_amd
                | atomic_add_gen_prim_count_amd
                | atomic_add_xfb_prim_count_amd,
                _,
            ) => self.add_to_statistic(instr, intrinsic, indices)?,
            (launch_mesh_workgroups, _) => self.launch_meshes(instr, indices)?,
            (alloc_vertices_and_primitives_amd, _) => self.allocate_exports(instr)?,
            (export_primitive_amd, _) => self.export_primitive(instr)?,
            (export_vertex_amd, _) => self.export_outputs(),
            (xfb_counter_sub_gfx11_amd, _) => {
                _ = self.update_stream_offsets(ds_sub_gs_reg_rtn, &self.words(instr, 0)?, indices)?
            }
            (begin_invocation_interlock, Stage::Fragment) => self.begin_interlock(),
            (end_invocation_interlock, Stage::Fragment) => self.end_interlock(),
            (nop_amd | sleep_amd, _) => {
                let cycles = below(1 << 7, Index::base, indices.base().or_if_absent(0)?)? as i32;
                self.code.emit(if intrinsic == nop_amd { s_nop } else { s_sleep }.immediate(cycles), None, &[]);
            }
            (export_amd | export_row_amd, _) => self.export(instr, intrinsic, indices)?,
            (export_dual_src_blend_amd, Stage::Fragment) => self.export_dual_source(instr, indices)?,
            (sendmsg_amd, _) => {
                let message = below(1 << 10, Index::base, indices.base().required()?)?;
                self.send_message(message, self.word(instr, 0)?);
            }
            (overwrite_vs_arguments_amd, Stage::Vertex) | (overwrite_tes_arguments_amd, Stage::TessEvaluation) => {
                self.overwrite_arguments(instr, intrinsic)?
            }
            (demote, Stage::Fragment) => self.demote(always),
            (demote_if, Stage::Fragment) => self.condition(instr).map(|mask| self.demote(mask))?,
            (terminate | discard, _) => self.terminate(always),
            (terminate_if | discard_if, _) => self.condition(instr).map(|mask| self.terminate(mask))?,
            _ => return Err(Refusal::Opcode),
        }
        Ok(())
    }

    fn numbered_argument(&mut self, instr: Instr, indices: &Indices, class: Class) -> Result<Sources, Refusal> {
        let (base, size) = (indices.base().required()?, self.body.shape(instr).components);
        // Of an evaluation shader's vector arguments, only the patch's index has a bound.
        let has_bound = class == VGPR && indices.arg_upper_bound_u32_amd().optional()?.is_some_and(|bound| bound > 0);
        if let Some(patch) = self.abi.overwritten(load_tess_rel_patch_id_amd).filter(|_| has_bound) {
            return Ok(patch);
        }
        let words = self.abi.numbered_argument(&mut self.code, class, base.cast_unsigned(), size);
        let words = words.ok_or_else(|| Refusal::index(Index::base(base)))?;
        self.bounded(words, indices)
    }

    /// Only RDNA4 starts a wave with anything there.
    fn trap_register(&mut self, indices: &Indices) -> Result<Sources, Refusal> {
        if self.code.generation < Generation::Rdna4 {
            return Err(Refusal::lowered_for("gfx1201"));
        }
        let number = below(TRAP_REGISTERS.into(), Index::base, indices.base().required()?)?;
        let word = self.abi.trap_register(&mut self.code, number as u8);
        self.bounded(smallvec![word], indices)
    }

    fn bounded(&mut self, words: Sources, indices: &Indices) -> Result<Sources, Refusal> {
        let zeros = match indices.arg_upper_bound_u32_amd().optional()? {
            None | Some(0) => 0,
            Some(bound) => bound.leading_zeros(),
        };
        Ok(words.into_iter().map(|word| self.code.with_leading_zeros(word, zeros)).collect())
    }

    /// A system value that nothing else gives is an argument of its own. A compute shader has none of those.
    fn named_argument(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let is_given = intrinsic.effect() == Effect::Load(Memory::SystemValue)
            && intrinsic.signature().sources.is_empty()
            && matches!(self.body.op(instr).vendor(), None | Some(Vendor::Amd))
            && !matches!(intrinsic, load_shared_base_ptr | load_scratch_base_ptr);
        if !is_given || matches!(self.stage, Stage::Compute | Stage::Kernel) {
            return Err(Refusal::Opcode);
        }
        let number = indices.base().optional()?.map(i32::cast_unsigned).or(indices.ucp_id().optional()?);
        let class = if self.divergence.is_divergent(instr) { VGPR } else { SGPR };
        Ok(self.abi.named_argument(&mut self.code, class, (intrinsic, number), self.body.shape(instr)))
    }

    pub(super) fn send_message(&mut self, message: u32, payload: Source) {
        let payload = self.code.uniform(payload);
        let payload = self.code.in_m0(payload);
        self.code.emit_with(s_sendmsg.immediate(message as i32), [], [payload]);
    }
}
