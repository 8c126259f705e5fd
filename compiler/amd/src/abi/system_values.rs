//! The system values, which come from a shader's arguments.

use nir_backend::{Class, Source};
use nir_ir::attribute::{InterpMode, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Shape, Stage};

use super::{Abi, Given};
use crate::builder::{Builder, Sources};
use crate::isa::Opcode::v_rcp_f32;
use crate::isa::{GT, Type};
use crate::machine::{SGPR, VGPR, constant};

impl Abi {
    /// The pair of weights that `point` loads.
    pub(crate) fn barycentrics(&mut self, code: &mut Builder, point: Intrinsic, mode: InterpMode) -> Sources {
        self.argument(code, VGPR, Given::Barycentrics(point, mode), 2)
    }

    pub(crate) fn primitive_mask(&mut self, code: &mut Builder) -> Source {
        self.word_argument(code, SGPR, Given::PrimitiveMask)
    }

    pub(crate) fn overlap(&mut self, code: &mut Builder) -> Source {
        self.word_argument(code, SGPR, Given::Overlap)
    }

    pub(crate) fn overwrite(&mut self, intrinsic: Intrinsic, components: Sources) {
        self.overwritten.insert(intrinsic, components);
    }

    pub(crate) fn overwritten(&self, intrinsic: Intrinsic) -> Option<Sources> {
        self.overwritten.get(&intrinsic).cloned()
    }

    pub(crate) fn passed_input(&mut self, code: &mut Builder, location: Location, channel: u8) -> Source {
        self.word_argument(code, VGPR, Given::Passed(location, channel))
    }

    pub(crate) fn merged_wave_info(&mut self, code: &mut Builder) -> Source {
        self.word_argument(code, SGPR, Given::Numbered(super::MERGED_WAVE_INFO))
    }

    /// A system value that is an argument of its own. `number` tells which, if there are several of its kind.
    pub(crate) fn named_argument(
        &mut self,
        code: &mut Builder,
        class: Class,
        (intrinsic, number): (Intrinsic, Option<u32>),
        shape: Shape,
    ) -> Sources {
        let given = match number {
            Some(number) => Given::NumberedSystemValue(intrinsic, number),
            None if shape.bits == 64 => Given::WideSystemValue(intrinsic),
            None => Given::SystemValue(intrinsic),
        };
        let words = self.argument(code, class, given, shape.components * shape.bits.div_ceil(32));
        let is_odd = |word| {
            let bit = code.bit_field(word, 0, 1, false);
            code.is_not_zero(bit)
        };
        match shape.bits {
            1 => words.into_iter().map(is_odd).collect(),
            64 => code.repack(&words, 32, 64),
            _ => words,
        }
    }

    pub(crate) fn vertex_index(&mut self, code: &mut Builder) -> Source {
        let first = self.word_argument(code, SGPR, Given::SystemValue(load_first_vertex));
        let own = Given::SystemValue(load_vertex_id_zero_base);
        let offset = self.overwritten(load_vertex_id_zero_base).unwrap_or_else(|| self.argument(code, VGPR, own, 1))[0];
        code.add(first, offset)
    }

    /// The components of a system value, or `None` if it is not worked out from other arguments.
    pub(crate) fn system_value(&mut self, code: &mut Builder, intrinsic: Intrinsic, shape: Shape) -> Option<Sources> {
        if let Some(components) = self.overwritten(intrinsic) {
            return Some(components);
        }
        let own = Given::SystemValue(intrinsic);
        let word = match (intrinsic, self.stage) {
            (load_subgroup_size, _) => constant(self.launch.wave.lanes()),
            (load_subgroup_invocation, _) => code.lane_index(),
            (load_constant_base_ptr, _) if shape.bits == 64 => self.constant_data(code),
            _ if self.launch.is_dispatched => return self.dispatch_value(code, intrinsic, shape),
            (load_view_index | load_draw_id | load_base_instance | load_base_vertex | load_first_vertex, _) => {
                return Some(self.argument(code, SGPR, own, 1));
            }
            (load_vertex_id, Stage::Vertex) => self.vertex_index(code),
            (load_subgroup_id | load_num_subgroups | load_local_invocation_index, stage)
                if stage != Stage::Fragment =>
            {
                let info = self.merged_wave_info(code);
                let field = code.bit_field(info, if intrinsic == load_num_subgroups { 28 } else { 24 }, 4, false);
                if intrinsic == load_local_invocation_index { self.invocation_of_wave(code, field) } else { field }
            }
            (load_frag_coord, Stage::Fragment) => {
                let mut position = self.argument(code, VGPR, own, 4);
                position[3] = code.pure(v_rcp_f32, &[position[3]]);
                return Some(position);
            }
            (load_pixel_coord, Stage::Fragment) => {
                let packed = self.argument(code, VGPR, own, 1);
                return Some(code.repack(&packed, 32, 16));
            }
            (load_front_face, Stage::Fragment) => {
                let facing = self.argument(code, VGPR, own, 1)[0];
                code.compare(Type::F32, GT, facing, constant(0))?
            }
            _ => return None,
        };
        Some([word].into_iter().collect())
    }

    fn invocation_of_wave(&mut self, code: &mut Builder, wave: Source) -> Source {
        let (first, lane) = (code.multiply(wave, constant(self.launch.wave.lanes())), code.lane_index());
        code.add(first, lane)
    }
}
