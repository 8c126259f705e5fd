//! What an instruction's opcode and attributes ask for, worked out once however often it runs.
//!
//! Each attribute is obeyed, or is a hint, or is [always met](ALWAYS_MET). An instruction with any other is refused.

use nir_ir::attribute::{Access, AttributeError, PreambleClass, Scope};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, Effect, IntrinsicIndex as Key, Memory as Space, SourceRole};
use nir_ir::{Body, DerefKind, Handled, Index, Indices, Instr, Op};

use super::cross_lane::CrossLane;
use super::memory::MemoryAccess;
use super::registers::RegisterAccess;
use super::step::Lanes;
use super::{Atomic, Problem};

/// The attributes that the interpreter meets whatever their value, so that changing one changes no result.
///
/// Every access is indivisible, and is seen at once by all threads. Each lane may name its own buffer, all kinds of
/// buffer share their numbers, and helpers take part in every load and reduction.
pub const ALWAYS_MET: Handled = Handled::new(&[
    Key::memory_scope,
    Key::mem_semantics,
    Key::mem_modes,
    Key::desc_type,
    Key::resource_type,
    Key::include_helpers,
])
.with_access(
    Access::COHERENT
        .union(Access::VOLATILE)
        .union(Access::ATOMIC)
        .union(Access::CP_GE_COHERENT_AMD)
        .union(Access::NON_UNIFORM)
        .union(Access::UNPRINTED),
);

pub(super) type Decoding<T> = Result<T, AttributeError>;

#[derive(Clone, Default)]
pub(super) enum Action {
    /// The opcode says it all.
    #[default]
    Plain,
    Nothing,
    Wait,
    Memory(Box<MemoryAccess>),
    /// `shared_append_amd` and `shared_consume_amd`, which add `step` for each active lane.
    Count {
        offset: u32,
        step: i64,
    },
    StoreDeref(Lanes),
    DerefAtomic(Atomic),
    DeclareRegister {
        slots: u64,
    },
    Register(RegisterAccess),
    Parameter(u32),
    LoadPreamble(PreambleSlot),
    StorePreamble(PreambleSlot),
    ResourceIndex {
        set: u32,
        binding: u32,
    },
    /// `deref_ptr_as_array`, with the stride of the cast that it starts from, if it does.
    OffsetPointer(Option<u32>),
    CrossLane(CrossLane),
    /// It is the world's to carry out, attributes and all.
    Unmodelled,
    /// Only running it is an error.
    Refused(Problem),
}

pub(super) type PreambleSlot = (Option<PreambleClass>, i64);

/// One intrinsic of a body.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub body: &'a Body,
    pub instr: Instr,
    pub intrinsic: Intrinsic,
    pub indices: &'a Indices,
}

impl Action {
    pub(super) fn of(body: &Body, instr: Instr) -> Self {
        let op = body.op(instr);
        let action = match op {
            Op::Intrinsic(intrinsic, indices) => Call { body, instr, intrinsic: *intrinsic, indices }.decode(),
            Op::Deref(deref) => match &deref.kind {
                DerefKind::Cast(indices) => indices.check_understood().map(|()| Self::Plain),
                DerefKind::PtrAsArray => pointer_stride(body, instr).map(Self::OffsetPointer),
                _ => Ok(Self::Plain),
            },
            _ => Ok(Self::Plain),
        };
        action.unwrap_or_else(|error| Self::Refused(Problem::cannot(format!("`{}` {error}", op.name()))))
    }
}

/// Whether the interpreter carries out an intrinsic by itself, apart from those that read the launch.
pub(crate) fn is_modelled(body: &Body, instr: Instr) -> bool {
    match Action::of(body, instr) {
        Action::Plain => matches!(
            body.op(instr).intrinsic(),
            Some(discard | discard_if | terminate | terminate_if | demote | demote_if | load_vulkan_descriptor)
        ),
        action => !matches!(action, Action::Unmodelled | Action::LoadPreamble(_)),
    }
}

fn pointer_stride(body: &Body, mut deref: Instr) -> Decoding<Option<u32>> {
    loop {
        match (body.op(deref).deref().map(|deref| &deref.kind), body.sources(deref).next()) {
            (Some(DerefKind::PtrAsArray), Some(parent)) => deref = parent,
            (Some(DerefKind::Cast(indices)), _) => return indices.ptr_stride().optional(),
            _ => return Ok(None),
        }
    }
}

