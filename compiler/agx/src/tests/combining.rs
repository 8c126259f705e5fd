//! What is fused and what must not be, shown on preloaded registers.

use expect_test::{Expect, expect};

use super::{code, shader};

/// `%1`, `%2` and `%3` arrive in `r1` to `r3`, and `%9` leaves in `r4`.
fn check(body: &str, expected: Expect) {
    let arguments: String =
        (1..4).map(|index| format!("32 %{index} = @load_exported_agx (base={})\n", 2 * index)).collect();
    expected.assert_eq(&code(&shader("FRAGMENT", "", &format!("{arguments}{body}\n@export_agx (%9) (base=8)"))));
}

#[test]
fn float_modifiers_and_saturation() {
    let body =
        "32 %4 = fabs %1\n32 %5 = fneg %4\n32 %6 = load_const (0x3f000000)\n32 %7 = ffma %5, %6, %2\n32 %9 = fsat %7";
    check(
        body,
        expect![[r#"
        main:
        fmadd32.sat r4, r1.abs.neg, 0.5, r2
    "#]],
    );
}

#[test]
fn a_product_is_fused_unless_it_is_exact() {
    check(
        "32 %4 = fmul %1, %2\n32 %9 = fsub %3, %4",
        expect![[r#"
        main:
        fmadd32 r4, r1.neg, r2, r3
    "#]],
    );
    check(
        "32 %4 = fmul %1, %2 // exact\n32 %9 = fadd %4, %3",
        expect![[r#"
        main:
        fmul32 r0, r1, r2
        fadd32 r4, r0, r3
    "#]],
    );
}

#[test]
fn narrowing_folds_into_a_result_but_not_into_a_source() {
    check(
        "32 %4 = fmul %1, %2\n16 %5 = f2f16 %4\n32 %6 = f2f32 %5\n32 %9 = frcp %6",
        expect![[r#"
        main:
        fmul32 r0l, r1, r2
        rcp r4, r0l
    "#]],
    );
}

#[test]
fn a_maximum_orders_zeros_only_when_asked_to() {
    check(
        "32 %9 = fmax %1, %2",
        expect![[r#"
        main:
        fcmpsel gtn, r4, r1, r2, r1, r2
    "#]],
    );
    check(
        "32 %9 = fmax %1, %2 // preserve:sz",
        expect![[r#"
        main:
        fcmpsel gtn, r0, r1, r2, r1, r2
        icmpsel sgt, r3, r1, r2, r1, r2
        fcmpsel eq, r4, r1, r2, r3, r0
    "#]],
    );
}

#[test]
fn the_header_can_ask_for_signed_zeros() {
    let body = "32 %1 = @load_exported_agx (base=2)\n32 %2 = @load_exported_agx (base=4)\n32 %9 = fmax %1, %2";
    let text = shader(
        "FRAGMENT",
        "source_sha1: {0x0}\nfloat_controls_execution_mode: 0x00000080",
        &format!("{body}\n@export_agx (%9) (base=8)"),
    );
    assert!(code(&text).contains("icmpsel sgt"));
}

#[test]
fn comparisons_go_into_selects() {
    check(
        "1 %4 = flt %1, %2\n1 %5 = inot %4\n32 %6 = @load_preamble (base=20)\n32 %9 = bcsel %5, %6, %3",
        expect![[r#"
            main:
            fcmpsel lt, r4, r1, r2, r3, u10
        "#]],
    );
}

#[test]
fn shifts_and_products_go_into_sums() {
    check(
        "32 %4 = load_const (0x3)\n32 %5 = ishl %1, %4\n32 %6 = imul %2, %3\n32 %9 = isub %6, %5",
        expect![[r#"
        main:
        imsub r4, r2, r3, r1, lsl 3
    "#]],
    );
    check(
        "32 %4 = load_const (0x5)\n32 %5 = ishl %1, %4\n32 %9 = iadd %5, %2",
        expect![[r#"
        main:
        bfi r0, 0, r1, 5
        iadd r4, r0, r2
    "#]],
    );
}

#[test]
fn a_shift_is_masked_once() {
    check(
        "32 %9 = ishl %1, %2",
        expect![[r#"
        main:
        and r0, r2, 31
        bfi r4, 0, r1, r0
    "#]],
    );
    check(
        "32 %4 = load_const (0xf)\n32 %5 = iand %2, %4\n32 %9 = ushr %1, %5",
        expect![[r#"
        main:
        and r0, r2, 15
        bfeil r4, 0, r1, r0
    "#]],
    );
}

#[test]
fn large_constants_are_uploaded_as_uniforms() {
    let body = "32 %4 = load_const (0xfffffff0)\n32 %5 = iadd %4, %1\n32 %6 = iand %5, %4
                32 %7 = load_const (0x3fff)\n32 %8 = iand %2, %7\n32 %9 = ixor %6, %8";
    check(
        body,
        expect![[r#"
            .uniform u8, 0xfffffff0
            .uniform u9, 0x3fff
            main:
            iadd r0, u8, r1
            and r0, r0, u8
            and r1, r2, u9
            xor r4, r0, r1
        "#]],
    );
}

#[test]
fn a_load_is_not_hoisted_past_the_wait_for_another() {
    let load = |index| format!("@load_agx (%4, {index}) (access=none, base=0, format=r32_uint, sign_extend=0)");
    let body = format!(
        "64 %4 = @load_preamble (base=4)\n32 %5 = {}\n32 %6 = fmul %5, %5\n32 %7 = inot %2\n32 %8 = {}\n32 %9 = fmul %6, %8",
        load("%1"),
        load("%7")
    );
    check(
        &body,
        expect![[r#"
            main:
            device_load 0, i32, x, r0, u2_u3, r1, unsigned
            wait 0
            fmul32 r0, r0, r0
            not r1, r2
            device_load 0, i32, x, r1, u2_u3, r1, unsigned
            wait 0
            fmul32 r4, r0, r1
        "#]],
    );
}
