//! What each ALU opcode computes, bit for bit. The interpreter, constant folding and hover all ask here.
//!
//! A component is a `u64`, zero-extended from its bit size. True has all of its bits set, so a 1-bit true is 1.
//! Where releases disagree on a meaning, the newest holds. Arithmetic gives one NaN, positive and quiet, on any host.

mod arithmetic;
mod bitwise;
mod compare;
mod controls;
mod convert;
mod float_arithmetic;
mod format;
mod lane;
mod packed;
mod rounding;
#[cfg(test)]
mod tests;
mod undefined;
mod vector;

use nir_ir::ops::{AluOp, AluOperand, AluSignature, Kind};
use smallvec::SmallVec;

pub use controls::FloatControls;
use lane::Lane;
pub(crate) use lane::{sign_extend, truncate};

/// The components of a result.
pub type Components = SmallVec<[u64; 4]>;

/// The value of a source, after its swizzle. Components beyond those that the opcode reads are ignored.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub bits: u8,
    pub components: &'a [u64],
}

/// The value of `op` for a `result` of `(bits, components)`, under the default float controls.
///
/// `None` if the meaning is not known, or if the sizes fit no signature. A derivative ([`AluOp::is_derivative`])
/// is that of a constant: a caller whose sources vary across the quad must work it out by itself.
pub fn evaluate(op: AluOp, result: (u8, u8), sources: &[Source]) -> Option<Components> {
    evaluate_with(FloatControls::default(), op, result, sources)
}

/// Like [`evaluate`], under a shader's float controls.
pub fn evaluate_with(controls: FloatControls, op: AluOp, result: (u8, u8), sources: &[Source]) -> Option<Components> {
    let signature = op.signatures().iter().find(|signature| fits(signature, result, sources))?;
    let (bits, count) = result;
    let per_component = signature.output.components == 0 && signature.inputs.iter().any(|input| input.components == 0);
    let mut components = Components::new();
    for index in 0..usize::from(count) {
        let lane = Lane { sources, index, bits, controls };
        let value = if per_component { scalar(op, &lane) } else { vector::evaluate(op, &lane) };
        components.push(truncate(value?, bits));
    }
    Some(components)
}

/// Whether some component of the result is open, so that a correct compiler or GPU may give another value than
/// [`evaluate`] does: a division by zero, a conversion out of range, a bit field outside its word.
pub fn is_undefined(op: AluOp, result: (u8, u8), sources: &[Source]) -> bool {
    let (bits, count) = result;
    let controls = FloatControls::default();
    (0..usize::from(count)).any(|index| undefined::is_undefined(op, &Lane { sources, index, bits, controls }))
}

/// One component of an opcode that treats each by itself. Bits above the result's size may hold anything.
fn scalar(op: AluOp, lane: &Lane) -> Option<u64> {
    arithmetic::evaluate(op, lane)
        .or_else(|| bitwise::evaluate(op, lane))
        .or_else(|| float_arithmetic::evaluate(op, lane))
        .or_else(|| compare::evaluate(op, lane))
        .or_else(|| convert::evaluate(op, lane))
        .or_else(|| packed::evaluate(op, lane))
}

fn fits(signature: &AluSignature, (bits, count): (u8, u8), sources: &[Source]) -> bool {
    let mut shared_bits = None;
    let mut size_fits = |operand: &AluOperand, bits: u8| match (operand.ty.bits, bits) {
        (0, 1 | 8) if operand.ty.kind == Kind::Float => false,
        (0, 1 | 8 | 16 | 32 | 64) => *shared_bits.get_or_insert(bits) == bits,
        (fixed, _) => fixed != 0 && fixed == bits,
    };
    let width = |operand: &AluOperand| if operand.components == 0 { count } else { operand.components };
    size_fits(&signature.output, bits)
        && width(&signature.output) == count
        && signature.inputs.len() == sources.len()
        && signature.inputs.iter().zip(sources).all(|(input, source)| {
            size_fits(input, source.bits) && source.components.len() >= usize::from(width(input))
        })
}
