//! The pipeline, from NIR to bytes.

use nir_backend::{Allocation, Capabilities, Compilation, Error, Stages, allocate, prepare_for, remove_dead_code};
use nir_ir::Stage;
use nir_ir::attribute::ReductionOp;
use nir_ir::ops::{AluOp, Intrinsic, Vendor};

use crate::abi;
use crate::assemble::assemble;

use crate::combine::combine;
use crate::expand::expand;
use crate::insert_waits::insert_waits;
use crate::isa::{Instruction, LANES, Opcode, Operand};
use crate::legalize::legalize;
use crate::lower_control_flow::{OmittedPushes, lower_control_flow};

use crate::op::{Op, Program, REGISTERS, SPILL_SLOTS};
use crate::report::report;
use crate::schedule::schedule;
use crate::select::{driver_uniforms, is_native, native_reduction, select, select_preamble};
use crate::statement::{Origin, Statement, Text};
use crate::uniforms::Uniforms;

/// It needs no ABI passes, since selection lowers the ABI itself.
struct Hardware;

impl Capabilities for Hardware {
    fn is_driver_op(&self, op: &nir_ir::Op) -> bool {
        op.vendor() == Some(Vendor::Agx)
    }

    fn subgroup_size(&self) -> u8 {
        LANES as u8
    }

    fn lacks_alu(&self, op: AluOp, bits: u8) -> bool {
        !is_native(op, bits)
    }

    fn lacks_intrinsic(&self, intrinsic: Intrinsic) -> bool {
        intrinsic != Intrinsic::elect
    }

    fn lacks_reduction(&self, op: ReductionOp, bits: u8) -> bool {
        native_reduction(op, bits).is_none()
    }
}

/// The main program or the preamble, finished.
pub(crate) struct Code {
    pub name: &'static str,
    pub statements: Vec<Statement>,
    pub bytes: Vec<u8>,
    pub half_registers: u32,
    pub falls_through: bool,
    pub stack_bytes: u32,
    pub spill_bytes: u32,
    pub omitted_pushes: OmittedPushes,
}

pub(crate) fn prepare(shader: &nir_ir::Shader, stages: &mut Stages) -> Result<nir_backend::Prepared, Error> {
    prepare_for(shader, &Hardware, stages)
}

pub(crate) fn compile(shader: &nir_ir::Shader, stages: &mut Stages) -> Result<Compilation, Error> {
    let mut nir = prepare(shader, stages)?;
    let stage = supported_stage(&nir)?;
    let mut uniforms = driver_uniforms(&nir.shader);

    let mut selected = select(&nir, stage, &mut uniforms)?;
    let mut pipeline = Pipeline { name: "main", stages };
    pipeline.record("selected", &selected.program);
    pipeline.optimize(&mut selected.program, Some(&mut uniforms));
    let has_preamble = nir.preamble().is_some() || !uniforms.entries.is_empty();
    let selected_preamble = has_preamble.then(|| select_preamble(&nir, &mut uniforms)).transpose()?;
    // Those of a huge shader would take a quarter of the peak memory.
    nir.shader.functions.clear();
    let main = pipeline.finish(selected.program, selected.scratch_bytes, selected.falls_through)?;

    let mut preamble = None;
    if let Some(mut program) = selected_preamble {
        pipeline.name = "preamble";
        pipeline.record("selected", &program);
        pipeline.optimize(&mut program, None);
        preamble = Some(pipeline.finish(program, 0, false)?);
    }
    selected.interface.extend(uniforms.directives());
    let mut compilation = report(&nir, stage, &selected.interface, main, preamble);
    uniforms.constant_table().append_to(&mut compilation.binary.preamble);
    Ok(compilation)
}

