//! ALU instructions against their signatures.

use super::{Checked, Checker, Problem, any_signature, differ};
use crate::ops::{AluOp, AluOperand, AluSignature, Kind, Release};
use crate::{Block, Code, Instr, Op, Place, Role, Shape, Src, SrcData, Swizzle, count};

const NARROWING_IS_UNSIGNED: Release = Release(26, 3);

impl Checker<'_> {
    /// A quick test that spares most instructions the full checks: a scalar ALU operation that fits its newest
    /// signature, and whose sources come from earlier in a block that dominates this one. Debug builds run both.
    #[inline]
    pub(super) fn is_plainly_valid(&self, instr: Instr, block: Block) -> bool {
        let (Op::Alu(op, _), Some(Shape { bits, components: 1 })) = (self.body.op(instr), self.body[instr].def) else {
            return false;
        };
        let (AluSignature { inputs, output, .. }, srcs) = (op.signature(), self.body.srcs(instr));
        // The size that all operands share which have none of their own.
        let mut common_bits = None;
        let mut fits = |operand: &AluOperand, bits: u8| {
            let expected = if operand.ty.bits == 0 { *common_bits.get_or_insert(bits) } else { operand.ty.bits };
            bits == expected && bits >= smallest_bits(operand) && operand.components <= 1
        };
        let has_own_rule = finds_highest_bit(*op) || unsigned_twin(*op).is_some();
        if has_own_rule || srcs.len() != inputs.len() || !fits(output, bits) {
            return false;
        }
        for (src, input) in srcs.zip(*inputs) {
            let SrcData { value, role: Role::Alu(swizzle) } = self.body[src] else { return false };
            let shape = self.shape(value);
            let reads_one_component = swizzle.lanes() == 1 && swizzle.get(0) < shape.components;
            let is_available =
                self.body.block_of(value).is_some_and(|home| home == block || self.flow.dominates(home, block));
            if !(reads_one_component && is_available && fits(input, shape.bits)) {
                return false;
            }
        }
        true
    }

    pub(super) fn check_alu(&self, instr: Instr) -> Checked {
        let has_source_count = |signature: &AluSignature| signature.inputs.len() == self.body.srcs(instr).len();
        let signatures = self.body.op(instr).alu_signatures();
        any_signature(signatures, has_source_count, |signature| self.check_alu_as(instr, signature))
    }

    fn check_alu_as(&self, instr: Instr, AluSignature { inputs, output, .. }: &AluSignature) -> Checked {
        let (op, built_in) = (self.body.op(instr).name(), self.body.op(instr).alu());
        self.expect_source_count(instr, inputs.len())?;
        // The first source of a known size among those that must agree.
        let mut pattern: Option<(Src, u8)> = None;
        for (src, input) in self.body.srcs(instr).zip(*inputs) {
            let bits = self.shape(self.body[src].value).bits;
            match pattern {
                _ if bits == 0 => {}
                _ if input.ty.bits != 0 => {
                    self.expect_source(src, Shape::new(input.ty.bits, 0), || format!("this source of `{op}` needs"))?
                }
                Some((first, expected)) if expected != bits => return Err(self.sizes_disagree(instr, first, src)),
                _ => pattern = pattern.or(Some((src, bits))),
            }
            let smallest = if built_in.is_some_and(finds_highest_bit) { 32 } else { smallest_bits(input) };
            if bits != 0 && bits < smallest {
                let message = format!(
                    "`{op}` needs a source of at least {smallest} bits, but {} is {bits}-bit",
                    self.name(self.body[src].value)
                );
                return Err(self.at_src(Code::BitSize, src, message));
            }
        }

        let result = self.body.shape(instr);
        let bits = if output.ty.bits == 0 { pattern.map_or(0, |(_, bits)| bits) } else { output.ty.bits };
        self.expect_result(instr, Shape::new(bits, output.components), || {
            format!(
                "`{op}` {}gives",
                if output.ty.bits == 0 && differ(bits, result.bits) { "of these sources " } else { "" }
            )
        })?;
        if let (Some(unsigned), Some((src, bits))) = (built_in.and_then(unsigned_twin), pattern)
            && bits > output.ty.bits
            && self.has_rules_of(NARROWING_IS_UNSIGNED)
        {
            let name = self.name(self.body[src].value);
            let message = format!("`{op}` cannot narrow the {bits}-bit {name}: that is `{unsigned}`");
            return Err(self.at_src(Code::BitSize, src, message));
        }
        if result.bits != 0 && result.bits < smallest_bits(output) {
            let message = format!("`{op}` gives a float, which cannot have {}", count(result.bits.into(), "bit"));
            return Err(Problem::new(Code::BitSize, Place::Size(self.func, instr), message));
        }
        self.body.srcs(instr).zip(*inputs).try_for_each(|(src, input)| {
            self.check_swizzle(src, if input.components == 0 { result.components } else { input.components })
        })
    }

    /// Blames the source that the result doesn't agree with.
    fn sizes_disagree(&self, instr: Instr, first: Src, second: Src) -> Problem {
        let [a, b] = [first, second].map(|src| self.body[src].value);
        let describe = |value| format!("{} is {}-bit", self.name(value), self.shape(value).bits);
        let message = format!("{} needs sources of one size: {}, {}", self.opcode(instr), describe(a), describe(b));
        let (blamed, other) = if self.shape(b).bits == self.body.shape(instr).bits { (first, b) } else { (second, a) };
        self.with_definition(self.at_src(Code::BitSize, blamed, message), other)
    }

    fn check_swizzle(&self, src: Src, lanes: u8) -> Checked {
        let operand = self.body.read_by(src);
        let components = self.shape(operand.value).components;
        if components == 0 {
            return Ok(());
        }
        let (name, opcode) = (|| self.name(operand.value), || self.opcode(self.body.user(src)));
        if let Some(component) = operand.swizzle.iter().find(|&component| component >= components) {
            let letter = Swizzle::splat(component, 1).letters(components);
            let message = format!("{} has {}, so it has no `.{letter}`", name(), count(components.into(), "component"));
            return Err(self.at_src(Code::Swizzle, src, message));
        }
        if !differ(lanes, operand.swizzle.lanes()) {
            return Ok(());
        }
        let reads = format!("{} reads {} here", opcode(), count(lanes.into(), "component"));
        Err(if operand.swizzle.is_whole(components) {
            self.at_src(
                Code::Components,
                src,
                format!("{reads}, but {} has {components} and no swizzle picks them", name()),
            )
        } else {
            let letters = operand.swizzle.letters(components);
            self.at_src(Code::Swizzle, src, format!("{reads}, but `.{letters}` picks {}", letters.len()))
        })
    }
}

