//! Shrinks a pair by edits that do the same to both shaders:
//! - stores go together with all that write the same places, in either shader
//! - a value that both shaders have becomes, in both, the constant that it was in the thread that differs
//! - a pass that keeps the meaning runs on both
//!
//! A candidate must still differ in the witness's run, at the same place. It must have the first wrong value, if that
//! is known, and may differ nowhere that the original pair didn't. No constant may take an input from just one shader.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use nir_eval::equiv::{Sighting, Verdict, Write};
use nir_ir::{Func, Instr, Shader, Source};
use nir_passes::Pass;
use rustc_hash::FxHashSet;

use super::constants::Constants;
use super::stores::{self, Stores};
use super::{Witness, agreement, shaders};
use crate::cost::Cost;
use crate::edit::{Edit, apply_pass, declarations};
use crate::search::{Chunk, Search, Subject};
use crate::{Options, Progress, text};

enum Step {
    RemoveStores,
    MakeConstant,
    /// Keeps the meaning, and is made whole.
    Simplify(Edit),
}

const STEPS: [Step; 12] = [
    Step::RemoveStores,
    Step::MakeConstant,
    Step::Simplify(Edit::Shader(|shader, _| remove_dead_code(shader))),
    Step::Simplify(Edit::Shader(|shader, _| stores::keep_effects(shader))),
    Step::Simplify(Edit::Shader(declarations::remove_uncalled_functions)),
    Step::Simplify(Edit::Shader(declarations::inline_functions)),
    Step::Simplify(Edit::Pass(&Pass::LOWER_VARS_TO_SSA)),
    Step::Simplify(Edit::Pass(&Pass::LOWER_REG_INTRINSICS_TO_SSA)),
    Step::Simplify(Edit::Pass(&Pass::REMOVE_DEAD_VARIABLES)),
    Step::Simplify(Edit::Pass(&Pass::COPY_PROP)),
    Step::Simplify(Edit::Pass(&Pass::OPT_CSE)),
    Step::Simplify(Edit::Shader(declarations::remove_unused_variables)),
];

pub(super) fn shrink(
    sources: [Source; 2],
    witness: &Witness,
    progress: &mut Progress,
    options: Options<'_>,
) -> [Source; 2] {
    let allowed = mismatches(&witness.writes(shaders(&sources), options).unwrap_or_default());
    let sightings = witness.origin.as_ref().map(|origin| [origin.counterpart, Some(origin.wrong)]);
    let pinned = [0, 1].map(|side| sightings.and_then(|both| Pinned::new(sources[side].shader(), both[side]?)));
    let brief = &Brief { witness, pinned, options };
    let test = |draft: &Draft<'_>, is_needless: &(dyn Fn() -> bool + Sync)| {
        let (options, pair) = (Options { is_cancelled: is_needless, ..options }, shaders(&draft.sources));
        brief.pinned.iter().zip(pair).all(|(pinned, shader)| pinned.as_ref().is_none_or(|it| it.find(shader).is_some()))
            && draft.writes().is_some_and(|writes| mismatches(writes).is_subset(&allowed))
            && matches!(witness.retry(pair, options), Verdict::Different(it) if it.place == witness.example.place)
            && witness.is_found_anew(pair, options)
    };
    let mut search = Search::new(Draft::new(sources, brief), progress.tests, &test, options);
    search.run(&STEPS);
    *progress = search.progress();
    search.best.sources
}

/// The places that are left unlike, with which of the shaders write them.
fn mismatches(writes: &[Write]) -> FxHashSet<(u64, [bool; 2])> {
    let unlike = writes.iter().filter(|write| write.values[0] != write.values[1]);
    unlike.map(|write| (write.place, write.values.map(|value| value.is_some()))).collect()
}

/// A value that must stay, by the number that it keeps through every edit.
struct Pinned {
    function: String,
    number: u32,
    opcode: String,
}

