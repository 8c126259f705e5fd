//! What each instruction reads and writes besides values. Where the text cannot tell two places apart, they overlap.

use cranelift_entity::{EntitySet, SecondaryMap};
use nir_ir::attribute::Mode;
use nir_ir::ops::{Effect, Intrinsic, Memory, SourceRole};
use nir_ir::{Body, DerefKind, Func, Indices, Instr, Jump, Op, Shader, Value, Var};
use rustc_hash::FxHashSet;

/// Storage buffers, and the addresses that may point into them.
const BUFFERS: Mode = Mode::SSBO.union(Mode::GLOBAL);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    space: Space,
    /// From the whole space to the part that is meant.
    path: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Space {
    Modes(Mode),
    Register(Value),
    /// Memory that no variable stands for.
    Lowered(Memory),
    /// Whether the thread still runs. Every instruction reads it, and a `return` or a `@terminate` writes it.
    Running,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Variable(Var),
    Field(String),
    /// An element, a binding or a slot.
    Index(u64),
    Bytes(std::ops::Range<u64>),
    Any,
}

impl Place {
    pub(super) const RUNNING: Self = Self { space: Space::Running, path: Vec::new() };

    fn all_of(modes: Mode) -> Self {
        let modes = if modes.intersects(BUFFERS) { modes | BUFFERS } else { modes };
        Self { space: Space::Modes(modes), path: Vec::new() }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let shares_space = match (self.space, other.space) {
            (Space::Modes(own), Space::Modes(others)) => own.intersects(others),
            (own, others) => own == others,
        };
        // After parts of different kinds, as a variable and a binding are, the paths no longer line up.
        let alike = self.path.iter().zip(&other.path).take_while(|(own, others)| own.lines_up_with(others));
        shares_space && !alike.into_iter().any(|(own, others)| own.is_apart_from(others))
    }

    pub(super) fn is_left_by_preamble(&self) -> bool {
        self.space == Space::Lowered(Memory::Preamble)
    }

    /// Whether it is one known place, which no other thread can write.
    fn is_private_and_exact(&self) -> bool {
        let is_private = match self.space {
            Space::Modes(modes) => Mode::TEMPORARY.contains(modes) && !self.path.is_empty(),
            space => matches!(space, Space::Register(_)),
        };
        is_private && !self.path.contains(&Part::Any)
    }

    fn is_local(&self) -> bool {
        matches!(self.space, Space::Register(_)) || self.space == Space::Modes(Mode::FUNCTION_TEMP)
    }
}

impl Part {
    fn lines_up_with(&self, other: &Self) -> bool {
        matches!(self, Self::Variable(_)) == matches!(other, Self::Variable(_))
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(own), Self::Bytes(others)) => own.end <= others.start || others.end <= own.start,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self != other,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Accesses {
    pub(super) reads: Vec<Place>,
    pub(super) writes: Vec<Place>,
    /// Nothing that was in the place that it writes is left.
    pub(super) overwrites: bool,
}

impl Accesses {
    fn both(places: Vec<Place>) -> Self {
        Self { reads: places.clone(), writes: places, overwrites: false }
    }
}

/// What a call of each function may access, but through its arguments.
pub(super) struct Summaries(SecondaryMap<Func, Accesses>);

impl Summaries {
    pub(super) fn new(shader: &Shader) -> Self {
        let mut summaries = Self(SecondaryMap::new());
        let callees: FxHashSet<Func> = shader.bodies().flat_map(|(_, body)| body.callees()).collect();
        for func in callees {
            summaries.0[func] = summarize(shader, func);
        }
        summaries
    }

