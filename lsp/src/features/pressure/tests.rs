use expect_test::{Expect, expect};

use super::*;
use crate::document::Document;

const SUM: &str = include_str!("../../../../examples/sum.nir");
const STORE: &str = "(wrmask=x, access=none, align_mul=4, align_offset=0)";

fn compute(header: &str, body: &str) -> Shader {
    let text = format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 2, 2\n{header}decl_function main () (entrypoint)\n\
         impl main {{\n{}}}\n",
        body.replace("STORE", STORE)
    );
    Document::new(&text).shader(0).unwrap()
}

/// Expects the level after each instruction.
fn check(header: &str, body: &str, expected: Expect) {
    let Ok(levels) = Levels::new(&compute(header, body)) else { panic!("the shader is refused") };
    expected.assert_eq(&levels.0.iter().map(|level| level.brief()).collect::<Vec<_>>().join(", "));
}

#[test]
fn each_word_of_a_vector_lives_until_its_own_last_use() {
    let body = "32x3 %0 = @load_local_invocation_id\n32 %1 = iadd %0.x, %0.y\n32 %2 = imul %1, %0.z\n\
                32 %3 = load_const (0x00000000)\n@store_ssbo (%2, %3, %3) STORE\n";
    check("", body, expect!["3v 0s, 2v 0s, 1v 0s, 1v 0s, 0v 0s"]);
}

#[test]
fn sizes_count_in_words() {
    let body = "32x3 %0 = @load_local_invocation_id\n16x2 %1 = u2u16 %0.xy\n32 %2 = pack_32_2x16 %1\n64 %3 = u2u64 %2\n\
                32x3 %4 = @load_workgroup_id\n32 %5 = mov %4.x\n@store_ssbo (%3, %5, %5) STORE\n";
    check("", body, expect!["2v 0s, 1v 0s, 1v 0s, 2v 0s, 2v 1s, 2v 1s, 0v 0s"]);
}

#[test]
fn a_divergent_boolean_is_a_mask_as_wide_as_the_subgroup() {
    let body = "32x3 %0 = @load_local_invocation_id\n1 %1 = ieq %0.x, %0.y\n32 %2 = b2i32 %1\n\
                @store_ssbo (%2, %2, %2) STORE\n";
    check("", body, expect!["2v 0s, 0v 2s, 1v 0s, 0v 0s"]);
    check("max_subgroup_size: 32\n", body, expect!["2v 0s, 0v 1s, 1v 0s, 0v 0s"]);
}

#[test]
fn mesas_mark_of_divergence_counts() {
    let body = "MARK 32 %0 = @load_subgroup_id\n@store_ssbo (%0, %0, %0) STORE\n";
    check("", &body.replace("MARK", "con"), expect!["0v 1s, 0v 0s"]);
    check("", &body.replace("MARK", "div"), expect!["1v 0s, 0v 0s"]);
}

/// `%1` is needed again in the next iteration. Threads leave the loop with different sums, so `%7` is a vector.
#[test]
fn a_loop_keeps_values_beyond_their_last_use() {
    let shader = Document::new(SUM).shader(0).unwrap();
    let line = SUM.lines().position(|line| line.contains("%10 = ")).unwrap();
    let (Ok(levels), Ok(live)) = (Levels::new(&shader), live_at(&shader, line)) else { panic!("it is refused") };
    expect![[r#"
        sum.nir:20: the peak is 2 vector and 3 scalar registers
        sum.nir:31: 4 values are live, in 2 vector and 2 scalar registers
          value  size  class   words  def  last use  until  instruction
          %1     32    vector      1   10        39     39  mov %0.x
          %7     32    vector      1   19        40     40  phi b0: %2 (0x0), b4: %12
          %6     32    scalar      1   18        35     35  phi b0: %2 (0x0), b4: %14
          %10    32    scalar      1   31        32     32  @load_ssbo (%2 (0x0), %9) (access=readonly, align_mul=4,…
    "#]]
    .assert_eq(&levels.report("sum.nir", &live));
}

#[test]
fn a_bar_is_full_only_at_a_peak_that_matters() {
    let levels =
        |vectors: &[usize]| Levels(vectors.iter().map(|&vector| Level { vector, ..Level::default() }).collect());
    let bars = |vectors| levels(vectors).bars().into_iter().map(|bar| bar.text).collect::<Vec<_>>();
    assert_eq!(bars(&[0, 8]), ["        0v   0s", "███     8v   0s"]);
    assert_eq!(bars(&[1, 96]), ["▏       1v   0s", "██████ 96v   0s"]);
}

#[test]
fn what_is_not_whole_or_not_valid_has_no_pressure() {
    for text in ["32 %1 = iadd %0, %0\n".into(), SUM.replace("imul %10, %10", "imul %10, %99")] {
        assert!(Levels::new(&Document::new(&text).shader(0).unwrap()).is_err(), "{text}");
    }
}

#[test]
fn the_values_that_are_listed_add_up_to_each_level() {
    for text in [SUM, include_str!("../../../../tests/e2e/aco/gfx1030.log")] {
        let shader = Document::new(text).shader(0).unwrap();
        let Ok(levels) = Levels::new(&shader) else { panic!("the shader is refused") };
        for level in levels.0 {
            let Ok(live) = live_at(&shader, level.line) else { panic!("line {} is refused", level.line) };
            let words: u32 = live.values.iter().map(|value| value.words).sum();
            assert_eq!(words as usize, level.vector + level.scalar, "line {}", level.line);
        }
    }
}
