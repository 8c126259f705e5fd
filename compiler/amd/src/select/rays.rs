//! What RDNA3 and RDNA4 have added for walking a bounding volume hierarchy.

use nir_backend::{Constraint, Source};
use nir_ir::{Index, Indices, Instr};
use smallvec::smallvec;

use super::Selector;
use super::refusal::Refusal;
use crate::builder::Sources;
use crate::isa::Opcode::*;
use crate::isa::{Field, Generation, Instruction, Modifiers};
use crate::machine::{OFF, VGPR};

/// The entries that RDNA3's stack may have, in the order of their codes.
const STACK_SIZES: [u32; 4] = [8, 16, 32, 64];
const STACK_SIZE_SHIFT: u32 = 12;
/// RDNA4 has the size itself, in five bits.
const STACK_SIZE_LIMIT: u32 = 32;

impl Selector<'_> {
    /// Gives what the node's children are, and then the ray's origin and direction in the space of an instance.
    pub(super) fn intersect_eight_boxes(&mut self, instr: Instr) -> Result<Sources, Refusal> {
        let source = |index| self.words(instr, index);
        let extent_and_mask = [source(3)?, source(2)?].concat().into();
        let (descriptor, parts) = (source(0)?, [source(1)?, extent_and_mask, source(4)?, source(5)?, source(6)?]);
        if descriptor.len() != 4 || parts.each_ref().map(Sources::len) != [2, 2, 3, 3, 1] {
            return Err(Refusal::form("with sources of these sizes"));
        }
        let mut operands = vec![self.code.scalar_tuple(&descriptor), OFF, OFF];
        operands.extend(parts.iter().map(|part| self.code.data(part)));
        let [children, origin, direction] = [10, 3, 3].map(|size| self.code.new_value(VGPR, size));
        let in_place_of = |part: u8| Constraint::Tied(Instruction::IMAGE_ADDRESS as u8 + part);
        let results = [children.into(), origin.constrained(in_place_of(2)), direction.constrained(in_place_of(3))];
        let modifiers = Modifiers::default().with(Field::Channels, 0xf).with(Field::R128, 1);
        self.code.emit_with(image_bvh8_intersect_ray.with(modifiers), results, operands);
        Ok([children, origin, direction].into_iter().flat_map(|tuple| self.code.words(tuple.into())).collect())
    }

    /// Pushes the children that a ray has hit. Gives the stack's new address, and the node that it pops.
    pub(super) fn push_nodes(&mut self, instr: Instr, indices: &Indices) -> Result<Sources, Refusal> {
        let (size, children) = (indices.stack_size().required()?, self.words(instr, 2)?);
        let opcode = match children.len() {
            4 => ds_bvh_stack_rtn_b32,
            8 => ds_bvh_stack_push8_pop1_rtn_b32,
            count => return Err(Refusal::form(format_args!("of {count} nodes"))),
        };
        let offset = match self.code.generation {
            Generation::Rdna4 => Some(size).filter(|&size| size < STACK_SIZE_LIMIT),
            _ => STACK_SIZES.iter().position(|&known| known == size).map(|code| (code as u32) << STACK_SIZE_SHIFT),
        };
        let push = opcode.immediate(offset.ok_or_else(|| Refusal::index(Index::stack_size(size)))? as i32);
        let operands: [Source; 3] = [self.word(instr, 0)?, self.word(instr, 1)?, self.code.data(&children)];
        let [node, address] = [(); 2].map(|()| self.code.new_value(VGPR, 1));
        self.code.emit_with(push, [node.into(), address.constrained(Constraint::Tied(0))], operands);
        Ok(smallvec![address.into(), node.into()])
    }
}