impl Pinned {
    /// Of a branch it is the condition.
    fn new(shader: &Shader, Sighting { func, instr, .. }: Sighting) -> Option<Self> {
        let body = shader.functions[func].body.as_ref()?;
        let value = if body.op(instr).ends_block() { body.sources(instr).next()? } else { instr };
        let function = shader.functions[func].name.to_string();
        Some(Self { function, number: body[value].number?, opcode: body.op(value).name().into() })
    }

    fn find(&self, shader: &Shader) -> Option<(Func, Instr)> {
        let (func, body) = shader.bodies().find(|&(func, _)| shader.functions[func].name == self.function)?;
        let is_it = |&it: &Instr| body[it].number == Some(self.number) && body.op(it).name() == self.opcode;
        Some((func, body.instrs().find(is_it)?))
    }
}

/// What all drafts share.
struct Brief<'a> {
    witness: &'a Witness,
    /// The counterpart and the first wrong value.
    pinned: [Option<Pinned>; 2],
    options: Options<'a>,
}

struct Draft<'a> {
    sources: [Source; 2],
    cost: Cost,
    brief: &'a Brief<'a>,
    writes: OnceLock<Option<Vec<Write>>>,
    constants: OnceLock<Constants>,
}

impl<'a> Draft<'a> {
    fn new(sources: [Source; 2], brief: &'a Brief<'a>) -> Self {
        let (writes, constants) = Default::default();
        Self { cost: cost_of(shaders(&sources)), sources, brief, writes, constants }
    }

    fn writes(&self) -> Option<&[Write]> {
        self.writes.get_or_init(|| self.brief.witness.writes(shaders(&self.sources), self.brief.options)).as_deref()
    }

    fn constants(&self) -> &Constants {
        self.constants.get_or_init(|| {
            let (Brief { witness, pinned, options }, pair) = (self.brief, shaders(&self.sources));
            let suspects = [0, 1].map(|side| pinned[side].as_ref()?.find(pair[side]));
            let sides = agreement::compare(pair, witness, witness.example.thread, suspects, *options);
            sides.as_ref().map(Constants::new).unwrap_or_default()
        })
    }
}

fn cost_of([first, second]: [&Shader; 2]) -> Cost {
    Cost::of(first) + Cost::of(second)
}

impl Hash for Draft<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.sources.each_ref().map(Source::text).hash(hasher);
    }
}

impl Subject for Draft<'_> {
    type Step = Step;

    fn cost(&self) -> Cost {
        self.cost
    }

    fn edited(&self, step: &Step, chunk: &mut Chunk) -> Option<Self> {
        let before = shaders(&self.sources);
        let mut after = before.map(Shader::clone);
        match step {
            Step::RemoveStores => Stores::new(before, self.writes()?).remove(&mut after, chunk)?,
            Step::MakeConstant => self.constants().set_common(&mut after, chunk)?,
            Step::Simplify(edit) if chunk.pick_whole() => {
                after.iter_mut().for_each(|it| edit.apply(it, &mut Chunk::all()))
            }
            Step::Simplify(_) => return None,
        }
        if !matches!(step, Step::Simplify(_)) {
            after.iter_mut().for_each(remove_dead_code);
        }
        if cost_of(after.each_ref()) >= self.cost {
            return None;
        }
        let [first, second] = after;
        let sources = [text::reprint(&self.sources[0], first)?, text::reprint(&self.sources[1], second)?];
        let draft = Self::new(sources, self.brief);
        let is_alike = || draft.constants().lone_inputs.is_subset(&self.constants().lone_inputs);
        (draft.cost < self.cost && (!matches!(step, Step::MakeConstant) || is_alike())).then_some(draft)
    }
}

fn remove_dead_code(shader: &mut Shader) {
    for pass in [&Pass::OPT_DCE, &Pass::OPT_DEAD_CF, &Pass::OPT_REMOVE_PHIS, &Pass::OPT_DCE] {
        apply_pass(shader, pass);
    }
}
