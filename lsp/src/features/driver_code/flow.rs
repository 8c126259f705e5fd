//! The instructions of a listing, decoded, and how registers flow between them.
//!
//! A write counts as one of the whole register, also if only some lanes are active.

use fixedbitset::FixedBitSet;
use nir_amd::Generation;
use nir_driver::{ListedInstruction, Listing};
use nir_ir::ops::Vendor;

/// Its place in [`Flow::registers`].
pub(in crate::features) type Register = usize;

pub(in crate::features) struct Flow {
    /// The target whose code it is.
    pub generation: Option<&'static str>,
    /// What the registers of each file are called, as in "sgpr".
    pub files: Vec<&'static str>,
    pub steps: Vec<Step>,
    pub registers: Vec<RegisterName>,
}

#[derive(PartialEq, Eq)]
pub(in crate::features) struct RegisterName {
    pub name: String,
    /// A place in [`Flow::files`]. One such as `exec` is in none.
    file: Option<usize>,
}

/// One instruction. An unknown one has no description, and is taken to touch no register.
#[derive(Default)]
pub(in crate::features) struct Step {
    pub offset: u32,
    /// Counting from 0 in the listing's text.
    pub line: usize,
    pub text: String,
    pub description: Option<String>,
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
    /// Those of `writes` that keep a part of their old value.
    merges: Vec<Register>,
    /// The step that it may branch to.
    pub target: Option<usize>,
    /// How many bytes from its own start that is.
    jump: Option<i64>,
    is_last: bool,
    pub is_export: bool,
}

impl Flow {
    pub(in crate::features) fn new(listing: &Listing) -> Self {
        let lines: Vec<_> = listing.instructions().map(|it| (&it.bytes[..], it.text.as_str())).collect();
        let generation = Generation::of(&lines).filter(|_| listing.vendor == Vendor::Amd);
        let wave_size = generation.and_then(|generation| generation.wave_size(&lines)).unwrap_or(64);
        let (name, files) = match listing.vendor {
            Vendor::Agx => (Some("g13"), vec!["halves"]),
            _ => (generation.map(Generation::name), vec!["sgpr", "vgpr"]),
        };
        let mut flow = Self { generation: name, files, steps: Vec::new(), registers: Vec::new() };
        for program in &listing.programs {
            for ListedInstruction { line, offset, text, bytes, .. } in program {
                let step = match generation {
                    Some(generation) => flow.decode_amd(bytes, generation, wave_size),
                    None if listing.vendor == Vendor::Agx => flow.decode_agx(bytes),
                    None => None,
                };
                flow.steps.push(Step { offset: *offset, line: *line, text: text.clone(), ..step.unwrap_or_default() });
            }
            flow.steps.last_mut().into_iter().for_each(|step| step.is_last = true);
        }
        for index in 0..flow.steps.len() {
            let goal = flow.steps[index].jump.map(|jump| i64::from(flow.steps[index].offset) + jump);
            let find = |goal| flow.steps.binary_search_by_key(&goal, |step| step.offset.into()).ok();
            flow.steps[index].target = goal.and_then(find);
        }
        flow
    }

    fn decode_amd(&mut self, bytes: &[u8], generation: Generation, wave_size: u32) -> Option<Step> {
        let explained = nir_amd::explain(bytes, generation, wave_size).ok()?;
        let [reads, writes, merges] = [explained.reads, explained.writes, explained.merges].map(|registers| {
            let number =
                |it: nir_amd::Register| self.number(it.to_string(), it.is_general().then_some(it.is_vector().into()));
            registers.into_iter().map(number).collect()
        });
        let (description, jump, is_last) = (Some(explained.description), explained.jump, !explained.falls_through);
        Some(Step {
            description,
            reads,
            writes,
            merges,
            jump,
            is_last,
            is_export: explained.is_export,
            ..Step::default()
        })
    }

    fn decode_agx(&mut self, bytes: &[u8]) -> Option<Step> {
        let explained = nir_agx::explain(bytes)?;
        let [reads, writes] = [explained.reads, explained.writes].map(|registers| {
            let number = |it: nir_agx::Register| self.number(it.to_string(), it.is_vector().then_some(0));
            registers.into_iter().map(number).collect()
        });
        let (description, jump, is_last) = (Some(explained.description), explained.jump, !explained.falls_through);
        Some(Step { description, reads, writes, jump, is_last, ..Step::default() })
    }

    fn number(&mut self, name: String, file: Option<usize>) -> Register {
        let register = RegisterName { name, file };
        self.registers.iter().position(|known| *known == register).unwrap_or_else(|| {
            self.registers.push(register);
            self.registers.len() - 1
        })
    }

    /// Whether it is the export with which a wave ends early, when all its fragments are discarded.
    pub(super) fn is_empty_export(&self, step: &Step) -> bool {
        step.is_export && step.reads.iter().all(|&register| self.registers[register].file.is_none())
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let step = &self.steps[index];
        (!step.is_last).then_some(index + 1).into_iter().chain(step.target)
    }

    /// For each step, how many registers of each file it writes or leaves to later ones.
    pub(super) fn live_counts(&self) -> Vec<Vec<u32>> {
        let none = FixedBitSet::with_capacity(self.registers.len());
        let (mut before, mut during) = (vec![none.clone(); self.steps.len()], vec![none.clone(); self.steps.len()]);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, step) in self.steps.iter().enumerate().rev() {
                let mut live = none.clone();
                self.successors(index).for_each(|next| live.union_with(&before[next]));
                during[index] = live.clone();
                during[index].extend(step.writes.iter().copied());
                step.writes.iter().filter(|it| !step.merges.contains(it)).for_each(|&it| live.remove(it));
                live.extend(step.reads.iter().copied());
                has_changed |= live != before[index];
                before[index] = live;
            }
        }
        let count = |live: &FixedBitSet, file| live.ones().filter(|&it| self.registers[it].file == Some(file)).count();
        during.iter().map(|live| (0..self.files.len()).map(|file| count(live, file) as u32).collect()).collect()
    }

    /// The steps whose write of `register` may be the last one before step `index`.
    pub(super) fn definitions(&self, index: usize, register: Register) -> Vec<usize> {
        let mut predecessors = vec![Vec::new(); self.steps.len()];
        for from in 0..self.steps.len() {
            self.successors(from).for_each(|to| predecessors[to].push(from));
        }
        let reached = self.reach(index, register, |step| predecessors[step].clone());
        reached.ones().filter(|&step| self.steps[step].writes.contains(&register)).collect()
    }

    /// The steps that may read what step `index` leaves in `register`.
    pub(super) fn uses(&self, index: usize, register: Register) -> Vec<usize> {
        let reached = self.reach(index, register, |step| self.successors(step).collect());
        reached.ones().filter(|&step| self.steps[step].reads.contains(&register)).collect()
    }

    /// The steps on the ways from `start`, up to and with the first on each that replaces `register`.
    fn reach(&self, start: usize, register: Register, next: impl Fn(usize) -> Vec<usize>) -> FixedBitSet {
        let (mut reached, mut pending) = (FixedBitSet::with_capacity(self.steps.len()), next(start));
        while let Some(index) = pending.pop() {
            let Step { writes, merges, .. } = &self.steps[index];
            if !reached.put(index) && (!writes.contains(&register) || merges.contains(&register)) {
                pending.extend(next(index));
            }
        }
        reached
    }
}
