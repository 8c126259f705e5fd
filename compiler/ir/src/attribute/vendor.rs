//! The indices of single extensions and drivers.

use super::Attribute;
use crate::{Type, TypeKind};

words! {
    /// Which property of a ray query to read.
    RayQueryValue "a property of a ray query" {
        IntersectionType "intersection_type" "What kind of primitive was hit, if any."
        IntersectionT "intersection_t" "The distance to the hit."
        InstanceCustomIndex "intersection_instance_custom_index" "The application's number for the instance."
        InstanceId "intersection_instance_id" "The instance's position in the top level."
        InstanceSbtIndex "intersection_instance_sbt_index" "The instance's offset in the shader binding table."
        GeometryIndex "intersection_geometry_index" "The geometry's position in the instance."
        PrimitiveIndex "intersection_primitive_index" "The primitive's position in the geometry."
        Barycentrics "intersection_barycentrics" "Where the triangle was hit."
        FrontFace "intersection_front_face" "Whether the triangle was hit from the front."
        ObjectRayDirection "intersection_object_ray_direction" "The ray's direction in the instance's space."
        ObjectRayOrigin "intersection_object_ray_origin" "The ray's origin in the instance's space."
        ObjectToWorld "intersection_object_to_world" "A column of the instance's transform."
        WorldToObject "intersection_world_to_object" "A column of the instance's inverse transform."
        CandidateAabbOpaque "intersection_candidate_aabb_opaque" "Whether the candidate box is opaque."
        Tmin "tmin" "The distance at which the ray starts."
        Flags "flags" "The ray's flags."
        WorldRayDirection "world_ray_direction" "The ray's direction."
        WorldRayOrigin "world_ray_origin" "The ray's origin."
        Unnamed "unknown" "A property that the printer has no name for, such as the triangle's vertices."
    }
}

words! {
    /// How a cooperative matrix lies in memory.
    MatrixLayout "a matrix layout" {
        RowMajor "row_major" "Row after row."
        ColumnMajor "col_major" "Column after column."
        Unnamed "unknown" "A layout that the printer has no name for."
    }
}

flags! {
    /// Which matrices of a multiply-add hold signed integers.
    MatrixSigns "the names of matrices", none "0" {
        A = 0, "A" "The left factor."
        B = 1, "B" "The right factor."
        C = 2, "C" "The addend."
        RESULT = 3, "Result" "The result."
    }
}

/// As an index, a type is that of a cooperative matrix.
impl Attribute for Type {
    const NOUN: &'static str = "the type of a cooperative matrix";

    fn decode(text: &str) -> Option<Self> {
        Some(Self::new(text)).filter(|ty| matches!(ty.kind(), TypeKind::CooperativeMatrix(_)))
    }

    fn spell(&self) -> String {
        Type::spell(self)
    }
}

words! {
    /// The kind of register that holds a preamble's value. Mesa prints none for an ordinary one.
    PreambleClass "a kind of register" {
        Image "image" "A texture or image descriptor."
        Sampler "sampler" "A sampler descriptor."
    }
}

flags! {
    /// How Intel's drivers access a resource.
    ResourceFlags "resource flags", none "0" {
        BINDLESS = 0, "bindless" "Through a handle."
        PUSHABLE = 1, "pushable" "Its contents may become push constants."
        SAMPLER = 2, "sampler" "It is a sampler."
        NON_UNIFORM = 3, "non-uniform" "It may differ between the invocations of a subgroup."
        SAMPLER_EMBEDDED = 4, "sampler-embedded" "It is a sampler that is built into the shader."
        INTERNAL = 5, "internal" "It is the driver's own."
    }
}
