//! Turns values that both shaders have into the constants that they were in the thread that differs.
//!
//! That thread then computes what it did. For the two shaders to stay alike on other inputs, all that have one of those
//! values become constants together, and with the arithmetic behind them, which one shader may have regrouped.

use std::collections::BTreeMap;

use nir_ir::{Constant, Func, Op, Shader, Value};
use rustc_hash::FxHashSet;

use super::Witness;
use super::agreement::{History, Scalar, histories};
use crate::Options;
use crate::edit::values::{is_handle, set_constant};
use crate::search::Chunk;

#[derive(Default)]
pub(super) struct Constants([BTreeMap<(Func, Value), Fixed>; 2]);

/// A value that the thread computes in only one way.
struct Fixed {
    components: Constant,
    /// Those of its components that the other shader has too.
    agreed: Vec<Scalar>,
    /// Whether that is all that are read, each time.
    is_common: bool,
}

impl Constants {
    pub(super) fn new(shaders: [&Shader; 2], witness: &Witness, options: Options<'_>) -> Self {
        let both = histories(shaders, witness, witness.example.thread, options);
        let whole = both.filter(|both| both.iter().all(|history| !history.is_partial));
        whole.map_or_else(Self::default, |both| Self(both.each_ref().map(fixed_values)))
    }

    /// The targets are the scalars. `None` if the chunk has none.
    pub(super) fn set(&self, shaders: &mut [Shader; 2], chunk: &mut Chunk) -> Option<()> {
        let mut seen = FxHashSet::default();
        let common = self.0.iter().flat_map(BTreeMap::values).filter(|fixed| fixed.is_common);
        let targets = common.flat_map(|fixed| fixed.agreed.iter().copied()).filter(|&scalar| seen.insert(scalar));
        let mut scalars: FxHashSet<Scalar> = chunk.pick(targets).into_iter().collect();
        if scalars.is_empty() {
            return None;
        }
        let mut chosen: [FxHashSet<(Func, Value)>; 2] = Default::default();
        while [0, 1].map(|side| self.choose(side, &shaders[side], &mut scalars, &mut chosen[side])).contains(&true) {}
        for (side, shader) in shaders.iter_mut().enumerate() {
            for (&(func, value), fixed) in
                self.0[side].iter().filter(|(it, fixed)| fixed.is_common && chosen[side].contains(it))
            {
                set_constant(shader.functions[func].body.as_mut()?, value, fixed.components.clone());
            }
        }
        Some(())
    }

    /// Adds the values of one shader that have one of `scalars`, and what they are computed from. Returns whether any was new.
    fn choose(
        &self,
        side: usize,
        shader: &Shader,
        scalars: &mut FxHashSet<Scalar>,
        chosen: &mut FxHashSet<(Func, Value)>,
    ) -> bool {
        let has_one = |fixed: &Fixed| fixed.is_common && fixed.agreed.iter().any(|scalar| scalars.contains(scalar));
        let mut unvisited: Vec<_> =
            self.0[side].iter().filter(|(_, fixed)| has_one(fixed)).map(|(&it, _)| it).collect();
        let before = chosen.len();
        while let Some((func, value)) = unvisited.pop() {
            let Some(body) = shader.functions[func].body.as_ref().filter(|_| chosen.insert((func, value))) else {
                continue;
            };
            scalars.extend(
                self.0[side].get(&(func, value)).filter(|it| it.is_common).into_iter().flat_map(|it| &it.agreed),
            );
            if matches!(body.op(value), Op::Alu(..) | Op::Phi) {
                unvisited.extend(body.sources(value).map(|source| (func, source)));
            }
        }
        chosen.len() > before
    }
}

fn fixed_values(history: &History<'_>) -> BTreeMap<(Func, Value), Fixed> {
    let mut fixed = BTreeMap::<_, Fixed>::new();
    for (moment, step) in history.steps.iter().enumerate() {
        let (body, value) = (history.body(moment), step.instr);
        if step.value != value
            || body.constant(value).is_some()
            || is_handle(body, value)
            || !body.op(value).can_eliminate()
        {
            continue;
        }
        let scalar = |component| history.agreed(moment, component).unwrap_or(history.scalar(moment, component));
        let components: Constant = history.components(moment).map(|component| scalar(component).value).collect();
        let mut read = body.uses(value).flat_map(|src| body.read_by(src).swizzle.iter());
        let is_common = read.all(|component| history.agreed(moment, component).is_some());
        let agreed = history.components(moment).filter_map(|component| history.agreed(moment, component)).collect();
        let entry =
            fixed.entry((step.func, value)).or_insert(Fixed { components: components.clone(), agreed, is_common });
        entry.is_common &= is_common && entry.components == components;
    }
    fixed
}
