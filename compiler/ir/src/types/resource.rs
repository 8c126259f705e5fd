//! Samplers, textures and images.

use std::fmt;

use super::BaseType;
use crate::attribute::SamplerDim;

/// `usampler2DArray`, `texture3D`, `imageBuffer`, `subpassInput`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: ResourceKind,
    /// `None` for a bare `sampler` or `samplerShadow`, which has no texture.
    pub dim: Option<SamplerDim>,
    pub is_array: bool,
    pub is_shadow: bool,
    /// What a texel is read as. `None` for a bare sampler, and for OpenCL's `vimage2D`, which leaves it to each access.
    pub sampled: Option<BaseType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// With a texture, unless it is bare.
    Sampler,
    Texture,
    Image,
}

const KINDS: [(ResourceKind, &str); 3] =
    [(ResourceKind::Sampler, "sampler"), (ResourceKind::Texture, "texture"), (ResourceKind::Image, "image")];

/// How a type's name spells each dimension.
const DIMS: [(SamplerDim, &str); 11] = [
    (SamplerDim::D1, "1D"),
    (SamplerDim::D2, "2D"),
    (SamplerDim::D3, "3D"),
    (SamplerDim::Cube, "Cube"),
    (SamplerDim::Rect, "2DRect"),
    (SamplerDim::Buffer, "Buffer"),
    (SamplerDim::Multisampled, "2DMS"),
    (SamplerDim::External, "ExternalOES"),
    (SamplerDim::ExternalYuv, "External2DY2YEXT"),
    (SamplerDim::Subpass, "SubpassInput"),
    (SamplerDim::SubpassMultisampled, "SubpassInputMS"),
];

/// The part of a name that the pattern would give, and what Mesa has in its place.
const IRREGULAR: [(&str, &str); 3] = [
    ("samplerExternal2DY2YEXT", "__samplerExternal2DY2YEXT"),
    ("imageSubpassInput", "subpassInput"),
    ("vimageBuffer", "vbuffer"),
];

/// Stands for `void` where other names have the letters of a base type.
const VOID: &str = "v";

impl Resource {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        let name = IRREGULAR.iter().fold(name.to_owned(), |name, (regular, actual)| name.replace(actual, regular));
        let (kind, (letters, rest)) = KINDS.iter().find_map(|&(kind, word)| Some((kind, name.split_once(word)?)))?;
        let (rest, is_shadow) = strip(rest, "Shadow");
        let (rest, is_array) = strip(rest, "Array");
        if (kind, letters, rest, is_array) == (ResourceKind::Sampler, "", "", false) {
            return Some(Self { kind, dim: None, is_array, is_shadow, sampled: None });
        }
        let &(dim, _) = DIMS.iter().find(|(_, word)| *word == rest)?;
        let sampled = if letters == VOID { None } else { Some(BaseType::from_letters(letters)?) };
        Some(Self { kind, dim: Some(dim), is_array, is_shadow, sampled })
    }
}

/// The text without that ending, and whether it had it.
fn strip<'a>(text: &'a str, ending: &str) -> (&'a str, bool) {
    text.strip_suffix(ending).map_or((text, false), |rest| (rest, true))
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.sampled.map_or(if self.dim.is_some() { VOID } else { "" }, BaseType::letters),
            KINDS[self.kind as usize].1,
            DIMS.iter().find(|(dim, _)| Some(*dim) == self.dim).map_or("", |(_, word)| word),
            if self.is_array { "Array" } else { "" },
            if self.is_shadow { "Shadow" } else { "" },
        ];
        f.write_str(&IRREGULAR.iter().fold(parts.concat(), |name, (regular, actual)| name.replace(regular, actual)))
    }
}
