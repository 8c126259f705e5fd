//! Subgroup operations against the interpreter, in both wave sizes, with all lanes on and with some.

use nir_ir::Index;
use nir_ir::attribute::SwizzleMask;

use super::Kernel;

/// `body` gets a divergent value of `bits` bits, and returns values with their sizes.
fn check(bits: u8, is_partial: &[bool], body: impl Fn(&mut Kernel, &str) -> Vec<(u8, String)>) {
    for (wave, &is_partial) in
        [32, 64].into_iter().flat_map(|wave| is_partial.iter().map(move |partial| (wave, partial)))
    {
        let mut kernel = Kernel::new(wave, 64);
        let (value, bystander) = (kernel.input(bits, 0, false), kernel.input(32, 1, false));
        let is_on = if is_partial { kernel.input(1, 2, false) } else { kernel.number(1, 1) };
        kernel.brace(format!("if {is_on} {{"));
        for (slot, (bits, result)) in body(&mut kernel, &value).into_iter().enumerate() {
            kernel.output(bits, &result, slot);
        }
        kernel.brace("} else {");
        kernel.output(32, &bystander, 0);
        kernel.brace("}");
        kernel.check(wave.into());
    }
}

fn reductions(kernel: &mut Kernel, bits: u8, value: &str, op: &str) -> Vec<(u8, String)> {
    let clusters = [0, 1, 4, 16, 32].map(|size| format!("@reduce ({value}) (reduction_op={op}, cluster_size={size})"));
    let scans = ["inclusive", "exclusive"].map(|kind| format!("@{kind}_scan ({value}) (reduction_op={op})"));
    clusters.iter().chain(&scans).map(|instruction| (bits, kernel.define(bits, instruction))).collect()
}

#[test]
fn integer_reductions_and_scans() {
    let cases = [
        (1, "iand ior ixor"),
        (8, "iadd imin umax"),
        (16, "imul imax umin"),
        (32, "iadd imul imin umin iand ixor"),
        (64, "iadd imul imax ior"),
    ];
    for (bits, op) in cases.into_iter().flat_map(|(bits, ops)| ops.split(' ').map(move |op| (bits, op))) {
        check(bits, &[false, true], |kernel, value| reductions(kernel, bits, value, op));
    }
}

#[test]
fn float_reductions_and_scans() {
    for (bits, op) in [(16, "fmin"), (32, "fadd"), (32, "fmax"), (64, "fadd")] {
        check(8, &[true], |kernel, byte| {
            let value = kernel.define(bits, format!("u2f{bits} {byte}"));
            reductions(kernel, bits, &value, op)
        });
    }
}

#[test]
fn a_sum_of_negative_zeros_is_negative_unless_it_is_empty() {
    check(8, &[false, true], |kernel, byte| {
        let (positive, sign) = (kernel.define(32, format!("u2f32 {byte}")), kernel.number(32, 1 << 31));
        let zero = kernel.define(32, format!("iand {positive}, {sign}"));
        let value = kernel.define(32, format!("ior {zero}, {sign}"));
        reductions(kernel, 32, &value, "fadd")
    });
}

#[test]
fn votes_and_ballots() {
    check(1, &[false, true], |kernel, flag| {
        let (mask, lane) =
            (kernel.define("32x4", format!("@ballot ({flag})")), kernel.define(32, "@load_subgroup_invocation"));
        let of_flag =
            ["vote_any", "vote_all", "vote_ieq", "read_first_invocation"].map(|name| (1, format!("@{name} ({flag})")));
        let of_mask = ["bit_count_reduce", "bit_count_inclusive", "bit_count_exclusive", "find_lsb", "find_msb"];
        let of_mask = of_mask.map(|name| (32, format!("@ballot_{name} ({mask})")));
        let others = [
            (1, "@elect".into()),
            (32, "@first_invocation".into()),
            (64, format!("@ballot ({flag})")),
            (64, "@load_subgroup_lt_mask".into()),
            (1, format!("@inverse_ballot ({mask})")),
            (1, format!("@ballot_bitfield_extract ({mask}, {lane})")),
        ];
        of_flag
            .into_iter()
            .chain(of_mask)
            .chain(others)
            .map(|(bits, instruction)| (bits, kernel.define(bits, instruction)))
            .collect()
    });
}

