//! What each intrinsic becomes, and which stages can have it.

use nir_ir::Stage::{self, *};
use nir_ir::ops::{AluOp, Intrinsic};

use super::emit::{Emitter, Lowered, Ring};

type Recipe = fn(&mut Emitter) -> Lowered;

const TESS: &[Stage] = &[TessControl, TessEvaluation];
/// The stages that can be the last before the rasterizer, and so run as the hardware's geometry stage.
const NGG: &[Stage] = &[Vertex, TessEvaluation, Geometry, Mesh];
const BEFORE_GEOMETRY: &[Stage] = &[Vertex, TessEvaluation];
const BEFORE_RASTERIZER: &[Stage] = &[Vertex, TessControl, TessEvaluation, Geometry, Mesh];
const QUERIED: &[Stage] = &[Vertex, TessEvaluation, Geometry, Mesh, Task];

// The bits of `culling_settings`.
const FRONT_FACES: u32 = 1;
const BACK_FACES: u32 = 1 << 1;
const COUNTERCLOCKWISE: u32 = 1 << 2;
const SMALL_PRIMITIVES: u32 = 1 << 3;

/// An input or output takes four dwords.
const SLOT_BYTES: u32 = 16;
const MESH_SCRATCH_BYTES_PER_WAVE: u32 = 160 * 1024;

