//! What is left of early NIR, and what that assumes.

use expect_test::{Expect, expect};
use nir_eval::equiv::{self, Verdict};
use nir_ir::{Op, Source};

use super::settle;
use crate::prepare::tests::{Frugal, prepared_for};

fn shader(stage: &str, declarations: &str, code: &str) -> String {
    format!("shader: MESA_SHADER_{stage}\n{declarations}\nimpl main {{\n32 %0 = load_const (0x00000000)\n{code}\n}}\n")
}

/// The assumptions, and then the intrinsics and textures that a target gets, with any sources that are constant.
fn check(text: &str, expected: Expect) {
    let nir = prepared_for(text, &Frugal::default()).unwrap();
    assert_eq!(nir_ir::validate(&nir.shader).first().map(|problem| &problem.message), None);
    assert!(!nir.has(|op| op.deref().is_some()));
    let (mut lines, body) = (nir.assumptions.clone(), nir.main());
    for instr in body.instrs() {
        let source = |value| body.constant(value).map_or("_".into(), |constant| constant[0].to_string());
        let sources = body.sources(instr).map(source).collect::<Vec<String>>().join(", ");
        match body.op(instr) {
            Op::Intrinsic(intrinsic, indices) => {
                let place = indices.io_semantics().known().zip(indices.base().known());
                let place = place.map_or(String::new(), |(io, base)| format!(" {} at {base}", io.location));
                lines.push(format!("{intrinsic} ({sources}){place}"));
            }
            Op::Tex(tex) => {
                let attributes = tex.decode().unwrap();
                lines.push(format!("tex ({sources}) {:?} {:?}", attributes.texture_index, attributes.sampler_index));
            }
            _ => {}
        }
    }
    expected.assert_eq(&(lines.join("\n") + "\n"));
}

fn descriptor(number: u32, element: &str, place: &str) -> String {
    format!(
        "32x3 %{number}0 = @vulkan_resource_index ({element}) ({place}, desc_type=SSBO)
         32x3 %{number}1 = @load_vulkan_descriptor (%{number}0) (desc_type=SSBO)
         32x3 %{number}2 = deref_cast (Data *)%{number}1 (ssbo Data)  (ptr_stride=0, align_mul=0, align_offset=0)
         32x3 %{number}3 = deref_struct &%{number}2->value (ssbo uint)
         @store_deref (%{number}3, %1) (wrmask=x, access=none)\n"
    )
}

