//! The two colours of a dual-source blend, after RDNA2.
//!
//! A pair of lanes works together: one export has both colours of the even pixel, and the other those of the odd one.

use nir_backend::Source;
use nir_ir::{Indices, Instr};

use super::Selector;
use super::exports::enabled_channels;
use super::refusal::Refusal;
use crate::builder::Sources;
use crate::isa::Opcode::{exp, v_cndmask_b32};
use crate::isa::export::DUAL_SOURCES;
use crate::isa::{Field, Generation, Modifiers};
use crate::machine::OFF;

const EVEN_LANES: u64 = u64::MAX / 3;
const NEIGHBOURS: [i32; 4] = [1, 0, 3, 2];

impl Selector<'_> {
    pub(super) fn export_dual_source(&mut self, instr: Instr, indices: &Indices) -> Result<(), Refusal> {
        if self.code.generation == Generation::Rdna2 {
            return Err(Refusal::lowered_for("gfx1100 or gfx1201"));
        }
        let (enabled, colors) = (enabled_channels(indices)?, [self.words(instr, 0)?, self.words(instr, 1)?]);
        let channel =
            |color: &Sources, index: u8| color.get(usize::from(index)).copied().filter(|_| enabled >> index & 1 == 1);
        self.export_both_colors(colors.map(|color| [0, 1, 2, 3].map(|index| channel(&color, index).unwrap_or(OFF))));
        Ok(())
    }

    /// The shader's last exports. A channel that only one colour has is undefined in the other.
    pub(super) fn export_both_colors(&mut self, colors: [[Source; 4]; 2]) {
        let or_undefined = |value| if value == OFF { Source::Undefined { size: 1 } } else { value };
        let channels =
            [0, 1, 2, 3].map(|index| Some(colors.map(|color| color[index])).filter(|&both| both != [OFF; 2]));
        let words: Sources = channels.into_iter().flatten().flatten().map(or_undefined).collect();
        let interleaved: Vec<_> = self.code.in_all_lanes(&words, |code, words| {
            let even = code.mask_constant(EVEN_LANES);
            let interleave = |colors: &[Source]| {
                let [first, second] = [0, 1].map(|color| code.permute_quads(colors[color], NEIGHBOURS));
                [[second, colors[0], even], [colors[1], first, even]].map(|choice| code.fresh(v_cndmask_b32, &choice))
            };
            words.chunks(2).map(interleave).collect()
        });
        let enabled = channels.iter().rfold(0, |mask, channel| mask << 1 | u8::from(channel.is_some()));
        for (pixel, target) in DUAL_SOURCES.into_iter().enumerate() {
            let mut values = interleaved.iter().map(|both| both[pixel]);
            let values = channels.map(|channel| channel.and_then(|_| values.next()).unwrap_or(OFF));
            let modifiers = Modifiers::immediate(target as i32).with(Field::Channels, enabled);
            self.emit_effect(exp.with(modifiers.with(Field::Done, pixel == 1)), None, &values);
        }
        self.outputs.has_exported = true;
    }
}
