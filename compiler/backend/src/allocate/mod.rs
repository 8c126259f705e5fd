//! Register allocation: coalesce as much as possible, then give each value one place for life.
//!
//! 1. `isolate` puts copies around every phi and constraint, so that no two demands fall on one value.
//! 2. `liveness` finds when each register of each value is live, and what it then holds.
//! 3. `coalesce` joins the two ends of a copy into a web, unless they would hold different things at once.
//! 4. `assign` gives each web the lowest registers that are free whenever it is live.
//! 5. If some web finds none, `spill` moves others to memory, and it all starts again from step 2.
//! 6. `rewrite` turns the copies that are left into moves, which `parallel_copy` puts in order.

mod assign;
mod coalesce;
mod isolate;
mod live_range;
mod liveness;
mod parallel_copy;
mod pressure;
mod rewrite;
mod spill;

use crate::{Allocation, Error, Operation, Program, check};

/// Puts every value of `program` in registers.
///
/// # Errors
///
/// If a class has too few registers and cannot spill. Debug builds also report a malformed program.
pub fn allocate<O: Operation>(program: &Program<O>) -> Result<Allocation<O>, Error> {
    if cfg!(debug_assertions) {
        check::well_formed(program)?;
    }
    let mut isolated = isolate::isolate(program);
    let mut spiller = spill::Spiller::new(&isolated);
    let allocation = loop {
        let mut liveness = liveness::analyze(&isolated)?;
        let webs = coalesce::coalesce(&isolated, &mut liveness)?;
        let pressure = pressure::Pressure::new(&isolated.classes, &webs, liveness.end);
        match assign::assign(&isolated, &webs, &pressure) {
            Ok(assignment) => break rewrite::rewrite(&isolated, &liveness, &assignment, &pressure, &spiller),
            Err(class) if spiller.spill(&mut isolated, class, &webs, &pressure) => {}
            Err(class) => return Err(pressure.overflow(&isolated, class)),
        }
    };
    if cfg!(debug_assertions) {
        check::allocation(program, &allocation)?;
    }
    Ok(allocation)
}
