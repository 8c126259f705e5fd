//! The API's slot for an input or an output.

use super::{Attribute, parse_number};
use crate::Stage;

words! {
    /// A varying with a meaning of its own.
    Varying "a varying" {
        Position "POS" "The position."
        Color0 "COL0" "The primary colour."
        Color1 "COL1" "The secondary colour."
        Fog "FOGC" "The fog coordinate."
        PointSize "PSIZ" "The size of a point."
        BackColor0 "BFC0" "The primary colour of back faces."
        BackColor1 "BFC1" "The secondary colour of back faces."
        Edge "EDGE" "The edge flag."
        ClipVertex "CLIP_VERTEX" "The position that user clip planes test."
        ClipDistance0 "CLIP_DIST0" "The first four clip distances."
        ClipDistance1 "CLIP_DIST1" "The other four."
        CullDistance0 "CULL_DIST0" "The first four cull distances."
        CullDistance1 "CULL_DIST1" "The other four."
        PrimitiveId "PRIMITIVE_ID" "The primitive's number."
        Layer "LAYER" "The layer to render to."
        Viewport "VIEWPORT" "The viewport's index."
        Face "FACE" "Whether the primitive faces front."
        PointCoord "PNTC" "The position within a point."
        TessLevelOuter "TESS_LEVEL_OUTER" "The outer tessellation levels."
        TessLevelInner "TESS_LEVEL_INNER" "The inner tessellation levels."
        BoundingBox0 "BOUNDING_BOX0" "One corner of a patch's bounding box."
        BoundingBox1 "BOUNDING_BOX1" "The other corner."
        ViewIndex "VIEW_INDEX" "The view, in multiview rendering."
        ViewportMask "VIEWPORT_MASK" "The viewports to render to."
        PrimitiveShadingRate "PRIMITIVE_SHADING_RATE" "The primitive's shading rate."
        PrimitiveCount "PRIMITIVE_COUNT" "How many primitives a mesh shader gives."
        PrimitiveIndices "PRIMITIVE_INDICES" "The vertices of a mesh shader's primitive."
        TaskCount "TASK_COUNT" "How many mesh workgroups a task shader starts."
        CullPrimitive "CULL_PRIMITIVE" "Whether to discard a mesh shader's primitive."
    }
}

words! {
    /// A vertex attribute of OpenGL's fixed functions.
    VertexAttribute "a vertex attribute" {
        Position "POS" "The position."
        Normal "NORMAL" "The normal."
        Color0 "COLOR0" "The primary colour."
        Color1 "COLOR1" "The secondary colour."
        Fog "FOG" "The fog coordinate."
        ColorIndex "COLOR_INDEX" "The index into the palette."
        PointSize "POINT_SIZE" "The size of a point."
        EdgeFlag "EDGEFLAG" "The edge flag."
    }
}

