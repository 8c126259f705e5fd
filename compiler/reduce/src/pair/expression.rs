//! How two counterparts come from values that both shaders have.

use nir_ir::Op;
use rustc_hash::FxHashSet;

use super::agreement::{Class, Fact, Side};
use super::history::{History, Moment, Read};

/// An expression with more instructions is no explanation.
const MAX_STEPS: usize = 48;

pub(super) struct Expression {
    pub(super) read: Read,
    /// For each source, the components that are read. `None` for a value that is taken as given.
    pub(super) sources: Option<Vec<Vec<Expression>>>,
}

/// The expressions of two counterparts, followed back until both start from the same values. The reason why they differ
/// is then within them.
pub(super) fn explain(sides: &[Side<'_>; 2], reads: [Read; 2]) -> Option<[Expression; 2]> {
    if let Some(both) = on_equal_operands(sides, reads) {
        return Some(both);
    }
    let mut opened: [FxHashSet<Read>; 2] = Default::default();
    loop {
        let both = build(sides, reads, &opened)?;
        let unmatched = unmatched_givens(sides, &both);
        if unmatched.iter().all(Vec::is_empty) {
            return Some(both);
        }
        // Where one shader's given is just a step from the other's, opening both would go past each other.
        let class_of = |side: usize, read| sides[side].fact(read).map(|fact| fact.class);
        let leads_to_other = |&(side, read): &(usize, Read)| {
            let mut inputs = sides[side].history.inputs(read).map(|input| class_of(side, input));
            inputs.any(|class| unmatched[1 - side].iter().any(|&other| class_of(1 - side, other) == class))
        };
        let all: Vec<(usize, Read)> =
            (0..2).flat_map(|side| unmatched[side].iter().map(move |&it| (side, it))).collect();
        let nearest = all.iter().copied().find(leads_to_other);
        nearest.map_or(all, |it| vec![it]).into_iter().for_each(|(side, read)| _ = opened[side].insert(read));
    }
}

fn build(sides: &[Side<'_>; 2], reads: [Read; 2], opened: &[FxHashSet<Read>; 2]) -> Option<[Expression; 2]> {
    let [first, second] = [0, 1].map(|side| Walk::expression(&sides[side], &opened[side], reads[side]));
    Some([first?, second?])
}

/// Two ALU instructions that get equal operands need no more explaining, wherever those come from.
fn on_equal_operands(sides: &[Side<'_>; 2], reads: [Read; 2]) -> Option<[Expression; 2]> {
    let one_step = |side: usize| {
        let history = &sides[side].history;
        history.op(reads[side].0).alu()?;
        let given = |lanes: Vec<Read>| lanes.into_iter().map(|read| Expression { read, sources: None }).collect();
        let sources = history.operands(reads[side]).into_iter().map(|lanes| lanes.map(given)).collect::<Option<_>>()?;
        let identity = |fact: &Fact| (fact.scalar, fact.scalar.is_telling().then_some(fact.class));
        let mut scalars: Vec<_> = history.inputs(reads[side]).map(|it| sides[side].fact(it).map(identity)).collect();
        scalars.sort_unstable();
        Some((Expression { read: reads[side], sources: Some(sources) }, scalars))
    };
    let ((first, ours), (second, theirs)) = one_step(0).zip(one_step(1))?;
    (ours == theirs).then_some([first, second])
}

/// For where one simply reads the wrong value, so that they never start from the same.
pub(super) fn shortest(sides: &[Side<'_>; 2], reads: [Read; 2]) -> Option<[Expression; 2]> {
    let shortest = build(sides, reads, &Default::default())?;
    // What comes from constants alone may be in the other shader by chance, and hide the fault.
    let unmatched = unmatched_givens(sides, &shortest);
    let is_sure =
        |side: usize| unmatched[side].iter().all(|&it| sides[side].fact(it).is_some_and(|it| !it.is_constant));
    (is_sure(0) && is_sure(1)).then_some(shortest)
}

/// What each takes as given and the other doesn't. The constants of the text need no match, and a small number
/// that comes from constants has none, since a wrong result may equal one by chance.
fn unmatched_givens(sides: &[Side<'_>; 2], both: &[Expression; 2]) -> [Vec<Read>; 2] {
    let givens = [0, 1].map(|side| {
        let history = &sides[side].history;
        let givens =
            both[side].givens().into_iter().filter(|&it| !matches!(history.op(history.original(it).0), Op::Const(_)));
        givens
            .map(|read| {
                (read, sides[side].fact(read).filter(|it| !it.is_constant || it.scalar.is_telling()).map(|it| it.class))
            })
            .collect::<Vec<_>>()
    });
    [0, 1].map(|side| {
        let unmatched = givens[side]
            .iter()
            .filter(|(_, class)| class.is_none() || givens[1 - side].iter().all(|other| other.1 != *class));
        unmatched.map(|&(read, _)| read).collect()
    })
}

impl Expression {
    fn givens(&self) -> Vec<Read> {
        match &self.sources {
            None => vec![self.read],
            Some(sources) => sources.iter().flatten().flat_map(Self::givens).collect(),
        }
    }

    /// The classes that it takes as given, but for constants, in order and once each.
    pub(super) fn inputs(&self, side: &Side<'_>) -> Vec<Class> {
        let mut seen = FxHashSet::default();
        let facts = self.givens().into_iter().filter_map(|given| side.fact(given));
        facts.filter(|fact| !fact.is_constant && seen.insert(fact.class)).map(|fact| fact.class).collect()
    }

    /// Whether inputs can stand for what it takes as given. A rewrite that does more than change an opcode may rest on
    /// what is known of a computed value, such as its range, which an input would not keep to.
    pub(super) fn takes_any_input(&self, side: &Side<'_>, has_same_operands: bool) -> bool {
        let history = &side.history;
        let is_one_step = has_same_operands && self.sources.iter().flatten().flatten().all(|it| it.sources.is_none());
        let is_loaded = |given| !matches!(history.op(history.original(given).0), Op::Alu(..) | Op::Phi);
        let mut givens = self.givens().into_iter().filter(|&given| side.fact(given).is_some_and(|it| !it.is_constant));
        self.loads(history).is_empty()
            && self.is_unconditional(history)
            && givens.all(|given| history.scalar(given).bits > 1 && (is_one_step || is_loaded(given)))
    }

    /// Whether no branch chose between its steps, which other inputs would do otherwise.
    fn is_unconditional(&self, history: &History<'_>) -> bool {
        let mut sources = self.sources.iter().flatten().flatten().zip(history.inputs(self.read));
        sources.all(|(source, read)| {
            history.original(source.read) == history.original(read) && source.is_unconditional(history)
        })
    }

    fn is_load(&self, history: &History<'_>) -> bool {
        self.sources.is_some() && !matches!(history.op(self.read.0), Op::Alu(..) | Op::Const(_))
    }

    /// The steps that need more than their sources, but for those behind another.
    pub(super) fn loads(&self, history: &History<'_>) -> FxHashSet<Moment> {
        if self.is_load(history) {
            return FxHashSet::from_iter([self.read.0]);
        }
        self.sources.iter().flatten().flatten().flat_map(|source| source.loads(history)).collect()
    }

    /// Takes what its loads gave as given. `None` if one of them may be what went wrong.
    pub(super) fn close_loads(&mut self, side: &Side<'_>) -> Option<()> {
        if self.is_load(&side.history) {
            self.sources = side.fact(self.read)?.is_common.then_some(None)?;
        }
        self.sources.iter_mut().flatten().flatten().try_for_each(|source| source.close_loads(side))
    }
}

struct Walk<'a> {
    side: &'a Side<'a>,
    /// What is not to be taken as given.
    opened: &'a FxHashSet<Read>,
    steps_left: usize,
}

impl<'a> Walk<'a> {
    /// `None` if that takes many steps, or a step that means nothing out of its place.
    fn expression(side: &'a Side<'a>, opened: &'a FxHashSet<Read>, read: Read) -> Option<Expression> {
        Self { side, opened, steps_left: MAX_STEPS }.computed(read)
    }

    fn computed(&mut self, read: Read) -> Option<Expression> {
        let op = self.side.history.op(read.0);
        self.steps_left =
            self.steps_left.checked_sub(1).filter(|_| op.can_eliminate() && !matches!(op, Op::Phi | Op::Undef))?;
        let mut sources = Vec::new();
        for lanes in self.side.history.operands(read) {
            sources.push(lanes?.into_iter().map(|lane| self.operand(lane, op.alu().is_some())).collect::<Option<_>>()?);
        }
        Some(Expression { read, sources: Some(sources) })
    }

    fn operand(&mut self, mut read: Read, is_of_alu: bool) -> Option<Expression> {
        let side = self.side;
        loop {
            let (history, fact, op) = (&side.history, side.fact(read)?, side.history.op(read.0));
            // A load or a texture instruction needs its derefs, descriptors and barycentrics as they are.
            let is_plain = history.is_number(read.0) && (is_of_alu || op.intrinsic().is_none());
            let is_sound = fact.is_common || fact.is_constant && !fact.is_suspect;
            if matches!(op, Op::Const(_)) || is_plain && is_sound && !self.opened.contains(&read) {
                return Some(Expression { read, sources: None });
            }
            // A phi is a copy, unless the branch before it may be what went wrong.
            match history.copied(read).or(history.chosen(read).filter(|_| op.is_phi() && !fact.is_suspect)) {
                Some(source) => read = source,
                None => return self.computed(read),
            }
        }
    }
}