impl Call<'_> {
    fn decode(self) -> Decoding<Action> {
        let Call { intrinsic, indices, .. } = self;
        if let Some(access) = MemoryAccess::decode(self)? {
            return Ok(Action::Memory(Box::new(access)));
        }
        if let Some(operation) = CrossLane::decode(self)? {
            return Ok(Action::CrossLane(operation));
        }
        let preamble_slot = || Ok((indices.class().optional()?, indices.base().required()?.into()));
        let (action, obeyed): (Action, &'static [Key]) = match (intrinsic, intrinsic.effect()) {
            (control_barrier, _) => (Action::Wait, &[]),
            (barrier | scoped_barrier, _) => {
                // The lanes of a subgroup are always together.
                let waits = indices.execution_scope().required()? > Scope::Subgroup;
                (if waits { Action::Wait } else { Action::Nothing }, &[Key::execution_scope])
            }
            (_, Effect::Barrier) | (nop | nop_amd | begin_invocation_interlock | end_invocation_interlock, _) => {
                (Action::Nothing, &[])
            }
            (shared_append_amd | shared_consume_amd, _) => {
                let step = if intrinsic == shared_append_amd { 1 } else { -1 };
                (Action::Count { offset: indices.base().required()?.cast_unsigned(), step }, &[Key::base])
            }
            (store_deref, _) => (Action::StoreDeref(self.written()?), &[Key::wrmask]),
            (_, Effect::Atomic(Space::Deref)) => (Action::DerefAtomic(self.atomic()?), &[Key::atomic_op]),
            (decl_reg, _) => (self.declare_register()?, &[Key::num_components, Key::num_array_elems, Key::bit_size]),
            (_, Effect::Load(Space::Register)) => {
                let modifiers = [(indices.legacy_fabs(), AluOp::fabs), (indices.legacy_fneg(), AluOp::fneg)];
                let access = RegisterAccess::decode(self, modifiers)?;
                (Action::Register(access), &[Key::base, Key::legacy_fabs, Key::legacy_fneg])
            }
            (_, Effect::Store(Space::Register)) => {
                let access = RegisterAccess::decode(self, [(indices.legacy_fsat(), AluOp::fsat)])?;
                (Action::Register(access), &[Key::base, Key::wrmask, Key::legacy_fsat])
            }
            (load_param, _) => (Action::Parameter(indices.param_idx().required()?), &[Key::param_idx]),
            (load_preamble, _) => (Action::LoadPreamble(preamble_slot()?), &[Key::base, Key::class]),
            (store_preamble, _) => (Action::StorePreamble(preamble_slot()?), &[Key::base, Key::class]),
            (vulkan_resource_index, _) => {
                let (set, binding) = (indices.desc_set().required()?, indices.binding().required()?);
                (Action::ResourceIndex { set, binding }, &[Key::desc_set, Key::binding])
            }
            (
                load_deref
                | copy_deref
                | vulkan_resource_reindex
                | load_vulkan_descriptor
                | discard
                | discard_if
                | terminate
                | terminate_if
                | demote
                | demote_if
                | optimization_barrier_vgpr_amd
                | optimization_barrier_sgpr_amd
                | get_ssbo_size
                | get_ubo_size
                | load_ssbo_address,
                _,
            ) => (Action::Plain, &[]),
            // The launch gives only system values that have no index.
            _ if indices.decoded().next().is_none() => (Action::Plain, &[]),
            _ => return Ok(Action::Unmodelled),
        };
        self.account(Handled::new(obeyed))?;
        Ok(action)
    }

    /// Refuses each attribute that is not `obeyed`, a hint, or always met.
    pub(super) fn account(self, obeyed: Handled) -> Decoding<()> {
        self.indices.check_understood()?;
        let mut indices = self.indices.clone();
        for index in self.indices.decoded().flatten() {
            if ALWAYS_MET.indices.contains(&index.key()) {
                indices = indices.without(index.key());
            }
        }
        let mut access = obeyed.access | ALWAYS_MET.access;
        if matches!(self.intrinsic.effect(), Effect::Load(_) | Effect::Store(Space::Scratch)) {
            access |= Access::INCLUDE_HELPERS;
        }
        indices.account(self.intrinsic, &obeyed.with_access(access))
    }

    pub(super) fn source_with(self, role: SourceRole) -> Option<nir_ir::Value> {
        self.body.sources(self.instr).nth(self.intrinsic.source_with(role)?)
    }

    /// The components that a store writes: all, if it has no mask.
    pub(super) fn written(self) -> Decoding<Lanes> {
        let components = self.source_with(SourceRole::Data).map_or(0, |data| self.body.shape(data).components);
        let all = Lanes::below(components.into());
        Ok(self.indices.wrmask().optional()?.map_or(all, |mask| Lanes(all.0 & u64::from(mask.bits))))
    }

    pub(super) fn atomic(self) -> Decoding<Atomic> {
        let op = self.indices.operation_of(self.intrinsic).required()?;
        let has_expected_value = self.intrinsic.source_with(SourceRole::Expected).is_some();
        let atomic = Atomic::new(op).filter(|_| op.compares() == has_expected_value);
        atomic.ok_or_else(|| unsupported(Index::atomic_op(op)))
    }

    fn declare_register(self) -> Decoding<Action> {
        let components = self.indices.num_components().required()?;
        let elements = self.indices.num_array_elems().or_if_absent(0)?.max(1);
        let bits = self.indices.bit_size().required()?;
        for user in self.body.users(self.instr) {
            let Some(intrinsic) = self.body.op(user).intrinsic() else { continue };
            let data = Call { instr: user, intrinsic, ..self }.source_with(SourceRole::Data);
            let shape = self.body.shape(data.unwrap_or(user));
            if u32::from(shape.bits) != bits {
                return Err(unsupported(Index::bit_size(bits)));
            }
            if u32::from(shape.components) != components {
                return Err(unsupported(Index::num_components(components)));
            }
        }
        Ok(Action::DeclareRegister { slots: u64::from(components) * u64::from(elements) })
    }
}

pub(super) fn unsupported(index: Index) -> AttributeError {
    AttributeError::Unsupported(index.to_string().into())
}
