//! Times each target on every shape at two sizes: `cargo bench -p nir-benchmark --bench compile -- [TARGET | SHAPE]...`.
//!
//! Names narrow the run, which takes minutes. A linear compiler has a ratio of 10, and more where the larger shader
//! outgrows the processor's caches. The shaders are generic NIR, so the time includes optimizing them. Reading is left out.

use std::time::Duration;

use cpu_time::ThreadTime;
use nir_backend::{Compilation, Stages, Target};
use nir_benchmark::{SHAPES, SIZES, chosen};
use nir_ir::{Shader, Source};

const TARGETS: [&dyn Target; 2] = [&nir_amd::Gfx1030, &nir_agx::G13];

fn main() {
    println!("shape      target   {:>10} {:>10}  ratio  machine instructions", SIZES[0], SIZES[1]);
    for shape in chosen(SHAPES, |shape| shape.name) {
        let sources = SIZES.map(|size| Source::parse(&shape.shader(size)).expect("the text has a shader"));
        for &target in chosen(&TARGETS, |target| target.name()) {
            let [(small, few), (large, many)] = sources.each_ref().map(|source| measure(target, source.shader()));
            let ratio = large.div_duration_f64(small);
            println!("{:10} {:8} {small:10.1?} {large:10.1?} {ratio:6.1}  {few}, {many}", shape.name, target.name());
        }
    }
}

/// The time, and the length of the code or the refusal.
fn measure(target: &dyn Target, shader: &Shader) -> (Duration, String) {
    let start = ThreadTime::now();
    let outcome = target.compile(shader, &mut Stages::default());
    let time = start.elapsed();
    let length = |code: Compilation| code.listing.lines.iter().filter(|line| line.is_instruction()).count().to_string();
    (time, outcome.map_or_else(|refusal| refusal.message, length))
}
