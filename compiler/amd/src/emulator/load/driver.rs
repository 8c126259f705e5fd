//! The code that a driver has printed.

use nir_backend::Error;
use nir_eval::Dispatch;
use nir_eval::machine::{Argument, Code};
use nir_ir::ops::{AluOp, Effect, Intrinsic, Kind, Memory};
use nir_ir::{Body, Instr, Op, Shader, Stage};

use super::arguments::{self, instructions};
use super::{Content, Loaded, TRAP_Z_SHIFT, compute};
use crate::abi::{self, FloatMode, Placement};
use crate::emulator::{Mode, Program, STEP_LIMIT};
use crate::isa::{Generation, Opcode, Operand, TRAP_REGISTERS, TTMP, Wave};

/// One shader's code as ACO prints it.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Each instruction, in order.
    pub lines: Vec<ListingLine>,
    /// What stands left of `= p_startpgm`.
    pub arguments: String,
    /// What `load_constant` reads.
    pub constant_data: Vec<u8>,
}

/// One instruction of a [`Listing`].
#[derive(Clone, Debug, Default)]
pub struct ListingLine {
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Listing {
    fn bytes_and_texts(&self) -> Vec<(&[u8], &str)> {
        self.lines.iter().map(|line| (&line.bytes[..], &line.text[..])).collect()
    }

    pub(crate) fn generation(&self) -> Option<Generation> {
        Generation::of(&self.bytes_and_texts())
    }

    /// Where the code has its arguments, if it has all that `shader` reads.
    pub(crate) fn placement(&self, shader: &Shader) -> Option<Placement> {
        let is_fragment = shader.header.stage() == Some(Stage::Fragment);
        arguments::place(&self.arguments, &arguments::reads(&[shader]), is_fragment, &program(self, shader).ok()?).ok()
    }
}

/// Makes ACO's code ready to be [verified](nir_eval::machine::verify) against its NIR: one shader, or two merged stages.
pub fn load_listing(stages: &[&Shader], listing: &Listing) -> Result<Box<dyn Code>, Error> {
    Ok(Box::new(load(stages, listing)?))
}

/// Runs ACO's code for a compute shader on the buffers of `dispatch`, and gives what that assumes. `argument` gives a word of
/// an argument that the NIR reads, for a workgroup, a thread in it and the size of a wave.
pub fn emulate_listing(
    shader: &Shader,
    listing: &Listing,
    dispatch: &mut Dispatch,
    argument: &dyn Fn(Argument, u8, [u32; 3], u32, u32) -> Option<u32>,
) -> Result<Vec<String>, Error> {
    let local_size =
        shader.header.workgroup_size().ok_or_else(|| Error::new(None, "the text gives no fixed `workgroup_size`"))?;
    let loaded = load(&[shader], listing)?;
    let (lanes, groups) = (loaded.program.wave.lanes(), dispatch.groups);
    loaded.program.run_on_buffers(dispatch, local_size, STEP_LIMIT, |wave, group, first| {
        loaded.start(wave, first, local_size, |content, index, thread| match content {
            Content::Argument(read) => argument(read, index, group, thread, lanes),
            Content::SystemValue(Intrinsic::load_workgroup_id, axis) => group.get(usize::from(axis)).copied(),
            Content::SystemValue(Intrinsic::load_num_workgroups, _) => groups.get(usize::from(index)).copied(),
            Content::WorkgroupYAndZ => Some(group[1] | group[2] << TRAP_Z_SHIFT),
            _ => None,
        });
    })?;
    Ok(loaded.assumptions)
}

fn load(stages: &[&Shader], listing: &Listing) -> Result<Loaded, Error> {
    let refuse = |reason: String| Error::new(None, reason);
    let last = stages.last().ok_or_else(|| refuse("there is no NIR for the code".into()))?;
    let stage = last.header.stage();
    let all = instructions(stages);
    if let Some(&(body, instr)) = all.iter().find(|&&(body, instr)| has_unknown_registers(body.op(instr), stage)) {
        let reason = format!("the text doesn't say from which registers ACO makes `{}`", body.op(instr).name());
        return Err(Error::new(body[instr].line, reason));
    }
    let mut assumptions = Vec::new();
    let mut program = program(listing, last)?;
    program.mode = starting_mode(last, &all, &program, &mut assumptions)?;

    let reads = arguments::reads(stages);
    if let Some(&(body, instr)) = all.iter().find(|&&(body, instr)| reads.is_empty() && needs_lowering(body.op(instr)))
    {
        return Err(Error::at(body, instr, "is not lowered yet, so this is not the NIR that the code was made of"));
    }
    let placed =
        arguments::place(&listing.arguments, &reads, stage == Some(Stage::Fragment), &program).map_err(refuse)?;
    let mut registers = match stage {
        Some(Stage::Compute | Stage::Kernel | Stage::Task) => {
            compute::registers(&placed, &reads, &all, &program).map_err(refuse)?
        }
        _ => placed.into_iter().map(|(argument, registers)| (registers, Content::Argument(argument))).collect(),
    };
    for number in (0..TRAP_REGISTERS).filter(|&number| reads.contains_key(&Argument::Trap(number.into()))) {
        registers.push((Operand::Scalar(TTMP + number, 1), Content::Argument(Argument::Trap(number.into()))));
    }
    let offsets =
        listing.lines.iter().scan(0, |end, line| Some(std::mem::replace(end, *end + line.bytes.len() as u32)));
    let texts = offsets.zip(&listing.lines).map(|(offset, line)| (offset, line.text.clone())).collect();
    let constant_data = Some(listing.constant_data.clone()).filter(|data| !data.is_empty());
    Ok(Loaded { program, registers, bindings: None, texts, constant_data, assumptions })
}

fn program(listing: &Listing, shader: &Shader) -> Result<Program, Error> {
    let lines = listing.bytes_and_texts();
    let generation =
        Generation::of(&lines).ok_or_else(|| Error::new(None, "the code is not that of RDNA2, RDNA3 or RDNA4"))?;
    let wave = Wave::of(&lines, generation).map_or_else(|| abi::wave_size(&shader.header), Ok)?;
    Ok(Program::new(lines.iter().flat_map(|(bytes, _)| *bytes).copied().collect(), generation, wave))
}

/// Older releases leave more system values to ACO, which takes them from arguments that the NIR doesn't number.
fn has_unknown_registers(op: &Op, stage: Option<Stage>) -> bool {
    use Intrinsic::*;
    match op.intrinsic() {
        None
        | Some(load_scalar_arg_amd | load_scalar_arg_wg_div_amd | load_vector_arg_amd)
        | Some(load_ttmp_register_amd | load_ttmp_register_wg_div_amd)
        | Some(load_helper_invocation | is_helper_invocation | load_subgroup_invocation | load_subgroup_size)
        | Some(load_local_invocation_id | load_local_invocation_index | load_subgroup_id | load_num_subgroups) => false,
        Some(load_workgroup_id | load_num_workgroups) => !matches!(stage, Some(Stage::Compute | Stage::Kernel)),
        Some(load_push_constant | load_barycentric_pixel | load_barycentric_centroid | load_barycentric_sample) => true,
        Some(intrinsic) => {
            intrinsic.effect() == Effect::Load(Memory::SystemValue) && intrinsic.source_roles().is_empty()
        }
    }
}

/// Whether a driver's final NIR has it only with a descriptor or an address, which come from its numbered arguments.
fn needs_lowering(op: &Op) -> bool {
    use Memory::*;
    let memory = op.intrinsic().and_then(|intrinsic| intrinsic.effect().memory());
    matches!(op, Op::Tex(_)) || matches!(memory, Some(Deref | Ssbo | Ubo | Uniform | Image | Counter | Output))
}

/// No log has the float mode that a wave starts in. It is the header's, but ACO may round halves toward zero from the start,
/// so that an `fma` can also do such a conversion.
fn starting_mode(
    shader: &Shader,
    all: &[(&Body, Instr)],
    program: &Program,
    assumptions: &mut Vec<String>,
) -> Result<Mode, Error> {
    let demanded = FloatMode::new(shader.header.float_mode().map_err(abi::header_error)?)?;
    let truncating = demanded.truncating_halves();
    let ops = || all.iter().filter_map(|&(body, instr)| Some((body.op(instr).alu()?, body.shape(instr).bits)));
    let starts_truncating = match program.instructions().find(|it| it.opcode == Opcode::s_round_mode) {
        // It would not set the mode that it is in.
        Some(first) => first.modifiers.immediate != truncating.rounding.into(),
        None => !ops().any(|(op, bits)| rounds_to_nearest(op, bits)),
    };
    let converts = |opcode| matches!(opcode, Opcode::v_fma_mixlo_f16 | Opcode::v_fma_mixhi_f16 | Opcode::v_cvt_f16_f32);
    let may_matter = ops().any(|(op, _)| truncates(op)) && program.instructions().any(|it| converts(it.opcode));
    let is_chosen = starts_truncating && demanded != truncating && may_matter;
    if is_chosen {
        assumptions.push("the driver starts the code with 16-bit floats rounding toward zero".into());
    }
    let mode = if is_chosen { truncating } else { demanded };
    Ok(Mode { denormals: mode.denormals, rounding: mode.rounding, ..Mode::default() })
}

fn truncates(op: AluOp) -> bool {
    matches!(op, AluOp::f2f16_rtz | AluOp::pack_half_2x16_rtz_split)
}

/// Whether it needs the mode for 16 and 64 bits to be the usual one.
fn rounds_to_nearest(op: AluOp, bits: u8) -> bool {
    use AluOp::*;
    match op {
        pack_half_2x16 | pack_half_2x16_split => true,
        fneg | fabs | fsat | fmin | fmax | fsign | ffloor | fceil | ftrunc | fround_even | f2f16_rtz | f2f64 => false,
        b2f16 | b2f64 => false,
        _ => bits != 32 && op.signature().output.ty.kind == Kind::Float,
    }
}
