//! Orders copies that happen at once into moves and swaps that happen one after another.
//!
//! A move can go when nothing still needs what it overwrites. When none can, the rest form cycles, and one of those
//! is broken with a swap or through a free register.

use rustc_hash::FxHashSet;

use crate::{RegisterClass, Registers, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transfer {
    Move(Registers, Source<Registers>),
    Swap(Registers, Registers),
}

type Move = (Registers, Source<Registers>);

/// `moves` are of one register each. `find_free` gives unused registers of the same class and size as its argument.
pub(super) fn sequence(
    mut moves: Vec<Move>,
    classes: &[RegisterClass],
    find_free: impl Fn(Registers) -> Option<Registers>,
) -> Vec<Transfer> {
    moves.sort_by_key(|(result, source)| (result.class, result.first, *source != Source::Register(*result)));
    moves.dedup_by_key(|(result, _)| *result);
    let mut transfers = Vec::new();
    loop {
        moves.retain(|(result, source)| *source != Source::Register(*result));
        if moves.is_empty() {
            return transfers;
        }
        let wide = widen(&moves, classes);
        let ready = take_ready(&mut moves, &wide);
        let ready = if ready.is_empty() { take_narrow(&mut moves) } else { ready };
        if ready.is_empty() {
            transfers.push(break_cycle(&mut moves, classes, &find_free));
        }
        transfers.extend(ready.into_iter().map(|(result, source)| Transfer::Move(result, source)));
    }
}

/// Joins neighbouring moves as far as their class allows.
fn widen(moves: &[Move], classes: &[RegisterClass]) -> Vec<Move> {
    let mut wide: Vec<Move> = Vec::new();
    for &(mut high) in moves {
        let class = &classes[high.0.class.index()];
        while let Some(both) = wide.last().and_then(|&low| join(low, high, class)) {
            wide.pop();
            high = both;
        }
        wide.push(high);
    }
    wide
}

fn join(low: Move, high: Move, class: &RegisterClass) -> Option<Move> {
    let (half, size) = (low.0.size, low.0.size * 2);
    let pair_up = |low: u16, high: u16| low.is_multiple_of(size.into()) && high == low + u16::from(half);
    let pair = |low: Registers, high: Registers| {
        (low.class == high.class && high.size == half && pair_up(low.first, high.first))
            .then_some(Registers { size, ..low })
    };
    let source = match (low.1, high.1) {
        _ if size > class.widest_move => return None,
        (Source::Register(low), Source::Register(high)) => Source::Register(pair(low, high)?),
        (Source::Special { first, .. }, Source::Special { first: high, .. }) if pair_up(first, high) => {
            Source::Special { first, size }
        }
        (Source::Constant { bits: low, .. }, Source::Constant { bits: high, .. }) if half * class.bits <= 32 => {
            Source::Constant { bits: low | high << (half * class.bits), size }
        }
        _ => return None,
    };
    Some((pair(low.0, high.0)?, source))
}

/// Those of `candidates` that overwrite nothing that `moves` read. They are removed from `moves`.
fn take_ready(moves: &mut Vec<Move>, candidates: &[Move]) -> Vec<Move> {
    let read: FxHashSet<Registers> = moves.iter().filter_map(|(_, source)| source.register()).collect();
    let is_ready = |(result, _): &Move| !result.singles().any(|register| read.contains(&register));
    let ready: Vec<Move> = candidates.iter().copied().filter(is_ready).collect();
    let written: FxHashSet<Registers> = ready.iter().flat_map(|(result, _)| result.singles()).collect();
    moves.retain(|(result, _)| !written.contains(result));
    ready
}

fn take_narrow(moves: &mut Vec<Move>) -> Vec<Move> {
    take_ready(moves, &moves.clone())
}

/// Every one of `moves` is in a cycle. One that passes through spill slots is broken there, where there is room.
fn break_cycle(
    moves: &mut [Move],
    classes: &[RegisterClass],
    find_free: impl Fn(Registers) -> Option<Registers>,
) -> Transfer {
    let wide = widen(moves, classes);
    let links = wide.iter().filter_map(|&(result, source)| Some((result, source.register()?)));
    let is_slot = |registers: Registers| classes.iter().any(|class| class.spills_to == Some(registers.class));
    let (result, source) = links.max_by_key(|link| is_slot(link.1)).expect("a cycle has a move between registers");
    let swaps = classes[source.class.index()].prefers_swap && !is_slot(source);
    let free = if swaps { None } else { find_free(source) };
    let home = free.unwrap_or(result);
    let carry = |read: Registers, from: Registers, to: Registers| {
        read.overlaps(from).then(|| Registers { class: to.class, first: to.first + (read.first - from.first), size: 1 })
    };
    for (_, read) in moves {
        *read = read.map(|read| carry(read, source, home).or(carry(read, home, source)).unwrap_or(read));
    }
    free.map_or(Transfer::Swap(result, source), |free| Transfer::Move(free, Source::Register(source)))
}
