//! The figures that a driver prints for a shader. They may come after other shaders, and name no shader but by its stage.

use crate::Listing;

/// By the driver's names, in its order.
pub type Figures = Vec<(String, u32)>;

const OPENING: &str = "*** SHADER STATS ***";
const CLOSING: &str = "********************";
/// A driver's size may count padding that the listing leaves out, or the other way round.
const MAX_PADDING: usize = 64;

impl Listing {
    /// The first statistics in `text` that have this code's size, and its stage where they name one.
    pub fn statistics_in(&self, text: &str) -> Option<Figures> {
        let size: usize = self.programs.iter().flatten().map(|instruction| instruction.bytes.len()).sum();
        let has_size = |figures: &Figures, slack| {
            let mut sizes = figures.iter().filter(|(name, _)| name.eq_ignore_ascii_case("code size"));
            sizes.any(|&(_, stated)| size.abs_diff(stated as usize) <= slack)
        };
        let lines: Vec<_> = text.lines().collect();
        for (number, line) in lines.iter().enumerate() {
            let (figures, slack) = match line.split_once(OPENING) {
                Some((prefix, _)) if number == 0 || self.fits_title(lines[number - 1]) => {
                    (amd_figures(&lines[number + 1..], prefix), MAX_PADDING)
                }
                _ => (asahi_figures(line), 0),
            };
            if has_size(&figures, slack) {
                return Some(figures);
            }
        }
        None
    }

    /// RADV names merged stages after the second. radeonsi has no title.
    fn fits_title(&self, line: &str) -> bool {
        let Some(title) = line.trim_end().strip_suffix(':') else { return true };
        title.ends_with(self.title.rsplit(" + ").next().unwrap_or_default().trim())
    }
}

/// Lines such as `Code size: 388` or `Code Size: 388 bytes`.
fn amd_figures(lines: &[&str], prefix: &str) -> Figures {
    let figure = |line: &&str| {
        let (name, value) = line.get(prefix.len()..)?.rsplit_once(": ")?;
        let value = value.split_whitespace().next()?.parse().ok()?;
        (!name.to_ascii_lowercase().ends_with("hash")).then(|| (name.trim().to_owned(), value))
    };
    lines.iter().take_while(|line| !line.contains(CLOSING)).filter_map(figure).collect()
}

/// `VS shader: 41 instrs, 286 code size, 0:0 spills:fills`
fn asahi_figures(line: &str) -> Figures {
    let mut figures = Figures::new();
    for item in line.split_once(" shader: ").into_iter().flat_map(|(_, items)| items.split(", ")) {
        let Some((values, names)) = item.trim().split_once(' ') else { continue };
        for (name, value) in names.split(':').zip(values.split(':')) {
            figures.extend(value.parse().ok().map(|value| (name.to_owned(), value)));
        }
    }
    figures
}
