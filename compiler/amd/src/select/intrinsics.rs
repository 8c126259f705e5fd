//! Hands each intrinsic to the file that selects it.

use nir_backend::{Class, Error};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Instr, Stage};

use super::Selector;
use crate::builder::Sources;

use crate::isa::Opcode::{ds_add_rtn_u32, ds_sub_rtn_u32, s_sendmsg, v_or_b32};
use crate::machine::{SGPR, VGPR, constant};

impl Selector<'_> {
    pub(super) fn intrinsic(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Error> {
        if matches!(intrinsic, load_deref | store_deref | deref_atomic | deref_atomic_swap) {
            let modes =
                self.body.op(self.body.source(instr, 0)).deref().map_or("such", |pointer| pointer.modes.as_str());
            return Err(self.unsupported_because(instr, format_args!("of {modes} memory, not yet lowered to offsets,")));
        }
        if self.body[instr].def.is_none() {
            return self.effect(instr, intrinsic, indices).map(|()| Sources::new());
        }
        let shape = self.body.shape(instr);
        let is_question = matches!(intrinsic, load_front_face | elect | inverse_ballot | ballot_bitfield_extract)
            || ["vote_", "quad_vote_", "is_", "load_helper_"].iter().any(|start| intrinsic.name().starts_with(start));
        if is_question && shape.bits != 1 {
            return Err(self.unsupported_because(instr, "with a wide boolean result"));
        }
        let component = match intrinsic {
            load_scalar_arg_amd | load_scalar_arg_wg_div_amd => return self.numbered_argument(instr, SGPR),
            load_vector_arg_amd => return self.numbered_argument(instr, VGPR),
            load_ubo | load_ssbo | load_push_constant | load_constant | load_global | load_global_constant
            | load_global_amd | load_smem_amd | load_buffer_amd | load_shared | load_scratch => {
                return self.load(instr, intrinsic, indices);
            }
            load_shared2_amd => return self.shared_pair(instr, false),
            ssbo_atomic
            | ssbo_atomic_swap
            | shared_atomic
            | shared_atomic_swap
            | global_atomic
            | global_atomic_swap
            | global_atomic_amd
            | global_atomic_swap_amd => return self.atomic(instr, intrinsic),
            shared_append_amd => self.count_lanes_atomically(instr, ds_add_rtn_u32)?,
            shared_consume_amd => self.count_lanes_atomically(instr, ds_sub_rtn_u32)?,
            get_ssbo_size | get_ubo_size => {
                let descriptor = self.buffer_descriptor(instr, 0)?;
                self.code.words(descriptor)[2]
            }
            vulkan_resource_index => {
                let set = self.index_below(instr, "desc_set", 1 << 16)? as u32;
                let binding = self.code.add(self.word(instr, 0)?, constant(self.index(instr, "binding") as u32));
                let mut index = self
                    .abi
                    .resource_index(&mut self.code, set, binding)
                    .ok_or_else(|| self.unsupported_because(instr, format_args!("with `desc_set={set}`")))?;
                index.truncate(shape.components.into());
                return Ok(index);
            }
            load_vulkan_descriptor | optimization_barrier_vgpr_amd | optimization_barrier_sgpr_amd => {
                return Ok(self.components(self.body.source(instr, 0)));
            }
            load_input | load_per_primitive_input | load_interpolated_input | load_input_vertex => {
                return self.input(instr, intrinsic);
            }
            load_barycentric_pixel
            | load_barycentric_centroid
            | load_barycentric_sample
            | load_barycentric_at_offset => {
                return self.barycentrics(instr, intrinsic);
            }
            is_helper_invocation | load_helper_invocation => self.is_helper(),
            strict_wqm_coord_amd => {
                return Ok(self
                    .components(self.body.source(instr, 0))
                    .into_iter()
                    .map(|word| self.strict_coordinate(word))
                    .collect());
            }
            ddx | ddx_coarse | ddx_fine | ddy | ddy_coarse | ddy_fine if self.source_bits(instr, 0) == shape.bits => {
                let values = self.components(self.body.source(instr, 0)).into_iter();
                let slopes: Option<_> =
                    values.map(|value| self.code.derivative(intrinsic.name(), value, shape.bits)).collect();
                return slopes.ok_or_else(|| self.unsupported_because(instr, format_args!("at {} bits", shape.bits)));
            }
            is_subgroup_invocation_lt_amd => {
                self.code.first_lanes(self.word(instr, 0)?, self.index_below(instr, "base", 32)? as u32)
            }
            is_sparse_texels_resident => self.code.is_equal(self.word(instr, 0)?, constant(0)),
            sparse_residency_code_and => self.code.int(v_or_b32, &[self.word(instr, 0)?, self.word(instr, 1)?]),
            bvh64_intersect_ray_amd => return self.intersect_ray(instr),
            _ if indices.get("image_dim").is_some() => return self.image(instr, indices),
            _ => {
                return self
                    .abi
                    .system_value(&mut self.code, intrinsic, shape)
                    .map_or_else(|| self.subgroup(instr, intrinsic), Ok);
            }
        };
        Ok([component].into_iter().collect())
    }

    fn numbered_argument(&mut self, instr: Instr, class: Class) -> Result<Sources, Error> {
        let (index, size) = (self.index_below(instr, "base", 1 << 16)? as u32, self.body.shape(instr).components);
        let Some(words) = self.abi.numbered_argument(&mut self.code, class, index, size) else {
            return Err(self.unsupported_because(instr, format_args!("with `base={index}`")));
        };
        let bound = self.index(instr, "arg_upper_bound_u32_amd") as u32;
        let zeros = if bound == 0 { 0 } else { bound.leading_zeros() };
        Ok(words.into_iter().map(|word| self.code.with_leading_zeros(word, zeros)).collect())
    }

    fn overwrite_vertex_ids(&mut self, instr: Instr) -> Result<(), Error> {
        if self.body.block_of(instr).is_some_and(|block| self.body.enclosing(block).next().is_some()) {
            return Err(self.unsupported_because(instr, "within control flow"));
        }
        self.abi.overwrite_vertex_and_instance_ids([self.word(instr, 0)?, self.word(instr, 1)?]);
        Ok(())
    }

    /// An intrinsic without a result.
    fn effect(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Error> {
        let always = self.code.boolean(true);
        match (intrinsic, self.stage) {
            (store_ssbo | store_global | store_global_amd | store_buffer_amd | store_shared | store_scratch, _) => {
                self.store(instr, intrinsic, indices)?;
            }
            (store_shared2_amd, _) => drop(self.shared_pair(instr, true)?),
            (barrier | scoped_barrier, _) => self.barrier(indices),
            (store_output, Stage::Vertex | Stage::Fragment) => self.store_output(instr, indices)?,
            (export_amd, _) => self.export(instr, indices)?,
            (sendmsg_amd, _) => {
                let payload = self.code.uniform(self.word(instr, 0)?);
                let payload = self.code.in_m0(payload);
                self.code.emit_with(s_sendmsg.immediate(self.index_below(instr, "base", 1 << 10)?), [], [payload]);
            }
            (overwrite_vs_arguments_amd, Stage::Vertex) => self.overwrite_vertex_ids(instr)?,
            (demote, Stage::Fragment) => self.demote(always),
            (demote_if, Stage::Fragment) => self.condition(instr).map(|mask| self.demote(mask))?,
            (terminate | discard, _) => self.terminate(always),
            (terminate_if | discard_if, _) => self.condition(instr).map(|mask| self.terminate(mask))?,
            _ if indices.get("image_dim").is_some() => drop(self.image(instr, indices)?),
            _ => return Err(self.unsupported(instr)),
        }
        Ok(())
    }
}
