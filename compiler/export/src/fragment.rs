//! Makes a fragment whole, so that it can be built: each value that it only reads gets a definition at the top.

use nir_ir::ops::{AluOp, Intrinsic, SourceRole};
use nir_ir::{Body, Builder, Cursor, Index, Indices, Instr, Jump, Op, Role, Shader, Shape, Source, Value};
use nir_passes::Refusal;

use crate::translate::refuse;

const USUAL_BITS: u8 = 32;
/// The push constants between two inputs, in bytes. It holds the largest value.
const INPUT_SPACING: u32 = 128;
/// For a register whose indirect accesses don't tell its length.
const USUAL_ARRAY_LENGTH: u32 = 4;

/// What is made up is added to `assumptions`.
pub(crate) fn complete(source: &Source, assumptions: &mut Vec<String>) -> Result<Shader, Refusal> {
    let mut shader = source.shader().clone();
    let mut offset = 0;
    for body in shader.bodies_mut().filter(|body| body.is_fragment()) {
        if let Some((line, reason)) = body.ambiguity() {
            return Err(Refusal { reason: reason.into(), line: Some(line) });
        }
        let is_loose_jump = |&instr: &Instr| {
            matches!(body.op(instr), Op::Jump(Jump::Break | Jump::Continue))
                && body.block_of(instr).and_then(|block| body.innermost_loop(block)).is_none()
        };
        if let Some(jump) = body.instrs().find(is_loose_jump) {
            return Err(refuse(body, jump, "is of a loop that the fragment leaves out. Paste the whole loop"));
        }
        let mut cursor = Cursor::Start(body.entry());
        let unknown: Vec<Value> = body.inputs().chain(body.instrs().filter(|&it| is_cut_off_phi(body, it))).collect();
        for input in unknown {
            if !body.has_uses(input) {
                body.remove(input);
                continue;
            }
            let name = body.value_name(input);
            let (value, what) = define(source, body, input, cursor, &mut offset)?;
            (body[value].number, cursor) = (body[input].number, Cursor::After(value));
            body.replace_uses(input, value);
            body.remove(input);
            assumptions.push(format!("{name} is {what}"));
        }
    }
    Ok(shader)
}

fn is_cut_off_phi(body: &Body, instr: Instr) -> bool {
    let Some(block) = body.block_of(instr).filter(|_| body.op(instr).is_phi()) else { return false };
    let is_edge = |(predecessor, _)| body.blocks().any(|it| it == predecessor && body.successors(it).contains(&block));
    !body.incoming(instr).all(is_edge)
}

/// Gives the definition, and what it is in words.
fn define(
    source: &Source,
    body: &mut Body,
    input: Value,
    cursor: Cursor,
    offset: &mut u32,
) -> Result<(Value, String), Refusal> {
    if let Some(user) = users_as(body, input, SourceRole::Deref).chain(steps_from(body, input)).next() {
        let reason =
            format!("reads the deref {}, which the fragment leaves out. Paste that too", body.value_name(input));
        return Err(refuse(body, user, &reason));
    }
    let register = register_indices(body, input);
    let shape = likely_shape(body, input);
    let constant = source.repeated_constant(body, input, shape.bits);
    let mut builder = Builder::at(cursor, body);
    if let Some(indices) = register {
        let declaration = builder.push_intrinsic(Intrinsic::decl_reg, Some(Shape::scalar(32)), &[], indices);
        return Ok((declaration, "a register".into()));
    }
    if let Some(components) = constant {
        return Ok((builder.constant(shape.bits, components), "the constant that follows its name".into()));
    }
    let stored = if shape.bits == 1 { Shape::new(USUAL_BITS, shape.components) } else { shape };
    let zero = builder.int(32, 0);
    let indices = [
        Index::base(offset.cast_signed()),
        Index::range(INPUT_SPACING),
        Index::align_mul(INPUT_SPACING),
        Index::align_offset(0),
    ];
    *offset += INPUT_SPACING;
    let mut value = builder.push_intrinsic(Intrinsic::load_push_constant, Some(stored), &[zero], indices);
    if shape.bits == 1 {
        let zeros = builder.constant(USUAL_BITS, vec![0; shape.components.into()]);
        value = builder.alu(AluOp::ine, [value, zeros]);
    }
    Ok((value, format!("a push constant of size {shape}")))
}

/// The intrinsics that read `value` in that role.
fn users_as(body: &Body, value: Value, role: SourceRole) -> impl Iterator<Item = Instr> {
    let has_role = move |&user: &Instr| {
        let position = body.op(user).intrinsic().and_then(|intrinsic| intrinsic.source_with(role));
        position.is_some_and(|position| body.sources(user).nth(position) == Some(value))
    };
    body.users(value).filter(has_role)
}

fn steps_from(body: &Body, value: Value) -> impl Iterator<Item = Instr> {
    let is_step = |deref: &nir_ir::Deref| !matches!(deref.kind, nir_ir::DerefKind::Cast(_));
    body.users(value).filter(move |&user| body.op(user).deref().is_some_and(is_step) && body.source(user, 0) == value)
}

/// Those of a `decl_reg` that suits every access, if `value` is used as a register.
fn register_indices(body: &Body, value: Value) -> Option<[Index; 4]> {
    let (mut shape, mut length) = (None, 0);
    for access in users_as(body, value, SourceRole::Register) {
        let intrinsic = body.op(access).intrinsic()?;
        let data = intrinsic.source_with(SourceRole::Data).map_or(access, |position| body.source(access, position));
        shape = shape.filter(|_| !body.shape(data).is_known()).or(Some(likely_shape(body, data)));
        let base = body.op(access).indices().map(Indices::base).and_then(|base| base.known()).unwrap_or(0);
        let is_indirect = intrinsic.source_with(SourceRole::Element).is_some();
        if is_indirect || base > 0 {
            length = length.max(base.unsigned_abs() + if is_indirect { USUAL_ARRAY_LENGTH } else { 1 });
        }
    }
    let Shape { bits, components } = shape?;
    Some([
        Index::num_components(components.into()),
        Index::num_array_elems(length),
        Index::bit_size(bits.into()),
        Index::divergent(true),
    ])
}

/// Its size as far as the text settles it, or else the least that its uses need.
fn likely_shape(body: &Body, value: Value) -> Shape {
    let (mut bits, mut components) = (USUAL_BITS, 1);
    for src in body.uses(value) {
        match (body[src].role, body.op(body.user(src))) {
            (Role::Alu(swizzle), _) => components = swizzle.iter().map(|it| it + 1).fold(components, u8::max),
            (_, Op::If) => bits = 1,
            (_, Op::Intrinsic(intrinsic, indices))
                if intrinsic.source_with(SourceRole::Data) == Some(body.src_index(src)) =>
            {
                let written = indices.wrmask().known().map_or(0, |mask| u16::BITS - mask.bits.leading_zeros());
                components = components.max(written as u8);
            }
            _ => {}
        }
    }
    let components = (components..).find(|&count| AluOp::vec(count).is_some()).unwrap_or(components);
    let known = body.shape(value);
    Shape::new(
        if known.bits == 0 { bits } else { known.bits },
        if known.components == 0 { components } else { known.components },
    )
}
