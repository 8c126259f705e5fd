//! Checking machine code against the NIR that it was made of: the driver's in a log, or that of one of our targets.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use nir_backend::{Error, Settled, Stages, Target};
use nir_driver::Listing;
use nir_eval::equiv::{Coverage, Doubt, Side, Verdict};
use nir_eval::machine::{self, Code, Culprit, Part};
use nir_ir::count;
use nir_ir::ops::Vendor;

use super::driver_code::{self, DriverCode};
use super::passes;
use crate::document::{Document, Shader};

const OTHER_PARTS: &str = "radeonsi has joined the code with parts that this NIR doesn't have. With AMD_DEBUG=mono it \
                           compiles whole shaders";

/// All lines are those of the document, counting from 0.
pub(crate) struct Verification {
    /// The places among the document's shaders of those that the code was made of.
    pub(crate) shaders: Range<usize>,
    /// The NIR is the first side. The "lines" of the second are offsets, for [`Self::instruction`].
    pub(crate) verdict: Verdict,
    pub(crate) culprit: Option<Culprit>,
    /// Each completes "assuming that …".
    pub(crate) assumptions: Vec<String>,
    pub(crate) coverage: Coverage,
    instructions: BTreeMap<u32, Instruction>,
}

/// A machine instruction that a verdict names.
pub(crate) struct Instruction {
    pub(crate) offset: u32,
    pub(crate) text: Option<String>,
    /// Where the log lists it. Our own code has no such line.
    pub(crate) line: Option<u32>,
}

/// A verification as an editor shows it.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub(crate) verdict: &'static str,
    pub(crate) message: String,
    /// Where to take the user: the machine instruction if the log lists it, and else the NIR.
    pub(crate) line: Option<u32>,
    pub(crate) nir_line: Option<u32>,
}

/// Code that is ready to run, with the line of each offset.
struct Loaded {
    code: Box<dyn Code>,
    lines: BTreeMap<u32, u32>,
}

/// Whose machine code is verified.
pub(crate) enum Subject<'a> {
    /// With the stages that the driver has merged into one program, if it has.
    Own(&'a dyn Target, Option<Range<usize>>),
    Driver(Option<DriverCode>),
}

impl<'a> Subject<'a> {
    /// What `target` makes of the shader at `index`, or else what the driver has.
    pub(crate) fn new(document: &Document, index: usize, target: Option<&'a dyn Target>) -> Self {
        let code = driver_code::find(document, index);
        match target {
            Some(target) => Self::Own(target, code.map(|code| code.shaders).filter(|shaders| shaders.len() > 1)),
            None => Self::Driver(code),
        }
    }

    /// The shader at `index`, and the stage that the driver has merged it with.
    pub(crate) fn shaders(&self, index: usize) -> Range<usize> {
        match self {
            Self::Driver(Some(code)) => code.shaders.clone(),
            Self::Own(_, Some(merged)) => merged.clone(),
            _ => index..index + 1,
        }
    }
}

