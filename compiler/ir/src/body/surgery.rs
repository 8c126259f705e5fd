//! Edits to the tree of a structured function.
//!
//! All of them are made of two steps. A split leaves the phis, the label and the id with the front of a block, and
//! gives the rest to a new one. A merge appends a block to the one before it. Both mend the phis that name the block
//! as a predecessor, so a caller mends phis only where it adds or removes an edge.
//!
//! Each step costs as much as the instructions that it moves: to stay linear, split one block from its end backward,
//! and merge forward.

use super::tree::{BlockNode, RegionData};
use crate::{Block, Body, Construct, ConstructData, ConstructKind, Cursor, Instr, InstrData, Node, Op, Region, Value};

impl Body {
    /// Adds an `if` with two empty arms. What followed `cursor` in its block is now in the block after the `if`.
    pub(crate) fn insert_if(&mut self, cursor: Cursor, condition: Value) -> Construct {
        let (before, next) = self.resolve(cursor);
        let after = self.split(before, next);
        let branch = self.create(InstrData::new(Op::If, None), [condition.into()]);
        self.attach(branch, before, None);
        self.put_if_between(before, after)
    }

    /// Likewise, for an empty loop.
    pub(crate) fn insert_loop(&mut self, cursor: Cursor) -> Construct {
        let (before, next) = self.resolve(cursor);
        let after = self.split(before, next);
        self.put_loop_between(before, after)
    }

    /// Swaps the arms of an `if`. The caller inverts the condition.
    pub fn swap_arms(&mut self, construct: Construct) {
        if let ConstructKind::If { then, otherwise } = &mut self.constructs[construct].kind {
            std::mem::swap(then, otherwise);
        }
    }

    /// Replaces a construct by one of its arms, or by nothing, and deletes the rest. The caller has already replaced
    /// the phis at the start of that arm and after the construct, and has emptied what follows an arm that jumps.
    pub fn dissolve(&mut self, construct: Construct, keep: Option<Region>) {
        let (before, after) = (self[construct].before, self[construct].after);
        if let Some(branch) = self.branch(construct) {
            self.remove(branch);
        }
        self[construct].arms().filter(|&arm| Some(arm) != keep).for_each(|arm| self.delete(arm));
        let last = keep.map_or(before, |arm| self.splice(before, arm));
        self.merge(last, after);
    }

    /// Cuts out everything between two cursors in the blocks of one region, to be pasted or deleted. `to` stops short
    /// of a jump, as any cursor does; `None` takes all the rest of the region, with its final jump.
    pub fn cut(&mut self, from: Cursor, to: Option<Cursor>) -> Region {
        let (before, first_instr) = self.resolve(from);
        let outer = self.region_of(before);
        let (mut last, after_instr) = to.map_or((self.last_block(outer), None), |to| self.resolve(to));
        let ends_in_jump = to.is_none() && self.jump(last).is_some();
        let first = self.split(before, first_instr);
        if last == before {
            last = first;
        }
        // An edge that leaves by a jump goes with the jump. One that falls through stays behind.
        let after = if ends_in_jump { self.append_block(last) } else { self.split(last, after_instr) };
        (self.blocks[first].previous, self.blocks[last].next) = (None, None);
        let piece = self.regions.push(RegionData { first, last, owner: None });
        self.adopt(piece, piece);
        self.merge(before, after);
        piece
    }

    /// Puts a piece from [`Body::cut`] or a [`Copier`](crate::Copier) at `cursor`. Its first block has no phis. If it
    /// ends in a jump, nothing may follow `cursor`. Returns the place just after the piece.
    pub fn paste(&mut self, piece: Region, cursor: Cursor) -> Cursor {
        let (before, next) = self.resolve(cursor);
        let first = self.first_block(piece);
        let last = if first == self.last_block(piece) && self.jump(first).is_none() {
            // Without a split, many small pieces go into one long block in linear time.
            while let Some(instr) = self.first_instr(first) {
                self.detach(instr);
                self.attach(instr, before, next);
            }
            self.retarget_phis(first, before);
            before
        } else {
            let after = self.split(before, next);
            let last = self.splice(before, piece);
            self.merge(last, after);
            last
        };
        next.map_or(Cursor::End(last), Cursor::Before)
    }

