//! Texture instructions. The text leaves out whether one is arrayed or shadowed, so some sizes have two right values.

use super::{Checked, Checker, Problem, one_of};
use crate::ops::{Kind, TexOp, TexSource};
use crate::{Code, Instr, Place, Role, Shape, Src, Tex, Type};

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
        self.check_texture_attributes(instr, tex)?;

        let bits = if tex.result.bits == 0 { 32 } else { tex.result.bits };
        self.expect_result(instr, Shape::new(bits, 0), || format!("`({})` says", tex.result))?;
        let components = self.body.shape(instr).components;
        let residency = u8::from(tex.has("sparse"));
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
            bias => matches!(tex.op, TexOp::txb | TexOp::tg4 | TexOp::lod),
            lod => !matches!(tex.op, TexOp::tex | TexOp::txb | TexOp::txd | TexOp::lod),
            ddx | ddy => tex.op == TexOp::txd,
            offset => !has_gather_offsets(tex),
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
            texture_deref | sampler_deref => {
                let Some(deref) = self.deref_source(src)? else { return Ok(()) };
                let name = self.name(self.body[src].value);
                let message = if !deref
                    .ty
                    .resource()
                    .is_some_and(|it| role != sampler_deref || it.kind == crate::ResourceKind::Sampler)
                {
                    let needed = if role == sampler_deref { "a sampler" } else { "a texture, sampler or image" };
                    format!("a `{role}` source needs {needed}, but {name} has the type `{}`", deref.ty)
                } else if role == texture_deref && !result_suits(tex, &deref.ty) {
                    format!("`{}` on a `{}` cannot give `{}`", tex.op, deref.ty, tex.result)
                } else {
                    return Ok(());
                };
                Err(self.at_src(Code::Texture, src, message))
            }
            _ => Ok(()),
        }
    }

    fn check_texture_attributes(&self, instr: Instr, tex: &Tex) -> Checked {
        let is_multisampled = tex.has("2D-MSAA") || tex.has("Subpass-MSAA");
        let is_single_sampled = ["1D", "2D", "3D", "Cube", "Rect", "Buf"].iter().any(|dimension| tex.has(dimension));
        let message = match tex.op {
            TexOp::txf if is_multisampled => "a multisampled texture is fetched with `txf_ms`",
            TexOp::txf_ms if is_single_sampled => "`txf_ms` needs a multisampled texture",
            TexOp::tg4 => return Ok(()),
            _ if has_gather_offsets(tex)
                || tex.has("implicit lod")
                || tex.number("gather_component").is_some_and(|component| component != 0) =>
            {
                "only `tg4` has a gather component, four offsets or `implicit lod`"
            }
            _ => return Ok(()),
        };
        Err(Problem::new(Code::Texture, Place::Opcode(self.func, instr), message))
    }
}

fn has_gather_offsets(tex: &Tex) -> bool {
    tex.attributes.iter().any(|attribute| attribute.ends_with("(offsets)"))
}

/// Empty where the text cannot tell.
fn result_components(op: TexOp) -> &'static [u8] {
    use TexOp::*;
    match op {
        tex | txb | txl | txd | txf | txf_ms | tg4 => &[1, 4],
        txs => &[1, 2, 3],
        lod => &[2],
        query_levels | texture_samples | samples_identical | fragment_mask_fetch_amd => &[1],
        _ => &[],
    }
}

fn result_suits(&Tex { op, result, .. }: &Tex, texture: &Type) -> bool {
    use TexOp::*;
    let gives_integers = matches!(result.kind, Kind::Int | Kind::Uint);
    let name = texture.name();
    let holds_integers = name.starts_with(['i', 'u']) && !name.starts_with("image");
    match op {
        lod => result.kind == Kind::Float,
        samples_identical => result.kind == Kind::Bool,
        txs | texture_samples | query_levels | fragment_mask_fetch_amd => gives_integers,
        // The types that start with `v` hold anything, as OpenCL's images do.
        tex | txb | txl | txd | txf | txf_ms | tg4 => {
            name.starts_with('v') || name == "sampler" || holds_integers == gives_integers
        }
        _ => true,
    }
}
