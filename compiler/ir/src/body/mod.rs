//! The code of one function.
//!
//! Three structures share its arenas, and each has its own file:
//! - `data_flow`: the sources of each instruction and the uses of each value, always in step
//! - `order`: the instructions of each block
//! - `tree`: how blocks nest in ifs and loops, which `surgery` and `copy` edit
//!
//! Edges between blocks are not stored: they follow from the tree and the jumps.

mod copy;
mod data_flow;
mod order;
mod surgery;
mod tree;
mod use_check;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smol_str::SmolStr;

pub use copy::Copier;
pub use data_flow::{Role, Src, SrcData};
pub use order::Cursor;
pub use tree::{Block, BlockData, Construct, ConstructData, ConstructKind, Node, Region};
pub(crate) use use_check::Corruption;

use crate::attribute::Access;
use crate::ops::Intrinsic;
use crate::{Func, Instr, InstrData, Op, Shape, Value, Var};

#[derive(Clone, Debug)]
pub struct Body {
    instrs: PrimaryMap<Instr, InstrNode>,
    srcs: PrimaryMap<Src, data_flow::SrcNode>,
    blocks: PrimaryMap<Block, tree::BlockNode>,
    constructs: PrimaryMap<Construct, ConstructData>,
    regions: PrimaryMap<Region, tree::RegionData>,
    /// The `i` of `%18.i`.
    pub(crate) debug_names: SecondaryMap<Value, SmolStr>,
    pub(crate) is_fragment: bool,
    pub(crate) ambiguity: Option<(u32, SmolStr)>,
    pub(crate) is_structured: bool,
    /// It was read from the `ssa_5` syntax, so messages spell its names that way.
    pub(crate) is_old_syntax: bool,
    /// The declared `function_temp` variables.
    pub locals: Vec<Var>,
    pub preamble: Option<Func>,
}

#[derive(Clone, Debug)]
struct InstrNode {
    data: InstrData,
    flow: data_flow::Links,
    place: order::Links,
}

impl Default for Body {
    /// A function with one empty block.
    fn default() -> Self {
        Self::without_blocks().with_outer_regions()
    }
}

impl Body {
    /// What [`Body::default`] gives, in this body's memory.
    pub(crate) fn emptied(mut self) -> Self {
        self.instrs.clear();
        self.srcs.clear();
        self.blocks.clear();
        self.constructs.clear();
        self.regions.clear();
        let Self { instrs, srcs, blocks, constructs, regions, .. } = self;
        Self { instrs, srcs, blocks, constructs, regions, ..Self::without_blocks() }.with_outer_regions()
    }

    fn without_blocks() -> Self {
        Self {
            instrs: PrimaryMap::new(),
            srcs: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            constructs: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            debug_names: SecondaryMap::new(),
            is_fragment: false,
            ambiguity: None,
            is_structured: true,
            is_old_syntax: false,
            locals: Vec::new(),
            preamble: None,
        }
    }

    /// Adds the root and the end block's region, in the order that `tree` counts on.
    fn with_outer_regions(mut self) -> Self {
        self.new_region();
        self.new_region();
        self
    }

    pub(crate) fn reserve(&mut self, instructions: usize) {
        self.instrs.reserve(instructions);
        self.srcs.reserve(2 * instructions);
    }

    /// Writes to the memory of so many instructions. The body is then good only for being [emptied](Self::emptied).
    pub(crate) fn fault_in(&mut self, instructions: usize) {
        for _ in 0..instructions {
            let instr = self.create_blank();
            self.add_srcs(instr, [instr.into(); 2]);
        }
    }

    /// Whether the text is cut off or has `...`. Then values may be [inputs](Op::Input), any value may be used later,
    /// and jumps and phis may name control flow that isn't here.
    pub fn is_fragment(&self) -> bool {
        self.is_fragment
    }

    /// The line of the first `...`, stray brace or instruction that could not be read.
    pub fn first_unknown_line(&self) -> Option<u32> {
        let is_unknown = |&instr: &Instr| matches!(self.op(instr), Op::Gap) || self.op(instr).is_unread();
        self[self.instrs().find(is_unknown)?].line
    }

    /// Why nothing in this fragment can be rewritten safely, with the line: a name is defined twice, or a size is unknown.
    pub fn ambiguity(&self) -> Option<(u32, &str)> {
        self.ambiguity.as_ref().map(|(line, reason)| (*line, reason.as_str()))
    }

    /// Whether it has ifs and loops, rather than `goto`.
    pub fn is_structured(&self) -> bool {
        self.is_structured
    }

    /// Whether it was read from the `ssa_5` syntax.
    pub fn is_old_syntax(&self) -> bool {
        self.is_old_syntax
    }

