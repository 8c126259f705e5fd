//! What RADV knows about the pipeline: the options, with each `auto` worked out from the shader.

use nir_ir::ops::{HeaderKey, Intrinsic};
use nir_ir::{Body, Header, Stage};

use super::arguments;
use crate::Options;
use crate::pass::Context;

/// The slots of the tessellation levels, which are not stored with a patch's vertices.
const TESS_LEVELS: u128 = 1 << 26 | 1 << 27;

pub(super) struct Driver<'a> {
    pub(super) options: &'a Options,
    pub(super) stage: Stage,
    pub(super) user_arguments: u16,
    /// Whether this shader's release gives the load of an argument an `arg_num_lsb_zero`.
    pub(super) has_lsb_index: bool,
    /// The vertices of a patch before and after the control shader, or 0 if only the draw call knows.
    pub(super) patch_vertices_in: u32,
    pub(super) patch_vertices_out: u32,
    header: &'a Header,
}

impl<'a> Driver<'a> {
    /// `None` without a stage.
    pub(super) fn new(body: &Body, context: &'a Context) -> Option<Self> {
        let (options, header) = (context.options, &context.header);
        let stage = header.stage()?;
        let loads = body.instrs().map(|instr| body.op(instr));
        let loads =
            loads.filter(|op| op.intrinsic() == Some(Intrinsic::load_scalar_arg_amd)).filter_map(|op| op.indices());
        let loaded = loads.clone().filter_map(|indices| u16::try_from(indices.base().known()?).ok());
        let user_arguments =
            loaded.max().map_or(0, |last| last.saturating_sub(arguments::first_user_index(stage) as u16 - 1));
        let has_lsb_index = loads.clone().any(|indices| indices.arg_num_lsb_zero().known().is_some());
        let declared_vertices =
            header.count(HeaderKey::tcs_vertices_out).known().and_then(|count| count.try_into().ok());
        let patch_vertices_out = options.tcs_vertices_out.or(declared_vertices.unwrap_or(0));
        Some(Self {
            user_arguments: options.user_arguments.or(user_arguments),
            patch_vertices_in: options.patch_control_points.or(patch_vertices_out).into(),
            patch_vertices_out: patch_vertices_out.into(),
            options,
            stage,
            has_lsb_index,
            header,
        })
    }

    pub(super) fn linked_inputs(&self) -> Result<u32, String> {
        self.linked(self.options.linked_inputs.0, HeaderKey::inputs_read, "linked_inputs")
    }

    pub(super) fn linked_outputs(&self) -> Result<u32, String> {
        self.linked(self.options.linked_outputs.0, HeaderKey::outputs_written, "linked_outputs")
    }

    fn linked(&self, chosen: Option<u8>, key: HeaderKey, option: &str) -> Result<u32, String> {
        if let Some(count) = chosen {
            return Ok(count.into());
        }
        match self.header.bits(key).required() {
            Ok(slots) => Ok((slots & !TESS_LEVELS).count_ones()),
            Err(error) => Err(format!("needs the option `{option}`, since the header {error}")),
        }
    }
}
