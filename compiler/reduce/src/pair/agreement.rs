//! Which values two shaders have in common, as one thread of one run shows.
//!
//! Each value gets a class. One such as 0.8213 is its own, since both shaders have it only if they compute the same. One
//! such as 1 or `true` is there by chance too, so its class comes from its opcode and the classes of its operands.
//!
//! A class that both shaders have is common, unless it is suspect: it is the first wrong value, or the other shader
//! does something else with the same operands, or it follows from such a value.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use nir_ir::{Func, Instr, Op, Shader};
use rustc_hash::FxHashSet;

use super::Witness;
use super::history::{History, Read};
use super::scalar::Scalar;
use crate::Options;

pub(super) type Class = u64;

#[derive(Clone, Copy)]
pub(super) struct Fact {
    /// Where it is the first shader's but for rounding, it is that.
    pub(super) scalar: Scalar,
    pub(super) class: Class,
    /// In this thread it comes from constants alone.
    pub(super) is_constant: bool,
    pub(super) is_suspect: bool,
    pub(super) is_common: bool,
    /// For arithmetic, fingerprints of its operands, and of those with its opcode and its result.
    recipe: Option<(u64, u64)>,
}

impl Fact {
    /// Whether both are arithmetic on the same operands.
    pub(super) fn has_operands_of(&self, other: &Self) -> bool {
        self.recipe.zip(other.recipe).is_some_and(|((own, _), (others, _))| own == others)
    }
}

/// One shader's history, with what is known of each value in it.
pub(super) struct Side<'a> {
    pub(super) history: History<'a>,
    facts: Vec<Vec<Fact>>,
}

/// `named` are the counterpart and the first wrong value, as far as they are known.
pub(super) fn compare<'a>(
    shaders: [&'a Shader; 2],
    witness: &Witness,
    thread: u64,
    named: [Option<(Func, Instr)>; 2],
    options: Options<'_>,
) -> Option<[Side<'a>; 2]> {
    let [ours, theirs] = witness.traces(shaders, thread, options)?;
    let histories = [History::new(shaders[0], ours), History::new(shaders[1], theirs)];
    let scalars = reads(&histories[0]).map(|read| histories[0].scalar(read)).collect();
    let [ours, theirs] =
        histories.each_ref().map(|it| it.moments().map(|moment| it.op(moment).name()).collect::<FxHashSet<_>>());
    let opcodes = &ours & &theirs;
    let mut sides = histories.map(|history| Side::classify(history, &scalars, &opcodes));

    let inventories = sides.each_ref().map(Inventory::of);
    for (index, side) in sides.iter_mut().enumerate() {
        side.find_suspects(&inventories[1 - index], named[index]);
    }
    let spoiled: FxHashSet<Class> = sides.iter().flat_map(Side::suspect_classes).collect();
    for (side, other) in sides.iter_mut().zip(inventories.iter().rev()) {
        side.find_common(other, &spoiled);
    }
    Some(sides)
}

fn reads<'a>(history: &'a History<'_>) -> impl Iterator<Item = Read> + 'a {
    history.moments().flat_map(|moment| history.components(moment).map(move |component| (moment, component)))
}

fn fingerprint(of: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(of)
}

/// What one shader computes.
struct Inventory {
    classes: FxHashSet<Class>,
    recipes: FxHashSet<u64>,
    operands: FxHashSet<u64>,
}

impl Inventory {
    fn of(side: &Side<'_>) -> Self {
        let facts = || side.facts.iter().flatten();
        let (operands, recipes) = facts().filter_map(|fact| fact.recipe).unzip();
        Self { classes: facts().map(|fact| fact.class).collect(), recipes, operands }
    }
}

impl<'a> Side<'a> {
    /// `scalars` are those of the first shader, and `opcodes` those that both run.
    fn classify(history: History<'a>, scalars: &BTreeSet<Scalar>, opcodes: &FxHashSet<&str>) -> Self {
        let mut side = Self { history, facts: Vec::new() };
        for moment in side.history.moments() {
            let facts =
                side.history.components(moment).map(|it| side.first_look((moment, it), scalars, opcodes)).collect();
            side.facts.push(facts);
        }
        side
    }

    pub(super) fn fact(&self, (moment, component): Read) -> Option<&Fact> {
        self.facts.get(moment)?.get(usize::from(component))
    }

    pub(super) fn has_class(&self, class: Class) -> bool {
        self.facts.iter().flatten().any(|fact| fact.class == class)
    }

    pub(super) fn facts(&self, moment: usize) -> &[Fact] {
        &self.facts[moment]
    }

