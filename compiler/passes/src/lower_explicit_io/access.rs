//! The intrinsic that takes the place of each access through a deref.

use nir_ir::attribute::{Access, AtomicOp, Mode, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluOp, Effect, IntrinsicIndex, Memory, Release};
use nir_ir::{Builder, Handled, Index, Indices, Instr, Operand, Shape, Value};

use super::address::Address;
use super::layout::stored_bits;
use crate::derefs::if_printed;

/// Those that are passed on, where the new intrinsic has `access`. Where it has none, they are met anyway.
const FLAGS: Access = Access::COHERENT
    .union(Access::VOLATILE)
    .union(Access::ATOMIC)
    .union(Access::NON_UNIFORM)
    .union(Access::INCLUDE_HELPERS)
    .union(Access::UNPRINTED);
const HANDLED: Handled = Handled::new(&[IntrinsicIndex::wrmask, IntrinsicIndex::atomic_op]).with_access(FLAGS);

/// The load, and if the memory can be written, the store, the atomic and the atomic that compares.
fn intrinsics(mode: Mode) -> (Intrinsic, Option<[Intrinsic; 3]>) {
    match mode {
        Mode::UBO => (load_ubo, None),
        Mode::PUSH_CONST => (load_push_constant, None),
        Mode::UNIFORM => (load_kernel_input, None),
        Mode::CONSTANT => (load_global_constant, None),
        Mode::SSBO => (load_ssbo, Some([store_ssbo, ssbo_atomic, ssbo_atomic_swap])),
        Mode::SHARED => (load_shared, Some([store_shared, shared_atomic, shared_atomic_swap])),
        Mode::TASK_PAYLOAD => {
            (load_task_payload, Some([store_task_payload, task_payload_atomic, task_payload_atomic_swap]))
        }
        _ => (load_global, Some([store_global, global_atomic, global_atomic_swap])),
    }
}

pub(super) struct Emitter<'a, 'b> {
    pub(super) builder: &'a mut Builder<'b>,
    pub(super) release: Release,
    /// The bytes of the variables in this kind of memory.
    pub(super) extent: u32,
}

impl Emitter<'_, '_> {
    /// The last of the new instructions, if there are any. The error goes on from the name of `instr`.
    pub(super) fn access(
        &mut self,
        instr: Instr,
        intrinsic: Intrinsic,
        indices: &Indices,
        address: Address,
    ) -> Result<Option<Instr>, String> {
        let read =
            || indices.account(intrinsic, &HANDLED).and_then(|()| indices.access().or_if_absent(Access::empty()));
        let access = read().map_err(|error| error.to_string())?;
        let (shape, data): (_, Vec<_>) =
            (self.builder.body.shape(instr), self.builder.body.sources(instr).skip(1).collect());
        match (intrinsic, intrinsics(address.mode)) {
            (load_deref, (load, _)) => Ok(Some(self.load(load, address, shape, access))),
            (store_deref, (_, Some([store, ..]))) => {
                let all = WriteMask::all(self.builder.body.shape(data[0]).components);
                let written = indices.wrmask().or_if_absent(all).map_err(|error| error.to_string())?;
                Ok(self.store(store, address, data[0], written, access))
            }
            (_, (_, Some([_, plain, comparing]))) if intrinsic.effect() == Effect::Atomic(Memory::Deref) => {
                let op = indices.operation_of(intrinsic).required().map_err(|error| error.to_string())?;
                let atomic = if data.len() == 2 { comparing } else { plain };
                Ok(Some(self.atomic(atomic, address, (&data, shape), op, access)))
            }
            (launch_mesh_workgroups_with_payload_deref, _) => {
                let (counts, indices) =
                    (self.builder.body.source(instr, 0), [Index::base(0), Index::range(self.extent)]);
                Ok(Some(self.builder.push_intrinsic(launch_mesh_workgroups, None, &[counts], indices)))
            }
            _ => Err(format!("is not supported on `{}` memory", address.mode)),
        }
    }

    /// The length of the unsized array at `address`, whose elements take `stride` bytes.
    pub(super) fn length(&mut self, address: Address, stride: u32, indices: &Indices) -> Result<Instr, String> {
        let buffer = address.buffer.filter(|_| address.mode == Mode::SSBO && stride > 0);
        let buffer = buffer.ok_or("needs an array in an SSBO, whose elements have a known size")?;
        let op = nir_ir::Op::Intrinsic(get_ssbo_size, indices.clone());
        let size = self.builder.push(op, Some(Shape::scalar(32)), [buffer.into()]);
        let start = address.offset(self.builder);
        let (bytes, stride) = (self.builder.alu(AluOp::usub_sat, [size, start]), self.builder.int(32, stride.into()));
        Ok(self.builder.alu(AluOp::udiv, [bytes, stride]))
    }

