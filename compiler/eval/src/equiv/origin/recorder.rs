//! Writing a thread's history down as it runs.

use nir_ir::ops::{AluOp, Intrinsic, Kind, SourceRole};
use nir_ir::{Block, DerefKind, Func, Instr, Op, Shader, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::{History, Id, Ids, Node, is_branch, scalars_read};
use super::row::{self, Row};
use crate::interpreter::{Entered, Executed, Observer};
use crate::{fingerprint, number};

/// What a thread does after so many scalars is not recorded.
const MAX_NODES: usize = 200_000;
/// Nor are other threads' writes, once so many cells are known.
const MAX_CELLS: usize = 2_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Writer {
    Node(Id),
    Thread(u64),
}

pub(in crate::equiv) struct Recorder<'a> {
    pub history: History<'a>,
    /// The node of each value's first component, as of its latest execution. The others follow it.
    values: FxHashMap<(Func, Value), Id>,
    occurrences: FxHashMap<(Func, Instr), u32>,
    writers: FxHashMap<u64, Writer>,
    /// The block that each function is in.
    blocks: FxHashMap<Func, Block>,
    /// What each phi of the running block takes, as of before any of them was written.
    incoming: FxHashMap<Instr, Id>,
    /// The first nodes of the arguments of each function's latest call.
    arguments: FxHashMap<Func, Vec<Option<Id>>>,
    branch: Option<Id>,
}

impl<'a> Recorder<'a> {
    pub(in crate::equiv) fn new(shader: &'a Shader, thread: u64) -> Self {
        let history = History { shader, thread, nodes: Vec::new(), is_cut_off: false };
        let (values, occurrences, writers, blocks, incoming, arguments, branch) = Default::default();
        Self { history, values, occurrences, writers, blocks, incoming, arguments, branch }
    }

    fn node_of(&self, at: &Executed<'_>, value: Value, component: u8) -> Option<Id> {
        self.values.get(&(at.func, value)).map(|first| first + usize::from(component))
    }

    fn row(&self, at: &Executed<'_>, value: Value, component: u8) -> Row {
        let is_float = number::kind_of(at.body, value) == Some(Kind::Float);
        let mut row = Row { bits: at.body.shape(value).bits, is_float, ..Row::default() };
        for place in 0..row::PLACES {
            let thread = row::thread_at(place, self.history.thread);
            if at.has(thread) {
                (row.values[place], row.active) = (at.get(value, component, thread), row.active | 1 << place);
            }
        }
        row
    }

    fn push(&mut self, at: &Executed<'_>, component: u8, row: Row, operands: Ids, source: Option<Id>) -> Id {
        let (&Executed { func, instr, .. }, id) = (at, self.history.nodes.len());
        let (occurrence, branch) = (self.occurrences[&(func, instr)], self.branch);
        let root = source.map_or(id, |source| self.history.root(source));
        let formula =
            source.map_or_else(|| self.formula(at, component, &row, &operands), |it| self.history[it].formula);
        let node =
            Node { func, instr, component, occurrence, row, operands, source, branch, writer: None, formula, root };
        self.history.nodes.push(node);
        id
    }

    fn formula(&self, at: &Executed<'_>, component: u8, row: &Row, operands: &[Id]) -> u64 {
        let (op, operands) = (at.body.op(at.instr), operands.iter().map(|&operand| self.history[operand].formula));
        let operands: SmallVec<[u64; 3]> = operands.collect();
        match op.alu().map(|op| op.signature().is_per_component()) {
            Some(is_per_component) => fingerprint::of((op.name(), operands, (!is_per_component).then_some(component))),
            // Its value stands for its attributes, and for what memory held.
            None if op.intrinsic().is_some() => fingerprint::of((op.name(), operands, component, row.own())),
            None => fingerprint::of((op.name(), operands, row.own())),
        }
    }

    /// Each component of each source but `data`. A deref stands for its indices, since its own value means nothing.
    fn sources(&self, at: &Executed<'_>, data: Option<usize>) -> Ids {
        let others = at.body.sources(at.instr).enumerate().filter(|(index, _)| Some(*index) != data);
        let (mut pending, mut ids): (Vec<Value>, _) = (others.map(|(_, value)| value).rev().collect(), Ids::new());
        while let Some(value) = pending.pop() {
            match at.body.op(value).deref() {
                Some(deref) if matches!(deref.kind, DerefKind::Var(_)) => {}
                Some(_) => pending.extend(at.body.sources(value).rev()),
                None => ids.extend((0..at.body.shape(value).components).filter_map(|it| self.node_of(at, value, it))),
            }
        }
        ids
    }

    /// What one component of an ALU instruction reads, and which of that it copies.
    fn alu(&self, at: &Executed<'_>, op: AluOp, component: u8) -> (Ids, Option<Id>) {
        let scalars = scalars_read(at.body, at.instr, op, component);
        let operands: Ids = scalars.filter_map(|(value, part)| self.node_of(at, value, part)).collect();
        match operands[..] {
            [source] if op.is_vec() || op == AluOp::mov => (Ids::new(), Some(source)),
            [condition, then, otherwise] if number::selects(op) => {
                (operands, Some(if self.history[condition].row.own() != 0 { then } else { otherwise }))
            }
            _ => (operands, None),
        }
    }