    /// Cuts out the continue construct of a loop, with its phis.
    pub fn cut_continue_construct(&mut self, construct: Construct) -> Option<Region> {
        let ConstructKind::Loop { continuing, .. } = &mut self.constructs[construct].kind else { return None };
        let piece = continuing.take()?;
        self.regions[piece].owner = None;
        Some(piece)
    }

    /// [Clears](Body::clear) every block of `region`.
    pub fn delete(&mut self, region: Region) {
        self.blocks_in(region).collect::<Vec<_>>().into_iter().for_each(|block| self.clear(block));
    }

    /// Deletes all that follows `block` in its region. A deleted construct no longer follows its `before`.
    pub fn truncate(&mut self, block: Block) {
        let Some(construct) = self.construct_after(block) else { return };
        if let Some(branch) = self.branch(construct) {
            self.remove(branch);
        }
        let region = self.region_of(block);
        let (mut deleted, last) = (block, self.last_block(region));
        while let Some(next) = self.next_block(deleted).filter(|_| deleted != last) {
            self.clear(next);
            self.blocks[deleted].next = None;
            deleted = next;
        }
        (self.blocks[block].next, self.regions[region].last) = (None, block);
    }

    /// [Discards](Body::discard) the instructions of `block`, and [forgets](Body::forget_edges) its edges.
    pub fn clear(&mut self, block: Block) {
        while let Some(instr) = self.first_instr(block) {
            self.discard(instr);
        }
        self.forget_edges(block);
    }

    /// Removes an instruction that may still have uses. They now read an [`Op::Undef`] that is in no block.
    pub fn discard(&mut self, instr: Instr) {
        self.remove(instr);
        self[instr].op = Op::Undef;
    }

    /// Makes the phi sources that come from `block` name the end block, which precedes nothing, until the caller drops
    /// them. Dropping each at once would take quadratic time where a phi has many.
    pub(crate) fn forget_edges(&mut self, block: Block) {
        self.retarget_phis(block, self.end_block());
    }

    /// A region of one empty block, outside the tree.
    pub(crate) fn new_region(&mut self) -> Region {
        let block = self.new_block(self.regions.next_key());
        self.regions.push(RegionData { first: block, last: block, owner: None })
    }

    /// Adds an empty block right after `block`.
    pub(crate) fn append_block(&mut self, block: Block) -> Block {
        let appended = self.new_block(self.region_of(block));
        self.take_over_next(appended, block);
        self.blocks[block].next = Some(Node::Block(appended));
        self.blocks[appended].previous = Some(Node::Block(block));
        appended
    }

    pub(crate) fn put_if_between(&mut self, before: Block, after: Block) -> Construct {
        let kind = ConstructKind::If { then: self.new_region(), otherwise: self.new_region() };
        self.put_between(before, after, kind)
    }

    pub(crate) fn put_loop_between(&mut self, before: Block, after: Block) -> Construct {
        let kind = ConstructKind::Loop { body: self.new_region(), continuing: None };
        self.put_between(before, after, kind)
    }

    /// The second arm of a construct. A loop that has none gets an empty continue construct.
    pub(crate) fn ensure_second_arm(&mut self, construct: Construct) -> Region {
        self[construct].second_arm().unwrap_or_else(|| {
            let arm = self.new_region();
            self.regions[arm].owner = Some(construct);
            self.constructs[construct].kind =
                ConstructKind::Loop { body: self[construct].first_arm(), continuing: Some(arm) };
            arm
        })
    }

    fn put_between(&mut self, before: Block, after: Block, kind: ConstructKind) -> Construct {
        let (hint, divergent, lines) = Default::default();
        let construct = self.constructs.push(ConstructData { kind, before, after, hint, divergent, lines });
        self[construct].arms().for_each(|arm| self.regions[arm].owner = Some(construct));
        self.blocks[before].next = Some(Node::Construct(construct));
        self.blocks[after].previous = Some(Node::Construct(construct));
        construct
    }

