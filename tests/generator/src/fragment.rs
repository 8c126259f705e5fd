//! What only a fragment shader has: inputs, derivatives, a texture, helpers, discards and colours.

use crate::writer::{Value, Writer};

impl Writer {
    /// Its first colour is exact. The second has what is interpolated and sampled, and so is open to rounding.
    pub(crate) fn fragment_main(mut self) -> String {
        let zero = self.constant(32, &[0]);
        let flat = format!(
            "@load_input ({zero}) (base=0, range=1, component=0, dest_type=uint32, io location=VARYING_SLOT_VAR0 slots=1)"
        );
        let (flat, position) = (self.define(32, 4, flat), self.define(32, 4, "@load_frag_coord"));
        let pixel = self.define(32, 2, format!("f2u32 {position}.xy"));
        self.scope.extend([flat, pixel]);
        let early = self.sampled(zero);
        let summary = self.function_body(zero, 8);
        let late = if self.is_converged() { self.sampled(zero) } else { early };
        let sum = self.define(32, 4, format!("fadd {early}, {late}"));
        for (target, (colour, mask, ty)) in [(summary, "x", "uint32"), (sum, "xyzw", "float32")].into_iter().enumerate()
        {
            self.line(format!(
                "@store_output ({colour}, {zero}) (base={target}, range=1, wrmask={mask}, component=0, src_type={ty}, \
                 io location=FRAG_RESULT_DATA{target} slots=1)"
            ));
        }
        self.finish()
    }

    /// A texel at an interpolated input, with an implicit level.
    fn sampled(&mut self, zero: Value) -> Value {
        let point = self.pick(&["pixel", "pixel", "centroid"]);
        let weights = self.define(32, 2, format!("@load_barycentric_{point} (interp_mode=INTERP_MODE_SMOOTH)"));
        let indices = "base=1, component=0, dest_type=float32, io location=VARYING_SLOT_VAR1 slots=1";
        let coordinates = self.define(32, 2, format!("@load_interpolated_input ({weights}, {zero}) ({indices})"));
        self.define(32, 4, format!("(float32)tex {coordinates} (coord), 0 (texture), 0 (sampler), 2D"))
    }

    /// A scalar that depends on the other fragments of the quad, or on being a helper.
    pub(crate) fn across_quad(&mut self, bits: u8) -> Value {
        if !self.is_converged() || self.one_in(4) {
            let is_helper = self.define(1, 1, "@is_helper_invocation");
            return self.define(bits, 1, format!("b2i{bits} {is_helper}"));
        }
        let (byte, direction) = (self.masked(255), self.pick(&['x', 'y']));
        let float = self.define(32, 1, format!("u2f32 {byte}"));
        let derivative = self.define(32, 1, format!("@dd{direction}_fine ({float})"));
        let whole = self.define(32, 1, format!("f2i32 {derivative}"));
        self.resized(whole, bits)
    }

    /// Few fragments meet its condition, so that most still show their colour.
    pub(crate) fn discard(&mut self) {
        let (few_bits, rare) = (self.masked(15), self.constant(32, &[5]));
        let condition = self.define(1, 1, format!("ieq {few_bits}, {rare}"));
        let op = self.pick(&["demote_if", "demote_if", "terminate_if"]);
        self.may_have_lost_lanes |= op == "terminate_if";
        self.line(format!("@{op} ({condition})"));
    }
}
