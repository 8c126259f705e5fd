//! Sets of registers, for waits, hazards and scheduling.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use super::{EXEC, Instruction, NULL, Operand, SCC, VCC, Wave};

/// The scalar file, then the two halves of the vector file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers([u128; 3]);

impl Registers {
    pub(crate) const NONE: Self = Self([0; 3]);
    pub(crate) const VECTORS: Self = Self([0, u128::MAX, u128::MAX]);
    /// The SGPRs that go by a number.
    pub(crate) const NUMBERED: Self = Self::scalars(0, VCC);
    pub(crate) const VCC: Self = Self::scalars(VCC, 2);
    pub(crate) const EXEC: Self = Self::scalars(EXEC, 2);
    /// It takes the place of `null`, which holds nothing. Only [`Self::with_scc`] gives it.
    pub(crate) const SCC: Self = Self::scalars(NULL, 1);

    pub(crate) const fn scalars(first: u8, count: u8) -> Self {
        Self([((1 << count) - 1) << first, 0, 0])
    }

    pub(crate) fn of(operands: &[Operand]) -> Self {
        let mut set = Self::NONE;
        for operand in operands {
            match *operand {
                Operand::Scalar(first @ ..128, count) if first != NULL => set |= Self::scalars(first, count),
                Operand::Vector(first, count) => {
                    let (bits, half, shift) = ((1u128 << count) - 1, usize::from(first / 128), first % 128);
                    set.0[1 + half] |= bits << shift;
                    set.0[2] |= if half == 0 { bits >> 1 >> (127 - shift) } else { 0 };
                }
                _ => {}
            }
        }
        set
    }

    pub(crate) fn with_scc(operands: &[Operand]) -> Self {
        Self::of(operands) | if operands.contains(&Operand::Scalar(SCC, 1)) { Self::SCC } else { Self::NONE }
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] | self.0[2] & other.0[2] != 0
    }

    /// With the other register of each aligned scalar pair.
    pub(crate) fn in_pairs(self) -> Self {
        const EVEN: u128 = u128::MAX / 3;
        let even = (self.0[0] | self.0[0] >> 1) & EVEN;
        Self([even | even << 1, 0, 0])
    }

    pub(crate) fn first(self) -> Option<Operand> {
        let lowest = |part: usize| (self.0[part] != 0).then(|| self.0[part].trailing_zeros() as u8);
        let vector = || lowest(1).or_else(|| Some(128 + lowest(2)?)).map(|register| Operand::Vector(register, 1));
        lowest(0).map(|register| Operand::Scalar(register, 1)).or_else(vector)
    }
}

impl BitAnd for Registers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1], self.0[2] & other.0[2]])
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Not for Registers {
    type Output = Self;

    fn not(self) -> Self {
        Self([!self.0[0], !self.0[1], !self.0[2]])
    }
}

/// An instruction with the registers that it touches, leaving out what it reads without naming it.
pub(crate) struct Access<'a> {
    pub instruction: &'a Instruction,
    pub reads: Registers,
    pub writes: Registers,
}

impl<'a> Access<'a> {
    pub(crate) fn of(instruction: &'a Instruction) -> Self {
        let (reads, writes) = (Registers::of(&instruction.named_reads()), Registers::of(&instruction.writes()));
        Self { instruction, reads, writes }
    }

    /// With exec, SCC and whatever else it does not name.
    pub(crate) fn complete(instruction: &'a Instruction, wave: Wave) -> Self {
        let (reads, writes) = (instruction.reads(wave), instruction.writes());
        Self { instruction, reads: Registers::with_scc(&reads), writes: Registers::with_scc(&writes) }
    }
}
