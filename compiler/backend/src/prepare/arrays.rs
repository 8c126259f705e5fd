//! Reads an access to a variable or a register as one to a flat array of scalars.
//!
//! The text doesn't give the fields of a struct, and none are needed: each path of field names is an array of its own.
//! So `lights[i].colour[j]` is element `i * 3 + j` of `lights.colour`.

use nir_ir::attribute::{self, AttributeError, WriteMask};
use nir_ir::ops::{Effect, Intrinsic, IntrinsicIndex, Memory, SourceRole};
use nir_ir::{Body, DerefKind, Handled, Indices, Instr, Shape, Value, Var};

use crate::Error;

/// Private memory is coherent and is not reached through a descriptor, and a helper has its own.
const FLAGS: attribute::Access = attribute::Access::COHERENT
    .union(attribute::Access::VOLATILE)
    .union(attribute::Access::ATOMIC)
    .union(attribute::Access::NON_UNIFORM)
    .union(attribute::Access::INCLUDE_HELPERS);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Array {
    Variable(Var, Vec<String>),
    Register(Value),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Load,
    Store(Value, WriteMask),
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

impl Action {
    /// Accounts for the indices of `instr`. `None` if it is no access to a variable or a register.
    fn of(body: &Body, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Self>, AttributeError> {
        use IntrinsicIndex::{base, wrmask};
        let data = intrinsic.source_with(SourceRole::Data).map(|index| body.source(instr, index));
        let store = |data| {
            let written = indices.wrmask().or_if_absent(WriteMask::all(body.shape(data).components));
            written.map(|written| Self::Store(data, written))
        };
        let (action, handled): (_, &[_]) = match (intrinsic.effect(), data) {
            (Effect::Load(Memory::Deref), _) => (Self::Load, &[]),
            (Effect::Load(Memory::Register), _) => (Self::Load, &[base]),
            (Effect::Store(Memory::Deref), Some(data)) => (store(data)?, &[wrmask]),
            (Effect::Store(Memory::Register), Some(data)) => (store(data)?, &[base, wrmask]),
            _ => return Ok(None),
        };
        indices.account(intrinsic, &Handled::new(handled).with_access(FLAGS))?;
        Ok(Some(action))
    }
}

impl Access {
    /// Refuses what is no access, or is one whose path isn't plain.
    pub(super) fn of(body: &Body, instr: Instr) -> Result<Self, Error> {
        let not_plain = || Error::at(body, instr, "is not supported on this kind of pointer");
        let nir_ir::Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return Err(not_plain()) };
        let source = |role| intrinsic.source_with(role).map(|index| body.source(instr, index));
        let action = Action::of(body, instr, *intrinsic, indices).map_err(|error| Error::at(body, instr, error))?;
        let action = action.ok_or_else(not_plain)?;
        let root = source(SourceRole::Deref).or(source(SourceRole::Register)).ok_or_else(not_plain)?;

        let shape = body.shape(if let Action::Store(value, _) = action { value } else { instr });
        let (array, length) = (Array::Register(root), shape.components.into());
        let mut access = Self { instr, action, array, shape, length, first: 0, indices: Vec::new() };
        match body.op(root) {
            nir_ir::Op::Intrinsic(Intrinsic::decl_reg, declaration) => {
                let count =
                    declaration.num_array_elems().or_if_absent(0).map_err(|error| Error::at(body, root, error))?;
                let base = indices.base().or_if_absent(0).map_err(|error| Error::at(body, instr, error))?;
                access.first = base.cast_unsigned().saturating_mul(length);
                access.add_dimension(body, source(SourceRole::Element), count.max(1));
            }
            _ => access.follow_derefs(body, root).ok_or_else(not_plain)?,
        }
        Ok(access)
    }

    /// Whether it is a load that must stay one.
    pub(super) fn is_volatile_load(&self, body: &Body) -> bool {
        matches!(self.action, Action::Load) && body.op(self.instr).indices().is_some_and(Indices::may_be_volatile)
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
        let mut offsets = vec![0];
        for index in &self.indices {
            offsets = (0..index.count)
                .flat_map(|step| offsets.iter().map(move |offset| offset + step * index.stride))
                .collect();
        }
        offsets
    }
}
