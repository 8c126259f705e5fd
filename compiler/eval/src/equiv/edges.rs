//! The values at which rewrites tend to go wrong: NaN, infinities, zeros, denormals, the ends of each size, and the
//! shader's own constants with their neighbours.

use nir_ir::float;

/// How many kinds of edge there are, counting the ordinary values between which they stand. It is prime, so an input
/// that takes steps of any length through them meets each once in so many runs.
pub(super) const KINDS: u64 = 13;

/// Where conversions start to round or overflow.
const LANDMARKS: [f64; 8] = [0.5, 1.0, 2.5, 2048.0, 65504.0, 16_777_216.0, 2_147_483_648.0, 4_294_967_296.0];

/// The bits of a float of that kind of edge. `None` for an ordinary one.
pub(super) fn float(kind: u64, bits: u8, random: u64, constant: u64) -> Option<u64> {
    let (sign_bit, infinity) = (1 << (bits - 1), float::from_f64(bits, f64::INFINITY));
    let (sign, least_normal) = (random & sign_bit, 1 << infinity.trailing_zeros());
    let landmark = float::from_f64(bits, LANDMARKS[(random >> 4) as usize % LANDMARKS.len()]);
    Some(match kind {
        0 => sign | infinity | least_normal >> 1,
        1 => sign_bit,
        2 => 0,
        3 => infinity,
        4 => sign_bit | infinity,
        5 => sign | [1, least_normal - 1, least_normal / 2][random as usize % 3],
        6 => sign | [infinity - 1, least_normal][random as usize % 2],
        7 => constant,
        8 => beside(constant, random),
        9 => sign | landmark,
        10 => sign | beside(landmark, random),
        _ => return None,
    })
}

/// Likewise for an integer. Bits above its size may be set.
pub(super) fn integer(kind: u64, bits: u8, random: u64, constant: u64) -> Option<u64> {
    let (lowest, power) = (1 << (bits - 1), 1 << ((random >> 4) % u64::from(bits)));
    Some(match kind {
        0 => 0,
        1 => u64::MAX,
        2 => lowest,
        3 => lowest - 1,
        4 => [1, lowest + 1, u64::MAX - 1][random as usize % 3],
        5 => [power, 1 << 7, 1 << 15, 1 << 31][random as usize % 4],
        6 => beside(power, random),
        7 => constant,
        8 => beside(constant, random),
        9 => constant.wrapping_neg(),
        10 => beside(bits.into(), random >> 1).wrapping_add(random & 1),
        _ => return None,
    })
}

fn beside(value: u64, random: u64) -> u64 {
    if random & 1 == 0 { value.wrapping_add(1) } else { value.wrapping_sub(1) }
}

#[test]
fn each_size_of_float_has_every_class() {
    for (bits, least_normal) in [(16, 2_f64.powi(-14)), (32, f32::MIN_POSITIVE.into()), (64, f64::MIN_POSITIVE)] {
        let [nan, minus_zero, zero, above, below, denormal] =
            [0, 1, 2, 3, 4, 5].map(|kind| float::to_f64(bits, float(kind, bits, 1, 0).unwrap()));
        assert!(nan.is_nan() && minus_zero.is_sign_negative() && minus_zero == zero);
        assert_eq!([above, below], [f64::INFINITY, f64::NEG_INFINITY]);
        assert!(0.0 < denormal && denormal < least_normal);
        assert_eq!(float::to_f64(bits, float(6, bits, 1, 0).unwrap()), least_normal);
    }
}
