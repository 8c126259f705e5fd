//! Tessellation, geometry and OpenCL, and the inputs and outputs that are narrow, indirect or for each sample.

use super::verification::verify_ours;
use super::{check, code, compile, random_dispatch, shader};

fn verified(stage: &str, body: &str) -> String {
    verified_with(stage, "", body)
}

fn verified_with(stage: &str, header: &str, body: &str) -> String {
    let text = shader(stage, header, &format!("32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n{body}"));
    assert_eq!(verify_ours(&text), "the same", "{text}\n{}", code(&text));
    code(&text)
}

/// Stores `%9`, of `ty`, to the first render target.
fn fragment(ty: &str, body: &str) -> String {
    let io = "io location=FRAG_RESULT_DATA0 slots=1";
    verified("FRAGMENT", &format!("{body}\n@store_output (%9, %0) (base=0, component=0, src_type={ty}, {io})"))
}

#[test]
fn the_stages_that_asahi_runs_as_others_keep_atomics_and_need_no_push_for_a_loop() {
    let stages = [
        ("TESS_CTRL", "load_local_invocation_index", "tessellation control shader as a compute shader"),
        ("GEOMETRY", "load_local_invocation_index", "geometry shader as a compute shader"),
        ("TESS_EVAL", "load_primitive_id", "tessellation evaluation shader as a vertex shader"),
        ("KERNEL", "load_local_invocation_index", "compute shader"),
    ];
    for (stage, index, heading) in stages {
        let body = format!(
            "32 %2 = @{index}\n32 %3 = load_const (0x3)\n32 %4 = iand %2, %3\n64 %5 = @load_preamble (base=8)
             loop {{\nblock b1:\n32 %6 = phi b0: %0, b4: %8\n1 %7 = ult %4, %6
             if %7 {{\nblock b2:\nbreak\n}} else {{\nblock b3:\n}}\nblock b4:
             32 %9 = @global_atomic_agx (%5, %6, %1) (atomic_op=iadd, sign_extend=1)\n32 %8 = iadd %6, %1\n}}\nblock b5:"
        );
        let listing = verified(stage, &body);
        assert!(listing.contains("atomic") && listing.contains("jmp_exec_any"), "{listing}");
        assert!(!listing.contains("push_exec"), "{listing}");
        assert!(compile(&shader(stage, "", "")).listing.lines[0].text.contains(heading));
    }
}

#[test]
fn an_evaluation_shader_starts_with_its_coordinates() {
    let store = "@store_output (%2, %0) (base=0, wrmask=xy, component=0, src_type=float32, io location=VARYING_SLOT_POS slots=1)";
    assert!(verified("TESS_EVAL", &format!("32x2 %2 = @load_tess_coord_xy\n{store}")).contains("st_var_final r3, 1"));
}

#[test]
fn an_opencl_kernel_with_packed_data() {
    let body = "32 %0 = load_const (0x0)
        64 %1 = @load_kernel_input (%0) (base=0, range=8, align_mul=8, align_offset=0)
        64 %2 = @load_kernel_input (%0) (base=8, range=8, align_mul=8, align_offset=0)
        64 %3 = @load_global_invocation_index\n64 %4 = load_const (0x13)\n64 %5 = imul %3, %4
        64 %6 = iadd %1, %5\n64 %7 = iadd %2, %5
        64 %8 = @load_global_constant (%6) (access=none, align_mul=1, align_offset=0)
        64x3 %9 = @load_global_size\n32 %10 = @load_work_dim\n64 %11 = u2u64 %10
        64 %12 = iadd %9.x, %11\n64x2 %13 = vec2 %8, %12
        @store_global (%13, %7) (wrmask=xy, access=none, align_mul=1, align_offset=0)";
    let mut dispatch = random_dispatch(1);
    let pointers = [0, 1].map(nir_eval::Dispatch::address_of).map(u64::to_le_bytes).concat();
    dispatch.buffers.insert(nir_eval::Dispatch::PUSH_CONSTANTS, pointers);
    dispatch.groups = [2, 1, 1];
    check(&shader("KERNEL", "workgroup_size: 16, 2, 1", body), dispatch);
}

