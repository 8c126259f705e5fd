//! Two shaders that are ready to run on the same inputs.

use nir_ir::Shader;

use super::effects::Effects;
use super::fragment::{self, Completed};
use super::freedom::Choice;
use super::inputs::{self, Inputs};
use super::interface::Interface;
use super::latitude;
use super::options::Options;
use super::replay::{Replay, Scale};
use super::subject::{Run, Subject};
use super::verdict::{Doubt, Side};
use crate::interpreter::Observer;

/// For one workgroup of the first shader, with integers of any size.
pub(super) const ENOUGH_STEPS: u64 = 2_000_000;
/// Likewise, with tiny ones.
pub(super) const MAX_STEPS: u64 = 50_000_000;
/// Likewise, for a shader whose loops are long but were seen to have a bound.
pub(super) const LONGEST_STEPS: u64 = 500_000_000;

pub(super) struct Comparison<'a> {
    pub subjects: [Subject<'a>; 2],
    pub interface: &'a Interface<'a>,
    pub fragments: Option<&'a Completed>,
    pub options: Options<'a>,
    constants: Vec<u64>,
    pub has_exact_arithmetic: bool,
}

impl<'a> Comparison<'a> {
    /// `open_size` is that of a workgroup, if the shaders leave it to the dispatch.
    pub(super) fn new(
        interface: &'a Interface<'a>,
        fragments: Option<&'a Completed>,
        options: Options<'a>,
        open_size: Option<[u32; 3]>,
    ) -> Result<Self, Doubt> {
        let shaders = interface.shaders();
        if let [Some(first), Some(second)] = shaders.map(|shader| shader.header.stage())
            && first != second
        {
            return Err(Doubt::new(format!("the stages differ: {} and {}", first.name(), second.name())));
        }
        let subject = |side: Side| {
            let version = |both: &[&'a Shader; 2]| {
                Subject::new(both[side as usize], *both, open_size).map_err(|problem| Doubt::of(side, &problem.into()))
            };
            let mut subject = version(&shaders)?;
            subject.marks = Some(&interface.marks[side as usize]);
            subject.linked = options.linked.iter().map(version).collect::<Result<_, _>>()?;
            Ok(subject)
        };
        let subjects = [subject(Side::First)?, subject(Side::Second)?];
        let (constants, has_exact_arithmetic) =
            (inputs::constants(shaders), latitude::has_exact_arithmetic(shaders[0]));
        Ok(Self { subjects, interface, fragments, options, constants, has_exact_arithmetic })
    }

    pub(super) fn shaders(&self) -> [&'a Shader; 2] {
        self.subjects.each_ref().map(|subject| subject.program.shader)
    }

    /// Whether the second subject is machine code.
    pub(super) fn has_code(&self) -> bool {
        self.subjects[1].is_code
    }

    pub(super) fn inputs(&self, replay: &Replay) -> Inputs<'_> {
        let mut inputs = Inputs::new(replay, &self.constants, self.options.given);
        // What a NaN leaves open is not followed from stage to stage.
        inputs.is_ordinary = !self.options.linked.is_empty();
        inputs
    }

    /// Runs one shader as the comparison does. The first to ask for an input decides it, so the first shader goes first.
    pub(super) fn observe(
        &self,
        side: Side,
        inputs: &mut Inputs<'_>,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, Doubt> {
        self.run(side, inputs, usual(inputs), observers)
    }

    pub(super) fn run(
        &self,
        side: Side,
        inputs: &mut Inputs<'_>,
        run: Run,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Effects, Doubt> {
        if (self.options.is_cancelled)() {
            return Err(Doubt::new("the comparison was cancelled"));
        }
        self.subjects[side as usize].run(inputs, run, observers).map_err(|error| Doubt::of(side, &error))
    }
}

/// A run that makes the usual choices, and watches no thread.
pub(super) fn usual(inputs: &Inputs<'_>) -> Run {
    let max_steps = match inputs.scale {
        Scale::Free => ENOUGH_STEPS,
        Scale::Tame => MAX_STEPS,
        Scale::Sparse => LONGEST_STEPS,
    };
    Run { choice: Choice::usual(inputs.seed), max_steps, watched: None }
}

/// Makes the shaders ready to run. Whatever runs them goes through here, so that a [`Replay`] means the same to all.
pub(super) fn with_comparison<T>(
    shaders: [&Shader; 2],
    options: Options<'_>,
    job: impl FnOnce(&Comparison<'_>) -> Result<T, Doubt>,
) -> Result<T, Doubt> {
    let fragments = fragment::complete(shaders)?;
    let interface = Interface::new(fragments.as_ref().map_or(shaders, |it| it.shaders.each_ref()), options.linked);
    job(&Comparison::new(&interface, fragments.as_ref(), options, None)?)
}
