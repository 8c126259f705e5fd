//! Another size for a load, a constant or a phi, whose opcode doesn't settle it.

use nir_ir::{Code, Fix, Op, Place, Shape, Value};

use super::Faulty;

const USUAL_BITS: [u8; 5] = [32, 16, 64, 1, 8];
const USUAL_COMPONENTS: [u8; 4] = [1, 2, 3, 4];
/// A phi may have thousands.
const MOST_SOURCES: usize = 4;

impl Faulty<'_> {
    /// For the instruction and for each of its sources, the sizes that differ from its own in one respect. The sizes
    /// of the other operands come first.
    pub(super) fn other_sizes(&self, code: Code) -> Vec<Fix> {
        let body = self.function.body;
        let operands: Vec<Value> =
            std::iter::once(self.instr).chain(body.sources(self.instr).take(MOST_SOURCES)).collect();
        let near = operands.iter().map(|&value| body.shape(value)).filter(|shape| shape.is_known());
        let mut fixes = Vec::new();
        for &value in &operands {
            let is_free =
                matches!(body.op(value), Op::Const(_) | Op::Undef | Op::Phi | Op::Intrinsic(..) | Op::Opaque(_));
            let Some(old) = body[value].def.filter(|shape| is_free && shape.is_known()) else { continue };
            let Some(range) = self.shader.source.range(Place::Size(self.function.func, value)) else { continue };
            let mut shapes = Vec::new();
            if !matches!(code, Code::Components | Code::Swizzle | Code::WriteMask) {
                shapes.extend(near.clone().map(|shape| shape.bits).chain(USUAL_BITS).map(|bits| Shape { bits, ..old }));
            }
            if code != Code::BitSize {
                let counts = near.clone().map(|shape| shape.components).chain(USUAL_COMPONENTS);
                shapes.extend(counts.map(|components| Shape { components, ..old }));
            }
            for shape in shapes.into_iter().filter(|&shape| shape != old) {
                let text = if body.is_old_syntax() {
                    format!("vec{} {}", shape.components, shape.bits)
                } else {
                    shape.to_string()
                };
                let name = if value == self.instr { "the result".into() } else { body.value_name(value) };
                let fix = Fix { title: format!("Make {name} `{text}`"), range: range.clone(), text };
                fixes.extend((!fixes.contains(&fix)).then_some(fix));
            }
        }
        fixes
    }
}
