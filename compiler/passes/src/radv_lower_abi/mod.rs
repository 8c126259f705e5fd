//! Afterwards the intrinsics that stand for RADV's ABI are loads of shader arguments and ring descriptors, or constants
//! of the pipeline. It is one walk with one callback, and keeps the analyses of control flow.
//!
//! ```text
//!                                                    %5 = @load_scalar_arg_amd (base=1, …)
//! %1 = @load_workgroup_num_input_vertices_amd  =>    %6 = load_const (12)
//!                                                    %7 = load_const (9)
//!                                                    %1 = ubfe %5, %6, %7
//! ```
//!
//! `recipes` says what each intrinsic becomes, `driver` what the pipeline is like, and `arguments` where things are.

mod arguments;
mod driver;
mod emit;
mod recipes;

use nir_ir::Body;

pub(crate) use self::arguments::Overrides;
use self::driver::Driver;
use self::emit::Emitter;
use crate::pass::{Context, Outcome, Refusal};
use crate::rewrite::{each_instruction, take_over};

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let driver = Driver::new(body, context);
    each_instruction(body, context, |builder, instr| {
        let recipe = builder.body.op(instr).intrinsic().and_then(|each| recipes::find(each, context.options.use_llvm));
        let Some((stages, recipe)) = recipe else { return Ok(false) };
        let lowered = match &driver {
            Some(driver) if stages.contains(&driver.stage) => recipe(&mut Emitter { builder, driver, instr }),
            Some(driver) => Err(format!("cannot be in a {} shader", driver.stage.name())),
            None => Err("depends on the stage, and there is no `shader:` line to give it".into()),
        };
        let lowered = lowered.map_err(|why| Refusal::at(builder.body, instr, why))?;
        take_over(builder.body, instr, lowered);
        Ok(true)
    })
}
