//! The order of instructions in a block: phis, then the rest, then at most a jump and an [`Op::If`].

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;

use crate::{Block, Body, Instr, Jump, Op};

/// A place between instructions. It is never among a block's phis, nor after its jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    Before(Instr),
    After(Instr),
    /// After the phis.
    Start(Block),
    /// Before the jump or the condition of the next `if`.
    End(Block),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    block: PackedOption<Block>,
    previous: PackedOption<Instr>,
    next: PackedOption<Instr>,
}

impl Body {
    /// Every instruction, in the order of the text. Collect them to edit while walking.
    pub fn instrs(&self) -> impl Iterator<Item = Instr> + Clone {
        self.blocks().flat_map(|block| self.instrs_of(block))
    }

    pub fn instrs_of(&self, block: Block) -> impl Iterator<Item = Instr> + Clone {
        successors(self.first_instr(block), |&instr| self.next_instr(instr))
    }

    pub fn instrs_backward(&self, block: Block) -> impl Iterator<Item = Instr> + Clone {
        successors(self.last_instr(block), |&instr| self.previous_instr(instr))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Instr> + Clone {
        self.instrs_of(block).take_while(|&instr| self.op(instr).is_phi())
    }

    pub fn first_instr(&self, block: Block) -> Option<Instr> {
        self.blocks[block].first.expand()
    }

    pub fn last_instr(&self, block: Block) -> Option<Instr> {
        self.blocks[block].last.expand()
    }

    pub fn next_instr(&self, instr: Instr) -> Option<Instr> {
        self.instrs[instr].place.next.expand()
    }

    pub fn previous_instr(&self, instr: Instr) -> Option<Instr> {
        self.instrs[instr].place.previous.expand()
    }

    /// `None` for an input, and for an instruction that was removed.
    pub fn block_of(&self, instr: Instr) -> Option<Block> {
        self.instrs[instr].place.block.expand()
    }

    /// The jump that ends `block`.
    pub fn jump(&self, block: Block) -> Option<(Instr, Jump)> {
        let last = self.instrs_backward(block).find(|&instr| !matches!(self.op(instr), Op::If))?;
        if let Op::Jump(jump) = self.op(last) { Some((last, *jump)) } else { None }
    }

    /// Puts `instr` at `cursor`, taking it from where it was. A phi goes after the other phis of that block.
    pub fn place(&mut self, instr: Instr, cursor: Cursor) {
        let (mut block, mut next) = self.resolve(cursor);
        if self.op(instr).is_phi() {
            (block, next) = self.resolve(Cursor::Start(block));
        }
        if next != Some(instr) {
            self.detach(instr);
            self.attach(instr, block, next);
        }
    }

    /// Takes `instr` out of its block and drops its sources. Any uses of it must go before the next validation.
    pub fn remove(&mut self, instr: Instr) {
        self.detach(instr);
        self.set_srcs(instr, []);
    }

    /// The block of `cursor`, and the instruction that follows it.
    pub(crate) fn resolve(&self, cursor: Cursor) -> (Block, Option<Instr>) {
        let block_of = |instr| self.block_of(instr).expect("a cursor is at an instruction that is in a block");
        match cursor {
            Cursor::Before(instr) | Cursor::After(instr) if self.op(instr).is_phi() => {
                self.resolve(Cursor::Start(block_of(instr)))
            }
            Cursor::Before(instr) | Cursor::After(instr) if self.op(instr).ends_block() => {
                self.resolve(Cursor::End(block_of(instr)))
            }
            Cursor::Before(instr) => (block_of(instr), Some(instr)),
            Cursor::After(instr) => (block_of(instr), self.next_instr(instr)),
            Cursor::Start(block) => (block, self.after_phis(block)),
            Cursor::End(block) => (block, self.instrs_backward(block).take_while(|&i| self.op(i).ends_block()).last()),
        }
    }

    fn after_phis(&self, block: Block) -> Option<Instr> {
        let mut backward = successors(self.blocks[block].near_last_phi.expand(), |&instr| self.previous_instr(instr));
        let start = backward.find(|&instr| self.op(instr).is_phi()).or(self.first_instr(block));
        successors(start, |&instr| self.next_instr(instr)).find(|&instr| !self.op(instr).is_phi())
    }

    /// Puts an instruction that is in no block before `next`, or last.
    #[inline(always)]
    pub(crate) fn attach(&mut self, instr: Instr, block: Block, next: Option<Instr>) {
        let previous = match next {
            Some(next) => std::mem::replace(&mut self.instrs[next].place.previous, instr.into()),
            None => std::mem::replace(&mut self.blocks[block].last, instr.into()),
        };
        match previous.expand() {
            Some(previous) => self.instrs[previous].place.next = instr.into(),
            None => self.blocks[block].first = instr.into(),
        }
        self.instrs[instr].place = Links { block: block.into(), previous, next: next.into() };
        if self.op(instr).is_phi() {
            self.blocks[block].near_last_phi = instr.into();
        }
    }

    pub(crate) fn detach(&mut self, instr: Instr) {
        let Links { block, previous, next } = std::mem::take(&mut self.instrs[instr].place);
        let Some(block) = block.expand() else { return };
        if self.blocks[block].near_last_phi.expand() == Some(instr) {
            self.blocks[block].near_last_phi = previous.expand().filter(|&previous| self.op(previous).is_phi()).into();
        }
        match previous.expand() {
            Some(previous) => self.instrs[previous].place.next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.instrs[next].place.previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Moves `first` and all that follows it in its block to the very end of `block`.
    pub(super) fn move_tail(&mut self, first: Option<Instr>, block: Block) {
        let mut moving = first;
        while let Some(instr) = moving {
            moving = self.next_instr(instr);
            self.detach(instr);
            self.attach(instr, block, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Builder, Cursor, Shape};

    #[test]
    fn the_start_of_a_block_stays_after_its_phis_as_they_come_and_go() {
        let (mut body, mut random) = (Body::default(), fastrand::Rng::with_seed(0));
        let (block, shape) = (body.entry(), Shape::scalar(32));
        for _ in 0..500 {
            let instrs: Vec<_> = body.instrs_of(block).collect();
            match (random.u8(..5), random.choice(&instrs)) {
                (0 | 1, Some(&instr)) => body.remove(instr),
                (2, Some(&instr)) => body.place(instr, Cursor::Start(block)),
                (3, _) => _ = Builder::at(Cursor::Start(block), &mut body).undef(shape),
                _ => _ = Builder::at(Cursor::Start(block), &mut body).phi(shape, []),
            }
            let mut rest = body.instrs_of(block).skip_while(|&instr| body.op(instr).is_phi());
            assert_eq!(body.after_phis(block), rest.next());
            assert!(!rest.any(|instr| body.op(instr).is_phi()));
        }
    }
}
