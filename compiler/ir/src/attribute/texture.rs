//! What follows the sources of a texture instruction: `0 (texture), sparse, 2D`.

use smol_str::{SmolStr, format_smolstr};

use super::{Attribute, AttributeError, parse_number};

words! {
    /// The shape of a texture or an image.
    SamplerDim "a dimension" {
        D1 "1D" "A row of texels."
        D2 "2D" "A plane of texels."
        D3 "3D" "A volume of texels."
        Cube "Cube" "Six faces."
        Rect "Rect" "A plane with coordinates that are not normalized."
        Buffer "Buf" "A texel buffer."
        External "External" "A plane from outside the API, perhaps in YUV."
        ExternalYuv "External-2D-Y2Y" "Such a plane, sampled without conversion from YUV."
        Multisampled "2D-MSAA" "A multisampled plane."
        Subpass "Subpass" "An input attachment."
        SubpassMultisampled "Subpass-MSAA" "A multisampled input attachment."
    }
}

impl SamplerDim {
    /// The components of a texture coordinate, without the layer. On a cube that is a direction.
    pub fn coordinates(self) -> u8 {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D3 | Self::Cube => 3,
            _ => 2,
        }
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Multisampled | Self::SubpassMultisampled)
    }
}

flags! {
    /// The attributes of a texture instruction that have no value.
    TexFlags "a texture flag", none "" {
        IMPLICIT_LOD = 0, "implicit lod" "A gather takes its level from the coordinate's derivatives."
        INPUT_ATTACHMENT = 1, "input attachment" "The texture index numbers an input attachment."
        INPUT_ATTACHMENT_DEPTH = 2, "input attachment depth" "It reads the depth attachment."
        INPUT_ATTACHMENT_STENCIL = 3, "input attachment stencil" "It reads the stencil attachment."
        TEXTURE_NON_UNIFORM = 4, "texture non-uniform" "The texture may differ within a subgroup."
        TEXTURE_2_NON_UNIFORM = 5, "texture 2 non-uniform" "The second texture may."
        SAMPLER_NON_UNIFORM = 6, "sampler non-uniform" "The sampler may differ within a subgroup."
        SAMPLER_2_NON_UNIFORM = 7, "sampler 2 non-uniform" "The second sampler may."
        SPARSE = 8, "sparse" "The result ends with a residency code."
        SKIP_HELPERS = 9, "skip_helpers" "Helper invocations need not perform it."
    }
}

impl TexFlags {
    /// The flags that a consumer may ignore.
    pub const HINTS: Self = Self::SKIP_HELPERS;
    pub const NON_UNIFORM: Self = Self::TEXTURE_NON_UNIFORM
        .union(Self::TEXTURE_2_NON_UNIFORM)
        .union(Self::SAMPLER_NON_UNIFORM)
        .union(Self::SAMPLER_2_NON_UNIFORM);
    const ATTACHMENTS: Self =
        Self::INPUT_ATTACHMENT.union(Self::INPUT_ATTACHMENT_DEPTH).union(Self::INPUT_ATTACHMENT_STENCIL);

    /// Refuses the flags that are neither hints nor `handled`.
    pub fn account(self, handled: Self) -> Result<(), AttributeError> {
        match (self - Self::HINTS - handled).words().first() {
            Some(&word) => Err(AttributeError::Unsupported(word.into())),
            None => Ok(()),
        }
    }
}

/// A consumer takes this apart with a pattern that has no `..`, so that it cannot miss a new field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TexAttributes {
    /// Releases before 26.0 don't print it.
    pub dim: Option<SamplerDim>,
    pub gather_component: Option<u8>,
    /// An offset in texels for each of a gather's four results.
    pub gather_offsets: Option<[[i8; 2]; 4]>,
    pub texture_index: Option<u32>,
    pub texture_array_size: Option<u32>,
    pub sampler_index: Option<u32>,
    pub second_sampler_index: Option<u32>,
    /// The driver defines them.
    pub backend_flags: u32,
    pub flags: TexFlags,
}

const GATHER_COMPONENT: &str = "gather_component";
const OFFSETS: &str = "offsets";
const TEXTURE: &str = "texture";
const TEXTURE_ARRAY_SIZE: &str = "texture array size";
const SAMPLER: &str = "sampler";
const SECOND_SAMPLER: &str = "sampler_2";
const BACKEND_FLAGS: &str = "backend_flags=";

