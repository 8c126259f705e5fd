//! Times every pass on every shape at two sizes: `cargo bench -p nir-benchmark --bench passes -- [PASS | SHAPE]...`.
//!
//! Names narrow the run, which takes minutes. A linear pass has a ratio of 10, and more where the larger shader
//! outgrows the processor's caches. Reading, validating and printing are left out.

use std::time::Duration;

use cpu_time::ThreadTime;
use nir_benchmark::{SHAPES, SIZES, chosen};
use nir_ir::{Shader, Source};
use nir_passes::{Options, PASSES, Pass};

fn main() {
    let passes = chosen(PASSES, |pass| pass.name);
    println!("shape      pass                        {:>10} {:>10}  ratio", SIZES[0], SIZES[1]);
    for shape in chosen(SHAPES, |shape| shape.name) {
        let sources = SIZES.map(|size| Source::parse(&shape.shader(size)).expect("the text has a shader"));
        for pass in &passes {
            let [(small, _), (large, outcome)] = sources.each_ref().map(|source| measure(pass, source.shader()));
            let ratio = large.div_duration_f64(small);
            println!("{:10} {:27} {small:>10.1?} {large:>10.1?} {ratio:6.1}  {outcome}", shape.name, pass.name);
        }
    }
}

fn measure(pass: &Pass, shader: &Shader) -> (Duration, &'static str) {
    let mut shader = shader.clone();
    let start = ThreadTime::now();
    let outcome = match pass.run_unchecked(&mut shader, &Options::default()) {
        Ok(true) => "changed",
        Ok(false) => "unchanged",
        Err(_) => "refused",
    };
    (start.elapsed(), outcome)
}
