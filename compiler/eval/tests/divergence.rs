//! Checks the divergence analysis against the interpreter, and against Mesa's own marks.

use nir_eval::Dispatch;
use nir_ir::analysis::Divergence;
use nir_ir::ops::Intrinsic;
use nir_ir::{Builder, Cursor, Op, Shader, Source};

fn result(shader: &Shader, seed: u64) -> Dispatch {
    let mut dispatch = Dispatch { groups: nir_generator::GROUPS, buffers: nir_generator::buffers(seed) };
    nir_eval::run(shader, &mut dispatch).unwrap();
    dispatch
}

#[test]
fn a_uniform_source_may_be_read_from_any_lane() {
    let mut replaced = 0;
    for seed in 0..30 {
        let source = Source::parse(&nir_generator::shader(seed)).unwrap();
        let (shader, mut changed) = (source.shader(), source.shader().clone());
        for ((_, body), copy) in shader.bodies().zip(changed.bodies_mut()) {
            let divergence = Divergence::new(shader, body);
            let users = body.instrs().filter(|&instr| matches!(body.op(instr), Op::Alu(..) | Op::If));
            for src in users.flat_map(|instr| body.srcs(instr)).filter(|&src| !divergence.is_divergent_use(body, src)) {
                let (value, mut builder) = (body[src].value, Builder::at(Cursor::Before(body.user(src)), copy));
                let first = builder.push_intrinsic(Intrinsic::read_first_invocation, body[value].def, &[value], []);
                copy.set_value(src, first);
                replaced += 1;
            }
        }
        assert!(result(&changed, seed) == result(shader, seed), "seed {seed}");
    }
    assert!(replaced > 1000, "{replaced}");
}

#[test]
#[ignore = "needs ../shared"]
fn mesas_marks() {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus/dumps");
    let entries = |folder: std::path::PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut marked, mut agreed) = (0, 0);
    // Only where a disagreement starts: the values that follow from it would drown it.
    let mut origins = std::collections::BTreeMap::<_, usize>::new();
    for path in entries(corpus.into()).flat_map(entries).flat_map(entries) {
        let source = Source::parse(&std::fs::read_to_string(&path).unwrap()).unwrap();
        for (_, body) in source.shader().bodies() {
            // What is added after Mesa's analysis gets a default mark, which gives itself away on a constant.
            if body
                .instrs()
                .any(|it| matches!(body.op(it), Op::Const(_) | Op::Undef) && body[it].divergent == Some(true))
            {
                continue;
            }
            let divergence = Divergence::new(source.shader(), body);
            let differs =
                |value: nir_ir::Value| body[value].divergent.is_some_and(|mark| mark != divergence.is_divergent(value));
            for value in body.instrs().filter(|&value| body[value].divergent.is_some()) {
                (marked, agreed) = (marked + 1, agreed + usize::from(!differs(value)));
                if differs(value) && !body.sources(value).any(differs) {
                    let ours = if divergence.is_divergent(value) { "div" } else { "con" };
                    *origins.entry(format!("{ours} {}", body.op(value).name())).or_default() += 1;
                }
            }
        }
    }
    println!("{agreed} of {marked} marks agree. Ours, where they first differ: {origins:?}");
    assert!(agreed * 10 >= marked * 9);
}
