//! Hover on a block.

use nir_ir::{Block, count};

use super::line_number;
use crate::document::{Function, Shader};
use crate::features::brief::instructions_in;

pub(super) fn describe(shader: &Shader, function: Function, block: Block) -> Vec<String> {
    let body = function.body;
    let name = |block: Block| {
        if body[block].number.is_some() { format!("`{}`", body.block_name(block)) } else { body.block_name(block) }
    };
    let Some(line) = body[block].line else { return vec![format!("Block {} is not in the text.", name(block))] };
    let instructions = instructions_in(body, block);
    let size = if block == body.end_block() { "the function's end".into() } else { count(instructions, "instruction") };
    let is_header = body.innermost_loop(block).is_some_and(|of| body.first_block(body[of].first_arm()) == block);
    let role = if is_header { "Loop header" } else { "Block" };
    let heading = format!(
        "{role} {} · {size} · loop depth {} · line {}",
        name(block),
        body.loop_depth(block),
        line_number(shader, line)
    );
    if body.is_fragment() {
        return vec![heading, "This is a fragment, so the block's edges are not all known.".into()];
    }

    let list = |blocks: &[Block]| {
        if blocks.is_empty() {
            "none".into()
        } else {
            blocks.iter().map(|&block| name(block)).collect::<Vec<_>>().join(", ")
        }
    };
    let dominator = match function.dominance().parent(block) {
        Some(parent) => name(parent),
        None if function.dominance().is_reachable(block) => "none".into(),
        None => "any, since the block is unreachable".into(),
    };
    let (predecessors, successors) = (list(function.cfg().predecessors(block)), list(function.cfg().successors(block)));
    vec![
        heading,
        format!("Predecessors: {predecessors}  \nSuccessors: {successors}  \nImmediate dominator: {dominator}"),
    ]
}
