//! Proves that an effect is the same in both shaders, by value numbering.
//!
//! A value's number is a fingerprint of its operation and its sources' numbers, and for a load of the stores before it.
//! A block's is one of the conditions under which it runs. What comes round a loop or from another function has the
//! number of the round before. Once a round tells no more of those apart than the last, equal numbers mean equal values.

use cranelift_entity::SecondaryMap;
use nir_ir::attribute::Mode;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, Effect, Lanes, SourceRole};
use nir_ir::{AluFlags, Block, Body, Construct, DerefKind, Func, Instr, Jump, Op, Shader, Value, Var, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::equiv::Side;
use crate::equiv::instructions::is_effect;
use crate::fingerprint::of as number;

/// Each round follows a value once more round a loop. If that many do not settle it, nothing is proved.
const MAX_ROUNDS: usize = 12;

#[derive(Default)]
pub(super) struct Unchanged {
    effects: [FxHashSet<(Func, Instr)>; 2],
    pub is_all: bool,
    /// The instructions at which the shaders part: the other computes their sources too, but not their results.
    pub edits: [Vec<(Func, Instr)>; 2],
}

impl Unchanged {
    pub(super) fn between(shaders: [&Shader; 2]) -> Self {
        let (mut numbers, mut distinct) = (<[SecondaryMap<Func, Numbers>; 2]>::default(), 0);
        let variables = shaders.map(|shader| shader.variables.values().map(variable_number).collect::<Vec<_>>());
        let mut edits = None;
        for _ in 0..MAX_ROUNDS {
            let mut carried = FxHashSet::default();
            numbers = [0, 1].map(|side| {
                let mut next = SecondaryMap::new();
                for (func, body) in shaders[side].bodies() {
                    let (shader, variables, previous) = (shaders[side], &variables[side][..], &numbers[side]);
                    let (own, is_done, carried) = (Numbers::default(), SecondaryMap::new(), &mut carried);
                    next[func] = Round { shader, variables, func, body, previous, own, is_done, carried }.run();
                }
                next
            });
            // In later rounds a change has spread round its loop.
            edits.get_or_insert_with(|| {
                [0, 1].map(|side| find_edits(shaders[side], &numbers[side], &numbers[1 - side]))
            });
            if std::mem::replace(&mut distinct, carried.len()) == carried.len() {
                return Self { edits: edits.unwrap_or_default(), ..Self::matching(numbers) };
            }
        }
        Self { edits: edits.unwrap_or_default(), ..Self::default() }
    }

    /// Pairs the effects that have equal numbers and come in the same order.
    fn matching(numbers: [SecondaryMap<Func, Numbers>; 2]) -> Self {
        let [first, second] = numbers.map(|all| {
            all.iter()
                .flat_map(|(func, it)| it.effects.iter().map(move |&(instr, n)| (n, (func, instr))))
                .collect::<Vec<_>>()
        });
        let mut places = FxHashMap::<u64, Vec<usize>>::default();
        second.iter().enumerate().for_each(|(place, (number, _))| places.entry(*number).or_default().push(place));
        let (mut unchanged, mut next) = (Self::default(), 0);
        for (number, effect) in &first {
            let Some(&place) = places.get(number).and_then(|it| it.get(it.partition_point(|&place| place < next)))
            else {
                continue;
            };
            unchanged.effects[0].insert(*effect);
            unchanged.effects[1].insert(second[place].1);
            next = place + 1;
        }
        unchanged.is_all = first.len() == second.len() && unchanged.effects[0].len() == first.len();
        unchanged
    }

    pub(super) fn has(&self, side: Side, func: Func, effect: Instr) -> bool {
        self.effects[side as usize].contains(&(func, effect))
    }
}

fn find_edits(
    shader: &Shader,
    own: &SecondaryMap<Func, Numbers>,
    other: &SecondaryMap<Func, Numbers>,
) -> Vec<(Func, Instr)> {
    let shared: FxHashSet<u64> = other.values().flat_map(|it| it.values.values().flatten().copied()).collect();
    let mut edits = Vec::new();
    for (func, body) in shader.bodies() {
        let is_shared = |value: Value| own[func].values[value].iter().all(|number| shared.contains(number));
        let is_edit = |&instr: &Instr| {
            let is_new = !is_shared(instr) && body.constant(instr).is_none() && !body.op(instr).is_phi();
            is_new && body.sources(instr).all(|source| is_shared(source) || body.constant(source).is_some())
        };
        edits.extend(body.instrs().filter(is_edit).map(|instr| (func, instr)));
    }
    edits
}

fn variable_number(variable: &Variable) -> u64 {
    let Variable { name, mode, ty, .. } = variable;
    number((name, mode, ty, format!("{:?}", (variable.declaration(), variable.initial_value()))))
}

/// What a write can change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Temporary(Var),
    Register(Value),
    /// Which threads are still running.
    Threads,
    Outside,
    /// What a call or a pointer of unknown origin writes may be any of those.
    Anywhere,
    /// And what it reads may have been written by anything.
    Everywhere,
}

