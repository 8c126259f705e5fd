//! Random arithmetic and memory accesses at 8, 16 and 64 bits, which a back end widens, packs or splits.

use crate::BUFFER_BYTES;
use crate::writer::{Value, Writer};

const SATURATING_AND_HIGH: [&str; 6] = ["iadd_sat", "uadd_sat", "isub_sat", "usub_sat", "imul_high", "umul_high"];

impl Writer {
    pub(crate) fn sized_expression(&mut self, bits: u8, components: u8) -> Value {
        let a = self.operand(bits, components);
        let text = match self.rng.u32(..8) {
            0 | 1 => format!("{} {a}, {}", self.pick(&SATURATING_AND_HIGH), self.operand(bits, components)),
            2 => format!("{} {a}, {}", self.pick(&["udiv", "umod", "idiv", "irem"]), self.divisor(bits, components)),
            3 => {
                let op = self.pick(&["bit_count", "find_lsb", if bits >= 32 { "ufind_msb" } else { "bit_count" }]);
                let found = self.define(32, components, format!("{op} {a}"));
                return self.resized(found, bits);
            }
            4 if bits >= 32 => {
                let half = bits / 2;
                format!(
                    "pack_{bits}_2x{half}_split {}, {}",
                    self.operand(half, components),
                    self.operand(half, components)
                )
            }
            4 if bits == 16 => {
                format!("unpack_32_2x16_split_{} {}", self.pick(&['x', 'y']), self.operand(32, components))
            }
            5 => {
                let alignment = u32::from(bits / 8);
                let (buffer, offset) = (self.constant(32, &[0]), self.masked((BUFFER_BYTES / 2 - alignment).into()));
                format!("@load_ssbo ({buffer}, {offset}) (access=readonly, align_mul={alignment}, align_offset=0)")
            }
            _ => return self.through_floats(bits, components),
        };
        self.define(bits, components, text)
    }

    /// Small whole numbers as floats of any sizes, so that even halves hold them exactly.
    fn through_floats(&mut self, bits: u8, components: u8) -> Value {
        let sizes: &[u8] = if self.features.doubles { &[16, 32, 64] } else { &[16, 16, 32] };
        let (size, other_size) = (self.pick(sizes), self.pick(sizes));
        let [a, b, c] = [(); 3].map(|()| {
            let source_bits = self.shape().0;
            let any = self.operand(source_bits, components);
            let small = self.with_constant("iand", any, 7);
            let conversion = self.pick(&["u2f", "i2f"]);
            let float = self.define(size, components, format!("{conversion}{size} {small}"));
            let op = self.pick(&["mov", "mov", "fneg", "fabs", "fsat", "ftrunc"]);
            self.define(size, components, format!("{op} {float}"))
        });
        let text = match self.rng.u32(..4) {
            0 => format!("ffma {a}, {b}, {c}"),
            1 => {
                let op = self.pick(&["flt", "fge", "feq", "fneu"]);
                format!("bcsel {}, {b}, {c}", self.define(1, components, format!("{op} {a}, {b}")))
            }
            _ => {
                let (first, second) = (self.pick(&["fadd", "fmul", "fmin"]), self.pick(&["fadd", "fmul", "fmax"]));
                format!("{second} {}, {c}", self.define(size, components, format!("{first} {a}, {b}")))
            }
        };
        let mut float = self.define(size, components, text);
        if other_size != size {
            float = self.define(other_size, components, format!("f2f{other_size} {float}"));
        }
        let whole_bits = bits.max(16);
        let whole = self.define(whole_bits, components, format!("f2i{whole_bits} {float}"));
        self.resized(whole, bits)
    }
}