pub(crate) fn verify(
    document: &Document,
    index: usize,
    subject: &Subject<'_>,
    is_cancelled: &dyn Fn() -> bool,
) -> Verification {
    let indices = subject.shaders(index);
    let shaders: Vec<Shader> = indices.clone().filter_map(|index| document.shader(index)).collect();
    let settled = settled(subject, &shaders);
    let loaded = shaders.iter().try_for_each(require_valid).and_then(|()| match (subject, &shaders[..]) {
        (Subject::Own(target, _), [shader]) => compile(shader, settled.as_ref(), *target),
        (Subject::Own(target, _), [first, second]) => compile_merged([first, second], *target),
        (Subject::Driver(Some(code)), _) if code.listing.has_other_parts => Err(refuse(OTHER_PARTS, None)),
        (Subject::Driver(Some(code)), _) => load_driver_code(code, &shaders),
        _ => Err(refuse(&format!("{}, and `--target` checks our own code", driver_code::NO_CODE), None)),
    });
    let (culprit, assumptions, coverage, instructions) = Default::default();
    let Loaded { code, lines } = match loaded {
        Ok(loaded) => loaded,
        Err(doubt) => {
            let verdict = Verdict::Undecided(doubt);
            return Verification { shaders: indices, verdict, culprit, assumptions, coverage, instructions };
        }
    };
    let mut parts = parts(&shaders);
    settled.iter().for_each(|settled| parts[0].shader = &settled.shader);
    let machine::Report { verdict, culprit, mut assumptions, coverage, .. } =
        machine::verify(&parts, &*code, is_cancelled);
    assumptions.extend(settled.into_iter().flat_map(|settled| settled.assumptions));
    let named = match &verdict {
        Verdict::Different(example) => example.observations[Side::Second as usize].line,
        Verdict::Undecided(Doubt { line: Some((Side::Second, offset)), .. }) => Some(*offset),
        _ => None,
    };
    let offsets = named.into_iter().chain(culprit.as_ref().map(|culprit| culprit.offset));
    let describe = |offset| Instruction { offset, text: code.describe(offset), line: lines.get(&offset).copied() };
    let instructions = offsets.map(|offset| (offset, describe(offset))).collect();
    Verification { shaders: indices, verdict, culprit, assumptions, coverage, instructions }
}

/// For each offset of the driver's code that can be linked, its line of the document. Else why none can.
pub(crate) fn links(
    document: &Document,
    code: &DriverCode,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<BTreeMap<u32, u32>, String> {
    let shaders: Vec<Shader> = code.shaders.clone().filter_map(|index| document.shader(index)).collect();
    let linked = shaders.iter().try_for_each(require_valid).and_then(|()| {
        let loaded = load_driver_code(code, &shaders)?;
        machine::link(&parts(&shaders), &*loaded.code, is_cancelled)
    });
    linked.map_err(|doubt| doubt.reason)
}

fn parts(shaders: &[Shader]) -> Vec<Part<'_>> {
    shaders.iter().map(|shader| Part { shader: shader.ir(), first_line: shader.first_line as u32 }).collect()
}

/// `line` is one of `shader`.
fn doubt(shader: &Shader, line: Option<u32>, reason: impl fmt::Display) -> Doubt {
    Doubt { reason: reason.to_string(), line: line.map(|line| (Side::First, shader.first_line as u32 + line)) }
}

fn require_valid(shader: &Shader) -> Result<(), Doubt> {
    passes::require_valid(shader).map_err(|refusal| doubt(shader, refusal.line, refusal.reason))
}

/// Our own code for early NIR rests on assumptions, such as a block's layout, so the NIR must run under them too.
fn settled(subject: &Subject<'_>, shaders: &[Shader]) -> Option<Settled> {
    let (Subject::Own(..), [shader]) = (subject, shaders) else { return None };
    require_valid(shader).ok()?;
    nir_backend::settle(shader.ir()).ok().filter(|settled| settled.was_needed)
}

fn compile(shader: &Shader, settled: Option<&Settled>, target: &dyn Target) -> Result<Loaded, Doubt> {
    let nir = settled.map_or(shader.ir(), |settled| &settled.shader);
    let code = target.compile(nir, &mut Stages::default()).and_then(|compilation| target.load(nir, &compilation));
    Ok(Loaded { code: code.map_err(|error| doubt(shader, error.line, error))?, lines: BTreeMap::new() })
}

fn compile_merged(halves: [&Shader; 2], target: &dyn Target) -> Result<Loaded, Doubt> {
    let [first, second] = halves
        .map(|half| target.compile(half.ir(), &mut Stages::default()).map_err(|error| doubt(half, error.line, error)));
    let code = target.load_merged([(halves[0].ir(), &first?), (halves[1].ir(), &second?)]);
    Ok(Loaded { code: code.map_err(|error| refuse(&error.message, None))?, lines: BTreeMap::new() })
}

/// `line` is one of the document.
fn refuse(reason: &str, line: Option<usize>) -> Doubt {
    Doubt { reason: reason.into(), line: line.map(|line| (Side::First, line as u32)) }
}

