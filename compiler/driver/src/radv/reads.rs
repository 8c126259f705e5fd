//! What the NIR shows of each argument that it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use nir_backend::Error;
use nir_eval::Dispatch;
use nir_ir::attribute::AttributeError;
use nir_ir::ops::{AluOp, Intrinsic, IntrinsicIndex, SourceRole};
use nir_ir::{Body, Handled, Indices, Instr, Op, Operand, Shader, Shape, Src, Value};

use crate::instructions;

/// Scalar and vector arguments are numbered in one list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Register {
    Scalar(u32),
    Vector(u32),
    Ttmp(u32),
}

impl Register {
    pub(super) fn read_by(body: &Body, instr: Instr) -> Result<Option<Self>, Error> {
        let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return Ok(None) };
        let register = match intrinsic {
            Intrinsic::load_scalar_arg_amd | Intrinsic::load_scalar_arg_wg_div_amd => Self::Scalar,
            Intrinsic::load_vector_arg_amd => Self::Vector,
            Intrinsic::load_ttmp_register_amd | Intrinsic::load_ttmp_register_wg_div_amd => Self::Ttmp,
            _ => return Ok(None),
        };
        let base = indices.account(*intrinsic, &Handled::new(&[IntrinsicIndex::base])).and(indices.base().required());
        Ok(Some(register(base.map_err(|error| Error::at(body, instr, error))?.cast_unsigned())))
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(index) | Self::Vector(index) => write!(f, "argument {index}"),
            Self::Ttmp(number) => write!(f, "ttmp{number}"),
        }
    }
}

/// All the reads of one register.
pub(super) struct Read {
    pub register: Register,
    /// That of the first.
    pub line: Option<u32>,
    pub components: u8,
    pub upper_bound: Option<u32>,
    /// Whether it promises low bits of zero. `None` in the releases that cannot say so.
    pub is_aligned: Option<bool>,
    pub differs_between_waves: bool,
    /// It is the low half of one of the driver's addresses.
    pub is_address: bool,
    pub points_to_descriptors: bool,
    /// It is the address in a descriptor that the shader makes up, as for an inline uniform block.
    pub is_in_descriptor: bool,
    pub is_only_split_into_fields: bool,
}

/// In the order of the registers.
pub(super) fn collect(shader: &Shader) -> Result<Vec<Read>, Error> {
    let mut reads = BTreeMap::new();
    for (body, instr) in instructions(shader) {
        let Some((register, indices)) = Register::read_by(body, instr)?.zip(body.op(instr).indices()) else { continue };
        let read = reads.entry(register).or_insert(Read {
            register,
            line: body[instr].line,
            components: body.shape(instr).components,
            upper_bound: None,
            is_aligned: None,
            differs_between_waves: false,
            is_address: false,
            points_to_descriptors: false,
            is_in_descriptor: false,
            is_only_split_into_fields: true,
        });
        if body.shape(instr) != Shape::new(32, read.components) {
            return Err(Error::at(body, instr, format!("reads {register} at a size that it cannot have")));
        }
        read.add(body, instr, indices).map_err(|error| Error::at(body, instr, error))?;
    }
    if reads.is_empty() {
        return Ok(Vec::new());
    }
    for (body, address) in instructions(shader).filter(|&(body, instr)| is_driver_address(body, instr)) {
        let register = Register::read_by(body, origin(body, body.operand(address, 0)))?;
        let Some(read) = register.and_then(|register| reads.get_mut(&register)) else {
            return Err(Error::at(
                body,
                address,
                "makes an address in the driver's tables that is not just an argument",
            ));
        };
        read.is_address = true;
        read.points_to_descriptors |= body.users(address).any(|loaded| becomes_descriptor(body, loaded));
    }
    Ok(reads.into_values().collect())
}

impl Read {
    fn add(&mut self, body: &Body, load: Instr, indices: &Indices) -> Result<(), AttributeError> {
        // A bound of 0 stands for none.
        let bound = indices.arg_upper_bound_u32_amd().optional()?.filter(|&bound| bound > 0);
        self.upper_bound = self.upper_bound.max(bound);
        self.is_aligned = self.is_aligned.max(indices.arg_num_lsb_zero().optional()?.map(|zeros| zeros > 0));
        self.differs_between_waves |= body.op(load).intrinsic() == Some(Intrinsic::load_scalar_arg_wg_div_amd);
        self.is_in_descriptor |= becomes_descriptor(body, load);
        self.is_only_split_into_fields &= body.users(load).all(|user| takes_field(body, user));
        Ok(())
    }
}

/// The value that a scalar operand is a copy of.
fn origin(body: &Body, mut operand: Operand) -> Value {
    // In unreachable code, copies may form a cycle.
    for _ in 0..body.instr_capacity() {
        let component = operand.swizzle.get(0);
        operand = match body.op(operand.value).alu() {
            Some(AluOp::mov) => body.operand(operand.value, 0).lane(component),
            Some(op) if op.is_vec() => body.operand(operand.value, component.into()),
            _ => break,
        };
    }
    operand.value
}

fn takes_field(body: &Body, instr: Instr) -> bool {
    use AluOp::*;
    matches!(body.op(instr).alu(), Some(iand | ushr | ubfe | ubitfield_extract | extract_u8 | extract_u16))
}

/// Whether it adds the high half that all of RADV's 32-bit addresses have.
fn is_driver_address(body: &Body, instr: Instr) -> bool {
    let high = Dispatch::address_of(Dispatch::DRIVER_TABLES) >> 32;
    body.op(instr).alu() == Some(AluOp::pack_64_2x32_split)
        && body.constant_lanes(body.operand(instr, 1)).is_some_and(|lanes| lanes[..] == [high])
}

/// Whether `value` names a buffer or an image, once it is regrouped, masked or offset.
fn becomes_descriptor(body: &Body, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], BTreeSet::new());
    while let Some(value) = pending.pop() {
        for src in body.uses(value) {
            let user = body.user(src);
            let passes_on = |op: AluOp| op.is_vec() || matches!(op, AluOp::mov | AluOp::iand | AluOp::iadd);
            if takes_descriptor(body, src) {
                return true;
            } else if body.op(user).alu().is_some_and(passes_on) && seen.insert(user) {
                pending.push(user);
            }
        }
    }
    false
}

fn takes_descriptor(body: &Body, src: Src) -> bool {
    let roles = body.op(body.user(src)).intrinsic().map_or(&[][..], Intrinsic::source_roles);
    matches!(roles.get(body.src_index(src)), Some(SourceRole::Buffer | SourceRole::Descriptor | SourceRole::Handle))
}
