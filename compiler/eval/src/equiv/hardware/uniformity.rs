//! The inputs that a shader takes to be the same in all threads, since a descriptor or a scalar load depends on them.

use std::cell::LazyCell;

use nir_ir::analysis::Divergence;
use nir_ir::attribute::Access;
use nir_ir::ops::{Effect, Lanes, Memory, SourceRole, TexSource};
use nir_ir::{Body, Op, Role, Shader, Src};
use rustc_hash::FxHashSet;

use super::arguments;
use super::world::Argument;

#[derive(Default)]
pub(in crate::equiv) struct Uniformity {
    pub arguments: FxHashSet<Argument>,
    /// Whether a fragment input is among them, so that all quads must be of one primitive.
    pub has_one_primitive: bool,
}

impl Uniformity {
    pub(super) fn of(shader: &Shader) -> Self {
        let mut uniformity = Self::default();
        for (_, body) in shader.bodies() {
            let divergence = LazyCell::new(|| Divergence::new(shader, body));
            let promised = body.instrs().flat_map(|instr| body.srcs(instr)).filter(|&src| must_be_uniform(body, src));
            let (mut pending, mut seen): (Vec<_>, _) =
                (promised.map(|src| body[src].value).collect(), FxHashSet::default());
            while let Some(value) = pending.pop() {
                let op = body.op(value);
                if !seen.insert(value) || op.lanes() == Lanes::Active || !divergence.is_divergent(value) {
                    continue;
                }
                uniformity.arguments.extend(arguments::read_by(body, value));
                uniformity.has_one_primitive |=
                    op.intrinsic().is_some_and(|it| it.effect() == Effect::Load(Memory::Input));
                pending.extend(body.sources(value));
            }
        }
        uniformity
    }
}

fn must_be_uniform(body: &Body, src: Src) -> bool {
    use TexSource::*;
    let Op::Intrinsic(intrinsic, indices) = body.op(body.user(src)) else {
        return matches!(body[src].role, Role::Tex(texture_handle | sampler_handle | texture_offset | sampler_offset));
    };
    let role = intrinsic.source_roles().get(body.src_index(src));
    matches!(role, Some(SourceRole::Buffer | SourceRole::Descriptor | SourceRole::Handle | SourceRole::ScalarOffset))
        || indices.access().known().is_some_and(|access| access.contains(Access::SMEM_AMD))
}
