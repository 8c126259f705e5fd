//! Afterwards no ALU instruction whose meaning is known has only constant sources, and no intrinsic or texture
//! instruction has a constant source that decides what it does.
//!
//! ```text
//! %0 = load_const (0x00000002)           %0 = load_const (0x00000002)
//! %1 = imul %0, %0               =>      %1 = load_const (0x00000004)
//! ```

use nir_eval::alu::{FloatControls, Source, evaluate_with};
use nir_ir::ops::{AluOp, Intrinsic, TexOp, TexSource};
use nir_ir::{Body, Constant, Instr, Op, Role, Shape};
use smallvec::SmallVec;

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, redefine};

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let controls = context.float_controls()?;
    each_instruction(body, context, |builder, instr| {
        let body = &mut *builder.body;
        let folded = match *body.op(instr) {
            Op::Alu(op, _) => fold_alu(body, instr, op, controls),
            Op::Intrinsic(intrinsic, _) => fold_intrinsic(body, instr, intrinsic),
            Op::Tex(_) => fold_texture(body, instr),
            _ => None,
        };
        Ok(folded.is_some())
    })
}

/// The value of `op` on constants, each with its bit size.
pub(crate) fn evaluate(controls: FloatControls, op: AluOp, shape: Shape, of: &[(u8, Constant)]) -> Option<Constant> {
    let sources: SmallVec<[Source; 4]> =
        of.iter().map(|(bits, components)| Source { bits: *bits, components }).collect();
    Some(evaluate_with(controls, op, (shape.bits, shape.components), &sources)?.into_iter().collect())
}

fn fold_alu(body: &mut Body, instr: Instr, op: AluOp, controls: FloatControls) -> Option<()> {
    let sources = body.operands(instr).map(|each| Some((body.shape(each.value).bits, body.constant_lanes(each)?)));
    let sources: SmallVec<[_; 4]> = sources.collect::<Option<_>>()?;
    let result = evaluate(controls, op, body.shape(instr), &sources)?;
    redefine(body, instr, Op::Const(result), []);
    Some(())
}

fn fold_intrinsic(body: &mut Body, instr: Instr, intrinsic: Intrinsic) -> Option<()> {
    use Intrinsic::*;
    let constant = body.constant(body.sources(instr).next()?)?;
    let unconditional = |plain| (constant.first() != Some(&0)).then(|| Op::Intrinsic(plain, Default::default()));
    let shape = body.shape(instr);
    let folded = match intrinsic {
        demote_if => unconditional(demote),
        discard_if => unconditional(discard),
        terminate_if => unconditional(terminate),
        // Every invocation has the same value, so it doesn't matter which are asked.
        vote_any
        | vote_all
        | read_invocation
        | read_first_invocation
        | shuffle
        | shuffle_xor
        | shuffle_up
        | shuffle_down
        | quad_broadcast
        | quad_swap_horizontal
        | quad_swap_vertical
        | quad_swap_diagonal
            if shape == body.shape(body.source(instr, 0)) =>
        {
            Some(Op::Const(constant.into()))
        }
        vote_ieq => Some(Op::Const(Constant::from_slice(&[shape.mask()]))),
        _ => return None,
    };
    match folded {
        Some(op) => redefine(body, instr, op, []),
        None => body.remove(instr),
    }
    Some(())
}

/// Drops a bias or an offset of zero.
fn fold_texture(body: &mut Body, instr: Instr) -> Option<()> {
    let is_zero = |role| {
        let constant = body.tex_source(instr, role).and_then(|value| body.constant(value));
        constant.is_some_and(|components| components.iter().all(|&component| component == 0))
    };
    let is_biased = matches!(body.op(instr), Op::Tex(tex) if tex.op == TexOp::txb);
    let (zero_bias, zero_offset) = (is_biased && is_zero(TexSource::bias), is_zero(TexSource::offset));
    if !zero_bias && !zero_offset {
        return None;
    }
    body.edit_srcs(instr, |srcs| {
        srcs.retain(|src| match src.role {
            Role::Tex(TexSource::bias) => !zero_bias,
            Role::Tex(TexSource::offset) => !zero_offset,
            _ => true,
        });
    });
    if zero_bias && let Op::Tex(tex) = &mut body[instr].op {
        tex.op = TexOp::tex;
    }
    Some(())
}
