//! Atomics and barriers.

use nir_backend::{Error, Source};
use nir_ir::ops::Intrinsic;
use nir_ir::{Indices, Instr, Stage};

use super::Selector;
use crate::builder::{Address, Sources, Space};
use crate::isa::Opcode::{self, *};
use crate::isa::{Field, Format, Wait};
use crate::machine::{Hardware, NULL, VGPR, constant};

/// NIR's name, the one in buffer, global and image mnemonics, and the data share's with the letter of its type.
const ATOMICS: [(&str, &str, &str, char); 15] = [
    ("iadd", "add", "add", 'u'),
    ("imin", "smin", "min", 'i'),
    ("umin", "umin", "min", 'u'),
    ("imax", "smax", "max", 'i'),
    ("umax", "umax", "max", 'u'),
    ("iand", "and", "and", 'b'),
    ("ior", "or", "or", 'b'),
    ("ixor", "xor", "xor", 'b'),
    ("xchg", "swap", "wrxchg", 'b'),
    ("cmpxchg", "cmpswap", "cmpst", 'b'),
    ("inc_wrap", "inc", "inc", 'u'),
    ("dec_wrap", "dec", "dec", 'u'),
    ("fadd", "fadd", "add", 'f'),
    ("fmin", "fmin", "min", 'f'),
    ("fmax", "fmax", "max", 'f'),
];

impl Selector<'_> {
    /// The opcode of an atomic on `bits` bits, among those whose mnemonics start with `prefix`.
    pub(super) fn atomic_opcode(&self, instr: Instr, prefix: &str, bits: u8) -> Result<Opcode, Error> {
        let operation = self
            .indices(instr)
            .and_then(|indices| indices.get("atomic_op"))
            .ok_or_else(|| self.missing(instr, "the `atomic_op`"))?;
        let names = ATOMICS.iter().find(|atomic| atomic.0 == operation).filter(|_| bits >= 32);
        let name = names.map(|(_, common, shared, letter)| match prefix {
            "ds" => format!("ds_{shared}_rtn_{letter}{bits}"),
            _ => format!("{prefix}_atomic_{common}{}", if bits == 64 && prefix != "image" { "_x2" } else { "" }),
        });
        let swaps = self.body.op(instr).name().contains("_swap");
        let opcode = name.and_then(|name| Opcode::named(&name)).filter(|_| swaps == (operation == "cmpxchg"));
        opcode.ok_or_else(|| self.unsupported_because(instr, format_args!("with `{operation}` at {bits} bits")))
    }

    /// Performs an atomic. Its data is in the sources from `first` on, and goes among `operands` at `place`.
    pub(super) fn perform_atomic(
        &mut self,
        instr: Instr,
        atomic: Hardware,
        mut operands: Sources,
        first: usize,
        place: usize,
    ) -> Result<Sources, Error> {
        let size = self.size_of(self.body.shape(instr));
        let swaps = self.body.op(instr).name().contains("_swap");
        let data = first..=first + usize::from(swaps);
        if data.clone().any(|index| self.source_bits(instr, index) != self.body.shape(instr).bits) {
            return Err(self.unsupported_because(instr, "with data of another size than its result"));
        }
        let values: Sources = data.map(|index| self.source(instr, index)).collect();
        let result = if atomic.opcode.format() == Format::Ds {
            operands.extend(values);
            self.code.new_value(VGPR, size)
        } else {
            // The new value comes before the expected one.
            let words: Sources = values.iter().rev().flat_map(|&value| self.code.words(value)).collect();
            operands.insert(place, self.code.data(&words));
            let is_in_place = atomic.opcode.format() != Format::Global;
            self.code.new_value(VGPR, if is_in_place { words.len() as u8 } else { size })
        };
        self.emit_effect(atomic, Some(result), &operands);
        let words = self.code.words(result.into());
        Ok([self.code.tuple(&words[..size.into()])].into_iter().collect())
    }

    pub(super) fn atomic(&mut self, instr: Instr, intrinsic: Intrinsic) -> Result<Sources, Error> {
        let address = self.address_of(instr, intrinsic, 0)?;
        let opcode = self.atomic_opcode(instr, address.prefix(), self.body.shape(instr).bits)?;
        let (modifiers, operands) = self.code.vector_operands(address);
        let atomic = opcode.with(modifiers.with(Field::Glc, !matches!(address.space, Space::Shared)));
        let (first, place) = (if matches!(address.space, Space::Buffer { .. }) { 2 } else { 1 }, operands.len());
        self.perform_atomic(instr, atomic, operands, first, place)
    }

    /// Counts the active lanes into or out of a word of the data share, and gives all of them its old value.
    pub(super) fn count_lanes_atomically(&mut self, instr: Instr, opcode: Opcode) -> Result<Source, Error> {
        let base = self.index_below(instr, "base", 1 << 16)?.into();
        let address = Address { space: Space::Shared, offset: constant(0), constant: base };
        let count = self.code.pure(self.code.wave.pick(s_bcnt1_i32_b32, s_bcnt1_i32_b64), &[self.code.active.mask]);
        // The lanes take turns in no known order, so only the one that is read changes the word.
        let first = self.code.elect();
        let (modifiers, mut operands) = self.code.vector_operands(address);
        operands.push(self.code.select(first, count, constant(0)));
        let old = self.code.fresh(opcode.with(modifiers), &operands);
        Ok(self.code.uniform(old))
    }

    /// A workgroup stays on one compute unit, so only a wider scope needs the caches invalidated.
    pub(super) fn barrier(&mut self, indices: &Indices) {
        let is_one_wave = self.stage == Stage::Fragment || self.abi.launch.waves_per_workgroup() == Some(1);
        let scope = |key| match indices.get(key).map(|scope| scope.trim_start_matches("SCOPE_")) {
            None | Some("NONE" | "INVOCATION" | "SUBGROUP") => 0,
            Some("WORKGROUP") => u8::from(!is_one_wave),
            _ => 2,
        };
        let modes = indices.get("mem_modes").unwrap_or_default();
        let orders_memory = modes.split('|').any(|mode| !matches!(mode, "shared" | "none" | "" | "shader_out"));
        let (has_memory_scope, waits_for_others) =
            (scope("memory_scope") > 0, scope("execution_scope") > 0 && !is_one_wave);
        if has_memory_scope && (orders_memory || !is_one_wave) {
            let wait = Wait([if orders_memory { 0 } else { Wait::NONE.0[0] }, Wait::NONE.0[1], 0]);
            self.code.emit(s_waitcnt.immediate(wait.immediate()), None, &[]);
        }
        if has_memory_scope && orders_memory {
            self.code.emit(s_waitcnt_vscnt, None, &[NULL]);
        }
        if waits_for_others {
            self.code.emit(s_barrier, None, &[]);
        }
        if scope("memory_scope") > 1 && orders_memory && indices.has_flag("mem_semantics", "ACQ") {
            self.code.emit(buffer_gl1_inv, None, &[]);
            self.code.emit(buffer_gl0_inv, None, &[]);
        }
    }
}
