//! The machine code of a shader, or of one instruction.
//!
//! ```text
//! 32 %3 = iadd %1, %2      v_add_nc_u32 v0, s3, v0      line 9; 2 sgpr and 1 vgpr live
//! ```

mod comparison;

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use nir_backend::{Error, Listing, Partial, Stages, Target, compile_partially};
use nir_syntax::Role;
use serde::Serialize;

use super::choice::Choice;
use super::driver_code::{self, DriverView};
use super::hover::Hover;
use super::originals::Originals;
use super::problem::Problem;
use super::{markdown, passes};
use crate::document::{Document, Shader};
use comparison::Comparison;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Preview {
    target: &'static str,
    lines: Vec<Line>,
    registers: Vec<&'static str>,
    statistics: Vec<Statistic>,
    stages: Option<String>,
    error: Option<Problem>,
    gaps: Vec<Problem>,
    headline: String,
    #[serde(flatten)]
    comparison: Comparison,
}

#[derive(Debug, Serialize)]
struct Line {
    text: String,
    /// Of the NIR in the document.
    line: Option<usize>,
    live: Vec<u32>,
}

#[derive(Debug, Serialize)]
struct Statistic {
    name: String,
    value: u32,
}

impl Statistic {
    fn all(figures: &[(impl Display, u32)]) -> Vec<Self> {
        figures.iter().map(|(name, value)| Self { name: name.to_string(), value: *value }).collect()
    }
}

pub(crate) fn preview(
    document: &Document,
    originals: &Originals,
    shader: &Shader,
    choice: &Choice,
    with_stages: bool,
) -> Preview {
    let stages = with_stages.then(|| {
        let mut stages = Stages::recording();
        // The stages up to a failure help to understand it, and the failure itself is reported below.
        _ = compile(shader, choice.target(), &mut stages);
        stages.print(&shader.source)
    });
    let preview = Preview { target: choice.target().name(), stages, ..Default::default() };
    let code = match compiled(shader, choice) {
        Ok(code) => code,
        Err(problem) => return Preview { error: Some(problem), ..preview },
    };
    let comparison = Comparison::new(document, originals, shader, choice, &code);
    let listing = annotated(shader, choice, &code, &comparison);
    let gaps = code.gaps().iter().map(|gap| Problem::new(shader, &gap.message, gap.line)).collect();
    Preview { gaps, comparison, ..preview }.showing(&listing, code.statistics())
}

/// The listing with the lines of the document, after comments on its target and its figures.
fn annotated(shader: &Shader, choice: &Choice, code: &Partial, comparison: &Comparison) -> Listing {
    let mut listing = Listing { register_names: code.listing().register_names.clone(), lines: Vec::new() };
    let reason = choice.reason.as_ref().map(|reason| format!("; {reason}"));
    reason.iter().chain(&comparison.notes).for_each(|note| listing.push_text(note));
    if !listing.lines.is_empty() {
        listing.push_text("");
    }
    listing.lines.extend_from_slice(&code.listing().lines);
    listing.starting_at(shader.first_line as u32)
}

/// Of the code that the log has for the shader.
pub(crate) fn driver_preview(document: &Document, shader: &Shader, is_cancelled: &dyn Fn() -> bool) -> Preview {
    let preview = Preview { target: driver_code::TARGET, ..Default::default() };
    match driver_code::view(document, shader.index, is_cancelled) {
        Ok(DriverView { listing, statistics, .. }) => preview.showing(&listing, &statistics),
        Err(reason) => Preview { error: Some(Problem::new(shader, reason, None)), ..preview },
    }
}

impl Preview {
    /// The lines of `listing` are those of the document.
    fn showing(self, listing: &Listing, statistics: &[(impl Display, u32)]) -> Self {
        let lines = listing.lines.iter().map(|entry| Line {
            text: format!("{}{}", if entry.is_instruction() || entry.is_gap() { "    " } else { "" }, entry.text),
            line: entry.line.map(|line| line as usize),
            live: entry.live.iter().take(listing.register_names.len()).copied().collect(),
        });
        let statistics = Statistic::all(statistics);
        Self {
            headline: self.comparison.headline(self.target, self.gaps.len(), &statistics),
            lines: lines.collect(),
            registers: listing.register_names.clone(),
            statistics,
            ..self
        }
    }
}

