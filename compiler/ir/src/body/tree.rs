//! How blocks nest in ifs and loops.
//!
//! Invariant: a region starts and ends with a block, and a construct has a block on each side. Two blocks are
//! neighbours only in a function with `goto`, and after an [`Op::Gap`].
//!
//! ```text
//! block b0:            the construct's `before`; it ends with an `Op::If`
//! if %1 {
//!     block b1:        the first arm, a region
//! } else {
//!     block b2:        the second arm
//! }
//! block b3:            the construct's `after`
//! ```

use std::ops::{Index, IndexMut};

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use crate::attribute::{Attribute, LoopControl, SelectionControl};
use crate::{Body, Instr, Jump, Op, Src, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An `if` or a `loop`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Construct(u32);
entity_impl!(Construct, "construct");

/// A run of blocks and constructs: a whole function, an arm of a construct, or a piece that was cut out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Block(Block),
    Construct(Construct),
}

/// The editable facts of a block: `body[block]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// The `5` of `b5`. The printer numbers the blocks that have none.
    pub number: Option<u32>,
    /// The `div` or `con` mark.
    pub divergent: Option<bool>,
    /// The line of its label, counting from 0.
    pub line: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct BlockNode {
    pub(super) data: BlockData,
    pub(super) region: Region,
    pub(super) previous: Option<Node>,
    pub(super) next: Option<Node>,
    pub(super) first: PackedOption<Instr>,
    pub(super) last: PackedOption<Instr>,
    /// An instruction of this block from which the end of the phis is a short walk, however many there are.
    pub(super) near_last_phi: PackedOption<Instr>,
    /// The phi sources that name this block, and some that did once. It lets an edit mend phis without knowing edges.
    pub(super) phi_srcs: SmallVec<[Src; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    If { then: Region, otherwise: Region },
    Loop { body: Region, continuing: Option<Region> },
}

/// `body[construct]`.
#[derive(Clone, Debug)]
#[allow(clippy::disallowed_fields)]
pub struct ConstructData {
    pub(super) kind: ConstructKind,
    pub(super) before: Block,
    pub(super) after: Block,
    /// The comment on its first line: `flatten`, `don't flatten`, `divergent always taken`.
    pub hint: SmolStr,
    /// The `div` or `con` mark of a loop.
    pub divergent: Option<bool>,
    /// The lines that open it, part its arms and close it, counting from 0.
    pub lines: [Option<u32>; 3],
}

impl ConstructData {
    /// What the comment of an `if` asks of the compiler, if it is one that Mesa prints.
    #[allow(clippy::disallowed_fields)]
    pub fn control(&self) -> Option<SelectionControl> {
        SelectionControl::decode(&self.hint)
    }

    /// Likewise for a loop.
    #[allow(clippy::disallowed_fields)]
    pub fn loop_control(&self) -> Option<LoopControl> {
        LoopControl::decode(&self.hint)
    }

    #[allow(clippy::disallowed_fields)]
    pub(super) fn copy_text_of(&mut self, original: &Self) {
        (self.hint, self.lines) = (original.hint.clone(), original.lines);
    }

    pub fn kind(&self) -> ConstructKind {
        self.kind
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, ConstructKind::Loop { .. })
    }

    pub fn before(&self) -> Block {
        self.before
    }

    pub fn after(&self) -> Block {
        self.after
    }

    /// The `then` arm, or the loop's body.
    pub fn first_arm(&self) -> Region {
        let (ConstructKind::If { then: arm, .. } | ConstructKind::Loop { body: arm, .. }) = self.kind;
        arm
    }

    /// The `else` arm, or the loop's continue construct.
    pub(crate) fn second_arm(&self) -> Option<Region> {
        match self.kind {
            ConstructKind::If { otherwise, .. } => Some(otherwise),
            ConstructKind::Loop { continuing, .. } => continuing,
        }
    }

    pub fn arms(&self) -> impl DoubleEndedIterator<Item = Region> + use<> {
        std::iter::once(self.first_arm()).chain(self.second_arm())
    }
}

#[derive(Clone, Debug)]
pub(super) struct RegionData {
    pub(super) first: Block,
    pub(super) last: Block,
    pub(super) owner: Option<Construct>,
}

impl Body {
    /// The function's outermost region.
    pub fn root(&self) -> Region {
        Region(0)
    }

    pub fn entry(&self) -> Block {
        self.first_block(self.root())
    }

    /// The empty block that `return` goes to. It is outside the root.
    pub fn end_block(&self) -> Block {
        self.first_block(Region(1))
    }

    pub fn first_block(&self, region: Region) -> Block {
        self.regions[region].first
    }

