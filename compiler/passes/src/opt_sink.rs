//! Afterwards each instruction that ties up no more values than it makes is in the last block that precedes all its
//! uses. None enters or leaves a loop.
//!
//! ```text
//! %1 = fneg %0                       if %2 {
//! if %2 {                    =>          %1 = fneg %0
//!     @store_ssbo (%1, …)                @store_ssbo (%1, …)
//! }                                  }
//! ```

use cranelift_entity::SecondaryMap;
use nir_ir::{Block, Body, Cursor, Instr, Op};

use crate::control_flow::block_positions;
use crate::motion::can_move;
use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let positions = block_positions(body);
    let mut progress = false;
    // Backward, so that an instruction follows its users down.
    for instr in body.instrs().collect::<Vec<_>>().into_iter().rev() {
        if is_worth_sinking(body, instr)
            && let Some(block) = later_block(body, &positions, instr)
        {
            body.place(instr, Cursor::Start(block));
            progress = true;
        }
    }
    Ok(progress)
}

fn is_worth_sinking(body: &Body, instr: Instr) -> bool {
    let mut variable = body.sources(instr).filter(|&value| body.constant(value).is_none());
    let has_one_source = variable.next().is_none_or(|first| variable.all(|other| other == first));
    can_move(body, instr)
        && match body.op(instr) {
            // A comparison belongs next to its branch, and gathering a vector early keeps all of it alive.
            Op::Alu(op, _) => has_one_source || op.is_vec() || body.shape(instr).bits == 1,
            _ => true,
        }
}

fn later_block(body: &Body, positions: &SecondaryMap<Block, u32>, instr: Instr) -> Option<Block> {
    let home = body.block_of(instr)?;
    let uses = body.uses(instr).filter_map(|src| body.use_block(src));
    let first = uses.clone().min_by_key(|&block| positions[block]).filter(|&it| positions[it] > positions[home])?;
    let last_position = uses.map(|block| positions[block]).max()?;
    let has_all_uses = |block| last_position <= positions[body.last_block(body.region_of(block))];
    // Climb from the first use to the instruction's own region. The target follows out of each loop, and out of each
    // arm that lacks some use.
    let (mut block, mut target) = (first, first);
    while body.region_of(block) != body.region_of(home) {
        let construct = &body[body.enclosing(block).next()?];
        if construct.is_loop() || !has_all_uses(block) {
            target = construct.before();
        }
        block = construct.before();
    }
    (target != home && has_all_uses(home)).then_some(target)
}
