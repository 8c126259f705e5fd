//! What stands for an instruction that has no code, in a listing that may be incomplete.

use nir_backend::{Operand, Prepared, Source};
use nir_ir::Instr;

use super::Selector;
use crate::machine::{Op, SGPR, VGPR};

impl Selector<'_> {
    pub(super) fn gap(&mut self, instr: Instr) {
        self.code.program.line = self.body[instr].line;
        let mut reads = Vec::new();
        for source in Prepared::gap_sources(self.body, instr) {
            let components = source.swizzle.iter().filter_map(|it| self.values[source.value].get(usize::from(it)));
            reads.extend(components.filter_map(|component| component.register()).map(Operand::from));
        }
        let shape = self.body.shape(instr);
        let class = if shape.bits != 1 && self.divergence.is_divergent(instr) { VGPR } else { SGPR };
        let size = self.size_of(shape);
        let result = shape.is_known().then(|| self.code.new_value(class, size * shape.components));
        self.code.program.emit(Op::Gap, result.map(Into::into), reads);
        if let Some(result) = result {
            let components: Vec<_> = (0..shape.components).map(|_| self.code.new_value(class, size)).collect();
            self.code.program.split(components.iter().copied(), result);
            self.values[instr] = components.into_iter().map(Source::from).collect();
        }
    }
}
