//! Register allocation: coalesce as much as possible, then give each value one place for life.
//!
//! 1. `isolate` puts copies around every phi and constraint, so that no two demands fall on one value.
//! 2. `liveness` finds when each register of each value is live, and what it then holds.
//! 3. `coalesce` joins the two ends of a copy into a web, unless they would hold different things at once.
//! 4. `assign` gives each web the lowest registers that are free whenever it is live. Where the target has room to spare,
//!    it then takes them in turn instead.
//! 5. If some web finds none although enough are free, steps 2 to 4 run again with less coalescing. If that fails too,
//!    `spill` moves webs to memory, and it all starts again from step 2.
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

use self::coalesce::{Coalescing, Webs};
use self::pressure::Pressure;
use self::spill::Spiller;
use crate::{Allocation, Class, Error, Operation, Program, check};

/// Puts every value of `program` in registers.
///
/// # Errors
///
/// If a class has too few registers and cannot spill. Debug builds also report a malformed program.
pub fn allocate<O: Operation>(program: &Program<O>) -> Result<Allocation<O>, Error> {
    allocate_loosely(program, &|_, _| None)
}

/// Given how many registers each class needs, how many a class may spread over at no cost.
type Room<'a> = &'a dyn Fn(Class, &[u32]) -> Option<u16>;

/// Like [`allocate`], but leaves a register unused for as long as `room` allows, so that fewer instructions depend on
/// one another only by reusing it.
///
/// # Errors
///
/// As for [`allocate`].
pub fn allocate_loosely<O: Operation>(program: &Program<O>, room: Room) -> Result<Allocation<O>, Error> {
    if cfg!(debug_assertions) {
        check::well_formed(program)?;
    }
    let mut isolated = isolate::isolate(program);
    let mut spiller = Spiller::new(&isolated);
    let allocation = loop {
        let Overflow { class, webs, pressure } = match attempt(&isolated, &spiller, Coalescing::Aggressive, room)? {
            Ok(allocation) => break allocation,
            Err(overflow) => overflow,
        };
        let is_fragmented = pressure.peak(class) as usize <= isolated.classes[class.index()].general.len()
            && webs.of_class(class).any(|web| !web.is_fixed() && web.alignment > 1);
        if is_fragmented && let Ok(allocation) = attempt(&isolated, &spiller, Coalescing::SameAlignment(class), room)? {
            break allocation;
        }
        if !spiller.spill(&mut isolated, class, &webs, &pressure) {
            return Err(pressure.overflow(&isolated, class));
        }
    };
    if cfg!(debug_assertions) {
        check::allocation(program, &allocation)?;
    }
    Ok(allocation)
}

/// A class in which some web found no registers, with what the spiller needs to know.
struct Overflow {
    class: Class,
    webs: Webs,
    pressure: Pressure,
}

fn attempt<O: Operation>(
    program: &Program<&O>,
    spiller: &Spiller,
    coalescing: Coalescing,
    room: Room,
) -> Result<Result<Allocation<O>, Overflow>, Error> {
    let mut liveness = liveness::analyze(program)?;
    let webs = coalesce::coalesce(program, &mut liveness, coalescing)?;
    let pressure = Pressure::new(&program.classes, &webs, liveness.end);
    Ok(match assign::assign(program, &webs, &pressure, room) {
        Ok(assignment) => {
            // This is the peak of a compilation's memory.
            drop(webs);
            Ok(rewrite::rewrite(program, &liveness.into_copies(), &assignment, &pressure, spiller))
        }
        Err(class) => Err(Overflow { class, webs, pressure }),
    })
}
