//! The registers that a shader starts with.
//!
//! A dump numbers its arguments but doesn't place them, so they are placed here, and the listing says where.

use std::collections::BTreeMap;

use nir_backend::{Class, Constraint, Error, Kind, Source, Value};
use nir_ir::Stage;

use super::{Abi, Given, Launch, compute};
use crate::builder::{Builder, Sources};
use crate::machine::{Instruction, Op, SGPR, VGPR};

/// The most registers that arguments may take, in each file.
const MOST_REGISTERS: u32 = 96;

#[derive(Default)]
pub(super) struct Arguments {
    /// The registers of each.
    read: BTreeMap<(Class, Given), Vec<Value>>,
}

impl Abi {
    pub(super) fn argument(&mut self, code: &mut Builder, class: Class, argument: Given, size: u8) -> Sources {
        let registers = self.arguments.read.entry((class, argument)).or_default();
        registers.resize_with(registers.len().max(size.into()), || code.new_value(class, 1));
        registers[..size.into()].iter().map(|&register| register.into()).collect()
    }

    pub(super) fn word_argument(&mut self, code: &mut Builder, class: Class, argument: Given) -> Source {
        self.argument(code, class, argument, 1)[0]
    }

    /// What `load_scalar_arg_amd` or `load_vector_arg_amd` reads, or `None` if there can be no such argument.
    pub(crate) fn numbered_argument(
        &mut self,
        code: &mut Builder,
        class: Class,
        index: u32,
        size: u8,
    ) -> Option<Sources> {
        (index < MOST_REGISTERS).then(|| self.argument(code, class, Given::Numbered(index), size))
    }

    /// Defines the arguments that have been read, at the start of the program.
    pub(crate) fn place_arguments(mut self, code: &mut Builder) -> Result<Launch, Error> {
        let mut results = Vec::new();
        let scalars = self.place(SGPR, 0, &mut results);
        self.launch.scratch_offset = scalars.max(compute::SCRATCH_OFFSET.into()) as u8;
        // In a compute shader the scratch offset has the next number after the last scalar, and then come the ids.
        let last_scalar = self.numbered(SGPR).last().unwrap_or(0);
        let first_vector = self.numbered(VGPR).next().unwrap_or(0).min(last_scalar.max(2) + 2);
        let vectors = self.place(VGPR, first_vector, &mut results);
        if scalars.max(vectors) > MOST_REGISTERS {
            return Err(Error::new(None, format!("the arguments need more than {MOST_REGISTERS} registers")));
        }
        let entry = code.program.layout[0];
        code.program.blocks[entry]
            .instructions
            .insert(0, Instruction::new(Kind::Target(Op::Arguments), results, [], None));
        Ok(self.launch)
    }

    fn numbered(&self, class: Class) -> impl Iterator<Item = u32> {
        self.arguments.read.keys().filter_map(move |&key| match key {
            (own, Given::Numbered(index)) if own == class => Some(index),
            _ => None,
        })
    }

    /// Places one file's arguments, and returns how many registers they span.
    fn place(&mut self, class: Class, first_index: u32, results: &mut Vec<nir_backend::Definition>) -> u32 {
        let leaves_gaps = class == SGPR || self.stage == Stage::Compute;
        // Scalar argument 0 is an address, and any other that is not read counts as one register.
        let (mut next, mut next_index) = (if class == SGPR { 2 } else { 0 }, first_index + u32::from(class == SGPR));
        let mut compute_shift = None;
        let mut arguments: Vec<_> = self.arguments.read.iter().filter(|((own, _), _)| *own == class).collect();
        // Those without a number come last, by name.
        let has_number = |argument| matches!(argument, Given::Numbered(_) | Given::Compute(_));
        arguments.sort_by_key(|&(&(_, argument), _)| (!has_number(argument)).then(|| argument.name(class == SGPR)));
        for (&(_, argument), registers) in arguments {
            let first = match argument {
                Given::Numbered(0) if class == SGPR => 0,
                Given::Numbered(index) => {
                    let gap = index - std::mem::replace(&mut next_index, index + 1);
                    next + if leaves_gaps { gap } else { 0 }
                }
                Given::Compute(register) => {
                    let usual_first = if class == SGPR { compute::WORKGROUP_ID.into() } else { 0 };
                    let shift = *compute_shift.get_or_insert(next.saturating_sub(usual_first));
                    u32::from(register) + shift
                }
                _ => next,
            };
            next = next.max(first + registers.len() as u32);
            results.extend(
                (first as u16..).zip(registers).map(|(register, value)| value.constrained(Constraint::Fixed(register))),
            );
            let operand = if class == SGPR { crate::isa::Operand::Scalar } else { crate::isa::Operand::Vector };
            let operand = operand(first.min(MOST_REGISTERS) as u8, registers.len() as u8);
            self.launch.notes.push(format!("{operand} = {}", argument.name(class == SGPR)));
            self.launch.interface.arguments.push((operand, argument));
        }
        next
    }
}