/// The stage that the hardware runs it as. A shader without a header counts as a compute shader.
fn supported_stage(nir: &nir_backend::Prepared) -> Result<Stage, Error> {
    if nir.shared_bytes as usize > abi::THREADGROUP_MEMORY_BYTES {
        let (needed, most) = (nir.shared_bytes, abi::THREADGROUP_MEMORY_BYTES);
        return Err(Error::new(None, format!("the shader shares {needed} bytes, and a workgroup has {most}")));
    }
    if let Some([width, height, depth]) = nir.shader.header.workgroup_size()
        && width.saturating_mul(height).saturating_mul(depth) > abi::MAX_THREADS_PER_GROUP
    {
        let most = abi::MAX_THREADS_PER_GROUP;
        return Err(Error::new(None, format!("a workgroup has at most {most} threads, not {width}x{height}x{depth}")));
    }
    match nir.shader.header.stage() {
        None | Some(Stage::Compute | Stage::Kernel | Stage::TessControl | Stage::Geometry) => Ok(Stage::Compute),
        Some(Stage::Vertex | Stage::TessEvaluation) => Ok(Stage::Vertex),
        Some(Stage::Fragment) => Ok(Stage::Fragment),
        Some(stage) => Err(Error::new(None, format!("{} shaders are not supported on this target", stage.name()))),
    }
}

struct Pipeline<'a> {
    name: &'static str,
    stages: &'a mut Stages,
}

impl Pipeline<'_> {
    fn record(&mut self, stage: &str, code: &dyn std::fmt::Display) {
        self.stages.record(&format!("{}: {stage}", self.name), code);
    }

    fn run(&mut self, stage: &str, program: &mut Program, pass: impl FnOnce(&mut Program)) {
        pass(program);
        remove_dead_code(program);
        self.record(stage, program);
    }

    fn optimize(&mut self, program: &mut Program, uniforms: Option<&mut Uniforms>) {
        remove_dead_code(program);
        self.run("combined", program, combine);
        self.run("legalized", program, |program| legalize(program, uniforms));
        schedule(program);
        self.record("scheduled", program);
    }

    /// A program that `falls_through` to the driver's next shader part has no `stop`.
    fn finish(&mut self, program: Program, scratch_bytes: u32, falls_through: bool) -> Result<Code, Error> {
        let allocation = allocate(&program)?;
        self.record("allocated", &allocation);

        let spill_base = scratch_bytes.min(abi::MAX_STACK_BYTES + 1).next_multiple_of(4);
        let spill_bytes = 2 * allocation.registers_used[usize::from(SPILL_SLOTS.0)];
        let stack_bytes = spill_base + spill_bytes;
        if stack_bytes > abi::MAX_STACK_BYTES {
            return Err(Error::new(
                None,
                format!("the shader needs more than {} bytes of stack", abi::MAX_STACK_BYTES),
            ));
        }
        let (statements, omitted_pushes) = lower_control_flow(expand(&allocation, spill_base)?);
        let mut statements = insert_waits(statements, falls_through);
        let bare = |opcode, sources: &[Operand]| {
            Statement::new(Instruction::new(opcode, Operand::Absent, sources), Origin::default())
        };
        if stack_bytes > 0 {
            statements.insert(0, bare(Opcode::StackAdjust, &[Operand::Immediate(abi::stack_words(stack_bytes))]));
        }
        statements.extend((!falls_through).then(|| bare(Opcode::Stop, &[])));
        self.record("final", &Text { statements: &statements, prefix: self.name });

        let bytes = assemble(&statements)?;
        let named = statements.iter().filter_map(Statement::instruction).flat_map(Instruction::registers);
        let half_registers = named.map(|span| span.range().end as u32).fold(half_registers(&allocation), u32::max);
        Ok(Code {
            name: self.name,
            statements,
            bytes,
            half_registers,
            falls_through,
            stack_bytes,
            spill_bytes,
            omitted_pushes,
        })
    }
}

fn half_registers(allocation: &Allocation<Op>) -> u32 {
    allocation.registers_used[usize::from(REGISTERS.0)]
}
