//! Votes, ballots, and moving values between lanes. `prepare` has lowered the rest to these.

use nir_backend::Source;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Index, Indices, Instr};
use smallvec::smallvec;

use super::Selector;
use super::refusal::Refusal;
use crate::builder::{Builder, Sources};
use crate::isa::Opcode::*;
use crate::isa::{Field, Modifiers, dpp};
use crate::machine::{Hardware, VGPR, as_constant, constant};

impl Selector<'_> {
    pub(super) fn subgroup(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        let component = match intrinsic {
            ballot => self.condition(instr).map(|mask| self.code.only_active(mask))?,
            inverse_ballot => self.ballot_source(instr).map(|mask| self.code.uniform(mask))?,
            ballot_bit_count_exclusive => {
                self.ballot_source(instr).map(|mask| self.code.count_below(mask, constant(0)))?
            }
            mbcnt_amd => {
                let mask = self.ballot_source(instr)?;
                self.code.count_below(mask, self.word(instr, 1)?)
            }
            first_invocation => self.code.first_lane(self.code.active.mask),
            elect => self.code.elect(),
            vote_any | vote_all => self.condition(instr).map(|mask| self.code.vote(mask, intrinsic == vote_all))?,
            quad_vote_any | quad_vote_all => {
                self.condition(instr).map(|mask| self.code.quad_vote(mask, intrinsic == quad_vote_all))?
            }
            reduce | inclusive_scan | exclusive_scan => self.reduction(instr, intrinsic, indices)?,
            _ => return self.move_between_lanes(instr, intrinsic, indices),
        };
        Ok(smallvec![component])
    }

    /// The lane mask that a ballot in the first source stands for, in VGPRs if that is not uniform.
    fn ballot_source(&mut self, instr: Instr) -> Result<Source, Refusal> {
        let (components, bits) = (self.source_components(instr, 0), self.source_bits(instr, 0));
        if bits < 32 {
            return Err(Refusal::form("of such a narrow mask"));
        }
        let mut words = self.code.repack(&components, bits, 32);
        words.resize(self.code.wave.mask_size().into(), constant(0));
        Ok(self.code.tuple(&words))
    }

    fn move_between_lanes(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Sources, Refusal> {
        Ok(match intrinsic {
            read_first_invocation | as_uniform => self.move_each_word(instr, Builder::uniform),
            read_invocation => {
                let lane = self.uniform_word(instr, 1)?;
                self.move_each_word(instr, |code, word| code.read_lane(word, lane))
            }
            shuffle => {
                let lanes = self.word(instr, 1)?;
                self.move_each_word(instr, |code, word| code.shuffle(word, lanes))
            }
            quad_swap_horizontal => self.move_each_word(instr, |code, word| code.permute_quads(word, [1, 0, 3, 2])),
            quad_swap_vertical => self.move_each_word(instr, |code, word| code.permute_quads(word, [2, 3, 0, 1])),
            quad_swap_diagonal => self.move_each_word(instr, |code, word| code.permute_quads(word, [3, 2, 1, 0])),
            quad_broadcast => {
                let lane = as_constant(self.source(instr, 1)).ok_or(Refusal::Opcode)? as i32 & 3;
                self.move_each_word(instr, |code, word| code.permute_quads(word, [lane; 4]))
            }
            quad_swizzle_amd | masked_swizzle_amd => {
                let (mask, may_fetch_inactive) =
                    (indices.swizzle_mask().required()?, indices.fetch_inactive().or_if_absent(false)?);
                self.move_each_word(instr, |code, word| code.swizzle(word, mask, may_fetch_inactive))
            }
            dpp16_shift_amd => {
                let pattern = match indices.base().required()? {
                    distance @ 1..=15 => dpp::SHIFT_LEFT + distance,
                    distance @ -15..=-1 => dpp::SHIFT_RIGHT - distance,
                    distance => return Err(Refusal::index(Index::base(distance))),
                };
                let shift = v_mov_b32.with(Modifiers::dpp(pattern).with(Field::BoundControl, 1));
                self.move_each_word(instr, |code, word| code.fresh(shift, &[word]))
            }
            lane_permute_16_amd => {
                let (low, high) = (self.uniform_word(instr, 1)?, self.uniform_word(instr, 2)?);
                let permute = Hardware::from(v_permlane16_b32).with(Field::OpSel, 1);
                self.move_each_word(instr, |code, word| code.fresh(permute, &[word, low, high]))
            }
            write_invocation_amd if self.body.shape(instr) == nir_ir::Shape::scalar(32) => {
                let (value, lane) = (self.uniform_word(instr, 1)?, self.uniform_word(instr, 2)?);
                let (lanes, value) = (self.code.single_lane(lane), self.code.copy_to(VGPR, value));
                smallvec![self.code.select(lanes, value.into(), self.word(instr, 0)?)]
            }
            _ => return Err(Refusal::Opcode),
        })
    }

    /// Applies `operation` to each register of the first source.
    fn move_each_word(&mut self, instr: Instr, operation: impl Fn(&mut Builder, Source) -> Source) -> Sources {
        let (components, bits) = (self.source_components(instr, 0), self.source_bits(instr, 0));
        components.into_iter().map(|component| self.code.each_word(component, bits, &operation)).collect()
    }

    fn uniform_word(&mut self, instr: Instr, index: usize) -> Result<Source, Refusal> {
        Ok(self.code.uniform(self.word(instr, index)?))
    }
}
