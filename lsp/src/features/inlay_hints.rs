//! Facts at the end of an instruction's line, each behind a setting.
//!
//! ```text
//! 32 %3 = iadd %1, %2      2 uses · divergent · 5 live (8v 2s)
//! ```

use std::ops::Range;
use std::sync::OnceLock;

use nir_ir::analysis::Liveness;
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Func, Instr, Jump, Line, Op, count};

use super::{pressure, view};
use crate::document::{Document, Function, Shader};
use crate::settings::InlayHints;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hint {
    pub(crate) offset: usize,
    pub(crate) label: String,
}

impl Hint {
    /// At the end of a line, unless there are no facts.
    pub(super) fn after(shader: &Shader, line: Line<'_>, facts: impl Iterator<Item = String>) -> Option<Self> {
        let label = facts.collect::<Vec<_>>().join(" · ");
        (!label.is_empty()).then(|| Self { offset: shader.start + line.offset + line.content.len(), label })
    }
}

/// Some clients ask for a whole document at once.
pub(super) const MOST_HINTS: usize = 50_000;

pub(crate) fn hints(document: &Document, range: Range<usize>, wanted: InlayHints) -> Vec<Hint> {
    let mut hints = Vec::new();
    if wanted == InlayHints::default() {
        return hints;
    }
    for shader in view::shaders_in(document, &range) {
        // An analysis of a shader with errors would mislead.
        let is_valid = shader.errors().next().is_none();
        let of_lines = view::lines_in(&shader, &range).filter_map(|line| {
            let (func, instr) = shader.source.instr_at(line.index)?;
            let function = shader.function(func)?;
            let facts = [
                wanted.use_counts.then(|| uses(function, instr)),
                (wanted.divergence && is_valid).then(|| divergence(function, instr)),
                (wanted.live_values && is_valid).then(|| live_values(&shader, function, instr)),
            ];
            Hint::after(&shader, line, facts.into_iter().flatten().flatten())
        });
        hints.extend(of_lines.take(MOST_HINTS - hints.len()));
    }
    hints
}

fn uses(Function { body, .. }: Function, value: Instr) -> Option<String> {
    body[value].number?;
    Some(format!("{}{}", count(body.uses(value).count(), "use"), if body.is_fragment() { " here" } else { "" }))
}

/// Nothing where Mesa has printed `div` or `con`.
fn divergence(function: Function, instr: Instr) -> Option<String> {
    let body = function.body;
    let is_branch = matches!(body.op(instr), Op::If | Op::Jump(Jump::GotoIf(..)));
    let value = if is_branch { body.sources(instr).next()? } else { instr };
    let is_divergent = match body[value].divergent {
        Some(mark) => is_branch.then_some(mark)?,
        None if body[value].number.is_none() || body.constant(value).is_some() => return None,
        None => function.divergence().is_divergent(instr),
    };
    let is_guess = || function.divergence().cause(value).is_some_and(|cause| is_hidden(body, cause));
    (body[value].divergent.is_some() || !is_guess()).then(|| if is_divergent { "divergent" } else { "uniform" }.into())
}

/// Whether a cause of divergence is only something that the text doesn't show. A pass must take it as divergent, but
/// the user is not told that it is.
pub(super) fn is_hidden(body: &Body, cause: Instr) -> bool {
    match body.op(cause) {
        Op::Intrinsic(Intrinsic::decl_reg, _) => body.is_fragment(),
        op => matches!(op, Op::Input | Op::Gap | Op::Opaque(_) | Op::Intrinsic(Intrinsic::load_param, _)),
    }
}

#[derive(Default)]
struct LivenessMemo(OnceLock<Vec<(Func, Liveness)>>);

/// Nothing in a fragment, where any value may be used later.
fn live_values(shader: &Shader, function: Function, instr: Instr) -> Option<String> {
    if function.body.is_fragment() || function.body.op(instr).ends_block() {
        return None;
    }
    let memo = shader.memo::<LivenessMemo>();
    let analyse = |function: Function| (function.func, Liveness::new(function.body, function.cfg()));
    let all = memo.0.get_or_init(|| shader.functions().map(analyse).collect());
    let (_, liveness) = &all[all.binary_search_by_key(&function.func, |(func, _)| *func).ok()?];
    Some(format!("{} live ({})", liveness.count_after(instr), pressure::brief_after(function, instr)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::features::testing::BRANCHING;

    const ALL: InlayHints = InlayHints { use_counts: true, divergence: true, live_values: true };

    fn show(text: &str, wanted: InlayHints) -> String {
        let hints = hints(&Document::new(text), 0..text.len(), wanted).into_iter();
        hints
            .map(|hint| format!("{}  «{}»\n", text[..hint.offset].lines().last().unwrap().trim(), hint.label))
            .collect()
    }

    #[test]
    fn each_hint_has_its_setting() {
        expect![[r#"
            32 %0 = load_const (0x00000001)  «3 uses · 1 live (0v 0s)»
            32x3 %1 = @load_local_invocation_id  «2 uses · divergent · 2 live (2v 0s)»
            1 %2 = ieq %1.x, %0  «1 use · divergent · 3 live (1v 2s)»
            if %2 {  «divergent»
            32 %3 = iadd %1.y, %0  «1 use · divergent · 1 live (1v 0s)»
            32 %4 = ineg %0  «1 use · uniform · 1 live (0v 1s)»
            32 %5 = phi b1: %3, b2: %4  «2 uses · divergent · 1 live (1v 0s)»
            32 %6 = deref_var &total (shared uint)  «1 use · uniform · 2 live (1v 0s)»
            @store_deref (%6, %5) (wrmask=x, access=none)  «1 live (1v 0s)»
            16 %7 = u2u16 %5  «0 uses · divergent · 0 live (0v 0s)»
        "#]]
        .assert_eq(&show(BRANCHING, ALL));
        assert_eq!(show(BRANCHING, InlayHints::default()), "");
        assert!(!show(BRANCHING, InlayHints { live_values: false, ..ALL }).contains("live"));
    }

    #[test]
    fn a_fragment_gets_only_what_it_shows() {
        let fragment = "32 %1 = iadd %0, %0\n32 %2 = @load_subgroup_invocation\n32 %3 = ineg %2\n";
        expect![[r#"
            32 %1 = iadd %0, %0  «0 uses here»
            32 %2 = @load_subgroup_invocation  «1 use here · divergent»
            32 %3 = ineg %2  «0 uses here · divergent»
        "#]]
        .assert_eq(&show(fragment, ALL));
    }

    #[test]
    fn errors_stop_the_analyses() {
        let broken = BRANCHING.replace("%1.y", "%1.y,,");
        assert_eq!(show(&broken, InlayHints { use_counts: false, ..ALL }), "");
    }
}
