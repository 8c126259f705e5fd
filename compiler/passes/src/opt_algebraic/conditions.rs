//! What a rule can ask of a part of its pattern, as in `a:power_of_two`.

use nir_ir::{Body, Operand, float};

pub(super) type Condition = fn(&Body, Operand) -> bool;

pub(super) fn named(name: &str) -> Option<Condition> {
    Some(match name {
        "constant" => |body, operand| body.constant(operand.value).is_some(),
        "varying" => |body, operand| body.constant(operand.value).is_none(),
        // It goes away with the instruction that is being rewritten.
        "once" => |body, operand| body.only_use(operand.value).is_some() && !body.may_be_used_later(operand.value),
        "power_of_two" => |body, operand| every_lane(body, operand, u64::is_power_of_two),
        "below_16" => |body, operand| every_lane(body, operand, |lane| lane < 16),
        "zero_to_one" => |body, operand| every_float(body, operand, |lane| lane.is_sign_positive() && lane <= 1.0),
        _ => return None,
    })
}

fn every_lane(body: &Body, operand: Operand, holds: impl Fn(u64) -> bool) -> bool {
    body.constant_lanes(operand).is_some_and(|lanes| lanes.into_iter().all(holds))
}

fn every_float(body: &Body, operand: Operand, holds: fn(f64) -> bool) -> bool {
    every_lane(body, operand, |lane| holds(float::to_f64(body.shape(operand.value).bits, lane)))
}