#[test]
fn narrow_varyings_take_a_word_each() {
    for ty in ["float16", "int16"] {
        let store = |flags| {
            format!(
                "@store_output (%2, %0) (base=0, wrmask=xy, component=1, src_type={ty}, io location=VARYING_SLOT_VAR0 slots=1{flags})"
            )
        };
        let load = format!(
            "16x2 %2 = @load_input (%0) (base=0, component=0, dest_type={ty}, io location=VERT_ATTRIB_GENERIC0 slots=1)"
        );
        let listing = verified("VERTEX", &[load, store(""), store(" high_16bits")].join("\n"));
        assert!(listing.contains(".varying VAR0, 4\n.varying VAR0_HIGH, 8"), "{listing}");

        let io = format!("base=0, component=0, dest_type={ty}, io location=VARYING_SLOT_VAR0 slots=1 high_16bits");
        fragment(ty, &format!("16x2 %9 = @load_input (%0) ({io})"));
    }
    let input = |flags| {
        format!(
            "@load_interpolated_input (%2, %0) (base=0, component=0, dest_type=float16, io location=VARYING_SLOT_VAR0 slots=1{flags})"
        )
    };
    let point = "32x2 %2 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)";
    fragment(
        "float16",
        &format!("{point}\n16 %3 = {}\n16 %4 = {}\n16x2 %9 = vec2 %3, %4", input(""), input(" high_16bits")),
    );
}

#[test]
fn indirect_attributes_and_outputs() {
    let store = |value, offset| {
        format!(
            "@store_output ({value}, {offset}) (base=1, wrmask=x, component=0, src_type=float32, io location=VARYING_SLOT_VAR0 slots=2)\n"
        )
    };
    let start = "32 %2 = @load_instance_id\n32 %3 = iand %2, %1\n1 %5 = ult %2, %1
        32 %4 = @load_input (%3) (base=0, component=1, dest_type=float32, io location=VERT_ATTRIB_GENERIC0 slots=2)\n";
    let (both, indirect) = (store("%1", "%0") + &store("%2", "%1"), store("%4", "%3"));
    verified("VERTEX", &format!("{start}{indirect}"));
    verified("VERTEX", &format!("{start}{both}{indirect}"));
    verified(
        "VERTEX",
        &format!("{start}{indirect}{both}if %5 {{\nblock b1:\n{indirect}}} else {{\nblock b2:\n}}\nblock b3:"),
    );
}

#[test]
fn interpolation_at_a_sample_or_an_offset() {
    let offset =
        "32x2 %2 = @load_input (%0) (base=1, component=0, dest_type=float32, io location=VARYING_SLOT_VAR1 slots=1)";
    let input = "@load_interpolated_input (%3, %0) (base=0, component=1, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)";
    for point in ["load_barycentric_sample", "load_barycentric_at_offset (%2)"] {
        for mode in ["SMOOTH", "NOPERSPECTIVE"] {
            fragment(
                "float32",
                &format!("{offset}\n32x2 %3 = @{point} (interp_mode=INTERP_MODE_{mode})\n32x2 %9 = {input}"),
            );
        }
    }
}

#[test]
fn a_shader_for_each_sample_knows_and_kills_only_its_own() {
    let body = "32 %2 = @load_sample_id\n32x2 %3 = @load_sample_pos\n32 %4 = @load_sample_mask_in
        32x4 %9 = vec4 %2, %3.x, %3.y, %4\n1 %5 = ieq %2, %1\n@demote_if (%5)";
    let listing = fragment("uint32", body);
    assert!(listing.contains("sample_mask r1l, 255"), "{listing}");
}

#[test]
fn the_epilog_runs_the_tests_if_it_has_depth_or_a_mask() {
    for location in ["DEPTH", "STENCIL", "SAMPLE_MASK"] {
        let body = format!(
            "32 %9 = @load_primitive_id\n1 %3 = @load_front_face\n@demote_if (%3)
             @store_output (%9, %0) (base=1, wrmask=x, component=0, src_type=float32, io location=FRAG_RESULT_{location} slots=1)"
        );
        assert_eq!(fragment("uint32", &body).matches("sample_mask").count(), 1);
    }
}

#[test]
fn values_that_the_driver_gives() {
    fragment("float32", "32x2 %2 = @load_point_coord\n32 %3 = @load_view_index\n32x3 %9 = vec3 %2.x, %2.y, %3");
}

