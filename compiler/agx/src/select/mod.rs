//! Instruction selection: one function of prepared NIR to machine IR, an instruction at a time.
//!
//! Each component of a NIR value becomes a [`Source`], so constants, uniforms, swizzles and vectors cost nothing until
//! an instruction needs them in registers. Generic NIR is lowered to the ABI on the way.

mod alu;
mod atomics;
mod attributes;
mod barriers;
pub(crate) mod coefficients;
mod conversions;
mod coordinates;
mod descriptors;
mod fragment;
mod images;
mod intrinsics;
mod memory;
mod outputs;
mod preamble;
mod primitives;
pub(crate) mod samples;
mod subgroups;
mod system_values;
mod tables;
mod texel_buffers;
mod textures;
mod varyings;

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use nir_backend::{BlockId, Error, Flow, Prepared, Source};
use nir_ir::analysis::Divergence;
use nir_ir::ops::Intrinsic;
use nir_ir::{Block, Body, Instr, Jump, Op as NirOp, Stage, Value};

use crate::builder::{Builder, Parts};
use crate::op::{self, Exit, Op, Program, constant, constant_of};
use crate::records::Records;
use crate::uniforms::Uniforms;
pub(crate) use alu::is_native;
use coefficients::Coefficients;
pub(crate) use memory::native_format;
use outputs::Outputs;
pub(crate) use preamble::{driver_uniforms, select_preamble, uniform_range};
pub(crate) use subgroups::native_reduction;

type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) struct Selected {
    pub program: Program,
    /// For each thread.
    pub scratch_bytes: u32,
    /// Where the inputs and outputs are, as directives for the listing.
    pub interface: Vec<String>,
    /// Another of the driver's shader parts follows, so there is no `stop`.
    pub falls_through: bool,
}

struct Selector<'a> {
    nir: &'a Prepared,
    body: &'a Body,
    stage: Stage,
    uniforms: &'a mut Uniforms,
    code: Builder,
    /// The instruction at hand.
    instr: Option<Instr>,
    components: SecondaryMap<Value, Parts>,
    /// The machine blocks that start and end each block.
    blocks: SecondaryMap<Block, Option<(BlockId, BlockId)>>,
    divergence: OnceCell<Divergence>,
    /// The registers that are read as the shader finds them.
    arguments: Vec<(u16, nir_backend::Value)>,
    coefficients: Coefficients,
    outputs: Outputs,
    records: Option<&'a Records>,
    /// A geometry shader's count, as a variable.
    emitted_vertices: Option<nir_backend::Value>,
    /// The `wait_pix` fences that every thread has passed.
    pixel_fences: u16,
    /// The halves that `store_preamble` has written.
    stored_uniforms: FixedBitSet,
    is_preamble: bool,
    shades_each_sample: bool,
    discards: bool,
    stores_pixels: bool,
    uses_scratch: bool,
}

pub(crate) fn select(nir: &Prepared, stage: Stage, uniforms: &mut Uniforms) -> Result<Selected> {
    let records = Records::of(nir.main(), &nir.shader.header)?;
    let mut selector = Selector::new(nir, nir.main(), stage, uniforms)?;
    selector.records = records.as_ref();
    selector.function()?;
    selector.finish_fragment()?;
    let falls_through = selector.outputs.has_registers() || stage == Stage::Fragment && !selector.stores_pixels;
    let mut interface = selector.coefficients.directives();
    interface.extend(records.iter().flat_map(Records::directives));
    interface.extend(selector.write_outputs());
    let scratch_bytes = if selector.uses_scratch { nir.scratch_bytes } else { 0 };
    Ok(Selected { program: selector.finish(), scratch_bytes, interface, falls_through })
}

/// The half registers that a component of so many bits takes.
fn halves_for(bits: u8) -> u8 {
    bits.div_ceil(16).max(1)
}

impl<'a> Selector<'a> {
    fn new(nir: &'a Prepared, body: &'a Body, stage: Stage, uniforms: &'a mut Uniforms) -> Result<Self> {
        Ok(Selector {
            nir,
            body,
            stage,
            uniforms,
            code: Builder::new(),
            instr: None,
            components: SecondaryMap::with_capacity(body.instr_capacity()),
            blocks: SecondaryMap::with_capacity(body.block_capacity()),
            divergence: OnceCell::new(),
            arguments: Vec::new(),
            coefficients: if stage == Stage::Fragment { Coefficients::assign(body)? } else { Coefficients::default() },
            outputs: Outputs::new(body),
            records: None,
            emitted_vertices: None,
            pixel_fences: 0,
            stored_uniforms: FixedBitSet::with_capacity(crate::isa::UNIFORM_HALVES),
            is_preamble: false,
            shades_each_sample: samples::shades_each_sample(body),
            discards: false,
            stores_pixels: false,
            uses_scratch: false,
        })
    }