#[test]
fn buffers_have_the_numbers_of_a_run_and_arrays_come_last() {
    let code = "32 %1 = @load_subgroup_id\n32 %2 = load_const (0x00000002)\n".to_owned()
        + &descriptor(1, "%0", "desc_set=1, binding=4")
        + &descriptor(2, "%1", "desc_set=0, binding=3")
        + &descriptor(3, "%2", "desc_set=0, binding=5");
    check(
        &shader("COMPUTE", "decl_var ssbo INTERP_MODE_NONE none Data[8] many (~0, 0, 3)", &code),
        expect![[r#"
        `Data` has std430 layout, with just `value` at 0
        one table has the descriptors of buffers, with binding 3 of set 0 (up to 8 of them) at 32000, binding 5 of set 0 (up to 3 of them) at 32008, binding 4 of set 1 at 1004
        load_subgroup_id ()
        store_ssbo (_, 1004, 0)
        store_ssbo (_, _, 0)
        store_ssbo (_, 32010, 0)
    "#]],
    );
}

#[test]
fn a_descriptor_that_mesa_has_made_an_address_is_refused() {
    let code = "32x4 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
        32x4 %2 = @load_vulkan_descriptor (%1) (desc_type=SSBO)
        64 %3 = pack_64_2x32 %2.xy
        @store_global (%0, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)";
    let error = prepared_for(&shader("COMPUTE", "", code), &Frugal::default()).err().unwrap();
    assert_eq!(error.message, "`load_vulkan_descriptor` gives an address, in a format that only its driver knows");
}

fn colour(value: u32) -> String {
    format!(
        "@store_output (%{value}, %0) (base=0, wrmask=xyzw, component=0, src_type=float32, io location=FRAG_RESULT_DATA0 slots=1)"
    )
}

#[test]
fn textures_of_two_sets_with_one_binding_stay_apart() {
    let declarations = "decl_var uniform INTERP_MODE_NONE none sampler2D a (~0, 0, 1)
        decl_var uniform INTERP_MODE_NONE none texture2D[2][3] b (~0, 0, 0)
        decl_var uniform INTERP_MODE_NONE none sampler c (~0, 0, 1)";
    let code = "32x2 %1 = @load_point_coord\n32 %2 = @load_sample_id
        32 %3 = deref_var &a (uniform sampler2D)
        32x4 %4 = (float32)tex %3 (texture_deref), %3 (sampler_deref), %1 (coord)
        32 %5 = deref_var &b (uniform texture2D[2][3])
        32 %6 = deref_array &(*%5)[1] (uniform texture2D[3])
        32 %7 = deref_array &(*%6)[%2] (uniform texture2D)
        32 %8 = deref_var &c (uniform sampler)
        32x4 %9 = (float32)tex %7 (texture_deref), %8 (sampler_deref), %1 (coord)
        32x4 %10 = fmul %4, %9\n";
    check(
        &shader("FRAGMENT", declarations, &(code.to_owned() + &colour(10))),
        expect![[r#"
        one table has the descriptors of textures and images, with `a` at 1, `b` (up to 6 of them) at 2, `c` at 8
        load_point_coord ()
        load_sample_id ()
        tex (_) Some(1) Some(1)
        tex (_, _) Some(5) Some(8)
        store_output (_, 0) FRAG_RESULT_DATA0 at 0
    "#]],
    );
}

#[test]
fn an_input_attachment_is_read_at_the_fragment() {
    let code = "32 %1 = deref_var &behind (image subpassInput)\n32x4 %2 = load_const (0x0, 0x0, 0x0, 0x0)
        32x4 %3 = @image_deref_load (%1, %2, %0, %0) (image_dim=Subpass, image_array=false, access=none, dest_type=float32)\n";
    let declaration = "decl_var image INTERP_MODE_NONE none none subpassInput behind (~0, 0, 2)";
    check(
        &shader("FRAGMENT", declaration, &(code.to_owned() + &colour(3))),
        expect![[r#"
        one table has the descriptors of textures and images, with `behind` at 2
        an input attachment is read at the fragment's pixel and layer
        load_frag_coord ()
        load_layer_id ()
        image_load (2, _, 0, 0)
        store_output (_, 0) FRAG_RESULT_DATA0 at 0
    "#]],
    );
}

#[test]
fn inputs_with_one_base_are_told_apart() {
    let input = |value, slot| {
        format!(
            "32x4 %{value} = @load_input (%0) (base=0, component=0, dest_type=float32, io location=VARYING_SLOT_VAR{slot} slots=1)\n"
        )
    };
    let code = input(1, 5) + &input(2, 3) + "32x4 %3 = fmul %1, %2\n" + &colour(3);
    check(
        &shader("FRAGMENT", "", &code),
        expect![[r#"
        the inputs and the outputs get their `base` in the order of their locations
        load_input (0) VARYING_SLOT_VAR5 at 1
        load_input (0) VARYING_SLOT_VAR3 at 0
        store_output (_, 0) FRAG_RESULT_DATA0 at 0
    "#]],
    );
}

#[test]
fn the_position_of_a_fragment_is_no_varying() {
    let declaration = "decl_var shader_in INTERP_MODE_NONE none vec4 position (VARYING_SLOT_POS.xyzw, 0, 0)";
    let code = "32 %1 = deref_var &position (shader_in vec4)\n32x4 %2 = @load_deref (%1) (access=none)\n";
    check(
        &shader("FRAGMENT", declaration, &(code.to_owned() + &colour(2))),
        expect![[r#"
        load_frag_coord ()
        store_output (_, 0) FRAG_RESULT_DATA0 at 0
    "#]],
    );
}

#[test]
fn an_output_reads_back_what_was_stored() {
    let declarations = "decl_var shader_out INTERP_MODE_NONE none uint[2] pair (VARYING_SLOT_VAR1.y, 0, 0)
        decl_var shader_out INTERP_MODE_NONE none uint copy (VARYING_SLOT_VAR0.x, 0, 0)";
    let code = "32 %1 = @load_instance_id\n32 %2 = load_const (0x00000001)\n32 %3 = iand %1, %2
        32 %4 = deref_var &pair (shader_out uint[2])
        32 %5 = deref_array &(*%4)[0] (shader_out uint)\n@store_deref (%5, %1) (wrmask=x, access=none)
        32 %6 = deref_array &(*%4)[1] (shader_out uint)\n@store_deref (%6, %2) (wrmask=x, access=none)
        32 %7 = deref_array &(*%4)[%3] (shader_out uint)\n32 %8 = @load_deref (%7) (access=none)
        32 %9 = deref_var &copy (shader_out uint)\n@store_deref (%9, %8) (wrmask=x, access=none)";
    let text = shader("VERTEX", declarations, code);
    check(
        &text,
        expect![[r#"
        load_instance_id ()
        store_output (_, 0) VARYING_SLOT_VAR1 at 1
        store_output (1, 0) VARYING_SLOT_VAR2 at 2
        store_output (_, 0) VARYING_SLOT_VAR0 at 0
    "#]],
    );
    let source = Source::parse(&text).unwrap();
    let verdict = equiv::compare(source.shader(), &settle(source.shader()).unwrap().shader, &|| false);
    assert!(matches!(verdict, Verdict::NoDifference { .. }), "{verdict:?}");
}
