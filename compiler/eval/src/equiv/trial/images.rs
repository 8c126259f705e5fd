//! NIR's texture and image instructions, as lookups and texels.

use nir_ir::attribute::{TexAttributes, TexFlags};
use nir_ir::ops::{Intrinsic, SourceRole, TexOp, TexSource};
use nir_ir::{DerefKind, Role, Tex, Value, float};
use smallvec::SmallVec;

use super::contact::Contact;
use super::model::{Image, Model};
use super::textures::GATHER_CORNERS;
use crate::alu::Components;
use crate::equiv::hardware::{Call, Lookup, LookupKind, RESIDENCY, Texel, World};

/// The FMASK of an image that has none: each sample is in its own fragment.
const PLAIN_FRAGMENT_MASK: u64 = 0x7654_3210;
/// The component of a size that is the number of levels.
const LEVELS: u8 = 3;

type Words = SmallVec<[u32; 8]>;

/// The sources of one thread's texture instruction.
struct Sources<'a>(&'a Call<'a>);

impl Sources<'_> {
    /// With the size of a component. AMD has the coordinates of a lookup in divergent control flow in `backend1`.
    fn get(&self, role: TexSource) -> Option<(&[u64], u8)> {
        let Call { body, instr, arguments, .. } = *self.0;
        let found = body.srcs(instr).zip(arguments).find(|&(src, _)| body[src].role == Role::Tex(role));
        let found = found.map(|(src, argument)| (&argument[..], body.shape(body[src].value).bits));
        found.or_else(|| (role == TexSource::coord).then(|| self.get(TexSource::backend1))?)
    }

    fn words(&self, role: TexSource) -> Words {
        self.get(role).map_or_else(Words::new, |(components, _)| words(components))
    }

    fn floats<const N: usize>(&self, role: TexSource) -> Option<[f64; N]> {
        self.get(role).map(|(components, bits)| floats(components, bits))
    }

    fn float(&self, role: TexSource) -> Option<f64> {
        self.floats(role).map(|[value]| value)
    }

    fn offset(&self) -> [i32; 3] {
        let (offset, bits) = self.get(TexSource::offset).unwrap_or((&[], 32));
        [0, 1, 2].map(|axis| offset.get(axis).map_or(0, |&it| crate::alu::sign_extend(it, bits) as i32))
    }

    /// The descriptor, or else the index or the binding. `None` for an element of an array of them.
    fn resource(&self, roles: [TexSource; 3], index: Option<u32>, contact: &Contact<'_, '_, '_>) -> Option<Words> {
        let [handle, deref, element] = roles;
        if self.get(handle).is_some() {
            return Some(self.words(handle));
        }
        let index = match self.0.body.tex_source(self.0.instr, deref) {
            Some(deref) => contact.binding_of(deref)?,
            None => index.unwrap_or(0).wrapping_add(self.words(element).first().copied().unwrap_or(0)),
        };
        Some(Words::from_slice(&[index]))
    }
}

fn words(components: &[u64]) -> Words {
    components.iter().map(|&component| component as u32).collect()
}

/// Coordinates are signed, whatever their size.
fn integers(components: &[u64], bits: u8) -> Words {
    components.iter().map(|&component| crate::alu::sign_extend(component, bits) as u32).collect()
}

fn floats<const N: usize>(components: &[u64], bits: u8) -> [f64; N] {
    std::array::from_fn(|index| components.get(index).map_or(0.0, |&component| float::to_f64(bits, component)))
}

