//! The subgroup operations that the hardware has, on SIMD groups of 32 threads. Preparation lowers the others to them.

use nir_backend::Source;
use nir_ir::Indices;
use nir_ir::attribute::ReductionOp;
use nir_ir::ops::Intrinsic::{self, *};
use smallvec::smallvec;

use super::{Result, Selector};
use crate::builder::{Builder, Parts, comparing, float};
use crate::isa::settings::{IntegerCondition, Reduction, SpecialRegister};
use crate::isa::{LANES, Opcode, Operation, Setting};
use crate::op::{Op, ZERO, constant, constant_of, immediate};

const SIMD_GROUP: u64 = LANES as u64;
const QUAD: u64 = 4;

/// How the hardware does `op` on values of that size, if it can.
pub(crate) fn native_reduction(op: ReductionOp, bits: u8) -> Option<Reduction> {
    Some(match op {
        ReductionOp::Iand => Reduction::And,
        ReductionOp::Ior => Reduction::Or,
        ReductionOp::Ixor => Reduction::Xor,
        _ if bits > 32 => return None,
        ReductionOp::Iadd => Reduction::Add,
        ReductionOp::Imul => return None,
        ReductionOp::Imin => Reduction::SignedMin,
        ReductionOp::Imax => Reduction::SignedMax,
        ReductionOp::Umin => Reduction::UnsignedMin,
        ReductionOp::Umax => Reduction::UnsignedMax,
        ReductionOp::Fadd => Reduction::FloatAdd,
        ReductionOp::Fmul => Reduction::FloatMultiply,
        ReductionOp::Fmin => Reduction::FloatMin,
        ReductionOp::Fmax => Reduction::FloatMax,
    })
}

impl Builder {
    /// `value` in the thread `lane`, whose low two bits are the same for all threads.
    fn read_lane(&mut self, value: Source, lane: Source) -> Source {
        let is_plain = constant_of(lane).map_or(!self.has_control_flow, |lane| lane < SIMD_GROUP);
        let op = if is_plain { Opcode::Shuffle.into() } else { Op::Shuffle };
        self.by_words([value], |code, [word]| code.compute(op, code.halves(word), [word, lane]))
    }

    /// `value` in any thread `lane`. The hardware reads one position of the quads at a time.
    fn shuffle(&mut self, value: Source, lane: Source) -> Source {
        if constant_of(lane).is_some() {
            return self.read_lane(value, lane);
        }
        let (quad, position) = (self.mask(lane, SIMD_GROUP - QUAD), self.mask(lane, QUAD - 1));
        let mut result = self.read_lane(value, quad);
        for candidate in 1..QUAD {
            let lane = self.add_constant(quad, candidate);
            let read = self.read_lane(value, lane);
            result = self.choose(IntegerCondition::Equal, [position, constant(candidate, 1)], [read, result]);
        }
        result
    }

    fn within_quad(&mut self, opcode: Opcode, value: Source, position: u64) -> Source {
        let position = constant(position % QUAD, 1);
        self.by_words([value], |code, [word]| code.compute(opcode, code.halves(word), [word, position]))
    }

    /// The hardware reduces a quad or a whole SIMD group. Smaller clusters take turns, while the others hold `neutral`.
    fn reduce_clusters(&mut self, reduction: Reduction, cluster: u64, value: Source, neutral: Source) -> Source {
        let (opcode, whole) = if cluster <= QUAD { (Opcode::QuadReduce, QUAD) } else { (Opcode::Reduce, SIMD_GROUP) };
        let (operation, halves) = (Operation::from(opcode).with(Setting::Reduction, reduction), self.halves(value));
        if cluster == whole {
            return self.compute(operation, halves, [value]);
        }
        let lane = self.special(SpecialRegister::Lane, 1);
        let own_cluster = self.mask(lane, whole - cluster);
        let mut result = value;
        for start in (0..whole).step_by(cluster as usize) {
            let is_its_turn = [own_cluster, constant(start, 1)];
            let contribution = self.choose(IntegerCondition::Equal, is_its_turn, [value, neutral]);
            let total = self.compute(operation, halves, [contribution]);
            result = self.choose(IntegerCondition::Equal, is_its_turn, [total, result]);
        }
        result
    }
}

impl Selector<'_> {
    pub(super) fn subgroup_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        let is_true = |opcode| comparing(opcode, IntegerCondition::Equal).inverted();
        let (source, code) = (self.scalar(0), &mut self.code);
        let answer = match intrinsic {
            ballot => code.compute(is_true(Opcode::IntegerBallot), 2, [source, ZERO]),
            quad_ballot_agx => code.compute(is_true(Opcode::IntegerQuadBallot), 1, [source, ZERO]),
            quad_vote_any => code.reduce_clusters(Reduction::Or, QUAD, source, ZERO),
            quad_vote_all => code.reduce_clusters(Reduction::And, QUAD, source, immediate(1)),
            elect => {
                let active_below = code.special(SpecialRegister::ActiveLanesBelow, 1);
                code.equals(active_below, ZERO)
            }
            reduce | exclusive_scan => self.reduction(intrinsic, indices)?,
            _ => return self.exchange(intrinsic),
        };
        Ok(Some(smallvec![self.code.resize(answer, self.result_halves())]))
    }

    /// The operations that fetch a value from another thread.
    fn exchange(&mut self, intrinsic: Intrinsic) -> Result<Option<Parts>> {
        let (opcode, position) = match intrinsic {
            quad_swap_horizontal => (Opcode::QuadShuffleXor, 1),
            quad_swap_vertical => (Opcode::QuadShuffleXor, 2),
            quad_swap_diagonal => (Opcode::QuadShuffleXor, 3),
            quad_broadcast => (Opcode::QuadShuffle, self.constant(1)?),
            shuffle | read_invocation => {
                let (lane, read) =
                    (self.sized(1, 1), if intrinsic == shuffle { Builder::shuffle } else { Builder::read_lane });
                return Ok(Some(self.vector(0).into_iter().map(|value| read(&mut self.code, value, lane)).collect()));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.vector(0).into_iter().map(|value| self.code.within_quad(opcode, value, position)).collect()))
    }

    fn reduction(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Source> {
        let (op, bits) = (self.required(indices.reduction_op())?, self.result().bits);
        let reduction = native_reduction(op, bits).ok_or_else(|| self.unsupported())?;
        self.require_float_mode(op.alu(), bits)?;
        let cluster = if intrinsic == reduce { Some(self.required(indices.cluster_size())?) } else { None };
        let (mut value, code) = (self.scalar(0), &mut self.code);
        // A byte goes in the top of a half, where it wraps and compares as it should.
        if bits == 8 {
            value = code.shift_left(value, immediate(8));
        }
        let total = code.by_words([value], |code, [word]| {
            let halves = code.halves(word);
            match cluster {
                Some(size) => {
                    // Adding +0 would change a -0.
                    let neutral = match op {
                        ReductionOp::Fadd => float(-0.0, halves),
                        _ => constant(op.identity(16 * halves), halves),
                    };
                    code.reduce_clusters(reduction, size.into(), word, neutral)
                }
                None => code.compute(
                    Operation::from(Opcode::ExclusiveScan).with(Setting::Reduction, reduction),
                    halves,
                    [word],
                ),
            }
        });
        Ok(if bits == 8 { code.shift_right(total, immediate(8)) } else { total })
    }
}
