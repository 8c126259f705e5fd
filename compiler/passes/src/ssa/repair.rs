//! Makes a function valid again after edges have come and gone, so that a pass can edit control flow freely as long as
//! what runs still runs in the same order. Afterwards:
//! - a phi has one source for each predecessor, and that of a new edge is undefined
//! - a use of a [discarded](Body::discard) value is undefined
//! - a use that its value no longer dominates reads the latest value through phis

use nir_ir::{Block, Body, Builder, Cursor, Instr, Op, Src, SrcData, Value};
use rustc_hash::FxHashSet;

use super::{Slot, SsaBuilder};
use crate::control_flow::block_positions;

/// Mends the phis and the uses of a complete function, after edges have come and gone.
pub fn repair(body: &mut Body) {
    let mut builder = SsaBuilder::new(body);
    for block in body.blocks().collect::<Vec<_>>() {
        match_predecessors(body, &mut builder, block);
    }
    let mut stranded = stranded_uses(body, &mut builder);
    stranded.sort_unstable();
    for uses in stranded.chunk_by(|a, b| a.0 == b.0) {
        let value = uses[0].0;
        let mut slot = Slot::new(body.shape(value));
        slot.write(body, value, value);
        uses.iter().for_each(|&(_, src)| slot.read(body, src));
        builder.connect(body, slot);
    }
}

fn match_predecessors(body: &mut Body, builder: &mut SsaBuilder, block: Block) {
    let predecessors = builder.cfg.predecessors(block);
    for phi in body.phis(block).collect::<Vec<_>>() {
        if predecessors.is_empty() {
            body.discard(phi);
        } else if !body.incoming(phi).map(|(from, _)| from).eq(predecessors.iter().copied()) {
            let mut missing: FxHashSet<Block> = predecessors.iter().copied().collect();
            let kept = body.incoming(phi).filter(|(from, _)| missing.remove(from));
            let mut srcs: Vec<SrcData> = kept.map(|(from, value)| SrcData::phi(from, value)).collect();
            for &from in predecessors.iter().filter(|from| missing.contains(from)) {
                srcs.push(SrcData::phi(from, builder.undefs.get(body, body.shape(phi))));
            }
            body.set_srcs(phi, srcs);
        }
    }
}

/// Mends the uses that need no phi, and returns the others with their values.
fn stranded_uses(body: &mut Body, builder: &mut SsaBuilder) -> Vec<(Value, Src)> {
    let mut unchecked: Vec<Src> = body.instrs().flat_map(|instr| body.srcs(instr)).collect();
    let (positions, mut stranded) = (block_positions(body), Vec::new());
    while let Some(src) = unchecked.pop() {
        let value = body[src].value;
        // Everything dominates unreachable code, but even there a value must come before its use.
        let is_stranded = body.block_of(value).zip(body.use_block(src)).is_some_and(|(definition, used)| {
            let is_early = !builder.dominance.is_reachable(used) && positions[used] < positions[definition];
            is_early || !builder.dominance.dominates(definition, used)
        });
        match body.op(value) {
            Op::Undef if is_stranded || body.block_of(value).is_none() => {
                let undef = builder.undefs.get(body, body.shape(value));
                body.set_value(src, undef);
            }
            // Whoever reads one of these expects to see it, and not a phi.
            Op::Const(_) | Op::Deref(_) if is_stranded => {
                let copy = rematerialize(body, src);
                unchecked.extend(body.srcs(copy));
            }
            _ if is_stranded => stranded.push((value, src)),
            _ => {}
        }
    }
    stranded
}

/// Gives `src` a copy of its value's instruction, just before the use.
pub(crate) fn rematerialize(body: &mut Body, src: Src) -> Instr {
    let value = body[src].value;
    let cursor = body[src].predecessor().map_or(Cursor::Before(body.user(src)), Cursor::End);
    let srcs: Vec<SrcData> = body.srcs(value).map(|src| body[src]).collect();
    let (op, def) = (body.op(value).clone(), body[value].def);
    let copy = Builder::at(cursor, body).push(op, def, srcs);
    body.set_value(src, copy);
    copy
}
