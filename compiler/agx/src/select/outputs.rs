//! What a shader leaves behind: the varyings of a vertex shader, and the registers that an epilog takes.
//!
//! Stores to outputs only note the value. All of them are written at the end.

use std::collections::BTreeMap;

use nir_backend::{Kind, Source, Value};
use nir_ir::attribute::{FragResult, IoFlags, IoSemantics, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Indices, Stage, ops};

use super::coefficients::{Slot, is_compact, kind_of, semantics};
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::Opcode;
use crate::isa::settings::IntegerCondition;
use crate::op::{self, Op, constant, constant_of, immediate};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    /// By its first half.
    Register(u16),
    Varying(Slot, u8),
}

pub(super) struct Outputs {
    values: BTreeMap<Output, (Source, nir_backend::Line)>,
    /// Some output is stored inside an if or a loop, so each is a variable of the machine IR.
    are_variables: bool,
}

impl Outputs {
    pub(super) fn new(body: &Body) -> Self {
        let mut nested =
            body.blocks().filter(|&block| body.region_of(block) != body.root()).flat_map(|block| body.instrs_of(block));
        let are_variables = nested.any(|instr| matches!(body.op(instr).intrinsic(), Some(store_output | export_agx)));
        Outputs { values: BTreeMap::new(), are_variables }
    }

    pub(super) fn has_registers(&self) -> bool {
        self.values.keys().any(|output| matches!(output, Output::Register(_)))
    }

    pub(super) fn affects_tests(&self) -> bool {
        [abi::DEPTH, abi::STENCIL, abi::SAMPLE_MASK]
            .iter()
            .any(|&first| self.values.contains_key(&Output::Register(first)))
    }
}