    fn function(&mut self) -> Result {
        let body = self.body;
        for block in body.blocks() {
            if block != body.entry() {
                let first = self.code.program.new_block();
                self.code.program.start_block(first);
            }
            let first = self.code.program.current_block();
            for instr in body.instrs_of(block) {
                let nir = self.nir;
                if !nir.selects(body, instr, || self.instruction(instr))? {
                    self.gap(instr);
                }
            }
            self.end_block(block);
            self.blocks[block] = Some((first, self.code.program.current_block()));
        }
        for block in body.blocks() {
            self.connect(block);
        }
        self.nir.end_selection()
    }

    fn instruction(&mut self, instr: Instr) -> Result {
        self.instr = Some(instr);
        self.code.program.line = self.body[instr].line;
        let (halves, count) = (self.result_halves(), self.body.shape(instr).components);
        self.components[instr] = match self.body.op(instr) {
            NirOp::Const(components) => components.iter().map(|&bits| constant(bits, halves)).collect(),
            NirOp::Undef => (0..count).map(|_| Source::Undefined { size: halves }).collect(),
            NirOp::Phi => (0..count).map(|_| self.code.new_value(halves).into()).collect(),
            NirOp::Alu(op, flags) => self.alu(instr, *op, *flags)?,
            NirOp::Intrinsic(intrinsic, indices) => self.intrinsic(*intrinsic, indices)?,
            NirOp::Tex(tex) => self.texture(instr, tex)?,
            NirOp::Deref(_) => self.only_names_something(|user| !matches!(user, NirOp::Alu(..) | NirOp::Phi))?,
            NirOp::If => {
                self.code.start_if(self.scalar(0));
                Parts::new()
            }
            NirOp::Jump(Jump::Break) => self.perform(Op::Leave(Exit::Break), &[]),
            NirOp::Jump(Jump::Continue) => self.perform(Op::Leave(Exit::Continue), &[]),
            // A vertex would still have to store its outputs.
            NirOp::Jump(Jump::Halt) if self.stage != Stage::Vertex => self.perform(Op::Leave(Exit::Halt), &[]),
            _ => return Err(self.unsupported()),
        };
        Ok(())
    }

    /// Stands for an instruction that has no code, in a listing that may be incomplete.
    fn gap(&mut self, instr: Instr) {
        self.code.program.line = self.body[instr].line;
        let mut reads = Vec::new();
        for source in Prepared::gap_sources(self.body, instr) {
            let components = source.swizzle.iter().map(|component| self.component(source.value, component));
            reads.extend(components.filter(|component| component.register().is_some()));
        }
        let shape = self.body.shape(instr);
        if !shape.is_known() {
            return self.code.perform(Op::Gap, &reads);
        }
        let result = self.code.compute(Op::Gap, halves_for(shape.bits) * shape.components, reads);
        self.components[instr] = self.code.split(result, halves_for(shape.bits));
    }

    /// Marks the start of a loop after `block`, or the end of the arm that `block` ends.
    fn end_block(&mut self, block: Block) {
        let body = self.body;
        if let Some(construct) = body.construct_after(block) {
            if body[construct].is_loop() {
                self.code.program.line = body[construct].lines[0];

                let divergence = || self.divergence.get_or_init(|| Divergence::new(&self.nir.shader, body));
                let converged = body.region_of(block) == body.root() || !divergence().is_divergent_block(block);
                self.code.start_loop(converged);
            }
        } else if let Some(construct) = body.owner(body.region_of(block)) {
            let is_first_arm = body[construct].first_arm() == body.region_of(block);
            let end = if is_first_arm { Op::Else } else { Op::EndIf };
            self.code.perform(if body[construct].is_loop() { Op::EndLoop } else { end }, &[]);
        }
    }

    /// Adds the edges from `block`, and its phis.
    fn connect(&mut self, block: Block) {
        let (body, Some((first, last))) = (self.body, self.blocks[block]) else { return };
        for (successor, _) in body.successors(block).iter().filter_map(|&successor| self.blocks[successor]) {
            self.code.program.add_edge(Flow::Thread, last, successor);
        }
        for phi in body.phis(block) {
            self.code.program.line = body[phi].line;
            for (component, result) in (0..).zip(self.components[phi].iter().filter_map(|result| result.register())) {
                let from = |(predecessor, value)| Some((self.blocks[predecessor]?.1, self.component(value, component)));
                let incoming: Vec<_> = body.incoming(phi).filter_map(from).collect();
                self.code.program.add_phi(first, result, incoming);
            }
        }
    }

    /// Defines the arguments, and reserves the registers that control flow and shuffles need.
    fn finish(mut self) -> Program {
        let program = &mut self.code.program;
        if !self.arguments.is_empty() {
            let fixed =
                self.arguments.iter().map(|&(first, value)| value.constrained(nir_backend::Constraint::Fixed(first)));
            let arguments = op::Instruction::new(nir_backend::Kind::Target(Op::Arguments), fixed, [], None);
            program.blocks[program.layout[0]].instructions.insert(0, arguments);
        }
        let reserves = |op: &Op| if *op == Op::Shuffle { 2 } else { u16::from(op.is_control_flow()) };
        let reserved = program.instructions().filter_map(op::Instruction::operation).map(reserves).max();
        program.classes = op::classes(reserved.unwrap_or(0));
        self.code.program
    }

