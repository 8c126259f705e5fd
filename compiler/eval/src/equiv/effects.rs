//! What a run leaves behind, and how two runs differ in it.

use nir_ir::float;
use rustc_hash::FxHashMap;

use super::freedom::Freedom;
use super::inputs::Read;
use super::interface::Visits;
use super::location::Location;
use super::recording::Recording;
use super::varyings::Slot;
use super::verdict::{Observation, Side};
use crate::RunError;

/// A difference is put down to rounding if it is within this many times the spread that rounding was seen to cause.
const ROUNDING_MARGIN: f64 = 4.0;
/// A value that rounding moves by more than this share of itself is unstable, and could be anything.
const UNSTABLE_SHARE: f64 = 1.0 / 64.0;
/// Of two halves in a word, each may be off by its last bit, although only the other was seen to move.
const HALF_ERROR: f64 = 1.0 / 1024.0;

#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub value: u64,
    pub bits: u8,
    /// What memory held before the run.
    pub initial: Option<u64>,
    pub thread: u64,
    pub line: Option<u32>,
    /// How many writes came before it.
    pub order: u64,
}

#[derive(Default)]
pub(super) struct Effects {
    pub written: FxHashMap<Location, Effect>,
    pub names: FxHashMap<u64, String>,
    pub steps: u64,
    pub endless: Option<RunError>,
    /// The first store outside an array, or on hardware the first misaligned access. After one, anything may happen.
    pub stray_store: Option<RunError>,
    /// Whether the run had a chance to use its [`Freedom`].
    pub took_liberty: bool,
    pub watched_inputs: Vec<(String, String)>,
    /// Each input that the watched thread read, in order.
    pub reads: Vec<Read>,
    pub visits: Visits,
    /// Only if a stage follows.
    pub outputs: Option<Outputs>,
    /// The rule of the hardware that machine code broke.
    pub fault: Option<RunError>,
    /// Of machine code that was watched.
    pub recording: Option<Recording>,
}

/// A location at which two runs differ.
pub(super) struct Suspect {
    pub location: Location,
    bits: u8,
    initial: Option<u64>,
    values: [Option<u64>; 2],
    pub thread: u64,
    pub order: (u64, Location),
}

impl Location {
    /// One of `runs` must have written it.
    pub(super) fn describe(self, runs: &[&Effects]) -> String {
        let named = |name| runs.iter().find_map(|run| run.names.get(&name)).cloned().unwrap_or_default();
        match self {
            Self::Word(address) => address.to_string(),
            Self::Output { name, vertex, .. } if vertex > 0 => format!("{} of vertex {vertex}", named(name)),
            Self::Named(name) | Self::Output { name, .. } | Self::Event { name, .. } => named(name),
            Self::Export { name, .. } => named(name),
            Self::End => "the end of the shader".into(),
        }
    }
}

impl Effects {
    pub(super) fn len(&self) -> usize {
        self.written.len()
    }

    fn value(&self, location: Location) -> Option<u64> {
        self.written.get(&location).map(|effect| effect.value)
    }

    /// Where `second` does what this run doesn't allow.
    pub(super) fn differences(&self, second: &Self) -> Vec<Suspect> {
        if second.endless.is_some() {
            let (location, values) = (Location::End, [Some(self.steps), None]);
            return vec![Suspect { location, bits: 64, initial: None, values, thread: 0, order: (0, location) }];
        }
        let is_added =
            |location: &Location| !matches!(location, Location::Output { .. }) && !self.written.contains_key(location);
        let all = self.written.iter().chain(second.written.iter().filter(|(location, _)| is_added(location)));
        let suspects = all.map(|(&location, &Effect { bits, initial, thread, order, .. })| {
            let values = [self, second].map(|effects| effects.value(location).or(initial));
            Suspect { location, bits, initial, values, thread, order: (order, location) }
        });
        suspects.filter(|suspect| suspect.values[0] != suspect.values[1]).collect()
    }
}

impl Suspect {
    /// Whether the two are floats that agree in their first few digits.
    pub(super) fn is_slight(&self) -> bool {
        let [Some(first), Some(second)] = self.values.map(|it| it.filter(|_| self.bits >= 16)) else { return false };
        let [first, second] = [first, second].map(|value| float::to_f64(self.bits, value));
        let (size, share) = (first.abs().max(second.abs()), if self.bits == 16 { 1e-2 } else { 1e-3 });
        (1e-20..1e20).contains(&size) && (first - second).abs() <= share * size.max(1e-3)
    }

