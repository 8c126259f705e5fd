//! Afterwards no store to a temporary or an output is wholly overwritten in its block before anything can read it.
//!
//! ```text
//! @store_deref (%0, %1) (wrmask=x)
//! @store_deref (%0, %2) (wrmask=xy)      =>      @store_deref (%0, %2) (wrmask=xy)
//! ```

use nir_ir::Body;

use crate::pass::{Context, Outcome};
use crate::places::{Access, Facts, Places, written_components};

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let places = Places::new(body, &context.header);
    let mut dead = Vec::new();
    for block in body.blocks() {
        // The components that are stored further down, with no load in between.
        let mut overwritten = Facts::<u16>::default();
        for instr in body.instrs_backward(block) {
            match places.access(body, instr) {
                Access::None | Access::Store(_, None) => {}
                Access::Unknown => overwritten = Facts::default(),
                Access::Load(var, None) => overwritten.forget(var),
                Access::Load(var, Some(place)) => *overwritten.about(var, place) = 0,
                Access::Store(var, Some(place)) => {
                    let (later, written) = (overwritten.about(var, place), written_components(body, instr));
                    dead.extend((written & !*later == 0).then_some(instr));
                    *later |= written;
                }
            }
        }
    }
    dead.iter().for_each(|&store| body.remove(store));
    Ok(!dead.is_empty())
}