pub(super) fn find(intrinsic: Intrinsic, use_llvm: bool) -> Option<(&'static [Stage], Recipe)> {
    use Intrinsic::*;
    Some(match intrinsic {
        // The LLVM back end loads these descriptors itself.
        load_ring_tess_factors_amd | load_ring_tess_offchip_amd | load_ring_esgs_amd if use_llvm => return None,

        load_ring_tess_factors_amd => (&[TessControl], |emit| emit.ring(Ring::TessFactors)),
        load_ring_tess_factors_offset_amd => (&[TessControl], |emit| emit.argument("tcs_factor_offset")),
        load_ring_tess_offchip_amd => (TESS, |emit| emit.ring(Ring::TessOffchip)),
        load_ring_tess_offchip_offset_amd => (TESS, |emit| emit.argument("tess_offchip_offset")),
        load_tcs_num_patches_amd => (TESS, patch_count),
        load_tess_rel_patch_id_amd => (TESS, relative_patch_id),
        load_patch_vertices_in => (TESS, patch_vertices_in),
        load_hs_out_patch_data_offset_amd => (TESS, patch_data_offset),
        load_lshs_vertex_stride_amd => (&[Vertex, TessControl], vertex_stride),

        load_ring_esgs_amd => (&[Vertex, TessEvaluation, Geometry], esgs_ring),
        load_ring_es2gs_offset_amd => (BEFORE_GEOMETRY, |emit| emit.argument("es2gs_offset")),
        load_ring_gs2vs_offset_amd => (&[Geometry], |emit| emit.argument("gs2vs_offset")),
        load_merged_wave_info_amd => (BEFORE_RASTERIZER, |emit| emit.argument("merged_wave_info")),
        load_gs_vertex_offset_amd => (NGG, |emit| emit.argument_at_base("gs_vtx_offset")),
        load_packed_passthrough_primitive_amd => (NGG, |emit| emit.argument("gs_vtx_offset0")),
        load_ordered_id_amd => (NGG, ordered_wave_id),
        load_workgroup_num_input_vertices_amd => (NGG, |emit| emit.field("gs_tg_info", 12, 9)),
        load_workgroup_num_input_primitives_amd => (NGG, |emit| emit.field("gs_tg_info", 22, 9)),
        load_lds_ngg_scratch_base_amd => (NGG, |emit| emit.constant(emit.driver.options.ngg_scratch_base)),
        load_lds_ngg_gs_out_vertex_base_amd => (NGG, |emit| emit.constant(emit.driver.options.ngg_vertex_base)),
        load_initial_edgeflags_amd => (NGG, |emit| emit.constant(0_u32)),
        load_force_vrs_rates_amd => (NGG, |emit| emit.argument("force_vrs_rates")),
        load_provoking_vtx_in_prim_amd => (&[Vertex, Geometry], |emit| emit.argument("provoking_vtx")),
        load_ring_attr_offset_amd => (NGG, attribute_ring_offset),
        load_streamout_config_amd => (NGG, |emit| emit.argument("streamout_config")),
        load_streamout_write_index_amd => (NGG, |emit| emit.argument("streamout_write_index")),
        load_streamout_offset_amd => (NGG, |emit| emit.argument_at_base("streamout_offset")),

        load_shader_query_enabled_amd => (NGG, query_is_enabled),
        load_pipeline_stat_query_enabled_amd => (QUERIED, |emit| emit.flag("shader_query_state", 1)),
        load_prim_gen_query_enabled_amd => (QUERIED, |emit| emit.flag("shader_query_state", 1 << 1)),
        load_prim_xfb_query_enabled_amd => (QUERIED, |emit| emit.flag("shader_query_state", 1 << 2)),

        load_cull_any_enabled_amd => (NGG, culls_anything),
        load_cull_front_face_enabled_amd => (NGG, |emit| emit.flag("culling_settings", FRONT_FACES)),
        load_cull_back_face_enabled_amd => (NGG, |emit| emit.flag("culling_settings", BACK_FACES)),
        load_cull_ccw_amd => (NGG, |emit| emit.flag("culling_settings", COUNTERCLOCKWISE)),
        load_cull_small_primitives_enabled_amd | load_cull_small_triangles_enabled_amd => {
            (NGG, |emit| emit.flag("culling_settings", SMALL_PRIMITIVES))
        }
        load_cull_small_prim_precision_amd | load_cull_small_triangle_precision_amd => (NGG, small_primitive_precision),
        load_viewport_x_scale => (NGG, |emit| emit.argument("viewport_x_scale")),
        load_viewport_y_scale => (NGG, |emit| emit.argument("viewport_y_scale")),
        load_viewport_x_offset => (NGG, |emit| emit.argument("viewport_x_offset")),
        load_viewport_y_offset => (NGG, |emit| emit.argument("viewport_y_offset")),
        load_viewport_xy_scale_and_offset | load_cull_triangle_viewport_xy_scale_and_offset_amd => (NGG, viewport),

        load_ring_task_draw_amd => (&[Task, Mesh], |emit| emit.ring(Ring::TaskDraw)),
        load_ring_task_payload_amd => (&[Task, Mesh], |emit| emit.ring(Ring::TaskPayload)),
        load_task_ring_entry_amd => (&[Task, Mesh], |emit| emit.argument("task_ring_entry")),
        load_task_ib_addr => (&[Task], |emit| emit.load("task_ib_addr", 2, 0)),
        load_task_ib_stride => (&[Task], |emit| emit.argument("task_ib_stride")),
        load_ring_mesh_scratch_amd => (&[Mesh], |emit| emit.ring(Ring::MeshScratch)),
        load_ring_mesh_scratch_offset_amd => (&[Mesh], mesh_scratch_offset),

        load_provoking_vtx_amd => (&[Fragment], |emit| emit.argument("provoking_vtx")),
        load_fully_covered => (&[Fragment], |emit| argument_with(emit, "sample_coverage", AluOp::ine, 0)),
        load_barycentric_optimize_amd => (&[Fragment], |emit| argument_with(emit, "prim_mask", AluOp::ilt, 0)),
        _ => return None,
    })
}

fn argument_with(emit: &mut Emitter, name: &str, op: AluOp, constant: u32) -> Lowered {
    let argument = emit.argument(name)?;
    emit.with(op, argument, constant)
}

fn is_control(emit: &Emitter) -> bool {
    emit.driver.stage == TessControl
}

fn patch_count(emit: &mut Emitter) -> Lowered {
    let field = if is_control(emit) { ("tcs_offchip_layout", 6, 6) } else { ("tes_state", 0, 8) };
    emit.known_or_field(emit.driver.options.tess_patches.into(), field)
}

fn relative_patch_id(emit: &mut Emitter) -> Lowered {
    if is_control(emit) {
        return argument_with(emit, "tcs_rel_ids", AluOp::extract_u8, 0);
    }
    // A workgroup has at most 2,048 vertices. The bound lets later passes prove that addresses don't wrap.
    emit.load("tes_rel_patch_id", 1, 2048_u32.checked_div(emit.driver.patch_vertices_out).unwrap_or(0))
}

