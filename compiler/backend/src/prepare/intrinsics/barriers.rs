//! Every barrier is a `barrier`, which [`Barrier::of`] can read.
//!
//! ```text
//! @control_barrier    =>    @barrier (execution_scope=WORKGROUP, memory_scope=NONE, mem_semantics=NONE, mem_modes=0)
//! ```

use nir_ir::attribute::{AttributeError, MemorySemantics, Mode, Scope};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::IntrinsicIndex::{execution_scope, mem_modes, mem_semantics, memory_scope};
use nir_ir::{Handled, Index, Indices, Op};

use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter};

const ACQUIRE_AND_RELEASE: MemorySemantics = MemorySemantics::ACQUIRE.union(MemorySemantics::RELEASE);

/// What a `barrier` asks for. A target may do more, such as acquire where it need only release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Barrier {
    /// Which invocations wait for each other. At most the workgroup.
    pub execution: Scope,
    /// Which invocations see the accesses in order. It is [`Scope::None`] just if `modes` is empty.
    pub memory: Scope,
    pub semantics: MemorySemantics,
    pub modes: Mode,
}

impl Barrier {
    /// Accounts for all the indices of a `barrier`.
    pub fn of(indices: &Indices) -> Result<Self, AttributeError> {
        let unsupported = |index: Index| Err(AttributeError::Unsupported(index.to_string().into()));
        indices.account(barrier, &Handled::new(&[execution_scope, memory_scope, mem_semantics, mem_modes]))?;
        let execution = indices.execution_scope().or_if_absent(Scope::None)?;
        let memory = indices.memory_scope().or_if_absent(Scope::None)?;
        let semantics = indices.mem_semantics().or_if_absent(ACQUIRE_AND_RELEASE)?;
        if execution > Scope::Workgroup {
            return unsupported(Index::execution_scope(execution));
        }
        if semantics.intersects(MemorySemantics::ARRIVE | MemorySemantics::WAIT) {
            return unsupported(Index::mem_semantics(semantics));
        }
        let modes = if memory == Scope::None { Mode::empty() } else { indices.mem_modes().required()? };
        Ok(if modes.is_empty() { Self::control(execution) } else { Self { execution, memory, semantics, modes } })
    }

    fn control(execution: Scope) -> Self {
        Self { execution, memory: Scope::None, semantics: MemorySemantics::empty(), modes: Mode::empty() }
    }

    fn fence(memory: Scope, modes: Mode) -> Self {
        Self { execution: Scope::None, memory, semantics: ACQUIRE_AND_RELEASE, modes }
    }

    fn indices(self) -> Indices {
        Indices::of([
            Index::execution_scope(self.execution),
            Index::memory_scope(self.memory),
            Index::mem_semantics(self.semantics),
            Index::mem_modes(self.modes),
        ])
    }
}

pub(super) fn lower(rewriter: &mut Rewriter, intrinsic: Intrinsic, indices: &Indices) -> Outcome {
    const BUFFERS: Mode = Mode::SSBO.union(Mode::GLOBAL);
    const ALL: Mode = BUFFERS.union(Mode::SHARED).union(Mode::IMAGE);
    let meaning = match intrinsic {
        barrier | scoped_barrier => {
            Barrier::of(indices)?;
            return Ok(Rewrite::Change(Op::Intrinsic(barrier, indices.clone())));
        }
        control_barrier => Barrier::control(Scope::Workgroup),
        memory_barrier => Barrier::fence(Scope::Device, ALL),
        group_memory_barrier => Barrier::fence(Scope::Workgroup, ALL),
        // Drivers keep atomic counters in buffers.
        memory_barrier_buffer | memory_barrier_atomic_counter => Barrier::fence(Scope::Device, BUFFERS),
        memory_barrier_image => Barrier::fence(Scope::Device, Mode::IMAGE),
        memory_barrier_shared => Barrier::fence(Scope::Workgroup, Mode::SHARED),
        memory_barrier_tcs_patch => Barrier::fence(Scope::Workgroup, Mode::SHADER_OUT),
        _ => return Ok(Rewrite::Keep),
    };
    rewriter.account(Handled::new(&[]))?;
    Ok(Rewrite::Change(Op::Intrinsic(barrier, meaning.indices())))
}
