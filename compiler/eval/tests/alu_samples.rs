//! Compares the evaluator, bit for bit, with samples of Mesa 23.3's constant folding.

use std::collections::BTreeSet;

use nir_eval::alu::{Source, evaluate};
use nir_ir::ops::AluOp::{self, *};
use nir_ir::{Shape, float};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus/alu.tsv");

/// Reads `bits:hex,hex`.
fn value(text: &str) -> (u8, Vec<u64>) {
    let (bits, components) = text.split_once(':').unwrap();
    (bits.parse().unwrap(), components.split(',').map(|digits| u64::from_str_radix(digits, 16).unwrap()).collect())
}

/// Whether this is one of the deliberate differences that `docs/internals/opcodes.md` explains.
fn is_explained(op: AluOp, sources: &[Source], ours: &[u64], mesa: &[u64]) -> bool {
    let (first, last) = (sources[0].components[0], sources[sources.len() - 1].components[0]);
    let bits = sources[sources.len() - 1].bits;
    let wrapped = |value| [value & Shape::scalar(bits).mask()];
    match op {
        iadd_sat | uadd_sat => mesa == wrapped(first.wrapping_add(last)),
        isub_sat => mesa == wrapped(first.wrapping_sub(last)),
        uadd_carry => bits < 32 && mesa == [0],
        unpack_half_2x16 | unpack_half_2x16_flush_to_zero | unpack_snorm_2x16 | unpack_unorm_2x16 => {
            mesa == [ours[0], 0]
        }
        udot_2x16_uadd_sat | udot_4x8_uadd_sat => last >= 1 << 31,
        b32fcsel_mdg => mesa == wrapped(float::to_f64(bits, ours[0]) as i64 as u64),
        ufind_msb_rev => bits != 32,
        pack_uvec4_to_uint => sources[0].components.iter().any(|&component| component > 0xff),
        imadsh_mix16 => evaluate(op, (32, 1), &[sources[1], sources[0], sources[2]]).is_some_and(|it| *it == *mesa),
        _ => false,
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_is_matched_or_explained() {
    let samples = std::fs::read_to_string(SAMPLES).unwrap();
    let (mut exact, mut explained, mut wrong) = (0, Vec::new(), Vec::new());
    for line in samples.lines().skip(1) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let op = AluOp::from_name(words[0]).unwrap();
        let mut values: Vec<_> = words[1..].iter().map(|text| value(text)).collect();
        let (bits, mesa) = values.pop().unwrap();
        let sources: Vec<_> = values.iter().map(|(bits, components)| Source { bits: *bits, components }).collect();
        match evaluate(op, (bits, mesa.len() as u8), &sources) {
            Some(ours) if *ours == *mesa => exact += 1,
            Some(ours) if is_explained(op, &sources, &ours, &mesa) => explained.push(op),
            ours => wrong.push(format!("{line}, but we give {ours:x?}")),
        }
    }
    let total = exact + explained.len() + wrong.len();
    println!("{exact} of {total} samples are exact. Explained: {:?}", BTreeSet::from_iter(&explained));
    assert!(exact > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
