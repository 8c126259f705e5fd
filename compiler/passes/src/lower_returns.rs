//! Afterwards no function has a `return`.
//!
//! What follows an `if` moves into the arm that doesn't return. Where the paths are not so simple, it tests a flag.
//! A `return` in a loop sets the flag and breaks.
//!
//! ```text
//! if %0 {                            if %0 {
//!     return                 =>      } else {
//! }                                      @store_ssbo (…)
//! @store_ssbo (…)                    }
//! ```

use cranelift_entity::SecondaryMap;
use nir_ir::{Block, Body, Builder, Construct, Cursor, Instr, Jump, Region, Shape, Value};

use crate::control_flow::{If, ends_region, erase_unreachable, jump_of, remove_jump};
use crate::pass::{Context, Outcome};
use crate::ssa::{Slot, SsaBuilder, repair};

/// On which of the paths that reach a region's end the function has returned.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Returns {
    #[default]
    Never,
    Sometimes,
    Always,
}

struct Lowering {
    returns: SecondaryMap<Region, Returns>,
    /// The flag's values: `false` at the top, then `true` in place of each `return`.
    writes: Vec<Value>,
    /// The branches that test the flag.
    tests: Vec<Instr>,
}

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    Ok(lower(body))
}

pub(crate) fn lower(body: &mut Body) -> bool {
    if returning_blocks(body).is_empty() {
        return false;
    }
    erase_unreachable(body);
    let not_yet = Builder::at(Cursor::Start(body.entry()), body).bool(false);
    let mut lowering = Lowering { returns: SecondaryMap::new(), writes: vec![not_yet], tests: Vec::new() };
    returning_blocks(body).into_iter().for_each(|block| lowering.replace_return(body, block));
    // Backward, so that both the inside of a construct and what follows it are done when its turn comes.
    for construct in body.constructs().collect::<Vec<_>>().into_iter().rev() {
        lowering.skip_rest(body, construct);
    }
    repair(body);
    lowering.connect_flag(body);
    true
}

fn returning_blocks(body: &Body) -> Vec<Block> {
    body.blocks().filter(|&block| jump_of(body, block) == Some(Jump::Return)).collect()
}

impl Lowering {
    fn replace_return(&mut self, body: &mut Body, block: Block) {
        remove_jump(body, block);
        let (region, is_in_loop) = (body.region_of(block), body.innermost_loop(block).is_some());
        if region != body.root() {
            self.returns[region] = Returns::Always;
            let mut builder = Builder::at(Cursor::End(block), body);
            self.writes.push(builder.bool(true));
            if is_in_loop {
                builder.jump(Jump::Break);
            }
        }
    }

    /// Keeps what follows `construct` from running after a `return` in it.
    fn skip_rest(&mut self, body: &mut Body, construct: Construct) {
        let branch = If::new(body, construct);
        let first = self.returns[body[construct].first_arm()];
        let second = branch.map_or(Returns::Never, |branch| self.returns[branch.otherwise]);
        if first.max(second) == Returns::Never {
            return;
        }
        let after = body[construct].after();
        let outer = &mut self.returns[body.region_of(after)];
        *outer = (*outer).max(first.min(second)).max(Returns::Sometimes);

        if body.innermost_loop(after).is_some() {
            if branch.is_none() {
                let [returned, _] = self.test_flag(body, after);
                Builder::at(Cursor::End(returned), body).jump(Jump::Break);
            }
            return;
        }
        match (branch, first, second) {
            _ if ends_region(body, construct) => {}
            (Some(branch), Returns::Always, Returns::Never) => branch.absorb_rest(body, false),
            (Some(branch), Returns::Never, Returns::Always) => branch.absorb_rest(body, true),
            _ => {
                let rest = body.cut(Cursor::Start(after), None);
                let [_, goes_on] = self.test_flag(body, after);
                body.paste(rest, Cursor::End(goes_on));
            }
        }
    }

    /// Adds an `if` at the start of `block`, and returns the blocks of its arms.
    fn test_flag(&mut self, body: &mut Body, block: Block) -> [Block; 2] {
        let arms = Builder::at(Cursor::Start(block), body).if_else(self.writes[0], |_, _| ());
        self.tests.extend(body.last_instr(block));
        arms.map(|(block, ())| block)
    }

    fn connect_flag(self, body: &mut Body) {
        let mut flag = Slot::new(Shape::BOOL);
        self.tests.iter().for_each(|&test| flag.read(body, body.src(test, 0)));
        self.writes.iter().for_each(|&value| flag.write(body, value, value));
        SsaBuilder::new(body).connect(body, flag);
        for value in self.writes {
            if !body.has_uses(value) {
                body.remove(value);
            }
        }
    }
}
