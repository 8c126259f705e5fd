//! The one diagnostic that comes from a pass: a register access that `trivialize_registers` would add a copy to.

use nir_ir::{Code, Diagnostic, Place, Source};
use nir_passes::{NontrivialAccess, nontrivial_accesses};

/// `found` with those hints, still in the order of the lines. A shader with errors gets none.
pub(super) fn with_hints(source: &Source, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if !source.has_registers() || found.iter().any(Diagnostic::is_error) {
        return found;
    }
    for (func, body) in source.shader().bodies() {
        found.extend(nontrivial_accesses(body).into_iter().filter_map(|NontrivialAccess { instr, reason }| {
            let message = format!("this `{}` needs a copy, because {reason}", body.op(instr).written_name());
            Some(Diagnostic::new(Code::NonTrivialRegister, source.range(Place::Opcode(func, instr))?, message))
        }));
    }
    found.sort_by_cached_key(|diagnostic| source.line_at(diagnostic.range.start).map(|line| line.index));
    found
}

#[cfg(test)]
mod tests {
    use crate::document::Document;

    const HAZARD: &str = "\
impl main {
    block b0:
    32 %0 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
    32 %1 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)
    32 %2 = @load_subgroup_invocation
    @store_reg (%2, %0) (base=0, wrmask=x, legacy_fsat=0)
    32 %3 = ineg %1
    block b1:
}
";

    fn messages(text: &str) -> Vec<String> {
        Document::new(text).shader(0).unwrap().diagnostics().iter().map(|found| found.message.clone()).collect()
    }

    #[test]
    fn a_load_that_outlives_a_store_is_hinted_at() {
        let hint = "this `@load_reg` needs a copy, because the register is written before its last use";
        assert_eq!(messages(HAZARD), [hint, "%3 is never used"]);
    }

    #[test]
    fn so_is_one_in_a_fragment_that_lacks_the_declaration() {
        let fragment: String = HAZARD.split_inclusive('\n').skip(3).take(4).collect();
        assert!(messages(&fragment).concat().contains("needs a copy"));
    }

    #[test]
    fn trivial_accesses_and_broken_shaders_get_no_hint() {
        for text in [HAZARD.replace("ineg %1", "undefined"), HAZARD.replace("(%2, %0)", "(%2)")] {
            assert!(!messages(&text).concat().contains("needs a copy"), "{text}");
        }
    }
}
