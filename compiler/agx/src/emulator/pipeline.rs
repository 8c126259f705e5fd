//! The fixed functions around a shader, as a verification makes them up. The code and its NIR both use them through here.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nir_eval::machine::{Attribute, Key, Texel, World};
use nir_ir::attribute::InterpMode;
use nir_ir::float;
use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::Kind;

use super::datum::float_bits;
use super::simd_group::lanes;
use crate::descriptor::{CHANNELS, ENTRY_BYTES, RGB32};
use crate::interface::{Content, Interface};
use crate::isa::Span;
use crate::isa::settings::SpecialRegister;
use crate::select::coefficients::{Scalar, W, Z};

/// The samples that a pixel can have.
const SAMPLES: u32 = 0xf;
/// The first word of what stands for the tile buffer among the images. No state register has this number.
const TILE_BUFFER: u32 = u32::MAX;

pub(crate) struct Pipeline<'a> {
    pub world: &'a mut dyn World,
    pub interface: &'a Interface,
}

/// A state register that the preamble fills.
#[derive(Clone, Copy)]
pub(crate) enum State {
    Texture(u32),
    Sampler(u32),
}

/// A colour in the tile buffer.
#[derive(Clone, Copy)]
pub(crate) struct Pixel {
    pub thread: u64,
    pub samples: u32,
    pub offset: u32,
    /// The bits of a [`Format`](crate::isa::settings::Format).
    pub format: u8,
}

