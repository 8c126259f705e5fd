//! Reading one channel of a fragment's attribute.
//!
//! RDNA2 interpolates straight from the data share. Later generations first load the attribute's three terms into three
//! lanes of each quad, active or not, and interpolate in the ALU.
//!
//! An `attribute` has its number as the immediate, its channel, and whether it is the high one of two halves.

use nir_backend::{Constraint, Operand, Source};
use nir_ir::Instr;

use super::Selector;
use crate::isa::Opcode::*;
use crate::isa::{Field, Generation, Modifiers, dpp};
use crate::machine::{Hardware, VGPR, WHOLE_WAVE};

impl Selector<'_> {
    /// The attribute at `weights`, as a float of 16 or 32 bits.
    pub(super) fn interpolate(&mut self, instr: Instr, attribute: Modifiers, weights: [Source; 2], bits: u8) -> Source {
        if self.code.generation == Generation::Rdna2 {
            return self.interpolate_from_data_share(attribute, weights, bits);
        }
        let (terms, high) = (self.load_terms(instr, attribute), attribute[Field::HighAttribute]);
        let [first, second] = if bits == 16 {
            [v_interp_p10_f16_f32, v_interp_p2_f16_f32]
        } else {
            [v_interp_p10_f32, v_interp_p2_f32_inreg]
        };
        let partial =
            self.code.fresh(Hardware::from(first).with(Field::OpSel, high * 0b101), &[terms, weights[0], terms]);
        self.code.fresh(Hardware::from(second).with(Field::OpSel, high), &[terms, weights[1], partial])
    }

    /// The whole word that one of the primitive's vertices has.
    pub(super) fn flat_input(&mut self, instr: Instr, attribute: Modifiers, vertex: u8) -> Source {
        if self.code.generation > Generation::Rdna2 {
            let terms = self.load_terms(instr, attribute);
            return self.code.fresh(v_mov_b32.with(Modifiers::dpp(dpp::quad([vertex.into(); 4]))), &[terms]);
        }
        let (m0, result) = (self.primitives_in_m0(), self.code.new_value(VGPR, 1));
        // The hardware numbers the vertices 1, 2, 0.
        let copy = v_interp_mov_f32.with(attribute.with(Field::HighAttribute, 0).with(Field::Vertex, (vertex + 2) % 3));
        self.code.emit_with(copy, [result.into()], [m0]);
        result.into()
    }

    fn primitives_in_m0(&mut self) -> Operand {
        let primitives = self.abi.primitive_mask(&mut self.code);
        self.code.in_m0(primitives)
    }

    fn interpolate_from_data_share(&mut self, attribute: Modifiers, [i, j]: [Source; 2], bits: u8) -> Source {
        let (m0, result, partial) =
            (self.primitives_in_m0(), self.code.new_value(VGPR, 1), self.code.new_value(VGPR, 1));
        if bits == 16 {
            self.code.emit_with(v_interp_p1ll_f16.with(attribute), [partial.into()], [i.into(), m0]);
            self.code.emit_with(v_interp_p2_f16.with(attribute), [result.into()], [j.into(), partial.into(), m0]);
        } else {
            self.code.emit_with(v_interp_p1_f32.with(attribute), [partial.into()], [i.into(), m0]);
            let in_place = result.constrained(Constraint::Tied(2));
            self.code.emit_with(v_interp_p2_f32.with(attribute), [in_place], [j.into(), m0, partial.into()]);
        }
        result.into()
    }

    fn load_terms(&mut self, instr: Instr, attribute: Modifiers) -> Source {
        let class = if self.runs_whole_quads(instr) { VGPR } else { WHOLE_WAVE };
        let (m0, terms) = (self.primitives_in_m0(), self.code.new_value(class, 1));
        self.code.emit_with(lds_param_load.with(attribute.with(Field::HighAttribute, 0)), [terms.into()], [m0]);
        terms.into()
    }
}
