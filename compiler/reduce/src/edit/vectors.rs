//! Narrows vectors. Whatever read a component that is gone reads the first.
//!
//! ```text
//! 32x4 %2 = fadd %0, %1      =>      32x2 %2 = fadd %0.zw, %1.zw
//! 32 %3 = fmul %2.x, %2.w            32 %3 = fmul %2.x, %2.y
//! ```

use cranelift_entity::EntitySet;
use nir_ir::ops::{AluOp, Components, Effect, Memory};
use nir_ir::{Body, Op, Operand, Shape, Src, SrcData, Swizzle, Value};

use crate::search::Chunk;

/// The components to keep, in order, of values that phis join.
type Choice = fn(&Body, &[Value]) -> Swizzle;

pub(crate) fn keep_read_components(body: &mut Body, chunk: &mut Chunk) {
    narrow_each(body, chunk, |body, web| {
        let uses = web.iter().flat_map(|&value| body.uses(value)).filter(|&src| !body.op(body.user(src)).is_phi());
        let mut read: Vec<u8> = uses.flat_map(|src| body.read_by(src).swizzle.iter()).collect();
        read.sort_unstable();
        read.dedup();
        if read.is_empty() { Swizzle::identity(1) } else { read.into_iter().collect() }
    });
}

pub(crate) fn keep_first_half(body: &mut Body, chunk: &mut Chunk) {
    narrow_each(body, chunk, |body, web| Swizzle::identity(body.shape(web[0]).components / 2));
}

pub(crate) fn keep_second_half(body: &mut Body, chunk: &mut Chunk) {
    narrow_each(body, chunk, |body, web| {
        let components = body.shape(web[0]).components;
        (components / 2..components).collect()
    });
}

fn narrow_each(body: &mut Body, chunk: &mut Chunk, choose: Choice) {
    let (mut seen, mut webs) = (EntitySet::new(), Vec::new());
    for value in body.instrs().filter(|&value| body.shape(value).components > 1) {
        let web = web_of(body, value, &mut seen);
        if !web.is_empty() && web.iter().all(|&member| can_narrow(body, member, body.shape(value))) {
            webs.push(web);
        }
    }
    for web in chunk.pick(webs) {
        let kept = choose(body, &web);
        let is_size = kept.lanes() == 1 || AluOp::vec(kept.lanes()).is_some();
        if is_size && kept.lanes() < body.shape(web[0]).components {
            web.into_iter().for_each(|value| narrow(body, value, kept));
        }
    }
}

/// The values that must keep the size of `value`, unless it has been seen.
fn web_of(body: &Body, value: Value, seen: &mut EntitySet<Value>) -> Vec<Value> {
    let (mut web, mut unvisited) = (Vec::new(), vec![value]);
    while let Some(value) = unvisited.pop() {
        if seen.insert(value) {
            web.push(value);
            unvisited.extend(body.users(value).filter(|&user| body.op(user).is_phi()));
            unvisited.extend(body.sources(value).filter(|_| body.op(value).is_phi()));
        }
    }
    web
}

fn can_narrow(body: &Body, value: Value, shape: Shape) -> bool {
    let can_give_less = match body.op(value) {
        Op::Const(components) => components.len() == usize::from(shape.components),
        Op::Undef | Op::Phi => true,
        Op::Alu(op, _) if op.is_vec() => body.srcs(value).len() == usize::from(shape.components),
        Op::Alu(op, _) => op.signature().output.components == 0,
        Op::Intrinsic(intrinsic, _) => {
            let signature = intrinsic.signature();
            signature.result == Some(Components::Variable)
                && !signature.sources.contains(&Components::Variable)
                && !has_declared_size(intrinsic.effect())
        }
        _ => false,
    };
    can_give_less && body.shape(value) == shape && body.uses(value).all(|src| can_take_less(body, src))
}

fn can_take_less(body: &Body, src: Src) -> bool {
    match body.op(body.user(src)) {
        Op::Alu(..) | Op::Phi => true,
        Op::Intrinsic(intrinsic, _) => {
            let signature = intrinsic.signature();
            signature.sources.get(body.src_index(src)) == Some(&Components::Variable)
                && signature.result.is_none()
                && !has_declared_size(intrinsic.effect())
        }
        _ => false,
    }
}

fn has_declared_size(effect: Effect) -> bool {
    matches!(effect.memory(), Some(Memory::Deref | Memory::Register | Memory::Parameter))
}

fn narrow(body: &mut Body, value: Value, kept: Swizzle) {
    narrow_definition(body, value, kept);
    body[value].def = Some(Shape::new(body.shape(value).bits, kept.lanes()));
    for src in body.uses(value).collect::<Vec<_>>() {
        let (user, read) = (body.user(src), body.read_by(src).swizzle);
        match &mut body[user].op {
            Op::Alu(..) => {
                let lane_of = |component| kept.iter().position(|it| it == component).unwrap_or(0) as u8;
                body.set_src(src, Operand { value, swizzle: read.iter().map(lane_of).collect() }.into());
            }
            Op::Intrinsic(_, indices) if indices.wrmask().known().is_some() => {
                *indices = indices.with_write_mask(u16::MAX >> (Swizzle::MAX_LANES - kept.lanes()), kept.lanes());
            }
            _ => {}
        }
    }
}

fn narrow_definition(body: &mut Body, value: Value, kept: Swizzle) {
    let operands: Vec<Operand> = body.operands(value).collect();
    match &mut body[value].op {
        Op::Const(components) => {
            *components = kept.iter().filter_map(|it| components.get(usize::from(it)).copied()).collect()
        }
        Op::Alu(op, _) if op.is_vec() => {
            *op = AluOp::vec(kept.lanes()).unwrap_or(AluOp::mov);
            body.set_srcs(value, kept.iter().filter_map(|it| operands.get(usize::from(it))).map(|&it| it.into()));
        }
        Op::Alu(op, _) => {
            let inputs = op.signature().inputs.iter().zip(operands);
            let narrowed =
                inputs.map(|(input, operand)| if input.components == 0 { operand.then(kept) } else { operand });
            body.set_srcs(value, narrowed.map(SrcData::from));
        }
        _ => {}
    }
}
