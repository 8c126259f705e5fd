//! Moving a word between the lanes of a wave.

use nir_backend::{Flow, Source};
use nir_ir::attribute::SwizzleMask;

use super::{Builder, Condition};
use crate::isa::Opcode::*;
use crate::isa::{Field, Generation, Modifiers, Wave, dpp};
use crate::machine::{Hardware, SGPR, VGPR, constant};

const QUAD: u32 = 4;
const ROW: u32 = 16;
/// No swizzle reaches from one half of a wave64 into the other.
const HALF_WAVE: u32 = 32;

/// The DPP patterns, besides those within a quad, in which each lane reads `lane ^ distance`.
const EXCHANGES: [(u32, i32); 3] = [(7, dpp::HALF_MIRROR), (8, dpp::ROTATE_RIGHT + 8), (15, dpp::MIRROR)];

/// Whether each group of `lanes` lanes does as the first does, with the group that is as far from it.
fn repeats_every(lanes: u32, mask: SwizzleMask) -> bool {
    (0..HALF_WAVE).all(|lane| mask.source_lane(lane) == mask.source_lane(lane % lanes) ^ (lane - lane % lanes))
}

fn dpp_pattern(mask: SwizzleMask) -> Option<i32> {
    let first_quad = [0, 1, 2, 3].map(|lane| mask.source_lane(lane));
    if repeats_every(QUAD, mask) && first_quad.iter().all(|&lane| lane < QUAD) {
        return Some(dpp::quad(first_quad.map(u32::cast_signed)));
    }
    let exchange = EXCHANGES.iter().find(|&&(distance, _)| distance == first_quad[0] && repeats_every(1, mask));
    exchange.map(|&(_, pattern)| pattern)
}

impl Builder {
    /// Each lane reads `word` from the lane that `mask` gives it. An inactive lane gives 0, unless it `may_fetch_inactive`.
    pub(crate) fn swizzle(&mut self, word: Source, mask: SwizzleMask, may_fetch_inactive: bool) -> Source {
        if let Some(pattern) = dpp_pattern(mask) {
            let modifiers = Modifiers::dpp(pattern).with(Field::FetchInactive, may_fetch_inactive);
            return self.fresh(v_mov_b32.with(modifiers.with(Field::BoundControl, 1)), &[word]);
        }
        match mask {
            SwizzleMask::Masked { and, or, xor } if !repeats_every(ROW, mask) => {
                let pattern = i32::from(xor) << 10 | i32::from(or) << 5 | i32::from(and);
                self.fresh(ds_swizzle_b32.immediate(pattern), &[word])
            }
            _ => {
                let opcode = if mask.source_lane(0) < ROW { v_permlane16_b32 } else { v_permlanex16_b32 };
                let mut selectors = 0;
                for lane in 0..ROW {
                    selectors |= u64::from(mask.source_lane(lane) % ROW) << (4 * lane);
                }
                // These opcodes have "fetch inactive" and "bound control" where others have their first two selects.
                let permute = Hardware::from(opcode).with(Field::OpSel, 0b10 | u8::from(may_fetch_inactive));
                self.fresh(permute, &[word, constant(selectors as u32), constant((selectors >> 32) as u32)])
            }
        }
    }

    /// Each lane of a quad reads the one that `lanes` gives it, which is running if only as a helper.
    pub(crate) fn permute_quads(&mut self, word: Source, lanes: [i32; 4]) -> Source {
        if self.is_vector(word) { self.fresh(v_mov_b32.with(Modifiers::dpp(dpp::quad(lanes))), &[word]) } else { word }
    }

    /// Each lane reads `word` from the lane that it names.
    pub(crate) fn shuffle(&mut self, word: Source, lanes: Source) -> Source {
        if !self.is_vector(lanes) || !self.is_vector(word) {
            return self.read_lane(word, lanes);
        }
        // Before RDNA4, `ds_bpermute_b32` stays within each half of a wave64.
        match (self.wave, self.generation) {
            (Wave::W64, Generation::Rdna2) => self.shuffle_lane_by_lane(word, lanes),
            (Wave::W64, Generation::Rdna3) => self.shuffle_both_halves(word, lanes),
            _ => {
                let address = self.shift_left(lanes, 2);
                self.fresh(ds_bpermute_b32, &[address, word])
            }
        }
    }

    /// Shuffles `word`, and also `word` with the halves of the wave exchanged.
    fn shuffle_both_halves(&mut self, word: Source, lanes: Source) -> Source {
        let address = self.shift_left(lanes, 2);
        let [near, far] = self.in_all_lanes(&[address, word], |code, words| {
            let exchanged = code.fresh(v_permlane64_b32, &[words[1]]);
            [words[1], exchanged].map(|data| code.fresh(ds_bpermute_b32, &[words[0], data]))
        });
        let asks_low = self.pure(v_cmp_gt_u32, &[constant(HALF_WAVE), lanes]);
        let [low, high] = self.halves(asks_low);
        let high = self.pure(s_not_b32, &[high]);
        let stays = self.tuple(&[low, high]);
        self.pure(v_cndmask_b32, &[far, near, stays])
    }

    /// A loop that serves one source lane at a time.
    fn shuffle_lane_by_lane(&mut self, word: Source, lanes: Source) -> Source {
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
}
