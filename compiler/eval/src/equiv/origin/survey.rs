//! What each of two histories has that the other lacks.
//!
//! A value is *settled* if the other shader computes it too. An unsettled one is wrong, or else is only a step that the
//! other shader doesn't take, such as a product within a `fdot3`. Its *support* is the settled values that it is made
//! from. Two values with the same support may be counterparts, however they are computed.

use nir_ir::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::history::{History, Id};
use super::row::Row;
use crate::fingerprint;

/// A wider support tells nothing, and is not kept.
const MAX_SUPPORT: usize = 24;
/// How many values with one key are tried for agreement.
const MAX_NAMESAKES: usize = 64;

type Support = SmallVec<[u64; 2]>;

#[derive(Clone, Default)]
pub(super) struct Facts {
    /// The other shader has a value that agrees with it.
    pub is_shared: bool,
    /// The other shader does the same to the same operands. For a copy, it makes such a copy of the same value.
    pub has_twin: bool,
    /// The other shader has a value with its formula.
    pub is_unchanged: bool,
    /// It is not, though all its operands are.
    pub is_first_change: bool,
    /// Another instruction of its own shader has its formula too.
    pub is_repeated: bool,
    /// It has a twin, if only in the followed thread, or is shared beyond chance.
    pub is_settled: bool,
    /// It comes from constants alone, as a loop's counter does.
    pub is_constant: bool,
    /// Sorted. `None` if it is too wide.
    pub support: Option<Support>,
    /// The nodes that have it as an operand or as data, through any copies.
    pub users: SmallVec<[Id; 2]>,
}

pub(super) struct Survey<'a> {
    pub history: &'a History<'a>,
    pub facts: Vec<Facts>,
    other: Known<'a>,
}

/// The other history's nodes, by their computation and by their value.
struct Known<'a> {
    history: &'a History<'a>,
    by_key: FxHashMap<u64, Vec<Id>>,
    formulas: FxHashSet<u64>,
}

impl<'a> Known<'a> {
    fn new(history: &'a History<'a>) -> Self {
        let mut by_key = FxHashMap::<u64, Vec<Id>>::default();
        for id in 0..history.nodes.len() {
            let row = history.row(id);
            let value = (history.root(id) == id && history.has_result(id)).then(|| fingerprint::of(row.key()));
            for key in value.into_iter().chain([computation(history, id)]) {
                let namesakes = by_key.entry(key).or_default();
                if namesakes.len() < MAX_NAMESAKES && namesakes.iter().all(|&it| history.row(it).values != row.values) {
                    namesakes.push(id);
                }
            }
        }
        Self { history, by_key, formulas: history.nodes.iter().map(|node| node.formula).collect() }
    }

    fn agreeing(&self, key: u64, row: &Row) -> Option<Id> {
        self.by_key.get(&key)?.iter().copied().find(|&namesake| self.history.row(namesake).agrees(row))
    }
}

/// The same for nodes that do the same to the same values.
fn computation(history: &History<'_>, id: Id) -> u64 {
    let (node, name) = (&history[id], history.op(id).name());
    match node.source {
        Some(_) => fingerprint::of((name, node.component, node.formula)),
        None => fingerprint::of((name, operands_key(history, id), node.row.key())),
    }
}

/// The same for nodes whose operands have the same values, in any order.
pub(super) fn operands_key(history: &History<'_>, id: Id) -> u64 {
    history[id].operands.iter().map(|&operand| fingerprint::of(history.row(operand).key())).fold(0, u64::wrapping_add)
}

impl<'a> Survey<'a> {
    pub(super) fn new(history: &'a History<'a>, other: &'a History<'a>) -> Self {
        let mut survey = Self { history, facts: Vec::with_capacity(history.nodes.len()), other: Known::new(other) };
        (0..history.nodes.len()).for_each(|id| survey.add(id));
        survey.mark_repeated();
        survey
    }

    /// The other shader's twin of `id`, if that had the opcode `name` and gave `row`. Or else a value like that.
    pub(super) fn likeness(&self, id: Id, name: &str, row: &Row) -> Option<Id> {
        let twin = self.other.agreeing(fingerprint::of((name, operands_key(self.history, id), row.key())), row);
        twin.or_else(|| self.other.agreeing(fingerprint::of(row.key()), row).filter(|_| row.is_telling()))
    }

    /// How many of the other shader's computations `history`, which is of a run of this one, has too.
    pub(super) fn twins_in(&self, history: &History<'_>) -> usize {
        let computed =
            (0..history.nodes.len()).filter(|&id| history.root(id) == id && !history[id].operands.is_empty());
        computed
            .filter_map(|id| self.other.agreeing(computation(history, id), history.row(id)))
            .collect::<FxHashSet<_>>()
            .len()
    }

    /// Those of the value, which `id` may be a copy of.
    pub(super) fn of(&self, id: Id) -> &Facts {
        &self.facts[self.history.root(id)]
    }

    fn add(&mut self, id: Id) {
        let (history, node, other) = (self.history, &self.history[id], &self.other);
        let data = node.source.filter(|_| !history.has_result(id));
        for &used in node.operands.iter().chain(&data) {
            self.facts[history.root(used)].users.push(id);
        }
        let computation = computation(history, id);
        let has_twin = other.agreeing(computation, history.row(id)).is_some();
        if node.source.is_some() {
            self.facts.push(Facts { has_twin, ..Facts::default() });
            return;
        }
        let (op, is_shared) = (history.op(id), other.agreeing(fingerprint::of(node.row.key()), &node.row).is_some());
        let is_constant = match op {
            Op::Alu(..) => node.operands.iter().all(|&operand| self.of(operand).is_constant),
            _ => matches!(op, Op::Const(_)),
        };
        // Lowering replaces a load by another, so a load's own operands count for nothing.
        let is_settled = history.has_result(id)
            && (other.by_key.contains_key(&computation) || is_shared && (node.row.is_telling() || op.alu().is_none()));
        let support = match () {
            () if is_constant => Some(Support::new()),
            () if is_settled => Some(Support::from_slice(&[fingerprint::of(node.row.key())])),
            () => self.joint_support(&node.operands),
        };
        let is_unchanged = other.formulas.contains(&node.formula);
        let is_kept =
            |&operand: &Id| self.of(operand).is_unchanged || matches!(history.op(history.root(operand)), Op::Const(_));
        let is_first_change = !is_unchanged && node.operands.iter().all(is_kept);
        self.facts.push(Facts {
            is_shared,
            is_unchanged,
            is_first_change,
            has_twin,
            is_settled,
            is_constant,
            support,
            ..Facts::default()
        });
    }

    fn joint_support(&self, operands: &[Id]) -> Option<Support> {
        let mut support = Support::new();
        for &operand in operands {
            support.extend_from_slice(self.of(operand).support.as_ref()?);
        }
        support.sort_unstable();
        support.dedup();
        (support.len() <= MAX_SUPPORT).then_some(support)
    }

    fn mark_repeated(&mut self) {
        let (history, mut firsts) = (self.history, FxHashMap::default());
        for id in (0..history.nodes.len()).filter(|&id| history.root(id) == id) {
            let first = *firsts.entry(history[id].formula).or_insert(id);
            if (history[first].instr, history[first].component) != (history[id].instr, history[id].component) {
                (self.facts[first].is_repeated, self.facts[id].is_repeated) = (true, true);
            }
        }
    }
}