impl Selector<'_> {
    pub(super) fn output_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        match intrinsic {
            store_uvs_agx => {
                self.require_stage(Stage::Vertex)?;
                self.require_bits(self.source_bits(0), &[32])?;
                let index = self.sized(1, 1);
                self.code.perform(Opcode::StoreVarying, &[self.scalar(0), index]);
            }
            export_agx => {
                let base = self.byte("base", indices.base())?;
                for (position, source) in (0..).zip(self.vector(0)) {
                    let output =
                        self.register_output(u16::from(base) + position * u16::from(self.code.halves(source)), source)?;
                    self.set_output(output, source);
                }
            }
            load_exported_agx => {
                let (base, halves) = (self.byte("base", indices.base())?, self.result_halves());
                let firsts = (u16::from(base)..).step_by(halves.into()).take(self.result().components.into());
                return firsts.map(|first| self.argument(first, halves)).collect::<Result<_>>().map(Some);
            }
            store_output => self.store_output(indices)?,
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }

    fn store_output(&mut self, indices: &Indices) -> Result {
        self.require_bits(self.source_bits(0), &[16, 32])?;
        if self.stage != Stage::Fragment {
            self.require_stage(Stage::Vertex)?;
        }
        let numbered = if self.stage == Stage::Fragment { Location::RenderTarget(0) } else { Location::Var(0) };
        let (io, written) = (self.checked(semantics(indices, numbered))?, self.write_mask(indices)?);
        if io.streams.is_some_and(|streams| streams != [0; 4]) {
            return Err(self.error("is not supported with `gs_streams`"));
        }
        let (first, offset) = (self.byte("component", indices.component())?, self.scalar(1));
        // Preparation has made a constant offset part of the location.
        if constant_of(offset).is_none() && is_compact(io.location) {
            return Err(self.error(format_args!("needs a constant offset into `{}`", io.location)));
        }
        let is_indirect = constant_of(offset).is_none() && io.slots > 1;
        for slot in 0..if is_indirect { io.slots } else { 1 } {
            let location = io.location.plus(slot.into()).ok_or_else(|| self.error("reaches past the last location"))?;
            for (position, source) in (0..).zip(self.vector(0)).filter(|&(position, _)| written.contains(position)) {
                let place = (IoSemantics { location, ..io }, first.saturating_add(position));
                let (output, mut value) = self.as_output(place, source, kind_of(indices))?;
                if is_indirect {
                    let old = self.stored_so_far(output, self.code.halves(value));
                    value = self.code.choose(IntegerCondition::Equal, [offset, constant(slot.into(), 2)], [value, old]);
                }
                self.set_output(output, value);
            }
        }
        Ok(())
    }

    /// Where a component goes, and its value in the size that it has there.
    fn as_output(
        &mut self,
        (io, component): (IoSemantics, u8),
        source: Source,
        kind: ops::Kind,
    ) -> Result<(Output, Source)> {
        let (first, value) = match (self.stage, io.location, component, Slot::of(io)) {
            (Stage::Vertex, _, ..4, Some(slot)) => {
                return Ok((Output::Varying(slot, component), self.converted(source, kind, 2)));
            }
            (Stage::Fragment, ..) if io.flags.contains(IoFlags::HIGH_16_BITS) => {
                return Err(self.error("is not supported with `high_16bits` in a fragment shader"));
            }
            (Stage::Fragment, Location::RenderTarget(target), ..4, _) => {
                (abi::colour(target.into(), component, self.code.halves(source)), source)
            }
            (Stage::Fragment, Location::Result(FragResult::Depth), 0, _) => (abi::DEPTH, self.float_of_size(source, 2)),
            (Stage::Fragment, Location::Result(FragResult::Stencil), 0, _) => {
                (abi::STENCIL, self.code.resize(source, 1))
            }
            (Stage::Fragment, Location::Result(FragResult::SampleMask), 0, _) => {
                (abi::SAMPLE_MASK, self.code.resize(source, 1))
            }
            _ => return Err(self.error(format_args!("cannot write component {component} of `{}`", io.location))),
        };
        Ok((self.register_output(first, value)?, value))
    }

    fn register_output(&self, first: u16, source: Source) -> Result<Output> {
        let halves = self.code.halves(source);
        let clashes = |(&output, &(other, _)): (&Output, &(Source, _))| {
            let (Output::Register(start), size) = (output, self.code.halves(other)) else { return false };
            (start, size) != (first, halves) && start < first + u16::from(halves) && first < start + u16::from(size)
        };
        if !op::can_be_pinned(first, halves) || self.outputs.values.iter().any(clashes) {
            return Err(self.error(format_args!("cannot leave its value in the registers from r{}", first / 2)));
        }
        Ok(Output::Register(first))
    }

    fn stored_so_far(&mut self, output: Output, size: u8) -> Source {
        if !self.outputs.are_variables {
            return self.outputs.values.get(&output).map_or(Source::Undefined { size }, |known| known.0);
        }
        let variable = self.variable(output, size);
        self.code.read_variable(variable)
    }

    fn set_output(&mut self, output: Output, mut source: Source) {
        if self.outputs.are_variables {
            let variable = self.variable(output, self.code.halves(source));
            self.code.program.copy(variable, source);
            source = variable.into();
        }
        self.outputs.values.insert(output, (source, self.code.program.line));
    }

    fn variable(&mut self, output: Output, size: u8) -> Value {
        if let Some(known) = self.outputs.values.get(&output).and_then(|known| known.0.register()) {
            return known;
        }
        let variable = self.code.new_variable(Source::Undefined { size });
        self.outputs.values.insert(output, (variable.into(), self.code.program.line));
        variable
    }

    /// Gives the directives that say where the varyings went: the position first, then four words for each location.
    pub(super) fn write_outputs(&mut self) -> Vec<String> {
        let is_prolog = self.outputs.has_registers();
        let (mut exports, mut locations) = (Vec::new(), vec![Slot::POSITION]);
        for (output, (source, line)) in std::mem::take(&mut self.outputs.values) {
            self.code.program.line = line;
            match output {
                Output::Register(_) if matches!(source, Source::Undefined { .. }) => {}
                Output::Register(first) => exports.push(self.code.in_register(source).fixed(first)),
                Output::Varying(location, component) => {
                    if locations.last() != Some(&location) {
                        locations.push(location);
                    }
                    let word = 4 * (locations.len() as u16 - 1) + u16::from(component);
                    self.code.perform(Opcode::StoreVarying, &[source, immediate(word)]);
                }
            }
        }
        if !exports.is_empty() {
            self.code.program.emit(Op::Exports, [], exports);
        }
        if self.stage == Stage::Vertex && !is_prolog {
            self.mark_last_varying();
        }
        locations
            .iter()
            .enumerate()
            .skip(1)
            .map(|(slot, location)| format!(".varying {location}, {}", 4 * slot))
            .collect()
    }

    /// The hardware must be told when a vertex has all its varyings.
    fn mark_last_varying(&mut self) {
        let program = &mut self.code.program;
        let store = Kind::Target(Op::from(Opcode::StoreVarying));
        for block in program.layout.iter().rev() {
            if let Some(last) =
                program.blocks[*block].instructions.iter_mut().rfind(|instruction| instruction.kind == store)
            {
                last.kind = Kind::Target(Opcode::StoreLastVarying.into());
                return;
            }
        }
        self.code.perform(Opcode::NoVaryings, &[]);
    }
}
