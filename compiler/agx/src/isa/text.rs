//! Instructions as a listing has them, in the notation of the `applegpu` reference less its fields of unknown meaning.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use super::layout::{Field, OperandField, Reading, Shape};
use super::settings::truth_table::{A, B, not};
use super::{Instruction, Opcode, Operand, Operation, Setting, Span, minifloat, settings};

const NAMED_TRUTH_TABLES: [(u8, &str); 8] = [
    (A, "mov"),
    (not(A), "not"),
    (A & B, "and"),
    (A | B, "or"),
    (A ^ B, "xor"),
    (not(A & B), "nand"),
    (not(A | B), "nor"),
    (not(A ^ B), "xnor"),
];

fn truth_table_name(operation: &Operation) -> Option<&'static str> {
    let table = (operation.opcode == Opcode::Bitwise).then(|| operation.get(Setting::TruthTable))?;
    NAMED_TRUTH_TABLES.iter().find(|named| named.0 == table).map(|named| named.1)
}

/// The text of a setting among the operands: empty if there is nothing to say, `None` if its value has no meaning.
pub(super) fn setting_text(operation: &Operation, setting: Setting) -> Option<Cow<'static, str>> {
    let value = operation.get(setting);
    let either = |unset, set| if value == 0 { unset } else { set };
    let inverted = |name: &'static str| match name {
        _ if !operation.is(Setting::Invert) => name.into(),
        "ult" => "ugte".into(),
        "ugt" => "ulte".into(),
        "slt" => "sgte".into(),
        "sgt" => "slte".into(),
        _ => Cow::from(format!("n{name}")),
    };
    let letters =
        |letters: &str| letters.chars().enumerate().filter(|(bit, _)| value >> bit & 1 != 0).map(|l| l.1).collect();
    let name = match setting {
        Setting::IntegerCondition => return Some(inverted(settings::IntegerCondition::from_bits(value)?.name())),
        Setting::FloatCondition => return Some(inverted(settings::FloatCondition::from_bits(value)?.name())),
        Setting::Levels | Setting::Slot => return Some(value.to_string().into()),
        Setting::Shift if value != 0 => return Some(format!("lsl {value}").into()),
        Setting::FieldWidth if value != 0 => return Some(format!("mask {:#X}", (1u64 << value) - 1).into()),
        Setting::Mask => return (value != 0).then(|| letters("xyzw")),
        Setting::DepthStencil => return (value != 0).then(|| letters("zs")),
        // The hardware has no table that ignores the first source but not the second.
        Setting::TruthTable if value == B || value == not(B) => return None,
        Setting::TruthTable if truth_table_name(operation).is_none() => {
            return Some(format!("{:04b}", value.reverse_bits() >> 4).into());
        }
        Setting::Conversion => settings::Conversion::from_bits(value)?.name(),
        Setting::SpecialRegister => settings::SpecialRegister::from_bits(value)?.name(),
        Setting::Reduction => settings::Reduction::from_bits(value).map(|_| "")?,
        Setting::Format => settings::Format::from_bits(value)?.name(),
        Setting::Caching => settings::Caching::from_bits(value)?.name(),
        Setting::Atomic => settings::Atomic::from_bits(value)?.name(),
        Setting::Barrier => settings::Barrier::from_bits(value)?.name(),
        Setting::Dimension => settings::Dimension::from_bits(value)?.name(),
        Setting::LodMode => settings::LodMode::from_bits(value)?.name(),
        Setting::Gather => settings::Gather::from_bits(value)?.name(),
        Setting::Interpolation => settings::Interpolation::from_bits(value)?.name(),
        Setting::RoundToNearest => either("rtz", "rte"),
        Setting::UnsignedIndex => either("signed", "unsigned"),
        Setting::Shadow => either("", "shadow"),
        Setting::Offset => either("", "offset"),
        Setting::QueryLod => either("", "query_lod"),
        Setting::Sparse => either("", "sparse"),
        Setting::CoherentTexel => either("", "coherent"),
        Setting::ReadWrite => either("", "read_write"),
        // These show in the mnemonic, the condition or the operands.
        Setting::Shift | Setting::FieldWidth | Setting::TruthTable | Setting::Saturate | Setting::Invert => "",
        Setting::Wide | Setting::NarrowCoordinates | Setting::Returns | Setting::Channels => "",
    };
    Some(name.into())
}

