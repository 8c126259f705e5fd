//! Takes any valid shader to the NIR from which a target selects instructions.
//!
//! A lowering accounts for every attribute of an instruction that it replaces, or refuses it by name and line.

mod alu;
mod arrays;
mod capabilities;
mod gotos;
mod intrinsics;
mod needs;
mod rewriter;
mod settle;
mod storage;
#[cfg(test)]
mod tests;

use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::attribute::{AttributeError, FloatMode};
use nir_ir::ops::{AluOp, HeaderKey};
use nir_ir::{Body, DerefKind, Func, Op, Shader};
use nir_passes::{Options, Pass, Refusal, lowering};

use crate::gaps::Record;
use crate::{Error, Stages};
pub use capabilities::Capabilities;
pub use intrinsics::{Barrier, ImageShape};
pub use needs::{Needs, prepare};
pub use settle::{BufferArray, Settled, settle};

/// A shader with no calls, returns, registers, or temporary or shared variables, in scalar, loop-closed SSA form.
pub struct Prepared {
    /// Only the entry point and its preamble have bodies.
    pub shader: Shader,
    entry: Func,
    /// For each workgroup.
    pub shared_bytes: u32,
    /// For each thread.
    pub scratch_bytes: u32,
    /// What the header demands of float arithmetic.
    pub float_mode: FloatMode,
    /// What the code rests on and the text doesn't give. Each completes "assuming that …".
    pub(crate) assumptions: Vec<String>,
    /// Whether render target 1 stands for the second colour of a dual-source blend.
    pub has_second_source: bool,
    /// The target's driver has optimized it. Our optimizer would only undo the driver's late lowering.
    is_from_driver: bool,
    /// `None` unless an instruction that has no code may be left as a gap.
    pub(crate) gaps: Option<Record>,
}

/// Lowers all that `target` cannot select. `docs/internals/backend.md` says what holds afterwards.
pub fn prepare_for(shader: &Shader, target: &impl Capabilities, stages: &mut Stages) -> Result<Prepared, Error> {
    let mut nir = Prepared::accept(shader)?;
    nir.simplify(|op| target.is_driver_op(op), target.abi_passes())?;
    nir.has_second_source = intrinsics::has_second_source(&nir.shader);
    if intrinsics::lower(&mut nir.shader, target)? {
        nir.run(&[Pass::COPY_PROP, Pass::OPT_CONSTANT_FOLDING, Pass::OPT_CSE])?;
    }
    nir.finish(|op, bits| target.lacks_alu(op, bits), stages)
}

impl Prepared {
    pub fn main(&self) -> &Body {
        self.shader.functions[self.entry].body.as_ref().expect("the entry point keeps its body")
    }

    pub fn preamble(&self) -> Option<&Body> {
        self.shader.functions[self.main().preamble?].body.as_ref()
    }

    /// The comments that a listing opens with, to say what was assumed.
    pub fn assumption_comments(&self) -> impl Iterator<Item = String> {
        self.assumptions.iter().map(|assumption| format!("Assuming that {assumption}."))
    }

    fn assume(&mut self, assumption: impl Into<String>) {
        self.assumptions.push(assumption.into());
    }

    /// A copy of `shader` to work on, if it is one that can be compiled.
    fn accept(shader: &Shader) -> Result<Self, Error> {
        let refuse = |reason: &str| Err(Error::new(None, format!("cannot compile {reason}")));
        let Some(entry) = shader.entry_point() else { return refuse("a shader with no entry point") };
        if let Some(fragment) = shader.reachable_fragment() {
            return Err(Error::new(fragment.first_unknown_line(), "cannot compile a fragment, only a complete shader"));
        }
        let mut shader = shader.clone();
        for function in shader.functions.values_mut() {
            function.body.take_if(|body| body.is_fragment());
        }
        for body in shader.bodies_mut().filter(|body| !body.is_structured()) {
            *body = gotos::structured(body)?;
        }
        if shader.header.has(HeaderKey::shader) && shader.header.stage().is_none() {
            return refuse("a shader whose stage is not understood");
        }
        let float_mode = shader.header.float_mode().map_err(in_header)?;
        // Mesa leaves out a size that is 0.
        let bytes = |key| shader.header.count(key).or_if_absent(0).map_err(in_header);
        let (shared_bytes, scratch_bytes) = (bytes(HeaderKey::shared_size)?, bytes(HeaderKey::scratch)?);
        Ok(Self {
            shader,
            entry,
            shared_bytes,
            scratch_bytes,
            float_mode,
            assumptions: Vec::new(),
            has_second_source: false,
            is_from_driver: false,
            gaps: None,
        })
    }

