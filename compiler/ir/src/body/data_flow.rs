//! Sources and use lists.
//!
//! Invariant: each source of an instruction that has not been removed is in exactly one use list, that of the value
//! it reads. An instruction's sources are neighbours in one arena, and a use list is linked through them.

use std::ops::Index;

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use super::InstrNode;
use crate::ops::TexSource;
use crate::{Block, Body, DerefKind, Instr, InstrData, Op, Operand, Swizzle, Value, Var};

/// One source of one instruction, and so one use of a value: `body[src]`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Src(u32);
entity_impl!(Src, "src");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SrcData {
    pub value: Value,
    pub role: Role,
}

/// What a source has besides its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    Alu(Swizzle),
    /// The predecessor that the value comes from.
    Phi(Block),
    Tex(TexSource),
}

impl SrcData {
    pub fn phi(predecessor: Block, value: Value) -> Self {
        Self { value, role: Role::Phi(predecessor) }
    }

    pub fn predecessor(self) -> Option<Block> {
        if let Role::Phi(block) = self.role { Some(block) } else { None }
    }
}

impl From<Value> for SrcData {
    fn from(value: Value) -> Self {
        Self { value, role: Role::Plain }
    }
}

impl From<Operand> for SrcData {
    fn from(operand: Operand) -> Self {
        Self { value: operand.value, role: Role::Alu(operand.swizzle) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct SrcNode {
    pub(super) data: SrcData,
    pub(super) user: Instr,
    pub(super) previous_use: PackedOption<Src>,
    pub(super) next_use: PackedOption<Src>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    srcs: std::ops::Range<u32>,
    pub(super) first_use: PackedOption<Src>,
}

impl Index<Src> for Body {
    type Output = SrcData;

    fn index(&self, src: Src) -> &SrcData {
        &self.srcs[src].data
    }
}

impl Body {
    /// Makes an instruction that is in no block yet.
    #[inline(always)]
    pub(crate) fn create(&mut self, data: InstrData, srcs: impl IntoIterator<Item = SrcData>) -> Instr {
        let instr = self.instrs.push(InstrNode { data, flow: Links::default(), place: Default::default() });
        self.add_srcs(instr, srcs);
        instr
    }

    /// Makes an [`Op::Input`] to fill in. An instruction that is built first and then moved here stalls the processor.
    #[inline(always)]
    pub(crate) fn create_blank(&mut self) -> Instr {
        self.create(InstrData::new(Op::Input, None), [])
    }

    pub fn srcs(&self, instr: Instr) -> impl DoubleEndedIterator<Item = Src> + ExactSizeIterator + Clone + use<> {
        self.instrs[instr].flow.srcs.clone().map(Src)
    }

    /// The values that `instr` reads, in order.
    pub fn sources(&self, instr: Instr) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        self.srcs(instr).map(|src| self[src].value)
    }

    /// The source at `index`. Validation has checked the count of every known opcode, so a pass may count on it.
    pub fn src(&self, instr: Instr, index: usize) -> Src {
        self.srcs(instr).nth(index).expect("a valid instruction has the sources of its signature")
    }

    pub fn source(&self, instr: Instr, index: usize) -> Value {
        self[self.src(instr, index)].value
    }

    /// What `src` reads: all of its value, unless it has a swizzle.
    #[inline]
    pub fn read_by(&self, src: Src) -> Operand {
        match self[src] {
            SrcData { value, role: Role::Alu(swizzle) } => Operand { value, swizzle },
            SrcData { value, .. } => self.whole(value),
        }
    }

    pub fn operand(&self, instr: Instr, index: usize) -> Operand {
        self.read_by(self.src(instr, index))
    }

    pub fn operands(&self, instr: Instr) -> impl DoubleEndedIterator<Item = Operand> + ExactSizeIterator + Clone {
        self.srcs(instr).map(|src| self.read_by(src))
    }

    /// All of a value, as an operand.
    #[inline]
    pub fn whole(&self, value: Value) -> Operand {
        Operand { value, swizzle: Swizzle::identity(self.shape(value).components) }
    }

    /// The lanes of an operand that reads a `load_const`.
    pub fn constant_lanes(&self, operand: Operand) -> Option<crate::Constant> {
        let components = self.constant(operand.value)?;
        operand.swizzle.iter().map(|component| components.get(usize::from(component)).copied()).collect()
    }

    /// Each predecessor of a phi, with the value that comes from it.
    pub fn incoming(&self, phi: Instr) -> impl Iterator<Item = (Block, Value)> + Clone {
        self.srcs(phi).filter_map(|src| Some((self[src].predecessor()?, self[src].value)))
    }

    pub fn incoming_from(&self, phi: Instr, predecessor: Block) -> Option<Value> {
        self.incoming(phi).find_map(|(block, value)| (block == predecessor).then_some(value))
    }

    pub fn tex_source(&self, tex: Instr, role: TexSource) -> Option<Value> {
        self.srcs(tex).find(|&src| self[src].role == Role::Tex(role)).map(|src| self[src].value)
    }

    /// The variable at which a chain of derefs starts, through any casts.
    pub fn root_variable(&self, mut pointer: Value) -> Option<Var> {
        loop {
            match self.op(pointer).deref()?.kind {
                DerefKind::Var(var) => return Some(var),
                _ => pointer = self.sources(pointer).next()?,
            }
        }
    }

    /// The uses of `value`, in no particular order.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Src> + Clone {
        std::iter::successors(self.instrs[value].flow.first_use.expand(), |&src| self.srcs[src].next_use.expand())
    }

    /// The instruction of each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Instr> + Clone {
        self.uses(value).map(|src| self.user(src))
    }

