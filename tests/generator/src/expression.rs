//! Random values. Each is defined for all inputs.

use crate::writer::{Value, Writer};
use crate::{BUFFER_BYTES, Features};

/// Bit sizes and component counts, the common ones repeated.
const BIT_SIZES: [u8; 8] = [32, 32, 32, 32, 32, 16, 64, 8];
const COMPONENTS: [u8; 7] = [1, 1, 1, 1, 2, 3, 4];
const ARITHMETIC: [&str; 12] =
    ["iadd", "iadd", "isub", "imul", "iand", "ior", "ixor", "ixor", "imin", "imax", "umin", "umax"];
const COMPARISONS: [&str; 6] = ["ieq", "ine", "ilt", "ige", "ult", "uge"];

impl Writer {
    pub(crate) fn shape(&mut self) -> (u8, u8) {
        (self.pick(&BIT_SIZES), self.pick(&COMPONENTS))
    }

    pub(crate) fn constant(&mut self, bits: u8, components: &[u64]) -> Value {
        let digits = usize::from(bits / 4);
        let literal = |component: &u64| format!("0x{:0digits$x}", component & u64::MAX >> (64 - bits));
        let literals: Vec<_> = components.iter().map(literal).collect();
        self.define(bits, components.len() as u8, format!("load_const ({})", literals.join(", ")))
    }

    /// `op value, constant`.
    pub(crate) fn with_constant(&mut self, op: &str, value: Value, constant: u64) -> Value {
        let constant = self.constant(value.bits, &vec![constant; value.components.into()]);
        self.define(value.bits, value.components, format!("{op} {value}, {constant}"))
    }

    /// A value of this shape, made from those in scope.
    pub(crate) fn operand(&mut self, bits: u8, components: u8) -> Value {
        if self.scope.is_empty() || self.one_in(5) {
            let random = self.rng.u64(..);
            let choices = [0, 1, 2, 3, 7, 8, 16, 255, u64::MAX, 1 << (bits - 1), random, random >> 57];
            let picked: Vec<_> = (0..components).map(|_| self.pick(&choices)).collect();
            return self.constant(bits, &picked);
        }
        // The later of two draws, so that values build on each other.
        let count = self.scope.len();
        let mut value = self.scope[self.rng.usize(..count).max(self.rng.usize(..count))];
        if value.components != components || self.one_in(8) {
            let letters: String =
                (0..components).map(|_| self.pick(&['x', 'y', 'z', 'w'][..value.components.into()])).collect();
            value = self.define(value.bits, components, format!("mov {value}.{letters}"));
        }
        self.resized(value, bits)
    }

    pub(crate) fn resized(&mut self, value: Value, bits: u8) -> Value {
        if value.bits == bits {
            return value;
        }
        let conversion = self.pick(&["u2u", "i2i"]);
        self.define(bits, value.components, format!("{conversion}{bits} {value}"))
    }

    /// A small positive number.
    pub(crate) fn divisor(&mut self, bits: u8, components: u8) -> Value {
        let any = self.operand(bits, components);
        let small = self.with_constant("iand", any, 63);
        self.with_constant("iadd", small, 1)
    }

    /// A 32-bit scalar with no bits outside `mask`.
    pub(crate) fn masked(&mut self, mask: u64) -> Value {
        let value = self.operand(32, 1);
        self.with_constant("iand", value, mask)
    }

    pub(crate) fn condition(&mut self, components: u8) -> Value {
        let (op, bits) = (self.pick(&COMPARISONS), self.shape().0);
        let [a, b] = [(); 2].map(|()| {
            let value = self.operand(bits, components);
            if matches!(op, "ieq" | "ine") { self.with_constant("iand", value, 1) } else { value }
        });
        let comparison = self.define(1, components, format!("{op} {a}, {b}"));
        match self.rng.u32(..8) {
            0 => self.define(1, components, format!("inot {comparison}")),
            1 => {
                let (op, other) = (self.pick(&["iand", "ior", "ixor"]), self.condition(components));
                self.define(1, components, format!("{op} {comparison}, {other}"))
            }
            _ => comparison,
        }
    }

    pub(crate) fn expression(&mut self, bits: u8, components: u8) -> Value {
        match self.features {
            Features { lanes: Some(lanes), .. } if components == 1 && self.rng.bool() => self.across_lanes(bits, lanes),
            Features { fragment: true, .. } if components == 1 && self.rng.bool() => self.across_quad(bits),
            Features { sized: true, .. } if self.rng.bool() => self.sized_expression(bits, components),
            _ => self.plain_expression(bits, components),
        }
    }

    fn plain_expression(&mut self, bits: u8, components: u8) -> Value {
        let a = self.operand(bits, components);
        let text = match self.rng.u32(..16) {
            0 => format!("{} {a}", self.pick(&["inot", "ineg", "iabs"])),
            1 | 2 => format!("{} {a}, {}", self.pick(&["ishl", "ishr", "ushr"]), self.operand(32, components)),
            3 => format!("bcsel {}, {a}, {}", self.condition(components), self.operand(bits, components)),
            4 => format!("b2i{bits} {}", self.condition(components)),
            5 if components > 1 => {
                let scalars: Vec<_> = (0..components).map(|_| self.operand(bits, 1).to_string()).collect();
                format!("vec{components} {}", scalars.join(", "))
            }
            6 if bits == 32 => {
                let divisor = self.divisor(bits, components);
                format!("{} {a}, {divisor}", self.pick(&["udiv", "umod", "idiv", "irem", "imod"]))
            }
            7 if bits == 32 => {
                format!("{} {a}", self.pick(&["bit_count", "ufind_msb", "find_lsb", "bitfield_reverse"]))
            }
            8 if bits == 32 => format!("f2i32 {}", self.exact_float(components)),
            9 | 10 if bits == 32 => {
                let (buffer, offset) = (self.constant(32, &[0]), self.masked(u64::from(BUFFER_BYTES / 2 - 4)));
                format!("@load_ssbo ({buffer}, {offset}) (access=readonly, align_mul=4, align_offset=0)")
            }
            _ => format!("{} {a}, {}", self.pick(&ARITHMETIC), self.operand(bits, components)),
        };
        self.define(bits, components, text)
    }

    /// Arithmetic on floats that are small whole numbers, so that no rewrite can change how it rounds.
    fn exact_float(&mut self, components: u8) -> Value {
        let [a, b, c] = [(); 3].map(|()| {
            let any = self.operand(32, components);
            let byte = self.with_constant("iand", any, 255);
            let float = self.define(32, components, format!("u2f32 {byte}"));
            let op = self.pick(&["mov", "mov", "fneg", "fabs", "ffloor"]);
            self.define(32, components, format!("{op} {float}"))
        });
        let (first, second) = (self.pick(&["fadd", "fmul", "fmin"]), self.pick(&["fadd", "fmul", "fmax"]));
        let partial = self.define(32, components, format!("{first} {a}, {b}"));
        self.define(32, components, format!("{second} {partial}, {c}"))
    }
}
