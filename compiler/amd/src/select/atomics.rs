//! Atomics and barriers.

use nir_backend::{Barrier, Source};
use nir_ir::attribute::{AtomicOp, MemorySemantics, Mode, Scope};
use nir_ir::ops::{Intrinsic, SourceRole};
use nir_ir::{Index, Indices, Instr, Stage};
use smallvec::smallvec;

use super::Selector;
use super::refusal::{Refusal, below};
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::{self, *};
use crate::isa::{Counter, Field, Format, Generation, Wait};
use crate::machine::{Hardware, NULL, VGPR, constant};

/// An operation's name in buffer, global and image mnemonics, and in the data share's with the letter of its type.
fn mnemonics(operation: AtomicOp) -> Option<(&'static str, &'static str, char)> {
    Some(match operation {
        AtomicOp::Iadd => ("add", "add", 'u'),
        AtomicOp::Isub => ("sub", "sub", 'u'),
        AtomicOp::Imin => ("smin", "min", 'i'),
        AtomicOp::Umin => ("umin", "min", 'u'),
        AtomicOp::Imax => ("smax", "max", 'i'),
        AtomicOp::Umax => ("umax", "max", 'u'),
        AtomicOp::Iand => ("and", "and", 'b'),
        AtomicOp::Ior => ("or", "or", 'b'),
        AtomicOp::Ixor => ("xor", "xor", 'b'),
        AtomicOp::Xchg => ("swap", "wrxchg", 'b'),
        AtomicOp::Cmpxchg => ("cmpswap", "cmpst", 'b'),
        AtomicOp::IncWrap => ("inc", "inc", 'u'),
        AtomicOp::DecWrap => ("dec", "dec", 'u'),
        AtomicOp::Fadd => ("fadd", "add", 'f'),
        AtomicOp::Fmin => ("fmin", "min", 'f'),
        AtomicOp::Fmax => ("fmax", "max", 'f'),
        AtomicOp::Fcmpxchg | AtomicOp::OrderedAdd => return None,
    })
}

/// The opcode of an atomic on `bits` bits, among those whose mnemonics start with `prefix`.
pub(super) fn atomic_opcode(indices: &Indices, prefix: &str, bits: u8) -> Result<Opcode, Refusal> {
    let operation = indices.atomic_op().required()?;
    let refusal = || Refusal::form(format_args!("with `{operation}` at {bits} bits"));
    let (common, shared, letter) = mnemonics(operation).filter(|_| bits >= 32).ok_or_else(refusal)?;
    let name = match prefix {
        "ds" => format!("ds_{shared}_rtn_{letter}{bits}"),
        _ => format!("{prefix}_atomic_{common}{}", if bits == 64 && prefix != "image" { "_x2" } else { "" }),
    };
    Opcode::named(&name).ok_or_else(refusal)
}

impl Selector<'_> {
    /// Performs an atomic, whose data goes among `operands` at `place`.
    pub(super) fn perform_atomic(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        atomic: Hardware,
        mut operands: Sources,
        place: usize,
    ) -> Sources {
        let size = self.size_of(self.body.shape(instr));
        let [expected, data] = [SourceRole::Expected, SourceRole::Data]
            .map(|role| intrinsic.source_with(role).map(|index| self.source(instr, index)));
        let result = if atomic.opcode.format() == Format::Ds {
            operands.extend(expected.into_iter().chain(data));
            self.code.new_value(VGPR, size)
        } else {
            let words: Sources = data.into_iter().chain(expected).flat_map(|value| self.code.words(value)).collect();
            operands.insert(place, self.code.data(&words));
            let is_in_place = atomic.opcode.format() != Format::Global;
            self.code.new_value(VGPR, if is_in_place { words.len() as u8 } else { size })
        };
        self.emit_effect(atomic, Some(result), &operands);
        let words = self.code.words(result.into());
        smallvec![self.code.tuple(&words[..size.into()])]
    }

    pub(super) fn atomic(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<Sources, Refusal> {
        let address = self.address(instr, intrinsic, indices)?;
        self.atomic_at(instr, intrinsic, indices, address)
    }

    pub(super) fn atomic_at(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
        address: Address,
    ) -> Result<Sources, Refusal> {
        let opcode = atomic_opcode(indices, address.prefix(), self.body.shape(instr).bits)?;
        let (modifiers, operands) = self.code.vector_operands(address);
        // On an atomic, this flag asks for the old value.
        let (atomic, place) = (opcode.with(modifiers.with(Field::Glc, address.is_cached())), operands.len());
        Ok(self.perform_atomic(instr, intrinsic, atomic, operands, place))
    }

    /// Counts the active lanes into or out of a word of the data share, and gives all of them its old value.
    pub(super) fn count_lanes_atomically(&mut self, indices: &Indices, opcode: Opcode) -> Result<Source, Refusal> {
        let base = below(1 << 16, Index::base, indices.base().or_if_absent(0)?)?;
        let count = self.code.pure(self.code.wave.pick(s_bcnt1_i32_b32, s_bcnt1_i32_b64), &[self.code.active.mask]);
        // The lanes take turns in no known order, so only the one that is read changes the word.
        let first = self.code.elect();
        let (modifiers, mut operands) = self.code.vector_operands(Address::start_of(Space::Shared).plus(base.into()));
        operands.push(self.code.select(first, count, constant(0)));
        let old = self.code.fresh(opcode.with(modifiers), &operands);
        Ok(self.code.uniform(old))
    }

    /// A wave runs in step and sees its own accesses in order. A workgroup stays on one compute unit, so only a wider
    /// scope needs the caches invalidated.
    pub(super) fn barrier(
        &mut self,
        Barrier { execution, memory, semantics, modes, .. }: Barrier,
    ) -> Result<(), Refusal> {
        let has_other_waves = self.stage != Stage::Fragment && self.abi.launch.waves_per_workgroup() != Some(1);
        let is_beyond_workgroup = |scope| matches!(scope, Scope::ShaderCall | Scope::QueueFamily | Scope::Device);
        if is_beyond_workgroup(execution) {
            return Err(Refusal::index(Index::execution_scope(execution)));
        }
        let reaches_other_waves = is_beyond_workgroup(memory) || memory == Scope::Workgroup && has_other_waves;
        let orders_cached_memory = reaches_other_waves && !(Mode::SHARED | Mode::SHADER_OUT).contains(modes);
        let shared = Wait::NONE.with(Counter::Lgkm, 0);
        if orders_cached_memory {
            self.code.emit(s_waitcnt.immediate(shared.with(Counter::Vm, 0).immediate(Generation::Rdna2)), None, &[]);
            self.code.emit(s_waitcnt_vscnt, None, &[NULL]);
        } else if reaches_other_waves && has_other_waves {
            self.code.emit(s_waitcnt.immediate(shared.immediate(Generation::Rdna2)), None, &[]);
        }
        if execution == Scope::Workgroup && has_other_waves {
            self.code.emit(s_barrier, None, &[]);
        }
        let acquires = semantics.intersects(MemorySemantics::ACQUIRE | MemorySemantics::MAKE_VISIBLE);
        if orders_cached_memory && acquires && is_beyond_workgroup(memory) {
            self.code.emit(buffer_gl1_inv, None, &[]);
            self.code.emit(buffer_gl0_inv, None, &[]);
        }
        Ok(())
    }
}
