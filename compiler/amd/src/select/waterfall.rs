//! An access to a resource that differs between lanes. A descriptor must be in SGPRs, so the access is repeated.
//!
//! ```text
//! loop:  first = the resource of the first lane that is left
//!        with the lanes that have the same: result = access(first)
//!        until no lane is left
//! ```

use nir_backend::{Flow, Source};
use nir_ir::attribute::TexFlags;
use nir_ir::ops::{Lanes, SourceRole, TexSource};
use nir_ir::{Instr, Op, Value};
use smallvec::SmallVec;

use super::Selector;
use super::address::access_flags;
use super::handled::MAY_BE_NON_UNIFORM;
use super::refusal::Refusal;
use super::texture::{SAMPLER_SOURCES, TEXTURE_SOURCES};
use crate::builder::Sources;
use crate::isa::Opcode::{s_cbranch_execnz, s_wqm_b32, s_wqm_b64};
use crate::machine::VGPR;

type Resources = SmallVec<[Value; 2]>;

impl Selector<'_> {
    /// The components that `select` gives for `instr`, which it may take to have uniform resources.
    pub(super) fn with_uniform_resources(
        &mut self,
        instr: Instr,
        select: impl FnOnce(&mut Self) -> Result<Sources, Refusal>,
    ) -> Result<Sources, Refusal> {
        let mut resources = self.marked_resources(instr);
        resources.dedup();
        resources.retain(|&mut it| self.divergence.is_divergent(it) && !self.code.are_scalar(&self.values[it]));
        if resources.is_empty() { select(self) } else { self.waterfall(instr, &resources, select) }
    }

    /// A resource is taken to be uniform, as the APIs demand, unless it is marked otherwise.
    fn marked_resources(&self, instr: Instr) -> Resources {
        match self.body.op(instr) {
            Op::Intrinsic(intrinsic, indices)
                if access_flags(indices).is_ok_and(|it| it.intersects(MAY_BE_NON_UNIFORM)) =>
            {
                use SourceRole::*;
                let sources = [Buffer, Descriptor, Handle, Image, Deref].map(|role| intrinsic.source_with(role));
                sources.into_iter().flatten().map(|index| self.body.source(instr, index)).collect()
            }
            Op::Tex(tex) => {
                let flags = tex.decode().map_or(TexFlags::empty(), |attributes| attributes.flags);
                let of = |roles: [TexSource; 3], flag| roles.into_iter().filter(move |_| flags.contains(flag));
                let roles = of(TEXTURE_SOURCES, TexFlags::TEXTURE_NON_UNIFORM)
                    .chain(of(SAMPLER_SOURCES, TexFlags::SAMPLER_NON_UNIFORM));
                roles.filter_map(|role| self.body.tex_source(instr, role)).collect()
            }
            _ => Resources::new(),
        }
    }

    fn waterfall(
        &mut self,
        instr: Instr,
        resources: &[Value],
        select: impl FnOnce(&mut Self) -> Result<Sources, Refusal>,
    ) -> Result<Sources, Refusal> {
        let (shape, outer_lanes) = (self.body.shape(instr), self.code.active);
        let size = self.size_of(shape);
        let results: SmallVec<[_; 4]> =
            (0..shape.components).map(|_| self.code.copy_to(VGPR, Source::Undefined { size })).collect();
        let (start, reuse) = (self.code.program.new_block(), self.code.open_reuse_scope());
        self.code.continue_in(start);
        self.code.read_active();
        let left = self.code.active.mask;

        let originals: SmallVec<[_; 2]> = resources.iter().map(|&it| self.values[it].clone()).collect();
        let matching = self.take_first_resources(resources);
        // A derivative needs the neighbours' coordinates, whatever their own resources are.
        let needs_quads = self.body.op(instr).lanes() == Lanes::Quad;
        let lanes = match needs_quads {
            true => {
                let quads = self.code.fresh(self.code.wave.pick(s_wqm_b32, s_wqm_b64), &[matching]);
                self.code.and(quads, outer_lanes.mask)
            }
            false => matching,
        };
        self.code.activate(lanes);
        let selected = select(self);
        for (&resource, original) in resources.iter().zip(originals) {
            self.values[resource] = original;
        }
        for (&result, &new) in results.iter().zip(selected.iter().flatten()) {
            let old = needs_quads.then(|| self.code.copy_to(VGPR, result.into()));
            let kept = old.map_or(new, |old| self.code.select(matching, new, old.into()));
            self.code.program.copy(result, kept);
        }

        let rest = self.code.and_not(left, matching);
        self.code.leave_with(rest);
        self.code.edge(Flow::Thread, start);
        self.code.branch(s_cbranch_execnz, start, None);
        self.code.close_reuse_scope(reuse);
        self.code.continue_in_new_block();
        self.code.reactivate(outer_lanes);
        if selected?.len() != results.len() || shape.bits == 1 {
            return Err(Refusal::form(format_args!("with a non-uniform resource and a result of size {shape}")));
        }
        Ok(results.into_iter().map(|result| self.code.copy_to(VGPR, result.into()).into()).collect())
    }

    /// Replaces each of `resources` with the first active lane's, and gives the lanes that have just those.
    fn take_first_resources(&mut self, resources: &[Value]) -> Source {
        let mut matching = None;
        let mut firsts: SmallVec<[(Source, Source); 8]> = SmallVec::new();
        for &resource in resources {
            let bits = self.body.shape(resource).bits;
            for (index, component) in self.components(resource).into_iter().enumerate() {
                self.values[resource][index] = self.code.each_word(component, bits, |code, word| {
                    if let Some(&(_, first)) = firsts.iter().find(|&&(earlier, _)| earlier == word) {
                        return first;
                    }
                    let clean = code.extend(word, bits, false);
                    let first = code.uniform(clean);
                    if first != clean {
                        let is_same = code.is_equal(first, clean);
                        matching = Some(matching.map_or(is_same, |others| code.and(others, is_same)));
                    }
                    firsts.push((word, first));
                    first
                });
            }
        }
        matching.unwrap_or(self.code.active.mask)
    }
}
