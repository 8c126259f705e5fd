//! Reading and writing the register intrinsics.

use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Indices, Instr, Op, Shape, SrcData, Value};

/// Declares a register, or an array of them if `elements` isn't 0. The builder is in the function's first block.
pub(crate) fn declare(builder: &mut Builder, shape: Shape, elements: u32) -> Value {
    let Shape { bits, components } = shape;
    let indices = format!("num_components={components}, num_array_elems={elements}, bit_size={bits}, divergent=1");
    builder.intrinsic(Intrinsic::decl_reg, Some(Shape::scalar(32)), &[], &indices)
}

/// A register, or its element `base + offset`.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) register: Value,
    pub(crate) base: i64,
    pub(crate) offset: Option<Value>,
}

impl Location {
    pub(crate) fn whole(register: Value) -> Self {
        Self { register, base: 0, offset: None }
    }

    /// The operation and the sources of a load.
    pub(crate) fn load(self) -> (Op, impl Iterator<Item = SrcData>) {
        let intrinsic = if self.offset.is_some() { Intrinsic::load_reg_indirect } else { Intrinsic::load_reg };
        let indices = Indices::new(&format!("base={}, legacy_fabs=0, legacy_fneg=0", self.base));
        (Op::Intrinsic(intrinsic, indices), [self.register].into_iter().chain(self.offset).map(SrcData::from))
    }

    /// The operation and the sources of a store to the components in `mask`.
    pub(crate) fn store(self, body: &Body, value: Value, mask: u16) -> (Op, impl Iterator<Item = SrcData> + use<>) {
        let intrinsic = if self.offset.is_some() { Intrinsic::store_reg_indirect } else { Intrinsic::store_reg };
        let components = body.shape(value).components;
        let mask = mask & !u16::MAX.checked_shl(components.into()).unwrap_or(0);
        let indices =
            Indices::default().with("base", self.base).with_write_mask(mask, components).with("legacy_fsat", 0);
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
    pub(crate) fn new(body: &Body, instr: Instr) -> Option<Self> {
        let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return None };
        let mut sources = body.sources(instr);
        let stored = match intrinsic {
            Intrinsic::load_reg | Intrinsic::load_reg_indirect => None,
            Intrinsic::store_reg | Intrinsic::store_reg_indirect => {
                Some((sources.next()?, indices.write_mask().unwrap_or(u16::MAX)))
            }
            _ => return None,
        };
        let (register, offset) = (sources.next()?, sources.next());
        Some(Self { location: Location { register, base: indices.int("base").unwrap_or(0), offset }, stored })
    }

    pub(crate) fn load(body: &Body, instr: Instr) -> Option<Location> {
        Self::new(body, instr).filter(|access| access.stored.is_none()).map(|access| access.location)
    }
}