    /// One more than the highest instruction id, for sizing side tables.
    pub fn instr_capacity(&self) -> usize {
        self.instrs.len()
    }

    /// One more than the highest block id, for sizing side tables.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// How many instructions Mesa would count.
    pub fn instruction_count(&self) -> usize {
        self.instrs().filter(|&instr| !matches!(self.op(instr), Op::If | Op::Gap)).count()
    }

    pub fn op(&self, instr: Instr) -> &Op {
        &self[instr].op
    }

    pub fn shape(&self, value: Value) -> Shape {
        self[value].def.unwrap_or(Shape::UNKNOWN)
    }

    /// The components of a `load_const`.
    pub fn constant(&self, value: Value) -> Option<&[u64]> {
        if let Op::Const(components) = self.op(value) { Some(components) } else { None }
    }

    /// The size of one element of the register that a `@decl_reg` declares.
    pub fn register_shape(&self, register: Value) -> Option<Shape> {
        let Op::Intrinsic(Intrinsic::decl_reg, indices) = self.op(register) else { return None };
        let (bits, components) = (indices.bit_size().known()?, indices.num_components().known()?);
        Some(Shape::new(bits.try_into().ok()?, components.try_into().ok()?))
    }

    /// How the text names `value`, for messages: `%5`, `ssa_5` or `r0`.
    pub fn value_name(&self, value: Value) -> String {
        // What the `ssa_5` syntax folds into an operand goes by the name of that operand.
        let folded =
            std::iter::successors(Some(value), |&value| self.sources(value).next().filter(|_| self.is_old_syntax));
        let mut names =
            folded.take(4).filter_map(|value| match (self[value].number, self.debug_names[value].as_str()) {
                (Some(number), _) => Some(format!("{}{number}", if self.is_old_syntax { "ssa_" } else { "%" })),
                (None, name) => (!name.is_empty()).then(|| name.into()),
            });
        names.next().unwrap_or_else(|| format!("a new `{}`", self.op(value).name()))
    }

    /// How the text names `block`, for messages: `b5` or `block_5`.
    pub fn block_name(&self, block: crate::Block) -> String {
        let prefix = if self.is_old_syntax { "block_" } else { "b" };
        self[block].number.map_or_else(|| "a block without a label".into(), |number| format!("{prefix}{number}"))
    }

    /// The values that are used but not defined.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.instrs.iter().filter(|(_, node)| matches!(node.data.op, Op::Input)).map(|(value, _)| value)
    }

    /// The function of each call.
    pub fn callees(&self) -> impl Iterator<Item = Func> {
        self.instrs()
            .filter_map(|instr| if let Op::Call { callee, .. } = self.op(instr) { Some(*callee) } else { None })
    }

    /// Whether text that a fragment leaves out may use `value`, so that it has to stay, and stay the same.
    pub fn may_be_used_later(&self, value: Value) -> bool {
        self.is_fragment && self[value].number.is_some()
    }

    /// Whether nothing would notice if `instr` were removed.
    pub fn is_dead(&self, instr: Instr) -> bool {
        !self.has_uses(instr) && self.op(instr).can_eliminate() && !self.may_be_used_later(instr)
    }

    /// Whether the result depends on nothing that an instruction can change, so that a dominating twin can stand in
    /// for it. It may still depend on which invocations are active, as derivatives do, or be unsafe to speculate.
    pub fn can_reorder(&self, instr: Instr) -> bool {
        match self.op(instr) {
            Op::Alu(..) | Op::Const(_) | Op::Undef | Op::Tex(_) | Op::Deref(_) => true,
            op @ Op::Intrinsic(intrinsic, indices) if op.can_eliminate() => {
                let reads_constant_memory = || {
                    let pointer = self.sources(instr).next().and_then(|pointer| self.op(pointer).deref());
                    *intrinsic == Intrinsic::load_deref && pointer.is_some_and(|deref| deref.modes.is_read_only())
                };
                let by_flags =
                    indices.info_of(*intrinsic).map_or_else(|| intrinsic.can_reorder(), |it| it.can_reorder());
                by_flags || indices.promises(Access::REORDERABLE) || reads_constant_memory()
            }
            op => op.imported().is_some_and(crate::Imported::can_reorder),
        }
    }
}

impl Index<Instr> for Body {
    type Output = InstrData;

    fn index(&self, instr: Instr) -> &InstrData {
        &self.instrs[instr].data
    }
}

impl IndexMut<Instr> for Body {
    fn index_mut(&mut self, instr: Instr) -> &mut InstrData {
        &mut self.instrs[instr].data
    }
}
