//! All that is worked out about one shader, each part once and on demand.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use nir_ir::analysis::{Cfg, Divergence, Dominance, Pressure};
use nir_ir::{Body, Diagnostic, Func, Severity, Source, Stage};

pub(crate) struct Analysis {
    pub(crate) source: Source,
    diagnostics: OnceLock<Vec<Diagnostic>>,
    functions: Vec<FunctionFacts>,
    memos: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

#[derive(Default)]
struct FunctionFacts {
    flow: OnceLock<(Cfg, Dominance)>,
    divergence: OnceLock<Divergence>,
    pressure: OnceLock<Pressure>,
}

/// One function with a body, and its analyses.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub(crate) func: Func,
    pub(crate) body: &'a Body,
    analysis: &'a Analysis,
}

/// The little that is kept of every shader in a log.
#[derive(Clone)]
pub(crate) struct Summary {
    pub(crate) stage: Option<Stage>,
    pub(crate) instructions: usize,
    /// The errors and warnings.
    pub(crate) findings: Vec<Diagnostic>,
}

impl Analysis {
    pub(crate) fn new(source: Source) -> Self {
        let functions = source.shader().functions.keys().map(|_| FunctionFacts::default()).collect();
        Self { source, diagnostics: OnceLock::new(), functions, memos: Mutex::default() }
    }

    /// Frees all that was worked out.
    pub(super) fn into_source(self) -> Source {
        self.source
    }

    pub(crate) fn ir(&self) -> &nir_ir::Shader {
        self.source.shader()
    }

    pub(crate) fn function(&self, func: Func) -> Option<Function<'_>> {
        Some(Function { func, body: self.ir().functions.get(func)?.body.as_ref()?, analysis: self })
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.ir().functions.keys().filter_map(|func| self.function(func))
    }

    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.get_or_init(|| {
            let mut found = self.source.diagnostics();
            found.iter_mut().for_each(|found| super::decorated::name_the_cause(&self.source, found));
            super::registers::with_hints(&self.source, found)
        })
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().iter().filter(|diagnostic| diagnostic.is_error())
    }

    pub(super) fn is_validated(&self) -> bool {
        self.diagnostics.get().is_some()
    }

    /// A feature's own cache for this shader, one of each type.
    pub(crate) fn memo<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut memos = crate::lock(&self.memos);
        let memo = memos.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        memo.downcast().expect("a memo is stored under its own type")
    }

    pub(super) fn summary(&self) -> Summary {
        let findings =
            self.diagnostics().iter().filter(|found| found.code.severity() <= Severity::Warning).cloned().collect();
        Summary { stage: self.ir().header.stage(), instructions: self.ir().instruction_count(), findings }
    }
}

impl<'a> Function<'a> {
    pub(crate) fn cfg(self) -> &'a Cfg {
        &self.flow().0
    }

    pub(crate) fn dominance(self) -> &'a Dominance {
        &self.flow().1
    }

    pub(crate) fn divergence(self) -> &'a Divergence {
        self.facts().divergence.get_or_init(|| Divergence::new(self.analysis.ir(), self.body))
    }

    /// Of a valid function that is not a fragment.
    pub(crate) fn pressure(self) -> &'a Pressure {
        let analyse = || Pressure::new(self.analysis.ir(), self.body, self.cfg(), self.divergence());
        self.facts().pressure.get_or_init(analyse)
    }

    fn flow(self) -> &'a (Cfg, Dominance) {
        self.facts().flow.get_or_init(|| {
            let cfg = Cfg::new(self.body);
            let dominance = Dominance::new(&cfg);
            (cfg, dominance)
        })
    }

    fn facts(self) -> &'a FunctionFacts {
        &self.analysis.functions[self.func.as_u32() as usize]
    }
}
