//! Takes any valid shader to the NIR from which a target selects instructions.

mod alu;
mod arrays;
mod interface;
mod storage;
#[cfg(test)]
mod tests;

use nir_eval::alu::FloatControls;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::ops::AluOp;
use nir_ir::{Body, Func, Op, Shader};
use nir_passes::{Options, Pass};

use crate::{Error, Stages};

/// How a target wants its NIR.
#[derive(Clone, Copy)]
pub struct Needs {
    /// How the driver's own opcodes end, such as `_amd`. A shader with one has been optimized already.
    pub driver_suffix: &'static str,
    /// The passes that replace generic intrinsics by the driver's. They run once calls and temporary variables are gone.
    pub abi_passes: &'static [&'static str],
    /// Whether to lower an opcode at a size: that of its unsized operands, or else of its result. So `ult` at 64
    /// compares 64-bit values, and `u2f32` at 8 converts a byte. What has no lowering stays.
    pub lacks: fn(AluOp, u8) -> bool,
}

/// A shader with no calls, returns, registers, or temporary or shared variables, in scalar, loop-closed SSA form.
pub struct Prepared {
    /// Only the entry point and its preamble have bodies.
    pub shader: Shader,
    entry: Func,
    /// For each workgroup.
    pub shared_bytes: u32,
    /// For each thread.
    pub scratch_bytes: u32,
}

impl Prepared {
    pub fn main(&self) -> &Body {
        self.shader.functions[self.entry].body.as_ref().expect("the entry point keeps its body")
    }

    pub fn preamble(&self) -> Option<&Body> {
        self.shader.functions[self.main().preamble?].body.as_ref()
    }

    fn run(&mut self, passes: &[&str]) -> Result<(), Error> {
        for name in passes {
            let pass = Pass::find(name).ok_or_else(|| Error::internal(None, format!("there is no pass `{name}`")))?;
            let outcome = pass.run_unchecked(&mut self.shader, &Options::default());
            outcome.map_err(|refusal| Error::new(refusal.line, format!("{}: {refusal}", pass.name)))?;
        }
        Ok(())
    }

    fn has(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.shader.bodies().any(|(_, body)| body.instrs().any(|instr| is_wanted(body.op(instr))))
    }

    fn keep_only_entry_point(&mut self) {
        let kept = [Some(self.entry), self.main().preamble];
        let others = self.shader.functions.iter_mut().filter(|(func, _)| !kept.contains(&Some(*func)));
        others.for_each(|(_, function)| function.body = None);
    }

    fn lower_alu(&mut self, needs: &Needs) -> bool {
        let controls = FloatControls::of(&self.shader.header);
        self.shader.bodies_mut().fold(false, |progress, body| alu::lower(body, controls, needs.lacks) | progress)
    }
}

pub fn prepare(shader: &Shader, needs: &Needs, stages: &mut Stages) -> Result<Prepared, Error> {
    let mut nir = accept(shader)?;
    let is_generic = !nir.has(|op| op.name().ends_with(needs.driver_suffix));
    nir.run(&["lower_continue_constructs"])?;
    if nir.has(|op| matches!(op, Op::Call { .. } | Op::Jump(nir_ir::Jump::Return))) {
        nir.run(&["lower_returns", "inline_functions"])?;
    }
    nir.keep_only_entry_point();
    if nir.shader.bodies().any(|(_, body)| has_unreachable_code(body)) {
        nir.run(&["opt_dead_cf", "opt_remove_phis"])?;
    }
    if nir.has(storage::is_storage) {
        nir.run(&["copy_prop", "lower_reg_intrinsics_to_ssa", "lower_vars_to_ssa", "opt_dce"])?;
    }
    if nir.has(storage::is_storage) {
        // Folding may make an index constant, and so may unrolling where that leaves the loop no larger.
        nir.run(&["optimize"])?;
        storage::lower(&mut nir)?;
        nir.run(&["opt_dce", "lower_reg_intrinsics_to_ssa"])?;
    }
    interface::lower(&mut nir.shader);
    nir.run(needs.abi_passes)?;
    nir.run(if is_generic { &["optimize"] } else { &["lower_alu_to_scalar", "lower_phis_to_scalar"] })?;
    if nir.lower_alu(needs) {
        nir.run(&["copy_prop", "opt_constant_folding", "opt_cse"])?;
        if is_generic {
            nir.run(&["opt_algebraic", "opt_algebraic_late", "copy_prop", "opt_cse"])?;
            // The algebraic rules may bring back what the target lacks.
            nir.lower_alu(needs);
        }
    }
    nir.run(&["copy_prop", "opt_dce", "convert_to_lcssa"])?;
    stages.record_nir("prepared NIR", &nir.shader);
    Ok(nir)
}

/// Such code may use any value at all, which no register could be found for.
fn has_unreachable_code(body: &Body) -> bool {
    let dominance = Dominance::new(&Cfg::new(body));
    body.blocks().any(|block| !dominance.is_reachable(block) && body.first_instr(block).is_some())
}

/// A copy of `shader` to work on, if it is one that can be compiled.
fn accept(shader: &Shader) -> Result<Prepared, Error> {
    let refuse = |reason: &str| Err(Error::new(None, format!("cannot compile {reason}")));
    let Some(entry) = shader.entry_point() else { return refuse("a shader with no entry point") };
    if shader.is_fragment() {
        return refuse("a fragment, only a complete shader");
    }
    if shader.bodies().any(|(_, body)| !body.is_structured()) {
        return refuse("a shader with `goto`, only one with ifs and loops");
    }
    let bytes = |key| shader.header.number(key).map_or(0, |bytes| bytes.try_into().unwrap_or(u32::MAX));
    Ok(Prepared { shader: shader.clone(), entry, shared_bytes: bytes("shared_size"), scratch_bytes: bytes("scratch") })
}
