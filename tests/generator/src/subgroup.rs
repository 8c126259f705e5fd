//! Random subgroup operations. None reads a lane that may be inactive.

use crate::writer::{Value, Writer};

const REDUCTIONS: [&str; 9] = ["iadd", "iadd", "imul", "iand", "ior", "ixor", "imin", "umin", "umax"];
const QUAD_SWAPS: [&str; 3] = ["horizontal", "vertical", "diagonal"];

impl Writer {
    /// A scalar that depends on the other lanes of a subgroup of that size.
    pub(crate) fn across_lanes(&mut self, bits: u8, lanes: u32) -> Value {
        let (value, reduction) = (self.operand(bits, 1), self.pick(&REDUCTIONS));
        let text = match self.rng.u32(..if self.is_converged() { 14 } else { 9 }) {
            0 | 1 => {
                let cluster = self.pick(&[0, 0, 2, 4, 8, 16, 32]);
                format!("@reduce ({value}) (reduction_op={reduction}, cluster_size={cluster})")
            }
            2 => format!("@inclusive_scan ({value}) (reduction_op={reduction})"),
            3 => format!("@exclusive_scan ({value}) (reduction_op={reduction})"),
            4 => format!("@read_first_invocation ({value})"),
            5 => {
                let (op, first) = (self.pick(&["read_invocation", "shuffle"]), self.define(32, 1, "@first_invocation"));
                format!("@{op} ({value}, {first})")
            }
            6 | 7 => format!("bcsel {}, {value}, {}", self.vote(value), self.operand(bits, 1)),
            8 => return self.ballot(bits, lanes),
            9 | 10 => format!("@shuffle ({value}, {})", self.masked(u64::from(lanes - 1))),
            11 => {
                let mask = self.rng.u64(..u64::from(lanes));
                format!("@shuffle_xor ({value}, {})", self.constant(32, &[mask]))
            }
            12 => format!("@quad_swap_{} ({value})", self.pick(&QUAD_SWAPS)),
            _ => {
                let position = self.rng.u64(..4);
                format!("@quad_broadcast ({value}, {})", self.constant(32, &[position]))
            }
        };
        self.define(bits, 1, text)
    }

    fn vote(&mut self, value: Value) -> Value {
        let text = match self.rng.u32(..4) {
            0 => "@elect".into(),
            1 => format!("@vote_ieq ({value})"),
            _ => format!("@vote_{} ({})", self.pick(&["any", "all"]), self.condition(1)),
        };
        self.define(1, 1, text)
    }

    /// A ballot or its count, at that size.
    fn ballot(&mut self, bits: u8, lanes: u32) -> Value {
        let condition = self.condition(1);
        let mut ballot = self.define(lanes as u8, 1, format!("@ballot ({condition})"));
        if self.rng.bool() {
            ballot = self.define(32, 1, format!("bit_count {ballot}"));
        }
        self.resized(ballot, bits)
    }
}