    pub(super) fn accesses(&self, body: &Body, instr: Instr) -> Accesses {
        let mut accesses = own_accesses(body, instr);
        if let Op::Call { callee, .. } = *body.op(instr) {
            accesses.reads.extend_from_slice(&self.0[callee].reads);
            accesses.writes.extend_from_slice(&self.0[callee].writes);
        }
        accesses
    }
}

fn summarize(shader: &Shader, func: Func) -> Accesses {
    let (mut seen, mut unvisited) = (EntitySet::new(), vec![func]);
    let (mut reads, mut writes) = (FxHashSet::default(), FxHashSet::default());
    while let Some(func) = unvisited.pop() {
        let Some(body) = &shader.functions[func].body else { return Accesses::both(vec![anything_outside()]) };
        if !seen.insert(func) {
            continue;
        }
        unvisited.extend(body.callees());
        for instr in body.instrs().filter(|&instr| *body.op(instr) != Op::Jump(Jump::Return)) {
            let accesses = own_accesses(body, instr);
            reads.extend(accesses.reads.into_iter().filter(|place| !place.is_local()));
            writes.extend(accesses.writes.into_iter().filter(|place| !place.is_local()));
        }
    }
    Accesses { reads: reads.into_iter().collect(), writes: writes.into_iter().collect(), overwrites: false }
}

fn anything_outside() -> Place {
    Place::all_of(Mode::all() - Mode::FUNCTION_TEMP - Mode::READ_ONLY)
}

fn own_accesses(body: &Body, instr: Instr) -> Accesses {
    let pointed_to = || body.sources(instr).filter_map(|source| deref_place(body, source));
    match body.op(instr) {
        Op::Intrinsic(intrinsic, indices) => intrinsic_accesses(body, instr, *intrinsic, indices),
        Op::Call { .. } => Accesses::both(pointed_to().collect()),
        Op::Opaque(_) if body.can_reorder(instr) => Accesses { reads: pointed_to().collect(), ..Accesses::default() },
        Op::Opaque(_) => Accesses::both(pointed_to().chain([anything_outside()]).collect()),
        Op::Jump(Jump::Return | Jump::Halt | Jump::Abort) => ends_thread(),
        _ => Accesses::default(),
    }
}

fn ends_thread() -> Accesses {
    Accesses { writes: vec![Place::RUNNING], ..Accesses::default() }
}

fn intrinsic_accesses(body: &Body, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Accesses {
    use Intrinsic::{demote, demote_if, discard, discard_if, terminate, terminate_if};
    let pointed_to = || body.sources(instr).filter_map(|source| deref_place(body, source));
    let place = |memory| vec![accessed_place(body, instr, intrinsic, indices, memory)];
    match intrinsic.effect() {
        _ if matches!(intrinsic, demote | demote_if | discard | discard_if | terminate | terminate_if) => ends_thread(),
        Effect::Query(_) => Accesses::default(),
        Effect::Load(memory) if body.can_reorder(instr) && memory != Memory::Preamble => Accesses::default(),
        Effect::Load(memory) => Accesses { reads: place(memory), ..Accesses::default() },
        Effect::Store(memory) => {
            let writes = place(memory);
            let data = source_with(body, instr, intrinsic, SourceRole::Data);
            let components = data.map_or(0, |data| body.shape(data).components);
            let is_whole = indices.wrmask().known().is_none_or(|mask| (0..components).all(|it| mask.contains(it)));
            Accesses { overwrites: is_whole && writes[0].is_private_and_exact(), writes, reads: Vec::new() }
        }
        Effect::Atomic(memory) => Accesses::both(place(memory)),
        Effect::Copy(memory) => {
            Accesses { reads: pointed_to().skip(1).collect(), writes: place(memory), overwrites: false }
        }
        // It lets the stores of other threads be seen.
        Effect::Barrier => {
            let modes = indices.mem_modes().known().filter(|modes| !modes.is_empty());
            let modes = modes.unwrap_or(BUFFERS | Mode::SHARED | Mode::IMAGE | Mode::SHADER_OUT | Mode::TASK_PAYLOAD);
            Accesses { writes: vec![Place::all_of(modes)], ..Accesses::default() }
        }
        _ if intrinsic.can_eliminate() => Accesses { reads: pointed_to().collect(), ..Accesses::default() },
        _ => Accesses::both(pointed_to().collect()),
    }
}

fn source_with(body: &Body, instr: Instr, intrinsic: Intrinsic, role: SourceRole) -> Option<Value> {
    body.sources(instr).nth(intrinsic.source_with(role)?)
}

fn accessed_place(body: &Body, instr: Instr, intrinsic: Intrinsic, indices: &Indices, memory: Memory) -> Place {
    let source = |role| source_with(body, instr, intrinsic, role);
    if let Some(place) = source(SourceRole::Deref).and_then(|pointer| deref_place(body, pointer)) {
        return place;
    }
    let constant = |role| body.constant(source(role)?)?.first().copied();
    let base = indices.base().or_if_absent(0).ok().map(|base| base as u64);
    let bytes = || {
        let shape = body.shape(source(SourceRole::Data).unwrap_or(instr));
        // Some accesses count their offset in larger units, or reach two places.
        indices
            .offset_shift()
            .or_if_absent(0)
            .ok()
            .filter(|&shift| shift == 0 && indices.offset0().known().is_none())?;
        let start = constant(SourceRole::Offset)?.checked_add(base?).filter(|_| shape.is_known())?;
        Some(Part::Bytes(start..start.checked_add(u64::from(shape.bits.max(8) / 8) * u64::from(shape.components))?))
    };
    let in_modes = |modes, path: &[Option<Part>]| Place {
        path: path.iter().map(|part| part.clone().unwrap_or(Part::Any)).collect(),
        ..Place::all_of(modes)
    };
    match (memory, source(SourceRole::Register)) {
        (_, Some(register)) => {
            let element = base.filter(|_| body.sources(instr).next_back() == Some(register));
            Place { space: Space::Register(register), path: vec![element.map_or(Part::Any, Part::Index)] }
        }
        (Memory::Deref, _) => Place::all_of(Mode::all()),
        (Memory::Ssbo, _) => in_modes(Mode::SSBO, &[constant(SourceRole::Buffer).map(Part::Index), bytes()]),
        (Memory::Global, _) => Place::all_of(Mode::GLOBAL),
        (Memory::Buffer, _) => Place::all_of(BUFFERS),
        (Memory::Shared, _) => in_modes(Mode::SHARED, &[bytes()]),
        (Memory::TaskPayload, _) => Place::all_of(Mode::TASK_PAYLOAD),
        (Memory::Image, _) => Place::all_of(Mode::IMAGE),
        (Memory::Output, _) => Place::all_of(Mode::SHADER_OUT),
        (Memory::Scratch, _) => Place { space: Space::Lowered(memory), path: Vec::from_iter(bytes()) },
        (Memory::Preamble, _) => Place { space: Space::Lowered(memory), path: Vec::from_iter(base.map(Part::Index)) },
        _ => Place { space: Space::Lowered(memory), path: Vec::new() },
    }
}

/// Where `pointer` points, if it is a deref.
fn deref_place(body: &Body, pointer: Value) -> Option<Place> {
    let whole = Place::all_of(body.op(pointer).deref()?.modes.known().unwrap_or(Mode::all()));
    let mut path = Vec::new();
    // A fragment's derefs may form a cycle, so the walk has a bound.
    for step in std::iter::successors(Some(pointer), |&step| body.sources(step).next()).take(body.instr_capacity()) {
        match body.op(step).deref().map(|deref| &deref.kind) {
            Some(&DerefKind::Var(var)) => {
                path.push(Part::Variable(var));
                path.reverse();
                return Some(Place { path, ..whole });
            }
            Some(DerefKind::Struct(field)) => path.push(Part::Field(field.to_string())),
            Some(DerefKind::Array | DerefKind::Wildcard) => {
                let index = body.sources(step).nth(1).and_then(|index| body.constant(index)?.first());
                path.push(index.map_or(Part::Any, |&index| Part::Index(index)));
            }
            _ => break,
        }
    }
    Some(whole)
}
