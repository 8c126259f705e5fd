//! Subgroup operations, on SIMD groups of 32 threads.

use nir_backend::Source;
use nir_ir::ops::AluOp;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{AluFlags, Indices};
use smallvec::smallvec;

use super::{Result, Selector};
use crate::builder::{Builder, Parts, comparing, float};
use crate::isa::settings::truth_table::{A, B, not};
use crate::isa::settings::{FloatCondition, IntegerCondition, Reduction, SpecialRegister};
use crate::isa::{LANES, Opcode, Operation, Setting};
use crate::op::{Op, ZERO, constant, constant_of, immediate, ones};

const LAST_LANE: u64 = LANES as u64 - 1;
const TRUE: Source = immediate(1);

impl Builder {
    fn lane(&mut self) -> Source {
        self.special(SpecialRegister::Lane, 1)
    }

    /// The lanes whose threads are active and have `condition` equal to `wanted`.
    fn ballot(&mut self, condition: Source, wanted: bool) -> Source {
        let operation = comparing(Opcode::IntegerBallot, IntegerCondition::Equal).with(Setting::Invert, wanted);
        self.compute(operation, 2, [condition, ZERO])
    }

    fn lowest_bit(&mut self, bits: Source) -> Source {
        let negative = self.compute(Opcode::Subtract, 2, [ZERO, bits]);
        let lowest = self.bitwise(A & B, bits, negative);
        self.compute(Opcode::FindHighestBit, 2, [lowest])
    }

    fn first_active_lane(&mut self) -> Source {
        let active = self.ballot(TRUE, true);
        self.lowest_bit(active)
    }

    /// `bits`, moved up to this thread's lane.
    fn lane_mask(&mut self, bits: u64) -> Source {
        let lane = self.lane();
        self.shift_left(constant(bits, 2), lane)
    }

    fn lanes_below(&mut self, inclusive: bool) -> Source {
        let next = self.lane_mask(1 << u8::from(inclusive));
        self.add_constant(next, u64::MAX)
    }

    /// `value` in the thread `lane`, whose low two bits are the same for all threads.
    fn read_lane(&mut self, value: Source, lane: Source) -> Source {
        let lane = self.resize(lane, 1);
        let op =
            if constant_of(lane).is_some_and(|lane| lane <= LAST_LANE) { Opcode::Shuffle.into() } else { Op::Shuffle };
        self.by_words([value], |code, [word]| code.compute(op, code.halves(word), [word, lane]))
    }

    /// `value` in any thread `lane`. The hardware reads one position of the quads at a time.
    fn shuffle(&mut self, value: Source, lane: Source) -> Source {
        if constant_of(lane).is_some() {
            return self.read_lane(value, lane);
        }
        let (quad, position) = (self.mask(lane, LAST_LANE & !3), self.mask(lane, 3));
        let first = self.read_lane(value, quad);
        (1..4).fold(first, |others, candidate| {
            let lane = self.add_constant(quad, candidate);
            let read = self.read_lane(value, lane);
            self.choose(IntegerCondition::Equal, [position, constant(candidate, 1)], [read, others])
        })
    }

    fn within_quad(&mut self, opcode: Opcode, value: Source, position: u64) -> Source {
        self.by_words([value], |code, [word]| {
            code.compute(opcode, code.halves(word), [word, constant(position & 3, 1)])
        })
    }
}

fn reduction_for(op: AluOp) -> Option<Reduction> {
    Some(match op {
        AluOp::iand => Reduction::And,
        AluOp::ior => Reduction::Or,
        AluOp::ixor => Reduction::Xor,
        AluOp::iadd => Reduction::Add,
        AluOp::imin => Reduction::SignedMin,
        AluOp::imax => Reduction::SignedMax,
        AluOp::umin => Reduction::UnsignedMin,
        AluOp::umax => Reduction::UnsignedMax,
        AluOp::fadd => Reduction::FloatAdd,
        AluOp::fmul => Reduction::FloatMultiply,
        AluOp::fmin => Reduction::FloatMin,
        AluOp::fmax => Reduction::FloatMax,
        _ => return None,
    })
}

/// The value that changes nothing in `reduction`.
fn identity(reduction: Reduction, halves: u8) -> Source {
    match reduction {
        Reduction::Or | Reduction::Xor | Reduction::Add | Reduction::UnsignedMax => constant(0, halves),
        Reduction::And | Reduction::UnsignedMin => constant(u64::MAX, halves),
        Reduction::SignedMin => constant(ones(halves) >> 1, halves),
        Reduction::SignedMax => constant(!(ones(halves) >> 1), halves),
        Reduction::FloatAdd => float(-0.0, halves),
        Reduction::FloatMultiply => float(1.0, halves),
        Reduction::FloatMin => float(f64::INFINITY, halves),
        Reduction::FloatMax => float(f64::NEG_INFINITY, halves),
    }
}

