//! Values for one operand that may give an operation a wanted result.
//!
//! No opcode is inverted by a rule of its own. The inverses of the common ones are all tried, and evaluating tells
//! which comes nearest.

use nir_ir::float;
use nir_ir::ops::{AluType, Kind};

use crate::alu;

/// A division, or the high half of a product, has a slope only over a long stride.
const INTEGER_STRIDES: [f64; 2] = [1.0, 65536.0];

type Typed = (AluType, u64);

/// One execution of an operation, and the result that it should have had.
pub(super) struct Step<'a> {
    pub operands: &'a [Typed],
    pub result: Typed,
    pub target: u64,
    /// The result with another value for the operand of that number.
    pub evaluate: &'a dyn Fn(usize, u64) -> Option<u64>,
}

impl Step<'_> {
    /// One of the operands numbered `free`, and a new value for it.
    pub(super) fn best_change(
        &self,
        free: impl Iterator<Item = usize> + Clone,
        random: &mut dyn FnMut() -> u64,
    ) -> Option<(usize, u64)> {
        let mut best = None;
        for index in free.clone() {
            let (ty, current) = self.operands[index];
            for guess in self.guesses(index, random()).into_iter().map(|guess| alu::truncate(guess, ty.bits)) {
                let result =
                    (self.evaluate)(index, guess).filter(|&result| guess != current && result != self.result.1);
                let Some(rank) = result.map(|result| (self.distance(result), random())) else { continue };
                if best.is_none_or(|(best, _)| rank < best) {
                    best = Some((rank, (index, guess)));
                }
            }
        }
        // No one operand can do it, as with `a & b` or `a * b` of two zeros. So one goes ahead, and the other follows later.
        best.map(|(_, change)| change).or_else(|| {
            let options = free.flat_map(|index| {
                let ty = self.operands[index].0;
                [self.target_as(ty), encode(ty, 1.0)].map(|value| (index, alu::truncate(value, ty.bits)))
            });
            options.filter(|&(index, value)| value != self.operands[index].1).min_by_key(|_| random())
        })
    }

    fn distance(&self, result: u64) -> f64 {
        let ty = self.result.0;
        let distance = match ty.kind {
            Kind::Float => decode((ty, result)) - decode((ty, self.target)),
            _ => alu::sign_extend(result.wrapping_sub(self.target), ty.bits) as f64,
        };
        if distance.is_nan() { f64::INFINITY } else { distance.abs() }
    }

    /// The target itself, or if `ty` is another kind of number, its value.
    fn target_as(&self, ty: AluType) -> u64 {
        let involves_floats = ty.kind == Kind::Float || self.result.0.kind == Kind::Float;
        if involves_floats { encode(ty, decode((self.result.0, self.target))) } else { self.target }
    }

    fn guesses(&self, index: usize, random: u64) -> Vec<u64> {
        let (ty, current) = self.operands[index];
        let others = self.operands.iter().enumerate().filter(|&(other, _)| other != index).map(|(_, &other)| other);
        let is_comparison = self.result.0.kind == Kind::Bool;
        // Large integers make long loops, so a bound is passed by little.
        let margin = 1 << (random % 7);
        let mut guesses = Vec::new();
        match ty.kind {
            _ if ty.bits == 1 || ty.kind == Kind::Bool => guesses.push(!current),
            Kind::Float if is_comparison => {
                for other in others.map(decode) {
                    let margin = (other.abs() + 1.0) * margin as f64 / 128.0;
                    guesses.extend([other + margin, other - margin].map(|guess| encode(ty, guess)));
                    // Rounding could undo a tie, so that is the last resort.
                    if guesses.iter().all(|&guess| (self.evaluate)(index, guess) != Some(self.target)) {
                        guesses.push(encode(ty, other));
                    }
                }
            }
            _ if is_comparison => {
                for (_, other) in others {
                    guesses.extend([0, 1, u64::MAX, margin].map(|offset| other.wrapping_add(offset)));
                    // It may test one bit.
                    if guesses.iter().all(|&guess| (self.evaluate)(index, guess) != Some(self.target)) {
                        guesses.push(current ^ 1 << (other % u64::from(ty.bits)));
                    }
                }
            }
            Kind::Float => {
                // A float that becomes an integer is safest from rounding half way to the next.
                let it = decode((self.result.0, self.target));
                let it = if self.result.0.kind == Kind::Float { it } else { it + 0.5_f64.copysign(it) };
                let inverses =
                    [it, -it, it.recip(), it * it, (it * it).recip(), it.log2(), it.exp2(), it.asin(), it.acos()];
                let with_others = others.map(decode).flat_map(|other| [other / it, it.powf(other.recip())]);
                let finite = inverses.into_iter().chain(with_others).filter(|guess| guess.is_finite());
                guesses.extend(
                    finite.map(|guess| encode(ty, guess)).chain(
                        self.along_slope(index, (decode((ty, current)).abs() + 1.0) / 16.0)
                            .filter(|_| self.result.0.kind == Kind::Float),
                    ),
                );
            }
            _ => {
                let (target, wrong) = (self.target, self.target ^ self.result.1);
                guesses.extend([self.target_as(ty), !target, target.wrapping_neg(), current.wrapping_add(margin)]);
                guesses.extend([0, 16, 32].into_iter().flat_map(|shift| [current ^ wrong << shift, target >> shift]));
                guesses.extend(INTEGER_STRIDES.into_iter().filter_map(|stride| self.along_slope(index, stride)));
                for (_, other) in others {
                    let shifts = [other, other.wrapping_mul(8)].map(|shift| shift as u32 % 64);
                    guesses.extend(shifts.map(|shift| current ^ wrong << shift));
                    guesses.extend([target.wrapping_mul(other), target.div_ceil(other.max(1))]);
                }
            }
        }
        guesses
    }

    /// The value that gives the target if the operation is linear in this operand.
    fn along_slope(&self, index: usize, stride: f64) -> Option<u64> {
        let signed = |ty: AluType| if ty.kind == Kind::Uint { AluType { kind: Kind::Int, ..ty } } else { ty };
        let (ty, result_ty) = (signed(self.operands[index].0), signed(self.result.0));
        let (here, result) = (decode((ty, self.operands[index].1)), decode((result_ty, self.result.1)));
        let further = (self.evaluate)(index, alu::truncate(encode(ty, here + stride), ty.bits))?;
        let slope = (decode((result_ty, further)) - result) / stride;
        let guess = here + (decode((result_ty, self.target)) - result) / slope;
        guess.is_finite().then(|| encode(ty, guess))
    }
}

fn decode((ty, value): Typed) -> f64 {
    match ty.kind {
        Kind::Float => float::to_f64(ty.bits, value),
        Kind::Int => alu::sign_extend(value, ty.bits) as f64,
        Kind::Uint | Kind::Bool => value as f64,
    }
}

fn encode(ty: AluType, value: f64) -> u64 {
    if ty.kind == Kind::Float { float::from_f64(ty.bits, value) } else { value.ceil() as i64 as u64 }
}
