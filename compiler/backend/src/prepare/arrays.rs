//! Reads an access to a variable or a register as one to a flat array of scalars.
//!
//! The text doesn't give the fields of a struct, and none are needed: each path of field names is an array of its own.
//! So `lights[i].colour[j]` is element `i * 3 + j` of `lights.colour`.

use nir_ir::ops::Intrinsic;
use nir_ir::{Body, DerefKind, Instr, Shape, Value, Var};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Array {
    Variable(Var, Vec<String>),
    Register(Value),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Load,
    Store(Value),
    /// The intrinsic that does the same to shared memory.
    Atomic(Intrinsic),
}

pub(super) struct Access {
    pub(super) instr: Instr,
    pub(super) action: Action,
    pub(super) array: Array,
    /// What is loaded or stored.
    pub(super) shape: Shape,
    /// How many scalars the array has, saturating.
    pub(super) length: u32,
    /// The first scalar, if every one of `indices` is 0.
    pub(super) first: u32,
    pub(super) indices: Vec<Index>,
}

/// An index that is not constant.
pub(super) struct Index {
    pub(super) value: Value,
    /// In scalars.
    pub(super) stride: u32,
    pub(super) count: u32,
}

impl Access {
    /// `None` if `instr` is no access, or one whose path isn't plain.
    pub(super) fn of(body: &Body, instr: Instr) -> Option<Self> {
        use Intrinsic::*;
        let intrinsic = body.op(instr).intrinsic()?;
        let (action, root) = match intrinsic {
            load_deref | load_reg | load_reg_indirect => (Action::Load, 0),
            store_deref => (Action::Store(body.source(instr, 1)), 0),
            store_reg | store_reg_indirect => (Action::Store(body.source(instr, 0)), 1),
            deref_atomic => (Action::Atomic(shared_atomic), 0),
            deref_atomic_swap => (Action::Atomic(shared_atomic_swap), 0),
            _ => return None,
        };
        let shape = body.shape(if let Action::Store(value) = action { value } else { instr });
        let (array, length) = (Array::Register(body.source(instr, root)), shape.components.into());
        let mut access = Self { instr, action, array, shape, length, first: 0, indices: Vec::new() };
        if body.op(body.source(instr, root)).intrinsic() == Some(decl_reg) {
            access.index_register(body, root)
        } else {
            access.follow_derefs(body, body.source(instr, root))
        }?;
        Some(access)
    }

    fn index_register(&mut self, body: &Body, root: usize) -> Option<()> {
        let number = |instr, key| u32::try_from(body.op(instr).indices()?.int(key)?).ok();
        let count = number(body.source(self.instr, root), "num_array_elems")?.max(1);
        self.first = number(self.instr, "base")?.saturating_mul(self.length);
        self.add_dimension(body, body.sources(self.instr).nth(root + 1), count);
        Some(())
    }

    /// Goes from the innermost index outwards.
    fn follow_derefs(&mut self, body: &Body, mut deref: Value) -> Option<()> {
        let mut fields = Vec::new();
        loop {
            let parent = body.sources(deref).next();
            match &body.op(deref).deref()?.kind {
                DerefKind::Var(variable) => {
                    self.array = Array::Variable(*variable, fields);
                    return Some(());
                }
                DerefKind::Struct(field) => fields.push(field.to_string()),
                DerefKind::Array => {
                    let (_, count) = body.op(parent?).deref()?.ty.element().filter(|element| element.1 != 0)?;
                    self.add_dimension(body, Some(body.source(deref, 1)), count);
                }
                DerefKind::Cast(_) if body.op(parent?).deref()?.ty.matches(&body.op(deref).deref()?.ty) => {}
                DerefKind::Cast(_) | DerefKind::Wildcard | DerefKind::PtrAsArray => return None,
            }
            deref = parent?;
        }
    }

    fn add_dimension(&mut self, body: &Body, index: Option<Value>, count: u32) {
        if let Some(value) = index {
            match body.constant(value) {
                Some(&[constant]) => {
                    let skipped = u32::try_from(constant).unwrap_or(u32::MAX).saturating_mul(self.length);
                    self.first = self.first.saturating_add(skipped);
                }
                _ => self.indices.push(Index { value, stride: self.length, count }),
            }
        }
        self.length = self.length.saturating_mul(count);
    }

    /// How many scalars it may touch, saturating.
    pub(super) fn reach(&self) -> u32 {
        self.indices.iter().fold(self.shape.components.into(), |reach: u32, index| reach.saturating_mul(index.count))
    }

    /// Each number that the indices can add to `first`.
    pub(super) fn offsets(&self) -> Vec<u32> {
        self.indices.iter().fold(vec![0], |offsets, index| {
            (0..index.count).flat_map(|step| offsets.iter().map(move |offset| offset + step * index.stride)).collect()
        })
    }
}
