//! Which register accesses are not trivial.
//!
//! A load is trivial if all its uses are in its block, with no store to the register in between. That is a fact about
//! the load and not the register: a later load doesn't make an earlier one good again.
//!
//! A store is trivial if it is the only use of a value that its block computes, and between the two nothing reads the
//! register or writes those components.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::AluOp;
use nir_ir::{Block, Body, Instr, Op, Value};
use rustc_hash::FxHashMap;

use crate::registers::RegisterAccess;

/// A load or a store of a register, to which `trivialize_registers` adds a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NontrivialAccess {
    pub instr: Instr,
    /// A clause that can follow "because".
    pub reason: &'static str,
}

/// The register accesses that are not trivial, in the order of the text.
pub fn nontrivial_accesses(body: &Body) -> Vec<NontrivialAccess> {
    let mut hazards = Hazards { body, reasons: SecondaryMap::new() };
    for block in body.blocks() {
        hazards.check_loads(block);
        hazards.check_stores(block);
    }
    body.instrs().filter_map(|instr| Some(NontrivialAccess { instr, reason: hazards.reasons[instr]? })).collect()
}

struct Hazards<'a> {
    body: &'a Body,
    /// An access that has a reason counts from then on as having its copy.
    reasons: SecondaryMap<Instr, Option<&'static str>>,
}

/// For each register, the stores below whose values are made above, with their write masks. These never overlap.
type OpenStores = FxHashMap<Value, Vec<(Instr, u16)>>;

impl Hazards<'_> {
    fn report(&mut self, access: Instr, reason: &'static str) {
        self.reasons[access].get_or_insert(reason);
    }

    /// The register that a use of `value` reads, if it is a load without a copy.
    fn register_behind(&self, value: Value) -> Option<Value> {
        Some(RegisterAccess::load(self.body, value).filter(|_| self.reasons[value].is_none())?.register)
    }

    fn check_loads(&mut self, block: Block) {
        let body = self.body;
        // How many stores each register has had in this block, and how many it had when each load ran.
        let (mut stores, mut stores_at_load) = (FxHashMap::<Value, u32>::default(), FxHashMap::default());
        for instr in body.instrs_of(block) {
            for value in body.sources(instr) {
                let Some(register) = self.register_behind(value) else { continue };
                match stores_at_load.get(&value) {
                    None => self.report(value, "it is used in another block"),
                    Some(count) if *count == stores.get(&register).copied() => {}
                    Some(_) => self.report(value, "the register is written before its last use"),
                }
            }
            let Some(RegisterAccess { location, stored }) = RegisterAccess::new(body, instr) else { continue };
            if stored.is_some() {
                *stores.entry(location.register).or_default() += 1;
                continue;
            }
            stores_at_load.insert(instr, stores.get(&location.register).copied());
            if location.offset.is_some() && !body.next_instr(instr).is_some_and(|next| is_copy_of(body, next, instr)) {
                self.report(instr, "it is indirect");
            }
        }
    }

    /// Walks backward, from each store to the instruction that makes its value.
    fn check_stores(&mut self, block: Block) {
        let body = self.body;
        let mut open = OpenStores::default();
        for instr in body.instrs_backward(block) {
            let access = RegisterAccess::new(body, instr);
            if let Some(store) = body.only_use(instr).map(|src| body.user(src))
                && let Some(RegisterAccess { location, stored: Some((value, _)) }) = RegisterAccess::new(body, store)
                && let Some(stores) = open.get_mut(&location.register).filter(|_| value == instr)
            {
                stores.retain(|&(other, _)| other != store);
            }
            if let Some(access @ RegisterAccess { location, stored: Some((value, mask)) }) = access {
                self.interrupt(&mut open, location.register, mask, "the register is written after its value is made");
                match self.flaw_of_store(instr, access, value, mask) {
                    Some(reason) => self.report(instr, reason),
                    None => open.entry(location.register).or_default().push((instr, mask)),
                }
            }
            let loaded = RegisterAccess::load(body, instr).map(|location| location.register);
            let read: Vec<Value> = body.sources(instr).filter_map(|value| self.register_behind(value)).collect();
            for register in read.into_iter().chain(loaded) {
                self.interrupt(&mut open, register, u16::MAX, "the register is read after its value is made");
            }
        }
    }

    /// Reports the open stores to some components of a register.
    fn interrupt(&mut self, open: &mut OpenStores, register: Value, mask: u16, reason: &'static str) {
        let Some(stores) = open.get_mut(&register) else { return };
        stores.extract_if(.., |(_, written)| *written & mask != 0).for_each(|(store, _)| self.report(store, reason));
    }

    fn flaw_of_store(&self, store: Instr, access: RegisterAccess, value: Value, mask: u16) -> Option<&'static str> {
        let body = self.body;
        let is_copied_load = self.reasons[value].is_some();
        let is_partial = (0..body.shape(value).components).any(|component| mask >> component & 1 == 0);
        let has_copy = || {
            body.previous_instr(store) == Some(value)
                && body.op(value).alu() == Some(AluOp::mov)
                && body.operand(value, 0).swizzle.is_whole(body.shape(value).components)
                && access.location.offset != Some(value)
        };
        Some(match body.op(value) {
            _ if access.location.offset.is_some() && !has_copy() => "it is indirect",
            Op::Const(_) | Op::Undef | Op::Phi => "no instruction computes its value",
            _ if body.block_of(value) != body.block_of(store) => "its value is made in another block",
            _ if body.only_use(value).is_none() => "its value has other uses",
            _ if self.register_behind(value).is_some() => "it copies one register to another",
            op if is_partial && op.alu().is_none() && !is_copied_load => {
                "only an ALU instruction can have a write mask"
            }
            _ => return None,
        })
    }
}

/// Whether `copy` is a `mov` of all of `value`, and its only use.
fn is_copy_of(body: &Body, copy: Instr, value: Value) -> bool {
    body.op(copy).alu() == Some(AluOp::mov)
        && body.operand(copy, 0) == body.whole(value)
        && body.only_use(value).is_some()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use nir_ir::Source;

    use super::*;

    #[test]
    fn a_later_load_does_not_excuse_an_earlier_one() {
        let source = Source::parse(
            "32 %1 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
             32 %2 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
             32 %3 = ineg %2
             @store_reg (%3, %0) (base=0, wrmask=x, legacy_fsat=0)
             32 %4 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
             32 %5 = iadd %4, %1",
        )
        .unwrap();
        let (_, body) = source.shader().bodies().next().unwrap();
        let found: Vec<_> = nontrivial_accesses(body).iter().map(|it| (body[it.instr].number, it.reason)).collect();
        expect![[r#"[(Some(1), "the register is written before its last use")]"#]].assert_eq(&format!("{found:?}"));
    }
}
