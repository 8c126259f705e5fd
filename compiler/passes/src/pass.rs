//! What a pass is, and running one.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use nir_eval::alu::FloatControls;
use nir_ir::{Body, Func, Header, Instr, MAX_NESTING, Op, Shader};
use rustc_hash::FxHashMap;

use crate::registry::OTHER_NAMES;
use crate::set_aside::SetAside;
use crate::{Options, PASSES, control_flow, marks};

/// An entry of [`PASSES`].
#[derive(Debug)]
pub struct Pass {
    /// Mesa's name, without `nir_`.
    pub name: &'static str,
    pub summary: &'static str,
    /// It rewrites each instruction by itself, so it can apply to a selection of lines.
    pub is_local: bool,
    /// It leaves fragments alone, and refuses a shader that has no other function.
    pub needs_complete: bool,
    /// Likewise, for functions with `goto`.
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
    assumptions: RefCell<Vec<String>>,
}

impl<'a> Context<'a> {
    /// Lets `job` work on `shader`, and adds what it assumed to `assumptions`.
    pub(crate) fn lend<T>(
        shader: &mut Shader,
        options: &'a Options,
        selection: Option<Range<u32>>,
        assumptions: &mut Vec<String>,
        job: impl FnOnce(&mut Shader, &Self) -> T,
    ) -> T {
        let header = shader.header.clone();
        let context = Self { options, header, selection, assumptions: std::mem::take(assumptions).into() };
        let outcome = job(shader, &context);
        *assumptions = context.assumptions.into_inner();
        outcome
    }

    /// Notes something that the result rests on and the text doesn't give. It completes "assuming that …".
    pub(crate) fn assume(&self, assumption: String) {
        let mut assumptions = self.assumptions.borrow_mut();
        if !assumptions.contains(&assumption) {
            assumptions.push(assumption);
        }
    }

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
        let name = OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, pass)| pass.name);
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
        self.apply_noting(shader, options, selection, &mut Vec::new())
    }

    /// As [`Self::apply`], and adds to `assumptions` what the result rests on. Each completes "assuming that …".
    pub fn apply_noting(
        &self,
        shader: &Shader,
        options: &Options,
        selection: Option<Range<u32>>,
        assumptions: &mut Vec<String>,
    ) -> Result<Option<Shader>, Refusal> {
        Trials::on(shader).apply(self, options, selection, assumptions)
    }

    /// Changes a valid shader in place, as a step of a compiler: the result is not validated, and new values get no `con` or
    /// `div` mark. Returns whether anything changed. After a refusal the shader may be half changed.
    pub fn run_unchecked(&self, shader: &mut Shader, options: &Options) -> Result<bool, Refusal> {
        self.run_noting(shader, options, &mut Vec::new())
    }

    /// As [`Self::run_unchecked`], and adds to `assumptions` what the result rests on.
    pub fn run_noting(
        &self,
        shader: &mut Shader,
        options: &Options,
        assumptions: &mut Vec<String>,
    ) -> Result<bool, Refusal> {
        Context::lend(shader, options, None, assumptions, |shader, context| self.run(shader, context))
    }

    pub(crate) fn run(&self, shader: &mut Shader, context: &Context) -> Outcome {
        let aside = SetAside::take(shader, |_, body| self.obstacle(body))?;
        let outcome = match self.run {
            Run::WholeShader(run) => run(shader, context),
            Run::EachFunction(run) => {
                shader.bodies_mut().try_fold(false, |progress, body| Ok(run(body, context)? || progress))
            }
        };
        aside.put_back(shader);
        outcome
    }

    /// Why the pass cannot take this function.
    pub(crate) fn obstacle(&self, body: &Body) -> Option<Refusal> {
        let (reason, line) = if self.needs_complete && body.is_fragment() {
            ("the pass needs a complete function, and this is a fragment", body.first_unknown_line())
        } else if self.needs_structure && !body.is_structured() {
            let jump = body.instrs().find(|&instr| matches!(body.op(instr), Op::Jump(_)));
            ("the pass needs ifs and loops, and this function uses `goto`", jump.and_then(|jump| body[jump].line))
        } else {
            body.ambiguity().map(|(line, reason)| (reason, Some(line)))?
        };
        Some(Refusal { reason: reason.into(), line })
    }
}

/// A valid shader on which several passes are tried, each by itself. What they all need to know is worked out once.
pub struct Trials<'a> {
    shader: &'a Shader,
    faults: OnceCell<FxHashMap<Func, Refusal>>,
}

impl<'a> Trials<'a> {
    pub fn on(shader: &'a Shader) -> Self {
        Self { shader, faults: OnceCell::new() }
    }

    /// As [`Pass::apply_noting`].
    pub fn apply(
        &self,
        pass: &Pass,
        options: &Options,
        selection: Option<Range<u32>>,
        assumptions: &mut Vec<String>,
    ) -> Result<Option<Shader>, Refusal> {
        if selection.is_some() && !pass.is_local {
            return Err(Refusal::new("the pass cannot be limited to a selection"));
        }
        let shader = self.shader;
        let (mut changed, faults) = (shader.clone(), self.faults.get_or_init(|| faults_of_fragments(shader)));
        let aside = SetAside::take(&mut changed, |func, _| faults.get(&func).cloned())?;
        if !Context::lend(&mut changed, options, selection, assumptions, |shader, context| pass.run(shader, context))? {
            return Ok(None);
        }
        if let Some(problem) = nir_ir::validate(&changed).first() {
            return Err(Refusal::new(format!("the result is invalid, which is a bug in nir-lsp: {}", problem.message)));
        }
        if changed.bodies().any(|(_, body)| control_flow::nesting(body) > MAX_NESTING) {
            return Err(Refusal::new(format!("ifs and loops would nest more than {MAX_NESTING} deep")));
        }
        marks::fill_in(shader, &mut changed);
        aside.put_back(&mut changed);
        Ok(Some(changed))
    }
}

/// What is wrong with each fragment as it stands. It gets no diagnostic where the missing text might explain it.
fn faults_of_fragments(shader: &Shader) -> FxHashMap<Func, Refusal> {
    let mut faults = FxHashMap::default();
    let problems = if shader.is_fragment() { nir_ir::validate(shader) } else { Vec::new() };
    for problem in problems {
        if let Some((func, instr)) = problem.place.instr(shader)
            && let Some(body) = shader.functions[func].body.as_ref().filter(|body| body.is_fragment())
        {
            let reason = format!("as it stands, {}", problem.message);
            faults.entry(func).or_insert(Refusal { reason, line: body[instr].line });
        }
    }
    faults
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