    /// Leaves one function in scalar SSA form, on the driver's ABI, and optimized.
    fn simplify(&mut self, is_driver_op: impl Fn(&Op) -> bool, abi_passes: &[&Pass]) -> Result<(), Error> {
        self.settle(settle::Indexing::AsWritten)?;
        // An opcode that nothing needs shows nothing.
        self.is_from_driver &= self.has(is_driver_op);
        if self.has(storage::is_storage) {
            self.run(&[Pass::COPY_PROP, Pass::LOWER_REG_INTRINSICS_TO_SSA, Pass::LOWER_VARS_TO_SSA, Pass::OPT_DCE])?;
        }
        if self.has(storage::is_storage) {
            // Folding may make an index constant, and so may unrolling where that leaves the loop no larger.
            self.run(&[Pass::OPTIMIZE])?;
            let shared_bytes = lowering::lay_out_workgroup_memory(&mut self.shader, &mut self.assumptions)?;
            self.shared_bytes = self.shared_bytes.max(shared_bytes);
            storage::lower(self)?;
            self.run(&[Pass::OPT_DCE, Pass::LOWER_REG_INTRINSICS_TO_SSA])?;
        }
        self.run(abi_passes.iter().copied())?;
        if self.is_from_driver {
            self.run(&[Pass::LOWER_ALU_TO_SCALAR, Pass::LOWER_PHIS_TO_SCALAR])?;
        } else {
            self.run(&[Pass::OPTIMIZE])?;
        }
        Ok(())
    }

    /// Lowers the ALU opcodes that the target `lacks`, and closes the loops.
    fn finish(mut self, lacks: impl Fn(AluOp, u8) -> bool, stages: &mut Stages) -> Result<Self, Error> {
        if self.lower_alu(&lacks) {
            self.run(&[Pass::COPY_PROP, Pass::OPT_CONSTANT_FOLDING, Pass::OPT_CSE])?;
            if !self.is_from_driver {
                self.run(&[Pass::OPT_ALGEBRAIC, Pass::OPT_ALGEBRAIC_LATE, Pass::COPY_PROP, Pass::OPT_CSE])?;
                // The algebraic rules may bring back what the target lacks.
                self.lower_alu(&lacks);
            }
        }
        self.run(&[Pass::COPY_PROP, Pass::OPT_DCE, Pass::CONVERT_TO_LCSSA])?;
        stages.record_nir("prepared NIR", &self.shader);
        self.gaps = stages.gaps.clone();
        Ok(self)
    }

    /// Tells whether any of them changed anything.
    fn run<'a>(&mut self, passes: impl IntoIterator<Item = &'a Pass>) -> Result<bool, Error> {
        let (mut progress, options) = (false, Options::default());
        for pass in passes {
            let outcome = pass.run_noting(&mut self.shader, &options, &mut self.assumptions);
            progress |= outcome.map_err(|refusal| Error::new(refusal.line, format!("{}: {refusal}", pass.name)))?;
        }
        Ok(progress)
    }

    fn has(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.shader.ops().any(is_wanted)
    }

    fn keep_only_entry_point(&mut self) {
        let kept = [Some(self.entry), self.main().preamble];
        for (func, function) in self.shader.functions.iter_mut() {
            if !kept.contains(&Some(func)) {
                function.body = None;
            }
        }
    }

    fn check_understood(&self) -> Result<(), Error> {
        for (_, body) in self.shader.bodies() {
            for instr in body.instrs() {
                check_attributes(body.op(instr)).map_err(|error| Error::at(body, instr, error))?;
            }
        }
        Ok(())
    }

    /// Tells whether it changed anything.
    fn lower_alu(&mut self, lacks: impl Fn(AluOp, u8) -> bool) -> bool {
        let mut progress = false;
        for body in self.shader.bodies_mut() {
            progress |= alu::lower(body, self.float_mode.into(), &lacks);
        }
        progress
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.line, refusal.reason)
    }
}

fn in_header(error: AttributeError) -> Error {
    Error::new(None, format!("the header {error}"))
}

pub(crate) fn check_attributes(op: &Op) -> Result<(), AttributeError> {
    match op {
        Op::Intrinsic(_, indices) => indices.check_understood(),
        Op::Tex(tex) => tex.decode().map(drop),
        Op::Deref(deref) => match &deref.kind {
            DerefKind::Cast(indices) => indices.check_understood(),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Such code may use any value at all, which no register could be found for.
fn has_unreachable_code(body: &Body) -> bool {
    let dominance = Dominance::new(&Cfg::new(body));
    body.blocks().any(|block| !dominance.is_reachable(block) && body.first_instr(block).is_some())
}