impl Pipeline<'_> {
    pub(crate) fn input(&mut self, span: Span, content: Content, thread: u64) -> u64 {
        match content {
            Content::SystemValue(load_tess_coord_xy, axis) => self.tess_coord(axis, thread).to_bits().into(),
            Content::SystemValue(intrinsic, component) => self.world.system_value(intrinsic, component, thread),
            Content::ActiveSample => 1 << self.sample_id(thread),
            Content::Exported => self.world.input(exported(span), Some(thread), bits(span)),
            Content::Varying(location, component) => self.world.read_input(location, component, thread).into(),
        }
    }

    pub(crate) fn output(&mut self, span: Span, content: Content, thread: u64, value: u64) {
        match content {
            Content::Varying(location, component) => {
                self.world.write_output(location, component, thread, bits(span), value)
            }
            _ => self.world.output(exported(span), thread, bits(span), value),
        }
    }

    /// The tessellator gives fractions of 16 bits.
    pub(crate) fn tess_coord(&mut self, axis: u8, thread: u64) -> f32 {
        let bits = self.world.system_value(load_tess_coord_xy, axis, thread) as u32;
        f32::from((bits ^ bits >> 16) as u16) / 65536.0
    }

    pub(crate) fn sample_id(&mut self, thread: u64) -> u64 {
        self.world.system_value(load_sample_id, 0, thread) % u64::from(SAMPLES.count_ones())
    }

    /// Every field has all its values, and a quarter of the buffers have the format that needs a path of its own.
    pub(crate) fn texture_table_word(&mut self, offset: u32) -> u32 {
        let seed = self.world.input(Key("the seed of texture table word", (offset / 4).into()), None, 32);
        let random = BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, offset / 4));
        let (word, channels) = (random as u32, ((1 << CHANNELS.bits) - 1) << CHANNELS.start);
        let is_rgb32 = offset.is_multiple_of(ENTRY_BYTES) && random.leading_zeros() >= 2;
        if is_rgb32 { word & !channels | u32::from(RGB32) << CHANNELS.start } else { word }
    }

    /// `None` for one that means the same in every stage.
    pub(crate) fn special_register(&mut self, register: SpecialRegister, thread: u64) -> Option<u64> {
        // A verification has all threads in one row, where the driver would launch them by primitive.
        if let Some(records) = &self.interface.records {
            let invocations = u64::from(records.invocations.max(1));
            return match register {
                SpecialRegister::GroupX | SpecialRegister::GlobalX => Some(thread / invocations),
                SpecialRegister::LocalX | SpecialRegister::GlobalY => Some(thread % invocations),
                _ => None,
            };
        }
        let (intrinsic, component) = match register {
            _ if !self.interface.is_fragment => return None,
            SpecialRegister::BackFacing => return Some(!self.world.system_value(load_front_face, 0, thread) & 1),
            SpecialRegister::GlobalX => (load_pixel_coord, 0),
            SpecialRegister::GlobalY => (load_pixel_coord, 1),
            SpecialRegister::GroupZ => (load_layer_id, 0),
            SpecialRegister::SamplesLog2 => (load_samples_log2_agx, 0),
            SpecialRegister::Coverage | SpecialRegister::InputCoverage if self.world.is_helper(thread) => {
                return Some(0);
            }
            SpecialRegister::Coverage => (load_sample_mask, 0),
            SpecialRegister::InputCoverage => (load_sample_mask_in, 0),
            _ => return None,
        };
        Some(self.world.system_value(intrinsic, component, thread))
    }

    /// An index that is out of range names no varying.
    pub(crate) fn coefficient_register(&self, number: u64) -> Option<Scalar> {
        self.interface.coefficients.get(usize::from(number as u16)).copied()
    }

    /// The two slopes, and the constant term.
    pub(crate) fn plane(&mut self, scalar: Option<Scalar>, thread: u64) -> [u32; 3] {
        let Some((slot, component)) = scalar else { return [0; 3] };
        let [start, along_i, along_j] = self.world.parameters(Attribute::Location(slot.location), component, thread);
        [along_i, along_j, start].map(|term| {
            let half = (if slot.is_high { term >> 16 } else { term }) as u16;
            match self.interface.narrow.get(&(slot, component)) {
                None => term,
                Some(Kind::Float) => (float::to_f64(16, half.into()) as f32).to_bits(),
                Some(_) => half.into(),
            }
        })
    }

    pub(crate) fn interpolate(&mut self, scalar: Option<Scalar>, weights: [u32; 2], thread: u64, halves: u16) -> u64 {
        if let Some(position @ (Z | W)) = scalar {
            let intrinsic = if position == Z { load_frag_coord_z } else { load_frag_coord_w };
            return self.world.system_value(intrinsic, 0, thread);
        }

        let ([along_i, along_j, start], [i, j]) =
            (self.plane(scalar, thread).map(f32::from_bits), weights.map(f32::from_bits));
        float_bits(along_j.mul_add(j, along_i.mul_add(i, start)).into(), halves)
    }

    pub(crate) fn mode(is_perspective: bool) -> InterpMode {
        if is_perspective { InterpMode::Smooth } else { InterpMode::NoPerspective }
    }

    pub(crate) fn store_varying(&mut self, word: u16, thread: u64, value: u64) {
        match self.interface.varyings.get(usize::from(word / 4)) {
            Some(&slot) => {
                let scalar = (slot, (word % 4) as u8);
                match self.interface.narrow.get(&scalar) {
                    Some(&kind) => self.write_varying(scalar, thread, 16, narrowed(value as u32, kind)),
                    None => self.write_varying(scalar, thread, 32, value),
                }
            }
            None => {
                let key = Key("varying word", word.into());
                // A linker gives no word twice, so a compiler may store them in any order. Made-up indices do collide.
                let collides = self.interface.has_linked_varyings && self.world.has_output(key, thread);
                self.world.output(key, thread, 32, if collides { 0 } else { value });
            }
        }
    }

    /// As the NIR has it.
    pub(crate) fn write_varying(&mut self, (slot, component): Scalar, thread: u64, bits: u8, value: u64) {
        match self.interface.varyings.iter().position(|&it| it == slot).filter(|_| slot.is_high) {
            Some(index) => {
                let key = Key("the high half that goes to varying word", 4 * index as u64 + u64::from(component));
                self.world.output(key, thread, bits, value);
            }
            None => self.world.write_output(slot.location, component, thread, bits, value),
        }
    }

    /// Tests the `target` samples that are `live`, and kills the others. Gives whether the thread is now a helper.
    pub(crate) fn set_coverage(&mut self, target: u32, live: u32, thread: u64) -> bool {
        let own = if self.interface.shades_each_sample { 1 << self.sample_id(thread) } else { SAMPLES };
        let is_all_killed = target & !live & SAMPLES == own;
        if self.interface.discards && is_all_killed {
            self.world.discard(thread);
            return true;
        }
        // Generic NIR does not say when the tests run.
        let told = if self.interface.discards { target & !live } else { target };
        for sample in lanes(told & SAMPLES) {
            let fate = if live >> sample & 1 == 1 { "the test of sample" } else { "the kill of sample" };
            self.world.output(Key(fate, sample as u64), thread, 16, 1);
        }
        false
    }

    pub(crate) fn emit_depth_stencil(&mut self, target: u32, [depth, stencil]: [Option<u64>; 2], thread: u64) {
        for sample in lanes(target & SAMPLES) {
            for (name, bits, value) in [("the depth of sample", 32, depth), ("the stencil of sample", 16, stencil)] {
                value.inspect(|&value| self.world.output(Key(name, sample as u64), thread, bits, value));
            }
        }
    }

    /// Reads the first of the samples, or writes `new` to each.
    pub(crate) fn exchange_pixel(&mut self, pixel: Pixel, component: u8, bits: u8, new: Option<u64>) -> u64 {
        for sample in lanes(pixel.samples & SAMPLES) {
            let (image, coordinates) = ([TILE_BUFFER, pixel.format.into()], [pixel.thread as u32, sample as u32]);
            let texel = Texel { image: &image, coordinates: &coordinates, level: pixel.offset };
            let Some(value) = new else { return self.world.read_texel(pixel.thread, &texel, component, bits) };
            self.world.write_texel(pixel.thread, &texel, component, bits, value);
        }
        0
    }

    /// Which descriptor a state register gets is an effect of the preamble. So a texture can go by its register.
    pub(crate) fn set_state(&mut self, state: State, heap: u16, offset: u32) {
        let key = match state {
            State::Texture(number) => Key("the heap and offset of texture state", number.into()),
            State::Sampler(number) => Key("the heap and offset of sampler state", number.into()),
        };
        self.world.output(key, 0, 64, u64::from(heap) << 32 | u64::from(offset));
    }
}

/// The 16 bits that a `word` of the hardware's stands for.
pub(crate) fn narrowed(word: u32, kind: Kind) -> u64 {
    if kind == Kind::Float { float_bits(f32::from_bits(word).into(), 1) } else { (word as u16).into() }
}

fn exported(span: Span) -> Key {
    Key("exported half register", span.first.into())
}

fn bits(span: Span) -> u8 {
    16 * span.halves as u8
}
