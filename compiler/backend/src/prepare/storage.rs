//! Finds a home for the variables and registers that could not become SSA values.
//!
//! A small array becomes one register a scalar, and an index picks among them with `bcsel`. A larger one goes
//! to scratch memory. Only this invocation sees that, so any layout will do.

use std::collections::BTreeMap;

use nir_ir::attribute::{self, Mode, WriteMask};
use nir_ir::ops::AluOp::{b2i32, bcsel, iadd, ieq, imul, ine, mov, u2u32};
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Cursor, Index, Op, Operand, Shape, Value, Var, Variable};

use super::Prepared;
use super::arrays::{Access, Action, Array};
use crate::Error;

/// The most scalars that one access may choose among by selects.
const MOST_SELECTS: u32 = 32;
/// The most scalars that an array may have and stay in registers.
const MOST_REGISTERS: u32 = 256;

pub(super) fn is_storage(op: &Op) -> bool {
    let is_ours =
        |modes: Mode| [Mode::FUNCTION_TEMP, Mode::SHADER_TEMP, Mode::SHARED, Mode::TASK_PAYLOAD].contains(&modes);
    op.intrinsic() == Some(Intrinsic::decl_reg) || op.deref().and_then(|deref| deref.modes.known()).is_some_and(is_ours)
}

pub(super) fn lower(nir: &mut Prepared) -> Result<(), Error> {
    for body in nir.shader.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        for accesses in arrays(body, |variable| &nir.shader.variables[variable])?.into_values() {
            let suits_registers = |access: &Access| {
                access.length <= MOST_REGISTERS && access.reach() <= MOST_SELECTS && !access.is_volatile_load(body)
            };
            if accesses.iter().all(suits_registers) {
                to_registers(body, &accesses);
            } else {
                to_scratch(body, &accesses, &mut nir.scratch_bytes)?;
            }
        }
    }
    Ok(())
}

/// The accesses to each array that is ours to place.
fn arrays<'a>(body: &Body, declaration: impl Fn(Var) -> &'a Variable) -> Result<BTreeMap<Array, Vec<Access>>, Error> {
    let mut arrays = BTreeMap::<_, Vec<_>>::new();
    for instr in body.instrs() {
        // An opaque instruction is the target's to refuse.
        if matches!(body.op(instr), Op::Deref(_) | Op::Opaque(_))
            || !body.sources(instr).any(|source| is_storage(body.op(source)))
        {
            continue;
        }
        let refuse = |reason| Error::at(body, instr, format_args!("is not supported {reason}"));
        let access = Access::of(body, instr)?;
        let variable = if let Array::Variable(variable, _) = access.array { Some(declaration(variable)) } else { None };
        if variable.is_some_and(Variable::has_initializer) {
            return Err(refuse("on a variable with an initializer"));
        }
        let accesses = arrays.entry(access.array.clone()).or_default();
        if accesses
            .first()
            .is_some_and(|first: &Access| (first.length, first.shape.bits) != (access.length, access.shape.bits))
        {
            return Err(refuse("with a type that the variable's other accesses don't have"));
        }
        accesses.push(access);
    }
    Ok(arrays)
}

/// What the indices add to the first scalar, times `scale`.
fn variable_offset(builder: &mut Builder, access: &Access, scale: u32) -> Option<Value> {
    let mut sum = None;
    for index in &access.indices {
        let narrow =
            if builder.body.shape(index.value).bits == 32 { index.value } else { builder.alu(u2u32, [index.value]) };
        let stride = builder.int(32, i64::from(index.stride) * i64::from(scale));
        let product = builder.alu(imul, [narrow, stride]);
        sum = Some(sum.map_or(product, |sum| builder.alu(iadd, [sum, product])));
    }
    sum
}

/// Puts a copy of `value` in place of a load, so that the accesses that read the load stay as they are.
fn finish(body: &mut Body, access: &Access, value: Option<Value>) {
    let Some(value) = value else { return body.remove(access.instr) };
    body[access.instr].op = Op::Alu(mov, Default::default());
    body.set_srcs(access.instr, [body.whole(value).into()]);
}

