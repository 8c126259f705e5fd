//! Any valid intrinsic or texture instruction, with any sizes and indices, either compiles or is refused.

use fastrand::Rng;
use nir_ir::Shape;
use nir_ir::ops::{Components, Intrinsic, Vendor};

use super::{Kernel, compile_source, seeds, shader, try_parse};
use crate::Generation;

const NUMBERS: &str = "0 0 0 1 2 3 4 16 255 4096 70000 -1 4294967295";
const DIMENSIONS: &str = "1D 2D 3D Cube Rect Buf 2D-MSAA Subpass";

fn pick<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn random_shape(random: &mut Rng, components: Option<u8>) -> Shape {
    let bits = if random.u8(..4) > 0 { 32 } else { [1, 8, 16, 64, 64][random.usize(..5)] };
    Shape::new(bits, components.unwrap_or([1, 1, 2, 3, 4, 8][random.usize(..6)]))
}

fn random_source(kernel: &mut Kernel, random: &mut Rng, shape: Shape) -> String {
    let lane = match random.u8(..4) {
        0 => kernel.number(shape.bits, random.u64(..3)),
        1 => kernel.define(shape.bits, "undefined"),
        kind => kernel.input(shape.bits, 0, kind == 2),
    };
    let letters = "x".repeat(shape.components.into());
    kernel.define(shape, format!("mov {lane}.{letters}"))
}

fn random_index(random: &mut Rng, name: &str) -> String {
    let values = match name {
        "access" => "none coherent readonly|reorderable smem-amd uses-format-amd",
        "align_mul" => "1 2 4 16",
        "align_offset" => "0",
        "wrmask" => "x",
        "format" => "none r32_uint",
        "swizzle_mask" => "0011 3210 76543210",
        "fetch_inactive" | "st64" => "0 1",
        "desc_type" => "UBO SSBO image",
        "mem_modes" => "0 shared ssbo|image",
        "mem_semantics" => "NONE ACQ|REL",
        "execution_scope" | "memory_scope" => "NONE WORKGROUP DEVICE",
        "xfb" | "xfb2" => return format!("{name}()"),
        "fp_math_ctrl" => return "exact".into(),
        "image_dim" => DIMENSIONS,
        "image_array" => "true false",
        "atomic_op" => "iadd xchg cmpxchg fmin",
        "reduction_op" => "iadd fmul iand",
        "dest_type" | "src_type" => "float32 uint32 float16",
        "io" | "io_semantics" => {
            return format!("io location={} slots=1", pick(random, "VARYING_SLOT_POS FRAG_RESULT_DATA7 3"));
        }
        _ => NUMBERS,
    };
    format!("{name}={}", pick(random, values))
}

/// Says whether it was valid and compiled.
fn attempt(mut kernel: Kernel, random: &mut Rng, result: Option<Shape>, instruction: &str) -> bool {
    match result {
        Some(shape) => {
            let value = kernel.define(shape, instruction);
            let first = kernel.define(shape.bits, format!("mov {value}.x"));
            kernel.output(shape.bits, &first, 0);
        }
        None => kernel.add(instruction),
    }
    let start = "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %3 = @load_vector_arg_amd (base=4)";
    let header = format!("workgroup_size: 8, 9, 1\nmax_subgroup_size: {}", kernel.wave);
    let text = shader(pick(random, "COMPUTE VERTEX FRAGMENT FRAGMENT"), &header, &format!("{start}\n{}", kernel.body));
    let Ok(source) = try_parse(&text) else { return false };
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        compile_source(Generation::ALL[random.usize(..3)], &source)
    })) {
        Ok(Ok(_)) => true,
        Ok(Err(error)) if !error.message.contains("internal") => false,
        outcome => panic!("{:?} in\n{text}", outcome.map(Result::err).ok()),
    }
}

#[test]
fn intrinsics() {
    let mut candidates = Intrinsic::ALL.to_vec();
    candidates.retain(|intrinsic| matches!(intrinsic.vendor(), None | Some(Vendor::Amd)));
    let mut compiled = 0;
    for seed in seeds(1) {
        let mut random = Rng::with_seed(seed);
        for intrinsic in &candidates {
            let (signature, mut kernel) = (intrinsic.signature(), Kernel::new(32 << random.u8(..2), 1));
            let usual = random_shape(&mut random, None);
            let shape = |random: &mut Rng, components| match components {
                Components::Fixed(count) => random_shape(random, Some(count)),
                _ if random.u8(..4) == 0 => random_shape(random, None),
                _ => usual,
            };
            let shapes: Vec<_> = signature.sources.iter().map(|&components| shape(&mut random, components)).collect();
            let sources: Vec<_> =
                shapes.into_iter().map(|shape| random_source(&mut kernel, &mut random, shape)).collect();
            let indices: Vec<_> = intrinsic.index_names().iter().map(|name| random_index(&mut random, name)).collect();
            let result = signature.result.map(|components| shape(&mut random, components));
            let instruction = format!("@{} ({}) ({})", intrinsic.name(), sources.join(", "), indices.join(", "));
            compiled += usize::from(attempt(kernel, &mut random, result, &instruction));
        }
    }
    assert!(compiled >= 20, "{compiled}");
}

/// Each opcode with the size of its result, the sources that it needs, and those that it may have.
const TEXTURE_OPS: [(&str, u8, &str, &str); 10] = [
    ("tex", 4, "coord", "comparator offset min_lod projector"),
    ("txb", 4, "coord bias", "comparator offset min_lod"),
    ("txl", 4, "coord lod", "comparator offset"),
    ("txd", 4, "coord ddx ddy", "comparator offset min_lod"),
    ("tg4", 4, "coord", "comparator offset"),
    ("txf", 4, "coord", "lod offset"),
    ("txf_ms", 4, "coord ms_index", "offset"),
    ("lod", 2, "coord", "min_lod"),
    ("txs", 2, "lod", ""),
    ("query_levels", 1, "", ""),
];

#[test]
fn textures() {
    let mut compiled = 0;
    for seed in 0..200 * seeds(1).end {
        let (mut random, mut kernel) = (Rng::with_seed(seed), Kernel::new(64, 1));
        let ((op, components, needed, optional), dimension) =
            (TEXTURE_OPS[random.usize(..10)], pick(&mut random, DIMENSIONS));
        let axes = 2 + u8::from(matches!(dimension, "3D" | "Cube")) - u8::from(matches!(dimension, "1D" | "Buf"));
        let (is_array, is_sparse) = (random.bool() && dimension != "3D", random.u8(..5) == 0);
        let roles = needed.split_whitespace().chain(optional.split_whitespace().filter(|_| random.bool()));
        let source = |role| {
            let components = match role {
                "coord" => axes + u8::from(is_array),
                "ddx" | "ddy" | "offset" => axes,
                _ => 1,
            };
            let shape = random_shape(&mut Rng::with_seed(seed), Some(components));
            format!("{} ({role}), ", random_source(&mut kernel, &mut Rng::with_seed(seed + 1), shape))
        };
        let sources: String = roles.map(source).collect();
        let result = Shape::new([16, 32, 32][random.usize(..3)], components + u8::from(is_sparse));
        let component = if op == "tg4" { "0 (gather_component), " } else { "" };
        let attributes =
            format!("{component}0 (texture), 0 (sampler), {}{dimension}", if is_sparse { "sparse, " } else { "" });
        let instruction = format!("(float{}){op} {sources}{attributes}", result.bits);
        compiled += usize::from(attempt(kernel, &mut random, Some(result), &instruction));
    }
    assert!(compiled >= 40, "{compiled}");
}
