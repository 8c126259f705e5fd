use expect_test::expect;

use crate::features::code_actions::quick_fixes;
use crate::features::edits::Edit;
use crate::features::testing::{BRANCHING, apply, with_cursor};

/// Each fix on the line with `new` in place of `old`, and what it makes of that line. None may leave an error.
fn show((old, new): (&str, &str)) -> String {
    let (document, offset) = with_cursor(&BRANCHING.replacen(old, &format!("$0{new}"), 1));
    let fixes = quick_fixes(&document, offset..offset).into_iter().flat_map(|(_, fixes)| fixes);
    let shown = fixes.map(|fix| {
        let text = apply(&document, &[Edit { range: fix.range, text: fix.text }]);
        let left = nir_ir::Source::parse(&text).unwrap().diagnostics();
        assert!(!left.iter().any(|found| found.is_error()), "{text}{left:?}");
        format!("  {}: {}\n", fix.title, text.lines().nth(document.text().byte_to_line(offset)).unwrap().trim())
    });
    format!("{new}\n{}", shown.collect::<String>())
}

#[test]
fn phi_sources() {
    let changes = ["phi b1: %3", "phi b0: %0, b1: %3, b2: %4", "phi b1: %3, b2: %4, b2: %0"];
    let changes = changes.map(|new| show(("phi b1: %3, b2: %4", new)));
    expect![[r#"
        phi b1: %3
          Add `b2: %4`: 32 %5 = phi b1: %3, b2: %4
          Add `b2: %0`: 32 %5 = phi b1: %3, b2: %0
        phi b0: %0, b1: %3, b2: %4
          Remove `b0: %0`: 32 %5 = phi b1: %3, b2: %4
        phi b1: %3, b2: %4, b2: %0
          Remove `b2: %0`: 32 %5 = phi b1: %3, b2: %4
    "#]]
    .assert_eq(&changes.concat());
    let (document, offset) = with_cursor(&BRANCHING.replace("b2: %4", "$0b0: %4"));
    assert_eq!(quick_fixes(&document, offset..offset)[0].1[0].title, "Change to `b2`");
}

#[test]
fn swizzles_and_write_masks() {
    let changes = [
        ("%1.y", "%1"),
        ("%1.y", "%1.w"),
        ("16 %7 = u2u16 %5", "16x2 %7 = u2u16 %0 (0x1)"),
        ("16 %7 = u2u16 %5", "16x3 %7 = u2u16 %1.xy"),
        ("wrmask=x", "wrmask=xy"),
        ("wrmask=x", "wrmask=z"),
    ];
    expect![[r#"
        %1
          Read `%1.x`: 32 %3 = iadd %1.x, %0
          Read `%1.y`: 32 %3 = iadd %1.y, %0
          Read `%1.z`: 32 %3 = iadd %1.z, %0
        %1.w
          Read `%1.x`: 32 %3 = iadd %1.x, %0
          Read `%1.y`: 32 %3 = iadd %1.y, %0
          Read `%1.z`: 32 %3 = iadd %1.z, %0
        16x2 %7 = u2u16 %0 (0x1)
          Read `%0.xx`: 16x2 %7 = u2u16 %0 (0x1).xx
        16x3 %7 = u2u16 %1.xy
          Read `%1`: 16x3 %7 = u2u16 %1
        wrmask=xy
          Change to `x`: @store_deref (%6, %5) (wrmask=x, access=none)
        wrmask=z
          Change to `x`: @store_deref (%6, %5) (wrmask=x, access=none)
    "#]]
    .assert_eq(&changes.map(show).concat());
}

#[test]
fn punctuation() {
    let changes = [
        ("%5) (wrmask", "%5 (wrmask"),
        ("access=none)", "access=none  // a comment"),
        ("(0x00000001)", "(0x00000001"),
        ("%1.y, %0", "%1.y %0"),
        ("if %2 {", "if %2"),
        ("%1.y, %0", "%1.y,, %0"),
    ];
    expect![[r#"
        %5 (wrmask
          Insert `)`: @store_deref (%6, %5) (wrmask=x, access=none)
        access=none  // a comment
          Insert `)`: @store_deref (%6, %5) (wrmask=x, access=none)  // a comment
        (0x00000001
          Insert `)`: 32 %0 = load_const (0x00000001)
        %1.y %0
          Insert `,`: 32 %3 = iadd %1.y, %0
        if %2
          Insert `{`: if %2 {
        %1.y,, %0
    "#]]
    .assert_eq(&changes.map(show).concat());
}

#[test]
fn an_unused_value_goes_and_a_used_one_stays() {
    expect![[r#"
        u2u16
          Remove %7: block b4:
        ineg
    "#]]
    .assert_eq(&[("u2u16", "u2u16"), ("ineg", "ineg")].map(show).concat());
}

/// The titles of the fixes at the cursor, and the errors that each leaves.
fn titles(text: &str) -> String {
    let (document, offset) = with_cursor(text);
    let fixes = quick_fixes(&document, offset..offset).into_iter().flat_map(|(_, fixes)| fixes);
    let shown = fixes.map(|fix| {
        let left = document.edited(fix.range, &fix.text).shader(0).unwrap().errors().count();
        format!("{} ({left})", fix.title)
    });
    format!("{}\n", shown.collect::<Vec<_>>().join(", "))
}

#[test]
fn an_undefined_value_becomes_one_of_the_nearest_that_fit() {
    let changes = [
        ("u2u16 %5", "u2u16 %55"),
        ("(%6, %5)", "(%66, %5)"),
        ("b2: %4", "b2: %44"),
        ("if %2", "if %22"),
        ("ineg %0", "ineg %3"),
        ("ineg %0", "ineg %9 (0x7)"),
    ];
    expect![[r#"
        u2u16 %55
          Change to `%5`: 16 %7 = u2u16 %5
          Change to `%2`: 16 %7 = u2u16 %2
          Change to `%0`: 16 %7 = u2u16 %0
        (%66, %5)
          Change to `%6`: @store_deref (%6, %5) (wrmask=x, access=none)
        b2: %44
          Change to `%4`: 32 %5 = phi b1: %3, b2: %4
          Change to `%0`: 32 %5 = phi b1: %3, b2: %0
        if %22
          Change to `%2`: if %2 {
        ineg %3
          Change to `%0`: 32 %4 = ineg %0
        ineg %9 (0x7)
          Change to `%0`: 32 %4 = ineg %0
    "#]]
    .assert_eq(&changes.map(show).concat());
}

#[test]
fn a_wrong_size_is_mended_on_the_line_that_has_it() {
    let changes = [
        ("32 %0 =", "$016 %0 ="),
        ("32 %0 =", "$064 %0 ="),
        ("32 %0 =", "$032x2 %0 ="),
        ("32 %5 =", "$016 %5 ="),
        ("32 %5 =", "$032x2 %5 ="),
        ("32 %4 = ineg %0", "$016 %4 = @load_shared (%0)"),
        ("32 %4 = ineg %0", "$032x2 %4 = @load_shared (%0)"),
    ];
    expect![[r#"
        Make %0 `32` (0)
        Make %0 `32` (0)
        Make the result `32` (0)
        Make the result `32` (0)
        Make the result `32` (0)
        Make %4 `32` (0)
        Make %4 `32` (0)
    "#]]
    .assert_eq(&changes.map(|(old, new)| titles(&BRANCHING.replacen(old, new, 1))).concat());
}

#[test]
fn no_fix_leaves_an_error_on_its_line() {
    // `ineg` has one source, and a 16-bit constant with these digits is another number.
    assert_eq!(titles(&BRANCHING.replace("ineg %0", "$0inegg %0, %0")), "\n");
    let text = "16 %1 = load_const (0x3c00 = 1.000000)\n32 %2 = undefined\n$032 %3 = fadd %2, %1\n";
    assert_eq!(titles(text), "\n");
}
