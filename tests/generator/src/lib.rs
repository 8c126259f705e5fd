//! Random shaders, as text, for property tests.
//!
//! Each is valid and ends, and has just one right result: it reads nothing undefined, its threads don't race, and its
//! floats are exact. Run a compute shader as [`GROUPS`] on [`buffers`]. It reads buffer 0 and writes buffer 1.

mod expression;
mod fragment;
mod sized;
mod statement;
mod subgroup;
mod writer;

use std::collections::BTreeMap;

use fastrand::Rng;
use writer::Writer;

pub const GROUPS: [u32; 3] = [2, 1, 1];

const WORKGROUP_SIZE: u32 = 64;
/// The part of the output that belongs to one thread.
const BYTES_PER_THREAD: u32 = 32;
const BUFFER_BYTES: u32 = GROUPS[0] * WORKGROUP_SIZE * BYTES_PER_THREAD;

/// What a shader may have besides integer arithmetic, 32-bit floats, memory and control flow.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// Floats, division, saturation, packing and loads at every size.
    pub sized: bool,
    /// Whether those floats may have 64 bits.
    pub doubles: bool,
    /// Subgroup operations, at that size of a subgroup.
    pub lanes: Option<u32>,
    /// It is a fragment shader, with derivatives and discards. Whether helpers take part in subgroup operations is open, so
    /// give it no `lanes`.
    pub fragment: bool,
}

/// The compute shader of a seed, in the form that a front end leaves: with variables, calls and early returns.
pub fn shader(seed: u64) -> String {
    shader_with(seed, Features::default())
}

/// Likewise, with more than that.
pub fn shader_with(seed: u64, features: Features) -> String {
    let mut rng = Rng::with_seed(seed);
    let helpers = rng.usize(..3);
    let mut text = if features.fragment {
        "shader: MESA_SHADER_FRAGMENT\n".into()
    } else {
        format!(
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {WORKGROUP_SIZE}, 1, 1\nshared_size: {}\n",
            4 * WORKGROUP_SIZE
        )
    };
    if let Some(lanes) = features.lanes {
        text += &format!("max_subgroup_size: {lanes}\nmin_subgroup_size: {lanes}\n");
    }
    text += "decl_function main (0 params)\n\n";
    let main = Writer::new(rng.fork(), "main", helpers, features);
    text += &if features.fragment { main.fragment_main() } else { main.main() };
    for helper in 0..helpers {
        // A helper calls only those before it, so there is no recursion.
        let name = format!("helper{helper}");
        let body = Writer::new(rng.fork(), &name, helper, features).helper();
        text += &format!("\ndecl_function {name} (3 params)\n\n{body}");
    }
    text
}

/// The buffers before a run: random words of all magnitudes, and zeros.
pub fn buffers(seed: u64) -> BTreeMap<u32, Vec<u8>> {
    let mut rng = Rng::with_seed(seed);
    let input = (0..BUFFER_BYTES / 4).flat_map(|_| (rng.u32(..) >> (10 * rng.u32(..4))).to_le_bytes()).collect();
    BTreeMap::from([(0, input), (1, vec![0; BUFFER_BYTES as usize])])
}