    pub fn last_block(&self, region: Region) -> Block {
        self.regions[region].last
    }

    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region
    }

    /// The construct that `region` is an arm of.
    pub fn owner(&self, region: Region) -> Option<Construct> {
        self.regions[region].owner
    }

    /// The constructs around `block`, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Construct> + Clone {
        let parent = |block| self.owner(self.region_of(block));
        std::iter::successors(parent(block), move |&construct| parent(self[construct].before))
    }

    pub fn innermost_loop(&self, block: Block) -> Option<Construct> {
        self.enclosing(block).find(|&construct| self[construct].is_loop())
    }

    pub fn loop_depth(&self, block: Block) -> usize {
        self.enclosing(block).filter(|&construct| self[construct].is_loop()).count()
    }

    pub fn construct_after(&self, block: Block) -> Option<Construct> {
        if let Some(Node::Construct(construct)) = self.blocks[block].next { Some(construct) } else { None }
    }

    pub fn construct_before(&self, block: Block) -> Option<Construct> {
        if let Some(Node::Construct(construct)) = self.blocks[block].previous { Some(construct) } else { None }
    }

    /// The [`Op::If`] that holds the condition of an `if`.
    pub fn branch(&self, construct: Construct) -> Option<Instr> {
        self.last_instr(self[construct].before).filter(|&instr| matches!(self.op(instr), Op::If))
    }

    pub fn condition(&self, construct: Construct) -> Option<Value> {
        self.sources(self.branch(construct)?).next()
    }

    /// The blocks and constructs that are directly in `region`.
    pub(crate) fn nodes(&self, region: Region) -> impl Iterator<Item = Node> + Clone {
        std::iter::successors(Some(Node::Block(self.first_block(region))), |&node| match node {
            Node::Block(block) => self.blocks[block].next,
            Node::Construct(construct) => Some(Node::Block(self[construct].after)),
        })
    }

    /// Every block but the end block, in the order of the text.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        self.blocks_in(self.root())
    }

    /// Every block that there has been, in the tree or not.
    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.keys()
    }

    /// The blocks of `region` at any depth, in the order of the text.
    pub fn blocks_in(&self, region: Region) -> impl Iterator<Item = Block> + Clone {
        let last = self.last_block(region);
        std::iter::successors(Some(self.first_block(region)), move |&block| {
            self.next_block(block).filter(|_| block != last)
        })
    }

    /// Every if and loop, in the order of their first lines.
    pub fn constructs(&self) -> impl Iterator<Item = Construct> + Clone {
        self.blocks().filter_map(|block| self.construct_after(block))
    }

    /// The next block in the text.
    pub fn next_block(&self, block: Block) -> Option<Block> {
        match self.blocks[block].next {
            Some(Node::Block(next)) => Some(next),
            Some(Node::Construct(construct)) => Some(self.first_block(self[construct].first_arm())),
            None => {
                let region = self.region_of(block);
                let construct = &self[self.owner(region)?];
                let second_arm = construct.second_arm().filter(|&arm| arm != region);
                Some(second_arm.map_or(construct.after, |arm| self.first_block(arm)))
            }
        }
    }

    /// Where control goes from `block`: for a branch, first where it goes if the condition is true.
    pub fn successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        let continue_target = |of: Construct| self.first_block(self[of].second_arm().unwrap_or(self[of].first_arm()));
        if let Some((_, jump)) = self.jump(block) {
            return match jump {
                Jump::Break => self.innermost_loop(block).map(|of| self[of].after).into_iter().collect(),
                Jump::Continue => self.innermost_loop(block).map(continue_target).into_iter().collect(),
                Jump::Return | Jump::Halt | Jump::Abort => smallvec![self.end_block()],
                Jump::Goto(target) => smallvec![target],
                Jump::GotoIf(then, otherwise) => smallvec![then, otherwise],
            };
        }
        let region = self.region_of(block);
        match (self.blocks[block].next, self.owner(region)) {
            _ if self.ends_in_gap(block) => smallvec![],
            (Some(Node::Block(next)), _) => smallvec![next],
            (Some(Node::Construct(next)), _) => match self[next].kind {
                ConstructKind::If { then, otherwise } => smallvec![self.first_block(then), self.first_block(otherwise)],
                ConstructKind::Loop { body, .. } => smallvec![self.first_block(body)],
            },
            (None, Some(owner)) => match self[owner].kind {
                ConstructKind::If { .. } => smallvec![self[owner].after],
                ConstructKind::Loop { body, .. } if body == region => smallvec![continue_target(owner)],
                ConstructKind::Loop { body, .. } => smallvec![self.first_block(body)],
            },
            (None, None) if region == self.root() => smallvec![self.end_block()],
            (None, None) => smallvec![],
        }
    }

    /// The successors as a `succs:` comment has them: after a `goto`, the way of a false condition is first.
    pub(crate) fn listed_successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        match self.jump(block) {
            Some((_, Jump::GotoIf(then, otherwise))) => smallvec![otherwise, then],
            _ => self.successors(block),
        }
    }

    pub(crate) fn ends_in_gap(&self, block: Block) -> bool {
        self.last_instr(block).is_some_and(|last| matches!(self.op(last), Op::Gap))
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block].data
    }
}

impl IndexMut<Block> for Body {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block].data
    }
}

impl Index<Construct> for Body {
    type Output = ConstructData;

    fn index(&self, construct: Construct) -> &ConstructData {
        &self.constructs[construct]
    }
}

impl IndexMut<Construct> for Body {
    fn index_mut(&mut self, construct: Construct) -> &mut ConstructData {
        &mut self.constructs[construct]
    }
}
