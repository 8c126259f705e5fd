//! Our own code, under the ABI of `docs/amd.md`.

use std::collections::BTreeMap;

use nir_backend::{Binary, Error};
use nir_eval::machine::{Argument, Code};
use nir_ir::ops::Intrinsic;
use nir_ir::{Shader, Stage};

use super::arguments::{instructions, reads};
use super::compute::TRAPS;
use super::{Content, Loaded, PRIMITIVE_MASK};
use crate::abi::{Given, Interface, Launch};
use crate::emulator::{Bindings, Program};
use crate::isa::{Generation, Operand};

pub(crate) fn load_own(shader: &Shader, launch: Launch, binary: &Binary) -> Result<Box<dyn Code>, Error> {
    let Interface { arguments, mut inputs, outputs, packs_viewport } = launch.interface;
    if packs_viewport {
        return Err(Error::new(
            None,
            "a viewport index that is packed with the layer cannot be compared with the NIR's",
        ));
    }
    let has_base = |intrinsic| matches!(intrinsic, Intrinsic::load_input | Intrinsic::load_interpolated_input);
    let mut intrinsics = instructions(&[shader]).into_iter().filter_map(|(body, instr)| body.op(instr).intrinsic());
    if shader.header.stage() == Some(Stage::Fragment) && intrinsics.any(has_base) {
        inputs.clear();
    }
    let read = reads(&[shader]);
    let content = |registers: Operand, given| match given {
        Given::Numbered(index) if registers.is_vector() => Content::Argument(Argument::Vector(index)),
        Given::Numbered(index @ (0 | 1))
            if launch.generation == Generation::Rdna2 && !read.contains_key(&Argument::Scalar(index)) =>
        {
            Content::Constant(Bindings::ARGUMENTS[index as usize])
        }
        Given::Numbered(index) => Content::Argument(Argument::Scalar(index)),
        Given::DriverTable => Content::Constant(Bindings::ARGUMENTS[0]),
        Given::DescriptorSet => Content::Constant(Bindings::ARGUMENTS[1]),
        Given::WorkgroupId(axis) => Content::SystemValue(Intrinsic::load_workgroup_id, axis),
        Given::WaveInfo => Content::WaveInfo,
        Given::LocalId(axis) => Content::LocalId(axis),
        Given::PackedLocalId => Content::PackedLocalId,
        Given::Trap(number) => {
            let numbered = Argument::Trap(number.into());
            let usual = TRAPS.iter().find(|&&(own, _)| own == number && !read.contains_key(&numbered));
            usual.map_or(Content::Argument(numbered), |&(_, content)| content)
        }
        Given::AttributeOffset => Content::Constant(0),
        Given::SystemValue(intrinsic) => Content::SystemValue(intrinsic, 0),
        Given::Barycentrics(point, mode) => Content::Barycentrics(point, mode),
        Given::PrimitiveMask => Content::Constant(PRIMITIVE_MASK.into()),
    };
    Ok(Box::new(Loaded {
        program: Program::new(binary.code.clone(), launch.generation, launch.wave),
        registers: arguments.into_iter().map(|(registers, given)| (registers, content(registers, given))).collect(),
        bindings: Some(Bindings { inputs, outputs }),
        texts: BTreeMap::new(),
        constant_data: None,
        assumptions: Vec::new(),
    }))
}
