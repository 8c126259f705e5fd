//! The figures that a driver prints for a shader. They may come after other shaders, and name no shader but by its stage.

use nir_ir::Stage;
use nir_ir::ops::Vendor;

use crate::Listing;

/// By the driver's names, in its order.
pub type Figures = Vec<(String, u32)>;

pub(crate) const OPENING: &str = "*** SHADER STATS ***";
pub(crate) const CLOSING: &str = "********************";
const ASAHI_OPENING: &str = " shader: ";
/// A driver's size may count padding that the listing leaves out, or the other way round.
const MAX_PADDING: usize = 64;

impl Listing {
    /// The first statistics in `text` that fit this code, which is of a shader of that stage.
    pub fn statistics_in(&self, text: &str, stage: Option<Stage>) -> Option<Figures> {
        if self.vendor == Vendor::Agx {
            return text.lines().filter(|line| line.contains(ASAHI_OPENING)).find_map(|line| {
                // A fragment shader's figures count its epilogue too, which is not listed.
                let has_epilogue = stage == Some(Stage::Fragment) && line.contains("FS shader: ");
                Some(asahi_figures(line)).filter(|figures| self.has_counts(figures, has_epilogue))
            });
        }
        let blocks = amd_blocks(text).filter(|(title, _)| self.fits_title(title));
        blocks.map(|(_, figures)| figures).find(|figures| self.is_variant || self.has_size(figures))
    }

    fn has_size(&self, figures: &Figures) -> bool {
        let size: usize = self.instructions().map(|instruction| instruction.bytes.len()).sum();
        figure(figures, "code size").is_some_and(|stated| size.abs_diff(stated) <= MAX_PADDING)
    }

    fn has_counts(&self, figures: &Figures, has_epilogue: bool) -> bool {
        let [main, preamble] = [0, 1].map(|program| self.programs.get(program).map_or(0, Vec::len));
        let fits_main = figure(figures, "instrs").is_some_and(|count| count == main || has_epilogue && count > main);
        fits_main && figure(figures, "preamble inst") == Some(preamble)
    }

    /// RADV names merged stages after the second. radeonsi has no title.
    fn fits_title(&self, line: &str) -> bool {
        let Some(title) = line.trim_end().strip_suffix(':') else { return true };
        title.ends_with(self.title.rsplit(" + ").next().unwrap_or_default().trim())
    }
}

/// RADV's figures for that stage, if `text` has those of a pipeline. The first of two merged stages has none.
pub fn radv_statistics(text: &str, stage: Stage) -> Option<Figures> {
    let title = format!("{} shader", if stage == Stage::Fragment { "pixel" } else { stage.name() }).replace('-', " ");
    let of_stage = amd_blocks(text).find(|(own, _)| own.to_ascii_lowercase().contains(&title));
    text.contains(OPENING).then(|| of_stage.map(|(_, figures)| figures).unwrap_or_default())
}

/// Each block of RADV's or radeonsi's figures in `text`, with the line above it.
fn amd_blocks(text: &str) -> impl Iterator<Item = (&str, Figures)> {
    text.match_indices(OPENING).map(|(start, _)| {
        let mut above = text[..start].rsplit('\n');
        let (prefix, title) = (above.next().unwrap_or_default(), above.next().unwrap_or_default());
        (title, amd_figures(text[start..].lines().skip(1), prefix))
    })
}

