//! What a shader leaves behind: the varyings of a vertex shader, and the registers that an epilog takes.
//!
//! Stores to outputs only note the value. All of them are written at the end.

use std::collections::BTreeMap;

use nir_backend::{Kind, Source, Value};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Body, Indices, Stage};

use super::varyings::Location;
use super::{Result, Selector};
use crate::abi;
use crate::builder::Parts;
use crate::isa::Opcode;
use crate::op::{self, Instruction, Op, immediate};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    /// By its first half.
    Register(u16),
    Varying(Location, u8),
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
                let base: u8 = self.index(indices, "base")?;
                for (position, source) in (0..).zip(self.vector(0)) {
                    self.export(u16::from(base) + position * u16::from(self.code.halves(source)), source)?;
                }
            }
            load_exported_agx => {
                let (base, halves) = (self.index::<u8>(indices, "base")?, self.result_halves());
                let firsts = (u16::from(base)..).step_by(halves.into()).take(self.result().components.into());
                return firsts.map(|first| self.argument(first, halves)).collect::<Result<_>>().map(Some);
            }
            store_output => {
                self.require_bits(self.source_bits(0), &[32])?;
                let (first, mask) = (self.index::<u8>(indices, "component")?, indices.write_mask().unwrap_or(u16::MAX));
                for (position, source) in (0..).zip(self.vector(0)).filter(|(position, _)| mask >> position & 1 != 0) {
                    self.store_output(indices, first.saturating_add(position), source)?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }

    fn store_output(&mut self, indices: &Indices, component: u8, source: Source) -> Result {
        let offset = self.constant(1)?;
        if component > 3 || offset > 63 {
            return Err(self.error("reaches past its slot"));
        }
        if self.stage != Stage::Fragment {
            self.require_stage(Stage::Vertex)?;
            let location = Location::of(indices).ok_or_else(|| self.error("has an unknown location"))?;
            self.set_output(Output::Varying(location.plus(offset as u16), component), source);
            return Ok(());
        }
        // Mesa 22.3 prints numbers, with the first render target at 4.
        let target = match indices.io("location").map(|location| location.trim_start_matches("FRAG_RESULT_")) {
            Some("DEPTH" | "0") => return self.export(abi::DEPTH, source),
            Some(name @ ("STENCIL" | "1" | "SAMPLE_MASK" | "3")) => {
                let narrow = self.code.resize(source, 1);
                return self
                    .export(if matches!(name, "STENCIL" | "1") { abi::STENCIL } else { abi::SAMPLE_MASK }, narrow);
            }
            Some("COLOR" | "2") => Some(0),
            Some("DUAL_SRC_BLEND") => Some(1),
            Some(name) => match name.strip_prefix("DATA") {
                Some(number) => number.parse().ok(),
                None => name.parse::<u8>().ok().and_then(|number| number.checked_sub(4)),
            },
            None => Some(self.index::<u8>(indices, "base")?),
        };
        let second_source = u16::from(indices.io("dualsrc").is_some());
        let target =
            u16::from(target.ok_or_else(|| self.error("has an unknown location"))?) + offset as u16 + second_source;
        self.export(abi::COLOURS + 8 * target + 2 * u16::from(component), source)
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
        let (mut exports, mut locations) = (Vec::new(), vec![Location::POSITION]);
        for (output, (source, line)) in std::mem::take(&mut self.outputs.values) {
            self.code.program.line = line;
            match output {
                Output::Register(_) if matches!(source, Source::Undefined { .. }) => {}
                Output::Register(first) => exports.push(self.code.in_register(source).fixed(first)),
                Output::Varying(location, component) => {
                    locations.extend(Some(location).filter(|location| locations.last() != Some(location)));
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
