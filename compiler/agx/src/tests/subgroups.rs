//! Subgroup operations against the interpreter, with all threads and with only some.

use super::{BYTES_PER_THREAD, THREADS, Writer, check, compile, dispatch, kernel, random_dispatch, run_both};

/// `operation` is given a value of `bits`, and gives its result and the size of that.
fn check_operation(bits: u8, also_masked: bool, operation: impl Fn(&mut Writer, &str) -> (u8, String)) {
    for is_masked in [false, true].into_iter().filter(|&is_masked| also_masked || !is_masked) {
        let mut nir = Writer::new();
        let (value, takes_part) = (nir.load(bits, 0), nir.load(1, 1));
        if is_masked {
            nir.control(&format!("if {takes_part} {{"));
        }
        let (bits, result) = operation(&mut nir, &value);
        nir.store(bits, &result, 0);
        if is_masked {
            nir.control("} else {");
            nir.control("}");
        }
        check(&kernel(&nir.text), random_dispatch(bits.into()));
    }
}

/// `$` in `instruction` stands for the value.
fn check_instruction(bits: u8, result_bits: u8, also_masked: bool, instruction: &str) {
    check_operation(bits, also_masked, |nir, value| {
        (result_bits, nir.value(result_bits, &instruction.replace('$', value)))
    });
}

#[test]
fn integer_reductions_and_scans() {
    for op in ["iadd", "imin", "imax", "umin", "umax", "iand", "ior", "ixor"] {
        let is_bitwise = matches!(op, "iand" | "ior" | "ixor");
        for bits in [1, 8, 16, 32, 64].into_iter().filter(|bits| is_bitwise || (8..64).contains(bits)) {
            for scan in ["inclusive_scan", "exclusive_scan"] {
                check_instruction(bits, bits, true, &format!("@{scan} ($) (reduction_op={op})"));
            }
            for cluster in if bits == 32 { &[0, 1, 2, 4, 8, 16, 32][..] } else { &[0, 2] } {
                check_instruction(
                    bits,
                    bits,
                    true,
                    &format!("@reduce ($) (reduction_op={op}, cluster_size={cluster})"),
                );
            }
        }
    }
}

#[test]
fn float_reductions_and_scans() {
    for (op, bits) in [("fadd", 32), ("fmin", 16), ("fmin", 32), ("fmax", 16), ("fmax", 32)] {
        for (name, cluster) in [("inclusive_scan", ""), ("exclusive_scan", ""), ("reduce", ", cluster_size=8")] {
            // Sums of bytes are exact in any order.
            check_operation(8, true, |nir, byte| {
                let value = nir.value(bits, &format!("i2f{bits} {byte}"));
                (bits, nir.value(bits, &format!("@{name} ({value}) (reduction_op={op}{cluster})")))
            });
        }
    }
}

#[test]
fn reductions_that_the_hardware_lacks() {
    for (op, bits) in [("imul", 8), ("imul", 32), ("iadd", 64), ("imin", 64)] {
        for (name, cluster) in [("inclusive_scan", ""), ("exclusive_scan", ""), ("reduce", ", cluster_size=8")] {
            check_instruction(bits, bits, true, &format!("@{name} ($) (reduction_op={op}{cluster})"));
        }
    }
}

#[test]
fn sums_of_negative_zeros_are_negative_but_an_empty_sum_is_not() {
    for (scan, first) in [("exclusive_scan", 0.0), ("inclusive_scan", -0.0), ("reduce", -0.0_f32)] {
        let cluster = if scan == "reduce" { ", cluster_size=8" } else { "" };
        let text = kernel(&format!(
            "32 %10 = @load_ssbo (%0, %3)\n32 %11 = @{scan} (%10) (reduction_op=fadd{cluster})\n@store_ssbo (%11, %1, %3)"
        ));
        let zeros = (-0.0_f32).to_le_bytes().repeat(THREADS * BYTES_PER_THREAD / 4);
        let [emulated, interpreted] = run_both(&text, &compile(&text), dispatch(zeros));
        assert_eq!(emulated.buffers[&1][..4], first.to_le_bytes());
        assert!(emulated == interpreted, "{scan}");
    }
}

#[test]
fn votes_and_ballots() {
    for instruction in
        ["@vote_any ($)", "@vote_all ($)", "@quad_vote_any ($)", "@quad_vote_all ($)", "@elect", "@vote_ieq ($)"]
    {
        check_instruction(1, 1, true, instruction);
    }
    for instruction in
        ["@ballot ($)", "@first_invocation", "@last_invocation", "@load_subgroup_id", "@load_num_subgroups"]
    {
        check_instruction(1, 32, true, instruction);
    }
    for relation in ["eq", "ge", "gt", "le", "lt"] {
        check_instruction(1, 32, false, &format!("@load_subgroup_{relation}_mask"));
    }
    for question in ["bit_count_reduce", "bit_count_inclusive", "bit_count_exclusive", "find_lsb", "find_msb"] {
        check_operation(1, true, |nir, condition| {
            let lanes = nir.value("32x4", &format!("@ballot ({condition})"));
            (32, nir.value(32, &format!("@ballot_{question} ({lanes})")))
        });
    }
    check_operation(64, true, |nir, value| {
        let first = nir.value(64, &format!("@read_first_invocation ({value})"));
        (1, nir.value(1, &format!("@vote_ieq ({first})")))
    });
}

#[test]
fn exchanges_between_threads() {
    for bits in [1, 8, 16, 32, 64] {
        check_instruction(bits, bits, true, "@read_first_invocation ($)");
        for instruction in [
            "@read_invocation ($, %1)",
            "@quad_broadcast ($, %1)",
            "@quad_swap_horizontal ($)",
            "@quad_swap_vertical ($)",
            "@quad_swap_diagonal ($)",
            "@shuffle_xor ($, %1)",
            "@rotate ($, %1) (cluster_size=8)",
        ] {
            check_instruction(bits, bits, false, instruction);
        }
        check_operation(bits, false, |nir, value| {
            let (any, last) = (nir.load(32, 2), nir.constant(32, 31));
            let lane = nir.value(32, &format!("iand {any}, {last}"));
            (bits, nir.value(bits, &format!("@shuffle ({value}, {lane})")))
        });
    }
}

/// The registers of masked threads hold garbage, which the hardware would take for lane numbers.
#[test]
fn a_shuffle_among_some_threads() {
    check_operation(32, true, |nir, value| {
        let (all, lower) = (nir.constant(1, 1), nir.value(32, "@load_subgroup_le_mask"));
        let (active, own) = (nir.value(32, &format!("@ballot ({all})")), nir.value(32, "@load_subgroup_invocation"));
        let first = nir.value(32, &format!("find_lsb {active}"));
        let up_to_here = nir.value(32, &format!("iand {active}, {lower}"));
        let half = nir.value(32, &format!("ushr {own}, %1"));
        let ones = nir.value(32, &format!("bfm {half}, %0"));
        let far_below = nir.value(32, &format!("iand {up_to_here}, {ones}"));
        let nearest = nir.value(32, &format!("ufind_msb {far_below}"));
        let lane = nir.value(32, &format!("imax {nearest}, {first}"));
        (32, nir.value(32, &format!("@shuffle ({value}, {lane})")))
    });
}
