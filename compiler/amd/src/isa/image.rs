//! The addresses of an image instruction: how many words they take, and how an encoding groups them.

use smallvec::{SmallVec, smallvec};

use super::{Field, Format, Generation, Instruction, Opcode, Operand, Trait};

/// By [`Field::Dimension`]: the name, the coordinates, and how many of those have gradients.
pub(crate) const DIMENSIONS: [(&str, u8, u8); 8] = [
    ("1D", 1, 1),
    ("2D", 2, 2),
    ("3D", 3, 3),
    ("CUBE", 3, 2),
    ("1D_ARRAY", 2, 1),
    ("2D_ARRAY", 3, 2),
    ("2D_MSAA", 3, 2),
    ("2D_MSAA_ARRAY", 4, 2),
];

impl Instruction {
    /// Each word of an image instruction's address.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = Operand> {
        let groups = self.sources.iter().skip(Self::IMAGE_ADDRESS);
        groups.flat_map(|group| group.registers()).map(|register| Operand::Vector(register as u8, 1))
    }

    /// The registers of each address operand, if the addresses are `scattered` and otherwise.
    pub(crate) fn address_groups(&self, scattered: bool) -> SmallVec<[u8; 12]> {
        let slots = match (self.generation, self.opcode.encoding(self.generation)) {
            _ if !scattered => 1,
            (Generation::Rdna2, _) => u8::MAX,
            _ if self.opcode.has(Trait::Rays) => return self.ray_parts(),
            (_, Some((Format::Vsample, _))) => 4,
            _ => 5,
        };
        // The last slot starts a tuple with all that is left.
        let words = self.address_words();
        let singles = words.min(slots) - 1;
        std::iter::repeat_n(1, singles.into()).chain([words - singles]).collect()
    }

    fn address_words(&self) -> u8 {
        if self.opcode.has(Trait::Rays) {
            return self.ray_parts().iter().sum();
        }
        let has = |fact| u8::from(self.opcode.has(fact));
        let (_, coordinates, axes) = DIMENSIONS[usize::from(self.modifiers[Field::Dimension])];
        let coordinates = if self.opcode == Opcode::image_get_resinfo { 0 } else { coordinates };
        let body = (coordinates + has(Trait::Lod) + has(Trait::LodClamp)).div_ceil(1 + self.modifiers[Field::A16]);
        let gradients = 2 * has(Trait::Gradients) * axes.div_ceil(1 + has(Trait::HalfGradients));
        has(Trait::Offset) + has(Trait::Bias) + has(Trait::Compares) + gradients + body
    }

    /// The node, the extent, the origin, the direction, and then its inverse or the nodes to test.
    fn ray_parts(&self) -> SmallVec<[u8; 12]> {
        let node = if self.opcode == Opcode::image_bvh_intersect_ray { 1 } else { 2 };
        match self.opcode {
            Opcode::image_bvh8_intersect_ray => smallvec![node, 2, 3, 3, 1],
            Opcode::image_bvh_dual_intersect_ray => smallvec![node, 2, 3, 3, 2],
            _ if self.modifiers.has(Field::A16) => smallvec![node, 1, 3, 3],
            _ => smallvec![node, 1, 3, 3, 3],
        }
    }
}
