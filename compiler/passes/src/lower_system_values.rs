//! Afterwards a system value is read by its intrinsic, and its variable is gone. One that has no intrinsic stays.
//!
//! ```text
//! %0 = deref_var &gl_FragCoord (system vec4)    =>    %1 = @load_frag_coord
//! %1 = @load_deref (%0)
//! ```

use cranelift_entity::EntitySet;
use nir_ir::attribute::{Access, InterpMode, Mode};
use nir_ir::ops::AluOp;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{
    Builder, Declaration, DerefKind, Handled, Index, Instr, Op, Operand, Shader, Shape, Value, Var, VariableFlags,
};

use crate::derefs::{path, select};
use crate::locals::Variables;
use crate::pass::{Context, Outcome, Refusal};
use crate::rewrite::{each_instruction, remove_unused, take_over};

const HANDLED: Handled = Handled::new(&[]).with_access(Access::COHERENT.union(Access::VOLATILE));

#[derive(Clone, Copy)]
enum Recipe {
    Load(Intrinsic),
    /// Vulkan counts instances from the first of the draw, and OpenGL from 0.
    InstanceIndex,
    /// A pipeline is compiled for one device.
    Zero,
    Barycentrics(Intrinsic, InterpMode),
    /// The weights of all three vertices.
    Weights(InterpMode),
}

/// The values that no intrinsic gives by itself.
const COMPOSED: [(&str, Recipe); 10] = [
    ("SYSTEM_VALUE_INSTANCE_INDEX", Recipe::InstanceIndex),
    ("SYSTEM_VALUE_DEVICE_INDEX", Recipe::Zero),
    ("SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL", Recipe::Barycentrics(load_barycentric_pixel, InterpMode::Smooth)),
    ("SYSTEM_VALUE_BARYCENTRIC_PERSP_CENTROID", Recipe::Barycentrics(load_barycentric_centroid, InterpMode::Smooth)),
    ("SYSTEM_VALUE_BARYCENTRIC_PERSP_SAMPLE", Recipe::Barycentrics(load_barycentric_sample, InterpMode::Smooth)),
    ("SYSTEM_VALUE_BARYCENTRIC_LINEAR_PIXEL", Recipe::Barycentrics(load_barycentric_pixel, LINEAR)),
    ("SYSTEM_VALUE_BARYCENTRIC_LINEAR_CENTROID", Recipe::Barycentrics(load_barycentric_centroid, LINEAR)),
    ("SYSTEM_VALUE_BARYCENTRIC_LINEAR_SAMPLE", Recipe::Barycentrics(load_barycentric_sample, LINEAR)),
    ("SYSTEM_VALUE_BARYCENTRIC_PERSP_COORD", Recipe::Weights(InterpMode::Smooth)),
    ("SYSTEM_VALUE_BARYCENTRIC_LINEAR_COORD", Recipe::Weights(LINEAR)),
];
const LINEAR: InterpMode = InterpMode::NoPerspective;

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    let (mut lowered, mut still_used) = (EntitySet::new(), EntitySet::new());
    for body in shader.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        each_instruction(body, context, |builder, instr| {
            let var = lower(builder, instr, &shader.variables, context)?;
            Ok(var.is_some_and(|var| lowered.insert(var)))
        })?;
        for instr in body.instrs() {
            if let Some(&DerefKind::Var(var)) = body.op(instr).deref().map(|deref| &deref.kind) {
                still_used.insert(var);
            }
        }
    }
    if shader.functions.values().all(|function| function.body.is_some()) {
        shader.globals.retain(|&var| !lowered.contains(var) || still_used.contains(var));
    }
    Ok(!lowered.is_empty())
}

/// Gives the variable, if `instr` was a load of one that it could lower.
fn lower(
    builder: &mut Builder,
    instr: Instr,
    variables: &Variables,
    context: &Context,
) -> Result<Option<Var>, Refusal> {
    let body = &*builder.body;
    let Op::Intrinsic(load_deref, indices) = body.op(instr) else { return Ok(None) };
    let pointer = body.source(instr, 0);
    let Some((var, steps)) = path(body, pointer).filter(|(var, _)| variables[*var].mode.is(Mode::SYSTEM_VALUE)) else {
        return Ok(None);
    };
    let declaration = variables[var].declaration().map_err(|error| Refusal::at(body, instr, error))?;
    indices.account(load_deref, &HANDLED).map_err(|error| Refusal::at(body, instr, error))?;
    let recipe = match recipe_of(&declaration) {
        // It is volatile in a shader that can demote, and then must be read anew.
        Some(Recipe::Load(load_helper_invocation)) if indices.may_be_volatile() => Recipe::Load(is_helper_invocation),
        Some(recipe) => recipe,
        None => return Ok(None),
    };
    let (shape, ty) = (body.shape(instr), &variables[var].ty);
    let index = steps.first().and_then(|&step| body.sources(step).nth(1));
    let length = ty.element().and_then(|(_, length)| u8::try_from(length).ok()).filter(|it| (1..=4).contains(it));
    let value = match (steps.len(), index.zip(length), recipe) {
        (0, ..) => emit(builder, recipe, shape, &declaration),
        (1, Some((index, columns)), Recipe::Load(matrix)) if shape.components > 1 => {
            let mut load = |column: u8| {
                let value = builder.push_intrinsic(matrix, Some(shape), &[], [Index::column(column.into())]);
                builder.body.whole(value)
            };
            let columns: Vec<Operand> = (0..columns).map(&mut load).collect();
            select(builder, index, &columns)
        }
        (1, Some((index, components)), _) if shape.components == 1 => {
            let vector = emit(builder, recipe, Shape { components, ..shape }, &declaration);
            let components: Vec<Operand> = (0..components).map(|each| Operand::component(vector, each)).collect();
            select(builder, index, &components)
        }
        _ => return Ok(None),
    };
    take_over(builder.body, instr, value);
    remove_unused(builder.body, context, vec![pointer]);
    Ok(Some(var))
}

fn recipe_of(declaration: &Declaration) -> Option<Recipe> {
    let value = declaration.system_value?;
    if let Some(intrinsic) = value.intrinsic() {
        return intrinsic.signature().sources.is_empty().then_some(Recipe::Load(intrinsic));
    }
    let name = value.to_string();
    COMPOSED.iter().find(|(known, _)| *known == name).map(|&(_, recipe)| recipe)
}

fn emit(builder: &mut Builder, recipe: Recipe, shape: Shape, declaration: &Declaration) -> Value {
    let mut load =
        |intrinsic, mode: Option<_>| builder.push_intrinsic(intrinsic, Some(shape), &[], mode.map(Index::interp_mode));
    match recipe {
        Recipe::Load(intrinsic) => load(intrinsic, None),
        Recipe::InstanceIndex => {
            let terms = [load(load_instance_id, None), load(load_base_instance, None)];
            builder.alu(AluOp::iadd, terms)
        }
        Recipe::Zero => builder.constant(shape.bits, (0..shape.components).map(|_| 0)),
        Recipe::Barycentrics(point, mode) => load(point, Some(mode)),
        Recipe::Weights(mode) => match declaration.flags {
            flags if flags.contains(VariableFlags::SAMPLE) => load(load_barycentric_coord_sample, Some(mode)),
            flags if flags.contains(VariableFlags::CENTROID) => load(load_barycentric_coord_centroid, Some(mode)),
            _ => load(load_barycentric_coord_pixel, Some(mode)),
        },
    }
}
