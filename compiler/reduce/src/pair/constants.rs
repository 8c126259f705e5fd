//! Turns values that both shaders have into the constants that they were in the thread that differs.
//!
//! That thread then computes what it did. For the two shaders to stay alike on other inputs, all values of a class become
//! constants together, and with the arithmetic behind them, which one shader may have regrouped.

use std::collections::BTreeMap;

use nir_ir::{Constant, Func, Op, Shader, Value};
use rustc_hash::FxHashSet;

use super::agreement::{Class, Side};
use crate::edit::values::set_constant;
use crate::search::Chunk;

/// Which shader a value is in, and its number, which outlasts an edit.
type Name = (usize, Option<u32>);

#[derive(Default)]
pub(super) struct Constants {
    values: [BTreeMap<(Func, Value), Seen>; 2],
    /// The loads of which the other shader has nothing.
    pub(super) lone_inputs: FxHashSet<Name>,
}

/// What one value was each time.
struct Seen {
    components: Constant,
    /// Of the components that are read.
    classes: Vec<Class>,
    /// It never changed, and the other shader has all that is read of it.
    is_common: bool,
}

impl Constants {
    pub(super) fn new(sides: &[Side<'_>; 2]) -> Self {
        let mut constants = Self::default();
        for (index, side) in sides.iter().enumerate().filter(|_| sides.iter().all(|it| !it.history.is_partial)) {
            // Beside a shader that does nothing, any value will do to show that.
            let is_alone = sides[1 - index].history.is_of_empty_shader();
            side.history.moments().for_each(|moment| constants.note(index, side, moment, is_alone));
        }
        constants
    }

    fn note(&mut self, index: usize, side: &Side<'_>, moment: usize, is_alone: bool) {
        let (history, facts, op) = (&side.history, side.facts(moment), side.history.op(moment));
        if !history.is_number(moment) || matches!(op, Op::Const(_) | Op::Undef) || !op.can_eliminate() {
            return;
        }
        let (body, step) = (history.body(moment), &history.steps[moment]);
        let read = body.uses(step.instr).flat_map(|src| body.read_by(src).swizzle.iter());
        let read: Vec<_> = read.filter_map(|component| facts.get(usize::from(component))).collect();
        let is_load = !matches!(op, Op::Alu(..) | Op::Phi) && history.copied((moment, 0)).is_none();
        if is_load && !facts.iter().any(|fact| fact.is_common) {
            self.lone_inputs.insert((index, history.number(moment)));
        }
        let components: Constant = facts.iter().map(|fact| fact.scalar.value).collect();
        let first = || Seen { components: components.clone(), classes: Vec::new(), is_common: true };
        let seen = self.values[index].entry((step.func, step.instr)).or_insert_with(first);
        seen.is_common &= seen.components == components && (is_alone || read.iter().all(|fact| fact.is_common));
        if seen.is_common {
            seen.classes.extend(read.iter().map(|fact| fact.class));
        }
    }

    /// The targets are the classes. `None` if the chunk has none.
    pub(super) fn set_common(&self, shaders: &mut [Shader; 2], chunk: &mut Chunk) -> Option<()> {
        let mut offered = FxHashSet::default();
        let common = self.values.iter().flat_map(BTreeMap::values).filter(|seen| seen.is_common);
        let targets = common.flat_map(|seen| seen.classes.iter().copied()).filter(|&class| offered.insert(class));
        let mut classes = Some(FxHashSet::from_iter(chunk.pick(targets))).filter(|picked| !picked.is_empty())?;
        let mut chosen: [FxHashSet<(Func, Value)>; 2] = Default::default();
        while [0, 1].map(|side| self.choose(side, &shaders[side], &mut classes, &mut chosen[side])).contains(&true) {}
        for (side, chosen) in chosen.iter().enumerate() {
            let values = self.values[side].iter().filter(|(value, seen)| seen.is_common && chosen.contains(value));
            values.for_each(|(&value, seen)| seen.replace(&mut shaders[side], value));
        }
        Some(())
    }

    /// Adds the values of one shader that are in `classes`, and what they are computed from. Says whether any was new.
    fn choose(
        &self,
        side: usize,
        shader: &Shader,
        classes: &mut FxHashSet<Class>,
        chosen: &mut FxHashSet<(Func, Value)>,
    ) -> bool {
        let is_picked = |seen: &Seen| seen.is_common && seen.classes.iter().any(|class| classes.contains(class));
        let mut unvisited: Vec<_> =
            self.values[side].iter().filter(|(_, seen)| is_picked(seen)).map(|(&it, _)| it).collect();
        let before = chosen.len();
        while let Some((func, value)) = unvisited.pop() {
            let Some(body) = shader.functions[func].body.as_ref().filter(|_| chosen.insert((func, value))) else {
                continue;
            };
            if let Some(seen) = self.values[side].get(&(func, value)).filter(|seen| seen.is_common) {
                classes.extend(&seen.classes);
            }
            if matches!(body.op(value), Op::Alu(..) | Op::Phi) {
                unvisited.extend(body.sources(value).map(|source| (func, source)));
            }
        }
        chosen.len() > before
    }
}

impl Seen {
    fn replace(&self, shader: &mut Shader, (func, value): (Func, Value)) {
        if let Some(body) = &mut shader.functions[func].body {
            set_constant(body, value, self.components.clone());
        }
    }
}
