//! What is known of each value whatever the inputs: which bits are fixed, and between which numbers it lies.
//!
//! One walk in the order of the text, so a value that a loop carries round is unknown. Stale after any edit.

mod facts;
#[cfg(test)]
mod tests;
mod transfer;

use nir_ir::ops::HeaderKey;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Header, Instr, Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::alu::FloatControls;
pub use facts::Known;

/// No GPU has a larger subgroup.
const MAX_SUBGROUP_SIZE: u64 = 128;

/// How many instructions are looked at, so that a huge function costs no more than a small one.
const MOST_VISITED: usize = 48;

/// By value and component. Of most there is nothing to say, and those are left out.
#[derive(Clone, Debug)]
pub struct Knowledge(FxHashMap<(Value, u8), Known>);

impl Knowledge {
    /// What follows for `value` from the nearest of the instructions that it depends on.
    pub fn around(header: &Header, body: &Body, value: Value) -> Self {
        let mut knowledge = Self(FxHashMap::with_capacity_and_hasher(MOST_VISITED, FxBuildHasher));
        let Ok(controls) = FloatControls::decode(header) else { return knowledge };
        for instr in nearest(body, value).into_iter().filter(|&instr| body.shape(instr).is_known()) {
            let shape = body.shape(instr);
            for component in 0..shape.components {
                let derived = knowledge.derive(header, controls, body, instr, component);
                if let Some(known) = derived.filter(|&known| known != Known::any(shape.bits)) {
                    knowledge.0.insert((instr, component), known);
                }
            }
        }
        knowledge
    }

    pub fn of(&self, body: &Body, value: Value, component: u8) -> Known {
        self.0.get(&(value, component)).copied().unwrap_or_else(|| Known::any(body.shape(value).bits))
    }

    fn derive(
        &self,
        header: &Header,
        controls: FloatControls,
        body: &Body,
        instr: Instr,
        component: u8,
    ) -> Option<Known> {
        let bits = body.shape(instr).bits;
        let known = match body.op(instr) {
            Op::Const(components) => Known::constant(bits, *components.get(usize::from(component))?),
            Op::Phi => body.sources(instr).map(|source| self.of(body, source, component)).reduce(Known::either)?,
            Op::Alu(op, _) if op.is_vec() => {
                let operand = body.operands(instr).nth(component.into())?;
                self.of(body, operand.value, operand.swizzle.get(0))
            }
            Op::Alu(op, _) if op.signature().is_per_component() => {
                let mut sources = SmallVec::<[_; 4]>::new();
                for operand in body.operands(instr) {
                    sources.push(self.of(body, operand.value, operand.swizzle.get(component)));
                }
                transfer::alu(controls, *op, bits, &sources)?
            }
            Op::Intrinsic(read_first_invocation | as_uniform, _) => {
                self.of(body, body.sources(instr).next()?, component)
            }
            Op::Intrinsic(intrinsic, _) => {
                Known::any(bits).within(0, limit(header, *intrinsic, component)?.checked_sub(1)?.into())
            }
            _ => return None,
        };
        (known.bits == bits).then_some(known)
    }
}

/// `value` and the instructions that are fewest steps behind it, in the order of the text.
fn nearest(body: &Body, value: Value) -> Vec<Instr> {
    let (mut nearest, mut next) = (Vec::with_capacity(MOST_VISITED), 0);
    nearest.push(value);
    while let Some(&instr) = nearest.get(next) {
        for source in body.sources(instr).take(MOST_VISITED) {
            if nearest.len() < MOST_VISITED && !nearest.contains(&source) {
                nearest.push(source);
            }
        }
        next += 1;
    }
    nearest.sort_by_cached_key(|&instr| body[instr].line);
    nearest
}

/// A number that a system value stays below.
fn limit(header: &Header, intrinsic: Intrinsic, component: u8) -> Option<u64> {
    let size = || header.workgroup_size().map(|size| size.map(u64::from));
    match intrinsic {
        load_local_invocation_id => size()?.get(usize::from(component)).copied(),
        load_local_invocation_index | load_subgroup_id => size()?.into_iter().try_fold(1, u64::checked_mul),
        load_subgroup_invocation => {
            Some(header.count(HeaderKey::max_subgroup_size).known().map_or(MAX_SUBGROUP_SIZE, u64::from))
        }
        load_subgroup_size => Some(MAX_SUBGROUP_SIZE + 1),
        _ => None,
    }
}
