//! Queries, texel buffers, image atomics, and textures that each thread picks for itself.

use nir_backend::Target;

use super::verification::{verdict, verify_ours};
use super::{code, compile, kernel, read};
use crate::G13;

/// `%10` is four words that differ from thread to thread, and `%11` the first of them. `%20` is stored.
fn with_inputs(body: &str) -> String {
    kernel(&format!(
        "32x4 %10 = @load_ssbo (%0, %3) (access=none, align_mul=16, align_offset=0)\n32 %11 = mov %10.w
         32x2 %12 = mov %10.xy\n32x3 %13 = mov %10.xyz\n{body}
         @store_ssbo (%20, %1, %3) (access=none, align_mul=16, align_offset=0)"
    ))
}

fn verified(body: &str) -> String {
    let text = with_inputs(body);
    assert_eq!(verify_ours(&text), "the same", "{text}\n{}", code(&text));
    code(&text)
}

#[test]
fn queries_read_the_descriptor() {
    for texture in ["3 (texture)", "%2 (texture_offset), 1000 (texture)"] {
        for (shape, dim) in
            [("32", "1D"), ("32x2", "1D"), ("32x3", "2D"), ("16x3", "3D"), ("32x3", "Cube"), ("32", "Buf")]
        {
            verified(&format!("{shape} %20 = (int{})txs %11 (lod), {texture}, {dim}", &shape[..2]));
        }
        verified(&format!("32 %20 = (int32)query_levels {texture}, 2D"));
        verified(&format!("32 %20 = (int32)texture_samples {texture}, 2D-MSAA"));
    }
    verified(
        "32x3 %20 = @image_size (%1, %0) (image_dim=Cube, image_array=true, format=none, access=none, range_base=0)",
    );
    verified(
        "32 %20 = @image_samples (%2) (image_dim=2D-MSAA, image_array=false, format=none, access=none, range_base=0)",
    );
}

#[test]
fn a_texture_that_each_thread_picks_comes_from_the_table() {
    let listing = verified(
        "32x4 %20 = (float32)txl %13 (coord), %0 (lod), %11 (texture_offset), %11 (sampler_offset), 2 (texture), 2 (sampler), texture non-uniform, 2D",
    );
    assert!(listing.lines().any(|line| line.starts_with("texture_sample") && line.contains("u4_u5")), "{listing}");
}

#[test]
fn a_buffer_that_each_thread_picks() {
    verified(
        "32x2 %20 = @load_ubo (%11, %3) (access=non-uniform, align_mul=8, align_offset=0, range_base=0, range=-1)",
    );
    verified("32 %20 = @get_ssbo_size (%11) (access=non-uniform)");
}

#[test]
fn a_projector_divides_the_coordinates_and_the_comparator() {
    verified(
        "32 %20 = (float32)txl %12 (coord), %11 (projector), %3 (comparator), %0 (lod), 0 (texture), 0 (sampler), 2D",
    );
}

#[test]
fn texel_buffers() {
    for result in ["32x4 %20 = (float32)", "32x4 %20 = (uint32)", "16x4 %20 = (float16)"] {
        verified(&format!("{result}txf %2 (coord), %2 (texture_offset), 0 (texture), Buf"));
    }
    let image = "image_dim=Buf, image_array=false, format=r32_uint, access=none, range_base=0";
    verified(&format!(
        "32x4 %20 = @image_load (%0, %10, %0, %0) ({image}, dest_type=uint32)
         32x4 %21 = vec4 %2, %0, %0, %0\n@image_store (%1, %21, %0, %10, %0) ({image}, src_type=uint32)"
    ));
}

#[test]
fn image_atomics_find_the_texel_and_stay_without_a_result() {
    let shapes = [("1D", true), ("2D", false), ("3D", false), ("Cube", true), ("2D-MSAA", true), ("Buf", false)];
    for (dim, is_array) in shapes {
        let image = format!("image_dim={dim}, image_array={is_array}, format=r32_uint, access=none, range_base=0");
        verified(&format!("32 %20 = @image_atomic (%2, %10, %1, %3) ({image}, atomic_op=iadd)"));
        let unused = format!("32 %21 = @image_atomic_swap (%0, %10, %1, %0, %1) ({image}, atomic_op=cmpxchg)");
        assert!(verified(&format!("{unused}\n32 %20 = mov %0")).contains("cmpxchg"));
    }
}

#[test]
fn one_sample_of_an_image_is_written_by_its_index() {
    let image = "image_dim=2D-MSAA, image_array=false, format=r32_uint, access=writeonly, range_base=0";
    let listing = verified(&format!("@image_store (%2, %10, %1, %10, %0) ({image}, src_type=uint32)\n32 %20 = mov %0"));
    assert!(listing.contains("intl") && !listing.contains("memory_barrier"), "{listing}");
}

#[test]
fn residency() {
    verified(
        "32x5 %14 = (float32)txl %12 (coord), %0 (lod), 0 (texture), 0 (sampler), sparse, 2D
         32 %15 = mov %14.e\n32 %16 = @sparse_residency_code_and (%15, %11)
         1 %17 = @is_sparse_texels_resident (%16)\n32 %20 = b2i32 %17",
    );
}

#[test]
fn constant_data_and_vectors_of_a_uniform_buffer() {
    verified("32x2 %20 = @load_constant (%3) (base=8, range=4096, access=none, align_mul=8, align_offset=0)");
    verified("32x2 %20 = @load_ubo_vec4 (%0, %2) (access=none, base=3, component=1)");
}

#[test]
fn made_up_descriptors_tell_wrong_code_from_right() {
    let image = "image_dim=2D, image_array=true, format=r32_uint, access=none, range_base=0, atomic_op=iadd";
    let faults = [
        ("32x3 %20 = (int32)txs %1 (lod), 0 (texture), 3D".to_owned(), "3D", "2D"),
        ("32x4 %20 = (uint32)txf %2 (coord), 4 (texture), Buf".to_owned(), "4 (texture)", "5 (texture)"),
        (format!("32 %20 = @image_atomic (%0, %10, %0, %3) ({image})"), "true", "false"),
    ];
    for (body, right, wrong) in faults {
        let source = read(&with_inputs(&body));
        let code = G13.load(source.shader(), &compile(&with_inputs(&body.replace(right, wrong)))).unwrap();
        assert!(verdict(source.shader(), &*code).starts_with("different"), "{body}");
    }
}
