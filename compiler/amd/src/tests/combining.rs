//! What is combined, what must not be, and that random chains of the combined opcodes keep their results.

use expect_test::{Expect, expect};
use fastrand::Rng;

use super::{Kernel, edge_case, listing, seeds, shader};

/// `%1` to `%3` are in VGPRs, `%4` to `%6` in SGPRs, and `%9` is the result.
fn check(body: &str, expected: Expect) {
    check_with_header("", body, expected);
}

fn check_with_header(header: &str, body: &str, expected: Expect) {
    let arguments =
        (1..7).map(|n| format!("32 %{n} = @load_{}_arg_amd (base={n})\n", if n < 4 { "vector" } else { "scalar" }));
    let export = "32x4 %99 = vec4 %9, %9, %9, %9\n@export_amd (%99) (target=0, enabled_channels=1, flags=6)";
    let code = listing(&shader(
        "FRAGMENT",
        header,
        &format!("{}{}\n{export}", arguments.collect::<String>(), body.replace("; ", "\n")),
    ));
    expected.assert_eq(&code.lines().take_while(|line| !line.starts_with("exp")).collect::<Vec<_>>().join("; "));
}

#[test]
fn float_modifiers() {
    check(
        "32 %7 = fabs %1; 32 %8 = fneg %7; 32 %10 = fmul %8, %2; 32 %9 = fsat %10",
        expect!["v_mul_f32_e64 v0, -|v0|, v1 clamp"],
    );
    check(
        "32 %7 = load_const (0x40000000); 32 %8 = fadd %1, %2; 32 %9 = fmul %8, %7",
        expect!["v_add_f32_e64 v0, v0, v1 mul:2"],
    );
    check(
        "32 %7 = load_const (0x40000000); 32 %8 = fadd %1, %2; 32 %9 = fmul %8, %7 // preserve:sz",
        expect!["v_add_f32_e32 v0, v0, v1; v_mul_f32_e32 v0, 2.0, v0"],
    );
    check_with_header(
        "float_controls_execution_mode: 0x00000080",
        "32 %7 = load_const (0x40000000); 32 %8 = fadd %1, %2; 32 %9 = fmul %8, %7",
        expect!["v_add_f32_e32 v0, v0, v1; v_mul_f32_e32 v0, 2.0, v0"],
    );
}

#[test]
fn fusing_spares_what_is_exact() {
    check("32 %8 = fmul %1, %2; 32 %9 = fsub %3, %8", expect!["v_fma_f32 v2, -v0, v1, v2"]);
    check(
        "32 %8 = fmul %1, %2 // exact; 32 %9 = fadd %3, %8",
        expect!["v_mul_f32_e32 v0, v0, v1; v_add_f32_e32 v0, v2, v0"],
    );
    check(
        "32 %8 = fmul %1, %2; 32 %9 = fadd %3, %8 // exact",
        expect!["v_mul_f32_e32 v0, v0, v1; v_add_f32_e32 v0, v2, v0"],
    );
}

#[test]
fn the_header_can_preserve_the_sign_of_zero_for_every_instruction() {
    check_with_header(
        "float_controls_execution_mode: 0x00000002\nsource_blake3: {0x0}",
        "32 %8 = fmul %1, %2; 32 %9 = fadd %3, %8",
        expect!["v_mul_f32_e32 v0, v0, v1; v_add_f32_e32 v0, v2, v0"],
    );
}

#[test]
fn the_constant_bus_carries_two_values() {
    check("32 %9 = ffma %4, %5, %4", expect!["v_fma_f32 v0, s5, s6, s5"]);
    check("32 %9 = ffma %4, %5, %6", expect!["v_mov_b32_e32 v0, s5; v_fma_f32 v0, v0, s6, s7"]);
    check(
        "32 %7 = load_const (0x41000000); 32 %8 = load_const (0x41100000); 32 %9 = ffma %7, %1, %8",
        expect!["s_mov_b32 s0, 0x41000000; v_fmaak_f32 v0, s0, v0, 0x41100000"],
    );
}

