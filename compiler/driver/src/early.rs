//! Runs a shader from before its driver has lowered it, which names the members of blocks and the bindings of descriptors.

use nir_backend::{BufferArray, Error, settle};
use nir_eval::Dispatch;
use nir_ir::Shader;
use nir_ir::ops::Intrinsic;

use crate::instructions;
use crate::tables::Tables;

/// Gives each member its offset. If the shader is to be compiled, also moves the buffers to where its code looks for them.
pub(crate) fn bind(shader: &mut Shader, is_compiled: bool, tables: &mut Tables) -> Result<(), Error> {
    nir_passes::lowering::lay_out_blocks(shader, tables.assumptions)?;
    let is_descriptor =
        |(body, instr): (&nir_ir::Body, _)| body.op(instr).intrinsic() == Some(Intrinsic::vulkan_resource_index);
    if !is_compiled || !instructions(shader).any(is_descriptor) {
        return Ok(());
    }
    let arrays = settle(shader)?.buffer_arrays;
    for number in tables.dispatch.buffers.keys().copied().collect::<Vec<_>>() {
        if let Some(place) = arrays.iter().find_map(|array| place_in(array, number)) {
            tables.renumber(number, place);
        }
    }
    Ok(())
}

/// The number that the code has for a buffer of the dispatch, if that is an element of `array`.
fn place_in(array: &BufferArray, number: u32) -> Option<u32> {
    let first = array.set.checked_mul(Dispatch::BUFFERS_PER_SET)?.checked_add(array.binding)?;
    let distance = number.checked_sub(first).filter(|distance| distance % Dispatch::BUFFERS_PER_ELEMENT == 0)?;
    let element = Some(distance / Dispatch::BUFFERS_PER_ELEMENT).filter(|&element| element < array.length)?;
    array.first.checked_add(element)
}
