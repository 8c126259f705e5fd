//! Shrinks a shader while a test holds.

use std::hash::{Hash, Hasher};

use nir_ir::{Shader, Source};
use nir_passes::Pass;

use crate::cost::Cost;
use crate::edit::{Edit, control, declarations, gotos, values, vectors};
use crate::search::{Chunk, Search, Subject};
use crate::{Error, Options, Progress, text};

/// From coarse to fine.
const STEPS: [Edit; 28] = [
    Edit::Shader(declarations::remove_functions),
    Edit::Body(values::remove_dead),
    Edit::Body(values::remove_effects),
    Edit::Body(control::remove_constructs),
    Edit::Body(|body, chunk| control::keep_arms(body, chunk, true)),
    Edit::Body(|body, chunk| control::keep_arms(body, chunk, false)),
    Edit::Body(|body, chunk| gotos::keep_ways(body, chunk, true)),
    Edit::Body(|body, chunk| gotos::keep_ways(body, chunk, false)),
    Edit::Body(values::remove_or_zero),
    Edit::Body(values::replace_by_deepest_source),
    Edit::Shader(declarations::remove_unused_variables),
    Edit::Body(values::merge_constants),
    Edit::Body(control::unloop),
    Edit::Body(control::remove_jumps),
    Edit::Shader(declarations::inline_functions),
    Edit::Pass(&Pass::LOWER_VARS_TO_SSA),
    Edit::Pass(&Pass::LOWER_REG_INTRINSICS_TO_SSA),
    Edit::Body(values::replace_by_stored_value),
    Edit::Pass(&Pass::COPY_PROP),
    Edit::Pass(&Pass::OPT_CSE),
    Edit::Body(values::replace_by_shallowest_source),
    Edit::Body(values::replace_by_one),
    Edit::Body(values::replace_by_earlier_input),
    Edit::Body(values::replace_by_new_input),
    Edit::Body(vectors::keep_read_components),
    Edit::Body(vectors::keep_first_half),
    Edit::Body(vectors::keep_second_half),
    Edit::Body(values::zero_constants),
];

/// A valid shader for the test to judge.
#[non_exhaustive]
pub struct Candidate<'a> {
    pub source: &'a Source,
    /// Once it says so, the answer no longer matters, and a slow test may give up.
    pub is_needless: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// It has passed the test.
    pub text: String,
    pub progress: Progress,
}

/// A shader that passes `test` as `source` does, and no longer would after any one more edit. The first test is of
/// `source` itself, and none overlaps with it.
pub fn reduce(
    source: &Source,
    test: &(dyn Fn(&Candidate<'_>) -> bool + Sync),
    options: Options<'_>,
) -> Result<Reduction, Error> {
    let start = text::start_from(source)?;
    let passes = |source| test(&Candidate { source, is_needless: options.is_cancelled });
    if !passes(source) {
        return Err(Error::TestFails);
    }
    let is_respelled = start.text() != source.text();
    if is_respelled && !passes(&start) {
        return Err(Error::TestNeedsOldSyntax);
    }
    let test = |draft: &Draft, is_needless: &(dyn Fn() -> bool + Sync)| {
        test(&Candidate { source: &draft.source, is_needless })
    };
    let mut search = Search::new(Draft::new(start), 1 + usize::from(is_respelled), &test, options);
    search.run(&STEPS);
    Ok(Reduction { text: search.best.source.text().into(), progress: search.progress() })
}

struct Draft {
    source: Source,
    cost: Cost,
}

impl Draft {
    fn new(source: Source) -> Self {
        Self { cost: Cost::of(source.shader()), source }
    }
}

impl Hash for Draft {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.source.text().hash(hasher);
    }
}

impl Subject for Draft {
    type Step = Edit;

    fn cost(&self) -> Cost {
        self.cost
    }

    fn edited(&self, edit: &Edit, chunk: &mut Chunk) -> Option<Self> {
        let mut shader = self.source.shader().clone();
        edit.apply(&mut shader, chunk);
        // An endless loop would cost a test that runs the shader all of its time.
        let can_be_stuck = |shader: &Shader| shader.bodies().any(|(_, body)| control::can_be_stuck(body));
        if chunk.is_empty()
            || Cost::of(&shader) >= self.cost
            || can_be_stuck(&shader) && !can_be_stuck(self.source.shader())
        {
            return None;
        }
        text::reprint(&self.source, shader).map(Self::new).filter(|draft| draft.cost < self.cost)
    }
}
