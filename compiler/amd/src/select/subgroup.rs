//! Votes, ballots, and moving values between lanes.

use nir_backend::{Error, Flow, Source};
use nir_ir::Instr;
use nir_ir::ops::AluOp;
use nir_ir::ops::Intrinsic::{self, *};

use super::Selector;
use super::alu::Scalar;
use crate::builder::{Builder, Condition, Sources};
use crate::isa::Opcode::*;
use crate::isa::{Field, Modifiers, Wave, dpp};
use crate::machine::{Hardware, SGPR, VGPR, as_constant, constant};

type OnWord = Box<dyn Fn(&mut Builder, Source) -> Source>;

impl Builder {
    fn quad_vote(&mut self, mask: Source, needs_all: bool) -> Source {
        let witnesses = if needs_all { self.not(mask) } else { mask };
        let witnesses = self.only_active(witnesses);
        let quads = self.pure(self.wave.pick(s_wqm_b32, s_wqm_b64), &[witnesses]);
        if needs_all { self.not(quads) } else { quads }
    }

    /// Each lane reads `word` from the lane that it names.
    fn shuffle(&mut self, word: Source, lanes: Source) -> Source {
        if !self.is_vector(lanes) || !self.is_vector(word) {
            return self.read_lane(word, lanes);
        }
        if self.wave == Wave::W32 {
            let address = self.shift_left(lanes, 2);
            return self.fresh(ds_bpermute_b32, &[address, word]);
        }
        // That instruction stays within each half of a wave64, so serve one source lane at a time.
        let (waiting, result) =
            (self.copy_to(SGPR, self.active.mask), self.copy_to(VGPR, Source::Undefined { size: 1 }));
        self.continue_in_new_block();
        let (start, left) = (self.program.current_block(), self.read(waiting));
        let asker = self.first_lane(left);
        let asked = self.read_lane(lanes, asker);
        let (answer, served) = (self.read_lane(word, asked), self.is_equal(asked, lanes));
        let so_far = self.copy_to(VGPR, result.into());
        let updated = self.select(served, answer, so_far.into());
        self.program.copy(result, updated);
        let left = self.and_not(left, served);
        self.program.copy(waiting, left);
        let condition = Condition::new(s_cmp_lg_u64, [left, self.boolean(false)]);
        let scc = self.scc(condition);
        self.edge(Flow::Thread, start);
        self.branch(s_cbranch_scc1, start, Some(scc));
        self.continue_in_new_block();
        self.copy_to(VGPR, result.into()).into()
    }

    fn permute_quads(&mut self, word: Source, pattern: i32) -> Source {
        if self.is_vector(word) { self.fresh(v_mov_b32.with(Modifiers::dpp(pattern)), &[word]) } else { word }
    }
}

