//! Afterwards a local variable whose address doesn't escape is in registers: one for each vector or scalar field, with
//! all the arrays around the field flattened into it.
//!
//! ```text
//!                                    %5 = @decl_reg () (num_array_elems=12)
//! %3 = @load_deref (&a[%0][2])  =>   %6 = imul %0, 4
//!                                    %3 = @load_reg_indirect (%5, %6) (base=2)
//! ```

use nir_ir::ops::AluOp;
use nir_ir::{Body, Builder, Cursor, Op, Shader, Value};
use rustc_hash::FxHashMap;

use crate::locals::{self, LocalAccess, Variables};
use crate::pass::{Context, Outcome};
use crate::registers::{self, Location};
use crate::rewrite::redefine;

pub(crate) fn run(shader: &mut Shader, _: &Context) -> Outcome {
    let bodies = shader.functions.values_mut().filter_map(|function| function.body.as_mut());
    Ok(bodies.fold(false, |progress, body| lower(body, &shader.variables) | progress))
}

fn lower(body: &mut Body, variables: &Variables) -> bool {
    let has_split = locals::split_copies(body);
    let mut declared = FxHashMap::default();
    let mut top = Cursor::Start(body.entry());
    for access in locals::accesses(body, variables) {
        let elements =
            access.indices.iter().try_fold(1i32, |count, &(_, length)| count.checked_mul(length.try_into().ok()?));
        let Some(elements @ 1..) = elements else { continue };
        let register = *declared.entry(access.family).or_insert_with(|| {
            let elements = if elements > 1 { elements as u32 } else { 0 };
            let register = registers::declare(&mut Builder::at(top, body), access.shape, elements);
            top = Cursor::After(register);
            register
        });
        let instrs = access.widen(body);
        let location = locate(&mut Builder::at(Cursor::Before(instrs[0]), body), register, &access.indices);
        for instr in instrs {
            match (location, LocalAccess::stored(body, instr)) {
                (Some(location), Some((value, mask))) => {
                    let (op, srcs) = location.store(body, value, mask);
                    redefine(body, instr, op, srcs);
                }
                (Some(location), None) => {
                    let (op, srcs) = location.load();
                    redefine(body, instr, op, srcs);
                }
                (None, Some(_)) => body.remove(instr),
                (None, None) => redefine(body, instr, Op::Undef, []),
            }
        }
    }
    has_split || !declared.is_empty()
}

/// `None` if a constant index is out of bounds. The product of the lengths must fit an `i32`.
fn locate(builder: &mut Builder, register: Value, indices: &[(Value, u32)]) -> Option<Location> {
    let (mut location, mut stride) = (Location::whole(register), 1);
    for &(index, length) in indices.iter().rev() {
        match locals::constant_index(builder.body, index) {
            Some(known) if known >= length.into() => return None,
            Some(known) => location.base += known as i32 * stride,
            None if length == 1 => {}
            None => {
                let mut step =
                    if builder.body.shape(index).bits == 32 { index } else { builder.alu(AluOp::i2i32, [index]) };
                if stride > 1 {
                    let stride = builder.int(32, stride.into());
                    step = builder.alu(AluOp::imul, [step, stride]);
                }
                location.offset = Some(location.offset.map_or(step, |inner| builder.alu(AluOp::iadd, [step, inner])));
            }
        }
        stride *= length as i32;
    }
    Some(location)
}
