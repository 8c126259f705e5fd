//! What one thread computed in one run, scalar by scalar, and from what.
//!
//! A `mov`, a `vec`, a phi, a select, a store and a load of what the thread stored are *copies*. Passes add and remove
//! them freely, so two histories are compared by the [roots](History::root) that the copies lead back to.

use std::ops::Index;

use nir_ir::ops::AluOp;
use nir_ir::{Body, Func, Instr, Jump, Op, Shader, Shape, Value};
use smallvec::SmallVec;

use super::row::Row;

/// A node's place in its history, which is the order in which they were computed.
pub(super) type Id = usize;
pub(super) type Ids = SmallVec<[Id; 3]>;

/// One component of one execution of an instruction.
pub(in crate::equiv) struct Node {
    pub func: Func,
    pub instr: Instr,
    pub component: u8,
    /// How often the thread had run the instruction before.
    pub occurrence: u32,
    /// For a store it is the data, and for a branch the condition.
    pub row: Row,
    /// What it is computed from. A copy has what chose its source: an address, or a select's three operands.
    pub operands: Ids,
    /// What it is a copy of.
    pub source: Option<Id>,
    /// The latest branch before it.
    pub branch: Option<Id>,
    /// The other thread that stored what it loads.
    pub writer: Option<u64>,
    /// The same for values that are computed by the same instructions from the same inputs, whatever the copies.
    pub formula: u64,
    pub(super) root: Id,
}

pub(in crate::equiv) struct History<'a> {
    pub shader: &'a Shader,
    pub thread: u64,
    pub nodes: Vec<Node>,
    pub is_cut_off: bool,
}

impl<'a> History<'a> {
    /// The node that computed the value, which `id` may be a copy of.
    pub(in crate::equiv) fn root(&self, id: Id) -> Id {
        self[id].root
    }

    /// That of the root.
    pub(super) fn row(&self, id: Id) -> &Row {
        &self[self.root(id)].row
    }

    pub(in crate::equiv) fn body(&self, id: Id) -> &'a Body {
        self.shader.functions[self[id].func].body.as_ref().expect("a function that ran has a body")
    }

    pub(in crate::equiv) fn op(&self, id: Id) -> &'a Op {
        self.body(id).op(self[id].instr)
    }

    pub(super) fn shape(&self, id: Id) -> Shape {
        self.body(id).shape(self[id].instr)
    }

    pub(in crate::equiv) fn has_result(&self, id: Id) -> bool {
        self.body(id)[self[id].instr].def.is_some()
    }

    /// `id` and what it is a copy of, back to its root.
    pub(super) fn copies(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        std::iter::successors(Some(id), |&id| self[id].source)
    }

    /// For a select, its condition and the operand that it passed over.
    pub(super) fn selection(&self, id: Id) -> Option<(Id, Id)> {
        let &[condition, then, otherwise] = &self[id].operands[..] else { return None };
        let other = if self[id].source? == then { otherwise } else { then };
        self.op(id).alu().map(|_| (condition, other))
    }

    pub(super) fn is_branch(&self, id: Id) -> bool {
        is_branch(self.op(id))
    }
}

impl Index<Id> for History<'_> {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

/// The values and their components that one component of an ALU instruction is computed from.
pub(super) fn scalars_read(body: &Body, instr: Instr, op: AluOp, component: u8) -> impl Iterator<Item = (Value, u8)> {
    body.operands(instr).enumerate().flat_map(move |(index, operand)| {
        let lanes = match op.signature().is_per_component() {
            _ if op.is_vec() => 0..u8::from(index == usize::from(component)),
            true => component..component + 1,
            false => 0..operand.swizzle.lanes(),
        };
        lanes.map(move |lane| (operand.value, operand.swizzle.get(lane)))
    })
}

pub(super) fn is_branch(op: &Op) -> bool {
    matches!(op, Op::If | Op::Jump(Jump::GotoIf(..)))
}
