//! Questions about ifs and loops, and the edits to them that several passes make.
//!
//! An edit that adds or removes edges leaves the phis to [`repair`](crate::ssa::repair), once at the end of the pass.

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Builder, Construct, ConstructKind, Cursor, Jump, Region, SrcData, Value};

/// The most instructions that inlining and unrolling let a shader grow to.
pub(crate) const MAX_INSTRUCTIONS: usize = 500_000;

/// The most `break`s of a loop that passes still merge or remove. Each one rewrites the phis after the loop, and may nest
/// the rest of the loop one level deeper.
pub(crate) const MAX_BREAKS: usize = 256;

/// Every if and loop in the order of their last lines. Edits in this order merge blocks forward, which is cheap.
pub(crate) fn inner_first(body: &Body) -> Vec<Construct> {
    body.blocks().filter_map(|block| body.construct_before(block)).collect()
}

/// The place of each block in the text. What is in a construct lies between its `before` and its `after`.
pub(crate) fn block_positions(body: &Body) -> SecondaryMap<Block, u32> {
    let mut positions = SecondaryMap::with_capacity(body.block_capacity());
    (0..).zip(body.blocks()).for_each(|(position, block)| positions[block] = position);
    positions
}

/// How deep the ifs and loops nest.
pub(crate) fn nesting(body: &Body) -> usize {
    let depths = body.blocks().scan(0, |depth: &mut usize, block| {
        *depth -= usize::from(body.construct_before(block).is_some());
        *depth += usize::from(body.construct_after(block).is_some());
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

pub(crate) fn jump_of(body: &Body, block: Block) -> Option<Jump> {
    body.jump(block).map(|(_, jump)| jump)
}

pub(crate) fn final_jump(body: &Body, region: Region) -> Option<Jump> {
    jump_of(body, body.last_block(region))
}

pub(crate) fn remove_jump(body: &mut Body, block: Block) {
    if let Some((jump, _)) = body.jump(block) {
        body.remove(jump);
    }
}

pub(crate) fn is_empty(body: &Body, region: Region) -> bool {
    let first = body.first_block(region);
    first == body.last_block(region) && body.first_instr(first).is_none()
}

/// Whether nothing but phis follows `construct` in its region.
pub(crate) fn ends_region(body: &Body, construct: Construct) -> bool {
    let after = body[construct].after();
    body.construct_after(after).is_none() && body.last_instr(after).is_none_or(|last| body.op(last).is_phi())
}

/// The constructs that are directly in `region`.
pub(crate) fn children(body: &Body, region: Region) -> Vec<Construct> {
    let first = body.construct_after(body.first_block(region));
    std::iter::successors(first, |&child| body.construct_after(body[child].after())).collect()
}

/// The blocks of a loop that are in no loop inside it.
pub(crate) fn own_blocks(body: &Body, of: Construct) -> impl Iterator<Item = Block> {
    let past_inner_loops = |&block: &Block| match body.construct_after(block) {
        Some(inner) if body[inner].is_loop() => Some(body[inner].after()),
        _ => body.next_block(block),
    };
    let (header, after) = (body.first_block(body[of].first_arm()), body[of].after());
    std::iter::successors(Some(header), past_inner_loops).take_while(move |&block| block != after)
}

/// An `if` that its block leads into, and doesn't jump past.
#[derive(Clone, Copy)]
pub(crate) struct If {
    pub(crate) construct: Construct,
    pub(crate) condition: Value,
    pub(crate) then: Region,
    pub(crate) otherwise: Region,
}

impl If {
    pub(crate) fn new(body: &Body, construct: Construct) -> Option<Self> {
        let ConstructKind::If { then, otherwise } = body[construct].kind() else { return None };
        let condition = body.condition(construct)?;
        body.jump(body[construct].before()).is_none().then_some(Self { construct, condition, then, otherwise })
    }

    pub(crate) fn after_block(body: &Body, block: Block) -> Option<Self> {
        Self::new(body, body.construct_after(block)?)
    }

    /// The arm that runs if the condition has that value.
    pub(crate) fn arm(self, taken: bool) -> Region {
        if taken { self.then } else { self.otherwise }
    }

    /// The value of the condition that leads to an arm that ends in `jump`.
    pub(crate) fn side_ending_in(self, body: &Body, jump: Jump) -> Option<bool> {
        [true, false].into_iter().find(|&side| final_jump(body, self.arm(side)) == Some(jump))
    }

    pub(crate) fn set_condition(self, body: &mut Body, condition: Value) {
        if let Some(branch) = body.branch(self.construct) {
            body.set_srcs(branch, [condition.into()]);
        }
    }

    /// Replaces the `if` by one of its arms.
    pub(crate) fn fold(self, body: &mut Body, taken: bool) {
        replace_by_arm(body, self.construct, self.arm(taken));
    }

    /// Moves the rest of the region to the end of the only arm that leads to it.
    pub(crate) fn absorb_rest(self, body: &mut Body, side: bool) {
        let (last, after) = (body.last_block(self.arm(side)), body[self.construct].after());
        forward_phis(body, after, last);
        let rest = body.cut(Cursor::Start(after), None);
        body.paste(rest, Cursor::End(last));
    }

    /// Replaces the `jump` at the end of an arm by one at the end of the region, moving what lies between into the
    /// other arm. That arm or the region ends in a jump. `target` is where `jump` leads.
    pub(crate) fn postpone_jump(self, body: &mut Body, jump: Jump, target: Block) {
        if let Some(open) = [true, false].into_iter().find(|&side| final_jump(body, self.arm(side)).is_none()) {
            self.absorb_rest(body, open);
        }
        let after = body[self.construct].after();
        let ends = [self.then, self.otherwise].map(|arm| body.last_block(arm));
        let joined: Vec<Block> = ends.into_iter().filter(|&end| jump_of(body, end) == Some(jump)).collect();
        body.clear(after);
        body.truncate(after);
        for phi in body.phis(target).collect::<Vec<_>>() {
            let incoming: Vec<_> = body.incoming(phi).filter(|(from, _)| joined.contains(from)).collect();
            let value = match incoming[..] {
                [] => continue,
                [(_, first), ..] if incoming.iter().all(|&(_, value)| value == first) => first,
                _ => {
                    let shape = body.shape(phi);
                    Builder::at(Cursor::Start(after), body).phi(shape, incoming)
                }
            };
            body.edit_srcs(phi, |srcs| {
                srcs.retain(|src| src.predecessor().is_some_and(|from| !joined.contains(&from)));
                srcs.push(SrcData::phi(after, value));
            });
        }
        joined.into_iter().for_each(|end| remove_jump(body, end));
        Builder::at(Cursor::End(after), body).jump(jump);
    }
}

/// A loop without a continue construct, and its edges. Unreachable blocks have edges too.
pub(crate) struct Loop {
    pub(crate) construct: Construct,
    pub(crate) region: Region,
    pub(crate) header: Block,
    /// The blocks that lead back to the header.
    pub(crate) latches: Vec<Block>,
    pub(crate) breaks: Vec<Block>,
}

impl Loop {
    pub(crate) fn new(body: &Body, construct: Construct) -> Option<Self> {
        let ConstructKind::Loop { body: region, continuing: None } = body[construct].kind() else { return None };
        let before = body[construct].before();
        // An edit earlier in the pass may have deleted it.
        if body.construct_after(before) != Some(construct) || body.jump(before).is_some() {
            return None;
        }
        let (header, last) = (body.first_block(region), body.last_block(region));
        let (mut latches, mut breaks) = (Vec::new(), Vec::new());
        for block in own_blocks(body, construct) {
            match jump_of(body, block) {
                Some(Jump::Break) => breaks.push(block),
                Some(Jump::Continue) => latches.push(block),
                None if block == last => latches.push(block),
                _ => {}
            }
        }
        Some(Self { construct, region, header, latches, breaks })
    }
}

/// Replaces an `if` by the arm that runs, or a loop without `break` and `continue` by one iteration.
pub fn replace_by_arm(body: &mut Body, construct: Construct, arm: Region) {
    let after = body[construct].after();
    forward_phis(body, body.first_block(arm), body[construct].before());
    if final_jump(body, arm).is_some() {
        body.clear(after);
        body.truncate(after);
    } else {
        forward_phis(body, after, body.last_block(arm));
    }
    body.dissolve(construct, Some(arm));
}

/// Replaces the phis of `block` by what they take from `predecessor`.
pub fn forward_phis(body: &mut Body, block: Block, predecessor: Block) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        if let Some(value) = body.incoming_from(phi, predecessor) {
            body.replace_uses(phi, value);
        }
        body.discard(phi);
    }
}

/// Leaves no unreachable code but the empty block that has to end a region. Returns whether there was any.
pub fn erase_unreachable(body: &mut Body) -> bool {
    let dominance = Dominance::new(&Cfg::new(body));
    let mut progress = false;
    let mut next = Some(body.entry());
    while let Some(block) = next {
        let is_dead = !dominance.is_reachable(block);
        if is_dead && body.first_instr(block).is_some() {
            body.clear(block);
            progress = true;
        }
        if body.construct_after(block).is_some() && (is_dead || body.jump(block).is_some()) {
            body.truncate(block);
            progress = true;
        }
        next = body.next_block(block);
    }
    progress
}
