//! The number that a value's bits stand for. NIR's values have no type, so it is what their instruction makes them as.

use nir_ir::ops::{AluOp, Intrinsic, Kind};
use nir_ir::{Body, Op, Shape, Value, float};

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

/// A component of `bits` bits as "0.82", "-3" or "true". Without a `kind`, it is the likelier of float and integer.
pub(crate) fn spell(component: u64, bits: u8, kind: Option<Kind>) -> String {
    let (as_float, as_integer) = (float::to_f64(bits, component), Shape::scalar(bits).signed(component));
    match kind.unwrap_or_else(|| if looks_like_float(component, bits) { Kind::Float } else { Kind::Int }) {
        Kind::Float if bits >= 16 => match (as_float == 0.0 || PLAIN.contains(&as_float.abs()), bits) {
            (true, 64) => format!("{as_float:?}"),
            (true, _) => format!("{:?}", as_float as f32),
            (false, 64) => format!("{as_float:e}"),
            (false, _) => format!("{:e}", as_float as f32),
        },
        Kind::Bool => (component != 0).to_string(),
        Kind::Uint => component.to_string(),
        Kind::Int | Kind::Float => as_integer.to_string(),
    }
}

fn looks_like_float(component: u64, bits: u8) -> bool {
    let size = float::to_f64(bits, component).abs();
    match bits {
        ..16 => false,
        // Small negative integers have the bits of a NaN too.
        _ if size.is_nan() => Shape::scalar(bits).signed(component).unsigned_abs() >= 1 << (bits / 2),
        16 => PLAIN.contains(&size),
        _ => size.is_infinite() || LIKELY_FLOATS.contains(&size) || (size == 0.0 && component != 0),
    }
}

#[test]
fn bits_without_a_type_are_the_likelier_number() {
    let words = [0, 7, 0xffff_ffff, 0x3fc0_0000, 0x8000_0000, 0x7fc0_0000, 0xff80_0000, 0x1234_5678];
    assert_eq!(words.map(|word| spell(word, 32, None)), ["0", "7", "-1", "1.5", "-0.0", "NaN", "-inf", "305419896"]);
    let kinds = [Kind::Float, Kind::Uint, Kind::Int];
    assert_eq!(kinds.map(|kind| spell(0x8000_0001, 32, Some(kind))), ["-1e-45", "2147483649", "-2147483647"]);
}
