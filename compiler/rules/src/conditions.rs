//! What a rule can ask of a part of its pattern, as in `a(is_pos_power_of_two)` or `a:power_of_two`.
//!
//! The checker reads a condition as what it promises of the values, and the matcher tests it on a shader.

use nir_ir::ops::{AluOp, Intrinsic, Kind};
use nir_ir::{AluFlags, Body, Op, Operand, Role, Shape, Value, float};
use smol_str::SmolStr;

use crate::opcode;

pub(crate) struct Condition {
    pub(crate) name: SmolStr,
    pub(crate) test: Test,
}

pub(crate) type Predicate = fn(Number) -> bool;

#[derive(Clone, Copy)]
pub(crate) enum Test {
    /// A constant, of which each component passes.
    Constant(Predicate),
    /// A constant, of which some component passes.
    SomeComponent(Predicate),
    /// Each component passes if it is a constant. So it promises nothing of another value.
    IfConstant(Predicate),
    /// Each component passes, as Mesa's analyses can prove.
    Proven(Predicate),
    /// About the instructions around the value, and not its bits. `None` if the text doesn't tell.
    Context(fn(&Body, Value) -> Option<bool>),
    /// An instruction whose result has this kind of type makes it.
    MadeAs(Kind),
    /// The instruction has this promise among its flags.
    NoWrap(AluFlags),
    /// Its users read only so many low bits.
    LowBitsUsed(u8),
    UsedAsFloat,
    Unknown,
}

/// One component, as the instruction that reads it takes it.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub(crate) kind: Kind,
    pub(crate) bits: u8,
    pub(crate) value: u64,
}

impl Condition {
    /// `#`
    pub(crate) const CONSTANT: Self = Self { name: SmolStr::new_static("#"), test: Test::Constant(|_| true) };

    pub(crate) fn of_mesa(name: &str) -> Self {
        let test = on_constants(name).or_else(|| on_ranges(name).map(Test::Proven)).or_else(|| on_context(name));
        Self { name: name.into(), test: test.unwrap_or(Test::Unknown) }
    }

    pub(crate) fn of_table(name: &str) -> Option<Self> {
        let test = match name {
            "varying" => on_context("is_not_const")?,
            "once" => on_context("is_used_once")?,
            "power_of_two" => Test::Constant(|n| n.value.is_power_of_two()),
            "below_16" => Test::Constant(|n| n.value < 16),
            "zero_to_one" => Test::Constant(|n| n.float().is_sign_positive() && n.float() <= 1.0),
            _ => return None,
        };
        Some(Self { name: name.into(), test })
    }
}

fn on_constants(name: &str) -> Option<Test> {
    Some(Test::Constant(match name {
        "is_any_comp_nan" => return Some(Test::SomeComponent(|n| n.float().is_nan())),
        "is_not_const_zero" => return Some(Test::IfConstant(|n| n.real() != 0.0)),

        "is_pos_power_of_two" => |n| n.kind != Kind::Float && n.real() > 0.0 && n.value.is_power_of_two(),
        "is_neg_power_of_two" => |n| {
            // The lowest number is left out, since it has no negation.
            n.kind == Kind::Int && n.signed() < 0 && n.signed().unsigned_abs().is_power_of_two() && !n.is_sign_bit()
        },
        "is_bitcount2" => |n| n.value.count_ones() == 2,
        "is_odd" => |n| n.kind != Kind::Float && n.value % 2 == 1,
        "is_ult_32" => |n| n.value < 32,
        "is_ult_0xfffc07fc" => |n| n.value < 0xfffc_07fc,
        "is_first_5_bits_uge_2" => |n| n.value % 32 >= 2,
        "is_5lsb_not_zero" => |n| n.value % 32 != 0,
        "is_not_uint_max" => |n| n.signed() != -1,
        "is_16_bits" => |n| n.fits_16_bits(1),
        "is_2x_16_bits" => |n| n.fits_16_bits(2),
        "is_neg2x_16_bits" => |n| n.fits_16_bits(-2),
        "is_lower_half_zero" => |n| n.half(0) == 0,
        "is_upper_half_zero" => |n| n.half(1) == 0,
        "is_lower_half_negative_one" => |n| n.half(0) == -1,
        "is_upper_half_negative_one" => |n| n.half(1) == -1,
        "is_const_bitmask" => |n| n.signed() != -1 && n.value.trailing_ones() == n.value.count_ones(),
        "is_const_bfm" => |n| {
            let run = n.value.unbounded_shr(n.value.trailing_zeros()).trailing_ones();
            n.signed() != -1 && n.value != 0 && run == n.value.count_ones()
        },

        "is_nan" => |n| n.float().is_nan(),
        "is_negative_zero" => |n| n.is_sign_bit(),
        "is_zero_to_one" => |n| n.kind == Kind::Float && (0.0..=1.0).contains(&n.float()),
        "is_gt_0_and_lt_1" => |n| n.kind == Kind::Float && 0.0 < n.float() && n.float() < 1.0,
        _ => return None,
    }))
}