/// Of one function.
#[derive(Clone, Default)]
struct Numbers {
    values: SecondaryMap<Value, SmallVec<[u64; 1]>>,
    blocks: SecondaryMap<Block, u64>,
    /// Of the writes so far.
    places: FxHashMap<Place, u64>,
    calls: Vec<(Func, u64)>,
    /// With the barriers, whose place among them counts.
    effects: Vec<(Instr, u64)>,
}

struct Round<'a> {
    shader: &'a Shader,
    variables: &'a [u64],
    func: Func,
    body: &'a Body,
    previous: &'a SecondaryMap<Func, Numbers>,
    own: Numbers,
    is_done: SecondaryMap<Block, bool>,
    /// The numbers that were taken from the round before.
    carried: &'a mut FxHashSet<u64>,
}

impl Round<'_> {
    fn run(mut self) -> Numbers {
        let (body, header) = (self.body, &self.shader.header);
        let (cfg, is_left) = (nir_ir::analysis::Cfg::new(body), constructs_that_jumps_leave(body));
        let calls = self.previous.values().flat_map(|it| &it.calls).filter(|(callee, _)| *callee == self.func);
        let callers = calls.fold(0, |all, (_, call)| number((all, call)));
        let callers = if self.shader.entry_point() == Some(self.func) { 0 } else { self.carry(callers) };
        let start = number((
            callers,
            header.float_mode().ok(),
            header.workgroup_size(),
            self.shader.entry_point() == Some(self.func),
        ));
        self.own.places.insert(Place::Anywhere, start);
        for block in body.blocks() {
            self.own.blocks[block] = match body.construct_before(block).filter(|&construct| !is_left[construct]) {
                Some(construct) => self.own.blocks[body[construct].before()],
                None => {
                    cfg.predecessors(block).iter().fold(start, |all, &from| all.wrapping_add(self.edge(from, block)))
                }
            };
            body.instrs_of(block).for_each(|instr| self.define(block, instr));
            self.is_done[block] = true;
        }
        self.own
    }

    fn carry(&mut self, number: u64) -> u64 {
        self.carried.insert(number);
        number
    }

    fn edge(&mut self, from: Block, to: Block) -> u64 {
        let is_forward = self.is_done[from];
        let block = if is_forward { self.own.blocks[from] } else { self.carry(self.previous[self.func].blocks[from]) };
        let last = self.body.last_instr(from).filter(|&last| self.body.op(last).ends_block());
        let condition = last.and_then(|last| self.body.sources(last).next()).map(|it| self.component(it, 0));
        number((block, is_forward, condition, self.body.successors(from).iter().position(|&it| it == to)))
    }

    fn component(&mut self, value: Value, component: u8) -> u64 {
        let of = |numbers: &Numbers| numbers.values[value].get(usize::from(component)).copied();
        of(&self.own).unwrap_or_else(|| self.carry(of(&self.previous[self.func]).unwrap_or(0)))
    }

    fn define(&mut self, block: Block, instr: Instr) {
        let shape = self.body.shape(instr);
        let whole = match self.body.op(instr) {
            Op::Alu(..) | Op::Const(_) | Op::Phi | Op::If | Op::Jump(_) => 0,
            _ => self.operation(block, instr),
        };
        if matches!(self.body.op(instr), Op::Jump(Jump::Halt | Jump::Abort)) {
            self.write(Place::Threads, self.own.blocks[block]);
        }
        let components = (0..shape.components).map(|component| match self.body.op(instr) {
            Op::Const(values) => number((shape.bits, values.get(usize::from(component)))),
            Op::Alu(op, flags) => self.alu(block, instr, (*op, *flags), component),
            Op::Phi => self.body.incoming(instr).fold(0, |all: u64, (from, value)| {
                all.wrapping_add(number((self.edge(from, block), self.component(value, component))))
            }),
            _ => number((whole, shape.bits, component)),
        });
        self.own.values[instr] = components.collect();
    }

    fn alu(&mut self, block: Block, instr: Instr, (op, flags): (AluOp, AluFlags), component: u8) -> u64 {
        let is_per_component = op.signature().is_per_component();
        let mut sources = SmallVec::<[u64; 4]>::new();
        for (index, operand) in self.body.operands(instr).enumerate() {
            let lanes = match is_per_component {
                _ if op.is_vec() => 0..u8::from(index == usize::from(component)),
                true => component..component + 1,
                false => 0..operand.swizzle.lanes(),
            };
            sources.extend(lanes.map(|lane| self.component(operand.value, operand.swizzle.get(lane))));
        }
        if let ([source], true) = (&sources[..], op.is_vec() || op == AluOp::mov) {
            return *source;
        }
        let threads = op.is_derivative().then(|| self.threads(block));
        number((op, flags, self.body.shape(instr).bits, sources, (!is_per_component).then_some(component), threads))
    }

    /// The number of any other instruction. What it writes is noted.
    fn operation(&mut self, block: Block, instr: Instr) -> u64 {
        let (body, op) = (self.body, self.body.op(instr));
        let mut whole = match op {
            Op::Deref(deref) => match deref.kind {
                DerefKind::Var(var) => self.variables[var.as_u32() as usize],
                _ => number(deref),
            },
            // Registers are told apart by their order.
            Op::Intrinsic(decl_reg, _) => self.write(Place::Anywhere, number(op)),
            Op::Intrinsic(intrinsic, indices) => {
                let counted = indices.decoded().filter(|it| it.map_or(true, |index| !intrinsic.is_hint(index.key())));
                counted.fold(number(intrinsic), |all, index| number((all, index)))
            }
            Op::Call { callee, .. } => {
                let writes = self.previous[*callee].places.get(&Place::Everywhere).copied().unwrap_or(0);
                number((&self.shader.functions[*callee].name, self.carry(writes)))
            }
            Op::Input => number(body.value_name(instr)),
            _ => number(op),
        };
        for source in body.operands(instr) {
            whole =
                source.swizzle.iter().fold(number(whole), |all, it| number((all, self.component(source.value, it))));
        }
        if body.can_reorder(instr) && op.lanes() == Lanes::Own {
            return whole;
        }
        let place = place_of(body, instr);
        whole = number((whole, self.threads(block)));
        whole = match (place, op.intrinsic().map(Intrinsic::effect)) {
            (_, Some(Effect::Copy(_))) | (Place::Anywhere, _) => number((whole, self.read(block, Place::Everywhere))),
            _ if body[instr].def.is_some() && !body.can_reorder(instr) => number((whole, self.read(block, place))),
            _ => whole,
        };
        if !op.can_eliminate() {
            self.write(place, whole);
        }
        if let Op::Call { callee, .. } = op {
            self.own.calls.push((*callee, whole));
        }
        let is_barrier = op.intrinsic().is_some_and(|intrinsic| intrinsic.effect() == Effect::Barrier);
        if is_barrier || is_effect(body, instr) || matches!(op, Op::Call { .. } | Op::Intrinsic(store_preamble, _)) {
            self.own.effects.push((instr, whole));
        }
        whole
    }

    /// Which threads run `block`, and how often.
    fn threads(&mut self, block: Block) -> u64 {
        number((self.own.blocks[block], self.read(block, Place::Threads)))
    }

    /// In a loop, the writes further down may have happened too.
    fn read(&mut self, block: Block, place: Place) -> u64 {
        let of = |numbers: &Numbers| number([place, Place::Anywhere].map(|place| numbers.places.get(&place).copied()));
        let may_repeat = !self.body.is_structured() || self.body.innermost_loop(block).is_some();
        number((of(&self.own), may_repeat.then(|| self.carry(of(&self.previous[self.func])))))
    }

    fn write(&mut self, place: Place, write: u64) -> u64 {
        let [_, state] = [Place::Everywhere, place].map(|place| {
            let state = self.own.places.entry(place).or_default();
            *state = number((*state, write));
            *state
        });
        state
    }
}

