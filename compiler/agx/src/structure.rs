//! Allocated code as a tree of ifs and loops, simplified now that it is known which blocks need moves.
//!
//! ```text
//! if c { break } else { x }     =>    break if c; x
//! if c { x; break } else { y }  =>    if c { x; break }; y
//! if c { } else { x }           =>    if !c { x }
//! ```

use std::collections::LinkedList;

use crate::isa::{Instruction, Opcode, Setting};
use crate::op::Exit;
use crate::statement::Origin;

/// What Asahi reckons for a load and for a texture access, in ALU instructions.
const LOAD_COST: u32 = 10;
const TEXTURE_COST: u32 = 50;
/// What a loop adds to the cost of its body. It is enough to make any `if` around it jump.
const LOOP_COST: u32 = 100;

pub(crate) enum Node {
    Code(Instruction, Origin),
    If(Box<If>),
    Loop(Box<Loop>),
    Leave(Exit, Origin),
    /// The instruction is the `if_icmp` or `if_fcmp` that held the exit.
    LeaveIf(Exit, Instruction, Origin),
}

pub(crate) struct If {
    pub test: Instruction,
    pub origin: Origin,
    pub then: Region,
    pub otherwise: Region,
}

pub(crate) struct Loop {
    pub converged: bool,
    pub origin: Origin,
    pub body: Region,
}

#[derive(Default)]
pub(crate) struct Region {
    /// A list, so that an arm joins the region around it at once, however deep the nesting.
    pub nodes: LinkedList<Node>,
    pub summary: Summary,
}

/// What is in a region or a node, at any depth. Breaks and continues count until their loop closes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    /// An estimate of the time to go through it once.
    pub cost: u32,
    pub breaks: bool,
    pub continues: bool,
    pub halts: bool,
}

impl Summary {
    fn and(self, other: Self) -> Self {
        Summary {
            cost: self.cost.saturating_add(other.cost),
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            halts: self.halts || other.halts,
        }
    }

    fn costing(cost: u32) -> Self {
        Summary { cost, ..Self::default() }
    }
}

impl Node {
    pub(crate) fn origin(&self) -> Origin {
        match self {
            Node::If(node) => node.origin,
            Node::Loop(node) => node.origin,
            Node::Code(_, origin) | Node::Leave(_, origin) | Node::LeaveIf(.., origin) => *origin,
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        match self {
            Node::Code(code, _) => Summary::costing(match code.operation.opcode {
                Opcode::DeviceLoad => LOAD_COST,
                Opcode::TextureLoad | Opcode::TextureSample => TEXTURE_COST,
                _ => 1,
            }),
            Node::If(node) => node.then.summary.and(node.otherwise.summary).and(Summary::costing(2)),
            Node::Loop(node) => {
                Summary { breaks: false, continues: false, ..node.body.summary }.and(Summary::costing(LOOP_COST))
            }
            Node::Leave(exit, _) | Node::LeaveIf(exit, ..) => Summary {
                cost: 1,
                breaks: *exit == Exit::Break,
                continues: *exit == Exit::Continue,
                halts: *exit == Exit::Halt,
            },
        }
    }
}

pub(crate) fn inverted(mut test: Instruction) -> Instruction {
    test.operation = test.operation.inverted();
    test
}

/// `test`, an `if_icmp` or `if_fcmp`, as another instruction that moves the nesting counter.
pub(crate) fn retargeted(mut test: Instruction, integer_opcode: Opcode, levels: u8) -> Instruction {
    test.operation.opcode = integer_opcode.comparing_like(test.operation.opcode);
    test.operation = test.operation.with(Setting::Levels, levels);
    test
}

impl Region {
    pub(crate) fn push(&mut self, node: Node) {
        self.summary = self.summary.and(node.summary());
        self.nodes.push_back(node);
    }

    fn always_leaves(&self) -> bool {
        matches!(self.nodes.back(), Some(Node::Leave(..)))
    }

    pub(crate) fn push_if(&mut self, mut node: If) {
        let is_bare_exit = |region: &Region| region.always_leaves() && region.nodes.len() == 1;
        let rank = |region: &Region| (is_bare_exit(region), region.always_leaves(), !region.nodes.is_empty());
        if rank(&node.otherwise) > rank(&node.then) {
            node = If { test: inverted(node.test), then: node.otherwise, otherwise: node.then, ..node };
        }
        let mut after = if node.then.always_leaves() { std::mem::take(&mut node.otherwise) } else { Region::default() };
        match node.then.nodes.front() {
            None => {}
            Some(&Node::Leave(exit, _)) if is_bare_exit(&node.then) => {
                self.push(Node::LeaveIf(exit, node.test, node.origin))
            }
            _ => self.push(Node::If(Box::new(node))),
        }
        self.summary = self.summary.and(after.summary);
        self.nodes.append(&mut after.nodes);
    }
}
