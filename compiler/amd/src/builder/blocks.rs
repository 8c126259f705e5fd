//! Blocks and the edges between them, along the wave's flow and along the threads'.

use nir_backend::{BlockId, Flow, Operand, Source};

use super::Builder;
use crate::isa::Opcode;
use crate::machine::Op;

impl Builder {
    /// Records an edge from here, if control can be here.
    pub(crate) fn edge(&mut self, flow: Flow, to: BlockId) {
        let from = self.program.current_block();
        if self.reached[flow as usize] && !self.program.blocks[from].successors(flow).contains(&to) {
            self.program.add_edge(flow, from, to);
            self.entered[to][flow as usize] = true;
        }
    }

    pub(crate) fn branch(&mut self, opcode: Opcode, to: BlockId, scc: Option<Source>) {
        self.edge(Flow::Wave, to);
        self.program.emit(Op::Branch(opcode, to), [], scc.map(Operand::from));
        if opcode == Opcode::s_branch {
            self.reached = [false; 2];
        }
    }

    /// Starts `block`, which the wave falls into. The threads come by the edges recorded for them.
    pub(crate) fn start(&mut self, block: BlockId) {
        self.edge(Flow::Wave, block);
        self.program.start_block(block);
        self.reached = self.entered[block];
    }

    /// Starts `block`, which the threads fall into too.
    pub(crate) fn continue_in(&mut self, block: BlockId) {
        self.edge(Flow::Thread, block);
        self.start(block);
    }

    pub(crate) fn continue_in_new_block(&mut self) {
        let block = self.program.new_block();
        self.continue_in(block);
    }

    pub(crate) fn has_threads(&self) -> bool {
        self.reached[Flow::Thread as usize]
    }
}
