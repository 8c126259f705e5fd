//! Calls, parameters and preambles.

use super::{Checked, Checker, Problem};
use crate::ops::{IntrinsicIndex, Release};
use crate::{Code, Func, FunctionFlag, Indices, Instr, Place, count};

/// The first release whose `decl_function` says `(entrypoint)`.
const MARKS_THE_ENTRY_POINT: Release = Release(25, 0);

impl Checker<'_> {
    pub(super) fn check_preamble(&self) -> Checked {
        let function = &self.shader.functions[self.func];
        let would_be_marked = function.line.is_some() && self.has_rules_of(MARKS_THE_ENTRY_POINT);
        if self.body.preamble.is_none() || !would_be_marked || function.has_flag(FunctionFlag::EntryPoint) {
            return Ok(());
        }
        let message = format!("only an entry point may have a preamble, and `{}` is not one", function.name);
        Err(Problem::new(Code::Call, Place::Function(self.func), message))
    }

    pub(super) fn check_call(&self, call: Instr, callee: Func, indirect: bool) -> Checked {
        let function = &self.shader.functions[callee];
        if indirect && function.body.is_some() {
            let message = format!("an indirect call names only a signature, but `{}` has a body", function.name);
            return Err(self.with_function(Problem::new(Code::Call, Place::Instr(self.func, call), message), callee));
        }
        let Some(params) = &function.params else { return Ok(()) };
        let arguments = self.body.srcs(call).skip(indirect.into());
        let checked = if arguments.len() == params.len() {
            let mut pairs = arguments.zip(params).enumerate();
            pairs.try_for_each(|(position, (src, &param))| {
                self.expect_source(src, param, || format!("parameter {position} of `{}` needs", function.name))
            })
        } else {
            let message =
                format!("`{}` takes {}, not {}", function.name, count(params.len(), "argument"), arguments.len());
            Err(Problem::new(Code::Call, Place::Instr(self.func, call), message))
        };
        checked.map_err(|problem| self.with_function(problem, callee))
    }

    pub(super) fn check_parameter(&self, load: Instr, indices: &Indices) -> Checked {
        let function = &self.shader.functions[self.func];
        let (Some(params), Some(index)) = (&function.params, indices.param_idx().known()) else { return Ok(()) };
        let checked = match params.get(index as usize) {
            Some(&param) => self.expect_result(load, param, || format!("parameter {index} has")),
            None => Err(self.at_index(
                Code::Call,
                load,
                IntrinsicIndex::param_idx,
                format!("`{}` has {}", function.name, count(params.len(), "parameter")),
            )),
        };
        checked.map_err(|problem| self.with_function(problem, self.func))
    }

    fn with_function(&self, mut problem: Problem, func: Func) -> Problem {
        problem.related.push((Place::Function(func), "the function is declared here".into()));
        Problem { code: Code::Call, ..problem }
    }
}
