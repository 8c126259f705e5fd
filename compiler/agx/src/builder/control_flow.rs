//! Appends ifs and loops.

use nir_backend::{Flow, Source};

use super::{Builder, comparing};
use crate::isa::settings::IntegerCondition;
use crate::isa::{Opcode, Setting};
use crate::op::{Exit, Op, ZERO};

impl Builder {
    pub(crate) fn start_if(&mut self, condition: Source) {
        let test = comparing(Opcode::IfInteger, IntegerCondition::Equal).inverted().with(Setting::Levels, 1);
        self.perform(test, &[condition, ZERO]);
        self.has_control_flow = true;
    }

    pub(crate) fn start_loop(&mut self, converged: bool) {
        self.perform(Op::Loop { converged }, &[]);
        self.has_control_flow = true;
    }

    /// Appends a loop that carries one value, from `first` on, and gives the last. `body` must have no control flow. It
    /// gives the next value, and whether the thread is done.
    pub(crate) fn repeat(
        &mut self,
        converged: bool,
        first: Source,
        body: impl FnOnce(&mut Self, Source) -> (Source, Source),
    ) -> Source {
        let before = self.program.current_block();
        let [top, leave, stay, bottom, after] = [(); 5].map(|()| self.program.new_block());
        for (from, to) in [(before, top), (top, leave), (top, stay), (leave, after), (stay, bottom), (bottom, top)] {
            self.program.add_edge(Flow::Thread, from, to);
        }
        self.start_loop(converged);
        self.program.start_block(top);
        let carried = self.new_value(self.halves(first));
        let (next, is_done) = body(self, carried.into());
        self.start_if(is_done);
        self.program.start_block(leave);
        self.perform(Op::Leave(Exit::Break), &[]);
        for (end, block) in [(Op::Else, stay), (Op::EndIf, bottom), (Op::EndLoop, after)] {
            self.perform(end, &[]);
            self.program.start_block(block);
        }
        self.program.add_phi(top, carried, [(before, first), (bottom, next)]);
        next
    }

    /// Appends `body` for the threads where `condition` holds. What it computes is undefined in the others.
    pub(crate) fn when<T>(&mut self, condition: Source, body: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.program.current_block();
        let [then, otherwise, after] = [(); 3].map(|()| self.program.new_block());
        for (from, to) in [(before, then), (before, otherwise), (otherwise, after)] {
            self.program.add_edge(Flow::Thread, from, to);
        }
        self.start_if(condition);
        self.program.start_block(then);
        let result = body(self);
        self.program.add_edge(Flow::Thread, self.program.current_block(), after);
        for (end, next) in [(Op::Else, otherwise), (Op::EndIf, after)] {
            self.perform(end, &[]);
            self.program.start_block(next);
        }
        result
    }
}