/// What Turnip, NVK or an Intel driver says of the code in `text`. Of several variants, the first counts.
///
/// ```text
/// ; CL prog 21/1: 148 instr, 74 nops                            Turnip
/// Instruction count: 96                                         NVK, with more such lines below
/// SIMD16 shader: 33 instructions. 0 loops. 0:0 spills:fills     Intel
/// ```
pub fn foreign_statistics(text: &str) -> Figures {
    const NAK_OPENING: &str = "Instruction count: ";
    const NAK_CLOSING: &str = "SLM size: ";
    let (lines, mut figures): (Vec<_>, _) = (text.lines().collect(), Figures::new());
    for (number, line) in lines.iter().enumerate() {
        let found = if let Some((prefix, _)) = line.split_once(NAK_OPENING) {
            let length = lines[number..].iter().position(|line| line.contains(NAK_CLOSING)).unwrap_or(0);
            amd_figures(lines[number..=number + length].iter().copied(), prefix)
        } else if let Some((_, rest)) = line.split_once(" prog ").filter(|(before, _)| before.contains(';')) {
            rest.split_once(": ").map(|(_, items)| counted_items(items)).unwrap_or_default()
        } else if let Some((width, items)) = line.split_once("SIMD").and_then(|(_, it)| it.split_once(" shader: ")) {
            let items = counted_items(&items.trim_end().trim_end_matches('.').replace(". ", ", "));
            items.into_iter().map(|(name, value)| (format!("SIMD{width} {name}"), value)).collect()
        } else {
            continue;
        };
        for (name, value) in found {
            if figure(&figures, &name).is_none() {
                figures.push((name, value));
            }
        }
    }
    figures
}

fn figure(figures: &Figures, name: &str) -> Option<usize> {
    figures.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, value)| value as usize)
}

/// Lines such as `Code size: 388` or `Code Size: 388 bytes`.
fn amd_figures<'a>(lines: impl Iterator<Item = &'a str>, prefix: &str) -> Figures {
    let figure = |line: &str| {
        let (name, value) = line.get(prefix.len()..)?.rsplit_once(": ")?;
        let value = value.split_whitespace().next()?.parse().ok()?;
        (!name.to_ascii_lowercase().ends_with("hash")).then(|| (name.trim().to_owned(), value))
    };
    lines.take_while(|line| !line.contains(CLOSING)).filter_map(figure).collect()
}

/// `VS shader: 41 instrs, 286 code size, 0:0 spills:fills`
fn asahi_figures(line: &str) -> Figures {
    line.split_once(ASAHI_OPENING).map(|(_, items)| counted_items(items)).unwrap_or_default()
}

fn counted_items(items: &str) -> Figures {
    let mut figures = Figures::new();
    for item in items.split(", ") {
        let Some((values, names)) = item.trim().split_once(' ') else { continue };
        for (name, value) in names.split(':').zip(values.split(':')) {
            figures.extend(value.parse().ok().map(|value| (name.to_owned(), value)));
        }
    }
    figures
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(figures: Figures) -> String {
        figures.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_figures_of_drivers_whose_code_is_not_read() {
        let turnip = "MESA: info: ; CL prog 3/1: 20 instr, 4 nops\nMESA: info: ; CL prog 3/1: 2 (ss), 8 max_waves\n\
                      MESA: info: ; CL prog 3/2: 99 instr, 9 nops\n";
        assert_eq!(spelled(foreign_statistics(turnip)), "instr=20, nops=4, (ss)=2, max_waves=8");
        let nvk = "Instruction count: 12\nNum GPRs: 24\nSLM size: 0\nEncoded shader:\nLater: 7\n";
        assert_eq!(spelled(foreign_statistics(nvk)), "Instruction count=12, Num GPRs=24, SLM size=0");
        let intel = "SIMD16 shader: 33 instructions. 1 loops. 2:3 spills:fills\n";
        let expected = "SIMD16 instructions=33, SIMD16 loops=1, SIMD16 spills=2, SIMD16 fills=3";
        assert_eq!(spelled(foreign_statistics(intel)), expected);
    }

    #[test]
    fn radv_names_the_stage_of_its_figures() {
        let block = |title: &str, count: u32| format!("{title}:\n{OPENING}\nHash: 5\nCopies: {count}\n{CLOSING}\n");
        let text = block("Vertex Shader as ESGS", 1) + &block("Pixel Shader", 2);
        let of = |stage| radv_statistics(&text, stage).map(spelled);
        let expected = ["Copies=1", "Copies=2", ""].map(|figures| Some(figures.into()));
        assert_eq!([Stage::Vertex, Stage::Fragment, Stage::Compute].map(of), expected);
        assert_eq!(radv_statistics("Pixel Shader:\n", Stage::Fragment), None);
    }
}
