//! The values that a check gives to the variables: all of them, or edges and random ones.

use fastrand::Rng;
use nir_ir::ops::Kind;
use nir_ir::{Shape, float};
use rustc_hash::FxHashSet;

use super::program::Input;
use super::rounding::format;
use crate::rule::Literal;

/// Where bytes, words and the fractions of floats end.
const BOUNDARIES: [u8; 12] = [7, 8, 15, 16, 31, 32, 23, 24, 11, 53, 63, 64];
/// How many of a rule's constants are combined with each other.
const MOST_COMBINED: usize = 4;
/// How often a random value is drawn before an edge that meets the conditions takes its place.
const MOST_DRAWS: usize = 8;

/// Every value that `input` may have, if there are at most `limit` to sift.
pub(super) fn all(input: &Input, limit: u64) -> Option<Vec<u64>> {
    let last = Shape::scalar(input.bits).mask();
    let values = input.pair.map(Vec::from).or_else(|| (last < limit).then(|| (0..=last).collect()))?;
    Some(values.into_iter().filter(|&value| input.admits(value)).collect())
}

/// The values of `input` at which rules tend to fail, the simplest first.
pub(super) fn edges(input: &Input, literals: &[Literal]) -> Vec<u64> {
    let bits = input.bits;
    let candidates = match (input.pair, input.kind) {
        (Some(pair), _) => pair.into(),
        (_, Kind::Float) => [float_edges(bits, literals), integer_edges(bits, &[])].concat(),
        _ if bits >= 16 => [integer_edges(bits, literals), float_edges(bits, &[])].concat(),
        _ => integer_edges(bits, literals),
    };
    let mut seen = FxHashSet::default();
    let edges = candidates.into_iter().map(|value| value & Shape::scalar(bits).mask());
    edges.filter(|&value| input.admits(value) && seen.insert(value)).collect()
}

fn with_neighbours(value: u64) -> [u64; 3] {
    [value, value.wrapping_sub(1), value.wrapping_add(1)]
}

fn integer_edges(bits: u8, literals: &[Literal]) -> Vec<u64> {
    let (lowest, size) = (1_u64 << (bits - 1), u64::from(bits));
    let mut edges = vec![0, 1, 2, u64::MAX, lowest, lowest - 1, 3, u64::MAX - 1, size - 1, size];
    let mut constants = Vec::new();
    for literal in literals {
        let number = match *literal {
            Literal::Int(value) => value as u64,
            Literal::Float(value) => value as i128 as u64,
        };
        constants.extend((!constants.contains(&number)).then_some(number));
    }
    edges.extend(constants.iter().copied().flat_map(with_neighbours));
    edges.extend([lowest + 1, 4, 5, 4_u64.wrapping_neg()]);
    let powers = BOUNDARIES.iter().map(|&power| u64::from(power)).chain(constants.iter().copied());
    let powers: Vec<u64> = powers.filter(|&power| power < size).map(|power| 1 << power).collect();
    edges.extend(powers.iter().copied().flat_map(with_neighbours));
    edges.extend(constants.iter().chain(&powers).flat_map(|value| with_neighbours(value.wrapping_neg())));
    for &a in constants.iter().take(MOST_COMBINED) {
        for &b in constants.iter().take(MOST_COMBINED) {
            edges.extend([
                a.wrapping_add(b),
                a.wrapping_sub(b),
                a.wrapping_mul(b),
                a ^ b,
                a << (b % 64),
                a >> (b % 64),
            ]);
        }
    }
    edges.extend((0..size).flat_map(|power| [1 << power, u64::MAX << power]));
    edges
}

fn float_edges(bits: u8, literals: &[Literal]) -> Vec<u64> {
    let encode = |value| float::from_f64(bits, value);
    let (sign, infinity, smallest_normal) = (1 << (bits - 1), encode(f64::INFINITY), 1 << format(bits).0);
    let mut edges =
        [0.0, 1.0, -1.0, -0.0, f64::NAN, f64::INFINITY, 2.0, 0.5, -f64::INFINITY, -2.5].map(encode).to_vec();
    let constants = literals.iter().flat_map(|literal| match *literal {
        Literal::Int(value) => [value as u64, encode(value as f64)],
        Literal::Float(value) => [encode(value), encode(value.recip())],
    });
    let constants: Vec<u64> = constants.collect();
    edges.extend(&constants);
    let plain = [1, infinity - 1, encode(0.1), encode(3.0), encode(1.5)];
    let powers = [0, -1, -14, -24, format(bits).0].into_iter().chain(BOUNDARIES.map(i32::from));
    let boundaries =
        powers.map(|power| encode(2_f64.powi(power))).chain([smallest_normal, encode(65504.0), encode(65520.0)]);
    let around = constants.iter().copied().chain(boundaries).flat_map(with_neighbours);
    edges.extend(plain.into_iter().chain(around).flat_map(|value| [value, value ^ sign]));
    edges
}

/// Draws a value for each input. Each has at least one edge.
pub(super) fn draw(inputs: &[Input], edges: &[Vec<u64>], rng: &mut Rng, row: &mut Vec<u64>) {
    row.clear();
    // With many inputs, a choice for each by itself would hardly ever make them all moderate.
    let common = rng.bool().then(|| rng.u8(..4));
    for (input, edges) in inputs.iter().zip(edges) {
        let edge = edges[rng.usize(..edges.len())];
        let mask = Shape::scalar(input.bits).mask();
        let draws = std::iter::repeat_with(|| {
            let style = common.unwrap_or_else(|| rng.u8(..6));
            mask & match style {
                0..4 if input.kind == Kind::Float => draw_float(input.bits, style, rng),
                0..4 => draw_integer(input.bits, style, rng),
                4 if !row.is_empty() => near(row[rng.usize(..row.len())], input.bits, rng),
                _ => edge,
            }
        });
        let tries = if input.pair.is_some() { 0 } else { MOST_DRAWS };
        let value = draws.take(tries).find(|&value| input.admits(value));
        row.push(value.unwrap_or(edge));
    }
}

fn draw_integer(bits: u8, style: u8, rng: &mut Rng) -> u64 {
    match style {
        0 => rng.u64(..),
        1 => rng.i64(-8..72) as u64,
        2 => (rng.i64(..) >> (63 - rng.u8(..bits))) as u64,
        _ => {
            let (run, shift) = (u64::MAX >> (63 - rng.u8(..bits)), rng.u8(..bits));
            [run << shift, !(run << shift), run & rng.u64(..) << shift, run ^ run >> 1 | 1 << shift][rng.usize(..4)]
        }
    }
}

fn draw_float(bits: u8, style: u8, rng: &mut Rng) -> u64 {
    let number = match style {
        0 => return rng.u64(..),
        1 => f64::from(rng.i8(-16..=16)) / 4.0,
        2 => rng.f64() * 4.0 - 2.0,
        _ => (rng.f64() * 2.0 - 1.0) * 2_f64.powi(rng.i32(-16..36)),
    };
    float::from_f64(bits, number)
}

/// A value that is equal to `other`, or nearly, or its negation.
fn near(other: u64, bits: u8, rng: &mut Rng) -> u64 {
    let [same, below, above] = with_neighbours(other);
    [same, below, above, !other, other.wrapping_neg(), other ^ 1 << (bits - 1), other ^ 1 << rng.u8(..bits)]
        [rng.usize(..7)]
}
