//! The bits that take an access past the caches.

use super::Builder;
use crate::isa::{Field, Generation, Role};
use crate::machine::Hardware;

/// Who must see an access, by RDNA4's number for that scope.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    ComputeUnit = 0,
    Device = 2,
    /// Also the command processor and the geometry engine, which on RDNA4 read past the L2 cache.
    System = 3,
}

impl Builder {
    /// A load, a store or an atomic of cached memory, with the bits that `visibility` takes.
    pub(crate) fn visible(&self, access: Hardware, visibility: Visibility) -> Hardware {
        match (self.generation, access.opcode.role()) {
            (Generation::Rdna4, Role::Atomic(_)) => access.with(Field::Scope, visibility.max(Visibility::Device) as u8),
            (Generation::Rdna4, _) => access.with(Field::Scope, visibility as u8),
            _ if visibility == Visibility::ComputeUnit => access,
            (Generation::Rdna2, Role::Load) => access.with(Field::Glc, 1).with(Field::Dlc, 1),
            (Generation::Rdna2, Role::Store) | (Generation::Rdna3, Role::Load) => access.with(Field::Glc, 1),
            // These always reach the L2 cache.
            _ => access,
        }
    }
}
