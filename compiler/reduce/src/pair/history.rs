//! What one thread does in one shader, and where each of its values comes from.

use nir_eval::equiv::{Sighting, Step, Trace};
use nir_ir::attribute::Mode;
use nir_ir::ops::{AluOp, Effect, SourceRole};
use nir_ir::{Body, Func, Instr, Op, Shader};
use rustc_hash::FxHashMap;

use super::scalar::Scalar;

/// A place among a history's steps.
pub(super) type Moment = usize;

/// One component of the value of one step.
pub(super) type Read = (Moment, u8);

pub(super) struct History<'a> {
    shader: &'a Shader,
    pub(super) steps: Vec<Step>,
    /// Some steps are missing.
    pub(super) is_partial: bool,
    /// For each step, when each of its sources was last defined.
    sources: Vec<Vec<Option<Moment>>>,
    /// What each load of a temporary or a register reads back.
    stored: FxHashMap<Read, Read>,
}

/// A temporary, by the path to it, or a register.
#[derive(PartialEq, Eq, Hash)]
enum Cell {
    Variable(Box<str>),
    Register(Func, Instr),
}

impl<'a> History<'a> {
    pub(super) fn new(shader: &'a Shader, trace: Trace) -> Self {
        let is_partial = trace.thinned_from.is_some() || trace.stop.is_some();
        let mut history =
            Self { shader, steps: trace.steps, is_partial, sources: Vec::new(), stored: FxHashMap::default() };
        let (mut latest, mut writes) = (FxHashMap::default(), FxHashMap::default());
        for moment in history.moments() {
            let (body, Step { func, instr, .. }) = (history.body(moment), &history.steps[moment]);
            history.sources.push(body.sources(*instr).map(|source| latest.get(&(*func, source)).copied()).collect());
            latest.insert((*func, *instr), moment);
            history.follow_storage(moment, &mut writes);
        }
        history
    }

    /// `writes` has the values that each cell was given, in order.
    fn follow_storage(&mut self, moment: Moment, writes: &mut FxHashMap<Cell, Vec<Moment>>) -> Option<()> {
        /// A vector is written whole, or a component at a time.
        const LATEST_WRITES: usize = 16;
        let (intrinsic, Step { func, instr, .. }) = (self.op(moment).intrinsic()?, &self.steps[moment]);
        let cell = match intrinsic.source_with(SourceRole::Register) {
            Some(index) => Cell::Register(*func, self.body(moment).sources(*instr).nth(index)?),
            None => {
                let pointer = self.source(moment, intrinsic.source_with(SourceRole::Deref)?)?;
                self.op(pointer).deref().filter(|deref| deref.modes.is(Mode::TEMPORARY))?;
                Cell::Variable(self.steps[pointer].pointee.clone()?)
            }
        };
        if let Effect::Store(_) = intrinsic.effect() {
            writes.entry(cell).or_default().push(self.source(moment, intrinsic.source_with(SourceRole::Data)?)?);
            return None;
        }
        for component in self.components(moment) {
            let mut latest = writes.get(&cell)?.iter().rev().take(LATEST_WRITES).map(|&data| (data, component));
            let read = (moment, component);
            let written = latest.find(|&written| self.has(written) && self.scalar(written) == self.scalar(read));
            self.stored.extend(written.map(|written| (read, written)));
        }
        None
    }

    pub(super) fn is_of_empty_shader(&self) -> bool {
        self.shader.instruction_count() == 0
    }

    pub(super) fn moments(&self) -> std::ops::Range<Moment> {
        0..self.steps.len()
    }

    pub(super) fn components(&self, moment: Moment) -> std::ops::Range<u8> {
        0..self.steps[moment].components.len() as u8
    }

    fn has(&self, (moment, component): Read) -> bool {
        self.components(moment).contains(&component)
    }

    pub(super) fn body(&self, moment: Moment) -> &'a Body {
        self.shader.functions[self.steps[moment].func].body.as_ref().expect("a function that ran has a body")
    }

    pub(super) fn op(&self, moment: Moment) -> &'a Op {
        self.body(moment).op(self.steps[moment].instr)
    }

    /// The `5` of `%5`.
    pub(super) fn number(&self, moment: Moment) -> Option<u32> {
        self.body(moment)[self.steps[moment].instr].number
    }

    pub(super) fn find(&self, sighting: Sighting) -> Option<Read> {
        let is_it = |&it: &Moment| (self.steps[it].func, self.steps[it].instr) == (sighting.func, sighting.instr);
        let moment = self.moments().filter(is_it).nth(sighting.occurrence as usize)?;
        Some((moment, sighting.component)).filter(|&read| self.has(read))
    }

    pub(super) fn scalar(&self, (moment, component): Read) -> Scalar {
        let step = &self.steps[moment];
        let value = step.components.get(usize::from(component)).copied().unwrap_or(0);
        Scalar { bits: self.body(moment).shape(step.value).bits, value }
    }

    /// Whether the step gives a value, and not a deref, a store or a branch.
    pub(super) fn is_number(&self, moment: Moment) -> bool {
        self.steps[moment].value == self.steps[moment].instr && self.op(moment).deref().is_none()
    }

    fn source(&self, moment: Moment, index: usize) -> Option<Moment> {
        *self.sources[moment].get(index)?
    }

    /// For each source, the components that this one needs. `None` for a source that the thread didn't define.
    pub(super) fn operands(&self, (moment, component): Read) -> Vec<Option<Vec<Read>>> {
        let (body, instr) = (self.body(moment), self.steps[moment].instr);
        let needed = body.operands(instr).enumerate().filter_map(|(index, operand)| {
            let lanes = match body.op(instr).alu() {
                Some(op) if op.is_vec() && index != usize::from(component) => return None,
                Some(op) if op.signature().inputs.get(index)?.components == 0 => vec![operand.swizzle.get(component)],
                _ => operand.swizzle.iter().collect(),
            };
            Some(self.source(moment, index).map(|source| lanes.into_iter().map(|lane| (source, lane)).collect()))
        });
        needed.collect()
    }

    pub(super) fn inputs(&self, read: Read) -> impl Iterator<Item = Read> + use<> {
        self.operands(read).into_iter().flatten().flatten()
    }

    /// What a `mov`, a `vec`, or a load of the thread's own storage hands on.
    pub(super) fn copied(&self, read: Read) -> Option<Read> {
        match self.op(read.0).alu() {
            Some(op) if op == AluOp::mov || op.is_vec() => self.inputs(read).next(),
            _ => self.stored.get(&read).copied(),
        }
    }

    /// What it is a copy of, or else itself.
    pub(super) fn original(&self, read: Read) -> Read {
        std::iter::successors(Some(read), |&read| self.copied(read)).last().unwrap_or(read)
    }

    /// What a phi or a `bcsel` hands on.
    pub(super) fn chosen(&self, read @ (moment, component): Read) -> Option<Read> {
        match self.op(moment) {
            Op::Phi => {
                let incoming = self.sources[moment].iter().flatten().map(|&source| (source, component));
                incoming.filter(|&source| self.scalar(source) == self.scalar(read)).max()
            }
            Op::Alu(AluOp::bcsel, _) => {
                let [condition, then, otherwise] = self.inputs(read).collect::<Vec<_>>().try_into().ok()?;
                Some(if self.scalar(condition).value == 0 { otherwise } else { then })
            }
            _ => None,
        }
    }
}