words! {
    /// A fragment shader's output other than a numbered render target.
    FragResult "a fragment result" {
        Depth "DEPTH" "The depth."
        Stencil "STENCIL" "The stencil reference."
        Color "COLOR" "One colour for every render target."
        SampleMask "SAMPLE_MASK" "The samples that are covered."
        DualSourceBlend "DUAL_SRC_BLEND" "The second colour of dual-source blending."
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Varying(Varying),
    /// `VARYING_SLOT_TEXn`
    TexCoord(u8),
    /// `VARYING_SLOT_VARn`
    Var(u8),
    /// `VARYING_SLOT_PATCHn`
    Patch(u8),
    /// `VARYING_SLOT_VARn_16BIT`
    Var16(u8),
    Attribute(VertexAttribute),
    /// `VERT_ATTRIB_TEXn`
    TexCoordAttribute(u8),
    /// `VERT_ATTRIB_GENERICn`
    GenericAttribute(u8),
    Result(FragResult),
    /// `FRAG_RESULT_DATAn`
    RenderTarget(u8),
    /// A slot that is printed as its number, as all are in Mesa 22.3's intrinsics. See [`Location::named`].
    Number(u32),
    /// `~0`
    Unassigned,
    /// `UNKNOWN`: the printer has no name for the slot, and doesn't give its number.
    Unnamed,
}

/// Slots that differ only in a number.
struct Family {
    prefix: &'static str,
    suffix: &'static str,
    count: u8,
    slot: fn(u8) -> Location,
}

const FAMILIES: [Family; 7] = [
    Family { prefix: "VARYING_SLOT_VAR", suffix: "", count: 32, slot: Location::Var },
    Family { prefix: "VARYING_SLOT_VAR", suffix: "_16BIT", count: 16, slot: Location::Var16 },
    Family { prefix: "VARYING_SLOT_TEX", suffix: "", count: 8, slot: Location::TexCoord },
    Family { prefix: "VARYING_SLOT_PATCH", suffix: "", count: 32, slot: Location::Patch },
    Family { prefix: "VERT_ATTRIB_TEX", suffix: "", count: 8, slot: Location::TexCoordAttribute },
    Family { prefix: "VERT_ATTRIB_GENERIC", suffix: "", count: 16, slot: Location::GenericAttribute },
    Family { prefix: "FRAG_RESULT_DATA", suffix: "", count: 8, slot: Location::RenderTarget },
];

impl Location {
    /// The slot that a number stands for in this stage's inputs or outputs. Anything else stays as it is.
    pub fn named(self, stage: Stage, is_output: bool) -> Self {
        let Self::Number(number) = self else { return self };
        let slot = u8::try_from(number).ok().and_then(|number| match (stage, is_output) {
            (Stage::Vertex, false) => Self::attribute(number),
            (Stage::Fragment, true) => Self::result(number),
            _ => Self::varying(number, stage),
        });
        slot.unwrap_or(self)
    }

    /// The slot that is `slots` further on, as the later elements of an array are, if there is one of the same kind.
    pub fn plus(self, slots: u32) -> Option<Self> {
        let within = |first: u8, count: u8| u8::try_from(slots).ok()?.checked_add(first).filter(|&slot| slot < count);
        match self {
            _ if slots == 0 => Some(self),
            Self::Varying(Varying::ClipDistance0) if slots == 1 => Some(Self::Varying(Varying::ClipDistance1)),
            Self::Varying(Varying::CullDistance0) if slots == 1 => Some(Self::Varying(Varying::CullDistance1)),
            Self::Number(number) => number.checked_add(slots).map(Self::Number),
            _ => {
                let (family, first) = self.family()?;
                within(first, family.count).map(family.slot)
            }
        }
    }

    /// The first slot of its kind, and how many slots further on this one is.
    pub fn in_family(self) -> (Self, u32) {
        match (self, self.family()) {
            (Self::Varying(Varying::ClipDistance1), _) => (Self::Varying(Varying::ClipDistance0), 1),
            (Self::Varying(Varying::CullDistance1), _) => (Self::Varying(Varying::CullDistance0), 1),
            (Self::Number(number), _) => (Self::Number(0), number),
            (_, Some((family, number))) => ((family.slot)(0), number.into()),
            (_, None) => (self, 0),
        }
    }

    fn family(self) -> Option<(&'static Family, u8)> {
        let (Self::TexCoord(number)
        | Self::Var(number)
        | Self::Patch(number)
        | Self::Var16(number)
        | Self::TexCoordAttribute(number)
        | Self::GenericAttribute(number)
        | Self::RenderTarget(number)) = self
        else {
            return None;
        };
        Some((FAMILIES.iter().find(|family| (family.slot)(number) == self)?, number))
    }

    fn attribute(number: u8) -> Option<Self> {
        Some(match number {
            0..6 => Self::Attribute(VertexAttribute::ALL[usize::from(number)]),
            6..14 => Self::TexCoordAttribute(number - 6),
            14 => Self::Attribute(VertexAttribute::PointSize),
            15..31 => Self::GenericAttribute(number - 15),
            31 => Self::Attribute(VertexAttribute::EdgeFlag),
            _ => return None,
        })
    }

    fn result(number: u8) -> Option<Self> {
        Some(match number {
            0..4 => Self::Result(FragResult::ALL[usize::from(number)]),
            4..12 => Self::RenderTarget(number - 4),
            12 => Self::Result(FragResult::DualSourceBlend),
            _ => return None,
        })
    }

    /// A stage that has no use for a slot may reuse its number.
    fn varying(number: u8, stage: Stage) -> Option<Self> {
        let built_in = match number {
            0..4 => Varying::ALL[usize::from(number)],
            4..12 => return Some(Self::TexCoord(number - 4)),
            12..32 => Varying::ALL[usize::from(number - 8)],
            32..64 => return Some(Self::Var(number - 32)),
            64..96 => return Some(Self::Patch(number - 64)),
            96..112 => return Some(Self::Var16(number - 96)),
            _ => return None,
        };
        Some(Self::Varying(match (built_in, stage) {
            (Varying::Face, Stage::Fragment) => Varying::Face,
            (Varying::Face, _) => Varying::PrimitiveShadingRate,
            (Varying::TessLevelOuter, Stage::Mesh) => Varying::PrimitiveCount,
            (Varying::TessLevelInner, Stage::Mesh) => Varying::PrimitiveIndices,
            (Varying::BoundingBox0, Stage::Mesh) => Varying::CullPrimitive,
            (Varying::BoundingBox0, Stage::Task) => Varying::TaskCount,
            _ => built_in,
        }))
    }
}

impl Attribute for Location {
    const NOUN: &'static str = "a slot such as `VARYING_SLOT_POS`";

    fn decode(text: &str) -> Option<Self> {
        for family in &FAMILIES {
            let digits = text.strip_prefix(family.prefix).and_then(|rest| rest.strip_suffix(family.suffix));
            if let Some(number) = digits.and_then(parse_number) {
                return (number < family.count).then(|| (family.slot)(number));
            }
        }
        if let Some(name) = text.strip_prefix("VARYING_SLOT_") {
            Varying::decode(name).map(Self::Varying)
        } else if let Some(name) = text.strip_prefix("VERT_ATTRIB_") {
            VertexAttribute::decode(name).map(Self::Attribute)
        } else if let Some(name) = text.strip_prefix("FRAG_RESULT_") {
            FragResult::decode(name).map(Self::Result)
        } else {
            match text {
                "~0" => Some(Self::Unassigned),
                "UNKNOWN" | "(null)" => Some(Self::Unnamed),
                _ => u32::decode(text).map(Self::Number),
            }
        }
    }

    fn spell(&self) -> String {
        match self {
            Self::Varying(varying) => format!("VARYING_SLOT_{varying}"),
            Self::Attribute(attribute) => format!("VERT_ATTRIB_{attribute}"),
            Self::Result(result) => format!("FRAG_RESULT_{result}"),
            Self::Number(number) => number.spell(),
            Self::Unassigned => "~0".into(),
            _ => match self.family() {
                Some((family, number)) => format!("{}{number}{}", family.prefix, family.suffix),
                None => "UNKNOWN".into(),
            },
        }
    }
}

display_as_spelled!(Location);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_means_another_slot_in_each_stage() {
        let named = |number, stage, is_output| Location::Number(number).named(stage, is_output).to_string();
        assert_eq!(named(16, Stage::Vertex, false), "VERT_ATTRIB_GENERIC1");
        assert_eq!(named(23, Stage::Vertex, true), "VARYING_SLOT_VIEWPORT");
        assert_eq!(named(27, Stage::Mesh, true), "VARYING_SLOT_PRIMITIVE_INDICES");
        assert_eq!(named(33, Stage::Fragment, false), "VARYING_SLOT_VAR1");
        assert_eq!(named(5, Stage::Fragment, true), "FRAG_RESULT_DATA1");
        assert_eq!(named(200, Stage::Geometry, true), "200");
    }

    #[test]
    fn every_slot_prints_as_it_reads() {
        for number in 0..112 {
            for (stage, is_output) in [(Stage::Vertex, false), (Stage::Mesh, true), (Stage::Fragment, true)] {
                let slot = Location::Number(number).named(stage, is_output);
                assert_eq!(Location::decode(&slot.to_string()), Some(slot));
            }
        }
        assert_eq!(["VARYING_SLOT_VAR32", "POS", "FRAG_RESULT_DATA"].map(Location::decode), [None; 3]);
    }

    #[test]
    fn an_array_stays_within_its_family() {
        assert_eq!([1, 2].map(|slots| Location::Var(30).plus(slots)), [Some(Location::Var(31)), None]);
    }
}