fn patch_vertices_in(emit: &mut Emitter) -> Lowered {
    match is_control(emit) {
        true => emit.known_or_field(emit.driver.patch_vertices_in, ("tcs_offchip_layout", 0, 6)),
        false => patch_vertices_out(emit),
    }
}

fn patch_vertices_out(emit: &mut Emitter) -> Lowered {
    match emit.driver.patch_vertices_out {
        0 if is_control(emit) => Err("needs the option `tcs_vertices_out`, since the header doesn't give it".into()),
        known => emit.known_or_field(known, ("tes_state", 8, 8)),
    }
}

/// The data of whole patches follows that of all their vertices.
fn patch_data_offset(emit: &mut Emitter) -> Lowered {
    let driver = emit.driver;
    let vertex_bytes = SLOT_BYTES * if is_control(emit) { driver.linked_outputs()? } else { driver.linked_inputs()? };
    match driver.patch_vertices_out * u32::from(driver.options.tess_patches) {
        0 => {
            let counts = [patch_vertices_out(emit)?, patch_count(emit)?];
            let vertices = emit.builder.alu(AluOp::imul, counts);
            emit.with(AluOp::imul, vertices, vertex_bytes)
        }
        vertices => emit.constant(vertices * vertex_bytes),
    }
}

fn vertex_stride(emit: &mut Emitter) -> Lowered {
    let slots = if is_control(emit) { emit.driver.linked_inputs()? } else { emit.driver.linked_outputs()? };
    let padding = if slots == 0 { 0 } else { emit.driver.options.lshs_padding.into() };
    emit.constant(slots * SLOT_BYTES + padding)
}

fn esgs_ring(emit: &mut Emitter) -> Lowered {
    emit.ring(if emit.driver.stage == Geometry { Ring::EsGsRead } else { Ring::EsGsWrite })
}

fn ordered_wave_id(emit: &mut Emitter) -> Lowered {
    emit.field("gs_tg_info", 0, 12)
}

fn mesh_scratch_offset(emit: &mut Emitter) -> Lowered {
    let wave = ordered_wave_id(emit)?;
    emit.with(AluOp::imul, wave, MESH_SCRATCH_BYTES_PER_WAVE)
}

/// The argument counts in units of 512 bytes.
fn attribute_ring_offset(emit: &mut Emitter) -> Lowered {
    let units = emit.field("gs_attr_offset", 0, 15)?;
    emit.with(AluOp::ishl, units, 9)
}

fn query_is_enabled(emit: &mut Emitter) -> Lowered {
    argument_with(emit, "shader_query_state", AluOp::ieq, 1)
}

/// A workgroup of fewer than 16 primitives is not worth culling.
fn culls_anything(emit: &mut Emitter) -> Lowered {
    let sixteens = argument_with(emit, "gs_tg_info", AluOp::iand, 0x1f << 26)?;
    let is_small = emit.with(AluOp::ieq, sixteens, 0)?;
    let choice = [is_small, emit.constant(0_u32)?, emit.constant(FRONT_FACES | BACK_FACES | SMALL_PRIMITIVES)?];
    let mask = emit.builder.alu(AluOp::bcsel, choice);
    let settings = emit.argument("culling_settings")?;
    let enabled = emit.builder.alu(AluOp::iand, [settings, mask]);
    emit.with(AluOp::ine, enabled, 0)
}

/// A power of two, whose signed exponent is the top byte of the settings.
fn small_primitive_precision(emit: &mut Emitter) -> Lowered {
    let exponent = argument_with(emit, "culling_settings", AluOp::ishr, 24)?;
    let one = emit.builder.float(32, 1.0);
    Ok(emit.builder.alu(AluOp::ldexp, [one, exponent]))
}

fn viewport(emit: &mut Emitter) -> Lowered {
    let names = ["viewport_x_scale", "viewport_y_scale", "viewport_x_offset", "viewport_y_offset"];
    let components = names.into_iter().map(|name| emit.argument(name)).collect::<Result<Vec<_>, _>>()?;
    Ok(emit.builder.vec(&components))
}
