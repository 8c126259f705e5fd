//! Removes instructions, and replaces values by constants, by their own sources, and by inputs.

use cranelift_entity::{EntitySet, SecondaryMap};
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::ops::{Effect, Intrinsic, Kind, SourceRole};
use nir_ir::{Body, Builder, Constant, Cursor, Index, Instr, Op, Shape, Value, float};
use rustc_hash::FxHashMap;

use crate::cost::is_input;
use crate::search::Chunk;

/// The bytes between two new inputs: a `vec4`.
const INPUT_STRIDE: usize = 16;

/// Removes what no effect depends on.
pub(crate) fn remove_dead(body: &mut Body, chunk: &mut Chunk) {
    let live = live_instructions(body);
    let dead = chunk.pick(body.instrs().filter(|&instr| !live.contains(instr)));
    erase(body, dead);
}

/// Removes stores, calls and the like, with all that only they needed.
pub(crate) fn remove_effects(body: &mut Body, chunk: &mut Chunk) {
    let has_effect = |&instr: &Instr| !body.op(instr).can_eliminate() && !body.op(instr).ends_block();
    let effects = chunk.pick(body.instrs().filter(has_effect));
    if effects.is_empty() {
        return;
    }
    let was_live = live_instructions(body);
    erase(body, effects);
    let live = live_instructions(body);
    let orphans = body.instrs().filter(|&instr| was_live.contains(instr) && !live.contains(instr)).collect();
    erase(body, orphans);
}

pub(crate) fn remove_or_zero(body: &mut Body, chunk: &mut Chunk) {
    let mut picked = chunk.pick(body.instrs().filter(|&instr| !body.op(instr).ends_block()));
    // A constant that is still read keeps its value.
    let constants: Vec<Instr> = picked.extract_if(.., |&mut instr| body.constant(instr).is_some()).collect();
    erase(body, picked);
    for constant in constants {
        if !body.has_uses(constant) {
            body.remove(constant);
        }
    }
}

pub(crate) fn zero_constants(body: &mut Body, chunk: &mut Chunk) {
    let is_nonzero = |&value: &Value| body.constant(value).is_some_and(|lanes| lanes.iter().any(|&lane| lane != 0));
    for constant in chunk.pick(body.instrs().filter(is_nonzero)) {
        set_splat(body, constant, 0);
    }
}

/// Replaces constants by the first that is equal, which moves to the top of the function.
pub(crate) fn merge_constants(body: &mut Body, chunk: &mut Chunk) {
    let mut firsts = FxHashMap::default();
    let repeats = body.instrs().filter_map(|value| {
        let first = *firsts.entry((body.constant(value)?, body.shape(value))).or_insert(value);
        (first != value).then_some((value, first))
    });
    for (value, first) in chunk.pick(repeats) {
        if body.block_of(first) != Some(body.entry()) {
            body.place(first, Cursor::Start(body.entry()));
        }
        replace(body, value, first);
    }
}

/// For where zero won't do, as in a divisor, a factor or a condition.
pub(crate) fn replace_by_one(body: &mut Body, chunk: &mut Chunk) {
    for value in chunk.pick(replaceable(body)) {
        let bits = body.shape(value).bits;
        let one = if bits >= 16 && is_read_as_float(body, value) { float::from_f64(bits, 1.0) } else { 1 };
        set_splat(body, value, one);
    }
}

/// Shortens a chain of arithmetic, whose deepest source is the link before.
pub(crate) fn replace_by_deepest_source(body: &mut Body, chunk: &mut Chunk) {
    replace_by_source(body, chunk, <[Value]>::last);
}

pub(crate) fn replace_by_shallowest_source(body: &mut Body, chunk: &mut Chunk) {
    replace_by_source(body, chunk, <[Value]>::first);
}

