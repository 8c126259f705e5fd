//! Value numbering: what has been computed on every path to here is not computed again.

use nir_backend::{ReuseScope, Source};

use super::{Builder, Sources};
use crate::isa::Opcode;
use crate::machine::{Hardware, VGPR};

/// How a value follows from its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Computation {
    Operation(Hardware),
    /// An `s_cselect` of the last two operands, after this comparison of the first two.
    ScalarSelect(Opcode),
    Tuple,
}

pub(super) type Key = (Computation, Sources);

impl Builder {
    /// The value of this computation if it is available, and otherwise the one that `make` appends.
    pub(super) fn reuse_or(
        &mut self,
        computation: Computation,
        operands: &[Source],
        make: impl FnOnce(&mut Self) -> Source,
    ) -> Source {
        // Whole-wave code needs its values in lanes that other code leaves unwritten.
        if self.vector_class != VGPR {
            return make(self);
        }
        let key = (computation, Sources::from_slice(operands));
        if let Some(value) = self.available.get(&key) {
            return value;
        }
        let value = make(self);
        self.available.insert(key, value);
        value
    }

    pub(crate) fn open_reuse_scope(&self) -> ReuseScope {
        self.available.open_scope()
    }

    /// Forgets the values that were computed within `scope`.
    pub(crate) fn close_reuse_scope(&mut self, scope: ReuseScope) {
        self.available.close_scope(scope);
    }
}
