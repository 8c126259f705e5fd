//! The made-up inputs of one run. Whichever shader first asks for one decides its kind, and both get the same bits.

use nir_ir::ops::{AluType, Kind};
use nir_ir::{Func, Instr, Shader, float};
use rustc_hash::FxHashMap;

use super::edges;
use super::given::{Asked, Given};
use super::replay::{Replay, Scale};
use crate::interpreter::Address;
use crate::{alu, fingerprint};

/// How many of the differing thread's inputs a replay holds.
const MAX_PINNED_READS: usize = 64;
/// The first seed whose run has [`edges`], and how many seeds on the next is.
pub(super) const FIRST_WITH_EDGES: u32 = 4;
const EDGE_PERIOD: u32 = 3;
/// How many constants are looked at for one that can be a float.
const FLOAT_CONSTANT_TRIES: usize = 4;
/// The bits that either half of a pointer may have.
const POINTER_BITS: u64 = 0xffff_ff00;

pub(super) struct Inputs<'a> {
    pub seed: u32,
    pub scale: Scale,
    pub asked: Asked,
    /// Whether floats are kept from their edges.
    pub is_ordinary: bool,
    /// The first shader's values that stand for lowered ones in the second.
    pub handed_over: FxHashMap<u64, alu::Components>,
    constants: &'a [u64],
    given: &'a Given,
    pinned: Vec<u64>,
    /// For each input that was looked up in `given`, whether it is there.
    is_given: FxHashMap<u64, bool>,
    drawn: FxHashMap<u64, u64>,
}

/// A component of an instruction's result that came from an input.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub func: Func,
    pub instr: Instr,
    pub component: u8,
    /// The input's fingerprint, and the bit of it at which the value starts.
    pub input: u64,
    pub shift: u8,
}

/// The constants of the shaders. Inputs near them reach the rare sides of comparisons.
pub(super) fn constants(shaders: [&Shader; 2]) -> Vec<u64> {
    let bodies = shaders.into_iter().flat_map(Shader::bodies).map(|(_, body)| body);
    let mut constants: Vec<u64> =
        bodies.flat_map(|body| body.instrs().filter_map(|it| body.constant(it))).flatten().copied().collect();
    constants.push(0);
    constants.sort_unstable();
    constants.dedup();
    constants
}

impl<'a> Inputs<'a> {
    pub(super) fn new(replay: &Replay, constants: &'a [u64], given: &'a Given) -> Self {
        let (asked, handed_over, is_given) = Default::default();
        let (pinned, drawn) = (replay.pinned.keys().copied().collect(), replay.pinned.clone().into_iter().collect());
        Self {
            seed: replay.seed,
            scale: replay.scale,
            asked,
            is_ordinary: false,
            handed_over,
            constants,
            given,
            pinned,
            is_given,
            drawn,
        }
    }

    /// What makes these inputs again. A smaller shader would draw other values, so those of `reads` are held too.
    pub(super) fn replay(&self, reads: &[Read]) -> Replay {
        let given = self.is_given.iter().filter(|&(_, &is_given)| is_given).map(|(&input, _)| input);
        let read = reads.iter().take(MAX_PINNED_READS).map(|read| read.input);
        let held = self.pinned.iter().copied().chain(given).chain(read);
        let pinned = held.filter_map(|input| Some((input, *self.drawn.get(&input)?))).collect();
        Replay { seed: self.seed, scale: self.scale, pinned }
    }

    /// Whether some floats may be NaN, infinite, denormal or huge.
    pub(super) fn has_edges(&self) -> bool {
        self.edge_round().is_some() && !self.is_ordinary || !self.given.is_empty()
    }

    /// A texture's value, from a wave between 0 and 1. In some runs it stays at those ends, and in some it passes them.
    pub(super) fn texel(&self, wave: f64) -> f64 {
        match self.seed % 8 {
            1 | 5 => (3.0 * wave - 1.0).clamp(0.0, 1.0),
            6 => 8.0 * wave - 3.0,
            _ => wave,
        }
    }

    /// Which of the runs with edges this is, if it is one.
    fn edge_round(&self) -> Option<u32> {
        self.seed
            .checked_sub(FIRST_WITH_EDGES)
            .filter(|since| since % EDGE_PERIOD == 0)
            .map(|since| since / EDGE_PERIOD)
    }

    /// The value of an input that was asked for, unless the user gave it.
    pub(super) fn generated(&self, input: u64) -> Option<u64> {
        self.drawn.get(&input).copied().filter(|_| self.is_given.get(&input) != Some(&true))
    }

    /// Lets the input with this fingerprint have the value that the user gave under `name`, if there is one.
    pub(super) fn give(&mut self, input: u64, name: &dyn Fn() -> String, ty: AluType) {
        self.look_up(input, |given, asked| given.value(&name(), ty, asked));
    }

    fn look_up(&mut self, input: u64, find: impl FnOnce(&Given, &mut Asked) -> Option<u64>) {
        if !self.given.is_empty() && !self.is_given.contains_key(&input) {
            let value = find(self.given, &mut self.asked);
            self.is_given.insert(input, value.is_some());
            self.drawn.extend(value.map(|value| (input, value)));
        }
    }

    /// The fingerprint of the word that holds the byte at `address`.
    pub(super) fn word_holding(address: Address) -> u64 {
        fingerprint::of((address.memory, address.offset & !3))
    }

