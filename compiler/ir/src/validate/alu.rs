//! ALU instructions against their signatures.

use super::{Checked, Checker, Problem, any_signature, differ};
use crate::ops::{AluOp, AluOperand, AluSignature, Kind, Release};
use crate::{Block, Code, Instr, Op, Place, Role, Shape, Src, SrcData, Swizzle, count};

const NARROWING_IS_UNSIGNED: Release = Release(26, 3);

impl Checker<'_> {
    /// A quick test that spares most instructions the full checks: an ALU operation whose scalar sources have the sizes
    /// of its newest signature, and come from earlier in a block that dominates this one. Debug builds run both.
    #[inline]
    pub(super) fn is_plainly_valid(&self, instr: Instr, block: Block) -> bool {
        let (Op::Alu(op, _), Some(Shape { bits: bits @ 16.., components: 1 })) =
            (self.body.op(instr), self.body[instr].def)
        else {
            return false;
        };
        let (AluSignature { inputs, output, .. }, srcs) = (op.signature(), self.body.srcs(instr));
        let size = |operand: &AluOperand| {
            Shape::new(if operand.ty.bits == 0 { bits } else { operand.ty.bits }, operand.components.max(1))
        };
        let fits = |(src, input): (Src, &AluOperand)| {
            let SrcData { value, role } = self.body[src];
            let is_available =
                self.body.block_of(value).is_some_and(|home| home == block || self.flow.dominates(home, block));
            role == Role::Alu(Swizzle::identity(1))
                && self.shape(value) == size(input)
                && input.components <= 1
                && is_available
        };
        size(output) == Shape::scalar(bits)
            && srcs.len() == inputs.len()
            && !finds_highest_bit(*op)
            && srcs.zip(*inputs).all(fits)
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
