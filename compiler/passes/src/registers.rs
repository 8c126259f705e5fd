//! Reading and writing the register intrinsics.

use nir_ir::attribute::WriteMask;
use nir_ir::ops::{Intrinsic, IntrinsicIndex, Memory};
use nir_ir::{Body, Builder, Handled, Index, Indices, Instr, Op, Shape, SrcData, Value};

use crate::Refusal;
use crate::places::written_components;

/// Declares a register, or an array of them if `elements` isn't 0. The builder is in the function's first block.
pub(crate) fn declare(builder: &mut Builder, shape: Shape, elements: u32) -> Value {
    let Shape { bits, components } = shape;
    let indices = [
        Index::num_components(components.into()),
        Index::num_array_elems(elements),
        Index::bit_size(bits.into()),
        Index::divergent(true),
    ];
    builder.push_intrinsic(Intrinsic::decl_reg, Some(Shape::scalar(32)), &[], indices)
}

/// Refuses a function in which a register has an index that the passes would lose.
pub(crate) fn account(body: &Body) -> Result<(), Refusal> {
    use IntrinsicIndex::*;
    const HANDLED: Handled =
        Handled::new(&[num_components, num_array_elems, bit_size, base, wrmask, legacy_fabs, legacy_fneg, legacy_fsat]);
    for instr in body.instrs() {
        if let Op::Intrinsic(intrinsic, indices) = body.op(instr)
            && (*intrinsic == Intrinsic::decl_reg || intrinsic.effect().memory() == Some(Memory::Register))
        {
            indices.account(*intrinsic, &HANDLED).map_err(|error| Refusal::at(body, instr, error))?;
        }
    }
    Ok(())
}

/// A register, or its element `base + offset`.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) register: Value,
    pub(crate) base: i32,
    pub(crate) offset: Option<Value>,
}

impl Location {
    pub(crate) fn whole(register: Value) -> Self {
        Self { register, base: 0, offset: None }
    }

    /// The operation and the sources of a load.
    pub(crate) fn load(self) -> (Op, impl Iterator<Item = SrcData>) {
        let intrinsic = if self.offset.is_some() { Intrinsic::load_reg_indirect } else { Intrinsic::load_reg };
        let indices = Indices::of([Index::base(self.base), Index::legacy_fabs(false), Index::legacy_fneg(false)]);
        (Op::Intrinsic(intrinsic, indices), [self.register].into_iter().chain(self.offset).map(SrcData::from))
    }

    /// The operation and the sources of a store to the components in `mask`.
    pub(crate) fn store(self, body: &Body, value: Value, mask: u16) -> (Op, impl Iterator<Item = SrcData> + use<>) {
        let intrinsic = if self.offset.is_some() { Intrinsic::store_reg_indirect } else { Intrinsic::store_reg };
        let components = body.shape(value).components;
        let mask = WriteMask::new(mask & WriteMask::all(components).bits, components);
        let indices = Indices::of([Index::base(self.base), Index::wrmask(mask), Index::legacy_fsat(false)]);
        (Op::Intrinsic(intrinsic, indices), [value, self.register].into_iter().chain(self.offset).map(SrcData::from))
    }
}

/// A load or a store of a register.
#[derive(Clone, Copy)]
pub(crate) struct RegisterAccess {
    pub(crate) location: Location,
    /// The value and the write mask of a store.
    pub(crate) stored: Option<(Value, u16)>,
}

impl RegisterAccess {
    /// `None` for another instruction, and for an access whose indices are not understood.
    pub(crate) fn new(body: &Body, instr: Instr) -> Option<Self> {
        let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return None };
        let mut sources = body.sources(instr);
        let stored = match intrinsic {
            Intrinsic::load_reg | Intrinsic::load_reg_indirect => None,
            Intrinsic::store_reg | Intrinsic::store_reg_indirect => {
                Some((sources.next()?, written_components(body, instr)))
            }
            _ => return None,
        };
        indices.check_understood().ok()?;
        let (register, offset) = (sources.next()?, sources.next());
        Some(Self { location: Location { register, base: indices.base().or_if_absent(0).ok()?, offset }, stored })
    }

    pub(crate) fn load(body: &Body, instr: Instr) -> Option<Location> {
        Self::new(body, instr).filter(|access| access.stored.is_none()).map(|access| access.location)
    }
}
