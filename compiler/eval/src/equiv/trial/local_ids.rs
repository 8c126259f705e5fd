//! In AMD's final compute NIR a thread's place in its workgroup comes as an argument. Threads that all drew theirs by
//! chance would race for shared memory and leave most of it undefined, so that nothing could be compared.

use nir_ir::ops::Intrinsic;
use nir_ir::{Op, Stage};

use crate::equiv::subject::Subject;
use crate::interpreter::{Site, coordinates};

/// Since GFX11 one register has all three coordinates, in fields of so many bits.
const PACKED_BITS: u32 = 10;

/// The value of the argument at `site`, if its bound shows it to be a local id. Which axis it is hardly matters.
pub(super) fn local_id(subject: &Subject<'_>, site: Site<'_>) -> Option<u64> {
    let Op::Intrinsic(Intrinsic::load_vector_arg_amd, indices) = site.body.op(site.instr) else { return None };
    let bound = indices.arg_upper_bound_u32_amd().known().filter(|&bound| bound > 0)?;
    if !matches!(subject.stage(), Stage::Compute | Stage::Task) {
        return None;
    }
    let size = subject.launch.workgroup_size;
    let id = coordinates(site.thread % u64::from(subject.launch.threads()), size);
    let pack = |fields: [u32; 3]| fields.iter().rfold(0, |word, &field| word << PACKED_BITS | u64::from(field));
    if u64::from(bound) == pack(size.map(|size| size - 1)) {
        return Some(pack(id));
    }
    let axes: Vec<_> = (0..3).filter(|&axis| size[axis] - 1 == bound).collect();
    let number = indices.base().known()?.unsigned_abs() as usize + usize::from(site.component);
    Some(id[axes[number.checked_rem(axes.len())?]].into())
}