/// The statistics and the listing, whose comments give lines of the document.
pub(crate) fn text(
    document: &Document,
    originals: &Originals,
    shader: &Shader,
    choice: &Choice,
) -> Result<String, Problem> {
    let code = compiled(shader, choice)?;
    let comparison = Comparison::new(document, originals, shader, choice, &code);
    Ok(with_statistics(&annotated(shader, choice, &code, &comparison), code.statistics()))
}

pub(crate) fn with_statistics(listing: &Listing, statistics: &[(impl Display, u32)]) -> String {
    let statistics: String = statistics.iter().map(|(name, value)| format!("; {name}: {value}\n")).collect();
    format!("{statistics}\n{listing}")
}

/// `hover` with the code that the instruction at `offset` became on each target that is `chosen`. An instruction has it anywhere
/// but on its sources, whose hover is about another instruction.
pub(crate) fn add_to_hover(
    hover: Option<Hover>,
    document: &Document,
    offset: usize,
    chosen: Option<impl Fn(&Shader) -> Vec<Choice>>,
) -> Option<Hover> {
    let addition = || {
        let (chosen, shader) = (chosen?, document.shader_at(offset)?);
        let (source, offset) = (&shader.source, offset - shader.start);
        let line = source.line_at(offset).filter(|line| line.code_range().contains(&offset))?;
        let is_on_source = source.mention_at(offset).is_some_and(|mention| mention.role != Role::Definition);
        source.instr_at(line.index).filter(|_| !is_on_source)?;
        let paragraphs: Vec<_> =
            chosen(&shader).iter().map(|choice| of_instruction(&shader, line.index, choice)).collect();
        Some(Hover { range: shader.in_document(line.code_range()), markdown: paragraphs.join("\n\n") })
    };
    match (hover, addition()) {
        (Some(hover), Some(code)) => {
            Some(Hover { markdown: format!("{}\n\n{}", hover.markdown, code.markdown), ..hover })
        }
        (hover, code) => hover.or(code),
    }
}

/// What the instruction on a line of the shader became, as Markdown.
fn of_instruction(shader: &Shader, line: u32, choice: &Choice) -> String {
    const MOST_SHOWN: usize = 24;
    let heading = format!("**{}**", choice.target().name());
    let compilation = match compiled(shader, choice) {
        Ok(compilation) => compilation,
        Err(problem) => {
            return format!(
                "{heading} has no code for this shader:\n{}",
                markdown::block("text", &problem.to_string())
            );
        }
    };
    let lines = compilation.listing().lines.iter();
    let own = lines.filter(|entry| (entry.is_instruction() || entry.is_gap()) && entry.line == Some(line));
    let mut code: Vec<&str> = own.map(|entry| entry.text.as_str()).collect();
    let rest = format!("; {} more", code.len().saturating_sub(MOST_SHOWN));
    if code.len() > MOST_SHOWN {
        code.splice(MOST_SHOWN.., [rest.as_str()]);
    }
    if code.is_empty() {
        return format!("{heading} has no code of its own for this: it is unused, or part of another instruction.");
    }
    format!("{heading}\n{}", markdown::block("asm", &code.join("\n")))
}

/// By [`Choice::fingerprint`].
#[derive(Default)]
struct Compilations(Mutex<HashMap<u64, Arc<OnceLock<Compiled>>>>);

type Compiled = Result<Arc<Partial>, Error>;

fn compiled(shader: &Shader, choice: &Choice) -> Result<Arc<Partial>, Problem> {
    let memo = shader.memo::<Compilations>();
    let slot = crate::lock(&memo.0).entry(choice.fingerprint()).or_default().clone();
    let compiled = slot.get_or_init(|| compile(shader, choice.target(), &mut Stages::default()).map(Arc::new));
    compiled.clone().map_err(|error| Problem::new(shader, error.message, error.line))
}

