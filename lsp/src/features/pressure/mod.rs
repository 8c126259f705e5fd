//! Register pressure: a bar for each line, the peak, and what is live at a line.
//!
//! ```text
//! ███      3v  0s   32x4 %1 = @load_input ...
//! ██       2v  0s   32   %2 = fadd %1.x, %1.y        %1   32x4  vector  1 word   lines 8 to 10
//! █        1v  0s   32   %3 = fmul %2, %1.z          %2   32    vector  1 word   lines 9 to 10
//! ```

use std::cmp::Reverse;
use std::fmt::Write;

use nir_ir::analysis::{self, RegisterFile};
use nir_ir::ops::Intrinsic;
use nir_ir::{Instr, Op, count};
use serde::Serialize;

use super::problem::Problem;
use super::{brief, passes};
use crate::document::{Function, Shader};

/// In characters, each of which has eighths.
const BAR_WIDTH: usize = 6;
/// A bar is full at the peak, but not with fewer registers than this, which limit no GPU's occupancy.
const FEWEST_IN_FULL_BAR: usize = 16;
/// The room for a figure beside a bar, unless it needs more.
const FIGURE_WIDTH: usize = 3;
const EIGHTHS: [char; 8] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];

/// The 32-bit words that are live after a line of the document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Level {
    pub(crate) line: usize,
    pub(crate) vector: usize,
    pub(crate) scalar: usize,
}

/// A level with the values that make it up.
#[derive(Debug, Serialize)]
pub(crate) struct Live {
    #[serde(flatten)]
    pub(crate) level: Level,
    /// "7 values are live, in 12 vector and 5 scalar registers"
    summary: String,
    /// The longest-lived first.
    pub(crate) values: Vec<LiveValue>,
    /// What the figures leave out.
    pub(crate) notes: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LiveValue {
    name: String,
    size: String,
    class: &'static str,
    words: u32,
    def: Place,
    last_use: Place,
    live_until: Place,
    lifetime: u32,
    instruction: String,
}

#[derive(Debug, Serialize)]
struct Place {
    line: usize,
}

/// Those of one shader, in the order of its lines.
pub(crate) struct Levels(Vec<Level>);

/// What stands beside a line. All of a shader's are equally wide.
#[derive(Debug, Serialize)]
pub(crate) struct Bar {
    #[serde(flatten)]
    level: Level,
    text: String,
}

/// Why a shader's pressure is not known, if it is not.
fn require_whole(shader: &Shader) -> Result<(), Problem> {
    passes::require_valid(shader).map_err(|refusal| Problem::refused(shader, &refusal))?;
    if shader.ir().is_fragment() {
        return Err(Problem::new(shader, "this is only a part of a shader, and the rest may use any value", None));
    }
    Ok(())
}

fn line_of(shader: &Shader, function: Function, instr: Instr) -> Option<usize> {
    Some(shader.first_line + function.body[instr].line? as usize)
}

fn level_after(function: Function, instr: Instr, line: usize) -> Level {
    let words = |file| function.pressure().words_after(instr, file);
    Level { line, vector: words(RegisterFile::Vector), scalar: words(RegisterFile::Scalar) }
}

impl Level {
    /// "12v 5s"
    pub(crate) fn brief(self) -> String {
        format!("{}v {}s", self.vector, self.scalar)
    }

    /// "12 vector and 5 scalar registers"
    pub(crate) fn in_words(self) -> String {
        format!("{} vector and {}", self.vector, count(self.scalar, "scalar register"))
    }
}

/// Of a valid function that is not a fragment.
pub(super) fn brief_after(function: Function, instr: Instr) -> String {
    level_after(function, instr, 0).brief()
}

impl Levels {
    pub(crate) fn new(shader: &Shader) -> Result<Self, Problem> {
        require_whole(shader)?;
        let mut levels = Vec::new();
        for function in shader.functions() {
            for instr in function.body.instrs() {
                let Some(line) = line_of(shader, function, instr) else { continue };
                // A line of the `ssa_5` syntax may be several instructions.
                levels.pop_if(|last: &mut Level| last.line == line);
                levels.push(level_after(function, instr, line));
            }
        }
        if levels.is_empty() {
            return Err(Problem::new(shader, "the shader has no instructions", None));
        }
        levels.sort_by_key(|level| level.line);
        Ok(Self(levels))
    }

