//! What each step from text to diagnostics costs, how that grows, and the use-list check's share of validation.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use nir_ir::{Source, validate};
use nir_syntax::{Cache, find_shaders, parse};

/// Runs of arithmetic with an `if` and a phi after every 40 instructions.
fn shader(instructions: usize) -> String {
    let mut text =
        String::from("shader: MESA_SHADER_COMPUTE\nimpl main {\n    block b0:\n    32 %0 = @load_subgroup_id\n");
    let (mut last, mut block) = (0usize, 0);
    while last < instructions {
        for (step, op) in ["iadd", "imul", "ixor", "isub"].repeat(10).into_iter().enumerate() {
            writeln!(text, "    32 %{} = {op} %{last}, %{}", last + 1, last - last * 7 % (step + 1)).unwrap();
            last += 1;
        }
        let [condition, sum, phi] = [1, 2, 3].map(|step| last + step);
        let [then, otherwise, after] = [1, 2, 3].map(|step| block + step);
        writeln!(text, "    1  %{condition} = ult %{last}, %0\n    if %{condition} {{\n        block b{then}:")
            .unwrap();
        writeln!(text, "        32 %{sum} = iadd %{last}, %0\n    }} else {{\n        block b{otherwise}:\n    }}")
            .unwrap();
        writeln!(text, "    block b{after}:\n    32 %{phi} = phi b{then}: %{sum}, b{otherwise}: %{last}").unwrap();
        (last, block) = (phi, after);
    }
    text + "}\n"
}

/// The quickest of several runs, in seconds.
fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..15).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    println!(
        "nanoseconds an instruction\n{:>8} {:>6} {:>6} {:>6} {:>7} {:>9} {:>6}  use lists",
        "size", "find", "parse", "read", "reread", "validate", "lint"
    );
    for size in [2_000, 50_000, 500_000] {
        let (text, cache) = (shader(size), Cache::default());
        let found = find_shaders(&text).next().unwrap();
        let source = Source::read(text.clone(), &found, &cache);
        assert!(source.diagnostics().iter().all(|found| !found.is_error()));

        let find = time(|| find_shaders(&text).count());
        let parse = time(|| parse(&text, &found.prefix, &cache));
        let read = time(|| Source::read(text.clone(), &found, &cache)) - parse;
        let mut edited = Some(Source::read(text.clone(), &found, &cache));
        let reread = time(|| edited = edited.take().map(|source| source.edited(0..1, "s", &found, &cache)));
        let validation = time(|| validate(source.shader()));
        let use_lists = time(|| source.shader().bodies().all(|(_, body)| body.has_sound_use_lists()));
        let lint = time(|| source.diagnostics()) - (validation - use_lists);
        let [find, parse, read, reread, validate, lint] =
            [find, parse, read, reread, validation, lint].map(|seconds| seconds * 1e9 / size as f64);
        let share = 100.0 * use_lists / validation;
        println!(
            "{size:>8} {find:>6.0} {parse:>6.0} {read:>6.0} {reread:>7.0} {validate:>9.0} {lint:>6.0}  {share:.0}% of validation"
        );
    }
}
