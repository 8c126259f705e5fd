//! Reductions and scans. They run on the whole wave, with a neutral value in the inactive lanes.

use nir_backend::{Constraint, Source};
use nir_ir::attribute::ReductionOp;
use nir_ir::ops::Intrinsic;
use nir_ir::{Indices, Instr};

use super::Selector;
use super::alu::Scalar;
use super::float::float_constant;
use super::refusal::Refusal;
use crate::builder::Builder;
use crate::isa::Opcode::*;
use crate::isa::{Field, Modifiers, dpp};
use crate::machine::{Hardware, constant};

const ROW: u32 = 16;

struct Reduction<'a> {
    code: &'a mut Builder,
    /// The operation, with no inputs yet.
    scalar: Scalar,
    /// What a lane with no value of its own contributes. It changes no result.
    filler: Source,
}

impl Reduction<'_> {
    fn combine(&mut self, a: Source, b: Source) -> Option<Source> {
        self.code.alu(Scalar { inputs: [a, b, constant(0)], ..self.scalar })
    }

    fn each_word(&mut self, value: Source, operation: impl FnMut(&mut Builder, Source) -> Source) -> Source {
        self.code.each_word(value, self.scalar.bits, operation)
    }

    fn read_lane(&mut self, value: Source, lane: u32) -> Source {
        self.each_word(value, |code, word| code.read_lane(word, constant(lane)))
    }

    /// Each lane gets the last one of the neighbouring row.
    fn end_of_other_row(&mut self, value: Source) -> Source {
        let permute = Hardware::from(v_permlanex16_b32).with(Field::OpSel, 1);
        self.each_word(value, |code, word| code.fresh(permute, &[word, constant(!0), constant(!0)]))
    }

    fn only_in(&mut self, lanes: u64, value: Source) -> Source {
        self.code.select(self.code.mask_constant(lanes), value, self.filler)
    }

    /// Moves the lanes of each row up, and fills the gap.
    fn shift_rows(&mut self, value: Source, distance: i32) -> Source {
        let (shift, mut fillers) =
            (Modifiers::dpp(dpp::SHIFT_RIGHT + distance), self.code.words(self.filler).into_iter());
        self.each_word(value, |code, word| match fillers.next().filter(|&filler| filler != constant(0)) {
            None => code.fresh(v_mov_b32.with(shift.with(Field::BoundControl, 1)), &[word]),
            Some(filler) => {
                let shifted = code.result_for(v_mov_b32);
                code.emit_with(v_mov_b32.with(shift), [shifted.constrained(Constraint::Tied(1))], [word, filler]);
                shifted.into()
            }
        })
    }

    fn reduce(&mut self, mut value: Source, cluster: u32) -> Option<Source> {
        let lanes = self.code.wave.lanes();
        let patterns = [dpp::quad([1, 0, 3, 2]), dpp::quad([2, 3, 0, 1]), dpp::HALF_MIRROR, dpp::MIRROR];
        for pattern in patterns.into_iter().take(cluster.ilog2() as usize) {
            let other =
                self.each_word(value, |code, word| code.fresh(v_mov_b32.with(Modifiers::dpp(pattern)), &[word]));
            value = self.combine(other, value)?;
        }
        if cluster > ROW {
            let other = self.end_of_other_row(value);
            value = self.combine(other, value)?;
        }
        if cluster == 64 {
            let halves = [0, 32].map(|lane| self.read_lane(value, lane));
            value = self.combine(halves[0], halves[1])?;
        }
        Some(if cluster == lanes { self.read_lane(value, 0) } else { value })
    }

    fn inclusive_scan(&mut self, mut value: Source) -> Option<Source> {
        for distance in [1, 2, 4, 8] {
            let before = self.shift_rows(value, distance);
            value = self.combine(before, value)?;
        }
        let before = self.end_of_other_row(value);
        let before = self.only_in(0xffff_0000_ffff_0000, before);
        value = self.combine(before, value)?;
        if self.code.wave.lanes() == 64 {
            let before = self.read_lane(value, 31);
            let before = self.only_in(u64::MAX << 32, before);
            value = self.combine(before, value)?;
        }
        Some(value)
    }

    fn exclusive_scan(&mut self, value: Source) -> Option<Source> {
        let shifted = self.shift_wave(value);
        self.inclusive_scan(shifted)
    }

    /// Moves the whole wave up by a lane.
    fn shift_wave(&mut self, value: Source) -> Source {
        let mut shifted = self.shift_rows(value, 1);
        for first in (ROW..self.code.wave.lanes()).step_by(ROW as usize) {
            let before = self.read_lane(value, first - 1);
            shifted = self.code.select(self.code.mask_constant(1 << first), before, shifted);
        }
        shifted
    }

    /// Runs `work` with all lanes on, and the filler in those that were off.
    fn on_whole_wave(
        &mut self,
        value: Source,
        work: impl FnOnce(&mut Reduction<'_>, Source) -> Option<Source>,
    ) -> Option<Source> {
        let (active, words, scalar, filler) = (self.code.active.mask, self.code.words(value), self.scalar, self.filler);
        let result = self.code.in_all_lanes(&words, |code, words| {
            let own = code.tuple(words);
            let filled = code.select(active, own, filler);
            work(&mut Reduction { code, scalar, filler }, filled)
        })?;
        let is_apart = |code: &Builder, word| code.is_vector(word) && !code.all_lanes_are_active();
        Some(
            self.each_word(
                result,
                |code, word| if is_apart(code, word) { code.fresh(v_mov_b32, &[word]) } else { word },
            ),
        )
    }
}

impl Selector<'_> {
    /// `prepare` has left only scalars that are not booleans, and clusters that fit the wave.
    pub(super) fn reduction(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
    ) -> Result<Source, Refusal> {
        let (operation, value, bits) =
            (indices.reduction_op().required()?, self.source(instr, 0), self.source_bits(instr, 0));
        let scalar = Scalar { op: operation.alu(), bits, result_bits: bits, inputs: [constant(0); 3], mode: self.mode };
        let number = |number| Source::Constant { bits: number, size: bits.div_ceil(32) };
        // A sum of nothing is +0, but adding that would spoil a sum of negative zeros. Only -0 changes no sum.
        let is_float_sum = operation == ReductionOp::Fadd;
        let identity = number(operation.identity(bits));
        let filler = if is_float_sum { float_constant(bits, -0.0) } else { identity };
        let mut reduction = Reduction { code: &mut self.code, scalar, filler };
        let result = match intrinsic {
            Intrinsic::reduce => {
                let cluster = indices.cluster_size().required()?;
                reduction.on_whole_wave(value, |reduction, value| reduction.reduce(value, cluster))
            }
            Intrinsic::inclusive_scan => {
                reduction.on_whole_wave(value, |reduction, value| reduction.inclusive_scan(value))
            }
            _ => reduction.on_whole_wave(value, |reduction, value| reduction.exclusive_scan(value)),
        };
        let result = result.ok_or_else(|| Refusal::form(format_args!("with `{operation}` at {bits} bits")))?;
        if intrinsic == Intrinsic::exclusive_scan && is_float_sum {
            let first = self.code.elect();
            return Ok(self.code.select(first, identity, result));
        }
        Ok(result)
    }
}
