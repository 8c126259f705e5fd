//! Opcodes with a fixed number of components, whose results draw on several components of a source.

use nir_ir::ops::AluOp::{self, *};

use super::format::Format;
use super::lane::{Lane, boolean, field, join, sign_extend, truncate};
use super::packed::{flushed_half, half, masked_differences, to_snorm, to_unorm};
use super::rounding::{Rounding, round};

pub(super) fn evaluate(op: AluOp, lane: &Lane) -> Option<u64> {
    rearrange(op, lane).or_else(|| compute(op, lane)).or_else(|| compare(op, lane))
}

/// How many components of its first source `op` reads.
fn width(op: AluOp) -> usize {
    op.signature().inputs.first().map_or(0, |input| input.components.into())
}

fn rearrange(op: AluOp, lane: &Lane) -> Option<u64> {
    let scalar = |source| lane.at(0).unsigned(source);
    let part = |bits| field(scalar(0), bits, lane.index as u64);
    let pack = |encode: &dyn Fn(Lane, u8) -> u64| {
        let bits = lane.bits / width(op) as u8;
        join(width(op) as u64, bits, |index| encode(lane.at(index as usize), bits))
    };
    let halves = |rounding| join(2, 16, |source| round(16, lane.at(0).float(source as usize), rounding));
    let from_unorm = |bits| lane.encode(part(bits) as f64 / truncate(u64::MAX, bits) as f64);
    let from_snorm =
        |bits| lane.encode((sign_extend(part(bits), bits) as f64 / truncate(u64::MAX, bits - 1) as f64).max(-1.0));
    Some(match op {
        vec2 | vec3 | vec4 | vec5 | vec8 | vec16 => scalar(lane.index),

        pack_32_2x16 | pack_32_4x8 | pack_64_2x32 | pack_64_4x16 => pack(&|part, _| part.unsigned(0)),
        pack_double_2x32_dxil | pack_uvec2_to_uint | pack_uvec4_to_uint => pack(&|part, _| part.unsigned(0)),
        pack_uint_2x16 => pack(&|part, _| part.unsigned(0).min(0xffff)),
        pack_sint_2x16 => pack(&|part, _| part.signed(0).clamp(-0x8000, 0x7fff) as u64),
        pack_unorm_2x16 | pack_unorm_4x8 => pack(&|part, bits| to_unorm(part.float(0), bits)),
        pack_snorm_2x16 | pack_snorm_4x8 => pack(&|part, bits| to_snorm(part.float(0), bits)),
        pack_half_2x16 => pack(&|part, bits| round(bits, part.float(0), Rounding::NearestEven)),
        pack_half_2x16_split => halves(Rounding::NearestEven),
        pack_half_2x16_rtz_split => halves(Rounding::TowardZero),
        pack_2x32_to_2x16_v3d => join(2, 16, |source| scalar(source as usize)),

        unpack_32_2x16 | unpack_32_4x8 | unpack_64_2x32 | unpack_64_4x16 | unpack_double_2x32_dxil => part(lane.bits),
        unpack_unorm_2x16 => from_unorm(16),
        unpack_unorm_4x8 => from_unorm(8),
        unpack_snorm_2x16 => from_snorm(16),
        unpack_snorm_4x8 => from_snorm(8),
        unpack_half_2x16 => half(lane, part(16), 0),
        unpack_half_2x16_flush_to_zero => flushed_half(lane, part(16), 0),
        _ => return None,
    })
}

