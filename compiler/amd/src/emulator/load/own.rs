//! Our own code, under the ABI of `docs/reference/amd.md`.

use std::collections::BTreeMap;

use nir_backend::{Binary, Error};
use nir_eval::machine::{Argument, Code};
use nir_ir::ops::{Effect, Intrinsic, Memory};
use nir_ir::{Shader, Stage};

use super::arguments::{instructions, reads};
use super::compute::TRAPS;
use super::{Content, Loaded, PRIMITIVE_MASK};
use crate::abi::{FloatMode, Given, Interface, Launch};
use crate::emulator::hosted::SAMPLE_POSITIONS;
use crate::emulator::{Bindings, Program};
use crate::isa::{Generation, Operand};

pub(crate) fn load_own(shader: &Shader, launch: Launch, binary: &Binary) -> Result<Box<dyn Code>, Error> {
    if launch.duties.half.is_some() {
        return Err(Error::new(None, "half of a merged program can be verified only in a log with the other half"));
    }
    Ok(Box::new(load(shader, launch, binary.code.clone())?))
}

pub(super) fn load(shader: &Shader, launch: Launch, code: Vec<u8>) -> Result<Loaded, Error> {
    let Interface { arguments, mut inputs, outputs, passed: _, reads_sets, incomparable } = launch.interface;
    if let Some(what) = incomparable {
        return Err(Error::new(None, format!("{what} cannot be compared with the NIR's")));
    }
    let is_input = |intrinsic: Intrinsic| intrinsic.effect() == Effect::Load(Memory::Input);
    let mut intrinsics = instructions(&[shader]).into_iter().filter_map(|(body, instr)| body.op(instr).intrinsic());
    let has_bases = shader.header.stage() == Some(Stage::Fragment) && intrinsics.any(is_input);
    if has_bases {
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
        // A passed channel is filled in once the first half has run. The NIR has no model of the others.
        Given::Passed(..) | Given::FirstRecord(_) | Given::NumberedSystemValue(..) => Content::Constant(0),
        Given::AttributeOffset | Given::Overlap => Content::Constant(0),
        Given::SamplePositions => Content::Constant(SAMPLE_POSITIONS),
        Given::WideSystemValue(intrinsic) => Content::WideSystemValue(intrinsic),
        Given::SystemValue(intrinsic) => Content::SystemValue(intrinsic, 0),
        Given::Barycentrics(point, mode) => Content::Barycentrics(point, mode),
        Given::PrimitiveMask => Content::Constant(PRIMITIVE_MASK.into()),
    };
    let mut program = Program::new(code, launch.generation, launch.wave);
    if launch.truncates_halves {
        program.mode.rounding = FloatMode::DEFAULT.truncating_halves().rounding;
    }
    Ok(Loaded {
        program,
        registers: arguments.into_iter().map(|(registers, given)| (registers, content(registers, given))).collect(),
        bindings: Some(Bindings { inputs, outputs, has_sets: reads_sets }),
        texts: BTreeMap::new(),
        constant_data: None,
        assumptions: Vec::new(),
    })
}
