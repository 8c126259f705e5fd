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
use rustc_hash::FxHashMap;

use crate::control_flow::block_positions;
use crate::motion::can_move;
use crate::pass::{Context, Outcome};

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let positions = block_positions(body);
    // Finding a target takes a step for each level of nesting, so the many instructions that go the same way share one.
    let mut targets = FxHashMap::default();
    let mut progress = false;
    // Backward, so that an instruction follows its users down.
    for instr in body.instrs().collect::<Vec<_>>().into_iter().rev() {
        if is_worth_sinking(body, instr)
            && let Some(reach) = Reach::of(body, &positions, instr)
            && let Some(block) = *targets.entry(reach).or_insert_with(|| reach.target(body, &positions))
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

/// The block of an instruction, and the span of later blocks in which it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reach {
    home: Block,
    first_use: Block,
    last_use: Block,
}

impl Reach {
    fn of(body: &Body, positions: &SecondaryMap<Block, u32>, instr: Instr) -> Option<Self> {
        let uses = body.uses(instr).filter_map(|src| body.use_block(src));
        let (home, first_use) = (body.block_of(instr)?, uses.clone().min_by_key(|&block| positions[block])?);
        let last_use = uses.max_by_key(|&block| positions[block])?;
        (positions[home] < positions[first_use]).then_some(Self { home, first_use, last_use })
    }

    /// Climbs from the first use to the instruction's own region. The target follows out of each loop, and out of each
    /// arm that lacks some use.
    fn target(self, body: &Body, positions: &SecondaryMap<Block, u32>) -> Option<Block> {
        let has_all_uses = |block| positions[self.last_use] <= positions[body.last_block(body.region_of(block))];
        let (mut block, mut target) = (self.first_use, self.first_use);
        while body.region_of(block) != body.region_of(self.home) {
            let construct = &body[body.enclosing(block).next()?];
            if construct.is_loop() || !has_all_uses(block) {
                target = construct.before();
            }
            block = construct.before();
        }
        (target != self.home && has_all_uses(self.home)).then_some(target)
    }
}