impl Selector<'_> {
    pub(super) fn subgroup_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        if let Some(lanes) = self.lane_set(intrinsic) {
            // A ballot may have room for 128 lanes.
            let first = self.code.resize(lanes, self.result_halves());
            let rest = std::iter::repeat(constant(0, self.result_halves()));
            return Ok(Some([first].into_iter().chain(rest).take(self.result().components.into()).collect()));
        }
        if let Some(answer) = self.question(intrinsic) {
            return Ok(Some(smallvec![self.code.resize(answer, self.result_halves())]));
        }
        if matches!(intrinsic, reduce | inclusive_scan | exclusive_scan) {
            return self
                .vector(0)
                .into_iter()
                .map(|value| self.reduction(intrinsic, indices, value))
                .collect::<Result<_>>()
                .map(Some);
        }
        let cluster = self.cluster_size(indices)?;
        let moved: Option<Parts> =
            self.vector(0).into_iter().map(|value| self.exchange(intrinsic, cluster, value)).collect();
        Ok(moved.filter(|moved| !moved.is_empty()))
    }

    fn cluster_size(&self, indices: &Indices) -> Result<u64> {
        match self.index::<u64>(indices, "cluster_size")? {
            size if size == 0 || size > LAST_LANE => Ok(LANES as u64),
            size if size.is_power_of_two() => Ok(size),
            _ => Err(self.error("needs a cluster size that is a power of two")),
        }
    }

    fn lane_set(&mut self, intrinsic: Intrinsic) -> Option<Source> {
        let (source, code) = (self.scalar(0), &mut self.code);
        Some(match intrinsic {
            ballot | ballot_relaxed => code.ballot(source, true),
            load_subgroup_eq_mask => code.lane_mask(1),
            load_subgroup_ge_mask => code.lane_mask(!0),
            load_subgroup_gt_mask => code.lane_mask(!1),
            load_subgroup_le_mask => code.lanes_below(true),
            load_subgroup_lt_mask => code.lanes_below(false),
            _ => return None,
        })
    }

    /// The operations that give one boolean or one number.
    fn question(&mut self, intrinsic: Intrinsic) -> Option<Source> {
        let (source, second, code) = (self.scalar(0), self.scalar(1), &mut self.code);
        Some(match intrinsic {
            vote_any | vote_all => {
                let lanes = code.ballot(source, intrinsic == vote_any);
                let none = code.equals(lanes, ZERO);
                if intrinsic == vote_all { none } else { code.equals(none, ZERO) }
            }
            quad_ballot_agx => code.compute(
                comparing(Opcode::IntegerQuadBallot, IntegerCondition::Equal).inverted(),
                1,
                [source, ZERO],
            ),
            quad_vote_any => reduce_clusters(code, Reduction::Or, 4, source),
            quad_vote_all => reduce_clusters(code, Reduction::And, 4, source),
            vote_ieq | vote_feq => self.all_equal(intrinsic == vote_feq)?,
            elect => {
                let active_below = code.special(SpecialRegister::ActiveLanesBelow, 1);
                code.equals(active_below, ZERO)
            }
            first_invocation => code.first_active_lane(),
            last_invocation => {
                let active = code.ballot(TRUE, true);
                code.compute(Opcode::FindHighestBit, 2, [active])
            }
            inverse_ballot | ballot_bitfield_extract => {
                let (lanes, lane) =
                    (code.resize(source, 2), if intrinsic == inverse_ballot { code.lane() } else { second });
                code.compute(Operation::bit_field(Opcode::ExtractField, 1), 1, [ZERO, lanes, lane])
            }
            ballot_find_lsb => {
                let lanes = code.resize(source, 2);
                code.lowest_bit(lanes)
            }
            ballot_find_msb | ballot_bit_count_reduce => {
                let lanes = code.resize(source, 2);
                code.compute(
                    if intrinsic == ballot_find_msb { Opcode::FindHighestBit } else { Opcode::CountBits },
                    2,
                    [lanes],
                )
            }
            ballot_bit_count_inclusive | ballot_bit_count_exclusive => {
                let (lanes, below) =
                    (code.resize(source, 2), code.lanes_below(intrinsic == ballot_bit_count_inclusive));
                let counted = code.bitwise(A & B, lanes, below);
                code.compute(Opcode::CountBits, 2, [counted])
            }
            _ => return None,
        })
    }

    fn all_equal(&mut self, as_floats: bool) -> Option<Source> {
        (!as_floats || self.source_bits(0) <= 32).then_some(())?;
        let differs = match as_floats {
            true => {
                Operation::from(Opcode::FloatBallot).with(Setting::FloatCondition, FloatCondition::Equal).inverted()
            }
            false => comparing(Opcode::IntegerBallot, IntegerCondition::Equal).inverted(),
        };
        let (components, code) = (self.vector(0), &mut self.code);
        let words: Parts = components.into_iter().flat_map(|component| code.split(component, 2)).collect();
        let first = code.first_active_lane();
        let dissent = words.into_iter().fold(constant(0, 2), |dissent, word| {
            let theirs = code.read_lane(word, first);
            let lanes = code.compute(differs, 2, [word, theirs]);
            code.bitwise(A | B, dissent, lanes)
        });
        Some(code.equals(dissent, ZERO))
    }

    /// The operations that fetch `value` from another thread.
    fn exchange(&mut self, intrinsic: Intrinsic, cluster: u64, value: Source) -> Option<Source> {
        let (operand, code) = (self.scalar(1), &mut self.code);
        Some(match (intrinsic, constant_of(operand)) {
            (quad_swap_horizontal, _) => code.within_quad(Opcode::QuadShuffleXor, value, 1),
            (quad_swap_vertical, _) => code.within_quad(Opcode::QuadShuffleXor, value, 2),
            (quad_swap_diagonal, _) => code.within_quad(Opcode::QuadShuffleXor, value, 3),
            (shuffle_xor, Some(mask @ ..4)) => code.within_quad(Opcode::QuadShuffleXor, value, mask),
            (quad_broadcast, Some(position)) => code.within_quad(Opcode::QuadShuffle, value, position),
            (read_invocation, _) => code.read_lane(value, operand),
            (read_first_invocation | as_uniform, _) => {
                let first = code.first_active_lane();
                code.read_lane(value, first)
            }
            (shuffle | shuffle_xor | shuffle_up | shuffle_down | rotate | quad_broadcast, _) => {
                let (own, operand) = (code.lane(), code.resize(operand, 1));
                let within = |code: &mut Builder, size: u64, position| {
                    let (base, position) =
                        (code.bitwise(A & not(B), own, constant(size - 1, 1)), code.mask(position, size - 1));
                    code.bitwise(A | B, base, position)
                };
                let lane = match intrinsic {
                    shuffle => operand,
                    shuffle_xor => code.bitwise(A ^ B, own, operand),
                    shuffle_up => code.compute(Opcode::Subtract, 1, [own, operand]),
                    quad_broadcast => within(code, 4, operand),
                    _ => {
                        let ahead = code.compute(Opcode::Add, 1, [own, operand]);
                        if intrinsic == rotate { within(code, cluster, ahead) } else { ahead }
                    }
                };
                code.shuffle(value, lane)
            }
            _ => return None,
        })
    }

    fn reduction(&mut self, intrinsic: Intrinsic, indices: &Indices, value: Source) -> Result<Source> {
        let name = indices.get("reduction_op").unwrap_or_default();
        let known = AluOp::from_name(name).and_then(|op| Some((op, reduction_for(op)?)));
        let (op, reduction) = known.ok_or_else(|| self.error(format_args!("is not supported with `{name}`")))?;
        let (bits, is_bitwise) =
            (self.result().bits, matches!(reduction, Reduction::And | Reduction::Or | Reduction::Xor));
        self.require_bits(bits, if is_bitwise { &[1, 8, 16, 32, 64] } else { &[8, 16, 32] })?;
        let cluster = if intrinsic == reduce { self.cluster_size(indices)? } else { LANES as u64 };
        // A byte goes in the top of a half, where it wraps and compares as it should.
        let value = if bits == 8 { self.code.shift_left(value, immediate(8)) } else { value };
        let mut total = self.code.by_words([value], |code, [word]| match intrinsic {
            reduce => reduce_clusters(code, reduction, cluster, word),
            _ => code.compute(
                Operation::from(Opcode::ExclusiveScan).with(Setting::Reduction, reduction),
                code.halves(word),
                [word],
            ),
        });
        if intrinsic == inclusive_scan {
            total = self.arithmetic(op, AluFlags::empty(), bits.max(16), &[total, value])?;
        }
        Ok(match bits {
            1 => self.code.mask(total, 1),
            8 => self.code.shift_right(total, immediate(8)),
            _ => total,
        })
    }
}

/// The hardware reduces a quad or a whole SIMD group. Smaller clusters take turns, while the others hold the identity.
fn reduce_clusters(code: &mut Builder, reduction: Reduction, cluster: u64, value: Source) -> Source {
    let (opcode, whole) = if cluster <= 4 { (Opcode::QuadReduce, 4) } else { (Opcode::Reduce, LANES as u64) };
    let (operation, halves) = (Operation::from(opcode).with(Setting::Reduction, reduction), code.halves(value));
    match cluster {
        1 => return value,
        _ if cluster == whole => return code.compute(operation, halves, [value]),
        _ => {}
    }
    let lane = code.lane();
    let own_cluster = code.mask(lane, whole - cluster);
    (0..whole).step_by(cluster as usize).fold(value, |result, start| {
        let is_its_turn = [own_cluster, constant(start, 1)];
        let contribution = code.choose(IntegerCondition::Equal, is_its_turn, [value, identity(reduction, halves)]);
        let total = code.compute(operation, halves, [contribution]);
        code.choose(IntegerCondition::Equal, is_its_turn, [total, result])
    })
}