fn finds_highest_bit(op: AluOp) -> bool {
    matches!(op, AluOp::ufind_msb | AluOp::ufind_msb_rev)
}

/// For a signed conversion that may narrow, the opcode that narrows in the same way.
fn unsigned_twin(op: AluOp) -> Option<AluOp> {
    match op {
        AluOp::i2i8 => Some(AluOp::u2u8),
        AluOp::i2i16 => Some(AluOp::u2u16),
        AluOp::i2i32 => Some(AluOp::u2u32),
        _ => None,
    }
}

fn smallest_bits(operand: &AluOperand) -> u8 {
    if operand.ty.kind == Kind::Float { 16 } else { 1 }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::Source;

    const SIZES: [&str; 7] = ["1", "8", "16", "32", "64", "16x2", "32x2"];
    const SWIZZLES: [&str; 7] = ["", "", "", ".x", ".y", ".z", ".xy"];
    const LINES_AN_OPCODE: usize = 150;

    /// Every opcode on sources of all kinds, in a text of the newest release, which has the most rules.
    fn assorted_instructions() -> String {
        let mut random = fastrand::Rng::with_seed(0);
        let mut text = String::from("impl main {\nblock b0:\n");
        for (number, size) in SIZES.iter().enumerate() {
            writeln!(text, "{size} %{number} = undefined").unwrap();
        }
        text += "32 %7 = @load_global (%4) (access=is-speculated)\n";
        let opcodes = AluOp::ALL.iter().flat_map(|op| std::iter::repeat_n(op, LINES_AN_OPCODE));
        for (op, number) in opcodes.zip(8..) {
            let usual = random.usize(..SIZES.len());
            let mut sources = Vec::new();
            for _ in 0..op.signature().inputs.len() + usize::from(random.u8(..10) == 0) {
                let value = if random.bool() { usual } else { random.usize(..SIZES.len()) };
                sources.push(format!("%{value}{}", random.choice(SWIZZLES).unwrap()));
            }
            writeln!(text, "{} %{number} = {op} {}", random.choice(SIZES).unwrap(), sources.join(", ")).unwrap();
        }
        text + "}\n"
    }

    #[test]
    fn what_is_plainly_valid_passes_the_full_check() {
        let (source, globals) = (Source::parse(&assorted_instructions()).unwrap(), Default::default());
        let (func, body) = source.shader().bodies().next().unwrap();
        let mut checker = Checker::new(source.shader(), &globals, func, body);
        assert!(checker.has_rules_of(NARROWING_IS_UNSIGNED));
        let mut plainly_valid = 0;
        for instr in body.instrs() {
            if checker.is_plainly_valid(instr, body.entry()) {
                assert_eq!(checker.check_alu(instr), Ok(()));
                plainly_valid += 1;
            }
            checker.trusted[super::super::bit(instr)] = body[instr].def;
        }
        assert!(plainly_valid > AluOp::ALL.len());
    }
}
