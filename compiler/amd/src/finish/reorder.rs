//! Reorders instructions on their final registers, within a small window, and pairs them where the hardware can.
//!
//! Only plain ALU instructions change places. Those that the next memory instruction or its clause needs go first, and
//! of equals the one whose sources have been ready the longest. So loads start early and together, and dependent
//! instructions end up apart.

use super::clauses::goes_with;
use super::{Code, Item, Step};
use crate::isa::{Access, Format, Generation, Instruction, Operand, Registers, Role, Wave};

/// A bit for each place in the window.
type Places = u16;
const WINDOW: usize = Places::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    Alu,
    /// May pass ALU instructions.
    Load,
    /// ALU instructions may pass it.
    Store,
    /// Nothing passes it, and it passes nothing.
    Fence,
}

impl Freedom {
    fn of(instruction: &Instruction) -> Self {
        match instruction.opcode.role() {
            _ if instruction.opcode.format() == Format::Exp => Self::Store,
            Role::Control | Role::Branch => Self::Fence,
            _ if instruction.opcode.format().is_scalar_alu() || instruction.opcode.format().is_vector_alu() => {
                Self::Alu
            }
            _ if instruction.opcode.format() == Format::Vintrp => Self::Alu,
            _ if instruction.results[0] == Operand::Off => Self::Store,
            _ => Self::Load,
        }
    }

    fn may_pass(self, earlier: Self) -> bool {
        matches!((self, earlier), (Self::Alu, Self::Alu | Self::Load | Self::Store) | (Self::Load, Self::Alu))
    }
}

struct Waiting {
    step: Step,
    freedom: Freedom,
    reads: Registers,
    writes: Registers,
    /// All that must issue before it.
    after: Places,
    /// The cycle at which it entered the window, or at which its sources are ready if that is later.
    ready_at: u64,
}

struct Window {
    wave: Wave,
    forms_pairs: bool,
    /// In their old order.
    waiting: Vec<Waiting>,
    now: u64,
    /// The results that are under way, and when each is ready.
    results: Vec<(Registers, u64)>,
    issued: Vec<Item>,
}

pub(super) fn reorder(code: &mut Code, generation: Generation, wave: Wave) {
    let forms_pairs = generation > Generation::Rdna2 && wave == Wave::W32;
    let issued = Vec::with_capacity(code.0.len());
    let mut window = Window { wave, forms_pairs, waiting: Vec::new(), now: 0, results: Vec::new(), issued };
    for item in std::mem::take(&mut code.0) {
        match item {
            Item::Step(step) => window.enter(step),
            other => {
                window.drain_to(0);
                window.issued.push(other);
            }
        }
        window.drain_to(WINDOW - 1);
    }
    window.drain_to(0);
    code.0 = window.issued;
}

impl Window {
    fn enter(&mut self, step: Step) {
        let Access { reads, writes, .. } = Access::complete(&step.instruction, self.wave);
        let (freedom, touches) = (Freedom::of(&step.instruction), reads | writes);
        let mut after = 0;
        for (place, earlier) in self.waiting.iter().enumerate().rev() {
            let is_known = after >> place & 1 != 0;
            if !is_known
                && (!freedom.may_pass(earlier.freedom) || earlier.writes.meets(touches) || earlier.reads.meets(writes))
            {
                after |= 1 << place | earlier.after;
            }
        }
        let sources = self.results.iter().filter(|(registers, _)| registers.meets(reads));
        let ready_at = sources.map(|&(_, ready_at)| ready_at).fold(self.now, u64::max);
        self.waiting.push(Waiting { step, freedom, reads, writes, after, ready_at });
    }

    fn drain_to(&mut self, left: usize) {
        while self.waiting.len() > left {
            let mut step = self.issue(self.choose());
            if let Some((place, pair)) = self.partner_for(&step.instruction) {
                self.now -= 1;
                self.issue(place);
                step.instruction = pair;
            }
            self.issued.push(Item::Step(step));
        }
    }

    /// The place of the instruction to issue next.
    fn choose(&self) -> usize {
        let soonest = |places| self.free_among(places).min_by_key(|&place| self.waiting[place].ready_at);
        let Some(next) = self.waiting.iter().position(|it| it.freedom != Freedom::Alu) else {
            return soonest(Places::MAX).unwrap_or(0);
        };
        let first = &self.waiting[next];
        let previous = self.issued.last().and_then(Item::step);
        if first.after == 0 && previous.is_some_and(|it| goes_with(&it.instruction, &first.step.instruction)) {
            return next;
        }
        let mut needed = first.after;
        for (place, later) in self.waiting.iter().enumerate().skip(next).filter(|(_, it)| it.freedom != Freedom::Alu) {
            if !goes_with(&first.step.instruction, &later.step.instruction) {
                break;
            }
            // A clause that may go on beyond the window must not be cut short by starting it early.
            needed |= if place == WINDOW - 1 { Places::MAX } else { later.after };
        }
        soonest(needed).unwrap_or(next)
    }

    /// The ALU instructions among `places` that wait for no other.
    fn free_among(&self, places: Places) -> impl Iterator<Item = usize> {
        let is_free = |it: &Waiting| it.after == 0 && it.freedom == Freedom::Alu;
        (0..self.waiting.len()).filter(move |&place| places >> place & 1 != 0 && is_free(&self.waiting[place]))
    }

    fn partner_for(&self, first: &Instruction) -> Option<(usize, Instruction)> {
        if !self.forms_pairs || !first.can_be_half() {
            return None;
        }
        let halves = self.free_among(Places::MAX).map(|place| (place, &self.waiting[place].step.instruction));
        halves.filter(|(_, it)| it.can_be_half()).find_map(|(place, second)| Some((place, first.paired_with(second)?)))
    }

    fn issue(&mut self, place: usize) -> Step {
        let Waiting { step, writes, ready_at, .. } = self.waiting.remove(place);
        let (timing, start) = (step.instruction.timing(), self.now.max(ready_at));
        let earlier = (1 << place) - 1;
        for later in &mut self.waiting[place..] {
            if later.after >> place & 1 != 0 && later.reads.meets(writes) {
                later.ready_at = later.ready_at.max(start + timing.latency);
            }
            later.after = later.after & earlier | later.after >> 1 & !earlier;
        }
        self.now = start + timing.issue;
        self.results.push((writes, start + timing.latency));
        self.results.retain(|&(_, ready_at)| ready_at > self.now);
        step
    }
}