#[test]
fn a_prolog_runs_into_the_shader_and_an_epilog_stops() {
    let prolog = verified("VERTEX", "32 %2 = @load_vertex_id\n@export_agx (%2) (base=16)");
    assert_eq!(prolog, "main:\nmov r8, r5\n");

    let body = "16 %2 = load_const (0xff)\n16x2 %3 = @load_pixel_coord\n16x2 %4 = undefined
        32x4 %5 = (float32)txf %3 (backend1), 0 (texture), 2D
        32x4 %6 = @load_local_pixel_agx (%2) (base=4, format=r8_unorm)\n32x4 %7 = fmul %5, %6
        @store_local_pixel_agx (%7, %2, %4) (base=4, wrmask=xyw, format=r8_unorm, explicit_coord=0)";
    assert!(verified("FRAGMENT", body).ends_with("stop\n"));
}

fn place(location: &str) -> String {
    format!("base=0, component=0, io location=VARYING_SLOT_{location}")
}

#[test]
fn a_generic_control_shader_passes_its_patch_through_memory() {
    let (vertex, level) = (place("VAR0 slots=2"), place("TESS_LEVEL_OUTER slots=1"));
    let body = format!(
        "32 %2 = @load_invocation_id\n32 %3 = iand %2, %1\n32x3 %4 = @load_per_vertex_input (%2, %3) (range=2, dest_type=float32, {vertex})
         @store_per_vertex_output (%4, %2, %1) (range=2, wrmask=xz, src_type=float32, {vertex})
         @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shader_out)
         32 %5 = @load_per_vertex_output (%0, %1) ({vertex})\n32 %6 = @load_primitive_id\n32x2 %7 = vec2 %5, %6
         @store_output (%7, %0) (wrmask=xy, {level})"
    );
    let listing = verified_with("TESS_CTRL", "tcs_vertices_out: 4", &body);
    assert!(listing.contains("memory_barrier") && listing.contains(".output VARYING_SLOT_VAR1, 0"), "{listing}");
}

#[test]
fn a_generic_evaluation_shader_reads_its_patch() {
    let body = format!(
        "32 %2 = @load_per_vertex_input (%1, %0) ({})\n32 %3 = @load_input (%0) ({})\n32x2 %4 = @load_tess_level_inner
         32x3 %5 = @load_tess_coord\n32x4 %6 = vec4 %2, %3, %4.y, %5.z\n@store_output (%6, %0) (wrmask=xyzw, {})",
        place("VAR0 slots=1"),
        place("PATCH0 slots=1"),
        place("POS slots=1")
    );
    for domain in ["primitive_mode: 1", "primitive_mode: 2"] {
        verified_with("TESS_EVAL", domain, &body);
    }
}

#[test]
fn a_generic_geometry_shader_emits_records() {
    let position = place("POS slots=1");
    let body = format!(
        "32 %2 = @load_invocation_id\n32 %3 = load_const (0x3)\n32 %9 = @load_primitive_id\n32 %10 = iand %9, %3
         loop {{\nblock b1:\n32 %4 = phi b0: %0, b4: %5\n1 %6 = ult %10, %4
         if %6 {{\nblock b2:\nbreak\n}} else {{\nblock b3:\n}}\nblock b4:
         32x4 %7 = @load_per_vertex_input (%2, %0) ({position})\n@store_output (%7, %0) (wrmask=xyzw, {position})
         @emit_vertex (stream_id=0)\n32 %5 = iadd %4, %1\n}}\nblock b5:\n@end_primitive (stream_id=0)"
    );
    let listing = verified_with("GEOMETRY", "vertices_out: 3\ninvocations: 2\nvertices_in: 3", &body);
    assert!(listing.contains("jmp_exec_any") && !listing.contains("push_exec"), "{listing}");
}

#[test]
fn a_loop_after_a_terminate_needs_no_push() {
    let body = "1 %2 = @load_front_face\n@terminate_if (%2)\n32 %3 = @load_sample_mask_in\n32 %4 = iand %3, %1
        loop {\nblock b1:\n32 %9 = phi b0: %0, b4: %5\n1 %6 = ult %4, %9
        if %6 {\nblock b2:\nbreak\n} else {\nblock b3:\n}\nblock b4:\n32 %5 = iadd %9, %1\n}\nblock b5:";
    let listing = fragment("uint32", body);
    assert!(listing.contains("jmp_exec_any") && !listing.contains("push_exec"), "{listing}");
}
