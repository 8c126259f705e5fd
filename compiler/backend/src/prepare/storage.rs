//! Finds a home for the variables and registers that could not become SSA values.
//!
//! A small private array becomes one register a scalar, and an index picks among them with `bcsel`. A larger one goes
//! to scratch memory, and a shared one to shared memory. Only this shader sees either, so any layout will do.

use std::collections::BTreeMap;

use nir_ir::ops::AluOp::{b2i32, bcsel, iadd, ieq, imul, ine, mov, u2u32};
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Cursor, Op, Operand, Shape, Value, Var, Variable};

use super::Prepared;
use super::arrays::{Access, Action, Array};
use crate::Error;

/// The most scalars that one access may choose among by selects.
const MOST_SELECTS: u32 = 32;
/// The most scalars that an array may have and stay in registers.
const MOST_REGISTERS: u32 = 256;

pub(super) fn is_storage(op: &Op) -> bool {
    op.intrinsic() == Some(Intrinsic::decl_reg) || op.deref().is_some_and(|deref| is_ours(deref.modes.as_str()))
}

fn is_ours(mode: &str) -> bool {
    matches!(mode, "function_temp" | "shader_temp" | "shared")
}

pub(super) fn lower(nir: &mut Prepared) -> Result<(), Error> {
    let may_alias = nir.shader.header.get("shared_memory_explicit_layout") == Some("true");
    let uses_offsets = nir.has(|op| op.intrinsic().is_some_and(|intrinsic| intrinsic.name().contains("shared")));
    for body in nir.shader.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        // Unless offsets are in use already, the header's size is that of these very variables.
        let mut shared_end = if uses_offsets { nir.shared_bytes } else { 0 };
        for (array, accesses) in arrays(body, |variable| &nir.shader.variables[variable])? {
            let is_shared = matches!(array, Array::Variable(variable, _) if nir.shader.variables[variable].mode.as_str() == "shared");
            let is_small = |access: &Access| access.length <= MOST_REGISTERS && access.reach() <= MOST_SELECTS;
            if is_shared && may_alias {
                return Err(Error::new(
                    body[accesses[0].instr].line,
                    "the text doesn't give this shared block's layout",
                ));
            } else if is_shared {
                to_memory(body, &accesses, &mut shared_end, [Intrinsic::load_shared, Intrinsic::store_shared])?;
            } else if accesses.iter().all(is_small) {
                to_registers(body, &accesses);
            } else {
                to_memory(
                    body,
                    &accesses,
                    &mut nir.scratch_bytes,
                    [Intrinsic::load_scratch, Intrinsic::store_scratch],
                )?;
            }
        }
        nir.shared_bytes = nir.shared_bytes.max(shared_end);
    }
    Ok(())
}

/// The accesses to each array that is ours to place.
fn arrays<'a>(body: &Body, declaration: impl Fn(Var) -> &'a Variable) -> Result<BTreeMap<Array, Vec<Access>>, Error> {
    let mut arrays = BTreeMap::<_, Vec<_>>::new();
    for instr in body.instrs() {
        if body.op(instr).deref().is_some() || !body.sources(instr).any(|source| is_storage(body.op(source))) {
            continue;
        }
        let refuse =
            |reason| Error::new(body[instr].line, format!("cannot compile `{}` {reason}", body.op(instr).name()));
        let access = Access::of(body, instr).ok_or_else(|| refuse("on this kind of pointer"))?;
        let variable = if let Array::Variable(variable, _) = access.array { Some(declaration(variable)) } else { None };
        if variable.is_some_and(|variable| variable.initializer.is_some()) {
            return Err(refuse("of a variable with an initializer"));
        }
        if matches!(access.action, Action::Atomic(_))
            && variable.is_none_or(|variable| variable.mode.as_str() != "shared")
        {
            return Err(refuse("on private memory"));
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
    let declaration = format!("num_components=1, num_array_elems=0, bit_size={}, divergent=1", scalar.bits);
    let mut builder = Builder::at(Cursor::Start(body.entry()), body);
    let mut declare = |_| builder.intrinsic(Intrinsic::decl_reg, Some(Shape::scalar(32)), &[], &declaration);
    let registers: Vec<_> = (0..accesses[0].length).map(&mut declare).collect();
    for access in accesses {
        let builder = &mut Builder::at(Cursor::Before(access.instr), body);
        let offset = variable_offset(builder, access, 1);
        let written = builder.body.op(access.instr).indices().and_then(|indices| indices.write_mask());
        let mut loaded: Vec<Value> = Vec::new();
        for candidate in access.offsets() {
            let first = access.first as usize + candidate as usize;
            let Some(registers) = registers.get(first..first + usize::from(access.shape.components)) else { continue };
            let is_chosen = offset.map(|offset| {
                let candidate = builder.int(32, candidate.into());
                builder.alu(ieq, [offset, candidate])
            });
            for (component, &register) in (0..).zip(registers) {
                let old = builder.intrinsic(Intrinsic::load_reg, Some(scalar), &[register], "base=0");
                match (access.action, loaded.get_mut(usize::from(component))) {
                    (Action::Store(_), _) if written.is_some_and(|mask| mask >> component & 1 == 0) => {}
                    (Action::Store(value), _) => {
                        let new = choose(builder, is_chosen, Operand::component(value, component), old);
                        builder.intrinsic(Intrinsic::store_reg, None, &[new, register], "base=0, wrmask=x");
                    }
                    (_, Some(so_far)) => *so_far = choose(builder, is_chosen, builder.body.whole(old), *so_far),
                    (_, None) => loaded.push(old),
                }
            }
        }
        let value = match access.action {
            Action::Store(_) => None,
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
fn to_memory(body: &mut Body, accesses: &[Access], end: &mut u32, [load, store]: [Intrinsic; 2]) -> Result<(), Error> {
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
        let old = builder.body.op(access.instr).indices().cloned().unwrap_or_default();
        let base = if load == Intrinsic::load_shared { "base=0, " } else { "" };
        let alignment = 1 << (size * u32::from(access.shape.components)).trailing_zeros().min(4);
        let alignment = format!("align_mul={alignment}, align_offset=0");
        let value = match access.action {
            Action::Load => {
                let shape = Shape { bits, ..access.shape };
                let value = builder.intrinsic(load, Some(shape), &[address], &format!("{base}{alignment}"));
                let zero = is_boolean.then(|| builder.int(32, 0));
                Some(zero.map_or(value, |zero| builder.alu(ine, [value, zero])))
            }
            Action::Store(value) => {
                let value = if is_boolean { builder.alu(b2i32, [value]) } else { value };
                let indices = format!("{base}wrmask={}, {alignment}", old.get("wrmask").unwrap_or("x"));
                builder.intrinsic(store, None, &[value, address], &indices);
                None
            }
            Action::Atomic(atomic) => {
                let sources: Vec<_> = [address].into_iter().chain(builder.body.sources(access.instr).skip(1)).collect();
                let indices = format!("{base}atomic_op={}", old.get("atomic_op").unwrap_or_default());
                Some(builder.intrinsic(atomic, Some(access.shape), &sources, &indices))
            }
        };
        finish(body, access, value);
    }
    Ok(())
}
