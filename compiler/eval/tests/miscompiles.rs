//! Plants one fault in a shader at a time, and counts how many `equiv` finds.

use std::collections::BTreeMap;

use fastrand::Rng;
use nir_eval::equiv::{Verdict, compare};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::{Body, Builder, Cursor, Instr, Op, Shader, Source};

const CONFUSIONS: [[AluOp; 2]; 9] = [
    [fadd, fmul],
    [iadd, isub],
    [imul, iand],
    [ior, ixor],
    [ishl, ushr],
    [fmin, fmax],
    [flt, fge],
    [ieq, ine],
    [ult, uge],
];

/// A wrong opcode, swapped operands, a lost store or an inverted branch, if `instr` can have one.
fn spoil(body: &mut Body, instr: Instr) -> Option<()> {
    match *body.op(instr) {
        Op::Alu(bcsel | ffma, _) => body.edit_srcs(instr, |srcs| srcs.swap(1, 2)),
        Op::Alu(op, flags) => {
            let pair = CONFUSIONS.iter().find(|pair| pair.contains(&op))?;
            body[instr].op = Op::Alu(pair[usize::from(pair[0] == op)], flags);
        }
        Op::Intrinsic(intrinsic, _) if intrinsic.name().starts_with("store_") => body.remove(instr),
        Op::If => {
            let condition = body.source(instr, 0);
            let inverse = Builder::at(Cursor::Before(instr), body).alu(inot, [condition]);
            body.set_value(body.src(instr, 0), inverse);
        }
        _ => return None,
    }
    Some(())
}

/// Whether a random fault is found. `None` if there is no place for one.
fn finds_fault(shader: &Shader, rng: &mut Rng) -> Option<bool> {
    let mut spoiled = shader.clone();
    let body = spoiled.functions[shader.entry_point()?].body.as_mut()?;
    let needed = nir_ir::analysis::needed(body, |_| false);
    let mut candidates: Vec<_> = body.instrs().filter(|&instr| needed.contains(instr)).collect();
    rng.shuffle(&mut candidates);
    candidates.into_iter().find_map(|instr| spoil(body, instr))?;
    Some(matches!(compare(shader, &spoiled, &|| false), Verdict::Different(_)))
}

#[test]
fn in_generated_shaders() {
    let mut rng = Rng::with_seed(1);
    let sources = (0..16).map(|seed| Source::parse(&nir_generator::shader(seed)).unwrap());
    let found = sources.filter(|source| finds_fault(source.shader(), &mut rng).unwrap()).count();
    // Much of a random shader is overwritten or never reached.
    assert!(found >= 6, "{found}");
}

#[test]
#[ignore = "needs ../shared"]
fn in_mesas_optimized_shaders() {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus/dumps/mesa-26.2");
    let entries = |folder: std::path::PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries(corpus.into()).flat_map(entries).collect();
    paths.sort();
    let (mut rng, mut tally) = (Rng::with_seed(1), BTreeMap::<&str, [usize; 2]>::new());
    for path in paths {
        let source = Source::parse(&std::fs::read_to_string(&path).unwrap()).unwrap();
        if let Some(is_found) = finds_fault(source.shader(), &mut rng) {
            let [found, planted] =
                tally.entry(source.shader().header.stage().map_or("?", |stage| stage.name())).or_default();
            (*found, *planted) = (*found + usize::from(is_found), *planted + 1);
        }
    }
    println!("found and planted: {tally:?}");
    let [found, planted] = [0, 1].map(|column| tally.values().map(|counts| counts[column]).sum::<usize>());
    println!("{found} of {planted} planted faults are found");
    assert!(found * 10 >= planted * 7, "{found} of {planted}");
}
