//! `nir-lsp rule --all`

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use nir_ir::count;
use nir_ir::ops::Tables;
use nir_rules::{Effort, Rule, Verdict};
use rayon::prelude::*;

use super::{Failure, Outcome, Status, print, progress};
use crate::mesa::{Checkout, ImportedRule};

const AT_EDGES: &str = "for signed zeros, infinities or NaNs";

struct Checked<'a> {
    rule: &'a ImportedRule,
    verdict: Verdict,
    /// The verdict in words, and then the evidence.
    report: String,
    /// It is wrong, but only where a signed zero, an infinity or a NaN comes in.
    is_wrong_at_edges: bool,
}

pub(super) fn run(checkout: &Checkout, tables: Tables) -> Outcome {
    let (path, mut rules) = checkout.rules().map_err(Failure::BadCall)?;
    // A list may be part of several passes.
    let mut seen = HashSet::new();
    rules.retain(|rule| seen.insert(rule.clone()));
    rules.sort_by_key(|rule| rule.line);

    progress::expect(rules.len());
    let checked: Vec<_> = rules.par_iter().map(|rule| check(rule, tables)).inspect(|_| progress::advance()).collect();

    let mut text = String::new();
    for of_line in checked.chunk_by(|a, b| a.rule.line == b.rule.line) {
        describe(&format!("{}:{}", path.display(), of_line[0].rule.line), of_line, &mut text);
    }
    let [right, wrong, undecided] = [Verdict::Right, Verdict::Wrong, Verdict::Undecided]
        .map(|verdict| checked.iter().filter(|it| it.verdict == verdict).count());
    let (all, at_edges) = (count(checked.len(), "rule"), checked.iter().filter(|it| it.is_wrong_at_edges).count());
    _ = writeln!(text, "{all}: {right} right, {wrong} wrong ({at_edges} only {AT_EDGES}), {undecided} undecided");
    print(text)?;
    Ok(match (wrong, undecided) {
        (0, 0) if right > 0 => Status::Fine,
        (0, _) => Status::Undecided,
        _ => Status::Faulty,
    })
}

fn check(rule: &ImportedRule, tables: Tables) -> Checked<'_> {
    match Rule::parse_with(&rule.text, tables) {
        Ok(parsed) => {
            let report = parsed.check(Effort::SWEEP);
            let is_wrong_at_edges =
                report.verdict() == Verdict::Wrong && parsed.holds_for_ordinary_floats(Effort::SWEEP);
            Checked { rule, verdict: report.verdict(), report: report.to_string(), is_wrong_at_edges }
        }
        Err(error) => {
            let report =
                format!("undecided: at {}: {}\n", rule.text.get(error.span).unwrap_or_default(), error.message);
            Checked { rule, verdict: Verdict::Undecided, report, is_wrong_at_edges: false }
        }
    }
}

/// A loop makes several rules of one line. Those that are right are only counted.
fn describe(place: &str, of_line: &[Checked], text: &mut String) {
    let mut right = BTreeMap::<&str, usize>::new();
    for Checked { rule, verdict, report, is_wrong_at_edges } in of_line {
        let (headline, evidence) = report.split_once('\n').unwrap_or((report, ""));
        if *verdict == Verdict::Right {
            *right.entry(headline).or_default() += 1;
            continue;
        }
        let extent = if *is_wrong_at_edges { format!(", but only {AT_EDGES}") } else { String::new() };
        _ = writeln!(text, "{place}: {headline}{extent}\n    {}", rule.text);
        evidence.lines().for_each(|line| _ = writeln!(text, "    {line}"));
    }
    for (headline, rules) in right {
        let number = if of_line.len() > 1 { format!(" ({})", count(rules, "rule")) } else { String::new() };
        _ = writeln!(text, "{place}: {headline}{number}");
    }
}