fn compute(op: AluOp, lane: &Lane) -> Option<u64> {
    let scalar = |source| lane.at(0).unsigned(source);
    let product = |index| lane.step(lane.at(index).float(0) * lane.at(index).float(1));
    // NIR's dot products start from the last component.
    let dot = || sum(lane, (0..width(op)).rev().map(product));
    let bfloat = |source, index| Format::BFLOAT.decode(lane.at(index).unsigned(source));
    let to_bfloat = |value| Format::BFLOAT.encode(value, Rounding::NearestEven);
    let addend = || lane.at(0).float(2);
    let float8_dot = |formats: [Format; 2]| {
        lane.encode(accumulate(addend(), 4, |source, byte| {
            formats[source].decode(field(scalar(source), 8, byte as u64))
        }))
    };
    let word_of = |pair| field(pair, 32, lane.index as u64);
    Some(match op {
        fdot2 | fdot3 | fdot4 | fdot5 | fdot8 | fdot16 => dot(),
        fdot2_replicated | fdot3_replicated | fdot4_replicated => dot(),
        fdot5_replicated | fdot8_replicated | fdot16_replicated => dot(),
        fdph | fdph_replicated => sum(lane, (0..3).map(product).chain([lane.at(3).float(1)])),
        fsum2 | fsum3 | fsum4 => sum(lane, (0..width(op)).map(|index| lane.at(index).float(0))),

        bfdot2 | bfdot3 | bfdot4 | bfdot5 | bfdot8 | bfdot16 => to_bfloat(accumulate(-0.0, width(op), bfloat)),
        bfdot2_bfadd => to_bfloat(accumulate(bfloat(2, 0), 2, bfloat)),
        bfdot2_fadd => lane.encode(accumulate(addend(), 2, bfloat)),
        f16dot2_fadd => lane.encode(accumulate(addend(), 2, |source, index| lane.at(index).float(source))),
        e4m3fn_dot4_fadd => float8_dot([Format::E4M3FN; 2]),
        e5m2_dot4_fadd => float8_dot([Format::E5M2; 2]),
        e4m3fn_e5m2_dot4_fadd => float8_dot([Format::E4M3FN, Format::E5M2]),

        uadd64_32 => word_of((scalar(1) << 32 | scalar(0)).wrapping_add(scalar(2))),
        umad64_32 => word_of((scalar(3) << 32 | scalar(2)).wrapping_add(scalar(0) * scalar(1))),
        sad_u8x4 => {
            let difference = |byte| field(scalar(0), 8, byte).abs_diff(field(scalar(1), 8, byte));
            scalar(2).wrapping_add((0..4).map(difference).sum())
        }
        mqsad_4x8 => {
            let window = (lane.at(1).unsigned(1) << 32 | scalar(1)) >> (8 * lane.index);
            masked_differences(scalar(0), window) + lane.unsigned(2)
        }

        cube_amd | cube_r600 => lane.encode(cube(lane)[lane.index]),
        cube_face_index_amd => lane.encode(cube(lane)[3]),
        cube_face_coord_amd => {
            let [t, s, major, _] = cube(lane);
            lane.encode(lane.step([s, t][lane.index] * lane.step(lane.step(major).recip())) + 0.5)
        }
        _ => return None,
    })
}

/// A comparison of whole vectors, such as `ball_fequal3`.
fn compare(op: AluOp, lane: &Lane) -> Option<u64> {
    let (compare, _) = op.vector_comparison()?;
    let floats_equal = || (0..width(op)).all(|index| lane.at(index).float(0) == lane.at(index).float(1));
    let integers_equal = || (0..width(op)).all(|index| lane.at(index).unsigned(0) == lane.at(index).unsigned(1));
    Some(match compare.with_one_bit_result().unwrap_or(compare) {
        AluOp::feq => boolean(floats_equal()),
        AluOp::fneu => boolean(!floats_equal()),
        AluOp::ieq => boolean(integers_equal()),
        AluOp::ine => boolean(!integers_equal()),
        AluOp::seq => lane.encode(floats_equal().into()),
        AluOp::sne => lane.encode((!floats_equal()).into()),
        _ => return None,
    })
}

/// Adds one term after another, rounding each sum, and encodes the total.
fn sum(lane: &Lane, terms: impl Iterator<Item = f64>) -> u64 {
    lane.encode(terms.fold(-0.0, |sum, term| lane.step(sum + term)))
}

/// Adds `count` products of `factor(source, index)` to `start`, each by a 32-bit fused multiply-add.
fn accumulate(start: f64, count: usize, factor: impl Fn(usize, usize) -> f64) -> f64 {
    (0..count).fold(start as f32, |sum, index| (factor(0, index) as f32).mul_add(factor(1, index) as f32, sum)).into()
}

/// A direction on a cube map: `[t, s, twice the major axis, face]`. A tie goes to z, and then to y.
fn cube(lane: &Lane) -> [f64; 4] {
    let [x, y, z] = [0, 1, 2].map(|index| lane.at(index).float(0));
    let is_major = |axis: f64| [x, y, z].iter().all(|other| axis.abs() >= other.abs());
    match () {
        () if is_major(z) && z >= 0.0 => [-y, x, 2.0 * z, 4.0],
        () if is_major(z) => [-y, -x, 2.0 * z, 5.0],
        () if is_major(y) && y >= 0.0 => [z, x, 2.0 * y, 2.0],
        () if is_major(y) => [-z, x, 2.0 * y, 3.0],
        () if is_major(x) && x >= 0.0 => [-y, -z, 2.0 * x, 0.0],
        () if is_major(x) => [-y, z, 2.0 * x, 1.0],
        () => [0.0; 4],
    }
}
