//! What a thread computes from the operands of others: ballots, shuffles, reductions and derivatives.

use super::arithmetic::{float_result, float_source, holds};
use super::datum::{Datum, Sources, float_bits};
use super::simd_group::lanes;
use crate::isa::settings::Reduction;
use crate::isa::{LANES, Opcode, Operation, Setting};

/// The result for `lane`, or `None` if the operation does not cross lanes.
pub(super) fn evaluate(operation: &Operation, sources: &Sources, active: u32, lane: usize, halves: u16) -> Option<u64> {
    let quad = lane & !3;
    // A quad agrees on the low bits of a lane operand by or-ing them, whether its threads are active or not.
    let agreed = |quad: usize| (quad..quad + 4).fold(0, |low, lane| low | sources[lane][1].bits as usize & 3);
    let reduce = |mask: u32| {
        let reduction = Reduction::from_bits(operation.get(Setting::Reduction))?;
        let combine = |total, next| Datum { bits: combine(reduction, total, next), halves };
        let total = lanes(active & mask).map(|lane| sources[lane][0]).reduce(combine);
        Some(total.map_or(identity(reduction, halves), |total| total.bits))
    };
    let votes = || lanes(active).filter(|&lane| holds(operation, &sources[lane])).map(|lane| 1 << lane).sum::<u64>();
    let slope = |step: usize| {
        let [near, far] = [lane & !step, lane | step].map(|lane| float_source(operation, &sources[lane], 0));
        float_result(operation, (far - near).into(), halves)
    };
    Some(match operation.opcode {
        Opcode::IntegerBallot | Opcode::FloatBallot => votes(),
        Opcode::IntegerQuadBallot | Opcode::FloatQuadBallot => votes() >> quad & 0xf,
        Opcode::Shuffle => match sources[lane][1].bits as usize & !3 {
            asked if asked < LANES => sources[asked + agreed(asked)][0].bits,
            _ => sources[lane][0].bits,
        },
        Opcode::QuadShuffle => sources[quad + agreed(quad)][0].bits,
        Opcode::QuadShuffleXor => sources[lane ^ agreed(quad)][0].bits,
        Opcode::QuadReduce => reduce(0xf << quad)?,
        Opcode::Reduce => reduce(u32::MAX)?,
        Opcode::ExclusiveScan => reduce((1 << lane) - 1)?,
        Opcode::DerivativeX => slope(1),
        Opcode::DerivativeY => slope(2),
        _ => return None,
    })
}

fn identity(reduction: Reduction, halves: u16) -> u64 {
    let ones = (1 << (16 * halves)) - 1;
    match reduction {
        Reduction::Or | Reduction::Xor | Reduction::Add | Reduction::UnsignedMax | Reduction::FloatAdd => 0,
        Reduction::And | Reduction::UnsignedMin => ones,
        Reduction::SignedMin => ones / 2,
        Reduction::SignedMax => ones / 2 + 1,
        Reduction::FloatMultiply => float_bits(1.0, halves),
        Reduction::FloatMin => float_bits(f64::INFINITY, halves),
        Reduction::FloatMax => float_bits(f64::NEG_INFINITY, halves),
    }
}

fn combine(reduction: Reduction, total: Datum, next: Datum) -> u64 {
    let float =
        |combine: fn(f64, f64) -> f64| float_bits(combine(total.float().into(), next.float().into()), total.halves);
    match reduction {
        Reduction::And => total.bits & next.bits,
        Reduction::Or => total.bits | next.bits,
        Reduction::Xor => total.bits ^ next.bits,
        Reduction::Add => total.bits.wrapping_add(next.bits),
        Reduction::SignedMin => total.signed().min(next.signed()) as u64,
        Reduction::SignedMax => total.signed().max(next.signed()) as u64,
        Reduction::UnsignedMin => total.bits.min(next.bits),
        Reduction::UnsignedMax => total.bits.max(next.bits),
        Reduction::FloatAdd => float(|a, b| a + b),
        Reduction::FloatMultiply => float(|a, b| a * b),
        Reduction::FloatMin => float(f64::min),
        Reduction::FloatMax => float(f64::max),
    }
}