/// A range says nothing about NaN, unless its name does.
fn on_ranges(name: &str) -> Option<Predicate> {
    Some(match name {
        "is_a_number" => |n| !n.real().is_nan(),
        "is_finite" => |n| n.real().is_finite(),
        "is_finite_not_zero" => |n| n.real().is_finite() && n.real() != 0.0,
        "is_integral" => |n| n.real().is_nan() || n.real().floor() == n.real(),

        "is_lt_zero" => |n| n.real().is_nan() || n.real() < 0.0,
        "is_gt_zero" => |n| n.real().is_nan() || n.real() > 0.0,
        "is_le_zero" | "is_not_positive" => |n| n.real().is_nan() || n.real() <= 0.0,
        "is_ge_zero" | "is_not_negative" => |n| n.real().is_nan() || n.real() >= 0.0,
        "is_ne_zero" | "is_not_zero" => |n| n.real() != 0.0,
        "is_a_number_lt_zero" => |n| n.real() < 0.0,
        "is_a_number_gt_zero" => |n| n.real() > 0.0,
        "is_a_number_le_zero" | "is_a_number_not_positive" => |n| n.real() <= 0.0,
        "is_a_number_ge_zero" | "is_a_number_not_negative" => |n| n.real() >= 0.0,
        "is_a_number_ne_zero" | "is_a_number_not_zero" => |n| n.real().abs() > 0.0,

        "is_unsigned_multiple_of_2" => |n| n.value % 2 == 0,
        "is_unsigned_multiple_of_4" => |n| n.value % 4 == 0,
        "is_unsigned_multiple_of_8" => |n| n.value % 8 == 0,
        "is_unsigned_multiple_of_16" => |n| n.value % 16 == 0,
        "is_unsigned_multiple_of_32" => |n| n.value % 32 == 0,
        "is_unsigned_multiple_of_64" => |n| n.value % 64 == 0,
        _ => return None,
    })
}

fn on_context(name: &str) -> Option<Test> {
    use AluOp::*;
    Some(Test::Context(match name {
        "no_signed_wrap" => return Some(Test::NoWrap(AluFlags::NO_SIGNED_WRAP)),
        "no_unsigned_wrap" => return Some(Test::NoWrap(AluFlags::NO_UNSIGNED_WRAP)),
        "only_lower_8_bits_used" => return Some(Test::LowBitsUsed(8)),
        "only_lower_16_bits_used" => return Some(Test::LowBitsUsed(16)),
        "is_only_used_as_float" => return Some(Test::UsedAsFloat),

        "is_not_const" => |body, value| Some(body.constant(value).is_none()),
        "is_fmul" => |body, value| Some(matches!(op_under_negation(body, value), Some(fmul | fmulz))),
        "is_not_fmul" => |body, value| Some(!matches!(op_under_negation(body, value), Some(fmul | fmulz))),
        "is_fsign" => |body, value| Some(op_under_negation(body, value) == Some(fsign)),
        "is_not_const_and_not_fsign" => {
            |body, value| Some(body.constant(value).is_none() && op_under_negation(body, value) != Some(fsign))
        }

        "is_used_once" => |body, value| as_far_as_shown(body, value, body.only_use(value).is_some()),
        "is_used_by_if" => |body, value| Some(!all_users(body, value, |user| !matches!(user, Op::If))?),
        "is_not_used_by_if" => |body, value| all_users(body, value, |user| !matches!(user, Op::If)),
        "is_only_used_by_if" => |body, value| all_users(body, value, |user| matches!(user, Op::If)),
        "is_used_by_non_fsat" => |body, value| Some(!all_users(body, value, |user| user.alu() == Some(fsat))?),
        "is_only_used_by_iadd" => |body, value| all_users(body, value, |user| user.alu() == Some(iadd)),
        "is_only_used_by_iand" => |body, value| all_users(body, value, |user| user.alu() == Some(iand)),
        "is_only_used_by_ior" => |body, value| all_users(body, value, |user| user.alu() == Some(ior)),
        "is_only_used_by_fadd" => |body, value| {
            all_uses(body, value, |op| matches!(op, fneg | fabs), |user, _| Some(user.alu() == Some(fadd)))
        },
        "xz_components_unused" => |body, value| {
            let skips_both = |role| matches!(role, Role::Alu(lanes) if lanes.iter().all(|lane| lane != 0 && lane != 2));
            as_far_as_shown(body, value, body.uses(value).all(|src| skips_both(body[src].role)))
        },
        "has_multiple_uses" | "is_used_by_non_ldc_nv" => |_, _| None,
        _ => return None,
    }))
}

