//! The operations and registers of the machine IR.
//!
//! Control flow stays structured until after allocation: `if_icmp` or `if_fcmp`, then [`Op::Else`] and [`Op::EndIf`],
//! each at the end of a block; likewise [`Op::Loop`] and [`Op::EndLoop`]. Booleans are 0 or 1 in a half register, and
//! 8-bit values are zero-extended to one.

use std::fmt;

use nir_backend::{Class, Flow, Operand, RegisterClass, Shape, Source};

use crate::isa::{self, Opcode, Operation, Setting};

pub(crate) type Program = nir_backend::Program<Op>;
pub(crate) type Instruction = nir_backend::Instruction<Op>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Its operands are the sources of the opcode table, with [`ABSENT`] for those that it lacks.
    Machine(Operation),
    /// Defines the registers that the hardware or the prolog filled.
    Arguments,
    /// Reads the registers that the epilog takes.
    Exports,
    /// Writes its operand to the uniforms from this half on.
    StoreUniform(u16),
    /// A `simd_shuffle` by a lane number in a register, which must look like zero in the threads that are masked off.
    Shuffle,
    Else,
    EndIf,
    /// `converged` if divergence analysis shows that either all threads get here or none.
    Loop {
        converged: bool,
    },
    EndLoop,
    Leave(Exit),
    /// Stands for a NIR instruction that has no code.
    Gap,
}

/// How a thread leaves the code that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Break,
    Continue,
    Halt,
}

impl Op {
    pub(crate) fn is_if(self) -> bool {
        matches!(self, Op::Machine(operation) if matches!(operation.opcode, Opcode::IfInteger | Opcode::IfFloat))
    }

    pub(crate) fn is_control_flow(self) -> bool {
        self.is_if() || matches!(self, Op::Else | Op::EndIf | Op::Loop { .. } | Op::EndLoop | Op::Leave(_))
    }
}

impl From<Operation> for Op {
    fn from(operation: Operation) -> Self {
        Op::Machine(operation)
    }
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Op::Machine(opcode.into())
    }
}

impl nir_backend::Operation for Op {
    fn has_side_effects(&self) -> bool {
        match self {
            // A coherent load may be a volatile one.
            Op::Machine(operation) => operation.opcode.has(Setting::Atomic) || operation.is_coherent(),
            _ => *self == Op::Gap,
        }
    }

    fn leaves(&self, _: Flow) -> bool {
        self.is_control_flow()
    }
}

impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Op::Machine(operation) => operation.fmt(out),
            Op::Arguments => out.write_str("arguments"),
            Op::Exports => out.write_str("exports"),
            Op::StoreUniform(first) => write!(out, "uniform_store[{first}]"),
            Op::Shuffle => out.write_str("shuffle"),
            Op::Else => out.write_str("else"),
            Op::EndIf => out.write_str("end_if"),
            Op::Loop { converged } => out.write_str(if *converged { "loop[converged]" } else { "loop" }),
            Op::EndLoop => out.write_str("end_loop"),
            Op::Leave(Exit::Break) => out.write_str("break"),
            Op::Leave(Exit::Continue) => out.write_str("continue"),
            Op::Leave(Exit::Halt) => out.write_str("halt"),
            Op::Gap => out.write_str("gap"),
        }
    }
}

/// The operation of `instruction`, unless it is a pseudo-operation, a copy or a phi.
pub(crate) fn machine_operation(instruction: &Instruction) -> Option<Operation> {
    if let Some(Op::Machine(operation)) = instruction.operation() { Some(*operation) } else { None }
}

pub(crate) const REGISTERS: Class = Class(0);
pub(crate) const SPILL_SLOTS: Class = Class(1);

/// The register file, less its first `reserved` halves, and the stack slots that it spills to.
pub(crate) fn classes(reserved: u16) -> Vec<RegisterClass> {
    let class = |name, prefix, general, spills_to| RegisterClass {
        name,
        prefix,
        bits: 16,
        flow: Flow::Thread,
        general,
        widest_move: 2,
        prefers_swap: false,
        spills_to,
    };
    vec![
        class("half registers", "h", reserved..isa::REGISTER_HALVES as u16, Some(SPILL_SLOTS)),
        class("halves of stack", "stack", 0..8192, None),
    ]
}

/// A scalar or a vector of so many halves, aligned to the next power of two.
pub(crate) fn shape(halves: u8) -> Shape {
    Shape { class: REGISTERS, size: halves, alignment: halves.next_power_of_two() }
}

pub(crate) const ABSENT: Source = Source::Undefined { size: 0 };
pub(crate) const ZERO: Source = immediate(0);

/// A constant of `halves`, cut to that size.
pub(crate) const fn constant(bits: u64, halves: u8) -> Source {
    Source::Constant { bits: bits & ones(halves), size: halves }
}

/// A constant for a source whose size doesn't matter.
pub(crate) const fn immediate(bits: u16) -> Source {
    constant(bits as u64, 1)
}

/// The bits of a value of `halves`.
pub(crate) const fn ones(halves: u8) -> u64 {
    !u64::MAX.unbounded_shl(16 * halves as u32)
}

pub(crate) fn constant_of(operand: impl Into<Operand>) -> Option<u64> {
    if let Source::Constant { bits, .. } = operand.into().source { Some(bits) } else { None }
}

pub(crate) fn uniform(span: isa::Span) -> Source {
    Source::Special { first: span.first, size: span.halves as u8 }
}

/// How source `index` of `operation` can hold `source` without a register, if it can.
pub(crate) fn inline<R>(operation: &Operation, index: usize, source: Source<R>) -> Option<isa::Operand> {
    let operand = match source {
        Source::Register(_) => return None,
        Source::Undefined { size: 0 } => isa::Operand::Absent,
        Source::Undefined { size } => operation.immediate(index, 0, size)?,
        Source::Constant { bits, size } => operation.immediate(index, bits, size)?,
        Source::Special { first, size } => isa::Operand::Uniform(isa::Span { first, halves: size.into() }),
    };
    operation.takes(index, operand).then_some(operand)
}

/// Whether an argument or an export of `halves` can be in the registers from `first` on. `r0` is the shader's own.
pub(crate) fn can_be_pinned(first: u16, halves: u8) -> bool {
    first >= 2
        && first.is_multiple_of(halves.into())
        && usize::from(first) + usize::from(halves) <= isa::REGISTER_HALVES
}
