//! Spaces out the instructions whose dependencies the hardware does not resolve. `emulator/hazards.rs` lists them,
//! and checks them along the one path that a wave takes. Here, every path to an instruction counts.

mod ages;
mod sgprs;
mod vgprs;

use std::ops::Range;

use nir_backend::BlockId;
use rustc_hash::FxHashMap;

use super::{Additions, Code, Item, Loop};
use crate::isa::Opcode::{s_nop, s_sendmsg, v_nop};
use crate::isa::{Access, DEALLOCATE_VGPRS, Finished, Format, Generation, Instruction, Registers, Trait, Type, Wave};
use sgprs::Sgprs;
use vgprs::Vgprs;

/// A nest of loops is walked again while its back edges bring something new. After so many walks they are taken to
/// bring anything, which keeps the time linear.
const PATIENCE: usize = 8;

pub(super) fn separate(code: &mut Code, generation: Generation, wave: Wave) {
    if generation > Generation::Rdna2 {
        let additions = wait_for_alus(code, wave);
        code.insert(additions);
    }
    separate_neighbours(code, generation);
}

/// Only falling through makes neighbours, since a branch is itself an instruction between the two.
fn separate_neighbours(code: &mut Code, generation: Generation) {
    let (mut additions, mut follows_write_of_exec) = (Additions::new(), false);
    for (index, step) in code.steps() {
        let instruction = &step.instruction;
        let needs_nop = match generation {
            Generation::Rdna2 => follows_write_of_exec && instruction.may_hang_after_write_of_exec(),
            _ => instruction.opcode == s_sendmsg && instruction.modifiers.immediate == DEALLOCATE_VGPRS,
        };
        additions.extend(needs_nop.then(|| (index, Instruction::new(s_nop, &[], &[]))));
        follows_write_of_exec = instruction.is_scalar_write_of_exec();
    }
    code.insert(additions);
}

/// What may be under way, on any path that leads here.
#[derive(Clone, Default, PartialEq)]
struct Pipeline {
    vgprs: Vgprs,
    sgprs: Sgprs,
    /// The last vector ALU instruction was a comparison that wrote exec.
    follows_cmpx: bool,
    /// Its result, if it was a matrix product. The next cannot take that as a factor.
    latest_sums: Registers,
}

impl Pipeline {
    fn anything() -> Self {
        Self { vgprs: Vgprs::anything(), sgprs: Sgprs::anything(), follows_cmpx: true, latest_sums: Registers::VECTORS }
    }

    fn merge(&mut self, other: &Self) {
        self.vgprs.merge(&other.vgprs);
        self.sgprs.merge(&other.sgprs);
        self.follows_cmpx |= other.follows_cmpx;
        self.latest_sums |= other.latest_sums;
    }

    fn finish(&mut self, access: &Access) {
        let finished = Finished::before(access);
        self.vgprs.finish(&finished, access.instruction);
        self.sgprs.finish(&finished, access.instruction.generation);
    }

    /// Issues an instruction, after what it passes to `before`.
    fn admit(&mut self, instruction: &mut Instruction, wave: Wave, before: &mut impl FnMut(Instruction)) {
        let (opcode, generation) = (instruction.opcode, instruction.generation);
        let is_product = matches!(opcode.results(), [Type::Sums16 | Type::Sums32]);
        let takes_sums = is_product && self.latest_sums.meets(Registers::of(&instruction.sources[..2]));
        if takes_sums || self.follows_cmpx && opcode.has(Trait::PermutesLanes) {
            let mut nop = Instruction::new(v_nop, &[], &[]).on(generation);
            self.admit(&mut nop, wave, before);
            before(nop);
        }
        if opcode.format() == Format::Ldsdir {
            self.vgprs.delay_attribute_load(instruction);
        }
        let access = Access::of(instruction);
        self.finish(&access);
        let fields = self.vgprs.needs(&access, wave) | self.sgprs.needs(&access);
        if fields != 0 {
            let wait = Instruction::awaiting(fields).on(generation);
            self.finish(&Access::of(&wait));
            before(wait);
        }
        self.vgprs.issue(&access);
        self.sgprs.issue(&access, wave);
        if opcode.format().is_vector_alu() {
            self.follows_cmpx = opcode.format() == Format::Vopc && access.writes.meets(Registers::EXEC);
            self.latest_sums = if is_product { access.writes } else { Registers::NONE };
        }
    }
}

struct Walk {
    wave: Wave,
    now: Pipeline,
    at_label: FxHashMap<BlockId, Pipeline>,
    additions: Additions,
}

fn wait_for_alus(code: &mut Code, wave: Wave) -> Additions {
    let mut walk = Walk { wave, now: Pipeline::default(), at_label: FxHashMap::default(), additions: Vec::new() };
    let loops = code.loops();
    let (mut done, mut rest) = (0, &loops[..]);
    while let Some(outermost) = rest.first() {
        let mut nest = outermost.items.clone();
        let is_inside = |inner: &&Loop| {
            let is_inside = inner.items.start < nest.end;
            nest.end = if is_inside { nest.end.max(inner.items.end) } else { nest.end };
            is_inside
        };
        let (inside, after) = rest.split_at(rest.iter().take_while(is_inside).count());
        walk.through(code, done..nest.start, false);
        walk.until_settled(code, nest.clone(), &inside.iter().map(|inner| inner.header).collect::<Vec<_>>());
        (done, rest) = (nest.end, after);
    }
    walk.through(code, done..code.0.len(), false);
    walk.additions
}

impl Walk {
    fn until_settled(&mut self, code: &mut Code, nest: Range<usize>, headers: &[BlockId]) {
        let (on_entry, additions) = (self.now.clone(), self.additions.len());
        let at_headers = |walk: &Self| headers.iter().map(|it| walk.at_label.get(it).cloned()).collect::<Vec<_>>();
        for walks in 0.. {
            if walks == PATIENCE {
                self.at_label.extend(headers.iter().map(|&header| (header, Pipeline::anything())));
            }
            let assumed = at_headers(self);
            self.through(code, nest.clone(), true);
            if at_headers(self) == assumed {
                break;
            }
            self.now = on_entry.clone();
            self.additions.truncate(additions);
        }
        for item in &code.0[nest] {
            if let Item::Label(block) = item {
                self.at_label.remove(block);
            }
        }
    }

    fn through(&mut self, code: &mut Code, items: Range<usize>, may_return: bool) {
        for index in items {
            if let Item::Label(block) = code.0[index] {
                if let Some(arriving) = self.at_label.get(&block) {
                    self.now.merge(arriving);
                }
                if !may_return {
                    self.at_label.remove(&block);
                }
            }
            let Item::Step(step) = &mut code.0[index] else { continue };
            self.now.admit(&mut step.instruction, self.wave, &mut |added| self.additions.push((index, added)));
            if let Some(target) = step.target {
                self.at_label.entry(target).or_default().merge(&self.now);
            }
            if !step.instruction.falls_through() {
                self.now = Pipeline::default();
            }
        }
    }
}