impl TexAttributes {
    /// Takes in one attribute. `None` if it is not understood, or contradicts an earlier one.
    pub(crate) fn add(&mut self, text: &str) -> Option<()> {
        fn set<T>(field: &mut Option<T>, value: T) -> Option<()> {
            field.replace(value).is_none().then_some(())
        }
        if let Some((value, label)) = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            let value = value.trim_end();
            return match label {
                GATHER_COMPONENT => set(&mut self.gather_component, parse_number(value).filter(|&it| it < 4)?),
                OFFSETS => set(&mut self.gather_offsets, decode_offsets(value)?),
                TEXTURE => set(&mut self.texture_index, parse_number(value)?),
                TEXTURE_ARRAY_SIZE => set(&mut self.texture_array_size, parse_number(value)?),
                SAMPLER => set(&mut self.sampler_index, parse_number(value)?),
                SECOND_SAMPLER => set(&mut self.second_sampler_index, parse_number(value)?),
                _ => None,
            };
        }
        if let Some(dim) = SamplerDim::decode(text) {
            return set(&mut self.dim, dim);
        }
        match text.strip_prefix(BACKEND_FLAGS) {
            Some(flags) => self.backend_flags |= parse_number::<u32>(flags)?,
            None => self.flags |= TexFlags::from_word(text)?,
        }
        Some(())
    }

    /// The attributes that are one fixed phrase.
    pub(crate) fn words() -> impl Iterator<Item = &'static str> {
        SamplerDim::WORDS.iter().chain(&TexFlags::WORDS[1..]).map(|word| word.name)
    }

    /// Each attribute as Mesa prints it, in Mesa's order.
    pub fn spell(&self) -> Vec<SmolStr> {
        let labelled = |value: Option<u32>, label| value.map(|value| format_smolstr!("{value} ({label})"));
        let flags = |those: TexFlags| (self.flags & those).words().into_iter().map(SmolStr::new_static);
        let mut parts: Vec<SmolStr> = flags(TexFlags::IMPLICIT_LOD).collect();
        parts.extend(labelled(self.gather_component.map(u32::from), GATHER_COMPONENT));
        if let Some(offsets) = self.gather_offsets {
            let pairs = offsets.map(|[x, y]| format!("({x}, {y})")).join(", ");
            parts.push(format_smolstr!("{{ {pairs} }} ({OFFSETS})"));
        }
        parts.extend(labelled(self.texture_index, TEXTURE));
        parts.extend(labelled(self.texture_array_size, TEXTURE_ARRAY_SIZE));
        parts.extend(flags(TexFlags::ATTACHMENTS));
        parts.extend(labelled(self.sampler_index, SAMPLER));
        parts.extend(labelled(self.second_sampler_index, SECOND_SAMPLER));
        parts.extend(flags(!(TexFlags::IMPLICIT_LOD | TexFlags::ATTACHMENTS)));
        if self.backend_flags != 0 {
            parts.push(format_smolstr!("{BACKEND_FLAGS}{:#X}", self.backend_flags));
        }
        parts.extend(self.dim.map(|dim| dim.spell().into()));
        parts
    }
}

/// Reads `{ (-1, 0), (5, 0), (0, -8), (7, 1) }`.
fn decode_offsets(text: &str) -> Option<[[i8; 2]; 4]> {
    let mut offsets = Vec::new();
    for pair in text.strip_prefix('{')?.strip_suffix('}')?.trim().strip_suffix(')')?.split("),") {
        let (x, y) = pair.trim_start().strip_prefix('(')?.split_once(',')?;
        offsets.push([parse_number(x.trim())?, parse_number(y.trim())?]);
    }
    offsets.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_print_as_they_read() {
        let written = [
            "implicit lod",
            "2 (gather_component)",
            "{ (-1, 0), (5, 0), (0, -8), (7, 1) } (offsets)",
            "3 (texture)",
            "4 (texture array size)",
            "input attachment",
            "1 (sampler)",
            "texture non-uniform",
            "sparse",
            "backend_flags=0x30A",
            "2D",
        ];
        let mut attributes = TexAttributes::default();
        assert!(written.iter().all(|text| attributes.add(text).is_some()));
        assert_eq!(attributes.gather_offsets, Some([[-1, 0], [5, 0], [0, -8], [7, 1]]));
        assert_eq!(attributes.spell(), written);
        for text in ["3D", "0 (texture)", "4D", "{ (1, 2) } (offsets)", "1o (sampler_2)"] {
            assert_eq!(attributes.add(text), None, "{text}");
        }
    }
}
