//! Counts the tests that `reduce` takes on every shape at three sizes: `cargo bench -p nir-benchmark --bench reduce -- [SHAPE]...`.
//!
//! It fails if a result is not the minimum, if 2,000 instructions take over 500 tests, or if the count outgrows the size.

use std::process::ExitCode;

use nir_benchmark::{SHAPES, chosen};
use nir_ir::Source;
use nir_reduce::{Options, Progress};

const SIZES: [usize; 3] = [500, 2_000, 8_000];
const MOST_TESTS: usize = 500;
/// Opcodes that no shape has.
const PLANTED: [&str; 3] = [" = uadd_sat ", " = usub_sat ", " = umul_high "];

/// What a candidate must have, and the fewest instructions that can have it.
struct Goal {
    name: &'static str,
    holds: fn(&Source) -> bool,
    minimum: usize,
}

const GOALS: [Goal; 2] = [
    // Three instructions and a constant.
    Goal { name: "scattered", holds: |source| PLANTED.iter().all(|it| source.text().contains(it)), minimum: 4 },
    // An input, one instruction, a store and a constant.
    Goal { name: "chain", holds: has_chain, minimum: 4 },
];

/// Whether a planted instruction is fed by an input, and feeds the last store. No link between them can just become a constant.
fn has_chain(source: &Source) -> bool {
    let is_fed_by = |needle: &str, feeder: &[&str]| {
        let last = source.lines().filter(|line| line.content.contains(needle)).last();
        let slice = last.and_then(|line| nir_reduce::slice(source, line.index).ok());
        slice.is_some_and(|slice| feeder.iter().any(|it| slice.text.contains(it)))
    };
    is_fed_by("@store_ssbo", &PLANTED[1..2]) && is_fed_by(PLANTED[1], &["@load_ssbo", "@load_local", "@load_push"])
}

/// Changes the arithmetic at each quarter of the text.
fn plant(text: &str) -> String {
    let opcodes = [" = iadd ", " = ixor ", " = imul "];
    let mut places: Vec<usize> = opcodes.iter().flat_map(|it| text.match_indices(it)).map(|(at, _)| at).collect();
    places.sort_unstable();
    let mut planted = text.to_owned();
    for (index, opcode) in PLANTED.iter().enumerate().rev() {
        let at = places[(index + 1) * places.len() / (PLANTED.len() + 1)];
        planted.replace_range(at..at + opcodes[0].len(), opcode);
    }
    planted
}

fn main() -> ExitCode {
    let (mut is_met, mut most_tests) = (true, [0; GOALS.len()]);
    println!("shape      goal       tests (instructions left of) at each size");
    for shape in chosen(SHAPES, |shape| shape.name) {
        let sources = SIZES.map(|size| Source::parse(&plant(&shape.shader(size))).expect("the text has a shader"));
        for (goal, most) in GOALS.iter().zip(&mut most_tests) {
            let results = sources.each_ref().map(|source| {
                let reduced = nir_reduce::reduce(source, &|it| (goal.holds)(it.source), Options::default());
                let reduced = reduced.expect("the goal holds at first");
                if reduced.progress.instructions > goal.minimum {
                    eprintln!("{}", reduced.text);
                }
                reduced.progress
            });
            let [small, usual, large] = results.map(|result| result.tests);
            let is_good = results.iter().all(|result| result.instructions <= goal.minimum)
                && usual <= MOST_TESTS
                && large <= small * SIZES[2] / SIZES[0];
            let cell = |it: Progress| format!("{:5} ({:2} of {:4})", it.tests, it.instructions, it.original);
            let verdict = if is_good { "" } else { "  FAILS" };
            println!("{:10} {:10} {}{verdict}", shape.name, goal.name, results.map(cell).concat());
            is_met &= is_good;
            *most = large.max(*most);
        }
    }
    for (goal, most) in GOALS.iter().zip(most_tests) {
        println!("{}: at most {most} tests at {} instructions", goal.name, SIZES[2]);
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
