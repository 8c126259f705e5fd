//! Afterwards a temporary variable or an output gets its first value from stores, at the start of its function or of
//! the entry point.
//!
//! ```text
//! decl_var uint[2] a = { { 0x1 }, { 0x2 } }    =>    @store_deref (&a[0], 1)
//!                                                    @store_deref (&a[1], 2)
//! ```
//!
//! A pointer stays, and so does a struct that is not all zeros and whose members the text doesn't declare.

use nir_ir::attribute::{Access, Decoded, Mode, WriteMask};
use nir_ir::ops::Intrinsic;
use nir_ir::{
    Builder, Cursor, Deref, DerefKind, Func, Index, Initializer, Instr, Literal, Op, Shader, Shape, Var, Variable,
};

use crate::derefs::{Splitter, pointee};
use crate::pass::{Context, Outcome, Refusal};
use crate::structs::{Structs, has_struct};

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    let entry = shader.entry_point().filter(|&entry| shader.functions[entry].body.is_some());
    let globals = entry.into_iter().flat_map(|entry| shader.globals.iter().map(move |&var| (entry, var)));
    let locals = shader.bodies().flat_map(|(func, body)| body.locals.iter().map(move |&var| (func, var)));
    let with_scalars = |(func, var)| Some((func, var, scalars(&shader.variables[var])?));
    let initialized: Vec<(Func, Var, Vec<Literal>)> = globals.chain(locals).filter_map(with_scalars).collect();
    if initialized.is_empty() {
        return Ok(false);
    }
    let structs = Structs::of(shader);
    let mut splitter = Splitter::new(&structs, shader.instruction_count());
    for (_, var, scalars) in &initialized {
        if scalars.iter().any(|scalar| matches!(scalar, Literal::Float(_))) {
            let name = &shader.variables[*var].name;
            context.assume(format!("the floats that `{name}` starts with are just as printed, to six decimals"));
        }
    }
    // A kernel's pointers may have 64 bits.
    let pointer = shader.bodies().find_map(|(_, body)| {
        let is_temporary = |&instr: &Instr| body.op(instr).deref().is_some_and(|deref| deref.modes.is(Mode::TEMPORARY));
        body.instrs().find(is_temporary).map(|deref| body.shape(deref))
    });
    let pointer = pointer.unwrap_or(Shape::scalar(32));
    // Each goes before those that are there already.
    for (func, var, scalars) in initialized.into_iter().rev() {
        let (variable, Some(body)) = (&mut shader.variables[var], &mut shader.functions[func].body) else { continue };
        let builder = &mut Builder::at(Cursor::Start(body.entry()), body);
        builder.line = variable.line;
        let refuse =
            |why| Refusal { reason: format!("the initializer of `{}` {why}", variable.name), line: variable.line };
        store(builder, var, (variable, pointer), &scalars, &mut splitter).map_err(refuse)?;
        #[allow(clippy::disallowed_fields)]
        variable.initializer.take();
    }
    Ok(true)
}

/// What a variable starts with, if that can be stored. It is empty for `null`, and for a struct of zeros.
fn scalars(variable: &Variable) -> Option<Vec<Literal>> {
    let ty = &variable.ty;
    let is_plain = ty.scalar_count().is_some() || has_struct(ty);
    if !is_plain || !variable.mode.is(Mode::TEMPORARY | Mode::SHADER_OUT) || !variable.has_known_mode() {
        return None;
    }
    match variable.initial_value() {
        Decoded::Known(Initializer::Null) => Some(Vec::new()),
        Decoded::Known(Initializer::Value(value)) if ty.scalar_count().is_some() => Some(value.scalars()),
        Decoded::Known(Initializer::Value(value)) => value.scalars().iter().all(|it| it.is_zero()).then(Vec::new),
        _ => None,
    }
}

fn store(
    builder: &mut Builder,
    var: Var,
    (variable, pointer): (&Variable, Shape),
    scalars: &[Literal],
    splitter: &mut Splitter,
) -> Result<(), String> {
    let deref = Deref { kind: DerefKind::Var(var), modes: variable.mode.clone(), ty: variable.ty.clone() };
    let root = builder.push(Op::Deref(deref.into()), Some(pointer), []);
    let mut scalars = scalars.iter();
    splitter.each_vector(builder, [root], 0, &mut |builder, [pointer]| {
        let numeric = pointee(builder.body, pointer).and_then(|ty| ty.numeric()).ok_or("is not numeric")?;
        let ty = numeric.base.alu_type();
        let bits: Option<Vec<u64>> =
            (0..numeric.rows).map(|_| scalars.next().map_or(Some(0), |it| it.bits(ty))).collect();
        let value = builder.constant(ty.bits, bits.ok_or("has a number that doesn't suit its type")?);
        let indices = [Index::wrmask(WriteMask::all(numeric.rows)), Index::access(Access::empty())];
        builder.push_intrinsic(Intrinsic::store_deref, None, &[pointer, value], indices);
        Ok(())
    })
}
