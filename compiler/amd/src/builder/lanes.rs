//! Numbering the lanes of a wave, and reading one of them.

use nir_backend::Source;

use super::{Builder, Sources};
use crate::isa::Opcode::*;
use crate::machine::{as_constant, constant};

impl Builder {
    pub(crate) fn lane_index(&mut self) -> Source {
        self.count_below(self.boolean(true), constant(0))
    }

    /// `addend`, and one for each lane below this one that is set in `mask`.
    pub(crate) fn count_below(&mut self, mask: Source, addend: Source) -> Source {
        let steps = [v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32].into_iter().take(self.wave.mask_size().into());
        let count = steps.zip(self.words(mask)).fold(addend, |count, (opcode, half)| self.pure(opcode, &[half, count]));
        let zeros = if addend == constant(0) { 26 } else { self.leading_zeros(addend).min(26).saturating_sub(1) };
        self.with_leading_zeros(count, zeros)
    }

    pub(crate) fn first_lane(&mut self, mask: Source) -> Source {
        as_constant(mask).map_or_else(
            || self.pure(self.wave.pick(s_ff1_i32_b32, s_ff1_i32_b64), &[mask]),
            |bits| constant(bits.trailing_zeros()),
        )
    }

    pub(crate) fn single_lane(&mut self, lane: Source) -> Source {
        match as_constant(lane) {
            Some(lane) => self.mask_constant(1 << (lane & 63)),
            None => self.pure(self.wave.pick(s_lshl_b32, s_lshl_b64), &[self.mask_constant(1), lane]),
        }
    }

    /// The mask of the first active lane.
    pub(crate) fn elect(&mut self) -> Source {
        let lane = self.first_lane(self.active.mask);
        self.single_lane(lane)
    }

    pub(crate) fn read_lane(&mut self, word: Source, lane: Source) -> Source {
        if self.is_vector(word) { self.fresh(v_readlane_b32, &[word, lane]) } else { word }
    }

    /// Applies `operation` to each register of a component. A boolean goes by way of a number.
    pub(crate) fn each_word(
        &mut self,
        component: Source,
        bits: u8,
        mut operation: impl FnMut(&mut Self, Source) -> Source,
    ) -> Source {
        if bits == 1 {
            let number = self.select(component, constant(1), constant(0));
            let moved = operation(self, number);
            return self.is_not_zero(moved);
        }
        let words: Sources = self.words(component).into_iter().map(|word| operation(self, word)).collect();
        self.tuple(&words)
    }

    /// The mask of the first so many lanes, as `merged_wave_info` counts them in a byte.
    pub(crate) fn first_lanes(&mut self, counts: Source, offset: u32) -> Source {
        let counts = self.uniform(counts);
        // `s_bfe` takes its width from bits 16 to 22, and its offset from the lowest six.
        let control = match offset {
            ..=10 => self.shift_left(counts, 16 - offset),
            _ => {
                let count = self.bit_field(counts, offset, 8, false);
                self.shift_left(count, 16)
            }
        };
        let mask = self.pure(s_bfe_u64, &[Source::Constant { bits: u64::MAX, size: 2 }, control]);
        if self.wave.mask_size() == 2 { mask } else { self.halves(mask)[0] }
    }
}
