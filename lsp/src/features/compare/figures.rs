//! What is counted of a shader, and which way is better.

use nir_driver::{Figures, Listing};
use nir_ir::ops::Effect;
use nir_ir::{Op, Shader};
use serde::Serialize;

const LISTED_INSTRUCTIONS: &str = "listed instructions";
const NIR_INSTRUCTIONS: &str = "NIR instructions";
const NIR_COUNTS: [&str; 8] =
    [NIR_INSTRUCTIONS, "NIR ALU", "NIR textures", "NIR loads", "NIR stores", "NIR phis", "NIR ifs", "NIR loops"];

/// The first of these that both shaders have decides whether one was helped or hurt. They are RADV's, Asahi's,
/// Turnip's, NVK's, Intel's, radeonsi's, and then our own.
const SIZES: [&str; 10] = [
    "Instructions",
    "instrs",
    "instr",
    "Instruction count",
    "SIMD8 instructions",
    "SIMD16 instructions",
    "SIMD32 instructions",
    "Code Size",
    LISTED_INSTRUCTIONS,
    NIR_INSTRUCTIONS,
];

/// Occupancy, and dual issue.
const MORE_IS_BETTER: [&str; 7] =
    ["Subgroups per SIMD", "VOPD", "Max Waves", "threads", "max_waves", "double_threadsize", "Max warps/SM"];

/// A figure of both shaders of a pair, or its sums.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Figure {
    pub(super) name: String,
    pub(super) values: [u64; 2],
}

/// Who counted a figure. The first tell the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Basis {
    Driver,
    Listing,
    Nir,
}

impl Figure {
    pub(super) fn has_changed(&self) -> bool {
        self.values[0] != self.values[1]
    }

    /// By what share it got worse. Negative if it got better, and infinite if it grew from nothing.
    pub(super) fn harm(&self) -> f64 {
        let growth = growth(self.values);
        if MORE_IS_BETTER.contains(&self.name.as_str()) { -growth } else { growth }
    }

    pub(super) fn basis(&self) -> Basis {
        match self.name.as_str() {
            LISTED_INSTRUCTIONS => Basis::Listing,
            name if NIR_COUNTS.contains(&name) => Basis::Nir,
            _ => Basis::Driver,
        }
    }
}

/// "Instructions 46 → 52 (+13.04%)"
impl std::fmt::Display for Figure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.name, movement(self.values))
    }
}

fn growth([before, after]: [u64; 2]) -> f64 {
    if before == after { 0.0 } else { (after as f64 - before as f64) / before as f64 }
}

/// "46 → 52 (+13.04%)"
pub(super) fn movement(values @ [before, after]: [u64; 2]) -> String {
    match before {
        _ if before == after => before.to_string(),
        0 => format!("0 → {after}"),
        _ => format!("{before} → {after} ({:+.2}%)", 100.0 * growth(values)),
    }
}

/// Those that both have, in the order of the first.
pub(super) fn shared([first, second]: [&Figures; 2]) -> Vec<Figure> {
    let with_partner = |(name, before): &(String, u32)| {
        let (_, after) = second.iter().find(|(other, _)| other == name)?;
        Some(Figure { name: name.clone(), values: [(*before).into(), (*after).into()] })
    };
    first.iter().filter_map(with_partner).collect()
}

/// The figure that best tells a shader's size.
pub(super) fn size_among(figures: &[Figure]) -> Option<&Figure> {
    SIZES.iter().find_map(|size| figures.iter().find(|figure| figure.name == *size))
}

/// Among the driver's figures if one of them changed, and otherwise among our own.
pub(super) fn largest_change(figures: &[Figure]) -> Option<&Figure> {
    let changed = figures.iter().filter(|figure| figure.has_changed());
    changed.min_by(|a, b| a.basis().cmp(&b.basis()).then(b.harm().abs().total_cmp(&a.harm().abs())))
}

/// For a listing that the driver printed no figures for.
pub(super) fn of_listing(listing: &Listing) -> Figures {
    vec![(LISTED_INSTRUCTIONS.into(), super::code::instructions(listing).count() as u32)]
}

pub(super) fn of_nir(shader: &Shader) -> Figures {
    let [mut alu, mut textures, mut loads, mut stores, mut phis, mut ifs, mut loops] = [0; 7];
    for (_, body) in shader.bodies() {
        loops += body.constructs().filter(|&construct| body[construct].is_loop()).count() as u32;
        for instr in body.instrs() {
            match body.op(instr) {
                Op::Alu(..) => alu += 1,
                Op::Tex(_) => textures += 1,
                Op::Phi => phis += 1,
                Op::If => ifs += 1,
                Op::Intrinsic(intrinsic, _) => match intrinsic.effect() {
                    Effect::Load(_) => loads += 1,
                    Effect::Store(_) | Effect::Atomic(_) | Effect::Copy(_) => stores += 1,
                    _ => {}
                },
                _ => {}
            }
        }
    }
    let counts = [shader.instruction_count() as u32, alu, textures, loads, stores, phis, ifs, loops];
    NIR_COUNTS.into_iter().map(String::from).zip(counts).collect()
}
