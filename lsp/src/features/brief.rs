//! What several features tell of a line or a block, so that they tell it alike.

use nir_ir::{Block, Body, Op};

/// `text`, or its first so many characters and `…`.
pub(super) fn shortened(text: &str, longest: usize) -> String {
    text.char_indices().nth(longest).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// As Mesa counts them: an `if` is no instruction, nor is the `...` of a fragment.
pub(super) fn instructions_in(body: &Body, block: Block) -> usize {
    body.instrs_of(block).filter(|&instr| !matches!(body.op(instr), Op::If | Op::Gap)).count()
}
