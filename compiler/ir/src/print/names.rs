//! Names for what a pass has made. What already has a name keeps it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use crate::read::MAX_NUMBER;
use crate::{Block, Body, DerefKind, Shader, Value, Var};

pub(super) struct Numbers {
    /// `None` for a constant that only shows as a literal array index.
    pub(super) values: SecondaryMap<Value, Option<u32>>,
    pub(super) blocks: SecondaryMap<Block, u32>,
}

impl Numbers {
    /// New numbers start above those of `old` too, so that none seems to have changed its meaning.
    pub(super) fn new(body: &Body, old: &Body) -> Self {
        let bodies = || [body, old].into_iter();
        let values =
            bodies().flat_map(|body| body.instrs().chain(body.inputs()).filter_map(|value| body[value].number));
        let mut next_value = free_numbers(values);
        let blocks = bodies().flat_map(|body| body.all_blocks().filter_map(|block| body[block].number));
        let mut next_block = free_numbers(blocks);

        let mut numbers = Self { values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        for value in
            body.inputs().chain(body.instrs()).filter(|&value| body[value].def.is_some() && !is_implied(body, value))
        {
            numbers.values[value] = body[value].number.or_else(|| next_value.next());
        }
        for block in body.all_blocks() {
            numbers.blocks[block] = body[block].number.unwrap_or(0);
        }
        for block in body.blocks().chain([body.end_block()]).filter(|&block| body[block].number.is_none()) {
            numbers.blocks[block] = next_block.next().unwrap_or(u32::MAX);
        }
        numbers
    }
}

/// The numbers above all that are `taken`, and where those run out, the ones between.
fn free_numbers(taken: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    let mut taken: Vec<u32> = taken.collect();
    taken.sort_unstable();
    let above = taken.last().map_or(0, |highest| highest + 1)..=MAX_NUMBER;
    above.chain((0..).filter(move |number| taken.binary_search(number).is_err()))
}

/// Whether `value` is a constant that the text never had, and that literal array indices alone stand for.
fn is_implied(body: &Body, value: Value) -> bool {
    let is_array_index = |src| {
        let kind = body.op(body.user(src)).deref().map(|deref| &deref.kind);
        matches!(kind, Some(DerefKind::Array | DerefKind::PtrAsArray)) && body.src_index(src) == 1
    };
    let data = &body[value];
    data.line.is_none()
        && data.number.is_none()
        && body.constant(value).is_some()
        && body.has_uses(value)
        && body.uses(value).all(is_array_index)
}

/// Each variable's name, with `#1` added where a function would see two of one name.
pub(super) fn variable_names(shader: &Shader) -> SecondaryMap<Var, SmolStr> {
    let mut names = SecondaryMap::<Var, SmolStr>::new();
    shader.variables.iter().for_each(|(var, variable)| names[var] = variable.name.clone());
    let mut taken: FxHashSet<SmolStr> = names.values().cloned().collect();
    let mut suffixes = 0u32..;
    let mut make_unique = |var: Var, seen: &mut FxHashSet<SmolStr>, outer: &FxHashSet<SmolStr>| {
        if outer.contains(&names[var]) || !seen.insert(names[var].clone()) {
            let stem = names[var].split('#').next().unwrap_or_default();
            let free = suffixes
                .by_ref()
                .map(|suffix| format_smolstr!("{stem}#{suffix}"))
                .find(|name| taken.insert(name.clone()));
            names[var] = free.unwrap_or_default();
        }
    };
    let mut globals = FxHashSet::default();
    shader.globals.iter().for_each(|&var| make_unique(var, &mut globals, &FxHashSet::default()));
    for (_, body) in shader.bodies() {
        let mut locals = FxHashSet::default();
        body.locals.iter().for_each(|&var| make_unique(var, &mut locals, &globals));
    }
    names
}
