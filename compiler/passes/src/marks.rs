//! The `con` and `div` marks of what a pass has added.

use nir_ir::analysis::Divergence;
use nir_ir::{Body, Shader};

/// Marks each value, block and loop of `changed` that has no mark, in those functions of `original` that print them.
pub fn fill_in(original: &Shader, changed: &mut Shader) {
    for (func, old) in original.bodies() {
        let marks_blocks = old.blocks().any(|block| old[block].divergent.is_some());
        if !marks_blocks && old.instrs().all(|instr| old[instr].divergent.is_none()) {
            continue;
        }
        let Some(body) = &changed.functions[func].body else { continue };
        let divergence = Divergence::new(changed, body);
        let Some(body) = &mut changed.functions[func].body else { continue };
        mark_values(body, &divergence);
        if marks_blocks {
            mark_control_flow(body, &divergence);
        }
    }
}

fn mark_values(body: &mut Body, divergence: &Divergence) {
    for value in body.instrs().filter(|&instr| body[instr].def.is_some()).collect::<Vec<_>>() {
        body[value].divergent.get_or_insert(divergence.is_divergent(value));
    }
}

fn mark_control_flow(body: &mut Body, divergence: &Divergence) {
    let marks_loops = body.constructs().any(|construct| body[construct].divergent.is_some());
    for block in body.blocks().collect::<Vec<_>>() {
        body[block].divergent.get_or_insert(divergence.is_divergent_block(block));
        if let Some(construct) = body.construct_after(block).filter(|&next| marks_loops && body[next].is_loop()) {
            body[construct].divergent.get_or_insert(divergence.has_divergent_break(construct));
        }
    }
}