    /// The word that starts at `address`. If it is generated, then for being first read as a `ty`.
    pub(super) fn word_at(&mut self, address: Address, ty: AluType) -> u32 {
        let input = Self::word_holding(address);
        let start = Address { offset: address.offset & if ty.bits == 64 { !7 } else { !3 }, ..address };
        let word = self.drawn.get(&input).copied().unwrap_or_else(|| match ty.bits {
            8 | 16 => {
                (0..32).step_by(ty.bits.into()).fold(0, |word, shift| word | self.draw(input ^ shift, ty) << shift)
            }
            64 => self.draw(Self::word_holding(start), ty) >> (8 * (address.offset - start.offset)),
            _ => self.draw(input, AluType { bits: 32, ..ty }),
        });
        self.drawn.entry(input).or_insert(word);
        if self.given.is_empty() {
            return word as u32;
        }
        self.look_up(input, |given, asked| {
            let mut found = given.word(address, asked);
            let (ty, skipped) =
                (if ty.bits < 8 { AluType { bits: 32, ..ty } } else { ty }, 8 * (address.offset - start.offset));
            for shift in (0..32).step_by(ty.bits.into()) {
                let name = Address { offset: start.offset + shift / 8, ..start }.to_string();
                if let Some(value) = given.value(&name, ty, asked) {
                    let others = found.unwrap_or(word) & !(alu::truncate(u64::MAX, ty.bits) << shift);
                    found = Some(others | value >> skipped << shift);
                }
            }
            found
        });
        self.drawn[&input] as u32
    }

    pub(super) fn groups(&self) -> [u32; 3] {
        match self.seed % 8 {
            _ if self.scale == Scale::Sparse => [1, 1, 1],
            // Alone, a workgroup shows the values that two would race for.
            _ if self.edge_round().is_some() => [1, 1, 1],
            3 => [1, 1, 1],
            2 => [1, 2, 1],
            6 => [1, 1, 2],
            _ => [2, 1, 1],
        }
    }

    /// The input that has this fingerprint.
    pub(super) fn get(&mut self, name: u64, ty: AluType) -> u64 {
        let value = self.drawn.get(&name).copied().unwrap_or_else(|| self.draw(name, ty));
        alu::truncate(*self.drawn.entry(name).or_insert(value), ty.bits)
    }

    /// Lets an input that has no value yet be a half of a pointer: aligned, and far from all others.
    pub(super) fn make_pointer(&mut self, input: u64) {
        self.drawn.entry(input).or_insert_with(|| fingerprint::of((self.seed, input)) & POINTER_BITS);
    }

    /// Lets one be a word that holds two of the 16-bit `ty`.
    pub(super) fn make_halves(&mut self, input: u64, ty: AluType) {
        let word = self.draw(input, ty) | self.draw(!input, ty) << ty.bits;
        self.drawn.entry(input).or_insert(word);
    }

    fn draw(&self, name: u64, ty: AluType) -> u64 {
        let [pick, random] = [0, 1].map(|part| fingerprint::of((self.seed, name, part)));
        let constant = |skipped| self.constants[((random >> 32) as usize + skipped) % self.constants.len()];
        // Each input steps through the kinds of edge at a pace of its own, so that each pair of kinds can meet.
        let edge = self.edge_round().map(|round| {
            let own = fingerprint::of(name);
            (own % edges::KINDS + u64::from(round) * (1 + (own >> 32) % (edges::KINDS - 1))) % edges::KINDS
        });
        let value = match ty.kind {
            Kind::Float if ty.bits >= 16 => {
                let is_likely = |&it: &u64| (1e-6..1e6).contains(&float::to_f64(ty.bits, it).abs());
                let constant = (0..FLOAT_CONSTANT_TRIES).map(constant).find(is_likely).unwrap_or(constant(0));
                let edge =
                    edge.filter(|_| !self.is_ordinary).and_then(|it| edges::float(it, ty.bits, random, constant));
                edge.unwrap_or_else(|| {
                    float::from_f64(ty.bits, self.float(pick, random, float::to_f64(ty.bits, constant)))
                })
            }
            _ if ty.bits <= 1 => random,
            _ => {
                let edge = edge.filter(|_| self.scale == Scale::Free);
                let edge = edge.and_then(|kind| edges::integer(kind, ty.bits, random, constant(0)));
                edge.unwrap_or_else(|| self.integer(pick, random, constant(0)))
            }
        };
        alu::truncate(value, ty.bits)
    }

    /// Runs take turns: indices and counts need small numbers, and bit twiddling needs large ones.
    fn integer(&self, pick: u64, random: u64, constant: u64) -> u64 {
        match (if self.scale == Scale::Free { self.seed % 4 } else { 0 }, pick % 8) {
            (0, _) | (1, 0..3) => random % 4,
            (1, 3..6) => constant.wrapping_add(pick / 8 % 3).wrapping_sub(1),
            (1, 6) => (random % 4).wrapping_neg(),
            (2, _) => random % 64,
            _ => random,
        }
    }

    fn float(&self, pick: u64, random: u64, constant: f64) -> f64 {
        let unit = f64::from(random as u32) / 2_f64.powi(32);
        let signed = if pick & 8 == 0 { unit } else { -unit };
        match (self.seed % 5, pick % 8) {
            (0, _) => unit,
            (1, _) => 2.0 * signed,
            (2, 0..3) => [0.0, 1.0, -1.0, 0.5, 2.0][random as usize % 5],
            (2, 3) if (1e-6..1e6).contains(&constant.abs()) => constant,
            (3, _) => signed * 2_f64.powi((pick / 16 % 12) as i32 - 4),
            (_, 0) => signed,
            _ => unit,
        }
    }
}
