//! A planted fault must be all that is left: the reduced pair differs, and agrees once the fault is taken out again.

use expect_test::{Expect, expect};
use nir_eval::equiv::{Verdict, compare};
use nir_ir::Source;
use nir_passes::Pass;
use nir_reduce::{Error, Options, Pair, reduce_pair};

use crate::properties::after;
use crate::{code, shader, valid};

fn verdict([first, second]: [&str; 2]) -> Verdict {
    compare(valid(first).shader(), valid(second).shader(), &|| false)
}

/// Reduces `first` against `second` with `right` changed to `wrong`.
fn reduce_planted(first: &Source, second: &Source, [right, wrong]: [&str; 2]) -> Result<Pair, Error> {
    assert!(second.text().contains(right) && !second.text().contains(wrong));
    let pair = reduce_pair([first, &valid(&second.text().replacen(right, wrong, 1))], Options::default())?;
    let ([before, after], log) = (&pair.texts, pair.log(["before", "after"]));
    assert!(matches!(verdict([before, after]), Verdict::Different(_)), "{log}");
    let mended = verdict([before, &after.replace(wrong, right)]);
    assert!(!matches!(mended, Verdict::Different(_)), "{right} became {wrong}: {mended:?}\n{log}");
    Ok(pair)
}

fn check(first: &Source, second: &Source, fault: [&str; 2], expected: Expect) {
    expected.assert_eq(&reduce_planted(first, second, fault).unwrap().texts.map(|text| code(&text)).concat());
}

const LIGHTING: &str = "32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000001)
    32 %2 = load_const (0x00000004)
    32x3 %3 = @load_global_invocation_id
    32 %4 = ishl %3.x, %2
    32x4 %5 = @load_ssbo (%0, %4) (access=readonly, align_mul=16, align_offset=0)
    32x3 %6 = fmul %5.xyz, %5.www
    32 %7 = fdot3 %6, %5.zyx
    32 %8 = fsin %7
    32 %9 = fmax %8, %5.y
    32 %10 = fadd %9, %5.x
    @store_ssbo (%10, %1, %4) (wrmask=x, access=none, align_mul=4, align_offset=0)
    32 %11 = iadd %4, %2
    32x2 %12 = fneg %6.xy
    @store_ssbo (%12, %1, %11) (wrmask=xy, access=none, align_mul=4, align_offset=0)";

#[test]
fn a_wrong_opcode_is_left_with_inputs() {
    let source = shader(LIGHTING);
    check(&source, &source, ["fmax", "fmin"], expect![[r#""#]]);
}

#[test]
fn a_wrong_swizzle_is_left_with_its_vector() {
    let source = shader(LIGHTING);
    let pair = reduce_pair([&source, &valid(&source.text().replace("%9, %5.x", "%9, %5.z"))], Options::default());
    expect![[r#""#]].assert_eq(&pair.unwrap().texts.map(|text| code(&text)).concat());
}

#[test]
fn a_wrong_step_of_a_lowering_is_left_with_the_other_steps() {
    let source = shader(LIGHTING);
    let lowered = after(&source, &[&Pass::LOWER_ALU_TO_SCALAR, &Pass::COPY_PROP, &Pass::OPT_DCE]);
    check(&source, &lowered, ["fadd", "fsub"], expect![[r#""#]]);
}

#[test]
fn a_wrong_store_is_left_with_its_counterpart() {
    let source = shader(LIGHTING);
    let pair = reduce_pair([&source, &valid(&source.text().replace("wrmask=xy", "wrmask=y"))], Options::default());
    expect![[r#""#]].assert_eq(&pair.unwrap().texts.map(|text| code(&text)).concat());
}

#[test]
fn shaders_that_agree_are_refused() {
    let source = shader(LIGHTING);
    assert_eq!(reduce_pair([&source, &source], Options::default()).unwrap_err(), Error::NoDifference);
}

#[test]
fn a_fault_after_heavy_optimization_is_what_remains() {
    let (mut reduced, mut small) = (0, 0);
    for seed in 0..20 {
        let first = valid(&nir_generator::shader(seed));
        let second = after(&first, &[&Pass::INLINE_FUNCTIONS, &Pass::OPTIMIZE]);
        let sums: Vec<&str> = second.text().split_inclusive("= iadd ").filter(|it| it.ends_with("= iadd ")).collect();
        let Some(sum) = fastrand::Rng::with_seed(seed).choice(sums) else { continue };
        let right = &sum[sum.rfind('%').unwrap()..];
        match reduce_planted(&first, &second, [right, &right.replace("iadd", "uadd_carry")]) {
            Ok(pair) => (reduced, small) = (reduced + 1, small + usize::from(pair.progress.instructions <= 40)),
            Err(error) => assert!(matches!(error, Error::NoDifference | Error::Undecided(_)), "seed {seed}: {error}"),
        }
    }
    assert!(reduced >= 10 && 4 * small >= 3 * reduced, "{small} of {reduced} are small");
}
