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
    check(
        &source,
        &source,
        ["fmax", "fmin"],
        expect![[r#"
            impl main {
            32 %13 = load_const (0x00000000 = 0.000000)
            32 %8 = @load_push_constant (%13) (base=0, range=4)
            32 %5 = @load_push_constant (%13) (base=8, range=4)
            32 %9 = fmax %8, %5
            @store_ssbo (%9, %13, %13) (wrmask=x, align_mul=4, align_offset=0)
            }
            impl main {
            32 %13 = load_const (0x00000000 = 0.000000)
            32 %8 = @load_push_constant (%13) (base=0, range=4)
            32 %5 = @load_push_constant (%13) (base=8, range=4)
            32 %9 = fmin %8, %5
            @store_ssbo (%9, %13, %13) (wrmask=x, align_mul=4, align_offset=0)
            }
        "#]],
    );
}

#[test]
fn a_wrong_swizzle_is_left_with_its_vector() {
    let source = shader(LIGHTING);
    let pair = reduce_pair([&source, &valid(&source.text().replace("%9, %5.x", "%9, %5.z"))], Options::default());
    expect![[r#"
        impl main {
        32 %1 = load_const (0x00000001)
        32 %4 = load_const (0x00000000 = 0.000000)
        32x4 %5 = load_const (0x3f2b6af0, 0x3e825bd5, 0x3f1cd5de, 0x3ee2df82) = (0.669600, 0.254607, 0.612638, 0.443111)
        32 %9 = load_const (0x3ec3bb8c = 0.382290)
        32 %10 = fadd %9, %5.x
        @store_ssbo (%10, %1, %4) (wrmask=x, access=none, align_mul=4, align_offset=0)
        }
        impl main {
        32 %1 = load_const (0x00000001)
        32 %4 = load_const (0x00000000 = 0.000000)
        32x4 %5 = load_const (0x3f2b6af0, 0x3e825bd5, 0x3f1cd5de, 0x3ee2df82) = (0.669600, 0.254607, 0.612638, 0.443111)
        32 %9 = load_const (0x3ec3bb8c = 0.382290)
        32 %10 = fadd %9, %5.z
        @store_ssbo (%10, %1, %4) (wrmask=x, access=none, align_mul=4, align_offset=0)
        }
    "#]]
    .assert_eq(&pair.unwrap().texts.map(|text| code(&text)).concat());
}

#[test]
fn a_wrong_step_of_a_lowering_is_left_with_the_other_steps() {
    let source = shader(LIGHTING);
    let steps = "32 %20 = fmul %6.x, %5.z\n32 %21 = ffma %6.y, %5.y, %20\n32 %7 = ffma %6.z, %5.x, %21";
    check(
        &source,
        &shader(&LIGHTING.replace("32 %7 = fdot3 %6, %5.zyx", steps)),
        ["%20 = fmul", "%20 = fadd"],
        expect![[r#"
            impl main {
            32x3 %6 = load_const (0x3e97ea11, 0x3de70dc4, 0x3e8afdbc) = (0.296708, 0.112819, 0.271467)
            32x3 %5 = load_const (0x3f1cd5de, 0x3e825bd5, 0x3f2b6af0) = (0.612638, 0.254607, 0.669600)
            32 %7 = fdot3 %6, %5
            32 %22 = load_const (0x00000000 = 0.000000)
            @store_ssbo (%7, %22, %22) (wrmask=x, align_mul=4, align_offset=0)
            }
            impl main {
            32 %6 = load_const (0x3e8afdbc = 0.271467)
            32 %5 = load_const (0x3f2b6af0 = 0.669600)
            32 %22 = load_const (0x3de70dc4 = 0.112819)
            32 %23 = load_const (0x3e825bd5 = 0.254607)
            32 %24 = load_const (0x3e97ea11 = 0.296708)
            32 %25 = load_const (0x3f1cd5de = 0.612638)
            32 %20 = fadd %24, %25
            32 %21 = ffma %22, %23, %20
            32 %7 = ffma %6, %5, %21
            32 %26 = load_const (0x00000000 = 0.000000)
            @store_ssbo (%7, %26, %26) (wrmask=x, align_mul=4, align_offset=0)
            }
        "#]],
    );
}

#[test]
fn a_wrong_store_is_left_with_its_counterpart() {
    let source = shader(LIGHTING);
    let pair = reduce_pair([&source, &valid(&source.text().replace("wrmask=xy", "wrmask=y"))], Options::default());
    expect![[r#"
        impl main {
        32 %1 = load_const (0x00000001)
        32 %11 = load_const (0x00000004 = 0.000000)
        32x2 %12 = load_const (0xbe97ea11, 0xbde70dc4) = (-0.296708, -0.112819) = (-1097340399, -1108931132) = (3197626897, 3186036164)
        @store_ssbo (%12, %1, %11) (wrmask=xy, access=none, align_mul=4, align_offset=0)
        }
        impl main {
        32 %1 = load_const (0x00000001)
        32 %11 = load_const (0x00000004 = 0.000000)
        32x2 %12 = load_const (0xbe97ea11, 0xbde70dc4) = (-0.296708, -0.112819) = (-1097340399, -1108931132) = (3197626897, 3186036164)
        @store_ssbo (%12, %1, %11) (wrmask=y, access=none, align_mul=4, align_offset=0)
        }
    "#]].assert_eq(&pair.unwrap().texts.map(|text| code(&text)).concat());
}

#[test]
fn a_step_that_changed_nothing_on_these_inputs_stays() {
    let version = |clamp: &str| shader(&LIGHTING.replace("32 %8 = fsin %7", clamp));
    let first = version("32 %20 = load_const (0x3f800000)\n32 %21 = fmax %7, %0\n32 %8 = fmin %21, %20");
    check(
        &first,
        &version("32 %8 = fsat %7"),
        ["fsat", "fabs"],
        expect![[r#"
        impl main {
        32 %7 = load_const (0x3ff0f590 = 1.882494)
        32 %0 = load_const (0x00000000 = 0.000000)
        32 %21 = fmax %7, %0
        32 %20 = load_const (0x3f800000 = 1.000000)
        32 %8 = fmin %21, %20
        @store_ssbo (%8, %0, %0) (wrmask=x, align_mul=4, align_offset=0)
        }
        impl main {
        32 %7 = load_const (0x3ff0f590 = 1.882494)
        32 %8 = fabs %7
        32 %22 = load_const (0x00000000 = 0.000000)
        @store_ssbo (%8, %22, %22) (wrmask=x, align_mul=4, align_offset=0)
        }
    "#]],
    );
}

#[test]
fn a_fault_in_many_places_is_left_in_one() {
    let source = shader(&LIGHTING.replace("fmax", "fadd"));
    let pair = reduce_pair([&source, &valid(&source.text().replace("fadd", "fsub"))], Options::default()).unwrap();
    assert_eq!((pair.progress.instructions, pair.texts[0].replace("fadd", "fsub")), (10, pair.texts[1].clone()));
}

#[test]
fn shaders_that_agree_are_refused() {
    let source = shader(LIGHTING);
    assert_eq!(reduce_pair([&source, &source], Options::default()).unwrap_err(), Error::NoDifference);
}

#[test]
fn a_fault_after_heavy_optimization_is_what_remains() {
    let (mut reduced, mut small) = (0, 0);
    for seed in 0..10 {
        let first = valid(&nir_generator::shader(seed));
        let second = after(&first, &[&Pass::INLINE_FUNCTIONS, &Pass::OPTIMIZE]);
        // A wrong `iadd` would often make a loop endless, which is slow to find out.
        let is_fit = |words: &[&str]| ["ixor", "ior", "imul", "isub", "umax", "imin"].contains(&words[2]);
        let words: Vec<&str> = second.text().split_whitespace().collect();
        for place in fastrand::Rng::with_seed(seed).choose_multiple(words.windows(3).filter(|it| is_fit(it)), 3) {
            let (right, wrong) = (place.join(" "), format!("{} = usub_sat", place[0]));
            match reduce_planted(&first, &second, [&right, &wrong]) {
                Ok(pair) => (reduced, small) = (reduced + 1, small + usize::from(pair.progress.instructions <= 40)),
                Err(error) => assert!(matches!(error, Error::NoDifference | Error::Undecided(_)), "{seed}: {error}"),
            }
        }
    }
    // Where a sum was regrouped, all of it is left.
    assert!(reduced >= 8 && 2 * small >= reduced, "{small} of {reduced} are small");
}
