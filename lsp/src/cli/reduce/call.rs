//! A call of Mesa's own as the test of a reduction: a candidate must go wrong as the original does.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use nir_eval::equiv::Verdict;
use nir_reduce::Candidate;

use super::tester::later_limit;
use crate::features::origin;
use crate::features::real::{self, Fault, Runner, USUAL_TIME_LIMIT};
use crate::mesa::Program;

pub(super) struct CallTester<'a> {
    program: &'a Program<'a>,
    timeout: Option<Duration>,
    /// What went wrong with the original or why nothing did, and how long that took.
    original: OnceLock<(Result<Symptom, String>, Duration)>,
}

enum Symptom {
    Fault(Fault),
    /// With the first wrong value in words.
    Miscompile(String),
}

impl<'a> CallTester<'a> {
    pub(super) fn new(program: &'a Program<'a>, timeout: Option<Duration>) -> Self {
        Self { program, timeout, original: OnceLock::new() }
    }

    pub(super) fn passes(&self, &Candidate { source, is_needless, .. }: &Candidate<'_>) -> bool {
        let Some((original, time)) = self.original.get() else {
            let (start, limit) = (Instant::now(), self.timeout.unwrap_or(USUAL_TIME_LIMIT));
            let symptom = self.symptom(source, limit, is_needless);
            // The time of a hang says nothing of how long a candidate needs that doesn't hang.
            let time = Some(start.elapsed()).filter(|&time| time < limit).unwrap_or_default();
            return self.original.get_or_init(|| (symptom, time)).0.is_ok();
        };
        match (original, self.symptom(source, self.timeout.unwrap_or(later_limit(*time)), is_needless)) {
            (Ok(Symptom::Fault(first)), Ok(Symptom::Fault(fault))) => fault.is_like(first),
            (Ok(Symptom::Miscompile(_)), Ok(Symptom::Miscompile(_))) => true,
            _ => false,
        }
    }

    /// Why the original is nothing to reduce.
    pub(super) fn first_ending(&self) -> String {
        self.original.get().and_then(|(symptom, _)| symptom.as_ref().err().cloned()).unwrap_or_default()
    }

    /// What goes wrong with the reduced shader.
    pub(super) fn describe(&self, source: &nir_ir::Source) -> Option<String> {
        let symptom = match self.original.get() {
            Some((Ok(Symptom::Fault(fault)), _)) if fault.kind == real::FaultKind::Hang => {
                Symptom::Fault(fault.clone())
            }
            _ => self.symptom(source, self.timeout.unwrap_or(USUAL_TIME_LIMIT), &|| false).ok()?,
        };
        Some(match symptom {
            Symptom::Fault(fault) => fault.to_string(),
            Symptom::Miscompile(difference) => format!("the call changes what the shader does: {difference}"),
        })
    }

    fn symptom(
        &self,
        source: &nir_ir::Source,
        limit: Duration,
        is_needless: &dyn Fn() -> bool,
    ) -> Result<Symptom, String> {
        let called = Runner { program: self.program, limit, is_needless }.call(source).map_err(|it| it.reason)?;
        let after = match called.result {
            Ok(text) => real::read_result(source, &text)?,
            Err(fault) => return Ok(Symptom::Fault(fault)),
        };
        let report = real::compare(source, &after, is_needless).ok_or("the call changes nothing")?;
        match &report.verdict {
            Verdict::Different(example) => {
                let origin = origin::of(&report, [source, &after], 0);
                Ok(Symptom::Miscompile(origin.map_or_else(|| format!("at {}", example.place), |it| it.message)))
            }
            Verdict::NoDifference { .. } => Err("the call's result does what the shader does".into()),
            Verdict::Undecided(doubt) => {
                Err(format!("whether the call's result differs is undecided: {}", doubt.reason))
            }
        }
    }
}
