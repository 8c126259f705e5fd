use expect_test::expect;

use super::*;
use crate::document::Document;
use crate::features::view;

/// Thread N runs the inner loop N times in each of two outer iterations, and calls `double` in it.
const NESTED: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
decl_function main () (entrypoint)
decl_function double (32)
impl main {
block b0:
32 %0 = load_const (0x00000000)
32 %1 = load_const (0x00000001)
32 %2 = @load_local_invocation_index
loop {
block b1:
32 %3 = phi b0: %0, b9: %7
loop {
block b2:
32 %4 = phi b1: %0, b5: %6
1 %5 = uge %4, %2
if %5 {
block b3:
break
} else {
block b4:
}
block b5:
32 %6 = iadd %4, %1
call double %6
}
block b6:
32 %7 = iadd %3, %1
1 %8 = ult %1, %7
if %8 {
block b7:
break
} else {
block b8:
}
block b9:
}
block b10:
@store_ssbo (%7, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)
block b11:
}
impl double {
block b0:
32 %0 = @load_param (param_idx=0)
32 %1 = iadd %0, %0
block b1:
}
";

fn choice(thread: u64, iterations: &[(usize, u32)]) -> Choice {
    Choice { replay: Replay::of_run(1), thread, iterations: iterations.iter().copied().collect() }
}

fn show(text: &str, choice: Choice) -> String {
    let (document, mut marks) = (Document::new(text), Marks::default());
    marks.set(&document, 0, choice);
    let hints = hints(&document, &view::whole(&document), &marks).into_iter();
    hints.map(|hint| format!("{}  «{}»\n", text[..hint.offset].lines().last().unwrap(), hint.label)).collect()
}

#[test]
fn each_loop_shows_its_own_iteration_and_a_callee_follows() {
    expect![[r#"
        shader: MESA_SHADER_COMPUTE  «thread 3 of 8, on generated inputs»
        32 %2 = @load_local_invocation_index  «= 3»
        loop {  «iteration 2 of 2»
        32 %3 = phi b0: %0, b9: %7  «= 1»
        loop {  «iteration 3 of 4»
        32 %4 = phi b1: %0, b5: %6  «= 2»
        1 %5 = uge %4, %2  «= false»
        if %5 {  «false»
        32 %6 = iadd %4, %1  «= 3»
        32 %7 = iadd %3, %1  «= 2»
        1 %8 = ult %1, %7  «= true»
        if %8 {  «true»
        @store_ssbo (%7, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)  «stores 2»
        32 %0 = @load_param (param_idx=0)  «= 3»
        32 %1 = iadd %0, %0  «= 6»
    "#]]
    .assert_eq(&show(NESTED, choice(3, &[(0, 2), (1, 3)])));
}

#[test]
fn past_its_last_iteration_a_loop_shows_that_and_only_what_ran_in_it() {
    let hints = show(NESTED, choice(1, &[(1, 9)]));
    assert!(hints.contains("«iteration 2 of 2»\n32 %4 = phi b1: %0, b5: %6  «= 1»"), "{hints}");
    assert!(!hints.contains("iadd %4") && !hints.contains("load_param"), "{hints}");
}

#[test]
fn a_file_with_other_line_ends_shows_the_same() {
    assert_eq!(show(&NESTED.replace('\n', "\r\n"), choice(2, &[])), show(NESTED, choice(2, &[])));
}

#[test]
fn what_stops_a_trace_is_said_on_the_first_line() {
    expect![[r#"
        shader: MESA_SHADER_COMPUTE  «no values: the shader has 1 error to mend first: %77 is not defined in this function (line 24)»
    "#]].assert_eq(&show(&NESTED.replace("iadd %4, %1", "iadd %4, %77"), choice(1, &[])));
    expect![[r#"
        shader: MESA_SHADER_COMPUTE  «no values: the run has 8 threads, counting from 0, so there is no thread 99»
    "#]]
    .assert_eq(&show(NESTED, choice(99, &[])));
}

#[test]
fn a_long_trace_says_what_it_leaves_out_and_still_has_the_end() {
    let long = NESTED.replace("1 %8 = ult %1, %7", "32 %9 = load_const (0x00004000)\n1 %8 = ult %9, %7");
    let shader = Document::new(&long.replace("4, 1, 1", "1, 1, 1")).shader(0).unwrap();
    let text = listing::text(&shader, &of(&shader, &choice(0, &[])).unwrap());
    let end: Vec<_> = text.lines().skip(Trace::MAX_STEPS).collect();
    expect![[r#"
        // after 100000 values, only the first iteration of each loop is traced
        @store_ssbo 0x00004001 (16385)  // line 40: @store_ssbo (%7, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)"#]].assert_eq(&end.join("\n"));
}

#[test]
fn a_mark_stays_with_its_shader() {
    let shader =
        |name: &str| format!("shader: MESA_SHADER_COMPUTE\nname: {name}\nimpl main {{\nblock b0:\nblock b1:\n}}\n");
    let [a, b, c] = ["a", "b", "c"].map(shader);
    let (text, size) = (format!("{a}{b}{c}"), a.len());
    let traced_after = |range: std::ops::Range<usize>, new: &str| {
        let (old, mut marks) = (Document::new(&text), Marks::default());
        marks.set(&old, 1, choice(0, &[]));
        let new = old.edited(range.clone(), new);
        marks.follow(&old, &new, range);
        (0..new.entries().len()).find(|&index| marks.get(&new, index).is_some())
    };
    assert_eq!(traced_after(size..size, &a), Some(2), "one is pasted above");
    assert_eq!(traced_after(0..size, ""), Some(0), "the one above is deleted");
    assert_eq!(traced_after(size..2 * size, ""), None, "it is deleted");
    assert_eq!(traced_after(size..size + "shader".len(), "shader"), Some(1), "its first word is typed again");
    assert_eq!(traced_after(0..text.len(), &text.replace("block", "  block")), Some(1), "all is formatted");
    assert_eq!(traced_after(0..text.len(), &format!("{c}{a}{b}{c}")), Some(2), "all is loaded again");
    assert_eq!(traced_after(0..text.len(), &a), None, "another text is loaded");
}
