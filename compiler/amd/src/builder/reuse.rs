//! Value numbering: what has been computed on every path to here is not computed again.

use nir_backend::Source;
use rustc_hash::FxHashMap;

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

type Key = (Computation, Sources);

/// The values whose definitions dominate the end of the program.
#[derive(Default)]
pub(super) struct Available {
    values: FxHashMap<Key, Source>,
    /// The keys of `values`, oldest first.
    order: Vec<Key>,
}

/// The start of code that does not dominate what follows it, such as an arm of an `if`.
#[derive(Clone, Copy)]
pub(crate) struct ReuseScope(usize);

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
        if let Some(&value) = self.available.values.get(&key) {
            return value;
        }
        let value = make(self);
        self.available.order.push(key.clone());
        self.available.values.insert(key, value);
        value
    }

    pub(crate) fn open_reuse_scope(&self) -> ReuseScope {
        ReuseScope(self.available.order.len())
    }

    /// Forgets the values that were computed within `scope`.
    pub(crate) fn close_reuse_scope(&mut self, scope: ReuseScope) {
        for key in self.available.order.drain(scope.0..) {
            self.available.values.remove(&key);
        }
    }
}
