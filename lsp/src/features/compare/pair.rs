//! Which shader of one run is which of the other, and how the two differ.

use std::collections::VecDeque;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::dump::Place;
use super::figures::{self, Figure};
use super::finished::{Code, Finished};
use crate::document::Identity;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// Between two files that stand for each other. Shaders without a hash pair by their name and stage.
    WithinFile,
    /// Names such as `GLSL3` recur in every program, so only shaders with a hash pair.
    AcrossFiles,
}

pub(super) struct Paired {
    pub(super) pairs: Vec<Pair>,
    pub(super) strays: [Vec<Finished>; 2],
}

pub(super) struct Pair {
    pub(super) shaders: [Finished; 2],
    /// Those that both have.
    pub(super) figures: Vec<Figure>,
    pub(super) nir_differs: bool,
    /// Unknown unless both have code that is read.
    pub(super) code_differs: Option<bool>,
    pub(super) parting: Option<Parting>,
    /// Several shaders had its identity, and only their order told which is which.
    pub(super) is_by_order: bool,
}

/// The first copies that differ, in two logs of every pass.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Parting {
    pub(super) message: String,
    pub(super) passes: [Option<String>; 2],
    pub(super) places: [Place; 2],
}

/// Pipelines share shaders, so several may have one identity. Of those, the identical pair first, and then the others in
/// their order.
pub(super) fn up([firsts, seconds]: [Vec<Finished>; 2], pairing: Pairing) -> Paired {
    let mut namesakes = FxHashMap::<&Identity, [VecDeque<usize>; 2]>::default();
    for (side, shaders) in [&firsts, &seconds].into_iter().enumerate() {
        for (index, shader) in shaders.iter().enumerate() {
            if pairing == Pairing::WithinFile || shader.identity.source_hash.is_some() {
                namesakes.entry(&shader.identity).or_default()[side].push_back(index);
            }
        }
    }
    let mut partners = vec![None; firsts.len()];
    for [mut own, mut others] in namesakes.into_values() {
        own.retain(|&index| {
            let twin = others.iter().position(|&other| firsts[index].is_identical_to(&seconds[other]));
            partners[index] = twin.and_then(|twin| others.remove(twin)).map(|other| (other, false));
            partners[index].is_none()
        });
        let is_by_order = own.len().max(others.len()) > 1;
        for (index, other) in own.into_iter().zip(others) {
            partners[index] = Some((other, is_by_order));
        }
    }

    let mut seconds: Vec<_> = seconds.into_iter().map(Some).collect();
    let (mut pairs, mut strays) = (Vec::new(), Vec::new());
    for (first, partner) in firsts.into_iter().zip(partners) {
        match partner.and_then(|(other, is_by_order)| Some((seconds[other].take()?, is_by_order))) {
            Some((second, is_by_order)) => pairs.push(([first, second], is_by_order)),
            None => strays.push(first),
        }
    }
    let pairs = pairs.into_par_iter().map(|(shaders, is_by_order)| Pair::new(shaders, is_by_order)).collect();
    Paired { pairs, strays: [strays, seconds.into_iter().flatten().collect()] }
}

impl Pair {
    pub(super) fn new(shaders: [Finished; 2], is_by_order: bool) -> Self {
        let [first, second] = &shaders;
        let figures = figures::shared([&first.figures, &second.figures]);
        let nir_differs = figures.iter().any(|figure| figure.basis() == figures::Basis::Nir && figure.has_changed())
            || !first.has_same_nir(first.copies.len() - 1, second, second.copies.len() - 1);
        let code_differs = match (first.code, second.code) {
            (Code::Known(before), Code::Known(after)) => Some(before != after),
            _ => None,
        };
        let parting = parting(first, second);
        Self { shaders, figures, nir_differs, code_differs, parting, is_by_order }
    }

    pub(super) fn is_cut_off(&self) -> bool {
        self.shaders.iter().any(|shader| shader.is_cut_off)
    }

    /// Why their code may differ although nothing shows it.
    pub(super) fn doubt(&self) -> Option<&'static str> {
        match self.shaders.each_ref().map(|shader| shader.code) {
            [before, after] if before == after => None,
            [Code::Known(_), Code::Known(_)] => None,
            [Code::Unread(_), Code::Unread(_)] => Some("the listings differ as text, and are not read"),
            _ => Some("only one run lists the code in full"),
        }
    }

    pub(super) fn differs(&self) -> bool {
        let has_other_figures = self.figures.iter().any(Figure::has_changed);
        self.nir_differs || self.code_differs == Some(true) || has_other_figures || self.parting.is_some()
    }
}

/// Mesa prints a copy only after a pass that made progress, and some report progress that changes nothing. So a copy
/// that repeats the one before is passed over.
fn parting(first: &Finished, second: &Finished) -> Option<Parting> {
    let shaders = [first, second];
    if shaders.iter().any(|shader| shader.copies.len() < 2) {
        return None;
    }
    let is_over = |side: usize, place: usize| place == shaders[side].copies.len();
    let mut places = [0, 0];
    loop {
        let [own, theirs] = places;
        if !is_over(0, own) && !is_over(1, theirs) && first.has_same_nir(own, second, theirs) {
            places = [own + 1, theirs + 1];
            continue;
        }
        let repeats = |&side: &usize| {
            let (shader, place) = (shaders[side], places[side]);
            place > 0 && !is_over(side, place) && shader.has_same_nir(place, shader, place - 1)
        };
        match (0..2).find(repeats) {
            Some(side) => places[side] += 1,
            None if is_over(0, own) && is_over(1, theirs) => return None,
            None => return Some(Parting::new(shaders, places)),
        }
    }
}

impl Parting {
    /// `places` are among each shader's copies, or just past the last.
    fn new(shaders: [&Finished; 2], places: [usize; 2]) -> Self {
        let copies = [0, 1].map(|side| shaders[side].copies.get(places[side]));
        let passes = copies.map(|copy| copy.and_then(|copy| copy.pass.clone()));
        let [first, second] = copies.map(|copy| match copy {
            None => "has no more copies".into(),
            Some(copy) => copy.pass.as_ref().map_or("has a copy under no name".into(), |pass| format!("has {pass}")),
        });
        let last_shared = places[0].checked_sub(1).map(|place| shaders[0].copies[place].pass.as_deref());
        let message = match (last_shared, &passes) {
            (None, _) => "they differ from their first copies on".into(),
            (_, [Some(pass), Some(other)]) if pass == other => format!("they part at {pass}"),
            (Some(Some(shared)), _) => format!("they part after {shared}: next, A {first} and B {second}"),
            (Some(None), _) => format!("they part where A {first} and B {second}"),
        };
        let place = |side: usize| shaders[side].file.place(copies[side].unwrap_or(shaders[side].last()).index);
        Self { message, passes, places: [place(0), place(1)] }
    }
}
