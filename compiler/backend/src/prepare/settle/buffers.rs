//! Gives each buffer descriptor a number in one table, which is what an access then takes.
//!
//! ```text
//! %1 = @vulkan_resource_index (0) (desc_set=1, binding=2)
//! %2 = @load_vulkan_descriptor (%1)                          =>    %3 = @load_ubo (1002, %0)
//! %3 = @load_ubo (%2.xy, %0)
//! ```
//!
//! The number is the one that `run` has for the buffer. Arrays need numbers in a row, so they come after all sets.

use std::collections::BTreeMap;

use nir_eval::Dispatch;
use nir_ir::attribute::{AttributeError, DescriptorType, Mode};
use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::{AluOp, IntrinsicIndex, SourceRole};
use nir_ir::{Handled, Index, Indices, Op, Operand, Shader, Value};
use nir_passes::Pass;

use super::Indexing;
use crate::Error;
use crate::prepare::Prepared;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, refuse, rewrite_intrinsics};

const SET_COUNT: u32 = 32;
/// The room that an array of descriptors gets if the text doesn't give its length.
pub(super) const UNSIZED_LENGTH: u32 = 1024;
const HANDLED: Handled = Handled::new(&[IntrinsicIndex::desc_set, IntrinsicIndex::binding, IntrinsicIndex::desc_type]);

/// A binding whose descriptors don't have the numbers that a [`Dispatch`] gives its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferArray {
    pub set: u32,
    pub binding: u32,
    /// The number of element 0 in the code.
    pub first: u32,
    pub length: u32,
}

/// A set and a binding.
type Binding = (u32, u32);

fn require_buffer(indices: &Indices) -> Result<(), AttributeError> {
    match indices.desc_type().optional()? {
        None | Some(DescriptorType::Ubo | DescriptorType::Ssbo) => Ok(()),
        Some(other) => Err(AttributeError::Unsupported(Index::desc_type(other).to_string().into())),
    }
}

pub(super) fn number(nir: &mut Prepared, indexing: Indexing) -> Result<Vec<BufferArray>, Error> {
    if !nir.has(|op| op.intrinsic() == Some(vulkan_resource_index)) {
        return Ok(Vec::new());
    }
    nir.run(&[Pass::COPY_PROP])?;
    let (mut numbers, mut arrays, mut places) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut next = SET_COUNT * Dispatch::BUFFERS_PER_SET;
    for ((set, binding), length) in lengths(&nir.shader) {
        let (mut first, mut place) = (next, format!("binding {binding} of set {set}"));
        if length == 1 && set < SET_COUNT && binding < Dispatch::BUFFERS_PER_SET {
            first = set * Dispatch::BUFFERS_PER_SET + binding;
        } else {
            arrays.push(BufferArray { set, binding, first, length });
            next = next.saturating_add(length);
            place += &format!(" (up to {length} of them)");
        }
        numbers.insert((set, binding), (first, length));
        places.push(format!("{place} at {first}"));
    }
    if !places.is_empty() {
        nir.assume(format!("one table has the descriptors of buffers, with {}", places.join(", ")));
    }
    if !arrays.is_empty() {
        indexing.note(nir);
    }
    rewrite_intrinsics(&mut nir.shader, |rewriter, intrinsic, indices| match intrinsic {
        vulkan_resource_index => {
            let (first, length) = numbers[&(indices.desc_set().required()?, indices.binding().required()?)];
            let element = rewriter.resize(rewriter.source(0), 32);
            let element = indexing.apply(rewriter, element, length);
            let number = rewriter.alu_immediate(AluOp::iadd, element, first.into());
            describe(rewriter, number)
        }
        vulkan_resource_reindex => {
            let terms = [number_in(rewriter, 0), rewriter.resize(rewriter.source(1), 32)];
            let number = rewriter.alu(AluOp::iadd, terms);
            describe(rewriter, number)
        }
        load_vulkan_descriptor if is_used_as_address(rewriter) => {
            refuse("gives an address, in a format that only its driver knows")
        }
        load_vulkan_descriptor => {
            let number = number_in(rewriter, 0);
            describe(rewriter, number)
        }
        _ => {
            if let Some(index) = intrinsic.source_with(SourceRole::Buffer) {
                let (number, src) = (number_in(rewriter, index), rewriter.body().src(rewriter.instr, index));
                rewriter.builder.body.set_value(src, number);
            }
            Ok(Rewrite::Keep)
        }
    })?;
    nir.run(&[Pass::COPY_PROP, Pass::OPT_CONSTANT_FOLDING, Pass::COPY_PROP, Pass::OPT_DCE])?;
    Ok(arrays)
}

/// How many descriptors of each binding the shader may use.
fn lengths(shader: &Shader) -> BTreeMap<Binding, u32> {
    let mut declared = BTreeMap::new();
    for variable in shader.globals.iter().map(|&var| &shader.variables[var]) {
        if variable.mode.is(Mode::UBO | Mode::SSBO)
            && let Some(binding) = variable.declaration().ok().and_then(|declaration| declaration.binding)
        {
            // A declaration doesn't give its set, so the longest counts.
            let length = declared.entry(binding).or_insert(1);
            *length = super::textures::descriptor_count(&variable.ty).max(*length);
        }
    }
    let mut lengths = BTreeMap::new();
    for (_, body) in shader.bodies() {
        let moves_along = body.instrs().any(|instr| body.op(instr).intrinsic() == Some(vulkan_resource_reindex));
        for instr in body.instrs() {
            let Op::Intrinsic(vulkan_resource_index, indices) = body.op(instr) else { continue };
            let Some(binding) = indices.desc_set().known().zip(indices.binding().known()) else { continue };
            let needed = match body.constant(body.source(instr, 0)) {
                Some(&[element]) if !moves_along => u32::try_from(element).map_or(u32::MAX, |it| it.saturating_add(1)),
                _ => declared.get(&binding.1).copied().unwrap_or(UNSIZED_LENGTH),
            };
            let length = lengths.entry(binding).or_insert(1);
            *length = needed.max(*length);
        }
    }
    lengths
}

/// The first word of a source.
fn number_in(rewriter: &mut Rewriter, index: usize) -> Value {
    let word = Operand::component(rewriter.source(index), 0);
    let word = rewriter.builder.value_of(word);
    rewriter.resize(word, 32)
}

/// Replaces the instruction by `number`, padded with zeros. The last of those is the offset.
fn describe(rewriter: &mut Rewriter, number: Value) -> Outcome {
    rewriter.account(HANDLED)?;
    rewriter.op().indices().map_or(Ok(()), require_buffer)?;
    let shape = rewriter.result();
    let mut words = vec![rewriter.builder.int(shape.bits, 0); shape.components.into()];
    words[0] = rewriter.resize(number, shape.bits);
    Ok(Rewrite::Replace(rewriter.builder.vec(&words)))
}

/// As it is once Mesa has lowered the accesses for a driver that reaches buffers by address.
fn is_used_as_address(rewriter: &Rewriter) -> bool {
    let body = rewriter.body();
    let packs = |user| matches!(body.op(user).alu(), Some(AluOp::pack_64_2x32 | AluOp::pack_64_2x32_split));
    rewriter.result().bits == 64 || body.users(rewriter.instr).any(packs)
}
