//! Rewrites small expressions by the rules of a table, one rule a line. The result is the same value, except as a
//! rule's marks say, and then only where the instructions' flags and the shader's float controls allow it.
//!
//! ```text
//! %1 = fneg %0
//! %2 = fabs %1       =>      %2 = fabs %0
//! ```
//!
//! `rules.txt` simplifies towards one form of each expression, with no subtraction. `late.txt` then picks the shortest.

mod conditions;
mod matcher;
mod replacement;
mod rule;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nir_eval::alu::FloatControls;
use nir_ir::{Body, Builder, Instr, Op};

use self::rule::{CONSTANT, Rule, Table, summary};
use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, remove_unused};

static RULES: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("rules.txt")));
static LATE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("late.txt")));
static FUSING: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("fusing.txt")));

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
            let body = &*builder.body;
            let op = body.op(instr).alu().filter(|_| body.block_of(instr).is_some())?;
            let present = body.sources(instr).fold(0, |present, source| match *body.op(source) {
                Op::Alu(op, _) => present | summary(op),
                Op::Const(_) => present | CONSTANT,
                _ => present,
            });
            let mut candidates = table.rules_for(op).iter().filter(|rule| rule.needs & !present == 0);
            let sources = candidates.find_map(|rule| apply(rule, builder, instr, controls))?;
            remove_unused(builder.body, context, sources);
            Some(())
        };
        Ok(std::iter::from_fn(&mut rewrite).take(MAX_REWRITES).count() > 0)
    })
}

/// Rewrites `instr` if `rule` allows it, and returns the sources that it had.
fn apply(rule: &Rule, builder: &mut Builder, instr: Instr, controls: FloatControls) -> Option<Vec<Instr>> {
    let found = matcher::find(rule, builder.body, instr, controls)?;
    let sources = builder.body.sources(instr).collect();
    replacement::build(&rule.replacement, &found, builder, instr, controls).then_some(sources)
}
