//! Which values are used as integers. Memory has no types, yet a count must be small and a float must be sensible.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::{AluOp, AluType, Intrinsic, Kind, TexSource};
use nir_ir::{Body, Func, Op, Role, Shader, Src, Value};

use super::instructions::is_float_source;
use crate::interpreter::Site;

/// For each value, a bit for each component that is used as an integer.
pub(super) struct Usage(SecondaryMap<Func, SecondaryMap<Value, u16>>);

impl Usage {
    pub(super) fn new(shader: &Shader) -> Self {
        let mut usage = Self(SecondaryMap::new());
        for (func, body) in shader.bodies() {
            let (masks, instrs) = (&mut usage.0[func], body.instrs().collect::<Vec<_>>());
            // The second walk takes in what flows round loops. This is only a guess, so it needs no fixed point.
            for &instr in instrs.iter().rev().chain(instrs.iter().rev()) {
                for src in body.srcs(instr) {
                    let (lanes, operand) = (integer_lanes(body, src, masks), body.read_by(src));
                    let used = (0..).zip(operand.swizzle.iter()).filter(|(lane, _)| lanes >> lane & 1 == 1);
                    masks[operand.value] |= used.fold(0, |mask, (_, component)| mask | 1 << component);
                }
            }
            for instr in instrs {
                let stated = body.op(instr).indices().and_then(|indices| indices.dest_type().known()?.kind);
                // Some drivers call every input a float, so only an integer type is believed.
                if stated.is_some_and(|kind| kind != Kind::Float) {
                    masks[instr] = u16::MAX;
                }
            }
        }
        usage
    }

    /// What to make up for the result at `site`. A float will also do for a descriptor, or for data that is only copied.
    pub(super) fn result(&self, site: Site<'_>) -> AluType {
        let is_integer = self.0[site.func][site.instr] >> (site.component % 16) & 1 == 1;
        AluType { kind: if is_integer { Kind::Uint } else { Kind::Float }, bits: site.body.shape(site.instr).bits }
    }
}

/// The lanes of `src` that its instruction reads as integers, or passes on to be.
fn integer_lanes(body: &Body, src: Src, masks: &SecondaryMap<Value, u16>) -> u16 {
    let (instr, index) = (body.user(src), body.src_index(src));
    let all_if = |condition| if condition { u16::MAX } else { 0 };
    match (body.op(instr), index) {
        (Op::Phi | Op::Alu(AluOp::mov, _), _) | (Op::Alu(AluOp::bcsel | AluOp::b32csel, _), 1..) => masks[instr],
        (Op::Alu(op, _), _) if op.is_vec() => masks[instr] >> (index % 16),
        // The halves of a pointer.
        (Op::Alu(op, _), _) if packs_64_bits(*op) => 0,
        (Op::Alu(op, _), _) => {
            all_if(op.signature().inputs.get(index).is_some_and(|input| input.ty.kind != Kind::Float))
        }
        (Op::Tex(tex), _) => {
            all_if(matches!(body[src].role, Role::Tex(role) if !is_float_source(tex.op, role) && !is_handle(role)))
        }
        (Op::Intrinsic(Intrinsic::load_reg | Intrinsic::load_reg_indirect, _), 0) => masks[instr],
        (Op::Intrinsic(Intrinsic::store_reg | Intrinsic::store_reg_indirect, _), 0) => {
            body.sources(instr).nth(1).map_or(0, |register| masks[register])
        }
        (Op::Intrinsic(Intrinsic::store_deref, _), 1) => {
            let target = body.op(body.source(instr, 0)).deref().and_then(|deref| deref.ty.scalar());
            all_if(target.is_some_and(|scalar| scalar.kind != Kind::Float))
        }
        (Op::Intrinsic(..), _) => {
            let is_data = index == 0 && body[instr].def.is_none();
            all_if(!is_data && body.shape(body[src].value) == nir_ir::Shape::scalar(32))
        }
        (op, _) => all_if(index > 0 && op.deref().is_some()),
    }
}

fn packs_64_bits(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, pack_64_2x32 | pack_64_2x32_split | pack_64_4x16 | unpack_64_4x16)
        || matches!(op, unpack_64_2x32 | unpack_64_2x32_split_x | unpack_64_2x32_split_y)
}

fn is_handle(role: TexSource) -> bool {
    use TexSource::*;
    matches!(role, texture_handle | sampler_handle | texture_2_handle | ref_sampler_handle)
}
