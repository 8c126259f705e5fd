//! Afterwards the values and the blocks of each function count up from 0 in the order of the text, as in a fresh dump.
//!
//! ```text
//! %7 = load_const (0x1)      =>      %0 = load_const (0x1)
//! %3 = ineg %7                       %1 = ineg %0
//! ```

use nir_ir::{Block, Body, Value};

use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let values: Vec<Value> = body.instrs().filter(|&instr| body[instr].def.is_some()).collect();
    let blocks: Vec<Block> = body.blocks().chain([body.end_block()]).collect();
    let mut progress = false;
    for (number, value) in (0..).zip(values) {
        progress |= body[value].number.replace(number) != Some(number);
    }
    for (number, block) in (0..).zip(blocks) {
        progress |= body[block].number.replace(number) != Some(number);
    }
    Ok(progress)
}