impl Selector<'_> {
    /// The lane mask that a ballot in a source stands for, in VGPRs if that is not uniform.
    fn ballot_source(&mut self, instr: Instr) -> Result<Source, Error> {
        if self.source_bits(instr, 0) < 32 {
            return Err(self.unsupported_because(instr, "of such a narrow mask"));
        }
        let components = self.components(self.body.source(instr, 0));
        let mut words = self.code.repack(&components, self.source_bits(instr, 0), 32);
        words.resize(self.code.wave.mask_size().into(), constant(0));
        Ok(self.code.tuple(&words))
    }

    fn as_ballot(&mut self, instr: Instr, mask: Source) -> Sources {
        let shape = self.body.shape(instr);
        if self.size_of(shape) * shape.components == self.code.program.size_of(mask) && shape.components == 1 {
            return [mask].into_iter().collect();
        }
        let mut words = self.code.words(mask);
        words.resize((self.size_of(shape) * shape.components).into(), constant(0));
        self.code.repack(&words, 32, shape.bits.max(32))
    }

    /// An ALU opcode on lane masks as numbers.
    fn on_ballot(&mut self, instr: Instr, op: AluOp, inputs: [Source; 2]) -> Result<Source, Error> {
        let bits = self.code.wave.lanes() as u8;
        let scalar =
            Scalar { op, bits, result_bits: bits, inputs: [inputs[0], inputs[1], constant(0)], mode: self.mode };
        self.code.alu(scalar).ok_or_else(|| self.unsupported(instr))
    }

    fn bit_of_ballot(&mut self, instr: Instr, mask: Source, lane: Source) -> Result<Source, Error> {
        let shifted = self.on_ballot(instr, AluOp::ushr, [mask, lane])?;
        let low = self.code.words(shifted)[0];
        let bit = self.code.bit_field(low, 0, 1, false);
        Ok(self.code.is_not_zero(bit))
    }

    fn vote(&mut self, mask: Source, needs_all: bool) -> Source {
        let witnesses = if needs_all { self.code.not(mask) } else { mask };
        let mut condition = self.code.any(witnesses);
        condition.inverted ^= needs_all;
        self.code.mask_of(condition)
    }

    fn all_equal(&mut self, instr: Instr, op: AluOp) -> Result<Source, Error> {
        let (bits, mut agrees) = (self.source_bits(instr, 0), self.code.boolean(true));
        for component in self.components(self.body.source(instr, 0)) {
            let first = self.code.each_word(component, bits, Builder::uniform);
            let scalar = Scalar { op, bits, result_bits: 1, inputs: [component, first, constant(0)], mode: self.mode };
            let same = self.code.alu(scalar).ok_or_else(|| self.unsupported(instr))?;
            agrees = self.code.and(agrees, same);
        }
        Ok(self.vote(agrees, true))
    }

    pub(super) fn subgroup(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Error> {
        let active = self.code.active.mask;
        let component = match intrinsic {
            ballot | ballot_relaxed => {
                let mask = self.condition(instr).map(|mask| self.code.only_active(mask))?;
                return Ok(self.as_ballot(instr, mask));
            }
            load_subgroup_eq_mask
            | load_subgroup_ge_mask
            | load_subgroup_gt_mask
            | load_subgroup_le_mask
            | load_subgroup_lt_mask => {
                let above = matches!(intrinsic, load_subgroup_gt_mask | load_subgroup_le_mask);
                let pattern =
                    self.code.mask_constant(if intrinsic == load_subgroup_eq_mask { 1 } else { !u64::from(above) });
                let lane = self.code.lane_index();
                let mut mask = self.on_ballot(instr, AluOp::ishl, [pattern, lane])?;
                if matches!(intrinsic, load_subgroup_le_mask | load_subgroup_lt_mask) {
                    mask = self.on_ballot(instr, AluOp::inot, [mask, mask])?;
                }
                return Ok(self.as_ballot(instr, mask));
            }
            inverse_ballot => {
                let mask = self.ballot_source(instr)?;
                self.code.uniform(mask)
            }
            ballot_bitfield_extract => {
                let mask = self.ballot_source(instr)?;
                self.bit_of_ballot(instr, mask, self.word(instr, 1)?)?
            }
            ballot_bit_count_reduce => {
                let mask = self.ballot_source(instr)?;
                self.on_ballot(instr, AluOp::bit_count, [mask, mask])?
            }
            ballot_bit_count_exclusive | ballot_bit_count_inclusive | mbcnt_amd => {
                let mask = self.ballot_source(instr)?;
                let addend = match intrinsic {
                    mbcnt_amd => self.word(instr, 1)?,
                    ballot_bit_count_exclusive => constant(0),
                    _ => {
                        let lane = self.code.lane_index();
                        let own = self.bit_of_ballot(instr, mask, lane)?;
                        self.code.select(own, constant(1), constant(0))
                    }
                };
                self.code.count_below(mask, addend)
            }
            ballot_find_lsb | ballot_find_msb | last_invocation => {
                let mask = if intrinsic == last_invocation { active } else { self.ballot_source(instr)? };
                self.find_lane(instr, mask, intrinsic == ballot_find_lsb)?
            }
            first_invocation => self.code.first_lane(active),
            elect => self.code.elect(),
            quad_vote_any | quad_vote_all => {
                self.condition(instr).map(|mask| self.code.quad_vote(mask, intrinsic == quad_vote_all))?
            }
            vote_any | vote_all => self.condition(instr).map(|mask| self.vote(mask, intrinsic == vote_all))?,
            vote_ieq => self.all_equal(instr, AluOp::ieq)?,
            vote_feq => self.all_equal(instr, AluOp::feq)?,
            reduce | inclusive_scan | exclusive_scan => return self.reduction(instr, intrinsic),
            _ => return self.move_between_lanes(instr, intrinsic),
        };
        Ok([component].into_iter().collect())
    }

    /// The lowest or the highest lane in `mask`, or -1.
    fn find_lane(&mut self, instr: Instr, mask: Source, is_lowest: bool) -> Result<Source, Error> {
        let (find, best) = if is_lowest { (AluOp::find_lsb, v_min_u32) } else { (AluOp::ufind_msb, v_max_i32) };
        let mut found = None;
        for (first, word) in [0, 32].into_iter().zip(self.code.words(mask)) {
            let scalar = Scalar {
                op: find,
                bits: 32,
                result_bits: 32,
                inputs: [word, constant(0), constant(0)],
                mode: self.mode,
            };
            let lane = self.code.alu(scalar).ok_or_else(|| self.unsupported(instr))?;
            let lane = self.code.int(v_or_b32, &[constant(first), lane]);
            found = Some(found.map_or(lane, |other| self.code.int(best, &[other, lane])));
        }
        found.ok_or_else(|| self.unsupported(instr))
    }

    /// The lane that each reads in a shuffle.
    fn shuffled_lane(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Source, Error> {
        let (given, own) = (self.word(instr, 1)?, self.code.lane_index());
        let within = |code: &mut Builder, cluster: u32, lane| code.pure(v_bfi_b32, &[constant(cluster - 1), lane, own]);
        Ok(match intrinsic {
            shuffle => given,
            shuffle_xor => self.code.int(v_xor_b32, &[own, given]),
            shuffle_up => self.code.int(v_sub_nc_u32, &[own, given]),
            shuffle_down => self.code.add(own, given),
            quad_broadcast => within(&mut self.code, 4, given),
            _ => {
                let (cluster, lane) = (self.cluster_size(instr)?, self.code.add(own, given));
                within(&mut self.code, cluster, lane)
            }
        })
    }

    fn move_between_lanes(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Error> {
        let uniform = |selector: &mut Self, index| selector.word(instr, index).map(|word| selector.code.uniform(word));
        let quads = |pattern| -> OnWord { Box::new(move |code, word| code.permute_quads(word, pattern)) };
        let operation: OnWord = match intrinsic {
            read_first_invocation | as_uniform => Box::new(Builder::uniform),
            read_invocation => {
                let lane = uniform(self, 1)?;
                Box::new(move |code: &mut Builder, word| code.read_lane(word, lane))
            }
            quad_swap_horizontal => quads(dpp::quad([1, 0, 3, 2])),
            quad_swap_vertical => quads(dpp::quad([2, 3, 0, 1])),
            quad_swap_diagonal => quads(dpp::quad([3, 2, 1, 0])),
            quad_swizzle_amd => quads(self.index_below(instr, "swizzle_mask", 256)?),
            quad_broadcast if as_constant(self.source(instr, 1)).is_some() => {
                quads(dpp::quad([as_constant(self.source(instr, 1)).unwrap_or(0) as i32 & 3; 4]))
            }
            shuffle | shuffle_xor | shuffle_up | shuffle_down | rotate | quad_broadcast => {
                let lanes = self.shuffled_lane(instr, intrinsic)?;
                Box::new(move |code: &mut Builder, word| code.shuffle(word, lanes))
            }
            dpp16_shift_amd => {
                let pattern = match self.index(instr, "base") {
                    distance @ 1..=15 => dpp::SHIFT_LEFT + distance as i32,
                    distance @ -15..=-1 => dpp::SHIFT_RIGHT - distance as i32,
                    distance => return Err(self.unsupported_because(instr, format_args!("with `base={distance}`"))),
                };
                let shift = v_mov_b32.with(Modifiers::dpp(pattern).with(Field::BoundControl, 1));
                Box::new(move |code: &mut Builder, word| code.fresh(shift, &[word]))
            }
            masked_swizzle_amd => {
                let swizzle = ds_swizzle_b32.immediate(self.index_below(instr, "swizzle_mask", 1 << 16)?);
                Box::new(move |code: &mut Builder, word| code.fresh(swizzle, &[word]))
            }
            lane_permute_16_amd => {
                let selectors = [uniform(self, 1)?, uniform(self, 2)?];
                let permute = Hardware::from(v_permlane16_b32).with(Field::OpSel, 1);
                Box::new(move |code: &mut Builder, word| code.fresh(permute, &[word, selectors[0], selectors[1]]))
            }
            write_invocation_amd if self.source_bits(instr, 0) == 32 => {
                let (value, lane) = (uniform(self, 1)?, uniform(self, 2)?);
                Box::new(move |code: &mut Builder, word| {
                    let (lanes, value) = (code.single_lane(lane), code.copy_to(VGPR, value));
                    code.select(lanes, value.into(), word)
                })
            }
            _ => return Err(self.unsupported(instr)),
        };
        let (bits, components) = (self.source_bits(instr, 0), self.components(self.body.source(instr, 0)));
        Ok(components.into_iter().map(|component| self.code.each_word(component, bits, &operation)).collect())
    }
}
