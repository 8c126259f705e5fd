//! Afterwards the only registers are the arrays that have an indirect access.
//!
//! ```text
//! %0 = @decl_reg ()
//! @store_reg (%1, %0)
//! loop {                             loop {
//!     %2 = @load_reg (%0)      =>        %4 = phi b0: %1, b1: %3
//!     %3 = iadd %2, %2                   %3 = iadd %4, %4
//!     @store_reg (%3, %0)            }
//! }
//! ```

use cranelift_entity::EntitySet;
use nir_ir::attribute::Decoded;
use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Body, Builder, Cursor, Indices, Instr, Value};
use rustc_hash::FxHashMap;

use crate::pass::{Context, Outcome};
use crate::registers::{self, RegisterAccess};
use crate::rewrite::replace;
use crate::ssa::{Slot, SsaBuilder};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    registers::account(body)?;
    let registers: Vec<Value> = body.instrs().filter(|&instr| is_direct_register(body, instr)).collect();
    if registers.is_empty() {
        return Ok(false);
    }
    let mut is_lowered = EntitySet::new();
    registers.iter().for_each(|&register| _ = is_lowered.insert(register));

    let (mut slots, mut numbers, mut loads) = (Vec::new(), FxHashMap::default(), Vec::new());
    for instr in body.instrs().collect::<Vec<_>>() {
        let access = RegisterAccess::new(body, instr).filter(|access| is_lowered.contains(access.location.register));
        let Some(RegisterAccess { location, stored }) = access else { continue };
        let number = *numbers.entry((location.register, location.base)).or_insert_with(|| {
            slots.push(Slot::new(body.shape(stored.map_or(instr, |(value, _)| value))));
            slots.len() - 1
        });
        if let Some((mut value, mask)) = stored {
            if has_modifier(body, instr, Indices::legacy_fsat) {
                value = Builder::at(Cursor::Before(instr), body).alu(AluOp::fsat, [value]);
            }
            slots[number].replace_store(body, instr, value, mask);
        } else {
            apply_modifier(body, instr, Indices::legacy_fneg, AluOp::fneg);
            apply_modifier(body, instr, Indices::legacy_fabs, AluOp::fabs);
            slots[number].replace_load(body, instr);
            loads.push(instr);
        }
    }
    let mut builder = SsaBuilder::new(body);
    slots.into_iter().for_each(|slot| builder.connect(body, slot));
    loads.into_iter().for_each(|copy| replace(body, copy, body.source(copy, 0)));
    registers.into_iter().for_each(|register| body.remove(register));
    Ok(true)
}

fn is_direct_register(body: &Body, instr: Instr) -> bool {
    let is_direct = |access: RegisterAccess| {
        access.location.offset.is_none() && access.stored.is_none_or(|(value, _)| value != instr)
    };
    body.op(instr).intrinsic() == Some(Intrinsic::decl_reg)
        && body.users(instr).all(|user| RegisterAccess::new(body, user).is_some_and(is_direct))
}

type Modifier = fn(&Indices) -> Decoded<bool>;

fn has_modifier(body: &Body, access: Instr, modifier: Modifier) -> bool {
    body.op(access).indices().map(modifier) == Some(Decoded::Known(true))
}

/// Puts `op` between `load` and its uses.
fn apply_modifier(body: &mut Body, load: Instr, modifier: Modifier, op: AluOp) {
    if has_modifier(body, load, modifier) {
        let modified = Builder::at(Cursor::After(load), body).alu(op, [load]);
        body.replace_uses(load, modified);
        body.set_value(body.src(modified, 0), load);
    }
}
