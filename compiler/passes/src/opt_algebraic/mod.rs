//! Rewrites small expressions by the rules of a table, one rule a line. The result is the same value, except as a
//! rule's marks say, and then only where the instructions' flags and the shader's float controls allow it.
//!
//! ```text
//! %1 = fneg %0
//! %2 = fabs %1       =>      %2 = fabs %0
//! ```
//!
//! `rules.txt` simplifies towards one form of each expression, with no subtraction. `late.txt` then picks the shortest.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nir_ir::{Body, Op};
use nir_rules::{Replacement, Table};

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, forward, redefine, remove_unused};

static RULES: LazyLock<Table> = LazyLock::new(|| table(include_str!("rules.txt")));
static LATE: LazyLock<Table> = LazyLock::new(|| table(include_str!("late.txt")));
static FUSING: LazyLock<Table> = LazyLock::new(|| table(include_str!("fusing.txt")));

/// How often one run rewrites one instruction. It keeps rules that undo each other from hanging the pass.
const MAX_REWRITES: usize = 8;

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    run_table(body, context, &RULES)
}

pub(crate) fn run_late(body: &mut Body, context: &Context) -> Outcome {
    let fused = context.options.fuse_ffma && run_table(body, context, &FUSING)?;
    Ok(run_table(body, context, &LATE)? || fused)
}

fn run_table(body: &mut Body, context: &Context, table: &Table) -> Outcome {
    let controls = context.float_controls()?;
    each_instruction(body, context, |builder, instr| {
        let mut rewrite = || {
            builder.body.block_of(instr)?;
            let replacement = table.rewrite(builder, instr, controls)?;
            let sources = builder.body.sources(instr).collect();
            match replacement {
                Replacement::Existing(operand) => forward(builder.body, instr, operand),
                Replacement::Constant(lanes) => redefine(builder.body, instr, Op::Const(lanes), []),
                Replacement::Pending(op, srcs) => redefine(builder.body, instr, op, srcs),
            }
            remove_unused(builder.body, context, sources);
            Some(())
        };
        Ok(std::iter::from_fn(&mut rewrite).take(MAX_REWRITES).count() > 0)
    })
}

fn table(text: &str) -> Table {
    Table::parse(text).expect("the tests read every table")
}
