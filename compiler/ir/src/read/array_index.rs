//! Finding the `load_const` behind a literal array index.
//!
//! `deref_array &(*%41)[0]` reads some constant 0, and the text doesn't say which. Each literal is bound to a dominating
//! constant of that value: the nearest that nothing else uses, so that Mesa's own DCE output has no dead constant, or
//! else the nearest of all. Where there is none, it gets one with no line, which the printer leaves out.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::body::BodyReader;
use crate::analysis::{Cfg, Dominance};
use crate::{Body, Instr, InstrData, Op, Shape, Value};

/// The constants of one value, outermost first. The last ones may have stopped dominating.
#[derive(Default)]
struct Candidates {
    all: Vec<Value>,
    unused: Vec<Value>,
}

impl BodyReader<'_, '_> {
    pub(super) fn bind_array_indices(&mut self) {
        if self.forward.array_indices.is_empty() {
            return;
        }
        let literals: FxHashMap<Instr, i64> = self.forward.array_indices.drain(..).collect();
        let body = &mut self.body;
        let dominance = Dominance::new(&Cfg::new(body));
        let unreachable = body.blocks().filter(|&block| !dominance.is_reachable(block));
        let blocks: Vec<_> = dominance.preorder().iter().copied().chain(unreachable).collect();
        let mut candidates = FxHashMap::<(u8, u64), Candidates>::default();
        for block in blocks {
            let dominates = |body: &Body, constant: Value| {
                body.block_of(constant).is_some_and(|home| dominance.dominates(home, block))
            };
            for instr in body.instrs_of(block).collect::<Vec<_>>() {
                let shape = Shape::scalar(body.shape(instr).bits);
                if let Some(&[value]) = body.constant(instr) {
                    let same = candidates.entry((shape.bits, value)).or_default();
                    same.all.push(instr);
                    same.unused.extend(Some(instr).filter(|&constant| !body.has_uses(constant)));
                } else if let Some(&literal) = literals.get(&instr) {
                    // An index has the bit size of its deref.
                    let value = literal as u64 & shape.mask();
                    let same = candidates.entry((shape.bits, value)).or_default();
                    for list in [&mut same.all, &mut same.unused] {
                        while list.pop_if(|constant| !dominates(body, *constant)).is_some() {}
                    }
                    let constant = same.unused.pop().or(same.all.last().copied()).unwrap_or_else(|| {
                        let implied = body.create(InstrData::new(Op::Const(smallvec![value]), Some(shape)), []);
                        body.attach(implied, block, Some(instr));
                        same.all.push(implied);
                        implied
                    });
                    body.edit_srcs(instr, |srcs| srcs.push(constant.into()));
                }
            }
        }
    }
}