    fn load(&mut self, load: Intrinsic, address: Address, shape: Shape, access: Access) -> Value {
        if shape.bits == 1 {
            let words = self.load(load, address, Shape { bits: stored_bits(1), ..shape }, access);
            let zero = self.builder.int(stored_bits(1), 0);
            return self.builder.alu(AluOp::ine, [words, zero]);
        }
        if let Some(stride) = address.component_stride.filter(|_| shape.components > 1) {
            let each =
                |row: u64| self.load(load, address.plus(row * u64::from(stride)), Shape::scalar(shape.bits), access);
            let components: Vec<Value> = (0..shape.components.into()).map(each).collect();
            return self.builder.vec(&components);
        }
        let mut indices = self.leading_indices(load, address, access);
        indices.extend(alignment(address, shape.bits));
        if load == load_ubo {
            indices.extend([Index::range_base(0), Index::range(u32::MAX)]);
        }
        self.emit(load, Some(shape), (&[], &[]), address, indices)
    }

    fn store(
        &mut self,
        store: Intrinsic,
        address: Address,
        value: Value,
        written: WriteMask,
        access: Access,
    ) -> Option<Instr> {
        let shape = self.builder.body.shape(value);
        if shape.bits == 1 {
            let words = self.builder.alu(AluOp::b2i32, [value]);
            return self.store(store, address, words, written, access);
        }
        if let Some(stride) = address.component_stride.filter(|_| shape.components > 1) {
            let mut last = None;
            for row in (0..shape.components).filter(|&row| written.contains(row)) {
                let scalar = self.builder.value_of(Operand::component(value, row));
                last = self.store(
                    store,
                    address.plus(u64::from(row) * u64::from(stride)),
                    scalar,
                    WriteMask::all(1),
                    access,
                );
            }
            return last;
        }
        let mut indices = self.leading_indices(store, address, access);
        indices.insert(if has_base(address.mode) { indices.len() } else { 0 }, Index::wrmask(written));
        indices.extend(alignment(address, shape.bits));
        Some(self.emit(store, None, (&[value], &[]), address, indices))
    }

    fn atomic(
        &mut self,
        atomic: Intrinsic,
        address: Address,
        (data, shape): (&[Value], Shape),
        op: AtomicOp,
        access: Access,
    ) -> Value {
        let mut indices = self.leading_indices(atomic, address, access);
        // An atomic is coherent anyway, and only that on an SSBO has flags.
        indices.retain(|index| address.mode == Mode::SSBO || !matches!(index, Index::access(_)));
        indices.push(Index::atomic_op(op));
        self.emit(atomic, Some(shape), (&[], data), address, indices)
    }

    fn leading_indices(&self, intrinsic: Intrinsic, address: Address, access: Access) -> Vec<Index> {
        let mut indices = Vec::from_iter(has_base(address.mode).then_some(Index::base(0)));
        if matches!(address.mode, Mode::PUSH_CONST | Mode::UNIFORM) {
            indices.push(Index::range(self.extent));
        } else if has_base(address.mode) {
            // Memory that only one workgroup sees is coherent anyway, and has no descriptor.
            let flags = Index::access(access & (Access::VOLATILE | Access::ATOMIC));
            let is_needed = access.contains(Access::VOLATILE);
            indices.extend(if is_needed { Some(flags) } else { if_printed(self.release, intrinsic, flags) });
        } else {
            indices.push(Index::access(access));
        }
        indices
    }

    /// The address goes between the two lists of sources.
    fn emit(
        &mut self,
        intrinsic: Intrinsic,
        shape: Option<Shape>,
        (before, after): (&[Value], &[Value]),
        address: Address,
        mut indices: Vec<Index>,
    ) -> Instr {
        let sources = [before, address.buffer.as_slice(), &[address.offset(self.builder)], after].concat();
        indices.extend(if_printed(self.release, intrinsic, Index::offset_shift(0)));
        self.builder.push_intrinsic(intrinsic, shape, &sources, indices)
    }
}

fn has_base(mode: Mode) -> bool {
    matches!(mode, Mode::SHARED | Mode::TASK_PAYLOAD | Mode::PUSH_CONST | Mode::UNIFORM)
}

fn alignment(address: Address, bits: u8) -> [Index; 2] {
    let [multiple, remainder] = address.alignment((bits / 8).into());
    [Index::align_mul(multiple), Index::align_offset(remainder)]
}