impl Operation {
    fn mnemonic(&self) -> String {
        let mut mnemonic = truth_table_name(self).unwrap_or(self.opcode.layout().name).to_owned();
        if let Some(reduction) = settings::Reduction::from_bits(self.get(Setting::Reduction))
            && self.opcode.has(Setting::Reduction)
        {
            mnemonic.extend(["_", reduction.name()]);
        }
        if self.is(Setting::Saturate) {
            mnemonic.push_str(".sat");
        }
        mnemonic
    }
}

/// Writes `span` as elements of `halves` each: `r4l_r4h`, `r4_r5`.
fn write_span(out: &mut impl fmt::Write, file: char, span: Span, in_halves: bool) -> fmt::Result {
    for half in span.range().step_by(if in_halves { 1 } else { 2 }) {
        let separator = if half == span.range().start { "" } else { "_" };
        let part = if in_halves { ["l", "h"][half % 2] } else { "" };
        write!(out, "{separator}{file}{}{part}", half / 2)?;
    }
    Ok(())
}

impl Display for Span {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write_span(out, 'r', *self, !(self.first | self.halves).is_multiple_of(2))
    }
}

impl Span {
    /// As a part of the uniform file: `u4l`, `u4` or `u4_u5`.
    pub(crate) fn uniform_name(self) -> String {
        let mut name = String::new();
        write_span(&mut name, 'u', self, !(self.first | self.halves).is_multiple_of(2))
            .expect("a string takes any text");
        name
    }
}

fn write_operand(out: &mut Formatter, field: &OperandField, operation: &Operation, operand: Operand) -> fmt::Result {
    match (operand, field.reading) {
        (Operand::Absent, _) => Ok(()),
        (Operand::Register(span), _) => {
            let narrow = matches!(field.place(operation, operand), Some((Shape::Registers { element: 1, .. }, _)));
            write_span(out, 'r', span, narrow || (span.first | span.halves) % 2 != 0)
        }
        (Operand::Uniform(span), _) => out.write_str(&span.uniform_name()),
        (Operand::Immediate(bits), Reading::Float(_)) => write!(out, "{:?}", minifloat(bits as u8)),
        (Operand::Immediate(bits), Reading::Signed(size)) => {
            write!(out, "{}", (bits << (32 - size)) as i32 >> (32 - size))
        }
        (Operand::Immediate(bits), Reading::Numbered(prefix)) => write!(out, "{prefix}{bits}"),
        (Operand::Immediate(bits), Reading::Distance) => write!(out, "pc{:+}", bits as i32),
        (Operand::Immediate(bits), _) if bits > 0xffff => write!(out, "{bits:#x}"),
        (Operand::Immediate(bits), _) => write!(out, "{bits}"),
    }
}

/// The mnemonic, and the settings in brackets.
impl Display for Operation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let text = |field: &Field| match *field {
            Field::Setting(setting, _) if setting != Setting::Slot => setting_text(self, setting),
            _ => None,
        };
        let settings: Vec<_> =
            self.opcode.layout().fields.iter().filter_map(text).filter(|text| !text.is_empty()).collect();
        out.write_str(&self.mnemonic())?;
        if settings.is_empty() { Ok(()) } else { write!(out, "[{}]", settings.join(", ")) }
    }
}

impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let operation = &self.operation;
        out.write_str(&operation.mnemonic())?;
        let mut separator = " ";
        let mut separate = |out: &mut Formatter| out.write_str(std::mem::replace(&mut separator, ", "));
        let is_unary = matches!(truth_table_name(operation), Some("mov" | "not"));
        let mut sources = self.sources.iter().enumerate().take(if is_unary { 1 } else { usize::MAX });
        for field in operation.opcode.layout().fields {
            match field {
                Field::Result(field) if self.result != Operand::Absent => {
                    separate(out)?;
                    write_operand(out, field, operation, self.result)?;
                }
                Field::Source(field) => {
                    let Some((index, &source)) = sources.next().filter(|s| *s.1 != Operand::Absent) else { continue };
                    separate(out)?;
                    write_operand(out, field, operation, source)?;
                    operation.modifiers_of(index).fmt(out)?;
                }
                Field::Setting(setting, _) => {
                    let text = setting_text(operation, *setting).unwrap_or("?".into());
                    if !text.is_empty() {
                        separate(out)?;
                        out.write_str(&text)?;
                    }
                }
                Field::NestingCounter => {
                    separate(out)?;
                    write_span(out, 'r', super::NESTING_COUNTER, true)?;
                }
                Field::Result(_) | Field::Hint(_) => {}
            }
        }
        Ok(())
    }
}