    fn first_look(&self, read: Read, scalars: &BTreeSet<Scalar>, opcodes: &FxHashSet<&str>) -> Fact {
        let (history, op) = (&self.history, self.history.op(read.0));
        if let Some(&source) = history.copied(read).or(history.chosen(read)).and_then(|source| self.fact(source)) {
            return Fact { recipe: None, ..source };
        }
        let scalar = history.scalar(read).find_in(scalars).unwrap_or(history.scalar(read));
        let operands: Vec<&Fact> = history.inputs(read).filter_map(|operand| self.fact(operand)).collect();
        let is_constant = matches!(op, Op::Const(_) | Op::Alu(..)) && operands.iter().all(|it| it.is_constant);
        let recipe = op.alu().map(|op| {
            let mut classes: Vec<Class> = operands.iter().map(|operand| operand.class).collect();
            if op.is_commutative() {
                classes.sort_unstable();
            }
            (classes.iter().map(fingerprint).fold(0, u64::wrapping_add), fingerprint((op, classes, scalar)))
        });
        // `fmax %1, 0` is `%1` on these inputs only.
        let hands_on = recipe.is_some() && operands.iter().any(|operand| operand.scalar == scalar);
        let class = match recipe {
            _ if !history.is_number(read.0) => fingerprint(&history.steps[read.0].pointee),
            _ if is_constant || scalar.is_telling() && !hands_on => fingerprint(scalar),
            Some((_, recipe)) => recipe,
            None if opcodes.contains(op.name()) => {
                let place = op.indices().map(|it| (it.base().known(), it.io_semantics().known().map(|io| io.location)));
                let numbers = history.inputs(read).filter(|it| history.is_number(it.0)).map(|it| history.scalar(it));
                fingerprint((op.name(), place, numbers.collect::<Vec<_>>(), scalar))
            }
            // A lowering gives an input another opcode.
            None => fingerprint((scalar, "input")),
        };
        Fact { scalar, class, is_constant, is_suspect: false, is_common: false, recipe }
    }

    fn find_suspects(&mut self, other: &Inventory, named: Option<(Func, Instr)>) {
        // After a branch on a value in doubt, a phi may hold a right value from the wrong arm.
        // After one on a suspect, the other shader may not even run what follows.
        let (mut may_have_parted, mut has_parted) = (false, false);
        for read @ (moment, component) in reads(&self.history).collect::<Vec<_>>() {
            let (history, fact) = (&self.history, self.facts[moment][usize::from(component)]);
            let is_suspect = |read| self.fact(read).is_some_and(|it| it.is_suspect);
            let is_in_doubt =
                |read| is_suspect(read) || self.fact(read).is_some_and(|it| !other.classes.contains(&it.class));
            let is_named = named == Some((history.steps[moment].func, history.steps[moment].instr));
            let has_rival = fact.recipe.is_some_and(|(operands, recipe)| {
                other.operands.contains(&operands) && !other.recipes.contains(&recipe)
            });
            let is_branch = history.op(moment).ends_block();
            let goes_wrong = is_branch && (is_named || history.inputs(read).any(is_suspect));
            let is_suspect = match (history.copied(read), history.chosen(read)) {
                _ if fact.recipe.is_some() && fact.scalar.is_telling() && other.classes.contains(&fact.class) => false,
                _ if is_named => true,
                (Some(source), _) => is_suspect(source),
                (_, Some(source)) if history.op(moment).is_phi() => is_suspect(source) || may_have_parted,
                (_, Some(source)) => is_suspect(source) || history.inputs(read).next().is_some_and(is_in_doubt),
                _ => {
                    has_rival
                        || has_parted && !matches!(history.op(moment), Op::Const(_))
                        || history.inputs(read).any(is_suspect)
                }
            };
            has_parted |= goes_wrong;
            may_have_parted |= goes_wrong || is_branch && history.inputs(read).any(is_in_doubt);
            self.facts[moment][usize::from(component)].is_suspect = is_suspect;
        }
    }

    fn find_common(&mut self, other: &Inventory, spoiled: &FxHashSet<Class>) {
        for read @ (moment, component) in reads(&self.history).collect::<Vec<_>>() {
            let (history, fact) = (&self.history, self.facts[moment][usize::from(component)]);
            let is_common = |read| self.fact(read).is_some_and(|it| it.is_common);
            // Of two small constants, one may be the other's only by chance.
            let is_alike = match fact.recipe {
                _ if !fact.is_constant || fact.scalar.is_telling() => true,
                Some((_, recipe)) => other.recipes.contains(&recipe) && history.inputs(read).all(is_common),
                None => history.copied(read).or(history.chosen(read)).is_none_or(is_common),
            };
            self.facts[moment][usize::from(component)].is_common =
                is_alike && other.classes.contains(&fact.class) && !fact.is_suspect && !spoiled.contains(&fact.class);
        }
    }

    /// A suspect load may give what a sound one gives too. Then neither may become a constant without the other.
    fn suspect_classes(&self) -> impl Iterator<Item = Class> {
        let own =
            reads(&self.history).filter(|&read| self.history.copied(read).or(self.history.chosen(read)).is_none());
        own.filter_map(|read| self.fact(read)).filter(|it| it.is_suspect && !it.is_constant).map(|it| it.class)
    }
}
