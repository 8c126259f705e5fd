//! The registers that a shader starts with.
//!
//! NIR numbers its arguments but doesn't place them. Unless the driver's code in the dump does, they are placed here.
//! The listing says where they are.

use std::collections::BTreeMap;

use nir_backend::{Class, Constraint, Error, Kind, Source, Value};
use nir_eval::machine::Argument;

use super::{Abi, Given, Launch, compute};
use crate::builder::{Builder, Sources};
use crate::isa::{Generation, Operand, TTMP};
use crate::machine::{Instruction, Op, SGPR, VGPR};

/// The most registers that arguments may take, in each file.
const MOST_REGISTERS: u32 = 96;

/// The registers of each numbered argument in the driver's code.
pub(crate) type Placement = BTreeMap<Argument, Operand>;

pub(super) struct Arguments {
    placement: Option<Placement>,
    /// The registers of each.
    read: BTreeMap<(Class, Given), Vec<Value>>,
}

impl Arguments {
    pub(super) fn new(placement: Option<Placement>) -> Self {
        Self { placement, read: BTreeMap::new() }
    }

    /// The first register of an argument in the driver's code.
    fn dumped(&self, class: Class, index: u32) -> Option<u32> {
        let argument = if class == SGPR { Argument::Scalar(index) } else { Argument::Vector(index) };
        match *self.placement.as_ref()?.get(&argument)? {
            Operand::Scalar(first, _) | Operand::Vector(first, _) => Some(first.into()),
            _ => None,
        }
    }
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

    pub(crate) fn trap_register(&mut self, code: &mut Builder, number: u8) -> Source {
        self.word_argument(code, SGPR, Given::Trap(number))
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
        let has_numbered = self.numbered(SGPR).chain(self.numbered(VGPR)).next().is_some();
        self.launch.notes.push(match self.arguments.placement {
            Some(_) if has_numbered => "The numbered arguments are where the dump's `p_startpgm` has them:".into(),
            _ => "The text does not fix the argument registers. This is our assignment:".into(),
        });
        let mut results = Vec::new();
        let scalars = self.place(SGPR, 0, &mut results);
        self.launch.scratch_offset = scalars.max(compute::SCRATCH_OFFSET.into()) as u8;
        let mut first_vector = self.numbered(VGPR).next().unwrap_or(0);
        if self.launch.generation == Generation::Rdna2 {
            // In a compute shader the scratch offset has the next number after the last scalar, and then come the ids.
            first_vector = first_vector.min(self.numbered(SGPR).last().unwrap_or(0).max(2) + 2);
        }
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
        let generation = self.launch.generation;
        let leaves_gaps = class == SGPR || self.launch.is_dispatched;
        let (mut next, mut next_index) = (0, first_index);
        // Scalar argument 0 is the address of the driver's table, which only after RDNA2 a shader may go without.
        let first_words = self.arguments.read.get(&(SGPR, Given::Numbered(0))).map(Vec::len);
        let has_table = first_words.map_or(self.numbered(SGPR).next().is_some(), |words| words > 1);
        if class == SGPR && (generation == Generation::Rdna2 || has_table) {
            (next, next_index) = (2, 1);
        }
        let mut shift = None;
        let mut arguments: Vec<_> = self.arguments.read.iter().filter(|((own, _), _)| *own == class).collect();
        // Those with no place of their own come last, by name.
        let has_place =
            |given: Given| matches!(given, Given::Numbered(_)) || given.usual_register(generation).is_some();
        arguments.sort_by_key(|&(&(_, argument), _)| (!has_place(argument)).then(|| argument.name()));
        for (&(_, argument), registers) in arguments {
            let first = match (argument, argument.usual_register(generation)) {
                (Given::Numbered(index), _) => {
                    // Any argument that is not read counts as one register.
                    let gap = index.checked_sub(std::mem::replace(&mut next_index, index + 1));
                    let ours = gap.map_or(0, |gap| next + if leaves_gaps { gap } else { 0 });
                    self.arguments.dumped(class, index).unwrap_or(ours)
                }
                (Given::Trap(number), _) => (TTMP + number).into(),
                (_, Some(register)) => {
                    let usual_first = if (class, generation) == (SGPR, Generation::Rdna2) { 3 } else { 0 };
                    u32::from(register) + *shift.get_or_insert(next.saturating_sub(usual_first))
                }
                _ => next,
            };
            if !matches!(argument, Given::Trap(_)) {
                next = next.max(first + registers.len() as u32);
            }
            results.extend(
                (first as u16..).zip(registers).map(|(register, value)| value.constrained(Constraint::Fixed(register))),
            );
            let operand = if class == SGPR { Operand::Scalar } else { Operand::Vector };
            let operand = operand(first.try_into().unwrap_or(u8::MAX), registers.len() as u8);
            self.launch.notes.push(format!("{operand} = {}", argument.name()));
            self.launch.interface.arguments.push((operand, argument));
        }
        next
    }
}
