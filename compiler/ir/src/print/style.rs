//! The choices of spelling that differ between releases, and between dumps and hand-written text.

use nir_syntax::{Edges, Kind, Operation};

use crate::Source;
use crate::ops::HeaderKey;

#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Up to 23.3 an intrinsic has both of its lists even when they are empty, and floats never have an exponent.
    pub(super) is_23_3: bool,
    /// `fadd!` rather than `// exact`.
    pub(super) exact_is_a_bang: bool,
    /// `%4 (0x2)`
    pub(super) repeats_constants: bool,
    /// `// preds:` and `// succs:`
    pub(super) lists_edges: bool,
}

impl Style {
    pub(super) fn of(source: &Source) -> Self {
        let (mut has_empty_list, mut lacks_a_list, mut has_bang, mut has_repeat, mut lists_edges) =
            (false, false, false, false, false);
        for statement in &source.text.syntax.statements {
            match &statement.kind {
                Kind::Block { edges, .. } | Kind::Edges(edges) => lists_edges |= *edges != Edges::default(),
                Kind::Instruction(instruction) => match &instruction.operation {
                    Operation::Alu(nir_syntax::Alu { exact, sources, .. }) => {
                        has_bang |= *exact;
                        has_repeat |= sources.iter().any(|source| source.constant.is_some());
                    }
                    Operation::Intrinsic { sources, indices, lists } => {
                        has_empty_list |= *lists == 2 && (sources.is_empty() || indices.is_empty());
                        lacks_a_list |= *lists < 2;
                        has_repeat |= sources.iter().any(|source| source.constant.is_some());
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        let shader = &source.shader;
        let is_old_syntax = shader.bodies().any(|(_, body)| body.is_old_syntax);
        let looks_like_23_3 = has_empty_list || shader.header.has(HeaderKey::source_sha1);
        // Mesa repeats constants unless told not to, so only a constant source without a repeat says otherwise.
        let reads_a_constant = || {
            let reads = |body: &crate::Body, instr| {
                body.op(instr).alu().is_some() && body.sources(instr).any(|value| body.constant(value).is_some())
            };
            shader.bodies().any(|(_, body)| body.instrs().any(|instr| reads(body, instr)))
        };
        Self {
            is_23_3: looks_like_23_3 && !lacks_a_list && !is_old_syntax,
            exact_is_a_bang: has_bang && !is_old_syntax,
            repeats_constants: has_repeat || is_old_syntax || !reads_a_constant(),
            lists_edges,
        }
    }
}