    /// The registers from the half `first` on, as the shader finds them.
    fn argument(&mut self, first: u16, halves: u8) -> Result<Source> {
        let size = |value| u16::from(self.code.program.values[value].size);
        let end = first + u16::from(halves);
        match self.arguments.iter().find(|&&(other, value)| other < end && first < other + size(value)) {
            Some(&(other, value)) if other == first && size(value) == u16::from(halves) => Ok(value.into()),
            None if op::can_be_pinned(first, halves) => {
                let value = self.code.new_value(halves);
                self.arguments.push((first, value));
                Ok(value.into())
            }
            _ => Err(self.error(format_args!("cannot arrive in the registers from r{}", first / 2))),
        }
    }

    fn perform(&mut self, op: impl Into<Op>, operands: &[Source]) -> Parts {
        self.code.perform(op, operands);
        Parts::new()
    }

    /// For an instruction that emits nothing, since the users that `understands` accepts look through it.
    fn only_names_something(&self, understands: impl Fn(&NirOp) -> bool) -> Result<Parts> {
        let mut users = self.instr.into_iter().flat_map(|instr| self.body.users(instr));
        if users.all(|user| understands(self.body.op(user))) {
            Ok(Parts::new())
        } else {
            Err(self.error("cannot be used as a number"))
        }
    }
}

/// Reading the instruction at hand.
impl Selector<'_> {
    fn component(&self, value: Value, component: u8) -> Source {
        let undefined = Source::Undefined { size: halves_for(self.body.shape(value).bits) };
        self.components[value].get(usize::from(component)).copied().unwrap_or(undefined)
    }

    fn vector_of(&self, value: Value) -> Parts {
        (0..self.body.shape(value).components).map(|component| self.component(value, component)).collect()
    }

    fn source(&self, index: usize) -> Option<Value> {
        self.body.sources(self.instr?).nth(index)
    }

    fn source_bits(&self, index: usize) -> u8 {
        self.source(index).map_or(0, |value| self.body.shape(value).bits)
    }

    fn scalar(&self, index: usize) -> Source {
        self.source(index).map_or(Source::Undefined { size: 2 }, |value| self.component(value, 0))
    }

    fn vector(&self, index: usize) -> Parts {
        self.source(index).map(|value| self.vector_of(value)).unwrap_or_default()
    }

    /// Source `index`, cut or zero-extended to `halves`.
    fn sized(&mut self, index: usize, halves: u8) -> Source {
        self.code.resize(self.scalar(index), halves)
    }

    fn constant(&self, index: usize) -> Result<u64> {
        constant_of(self.scalar(index)).ok_or_else(|| self.error(format_args!("needs a constant as source {index}")))
    }

    fn result(&self) -> nir_ir::Shape {
        self.instr.map(|instr| self.body.shape(instr)).unwrap_or_default()
    }

    fn result_halves(&self) -> u8 {
        halves_for(self.result().bits)
    }

    /// A bit for each component of the result that something reads.
    fn components_read(&self) -> u16 {
        let uses = self.instr.into_iter().flat_map(|instr| self.body.uses(instr));
        uses.flat_map(|src| self.body.read_by(src).swizzle.iter()).fold(0, |mask, component| mask | 1 << component)
    }

    fn is_intrinsic(&self, value: Value, intrinsic: Intrinsic) -> bool {
        self.body.op(value).intrinsic() == Some(intrinsic)
    }

    fn is_at_top_level(&self) -> bool {
        self.instr
            .and_then(|instr| self.body.block_of(instr))
            .is_none_or(|block| self.body.region_of(block) == self.body.root())
    }

    fn name(&self) -> &str {
        self.instr.map_or("", |instr| self.body.op(instr).name())
    }

    fn unsupported(&self) -> Error {
        Error::unsupported(self.code.program.line, self.name())
    }

    /// An error that goes on from the name of the instruction.
    fn error(&self, predicate: impl std::fmt::Display) -> Error {
        Error::new(self.code.program.line, format!("`{}` {predicate}", self.name()))
    }

    fn require_stage(&self, stage: Stage) -> Result {
        if self.stage == stage { Ok(()) } else { Err(self.error(format_args!("needs a {} shader", stage.name()))) }
    }

    /// Fails unless `bits` is one of `allowed`.
    fn require_bits(&self, bits: u8, allowed: &[u8]) -> Result {
        if allowed.contains(&bits) {
            Ok(())
        } else {
            Err(self.error(format_args!("is not supported on {bits}-bit values")))
        }
    }
}
