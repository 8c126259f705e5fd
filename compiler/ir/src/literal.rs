//! The spellings of a constant's components: `true`, `0x3f800000`, `-1`, `1.000000`.

use crate::{Shape, float};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Bool,
    /// With as many digits as the bit size has.
    PaddedHex,
    Hex,
    Signed,
    Unsigned,
    /// C's `%f`.
    Float,
    /// C's `%f`, or `%e` from a million up.
    ShortFloat,
}

impl Spelling {
    pub(crate) fn spell(self, bits: u8, component: u64) -> String {
        match self {
            Spelling::Bool => (component != 0).to_string(),
            Spelling::PaddedHex => format!("0x{component:0digits$x}", digits = usize::from(bits / 4)),
            Spelling::Hex => format!("{component:#x}"),
            Spelling::Signed => format!("{:+}", Shape::scalar(bits).signed(component)),
            Spelling::Unsigned => component.to_string(),
            Spelling::Float | Spelling::ShortFloat => {
                let value = float::to_f64(bits, component);
                let scientific = format!("{value:.6e}");
                match scientific.split_once('e') {
                    _ if value.is_nan() => if value.is_sign_negative() { "-nan" } else { "nan" }.into(),
                    Some((digits, exponent)) if self == Spelling::ShortFloat && value.abs() >= 1e6 => {
                        format!("{digits}e+{exponent:0>2}")
                    }
                    _ => format!("{value:.6}"),
                }
            }
        }
    }

    /// The components with commas between them.
    pub(crate) fn spell_all(self, bits: u8, components: &[u64]) -> String {
        components.iter().map(|&component| self.spell(bits, component)).collect::<Vec<_>>().join(", ")
    }

    /// The spelling that `text` is in.
    pub(crate) fn of(text: &str) -> Self {
        match text {
            "true" | "false" => Spelling::Bool,
            _ if text.starts_with("0x") => Spelling::Hex,
            _ if text.bytes().all(|byte| byte.is_ascii_digit()) => Spelling::Unsigned,
            _ if text.parse::<i128>().is_ok() => Spelling::Signed,
            _ => Spelling::ShortFloat,
        }
    }
}

/// The component that `text` spells, if it is well formed and fits.
pub(crate) fn parse(text: &str, bits: u8) -> Option<u64> {
    let shape = Shape::scalar(bits);
    let fitting = |component: u64| (component <= shape.mask()).then_some(component);
    match Spelling::of(text) {
        Spelling::Bool => Some(if text == "true" { shape.mask() } else { 0 }),
        Spelling::Hex | Spelling::PaddedHex => fitting(u64::from_str_radix(&text[2..], 16).ok()?),
        Spelling::Unsigned => fitting(text.parse().ok()?),
        Spelling::Signed => {
            let value: i64 = text.parse().ok()?;
            Some(value as u64 & shape.mask()).filter(|&component| shape.signed(component) == value)
        }
        Spelling::Float | Spelling::ShortFloat => (bits >= 16).then_some(float::from_f64(bits, text.parse().ok()?)),
    }
}

/// Whether Mesa could have printed `component` as `text`. It rounds floats, and looks at one byte of a boolean.
pub(crate) fn agrees(text: &str, bits: u8, component: u64) -> bool {
    match Spelling::of(text) {
        Spelling::Bool => {
            if text == "true" {
                component != 0
            } else {
                component & 1 == 0
            }
        }
        Spelling::ShortFloat => text.parse::<f64>().is_ok_and(|written| {
            let value = float::to_f64(bits, component);
            let close = value.is_finite() && (written - value).abs() <= 1e-6 * value.abs().max(1.0);
            written == value || close || written.is_nan() && value.is_nan()
        }),
        _ => parse(text, bits) == Some(component),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_agrees_with_its_value() {
        use Spelling::*;
        for component in [0, 1, 0x3f80_0000, 0x4f80_0000, 0x7f80_0000, 0xffc0_0000, 0x8000_0000, 0x3dcc_cccd] {
            for spelling in [PaddedHex, Hex, Signed, Unsigned, Float, ShortFloat] {
                assert!(agrees(&spelling.spell(32, component), 32, component), "{component:#x} as {spelling:?}");
            }
        }
        assert_eq!(ShortFloat.spell(32, 0x4f80_0000), "4.294967e+09");
        assert!(!agrees("0.100010", 32, 0x3dcc_cccd) && !agrees("1.0", 32, 0x7f80_0000));
    }

    #[test]
    fn a_literal_must_fit() {
        assert_eq!([parse("-128", 8), parse("255", 8), parse("1.0", 16)], [Some(0x80), Some(0xff), Some(0x3c00)]);
        assert_eq!([parse("-129", 8), parse("0x100", 8), parse("1.0", 8), parse("", 8)], [None; 4]);
    }
}
