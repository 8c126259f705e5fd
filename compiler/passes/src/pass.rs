//! What a pass is, and running one.

use std::ops::Range;

use nir_eval::alu::FloatControls;
use nir_ir::{Body, Header, Instr, MAX_NESTING, Op, Shader};

use crate::{Options, PASSES, control_flow, marks};

/// An entry of [`PASSES`].
#[derive(Debug)]
pub struct Pass {
    /// Mesa's name, without `nir_`.
    pub name: &'static str,
    pub summary: &'static str,
    /// It rewrites each instruction by itself, so it can apply to a selection of lines.
    pub is_local: bool,
    /// It refuses fragments.
    pub needs_complete: bool,
    /// It refuses functions with `goto`.
    pub needs_structure: bool,
    run: Run,
}

#[derive(Debug)]
enum Run {
    EachFunction(fn(&mut Body, &Context) -> Outcome),
    WholeShader(fn(&mut Shader, &Context) -> Outcome),
}

/// Whether a pass changed anything. After a refusal the shader may be half changed.
pub(crate) type Outcome = Result<bool, Refusal>;

/// Why a pass cannot be applied to a shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// A sentence that names the instruction at fault, if there is one, but not the pass.
    pub reason: String,
    /// The line of the shader, counting from 0.
    pub line: Option<u32>,
}

impl Refusal {
    fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), line: None }
    }

    /// `predicate` goes on from the instruction's name, as in "needs a vertex shader".
    pub(crate) fn at(body: &Body, instr: Instr, predicate: impl std::fmt::Display) -> Self {
        Self { reason: format!("`{}` {predicate}", body.op(instr).written_name()), line: body[instr].line }
    }
}

/// What a pass may know besides the code that it changes.
pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    pub(crate) header: Header,
    selection: Option<Range<u32>>,
}

impl Context<'_> {
    pub(crate) fn float_controls(&self) -> Result<FloatControls, Refusal> {
        FloatControls::decode(&self.header).map_err(|error| Refusal::new(format!("the header {error}")))
    }

    /// Whether a local pass may change `instr`.
    pub(crate) fn selects(&self, body: &Body, instr: Instr) -> bool {
        self.selection.as_ref().is_none_or(|lines| body[instr].line.is_some_and(|line| lines.contains(&line)))
    }
}

impl Pass {
    /// The pass that a user names, with or without `nir_`. Code uses a constant, such as [`Pass::OPT_DCE`].
    pub fn find(name: &str) -> Option<&'static Pass> {
        let name = name.strip_prefix("nir_").unwrap_or(name);
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// The shader after this pass, or `None` if the pass changes nothing. `shader` must be valid, and invalid output is
    /// a refusal. `selection` limits a [local](Self::is_local) pass to some lines of the shader, counting from 0.
    pub fn apply(
        &self,
        shader: &Shader,
        options: &Options,
        selection: Option<Range<u32>>,
    ) -> Result<Option<Shader>, Refusal> {
        if selection.is_some() && !self.is_local {
            return Err(Refusal::new("the pass cannot be limited to a selection"));
        }
        let mut changed = shader.clone();
        if !self.run(&mut changed, &Context { options, header: shader.header.clone(), selection })? {
            return Ok(None);
        }
        if let Some(problem) = nir_ir::validate(&changed).first() {
            return Err(Refusal::new(format!("the result is invalid, which is a bug in nir-lsp: {}", problem.message)));
        }
        if changed.bodies().any(|(_, body)| control_flow::nesting(body) > MAX_NESTING) {
            return Err(Refusal::new(format!("ifs and loops would nest more than {MAX_NESTING} deep")));
        }
        marks::fill_in(shader, &mut changed);
        Ok(Some(changed))
    }

    /// Changes a valid shader in place, as a step of a compiler: the result is not validated, and new values get no `con` or
    /// `div` mark. Returns whether anything changed. After a refusal the shader may be half changed.
    pub fn run_unchecked(&self, shader: &mut Shader, options: &Options) -> Result<bool, Refusal> {
        self.run(shader, &Context { options, header: shader.header.clone(), selection: None })
    }

    pub(crate) fn run(&self, shader: &mut Shader, context: &Context) -> Outcome {
        self.check_needs(shader)?;
        match self.run {
            Run::WholeShader(run) => run(shader, context),
            Run::EachFunction(run) => {
                shader.bodies_mut().try_fold(false, |progress, body| Ok(run(body, context)? || progress))
            }
        }
    }

    pub(crate) fn check_needs(&self, shader: &Shader) -> Result<(), Refusal> {
        for (_, body) in shader.bodies() {
            let first = |is_cause: fn(&Op) -> bool| body.instrs().find(|&instr| is_cause(body.op(instr)));
            let (reason, cause) = if self.needs_complete && body.is_fragment() {
                ("the pass needs a complete function, and this is a fragment", first(|op| matches!(op, Op::Gap)))
            } else if self.needs_structure && !body.is_structured() {
                ("the pass needs ifs and loops, and this function uses `goto`", first(|op| matches!(op, Op::Jump(_))))
            } else {
                continue;
            };
            return Err(Refusal { reason: reason.into(), line: cause.and_then(|instr| body[instr].line) });
        }
        Ok(())
    }
}

/// The words of the registry.
impl Pass {
    pub(crate) const fn on_functions(
        name: &'static str,
        run: fn(&mut Body, &Context) -> Outcome,
        summary: &'static str,
    ) -> Self {
        Self::new(name, Run::EachFunction(run), summary)
    }

    pub(crate) const fn on_shader(
        name: &'static str,
        run: fn(&mut Shader, &Context) -> Outcome,
        summary: &'static str,
    ) -> Self {
        Self::new(name, Run::WholeShader(run), summary)
    }

    const fn new(name: &'static str, run: Run, summary: &'static str) -> Self {
        Self { name, summary, is_local: false, needs_complete: false, needs_structure: false, run }
    }

    pub(crate) const fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    pub(crate) const fn complete(self) -> Self {
        Self { needs_complete: true, ..self }
    }

    pub(crate) const fn structured(self) -> Self {
        Self { needs_structure: true, ..self }
    }
}