    /// Who stored what one component reads.
    fn writers_of(&self, at: &Executed<'_>, component: u8) -> SmallVec<[Writer; 2]> {
        let own = at.accesses.iter().filter(|it| it.thread == self.history.thread && it.component == component);
        let mut writers: SmallVec<[Writer; 2]> =
            own.filter(|it| !it.is_write).filter_map(|it| self.writers.get(&it.cell).copied()).collect();
        writers.dedup();
        writers
    }

    fn define(&mut self, at: &Executed<'_>, component: u8) {
        let (row, offset) = (self.row(at, at.instr, component), usize::from(component));
        let (mut operands, mut source) = match at.body.op(at.instr) {
            Op::Alu(op, _) => self.alu(at, *op, component),
            Op::Phi => (Ids::new(), self.incoming.get(&at.instr).map(|first| first + offset)),
            Op::Intrinsic(Intrinsic::load_param, indices) => {
                let argument = || *self.arguments.get(&at.func)?.get(indices.param_idx().known()? as usize)?;
                (Ids::new(), argument().map(|first| first + offset))
            }
            _ => (self.sources(at, None), None),
        };
        let is_same =
            |id: Id| self.history.nodes.get(id).is_some_and(|it| (it.row.bits, it.row.own()) == (row.bits, row.own()));
        source = source.filter(|&source| is_same(source));
        let mut other = None;
        for writer in self.writers_of(at, component) {
            match writer {
                Writer::Node(store) if is_same(store) => source = Some(store),
                Writer::Node(store) => operands.push(store),
                Writer::Thread(thread) => other = Some(thread),
            }
        }
        let id = self.push(at, component, row, operands, source);
        self.history.nodes[id].writer = other;
    }

    /// The nodes of an instruction without a result: one for each component of its data, or else just one.
    fn act(&mut self, at: &Executed<'_>) {
        let op = at.body.op(at.instr);
        let data = op.intrinsic().and_then(|intrinsic| intrinsic.source_with(SourceRole::Data));
        let operands = self.sources(at, data);
        let Some(value) = data.and_then(|index| at.body.sources(at.instr).nth(index)) else {
            let row = operands.first().map_or(Row { active: 1, ..Row::default() }, |&first| self.history[first].row);
            let id = self.push(at, 0, row, operands, None);
            self.branch = is_branch(op).then_some(id).or(self.branch);
            return;
        };
        let mask = op.indices().and_then(|indices| indices.wrmask().known());
        for component in (0..at.body.shape(value).components).filter(|&it| mask.is_none_or(|mask| mask.contains(it))) {
            let (row, source) = (self.row(at, value, component), self.node_of(at, value, component));
            self.push(at, component, row, operands.clone(), source);
        }
    }

    /// Notes who wrote each cell. `first` is the first of the instruction's nodes, if the thread ran it.
    fn note_writes(&mut self, at: &Executed<'_>, first: Id) {
        let (is_copy, mut read) = (at.body.op(at.instr).intrinsic() == Some(Intrinsic::copy_deref), None);
        for access in at.accesses {
            let writer = match read {
                _ if !access.is_write => {
                    read = self.writers.get(&access.cell).copied();
                    continue;
                }
                _ if access.thread != self.history.thread && self.writers.len() >= MAX_CELLS => None,
                _ if access.thread != self.history.thread => Some(Writer::Thread(access.thread)),
                // What is copied whole keeps the store that it came from.
                read if is_copy => read,
                _ => (first..self.history.nodes.len())
                    .find(|&id| self.history[id].component == access.component)
                    .map(Writer::Node),
            };
            match writer {
                Some(writer) => self.writers.insert(access.cell, writer),
                None => self.writers.remove(&access.cell),
            };
        }
    }

    fn record(&mut self, at: &Executed<'_>) {
        let (first, op) = (self.history.nodes.len(), at.body.op(at.instr));
        self.occurrences.entry((at.func, at.instr)).and_modify(|count| *count += 1).or_insert(0);
        match op {
            Op::Deref(_) | Op::Intrinsic(Intrinsic::decl_reg, _) => {}
            Op::Jump(_) if !is_branch(op) => {}
            Op::Call { callee, .. } => {
                let arguments = at.body.sources(at.instr).map(|value| self.node_of(at, value, 0)).collect();
                self.arguments.insert(*callee, arguments);
            }
            _ if at.body[at.instr].def.is_none() => self.act(at),
            _ => {
                (0..at.body.shape(at.instr).components).for_each(|component| self.define(at, component));
                self.values.insert((at.func, at.instr), first);
            }
        }
    }
}

impl Observer for Recorder<'_> {
    fn executed(&mut self, at: &Executed<'_>) {
        let first = self.history.nodes.len();
        if first >= MAX_NODES {
            self.history.is_cut_off = true;
            return;
        }
        if at.has(self.history.thread) {
            self.record(at);
        }
        self.note_writes(at, first);
    }

    fn entered(&mut self, entered: &Entered<'_>) {
        let Entered { func, body, block, .. } = *entered;
        if !entered.has(self.history.thread) {
            return;
        }
        let previous = self.blocks.insert(func, block);
        let source = |phi| Some((phi, *self.values.get(&(func, body.incoming_from(phi, previous?)?))?));
        self.incoming = body.phis(block).filter_map(source).collect();
    }

    fn follows_memory(&self) -> bool {
        true
    }
}