    /// Whether `varied`, a repeat of one side's run with other choices, shows that the difference is allowed.
    pub(super) fn is_excused_by(&self, varied: &Effects, side: Side, freedom: Option<Freedom>) -> bool {
        if self.location == Location::End {
            // The path taken is open, so another one may be far longer.
            return freedom != Some(Freedom::Order) && Some(varied.steps) != self.values[0];
        }
        let (usual, other) = (self.values[side as usize], varied.value(self.location).or(self.initial));
        match [usual, other, self.values[0], self.values[1]] {
            _ if usual == other => false,
            // Another rounding of a value does not explain why only one side writes it.
            _ if freedom == Some(Freedom::Rounding) && usual.and(other).is_some() && self.values.contains(&None) => {
                false
            }
            _ if side == Side::First && self.stays_nan(other) => false,
            [Some(usual), Some(other), Some(first), Some(second)]
                if freedom == Some(Freedom::Rounding) && self.bits >= 16 =>
            {
                let values = [usual, other, first, second];
                let as_halves = || {
                    let [low, high] =
                        [0, 16].map(|shift| is_within_rounding(16, values.map(|it| it >> shift), HALF_ERROR));
                    // Cancellation clears the low half of a whole float too, however that was rounded.
                    let low = if float::to_f64(16, usual) == 0.0 { Some(true) } else { low };
                    Some(low? & high?).filter(|_| self.bits == 32)
                };
                is_within_rounding(self.bits, values, 0.0).or_else(as_halves).unwrap_or(true)
            }
            // How a value rounds doesn't explain that the other shader writes none.
            [Some(_), Some(_), None, _] | [Some(_), Some(_), _, None] => freedom != Some(Freedom::Rounding),
            _ => true,
        }
    }

    /// Whether the first shader's value, or a half of it, is a NaN also as `varied`, and the second one's is none.
    fn stays_nan(&self, varied: Option<u64>) -> bool {
        let ([Some(first), Some(second)], Some(varied)) = (self.values, varied) else { return false };
        let parts = [(self.bits, 0), (16, 0), (16, 16)].into_iter().take(if self.bits == 32 { 3 } else { 1 });
        // Small negative integers have the bits of a NaN too, so only those that arithmetic gives count.
        parts.filter(|&(bits, _)| bits >= 16).any(|(bits, shift)| {
            let size = |value: u64| crate::alu::truncate(value >> shift, bits - 1);
            let is_computed_nan = |value| size(value) & !1 == size(float::from_f64(bits, f64::NAN) << shift);
            is_computed_nan(first) && is_computed_nan(varied) && !float::to_f64(bits, size(second)).is_nan()
        })
    }

    pub(super) fn describe(&self, runs: [&Effects; 2]) -> (String, [Observation; 2]) {
        let observe = |run: &Effects| {
            let effect = run.written.get(&self.location);
            let action = match (self.location, effect, &run.endless) {
                (_, _, Some(endless)) => {
                    return Observation { action: format!("doesn't get there: {endless}"), line: endless.line };
                }
                (Location::End, ..) => format!("gets there in {} steps", run.steps),
                (Location::Event { .. }, None, _) => "doesn't do it".into(),
                (Location::Event { .. }, Some(Effect { bits: 0, .. }), _) => "does it".into(),
                (Location::Event { .. }, Some(effect), _) => format!("passes {}", show(effect.value, effect.bits)),
                (_, Some(effect), _) => format!("writes {}", show(effect.value, effect.bits)),
                (_, None, _) => "doesn't write it".into(),
            };
            Observation { action, line: effect.and_then(|effect| effect.line) }
        };
        (self.location.describe(&runs), runs.map(observe))
    }
}

/// Whether what moved a float from `usual` to `other`, or by a share of `least_error`, can part `first` and `second`.
/// `None` if the float is unstable.
fn is_within_rounding(bits: u8, values: [u64; 4], least_error: f64) -> Option<bool> {
    let [usual, other, first, second] = values.map(|value| float::to_f64(bits, value));
    let spread = (usual - other).abs();
    let margin = ROUNDING_MARGIN * spread.max(usual.abs() * least_error);
    (spread <= usual.abs() * UNSTABLE_SHARE).then(|| (first - second).abs() <= margin)
}

/// A value's bits, and the number that they most likely stand for.
pub(super) fn show(value: u64, bits: u8) -> String {
    let (digits, as_float) = (usize::from(bits / 4), float::to_f64(bits, value));
    match bits {
        1 => (value != 0).to_string(),
        // Small negative integers have the bits of a NaN too.
        16.. if as_float.is_nan() && crate::alu::sign_extend(value, bits).unsigned_abs() >= 1 << (bits / 2) => {
            format!("0x{value:0digits$x} (NaN)")
        }
        16.. if as_float.is_infinite() => format!("0x{value:0digits$x} ({as_float})"),
        16 | 32 if (1e-4..1e6).contains(&as_float.abs()) => format!("0x{value:0digits$x} ({:?})", as_float as f32),
        64 if (1e-4..1e6).contains(&as_float.abs()) => format!("0x{value:0digits$x} ({as_float:?})"),
        _ => format!("0x{value:0digits$x} ({})", crate::alu::sign_extend(value, bits)),
    }
}

/// What a trial notes of its outputs if a stage follows it.
#[derive(Default)]
pub(super) struct Outputs {
    /// By the name in a [`Location::Output`].
    pub slots: FxHashMap<u64, Slot>,
    /// How many vertices each thread of a geometry shader emitted.
    pub emitted: FxHashMap<u64, u64>,
}
