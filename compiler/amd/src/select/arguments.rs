//! The registers that a shader starts with, and the system values that come from them.
//!
//! A dump numbers its arguments but doesn't place them, so they are placed here, and the listing says where.

use std::collections::BTreeMap;

use nir_backend::{Class, Constraint, Error, Kind, Source, Value};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Instr, Stage};

use super::Selector;
use super::builder::Sources;
use crate::abi::{self, compute};
use crate::isa::Opcode::*;
use crate::isa::{GT, Type};
use crate::machine::{Instruction, Op, SGPR, VGPR, constant};

/// The most registers that arguments may take, in each file.
const MOST_REGISTERS: u32 = 96;

/// In the order in which they are placed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Argument {
    /// By the `base` of `load_scalar_arg_amd` or `load_vector_arg_amd`.
    Numbered(u32),
    /// A register of the compute ABI, by its number there.
    Compute(u8),
    Named(&'static str),
}

#[derive(Default)]
pub(super) struct Arguments {
    /// The registers of each.
    read: BTreeMap<(Class, Argument), Vec<Value>>,
    /// The vertex and instance ids, once `overwrite_vs_arguments_amd` has replaced them.
    overwritten: Option<[Source; 2]>,
}

impl Selector<'_> {
    pub(super) fn argument(&mut self, class: Class, argument: Argument, size: u8) -> Sources {
        let registers = self.arguments.read.entry((class, argument)).or_default();
        registers.resize_with(registers.len().max(size.into()), || self.code.new_value(class, 1));
        registers[..size.into()].iter().map(|&register| register.into()).collect()
    }

    pub(super) fn named_argument(&mut self, class: Class, name: &'static str) -> Source {
        self.argument(class, Argument::Named(name), 1)[0]
    }

    pub(super) fn driver_table(&mut self) -> Source {
        let halves = self.argument(SGPR, Argument::Numbered(0), 2);
        self.code.tuple(&halves)
    }

    /// The low half of a descriptor set's address.
    pub(super) fn descriptor_set(&mut self, set: u32) -> Source {
        if set == 0 {
            return self.argument(SGPR, Argument::Numbered(1), 1)[0];
        }
        let table = self.driver_table();
        self.scalar_words(table, constant(abi::table::DESCRIPTOR_SETS + 4 * set), 1)[0]
    }

    pub(super) fn numbered_argument(&mut self, instr: Instr, class: Class) -> Result<Sources, Error> {
        let (index, shape) = (self.index_below(instr, "base", MOST_REGISTERS.into())?, self.body.shape(instr));
        let words = self.argument(class, Argument::Numbered(index as u32), shape.components);
        let bound = self.index(instr, "arg_upper_bound_u32_amd") as u32;
        let zeros = if bound == 0 { 0 } else { bound.leading_zeros() };
        Ok(words.into_iter().map(|word| self.code.with_leading_zeros(word, zeros)).collect())
    }

    /// Whether this vertex shader has been lowered for NGG, and so works out itself which lanes have a vertex.
    pub(super) fn is_primitive_shader(&self) -> bool {
        self.body
            .instrs()
            .any(|instr| matches!(self.body.op(instr).intrinsic(), Some(sendmsg_amd | is_subgroup_invocation_lt_amd)))
    }

    pub(super) fn overwrite_vertex_ids(&mut self, instr: Instr) -> Result<(), Error> {
        if self.body.block_of(instr).is_some_and(|block| self.body.enclosing(block).next().is_some()) {
            return Err(self.unsupported_because(instr, "within control flow"));
        }
        self.arguments.overwritten = Some([self.word(instr, 0)?, self.word(instr, 1)?]);
        Ok(())
    }

    pub(super) fn vertex_index(&mut self) -> Source {
        let (first, offset) = (self.named_argument(SGPR, "first_vertex"), self.vertex_or_instance(0));
        self.code.add(first, offset)
    }

    fn vertex_or_instance(&mut self, which: usize) -> Source {
        let overwritten = self.arguments.overwritten.map(|ids| ids[which]);
        overwritten.unwrap_or_else(|| self.named_argument(VGPR, ["vertex_id_zero_base", "instance_id"][which]))
    }

    pub(super) fn system_value(&mut self, instr: Instr, intrinsic: Intrinsic) -> Option<Sources> {
        let shape = self.body.shape(instr);
        let own = Argument::Named(intrinsic.name().trim_start_matches("load_"));
        let word = match (intrinsic, self.stage) {
            (load_subgroup_size, _) => constant(self.launch.wave.lanes()),
            (load_subgroup_invocation, _) => self.code.lane_index(),
            (_, Stage::Compute) => {
                let words = self.compute_value(intrinsic)?.into_iter().take(shape.components.into());
                return Some(words.map(|word| self.code.resize(word, 32, shape.bits, false)).collect());
            }
            (load_view_index | load_draw_id | load_base_instance | load_base_vertex | load_first_vertex, _) => {
                return Some(self.argument(SGPR, own, 1));
            }
            (load_vertex_id_zero_base, Stage::Vertex) => self.vertex_or_instance(0),
            (load_instance_id, Stage::Vertex) => self.vertex_or_instance(1),
            (load_vertex_id, Stage::Vertex) => self.vertex_index(),
            (load_subgroup_id | load_num_subgroups | load_local_invocation_index, Stage::Vertex) => {
                let info = self.argument(SGPR, Argument::Numbered(abi::MERGED_WAVE_INFO), 1)[0];
                let field = self.code.bit_field(info, if intrinsic == load_num_subgroups { 28 } else { 24 }, 4, false);
                if intrinsic == load_local_invocation_index { self.invocation_of_wave(field) } else { field }
            }
            (load_frag_coord, Stage::Fragment) => {
                let mut position = self.argument(VGPR, own, 4);
                position[3] = self.code.pure(v_rcp_f32, &[position[3]]);
                return Some(position);
            }
            (load_pixel_coord, Stage::Fragment) => {
                let packed = self.argument(VGPR, own, 1);
                return Some(self.code.repack(&packed, 32, 16));
            }
            (load_front_face, Stage::Fragment) => {
                let facing = self.argument(VGPR, own, 1)[0];
                self.code.compare(Type::F32, GT, facing, constant(0))?
            }
            (
                load_frag_coord_z | load_sample_id | load_sample_pos | load_sample_mask_in | load_layer_id
                | load_primitive_id,
                Stage::Fragment,
            ) => {
                return Some(self.argument(VGPR, own, shape.components));
            }
            _ => return None,
        };
        Some([word].into_iter().collect())
    }

    fn invocation_of_wave(&mut self, wave: Source) -> Source {
        let (first, lane) = (self.code.multiply(wave, constant(self.launch.wave.lanes())), self.code.lane_index());
        self.code.add(first, lane)
    }

    fn compute_register(&mut self, class: Class, register: u8) -> Source {
        self.argument(class, Argument::Compute(register), 1)[0]
    }

    fn local_id(&mut self, axis: u8) -> Source {
        match self.launch.local_size[usize::from(axis)] {
            1 => constant(0),
            size => {
                let id = self.compute_register(VGPR, axis);
                self.code.with_leading_zeros(id, (size - 1).leading_zeros())
            }
        }
    }

    fn compute_value(&mut self, intrinsic: Intrinsic) -> Option<Sources> {
        let (size, waves) = (self.launch.local_size.map(constant), self.launch.waves_per_workgroup()?);
        let group_id = |selector: &mut Self, axis| selector.compute_register(SGPR, compute::WORKGROUP_ID + axis);
        let word = match intrinsic {
            load_workgroup_size => return Some(Sources::from_slice(&size)),
            load_base_workgroup_id | load_base_global_invocation_id => {
                return Some(Sources::from_slice(&[constant(0); 3]));
            }
            load_local_invocation_id => return Some((0..3).map(|axis| self.local_id(axis)).collect()),
            load_workgroup_id | load_workgroup_id_zero_base => {
                return Some((0..3).map(|axis| group_id(self, axis)).collect());
            }
            load_num_workgroups => {
                let table = self.driver_table();
                return Some(self.scalar_words(table, constant(abi::table::WORKGROUP_COUNT), 4));
            }
            load_global_invocation_id | load_global_invocation_id_zero_base => {
                let global = |axis| {
                    let (group, local) = (group_id(self, axis), self.local_id(axis));
                    let first = self.code.multiply(group, size[usize::from(axis)]);
                    self.code.add(first, local)
                };
                return Some((0..3).map(global).collect());
            }
            load_local_invocation_index => (0..3).rev().fold(constant(0), |outer, axis| {
                let (first, id) = (self.code.multiply(outer, size[usize::from(axis)]), self.local_id(axis));
                self.code.add(first, id)
            }),
            load_num_subgroups => constant(waves),
            load_subgroup_id if waves == 1 => constant(0),
            load_subgroup_id => {
                let info = self.compute_register(SGPR, compute::WAVE_INFO);
                self.code.bit_field(info, compute::WAVE_INDEX_SHIFT, 5, false)
            }
            _ => return None,
        };
        Some([word].into_iter().collect())
    }

    /// The mask of the first so many lanes, as `merged_wave_info` counts them in a byte.
    pub(super) fn first_lanes(&mut self, counts: Source, offset: u32) -> Source {
        let counts = self.code.uniform(counts);
        // `s_bfe` takes its width from bits 16 to 22, and its offset from the lowest six.
        let control = match offset {
            ..=10 => self.code.shift_left(counts, 16 - offset),
            _ => {
                let count = self.code.bit_field(counts, offset, 8, false);
                self.code.shift_left(count, 16)
            }
        };
        let mask = self.code.pure(s_bfe_u64, &[Source::Constant { bits: u64::MAX, size: 2 }, control]);
        if self.launch.wave.mask_size() == 2 { mask } else { self.code.halves(mask)[0] }
    }

    pub(super) fn place_arguments(&mut self) -> Result<(), Error> {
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
        let entry = self.code.program.layout[0];
        self.code.program.blocks[entry]
            .instructions
            .insert(0, Instruction::new(Kind::Target(Op::Arguments), results, [], None));
        Ok(())
    }

    fn numbered(&self, class: Class) -> impl Iterator<Item = u32> {
        self.arguments.read.keys().filter_map(move |&key| match key {
            (own, Argument::Numbered(index)) if own == class => Some(index),
            _ => None,
        })
    }

    /// Places one file's arguments, and returns how many registers they span.
    fn place(&mut self, class: Class, first_index: u32, results: &mut Vec<nir_backend::Definition>) -> u32 {
        let leaves_gaps = class == SGPR || self.stage == Stage::Compute;
        // Scalar argument 0 is an address, and any other that is not read counts as one register.
        let (mut next, mut next_index) = (if class == SGPR { 2 } else { 0 }, first_index + u32::from(class == SGPR));
        let mut compute_shift = None;
        for (&(_, argument), registers) in self.arguments.read.iter().filter(|((own, _), _)| *own == class) {
            let (first, name) = match argument {
                Argument::Numbered(0) if class == SGPR => (0, "argument 0".to_owned()),
                Argument::Numbered(index) => {
                    let gap = index - std::mem::replace(&mut next_index, index + 1);
                    (next + if leaves_gaps { gap } else { 0 }, format!("argument {index}"))
                }
                Argument::Compute(register) => {
                    let usual_first = if class == SGPR { compute::WORKGROUP_ID.into() } else { 0 };
                    let shift = *compute_shift.get_or_insert(next.saturating_sub(usual_first));
                    (u32::from(register) + shift, compute::name(class == SGPR, register).to_owned())
                }
                Argument::Named(name) => (next, name.to_owned()),
            };
            next = next.max(first + registers.len() as u32);
            results.extend(
                (first as u16..).zip(registers).map(|(register, value)| value.constrained(Constraint::Fixed(register))),
            );
            let operand = if class == SGPR { crate::isa::Operand::Scalar } else { crate::isa::Operand::Vector };
            self.launch
                .notes
                .push(format!("{} = {name}", operand(first.min(MOST_REGISTERS) as u8, registers.len() as u8)));
        }
        next
    }
}
