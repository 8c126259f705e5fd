//! The ways to change one attribute of an instruction.

use fastrand::Rng;
use nir_ir::attribute::{Access, IoFlags, IoSemantics, Location, SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::IntrinsicIndex;
use nir_ir::{Index, Indices, Op, Swizzle, Tex};

pub(super) struct Change {
    /// The index's key, or a word for a texture attribute.
    pub key: String,
    /// The new value, or the flag that was set or cleared.
    pub value: String,
    /// Whether the opcode tables let a consumer ignore it.
    pub is_hint: bool,
    pub op: Op,
}

pub(super) fn of(op: &Op, rng: &mut Rng) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Op::Tex(tex) = op {
        texture_changes(tex, rng, &mut changes);
    }
    if let Op::Intrinsic(intrinsic, indices) = op {
        for index in indices.decoded().map(Result::unwrap) {
            for (value, is_hint, new) in other_values(index, rng).into_iter().filter(|(.., new)| new != index) {
                let (key, is_hint) = (index.key().to_string(), is_hint || intrinsic.is_hint(index.key()));
                changes.push(Change { key, value, is_hint, op: Op::Intrinsic(*intrinsic, indices.replacing(new)) });
            }
        }
        // A malformed value, a key of a newer Mesa, and one of another intrinsic.
        for added in ["base=1o", "from_the_future=1", "stream_id=1"] {
            let spellings = indices.decoded().flatten().map(|index| index.to_string().into());
            let op = Op::Intrinsic(*intrinsic, spellings.chain([added.into()]).collect());
            changes.push(Change { key: "added".into(), value: added.into(), is_hint: false, op });
        }
    }
    changes
}

/// Each with its name, and whether it differs only in a flag that is a hint.
fn other_values(index: &Index, rng: &mut Rng) -> Vec<(String, bool, Index)> {
    let mut values = Vec::new();
    match *index {
        Index::access(old) => {
            for flag in (Access::all() - Access::UNPRINTED).iter() {
                values.push((flag.to_string(), Access::HINTS.contains(flag), Index::access(old ^ flag)));
            }
        }
        Index::io(old) => {
            for flag in IoFlags::all().iter() {
                let new = IoSemantics { flags: old.flags ^ flag, ..old };
                values.push((flag.to_string(), IoFlags::HINTS.contains(flag), Index::io(new)));
            }
            let location = old.location.plus(1).unwrap_or(Location::Var(2));
            values.push(("location".into(), false, Index::io(IoSemantics { location, ..old })));
        }
        _ => {
            for value in other_spellings(index.key(), rng) {
                let separator = if matches!(index, Index::xfb(_) | Index::xfb2(_)) { "" } else { "=" };
                let read: Indices = [format!("{}{separator}{value}", index.key()).into()].into_iter().collect();
                values.push((value, false, read.decoded().next().unwrap().unwrap().clone()));
            }
        }
    }
    values
}

fn other_spellings(key: IntrinsicIndex, rng: &mut Rng) -> Vec<String> {
    let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
    match key {
        IntrinsicIndex::wrmask => [0, 1].map(|component| Swizzle::splat(component, 1).letters(4)).into(),
        IntrinsicIndex::format => words(&["r16_uint", "r32_float", "r8g8b8a8_unorm"]),
        IntrinsicIndex::src_type | IntrinsicIndex::dest_type => words(&["float32", "int32", "uint32"]),
        IntrinsicIndex::xfb => words(&["(component=0 buffer=0 offset=0)"]),
        IntrinsicIndex::xfb2 => words(&["(component=2 buffer=0 offset=0)"]),
        IntrinsicIndex::swizzle_mask => {
            let quad = (0..4).map(|_| rng.digit(4)).collect();
            let (and, or, xor) = (rng.u8(..32), rng.u8(..32), rng.u8(..32));
            vec![quad, format!("((id & {and}) | {or}) ^ {xor}"), format!("((id & 31) | 0) ^ {xor}")]
        }
        _ if key.values().is_empty() => [1, 2, 8, 4 * rng.u32(3..12)].map(|number| number.to_string()).into(),
        _ => key.values().iter().map(|word| word.name.into()).collect(),
    }
}

fn texture_changes(tex: &Tex, rng: &mut Rng, changes: &mut Vec<Change>) {
    let old = tex.decode().unwrap();
    let mut add = |key: &str, value: String, new: TexAttributes| {
        let op = Op::Tex(Tex::new(tex.op, tex.result, &new).into());
        let is_hint = TexAttributes { flags: new.flags - TexFlags::HINTS, ..new } == old;
        changes.extend((new != old).then(|| Change { key: key.into(), value, is_hint, op }));
    };
    for flag in TexFlags::all().iter() {
        add("flag", flag.to_string(), TexAttributes { flags: old.flags ^ flag, ..old });
    }
    for &dim in SamplerDim::ALL {
        add("dimension", dim.to_string(), TexAttributes { dim: Some(dim), ..old });
    }
    let (number, offsets) = (rng.u32(2..4), [(); 4].map(|()| [rng.i8(-8..8), rng.i8(-8..8)]));
    let numbered = [
        ("gather_component", TexAttributes { gather_component: Some(number as u8), ..old }),
        ("offsets", TexAttributes { gather_offsets: Some(offsets), ..old }),
        ("texture", TexAttributes { texture_index: Some(number), ..old }),
        ("sampler", TexAttributes { sampler_index: old.sampler_index.and(Some(number)), ..old }),
        ("sampler_2", TexAttributes { second_sampler_index: Some(number), ..old }),
        ("backend_flags", TexAttributes { backend_flags: number, ..old }),
    ];
    for (key, new) in numbered {
        add(key, number.to_string(), new);
    }
}