/// `choose` gets the sources that could stand in, by the length of the chain behind each.
fn replace_by_source(body: &mut Body, chunk: &mut Chunk, choose: fn(&[Value]) -> Option<&Value>) {
    let (order, mut depths) = (Order::new(body), SecondaryMap::<Value, usize>::new());
    for value in body.instrs() {
        depths[value] = body.sources(value).map(|source| depths[source] + 1).max().unwrap_or(0);
    }
    let stand_in = |body: &Body, value| {
        let fits = |&source: &Value| body.constant(source).is_none() && order.can_stand_in(body, source, value);
        let mut sources: Vec<Value> = body.sources(value).filter(fits).collect();
        sources.sort_by_key(|&source| (depths[source], order.positions[source]));
        choose(&sources).copied()
    };
    // From the start on, so that the uses of a long chain are each moved once.
    for value in chunk.pick(replaceable(body).filter(|&value| stand_in(body, value).is_some())).into_iter().rev() {
        if let Some(source) = stand_in(body, value) {
            replace(body, value, source);
        }
    }
}

/// Shortens a chain that goes through memory, whatever the addresses: a load becomes what the last store wrote.
pub(crate) fn replace_by_stored_value(body: &mut Body, chunk: &mut Chunk) {
    let order = Order::new(body);
    let (mut last_store, mut loads) = (None, Vec::new());
    for instr in body.instrs() {
        match body.op(instr).intrinsic().map(Intrinsic::effect) {
            Some(Effect::Store(_)) => last_store = Some(instr),
            Some(Effect::Load(_)) if body.has_uses(instr) => loads.extend(last_store.map(|store| (instr, store))),
            _ => {}
        }
    }
    let stored = |body: &Body, (load, store): (Value, Instr)| {
        let data = body.sources(store).nth(body.op(store).intrinsic()?.source_with(SourceRole::Data)?)?;
        order.can_stand_in(body, data, load).then_some(data)
    };
    for (load, store) in chunk.pick(loads.into_iter().filter(|&access| stored(body, access).is_some())) {
        if let Some(data) = stored(body, (load, store)) {
            replace(body, load, data);
        }
    }
}

pub(crate) fn replace_by_earlier_input(body: &mut Body, chunk: &mut Chunk) {
    let order = Order::new(body);
    let inputs: Vec<Value> = body.instrs().filter(|&instr| is_input(body, instr)).chain(body.inputs()).collect();
    let with_input = |value| Some((value, *inputs.iter().find(|&&input| order.can_stand_in(body, input, value))?));
    for (value, input) in chunk.pick(replaceable(body).filter_map(with_input)) {
        replace(body, value, input);
    }
}

/// For where a compiler would fold a constant. Every stage can read a push constant.
pub(crate) fn replace_by_new_input(body: &mut Body, chunk: &mut Chunk) {
    let is_computed = |&value: &Value| body.shape(value).bits > 1 && !is_input(body, value);
    let picked = chunk.pick(replaceable(body).filter(is_computed));
    let loads = body.instrs().filter(|&instr| body.op(instr).intrinsic() == Some(Intrinsic::load_push_constant));
    let mut base = INPUT_STRIDE * loads.count();
    for value in picked {
        if !body.has_uses(value) {
            body.remove(value);
            continue;
        }
        let shape = body.shape(value);
        let input = push_constant(&mut Builder::at(Cursor::Before(value), body), shape, base);
        replace(body, value, input);
        base += bytes_of(shape).next_multiple_of(INPUT_STRIDE);
    }
}

pub(crate) fn push_constant(builder: &mut Builder<'_>, shape: Shape, base: usize) -> Value {
    let (offset, indices) = (builder.int(32, 0), [Index::base(base as _), Index::range(bytes_of(shape) as _)]);
    builder.push_intrinsic(Intrinsic::load_push_constant, Some(shape), &[offset], indices)
}

fn bytes_of(shape: Shape) -> usize {
    usize::from(shape.bits / 8) * usize::from(shape.components)
}

