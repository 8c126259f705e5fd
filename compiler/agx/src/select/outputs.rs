//! What a shader leaves behind: the varyings of a vertex shader, and the registers that an epilog takes.
//!
//! Stores to outputs only note the value. All of them are written at the end.

use std::collections::BTreeMap;

use nir_backend::{Kind, Source, Value};
use nir_ir::attribute::{FragResult, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Indices, Stage};

use super::coefficients::{Slot, semantics};
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::Opcode;
use crate::op::{self, Instruction, Op, immediate};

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

    pub(super) fn has_depth_or_stencil(&self) -> bool {
        [abi::DEPTH, abi::STENCIL].iter().any(|&first| self.values.contains_key(&Output::Register(first)))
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
                    self.export(u16::from(base) + position * u16::from(self.code.halves(source)), source)?;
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
        self.require_bits(self.source_bits(0), &[32])?;
        // Preparation has made a constant offset part of the location.
        self.constant(1)?;
        let numbered = if self.stage == Stage::Fragment { Location::RenderTarget(0) } else { Location::Var(0) };
        let (io, written) = (self.checked(semantics(indices, numbered))?, self.write_mask(indices)?);
        if io.streams.is_some_and(|streams| streams != [0; 4]) {
            return Err(self.error("is not supported with `gs_streams`"));
        }
        let first = self.byte("component", indices.component())?;
        for (position, source) in (0..).zip(self.vector(0)) {
            if written.contains(position) {
                self.store_component(io.location, first.saturating_add(position), source)?;
            }
        }
        Ok(())
    }

    fn store_component(&mut self, location: Location, component: u8, source: Source) -> Result {
        if self.stage != Stage::Fragment {
            self.require_stage(Stage::Vertex)?;
        }
        match (self.stage, location, component, Slot::of(location)) {
            (Stage::Vertex, _, ..4, Some(slot)) => {
                self.set_output(Output::Varying(slot, component), source);
                Ok(())
            }
            (Stage::Fragment, Location::RenderTarget(target), ..4, _) => {
                self.export(abi::COLOURS + 8 * u16::from(target) + 2 * u16::from(component), source)
            }
            (Stage::Fragment, Location::Result(FragResult::Depth), 0, _) => self.export(abi::DEPTH, source),
            (Stage::Fragment, Location::Result(result @ (FragResult::Stencil | FragResult::SampleMask)), 0, _) => {
                let narrow = self.code.resize(source, 1);
                self.export(if result == FragResult::Stencil { abi::STENCIL } else { abi::SAMPLE_MASK }, narrow)
            }
            _ => Err(self.error(format_args!("cannot write component {component} of `{location}`"))),
        }
    }

    fn export(&mut self, first: u16, source: Source) -> Result {
        let halves = self.code.halves(source);
        let clashes = |(&output, &(other, _)): (&Output, &(Source, _))| {
            let (Output::Register(start), size) = (output, self.code.halves(other)) else { return false };
            (start, size) != (first, halves) && start < first + u16::from(halves) && first < start + u16::from(size)
        };
        if !op::can_be_pinned(first, halves) || self.outputs.values.iter().any(clashes) {
            return Err(self.error(format_args!("cannot leave its value in the registers from r{}", first / 2)));
        }
        self.set_output(Output::Register(first), source);
        Ok(())
    }

    fn set_output(&mut self, output: Output, mut source: Source) {
        if self.outputs.are_variables {
            let known = self.outputs.values.get(&output).and_then(|known| known.0.register());
            let variable = known.unwrap_or_else(|| self.new_variable(self.code.halves(source)));
            self.code.program.copy(variable, source);
            source = variable.into();
        }
        self.outputs.values.insert(output, (source, self.code.program.line));
    }

    fn new_variable(&mut self, size: u8) -> Value {
        let variable = self.code.new_value(size);
        let undefined = Instruction::new(Kind::Copy, [variable.into()], [Source::Undefined { size }.into()], None);
        let program = &mut self.code.program;
        program.blocks[program.layout[0]].instructions.insert(0, undefined);
        variable
    }

    /// Gives the directives that say where the varyings went: the position first, then four words for each location.
    pub(super) fn write_outputs(&mut self) -> Vec<String> {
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
        if self.stage == Stage::Vertex {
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
