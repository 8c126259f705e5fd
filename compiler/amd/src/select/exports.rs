//! Exports, as the driver has lowered them and as each generation encodes them.

use nir_backend::{Operand, Source};
use nir_ir::ops::Intrinsic;
use nir_ir::{Index, Indices, Instr, Stage};

use super::Selector;
use super::inputs::PARAMETER_COUNT;
use super::refusal::{Refusal, below};
use crate::isa::Opcode::*;
use crate::isa::export::*;
use crate::isa::{Field, Generation, Modifiers};
use crate::machine::OFF;

impl Selector<'_> {
    /// A fragment shader that discards must end with an export, to tell which pixels are left.
    pub(super) fn export_nothing(&mut self) {
        if self.stage == Stage::Fragment {
            let modifiers = Modifiers::immediate(NULL_TARGET as i32).with(Field::Done, 1).with(Field::ValidMask, 1);
            self.code.emit(exp.with(self.for_generation(modifiers)), None, &[OFF; 4]);
        }
    }

    /// Older releases have `base` for `target`.
    pub(super) fn export(&mut self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Result<(), Refusal> {
        let target = match (indices.target().optional()?, indices.base().optional()?) {
            (None, Some(base)) => base.cast_unsigned(),
            (_, None) => indices.target().required()?,
            (Some(_), Some(base)) => return Err(Refusal::index(Index::base(base))),
        };
        let mut enabled = enabled_channels(indices)?;
        let flags = below(2 * VALID_MASK, Index::flags, indices.flags().or_if_absent(0)?)?;
        match target {
            NULL_TARGET => enabled = 0,
            0..=DEPTH | FIRST_POSITION..=LAST_POSITION | PRIMITIVE => {}
            _ if (FIRST_PARAMETER..FIRST_PARAMETER + PARAMETER_COUNT).contains(&target) => {
                if self.code.generation > Generation::Rdna2 {
                    return Err(Refusal::lowered_for("gfx1030, to a parameter,"));
                }
            }
            _ => return Err(Refusal::form(format_args!("to target {target}"))),
        }
        if flags & COMPRESSED != 0 {
            // Each register holds two channels, and they are enabled together.
            enabled = [0b0011, 0b1100].into_iter().filter(|pair| enabled & pair != 0).sum();
        }
        let modifiers = Modifiers::immediate(target as i32)
            .with(Field::Channels, enabled)
            .with(Field::Compressed, flags & COMPRESSED != 0)
            .with(Field::Done, flags & DONE != 0)
            .with(Field::ValidMask, flags & VALID_MASK != 0);
        let mut values = self.words(instr, 0)?;
        values.resize(4, Source::Undefined { size: 1 });
        if intrinsic == Intrinsic::export_amd {
            self.emit_export(modifiers, &values);
        } else if self.code.generation == Generation::Rdna2 {
            return Err(Refusal::lowered_for("gfx1100 or gfx1201"));
        } else {
            let row = self.code.uniform(self.word(instr, 1)?);
            let operands = values.into_iter().map(Operand::from).chain([self.code.in_m0(row)]);
            self.code.emit_with(exp.with(self.for_generation(modifiers).with(Field::Row, 1)), [], operands);
        }
        Ok(())
    }

    /// Later generations enable whole registers, tell the coverage with `done`, and have no null target.
    fn for_generation(&self, mut export: Modifiers) -> Modifiers {
        if self.code.generation == Generation::Rdna2 {
            return export;
        }
        if export.immediate == NULL_TARGET as i32 {
            export.immediate = 0;
        }
        if export.has(Field::Compressed) {
            export[Field::Channels] = export[Field::Channels] >> 1 & 0b11;
        }
        export.with(Field::Compressed, 0).with(Field::ValidMask, 0)
    }

    pub(super) fn emit_export(&mut self, modifiers: Modifiers, values: &[Source]) {
        self.outputs.has_exported = true;
        self.emit_effect(exp.with(self.for_generation(modifiers)), None, values);
    }
}

/// Older releases have `wrmask` for them.
pub(super) fn enabled_channels(indices: &Indices) -> Result<u8, Refusal> {
    let enabled = match (indices.enabled_channels().optional()?, indices.wrmask().optional()?) {
        (None, Some(mask)) => mask.bits.into(),
        (_, None) => indices.enabled_channels().required()?,
        (Some(_), Some(mask)) => return Err(Refusal::index(Index::wrmask(mask))),
    };
    Ok(below(1 << 4, Index::enabled_channels, enabled)? as u8)
}
