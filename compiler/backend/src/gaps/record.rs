//! The gaps that have been found so far, and how a selector adds to them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nir_ir::{Body, Instr, Op, Operand};
use rustc_hash::FxHashMap;

use crate::{Error, Line, Prepared};

/// Its clones share one state, which outlives the round that they are given to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// What selection has refused, by whether it is in the main function. Each round prepares the same NIR.
    refused: BTreeMap<(bool, Instr), Error>,
    /// Why the instruction on a line was made opaque.
    hidden: FxHashMap<Line, String>,
    has_new_gaps: bool,
    has_selected: bool,
}

impl Record {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn start_round(&self) {
        let mut state = self.state();
        (state.has_new_gaps, state.has_selected) = (false, false);
    }

    pub(super) fn has_new_gaps(&self) -> bool {
        self.state().has_new_gaps
    }

    pub(super) fn has_selected(&self) -> bool {
        self.state().has_selected
    }

    /// For when the shader changes, and with it the ids of the prepared instructions.
    pub(super) fn forget_selection(&self) {
        self.state().refused.clear();
    }

    pub(super) fn note_hidden(&self, line: Line, reason: String) {
        self.state().hidden.insert(line, reason);
    }

    /// A lowering may have made several instructions of one line, which are refused for different reasons.
    pub(super) fn reasons_by_line(&self) -> BTreeMap<Line, String> {
        let mut reasons = BTreeMap::<_, String>::new();
        for Error { message, line } in self.state().refused.values() {
            let known = reasons.entry(*line).or_insert_with(|| message.clone());
            if !known.contains(message) {
                *known = format!("{known}, and {message}");
            }
        }
        reasons
    }
}

/// The hooks of a selector.
impl Prepared {
    /// Calls `select` for `instr`, and tells whether that has made its code. If not, the selector must leave a gap:
    /// an operation with side effects that reads the [`Prepared::gap_sources`] and defines the result.
    pub fn selects(
        &self,
        body: &Body,
        instr: Instr,
        select: impl FnOnce() -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let Some(record) = self.gaps.as_ref().filter(|_| can_be_gap(body.op(instr))) else {
            return select().map(|()| true);
        };
        let (key, line) = ((std::ptr::eq(body, self.main()), instr), body[instr].line);
        if record.state().refused.contains_key(&key) {
            return Ok(false);
        }
        let Err(error) = select() else { return Ok(true) };
        let mut state = record.state();
        let hidden = state.hidden.get(&line).filter(|_| matches!(body.op(instr), Op::Opaque(_)));
        let (name, mut reason) = (body.op(instr).name(), hidden.cloned().unwrap_or(error.message));
        if !reason.contains(name) {
            reason = format!("`{name}`: {reason}");
        }
        state.refused.insert(key, Error::new(line, reason));
        state.has_new_gaps = true;
        Ok(false)
    }

    /// To be called after a function's last instruction. It fails if selection must start again.
    pub fn end_selection(&self) -> Result<(), Error> {
        let Some(mut state) = self.gaps.as_ref().map(Record::state) else { return Ok(()) };
        if state.has_new_gaps {
            return Err(Error::new(None, "instructions have no code"));
        }
        state.has_selected = true;
        Ok(())
    }

    /// What a gap keeps live. A deref is not in a register, so it stands for its indices and its pointer.
    pub fn gap_sources(body: &Body, instr: Instr) -> Vec<Operand> {
        let (mut sources, mut pending): (_, Vec<_>) = (Vec::new(), body.operands(instr).rev().collect());
        while let Some(source) = pending.pop() {
            if body.op(source.value).deref().is_some() {
                pending.extend(body.operands(source.value).rev());
            } else {
                sources.push(source);
            }
        }
        sources
    }
}

/// Control flow cannot be left out.
pub(super) fn can_be_gap(op: &Op) -> bool {
    !op.is_phi() && !op.ends_block()
}
