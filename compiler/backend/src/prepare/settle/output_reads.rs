//! An invocation reads its own outputs back from registers, into which every store goes as well.
//!
//! ```text
//! @store_output (%1, 0)    =>    @store_output (%1, 0)
//!                                @store_reg (%1, %r)
//! %2 = @load_output (0)          %2 = @load_reg (%r)
//! ```
//!
//! The outputs of a patch or a mesh are shared, and a framebuffer fetch reads something else, so those stay.

use std::collections::BTreeMap;

use nir_ir::attribute::{IoFlags, Location, WriteMask};
use nir_ir::ops::Intrinsic::*;
use nir_ir::{Body, Builder, Cursor, Index, Instr, Op, Operand, Shader, Shape, Stage, Value};

/// The first location of a kind, a component, and its bits. Each has an array of registers, with an element a slot.
type Column = (Location, u32, u8);

struct OutputAccess {
    instr: Instr,
    columns: Vec<Column>,
    /// Of the location, among those of its kind.
    first_slot: u32,
    end_slot: u32,
    /// `None` for a load.
    written: Option<WriteMask>,
}

impl OutputAccess {
    fn of(body: &Body, instr: Instr) -> Option<Self> {
        let Op::Intrinsic(intrinsic @ (load_output | store_output), indices) = body.op(instr) else { return None };
        let io = indices.io_semantics().known().filter(|io| !io.flags.intersects(IoFlags::FB_FETCH))?;
        let is_store = *intrinsic == store_output;
        let shape = body.shape(if is_store { body.source(instr, 0) } else { instr });
        let (family, mut first_slot) = io.location.in_family();
        first_slot += u32::from(io.flags.contains(IoFlags::DUAL_SOURCE));
        let components = (indices.component().known()?..=u32::MAX).take(shape.components.into());
        let columns = components.map(|component| (family, component, shape.bits)).collect();
        let written = if is_store { Some(indices.wrmask().known()?) } else { None };
        Some(Self { instr, columns, first_slot, end_slot: first_slot.checked_add(io.slots.into())?, written })
    }
}

pub(super) fn lower(shader: &mut Shader) {
    if !matches!(shader.header.stage(), Some(Stage::TessControl | Stage::Mesh)) {
        shader.bodies_mut().for_each(lower_body);
    }
}

fn lower_body(body: &mut Body) {
    let accesses: Vec<OutputAccess> = body.instrs().filter_map(|instr| OutputAccess::of(body, instr)).collect();
    let loads = accesses.iter().filter(|access| access.written.is_none());
    let mut lengths: BTreeMap<Column, u32> = loads.flat_map(|load| &load.columns).map(|&column| (column, 1)).collect();
    for access in &accesses {
        for column in &access.columns {
            lengths.entry(*column).and_modify(|length| *length = access.end_slot.max(*length));
        }
    }
    let builder = &mut Builder::at(Cursor::Start(body.entry()), body);
    let mut declare = |(column @ (.., bits), length): (Column, u32)| {
        let size = [Index::num_components(1), Index::num_array_elems(length), Index::bit_size(bits.into())];
        let indices = size.into_iter().chain([Index::divergent(true)]);
        (column, builder.push_intrinsic(decl_reg, Some(Shape::scalar(32)), &[], indices))
    };
    let registers: BTreeMap<Column, Value> = lengths.into_iter().map(&mut declare).collect();
    for OutputAccess { instr, columns, first_slot, written, .. } in accesses {
        let offset = body.source(instr, usize::from(written.is_some()));
        let (builder, base) = (&mut Builder::at(Cursor::Before(instr), body), Index::base(first_slot.cast_signed()));
        let mut loaded = Vec::new();
        for (component, column @ (.., bits)) in (0..).zip(columns) {
            match (registers.get(&column), written) {
                (Some(&register), None) => {
                    let shape = Some(Shape::scalar(bits));
                    loaded.push(builder.push_intrinsic(load_reg_indirect, shape, &[register, offset], [base.clone()]));
                }
                (Some(&register), Some(written)) if written.contains(component) => {
                    let value = builder.value_of(Operand::component(builder.body.source(instr, 0), component));
                    let indices = [base.clone(), Index::wrmask(WriteMask::all(1))];
                    builder.push_intrinsic(store_reg_indirect, None, &[value, register, offset], indices);
                }
                _ => {}
            }
        }
        if !loaded.is_empty() {
            let value = builder.vec(&loaded);
            body.replace_uses(instr, value);
            body.remove(instr);
        }
    }
}
