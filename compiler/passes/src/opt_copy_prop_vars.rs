//! Afterwards no load of a temporary or an output repeats what its block has just stored or loaded.
//!
//! ```text
//! @store_deref (%0, %1) (wrmask=xy)          @store_deref (%0, %1) (wrmask=xy)
//! %2 = @load_deref (%0)              =>      %3 = fneg %1
//! %3 = fneg %2
//! ```

use nir_ir::{Body, Builder, Cursor, Instr, Operand, Swizzle};

use crate::pass::{Context, Outcome};
use crate::places::{Access, Facts, Places, written_components};
use crate::rewrite::{forward, take_over};

/// What each component of a place holds.
type Contents = [Option<Operand>; Swizzle::MAX_LANES as usize];

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let places = Places::new(body, &context.header);
    let mut progress = false;
    for block in body.blocks().collect::<Vec<_>>() {
        let mut known = Facts::<Contents>::default();
        for instr in body.instrs_of(block).collect::<Vec<_>>() {
            match places.access(body, instr) {
                Access::None | Access::Load(_, None) => {}
                Access::Unknown => known = Facts::default(),
                Access::Store(var, None) => known.forget(var),
                Access::Store(var, Some(place)) => {
                    note(known.about(var, place), body.operand(instr, 1), written_components(body, instr));
                }
                Access::Load(var, Some(place)) => progress |= reuse(body, instr, known.about(var, place)),
            }
        }
    }
    Ok(progress)
}

fn note(contents: &mut Contents, value: Operand, mask: u16) {
    for (lane, content) in (0..).zip(contents).filter(|(lane, _)| mask >> lane & 1 == 1) {
        *content = (lane < value.swizzle.lanes()).then(|| value.lane(lane));
    }
}

fn reuse(body: &mut Body, load: Instr, contents: &mut Contents) -> bool {
    let shape = body.shape(load);
    let lanes = contents.iter().take(shape.components.into());
    let lanes: Option<Vec<Operand>> =
        lanes.map(|lane| lane.filter(|lane| body.shape(lane.value).bits == shape.bits)).collect();
    let Some(lanes @ [first, ..]) = lanes.as_deref() else {
        note(contents, body.whole(load), u16::MAX);
        return false;
    };
    if lanes.iter().all(|lane| lane.value == first.value) {
        let swizzle = lanes.iter().map(|lane| lane.swizzle.get(0)).collect();
        forward(body, load, Operand { value: first.value, swizzle });
    } else {
        let vector = Builder::at(Cursor::Before(load), body).vec(lanes);
        take_over(body, load, vector);
    }
    true
}