fn compile(shader: &Shader, target: &dyn Target, stages: &mut Stages) -> Result<Partial, Error> {
    passes::require_valid(shader).map_err(|refusal| Error::new(refusal.line, refusal.reason))?;
    compile_partially(target, shader.ir(), stages)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use nir_backend::{Binary, Compilation};
    use nir_ir::Op;

    use super::*;
    use crate::features::testing::with_cursor;

    /// Its code is the name of each ALU instruction, and it cannot do `fsin`.
    struct Toy;

    impl Target for Toy {
        fn name(&self) -> &'static str {
            "toy"
        }

        fn compile(&self, shader: &nir_ir::Shader, stages: &mut Stages) -> Result<Compilation, Error> {
            stages.record("selected", &"nothing yet");
            let mut listing = Listing { register_names: vec!["gpr"], ..Default::default() };
            listing.push_text("main:");
            let (_, body) = shader.bodies().next().unwrap();
            for instr in body.instrs().filter(|&instr| matches!(body.op(instr), Op::Alu(..) | Op::Opaque(_))) {
                match body.op(instr).name() {
                    "fsin" => return Err(Error::unsupported(body[instr].line, "fsin")),
                    name => listing.push_instruction(name.into(), body[instr].line, [2, 9].into_iter().collect()),
                }
            }
            Ok(Compilation { listing, statistics: vec![("instructions", 1)], ..Default::default() })
        }

        fn emulate(&self, _: &Binary, _: &mut nir_eval::Dispatch) -> Result<(), Error> {
            Err(Error::new(None, "a toy doesn't run"))
        }
    }

    const SNIPPET: &str = "two lines\nof other output\n32 %0 = undefined\n32 %1 = fneg %0\n";

    fn json_of(text: &str, with_stages: bool) -> String {
        let document = Document::new(text);
        let (shader, choice) = (document.shader(0).unwrap(), Choice::new(&document, 0, &Toy));
        serde_json::to_string(&preview(&document, &Originals::default(), &shader, &choice, with_stages)).unwrap()
    }

    #[test]
    fn lines_are_those_of_the_document() {
        expect![[r#"{"target":"toy","lines":[{"text":"main:","line":null,"live":[]},{"text":"    fneg","line":3,"live":[2]}],"registers":["gpr"],"statistics":[{"name":"instructions","value":1}],"stages":null,"error":null,"gaps":[],"headline":"toy: 1 instructions","driverStatistics":null,"statisticsBefore":null}"#]].assert_eq(&json_of(SNIPPET, false));
        let document = Document::new(SNIPPET);
        let (shader, choice) = (document.shader(0).unwrap(), Choice::new(&document, 0, &Toy));
        expect![[r#"
            ; instructions: 1

            main:
                fneg                                                        ; line 4, 2 gpr
        "#]]
        .assert_eq(&text(&document, &Originals::default(), &shader, &choice).unwrap());
    }

    #[test]
    fn a_failure_has_its_line_and_the_stages_before_it() {
        expect![[r#"{"target":"toy","lines":[],"registers":[],"statistics":[],"stages":"; ==== selected ====\nnothing yet\n","error":{"message":"`fsin` is not supported on this target","line":3},"gaps":[],"headline":"","driverStatistics":null,"statisticsBefore":null}"#]].assert_eq(&json_of(&SNIPPET.replace("fneg", "fsin"), true));
        expect![[r#"{"target":"toy","lines":[],"registers":[],"statistics":[],"stages":null,"error":{"message":"the shader has 1 error to mend first: `fneg` of these sources gives 32 bits, but %1 is 16-bit","line":3},"gaps":[],"headline":"","driverStatistics":null,"statisticsBefore":null}"#]].assert_eq(&json_of(&SNIPPET.replace("32 %1", "16 %1"), false));
    }

    #[test]
    fn a_hover_has_the_code_of_its_own_instruction() {
        let hover = |text: &str, is_chosen: bool| {
            let (document, offset) = with_cursor(text);
            let chosen = is_chosen.then_some(|_: &Shader| vec![Choice::new(&document, 0, &Toy)]);
            add_to_hover(None, &document, offset, chosen).map(|hover| hover.markdown)
        };
        let hover_at = |place: &str, is_chosen| hover(&SNIPPET.replacen(place, &format!("$0{place}"), 1), is_chosen);
        assert_eq!(hover_at("fneg", true).unwrap(), "**toy**\n```asm\nfneg\n```");
        assert!(hover_at("undefined", true).unwrap().contains("no code of its own"));
        let refusal = hover(&format!("{SNIPPET}32 %2 = $0fsin %0\n"), true).unwrap();
        assert!(refusal.ends_with(":\n```text\n`fsin` is not supported on this target (line 5)\n```"), "{refusal}");
        assert_eq!([hover_at("%0\n", true), hover_at("fneg", false), hover_at("lines", true)], [None, None, None]);
    }
}
