//! A fragment shader's inputs on hardware: three terms, and the plane that they span.

use nir_ir::ops::AluType;
use nir_ir::{Stage, float};

use super::state::{Name, Trial};
use crate::equiv::freedom::Freedom;
use crate::equiv::hardware::{Attribute, QUAD};
use crate::equiv::varyings::Varying;
use crate::interpreter::Site;
use crate::{alu, fingerprint};

impl Trial<'_, '_> {
    /// `P0`, `P10` and `P20`. `ty` is that of the first, or of its halves.
    pub(super) fn parameters(&mut self, site: Site<'_>, attribute: Attribute, component: u8, ty: AluType) -> [u32; 3] {
        let owner = if self.hardware().uniformity.has_one_primitive { 0 } else { site.thread - site.thread % QUAD };
        ["P0", "P10", "P20"].map(|term| {
            let text = || match attribute {
                Attribute::Base(base) => format!("{term} of component {component} of attribute {base}"),
                Attribute::Location(location) => format!("{term} of component {component} of location {location}"),
            };
            let name = Name(fingerprint::of((attribute, component, term)), &text);
            self.with_ordinary_floats(term != "P0", |trial| {
                if ty.bits == 16 {
                    trial.inputs.make_halves(fingerprint::of((name.0, owner)), ty);
                }
                trial.input_of(Some(owner), site, name, AluType { bits: 32, ..ty }) as u32
            })
        })
    }

    /// A fragment shader's input variable, which has no number yet.
    pub(super) fn interpolated_variable(&mut self, site: Site<'_>, input: Varying, ty: AluType) -> Option<u64> {
        self.subject.hardware.filter(|_| self.stage == Some(Stage::Fragment))?;
        let (location, component) = input.slot.place();
        let terms = self.parameters(site, Attribute::Location(location?), component, ty).map(u64::from);
        Some(self.interpolate(terms, input.barycentrics, ty.bits))
    }

    /// `P0 + i P10 + j P20` in two fused steps, or with no weights just `P0`.
    pub(super) fn interpolate(&mut self, terms: [u64; 3], weights: Option<[u64; 2]>, bits: u8) -> u64 {
        let Some(weights) = weights else { return alu::truncate(terms[0], bits) };
        let [start, along_i, along_j] = terms.map(|term| float::to_f64(bits, alu::truncate(term, bits)) as f32);
        let [i, j] = weights.map(|weight| f32::from_bits(weight as u32));
        let value = f64::from(along_j.mul_add(j, along_i.mul_add(i, start)));
        let largest = [start, along_i * i, along_j * j].into_iter().fold(0.0, |largest, it| it.abs().max(largest));
        match value {
            _ if (value as f32).is_normal() => {
                float::from_f64(bits, self.choice.interpolated(value, largest.into(), bits))
            }
            0.0 => float::from_f64(bits, self.choice.either_zero(value)),
            _ if self.choice.freedom == Some(Freedom::Undefined) => alu::truncate(self.choice.undefined(), bits),
            _ => float::from_f64(bits, value),
        }
    }
}