fn load_driver_code(code: &DriverCode, shaders: &[Shader]) -> Result<Loaded, Doubt> {
    let DriverCode { listing, first_line, .. } = code;
    if let Some(line) = listing.broken_line {
        return Err(refuse("the listing is cut off, or an instruction lacks its bytes", Some(first_line + line)));
    }
    if listing.is_merged && shaders.len() < 2 {
        return Err(refuse("the listing is of two merged stages, and the NIR of the first is missing", None));
    }
    let stages: Vec<_> = shaders.iter().map(|shader| shader.ir()).collect();
    let code = load_listing(&stages, listing).map_err(|error| refuse(&error.message, None))?;
    let lines = listing.instructions().map(|it| (it.offset, (first_line + it.line) as u32)).collect();
    Ok(Loaded { code, lines })
}

fn load_listing(stages: &[&nir_ir::Shader], listing: &Listing) -> Result<Box<dyn Code>, Error> {
    match listing.vendor {
        Vendor::Amd => nir_amd::load_listing(stages, &driver_code::for_amd(listing)?),
        Vendor::Agx if stages.len() == 1 => {
            let [main, preamble] = [0, 1].map(|program| listing.bytes(program));
            let listing = nir_agx::Listing { main: &main, preamble: &preamble, backend_ir: &listing.backend_ir };
            nir_agx::load_listing(stages[0], &listing)
        }
        _ => Err(Error::new(None, "this driver's code is not emulated")),
    }
}

impl Verification {
    /// One that the verdict or the culprit names.
    pub(crate) fn instruction(&self, offset: u32) -> Option<&Instruction> {
        self.instructions.get(&offset)
    }

    pub(crate) fn summary(&self) -> Summary {
        let (verdict, offset, nir_line) = match &self.verdict {
            Verdict::NoDifference { .. } => ("same", None, None),
            Verdict::Different(example) => ("different", example.observations[1].line, example.observations[0].line),
            Verdict::Undecided(Doubt { line: Some((Side::Second, offset)), .. }) => ("undecided", Some(*offset), None),
            Verdict::Undecided(Doubt { line, .. }) => ("undecided", None, line.map(|(_, line)| line)),
        };
        let (offset, nir_line) = self.culprit.as_ref().map_or((offset, nir_line), |it| (Some(it.offset), it.line));
        let mut sentences: Vec<_> = [self.headline()].into_iter().chain(self.accusation()).collect();
        sentences.extend(nir_line.map(|line| format!("The NIR is on line {}", line + 1)));
        sentences.extend(self.assumptions.iter().map(|assumption| format!("Assuming that {assumption}")));
        let line = offset.and_then(|offset| self.instruction(offset)?.line).or(nir_line);
        Summary { verdict, message: format!("{}.", sentences.join(". ")), line, nir_line }
    }

    /// The verdict in one line, without places.
    pub(crate) fn headline(&self) -> String {
        match &self.verdict {
            Verdict::NoDifference { runs, values, excused } => {
                let open =
                    (*excused > 0).then(|| format!(", of which the NIR leaves {excused} undefined or to a race"));
                let (runs, values) = (count(*runs as usize, "run"), count(*values, "value"));
                format!("no difference in {runs}: {values} compared{}", open.unwrap_or_default())
            }
            Verdict::Different(example) => {
                format!("different: {}, in thread {} of run {}", example.place, example.thread, example.run)
            }
            Verdict::Undecided(doubt) => format!("undecided: {}", doubt.reason),
        }
    }

    /// What is wrong with the culprit, as in "`v_add_f32 v1, v2, v3` gives 0x40400000 (3.0), where the NIR has …".
    pub(crate) fn accusation(&self) -> Option<String> {
        let culprit = self.culprit.as_ref()?;
        let instruction = self.instruction(culprit.offset)?;
        let [right, wrong] = &culprit.values;
        Some(format!("{instruction} gives {wrong}, where the NIR has {right}"))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.text, self.line) {
            (Some(text), Some(_)) => write!(f, "`{text}`"),
            (Some(text), None) => write!(f, "`{text}` at offset {:#x}", self.offset),
            (None, _) => write!(f, "the instruction at offset {:#x}", self.offset),
        }
    }
}
