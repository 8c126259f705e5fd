//! Which values two shaders have in common, as one thread of one run shows.
//!
//! A value such as 0.8213 is in both shaders only if they compute the same. One such as 1 or `true` is there by chance
//! too, so it also needs the same opcode and operands in the other shader, or a source that agrees.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nir_eval::equiv::{self, Sighting, Step};
use nir_ir::ops::AluOp;
use nir_ir::{Body, Func, Instr, Op, Shader, Shape, float};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Witness, comparing};
use crate::Options;

/// Floats that are so many steps apart may be one value, rounded in two ways.
const ROUNDING_STEPS: u64 = 32;
/// Integers nearer to zero than this are common.
const SMALL: u64 = 256;

/// One component of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Scalar {
    pub(super) bits: u8,
    pub(super) value: u64,
}

impl Scalar {
    fn as_float(self) -> Option<f64> {
        let smallest = if self.bits == 64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        Some(float::to_f64(self.bits, self.value))
            .filter(|it| self.bits >= 32 && it.is_finite() && it.abs() >= smallest)
    }

    /// Whether two shaders are unlikely both to have it by chance.
    fn is_telling(self) -> bool {
        let is_small = Shape::scalar(self.bits).signed(self.value).unsigned_abs() < SMALL;
        !is_small && self.as_float().is_none_or(|float| float.abs() != 1.0)
    }

    /// Whether `value` is this one, or differs from it as if by rounding.
    pub(super) fn is_near(self, value: u64) -> bool {
        self.find_in(&BTreeSet::from([Self { value, ..self }])).is_some()
    }

    /// Itself, or else a float that differs from it as if by rounding.
    fn find_in(self, scalars: &BTreeSet<Self>) -> Option<Self> {
        let reach = if self.as_float().is_some() { ROUNDING_STEPS } else { 0 };
        let near = Self { value: self.value - reach, ..self }..=Self { value: self.value + reach, ..self };
        scalars.range(near).copied().min_by_key(|other| other.value.abs_diff(self.value))
    }
}

/// What one thread does in one shader. A moment is a place among its steps.
pub(super) struct History<'a> {
    pub(super) shader: &'a Shader,
    pub(super) steps: Vec<Step>,
    /// Some steps are missing.
    pub(super) is_partial: bool,
    /// For each step, the moment at which each source was last defined.
    sources: Vec<Vec<Option<usize>>>,
    /// For each component of each step that agrees, its value in the first shader.
    agreed: Vec<Vec<Option<Scalar>>>,
}

pub(super) fn histories<'a>(
    shaders: [&'a Shader; 2],
    witness: &Witness,
    thread: u64,
    options: Options<'_>,
) -> Option<[History<'a>; 2]> {
    let [ours, theirs] = equiv::trace_both(shaders, &witness.replay, thread, comparing(options)).ok()?;
    let mut both = [History::new(shaders[0], ours)?, History::new(shaders[1], theirs)?];
    let [ours, theirs] = both.each_ref().map(History::inventory);
    both[0].agree_with(&theirs, |own, _| own);
    both[1].agree_with(&ours, |_, others| others);
    Some(both)
}

/// The values of a history, and the ways in which it computes them.
struct Inventory {
    scalars: BTreeSet<Scalar>,
    recipes: FxHashSet<u64>,
}

impl<'a> History<'a> {
    fn new(shader: &'a Shader, trace: equiv::Trace) -> Option<Self> {
        let (mut latest, mut sources) = (FxHashMap::<(Func, Instr), usize>::default(), Vec::new());
        for (moment, step) in trace.steps.iter().enumerate() {
            let body = shader.functions[step.func].body.as_ref()?;
            sources.push(body.sources(step.instr).map(|source| latest.get(&(step.func, source)).copied()).collect());
            latest.insert((step.func, step.instr), moment);
        }
        let is_partial = trace.thinned_from.is_some() || trace.stop.is_some();
        Some(Self { shader, steps: trace.steps, is_partial, sources, agreed: Vec::new() })
    }