#[test]
fn shuffles() {
    for bits in [1, 16, 32, 64] {
        check(bits, &[false], |kernel, value| {
            let (random, last) = (kernel.input(32, 3, false), kernel.number(32, (kernel.wave - 1).into()));
            let lane = kernel.define(32, format!("iand {random}, {last}"));
            let unary = ["horizontal", "vertical", "diagonal"].map(|way| format!("@quad_swap_{way} ({value})"));
            let binary =
                [("shuffle", &lane[..]), ("shuffle_xor", &last), ("read_invocation", &last), ("quad_broadcast", "%1")];
            let binary = binary.map(|(name, lane)| format!("@{name} ({value}, {lane})"));
            unary.iter().chain(&binary).map(|instruction| (bits, kernel.define(bits, instruction))).collect()
        });
    }
}

#[test]
fn quad_votes() {
    check(1, &[false, true], |kernel, flag| {
        ["any", "all"].map(|kind| (1, kernel.define(1, format!("@quad_vote_{kind} ({flag})")))).into()
    });
}

#[test]
fn shifts_within_a_row_bring_in_zeros() {
    let mut kernel = Kernel::new(32, 32);
    for (slot, distance) in [2, -2].into_iter().enumerate() {
        let shifted = kernel.define(32, format!("@dpp16_shift_amd (%2) (base={distance})"));
        kernel.output(32, &shifted, slot);
    }
    let outputs = kernel.emulate();
    assert_eq!([13, 14, 17, 18].map(|lane| &outputs[lane][..2]), [[15, 11], [0, 12], [19, 0], [20, 16]]);
}

/// Every third lane is off. The others swizzle their number plus one, and a value that all lanes share.
#[test]
fn swizzles_read_their_lane_or_zero() {
    let mut random = fastrand::Rng::with_seed(0);
    let masked = |and, or, xor| ("masked", SwizzleMask::Masked { and, or, xor });
    let mut masks: Vec<_> = [1, 5, 7, 8, 15, 16, 21].map(|xor| masked(31, 0, xor)).into();
    masks.extend([masked(28, 0, 2), masked(24, 3, 0), masked(15, 0, 0), masked(0, 31, 0)]);
    masks.extend([[0, 0, 1, 1], [3, 0, 2, 1]].map(|lanes| ("quad", SwizzleMask::Quad(lanes))));
    masks.extend(
        (0..11).map(|_| masked(random.u8(..32) | random.u8(..32), random.u8(..32) & random.u8(..32), random.u8(..32))),
    );
    for (wave, masks) in [32, 64].into_iter().cycle().zip(masks.chunks(8)) {
        let mut kernel = Kernel::new(wave, 64);
        let (own, three) = (kernel.define(32, "iadd %2, %1"), kernel.number(32, 3));
        let remainder = kernel.define(32, format!("umod %2, {three}"));
        let is_on = kernel.define(1, format!("ine {remainder}, %0"));
        kernel.brace(format!("if {is_on} {{"));
        for (slot, (kind, mask)) in masks.iter().enumerate() {
            for (half, value) in [&own, &three].into_iter().enumerate() {
                let indices = format!("{}, fetch_inactive=0", Index::swizzle_mask(*mask));
                let result = kernel.define(32, format!("@{kind}_swizzle_amd ({value}) ({indices})"));
                kernel.output(32, &result, 2 * slot + half);
            }
        }
        kernel.brace("} else {");
        kernel.brace("}");
        let outputs = kernel.emulate();
        for lane in (0..64).filter(|lane| lane % 3 != 0) {
            for ((_, mask), results) in masks.iter().zip(outputs[lane as usize].chunks(2)) {
                let origin = mask.source_lane(lane);
                assert_eq!(results, if origin % 3 == 0 { [0, 0] } else { [origin + 1, 3] }, "lane {lane} of {mask:?}");
            }
        }
    }
}