/// What an instruction that is not pure reads or writes.
fn place_of(body: &Body, instr: Instr) -> Place {
    let Some(intrinsic) = body.op(instr).intrinsic() else {
        return if matches!(body.op(instr), Op::Call { .. }) { Place::Anywhere } else { Place::Outside };
    };
    if matches!(intrinsic, discard | discard_if | terminate | terminate_if | demote | demote_if) {
        return Place::Threads;
    }
    let source = |role| body.sources(instr).nth(intrinsic.source_with(role)?);
    if let Some(register) = source(SourceRole::Register) {
        return Place::Register(register);
    }
    let mut pointer = source(SourceRole::Deref);
    while let Some(deref) = pointer.and_then(|pointer| body.op(pointer).deref()) {
        match deref.kind {
            _ if deref.modes.known().is_some_and(|modes| !modes.intersects(Mode::TEMPORARY)) => return Place::Outside,
            DerefKind::Var(var) => return Place::Temporary(var),
            _ => pointer = pointer.and_then(|pointer| body.sources(pointer).next()),
        }
    }
    if source(SourceRole::Deref).is_some() { Place::Anywhere } else { Place::Outside }
}

/// The block after any other construct runs just when the block before it does.
fn constructs_that_jumps_leave(body: &Body) -> SecondaryMap<Construct, bool> {
    let mut is_left = SecondaryMap::new();
    for (block, (_, jump)) in body.blocks().filter_map(|block| Some((block, body.jump(block)?))) {
        let stays_in_loop = matches!(jump, Jump::Break | Jump::Continue);
        for construct in body.enclosing(block).take_while(|&it| !(stays_in_loop && body[it].is_loop())) {
            is_left[construct] = true;
        }
    }
    is_left
}
