//! Which index each argument of a shader has.
//!
//! The order is RADV's on GFX10.3, with NGG culling. An argument that only some pipelines have comes last, so that it
//! shifts no other. The option `arguments` overrides any index.

use std::str::FromStr;

use nir_ir::Stage;

/// Ends the names of the arguments that are in vector registers.
const PER_INVOCATION: &str = ".v";

/// The arguments before those of the pipeline, such as descriptor sets and push constants, and the arguments after
/// them. `_` is one that no lowering reads.
fn layout(stage: Stage) -> [&'static str; 2] {
    match stage {
        Stage::TessControl => [
            "ring_offsets tess_offchip_offset merged_wave_info tcs_factor_offset _ _ _",
            "_ tcs_rel_ids.v _ _ _ _ tcs_offchip_layout",
        ],
        Stage::Task => {
            ["ring_offsets task_ring_offsets", "task_ring_entry task_ib_addr task_ib_stride shader_query_state"]
        }
        Stage::Fragment => ["ring_offsets", "prim_mask provoking_vtx sample_coverage.v"],
        _ => [
            "ring_offsets gs_tg_info merged_wave_info tess_offchip_offset gs_attr_offset _ _",
            "culling_settings viewport_x_scale viewport_y_scale viewport_x_offset viewport_y_offset \
             gs_vtx_offset0.v gs_vtx_offset1.v _ _ gs_vtx_offset2.v _ _ tes_rel_patch_id.v _ \
             gs_vtx_offset3.v gs_vtx_offset4.v gs_vtx_offset5.v es2gs_offset gs2vs_offset tes_state shader_query_state \
             force_vrs_rates provoking_vtx task_ring_entry streamout_config streamout_write_index \
             streamout_offset0 streamout_offset1 streamout_offset2 streamout_offset3",
        ],
    }
}

pub(super) struct Argument {
    pub(super) index: u32,
    pub(super) is_per_invocation: bool,
}

/// The index of the first of the pipeline's own arguments.
pub(super) fn first_user_index(stage: Stage) -> u32 {
    layout(stage)[0].split(' ').count() as u32
}

pub(super) fn find(name: &str, stage: Stage, user_arguments: u16, overrides: &Overrides) -> Option<Argument> {
    let [leading, trailing] = layout(stage);
    let first_trailing = first_user_index(stage) + u32::from(user_arguments);
    let mut arguments = (0..).zip(leading.split(' ')).chain((first_trailing..).zip(trailing.split(' ')));
    let (index, written) = arguments.find(|(_, written)| written.trim_end_matches(PER_INVOCATION) == name)?;
    let chosen = overrides.0.iter().rfind(|(overridden, _)| overridden == name).map(|&(_, index)| index.into());
    Some(Argument { index: chosen.unwrap_or(index), is_per_invocation: written.ends_with(PER_INVOCATION) })
}

/// The value of the option `arguments`: `none`, or a list such as `tcs_rel_ids:14,tcs_factor_offset:3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Overrides(Vec<(String, u16)>);

impl Overrides {
    /// Every name that may be overridden, sorted.
    pub(crate) fn names() -> Vec<&'static str> {
        let layouts = [Stage::Vertex, Stage::TessControl, Stage::Task, Stage::Fragment].into_iter().flat_map(layout);
        let names = layouts.flat_map(|names| names.split(' ')).map(|name| name.trim_end_matches(PER_INVOCATION));
        names.filter(|&name| name != "_").collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

impl FromStr for Overrides {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let read = |entry: &str| {
            let (name, index) = entry.trim().split_once(':').filter(|(name, _)| Self::names().contains(name))?;
            Some((name.to_owned(), index.parse().ok()?))
        };
        text.split(',').filter(|_| text != "none").map(read).collect::<Option<_>>().map(Self).ok_or(())
    }
}