    fn new_block(&mut self, region: Region) -> Block {
        let (data, previous, next, first, last, phi_srcs) = Default::default();
        self.blocks.push(BlockNode { data, region, previous, next, first, last, near_last_phi: None.into(), phi_srcs })
    }

    /// Moves `first_moved` and the rest of `front` to a new block after it.
    fn split(&mut self, front: Block, first_moved: Option<Instr>) -> Block {
        let back = self.append_block(front);
        self.move_tail(first_moved, back);
        self.retarget_phis(front, back);
        back
    }

    /// Appends `back` to `front`, which takes its place in the tree.
    fn merge(&mut self, front: Block, back: Block) {
        if self.jump(front).is_some() {
            self.forget_edges(back);
        }
        self.move_tail(self.first_instr(back), front);
        self.take_over_next(front, back);
        self.retarget_phis(back, front);
    }

    /// Appends the contents of `piece` to `front`. Returns the last block, which the caller links to what follows.
    fn splice(&mut self, front: Block, piece: Region) -> Block {
        let (first, last, region) = (self.first_block(piece), self.last_block(piece), self.region_of(front));
        let end_of_region = self.last_block(region);
        self.adopt(piece, region);
        self.merge(front, first);
        self.regions[region].last = end_of_region;
        if first == last { front } else { last }
    }

    /// Makes the blocks that are directly in `piece` belong to `region`.
    fn adopt(&mut self, piece: Region, region: Region) {
        for node in self.nodes(piece).collect::<Vec<_>>() {
            if let Node::Block(block) = node {
                self.blocks[block].region = region;
            }
        }
    }

    /// Makes what follows `old` follow `block`.
    fn take_over_next(&mut self, block: Block, old: Block) {
        self.blocks[block].next = self.blocks[old].next;
        match self.blocks[block].next {
            Some(Node::Construct(next)) => self.constructs[next].before = block,
            Some(Node::Block(next)) => self.blocks[next].previous = Some(Node::Block(block)),
            None => {
                let region = self.region_of(block);
                self.regions[region].last = block;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Copier, Cursor, Source};

    const LOOP: &str = "impl main {
        block b0:
        32 %0 = @load_local_invocation_index () ()
        loop {
            block b1:
            32 %1 = phi b0: %0, b4: %3
            1 %2 = ieq %1, %0
            if %2 {
                block b2:
                break
            } else {
                block b3:
            }
            block b4:
            32 %3 = ineg %1
        }
        block b5:
        32 %4 = phi b2: %1
        block b6:
    }";

    /// The opcodes after `edit`, which must leave the function valid.
    fn edited(edit: impl FnOnce(&mut Body)) -> String {
        let mut shader = Source::parse(LOOP).unwrap().shader().clone();
        edit(shader.bodies_mut().next().unwrap());
        assert!(crate::validate(&shader).is_empty());
        let (_, body) = shader.bodies().next().unwrap();
        body.instrs().skip(1).map(|instr| body.op(instr).name()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn phis_follow_their_edges_through_a_cut_and_a_paste() {
        let opcodes = edited(|body| {
            let header = body.next_block(body.entry()).unwrap();
            let piece = body.cut(Cursor::Start(header), None);
            assert_eq!(body.blocks().count(), 3);
            body.paste(piece, Cursor::End(header));
        });
        assert_eq!(opcodes, "phi ieq if break ineg phi");
    }

    #[test]
    fn a_copy_has_its_own_values_and_blocks() {
        let opcodes = edited(|body| {
            let (piece, _) = Copier::new(body, body.root()).copy(body, &mut Default::default());
            body.paste(piece, Cursor::End(body.entry()));
        });
        assert_eq!(opcodes, "load_local_invocation_index phi ieq if break ineg phi phi ieq if break ineg phi");
    }
}
