//! AMD's hardware takes a cube's coordinates as a place on a face, and may want a layer as a whole number.
//!
//! A texture instruction doesn't say which form it has. So where only the second shader converts them, the first is
//! made to do so too.

use nir_ir::attribute::SamplerDim;
use nir_ir::ops::{AluOp, TexOp, TexSource};
use nir_ir::{Body, Builder, Cursor, Instr, Op, Operand, Role, Shader, Swizzle, Value};

use crate::equiv::instructions::is_float_source;

/// A face's coordinates run from 1 to 2.
const FACE_CENTRE: f64 = 1.5;
/// The hardware leaves room for eight faces in each layer.
const FACES_PER_LAYER: f64 = 8.0;

/// Both shaders with their coordinates in one form, if they had two, and what that assumes.
pub(super) fn convert(first: &Shader, second: &Shader) -> Option<([Shader; 2], Option<String>)> {
    let count = |shader: &Shader, op| {
        let in_body = |body: &Body| body.instrs().filter(|&instr| body.op(instr).alu() == Some(op)).count();
        shader.bodies().map(|(_, body)| in_body(body)).sum::<usize>()
    };
    let projects = count(second, AluOp::cube_amd) > 0 && count(first, AluOp::cube_amd) == 0;
    let rounds = count(second, AluOp::fround_even) > count(first, AluOp::fround_even);
    if !projects && !rounds {
        return None;
    }
    let (mut shaders, mut has_gradients) = ([first.clone(), second.clone()], false);
    for (side, shader) in shaders.iter_mut().enumerate() {
        for body in shader.bodies_mut() {
            for (tex, dim) in samples(body) {
                let is_projected = projects && dim == SamplerDim::Cube;
                if side == 0 {
                    convert_coordinate(body, tex, dim, rounds, is_projected);
                }
                has_gradients |= is_projected && drop_gradients(body, tex);
            }
        }
    }
    Some((shaders, has_gradients.then(|| "the gradients of a cube are rightly moved to its face".into())))
}

/// The texture instructions whose coordinates are floats.
fn samples(body: &Body) -> Vec<(Instr, SamplerDim)> {
    let dim = |instr| {
        let Op::Tex(tex) = body.op(instr) else { return None };
        let declared = || body.op(body.tex_source(instr, TexSource::texture_deref)?).deref()?.ty.resource()?.dim;
        tex.decode().ok()?.dim.or_else(declared).filter(|_| is_float_source(tex.op, TexSource::coord))
    };
    body.instrs().filter_map(|instr| Some((instr, dim(instr)?))).collect()
}

fn convert_coordinate(body: &mut Body, tex: Instr, dim: SamplerDim, rounds: bool, is_projected: bool) {
    let Some(src) = body.srcs(tex).find(|&src| body[src].role == Role::Tex(TexSource::coord)) else { return };
    let (coordinate, axes) = (body[src].value, dim.coordinates());
    let is_query = matches!(body.op(tex), Op::Tex(tex) if tex.op == TexOp::lod);
    let mut parts: Vec<_> =
        (0..body.shape(coordinate).components).map(|it| Operand::component(coordinate, it)).collect();
    let mut builder = Builder::at(Cursor::Before(tex), body);
    if let Some(layer) = parts.get_mut(usize::from(axes)).filter(|_| rounds && !is_query) {
        *layer = Operand::component(builder.alu(AluOp::fround_even, [*layer]), 0);
    }
    if is_projected && parts.len() >= usize::from(axes) {
        let direction = Operand { value: coordinate, swizzle: Swizzle::identity(axes) };
        parts = on_face(&mut builder, direction, parts.get(usize::from(axes)).copied()).map(scalar).into();
    }
    let converted = builder.vec(&parts);
    body.set_value(src, converted);
}

fn on_face(builder: &mut Builder<'_>, direction: Operand, layer: Option<Operand>) -> [Value; 3] {
    let cube = builder.alu(AluOp::cube_amd, [direction]);
    let [t, s, twice_major_axis, face] = [0, 1, 2, 3].map(|component| Operand::component(cube, component));
    let width = scalar(builder.alu(AluOp::fabs, [twice_major_axis]));
    let centre = scalar(builder.float(32, FACE_CENTRE));
    let [s, t] = [s, t].map(|along| {
        let share = scalar(builder.alu(AluOp::fdiv, [along, width]));
        builder.alu(AluOp::fadd, [share, centre])
    });
    let faces = scalar(builder.float(32, FACES_PER_LAYER));
    let face = match layer {
        Some(layer) => builder.alu(AluOp::ffma, [layer, faces, face]),
        None => builder.value_of(face),
    };
    [s, t, face]
}

fn scalar(value: Value) -> Operand {
    Operand::component(value, 0)
}

/// Returns whether it had any.
fn drop_gradients(body: &mut Body, tex: Instr) -> bool {
    let count = body.srcs(tex).len();
    body.edit_srcs(tex, |srcs| srcs.retain(|src| !matches!(src.role, Role::Tex(TexSource::ddx | TexSource::ddy))));
    body.srcs(tex).len() < count
}