/// Removes instructions, and the accesses through any that is a deref or a register. What is still read becomes zero.
pub(crate) fn erase(body: &mut Body, mut doomed: Vec<Instr>) {
    let (mut seen, mut erased) = (EntitySet::with_capacity(body.instr_capacity()), Vec::new());
    while let Some(instr) = doomed.pop() {
        if !seen.insert(instr) {
            continue;
        }
        if is_handle(body, instr) {
            let accesses = |&user: &Instr| !matches!(body.op(user), Op::Alu(..) | Op::Phi | Op::If | Op::Jump(_));
            doomed.extend(body.users(instr).filter(accesses));
        }
        erased.push(instr);
    }
    erased.iter().for_each(|&instr| body.set_srcs(instr, []));
    for instr in erased {
        if body.has_uses(instr) { set_splat(body, instr, 0) } else { body.remove(instr) }
    }
}

pub(crate) fn set_splat(body: &mut Body, value: Value, component: u64) {
    set_constant(body, value, std::iter::repeat_n(component, body.shape(value).components.into()).collect());
}

/// Turns an instruction into a constant under the same name. One that was deleted goes to the top of the function.
pub(crate) fn set_constant(body: &mut Body, value: Value, components: Constant) {
    // Only a fragment hides a size, and it may read a name that it doesn't define.
    if !body.shape(value).is_known() {
        body.remove(value);
        body[value].op = Op::Input;
        return;
    }
    let home = body.block_of(value);
    let must_move = home.is_none() || body.op(value).is_phi();
    if must_move {
        body.remove(value)
    } else {
        body.set_srcs(value, [])
    }
    body[value].op = Op::Const(components);
    body[value].divergent = body[value].divergent.and(Some(false));
    if must_move {
        body.place(value, Cursor::Start(home.unwrap_or(body.entry())));
    }
}

fn replace(body: &mut Body, value: Value, stand_in: Value) {
    body.replace_uses(value, stand_in);
    body.remove(value);
}

/// The values that are read, and whose readers would take any other of their size.
fn replaceable(body: &Body) -> impl Iterator<Item = Value> {
    body.instrs().filter(|&value| {
        body.has_uses(value)
            && body.shape(value).is_known()
            && body.constant(value).is_none()
            && !is_handle(body, value)
    })
}

/// Whether `value` names a variable, a part of one, or a register.
pub(crate) fn is_handle(body: &Body, value: Value) -> bool {
    body.op(value).deref().is_some() || body.op(value).intrinsic() == Some(Intrinsic::decl_reg)
}

fn is_read_as_float(body: &Body, value: Value) -> bool {
    let gives_float = body.op(value).alu().is_some_and(|op| op.signature().output.ty.kind == Kind::Float);
    gives_float
        || body.uses(value).any(|src| {
            let input = body.op(body.user(src)).alu().and_then(|op| op.signature().inputs.get(body.src_index(src)));
            input.is_some_and(|input| input.ty.kind == Kind::Float)
        })
}

/// Unlike `opt_dce`, this counts on no later use of a fragment's values.
fn live_instructions(body: &Body) -> EntitySet<Instr> {
    nir_ir::analysis::needed(body, |_| false)
}

/// Which value comes before which.
pub(crate) struct Order {
    dominance: Dominance,
    /// From 1. A fragment's input has 0.
    positions: SecondaryMap<Value, usize>,
}

impl Order {
    pub(crate) fn new(body: &Body) -> Self {
        let mut positions = SecondaryMap::with_capacity(body.instr_capacity());
        body.instrs().zip(1..).for_each(|(instr, position)| positions[instr] = position);
        Self { dominance: Dominance::new(&Cfg::new(body)), positions }
    }

    pub(crate) fn dominates(&self, body: &Body, earlier: Value, later: Value) -> bool {
        let blocks = body.block_of(earlier).zip(body.block_of(later));
        self.positions[earlier] < self.positions[later]
            && blocks.is_none_or(|(earlier, later)| self.dominance.dominates(earlier, later))
    }

    fn can_stand_in(&self, body: &Body, earlier: Value, value: Value) -> bool {
        let has_size = [body.shape(value), Shape::UNKNOWN].contains(&body.shape(earlier));
        has_size && !is_handle(body, earlier) && self.dominates(body, earlier, value)
    }
}
