//! A texture instruction has its dimension, wherever the text tells it.
//!
//! Older releases print none. It is then that of the texture's type, or else of all the declarations that could be meant.

use nir_ir::attribute::{SamplerDim, TexAttributes};
use nir_ir::ops::{AluOp, HeaderKey, TexOp, TexSource};
use nir_ir::{Body, Header, Instr, Op, Resource, ResourceKind, Shader, Tex, Value};

use crate::prepare::rewriter::{Rewrite, rewrite};
use crate::{Error, Prepared};

/// How the texels of a texture or an image are addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageShape {
    /// One of `D1`, `D2`, `D3`, `Cube`, `Rect`, `Buffer` and `Multisampled`.
    pub dim: SamplerDim,
    pub is_array: bool,
}

impl ImageShape {
    /// Of a prepared texture instruction or image intrinsic.
    pub fn of(body: &Body, instr: Instr) -> Result<Self, Error> {
        let in_instruction = |error| Error::at(body, instr, error);
        let (written, is_array) = match body.op(instr) {
            Op::Tex(tex) => {
                let dim = tex.decode().map_err(in_instruction)?.dim;
                let dim =
                    dim.ok_or_else(|| Error::at(body, instr, "needs the dimension of its texture, such as `2D`"))?;
                // The text never says whether a texture is an array, but its count of coordinates does.
                let has_layer = axes(body, instr, tex.op).is_some_and(|count| count > plain_axes(tex.op, dim));
                (dim, has_layer && can_be_array(dim))
            }
            Op::Intrinsic(_, indices) => {
                let dim = indices.image_dim().required().map_err(in_instruction)?;
                if is_subpass(dim) {
                    return Err(Error::at(body, instr, "reads an input attachment that has not been lowered"));
                }
                (dim, indices.image_array().or_if_absent(false).map_err(in_instruction)?)
            }
            op => return Err(Error::internal(body[instr].line, format!("`{}` has no image", op.name()))),
        };
        let dim = match written {
            SamplerDim::ExternalYuv => {
                return Err(Error::at(body, instr, format!("is not supported with `{written}`")));
            }
            _ if is_array && !can_be_array(written) => {
                return Err(Error::at(body, instr, format!("cannot have an array of `{written}`")));
            }
            SamplerDim::External | SamplerDim::Subpass => SamplerDim::D2,
            SamplerDim::SubpassMultisampled => SamplerDim::Multisampled,
            dim => dim,
        };
        Ok(Self { dim, is_array })
    }
}

impl Prepared {
    /// Whether RADV has projected a texture instruction's direction on to a cube's face, and rounded its layer.
    pub fn has_lowered_coordinates(&self, tex: Instr) -> bool {
        ends_with_cube_face(self.main(), tex) || is_after_projection(&self.shader.header, self.main(), tex)
    }
}

/// RADV has done that by the time that it gives a descriptor for a handle. Mesa 22.3, which has no `stage` line
/// beside its hash, leaves it to the back end.
fn is_after_projection(header: &Header, body: &Body, tex: Instr) -> bool {
    let is_descriptor = |handle| body.shape(handle).components >= 4;
    body.tex_source(tex, TexSource::texture_handle).is_some_and(is_descriptor)
        && (header.has(HeaderKey::stage) || !header.has(HeaderKey::source_sha1))
}

fn is_subpass(dim: SamplerDim) -> bool {
    matches!(dim, SamplerDim::Subpass | SamplerDim::SubpassMultisampled)
}

fn can_be_array(dim: SamplerDim) -> bool {
    !matches!(dim, SamplerDim::D3 | SamplerDim::Rect | SamplerDim::Buffer)
}

/// A driver that has packed the coordinates has them in `backend1`.
fn coordinates(body: &Body, tex: Instr) -> Option<Value> {
    body.tex_source(tex, TexSource::coord).or(body.tex_source(tex, TexSource::backend1))
}

/// How many coordinates `tex` takes, or sizes it gives.
fn axes(body: &Body, tex: Instr, op: TexOp) -> Option<u8> {
    let vector = if op == TexOp::txs { tex } else { coordinates(body, tex)? };
    Some(body.shape(vector).components)
}

/// How many that is without a layer. A cube's size is that of a face.
fn plain_axes(op: TexOp, dim: SamplerDim) -> u8 {
    if op == TexOp::txs && dim == SamplerDim::Cube { 2 } else { dim.coordinates() }
}

pub(super) fn lower(shader: &mut Shader) -> Result<bool, Error> {
    let types = shader.globals.iter().map(|&variable| shader.variables[variable].ty.without_arrays());
    let mut declared: Vec<Resource> = Vec::new();
    for resource in types.filter_map(|ty| ty.resource()) {
        let is_texture = resource.dim.is_some_and(|dim| resource.kind != ResourceKind::Image || is_subpass(dim));
        if is_texture && !declared.contains(&resource) {
            declared.push(resource);
        }
    }
    let header = shader.header.clone();
    let is_texture = |op: &Op| matches!(op, Op::Tex(_));
    rewrite(shader, is_texture, |rewriter| {
        let Op::Tex(tex) = rewriter.op() else { return Ok(Rewrite::Keep) };
        let attributes = tex.decode()?;
        if attributes.dim.is_some() {
            return Ok(Rewrite::Keep);
        }
        let is_projected = is_after_projection(&header, rewriter.body(), rewriter.instr);
        let dim = infer(rewriter.body(), rewriter.instr, tex.op, &declared, is_projected);
        Ok(Rewrite::Change(Op::Tex(Tex::new(tex.op, tex.result, &TexAttributes { dim, ..attributes }).into())))
    })
}

fn infer(body: &Body, tex: Instr, op: TexOp, declared: &[Resource], is_projected: bool) -> Option<SamplerDim> {
    if let Some(pointer) = body.tex_source(tex, TexSource::texture_deref) {
        return body.op(pointer).deref()?.ty.without_arrays().resource()?.dim;
    }
    let mut fitting =
        declared.iter().filter(|resource| fits(body, tex, op, resource, is_projected)).map(|resource| resource.dim);
    let first = fitting.next()?;
    first.filter(|_| fitting.all(|other| other == first))
}

/// Whether `tex` could be on a texture that is declared so.
fn fits(body: &Body, tex: Instr, op: TexOp, resource: &Resource, is_projected: bool) -> bool {
    let (Some(dim), Some(count)) = (resource.dim, axes(body, tex, op)) else { return true };
    if op != TexOp::txs {
        let takes_sample = body.tex_source(tex, TexSource::ms_index).is_some()
            || matches!(op, TexOp::txf_ms | TexOp::fragment_mask_fetch_amd);
        if dim.is_multisampled() != takes_sample {
            return false;
        }
        let is_on_face = ends_with_cube_face(body, tex);
        if is_on_face || is_projected && dim == SamplerDim::Cube {
            return is_on_face && dim == SamplerDim::Cube;
        }
    }
    // A lowered input attachment is read with a layer, and a level of detail is found without one.
    let has_layer = (resource.is_array || is_subpass(dim)) && op != TexOp::lod;
    count == plain_axes(op, dim) + u8::from(has_layer)
}

/// Whether the last coordinate comes from `cube_amd`, perhaps with a layer added.
fn ends_with_cube_face(body: &Body, tex: Instr) -> bool {
    const MOST_STEPS: usize = 5;
    let last_sources = std::iter::successors(coordinates(body, tex), |&value| body.sources(value).next_back());
    last_sources.take(MOST_STEPS).any(|value| body.op(value).alu() == Some(AluOp::cube_amd))
}
