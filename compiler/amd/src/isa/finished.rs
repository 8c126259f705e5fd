//! What the hardware lets the ALUs finish before it issues an instruction, of its own accord or when told to.

use super::Opcode::s_waitcnt_depctr;
use super::{Access, Field, Format, Generation, Instruction, Modifiers, Registers, Trait, Type};

/// The fields of `s_waitcnt_depctr`. It waits for those that are zero.
pub(crate) mod depctr {
    pub(crate) const VA_VDST: i32 = 0xf000;
    pub(crate) const VA_SDST: i32 = 0xe00;
    pub(crate) const VM_VSRC: i32 = 0x1c;
    pub(crate) const VA_VCC: i32 = 0x2;
    pub(crate) const SA_SDST: i32 = 0x1;
}

/// What has certainly finished when an instruction issues, by the fields of `s_waitcnt_depctr`.
#[derive(Default)]
pub(crate) struct Finished {
    /// `va_vdst`
    pub vector_results: bool,
    /// `sa_sdst`
    pub scalar_results: bool,
    /// `va_sdst` and `va_vcc`: where the vector ALU's scalar results have arrived.
    pub masks: Registers,
    /// `vm_vsrc`
    pub memory_sources: bool,
}

impl Finished {
    pub(crate) fn before(access: &Access) -> Self {
        let Instruction { opcode, ref modifiers, generation, .. } = *access.instruction;
        let (format, none) = (opcode.format(), Self::default());
        let only = |applies: bool, registers| if applies { registers } else { Registers::NONE };
        let is_zero = |bits: i32| modifiers.immediate & bits == 0;
        let touches = |registers| (access.reads | access.writes).meets(registers);
        match format {
            _ if opcode == s_waitcnt_depctr => Self {
                vector_results: is_zero(depctr::VA_VDST),
                scalar_results: is_zero(depctr::SA_SDST),
                masks: only(is_zero(depctr::VA_SDST), !Registers::VCC) | only(is_zero(depctr::VA_VCC), Registers::VCC),
                memory_sources: is_zero(depctr::VM_VSRC),
            },
            _ if format.is_vector_memory() || format == Format::Smem => {
                Self { vector_results: format != Format::Smem, scalar_results: true, masks: !Registers::NONE, ..none }
            }
            Format::Ds | Format::Exp => Self { vector_results: true, memory_sources: format == Format::Exp, ..none },
            Format::Ldsdir => Self {
                vector_results: !modifiers.has(Field::WaitResults),
                memory_sources: generation == Generation::Rdna4 && !modifiers.has(Field::WaitSources),
                ..none
            },
            Format::Sopp => {
                let tests_vcc = opcode.has(Trait::ReadsVcc);
                Self {
                    scalar_results: tests_vcc || opcode.has(Trait::ReadsScc),
                    masks: only(tests_vcc, Registers::VCC),
                    ..none
                }
            }
            _ if format.is_scalar_alu() => Self {
                masks: only(touches(Registers::NUMBERED), !Registers::VCC)
                    | only(touches(Registers::VCC), Registers::VCC),
                ..none
            },
            _ => {
                let scalar_results = opcode.has(Trait::ScalarResult) || opcode.results().contains(&Type::Mask);
                Self { scalar_results, memory_sources: true, ..none }
            }
        }
    }
}

impl Instruction {
    /// The `s_waitcnt_depctr` that waits for these [`depctr`] fields.
    pub(crate) fn awaiting(fields: i32) -> Self {
        Self::new(s_waitcnt_depctr, &[], &[]).with(Modifiers::immediate(0xffff & !fields))
    }
}
