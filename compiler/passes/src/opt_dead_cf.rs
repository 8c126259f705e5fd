//! Afterwards no `if` has a constant or undefined condition, no code is unreachable, and each `if` and loop has an
//! effect or yields a value.
//!
//! ```text
//! if true {                          A
//!     A                      =>      break
//!     break
//! } else { B }
//! C
//! ```

use cranelift_entity::SecondaryMap;
use nir_ir::attribute::Mode;
use nir_ir::ops::{Effect, Memory};
use nir_ir::{Body, Construct, Instr, Jump, Op, Region, Value};

use crate::control_flow::{If, block_positions, erase_unreachable};
use crate::pass::{Context, Outcome};
use crate::rewrite::remove_unused_path;
use crate::ssa::repair;

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let has_lost_edges = fold_known_ifs(body) | erase_unreachable(body);
    if has_lost_edges {
        repair(body);
    }
    let useless = useless_constructs(body);
    useless.iter().for_each(|&construct| body.dissolve(construct, None));
    let progress = has_lost_edges || !useless.is_empty();
    if progress {
        // A deref that only the deleted code used would keep its variable in use.
        body.instrs().collect::<Vec<_>>().into_iter().for_each(|instr| remove_unused_path(body, instr));
    }
    Ok(progress)
}

fn fold_known_ifs(body: &mut Body) -> bool {
    let mut progress = false;
    let mut next = Some(body.entry());
    while let Some(block) = next {
        while let Some(branch) = If::after_block(body, block)
            && let Some(taken) = known_condition(body, branch.condition)
        {
            branch.fold(body, taken);
            progress = true;
        }
        next = body.next_block(block);
    }
    progress
}

fn known_condition(body: &Body, condition: Value) -> Option<bool> {
    match body.op(condition) {
        Op::Const(components) => Some(*components.first()? != 0),
        Op::Undef => Some(false),
        _ => None,
    }
}

/// How the code of a region can be noticed from outside.
#[derive(Clone, Copy)]
struct Traces {
    has_effect: bool,
    /// It reads what other invocations write, so a loop around it may be waiting for them.
    watches_memory: bool,
    breaks: bool,
    continues: bool,
    /// The positions of the first and the last block that use its values.
    first_use: u32,
    last_use: u32,
}

impl Traces {
    const NONE: Self = Self {
        has_effect: false,
        watches_memory: false,
        breaks: false,
        continues: false,
        first_use: u32::MAX,
        last_use: 0,
    };

    fn of(body: &Body, instr: Instr) -> Self {
        match body.op(instr) {
            Op::If => Self::NONE,
            Op::Jump(Jump::Break) => Self { breaks: true, ..Self::NONE },
            Op::Jump(Jump::Continue) => Self { continues: true, ..Self::NONE },
            op => Self { has_effect: !op.can_eliminate(), watches_memory: watches_memory(body, instr), ..Self::NONE },
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            has_effect: self.has_effect || other.has_effect,
            watches_memory: self.watches_memory || other.watches_memory,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            first_use: self.first_use.min(other.first_use),
            last_use: self.last_use.max(other.last_use),
        }
    }

    /// The traces of a loop with this inside. Never ending is an effect.
    fn looped(self) -> Self {
        let has_effect = self.has_effect || self.watches_memory || !self.breaks;
        Self { has_effect, breaks: false, continues: false, ..self }
    }
}

fn watches_memory(body: &Body, instr: Instr) -> bool {
    if body.can_reorder(instr) {
        return false;
    }
    let Some(intrinsic) = body.op(instr).intrinsic() else { return body.op(instr).imported().is_some() };
    match intrinsic.effect() {
        Effect::Load(Memory::Register | Memory::Scratch | Memory::Parameter | Memory::SystemValue) => false,
        Effect::Load(Memory::Deref) => {
            let pointer = body.sources(instr).next().and_then(|pointer| body.op(pointer).deref());
            !pointer.is_some_and(|pointer| pointer.modes.is(Mode::TEMPORARY))
        }
        effect => matches!(effect, Effect::Load(_)),
    }
}

/// Inner ones first.
fn useless_constructs(body: &Body) -> Vec<Construct> {
    let positions = block_positions(body);
    let mut regions = SecondaryMap::<Region, Traces>::with_default(Traces::NONE);
    let mut useless = Vec::new();
    for block in body.blocks() {
        let mut traces = regions[body.region_of(block)];
        if let Some(construct) = body.construct_before(block) {
            let arms = body[construct].arms().fold(Traces::NONE, |traces, arm| traces.and(regions[arm]));
            let inside = if body[construct].is_loop() { arms.looped() } else { arms };
            let yields_value = body.phis(block).next().is_some()
                || inside.first_use <= positions[body[construct].before()]
                || inside.last_use >= positions[block];
            if !(inside.has_effect || inside.breaks || inside.continues || yields_value) {
                useless.push(construct);
            }
            traces = traces.and(inside);
        }
        for instr in body.instrs_of(block) {
            traces = traces.and(Traces::of(body, instr));
            for used in body.users(instr).filter_map(|user| body.block_of(user)) {
                traces = traces.and(Traces { first_use: positions[used], last_use: positions[used], ..Traces::NONE });
            }
        }
        regions[body.region_of(block)] = traces;
    }
    useless
}
