//! Interpolation, exports and messages.

use nir_ir::float;

use super::device::Device;
use super::wavefront::{Wavefront, lanes_of};
use super::{Blame, Hosted};
use crate::isa::Opcode::*;
use crate::isa::export::DUAL_SOURCES;
use crate::isa::{DEALLOCATE_VGPRS, Field, Generation, Instruction, M0};

pub(super) const QUAD: usize = 4;
/// The bit of [`Field::OpSel`] that is for the result.
const HIGH_RESULT: u8 = 3;
/// The targets of a fragment shader: the colours, the depth and none, and the two of dual-source blending after RDNA2.
const FRAGMENT_TARGETS: [std::ops::RangeInclusive<u32>; 2] = [0..=9, 21..=22];

/// All the lanes of each quad that has one in `mask`.
pub(super) fn whole_quads(mask: u64) -> u64 {
    lanes_of(mask).fold(0, |quads, lane| quads | 0xf << (lane / QUAD * QUAD))
}

impl Wavefront {
    fn m0(&self) -> u32 {
        self.scalars[usize::from(M0)]
    }

    fn parameters(&self, instruction: &Instruction, lane: usize, hosted: &mut Hosted<'_>) -> Result<[u32; 3], Blame> {
        if !hosted.primitive_masks.contains(&self.m0()) {
            return Err(Blame::Code("m0 does not hold the primitive mask".into()));
        }
        Ok(hosted.parameters(lane, instruction.modifiers.immediate as u32, instruction.modifiers[Field::Channels]))
    }

    /// RDNA2 reads the attributes as it interpolates: `P0 + i P10` in a first step, `+ j P20` in a second.
    pub(super) fn interpolate(&mut self, instruction: &Instruction, hosted: &mut Hosted<'_>) -> Result<(), Blame> {
        let Instruction { opcode, results: [result, _], ref modifiers, .. } = *instruction;
        if [Field::Negate, Field::Absolute, Field::Clamp, Field::Scale].into_iter().any(|field| modifiers.has(field)) {
            return Err("interpolation with modifiers is not emulated".into());
        }
        let term = |word: u32| match opcode {
            v_interp_p1ll_f16 | v_interp_p2_f16 => {
                float::to_f64(16, (word >> (16 * modifiers[Field::HighAttribute]) & 0xffff).into()) as f32
            }
            _ => f32::from_bits(word),
        };
        for lane in lanes_of(self.exec()) {
            let [start, along_i, along_j] = self.parameters(instruction, lane, hosted)?;
            let single = |operand| f32::from_bits(self.word(operand, 0, lane));
            let weight = single(instruction.source(0));
            let word = match opcode {
                v_interp_p1_f32 | v_interp_p1ll_f16 => term(along_i).mul_add(weight, term(start)).to_bits(),
                v_interp_p2_f32 => term(along_j).mul_add(weight, single(result)).to_bits(),
                v_interp_p2_f16 => {
                    let half = float::from_f64(16, term(along_j).mul_add(weight, single(instruction.source(1))).into());
                    self.set_element(result, 16, modifiers[Field::OpSel] >> HIGH_RESULT, lane, half as u32);
                    continue;
                }
                _ => *[along_i, along_j, start]
                    .get(usize::from(modifiers[Field::Vertex]))
                    .ok_or("there is no such vertex")?,
            };
            self.set_word(result, 0, lane, word);
        }
        Ok(())
    }

    /// Later generations spread the three terms over each quad that has an active lane, and interpolate in the ALU.
    pub(super) fn load_parameters(&mut self, instruction: &Instruction, hosted: &mut Hosted<'_>) -> Result<(), Blame> {
        for first in lanes_of(whole_quads(self.exec())).step_by(QUAD) {
            let terms = self.parameters(instruction, first, hosted)?;
            for (lane, term) in (first..).zip(terms.into_iter().chain([0])) {
                self.set_word(instruction.results[0], 0, lane, term);
            }
        }
        Ok(())
    }

    pub(super) fn export(&self, instruction: &Instruction, hosted: &mut Hosted<'_>) -> Result<(), Blame> {
        let modifiers = &instruction.modifiers;
        let (target, row) = (modifiers.immediate as u32, if modifiers.has(Field::Row) { self.m0() } else { 0 });
        // A fragment shader's last export also tells which of its fragments are left.
        let last = if instruction.generation == Generation::Rdna2 { Field::ValidMask } else { Field::Done };
        let tells_coverage = modifiers.has(last) && FRAGMENT_TARGETS.iter().any(|targets| targets.contains(&target));
        let is_enabled = |&channel: &u8| {
            let bits = if modifiers.has(Field::Compressed) { 0b11 << (2 * channel) } else { 1 << channel };
            modifiers[Field::Channels] & bits != 0
        };
        let exec = self.exec();
        // A pair of lanes has the two colours of one pixel, whose lane alone must be active.
        let pixel = DUAL_SOURCES.iter().position(|&dual| dual == target);
        for lane in 0..self.size.lanes() as usize {
            let owner = pixel.map_or(lane, |pixel| lane & !1 | pixel);
            if exec >> owner & 1 != 0 && !hosted.world.is_helper(hosted.thread(owner)) {
                for channel in (0..4).filter(is_enabled) {
                    hosted.export(lane, (target, row), channel, self.word(instruction.source(channel.into()), 0, lane));
                }
            }
            if tells_coverage && exec >> lane & 1 == 0 && !hosted.world.is_helper(hosted.thread(lane)) {
                hosted.world.discard(hosted.thread(lane));
            }
        }
        Ok(())
    }

    pub(super) fn send_message(&self, instruction: &Instruction, device: &mut Device<'_>) -> Result<(), Blame> {
        let id = instruction.modifiers.immediate as u32;
        if instruction.generation == Generation::Rdna2 || id != DEALLOCATE_VGPRS as u32 {
            let hosted = device.hosted()?;
            hosted.world.message(hosted.first_thread, id, self.m0());
        }
        Ok(())
    }
}
