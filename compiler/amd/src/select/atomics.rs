//! Atomics.

use nir_backend::Source;
use nir_ir::attribute::AtomicOp;
use nir_ir::ops::{Intrinsic, SourceRole};
use nir_ir::{Index, Indices, Instr};
use smallvec::smallvec;

use super::Selector;
use super::address::access_flags;
use super::memory::visibility;
use super::refusal::{Refusal, below};
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Format, Generation};
use crate::machine::{Hardware, VGPR, constant};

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
        AtomicOp::OrderedAdd => ("ordered_add", "ordered_add", 'b'),
        AtomicOp::Fcmpxchg => return None,
    })
}

/// The opcode of an atomic on `bits` bits, among those whose mnemonics start with `prefix`.
pub(super) fn atomic_opcode(
    generation: Generation,
    indices: &Indices,
    prefix: &str,
    bits: u8,
) -> Result<Opcode, Refusal> {
    let operation = indices.atomic_op().required()?;
    let refusal = || Refusal::form(format_args!("with `{operation}` at {bits} bits"));
    let (common, shared, letter) = mnemonics(operation).filter(|_| bits >= 32).ok_or_else(refusal)?;
    let name = match prefix {
        "ds" => format!("ds_{shared}_rtn_{letter}{bits}"),
        _ => format!("{prefix}_atomic_{common}{}", if bits == 64 && prefix != "image" { "_x2" } else { "" }),
    };
    let opcode = match (prefix, operation, bits) {
        // These came after RDNA2, and are named otherwise.
        ("buffer", AtomicOp::Fadd, 32) => Some(buffer_atomic_add_f32),
        ("global", AtomicOp::Fadd, 32) => Some(global_atomic_add_f32),
        ("image", AtomicOp::Fadd, 32) => Some(image_atomic_add_flt),
        ("global", AtomicOp::OrderedAdd, 64) => Some(global_atomic_ordered_add_b64),
        _ => Opcode::named(&name),
    };
    opcode.filter(|opcode| opcode.exists_on(generation)).ok_or_else(refusal)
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
        let opcode = atomic_opcode(self.code.generation, indices, address.prefix(), self.body.shape(instr).bits)?;
        let (modifiers, operands) = self.code.vector_operands(address);
        let (mut atomic, place) = (opcode.with(modifiers), operands.len());
        if address.is_cached() {
            // On an atomic, this flag asks for the old value.
            atomic = self.code.visible(atomic.with(Field::Glc, 1), visibility(access_flags(indices)?));
        }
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
}
