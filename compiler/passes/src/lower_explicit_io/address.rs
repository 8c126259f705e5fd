//! Where a deref points.

use nir_ir::attribute::Mode;
use nir_ir::ops::AluOp;
use nir_ir::{Builder, Deref, DerefKind, Indices, Operand, Shape, Value};

use super::layout::{Layouts, Packing, component_bytes, is_row_major, matrix_line};
use crate::derefs::pointee;

/// That of each variable that the pass places.
pub(super) const VARIABLE_ALIGNMENT: u32 = 16;
/// The least that a Vulkan driver demands of a buffer's start.
const BUFFER_ALIGNMENT: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) mode: Mode,
    /// Of the deref.
    shape: Shape,
    /// For a UBO or an SSBO.
    pub(super) buffer: Option<Value>,
    /// The offset or the address is the sum of these two.
    variable: Option<Value>,
    constant: u64,
    /// That sum is `remainder` more than a multiple of this power of two.
    multiple: u32,
    remainder: u32,
    /// The bytes to the next of its kind, for `deref_ptr_as_array`.
    stride: Option<u32>,
    /// The bytes between the components of a column of a row-major matrix.
    pub(super) component_stride: Option<u32>,
}

impl Address {
    pub(super) fn of_variable(mode: Mode, shape: Shape, offset: u32) -> Self {
        let (buffer, variable, stride, component_stride) = Default::default();
        let multiple = VARIABLE_ALIGNMENT;
        Self { mode, shape, buffer, variable, constant: 0, multiple, remainder: 0, stride, component_stride }
            .plus(offset.into())
    }

    /// Of a cast of `value`, which is no deref. A pointer into a buffer has its offset last.
    pub(super) fn of_value(builder: &mut Builder, mode: Mode, value: Value) -> Result<Self, String> {
        let shape = builder.body.shape(value);
        let start = Self::of_variable(mode, shape, 0);
        match (mode, shape.bits, shape.components) {
            (Mode::UBO | Mode::SSBO, 32, count @ 2..=4) => {
                let buffer = builder.value_of(Operand { value, swizzle: (0..count - 1).collect() });
                let offset = builder.value_of(Operand::component(value, count - 1));
                Ok(Self { buffer: Some(buffer), variable: Some(offset), multiple: BUFFER_ALIGNMENT, ..start })
            }
            (_, 32 | 64, 1) if !matches!(mode, Mode::UBO | Mode::SSBO) => {
                Ok(Self { variable: Some(value), multiple: 1, ..start })
            }
            _ => Err(format!("has a pointer of size {shape}, whose format for `{mode}` only the driver knows")),
        }
    }

    pub(super) fn cast(self, indices: &Indices) -> Result<Self, String> {
        let read = || {
            indices.check_understood()?;
            let alignment = [indices.align_mul().or_if_absent(0)?, indices.align_offset().or_if_absent(0)?];
            indices.ptr_stride().or_if_absent(0).map(|stride| (stride, alignment))
        };
        let (stride, [multiple, remainder]) = read().map_err(|error| error.to_string())?;
        let cast = Self { stride: (stride != 0).then_some(stride), ..self };
        Ok(if multiple > self.multiple && multiple.is_power_of_two() {
            Self { multiple, remainder, ..cast }
        } else {
            cast
        })
    }

    /// Where `step` leads from here.
    pub(super) fn follow(
        self,
        builder: &mut Builder,
        step: Value,
        layouts: &mut Layouts,
        packing: Packing,
    ) -> Result<Self, String> {
        let parent = pointee(builder.body, builder.body.source(step, 0)).ok_or("needs a deref")?;
        let Deref { kind, ty, .. } = builder.body.op(step).deref().ok_or("is no deref")?;
        let (stride, component_stride) = match (kind, parent.numeric()) {
            (DerefKind::Cast(indices), _) => return self.cast(indices),
            (DerefKind::Struct(name), _) => return Ok(self.plus(layouts.offset(parent, name, ty, packing)?.into())),
            (DerefKind::Wildcard | DerefKind::Var(_), _) => return Err("has a wildcard outside a copy".into()),
            (DerefKind::PtrAsArray, _) => (self.stride.ok_or("has no `ptr_stride` to go by")?, self.component_stride),
            (_, None) => (layouts.element(ty, packing)?.size, None),
            (_, Some(vector)) if vector.columns == 1 => {
                (self.component_stride.unwrap_or(component_bytes(vector)), None)
            }
            (_, Some(matrix)) if is_row_major(matrix) => {
                (component_bytes(matrix), Some(matrix_line(matrix, packing)?.size))
            }
            (_, Some(matrix)) => (matrix_line(matrix, packing)?.size, None),
        };
        let index = builder.body.source(step, 1);
        Ok(Self { stride: Some(stride), component_stride, ..self.indexed(builder, index, stride) })
    }

    pub(super) fn plus(self, bytes: u64) -> Self {
        Self {
            constant: self.constant.wrapping_add(bytes),
            remainder: self.remainder.wrapping_add(bytes as u32),
            ..self
        }
    }

    fn indexed(self, builder: &mut Builder, index: Value, stride: u32) -> Self {
        if let Some(&[position]) = builder.body.constant(index) {
            return self.plus(position.wrapping_mul(stride.into()));
        }
        let factor = builder.int(self.shape.bits, stride.into());
        let product = builder.alu(AluOp::imul, [index, factor]);
        let sum = self.variable.map_or(product, |sum| builder.alu(AluOp::iadd, [sum, product]));
        Self { variable: Some(sum), multiple: 1 << (self.multiple | stride).trailing_zeros(), ..self }
    }

    /// The offset, or for global memory the address.
    pub(super) fn offset(self, builder: &mut Builder) -> Value {
        let is_address = matches!(self.mode, Mode::GLOBAL | Mode::CONSTANT);
        let sum = self.sum(builder);
        if is_address || self.shape.bits == 32 { sum } else { builder.alu(AluOp::u2u32, [sum]) }
    }

    fn sum(self, builder: &mut Builder) -> Value {
        if let (Some(variable), 0) = (self.variable, self.constant) {
            return variable;
        }
        let constant = builder.constant(self.shape.bits, [self.constant]);
        self.variable.map_or(constant, |variable| builder.alu(AluOp::iadd, [variable, constant]))
    }

    /// As a value that a cast can turn back into this address.
    pub(super) fn pointer(self, builder: &mut Builder) -> Value {
        let offset = self.sum(builder);
        let Some(buffer) = self.buffer else { return offset };
        let words = (0..self.shape.components - 1).map(|word| Operand::component(buffer, word));
        builder.vec(&words.chain([Operand::component(offset, 0)]).collect::<Vec<_>>())
    }

    /// `align_mul` and `align_offset`. Every access is aligned to its components at least.
    pub(super) fn alignment(self, component_bytes: u32) -> [u32; 2] {
        if self.multiple < component_bytes {
            [component_bytes, 0]
        } else {
            [self.multiple, self.remainder % self.multiple]
        }
    }
}