#[test]
fn integer_forms() {
    check("32 %8 = ishl %4, %5; 32 %9 = iadd %8, %1", expect!["v_lshl_add_u32 v0, s5, s6, v0"]);
    check(
        "32 %7 = load_const (0x1); 32 %8 = extract_u8 %1, %7; 32 %9 = isub %2, %8",
        expect!["v_sub_nc_u32_sdwa v0, v1, v0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_1"],
    );
    check(
        "1 %7 = ult %1, %2; 32 %8 = b2i32 %7; 32 %9 = iadd %3, %8",
        expect!["v_cmp_lt_u32_e32 vcc, v0, v1; v_add_co_ci_u32_e32 v2, vcc, 0, v2, vcc"],
    );
}

#[test]
fn a_scalar_merged_with_undefined_stays_in_its_sgpr() {
    let arms = "block b1:; 32 %8 = iadd %4, %5; } else {; block b2:; 32 %10 = undefined; }; block b3:";
    check(
        &format!("1 %7 = ult %1, %2; if %7 {{; {arms}; 32 %11 = phi b1: %8, b2: %10; 32 %9 = iadd %11, %3"),
        expect!["s_mov_b64 s[0:1], exec; s_add_u32 s5, s5, s6; s_mov_b64 exec, s[0:1]; v_add_nc_u32_e32 v2, s5, v2"],
    );
}

const UNARY: [&str; 7] = ["inot", "ineg", "iabs", "bit_count", "ufind_msb", "bitfield_reverse", "mov"];
const BINARY: [&str; 14] =
    ["iadd", "iadd", "isub", "imul", "iand", "iand", "ior", "ixor", "ishl", "ushr", "ishr", "umin", "imin", "umax"];
const FLOAT: [&str; 9] = ["fneg", "fneg", "fabs", "fsat", "ffloor", "fadd", "fsub", "fmin", "fmax"];

/// Makes a value from the last one and, at times, an earlier one or a constant.
fn extend_chain(kernel: &mut Kernel, random: &mut Rng, chain: &[String]) -> String {
    let last = &chain[chain.len() - 1];
    let constant = [edge_case(random), 0xff, 0xffff, 8 * random.u64(..4), random.u64(..10)][random.usize(..5)];
    let other = if random.bool() { kernel.number(32, constant) } else { chain[random.usize(..chain.len())].clone() };
    let (a, b) = if random.u8(..4) == 0 { (&other, last) } else { (last, &other) };
    let instruction = match random.u8(..12) {
        0 => format!("{} {last}", UNARY[random.usize(..UNARY.len())]),
        1 => format!("extract_{} {last}, %{}", ["u8", "i8", "u16", "i16"][random.usize(..4)], random.u8(..2)),
        2 | 3 => {
            let mut test =
                kernel.define(1, format!("{} {a}, {b}", ["ieq", "ult", "ige", "bitnz", "bitz"][random.usize(..5)]));
            if random.bool() {
                test = kernel.define(1, format!("inot {test}"));
            }
            if random.bool() { format!("b2i32 {test}") } else { format!("bcsel {test}, {a}, {b}") }
        }
        4 => {
            let small = [a, b].map(|word| kernel.define(32, format!("extract_i8 {word}, %0")));
            let [mut x, y] = small.map(|word| kernel.define(32, format!("i2f32 {word}")));
            x = kernel.define(32, format!("fmul {x}, {y}"));
            for op in [(); 3].map(|()| random.usize(..FLOAT.len())) {
                x = kernel
                    .define(32, if op < 5 { format!("{} {x}", FLOAT[op]) } else { format!("{} {y}, {x}", FLOAT[op]) });
            }
            format!("f2i32 {x}")
        }
        _ => format!("{} {a}, {b}", BINARY[random.usize(..BINARY.len())]),
    };
    kernel.define(32, instruction)
}

#[test]
fn random_chains_keep_their_results() {
    for seed in seeds(40) {
        let (mut random, mut kernel) = (Rng::with_seed(seed), Kernel::new([32, 64][seed as usize % 2], 16));
        for slot in 0..16 {
            let mut chain: Vec<_> = (0..3).map(|_| kernel.input(32, random.usize(..16), random.bool())).collect();
            for _ in 0..4 {
                chain.push(extend_chain(&mut kernel, &mut random, &chain));
            }
            kernel.output(32, &chain[chain.len() - 1], slot);
        }
        kernel.check(seed);
    }
}
