//! Textures and images, in the one form to which a NIR instruction and a machine instruction both come down.

use nir_ir::float;
use nir_ir::ops::{AluType, Kind, TexSource};

use super::state::{Name, Trial};
use super::textures::{GATHER_CORNERS, frequency};
use crate::equiv::hardware::{Lookup, LookupKind, RESIDENCY, Texel};
use crate::interpreter::{Address, Descriptor, Memory, Site};
use crate::{alu, fingerprint};

const OFFSET_BITS: u8 = 6;
const BUFFER_DESCRIPTOR_WORDS: usize = 4;
/// How much a neighbour's coordinates count, beside the thread's own.
const NEIGHBOUR_WEIGHT: f64 = 0.25;

impl Trial<'_, '_> {
    /// Only the NIR says whether a texture holds floats. It runs first, and leaves that for the code.
    pub(super) fn kind_of_texture(&mut self, texture: &[u32], stated: Option<Kind>) -> Kind {
        let key = fingerprint::of(("kind", texture));
        let is_float = match stated {
            Some(kind) => self.inputs.handed_over.entry(key).or_insert([(kind == Kind::Float).into()][..].into())[0],
            None => self.inputs.handed_over.get(&key).map_or(1, |is_float| is_float[0]),
        };
        if is_float == 1 { Kind::Float } else { Kind::Uint }
    }

    pub(super) fn look_up(&mut self, lookup: &Lookup<'_>, component: u8, bits: u8) -> u64 {
        let Lookup { kind, texture, sampler, neighbours, comparator, gradients, .. } = *lookup;
        let mut offset = lookup.offset.map(|it| alu::sign_extend(it as u64, OFFSET_BITS));
        let mut channel = component;
        if let (LookupKind::Gather(_), Some(corner)) = (kind, GATHER_CORNERS.get(usize::from(component))) {
            (offset[0], offset[1], channel) = (offset[0] + corner[0], offset[1] + corner[1], 0);
        }
        let present = (neighbours.is_some(), comparator.is_some(), gradients.is_some());
        let name = fingerprint::of((kind, texture, sampler, present, offset, channel));
        let ty = match kind {
            LookupKind::Size => return self.size_of_texture(fingerprint::of((name, lookup.lod as u64)), bits),
            _ if component == RESIDENCY => return self.inputs.get(name, AluType { kind: Kind::Uint, bits: 32 }) & 1,
            LookupKind::Lod => Kind::Float,
            _ => self.kind_of_texture(texture, None),
        };
        let word = self.wave_at(name, self.phase(lookup), AluType { kind: ty, bits: 32 });
        narrow(word, ty, bits)
    }

    fn phase(&self, lookup: &Lookup<'_>) -> f64 {
        let sum = |role, values: &[f64]| -> f64 {
            let terms = values.iter().enumerate().filter(|&(_, &value)| value != 0.0);
            terms.map(|(component, value)| frequency(role, component) * value).sum()
        };
        let [along_x, along_y] = lookup.gradients.unwrap_or_default();
        let neighbours = lookup.neighbours.filter(|_| self.hardware().has_whole_quads).unwrap_or_default();
        sum(TexSource::coord, &lookup.coordinates)
            + sum(TexSource::lod, &[lookup.lod])
            + sum(TexSource::min_lod, &[lookup.min_lod])
            + sum(TexSource::bias, &[lookup.bias])
            + sum(TexSource::comparator, lookup.comparator.as_slice())
            + sum(TexSource::ddx, &along_x)
            + sum(TexSource::ddy, &along_y)
            + sum(TexSource::ddx, neighbours.as_flattened()) * NEIGHBOUR_WEIGHT
    }

    pub(super) fn load_texel(&mut self, site: Site<'_>, texel: &Texel<'_>, component: u8, bits: u8) -> u64 {
        if let Some(address) = in_buffer(texel, component, bits) {
            return self.load_bytes(site, address, bits / 8);
        }
        let kind = self.kind_of_texture(texel.image, None);
        let name = Name(identity(texel, component), &|| describe(texel, component));
        narrow(self.read_named(site, name, AluType { kind, bits: bits.max(32) }), kind, bits)
    }

    pub(super) fn store_texel(&mut self, site: Site<'_>, texel: &Texel<'_>, component: u8, (value, bits): (u64, u8)) {
        // The hardware fills in the components that a store leaves out.
        let key = fingerprint::of(("stored", texel.image));
        if !self.subject.is_code {
            self.inputs.handed_over.entry(key).or_insert([0][..].into())[0] |= 1 << (component % 16);
        } else if self.inputs.handed_over.get(&key).is_some_and(|stored| stored[0] >> (component % 16) & 1 == 0) {
            return;
        }
        if let Some(address) = in_buffer(texel, component, bits) {
            return self.store_bytes(site, address, bits / 8, value);
        }
        let kind = self.kind_of_texture(texel.image, None);
        let is_half = (kind, bits) == (Kind::Float, 16);
        let value = if is_half { float::from_f64(32, float::to_f64(bits, value)) } else { value };
        let name = Name(identity(texel, component), &|| describe(texel, component));
        self.write_named(site, name, AluType { kind, bits: bits.max(32) }, value);
    }
}

/// A texel of 32 bits or more, as `bits`.
fn narrow(value: u64, kind: Kind, bits: u8) -> u64 {
    match (kind, bits) {
        (Kind::Float, 16) => float::from_f64(bits, float::to_f64(32, value)),
        _ => alu::truncate(value, bits),
    }
}

/// Where the interpreter has the same component for a formatted `load_buffer_amd`.
fn in_buffer(texel: &Texel<'_>, component: u8, bits: u8) -> Option<Address> {
    let words = <[u32; BUFFER_DESCRIPTOR_WORDS]>::try_from(texel.image).ok()?.map(u64::from);
    let element = texel.coordinates.first().copied().unwrap_or(0).into();
    let memory = Memory::Storage(Descriptor { words: &words, element, is_raw: false }.identity());
    Some(Address { memory, offset: texel.level.wrapping_add(u32::from(component) * u32::from(bits / 8)).into() })
}

fn identity(texel: &Texel<'_>, component: u8) -> u64 {
    let used = texel.coordinates.iter().rposition(|&coordinate| coordinate != 0).map_or(0, |last| last + 1);
    fingerprint::of((texel.image, &texel.coordinates[..used], texel.level, component))
}

fn describe(texel: &Texel<'_>, component: u8) -> String {
    format!(
        "component {component} of texel {:?} of image #{:04x}",
        texel.coordinates,
        fingerprint::of(texel.image) as u16
    )
}