    pub fn has_uses(&self, value: Value) -> bool {
        self.instrs[value].flow.first_use.is_some()
    }

    /// The use of a value that has exactly one.
    pub fn only_use(&self, value: Value) -> Option<Src> {
        self.instrs[value].flow.first_use.expand().filter(|&src| self.srcs[src].next_use.is_none())
    }

    pub fn user(&self, src: Src) -> Instr {
        self.srcs[src].user
    }

    /// Which of its instruction's sources `src` is.
    pub fn src_index(&self, src: Src) -> usize {
        (src.0 - self.instrs[self.user(src)].flow.srcs.start) as usize
    }

    /// The block in which `src` is read. A phi reads at the end of the predecessor.
    pub fn use_block(&self, src: Src) -> Option<Block> {
        self[src].predecessor().or_else(|| self.block_of(self.user(src)))
    }

    pub fn set_src(&mut self, src: Src, data: SrcData) {
        self.unlink(src);
        self.srcs[src] = self.link(src, data, self.user(src));
    }

    /// Makes `src` read `value`, in the same role.
    pub fn set_value(&mut self, src: Src, value: Value) {
        self.set_src(src, SrcData { value, ..self[src] });
    }

    /// Replaces all the sources of `instr`. Its old [`Src`] ids mean nothing afterwards.
    pub fn set_srcs(&mut self, instr: Instr, srcs: impl IntoIterator<Item = SrcData>) {
        self.srcs(instr).for_each(|src| self.unlink(src));
        self.add_srcs(instr, srcs);
    }

    /// Gives sources to an instruction that has none.
    #[inline(always)]
    pub(crate) fn add_srcs(&mut self, instr: Instr, srcs: impl IntoIterator<Item = SrcData>) {
        let start = self.srcs.next_key().0;
        self.instrs[instr].flow.srcs = start..start;
        srcs.into_iter().for_each(|data| self.push_src(instr, data));
    }

    /// Gives one more source to the instruction that was the last to get any.
    #[inline(always)]
    pub(crate) fn push_src(&mut self, instr: Instr, data: SrcData) {
        debug_assert_eq!(self.instrs[instr].flow.srcs.end, self.srcs.next_key().0);
        let node = self.link(self.srcs.next_key(), data, instr);
        self.instrs[instr].flow.srcs.end = self.srcs.push(node).0 + 1;
    }

    /// Edits the list of sources, as when a phi gains or loses a predecessor.
    pub fn edit_srcs(&mut self, instr: Instr, edit: impl FnOnce(&mut Vec<SrcData>)) {
        let mut srcs = self.srcs(instr).map(|src| self[src]).collect();
        edit(&mut srcs);
        self.set_srcs(instr, srcs);
    }

    /// Makes every use of `old` read `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        while let Some(src) = self.instrs[old].flow.first_use.expand().filter(|_| old != new) {
            self.set_value(src, new);
        }
    }

    /// Moves the sources of `instr`, which are first in their use lists, to where reading the whole text would put them:
    /// behind those of phis and of later lines. What a pass makes may depend on that order.
    pub(crate) fn order_uses_as_read(&mut self, instr: Instr) {
        for src in self.srcs(instr) {
            let is_linked_later = |&other: &Src| {
                let user = self.user(other);
                self.op(user).is_phi() || self[user].line > self[instr].line
            };
            let following = self.uses(self[src].value).skip_while(|&other| other != src).skip(1);
            let Some(previous) = following.take_while(is_linked_later).last() else { continue };
            self.unlink(src);
            let next_use = std::mem::replace(&mut self.srcs[previous].next_use, src.into());
            if let Some(next) = next_use.expand() {
                self.srcs[next].previous_use = src.into();
            }
            (self.srcs[src].previous_use, self.srcs[src].next_use) = (previous.into(), next_use);
        }
    }

    /// Puts `src` first in the use list of its value, and returns what to store as `src`.
    #[inline(always)]
    fn link(&mut self, src: Src, data: SrcData, user: Instr) -> SrcNode {
        let next_use = std::mem::replace(&mut self.instrs[data.value].flow.first_use, src.into());
        if let Some(next) = next_use.expand() {
            self.srcs[next].previous_use = src.into();
        }
        if let Role::Phi(predecessor) = data.role {
            self.blocks[predecessor].phi_srcs.push(src);
        }
        SrcNode { data, user, previous_use: None.into(), next_use }
    }

    fn unlink(&mut self, src: Src) {
        let SrcNode { data, previous_use, next_use, .. } = self.srcs[src];
        match previous_use.expand() {
            Some(previous) => self.srcs[previous].next_use = next_use,
            None => self.instrs[data.value].flow.first_use = next_use,
        }
        if let Some(next) = next_use.expand() {
            self.srcs[next].previous_use = previous_use;
        }
    }

    /// Makes every phi that names `old` as a predecessor name `new`.
    pub fn retarget_phis(&mut self, old: Block, new: Block) {
        for src in std::mem::take(&mut self.blocks[old].phi_srcs) {
            if self[src].role == Role::Phi(old) {
                self.srcs[src].data.role = Role::Phi(new);
                self.blocks[new].phi_srcs.push(src);
            }
        }
    }
}
