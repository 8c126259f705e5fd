//! Hover on a line of the header, with its masks spelled out.

use std::ops::Range;

use nir_ir::attribute::{BitSizes, FloatMode, Location};
use nir_ir::ops::{HeaderBits, HeaderKey, Release};
use nir_ir::{Line, Shader, SystemValue};
use nir_syntax::Kind;

use super::markdown;

pub(super) fn describe(shader: &Shader, line: Line) -> Option<(Range<usize>, Vec<String>)> {
    let Kind::Header { key: written, value } = line.statement.kind else { return None };
    let key = HeaderKey::from_spelling(line.text(written))?;
    let details: Vec<String> = key.description().map(String::from).into_iter().chain(decoded(shader, key)).collect();
    let heading = format!("Header field {}", markdown::code(key.name()));
    (!details.is_empty()).then(|| (line.range(written.to(value)), [vec![heading], details].concat()))
}

fn decoded(shader: &Shader, key: HeaderKey) -> Option<String> {
    let mask = shader.header.bits(key).known()?;
    let bits: Vec<u8> = (0..u128::BITS as u8).filter(|bit| mask >> bit & 1 == 1).collect();
    let slots = |slot: &dyn Fn(u8) -> Location| list(bits.iter().map(|&bit| format!("{bit}: `{}`", slot(bit))));
    let text = match key.bits() {
        Some(kind @ (HeaderBits::Inputs | HeaderBits::Outputs)) => {
            let stage = shader.header.stage()?;
            slots(&|bit| Location::Number(bit.into()).named(stage, kind == HeaderBits::Outputs))
        }
        Some(HeaderBits::PatchSlots) => slots(&Location::Patch),
        Some(HeaderBits::HalfSlots) => slots(&Location::Var16),
        Some(HeaderBits::SystemValues) => system_values(shader, &bits),
        Some(HeaderBits::FloatControls) => float_controls(shader.header.float_mode().ok()?),
        Some(HeaderBits::Sizes) => joined(bits.iter().map(|&bit| format!("{}-bit", 1u128 << bit))),
        _ => format!("Set: {}", joined(bits.iter().map(u8::to_string))),
    };
    (!bits.is_empty()).then_some(text)
}

/// Releases number these differently, so a text that several could have printed may have several readings.
fn system_values(shader: &Shader, bits: &[u8]) -> String {
    let mut readings: Vec<(Release, Vec<String>)> = Vec::new();
    for (release, values) in SystemValue::numberings(shader.possible_releases()) {
        let name = |&bit: &u8| values.get(usize::from(bit)).map_or(format!("bit {bit}"), |value| format!("`{value}`"));
        readings.push((release, bits.iter().map(name).collect()));
    }
    readings.dedup_by(|later, earlier| later.1 == earlier.1);
    if let [(_, names)] = &readings[..] {
        return list(names.iter().cloned());
    }
    let each = readings.into_iter().rev().map(|(release, names)| format!("From Mesa {release}: {}", joined(names)));
    format!("The bits have moved between releases, and the text doesn't show which printed it.\n\n{}", list(each))
}

fn float_controls(mode: FloatMode) -> String {
    let demands = [
        (mode.preserves_denormals, "Keep denormals"),
        (mode.flushes_denormals, "Flush denormals to zero"),
        (mode.preserves_signed_zero, "Keep the sign of zero"),
        (mode.preserves_infinity, "Keep infinities"),
        (mode.preserves_nan, "Keep NaNs"),
        (mode.rounds_to_even, "Round to nearest even"),
        (mode.rounds_toward_zero, "Round toward zero"),
    ];
    let describe = |(sizes, demand): (BitSizes, &str)| {
        format!("{demand}: {}", joined(sizes.iter().map(|size| format!("{}-bit", size.bits()))))
    };
    list(demands.into_iter().filter(|(sizes, _)| !sizes.is_empty()).map(describe))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