impl Contact<'_, '_, '_> {
    fn binding_of(&self, deref: Value) -> Option<u32> {
        let DerefKind::Var(var) = &self.site.body.op(deref).deref()?.kind else { return None };
        self.trial.subject.program.shader.variables[*var].declaration().ok()?.binding
    }

    pub(super) fn texture(&mut self, call: &Call<'_>, tex: &Tex) -> Option<Components> {
        use TexSource::*;
        let (sources, attributes) = (Sources(call), tex.decode().ok()?);
        let mut modelled = TexFlags::NON_UNIFORM | TexFlags::HINTS;
        modelled.set(TexFlags::SPARSE, call.body.shape(call.instr).components == RESIDENCY + 1);
        if !modelled.contains(attributes.flags) {
            return None;
        }
        let texture =
            sources.resource([texture_handle, texture_deref, texture_offset], attributes.texture_index, self)?;
        let bits = call.body.shape(call.instr).bits;
        match tex.op {
            TexOp::txf | TexOp::txf_ms | TexOp::fragment_fetch_amd => Some(self.fetch(&sources, &texture)),
            TexOp::fragment_mask_fetch_amd if texture.get(1) == Some(&0) => {
                Some(self.result(|_, _| PLAIN_FRAGMENT_MASK))
            }
            TexOp::fragment_mask_fetch_amd => Some(self.fetch(&sources, &texture)),
            TexOp::txs | TexOp::query_levels => {
                let level = sources.words(lod).first().copied().unwrap_or(0).into();
                let lookup = Lookup { kind: LookupKind::Size, texture: &texture, lod: level, ..Lookup::default() };
                let first = if tex.op == TexOp::txs { 0 } else { LEVELS };
                Some(self.result(|contact, site| contact.sample(&lookup, first + site.component, bits)))
            }
            _ => {
                let sampler = sources.resource(
                    [sampler_handle, sampler_deref, sampler_offset],
                    attributes.sampler_index,
                    self,
                )?;
                let lookup = Lookup { texture: &texture, sampler: &sampler, ..lookup(&sources, tex.op, attributes)? };
                Some(self.result(|contact, site| {
                    contact.sample(&with_own_offset(lookup, attributes, site.component), site.component, bits)
                }))
            }
        }
    }

    fn fetch(&mut self, sources: &Sources<'_>, image: &[u32]) -> Components {
        let mut coordinates = sources.get(TexSource::coord).map_or_else(Words::new, |(it, bits)| integers(it, bits));
        coordinates.iter_mut().zip(sources.offset()).for_each(|(it, offset)| *it = it.wrapping_add_signed(offset));
        coordinates.extend(sources.words(TexSource::ms_index));
        let level = sources.words(TexSource::lod).first().copied().unwrap_or(0);
        let (texel, bits) =
            (Texel { image, coordinates: &coordinates, level }, self.site.body.shape(self.site.instr).bits);
        self.result(|contact, site| contact.read_texel(site.thread, &texel, site.component, bits))
    }

    pub(super) fn image(&mut self, call: &Call<'_>, intrinsic: Intrinsic) -> Option<Components> {
        let Model::Image(Image { axes, has_samples, atomic }) = self.trial.model(self.site) else { return None };
        let source = |role| intrinsic.source_with(role).and_then(|index| call.arguments.get(index));
        let scalar = |role| source(role).and_then(|argument| argument.first().copied());
        let image = match intrinsic.source_with(SourceRole::Deref) {
            Some(index) => Words::from_slice(&[self.binding_of(call.body.source(call.instr, index))?]),
            None => words(call.arguments.first()?),
        };
        let coordinate_bits =
            call.body.shape(call.body.source(call.instr, intrinsic.source_with(SourceRole::Coord)?)).bits;
        let mut coordinates = integers(source(SourceRole::Coord)?.get(..axes)?, coordinate_bits);
        coordinates.extend(scalar(SourceRole::Sample).filter(|_| has_samples).map(|sample| sample as u32));
        let texel =
            Texel { image: &image, coordinates: &coordinates, level: scalar(SourceRole::Lod).unwrap_or(0) as u32 };
        if let (None, Some(index)) = (atomic, intrinsic.source_with(SourceRole::Data)) {
            let bits = call.body.shape(call.body.source(call.instr, index)).bits;
            let channels = call.op().indices()?.format().known().map_or(0, |format| format.channels().count());
            let stored = call.arguments.get(index)?.iter().take(if channels == 0 { usize::MAX } else { channels });
            (0..)
                .zip(stored)
                .for_each(|(component, &value)| self.write_texel(call.thread, &texel, component, bits, value));
        }
        let bits = call.body.shape(call.instr).bits;
        Some(self.result(|contact, site| {
            let old = contact.read_texel(site.thread, &texel, site.component, bits);
            if let Some(atomic) = atomic {
                let data = scalar(SourceRole::Data).unwrap_or(0);
                let new = atomic.apply(bits, old, [scalar(SourceRole::Expected).unwrap_or(data), data]);
                contact.write_texel(site.thread, &texel, site.component, bits, new);
            }
            old
        }))
    }
}

/// All but the descriptors. `None` if the opcode is not one that samples.
fn lookup(sources: &Sources<'_>, op: TexOp, attributes: TexAttributes) -> Option<Lookup<'static>> {
    let kind = match op {
        TexOp::tex | TexOp::txb | TexOp::txl | TexOp::txd => LookupKind::Sample,
        TexOp::tg4 => LookupKind::Gather(attributes.gather_component.unwrap_or(0)),
        TexOp::lod => LookupKind::Lod,
        _ => return None,
    };
    let (_, bits) = sources.get(TexSource::coord).filter(|_| sources.get(TexSource::projector).is_none())?;
    let neighbour = |lane: usize| floats(sources.0.neighbours.get(lane).map_or(&[], |it| it), bits);
    Some(Lookup {
        kind,
        coordinates: sources.floats(TexSource::coord)?,
        neighbours: crate::interpreter::takes_derivatives(sources.0.op()).then(|| [0, 1, 2].map(neighbour)),
        lod: sources.float(TexSource::lod).unwrap_or(0.0),
        min_lod: sources.float(TexSource::min_lod).unwrap_or(0.0),
        bias: sources.float(TexSource::bias).unwrap_or(0.0),
        comparator: sources.float(TexSource::comparator),
        gradients: sources.floats(TexSource::ddx).zip(sources.floats(TexSource::ddy)).map(<[_; 2]>::from),
        offset: sources.offset(),
        ..Lookup::default()
    })
}

/// A gather with four offsets has each texel at its own, and not at a corner.
fn with_own_offset(mut lookup: Lookup<'_>, attributes: TexAttributes, component: u8) -> Lookup<'_> {
    let component = usize::from(component) % GATHER_CORNERS.len();
    if let Some(offsets) = attributes.gather_offsets {
        for (axis, corner) in GATHER_CORNERS[component].into_iter().enumerate() {
            lookup.offset[axis] += i32::from(offsets[component][axis]) - corner as i32;
        }
    }
    lookup
}
