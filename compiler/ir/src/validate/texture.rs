//! Texture instructions. The text leaves out whether one is arrayed or shadowed, so some sizes have two right values.

use super::{Checked, Checker, Problem, one_of};
use crate::attribute::{TexAttributes, TexFlags};
use crate::ops::{Kind, TexOp, TexSource};
use crate::{Code, Instr, Place, Resource, ResourceKind, Role, Shape, Src, Tex};

impl Checker<'_> {
    pub(super) fn check_texture(&self, instr: Instr, tex: &Tex) -> Checked {
        let mut seen = vec![false; TexSource::ALL.len()];
        for src in self.body.srcs(instr) {
            let Role::Tex(role) = self.body[src].role else { continue };
            if std::mem::replace(&mut seen[role as usize], true) {
                return Err(self.at_src(Code::Texture, src, format!("`{}` has a second `{role}` source", tex.op)));
            }
            self.check_texture_source(src, role, tex)?;
        }

        let bits = if tex.result.bits == 0 { 32 } else { tex.result.bits };
        self.expect_result(instr, Shape::new(bits, 0), || format!("`({})` says", tex.result))?;
        // Reading has warned of an attribute that is not understood.
        let Ok(attributes) = tex.decode() else { return Ok(()) };
        self.check_texture_attributes(instr, tex.op, &attributes)?;
        let components = self.body.shape(instr).components;
        let residency = u8::from(attributes.flags.contains(TexFlags::SPARSE));
        let allowed = || result_components(tex.op).iter().map(|components| components + residency);
        if components == 0 || allowed().len() == 0 || allowed().any(|allowed| allowed == components) {
            return Ok(());
        }
        let message =
            format!("`{}` gives {} components, but {} has {components}", tex.op, one_of(allowed()), self.name(instr));
        Err(Problem::new(Code::Components, Place::Size(self.func, instr), message))
    }

    fn check_texture_source(&self, src: Src, role: TexSource, tex: &Tex) -> Checked {
        use TexSource::*;
        let is_allowed = match role {
            bias => matches!(tex.op, TexOp::txb | TexOp::tg4 | TexOp::lod | TexOp::sparse_residency_intel),
            lod => !matches!(tex.op, TexOp::tex | TexOp::txb | TexOp::txd | TexOp::lod),
            ddx | ddy => matches!(tex.op, TexOp::txd | TexOp::sparse_residency_intel),
            offset => !tex.decode().is_ok_and(|attributes| attributes.gather_offsets.is_some()),
            block_size => matches!(tex.op, TexOp::block_match_sad_qcom | TexOp::block_match_ssd_qcom),
            box_size => tex.op == TexOp::box_filter_qcom,
            _ => true,
        };
        if !is_allowed {
            return Err(self.at_src(Code::Texture, src, format!("this `{}` cannot have a `{role}` source", tex.op)));
        }
        let demand = || format!("a `{role}` source needs");
        match role {
            projector | comparator | bias | lod | min_lod | ms_index | texture_offset | sampler_offset | plane => {
                self.expect_source(src, Shape::scalar(0), demand)
            }
            // The layer of an array has neither a derivative nor an offset.
            ddx | ddy | offset => {
                let coordinates =
                    self.body.tex_source(self.body.user(src), coord).map_or(0, |value| self.shape(value).components);
                let may_be_arrayed = self.shape(self.body[src].value).components + 1 == coordinates;
                self.expect_source(src, Shape::new(0, coordinates - u8::from(may_be_arrayed)), demand)
            }
            texture_deref | texture_2_deref | sampler_deref | sampler_2_deref => {
                self.check_texture_deref(src, role, tex)
            }
            _ => Ok(()),
        }
    }

    fn check_texture_deref(&self, src: Src, role: TexSource, tex: &Tex) -> Checked {
        let Some(deref) = self.deref_source(src)?.filter(|deref| deref.ty.is_understood()) else { return Ok(()) };
        let is_for_sampler = matches!(role, TexSource::sampler_deref | TexSource::sampler_2_deref);
        let message = match deref.ty.resource().filter(|it| !is_for_sampler || it.kind == ResourceKind::Sampler) {
            Some(texture) if is_for_sampler || result_suits(tex, texture) => return Ok(()),
            Some(_) => format!("`{}` on a `{}` cannot give `{}`", tex.op, deref.ty, tex.result),
            None => {
                let needed = if is_for_sampler { "a sampler" } else { "a texture, sampler or image" };
                let name = self.name(self.body[src].value);
                format!("a `{role}` source needs {needed}, but {name} has the type `{}`", deref.ty)
            }
        };
        Err(self.at_src(Code::Texture, src, message))
    }

    fn check_texture_attributes(&self, instr: Instr, op: TexOp, attributes: &TexAttributes) -> Checked {
        let is_multisampled = attributes.dim.map(|dim| dim.is_multisampled());
        let is_like_a_gather = attributes.gather_offsets.is_some()
            || attributes.flags.contains(TexFlags::IMPLICIT_LOD)
            || attributes.gather_component.is_some_and(|component| component != 0);
        let message = match op {
            TexOp::txf if is_multisampled == Some(true) => "a multisampled texture is fetched with `txf_ms`",
            TexOp::txf_ms if is_multisampled == Some(false) => "`txf_ms` needs a multisampled texture",
            _ if is_like_a_gather && op != TexOp::tg4 => {
                "only `tg4` has a gather component, four offsets or `implicit lod`"
            }
            _ => return Ok(()),
        };
        Err(Problem::new(Code::Texture, Place::Opcode(self.func, instr), message))
    }
}

/// Empty where the text cannot tell.
pub(crate) fn result_components(op: TexOp) -> &'static [u8] {
    use TexOp::*;
    match op {
        tex | txb | txl | txd | txf | txf_ms | tg4 => &[1, 4],
        txs => &[1, 2, 3],
        lod => &[2],
        query_levels | texture_samples | samples_identical | fragment_mask_fetch_amd => &[1],
        _ => &[],
    }
}

fn result_suits(&Tex { op, result, .. }: &Tex, texture: Resource) -> bool {
    use TexOp::*;
    let is_integer = |kind| matches!(kind, Kind::Int | Kind::Uint);
    match op {
        lod | lod_bias => result.kind == Kind::Float,
        samples_identical | has_custom_border_color_agx => result.kind == Kind::Bool,
        txs | texture_samples | query_levels | fragment_mask_fetch_amd => is_integer(result.kind),
        txf_ms_mcs_intel | txs_lod0_intel | resinfo_intel => is_integer(result.kind),
        tex | txb | txl | txd | txf | txf_ms | tg4 => {
            texture.sampled.is_none_or(|texel| is_integer(texel.alu_type().kind) == is_integer(result.kind))
        }
        _ => true,
    }
}