    /// The first line with the most vector registers, which are what limits occupancy.
    pub(crate) fn peak(&self) -> Level {
        self.first_highest(|level| (level.vector, level.scalar))
    }

    pub(crate) fn scalar_peak(&self) -> Level {
        self.first_highest(|level| (level.scalar, 0))
    }

    fn first_highest(&self, height: fn(&Level) -> (usize, usize)) -> Level {
        self.0.iter().copied().min_by_key(|level| Reverse(height(level))).unwrap_or_default()
    }

    /// The lengths are of the vector registers, as a share of the peak.
    pub(crate) fn bars(&self) -> Vec<Bar> {
        let peak = self.peak();
        let [vector_width, scalar_width] =
            [peak.vector, self.scalar_peak().scalar].map(|most| most.to_string().len().max(FIGURE_WIDTH));
        let bar = |&level: &Level| {
            let Level { vector, scalar, .. } = level;
            let eighths = (vector * BAR_WIDTH * EIGHTHS.len()).div_ceil(peak.vector.max(FEWEST_IN_FULL_BAR));
            let blocks: String = (0..eighths)
                .step_by(EIGHTHS.len())
                .map(|start| EIGHTHS[(eighths - start).min(EIGHTHS.len()) - 1])
                .collect();
            let text = format!("{blocks:BAR_WIDTH$}{vector:vector_width$}v {scalar:scalar_width$}s");
            Bar { level, text }
        };
        self.0.iter().map(bar).collect()
    }

    /// Where the peaks of that file's shader are, and what is `live` at one line.
    pub(crate) fn report(&self, file: &str, live: &Live) -> String {
        let (peak, scalar_peak) = (self.peak(), self.scalar_peak());
        let mut text = format!("{file}:{}: the peak is {}\n", peak.line + 1, peak.in_words());
        if scalar_peak.scalar > peak.scalar {
            _ = writeln!(text, "{file}:{}: the scalar peak is {}", scalar_peak.line + 1, scalar_peak.scalar);
        }
        let Level { line, .. } = live.level;
        _ = writeln!(text, "{file}:{}: {}", line + 1, live.summary);
        text + &live.table()
    }