fn to_registers(body: &mut Body, accesses: &[Access]) {
    let scalar = Shape::scalar(accesses[0].shape.bits);
    let declaration = [
        Index::num_components(1),
        Index::num_array_elems(0),
        Index::bit_size(scalar.bits.into()),
        Index::divergent(true),
    ];
    let mut builder = Builder::at(Cursor::Start(body.entry()), body);
    let mut declare =
        |_| builder.push_intrinsic(Intrinsic::decl_reg, Some(Shape::scalar(32)), &[], declaration.clone());
    let registers: Vec<_> = (0..accesses[0].length).map(&mut declare).collect();
    for access in accesses {
        let builder = &mut Builder::at(Cursor::Before(access.instr), body);
        let offset = variable_offset(builder, access, 1);
        let mut loaded: Vec<Value> = Vec::new();
        for candidate in access.offsets() {
            let first = access.first as usize + candidate as usize;
            let Some(registers) = registers.get(first..first + usize::from(access.shape.components)) else { continue };
            let is_chosen = offset.map(|offset| {
                let candidate = builder.int(32, candidate.into());
                builder.alu(ieq, [offset, candidate])
            });
            for (component, &register) in (0..).zip(registers) {
                let old = builder.push_intrinsic(Intrinsic::load_reg, Some(scalar), &[register], [Index::base(0)]);
                match (access.action, loaded.get_mut(usize::from(component))) {
                    (Action::Store(_, written), _) if !written.contains(component) => {}
                    (Action::Store(value, _), _) => {
                        let new = choose(builder, is_chosen, Operand::component(value, component), old);
                        let indices = [Index::base(0), Index::wrmask(WriteMask::all(1))];
                        builder.push_intrinsic(Intrinsic::store_reg, None, &[new, register], indices);
                    }
                    (_, Some(so_far)) => *so_far = choose(builder, is_chosen, builder.body.whole(old), *so_far),
                    (_, None) => loaded.push(old),
                }
            }
        }
        let value = match access.action {
            Action::Store(..) => None,
            _ if loaded.is_empty() => Some(builder.undef(access.shape)),
            _ => Some(builder.vec(&loaded)),
        };
        finish(body, access, value);
    }
}

fn choose(builder: &mut Builder, condition: Option<Value>, chosen: Operand, otherwise: Value) -> Value {
    let chosen = builder.value_of(chosen);
    condition.map_or(chosen, |condition| builder.alu(bcsel, [condition, chosen, otherwise]))
}

/// Places an array at `end`, and moves that past it. A boolean takes 32 bits.
fn to_scratch(body: &mut Body, accesses: &[Access], end: &mut u32) -> Result<(), Error> {
    let is_boolean = accesses[0].shape.bits == 1;
    let bits = if is_boolean { 32 } else { accesses[0].shape.bits };
    let size = u32::from(bits / 8);
    let start = end.checked_next_multiple_of(16);
    let placed = start.and_then(|start| Some((start, start.checked_add(accesses[0].length.checked_mul(size)?)?)));
    let start;
    (start, *end) = placed.ok_or_else(|| Error::new(body[accesses[0].instr].line, "this variable is too large"))?;
    for access in accesses {
        let builder = &mut Builder::at(Cursor::Before(access.instr), body);
        let first = builder.int(32, i64::from(start) + i64::from(access.first) * i64::from(size));
        let address = variable_offset(builder, access, size).map_or(first, |offset| builder.alu(iadd, [offset, first]));
        let alignment = 1 << (size * u32::from(access.shape.components)).trailing_zeros().min(4);
        let alignment = [Index::align_mul(alignment), Index::align_offset(0)];
        let value = match access.action {
            Action::Load => {
                let flags = access.is_volatile_load(builder.body).then_some(Index::access(attribute::Access::VOLATILE));
                let shape = Shape { bits, ..access.shape };
                let value = builder.push_intrinsic(
                    Intrinsic::load_scratch,
                    Some(shape),
                    &[address],
                    flags.into_iter().chain(alignment),
                );
                let zero = is_boolean.then(|| builder.int(32, 0));
                Some(zero.map_or(value, |zero| builder.alu(ine, [value, zero])))
            }
            Action::Store(value, written) => {
                let value = if is_boolean { builder.alu(b2i32, [value]) } else { value };
                let indices = [Index::wrmask(written)].into_iter().chain(alignment);
                builder.push_intrinsic(Intrinsic::store_scratch, None, &[value, address], indices);
                None
            }
        };
        finish(body, access, value);
    }
    Ok(())
}
