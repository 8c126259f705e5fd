//! The number that a value's bits stand for. NIR's values have no type, so it is what their instruction makes them as.

use nir_ir::ops::{AluOp, Intrinsic, Kind};
use nir_ir::{Body, Op, Value, float};

/// The floats that are written without an exponent. Bits without a type are taken for a float in a wider range.
const PLAIN: std::ops::Range<f64> = 1e-4..1e7;
const LIKELY_FLOATS: std::ops::Range<f64> = 1e-9..1e9;

/// `None` if the instruction only passes bits on.
pub fn kind_of(body: &Body, value: Value) -> Option<Kind> {
    match body.op(value) {
        _ if body.shape(value).bits == 1 => Some(Kind::Bool),
        Op::Alu(op, _) if only_moves_bits(*op) => None,
        Op::Alu(op, _) => Some(op.signature().output.ty.kind),
        Op::Tex(tex) => Some(tex.result.kind),
        Op::Intrinsic(Intrinsic::load_deref, _) => {
            Some(body.op(body.sources(value).next()?).deref()?.ty.scalar()?.kind)
        }
        Op::Intrinsic(_, indices) => indices.dest_type().known()?.kind,
        _ => None,
    }
}

/// These are declared with a type, but have that of their sources.
fn only_moves_bits(op: AluOp) -> bool {
    op.is_vec() || op == AluOp::mov || selects(op) || op == AluOp::fcsel
}

/// Whether it gives source 1 if source 0 is true, and else source 2.
pub(crate) fn selects(op: AluOp) -> bool {
    matches!(op, AluOp::bcsel | AluOp::b8csel | AluOp::b16csel | AluOp::b32csel)
}

/// One component of `value` as "0.82", "-3" or "true". Where the instruction gives no type, it is the likelier one.
pub fn spell(body: &Body, value: Value, component: u64) -> String {
    let shape = body.shape(value);
    let (as_float, as_integer) = (float::to_f64(shape.bits, component), shape.signed(component));
    let is_float = shape.bits >= 16
        && match kind_of(body, value) {
            Some(kind) => kind == Kind::Float,
            // Small negative integers have the bits of a NaN too.
            None if as_float.is_nan() => as_integer.unsigned_abs() >= 1 << (shape.bits / 2),
            None if shape.bits == 16 => PLAIN.contains(&as_float.abs()),
            None => {
                as_float.is_infinite() || LIKELY_FLOATS.contains(&as_float.abs()) || component == 1 << (shape.bits - 1)
            }
        };
    let is_plain = as_float == 0.0 || PLAIN.contains(&as_float.abs());
    match (is_float, shape.bits, kind_of(body, value)) {
        (true, 64, _) if is_plain => format!("{as_float:?}"),
        (true, 64, _) => format!("{as_float:e}"),
        (true, ..) if is_plain => format!("{:?}", as_float as f32),
        (true, ..) => format!("{:e}", as_float as f32),
        (_, _, Some(Kind::Bool)) => (component != 0).to_string(),
        (_, _, Some(Kind::Uint)) => component.to_string(),
        _ => as_integer.to_string(),
    }
}