    /// The shader's text, with the bars before its lines.
    pub(crate) fn beside(&self, shader: &Shader) -> String {
        let (bars, mut text) = (self.bars(), String::new());
        let width = bars[0].text.chars().count();
        let mut bars = bars.iter().peekable();
        for (line, written) in (shader.first_line..).zip(crate::lines::with_breaks(shader.source.text())) {
            let bar = bars.next_if(|bar| bar.level.line == line).map_or("", |bar| &bar.text);
            _ = writeln!(text, "{}", format!("{bar:width$} {written}").trim_end());
        }
        text
    }
}

/// Whether to offer what is live at that line of the document.
pub(crate) fn is_offered(shader: &Shader, line: usize) -> bool {
    let is_instruction = line.checked_sub(shader.first_line).and_then(|line| shader.source.instr_at(line as u32));
    is_instruction.is_some() && require_whole(shader).is_ok()
}

/// The shader's levels, and what is live after that line of the document, or without one at the peak.
pub(crate) fn explain(shader: &Shader, line: Option<usize>) -> Result<(Levels, Live), Problem> {
    let levels = Levels::new(shader)?;
    let live = live_at(shader, line.unwrap_or_else(|| levels.peak().line))?;
    Ok((levels, live))
}

/// Of a shader that has [`Levels`]. A label, a brace or a comment stands for the next instruction.
fn live_at(shader: &Shader, line: usize) -> Result<Live, Problem> {
    let outside =
        || Problem { message: "no instruction is at or below this line of a function".into(), line: Some(line) };
    let func = line.checked_sub(shader.first_line).and_then(|line| shader.source.function_at(line.try_into().ok()?));
    let function = func.and_then(|func| shader.function(func)).ok_or_else(outside)?;
    let lines = || function.body.instrs().filter_map(|instr| Some((instr, line_of(shader, function, instr)?)));
    let line = lines().map(|(_, own)| own).find(|&own| own >= line).ok_or_else(outside)?;
    let (instr, _) = lines().filter(|&(_, own)| own == line).last().ok_or_else(outside)?;

    let mut live = function.pressure().live_after(function.body, instr);
    live.sort_by_key(|value| Reverse(value.lifetime));
    let values = live.iter().map(|value| describe(shader, function, value)).collect();
    let (level, verb) = (level_after(function, instr, line), if live.len() == 1 { "is" } else { "are" });
    let summary = format!("{} {verb} live, in {}", count(live.len(), "value"), level.in_words());
    Ok(Live { level, summary, values, notes: omissions(function) })
}

fn describe(shader: &Shader, function: Function, live: &analysis::LiveValue) -> LiveValue {
    let place = |instr| Place { line: line_of(shader, function, instr).unwrap_or(shader.first_line) };
    let def = function.body[live.value].line.and_then(|line| shader.source.line(line));
    LiveValue {
        name: function.body.value_name(live.value),
        size: live.shape.to_string(),
        class: match live.file {
            RegisterFile::Vector => "vector",
            RegisterFile::Scalar if live.is_divergent => "mask",
            RegisterFile::Scalar => "scalar",
        },
        words: live.words,
        def: place(live.value),
        last_use: place(live.last_use),
        live_until: place(live.live_until),
        lifetime: live.lifetime,
        instruction: def.map(brief::instruction).unwrap_or_default(),
    }
}

fn omissions(Function { body, .. }: Function) -> Vec<&'static str> {
    let has = |is_wanted: fn(&Op) -> bool| body.instrs().any(|instr| is_wanted(body.op(instr)));
    let is_local = |op: &Op| op.deref().is_some_and(|deref| deref.modes.is(nir_ir::attribute::Mode::FUNCTION_TEMP));
    let is_array = |op: &Op| match op {
        Op::Intrinsic(Intrinsic::decl_reg, indices) => indices.num_array_elems().known().is_some_and(|it| it > 0),
        _ => false,
    };
    let omissions = [
        (has(is_local), "Local variables are taken for memory, and not counted."),
        (has(is_array), "Arrays of registers are taken for memory, and not counted."),
        (has(|op| matches!(op, Op::Call { .. })), "Each function is counted alone, without those that it calls."),
    ];
    omissions.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note).collect()
}

impl Live {
    /// A row for each value, whose lines count from 1, and then the notes.
    fn table(&self) -> String {
        let header = ["value", "size", "class", "words", "def", "last use", "until", "instruction"].map(String::from);
        let row = |value: &LiveValue| {
            let [def, last_use, until] =
                [&value.def, &value.last_use, &value.live_until].map(|place| (place.line + 1).to_string());
            let LiveValue { name, size, class, words, instruction, .. } = value;
            let instruction = instruction.split_once("= ").map_or(instruction.as_str(), |(_, right)| right);
            let instruction = brief::shortened(instruction, 56);
            [name.clone(), size.clone(), class.to_string(), words.to_string(), def, last_use, until, instruction]
        };
        let rows: Vec<_> = [header].into_iter().chain(self.values.iter().map(row)).collect();
        let table = if self.values.is_empty() { String::new() } else { super::table::text(&rows, 3..7) };
        table + &self.notes.iter().map(|note| format!("{note}\n")).collect::<String>()
    }
}

#[cfg(test)]
mod tests;
