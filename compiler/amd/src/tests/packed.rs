//! 16-bit vector arithmetic, two components an instruction.

use super::Kernel;

/// Applies each of `steps` to `A`, `B` and `C`, where `R` is the step before, and stores the last result.
/// Gives the packed opcodes that it took.
fn packed(is_float: bool, steps: &[&str]) -> Vec<String> {
    let mut kernel = Kernel::new(32, 32);
    let mut inputs = ["A", "B", "C"].into_iter().enumerate().map(|(slot, name)| {
        let word = kernel.input(32, slot, name == "C");
        // Small positive multiples of a quarter, so that nothing rounds, and no result is a NaN or a zero with a sign.
        let [kept, set] = if is_float { [0x0700_0700, 0x3800_3800] } else { [0xffff_ffff, 0] };
        let [kept, set] = [kept, set].map(|mask| kernel.number(32, mask));
        let word = kernel.define(32, format!("iand {word}, {kept}"));
        let word = kernel.define(32, format!("ior {word}, {set}"));
        (name, kernel.define("16x2", format!("unpack_32_2x16 {word}")))
    });
    let inputs: [_; 3] = std::array::from_fn(|_| inputs.next().unwrap());
    let constants = kernel.define("16x2", "load_const (0x3e00, 0x4100)");
    let counts = kernel.define("32x2", "load_const (0x00000003, 0x00000015)");
    let mut last = String::new();
    for step in steps {
        let step = inputs.iter().fold(step.to_string(), |step, (name, value)| step.replace(name, value));
        last = kernel.define("16x2", step.replace('K', &constants).replace('N', &counts).replace('R', &last));
    }
    let word = kernel.define(32, format!("pack_32_2x16 {last}"));
    kernel.output(32, &word, 0);
    let listing = kernel.check(0).listing.to_string();
    listing.split_whitespace().filter(|word| word.starts_with("v_pk_")).map(String::from).collect()
}

#[test]
fn each_operation_is_one_instruction_whichever_halves_it_reads() {
    let floats = ["fadd", "fmul", "fmin", "fmax"].map(|op| (op, true));
    let integers = ["iadd", "isub", "imul", "imin", "imax", "umin", "umax"];
    let saturating = ["iadd_sat", "isub_sat", "uadd_sat", "usub_sat"];
    for (op, is_float) in integers.into_iter().chain(saturating).map(|op| (op, false)).chain(floats) {
        for operands in ["A, B.yx", "A.yy, C", "K, B.xx", "A, K.yy"] {
            assert_eq!(packed(is_float, &[&format!("{op} {operands}")]).len(), 1, "{op} {operands}");
        }
    }
    for step in ["ishl A.yx, N", "ishr A, N.yx", "ushr A, N.xx", "ineg A.yx"] {
        assert_eq!(packed(false, &[step]).len(), 1, "{step}");
    }
    assert_eq!(packed(false, &["iabs A.yx"]), ["v_pk_sub_u16", "v_pk_max_i16"]);
}

#[test]
fn negations_products_and_saturation_fold() {
    assert_eq!(packed(true, &["fneg A.yx", "fmin R.yx, B"]), ["v_pk_min_f16"]);
    assert_eq!(packed(true, &["fsub A, B", "fabs R.yx"]), ["v_pk_add_f16", "v_pk_max_f16"]);
    assert_eq!(packed(true, &["fmul A.yx, B", "fsub C.yy, R.yx", "fsat R"]), ["v_pk_fma_f16"]);
    assert_eq!(packed(false, &["imul A, B.yx", "iadd R.yx, C"]), ["v_pk_mad_u16"]);
}

#[test]
fn what_would_change_the_result_does_not_fold() {
    assert_eq!(packed(false, &["imul A, B", "uadd_sat R, C"]), ["v_pk_mul_lo_u16", "v_pk_add_u16"]);
    assert_eq!(packed(true, &["fmul! A, B", "fadd R, C"]), ["v_pk_mul_f16", "v_pk_add_f16"]);
    assert_eq!(packed(true, &["fmul A, B", "fsat R.yx"]), ["v_pk_mul_f16", "v_pk_max_f16"]);
}
