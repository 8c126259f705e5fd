//! Every rule of the tables is right, and keeps to what the top of `rules.txt` promises.

use nir_ir::ops::AluOp;
use nir_rules::{Effort, Expr, Rule, Verdict};
use rayon::prelude::*;

use super::*;

fn rules() -> impl Iterator<Item = &'static Rule> {
    [&RULES, &LATE, &FUSING].into_iter().flat_map(|table| table.rules())
}

fn opcodes(expr: &Expr) -> Vec<AluOp> {
    expr.parts().filter_map(Expr::op).collect()
}

#[test]
fn rules_use_only_what_the_shader_can_have() {
    let is_everywhere = |op: &AluOp| {
        let (newest, oldest) = (op.signature().releases, op.signatures().last().unwrap().releases);
        newest.last.is_none() && oldest.first == AluOp::mov.signature().releases.first
    };
    let has_boolean =
        |op: &AluOp| op.signature().inputs.iter().chain([&op.signature().output]).any(|each| each.ty.bits == 1);
    for rule in rules() {
        let [old, new] = rule.sides().map(opcodes);
        assert!(new.iter().all(|op| old.contains(op) || is_everywhere(op)), "{}", rule.text());
        assert!(
            !new.iter().any(has_boolean) || old.iter().any(has_boolean) || rule.text().contains("@1"),
            "{}",
            rule.text()
        );
    }
}

/// The parts of `expr` that a GPU only approximates. The evaluator rounds these correctly, or as NIR's folding does.
fn approximations(expr: &Expr) -> Vec<Vec<AluOp>> {
    use AluOp::*;
    let is_approximate = |op| matches!(op, ffract | frcp | frsq | fsqrt | fexp2 | flog2 | fpow | fsin | fcos | flrp);
    expr.parts().filter(|part| part.op().is_some_and(is_approximate)).map(opcodes).collect()
}

#[test]
fn a_rule_that_approximates_anew_is_marked() {
    for rule in rules().filter(|rule| !rule.text().contains("~inexact")) {
        let [old, new] = rule.sides().map(approximations);
        assert!(new.iter().all(|new| old.contains(new)), "{}", rule.text());
    }
}

fn assert_all_are_right(effort: Effort) {
    let rules: Vec<&Rule> = rules().collect();
    let failure = |rule: &&Rule| {
        let report = rule.check(effort);
        (report.verdict() != Verdict::Right).then(|| format!("{}\n{report}", rule.text()))
    };
    let failures: Vec<String> = rules.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{} rules are right", rules.len());
}

#[test]
fn every_rule_is_right_on_a_few_inputs() {
    assert_all_are_right(Effort::QUICK);
}

#[test]
#[ignore = "takes half a minute; `.ci/steps/rules` runs it"]
fn every_rule_is_right_on_as_many_inputs_as_a_users() {
    assert_all_are_right(Effort::FULL);
}
