//! A function's control flow in the order that `nir_builder` makes it.

use nir_ir::{Block, Body, Construct};

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Block(Block),
    PushIf(Construct),
    PushElse(Construct),
    PopIf,
    PushLoop(Construct),
    PushContinue,
    PopLoop,
}

pub(crate) fn of(body: &Body) -> Vec<Step> {
    let mut steps = Vec::new();
    for block in body.blocks() {
        steps.push(Step::Block(block));
        let region = body.region_of(block);
        if let Some(next) = body.construct_after(block) {
            steps.push(if body[next].is_loop() { Step::PushLoop(next) } else { Step::PushIf(next) });
        } else if let Some(owner) = body.owner(region).filter(|_| body.last_block(region) == block) {
            let is_last_arm = body[owner].arms().next_back() == Some(region);
            steps.push(match (body[owner].is_loop(), is_last_arm) {
                (false, false) => Step::PushElse(owner),
                (false, true) => Step::PopIf,
                (true, false) => Step::PushContinue,
                (true, true) => Step::PopLoop,
            });
        }
    }
    steps
}
