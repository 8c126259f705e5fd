//! The push constants and the constant data, which a shader is right to expect although its text holds neither.

use nir_backend::Error;
use nir_eval::Dispatch;
use nir_ir::ops::{Effect, HeaderKey, Intrinsic, Memory};
use nir_ir::{Body, Instr, Shader};

use crate::tables::Tables;
use crate::{in_header, instructions, log};

/// Takes the constant data from the log, and refuses a shader that reads constants which the run lacks.
pub(crate) fn supply(shader: &Shader, log: &str, tables: &mut Tables<'_>) -> Result<(), Error> {
    for (body, instr) in instructions(shader) {
        match body.op(instr).intrinsic().map(Intrinsic::effect) {
            Some(Effect::Load(Memory::PushConstant | Memory::KernelInput)) => {
                push_constants(tables.dispatch, constant_end(body, instr).unwrap_or(0), body[instr].line)?;
            }
            Some(Effect::Load(Memory::Constant)) if !tables.has(Dispatch::CONSTANT_DATA) => {
                let data = constant_data(shader, log)?.map_err(|lack| {
                    let advice = "Run the driver's whole log, or pass the bytes with `--buffer constants=FILE`";
                    Error::at(
                        body,
                        instr,
                        format!("reads constant data, which NIR's text never holds, {lack}. {advice}"),
                    )
                })?;
                tables.add_buffer(Dispatch::CONSTANT_DATA, data);
            }
            _ => {}
        }
    }
    Ok(())
}

/// The data, or what the log lacks.
fn constant_data(shader: &Shader, log: &str) -> Result<Result<Vec<u8>, String>, Error> {
    let size = in_header(shader.header.count(HeaderKey::constants))?;
    Ok(match (log::constant_data(log), size) {
        (None, _) => Err("and no `/* constant data */` follows the shader".into()),
        (Some(data), Some(size)) if data.len() < size as usize => {
            Err(format!("and the log has only {} of its {size} bytes", data.len()))
        }
        (Some(data), _) => Ok(data),
    })
}

/// The byte after the last that a load reads, if its offset is constant.
fn constant_end(body: &Body, load: Instr) -> Option<u64> {
    let offset = *body.constant(body.sources(load).next()?)?.first()?;
    let (base, shape) = (body.op(load).indices()?.base().known()?, body.shape(load));
    let start = (offset as u32).wrapping_add_signed(base);
    Some(u64::from(start) + u64::from(shape.components) * u64::from(shape.bits.div_ceil(8)))
}

/// The push constants of the run, of which the instruction at `line` needs so many bytes.
pub(crate) fn push_constants(dispatch: &Dispatch, needed: u64, line: Option<u32>) -> Result<&[u8], Error> {
    let given = match dispatch.buffers.get(&Dispatch::PUSH_CONSTANTS) {
        Some(bytes) if bytes.len() as u64 >= needed => return Ok(bytes),
        Some(bytes) => format!("has only {} of their {needed} bytes", bytes.len()),
        None => "has none".into(),
    };
    let advice = "Pass them with `--buffer push=FILE` or `--buffer push=words:1,2,...`";
    Err(Error::new(line, format!("push constants come from the application, and this run {given}. {advice}")))
}

/// The size of the block of push constants, which a Vulkan shader's header gives as `uniforms`.
pub(crate) fn push_constant_bytes(shader: &Shader) -> Result<Option<u32>, Error> {
    Ok(in_header(shader.header.count(HeaderKey::uniforms))?.filter(|&bytes| bytes > 0))
}
