//! The pieces that recipes are made of.

use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Builder, Index, Instr, Operand, Shape, Stage, Value};

use super::arguments;
use super::driver::Driver;

/// The last of the new instructions, or why there are none, in words that go on from the intrinsic's name.
pub(super) type Lowered = Result<Value, String>;

/// The entries of RADV's table of ring descriptors.
#[derive(Clone, Copy)]
pub(super) enum Ring {
    EsGsWrite = 1,
    EsGsRead = 2,
    TessFactors = 5,
    TessOffchip = 6,
    TaskDraw = 7,
    TaskPayload = 8,
    MeshScratch = 9,
}

const DESCRIPTOR_BYTES: u32 = 16;

pub(super) struct Emitter<'a, 'b> {
    pub(super) builder: &'a mut Builder<'b>,
    pub(super) driver: &'a Driver<'a>,
    /// The intrinsic that is being lowered.
    pub(super) instr: Instr,
}

impl Emitter<'_, '_> {
    pub(super) fn constant(&mut self, value: impl Into<u32>) -> Lowered {
        Ok(self.builder.int(32, value.into().into()))
    }

    /// `op` on a value and a constant.
    pub(super) fn with(&mut self, op: AluOp, value: Value, constant: u32) -> Lowered {
        let constant = self.constant(constant)?;
        Ok(self.builder.alu(op, [value, constant]))
    }

    pub(super) fn argument(&mut self, name: &str) -> Lowered {
        self.load(name, 1, 0)
    }

    /// Of the arguments `name0`, `name1` and so on, the one that the intrinsic's `base` picks.
    pub(super) fn argument_at_base(&mut self, name: &str) -> Lowered {
        let base = self.builder.body.op(self.instr).indices().ok_or("is no intrinsic")?.base().required();
        self.argument(&format!("{name}{}", base.map_err(|error| error.to_string())?))
    }

    /// An `upper_bound` of 0 promises nothing.
    pub(super) fn load(&mut self, name: &str, dwords: u8, upper_bound: u32) -> Lowered {
        let Driver { stage, user_arguments, options, has_lsb_index, .. } = self.driver;
        let argument = arguments::find(name, *stage, *user_arguments, &options.arguments)
            .ok_or_else(|| format!("needs the argument `{name}`, which a {} shader doesn't have", stage.name()))?;
        let load =
            if argument.is_per_invocation { Intrinsic::load_vector_arg_amd } else { Intrinsic::load_scalar_arg_amd };
        let mut indices = vec![Index::base(argument.index.cast_signed()), Index::arg_upper_bound_u32_amd(upper_bound)];
        indices.extend(has_lsb_index.then_some(Index::arg_num_lsb_zero(0)));
        Ok(self.builder.push_intrinsic(load, Some(Shape::new(32, dwords)), &[], indices))
    }

    /// Some bits of an argument.
    pub(super) fn field(&mut self, name: &str, offset: u32, width: u32) -> Lowered {
        let argument = self.argument(name)?;
        if offset == 0 {
            return self.with(AluOp::iand, argument, (1 << width) - 1);
        }
        let sources = [argument, self.constant(offset)?, self.constant(width)?];
        Ok(self.builder.alu(AluOp::ubfe, sources))
    }

    /// A number that the pipeline fixes, or if that is 0, the field of an argument that the draw call puts it in.
    pub(super) fn known_or_field(&mut self, known: u32, (name, offset, width): (&str, u32, u32)) -> Lowered {
        if known == 0 { self.field(name, offset, width) } else { self.constant(known) }
    }

    /// Whether an argument has any of the bits of `mask`.
    pub(super) fn flag(&mut self, name: &str, mask: u32) -> Lowered {
        let argument = self.argument(name)?;
        let bits = self.with(AluOp::iand, argument, mask)?;
        self.with(AluOp::ine, bits, 0)
    }

    pub(super) fn ring(&mut self, ring: Ring) -> Lowered {
        // The index came with the release that dropped the intrinsic.
        if self.driver.has_lsb_index {
            return Err("becomes a `@load_smem_amd`, which this shader's release of Mesa no longer has".into());
        }
        let table =
            self.load(if self.driver.stage == Stage::Task { "task_ring_offsets" } else { "ring_offsets" }, 2, 0)?;
        let halves = [0, 1].map(|half| self.builder.value_of(Operand::component(table, half)));
        let sources =
            [self.builder.alu(AluOp::pack_64_2x32_split, halves), self.constant(ring as u32 * DESCRIPTOR_BYTES)?];
        let descriptor = Some(Shape::new(32, 4));
        let alignment = [Index::align_mul(4), Index::align_offset(0)];
        Ok(self.builder.push_intrinsic(Intrinsic::load_smem_amd, descriptor, &sources, alignment))
    }
}
