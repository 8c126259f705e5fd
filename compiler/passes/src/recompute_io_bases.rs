//! Afterwards the `base` of a lowered input or output counts the slots that are in use before its location.
//!
//! ```text
//! @load_input (base=0, io location=VARYING_SLOT_VAR1)    =>    @load_input (base=0, …)
//! @load_input (base=0, io location=VARYING_SLOT_VAR4)          @load_input (base=1, …)
//! ```

use std::collections::BTreeSet;

use nir_ir::attribute::{IoFlags, Location};
use nir_ir::ops::Memory;
use nir_ir::{Index, Op, Shader, Stage};
use rustc_hash::FxHashMap;

use crate::pass::{Context, Outcome};

/// In the order of their bases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Slot {
    is_output: bool,
    is_per_primitive: bool,
    location: Location,
    is_second_half: bool,
}

/// The `base` of a load or a store, and the slots that it may reach from there.
fn slots(op: &Op, stage: Option<Stage>) -> Option<(i32, impl Iterator<Item = Slot> + use<>)> {
    let Op::Intrinsic(intrinsic, indices) = op else { return None };
    let memory = intrinsic.effect().memory().filter(|memory| matches!(memory, Memory::Input | Memory::Output))?;
    let (is_output, io) = (memory == Memory::Output, indices.io_semantics().known()?);
    let first = Slot {
        is_output,
        is_per_primitive: *intrinsic == nir_ir::ops::Intrinsic::load_per_primitive_input,
        location: stage.map_or(io.location, |stage| io.location.named(stage, is_output)),
        is_second_half: io.flags.contains(IoFlags::HIGH_DVEC2),
    };
    let later = move |slots: u8| Some(Slot { location: first.location.plus(slots.into())?, ..first });
    Some((indices.base().known()?, (0..io.slots.max(1)).map_while(later)))
}

fn accesses(shader: &Shader) -> impl Iterator<Item = (i32, impl Iterator<Item = Slot>)> {
    let stage = shader.header.stage();
    shader.ops().filter_map(move |op| slots(op, stage))
}

/// Whether two locations have one `base` or one has two, as before a driver assigns those. A fragment's outputs need none.
pub fn has_clashing_io_bases(shader: &Shader) -> bool {
    let (mut owners, is_fragment) = (FxHashMap::default(), shader.header.stage() == Some(Stage::Fragment));
    let mut bases = FxHashMap::default();
    let mut slots = accesses(shader).flat_map(|(base, slots)| (i64::from(base)..).zip(slots));
    slots.any(|(base, slot)| {
        let owner = *owners.entry((slot.is_output, base)).or_insert(slot.location);
        (owner != slot.location || *bases.entry(slot).or_insert(base) != base) && !(is_fragment && slot.is_output)
    })
}

pub(crate) fn run(shader: &mut Shader, _: &Context) -> Outcome {
    let used: Vec<Slot> = accesses(shader).flat_map(|(_, slots)| slots).collect::<BTreeSet<_>>().into_iter().collect();
    let (inputs, stage) = (used.partition_point(|slot| !slot.is_output), shader.header.stage());
    let mut progress = false;
    for body in shader.bodies_mut() {
        for instr in body.instrs().collect::<Vec<_>>() {
            let Some((old, Some(first))) = slots(body.op(instr), stage).map(|(old, mut it)| (old, it.next())) else {
                continue;
            };
            let base = (used.partition_point(|&slot| slot < first) - if first.is_output { inputs } else { 0 }) as i32;
            if let Op::Intrinsic(_, indices) = &mut body[instr].op
                && base != old
            {
                *indices = indices.replacing(Index::base(base));
                progress = true;
            }
        }
    }
    Ok(progress)
}
