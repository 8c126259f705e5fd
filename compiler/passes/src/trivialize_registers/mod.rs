//! Afterwards every register access is trivial: a back end can read the register in place of a load's value, and write
//! it in place of a stored value, without looking at any other instruction. Any other access gets a `mov`.
//!
//! ```text
//! %1 = @load_reg (%0)                %1 = @load_reg (%0)
//! @store_reg (%2, %0)        =>      %4 = mov %1
//! %3 = fneg %1                       @store_reg (%2, %0)
//!                                    %3 = fneg %4
//! ```

mod hazards;

use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Body, Builder, Cursor, Instr, Op, Operand, Shape, Swizzle};

pub use self::hazards::{NontrivialAccess, nontrivial_accesses};
use crate::pass::{Context, Outcome, Refusal};
use crate::registers::{self, RegisterAccess};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    registers::account(body)?;
    let accesses = nontrivial_accesses(body);
    for &NontrivialAccess { instr, .. } in &accesses {
        let Some(access) = RegisterAccess::new(body, instr) else { continue };
        let shape = size_of_register(body, access)
            .ok_or_else(|| Refusal::at(body, instr, "needs a copy of a value whose size the text doesn't show"))?;
        let copy = |body: &mut Body, cursor, value| {
            let operand = Operand { value, swizzle: Swizzle::identity(shape.components) };
            Builder::at(cursor, body).push(Op::Alu(AluOp::mov, Default::default()), Some(shape), [operand.into()])
        };
        if let Some((value, _)) = access.stored {
            let copy = copy(body, Cursor::Before(instr), value);
            body.set_value(body.src(instr, 0), copy);
        } else {
            let copy = copy(body, Cursor::After(instr), instr);
            body.replace_uses(instr, copy);
            body.set_value(body.src(copy, 0), instr);
        }
    }
    Ok(raise_declarations(body) || !accesses.is_empty())
}

/// In a fragment, neither the stored value nor the register need be defined, but any access tells the size.
fn size_of_register(body: &Body, access: RegisterAccess) -> Option<Shape> {
    let accessed = |user| Some(RegisterAccess::new(body, user)?.stored.map_or(user, |(value, _)| value));
    let values = access.stored.map(|(value, _)| value).into_iter();
    let values = values.chain(body.users(access.location.register).filter_map(accessed));
    values.map(|value| body.shape(value)).find(|shape| shape.is_known())
}

/// An instruction can write a register only after it is declared.
fn raise_declarations(body: &mut Body) -> bool {
    let is_declaration = |&instr: &Instr| body.op(instr).intrinsic() == Some(Intrinsic::decl_reg);
    let mut instrs = body.instrs_of(body.entry()).skip_while(|instr| is_declaration(instr) || body.op(*instr).is_phi());
    let Some(first_other) = instrs.next() else { return false };
    let late: Vec<Instr> = instrs.filter(is_declaration).collect();
    late.iter().for_each(|&declaration| body.place(declaration, Cursor::Before(first_other)));
    !late.is_empty()
}
