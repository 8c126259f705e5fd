//! Vertex and fragment shaders.

use expect_test::expect;

use super::{compile, shader, try_compile};

/// The listing, once its code has been verified.
fn code(text: &str) -> String {
    assert_eq!(super::verification::verify_ours(text), "the same", "{text}");
    super::code(text)
}

#[test]
fn a_generic_vertex_shader() {
    let body = "32 %0 = load_const (0x0)
        32x2 %1 = @load_input (%0) (base=1, component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC1 slots=1)
        32 %2 = load_const (0x10)
        32x2 %3 = @load_ubo (%0, %2) (access=none, align_mul=16, align_offset=0, range_base=16, range=8)
        32x2 %4 = fmul %1, %3
        32 %5 = @load_vertex_id
        @store_output (%5, %0) (base=1, wrmask=x, component=2, src_type=uint32, io location=VARYING_SLOT_VAR3 slots=1)
        32 %6 = load_const (0x3f800000)
        32x4 %7 = vec4 %4.x, %4.y, %0, %6
        @store_output (%7, %0) (base=0, wrmask=xyzw, component=0, src_type=float32, io location=VARYING_SLOT_POS slots=1)";
    expect![[r#"
        .varying VAR3, 4
        main:
        device_load 0, i32, xy, r0_r1, u8_u9, 4, signed
        wait 0
        fmul32 r0, r12, r0
        fmul32 r1, r13, r1
        st_var r0, 0
        st_var r1, 1
        mov_imm r0, 0
        st_var r0, 2
        mov_imm r0, 0x3f800000
        st_var r0, 3
        st_var_final r5, 6
        stop
        preamble:
        device_load 0, i32, xy, r0_r1, u2_u3, 0, signed
        wait 0
        uniform_store xyzw, u8_u9, r0l_r0h_r1l_r1h
        stop
    "#]]
    .assert_eq(&code(&shader("VERTEX", "", body)));
}

#[test]
fn a_vertex_shader_without_outputs_says_so() {
    expect![[r#"
        main:
        no_var
        stop
    "#]]
    .assert_eq(&code(&shader("VERTEX", "", "")));
}

#[test]
fn a_generic_fragment_shader() {
    let body = "32 %0 = load_const (0x0)
        32x2 %1 = @load_barycentric_centroid (interp_mode=INTERP_MODE_SMOOTH)
        32x3 %2 = @load_interpolated_input (%1, %0) (base=0, component=1, dest_type=float32, io location=VARYING_SLOT_VAR2 slots=1)
        32 %3 = @load_input (%0) (base=1, component=0, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)
        32x2 %4 = load_const (0x1, 0xffffffff)
        32x4 %5 = (float32)txl %2 (coord), %3 (lod), %4 (offset), 2 (texture), 3 (sampler), 2D
        1 %6 = flt %5.w, %3
        @demote_if (%6)
        32x2 %7 = mov %5.yw
        @store_output (%7, %0) (base=0, wrmask=xy, component=0, src_type=float32, io location=FRAG_RESULT_DATA1 slots=1)";
    expect![[r#"
        .varying POS.w, cf0
        .varying VAR0.x, cf1, flat
        .varying VAR2.yzw, cf2
        main:
        ldcf r0_r1_r2, cf1
        iterproj r4_r5_r6, cf2, cf0, centroid
        rint r0, r6
        convert f_to_u32, r0, r0, rtz
        bfeil r1, 0, u8, 14, mask 0x3FFF
        icmpsel ult, r6, r0, r1, r0, r1
        fadd32 r0l, r2, -0.0
        mov_imm r1, 241
        texture_sample 0, yw, r8_r9, ts2, ss4, tex_2d_array, r4_r5_r6, lod_min, r0l, r1, offset
        wait 0
        fcmpsel lt, r0l, r9, r2, 255, 0
        sample_mask r0l, 0
        wait_pix 1
        sample_mask 255, 255
        preamble:
        device_load 0, i32, x, r0, u4_u5, 27, signed
        wait 0
        uniform_store xy, u8, r0l_r0h
        stop
    "#]]
    .assert_eq(&code(&shader("FRAGMENT", "", body)));
}

#[test]
fn an_output_that_is_stored_in_an_if() {
    let body = "32 %0 = load_const (0x0)
        32x4 %1 = @load_frag_coord
        32 %2 = mov %1.z
        @store_output (%2, %0) (base=0, wrmask=x, component=0, src_type=float32, io location=FRAG_RESULT_DEPTH slots=1)
        1 %3 = @load_front_face
        if %3 {
            block b1:
            @store_output (%0, %0) (base=0, wrmask=x, component=0, src_type=float32, io location=FRAG_RESULT_DEPTH slots=1)
        } else {
            block b2:
        }
        block b3:";
    expect![[r#"
        .varying POS.z, cf1
        .varying POS.w, cf0
        main:
        iter r2, cf1, center
        get_sr r1, backfacing
        mov_imm r0l, 0
        if_icmp r0l, ueq, r1, 0, 1
        mov_imm r2, 0
        pop_exec r0l, 1
    "#]]
    .assert_eq(&code(&shader("FRAGMENT", "", body)));
}

#[test]
fn images_and_a_preamble_as_asahi_has_them() {
    let main = "preamble @preamble
        block b0:
        16x2 %0 = @load_pixel_coord
        32x2 %1 = u2u32 %0
        32 %2 = undefined
        32x4 %3 = vec4 %1.x, %1.y, %2, %2
        16 %4 = load_const (0x0)
        32x4 %5 = @image_load (%4, %3, %4, %4) (image_dim=2D, image_array=false, format=r32_uint, access=none, range_base=0, dest_type=uint32)
        32 %6 = @load_preamble (base=22)
        32 %7 = @bindless_image_agx (%6) (desc_set=16)
        @bindless_image_store (%7, %3, %4, %5, %4) (image_dim=2D, image_array=false, format=r32_uint, access=none, src_type=uint32)";
    let preamble = "decl_function @preamble ()
        impl @preamble {
        block b0:
        32 %0 = load_const (0x118)
        32 %1 = @bindless_image_agx (%0) (desc_set=16)
        @store_preamble (%1) (base=0, class=image)
        32 %2 = @load_preamble (base=0)
        32 %3 = inot %2
        @store_preamble (%3) (base=20)
        32 %4 = ineg %2
        @store_preamble (%4) (base=22)
        block b1:
        }";
    let text = shader("FRAGMENT", "", "$").replace("block b0:\n$", main) + preamble;
    expect![[r#"
        main:
        get_sr r0l, thread_position_in_grid.x
        get_sr r0h, thread_position_in_grid.y
        mov r4, r0l
        mov r5, r0h
        texture_load 0, xyzw, r0_r1_r2_r3, ts0, ss0, tex_2d, r4_r5, auto_lod, read_write
        mov r6, u11
        wait 0
        image_write r0_r1_r2_r3, r4_r5, 0, u8_u9, r6, tex_2d
        preamble:
        tex_state_store 0, ts0, u8_u9, 280
        not r0, u0
        uniform_store xy, u10, r0l_r0h
        isub r0, 0, u0
        uniform_store xy, u11, r0l_r0h
        stop
    "#]]
    .assert_eq(&code(&text));
}

#[test]
fn each_instruction_has_its_line_and_its_live_registers() {
    let body = "32 %0 = @load_vertex_id\n32 %1 = u2f32 %0\n32 %2 = frcp %1\n32 %3 = fmul %2, %1
                16 %4 = load_const (0x3)\n@store_uvs_agx (%3, %4)";
    expect![[r#"
        ; A vertex shader for G13, from nir-lsp's compiler and not Asahi's. docs/reference/agx.md has the ABI.
        main:
            convert u32_to_f, r0, r5, rte                               ; line 7, 2 halves
            rcp r1, r0                                                  ; line 8, 4 halves
            fmul32 r0, r1, r0                                           ; line 9, 4 halves
            st_var_final r0, 3                                          ; line 11, 2 halves
            stop                                                        ; 0 halves
    "#]]
    .assert_eq(&compile(&shader("VERTEX", "", body)).listing.to_string());
}

#[test]
fn a_gather_with_four_offsets_is_four_gathers() {
    let body = "32 %0 = load_const (0x0)
        32x2 %1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_NOPERSPECTIVE)
        32x2 %2 = @load_interpolated_input (%1, %0) (base=0, component=0, dest_type=float32, io location=32 slots=1)
        32x4 %3 = (float32)tg4 %2 (coord), 1 (gather_component), { (-1, 0), (5, 0), (0, -8), (7, 1) } (offsets), 0 (texture), 0 (sampler), 2D
        @store_output (%3, %0) (base=0, wrmask=xyzw, component=0, src_type=float32, io location=FRAG_RESULT_DATA0 slots=1)";
    expect![[r#"
        .varying VAR0.xy, cf0, linear
        main:
        iter r4_r5, cf0, center
        mov_imm r0, 15
        texture_sample 0, xyzw, r0_r1_r2_r3, ts0, ss1, tex_2d, r4_r5, auto_lod, r0, offset, gather_g
        wait 0
        mov_imm r0, 5
        texture_sample 0, xyzw, r8_r9_r10_r11, ts0, ss1, tex_2d, r4_r5, auto_lod, r0, offset, gather_g
        mov_imm r0, 128
        texture_sample 1, xyzw, r12_r13_r14_r15, ts0, ss1, tex_2d, r4_r5, auto_lod, r0, offset, gather_g
        mov_imm r0, 23
        texture_sample 0, xyzw, r4_r5_r6_r7, ts0, ss1, tex_2d, r4_r5, auto_lod, r0, offset, gather_g
        wait 0
        mov r4, r3
        mov r5, r11
        wait 1
        mov r6, r15
    "#]]
    .assert_eq(&code(&shader("FRAGMENT", "", body)));
}

#[test]
fn a_coherent_image_bypasses_the_caches() {
    let image = "image_dim=2D, image_array=false, format=r32_uint, access=coherent, range_base=0";
    let body = format!(
        "32 %0 = load_const (0x0)\n32x4 %1 = vec4 %0, %0, %0, %0
         32x4 %2 = @image_load (%0, %1, %0, %0) ({image}, dest_type=uint32)
         @image_store (%0, %1, %0, %2, %0) ({image}, src_type=uint32)"
    );
    expect![[r#"
        main:
        mov_imm r4, 0
        mov_imm r5, 0
        texture_load 0, xyzw, r0_r1_r2_r3, ts0, ss0, tex_2d, r4_r5, auto_lod, read_write, coherent
        wait 0
        image_write r0_r1_r2_r3, r4_r5, 0, ts0, tex_2d, coherent
        memory_barrier image_1
        memory_barrier image_2
        memory_barrier image_3
        memory_barrier image_4
        stop
    "#]]
    .assert_eq(&code(&shader("COMPUTE", "", &body)));
}

#[test]
fn variables_are_inputs_and_outputs() {
    let declarations = "decl_var centroid shader_in INTERP_MODE_NOPERSPECTIVE none vec2 uv (VARYING_SLOT_VAR1.zw, 0, 0)
        decl_var shader_out INTERP_MODE_NONE none vec2 colour (FRAG_RESULT_DATA2.xy, 0, 0)";
    let body = "32 %0 = deref_var &uv (shader_in vec2)\n32x2 %1 = @load_deref (%0) (access=none)
        32 %2 = deref_var &colour (shader_out vec2)\n@store_deref (%2, %1) (wrmask=xy, access=none)";
    expect![[r#"
        .varying VAR1.zw, cf0, linear
        main:
        iter r12_r13, cf0, centroid
    "#]]
    .assert_eq(&code(&shader("FRAGMENT", declarations, body)));
    let bindless = shader("FRAGMENT", &declarations.replace("centroid", "bindless"), body);
    assert_eq!(
        try_compile(&bindless).unwrap_err().message,
        "lower_io: `@load_deref` is not supported on a variable that is `bindless`"
    );
}