    pub(super) fn body(&self, moment: usize) -> &'a Body {
        self.shader.functions[self.steps[moment].func].body.as_ref().expect("a function that ran has a body")
    }

    pub(super) fn op(&self, moment: usize) -> &'a Op {
        self.body(moment).op(self.steps[moment].instr)
    }

    pub(super) fn moment_of(&self, sighting: Sighting) -> Option<usize> {
        let is_it =
            |&moment: &usize| (self.steps[moment].func, self.steps[moment].instr) == (sighting.func, sighting.instr);
        (0..self.steps.len()).filter(is_it).nth(sighting.occurrence as usize)
    }

    pub(super) fn scalar(&self, moment: usize, component: u8) -> Scalar {
        let step = &self.steps[moment];
        let value = step.components.get(usize::from(component)).copied().unwrap_or(0);
        Scalar { bits: self.body(moment).shape(step.value).bits, value }
    }

    /// What the first shader has for it, if both shaders have it.
    pub(super) fn agreed(&self, moment: usize, component: u8) -> Option<Scalar> {
        *self.agreed.get(moment)?.get(usize::from(component))?
    }

    pub(super) fn components(&self, moment: usize) -> std::ops::Range<u8> {
        0..self.steps[moment].components.len() as u8
    }

    /// For each source, when it was defined, and the components of it that one component of the result needs.
    pub(super) fn operands(&self, moment: usize, component: u8) -> Vec<(Option<usize>, Vec<u8>)> {
        let (body, instr) = (self.body(moment), self.steps[moment].instr);
        let operands = body.operands(instr).zip(&self.sources[moment]).enumerate();
        let needed = operands.filter_map(|(index, (operand, &source))| {
            let lanes = match body.op(instr).alu() {
                Some(op) if op.is_vec() && index != usize::from(component) => return None,
                Some(op) if op.signature().inputs.get(index)?.components == 0 => vec![operand.swizzle.get(component)],
                _ => operand.swizzle.iter().collect(),
            };
            Some((source, lanes))
        });
        needed.collect()
    }

    /// What a `mov` or a `vec` copies into that component.
    pub(super) fn copied(&self, moment: usize, component: u8) -> Option<(usize, u8)> {
        self.op(moment).alu().filter(|&op| op == AluOp::mov || op.is_vec())?;
        let (source, lanes) = self.operands(moment, component).pop()?;
        source.zip(lanes.first().copied())
    }

    /// Each component of each value that is a number.
    fn numbers(&self) -> impl Iterator<Item = (usize, u8)> {
        let moments = (0..self.steps.len()).filter(|&moment| self.is_number(moment));
        moments.flat_map(|moment| self.components(moment).map(move |component| (moment, component)))
    }

    fn is_number(&self, moment: usize) -> bool {
        self.steps[moment].value == self.steps[moment].instr && self.op(moment).deref().is_none()
    }

    /// A fingerprint of an opcode, its operands in any order, and its result.
    fn recipe(&self, moment: usize, component: u8) -> u64 {
        let operands = self.operands(moment, component).into_iter();
        let operands = operands.filter_map(|(source, lanes)| Some((source.filter(|&it| self.is_number(it))?, lanes)));
        let scalars = operands.flat_map(|(source, lanes)| lanes.into_iter().map(move |lane| self.scalar(source, lane)));
        let mut scalars: Vec<Scalar> = scalars.collect();
        scalars.sort_unstable();
        let recipe = (self.op(moment).name(), scalars, self.scalar(moment, component));
        BuildHasherDefault::<DefaultHasher>::new().hash_one(recipe)
    }

    fn inventory(&self) -> Inventory {
        let scalars = self.numbers().map(|(moment, component)| self.scalar(moment, component)).collect();
        Inventory {
            scalars,
            recipes: self.numbers().map(|(moment, component)| self.recipe(moment, component)).collect(),
        }
    }

    /// `first_of` picks the first shader's scalar from this one's and the other's.
    fn agree_with(&mut self, other: &Inventory, first_of: fn(Scalar, Scalar) -> Scalar) {
        // After a branch on a value that doesn't agree, a phi may hold a right value from the wrong arm.
        let mut may_have_parted = false;
        for moment in 0..self.steps.len() {
            let agreed = |component| {
                let own = self.scalar(moment, component);
                let others = own.find_in(&other.scalars).filter(|_| self.is_number(moment))?;
                let agrees = match (self.op(moment), self.copied(moment, component)) {
                    (_, Some((source, lane))) => return self.agreed(source, lane),
                    (Op::Phi, _) => !may_have_parted && self.has_agreeing_source(moment, component),
                    (Op::Const(_), _) => true,
                    (Op::Undef, _) => false,
                    _ if own.is_telling() || other.recipes.contains(&self.recipe(moment, component)) => true,
                    // A lowering gives an input another opcode.
                    (op, _) => op.intrinsic().is_some() && self.body(moment).can_reorder(self.steps[moment].instr),
                };
                agrees.then(|| first_of(own, others))
            };
            let agreed = self.components(moment).map(agreed).collect();
            self.agreed.push(agreed);
            if self.op(moment).ends_block() {
                may_have_parted |= self.sources[moment].iter().flatten().any(|&it| self.agreed(it, 0).is_none());
            }
        }
    }

    fn has_agreeing_source(&self, phi: usize, component: u8) -> bool {
        let mut sources = self.sources[phi].iter().flatten();
        sources.any(|&it| {
            self.scalar(it, component) == self.scalar(phi, component) && self.agreed(it, component).is_some()
        })
    }
}
