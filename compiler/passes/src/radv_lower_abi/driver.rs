//! What RADV knows about the pipeline: the options, with each `auto` worked out from the shader.

use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Header, Indices, Stage};

use super::arguments;
use crate::Options;
use crate::pass::Context;

/// The slots of the tessellation levels, which are not stored with a patch's vertices.
const TESS_LEVELS: [u32; 2] = [26, 27];

pub(super) struct Driver<'a> {
    pub(super) options: &'a Options,
    pub(super) stage: Stage,
    pub(super) user_arguments: u16,
    /// The indices of an argument's load, as this shader's release has them, all 0.
    pub(super) load_indices: Indices,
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
        let loaded = loads.clone().filter_map(|indices| u16::try_from(indices.int("base")?).ok());
        let user_arguments =
            loaded.max().map_or(0, |last| last.saturating_sub(arguments::first_user_index(stage) as u16 - 1));
        let load_indices = match loads.clone().next() {
            Some(seen) => seen.iter().fold(Indices::default(), |indices, (key, _)| indices.with(key, 0)),
            None => Indices::new("base=0, arg_upper_bound_u32_amd=0"),
        };
        let declared_vertices = header.number("tcs_vertices_out").and_then(|count| count.try_into().ok());
        let patch_vertices_out = options.tcs_vertices_out.or(declared_vertices.unwrap_or(0));
        Some(Self {
            user_arguments: options.user_arguments.or(user_arguments),
            patch_vertices_in: options.patch_control_points.or(patch_vertices_out).into(),
            patch_vertices_out: patch_vertices_out.into(),
            options,
            stage,
            load_indices,
            header,
        })
    }

    pub(super) fn linked_inputs(&self) -> Result<u32, String> {
        self.linked(self.options.linked_inputs.0, "inputs_read", "linked_inputs")
    }

    pub(super) fn linked_outputs(&self) -> Result<u32, String> {
        self.linked(self.options.linked_outputs.0, "outputs_written", "linked_outputs")
    }

    fn linked(&self, chosen: Option<u8>, key: &str, option: &str) -> Result<u32, String> {
        let count = chosen.map(u32::from).or_else(|| count_slots(self.header.get(key)?));
        count.ok_or_else(|| format!("needs the option `{option}`, since the header has no `{key}`"))
    }
}

/// How many slots a list such as `0,26-27,32-34` has, without the tessellation levels.
fn count_slots(list: &str) -> Option<u32> {
    let mut slots = 0_u64;
    for run in list.split(',') {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        for slot in first.trim().parse::<u8>().ok()?..=last.trim().parse().ok()? {
            slots |= 1_u64.checked_shl(slot.into())?;
        }
    }
    Some(TESS_LEVELS.iter().fold(slots, |slots, level| slots & !(1 << level)).count_ones())
}