impl Test {
    /// Whether it holds for `operand`, which its user reads as `kind`. `None` if we cannot tell.
    pub(crate) fn holds(self, body: &Body, operand: Operand, kind: Kind) -> Option<bool> {
        let (value, bits) = (operand.value, body.shape(operand.value).bits);
        let lanes = || Some(body.constant_lanes(operand)?.into_iter().map(move |value| Number { kind, bits, value }));
        match self {
            Self::Constant(passes) => Some(lanes().is_some_and(|mut lanes| lanes.all(passes))),
            Self::SomeComponent(passes) => Some(lanes().is_some_and(|mut lanes| lanes.any(passes))),
            Self::IfConstant(passes) => Some(lanes().is_none_or(|mut lanes| lanes.all(passes))),
            Self::Proven(passes) => Some(lanes()?.all(passes)),
            Self::Context(holds) => holds(body, value),
            Self::MadeAs(kind) => match *body.op(value) {
                Op::Alu(op, _) if kind == Kind::Bool && opcode::is_logic(op) => None,
                Op::Alu(op, _) => Some(op.signature().output.ty.kind == kind),
                Op::Intrinsic(Intrinsic::load_front_face | Intrinsic::load_helper_invocation, _) => {
                    Some(kind == Kind::Bool)
                }
                Op::Input => None,
                _ => Some(false),
            },
            Self::NoWrap(promise) => Some(matches!(body.op(value), Op::Alu(_, flags) if flags.contains(promise))),
            Self::LowBitsUsed(used) => (bits != 0 && bits <= used).then_some(true),
            Self::UsedAsFloat => all_uses(body, value, opcode::moves, reads_float),
            Self::Unknown => None,
        }
    }
}

fn reads_float(user: &Op, source: usize) -> Option<bool> {
    match user {
        Op::Alu(op, _) => Some(op.signature().inputs.get(source)?.ty.kind == Kind::Float),
        Op::Tex(_) | Op::Opaque(_) => None,
        _ => Some(user.derivative().is_some()),
    }
}

fn op_under_negation(body: &Body, value: Value) -> Option<AluOp> {
    let op = body.op(value).alu()?;
    if op == AluOp::fneg { body.op(body.sources(value).next()?).alu() } else { Some(op) }
}

/// What holds for the uses that a fragment shows may fail for those that it leaves out.
fn as_far_as_shown(body: &Body, value: Value, holds: bool) -> Option<bool> {
    (!holds || !body.may_be_used_later(value)).then_some(holds)
}

fn all_users(body: &Body, value: Value, passes: fn(&Op) -> bool) -> Option<bool> {
    all_uses(body, value, |_| false, |user, _| Some(passes(user)))
}

/// Whether each use of `value` passes, where the uses of a transparent user count in its place.
fn all_uses(
    body: &Body,
    value: Value,
    is_transparent: fn(AluOp) -> bool,
    passes: impl Fn(&Op, usize) -> Option<bool>,
) -> Option<bool> {
    const MOST_VALUES: usize = 64;
    let (mut pending, mut answer) = (vec![value], Some(true));
    for _ in 0..MOST_VALUES {
        let Some(value) = pending.pop() else { return answer };
        answer = answer.and(as_far_as_shown(body, value, true));
        for src in body.uses(value) {
            let user = body.user(src);
            if body.op(user).alu().is_some_and(is_transparent) {
                pending.push(user);
                continue;
            }
            match passes(body.op(user), body.src_index(src)) {
                Some(false) => return Some(false),
                passed => answer = answer.and(passed),
            }
        }
    }
    None
}

impl Number {
    pub(crate) fn signed(self) -> i64 {
        Shape::scalar(self.bits).signed(self.value)
    }

    pub(crate) fn float(self) -> f64 {
        float::to_f64(self.bits, self.value)
    }

    /// Its value by its kind. A large integer is rounded.
    fn real(self) -> f64 {
        match self.kind {
            Kind::Float => self.float(),
            Kind::Int | Kind::Bool => self.signed() as f64,
            Kind::Uint => self.value as f64,
        }
    }

    fn is_sign_bit(self) -> bool {
        self.value != 0 && self.value.trailing_zeros() + 1 == self.bits.into()
    }

    /// The lower half for 0, and the upper for 1.
    fn half(self, index: u8) -> i64 {
        let half = Shape::scalar(self.bits / 2);
        half.signed(self.value >> (index * half.bits) & half.mask())
    }

    fn fits_16_bits(self, factor: i64) -> bool {
        (-0x8000..=0xffff).contains(&self.signed().saturating_mul(factor))
    }
}
